package compare_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/compare"
	"github.com/mcp-conform/mcp-conform/internal/jsontree"
)

func TestCompare(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "compare")
}

func decoded(text string) any {
	GinkgoHelper()
	value, err := jsontree.Parse([]byte(text))
	Expect(err).NotTo(HaveOccurred(), text)
	return value
}

func input(before, after any) []compare.Change  { return new(compare.Budget).Input(before, after) }
func output(before, after any) []compare.Change { return new(compare.Budget).Output(before, after) }

func told(changes []compare.Change) []string {
	lines := []string{}
	for _, c := range changes {
		lines = append(lines, fmt.Sprint([]string{"breaking", "risky", "unknown", "addition", "wording"}[c.Effect], " $", c.Path, " ", c.Text))
	}
	return lines
}

// member wraps a schema as that of the member x.
func member(schema string) string { return `{"type":"object","properties":{"x":` + schema + `}}` }

func tagged(tag, size string) string {
	return `{"type":"object","properties":{"kind":{"const":"` + tag + `"},"size":{"type":"` + size + `"}},"required":["kind"]}`
}

func tree(leaf string) string {
	return `{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"leaf":` + leaf + `,"below":{"type":"array","items":{"$ref":"#/$defs/n"}}}}}}`
}

var _ = DescribeTable("another spelling is no change",
	func(a, b string) {
		for _, pair := range [][2]any{{decoded(a), decoded(b)}, {decoded(b), decoded(a)}} {
			Expect(told(input(pair[0], pair[1]))).To(BeEmpty())
			Expect(told(output(pair[0], pair[1]))).To(BeEmpty())
		}
	},
	Entry("order", `{"required":["a","b"],"enum":[{"a":1,"b":2}]}`, `{"required":["b","a"],"enum":[{"b":2,"a":1.0}]}`),
	Entry("titles and the dialect", `{"$schema":"http://json-schema.org/draft-07/schema#","title":"T","type":"string"}`, `{"type":["string"]}`),
	Entry("null", `{"anyOf":[{"type":"string"},{"type":"null"}],"default":null}`, `{"type":["null","string"]}`),
	Entry("OpenAPI's nullable", `{"type":"string","nullable":true}`, `{"type":["null","string"]}`),
	Entry("nullable beside a reference", `{"$ref":"#/$defs/e","nullable":true,"$defs":{"e":{"type":"string","enum":["a"]}}}`, `{"enum":["a",null]}`),
	Entry("zod 3's optional", `{"anyOf":[{"not":{}},{"type":"string"}]}`, `{"type":"string"}`),
	Entry("zod 4's integer", `{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}`, `{"type":"integer"}`),
	Entry("zod 4's record", `{"type":"object","propertyNames":{"type":"string"},"additionalProperties":{}}`, `{"type":"object"}`),
	Entry("an enum of constants", `{"oneOf":[{"const":"a","title":"A"},{"const":"b"}]}`, `{"type":"string","enum":["b","a"]}`),
	Entry("bounds of integers", `{"type":"integer","exclusiveMinimum":0,"maximum":3.5}`, `{"enum":[1,2,3]}`),
	Entry("draft 4's bounds", `{"type":"number","minimum":0,"exclusiveMinimum":true}`, `{"type":"number","exclusiveMinimum":0}`),
	Entry("tuples", `{"type":"array","items":[{"type":"string"}],"additionalItems":false}`, `{"type":"array","prefixItems":[{"type":"string"}],"maxItems":1}`),
	Entry("references", `{"properties":{"x":{"allOf":[{"$ref":"#/definitions/a~1b"}]}},"definitions":{"a/b":{"type":"string","description":"D"}}}`,
		`{"properties":{"x":{"type":"string","description":"D"}}}`),
	Entry("recursion", tree(`{"type":"string"}`), `{"type":"object","properties":{"leaf":{"type":"string"},"below":{"type":"array","items":{"$ref":"#"}}}}`),
	Entry("allOf", `{"allOf":[{"properties":{"a":{"type":"string"}}},{"required":["a"]}]}`, `{"properties":{"a":{"type":"string"}},"required":["a"]}`),
	Entry("a tagged union", `{"oneOf":[`+tagged("a", "string")+`,`+tagged("b", "integer")+`]}`, `{"anyOf":[`+tagged("b", "integer")+`,`+tagged("a", "string")+`]}`),
	Entry("a condition behind a reference", `{"not":{"$ref":"#/$defs/a"},"$defs":{"a":{"enum":[1,2],"title":"A"}}}`, `{"not":{"enum":[2,1]}}`),
	Entry("a pattern's escapes, classes and groups", `{"pattern":"^([0-9]\\-)+$"}`, `{"pattern":"^(?:\\d-)+$"}`),
	Entry("an empty record", member(`{"type":"object","properties":{}}`), member(`{"type":"object"}`)),
	Entry("dependencies", `{"dependencies":{"a":["b"]}}`, `{"dependentRequired":{"a":["b"]}}`),
)

var _ = DescribeTable("a changed input",
	func(before, after string, want ...string) {
		Expect(told(input(decoded(before), decoded(after)))).To(ConsistOf(want))
	},
	Entry("a narrower enum", member(`{"enum":["a","b"]}`), member(`{"enum":["b"]}`), `breaking $.x no longer accepts "a": it was "a" or "b", and is now "b"`),
	Entry("a wider enum", member(`{"enum":["b"]}`), member(`{"enum":["a","b"]}`), `addition $.x now also accepts "a"`),
	Entry("a new enum", member(`{"type":"string"}`), member(`{"enum":["b"]}`), `breaking $.x no longer accepts string: it was string, and is now "b"`),
	Entry("no more null", member(`{"type":["string","null"]}`), member(`{"type":"string"}`), `breaking $.x no longer accepts null: it was string or null, and is now string`),
	Entry("integers only", member(`{"type":"number"}`), member(`{"type":"integer"}`), `breaking $.x accepts less: type was number, and is now integer`),
	Entry("a lower maximum", member(`{"maximum":100}`), member(`{"maximum":50}`), `breaking $.x accepts less: maximum was 100, and is now 50`),
	Entry("now required", `{"properties":{"x":{}}}`, `{"properties":{"x":{}},"required":["x"]}`, `breaking $.x was optional, and is now required`),
	Entry("new and required", `{"type":"object"}`, `{"type":"object","properties":{"x":{"type":"string"}},"required":["x"]}`, `breaking $.x (string) is new, and required`),
	Entry("new and optional", `{"type":"object"}`, member(`{"type":"string"}`), `addition $.x (string) is new`),
	Entry("renamed", member(`{"type":"string"}`), `{"type":"object","properties":{"y":{"type":"string"}}}`,
		`breaking $.x (string) was removed. It looks renamed to y`, `addition $.y (string) is new`),
	Entry("closed", `{"properties":{"x":{}}}`, `{"properties":{"x":{}},"additionalProperties":false}`,
		`risky $ now refuses members that it does not name: additionalProperties was any value, and is now false`),
	Entry("a map that is closed", member(`{"type":"object"}`), member(`{"type":"object","additionalProperties":false}`),
		`breaking $.x now refuses members that it does not name: additionalProperties was any value, and is now false`),
	Entry("a default", member(`{"default":1}`), member(`{"default":2}`), `risky $.x changed: its default was 1, and is now 2`),
	Entry("a description", member(`{"description":"A"}`), member(`{"description":"B"}`), `wording $.x changed: its description was "A", and is now "B"`),
	Entry("a format", member(`{"type":"string"}`), member(`{"type":"string","format":"date"}`), `risky $.x changed: format was not set, and is now "date"`),
	Entry("a pattern that refuses a known string", member(`{"pattern":"^[a-z]+$"}`), member(`{"pattern":"^[0-9]+$"}`),
		`breaking $.x accepts less: pattern was "^[a-z]+$", and is now "^[0-9]+$"`),
	Entry("a pattern that may be the same", member(`{"pattern":"^a+$"}`), member(`{"pattern":"^aa*$"}`),
		`unknown $.x may accept less, which cannot be told for certain: pattern was "^a+$", and is now "^aa*$"`),
	Entry("zod 4's name for a pattern", member(`{"pattern":"\\.md$"}`), member(`{"pattern":".*\\.md$","format":"ends_with"}`)),
	Entry("a pattern for its format", member(`{"format":"email"}`), member(`{"format":"email","pattern":"^[^@]+@[^@]+$"}`),
		`wording $.x now has a pattern that spells out its format "email"`),
	Entry("a pattern for its encoding", member(`{"contentEncoding":"base64"}`), member(`{"contentEncoding":"base64","format":"base64","pattern":"^[0-9a-zA-Z+/]*=*$"}`),
		`wording $.x now has a pattern that spells out its format "base64"`),
	Entry("a pattern that narrows its format", member(`{"format":"uri"}`), member(`{"format":"uri","pattern":"^https://"}`),
		`breaking $.x accepts less: pattern was not set, and is now "^https://"`),
	Entry("another pattern beside a format", member(`{"format":"date","pattern":"^1999-01-01$"}`), member(`{"format":"date","pattern":"^1998"}`),
		`breaking $.x accepts less: pattern was "^1999-01-01$", and is now "^1998"`),
	Entry("a pattern for a format that is not known", member(`{"format":"sku"}`), member(`{"format":"sku","pattern":"^[0-9]{8}$"}`),
		`unknown $.x may accept less, which cannot be told for certain: pattern was not set, and is now "^[0-9]{8}$"`),
	Entry("an object that is now free-form", member(tagged("a", "string")), member(`{"type":"object"}`),
		`addition $.x described "kind" and "size", and now takes any members`),
	Entry("an object that now passes all members through", member(member(`{}`)), member(`{"type":"object","properties":{},"additionalProperties":{}}`),
		`addition $.x described "x", and now takes any members`),
	Entry("an object that has lost its last member", member(member(`{}`)), member(`{"type":"object","properties":{}}`), `breaking $.x.x (any value) was removed`),
	Entry("a tool that has lost its last argument", member(`{}`), `{"type":"object"}`, `breaking $.x (any value) was removed`),
	Entry("within a recursion", tree(`{"type":"number"}`), tree(`{"type":"integer"}`),
		`breaking $.leaf accepts less: type was number, and is now integer`, `breaking $.below[].leaf accepts less: type was number, and is now integer`),
	Entry("a variant that is gone", `{"oneOf":[`+tagged("a", "string")+`,`+tagged("b", "string")+`]}`, tagged("a", "string"),
		`breaking $ no longer accepts object with kind "b": it was object with kind "a" or object with kind "b", and is now object with kind "a"`),
	Entry("a new variant", tagged("a", "string"), `{"oneOf":[`+tagged("a", "string")+`,`+tagged("b", "string")+`]}`, `addition $ now also accepts object with kind "b"`),
	Entry("within a variant", `{"oneOf":[`+tagged("a", "string")+`,`+tagged("b", "number")+`]}`, `{"oneOf":[`+tagged("b", "integer")+`,`+tagged("a", "string")+`]}`,
		`breaking $.size accepts less: type was number, and is now integer`),
	Entry("one of two members", `{"type":"object","properties":{"a":{},"b":{}}}`, `{"type":"object","properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`,
		`breaking $.a was optional, and is now required`),
	Entry("beside one of two members", `{"properties":{"a":{},"b":{},"x":{"enum":[1,2]}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`,
		`{"properties":{"a":{},"b":{},"x":{"enum":[1]}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `breaking $.x no longer accepts 2: it was 1 or 2, and is now 1`),
	Entry("beside a member that cannot be compared", `{"properties":{"x":{"$dynamicRef":"#a"},"y":{}}}`, `{"properties":{"x":{"$dynamicRef":"#a"},"z":{}},"required":["x","z"]}`,
		`breaking $.x was optional, and is now required`, `breaking $.y was removed`, `breaking $.z is new, and required`,
		`unknown $ changed, and cannot be compared: it has a dynamic reference`),
	Entry("a range that is split", `{"type":"number"}`, `{"type":"number","anyOf":[{"minimum":0},{"maximum":0}]}`,
		`unknown $ may accept less, which cannot be told for certain: minimum was not set, and is now 0`),
	Entry("a new condition", `{"type":"object"}`, `{"type":"object","not":{"required":["a"]}}`,
		`unknown $ changed in a way that cannot be compared: not was not set, and is now {"required":["a"]}`),
	Entry("beside a type that does not exist", `{"type":"dict","properties":{"x":{}}}`, `{"type":"dict","properties":{"x":{}},"required":["x"]}`,
		`breaking $.x was optional, and is now required`),
	Entry("a reference to itself", `{}`, `{"$ref":"#"}`, `unknown $ changed, and cannot be compared: a reference in it leads back to itself`),
	Entry("a vast number", `{}`, `{"maximum":1e999999999}`, `unknown $ changed, and cannot be compared: it holds a number of more than 400 digits`),
)

var _ = DescribeTable("a changed output",
	func(before, after string, want ...string) {
		Expect(told(output(decoded(before), decoded(after)))).To(ConsistOf(want))
	},
	Entry("null", member(`{"type":"string"}`), member(`{"type":["string","null"]}`), `breaking $.x may now be null: it was string, and is now string or null`),
	Entry("no longer required", `{"properties":{"x":{}},"required":["x"]}`, `{"properties":{"x":{}}}`, `breaking $.x was required, and is now optional`),
	Entry("a required member is gone", `{"properties":{"x":{},"y":{}},"required":["x"]}`, `{"properties":{"y":{}}}`, `breaking $.x (any value) was removed`),
	Entry("an optional member is gone", `{"properties":{"x":{},"y":{}}}`, `{"properties":{"y":{}}}`, `risky $.x (any value) was removed`),
	Entry("a new member of a closed object", `{"properties":{"y":{}},"additionalProperties":false}`,
		`{"properties":{"x":{"type":"string"},"y":{}},"required":["x"],"additionalProperties":false}`, `addition $.x (string) is new`),
	Entry("an object that is now free-form", member(`{"type":"object","required":["a"]}`), member(`{"type":"object"}`), `breaking $.x.a (any value) was removed`),
	Entry("a narrower type", member(`{"type":"number"}`), member(`{"type":"integer"}`), `addition $.x promises more: type was number, and is now integer`),
)

var _ = It("gives up on a schema whose normal form explodes, and compares one that only shares its definitions", func() {
	unions := strings.TrimSuffix(strings.Repeat(`{"anyOf":[{"required":["a"]},{"required":["b"]}]},`, 40), ",")
	Expect(told(input(decoded(`{}`), decoded(`{"allOf":[`+unions+`]}`)))).To(ConsistOf(ContainSubstring("too large")))

	doubling := func(leaf string) any {
		definitions := `"d40":{"type":"` + leaf + `"}`
		for i := range 40 {
			definitions += fmt.Sprintf(`,"d%d":{"properties":{"l":{"$ref":"#/$defs/d%d"},"r":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1)
		}
		return decoded(`{"$ref":"#/$defs/d0","$defs":{` + definitions + `}}`)
	}
	Expect(input(doubling("number"), doubling("integer"))).To(HaveEach(HaveField("Effect", compare.Breaking)))
})

var _ = It("compares only the root's members once a budget is spent", func() {
	costly := func(letter string) any { return map[string]any{"pattern": strings.Repeat(letter, 3<<20)} }
	var budget compare.Budget
	for range 4 {
		Expect(told(budget.Input(costly("a"), costly("b")))).To(ConsistOf(ContainSubstring("too large")))
	}
	Expect(told(budget.Input(decoded(member(`{}`)), decoded(`{"type":"object"}`)))).To(ConsistOf(
		"breaking $.x was removed", "unknown $ changed, and cannot be compared: the schemas before it took all the work that is allowed"))
})
