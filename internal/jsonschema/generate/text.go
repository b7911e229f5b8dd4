package generate

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// formats holds a value of each format that is no address. Its # stands for a digit from 1 to 9.
var formats = map[string]string{
	"date-time":             "2025-01-0#T12:00:00Z",
	"date":                  "2025-01-0#",
	"time":                  "12:00:0#Z",
	"duration":              "PT#S",
	"uuid":                  "00000000-0000-4000-8000-00000000000#",
	"json-pointer":          "/sample#",
	"relative-json-pointer": "0/sample#",
	"regex":                 "sample#",
	"byte":                  "c2Ft#A==",
	"base64":                "c2Ft#A==",
}

// text drafts a string: one that suits the format or the name if that fits, and else one from the pattern or the lengths.
func (m *maker) text(s parts, name string, turn int) (any, error) {
	least, most := s.span("minLength", "maxLength")
	if err := m.spend(least); err != nil {
		return nil, err
	}
	patterns, err := m.patterns(s)
	if err != nil {
		return nil, err
	}
	fits := func(candidate string) bool {
		for _, pattern := range patterns {
			if m.spend(len(candidate)*len(pattern.String())/256) != nil || !pattern.MatchString(candidate) {
				return false
			}
		}
		length := utf8.RuneCountInString(candidate)
		return length >= least && length <= most
	}
	kind := s.addressKind(name)
	for _, candidate := range append(kind.reserved(turn, least), s.plainText(turn, least, most)) {
		if fits(candidate) {
			return candidate, nil
		}
	}
	lengths := []int{0, 1, 2, 3, least / 2, least - 2, least - 1, least}
	if m.serial > 0 {
		lengths = append([]int{5, 3}, lengths...)
	}
	for _, pattern := range patterns {
		tree, _ := syntax.Parse(pattern.String(), syntax.Perl) // it has compiled
		for _, repeats := range lengths {
			for _, extra := range []int{repeats + min(m.serial, 2*repeats), max(least, repeats)} {
				w := &speller{turn: turn, repeats: repeats, extra: extra}
				if m.serial > 0 {
					w.random = rand.New(rand.NewPCG(uint64(m.serial), 0))
				}
				w.spell(tree)
				if err := m.spend(w.effort); err != nil {
					return nil, err
				}
				padding := strings.Repeat("a", max(least-len(w.out), 0))
				for _, candidate := range []string{string(w.out) + padding, padding + string(w.out)} {
					if candidate != "" && fits(candidate) && !leadsSomewhere(candidate, noAddress) && !kind.mayResolve(candidate) {
						return candidate, nil
					}
				}
			}
		}
	}
	if fits("") {
		return "", nil
	}
	return nil, errImpossible
}

// patterns returns those that Go can read. Validation has the last word on the rest.
func (m *maker) patterns(s parts) (patterns []*regexp.Regexp, _ error) {
	for _, pattern := range s.all("pattern") {
		if err := m.spend(len(as[string](pattern))); err != nil {
			return nil, err
		}
		if compiled, err := regexp.Compile(inGoSyntax(as[string](pattern))); err == nil {
			patterns = append(patterns, compiled)
		}
	}
	return patterns, nil
}

func (s parts) plainText(turn, least, most int) string {
	for _, format := range append(s.all("format"), s.all("contentEncoding")...) {
		if form, known := formats[as[string](format)]; known {
			return strings.Replace(form, "#", strconv.Itoa(turn%9+1), 1)
		}
	}
	word := "sample" + strings.Repeat("x", max(least-len("sample"), 0))
	if turn > 0 {
		word += strconv.FormatInt(int64(turn), 36)
		return word[max(len(word)-most, 0):]
	}
	return word[:min(len(word), most)]
}

var (
	unicodeEscape = regexp.MustCompile(`\\u\{?([0-9a-fA-F]{4,5})\}|\\u([0-9a-fA-F]{4})`)
	lookaround    = regexp.MustCompile(`\(\?<?[=!](\\.|\[(\\.|[^\]\\])*\]|[^()\\\[]|\([^()]*\))*\)`)
)

// inGoSyntax rewrites an ECMA-262 pattern as far as it can. Lookarounds are dropped, and left to validation.
func inGoSyntax(pattern string) string {
	return lookaround.ReplaceAllString(unicodeEscape.ReplaceAllString(pattern, `\x{$1$2}`), "")
}

// speller writes a string that a pattern matches.
type speller struct {
	turn    int
	repeats int        // what each repetition adds to its minimum
	extra   int        // what they may add in all
	random  *rand.Rand // picks the letters and digits, if set
	out     []rune
	effort  int
}

func (w *speller) spell(node *syntax.Regexp) {
	if w.effort++; w.effort > maxEffort {
		return
	}
	switch node.Op {
	case syntax.OpLiteral:
		w.out, w.effort = append(w.out, node.Rune...), w.effort+len(node.Rune)
	case syntax.OpCharClass:
		w.character(node.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.character([]rune{' ', '~'})
	case syntax.OpAlternate:
		w.spell(node.Sub[w.turn%len(node.Sub)])
	case syntax.OpStar:
		w.repeat(node.Sub[0], 0, -1)
	case syntax.OpPlus:
		w.repeat(node.Sub[0], 1, -1)
	case syntax.OpQuest:
		w.repeat(node.Sub[0], 0, 1)
	case syntax.OpRepeat:
		w.repeat(node.Sub[0], node.Min, node.Max)
	default:
		for _, sub := range node.Sub {
			w.spell(sub)
		}
	}
}

func (w *speller) repeat(node *syntax.Regexp, least, most int) {
	more := max(min(w.repeats, w.extra), 0)
	if most >= 0 {
		more = min(more, most-least)
	}
	w.extra -= more
	for i := 0; i < least+more && w.effort <= maxEffort; i++ {
		w.spell(node)
	}
}

// character writes one from a class, given as pairs of bounds. Later turns mix kinds, as lookarounds tend to demand.
func (w *speller) character(ranges []rune) {
	var allowed []rune
	var fallback rune
	preferred := "aA1bB2-_cC3!"
	if w.random != nil {
		preferred = "abcdefghjkmnpqrstuvwxyzABCDEFGHJKMNPQRSTUVWXYZ23456789"
	}
	for _, r := range preferred {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] {
				allowed = append(allowed, r)
			}
			if first := max(ranges[i], '!'); first <= ranges[i+1] && unicode.IsGraphic(first) {
				fallback = cmp.Or(fallback, first)
			}
		}
	}
	w.effort += len(ranges) / 16
	switch {
	case len(allowed) > 0 && w.random != nil:
		w.out = append(w.out, allowed[w.random.IntN(len(allowed))])
	case len(allowed) > 0:
		w.out = append(w.out, allowed[w.turn*(len(w.out)+1)%len(allowed)])
	case len(ranges) > 0:
		w.out = append(w.out, cmp.Or(fallback, ranges[len(ranges)-1]))
	}
}
