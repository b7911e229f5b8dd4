package customschema

import (
	"reflect"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
)

// narrowed lists where schema.ts has a number, no text asks for more, and the generator writes integer.
var narrowed = [][]string{
	{"Resource", "size"}, {"ResourceLink", "size"}, {"CompleteResult", "completion", "total"},
	{"CreateMessageRequest", "params", "maxTokens"}, {"CreateMessageRequestParams", "maxTokens"},
	{"Task", "ttl"}, {"Task", "pollInterval"}, {"TaskMetadata", "ttl"},
}

// mend undoes what the generator of the files gets wrong, and makes their unions name the real fault.
func mend(definitions object) {
	for _, path := range narrowed {
		node := as[object](definitions[path[0]])
		for _, name := range path[1:] {
			node = as[object](as[object](node["properties"])[name])
		}
		if types := as[[]any](node["type"]); slices.Contains(types, "integer") && !slices.Contains(types, "number") {
			node["type"] = append(types, "number")
		} else if node["type"] == "integer" {
			node["type"] = "number"
		}
	}
	for _, branch := range as[[]any](as[object](definitions["JSONValue"])["anyOf"]) {
		if scalar := as[object](branch); reflect.DeepEqual(scalar["type"], []any{"string", "integer", "boolean"}) {
			scalar["type"] = []any{"string", "number", "boolean", "null"}
		}
	}
	var unions []object
	for _, node := range untrusted.Subschemas(object{"$defs": definitions}) {
		if node["anyOf"] != nil && node["allOf"] == nil {
			unions = append(unions, node)
		}
	}
	for _, union := range unions {
		for _, tag := range []string{"type", "method", "status"} {
			if cases := casesOf(as[[]any](union["anyOf"]), tag, definitions); cases != nil {
				union["allOf"] = cases
				delete(union, "anyOf")
			}
		}
	}
}

// casesOf restates a union of objects that each require their own value of a tag. It returns nil for any other union.
func casesOf(branches []any, tag string, definitions object) []any {
	var values, cases []any
	for _, branch := range branches {
		definition := as[object](branch)
		if target := as[string](definition["$ref"]); target != "" {
			definition = as[object](definitions[target[strings.LastIndex(target, "/")+1:]])
		}
		value := as[string](as[object](as[object](definition["properties"])[tag])["const"])
		if value == "" || slices.Contains(values, any(value)) || definition["type"] != "object" || !slices.Contains(as[[]any](definition["required"]), any(tag)) {
			return nil
		}
		values = append(values, value)
		cases = append(cases, object{"if": tagged(tag, object{"const": value}), "then": branch})
	}
	if cases == nil {
		return nil
	}
	return append(cases, tagged(tag, object{"enum": values}))
}

func tagged(tag string, value object) object {
	return object{"type": "object", "required": []any{tag}, "properties": object{tag: value}}
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}
