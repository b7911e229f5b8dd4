package compare

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/generate"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
)

// matcher reports whether a text matches a pattern.
type matcher func(string) bool

// The steps that a match and a generated value are charged.
const (
	matchSteps    = 20
	generateSteps = 20_000
)

func (c *comparer) matches(pattern, text string) bool {
	if c.matchers == nil {
		c.matchers = map[string]matcher{}
	}
	if c.matchers[pattern] == nil {
		schema, err := untrusted.Compile(map[string]any{"pattern": pattern})
		c.matchers[pattern] = func(text string) bool {
			var violations []untrusted.Violation
			if err == nil {
				violations, err = schema.Validate(text)
			}
			if err != nil {
				panic(giveUp("the pattern " + shown(canonical(pattern)) + " cannot be applied"))
			}
			return len(violations) == 0
		}
	}
	c.spend(matchSteps)
	return c.matchers[pattern](text)
}

// admits reports whether a scalar of the shape's type satisfies it, apart from its conditions and choices.
func (c *comparer) admits(s *shape, key string, value any) bool {
	if c.spend(1); s.values != nil && !hasKey(s.values, key) {
		return false
	}
	switch value := value.(type) {
	case json.Number:
		return s.includes(exact(value))
	case string:
		length := utf8.RuneCountInString(value)
		return length >= s.least && length <= s.most && !slices.ContainsFunc(s.patterns, func(pattern string) bool { return !c.matches(pattern, value) })
	}
	return true
}

func (c *comparer) coverStrings(x, y *shape) []difference {
	found := coverSizes("Length", x.least, x.most, y)
	refuses := func(sample string) bool { return !c.admits(y, canonical(sample), sample) }
	hasNewFormat := slices.ContainsFunc(y.formats, func(format string) bool {
		// Generators make up a format to name a pattern, as in starts_with. The pattern says it all.
		isName := usualValues[format] == nil && len(x.patterns) > 0 && len(y.patterns) > 0
		return !contains(x.formats, format) && !isName
	})
	if c.hasNewPattern(x, y) {
		d := difference{kind: tighterLimit, what: "pattern", a: quoted(x.patterns), b: quoted(y.patterns)}
		if c.spellsOutFormat(x, y) {
			d = difference{kind: spelledFormat, a: quoted(x.formats)}
		}
		found = append(found, d)
	}
	// One pattern may imply another, or a length. So it takes a string that shows the difference.
	if len(found) > 0 && len(x.patterns)+len(x.formats)+len(y.patterns) > 0 {
		isProven := slices.ContainsFunc(c.samples(x), refuses)
		for i := range found {
			found[i].isDoubted = !isProven && (found[i].what == "pattern" || len(x.patterns)+len(x.formats) > 0)
		}
	}
	if hasNewFormat {
		found = append(found, difference{kind: otherFormat, what: "format", a: quoted(x.formats), b: quoted(y.formats)})
	}
	return found
}

func (c *comparer) hasNewPattern(x, y *shape) bool {
	return slices.ContainsFunc(y.patterns, func(pattern string) bool {
		return !contains(x.patterns, pattern) && !slices.ContainsFunc(x.patterns, func(old string) bool {
			c.spend(len(old) + len(pattern))
			return plainPattern(old) == plainPattern(pattern)
		})
	})
}

// spellsOutFormat reports whether y only adds patterns to the format of x, and they take each of its usual values.
func (c *comparer) spellsOutFormat(x, y *shape) bool {
	if len(x.patterns) > 0 || len(x.formats) != 1 || !slices.Equal(x.formats, y.formats) {
		return false
	}
	values := usualValues[x.formats[0]]
	return values != nil && !slices.ContainsFunc(values, func(value string) bool {
		return slices.ContainsFunc(y.patterns, func(pattern string) bool { return !c.matches(pattern, value) })
	})
}

// samples makes some strings of a shape.
func (c *comparer) samples(s *shape) (samples []string) {
	const longest = 2000
	if s.least > longest {
		return nil
	}
	isRefused := func(sample string) bool { return !c.admits(s, canonical(sample), sample) }
	for _, format := range s.formats {
		samples = append(samples, usualValues[format]...)
	}
	if samples = slices.DeleteFunc(samples, isRefused); len(samples) == 0 && len(s.patterns) > 0 {
		c.spend(generateSteps)
		parts := []any{map[string]any{"minLength": json.Number(strconv.Itoa(s.least))}}
		for _, pattern := range s.patterns {
			parts = append(parts, map[string]any{"pattern": pattern})
		}
		made, _ := generate.From(map[string]any{"type": "string", "allOf": parts}) // without one, the others have to do
		samples = texts(made)
	}
	// Nothing here checks a format, so these are not known to have one.
	for _, letter := range strings.Split("aZ0_- .é", "") {
		for _, length := range []int{s.least, max(s.least, 1), s.least + 8, min(s.most, longest)} {
			if len(s.formats) == 0 {
				samples = append(samples, strings.Repeat(letter, length))
			}
		}
	}
	return slices.DeleteFunc(samples, isRefused)
}

func coverSizes(suffix string, least, most int, y *shape) (found []difference) {
	size := func(n, none int) string {
		if n == none {
			return unset
		}
		return strconv.Itoa(n)
	}
	if least < y.least {
		found = append(found, difference{kind: tighterLimit, what: "min" + suffix, a: size(least, 0), b: size(y.least, 0)})
	}
	if most > y.most {
		found = append(found, difference{kind: tighterLimit, what: "max" + suffix, a: size(most, unlimited), b: size(y.most, unlimited)})
	}
	return found
}
