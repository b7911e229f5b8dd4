package transcript

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Reports get published, and what a server returns from resources, prompts and tools may be private.
// So they show its structure and the offending value, and only the size of the rest.

var (
	contentMembers = []string{"contents", "content", "messages", "structuredContent", "result"}
	// structureMembers say what kind of thing a value is, and are no content.
	structureMembers = []string{"type", "mimeType", "role", "audience", "resultType", "cacheScope", "status", "taskId", "method", "mode"}
)

// noiseBytes is how much shows of output that may be content, where no structure tells which part is.
const noiseBytes = 32

// isPrivate reports whether the string or number at a path of the event's message is content.
func (e *Event) isPrivate(path []string, isNumber bool) bool {
	if e == nil || e.Kind == Sent || len(path) == 0 {
		return false
	}
	named := len(path) > 1 && slices.Contains(contentMembers, path[1])
	switch {
	case named && path[0] == "params": // of a request for sampling, or a notification of a task
	case path[0] != "result", !named && !spec.MethodIn(e.Revision, e.Method()).ReturnsContent:
		return false
	}
	if named && (path[1] == "structuredContent" || (path[1] == "result" && len(path) > 2 && path[2] == "structuredContent")) {
		return true
	}
	isMember := func(key string) bool { return slices.Contains(structureMembers, key) }
	return !isNumber && !slices.ContainsFunc(path[max(len(path)-2, 0):], isMember) && !slices.Contains(path, "io.modelcontextprotocol/serverInfo")
}

func sizeOf(content string) string { return "‹" + display.Count(len(content), "byte") + "›" }

// keysOf leaves out the indexes of arrays.
func keysOf(path []*step) (keys []string) {
	for _, s := range path {
		if s.index < 0 {
			keys = append(keys, s.key)
		}
	}
	return keys
}

// abridge copies about as much of a value as fits in the bytes that are left, without its private parts.
func (e *Event) abridge(value any, path []string, left *int) any {
	*left--
	switch value := value.(type) {
	case json.Number:
		if e.isPrivate(path, true) {
			return sizeOf(value.String())
		}
	case string:
		if e.isPrivate(path, false) {
			return sizeOf(value)
		}
		value = value[:min(len(value), max(*left, 0)+utf8.UTFMax)]
		*left -= len(value)
		return value
	case []any:
		kept := []any{}
		for i := 0; i < len(value) && *left >= 0; i++ {
			kept = append(kept, e.abridge(value[i], path, left))
		}
		return kept
	case map[string]any:
		kept := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if *left < 0 {
				break
			}
			*left -= len(key)
			kept[key] = e.abridge(value[key], append(path, key), left)
		}
		return kept
	}
	return value
}

// Excerpt returns the start of the frame, with sizes in place of private content.
func (e *Event) Excerpt(limit int) string { return text.ClipBytes(e.withoutContent(0, 0), limit) }

// withoutContent returns the frame with sizes in place of private content, but for the start of the value that
// lies exactly between two offsets. It reads as far as the frame is JSON, since a broken message holds content too.
func (e *Event) withoutContent(keepStart, keepEnd int) []byte {
	begin := bytes.IndexAny(e.Raw, "{")
	switch hasStructure := begin >= 0 && (bytes.Contains(e.Raw, []byte(`"result"`)) || bytes.Contains(e.Raw, []byte(`"messages"`))); {
	case !hasStructure && e.MayBeContent && len(e.Raw) > noiseBytes:
		shown := text.Boundary(e.Raw, noiseBytes)
		return append(slices.Clip(e.Raw[:shown]), "‹"+display.Count(len(e.Raw)-shown, "more byte")+"›"...)
	case !hasStructure, e.Kind == Sent:
		return e.Raw
	}
	if e.Message.Batch.Exists() {
		begin = 0
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(e.Raw[begin:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var out []byte
	var path []string
	var copied int
	for {
		before := begin + int(decoder.InputOffset())
		container, members := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		start, end := len(e.Raw)-len(bytes.TrimLeft(e.Raw[before:], " \t\r\n,:")), begin+int(decoder.InputOffset())
		if err != nil {
			if len(path) > 0 && (path[0] == "result" || path[0] == "params") && start < len(e.Raw) {
				// What breaks the syntax shows, unless it is in a string.
				shown := start + len(leadingWord.Find(e.Raw[start:min(start+20, len(e.Raw))]))
				return append(append(out, e.Raw[copied:shown]...), "‹"+display.Count(len(e.Raw)-shown, "more byte")+"›"...)
			}
			return append(out, e.Raw[copied:]...)
		}
		switch kind := token.Kind(); {
		case kind == '{':
			path = append(path, "")
		case kind == '}':
			path = path[:len(path)-1]
		case container == '{' && members%2 == 0:
			path[len(path)-1] = token.String()
		case (kind != '"' && kind != '0') || !e.isPrivate(path, kind == '0'):
		case start == keepStart && end == keepEnd:
			if content := token.String(); len(content) > valueBytes && kind == '"' {
				quoted, _ := text.JSON(text.Clip(content, valueBytes)) // a string always encodes
				out, copied = append(append(out, e.Raw[copied:start]...), quoted...), end
			}
		default:
			out, copied = append(append(out, e.Raw[copied:start]...), `"`+sizeOf(token.String())+`"`...), end
		}
	}
}

var leadingWord = regexp.MustCompile(`^[\w+.-]*`)
