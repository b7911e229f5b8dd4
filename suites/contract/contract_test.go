package contract_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/contract"
)

func TestContract(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "contract")
}

type object = map[string]any

func serve(quirks ...specimen.Quirk) harness.Target {
	return harness.Target{URL: testkit.Serve(specimen.New(quirks...).Handler()) + "/mcp"}
}

func record(target harness.Target) *contracts.Contract {
	GinkgoHelper()
	recorded, err := contract.Record(GinkgoT().Context(), target)
	Expect(err).NotTo(HaveOccurred())
	return recorded
}

func failures(report *reports.Report) (messages []string) {
	for _, result := range report.Results() {
		for _, subject := range result.Subjects {
			if subject.Status == reports.Fail && result.Level == spec.Must {
				messages = append(messages, subject.Message)
			}
		}
	}
	return messages
}

func asksFor20250326(c *specimen.Call) bool {
	return c.Params["protocolVersion"] == specimen.Rev20250326
}
func discovers(c *specimen.Call) bool { return c.Method == "server/discover" }

func failing(when func(*specimen.Call) bool, status int) specimen.Quirk {
	return specimen.Quirk{Handle: hook.When(when, func(c *specimen.Call) object {
		c.Status = status
		return c.Fail(spec.CodeInternalError, "Upstream")
	})}
}

var _ = Describe("a contract", func() {
	var correct *contracts.Contract
	BeforeEach(func() { correct = record(serve()) })
	judge := func(target harness.Target, options harness.Options) *reports.Report {
		options.Contract = correct
		return testkit.Judge(contract.Parts(), target, options)
	}

	It("has every revision, whichever are judged, and holds in each", func() {
		Expect(correct.Revisions).To(Equal(spec.Revisions()))
		var recording contracts.Recording
		report := testkit.Judge(contract.Parts(), serve(), harness.Options{Recording: &recording, Revisions: spec.Stateless()})
		Expect(contract.Recorded(&recording, report, &secret.Set{})).To(HaveField("Revisions", spec.Revisions()))

		report = judge(serve(), harness.Options{AllRevisions: true})
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(BeEmpty(), testkit.Text(report))
	})

	It("sees an era go", func() {
		Expect(failures(judge(serve(specimen.Quirk{Setup: hook.WithoutStateless}), harness.Options{}))).To(ConsistOf("The server no longer speaks 2026-07-28."))
		Expect(failures(judge(serve(specimen.Quirk{Setup: hook.WithoutHandshake}), harness.Options{}))).To(HaveLen(4))
	})

	It("passes a server that has gained an era", func() {
		correct = record(serve(specimen.Quirk{Setup: hook.WithoutStateless}))
		report := judge(serve(), harness.Options{Gate: reports.Gate{Level: spec.Should}})
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		Expect(testkit.Text(report)).To(ContainSubstring("now also speaks 2026-07-28"))
	})

	It("gives no verdict where only revisions before the recorded ones are judged", func() {
		Expect(judge(serve(), harness.Options{Revisions: spec.Only(spec.V20250326)}).Problems).To(ContainElement(ContainSubstring("were not compared")))
	})

	DescribeTable("gives no verdict, and calls nothing removed, where",
		func(quirk specimen.Quirk) {
			report := judge(serve(quirk), harness.Options{})
			Expect(report.Verdict).To(Equal(reports.VerdictError), testkit.Text(report))
			Expect(failures(report)).To(BeEmpty())
		},
		Entry("a list gets an error", specimen.Quirk{Handle: hook.On("tools/list", func(c *specimen.Call) object { return c.Fail(-32000, "No database") })}),
		Entry("a list lacks its items", specimen.Quirk{Handle: hook.On("prompts/list", func(c *specimen.Call) object { return c.Result(object{}) })}),
		Entry("the templates have no method", specimen.Quirk{Setup: func(s *specimen.Server) { delete(s.Methods, "resources/templates/list") }}),
		Entry("a second page is refused", specimen.Quirk{
			Setup: func(s *specimen.Server) { s.PageSizes["tools/list"] = 2 },
			Handle: hook.When(func(c *specimen.Call) bool { return c.Params["cursor"] != nil },
				func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "Stale") }),
		}),
		Entry("an older revision meets an outage", failing(asksFor20250326, http.StatusBadGateway)),
	)

	DescribeTable("is recorded only if each revision is settled",
		func(quirk specimen.Quirk, isFirst bool, unsettled spec.Revision) {
			recording := &contracts.Recording{Replaces: correct}
			if isFirst {
				recording.Replaces = nil
			}
			report := testkit.Judge(contract.Parts(), serve(quirk), harness.Options{Recording: recording})
			if _, err := contract.Recorded(recording, report, &secret.Set{}); unsettled == "" {
				Expect(err).NotTo(HaveOccurred())
			} else {
				Expect(err).To(MatchError(ContainSubstring("Whether the server speaks %s is not known", unsettled)))
				Expect(report.Verdict).To(Equal(reports.VerdictError))
			}
		},
		Entry("an older revision gets a 500", failing(asksFor20250326, http.StatusInternalServerError), true, spec.V20250326),
		Entry("the other era meets an outage", failing(discovers, http.StatusBadGateway), true, spec.V20260728),
		Entry("an era that it had gets a 500", failing(discovers, http.StatusInternalServerError), false, spec.V20260728),
		Entry("an era that it never had gets a 500", failing(discovers, http.StatusInternalServerError), true, spec.Revision("")),
	)

	It("knows whether the server has resources", func() {
		Expect(correct.Surfaces).To(HaveEach(HaveField("HasResources", true)))
		none := hook.On("resources/list", func(c *specimen.Call) object { return c.Result(object{"resources": []any{}}) })
		Expect(record(serve(specimen.Quirk{Handle: none})).Surfaces).To(HaveEach(HaveField("HasResources", false)))
	})

	It("is not recorded from a list that cannot be read", func() {
		_, err := contract.Record(GinkgoT().Context(), serve(specimen.Quirk{Handle: hook.On("tools/list", func(c *specimen.Call) object { return c.Fail(-32000, "No database") })}))
		Expect(err).To(MatchError(ContainSubstring("tools/list could not be read")))
	})
})
