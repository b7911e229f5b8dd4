package untrusted

import (
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// The keywords, of any dialect, that hold subschemas: one or a list of them, and one for each name.
var (
	holdsSchemas = []string{
		"additionalItems", "additionalProperties", "allOf", "anyOf", "contains", "contentSchema", "else", "if", "items",
		"not", "oneOf", "prefixItems", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties",
	}
	holdsNamedSchemas = []string{"properties", "patternProperties", "dependencies", "dependentSchemas", "$defs", "definitions"}
)

var otherKeywords = strings.Fields(`$schema $id id $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor $vocabulary $comment
	type enum const multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength pattern format
	minItems maxItems uniqueItems minContains maxContains minProperties maxProperties required dependentRequired
	contentEncoding contentMediaType title description default examples deprecated readOnly writeOnly`)

// IsKeyword reports whether some dialect of JSON Schema has the keyword.
func IsKeyword(name string) bool {
	return slices.Contains(holdsSchemas, name) || slices.Contains(holdsNamedSchemas, name) || slices.Contains(otherKeywords, name)
}

// Subschemas yields a schema and each object in it that stands where a schema does, with its path, in
// a fixed order. It follows no reference. A path is only good until the next is yielded.
func Subschemas(schema any) iter.Seq2[[]string, map[string]any] {
	return func(yield func([]string, map[string]any) bool) { walk(schema, make([]string, 0, 16), yield) }
}

func walk(schema any, path []string, yield func([]string, map[string]any) bool) bool {
	sub, isObject := schema.(map[string]any)
	if !isObject || len(path) > maxDepth {
		return true
	}
	if !yield(path, sub) {
		return false
	}
	for _, keyword := range holdsNamedSchemas {
		named, _ := sub[keyword].(map[string]any)
		if len(named) == 0 {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(named)) {
			if !walk(named[name], append(path, keyword, name), yield) {
				return false
			}
		}
	}
	for _, keyword := range holdsSchemas {
		switch held := sub[keyword].(type) {
		case map[string]any:
			if !walk(held, append(path, keyword), yield) {
				return false
			}
		case []any:
			for i, item := range held {
				if !walk(item, append(path, keyword, strconv.Itoa(i)), yield) {
					return false
				}
			}
		}
	}
	return true
}

// Dangling returns the first few references within a schema that lead to nothing in it.
func Dangling(schema any) []Violation {
	anchors := map[string]bool{}
	for _, sub := range Subschemas(schema) {
		for _, keyword := range []string{"$anchor", "$dynamicAnchor", "$id", "id"} {
			if name, isText := sub[keyword].(string); isText {
				anchors[name[strings.Index(name, "#")+1:]] = true
			}
		}
	}
	var found []Violation
	for path, sub := range Subschemas(schema) {
		ref, _ := sub["$ref"].(string)
		fragment, isLocal := strings.CutPrefix(ref, "#")
		if decoded, err := url.PathUnescape(fragment); err == nil {
			fragment = decoded
		}
		if !isLocal || fragment == "" || anchors[fragment] || resolves(schema, path, fragment) {
			continue
		}
		found = append(found, Violation{slices.Concat(path, []string{"$ref"}), fmt.Sprintf("%q leads to nothing", brief(ref))})
		if len(found) == maxViolations {
			break
		}
	}
	return found
}

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolves reports whether a pointer leads somewhere from the root, or from a resource around the path.
func resolves(base any, path []string, pointer string) bool {
	if !strings.HasPrefix(pointer, "/") {
		return false
	}
	leads := func(value any) bool {
		for key := range strings.SplitSeq(pointer[1:], "/") {
			value = member(value, pointerUnescapes.Replace(key))
		}
		return value != nil
	}
	if leads(base) {
		return true
	}
	for _, key := range path {
		if base = member(base, key); (member(base, "$id") != nil || member(base, "id") != nil) && leads(base) {
			return true
		}
	}
	return false
}

func member(value any, key string) any {
	if items, isArray := value.([]any); isArray {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			return items[i]
		}
	}
	members, _ := value.(map[string]any)
	return members[key]
}
