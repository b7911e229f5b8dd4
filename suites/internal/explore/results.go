package explore

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/variables"
)

// What is read of one result.
const (
	maxValues     = 600
	maxWords      = 400
	maxValueBytes = 200
	maxTextBytes  = 1 << 20
)

// sighting is a value in a result.
type sighting struct {
	label
	data any
	at   variables.Path
}

// reader collects the values of a result that a later call might take.
type reader struct {
	noun           string
	nouns, idKinds map[string]bool
	found          []sighting
	visits         int
}

// valuesIn reads the result of a tool or a resource: its structured content, else its text as JSON or as prose, and its links.
func (t *Tour) valuesIn(result any, noun string) []sighting {
	r, members := &reader{noun: noun, nouns: t.nouns, idKinds: t.idKinds}, as[Object](result)
	root := variables.Path{{Key: "result"}}
	structured, isStructured := members["structuredContent"]
	if isStructured {
		r.walk(structured, "", noun, append(root, variables.Step{Key: "structuredContent"}))
	}
	for _, list := range []string{"content", "contents"} {
		blocks := as[[]any](members[list])
		for i, block := range blocks[:min(len(blocks), maxFound)] {
			at := append(slices.Clip(root), variables.Step{Key: list}, variables.Step{Index: i, IsIndex: true})
			if list == "content" {
				r.walk(as[Object](block)["uri"], "uri", noun, append(slices.Clip(at), variables.Step{Key: "uri"}))
			}
			// An SDK may wrap a sentence as structured content.
			if len(r.found) <= 1 || !isStructured {
				r.text(as[string](as[Object](block)["text"]), append(at, variables.Step{Key: "text"}))
			}
		}
	}
	return r.found
}

// wrappers hold things without saying what they are, unless an argument such as item_id shows that one is a kind.
var wrappers = []string{"", "result", "data", "item", "value", "entry", "row", "record", "node", "edge", "match", "hit", "created", "updated"}

// Secrets are not passed on, since a finding shows its request. They are told by the words before them, or by how they start.
var (
	secretName  = regexp.MustCompile(`secret|passw|passphrase|credential|cookie|signature|bearer|(?:api|private|access|license) ?key|\btoken\b`)
	secretStart = regexp.MustCompile(`^(?:[spr]k[_-]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)`)
)

func (r *reader) walk(data any, name, holder string, at variables.Path) {
	if r.visits++; r.visits > 10*maxValues || len(r.found) >= maxValues {
		return
	}
	if l := labelOf(name, holder); secretName.MatchString(l.key) && !l.isCursor() {
		return
	}
	switch data := data.(type) {
	case Object:
		if word := last(singularsOf(name)); r.idKinds[word] || !slices.Contains(wrappers, word) {
			holder = word
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			r.walk(data[key], key, holder, append(slices.Clip(at), variables.Step{Key: key}))
		}
	case []any:
		for i, item := range data {
			r.walk(item, name, holder, append(slices.Clip(at), variables.Step{Index: i, IsIndex: true}))
		}
	case string, json.Number:
		text := textOfValue(data)
		if text == "" || len(text) > maxValueBytes || strings.Contains(text, "\n") {
			return
		}
		l := labelOf(name, holder)
		if slices.Contains(wrappers, l.word) && !strings.Contains(text, " ") {
			l = labelOf("id", holder) // a bare value, or a list of them
		}
		if l.isCursor() {
			l.kind = r.noun
		}
		r.add(l, data, at)
	}
}

func (r *reader) add(l label, data any, at variables.Path) {
	if text, isText := data.(string); isText {
		if secretStart.MatchString(text) && !l.isCursor() {
			return
		}
		data = strings.Clone(text) // or it would hold on to its message
	}
	// One thing has one label, whether it comes as id or as issue_id.
	if l.isID() || l.isName() {
		l.key = l.kind + " " + l.word
	}
	r.found = append(r.found, sighting{l, data, at})
}

// looksLikeID matches words such as ISS-12, evt_7f3a, a UUID or a URI, and no date or plain number.
var (
	looksLikeID = regexp.MustCompile(`^(?:[A-Za-z][\w-]*\d[\w-]*|[a-z]{1,8}_[A-Za-z]{6,}|[0-9a-f]{8}[0-9a-f-]*[a-f][0-9a-f-]*|[a-z][a-z+.-]*://\S+)$`)
	fillers     = []string{"with", "the", "a", "an", "as", "new", "is", "created", "added", "successfully"}
)

func (r *reader) text(content string, at variables.Path) {
	if len(content) > maxTextBytes {
		return
	}
	if data, isJSON := variables.JSONIn(content); isJSON {
		r.walk(data, "", r.noun, at)
		return
	}
	var before []string // the nearest words that say what the next is
	for i, word := range variables.Words(content[:min(len(content), 20*maxWords)], maxWords) {
		text := textOfValue(word)
		_, isNumber := word.(json.Number)
		isValue := isNumber || looksLikeID.MatchString(text)
		l := labelOf("id", r.noun)
		isNamed := slices.Contains(idWords, last(before)) || last(before) == r.noun || r.nouns[last(before)]
		switch at := append(slices.Clip(at), variables.Step{Index: i, IsIndex: true}); {
		case !isValue && last(before) != "cursor" && !strings.Contains(text, "://"):
		case len(text) > maxValueBytes, secretName.MatchString(strings.Join(before, " ")):
		case last(before) == "cursor":
			r.add(labelOf("cursor", r.noun), word, at)
		case strings.Contains(text, "://"):
			r.add(labelOf("uri", r.noun), word, at)
		case strings.HasPrefix(text, "sample"):
		case isNumber && !isNamed && !strings.Contains(content, "#"+text):
			r.add(labelOf("figure", r.noun), word, at)
		case isValue:
			kind := last(slices.DeleteFunc(before, func(word string) bool { return slices.Contains(idWords, word) }))
			if kind != "" && kind != r.noun {
				r.add(labelOf("id", kind), word, at)
			}
			if kind == r.noun || !r.nouns[kind] {
				r.add(l, word, at)
			}
		}
		if isValue {
			before = nil
		} else if !slices.Contains(fillers, strings.ToLower(text)) {
			before = append(before[max(len(before)-1, 0):], singularsOf(text)...)
		}
	}
}

func textOfValue(data any) string { return as[string](data) + as[json.Number](data).String() }

// as returns a value if it has the type, and the zero value otherwise.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}
