package customschema_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/customschema"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func TestDraft(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "draft")
}

const id = "schema/draft-valid"

// proposal makes up a method, and demands that every tool has an owner.
const proposal = `{"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": {
	"InitializeRequest": {"properties": {"method": {"const": "initialize"}}},
	"WeatherRequest": {"properties": {"method": {"const": "weather/get"}}},
	"WeatherResult": {"required": ["celsius"]},
	"ListToolsRequest": {"properties": {"method": {"const": "tools/list"}}},
	"ListToolsResult": {"properties": {"tools": {"items": {"$ref": "#/$defs/Tool"}}}},
	"Tool": {"required": ["owner"], "properties": {"name": {"type": "string"}}}
}}`

var asDraft07 = strings.NewReplacer("https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#", "$defs", "definitions")

// asking is a scenario that does nothing but send a request.
func asking(method string) *harness.Check {
	return &harness.Check{ID: "test/asks", Level: spec.Advice, Run: func(c *harness.Conn) { c.Expect(c.Call(method, nil)).To(harness.BeAnswered()) }}
}

func judge(file string, others []harness.Part, options harness.Options, quirks ...string) *reports.Report {
	GinkgoHelper()
	check, err := customschema.Check("schema.json", []byte(file))
	Expect(err).NotTo(HaveOccurred())
	options.Only = spec.Selectors{id}
	return testkit.Judge(append(others, check), testkit.Specimen(spec.HTTP, quirks...), options)
}

func statuses(report *reports.Report) map[spec.Revision]reports.Status {
	all := map[spec.Revision]reports.Status{}
	for _, run := range report.Runs {
		for _, result := range run.Results {
			if result.ID == id {
				all[run.Revision] = result.Status
			}
		}
	}
	return all
}

func official(revision spec.Revision) string {
	GinkgoHelper()
	if os.Getenv("MCP_SPEC_DIR") == "" {
		Skip("set MCP_SPEC_DIR to a checkout of the specification's repository, to try the official schemas")
	}
	raw, err := os.ReadFile(filepath.Join(os.Getenv("MCP_SPEC_DIR"), "schema", string(revision), "schema.json"))
	Expect(err).NotTo(HaveOccurred())
	return string(raw)
}

func message(value any) transcript.Message {
	raw, _ := json.Marshal(value)
	parsed, err := transcript.Parse(raw)
	Expect(err).NotTo(HaveOccurred())
	return transcript.Message{Value: parsed}
}

var _ = Describe("a proposed schema", func() {
	for dialect, file := range map[string]string{"2020-12": proposal, "draft-07": asDraft07.Replace(proposal)} {
		It("fails a server that breaks its new rule, in "+dialect, func() {
			report := judge(file, []harness.Part{asking("tools/list")}, harness.Options{})
			Expect(statuses(report)).To(Equal(map[spec.Revision]reports.Status{spec.V20251125: reports.Fail, spec.V20260728: reports.Skip}))
			Expect(report.Verdict).To(Equal(reports.VerdictFail))
			Expect(testkit.Text(report)).To(And(ContainSubstring("result.tools[0]"), ContainSubstring("'owner'")))
		})
	}

	It("binds the result of a method that only it has", func() {
		report := judge(proposal, []harness.Part{asking("weather/get")}, harness.Options{Revisions: spec.Only(spec.V20251125)}, "accept-any-method")
		Expect(testkit.Result(report, id).Subjects).To(ContainElement(And(HaveField("Name", "weather/get"), HaveField("Message", ContainSubstring("'celsius'")))))
	})

	DescribeTable("binds what stands around a result", func(definition string) {
		file, err := customschema.Read([]byte(strings.Replace(proposal, `"Tool":`, `"`+definition+`": {"required": ["trace"]}, "Tool":`, 1)))
		Expect(err).NotTo(HaveOccurred())
		request, response := message(map[string]string{"method": "tools/list"}), map[string]any{"result": struct{}{}}
		Expect(file.Validate(message(response), request)).To(ConsistOf(HaveField("Problem", ContainSubstring("'trace'"))))
		response["trace"] = 1
		Expect(file.Validate(message(response), request)).To(BeEmpty())
	}, Entry(nil, "JSONRPCResponse"), Entry(nil, "JSONRPCResultResponse"), Entry(nil, "ListToolsResultResponse"))

	It("is untested on a server of the other era", func() {
		result := testkit.Result(judge(proposal, []harness.Part{asking("tools/list")}, harness.Options{}, "stateless-only"), id)
		Expect(result.Status).To(Equal(reports.Untested))
		Expect(result.Message).To(Equal("schema.json describes a revision with a handshake, so it does not bind 2026-07-28."))
	})

	It("finds a fault at the end of a list that is too long for one validation", func() {
		file, err := customschema.Read([]byte(proposal))
		Expect(err).NotTo(HaveOccurred())
		tools := append(slices.Repeat([]any{map[string]string{"name": "t", "owner": "o"}}, 100_000), map[string]string{})
		Expect(file.Validate(message(map[string]any{"result": map[string]any{"tools": tools}}), message(map[string]string{"method": "tools/list"}))).
			To(ConsistOf(HaveField("Path", []string{"result", "tools", "100000"})))
	})

	DescribeTable("is refused, by name, if it",
		func(file, cause string) {
			_, err := customschema.Check("draft.json", []byte(file))
			Expect(err).To(MatchError(And(HavePrefix("draft.json: "), ContainSubstring(cause))))
		},
		Entry("is empty", "", "not JSON"),
		Entry("is TypeScript", "export type Cursor = string;", "not schema.ts"),
		Entry("is an array", "[]", `neither "$defs" nor "definitions"`),
		Entry("is some other schema", `{"$defs": {"Pet": {"type": "object"}, "Any": true}}`, `no definition has a "method"`),
		Entry("has a dangling reference", strings.Replace(proposal, "#/$defs/Tool", "#/$defs/Gone", 1), "Gone"),
		Entry("refers to another file", strings.Replace(proposal, "#/$defs/Tool", "tool.json", 1), "never fetched"),
		Entry("breaks its dialect", strings.Replace(proposal, `["owner"]`, `"owner"`, 1), "/$defs/Tool/required"),
	)
})

var _ = Describe("an official schema", func() {
	for _, revision := range spec.Revisions() {
		It(fmt.Sprintf("of %s passes the correct specimen in its era, and binds no other", revision), func() {
			options := harness.Options{AllRevisions: true, NoVariations: true, Calls: harness.Calls{Tools: harness.AllTools}}
			report := judge(official(revision), suites.All(), options, "schema-fractional-size", "schema-free-settings")
			Expect(statuses(report)).To(HaveLen(len(spec.Revisions())))
			for judged, status := range statuses(report) {
				Expect(status).To(Equal(map[bool]reports.Status{true: reports.Pass, false: reports.Skip}[judged.IsStateless() == revision.IsStateless()]), testkit.Text(report))
			}
		})
	}

	It("of an older revision lets content pass that the agreed revision added", func() {
		report := judge(official(spec.V20241105), suites.All(), harness.Options{Revisions: spec.Between(spec.V20250326, spec.V20250618)}, "schema-early-link")
		Expect(statuses(report)).To(Equal(map[spec.Revision]reports.Status{spec.V20250326: reports.Fail, spec.V20250618: reports.Pass}))
	})

	It("sees through its own union of results, and names the real fault in a content block", func() {
		report := judge(official(spec.V20260728), suites.All(), harness.Options{Revisions: spec.Stateless(), Calls: harness.Calls{Tools: harness.AllTools}}, "schema-invented-block")
		Expect(testkit.Result(report, id).Message).To(MatchRegexp(`result\.content\[\d+\]\.type, which is "json"`))
	})
})
