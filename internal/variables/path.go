package variables

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsontree"
)

// Path leads into a message. It is written as findings write it: result.tools[0].name.
type Path []Step

// Step is a key or an index.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

var (
	step = regexp.MustCompile(`^(?:\.([^.\[\]"\s]+)|\[(\d{1,9})\]|\["([^"]*)"\])`)
	// word takes in the punctuation inside an id, an address or a URI, and none at its end.
	word        = regexp.MustCompile(`[\pL\pN](?:[\pL\pN_./:@+-]*[\pL\pN])?`)
	wholeNumber = regexp.MustCompile(`^(?:0|[1-9]\d*)$`)
)

// ParsePath reads a path, which starts with a key.
func ParsePath(written string) (path Path, ok bool) {
	for rest := "." + written; rest != ""; {
		found := step.FindStringSubmatch(rest)
		if found == nil {
			return nil, false
		}
		index, err := strconv.Atoi(found[2])
		path, rest = append(path, Step{found[1] + found[3], index, err == nil}), rest[len(found[0]):]
	}
	return path, true
}

func (p Path) String() string {
	var written strings.Builder
	for _, s := range p {
		switch {
		case s.IsIndex:
			written.WriteString("[" + strconv.Itoa(s.Index) + "]")
		case s.Key == "" || strings.ContainsAny(s.Key, ".[] \t\n"):
			written.WriteString(`["` + s.Key + `"]`)
		default:
			written.WriteString("." + s.Key)
		}
	}
	return strings.TrimPrefix(written.String(), ".")
}

// In returns what the path leads to in decoded JSON. It goes on into a text: as JSON if the text is that, and else by its [Words].
func (p Path) In(data any) (_ any, found bool) {
	for _, s := range p {
		if content, isText := data.(string); isText {
			if data, found = JSONIn(content); !found {
				data = Words(content, s.Index+1)
			}
		}
		object, _ := data.(map[string]any)
		array, _ := data.([]any)
		if data, found = object[s.Key]; s.IsIndex {
			if found = s.Index < len(array); found {
				data = array[s.Index]
			}
		}
		if !found {
			return nil, false
		}
	}
	return data, true
}

// JSONIn returns the object or array that a text holds, alone or between a sentence and a code fence.
func JSONIn(content string) (_ any, found bool) {
	start, end := strings.IndexAny(content, "{["), strings.LastIndexAny(content, "}]")
	if start < 0 || end < start || strings.Trim(content[end+1:], "` \r\n") != "" {
		return nil, false
	}
	data, err := jsontree.Parse([]byte(content[start : end+1]))
	return data, err == nil
}

// Words returns the first words of a text. One that is a whole number comes as a number.
func Words(content string, limit int) (words []any) {
	for _, found := range word.FindAllString(content, limit) {
		if wholeNumber.MatchString(found) {
			words = append(words, json.Number(found))
		} else {
			words = append(words, found)
		}
	}
	return words
}
