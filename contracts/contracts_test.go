package contracts_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/jsontree"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestContracts(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "contracts")
}

func decoded(text string) any {
	GinkgoHelper()
	value, err := jsontree.Parse([]byte(text))
	Expect(err).NotTo(HaveOccurred(), text)
	return value
}

func items(list contracts.List, listed string) contracts.Items {
	return list.ItemsOf(decoded("[" + listed + "]").([]any))
}

func told(changes []contracts.Change) []string {
	kinds := strings.Fields("revision capability removed input output read-only risky incomparable added reworded")
	lines := []string{}
	for _, change := range changes {
		lines = append(lines, kinds[change.Kind]+": "+change.Message)
	}
	return lines
}

// recorded makes a contract with these tools in 2025-11-25 and, if a second list is given, in 2026-07-28.
func recorded(secret string, tools ...string) *contracts.Contract {
	GinkgoHelper()
	var recording contracts.Recording
	judged := spec.Since(spec.V20251125)[:len(tools)]
	for i, revision := range judged {
		recording.SetOffer(revision, []string{"tools"}, spec.Only(revision))
		recording.SetList(revision, contracts.Tools, items(contracts.Tools, tools[i]))
		recording.SetList(revision, contracts.Prompts, items(contracts.Prompts, `{"name":"p","arguments":[{"name":"b"},{"name":"a"}]}`))
		recording.SetList(revision, contracts.Templates, items(contracts.Templates, `{"uriTemplate":"n://{id}","name":"n"}`))
	}
	contract, err := recording.Contract(judged, strings.NewReplacer(secret, "REDACTED").Replace)
	Expect(err).NotTo(HaveOccurred())
	return contract
}

func text(contract *contracts.Contract) string {
	GinkgoHelper()
	data, err := contract.Encode()
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

const noSecret = "\x00"

var _ = DescribeTable("a list",
	func(list contracts.List, before, after string, want ...string) {
		Expect(told(list.Changes(items(list, before), items(list, after), spec.V20251125, spec.V20251125))).To(ConsistOf(want))
	},
	Entry("with a tool renamed", contracts.Tools, `{"name":"find","description":"Finds."}`, `{"name":"search","description":"Finds."},{"name":"other"}`,
		"removed: Tool find was removed. It looks renamed to search.", "added: Tool search is new.", "added: Tool other is new."),
	Entry("with a tool in another case", contracts.Tools, `{"name":"get_note"}`, `{"name":"getNote"}`,
		"removed: Tool get_note was removed. It looks renamed to getNote.", "added: Tool getNote is new."),
	Entry("with another tool of the same parameters", contracts.Tools, `{"name":"read","inputSchema":{"properties":{"id":{}}}}`, `{"name":"delete","inputSchema":{"properties":{"id":{}}}}`,
		"removed: Tool read was removed.", "added: Tool delete is new."),
	Entry("with a hint that is now spelt out", contracts.Tools, `{"name":"t"}`,
		`{"name":"t","annotations":{"readOnlyHint":false,"destructiveHint":true},"execution":{"taskSupport":"forbidden"},"_meta":{"a":1}}`),
	Entry("with a tool that now writes", contracts.Tools, `{"name":"t","annotations":{"readOnlyHint":true,"destructiveHint":false}}`, `{"name":"t"}`,
		"read-only: Tool t: readOnlyHint was true, and is now not set: the tool is no longer read-only."),
	Entry("with a tool that now destroys", contracts.Tools, `{"name":"t","annotations":{"destructiveHint":false}}`, `{"name":"t","annotations":{"destructiveHint":true}}`,
		"risky: Tool t: destructiveHint was false, and is now true: the tool may now destroy data."),
	Entry("with a tool that now needs a task", contracts.Tools, `{"name":"t"}`, `{"name":"t","execution":{"taskSupport":"required"}}`,
		`input: Tool t: taskSupport was "forbidden", and is now "required": a plain call is refused.`),
	Entry("with an input that now names its type", contracts.Tools, `{"name":"t","inputSchema":{}}`, `{"name":"t","inputSchema":{"type":"object"}}`),
	Entry("without an output schema", contracts.Tools, `{"name":"t","outputSchema":{}}`, `{"name":"t"}`, "output: Tool t: output had a schema, and now has none."),
	Entry("with a prompt's argument renamed", contracts.Prompts, `{"name":"p","arguments":[{"name":"note_id"}]}`, `{"name":"p","arguments":[{"name":"noteId","required":true}]}`,
		"input: Prompt p: arguments.note_id was removed. It looks renamed to noteId.", "input: Prompt p: arguments.noteId is new, and required."),
	Entry("with a template that takes the same URIs", contracts.Templates, `{"uriTemplate":"n://{id}{?a}"}`, `{"uriTemplate":"n://{note}{?a,b}"}`,
		"risky: Resource template n://{id}{?a} is now n://{note}{?a,b}. It takes the same URIs, but a client that asks for completions names it by its text."),
	Entry("with a template that takes others", contracts.Templates, `{"uriTemplate":"n://{id}{?a}","name":"n"}`, `{"uriTemplate":"n://{id}{?b}","name":"n"}`,
		"removed: Resource template n://{id}{?a} was removed. It looks renamed to n://{id}{?b}.", "added: Resource template n://{id}{?b} is new."),
)

var _ = It("tells a capability that a caller needs from one that it does not, and names only the topmost", func() {
	before := contracts.CapabilitiesOf(decoded(
		`{"prompts":{},"completions":{},"tasks":{"list":{}},"tools":{"listChanged":true},"resources":{"subscribe":true},"extensions":{"a.b/c":{"key":"hidden"}}}`))
	after := contracts.CapabilitiesOf(decoded(`{"tools":{"listChanged":false},"logging":{},"extensions":{}}`))
	lost := func(kind, name string) string { return kind + ": The capability " + name + " is no longer declared." }
	Expect(told((&contracts.Surface{Capabilities: before}).CapabilityChanges(spec.V20251125, spec.V20251125, after))).To(ConsistOf(
		lost("risky", "prompts"), lost("risky", "completions"), lost("risky", "tasks"), lost("risky", "tools.listChanged"), lost("risky", "resources"),
		lost("capability", "extensions.a.b/c"), "added: The capability logging is new.",
	))
	used := &contracts.Surface{Capabilities: before, HasResources: true, Lists: map[contracts.List]contracts.Items{
		contracts.Prompts: {"a": {}}, contracts.Tools: {"a": {"execution": map[string]any{"taskSupport": "optional"}}},
	}}
	Expect(told(used.CapabilityChanges(spec.V20251125, spec.V20251125, after))).To(ContainElements(
		lost("capability", "prompts"), lost("capability", "tasks"), lost("capability", "resources"), lost("risky", "completions"),
	))
})

var _ = Describe("the file", func() {
	const (
		a = `{"name":"a","inputSchema":{"required":["x","y"],"properties":{"x":{"enum":[1,2],"maximum":9007199254740993}}}}`
		b = `{"name":"b","description":"<é>"}`
	)

	It("is the same whatever the order of the lists", func() {
		reordered := `{"inputSchema":{"properties":{"x":{"maximum":9007199254740993,"enum":[2,1]}},"required":["y","x"]},"name":"a"}`
		Expect(text(recorded(noSecret, b+","+reordered))).To(Equal(text(recorded(noSecret, a+","+b))))
	})

	It("has a tool once where the revisions agree, reads back the same, and fits its schema", func() {
		contract := recorded(noSecret, a+","+b, a)
		written := text(contract)
		Expect(strings.Count(written, `"name": "a",`)).To(Equal(1))
		Expect(strings.Count(written, "onlyIn")).To(Equal(1))
		Expect(written).To(ContainSubstring("9007199254740993"))
		Expect(contracts.Parse("c.json", []byte(written))).To(Equal(contract))

		published, err := os.ReadFile("../schemas/contract.schema.json")
		Expect(err).NotTo(HaveOccurred())
		schema, err := untrusted.Compile(decoded(string(published)))
		Expect(err).NotTo(HaveOccurred())
		Expect(schema.Validate(decoded(written))).To(BeEmpty())
		Expect(schema.Validate(decoded(strings.Replace(written, "inputSchema", "input", 1)))).NotTo(BeEmpty())
	})

	It("holds no secret, and another secret is no change", func() {
		tool := func(secret string) string {
			return fmt.Sprintf(`{"name":"t-%s","description":"Uses pg://me:pw-%[1]s@db/x.","inputSchema":{"properties":{"%[1]s":{"enum":["a","%[1]s"]},"api_key":{"default":"own-key-%[1]s-1"}}}}`, secret)
		}
		written := text(recorded("hunter2", tool("hunter2")))
		Expect(written).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("pw-"), ContainSubstring("own-key")))
		contract, err := contracts.Parse("c.json", []byte(written))
		Expect(err).NotTo(HaveOccurred())
		Expect(contract.ChangesTo(recorded(noSecret, tool("swordfish")))).To(BeEmpty())
		Expect(told(contract.ChangesTo(recorded(noSecret, `{"name":"other"}`)))).To(ContainElement("removed: Tool t-REDACTED was removed."))
	})

	It("holds no secret from within a default, an enum or a URI template", func() {
		Expect(text(recorded(noSecret, `{"name":"t","inputSchema":{"properties":{
			"headers":{"default":{"Authorization":"Bearer hunter2-hunter2","Accept":"application/json"}},"db":{"enum":["pg://me:hunter2@db/x"]}}}}`,
		))).To(And(Not(ContainSubstring("hunter2")), ContainSubstring("application/json")))
		Expect(items(contracts.Templates, `{"uriTemplate":"pg://me:hunter2@db/{table}"},{"uriTemplate":"pg://{user}:{password}@db"}`)).To(
			And(HaveKey("pg://REDACTED@db/{table}"), HaveKey("pg://{user}:{password}@db")))
	})

	It("is refused once it grows past its limit", func() {
		_, err := recorded(noSecret, `{"name":"t","inputSchema":`+strings.Repeat(`{"not":`, 4000)+"{}"+strings.Repeat("}", 4001)).Encode()
		Expect(err).To(MatchError(ContainSubstring("8 MiB")))
	})

	DescribeTable("is refused with the cause",
		func(old, replacement, want string) {
			_, err := contracts.Parse("c.json", []byte(strings.Replace(text(recorded(noSecret, a+","+b)), old, replacement, 1)))
			Expect(err).To(MatchError(MatchRegexp(want)))
		},
		Entry(nil, `"formatVersion": 1`, `"formatVersion": 2, "more": 1`, "formatVersion 1, not 2"),
		Entry(nil, `"formatVersion": 1,`, ``, "not a contract"),
		Entry(nil, `  "tools": [`, "<<<<<<< HEAD\n", `c.json:\d+: the file has a merge conflict`),
		Entry(nil, `"tools": [`, `"tool": [`, `c.json:\d+: a contract has no key "tool"`),
		Entry(nil, `"formatVersion": 1,`, `"formatVersion": 1,,`, `c.json:2: not valid JSON`),
		Entry(nil, `"inputSchema"`, `"inputschema"`, `tools\[0\]: a tool has no key "inputschema"`),
		Entry(nil, `"name": "b"`, `"name": "a"`, `"a" is given twice`),
		Entry(nil, `"name": "b"`, `"name": "b", "onlyIn": ["2024-11-05"]`, `onlyIn names "2024-11-05"`),
	)
})
