package reports_test

import (
	"encoding/xml"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// gateNotMet fails for a reason alone, as with a baseline entry that now passes.
func gateNotMet() *reports.Report {
	report := judgedAs(reports.Result{ID: "a/b", Level: spec.Must, Status: reports.Pass})
	report.Verdict, report.Reasons = reports.VerdictFail, []string{"A known failure now passes."}
	return report
}

var _ = Describe("JUnit XML", Label("formats"), func() {
	// cases checks the totals, and maps each kind of case to the names that have it.
	cases := func(report *reports.Report) map[string][]string {
		GinkgoHelper()
		var root struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
			Skipped  int `xml:"skipped,attr"`
			Cases    []struct {
				Name     string                       `xml:"name,attr"`
				Class    string                       `xml:"classname,attr"`
				Children []struct{ XMLName xml.Name } `xml:",any"`
			} `xml:"testsuite>testcase"`
		}
		Expect(xml.Unmarshal([]byte(rendered(report, reports.JUnit)), &root)).To(Succeed())
		kinds := map[string][]string{}
		for _, c := range root.Cases {
			kind := "pass"
			if len(c.Children) > 0 {
				kind = c.Children[0].XMLName.Local
			}
			kinds[kind] = append(kinds[kind], c.Class+" "+c.Name)
		}
		Expect([]int{root.Tests, root.Failures, root.Errors, root.Skipped}).
			To(Equal([]int{len(root.Cases), len(kinds["failure"]), len(kinds["error"]), len(kinds["skipped"])}))
		return kinds
	}

	It("fails only what gates, and passes only what passed", func() {
		kinds := cases(storedReport())
		Expect(kinds["failure"]).To(ConsistOf("2025-11-25.lifecycle lifecycle/unknown-version"))
		Expect(kinds["pass"]).To(HaveLen(6))
		Expect(kinds["skipped"]).To(ContainElements("2026-07-28.tools tools/name-characters", "2026-07-28.http http/origin-checked"))
		Expect(kinds).NotTo(HaveKey("error"))
	})

	It("fails a warning that gates", func() {
		report := judgedAs(sampleFailure("a/b", spec.Should))
		reports.Gate{Level: spec.Should}.Apply(report)
		Expect(cases(report)).To(Equal(map[string][]string{"failure": {"2025-11-25.a a/b"}}))
	})

	It("is never green for a run that did not pass", func() {
		Expect(cases(neverStarted())).To(Equal(map[string][]string{"error": {"mcp-conform verdict"}}))
		Expect(cases(judgedAs())["error"]).To(ConsistOf("mcp-conform verdict"))
		Expect(cases(gateNotMet())["failure"]).To(ConsistOf("mcp-conform verdict"))
	})
})

var _ = Describe("SARIF", Label("formats"), func() {
	runOf := func(report *reports.Report, style ...reports.Style) *sarif.Run {
		GinkgoHelper()
		log, err := sarif.FromString(rendered(report, reports.SARIF, style...))
		Expect(err).NotTo(HaveOccurred())
		Expect(log.Runs).To(HaveLen(1))
		if len(log.Runs[0].Results) < 100 { // validation compares every two results
			Expect(log.Validate()).To(Succeed())
		}
		return log.Runs[0]
	}
	levelsByFingerprint := func(run *sarif.Run) map[string]string {
		levels := map[string]string{}
		for _, result := range run.Results {
			levels[result.PartialFingerprints["mcpConformFinding/v1"]] = result.Level
		}
		return levels
	}

	It("has what code scanning requires", func() {
		run := runOf(storedReport(), reports.Style{SourceFile: "./src/my server.js"})
		Expect(levelsByFingerprint(run)).To(ConsistOf("error", "warning", "warning", "warning", "note", "note"))
		Expect(run.Results).To(HaveLen(6))
		for _, result := range run.Results {
			rule, place := run.Tool.Driver.Rules[result.RuleIndex], result.Locations[0].PhysicalLocation
			Expect(rule.ID).To(Equal(result.RuleID))
			Expect([]*string{rule.ShortDescription.Text, rule.FullDescription.Text, rule.Help.Text, result.Message.Text}).To(HaveEach(HaveValue(Not(BeEmpty()))))
			Expect(place.ArtifactLocation.URI).To(HaveValue(Equal("src/my%20server.js")))
			Expect([]*int{place.Region.StartLine, place.Region.StartColumn, place.Region.EndLine, place.Region.EndColumn}).To(HaveEach(Not(BeNil())))
			Expect(result.Suppressions).To(HaveLen(map[string]int{"http/origin-checked": 1}[*result.RuleID]))
		}
	})

	It("keeps its fingerprints when the wording, version, address and order change", func() {
		changed := storedReport()
		changed.Target, changed.Runs[0], changed.Runs[1] = "elsewhere", changed.Runs[1], changed.Runs[0]
		for run, result := range changed.Results() {
			run.Server.Version, result.Message = "2.0.0", "Other words."
		}
		Expect(levelsByFingerprint(runOf(changed))).To(Equal(levelsByFingerprint(runOf(storedReport()))))
	})

	It("does not suppress a failure that is known in only one revision", func() {
		report := storedReport()
		later := report.Runs[1].Results
		later[len(later)-1].Known = nil
		Expect(runOf(report).Results).To(HaveEach(HaveField("Suppressions", BeEmpty())))
	})

	It("keeps the gravest 5,000 results", func() {
		note := sampleFailure("a/note", spec.Advice)
		for i := range 6000 {
			note.Subjects = append(note.Subjects, reports.Subject{Name: fmt.Sprint(i), Status: reports.Fail})
		}
		run := runOf(judgedAs(note, sampleFailure("a/grave", spec.Must)))
		Expect(run.Results).To(HaveLen(5000))
		Expect(run.Results[0].RuleID).To(HaveValue(Equal("a/grave")))
		Expect(run.Invocations[0].ToolExecutionNotifications[0].Message.Text).To(HaveValue(ContainSubstring("1001 results")))
	})

	It("is clean only for a run that passed", func() {
		Expect(runOf(judgedAs(reports.Result{ID: "a/b", Status: reports.Pass})).Results).To(BeEmpty())
		run := runOf(neverStarted())
		Expect(run.Invocations[0].ExecutionSuccessful).To(HaveValue(BeFalse()))
		Expect(levelsByFingerprint(run)).To(ConsistOf("error"))
	})
})

var _ = Describe("Markdown", Label("formats"), func() {
	It("shows the verdict, the areas and the author's findings, and folds the rest", func() {
		Expect(rendered(storedReport(), reports.Markdown)).To(SatisfyAll(
			HavePrefix("## ❌ MCP conformance: FAIL\n"),
			ContainSubstring("| jsonrpc | ✅ 2/2 | ✅ 2/2 |\n"),
			ContainSubstring("### ❌ FAIL `lifecycle/unknown-version` (MUST, 2025-11-25)\n"),
			ContainSubstring("- **spec** <https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#version-negotiation>\n"),
			ContainSubstring("### ⚠️ WARN `tools/name-characters`"),
			ContainSubstring("<details><summary>☑️ KNOWN <code>http/origin-checked"),
		))
	})

	DescribeTable("fits a comment, and says what it left out", func(message string) {
		report := judgedAs(sampleFailures(3000, message)...)
		report.Problems, report.Runs[0].Server.Alias = []string{strings.Repeat(message, 200)}, message[:10]
		out := rendered(report, reports.Markdown)
		Expect(len(out)).To(BeNumerically("<", 65_000))
		Expect(out).To(MatchRegexp(`Left out for size: \d+ findings`))
		Expect(out).To(ContainSubstring("### ❌ FAIL"))
	},
		Entry("with many findings", "It went wrong."),
		Entry("with long ones that grow when escaped", strings.Repeat("##[ ` a ", 100)),
	)
})

var _ = Describe("Annotations", Label("formats"), func() {
	It("gives each finding one, by its weight, in the source file", func() {
		lines := strings.Split(rendered(storedReport(), reports.GitHub, reports.Style{SourceFile: "a,b.js"}), "\n")
		Expect(lines).To(HaveExactElements(
			HavePrefix("::error file=a%2Cb.js,line=1,title=lifecycle/unknown-version (MUST%2C 2025-11-25)::The server agreed"),
			HavePrefix("::warning "), HavePrefix("::notice "), BeEmpty(),
		))
	})

	It("lists in the tenth what GitHub would drop", func() {
		out := rendered(judgedAs(sampleFailures(25, "Wrong.")...), reports.GitHub)
		Expect(strings.Count(out, "\n")).To(Equal(10))
		Expect(out).To(MatchRegexp(`::error title=16 more findings::area9/rule.*area24/rule`))
	})

	It("tells of a run without a verdict", func() {
		Expect(rendered(neverStarted(), reports.GitHub)).To(HavePrefix("::error title=MCP conformance%3A NO VERDICT::The server exited.%0A"))
	})
})

var _ = DescribeTable("The badge", Label("formats"), func(report func() *reports.Report, status string) {
	var image struct {
		Texts []string `xml:"g>text"`
	}
	Expect(xml.Unmarshal([]byte(rendered(report(), reports.Badge)), &image)).To(Succeed())
	Expect(image.Texts).To(Equal([]string{"MCP conformance", status}))
},
	Entry("counts failures", storedReport, "1 failing"),
	Entry("fails with the gate", gateNotMet, "failing"),
	Entry("has no verdict", neverStarted, "no verdict"),
	Entry("passes with warnings", func() *reports.Report { return judgedAs(sampleFailure("a/b", spec.Should)) }, "passing"),
	Entry("owns up to known failures", func() *reports.Report {
		report := storedReport()
		report.Verdict, report.Runs = reports.VerdictPass, report.Runs[1:]
		return report
	}, "passing, 1 known"),
)
