package generate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/generate"
)

func TestSample(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "sample")
}

func decoded(text string) any {
	GinkgoHelper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	Expect(err).NotTo(HaveOccurred())
	return value
}

func made(schema string) string {
	GinkgoHelper()
	value, err := generate.From(decoded(schema))
	Expect(err).NotTo(HaveOccurred())
	encoded, err := json.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

// member wraps a schema as the one required member of an object.
func member(name, schema string) string {
	return fmt.Sprintf(`{"type":"object","required":[%q],"properties":{%[1]q:%s}}`, name, schema)
}

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`

var _ = DescribeTable("a value",
	func(schema, expected string) { Expect(made(schema)).To(MatchJSON(expected)) },
	Entry("has only the required members", `{"required":["a"],"properties":{"a":{"type":"integer"},"b":{"type":"string"}}}`, `{"a":1}`),
	Entry("is the default", `{"type":"integer","default":7,"examples":[8]}`, `7`),
	Entry("is an example where the default is invalid", `{"type":"integer","default":"7","examples":[8]}`, `8`),
	Entry("is the constant", `{"const":{"a":[1]}}`, `{"a":[1]}`),
	Entry("is an enum's first fitting value", `{"enum":[null,"a","bcd"],"type":"string","minLength":2}`, `"bcd"`),
	Entry("is not null while there is a choice", `{"anyOf":[{"type":"null"},{"type":"boolean"}]}`, `false`),
	Entry("keeps within exclusive bounds", `{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":0.01}`, `0.009`),
	Entry("keeps within the bounds of draft-04", `{"$schema":"http://json-schema.org/draft-04/schema#","type":"integer","minimum":5,"exclusiveMinimum":true}`, `6`),
	Entry("is a common multiple", `{"type":"integer","allOf":[{"multipleOf":1.5},{"multipleOf":4}],"maximum":-1}`, `-12`),
	Entry("has the length asked for", `{"type":"string","minLength":8}`, `"samplexx"`),
	Entry("matches a pattern", `{"type":"string","pattern":"^[A-Z]{2}-\\d{3}$"}`, `"AA-111"`),
	Entry("has its format", `{"type":"string","format":"date"}`, `"2025-01-01"`),
	Entry("follows a pointer", `{"$ref":"#/$defs/a~1b","$defs":{"a/b":{"const":3}}}`, `3`),
	Entry("follows an anchor", `{"$ref":"#x","$defs":{"a":{"$anchor":"x","const":3}}}`, `3`),
	Entry("ignores what stands beside $ref in draft-07", `{`+draft7+`,"items":{"$ref":"#/definitions/a","minimum":4},"definitions":{"a":{"type":"integer"}}}`, `[1]`),
	Entry("leaves a recursive union", member("next", `{"anyOf":[{"$ref":"#"},{"type":"null"}]}`), `{"next":null}`),
	Entry("fits just one branch", `{"oneOf":[{"type":"integer"},{"type":"integer","maximum":1}]}`, `2`),
	Entry("fills a tuple", `{"prefixItems":[{"const":1},{"type":"boolean"}],"items":false}`, `[1,false]`),
	Entry("fills a tuple of draft-07", `{`+draft7+`,"items":[{"const":1}],"additionalItems":{"const":2},"minItems":2}`, `[1,2]`),
	Entry("has unique items", `{"items":{"enum":["a","b","c"]},"minItems":3,"uniqueItems":true}`, `["a","b","c"]`),
	Entry("contains what it must", `{"type":"array","contains":{"const":5}}`, `[5]`),
	Entry("has dependent members", `{"required":["a"],"dependentRequired":{"a":["b"]},"dependentSchemas":{"b":{"required":["c"]}},"additionalProperties":{"const":0}}`, `{"a":0,"b":0,"c":0}`),
	Entry("has the dependent members of draft-07", `{`+draft7+`,"required":["a"],"dependencies":{"a":["b"]},"additionalProperties":{"const":0}}`, `{"a":0,"b":0}`),
	Entry("follows a condition", `{"required":["a"],"additionalProperties":{"const":0},"if":{"required":["a"]},"then":{"required":["b"]}}`, `{"a":0,"b":0}`),
	Entry("has enough members", `{"type":"object","minProperties":1,"propertyNames":{"pattern":"^x-"},"additionalProperties":{"const":0}}`, `{"x-":0}`),
	Entry("avoids what is ruled out", `{"type":"integer","not":{"enum":[1,2]}}`, `3`),
)

var _ = DescribeTable("a string for a pattern that Go cannot read as it is",
	func(pattern string) {
		Expect(made(fmt.Sprintf(`{"type":"string","pattern":%q}`, pattern))).NotTo(Equal(`""`))
	},
	Entry("lookaheads that demand", `^(?=.*[A-Z])(?=.*\d)[A-Za-z\d]{8,}$`),
	Entry("lookaheads that forbid", `^(?!\.)(?!.*\.\.)[a-z.]+$`),
	Entry("escapes", `^[\u4e00-\u9fa5]{2}\u0041$`),
)

var _ = DescribeTable("an address",
	func(name, schema, expected string) {
		Expect(made(member(name, schema))).To(MatchJSON(fmt.Sprintf(`{%q:%s}`, name, expected)))
	},
	Entry("by its format", "source", `{"type":"string","format":"uri"}`, `"https://sample.invalid/"`),
	Entry("by its name", "callbackURL", `{"type":"string"}`, `"https://sample.invalid/"`),
	Entry("in a list", "urls", `{"type":"array","items":{"type":"string"}}`, `["https://sample.invalid/"]`),
	Entry("of a host", "db_host_name", `{"type":"string","default":"postgres"}`, `"sample.invalid"`),
	Entry("of a mailbox", "email_address", `{"type":"string","examples":["ann@example.com"]}`, `"sample@sample.invalid"`),
	Entry("of IPv4", "ipAddress", `{"type":"string","default":"10.0.0.1"}`, `"192.0.2.1"`),
	Entry("of IPv6", "peer", `{"type":"string","format":"ipv6","default":"::1"}`, `"2001:db8::1"`),
	Entry("in a default that nothing else marks", "query", `{"type":"string","default":"see https://example.com/a"}`, `"sample"`),
	Entry("in an example object", "job", `{"type":"object","examples":[{"host":"db"}]}`, `{}`),
	Entry("with a port", "cache", `{"type":"string","default":"redis:6379"}`, `"sample"`),
	Entry("of IPv6 with a port", "addr", `{"type":"string","default":"[::1]:6379"}`, `"sample"`),
	Entry("of bare IPv6", "bind", `{"type":"string","default":"fe80::1"}`, `"sample"`),
	Entry("in a country's domain", "target", `{"type":"string","default":"example.de"}`, `"sample"`),
	Entry("under a name of one word", "apiurl", `{"type":"string","default":"api.example.pt/v1"}`, `"https://sample.invalid/"`),
	Entry("that is a file", "path", `{"type":"string","default":"README.md"}`, `"README.md"`),
	Entry("that is a time", "at", `{"type":"string","default":"12:30"}`, `"12:30"`),
	Entry("that is reserved already", "url", `{"type":"string","default":"https://mine.invalid/a"}`, `"https://mine.invalid/a"`),
	Entry("under a pattern", "url", `{"type":"string","pattern":"^http://"}`, `"http://sample.invalid/"`),
	Entry("that is none", "url_count", `{"type":"string","default":"3"}`, `"3"`),
)

var _ = Describe("an optional member", func() {
	It("is given where its default is a real address", func() {
		Expect(made(`{"properties":{"data":{"type":"string","format":"uri","default":"https://example.com/a"},"n":{"default":1}},"default":{}}`)).
			To(MatchJSON(`{"data":"https://sample.invalid/"}`))
	})
})

// doubling is a schema whose smallest value has 2^n leaves.
func doubling(n int) string {
	var levels []string
	for i := range n {
		levels = append(levels, fmt.Sprintf(`"%d":{"type":"object","required":["a","b"],"additionalProperties":{"$ref":"#/$defs/%d"}}`, i, i+1))
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/0","$defs":{%s,"%d":{}}}`, strings.Join(levels, ","), n)
}

var _ = DescribeTable("no value is made",
	func(schema, reason string) {
		Expect(generate.From(decoded(schema))).Error().To(MatchError(ContainSubstring(reason)))
	},
	Entry("for false", `false`, "allows no value"),
	Entry("for crossed bounds", `{"type":"integer","minimum":2,"maximum":1}`, "allows no value"),
	Entry("for a pattern that only a real host fits", `{"type":"string","pattern":"^https://github\\.com/.+$"}`, "allows no value"),
	Entry("for endless nesting", member("next", `{"$ref":"#"}`), "allows no value"),
	Entry("for a reference to itself", `{"$ref":"#"}`, "schema"),
	Entry("for a remote reference", `{"$ref":"https://sample.invalid/schema"}`, "cannot be read"),
	Entry("for an invalid schema", `{"type":"int"}`, "cannot be read"),
	Entry("for a huge exponent", `{"type":"number","minimum":1e999999999}`, "schema"),
	Entry("for a huge string", `{"type":"string","minLength":2000000000}`, "asks for more"),
	Entry("for a huge array", `{"type":"array","minItems":2000000000}`, "asks for more"),
	Entry("for a huge object", `{"type":"object","minProperties":2000000000}`, "asks for more"),
	Entry("for a large constant many times over", `{"type":"array","minItems":10000,"items":{"const":"`+strings.Repeat("x", 10000)+`"}}`, "asks for more"),
	Entry("for a value that doubles at each level", doubling(35), "asks for more"),
)
