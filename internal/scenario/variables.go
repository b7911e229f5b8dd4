package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// revisionVariable is set before the first step, to the revision being judged.
const revisionVariable = "revision"

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// reference matches a variable, or the escape for a plain ${.
	reference = regexp.MustCompile(`\$\$\{|\$\{([^{}]*)\}`)
	pathStep  = regexp.MustCompile(`^(?:\.([^.\[\]"\s]+)|\[(\d{1,9})\]|\["([^"]*)"\])`)
)

const (
	escape = "$${"
	// envPrefix leads a variable that comes from the environment.
	envPrefix = "env:"
)

// variables holds saved values, as decoded JSON.
type variables map[string]any

func variablesIn(content string) (names []string) {
	for _, found := range reference.FindAllStringSubmatch(content, -1) {
		if found[0] != escape {
			names = append(names, found[1])
		}
	}
	return names
}

// fill copies a value with its variables replaced. One that is a whole string keeps its type.
func (v variables) fill(data any) any {
	switch data := data.(type) {
	case map[string]any:
		return v.fillObject(data)
	case []any:
		filled := make([]any, len(data))
		for i, item := range data {
			filled[i] = v.fill(item)
		}
		return filled
	case string:
		if names := variablesIn(data); len(names) == 1 && data == "${"+names[0]+"}" {
			return v[names[0]]
		}
		return v.fillText(data)
	}
	return data
}

func (v variables) fillObject(object harness.Object) harness.Object {
	if object == nil {
		return nil
	}
	filled := harness.Object{}
	for key, member := range object {
		filled[key] = v.fill(member)
	}
	return filled
}

func (v variables) fillText(content string) string {
	return reference.ReplaceAllStringFunc(content, func(found string) string {
		if found == escape {
			return "${"
		}
		value := v[found[2:len(found)-1]]
		if plain, isText := value.(string); isText {
			return plain
		}
		encoded, _ := text.JSON(value) // it was read as JSON
		return string(encoded)
	})
}

// asValue lets decoded JSON be looked into and compared as a message is.
func asValue(data any) transcript.Value {
	encoded, _ := text.JSON(data) // it was read as JSON
	value, _ := transcript.Parse(encoded)
	return value
}

// path leads into a message. It is written as findings write it: result.tools[0].name.
type path struct {
	written string
	parts   []pathPart
}

type pathPart struct {
	key     string
	index   int
	isIndex bool
}

func (r *reader) path(n *node, roots ...string) path {
	wanted := "a path from " + text.List(roots, "or") + ", such as " + roots[0] + `.items[0].name or ` + roots[0] + `._meta["a.b/c"]`
	written, _ := typed[string](r, n, wanted)
	p := path{written: written}
	for rest := "." + written; rest != ""; {
		found := pathStep.FindStringSubmatch(rest)
		if found == nil || (p.parts == nil && !slices.Contains(roots, found[1])) {
			r.wrong(n, wanted)
			break
		}
		index, err := strconv.Atoi(found[2])
		p.parts, rest = append(p.parts, pathPart{found[1] + found[3], index, err == nil}), strings.TrimPrefix(rest, found[0])
	}
	return p
}

func (p path) in(value transcript.Value) transcript.Value {
	for _, part := range p.parts {
		if part.isIndex {
			value = value.Index(part.index)
		} else {
			value = value.Get(part.key)
		}
	}
	return value
}

// without returns a copy of an object that lacks what the parts lead to.
func without(object harness.Object, parts []pathPart) harness.Object {
	rest := harness.Object{}
	for key, member := range object {
		inner, isObject := member.(harness.Object)
		switch {
		case key != parts[0].key || (len(parts) > 1 && !isObject):
			rest[key] = member
		case len(parts) > 1:
			rest[key] = without(inner, parts[1:])
		}
	}
	return rest
}
