package scenario

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

const (
	maxDepth = 200
	// maxAliased bounds what the aliases of a file expand to, in bytes. A value counts valueCost on top of its text.
	maxAliased = 16 << 20
	valueCost  = 64
)

// place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

func (p place) errorf(format string, args ...any) error {
	return errors.New(text.Printable(p.String() + ": " + text.Clip(fmt.Sprintf(format, args...), 600)))
}

// node is a JSON value that knows where it was written.
type node struct {
	place
	// data is the whole value, as maps, slices, strings, booleans, nil and json.Number.
	data any
	// children are the items of a list or the members of a mapping, in the file's order.
	children []*node
	// key is the name of a member, and keyAt its place.
	key   string
	keyAt place
}

// get returns a member, or nil.
func (n *node) get(key string) *node {
	if n != nil && key != "" {
		for _, child := range n.children {
			if child.key == key {
				return child
			}
		}
	}
	return nil
}

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	onlyJSON   = regexp.MustCompile(`(?i)\\[\\/]|[\x7f-\x9f\x{2028}\x{2029}]|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}`)
)

// readDocuments reads the documents of a YAML or JSON file, leaving out empty ones.
func readDocuments(file string, content []byte) ([]*node, error) {
	line := 0
	for row := range bytes.Lines(content) {
		if line++; !utf8.Valid(row) || bytes.IndexByte(row, 0) >= 0 {
			return nil, place{file, line}.errorf("the text is not UTF-8: save the file as UTF-8")
		}
	}
	if json.Valid(content) {
		content = jsonAsYAML(content)
	}
	var documents []*node
	decoder, tree := yaml.NewDecoder(bytes.NewReader(content)), &treeBuilder{file: file}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			line, cause := userfile.YAMLFault(content, err)
			return nil, place{file, line}.errorf("%s", cause)
		}
		root, err := tree.build(document.Content[0], 0, nil)
		if err != nil {
			return nil, err
		}
		if root.data != nil {
			documents = append(documents, root)
		}
	}
}

// jsonAsYAML respells what the YAML parser would refuse or change in JSON: tabs between values, an escaped
// slash, a character escaped in two halves, and control characters and line separators that are not escaped.
func jsonAsYAML(content []byte) []byte {
	return onlyJSON.ReplaceAllFunc(bytes.ReplaceAll(content, []byte("\t"), []byte(" ")), func(spelling []byte) []byte {
		var character string
		_ = json.Unmarshal([]byte(`"`+string(spelling)+`"`), &character) // it is part of a valid string
		return fmt.Appendf(nil, `\U%08x`, []rune(character)[0])
	})
}

type treeBuilder struct {
	file    string
	aliased int
}

// build converts a YAML node. alias is the outermost alias being expanded, if any.
func (b *treeBuilder) build(from *yaml.Node, depth int, alias *yaml.Node) (*node, error) {
	n := &node{place: place{b.file, from.Line}}
	if alias != nil {
		if b.aliased += valueCost + len(from.Value); b.aliased > maxAliased || depth > maxDepth {
			return nil, place{b.file, alias.Line}.errorf("the alias *%s refers to itself, or the file's aliases expand to more than %d MiB", alias.Value, maxAliased>>20)
		}
	}
	if depth > maxDepth {
		return nil, n.errorf("values are nested more than %d deep", maxDepth)
	}
	switch from.Kind {
	case yaml.AliasNode:
		if alias == nil {
			alias = from
		}
		return b.build(from.Alias, depth+1, alias)
	case yaml.MappingNode:
		return n, b.fillMapping(n, from, depth, alias)
	case yaml.SequenceNode:
		items := []any{}
		for _, content := range from.Content {
			item, err := b.build(content, depth+1, alias)
			if err != nil {
				return nil, err
			}
			items, n.children = append(items, item.data), append(n.children, item)
		}
		n.data = items
		return n, nil
	default:
		return n, n.fillScalar(from)
	}
}

func (b *treeBuilder) fillMapping(n *node, from *yaml.Node, depth int, alias *yaml.Node) error {
	members := map[string]any{}
	var merged []*node
	for i := 0; i < len(from.Content); i += 2 {
		key, at := from.Content[i], place{b.file, from.Content[i].Line}
		if key.Kind != yaml.ScalarNode {
			return at.errorf("a key has to be plain text")
		}
		if alias != nil {
			b.aliased += len(key.Value)
		}
		value, err := b.build(from.Content[i+1], depth+1, alias)
		if err != nil {
			return err
		}
		_, isList := value.data.([]any)
		switch _, duplicate := members[key.Value]; {
		case key.Tag == "!!merge" && isList:
			merged = append(merged, value.children...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case duplicate:
			return at.errorf("the key %q is given twice (scenarios in one file need a line of --- between them, and steps a - before each)", key.Value)
		default:
			value.key, value.keyAt = key.Value, at
			members[key.Value], n.children = value.data, append(n.children, value)
		}
	}
	for _, source := range merged {
		if _, isMapping := source.data.(map[string]any); !isMapping {
			return source.errorf("<< takes a mapping, or a list of them")
		}
		for _, member := range source.children {
			if _, overridden := members[member.key]; !overridden {
				members[member.key], n.children = member.data, append(n.children, member)
			}
		}
	}
	n.data = members
	return nil
}

// fillScalar keeps a number's digits and a date's text, and refuses what only YAML reads as a number.
func (n *node) fillScalar(from *yaml.Node) error {
	switch tag := from.ShortTag(); {
	case (from.Style == 0 || tag == "!!int" || tag == "!!float") && jsonNumber.MatchString(from.Value):
		n.data = json.Number(from.Value)
	case tag == "!!int", tag == "!!float":
		return n.errorf("%s is ambiguous: put it in quotes for text, or write the number as JSON does", from.Value)
	case tag == "!!str", tag == "!!timestamp", tag == "!!merge":
		n.data = from.Value
	case tag == "!!bool":
		n.data = strings.EqualFold(from.Value, "true")
	case tag != "!!null":
		return n.errorf("the tag %s is not supported: put text that starts with ! in quotes", tag)
	}
	return nil
}
