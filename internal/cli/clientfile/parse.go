package clientfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// maxBrackets keeps the parser, which recurses, within the stack.
const maxBrackets = 200_000

// parse reads JSON with comments and trailing commas into the nodes that the other files of users have.
func parse(path string) (userfile.Node, error) {
	data, err := userfile.Read(path)
	switch {
	case err != nil:
		return userfile.Node{}, err
	case len(bytes.TrimSpace(data)) == 0:
		return userfile.Node{}, fmt.Errorf("%s: the file is empty", path)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return userfile.Node{}, fmt.Errorf("%s: the file is not UTF-8 text; save it as UTF-8", path)
	case bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets:
		return userfile.Node{}, fmt.Errorf("%s: the file has more than the limit of %d objects and lists", path, maxBrackets)
	}
	data = append(data, '\n') // which ends a comment on the last line
	value, err := hujson.Parse(data)
	if err != nil {
		return userfile.Node{}, fmt.Errorf("%s: not valid JSON: %s", path, syntaxFault(err))
	}
	c := converter{data: data, line: 1}
	return userfile.Node{Node: c.convert(value), Path: path}, nil
}

// syntaxFault leaves out the value that the parser quotes, which may be a secret.
func syntaxFault(err error) string {
	fault := strings.TrimPrefix(err.Error(), "hujson: ")
	if place, _, found := strings.Cut(fault, "invalid literal"); found {
		return place + "this is no valid value; text needs double quotes, and a backslash in it is written twice"
	}
	return fault
}

// converter counts lines as it goes through the file.
type converter struct {
	data         []byte
	offset, line int
}

func (c *converter) convert(value hujson.Value) *yaml.Node {
	c.line += bytes.Count(c.data[c.offset:value.StartOffset], []byte("\n"))
	c.offset = value.StartOffset
	node := &yaml.Node{Line: c.line}
	switch v := value.Value.(type) {
	case *hujson.Object:
		node.Kind = yaml.MappingNode
		for _, member := range v.Members {
			node.Content = append(node.Content, c.convert(member.Name), c.convert(member.Value))
		}
	case *hujson.Array:
		node.Kind = yaml.SequenceNode
		for _, element := range v.Elements {
			node.Content = append(node.Content, c.convert(element))
		}
	case hujson.Literal:
		node.Kind, node.Tag, node.Value = yaml.ScalarNode, "!!str", v.String()
		if v.Kind() == 'n' {
			node.Tag = "!!null"
		}
	}
	return node
}
