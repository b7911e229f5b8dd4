package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// blankLine is a comment that stands for one, since the YAML encoder keeps none.
const blankLine = "#<blank line>"

var blankLines = regexp.MustCompile(`(?m)^ *` + blankLine + `$`)

// keepBlankLines marks the entries that had a blank line above them and their comments.
func (b *Baseline) keepBlankLines(list *yaml.Node) {
	lines := strings.Split(string(b.source), "\n")
	for i, entry := range list.Content {
		above := min(entry.Line, len(lines)) - 2
		for above >= 0 && strings.HasPrefix(strings.TrimSpace(lines[above]), "#") {
			above--
		}
		// The encoder sets a comment below an entry apart by itself.
		if i > 0 && above >= 0 && strings.TrimSpace(lines[above]) == "" && footComments(list.Content[i-1]) == "" {
			entry.HeadComment = joinComments(blankLine, entry.HeadComment)
		}
	}
}

// encode writes a document in the format and with the line ends that the file has.
func (b *Baseline) encode(document *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	var err error
	if json.Valid(b.source) || (len(bytes.TrimSpace(b.source)) == 0 && strings.EqualFold(filepath.Ext(b.path), ".json")) {
		err = encodeJSON(jsontext.NewEncoder(&out, jsontext.WithIndent("  ")), document.Content[0])
	} else {
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		err = errors.Join(encoder.Encode(document), encoder.Close())
	}
	encoded := blankLines.ReplaceAll(out.Bytes(), nil)
	if bytes.Contains(b.source, []byte("\r\n")) {
		encoded = bytes.ReplaceAll(encoded, []byte("\n"), []byte("\r\n"))
	}
	return encoded, err
}

func encodeJSON(encoder *jsontext.Encoder, node *yaml.Node) error {
	begin, end := jsontext.BeginObject, jsontext.EndObject
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.SequenceNode:
		begin, end = jsontext.BeginArray, jsontext.EndArray
	case node.Kind == yaml.MappingNode:
	case tag == "!!str" || tag == "!!timestamp":
		return encoder.WriteToken(jsontext.String(node.Value))
	default:
		return encoder.WriteValue(jsontext.Value(node.Value))
	}
	err := encoder.WriteToken(begin)
	for _, child := range node.Content {
		err = cmp.Or(err, encodeJSON(encoder, child))
	}
	return cmp.Or(err, encoder.WriteToken(end))
}
