package compare_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/mcp-conform/mcp-conform/internal/testkit/property"
)

type object = map[string]any

// drawing makes schemas and values from so few words that they often meet.
type drawing struct{ *rapid.T }

func (d drawing) upTo(most int) int { return rapid.IntRange(0, most).Draw(d.T, "n") }

func (d drawing) oneOf(choices ...any) any { return choices[d.upTo(len(choices)-1)] }

var (
	names   = []any{"a", "b", "c"}
	scalars = []any{nil, true, false, -1, 0, 0.5, 1, 2, 3, 4, "", "a", "b", "ab", "0", "abc"}
)

func (d drawing) schemas(depth int) []any { return []any{d.schema(depth), d.schema(depth)} }

// keyword adds one to a schema, or replaces it.
func (d drawing) keyword(schema object, depth int) {
	types := []any{"string", "integer", "number", "object", "array", "null", "boolean"}
	last := 24
	if depth == 0 {
		last = 9
	}
	// The draw favours small numbers, which would leave the later keywords rare.
	switch depth--; (d.upTo(last) + d.upTo(last)*7) % (last + 1) {
	case 0, 1:
		schema["type"] = d.oneOf(types...)
	case 2:
		schema["type"] = []any{d.oneOf(types[:3]...), d.oneOf(types[3:]...)}
	case 3:
		schema["enum"] = []any{d.oneOf(scalars...), d.oneOf(scalars...), d.oneOf("a", []any{1}, object{"a": 1})}
	case 4:
		schema[d.oneOf("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum").(string)] = d.upTo(3)
	case 5:
		schema["multipleOf"] = d.oneOf(0.5, 1, 2, 3)
	case 6:
		schema[d.oneOf("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties").(string)] = d.upTo(2)
	case 7:
		schema["pattern"] = d.oneOf("^a", "b$", "^[a-z]*$", ".*")
	case 8:
		schema["required"] = []any{d.oneOf(names...)}
	case 9:
		maps.Copy(schema, d.oneOf(object{"uniqueItems": true}, object{"const": "a"}, object{"dependentRequired": object{"a": []any{"b"}}}).(object))
	case 10, 11, 12, 13:
		schema["properties"] = object{"a": d.member(depth), d.oneOf(names...).(string): d.member(depth)}
	case 14:
		schema["additionalProperties"] = d.oneOf(false, d.member(depth))
	case 15, 16:
		schema["items"] = d.member(depth)
	case 17:
		schema["prefixItems"] = d.schemas(depth)
	case 18, 19:
		schema["anyOf"] = d.schemas(depth)
	case 20:
		schema["oneOf"] = d.schemas(depth)
	case 21:
		schema["allOf"] = d.schemas(depth)
	case 22:
		schema["patternProperties"] = object{d.oneOf("^a", "[bc]").(string): d.schema(depth)}
	case 23:
		schema["if"], schema[d.oneOf("then", "else").(string)] = d.schema(depth), d.schema(depth)
	default:
		schema[d.oneOf("not", "contains", "propertyNames", "unevaluatedProperties", "unevaluatedItems").(string)] = d.oneOf(d.schema(depth), false)
	}
}

// member may refer to the root, which is safe below a member or an item.
func (d drawing) member(depth int) any {
	if d.upTo(5) == 5 {
		return object{"$ref": "#"}
	}
	return d.schema(depth)
}

func (d drawing) schema(depth int) object {
	schema := object{}
	for range 1 + d.upTo(2) {
		d.keyword(schema, depth)
	}
	return schema
}

// places lists a schema and those within it.
func places(schema any) (all []object) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			all = append(all, places(item)...)
		}
	case object:
		all = append(all, schema)
		for _, keyword := range slices.Sorted(maps.Keys(schema)) {
			switch named, _ := schema[keyword].(object); keyword {
			case "enum", "dependentRequired":
			case "properties", "patternProperties":
				for _, name := range slices.Sorted(maps.Keys(named)) {
					all = append(all, places(named[name])...)
				}
			default:
				all = append(all, places(schema[keyword])...)
			}
		}
	}
	return all
}

// edited copies a schema with one keyword added, changed or dropped.
func (d drawing) edited(schema any) any {
	schema = asJSON(schema)
	all := places(schema)
	place := all[d.upTo(len(all)-1)]
	if keywords := slices.Sorted(maps.Keys(place)); d.upTo(2) == 2 {
		delete(place, keywords[d.upTo(len(keywords)-1)])
	} else {
		d.keyword(place, 1)
	}
	return asJSON(schema)
}

// respelt copies a schema with its lists reversed, and one of its members behind a reference.
func (d drawing) respelt(schema any) any {
	root, definitions := asJSON(schema).(object), object{}
	for i, place := range places(root) {
		for _, keyword := range []string{"anyOf", "oneOf", "allOf", "enum", "type"} {
			items, _ := place[keyword].([]any)
			slices.Reverse(items)
		}
		if properties, _ := place["properties"].(object); properties != nil && d.upTo(1) == 1 {
			name := strconv.Itoa(i)
			definitions[name], properties["a"] = properties["a"], object{"$ref": "#/$defs/" + name}
		}
		place["title"] = "Another generator"
	}
	root["$defs"] = definitions
	return root
}

func asJSON(value any) any {
	encoded, err := json.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	return decoded(string(encoded))
}

// values holds every scalar, and each of them at some places in arrays and objects.
func values() []any {
	all := append([]any{[]any{}, object{}}, scalars...)
	for _, v := range slices.Clone(all) {
		all = append(all, []any{v}, []any{v, v}, []any{1, v}, []any{"a", 1, v}, []any{[]any{v}}, []any{object{"a": v}}, object{"a": []any{v}},
			object{"a": v}, object{"b": v}, object{"c": v}, object{"z": v}, object{"a": "a", "b": v}, object{"a": v, "b": 1, "c": 1}, object{"a": object{"a": v}}, object{"a": object{"b": v}})
	}
	return asJSON(all).([]any)
}

func validator(schema any) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	Expect(compiler.AddResource("schema.json", schema)).To(Succeed())
	return compiler.MustCompile("schema.json")
}

var _ = Describe("for any schema", func() {
	It("no value that the old input took and the new one refuses goes unreported", func() {
		all, losses := values(), 0
		property.Check(func(t *rapid.T) {
			d := drawing{t}
			before := asJSON(d.schema(2))
			old := validator(before)
			taken := slices.DeleteFunc(slices.Clone(all), func(value any) bool { return old.Validate(value) != nil })
			for range 8 {
				after := d.edited(before)
				changed := validator(after)
				i := slices.IndexFunc(taken, func(value any) bool { return changed.Validate(value) != nil })
				if i < 0 {
					continue
				}
				losses++
				// A new optional member of an open object is only listed, though a caller could have sent it with another type.
				NewWithT(t).Expect(told(input(before, after))).To(ContainElement(MatchRegexp(`^(breaking|risky|unknown)|is new$`)),
					"%s took %s, and %s does not", encoded(before), encoded(taken[i]), encoded(after))
			}
		})
		Expect(losses).To(BeNumerically(">", 100), "too few edits refuse a value for the property to mean much")
	})

	It("another spelling is no change", func() {
		property.Check(func(t *rapid.T) {
			for d, i := (drawing{t}), 0; i < 8; i++ {
				before := asJSON(d.schema(2))
				after := d.respelt(before)
				NewWithT(t).Expect(told(input(before, after))).To(BeEmpty(), "%s\n%s", encoded(before), encoded(after))
			}
		})
	})

	It("a union with anything more breaks no caller", func() {
		property.Check(func(t *rapid.T) {
			d := drawing{t}
			before := asJSON(object{"properties": object{"a": d.schema(2)}}).(object)
			after := asJSON(object{"properties": object{"a": object{"anyOf": []any{d.schema(2), before["properties"].(object)["a"]}}}})
			NewWithT(t).Expect(told(input(before, after))).NotTo(ContainElement(HavePrefix("breaking")), "%s\n%s", encoded(before), encoded(after))
		})
	})
})

func encoded(value any) string {
	text, _ := json.Marshal(value) // it was decoded
	return string(text)
}
