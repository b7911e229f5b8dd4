package transcript

import (
	"encoding/json"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsontree"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// Value is a piece of JSON that knows where it came from, so that a finding can point at it.
// Looking into a value that is absent, or of another type, gives an absent value and never panics.
type Value struct {
	data    any
	present bool
	path    *step
	event   *Event
}

// step is the last link of a path. Values share their parents' links.
type step struct {
	parent *step
	key    string
	index  int // -1 for a member of an object
}

// Parse reads one JSON text. Numbers keep their digits. The value may share raw, which must not change afterwards.
func Parse(raw []byte) (Value, error) {
	data, err := jsontree.Parse(raw)
	return Value{data: data, present: err == nil}, err
}

// Get follows keys through nested objects.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		object, _ := v.data.(map[string]any)
		v.data, v.present = object[key]
		v.path = &step{v.path, key, -1}
	}
	return v
}

// Has reports whether the value is an object with the key. Unlike [Value.Get], it allocates nothing.
func (v Value) Has(key string) bool {
	object, _ := v.data.(map[string]any)
	_, found := object[key]
	return found
}

// Index returns an item of an array.
func (v Value) Index(i int) Value {
	array, _ := v.data.([]any)
	v.data, v.present, v.path = nil, i >= 0 && i < len(array), &step{v.path, "", i}
	if v.present {
		v.data = array[i]
	}
	return v
}

// Items returns the items of an array, and nothing for any other value.
func (v Value) Items() []Value {
	array, _ := v.data.([]any)
	items, steps := make([]Value, len(array)), make([]step, len(array))
	for i, item := range array {
		steps[i] = step{v.path, "", i}
		items[i] = Value{item, true, &steps[i], v.event}
	}
	return items
}

// Members yields the members of an object, sorted by key, and nothing for any other value.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		object, _ := v.data.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if !yield(key, v.Get(key)) {
				return
			}
		}
	}
}

// Len counts the items of an array or the members of an object.
func (v Value) Len() int {
	array, _ := v.data.([]any)
	object, _ := v.data.(map[string]any)
	return len(array) + len(object)
}

// Event returns the event whose message the value is part of, or nil.
func (v Value) Event() *Event { return v.event }

// Exists reports whether the value is there, even as null.
func (v Value) Exists() bool { return v.present }

// IsNull reports whether the value is there, and is null.
func (v Value) IsNull() bool { return v.present && v.data == nil }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return is[map[string]any](v) }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return is[[]any](v) }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return is[string](v) }

// IsNumber reports whether the value is a number.
func (v Value) IsNumber() bool { return is[json.Number](v) }

// IsInteger reports whether the value is a whole number, as 1.0 and 1e3 are.
func (v Value) IsInteger() bool { return v.IsNumber() && v.Float() == math.Trunc(v.Float()) }

// IsTrue reports whether the value is true.
func (v Value) IsTrue() bool { return is[bool](v) && v.data == true }

func is[T any](v Value) bool {
	_, ok := v.data.(T)
	return ok
}

// Text returns a string's content, and "" for any other value.
func (v Value) Text() string {
	content, _ := v.data.(string)
	return content
}

// Float returns a number's nearest float, and 0 for any other value.
func (v Value) Float() float64 {
	number, _ := v.data.(json.Number)
	nearest, _ := number.Float64() // out of range gives an infinity, which is the nearest
	return nearest
}

// Data returns the value as maps, slices, strings, booleans, nil and [json.Number]. It must not be changed.
func (v Value) Data() any { return v.data }

// Equal reports whether two values are the same JSON, whatever the order of keys or the spelling of numbers.
func (v Value) Equal(other Value) bool {
	return v.present == other.present && equal(v.data, other.data)
}

func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && canonical(a) == canonical(b)
	}
	return a == b
}

// canonical spells equal numbers alike, without rounding an integer that is written out in full.
func canonical(number json.Number) string {
	if !strings.ContainsAny(number.String(), ".eE") {
		return number.String()
	}
	nearest, _ := number.Float64()
	return strconv.FormatFloat(nearest, 'f', -1, 64)
}

// Key returns a text that two ids or tokens share exactly if they are equal in type and value.
func (v Value) Key() string {
	switch data := v.data.(type) {
	case json.Number:
		return canonical(data)
	case string:
		return `"` + data
	}
	return v.String()
}

// MarshalJSON lets a value be sent back to the server.
func (v Value) MarshalJSON() ([]byte, error) { return text.JSON(v.data) }

// valueBytes is how much of a value a sentence shows.
const valueBytes = 120

// String returns the value as JSON, cut to fit in a sentence. Content inside an object or array shows as its size.
func (v Value) String() string {
	if !v.present {
		return "nothing"
	}
	holder, left := v.event, valueBytes
	if !v.IsObject() && !v.IsArray() {
		holder = nil // it is what the sentence is about
	}
	encoded, _ := text.JSON(holder.abridge(v.data, keysOf(v.steps()), &left)) // parsed JSON always encodes
	return text.ClipBytes(encoded, valueBytes)
}

// Path names the value's place in its message, as in result.tools[2].name.
func (v Value) Path() string {
	var path strings.Builder
	for _, s := range v.steps() {
		switch {
		case s.index >= 0:
			path.WriteString("[" + strconv.Itoa(s.index) + "]")
		case s.key == "" || strings.ContainsAny(s.key, "./[] \""):
			path.WriteString("[" + strconv.Quote(text.Clip(s.key, 80)) + "]")
		default:
			path.WriteString("." + text.Clip(s.key, 80))
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

func (v Value) steps() []*step {
	var steps []*step
	for s := v.path; s != nil; s = s.parent {
		steps = append(steps, s)
	}
	slices.Reverse(steps)
	return steps
}

// At follows a path of keys and indexes, as a validator reports them.
func (v Value) At(path ...string) Value {
	for _, name := range path {
		if i, err := strconv.Atoi(name); err == nil && v.IsArray() {
			v = v.Index(i)
		} else {
			v = v.Get(name)
		}
	}
	return v
}

// Contains reports whether the value is an array that holds the string.
func (v Value) Contains(item string) bool {
	array, _ := v.data.([]any)
	return slices.ContainsFunc(array, func(other any) bool { return other == any(item) })
}
