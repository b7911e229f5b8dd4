package toolcall

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// HasNoFallback reports whether nothing could stand in for a missing argument: neither null, nor a default in another part of the schema.
func (t Call) HasNoFallback(name []string) bool {
	property := t.Definition.Get("inputSchema", "properties", name[0])
	_, nullRefused := t.With(name, nil).Validity()
	return nullRefused && !slices.ContainsFunc([]string{"$ref", "allOf", "anyOf", "oneOf"}, func(keyword string) bool { return property.Get(keyword).Exists() })
}

// WithWrongType gives a required argument a value of another type. It prefers one that no coercion could rescue,
// and passes over those that have a default to fall back on.
func (t Call) WithWrongType() (name []string, invalid Call, coercible bool) {
	schema := t.Definition.Get("inputSchema")
	required := schema.Get("required").Items()
	for _, item := range required[:min(len(required), 20)] {
		path, property := []string{item.Text()}, schema.Get("properties", item.Text())
		var wrong any = harness.Object{"unexpected": true}
		if _, isObject := t.Arguments[item.Text()].(harness.Object); isObject {
			wrong = true
		}
		candidate := t.With(path, wrong)
		if _, invalid := candidate.Validity(); !invalid || property.Get("default").Exists() {
			continue
		}
		if property.Get("enum").Exists() || slices.Contains([]string{"number", "integer", "object"}, property.Get("type").Text()) {
			return path, candidate, false
		}
		if name == nil {
			name, invalid = path, candidate
		}
	}
	return name, invalid, true
}
