package scenario

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/variables"

	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// reader takes typed values from nodes. It keeps the first error, and gives zero values for
// a node that is nil or wrong, so that its callers read straight on.
type reader struct {
	err error
	// saved holds the variables that the steps read so far have set.
	saved map[string]bool
	// environment holds the ${env:NAME} that the scenario has used so far.
	environment map[string]string
}

func (r *reader) fail(at place, format string, args ...any) {
	if r.err == nil {
		r.err = at.errorf(format, args...)
	}
}

// wrong reports a value that is not what its key takes.
func (r *reader) wrong(n *node, wanted string) {
	subject := "this"
	if n.key != "" {
		subject = n.key
	}
	got := show(n.data)
	if n.data == nil {
		got = "empty"
	}
	r.fail(n.place, "%s has to be %s, but is %s", subject, wanted, got)
}

func typed[T any](r *reader, n *node, wanted string) (value T, ok bool) {
	if n == nil {
		return value, false
	}
	if value, ok = n.data.(T); !ok {
		r.wrong(n, wanted)
	}
	return value, ok
}

// mapping reports whether n is a mapping, and fails on a key that is not among the known.
func (r *reader) mapping(n *node, what string, known []string) bool {
	if _, ok := typed[map[string]any](r, n, "a mapping of keys and values"); !ok {
		return false
	}
	for _, member := range n.children {
		if !slices.Contains(known, member.key) {
			r.fail(member.keyAt, "unknown key %q in %s: %s", text.Clip(member.key, 80), what, userfile.Suggest(member.key, known))
		}
	}
	return true
}

// members returns those of a mapping whose keys are the user's own.
func (r *reader) members(n *node) []*node {
	if _, ok := typed[map[string]any](r, n, "a mapping of keys and values"); !ok {
		return nil
	}
	return n.children
}

// list returns the items of a list that is not empty.
func (r *reader) list(n *node) []*node {
	items, ok := typed[[]any](r, n, "a list")
	if !ok {
		return nil
	}
	if len(items) == 0 {
		r.wrong(n, "a list with something in it")
	}
	return n.children
}

// oneOrMore is list, where a single value may stand for a list of one.
func (r *reader) oneOrMore(n *node) []*node {
	if n == nil {
		return nil
	}
	if _, isList := n.data.([]any); !isList {
		return []*node{n}
	}
	for _, item := range n.children {
		item.key = "each of " + n.key
	}
	return r.list(n)
}

func (r *reader) text(n *node) string {
	value, ok := typed[string](r, n, "text")
	if ok && strings.TrimSpace(value) == "" {
		r.wrong(n, "text that is not blank")
	}
	return value
}

func (r *reader) matching(n *node, pattern *regexp.Regexp, wanted string) string {
	value, ok := typed[string](r, n, wanted)
	if ok && !pattern.MatchString(value) {
		r.wrong(n, wanted)
		return ""
	}
	return value
}

// flag reads a key that is either true or left out.
func (r *reader) flag(n *node) bool {
	value, ok := typed[bool](r, n, "true")
	if ok && !value {
		r.wrong(n, "true, or left out")
	}
	return value
}

func (r *reader) integer(n *node, wanted string) int {
	number, ok := typed[json.Number](r, n, wanted)
	value, err := strconv.Atoi(asValue(number).Key())
	if ok && err != nil {
		r.wrong(n, wanted)
	}
	return value
}

func choice[T ~string](r *reader, n *node, known []T) T {
	wanted := text.List(known, "or")
	value, ok := typed[string](r, n, wanted)
	if ok && !slices.Contains(known, T(value)) {
		r.wrong(n, wanted)
	}
	return T(value)
}

func choices[T ~string](r *reader, n *node, known []T) (values []T) {
	for _, item := range r.oneOrMore(n) {
		values = append(values, choice(r, item, known))
	}
	return values
}

// object reads a mapping of any JSON, in which variables may stand.
func (r *reader) object(n *node) map[string]any {
	value, _ := typed[map[string]any](r, n, "a mapping of keys and values")
	r.checkVariables(n)
	return value
}

func (r *reader) checkVariables(n *node) {
	if n == nil {
		return
	}
	if content, isText := n.data.(string); isText {
		for _, name := range variables.In(content) {
			if variable, isEnv := strings.CutPrefix(name, envPrefix); isEnv {
				var err error
				if r.environment[name], err = userfile.Environment(variable); err != nil {
					r.fail(n.place, "${%s}: %v", name, err)
				}
			} else if !r.saved[name] {
				r.fail(n.place, "undefined variable ${%s}: no earlier step saves it (write $${ for a plain ${)", name)
			}
		}
	}
	for _, child := range n.children {
		r.checkVariables(child)
	}
}

// show writes decoded JSON for a message.
func show(data any) string {
	encoded, _ := text.JSON(data) // it was read as JSON
	return text.Clip(string(encoded), 120)
}
