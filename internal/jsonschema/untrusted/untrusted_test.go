package untrusted_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
)

func TestForeign(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Foreign schemas")
}

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`

func parse(source string) any {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
	if err != nil {
		panic(err)
	}
	return value
}

func validate(schema, value string) ([]untrusted.Violation, error) {
	compiled, err := untrusted.Compile(parse(schema))
	if err != nil {
		return nil, err
	}
	return compiled.Validate(parse(value))
}

// doubling is forty definitions, each of which applies the next twice.
func doubling(keyword, last string) string {
	var defs strings.Builder
	for i := range 40 {
		fmt.Fprintf(&defs, `"d%d":{%q:[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[3]d"}]},`, i, keyword, i+1)
	}
	return defs.String() + `"d40":` + last
}

var _ = Describe("Validate", func() {
	DescribeTable("accepts", func(schema, value string) { Expect(validate(schema, value)).To(BeEmpty()) },
		Entry("a lookahead", `{"pattern":"^(?!x)\\u0041"}`, `"A"`),
		Entry("an escape that needs no Unicode flag", `{"pattern":"^a\\-\\_$"}`, `"a-_"`),
		Entry("a Unicode property", `{"pattern":"^\\p{L}+$"}`, `"été"`),
		Entry("a broken format in draft-07", `{`+draft7+`,"properties":{"a":{"format":"email"},"b":{"format":"regex"}}}`, `{"a":"x","b":"("}`),
		Entry("recursion", `{"properties":{"next":{"$ref":"#"}}}`, `{"next":{"next":{}}}`),
		Entry("a value that never reaches a foreign pattern", `{"properties":{"a":{"pattern":"("}}}`, `{}`),
		Entry("a member of an enum", `{"enum":[1,"a"]}`, `1.0`),
	)

	DescribeTable("names the fault", func(schema, value, want string) {
		Expect(validate(schema, value)).To(ConsistOf(MatchError(ContainSubstring(want))))
	},
		Entry("behind a reference", `{"items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"number"}}}`, `[1,"x"]`, "at /1: got string"),
		Entry("in a tuple", `{"prefixItems":[{"enum":["a"]}]}`, `["b"]`, "at /0: value must be 'a'"),
		Entry("in the branch that was meant", `{"anyOf":[{"type":"null"},{"required":["a"]}]}`, `{}`, "missing property 'a'"),
		Entry("of a union, once", `{"anyOf":[{"type":"null"},{"type":"string"}]}`, `1`, "no branch"),
		Entry("in a digit outside ASCII", `{"pattern":"^\\d$"}`, `"٣"`, "does not match"),
	)

	DescribeTable("gives no verdict on", func(schema, value, why string) {
		found, err := validate(schema, value)
		Expect(found).To(BeEmpty())
		Expect(err).To(And(MatchError(untrusted.ErrCannotJudge), MatchError(ContainSubstring(why))))
	},
		Entry("an unknown dialect", `{"$schema":"https://dialect.example/1"}`, `1`, "never fetched"),
		Entry("a cycle", `{"$ref":"#"}`, `1`, "circle"),
		Entry("a huge exponent in the value", `{"maximum":1}`, `1e999999999999999999999`, "digits"),
		Entry("a huge exponent in the schema", `{"maximum":1E-1000000}`, `1`, "digits"),
		Entry("a deep value", `{}`, strings.Repeat("[", 500)+strings.Repeat("]", 500), "nests"),
		Entry("a deep schema", strings.Repeat(`{"not":`, 500)+"{}"+strings.Repeat("}", 500), `1`, "nests"),
		Entry("a wide schema", `{"allOf":[`+strings.Repeat("{},", 30_000)+`{}]}`, `1`, "objects"),
		Entry("exponential references that pass", `{"$ref":"#/$defs/d0","$defs":{`+doubling("allOf", "true")+`}}`, `1`, "limit"),
		Entry("exponential references that fail", `{"$ref":"#/$defs/d0","$defs":{`+doubling("anyOf", "false")+`}}`, `1`, "limit"),
		Entry("exponential references behind a dynamic one", `{"$ref":"inner","$defs":{`+doubling("allOf", "true")+`,
			"outer":{"$dynamicAnchor":"a","$ref":"#/$defs/d0"},
			"inner":{"$id":"inner","$dynamicRef":"#a","$defs":{"a":{"$dynamicAnchor":"a"}}}}}`, `1`, "limit"),
		Entry("a catastrophic pattern", `{"not":{"pattern":"^(a|aa|a?)+\\1$"}}`, `"`+strings.Repeat("a", 80)+`!"`, "pattern"),
		Entry("a pattern in another syntax", `{"pattern":"("}`, `"a"`, "ECMA-262"),
	)

	It("follows no reference to a file or a URL", func() {
		var hits atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
		DeferCleanup(server.Close)
		file := filepath.Join(GinkgoT().TempDir(), "schema.json")
		Expect(os.WriteFile(file, []byte(`true`), 0o600)).To(Succeed())
		for _, target := range []string{server.URL, "file://" + filepath.ToSlash(file)} {
			for _, keyword := range []string{"$ref", "$schema"} {
				Expect(validate(fmt.Sprintf(`{%q:%q}`, keyword, target), `1`)).Error().To(MatchError(untrusted.ErrCannotJudge))
			}
		}
		Expect(hits.Load()).To(BeZero())
	})
})

var _ = Describe("Check", func() {
	DescribeTable("accepts", func(schema string) { Expect(untrusted.Check(parse(schema))).To(Succeed()) },
		Entry("a tuple in draft-07", `{`+draft7+`,"items":[{}]}`),
		Entry("a repetitive enum in draft-07", `{`+draft7+`,"items":{"enum":[1,1]}}`),
		Entry("an external reference", `{"$ref":"https://schemas.example/a.json"}`),
		Entry("a dangling reference", `{"$ref":"#/$defs/gone"}`),
		Entry("a pattern in another syntax", `{"pattern":"("}`),
	)

	DescribeTable("gives the path of", func(schema, pointer string) {
		for _, err := range []error{untrusted.Check(parse(schema)), func() error { _, err := untrusted.Compile(parse(schema)); return err }()} {
			Expect(err).To(And(BeAssignableToTypeOf(untrusted.Violation{}), MatchError(HavePrefix("at "+pointer+":"))))
		}
	},
		Entry("an unknown type", `{"properties":{"a/b":{"type":"int"}}}`, "/properties/a~1b/type"),
		Entry("a tuple in 2020-12", `{"items":[{}]}`, "/items"),
		Entry("a fault beside an external reference", `{"$ref":"https://schemas.example/a.json","required":true}`, "/required"),
		Entry("a fault under items in draft-07", `{`+draft7+`,"items":{"minimum":"1"}}`, "/items/minimum"),
	)

	It("does not judge an unknown dialect", func() {
		Expect(untrusted.Check(parse(`{"$schema":"https://dialect.example/1#","type":"int"}`))).To(MatchError(untrusted.ErrCannotJudge))
	})

	It("tries the older dialects where there is no default", func() {
		Expect(untrusted.CheckAnyDialect(parse(`{"minimum":0,"exclusiveMinimum":true}`))).To(Succeed())
		Expect(untrusted.CheckAnyDialect(parse(`{"type":"int"}`))).NotTo(Succeed())
		Expect(untrusted.CheckAnyDialect(parse(`{"$schema":"https://json-schema.org/draft/2020-12/schema","items":[{}]}`))).NotTo(Succeed())
	})
})

var _ = DescribeTable("CheckPattern", func(pattern string, valid bool) { Expect(untrusted.CheckPattern(pattern) == nil).To(Equal(valid)) },
	Entry(nil, `(?<=a+)(?<name>b)\k<name>`, true),
	Entry(nil, `^[\w-.]+[^]$`, true),
	Entry(nil, `(?i)a`, false),
	Entry(nil, `(?P<name>a)`, false),
	Entry(nil, `a++`, false),
	Entry(nil, `(?>a)`, false),
	Entry(nil, `(?#c)a`, false),
	Entry(nil, `a(?i)b`, false),
	Entry(nil, `(?'n'a)`, false),
	Entry(nil, `(?x: a)`, false),
	Entry(nil, `\(?>[(?#]`, true),
)

var _ = DescribeTable("Dangling", func(schema string, want int) { Expect(untrusted.Dangling(parse(schema))).To(HaveLen(want)) },
	Entry("a missing definition, used or not", `{"$ref":"#/$defs/a","$defs":{"b":{"$ref":"#/$defs/c"}}}`, 2),
	Entry("a missing anchor", `{"$ref":"#a"}`, 1),
	Entry("an anchor", `{"$ref":"#a","$defs":{"b":{"$anchor":"a"}}}`, 0),
	Entry("escapes and indexes", `{"$ref":"#/$defs/a~1b%20c/anyOf/0","$defs":{"a/b c":{"anyOf":[false]}}}`, 0),
	Entry("an embedded resource", `{"items":{"$id":"inner","$ref":"#/$defs/a","$defs":{"a":{}}}}`, 0),
	Entry("data that looks like a reference", `{"default":{"$ref":"#/gone"},"properties":{"$ref":{}}}`, 0),
)

func BenchmarkCheck(b *testing.B) {
	schema := parse(`{"type":"object","required":["a"],"properties":{"a":{"type":"string","description":"A."},"b":{"type":"integer","minimum":0},"c":{"type":"array","items":{"type":"string"}}}}`)
	for b.Loop() {
		if err := untrusted.Check(schema); err != nil {
			b.Fatal(err)
		}
	}
}
