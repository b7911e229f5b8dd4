package compare

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

const (
	unset    = "not set"
	anyValue = "any value"

	shownBytes  = 80
	shownValues = 8
)

// canonical is the same text for equal values.
func canonical(value any) string {
	encoded, _ := text.JSON(plainNumbers(value)) // decoded JSON always encodes
	return string(encoded)
}

func plainNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		return json.Number(decimal(exact(value)))
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = plainNumbers(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = plainNumbers(member)
		}
		return members
	}
	return value
}

func shown(value string) string { return text.Clip(value, shownBytes) }

func quoted(words []string) string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = shown(canonical(word))
	}
	return some(all, "and")
}

func some(words []string, conjunction string) string {
	if len(words) > shownValues {
		return strings.Join(words[:shownValues], ", ") + ", …"
	}
	return text.List(words, conjunction)
}

// describe names the values of a union in a few words.
func (c *comparer) describe(shapes []*shape) string {
	if isAnything(shapes) {
		return anyValue
	}
	var words []string
	for _, t := range jsonTypes {
		var ofType []string
		for _, s := range shapes {
			if s.of == t {
				ofType = append(ofType, c.wordsFor(s)...)
			}
		}
		words = append(words, union(ofType, nil)...)
	}
	if words == nil {
		return "nothing"
	}
	return some(words, "or")
}

func (c *comparer) wordsFor(s *shape) (words []string) {
	switch {
	case s.of == booleanType && len(s.values) == 2:
	case s.values != nil:
		c.spend(len(s.values))
		for _, key := range slices.Sorted(maps.Keys(s.values)) {
			words = append(words, shown(key))
		}
		return words
	case s.isInteger():
		return []string{"integer"}
	case s.of == objectType:
		for _, name := range c.names(s) {
			if tag := c.expand(c.member(s, name)); len(tag) == 1 && len(tag[0].values) == 1 {
				return []string{"object with " + shown(name) + " " + c.describe(tag)}
			}
		}
		if len(s.required) > 0 {
			return []string{"object with " + shown(strings.Join(s.required, "+"))}
		}
	}
	return []string{string(s.of)}
}
