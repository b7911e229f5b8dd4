package reports_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// ofTheSDK is a failure that a bare server has too, for each of the tools.
func ofTheSDK(id string, level spec.Level, tools ...string) reports.Result {
	result := sampleFailure(id, level)
	result.AlsoIn, result.Fix = []reports.SDK{{Name: "Kit 1.2"}}, "Change "+id+"."
	for _, tool := range tools {
		result.Subjects = append(result.Subjects, reports.Subject{Name: tool, Status: reports.Fail, Message: result.Message})
	}
	return result
}

var _ = Describe("A finding that a bare SDK server has too", Label("formats"), func() {
	var report *reports.Report
	BeforeEach(func() {
		own, gating := sampleFailure("a/own-note", spec.Advice), ofTheSDK("a/sdk-must", spec.Must)
		own.Fix, gating.AlsoIn[0].Cure = "Mend it.", "in its options: strict: true"
		report = judgedAs(ofTheSDK("a/sdk-warning", spec.Should, "x", "y"), own, gating)
	})

	It("gets a line, unless it fails the run or the user asks for it", func() {
		Expect(rendered(report, reports.Text)).To(SatisfyAll(
			ContainSubstring("      sdk    Also in a bare Kit 1.2 server.\n      cure   With Kit 1.2, in its options: strict: true\n"),
			ContainSubstring("      fix    Mend it.\n"),
			ContainSubstring("Also in a bare Kit 1.2 server, so likely not your code (-v shows these in full):\nWARN  a/sdk-warning  It went wrong. (and 1 more)\n\n"),
		))
		Expect(rendered(report, reports.Text, reports.Style{Verbose: true})).To(ContainSubstring("Change a/sdk-warning."))
		report.Scope.Only = spec.Selectors{"a"}
		Expect(rendered(report, reports.Text)).To(ContainSubstring("Change a/sdk-warning."))
	})

	It("comes after the author's own in every format for people, and is folded", func() {
		for _, format := range []reports.Format{reports.Text, reports.Markdown, reports.HTML} {
			Expect(rendered(report, format)).To(MatchRegexp(`(?s)It went wrong.*strict: true.*a/own-note.*a/sdk-warning`), string(format))
		}
		Expect(rendered(report, reports.Markdown)).To(ContainSubstring("<details><summary>⚠️ WARN <code>a/sdk-warning"))
		Expect(strings.Count(rendered(report, reports.HTML), ` finding" open `)).To(Equal(2))
	})

	It("takes one baseline entry for all tools, future ones too, unless it is a must", func() {
		empty, err := reports.ParseBaseline("known.yaml", nil)
		Expect(err).NotTo(HaveOccurred())
		update, err := reports.Gate{Level: spec.Should, Baseline: empty}.UpdateBaseline(judgedAs(ofTheSDK("a/b", spec.Should, "x", "y"), ofTheSDK("a/c", spec.Must, "x")))
		Expect(err).NotTo(HaveOccurred())
		Expect(update.Added).To(Equal(2))
		verdictOf := func(results ...reports.Result) reports.Verdict {
			later := judgedAs(results...)
			reports.Gate{Level: spec.Should, Baseline: update.Baseline}.Apply(later)
			return later.Verdict
		}
		Expect(verdictOf(ofTheSDK("a/b", spec.Should, "x", "y", "new"), ofTheSDK("a/c", spec.Must, "x"))).To(Equal(reports.VerdictPass))
		Expect(verdictOf(ofTheSDK("a/b", spec.Should, "x", "y"), ofTheSDK("a/c", spec.Must, "x", "new"))).To(Equal(reports.VerdictFail))
	})
})

var _ = Describe("What a run leaves open", Label("formats"), func() {
	withTools := func(tools ...reports.Tool) *reports.Report {
		report := judgedAs(
			reports.Result{ID: "a/held", Status: reports.Pass, Subjects: []reports.Subject{{Name: "note://x", Status: reports.Untested, Message: "It was not read."}}},
			reports.Result{ID: "a/call", Status: reports.Untested, Cause: reports.NotAllowed},
			reports.Result{ID: "a/sampling", Status: reports.Untested, Cause: reports.NotAllowed, NeedsFeature: true},
			reports.Result{ID: "a/icons", Status: reports.Untested, Cause: reports.NotSeen},
		)
		run := &report.Runs[0]
		run.Tools, run.Seen, run.Server.Revisions = tools, []string{}, spec.Between(spec.V20250618, spec.V20251125)
		return report
	}
	reads := reports.Tool{Name: "r", ReadOnly: true, Reason: "Allow it with --call-tools read-only."}
	writes := reports.Tool{Name: "w", Reason: "In a sandbox, allow it with --call-tools all."}

	It("is counted by what the reader can do about it, and no format hides it", func() {
		report := withTools(reads, writes)
		Expect(rendered(report, reports.Text)).To(ContainSubstring("  untested    1 that you could test\n" +
			"  not used    1 about features that the server did not use, 1 that apply only if a tool uses their feature\n" +
			"  not judged  2025-06-18, which the server also speaks\n"))
		for _, format := range []reports.Format{reports.Markdown, reports.HTML, reports.JUnit} {
			Expect(rendered(report, format)).To(And(ContainSubstring("a/call"), ContainSubstring("a/icons"), ContainSubstring("2025-06-18"), ContainSubstring("note://x")), string(format))
		}
		Expect(rendered(report, reports.JUnit)).To(MatchRegexp(`name="note://x" classname="not-tested"[^>]*>\s*<skipped`))
	})

	DescribeTable("has one next step, which suits the server",
		func(report func() *reports.Report, step string) {
			Expect(rendered(report(), reports.Text)).To(MatchRegexp(`(?m)^  next +` + step + `.*\n\nPASS`))
		},
		Entry("with a read-only tool", func() *reports.Report { return withTools(reads, writes) }, "--call-tools read-only tests the server's 1 read-only tool"),
		Entry("without one", func() *reports.Report { return withTools(writes) }, "--call-tools all, on a sandbox"),
		Entry("whose tools are banned", func() *reports.Report { return withTools(reports.Tool{Name: "w", Reason: "--never-call forbids it."}) }, "--revision all"),
		Entry("without tools", func() *reports.Report { return withTools() }, "--revision all"),
	)

	It("has no next step where none would help", func() {
		report := withTools()
		report.Runs[0].Server.Revisions = spec.Only(spec.V20251125)
		Expect(rendered(report, reports.Text)).NotTo(Or(ContainSubstring("next"), ContainSubstring("you could test")))
	})
})

var _ = It("keeps what was expected in an SDK's line, and calls no bug report the specification", Label("formats"), func() {
	report := judgedAs(
		reports.Result{
			ID: "a/sdk", Level: spec.Should, Status: reports.Fail, AlsoIn: []reports.SDK{{Name: "X"}},
			Message: `It got error -32603 ("[\n \"a (b)\", \"c…), not error -32002.`,
		},
		reports.Result{ID: "a/own", Level: spec.Advice, Status: reports.Fail, Spec: "https://example.com/a/pull/3"},
	)
	Expect(rendered(report, reports.Text)).To(And(ContainSubstring("It got error -32603, not error -32002."), ContainSubstring("see    https://example.com")))
	Expect(rendered(report, reports.HTML)).To(ContainSubstring("<dt>see</dt>"))
})
