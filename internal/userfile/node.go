package userfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

// Node is a value in a user's file. Its errors name the file and the line.
type Node struct {
	*yaml.Node
	Path string
}

// Field is a member of a mapping.
type Field struct{ Key, Value Node }

// pastedSpace is a no-break space in the layout. YAML takes it for text, so that a key silently becomes a value.
var pastedSpace = regexp.MustCompile(`(?m)^[ -]*(?:[\w-]+: ?)?\x{a0}`)

// ParseYAML reads a file's one document. The result has no Content if the file holds only comments.
func ParseYAML(path string, data []byte) (*yaml.Node, error) {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s: the file is not UTF-8 text; save it as UTF-8", path)
	}
	if at := pastedSpace.FindIndex(data); at != nil {
		return nil, fmt.Errorf("%s:%d: the line has a no-break space; type a plain one", path, lineAt(data, at[0]))
	}
	// The parser attaches comments wrongly after CRLF.
	decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
	first := &yaml.Node{Kind: yaml.DocumentNode}
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return first, nil
		case err != nil:
			line, cause := YAMLFault(data, err)
			return nil, fmt.Errorf("%s:%d: %s", path, line, cause)
		case Node{Node: document.Content[0]}.IsNull():
		case len(first.Content) > 0:
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here, and the file takes one", path, document.Line)
		default:
			first = &document
		}
	}
}

// Place is the file and the line.
func (n Node) Place() string { return fmt.Sprintf("%s:%d", n.Path, n.Line) }

// Errorf returns an error at the node's place.
func (n Node) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", n.Place(), fmt.Errorf(format, args...))
}

// IsNull reports whether the value is missing or was left empty.
func (n Node) IsNull() bool { return n.Node == nil || n.ShortTag() == "!!null" }

func (n Node) child(node *yaml.Node) Node { return Node{cmp.Or(node.Alias, node), n.Path} }

// Text returns a scalar as it was written, so that a date or a number stays text.
func (n Node) Text(what string) (string, error) {
	switch {
	case n.IsNull():
		return "", n.Errorf("%s has no value", what)
	case n.Kind != yaml.ScalarNode:
		return "", n.Errorf("%s takes a single value; if that is what this is, put it in quotes", what)
	}
	return n.Value, nil
}

// Items returns the items of a list. Any other value stands for a list of itself.
func (n Node) Items() []Node {
	if n.IsNull() {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []Node{n}
	}
	items := make([]Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = n.child(item)
	}
	return items
}

// Fields returns the members of a mapping in order. If known keys are given, any other is an error.
func (n Node) Fields(what string, known ...string) ([]Field, error) {
	if n.IsNull() {
		return nil, nil
	}
	if n.Kind != yaml.MappingNode {
		return nil, n.Errorf("%s must be a mapping of keys to values", what)
	}
	var fields []Field
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := n.child(pair[0])
		if line, twice := lines[key.Value]; twice {
			return nil, key.Errorf("the key %q is given twice, first on line %d", key.Value, line)
		}
		if len(known) > 0 && !slices.Contains(known, key.Value) {
			return nil, key.Errorf("unknown key %q: %s", key.Value, Suggest(key.Value, known))
		}
		lines[key.Value] = key.Line
		fields = append(fields, Field{key, n.child(pair[1])})
	}
	return fields, nil
}

// Map is [Node.Fields] by key. A key that is missing gives a null Node.
func (n Node) Map(what string, known ...string) (map[string]Node, error) {
	fields, err := n.Fields(what, known...)
	values := map[string]Node{}
	for _, field := range fields {
		values[field.Key.Value] = field.Value
	}
	return values, err
}

// Suggest names the choice that a word resembles, or else all of them.
func Suggest(word string, choices []string) string {
	if choice := Resembled(word, choices); choice != "" {
		return fmt.Sprintf("did you mean %q?", choice)
	}
	return "use " + text.List(choices, "or")
}

// Resembled returns the choice that a word differs from only in case, separators or a plural, or "".
func Resembled(word string, choices []string) string {
	plain := func(s string) string {
		return strings.TrimSuffix(strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(s)), "s")
	}
	for _, choice := range choices {
		if plain(choice) == plain(word) {
			return choice
		}
	}
	return ""
}
