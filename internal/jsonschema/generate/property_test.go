package generate_test

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/generate"
	"github.com/mcp-conform/mcp-conform/internal/testkit/property"
)

type object = map[string]any

// drawing makes schemas that some value is known to satisfy.
type drawing struct {
	*rapid.T
	older       bool // draft-07
	definitions object
}

func (d drawing) between(least, most int) int { return rapid.IntRange(least, most).Draw(d.T, "n") }

func (d drawing) oneOf(words ...string) string { return rapid.SampledFrom(words).Draw(d.T, "word") }

// some keeps each keyword or drops it, which never makes a schema harder to satisfy.
func (d drawing) some(kind string, keywords ...any) object {
	schema := object{"type": kind}
	for i := 0; i < len(keywords); i += 2 {
		if d.between(0, 1) == 1 {
			schema[keywords[i].(string)] = keywords[i+1]
		}
	}
	return schema
}

func (d drawing) leaf() object {
	switch d.between(0, 5) {
	case 0:
		step := d.between(1, 12)
		witness := step * d.between(-50, 50)
		return d.some("integer", "multipleOf", step, "minimum", witness-d.between(0, 9), "exclusiveMaximum", witness+d.between(1, 9), "default", d.between(-9, 9))
	case 1:
		witness := float64(d.between(-400, 400)) / 8
		return d.some("number", "multipleOf", 0.125, "exclusiveMinimum", witness-0.0625, "maximum", witness, "examples", []any{"wrong", 3})
	case 2:
		length := d.between(0, 40)
		return d.some("string", "minLength", length, "maxLength", length+d.between(0, 3), "default", "abc")
	case 3:
		return d.some("string", "format", d.oneOf("date", "time", "date-time", "duration", "uuid", "uri", "email", "hostname", "ipv4", "ipv6", "json-pointer"))
	case 4:
		pattern := d.oneOf(`^[a-f0-9]+$`, `^(ab|c)+\d*$`, `^v\d+\.\d+$`, `x`, `^[A-Z][a-z]*(_[a-z]+)*$`, `^\w{3,20}$`, `^[^a-z]+$`)
		return d.some("string", "pattern", pattern, "minLength", d.between(0, 12), "maxLength", d.between(14, 30))
	}
	return d.some("string", "enum", []any{nil, 1, "a", "bb"}, "minLength", d.between(0, 2))
}

func (d drawing) schema(depth int) object {
	if depth == 0 {
		return d.leaf()
	}
	inner := d.schema(depth - 1)
	switch d.between(0, 7) {
	case 0:
		return d.some("array", "items", inner, "minItems", d.between(0, 3), "maxItems", d.between(3, 5))
	case 1:
		tuple, rest := "prefixItems", "items"
		if d.older {
			tuple, rest = "items", "additionalItems"
		}
		return object{"type": "array", tuple: []any{inner, d.leaf()}, rest: false, "minItems": d.between(0, 2)}
	case 2:
		dependents := map[bool]string{true: "dependencies", false: "dependentRequired"}[d.older]
		schema := d.some("object", "required", []any{"a"}, dependents, object{"a": []any{"b"}}, "additionalProperties", false, "minProperties", d.between(0, 3))
		schema["properties"] = object{"a": inner, "b": d.schema(depth - 1), "c": d.leaf()}
		return schema
	case 3:
		name := fmt.Sprint("d", len(d.definitions))
		d.definitions[name] = inner
		return object{"$ref": "#/definitions/" + name}
	case 4:
		return object{"anyOf": []any{object{"type": "integer", "minimum": 2, "maximum": 1}, inner}}
	case 5:
		tagged := func(tag string, payload object) object {
			return object{"required": []any{"tag", "payload"}, "properties": object{"tag": object{"const": tag}, "payload": payload}}
		}
		return object{"type": "object", "oneOf": []any{tagged("x", inner), tagged("y", d.leaf())}}
	case 6:
		return object{"type": "object", "allOf": []any{object{"properties": object{"a": inner}}, object{"required": []any{"a", "z"}}}}
	}
	return object{"type": "array", "uniqueItems": true, "minItems": d.between(0, 5), "items": d.some(d.oneOf("string", "integer", "number"), "minimum", 3, "maxLength", 4)}
}

var _ = It("makes a valid value, and the same one again, for any schema that has one", func() {
	property.Check(func(t *rapid.T) {
		g := NewWithT(t)
		d := drawing{t, rapid.Bool().Draw(t, "draft-07"), object{}}
		root := object{"allOf": []any{d.schema(d.between(0, 4))}, "definitions": d.definitions}
		if d.older {
			root["$schema"] = "http://json-schema.org/draft-07/schema#"
		}
		encoded, err := json.Marshal(root)
		g.Expect(err).NotTo(HaveOccurred())
		schema := decoded(string(encoded))

		value, err := generate.From(schema)
		g.Expect(err).NotTo(HaveOccurred(), string(encoded))
		g.Expect(generate.From(schema)).To(Equal(value))

		// Unlike the validation inside From, this one asserts formats.
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		g.Expect(compiler.AddResource("schema.json", schema)).To(Succeed())
		g.Expect(compiler.MustCompile("schema.json").Validate(value)).To(Succeed(), string(encoded))
	})
})
