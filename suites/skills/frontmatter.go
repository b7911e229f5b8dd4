package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

var frontmatterBlock = regexp.MustCompile(`(?s)\A\x{FEFF}?---[ \t]*\r?\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\r?\n|\z)`)

// surrogatePair is how JSON escapes a character beyond 16 bits. YAML 1.2 takes all JSON, but the parser wants a single escape.
var surrogatePair = regexp.MustCompile(`(?i)\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}`)

func asOneEscape(pair []byte) []byte {
	var character string
	_ = json.Unmarshal([]byte(`"`+strings.ToLower(string(pair))+`"`), &character) // the pattern admits only valid pairs
	return fmt.Appendf(nil, `\U%08X`, []rune(character)[0])
}

// parseFrontmatter returns the mapping at the start of a SKILL.md. An error is the rest of a sentence on the file.
func parseFrontmatter(file []byte) (*yaml.Node, error) {
	block := frontmatterBlock.FindSubmatch(file)
	if block == nil {
		return nil, errors.New("does not begin with frontmatter between two lines of ---")
	}
	// A node keeps aliases unexpanded, and each value as it was written. The line break stands for the first ---, so that lines keep their numbers.
	var document yaml.Node
	source := append([]byte("\n"), block[1]...)
	if err := yaml.Unmarshal(source, &document); err != nil && yaml.Unmarshal(surrogatePair.ReplaceAllFunc(source, asOneEscape), &document) != nil {
		return nil, fmt.Errorf("has frontmatter that is not valid YAML (%s)", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("has frontmatter that is not a mapping of fields")
	}
	return document.Content[0], nil
}

// difference returns the first place at which JSON is not a rendering of YAML. The value there may be absent.
// It goes only as deep as the JSON does, which bounds the work whatever aliases the YAML has.
func difference(node *yaml.Node, value transcript.Value) (at transcript.Value, differs bool) {
	switch {
	case !value.Exists():
		return value, true
	case node.Kind == yaml.AliasNode:
		return difference(node.Alias, value)
	case node.Kind == yaml.MappingNode && value.IsObject():
		return mappingDifference(node, value)
	case node.Kind == yaml.SequenceNode && value.IsArray() && len(node.Content) == value.Len():
		for i, item := range node.Content {
			if at, differs = difference(item, value.Index(i)); differs {
				return at, true
			}
		}
		return value, false
	}
	return value, node.Kind != yaml.ScalarNode || !rendersScalar(node, value)
}

func mappingDifference(node *yaml.Node, value transcript.Value) (at transcript.Value, differs bool) {
	fields, keysAreText := map[string]*yaml.Node{}, true
	for pair := range slices.Chunk(node.Content, 2) {
		// Parsers differ on what becomes of any other key, such as a merge or a number.
		if key := pair[0]; key.Kind == yaml.ScalarNode && key.ShortTag() == "!!str" && !isOlderBoolean(key) {
			fields[key.Value] = pair[1]
		} else {
			keysAreText = false
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if at, differs = difference(fields[key], value.Get(key)); differs {
			return at, true
		}
	}
	for key, member := range value.Members() {
		if fields[key] == nil && keysAreText {
			return member, true
		}
	}
	return value, false
}

// olderBooleans are the words that only YAML 1.1 reads as booleans.
var olderBooleans = map[string]bool{"y": true, "yes": true, "on": true, "n": false, "no": false, "off": false}

func isOlderBoolean(node *yaml.Node) bool {
	_, found := olderBooleans[strings.ToLower(node.Value)]
	return found && node.Style == 0
}

var (
	decimal = regexp.MustCompile(`^[-+]?(0|[1-9]\d*)(\.\d*)?([eE][-+]?\d+)?$`)
	// otherNumber takes in the bases and separators on which the versions of YAML differ, and the values that JSON lacks.
	otherNumber = regexp.MustCompile(`(?i)^[-+]?([\d.][\da-fox_:.+-]*|\.inf|\.nan)$`)
)

// rendersScalar takes what any usual parser makes of a scalar, since the extension names no version of YAML.
func rendersScalar(node *yaml.Node, value transcript.Value) bool {
	written := node.Value
	switch {
	case value.IsString() && value.Text() == written:
		return true
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		// Whether the last field ends in a line break depends on where the frontmatter is cut.
		return value.IsString() && strings.TrimRight(strings.ReplaceAll(value.Text(), "\r\n", "\n"), "\r\n") == strings.TrimRight(written, "\n")
	case node.Style&yaml.TaggedStyle != 0:
		return true
	case node.Style != 0:
		return false
	case isOlderBoolean(node):
		return value.Data() == any(olderBooleans[strings.ToLower(written)])
	case node.ShortTag() == "!!bool":
		return value.Data() == any(strings.EqualFold(written, "true"))
	case node.ShortTag() == "!!null":
		return value.IsNull()
	case node.ShortTag() == "!!timestamp":
		return value.IsString() && isSameDay(node, value.Text())
	case decimal.MatchString(written):
		number, _ := strconv.ParseFloat(written, 64) // out of range gives an infinity, as it does for the value
		return value.IsNumber() && value.Float() == number
	}
	return otherNumber.MatchString(written) && (value.IsNumber() || value.IsNull())
}

// isSameDay allows for a parser that writes a date anew, in any zone.
func isSameDay(node *yaml.Node, rendered string) bool {
	var written time.Time
	day, err := time.Parse(time.DateOnly, rendered[:min(len(rendered), len(time.DateOnly))])
	return err == nil && node.Decode(&written) == nil && written.Sub(day).Abs() < 48*time.Hour
}
