package untrusted

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dlclark/regexp2/v2"
)

// maxPattern is the length of the longest pattern that is compiled, in bytes.
const maxPattern = 16 << 10

// pattern is compiled when it is first matched. JSON Schema only recommends ECMA-262, so one in
// another syntax leaves its schema valid, and the values that reach it unjudged.
type pattern struct {
	source   string
	budget   *budget
	compiled *regexp2.Regexp
}

func (p *pattern) String() string { return p.source }

func (p *pattern) MatchString(s string) bool {
	p.budget.spend(1)
	if p.compiled == nil {
		var err error
		if p.compiled, err = compilePattern(p.source); errors.Is(err, ErrCannotJudge) {
			panic(stop{err})
		} else if err != nil {
			panic(stop{cannotJudge("the pattern %q is not an ECMA-262 regular expression", brief(p.source))})
		}
	}
	matched, err := p.compiled.MatchString(s)
	if err != nil {
		p.budget.giveUp(overLimit("matching the pattern %q takes too much time or memory", brief(p.source)))
	}
	return matched
}

var (
	// groupOpenings finds each "(?" outside escapes and classes, with what follows it.
	groupOpenings = regexp.MustCompile(`(?s)\\.|\[(?:\\.|[^\]\\])*\]|\(\?(?:[A-Za-z-]*:|<[=!]|[^(\[\\]?)`)
	// ecmaOpening matches the kinds of group that ECMA-262 has. regexp2 also takes those of .NET, in every mode.
	ecmaOpening = regexp.MustCompile(`^\(\?(?:[=!]|<[=!]?|[ims]*(?:-[ims]*)?:)$`)
)

// CheckPattern returns an error if a pattern is not an ECMA-262 regular expression, with or without
// the Unicode flag. One that is too long wraps ErrCannotJudge.
func CheckPattern(source string) (err error) {
	defer survive(&err)
	if _, err = compilePattern(source); errors.Is(err, ErrCannotJudge) {
		return err
	}
	for _, opening := range groupOpenings.FindAllString(source, -1) {
		if strings.HasPrefix(opening, "(") && !ecmaOpening.MatchString(opening) {
			return fmt.Errorf("ECMA-262 has no inline flags or group that start with %s", opening)
		}
	}
	return err
}

func compilePattern(source string) (*regexp2.Regexp, error) {
	if len(source) > maxPattern {
		return nil, overLimit("a pattern is longer than %d bytes", maxPattern)
	}
	compiled, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Common escapes, such as \- and \_, are legal only without the flag.
		if compiled, err = regexp2.Compile(source, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	compiled.MatchTimeout = maxMatchTime
	return compiled, nil
}
