package clientfile

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// maxBrackets keeps the parser, which recurses, within the stack.
const maxBrackets = 200_000

// codexTable tells Codex's file under another name than *.toml.
var codexTable = regexp.MustCompile(`(?m)^[ \t]*\[mcp_servers[.\]]`)

func readText(path string) ([]byte, error) {
	data, err := userfile.Read(path)
	switch {
	case err != nil:
		return nil, err
	case len(bytes.TrimSpace(data)) == 0:
		return nil, fmt.Errorf("%s: the file is empty", path)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return nil, fmt.Errorf("%s: the file is not UTF-8 text; save it as UTF-8", path)
	}
	return append(data, '\n'), nil // which ends a comment on the last line
}

// parse reads JSON or TOML into the nodes that the other files of users have.
func parse(path string, data []byte) (userfile.Node, error) {
	if hasExtension(path, ".toml") || codexTable.Match(data) {
		return parseTOML(path, data)
	}
	return parseJSON(path, data)
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// parseJSON allows comments and trailing commas.
func parseJSON(path string, data []byte) (userfile.Node, error) {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		return userfile.Node{}, fmt.Errorf("%s: the file has more than the limit of %d objects and lists", path, maxBrackets)
	}
	value, err := hujson.Parse(data)
	if err != nil {
		return userfile.Node{}, fmt.Errorf("%s: not valid JSON: %s", path, syntaxFault(err))
	}
	return userfile.Node{Node: convertJSON(value, &lineCounter{data: data}), Path: path}, nil
}

// syntaxFault leaves out the value that the parser quotes, which may be a secret.
func syntaxFault(err error) string {
	fault := strings.TrimPrefix(err.Error(), "hujson: ")
	if place, _, found := strings.Cut(fault, "invalid literal"); found {
		return place + "this is no valid value; text needs double quotes, and a backslash in it is written twice"
	}
	return fault
}

// lineCounter gives the lines of offsets that only grow.
type lineCounter struct {
	data           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	c.breaks += bytes.Count(c.data[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.breaks + 1
}

func convertJSON(value hujson.Value, lines *lineCounter) *yaml.Node {
	node := &yaml.Node{Line: lines.at(value.StartOffset)}
	switch v := value.Value.(type) {
	case *hujson.Object:
		node.Kind = yaml.MappingNode
		for _, member := range v.Members {
			node.Content = append(node.Content, convertJSON(member.Name, lines), convertJSON(member.Value, lines))
		}
	case *hujson.Array:
		node.Kind = yaml.SequenceNode
		for _, element := range v.Elements {
			node.Content = append(node.Content, convertJSON(element, lines))
		}
	case hujson.Literal:
		node.Kind, node.Tag, node.Value = yaml.ScalarNode, "!!str", v.String()
		if v.Kind() == 'n' {
			node.Tag = "!!null"
		}
	}
	return node
}
