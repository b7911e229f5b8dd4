package customschema_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/customschema"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// extension is laid out as the generator of the extensions writes a file. It demands a total with each page of skills, and adds a kind of result.
const extension = `{"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": {
	"JSONRPCErrorResponse": {"required": ["error"]},
	"Result": {"type": "object", "required": ["resultType"]},
	"ListSkillsRequest": {"allOf": [{"required": ["id"]}, {"properties": {"method": {"const": "skills/list"}}}]},
	"ListSkillsResult": {"allOf": [{"$ref": "#/$defs/Result"}, {"required": ["total"], "properties": {"resultType": {"const": "complete"}}}]},
	"CreateTicketResult": {"allOf": [{"$ref": "#/$defs/Result"}, {"properties": {"resultType": {"const": "ticket"}}}, {"anyOf": [
		{"type": "object", "required": ["status"], "properties": {"status": {"const": "open"}}},
		{"type": "object", "required": ["status", "closedAt"], "properties": {"status": {"const": "closed"}}}
	]}]}
}}`

var _ = Describe("an extension's schema", func() {
	It("binds its methods, in the era that its results are for", func() {
		report := judge(extension, []harness.Part{asking("skills/list")}, harness.Options{}, "skills")
		Expect(statuses(report)).To(Equal(map[spec.Revision]reports.Status{spec.V20251125: reports.Skip, spec.V20260728: reports.Fail}))
		Expect(testkit.Text(report)).To(ContainSubstring("'total'"))
	})

	It("does not pass on the errors of other methods", func() {
		report := judge(extension, []harness.Part{asking("weather/get")}, harness.Options{Revisions: spec.Stateless()})
		Expect(testkit.Result(report, id)).To(And(HaveField("Status", reports.Untested), HaveField("Message", ContainSubstring("A scenario file can send its methods"))))
	})

	It("binds its kind of result for a method of the core protocol, but not for one of its own", func() {
		file, err := customschema.Read([]byte(extension))
		Expect(err).NotTo(HaveOccurred())
		ticket := func(status string) transcript.Message {
			return message(map[string]any{"result": map[string]string{"resultType": "ticket", "status": status}})
		}
		call, list := message(map[string]string{"method": "tools/call"}), message(map[string]string{"method": "skills/list"})
		Expect(file.Validate(ticket("open"), call)).To(BeEmpty())
		Expect(file.Validate(ticket("closed"), call)).NotTo(BeEmpty())
		Expect(file.Validate(ticket("open"), list)).To(ContainElement(HaveField("Path", []string{"result", "resultType"})))
	})
})
