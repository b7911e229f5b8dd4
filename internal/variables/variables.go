// Package variables saves values from a response by their paths, and fills them into later requests as ${name}.
package variables

import (
	"regexp"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

var (
	validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// reference matches a variable, or the escape for a plain ${.
	reference = regexp.MustCompile(`\$\$\{|\$\{([^{}]*)\}`)
)

const escape = "$${"

// IsName reports whether a value can be saved under the name.
func IsName(name string) bool { return validName.MatchString(name) }

// In lists the variables that a text refers to.
func In(content string) (names []string) {
	for _, found := range reference.FindAllStringSubmatch(content, -1) {
		if found[0] != escape {
			names = append(names, found[1])
		}
	}
	return names
}

// Values holds saved values by name, as decoded JSON.
type Values map[string]any

// Fill copies a value with its variables replaced. One that is a whole string keeps its type.
func (v Values) Fill(data any) any {
	switch data := data.(type) {
	case map[string]any:
		return v.FillObject(data)
	case []any:
		filled := make([]any, len(data))
		for i, item := range data {
			filled[i] = v.Fill(item)
		}
		return filled
	case string:
		if names := In(data); len(names) == 1 && data == "${"+names[0]+"}" {
			if value, saved := v[names[0]]; saved {
				return value
			}
		}
		return v.FillText(data)
	}
	return data
}

// FillObject is [Values.Fill] for an object, which may be nil.
func (v Values) FillObject(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	filled := map[string]any{}
	for key, member := range object {
		filled[key] = v.Fill(member)
	}
	return filled
}

// FillText replaces the variables in a text. One that was not saved stays as it is.
func (v Values) FillText(content string) string {
	return reference.ReplaceAllStringFunc(content, func(found string) string {
		if found == escape {
			return "${"
		}
		value, saved := v[found[2:len(found)-1]]
		if plain, isText := value.(string); isText {
			return plain
		} else if !saved {
			return found
		}
		encoded, _ := text.JSON(value) // it was read as JSON
		return string(encoded)
	})
}
