package scenario

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/variables"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// revisionVariable is set before the first step, to the revision being judged.
const revisionVariable = "revision"

// envPrefix leads a variable that comes from the environment.
const envPrefix = "env:"

// asValue lets decoded JSON be looked into and compared as a message is.
func asValue(data any) transcript.Value {
	encoded, _ := text.JSON(data) // it was read as JSON
	value, _ := transcript.Parse(encoded)
	return value
}

// path leads into a message.
type path struct {
	written string
	parts   variables.Path
}

func (r *reader) path(n *node, roots ...string) path {
	wanted := "a path from " + text.List(roots, "or") + ", such as " + roots[0] + `.items[0].name or ` + roots[0] + `._meta["a.b/c"]`
	written, _ := typed[string](r, n, wanted)
	parts, isPath := variables.ParsePath(written)
	if !isPath || !slices.Contains(roots, parts[0].Key) {
		r.wrong(n, wanted)
	}
	return path{written, parts}
}

// without returns a copy of an object that lacks what the parts lead to.
func without(object harness.Object, parts variables.Path) harness.Object {
	rest := harness.Object{}
	for key, member := range object {
		inner, isObject := member.(harness.Object)
		switch {
		case key != parts[0].Key || (len(parts) > 1 && !isObject):
			rest[key] = member
		case len(parts) > 1:
			rest[key] = without(inner, parts[1:])
		}
	}
	return rest
}
