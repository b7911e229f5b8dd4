package protocol_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestSchemas(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "schemas")
}

// faults validates a result, and returns its violations as "path: want".
func faults(revision spec.Revision, method string, result any) []string {
	GinkgoHelper()
	violations, err := sample{method, "result", parse(result).Data()}.validate(revision)
	Expect(err).NotTo(HaveOccurred())
	lines := []string{}
	for _, v := range violations {
		lines = append(lines, strings.Join(v.Path[1:], ".")+": "+v.Want)
	}
	return lines
}

var _ = Describe("Validate", func() {
	DescribeTable("names the real fault, once",
		func(method, result string, expected ...string) {
			Expect(faults(spec.V20251125, method, result)).To(HaveExactElements(expected))
		},
		Entry("a block of one type with the members of another", "tools/call", `{"content": [{"type": "image", "text": "x"}]}`, "content.0.data: ", "content.0.mimeType: "),
		Entry("an invented block", "tools/call", `{"content": [{"type": "video"}]}`, `content.0.type: "text", "image", "audio", "resource" or "resource_link"`),
		Entry("a block that is no object", "tools/call", `{"content": ["x"]}`, "content.0: an object"),
		Entry("neither text nor blob", "resources/read", `{"contents": [{"uri": "a:b"}]}`, "contents.0: an object with a string as text or blob"),
		Entry("a key with dots", "tools/list", `{"tools": [{"name": "t", "inputSchema": {"type": "object", "properties": {"a.b": 1}}}]}`, "tools.0.inputSchema.properties.a.b: an object"),
		Entry("one of several types", "tasks/get", `{"taskId": "1", "status": "working", "createdAt": "", "lastUpdatedAt": "", "ttl": "5"}`, "ttl: a number or null"),
		Entry("a task that is no tool result", "tasks/result", `{}`, "content: "),
		Entry("huge exponents", "resources/list",
			`{"resources": [{"uri": "a:b", "name": "n", "size": 1e1000000, "annotations": {"priority": 1e999999999, "audience": [1e999]}}, {"uri": "a:b", "name": "n", "annotations": {"priority": -1e-999999999}}]}`,
			`resources.0.annotations.audience.0: "user" or "assistant"`, "resources.0.annotations.priority: at most 1", "resources.1.annotations.priority: at least 0"),
		Entry("deep data", "tools/call", `{"content": [{"type": `+strings.Repeat("[", 9000)+strings.Repeat("]", 9000)+`}]}`, `content.0.type: "text", "image", "audio", "resource" or "resource_link"`),
	)

	It("takes a task for an answer only where one was asked for", func() {
		message := parse(`{"result": {"task": {"taskId": "1", "status": "working", "createdAt": "", "lastUpdatedAt": "", "ttl": null}}}`).Data()
		Expect(protocol.Validate(spec.V20251125, protocol.Server, message, object{"method": "tools/call", "params": object{"task": object{}}})).To(BeEmpty())
		Expect(protocol.Validate(spec.V20251125, protocol.Server, message, object{"method": "tools/call"})).To(ConsistOf(protocol.Violation{Path: []string{"result", "content"}}))
	})

	It("chooses a stateless result's schema by its resultType", func() {
		Expect(faults(spec.V20260728, "tools/call", `{"resultType": "complete", "content": 42}`)).To(ConsistOf("content: an array"))
		Expect(faults(spec.V20260728, "tools/call", `{"resultType": "input_required", "requestState": 1}`)).To(ConsistOf("requestState: a string"))
		Expect(faults(spec.V20260728, "tools/call", `{"resultType": "task"}`)).To(BeEmpty())
	})

	It("judges absent params by what they have to hold", func() {
		Expect(protocol.Validate(spec.V20241105, protocol.Server, object{"method": "notifications/tools/list_changed"}, nil)).To(BeEmpty())
		Expect(protocol.Validate(spec.V20241105, protocol.Server, object{"method": "notifications/resources/updated"}, nil)).To(ConsistOf(protocol.Violation{Path: []string{"params", "uri"}}))
	})

	DescribeTable("has no schema for",
		func(revision spec.Revision, message string) {
			_, err := protocol.Validate(revision, protocol.Server, parse(message).Data(), object{"method": "ping"})
			Expect(err).To(MatchError(protocol.ErrNoSchema))
		},
		Entry("an unknown revision", spec.Revision("2025-01-01"), `{"result": {}}`),
		Entry("a method that the revision dropped", spec.V20260728, `{"result": {}}`),
		Entry("a method of the client", spec.V20251125, `{"method": "tools/list"}`),
		Entry("a result that is no object", spec.V20251125, `{"result": []}`),
		Entry("null as params", spec.V20251125, `{"method": "ping", "params": null}`),
		Entry("a result beside an error", spec.V20251125, `{"result": {}, "error": {}}`),
		Entry("an error without data of its own", spec.V20251125, `{"error": {"code": -32022}}`),
		Entry("what is no message", spec.V20251125, `[]`),
	)

	It("finds the fault in each of 10,000 tools, in order", func() {
		tools := slices.Repeat([]any{object{"name": "t", "inputSchema": object{}}}, 10_000)
		found := faults(spec.V20251125, "tools/list", object{"tools": tools, "nextCursor": nil})
		Expect(found).To(HaveLen(10_001))
		for i := range tools {
			Expect(found[i]).To(Equal("tools." + strconv.Itoa(i) + ".inputSchema.type: "))
		}
		Expect(found[10_000]).To(Equal("nextCursor: a string"))
	})

	It("refuses too many values in one item, but not in a server's own data", func() {
		many := slices.Repeat([]any{json.Number("1")}, 200_000)
		_, err := sample{"prompts/list", "result", object{"prompts": []any{object{"arguments": many}}}}.validate(spec.V20251125)
		Expect(err).To(MatchError(protocol.ErrTooLarge))
		Expect(faults(spec.V20251125, "tools/call", object{"content": []any{}, "structuredContent": object{"rows": many}})).To(BeEmpty())
	})

	DescribeTable("knows the format",
		func(method, list, member string, good, bad []string) {
			for _, text := range slices.Concat(good, bad) {
				item := object{"name": "n", "uri": "a:b", member: text}
				Expect(faults(spec.V20251125, method, object{list: []any{item}})).To(HaveLen(map[bool]int{false: 1}[slices.Contains(good, text)]), text)
			}
		},
		Entry("of a URI", "resources/list", "resources", "uri",
			[]string{"urn:x:y", "a:", "file:///", "file:/a", "a://", "a://u:p@h_1:/x//y?q=/?#f/?", "a://[::1]:80", "a://[v1.x]", "a://%41/%c3%A9", "mailto:a@b", "file:///C:/a", "A+.-1:'"},
			[]string{"", "/a", "a", "1a:b", "a_b://c", "file:///a b", "a:é", "a:%4", "a:b#c#d", "a://h:port/", "a://[::g]", "a://[1.2.3.4]", "a:{b}", "a://h/[1]", `file://C:\a`, "a:b\n"}),
		Entry("of a URI template", "resources/templates/list", "resourceTemplates", "uriTemplate",
			[]string{"", "users://{id}/profile", "db://{host}/x", "file:///{+path}", "a:{/b*}{?c,d:3}{&e}{#f}{.g}{;h}", "a:{b.c_1%41}", "a:'{b}'", "a:é/{b}"},
			[]string{"a:{b", "a:b}", "a:{}", "a:{b c}", "a: {b}", "a:{b-c}", "a:{b:0}", "a:{b:10000}", "a:{{b}}", "a:{b'}", "a:%4", "a:{b,}", "a:{*b}"}),
		Entry("of base64", "resources/read", "contents", "blob",
			[]string{"", "AAAA", "AA==", "+/8=", "AAAA\r\nAAAA\n"},
			[]string{"A", "AA", "-_8=", "AA==AAAA", "AA AA", "data:;base64,AAAA"}),
	)
})

var _ = Describe("the schema files", func() {
	// The validator gets these right, and expanding, reaching and explaining cover no others.
	keywords := strings.Fields(`$ref $comment description since until type enum const format minimum maximum maxItems
		required properties additionalProperties items allOf if then else not`)

	It("are draft-07, and use only the keywords that are known to work", func() {
		paths, err := filepath.Glob("*.json")
		Expect(err).NotTo(HaveOccurred())
		var used []string
		for _, path := range paths {
			file := parseFile(path)
			for _, root := range rootsOf(file) {
				Expect(untrusted.Check(object{"$schema": file.Get("$schema").Data(), "allOf": []any{root.Data()}})).To(Succeed(), "%s %s", path, root.Path())
				for _, node := range untrusted.Subschemas(root.Data()) {
					for keyword, value := range node {
						used = append(used, keyword)
						if keyword == "since" || keyword == "until" {
							Expect(spec.Revisions()).To(ContainElement(BeEquivalentTo(value)))
						}
						if node["$ref"] != nil {
							Expect(keyword).To(BeElementOf("$ref", "since", "until"), "%s %s", path, root.Path())
						}
					}
				}
			}
		}
		slices.Sort(used)
		Expect(slices.Compact(used)).To(ConsistOf(keywords))
	})

	It("have a valid sample for each entry point, in some revision", func() {
		var shown, wanted []string
		for _, s := range ownSamples() {
			accepted := slices.DeleteFunc(spec.Revisions(), func(revision spec.Revision) bool {
				violations, err := s.in(revision).validate(revision)
				if err != nil {
					Expect(err).To(MatchError(protocol.ErrNoSchema))
				}
				return err != nil || len(violations) > 0
			})
			Expect(accepted).NotTo(BeEmpty(), "%v", s)
			shown = append(shown, s.method+" "+s.member)
		}
		paths, _ := filepath.Glob("*.json")
		for _, path := range paths {
			for name, method := range parseFile(path).Get("methods").Members() {
				if wanted = append(wanted, name+" params"); method.Get("result").Exists() {
					wanted = append(wanted, name+" result")
				}
			}
		}
		Expect(shown).To(ContainElements(wanted))
	})
})

func rootsOf(file transcript.Value) (roots []transcript.Value) {
	for _, table := range []string{"definitions", "errors"} {
		for _, root := range file.Get(table).Members() {
			roots = append(roots, root)
		}
	}
	for _, method := range file.Get("methods").Members() {
		roots = append(roots, method.Get("params"), method.Get("result"))
	}
	return slices.DeleteFunc(roots, func(root transcript.Value) bool { return !root.Exists() })
}
