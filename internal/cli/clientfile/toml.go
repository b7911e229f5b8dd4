package clientfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// maxKeys bounds the decoder, which compares each key with all before it.
const maxKeys = 10_000

// parseTOML has the decoder check the file. The nodes come from its parser, which alone keeps the order and the lines.
func parseTOML(path string, data []byte) (userfile.Node, error) {
	if bytes.Count(data, []byte("="))+bytes.Count(data, []byte("["))+bytes.Count(data, []byte(".")) > maxKeys {
		return userfile.Node{}, fmt.Errorf("%s: the file has more than the limit of %d keys and lists", path, maxKeys)
	}
	if err := toml.Unmarshal(data, &map[string]any{}); err != nil {
		return userfile.Node{}, tomlError(path, err)
	}
	c := tomlConverter{lines: lineCounter{data: data}}
	root := &yaml.Node{Kind: yaml.MappingNode, Line: 1}
	var parser unstable.Parser
	parser.Reset(data)
	for table := root; parser.NextExpression(); {
		switch expression := parser.Expression(); expression.Kind {
		case unstable.KeyValue:
			c.assign(table, expression)
		case unstable.Table:
			table = c.descend(root, expression.Key())
		case unstable.ArrayTable:
			list := c.descend(root, expression.Key())
			table = &yaml.Node{Kind: yaml.MappingNode, Line: list.Line}
			list.Kind, list.Content = yaml.SequenceNode, append(list.Content, table)
		}
	}
	return userfile.Node{Node: root, Path: path}, parser.Error()
}

// firstByte is how the parser quotes a character outside ASCII: it takes the first byte for the whole.
var firstByte = regexp.MustCompile(`U\+00[C-F]`)

func tomlError(path string, err error) error {
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := failure.Position()
		path = fmt.Sprintf("%s:%d", path, line)
	}
	// What follows a colon is the value, which may be a secret.
	fault, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "toml: "), ": strconv.")
	switch {
	case firstByte.MatchString(fault):
		fault = "the line has a character such as a no-break space or a curly quote; type a plain one"
	case strings.Contains(fault, "escape"), strings.Contains(fault, "hex"):
		fault += "; write a backslash twice, or put the text in single quotes"
	case strings.Contains(fault, "start of value"), strings.Contains(fault, "expected keyword"):
		fault += "; text needs straight quotes"
	}
	return fmt.Errorf("%s: not valid TOML: %s", path, fault)
}

type tomlConverter struct{ lines lineCounter }

// descend returns the node of a dotted key, and makes the tables that are missing.
func (c *tomlConverter) descend(node *yaml.Node, key unstable.Iterator) *yaml.Node {
	for key.Next() {
		if node.Kind == yaml.SequenceNode { // a list of tables stands for its last
			node = node.Content[len(node.Content)-1]
		}
		node = member(node, string(key.Node().Data), c.lines.at(int(key.Node().Raw.Offset)))
	}
	return node
}

func member(table *yaml.Node, name string, line int) *yaml.Node {
	for i := 0; i < len(table.Content); i += 2 {
		if table.Content[i].Value == name {
			return table.Content[i+1]
		}
	}
	value := &yaml.Node{Kind: yaml.MappingNode, Line: line}
	table.Content = append(table.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name, Line: line}, value)
	return value
}

func (c *tomlConverter) assign(table *yaml.Node, pair *unstable.Node) {
	c.fill(c.descend(table, pair.Key()), pair.Value())
}

func (c *tomlConverter) fill(node *yaml.Node, value *unstable.Node) {
	switch children := value.Children(); value.Kind {
	case unstable.InlineTable:
		for children.Next() {
			c.assign(node, children.Node())
		}
	case unstable.Array:
		node.Kind = yaml.SequenceNode
		for children.Next() {
			item := &yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
			c.fill(item, children.Node())
			node.Content = append(node.Content, item)
		}
	default:
		node.Kind, node.Tag, node.Value = yaml.ScalarNode, "!!str", string(value.Data)
	}
}
