package reports_test

import (
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var _ = Describe("The text report", Label("formats"), func() {
	It("reads as the stored sample does", func() {
		want, err := os.ReadFile("testdata/version-1.txt")
		Expect(err).NotTo(HaveOccurred())
		Expect(rendered(storedReport(), reports.Text)).To(Equal(strings.ReplaceAll(string(want), "\r\n", "\n")))
	})

	It("lists every result when verbose", func() {
		report := storedReport()
		out := rendered(report, reports.Text, reports.Style{Verbose: true})
		for _, result := range report.Results() {
			Expect(out).To(ContainSubstring("  " + result.ID + "  ("))
			Expect(out).To(ContainSubstring(result.Message))
		}
		Expect(out).To(ContainSubstring(`also   The tool name "drop note" has a space.`))
	})

	It("highlights the marked value, in colour only", func() {
		Expect(rendered(storedReport(), reports.Text, reports.Style{Color: true})).To(MatchRegexp(`"protocolVersion":\x1b\[[\d;]+m"1999-01-01"\x1b\[m,`))
		Expect(rendered(storedReport(), reports.Text)).NotTo(ContainSubstring("\x1b"))
	})

	It("cuts long evidence around the mark, between characters", func() {
		before := `{"start":"` + strings.Repeat("é", 900) + `","key":`
		result := sampleFailure("a/b", spec.Must)
		result.Evidence = []reports.Evidence{{Direction: reports.Received, Text: before + "42" + strings.Repeat("ü", 900), Mark: &reports.Mark{Start: len(before), End: len(before) + 2}}}
		Expect(rendered(judgedAs(result), reports.Text)).To(MatchRegexp(`← \{"start":"é{1,10}…é{1,80}","key":42ü{1,20}…\n`))
	})

	It("keeps the method and the params of a long request", func() {
		result := sampleFailure("a/b", spec.Must)
		result.Evidence = []reports.Evidence{{Direction: reports.Sent, Text: `{"method":"tools/call","params":{"_meta":{"io.modelcontextprotocol/clientInfo":` +
			`{"name":"mcp-conform","version":"devel"},"pad":"` + strings.Repeat("x", 500) + `"},"name":"echo"}}`}}
		Expect(rendered(judgedAs(result), reports.Text)).To(MatchRegexp(`"tools/call".*"…/clientInfo":\{…\}.*x…x{1,120}"\},"name":"echo"\}\}\n`))
	})

	It("names the areas in which nothing was judged, when verbose", func() {
		report := judgedAs(reports.Result{ID: "a/b", Status: reports.Pass}, reports.Result{ID: "c/d", Status: reports.Untested})
		Expect(rendered(report, reports.Text, reports.Style{Verbose: true})).To(ContainSubstring("  ✓ a  1 passed\n  · untested: c\n"))
	})

	It("leads with a subject that the baseline does not excuse", func() {
		result := sampleFailure("a/b", spec.Must)
		report := judgedAs(result)
		report.Runs[0].Results[0].Subjects = []reports.Subject{
			{Name: "old", Status: reports.Fail, Message: result.Message, Known: &reports.Known{}},
			{Name: "new", Status: reports.Fail, Message: "The tool new is broken."},
		}
		out := rendered(report, reports.Text)
		Expect(out).To(ContainSubstring("The tool new is broken.\n      known  old\n"))
		Expect(out).NotTo(ContainSubstring(result.Message))
	})

	It("names a few of many subjects, and counts repeats", func() {
		result := sampleFailure("a/b", spec.Must)
		result.Failures, result.Examined = 20_000, 30_000
		for i := range 10_000 {
			result.Subjects = append(result.Subjects, reports.Subject{Name: fmt.Sprint("t", i), Status: reports.Fail})
		}
		Expect(rendered(judgedAs(result), reports.Text)).To(ContainSubstring("in     t0, t1, t2, t3, t4 and 9995 more\n      seen   20000 times in 30000 examined\n"))
	})

	It("says which warning fails the run, and puts it first", func() {
		report := judgedAs(sampleFailure("a/quiet", spec.Should), sampleFailure("a/loud", spec.Advice))
		reports.Gate{Also: spec.Selectors{"a/loud"}}.Apply(report)
		Expect(rendered(report, reports.Text)).To(HavePrefix("NOTE  a/loud  (ADVICE, 2025-11-25, fails the run)\n"))
	})

	It("tells once of a tool that could not be tested", func() {
		subjects := []reports.Subject{{Name: "search", Status: reports.Untested, Message: "Give arguments with --call."}}
		out := rendered(judgedAs(
			reports.Result{ID: "a/b", Status: reports.Pass, Subjects: subjects},
			reports.Result{ID: "a/c", Status: reports.Untested, Cause: reports.NotSeen, Subjects: subjects},
		), reports.Text)
		Expect(strings.Count(out, "search: Give arguments with --call.")).To(Equal(1))
	})

	It("states a problem once, without the results that it left untested", func() {
		results := sampleFailures(300, "The server wants credentials.")
		for i := range results {
			results[i].Status, results[i].Cause = reports.Untested, reports.Unauthorized
		}
		report := judgedAs(results...)
		report.Problems = []string{"Pass credentials.\n  like this"}
		reports.Gate{}.Apply(report)
		Expect(rendered(report, reports.Text)).To(Equal("unnamed server over stdio\n  2025-11-25  300 untested\n  untested    300 that need credentials\n\n" +
			"Pass credentials.\n  like this\n\nNO VERDICT  The server could not be judged in full. (0s)\n"))
	})

	It("has a table of revisions by area when asked, or for more than two", func() {
		const row = `lifecycle +✗ 0/2 +-`
		report := storedReport()
		Expect(rendered(report, reports.Text)).NotTo(MatchRegexp(row))
		Expect(rendered(report, reports.Text, reports.Style{Table: true})).To(MatchRegexp(row))
		report.Runs = append(report.Runs, reports.Run{Revision: spec.V20250618})
		Expect(rendered(report, reports.Text)).To(MatchRegexp(row))
	})

	It("gives unbroken revisions as a range, with the link of the newest that has a handshake", func() {
		report := &reports.Report{}
		for _, revision := range spec.Revisions() {
			result := sampleFailure("a/b", spec.Must)
			result.Spec = "link-" + string(revision)
			report.Runs = append(report.Runs, reports.Run{Revision: revision, Results: []reports.Result{result}})
		}
		Expect(rendered(report, reports.Text)).To(HavePrefix("FAIL  a/b  (MUST, 2024-11-05 to 2026-07-28)\n      It went wrong.\n      spec   link-2025-11-25\n"))
		report.Runs[1].Results = nil
		Expect(rendered(report, reports.Text)).To(HavePrefix("FAIL  a/b  (MUST, 2024-11-05, 2025-06-18, 2025-11-25, 2026-07-28)\n"))
	})

	It("keeps the findings of several servers apart", func() {
		report := storedReport()
		report.Runs[0].Server.Alias, report.Runs[1].Server.Alias = "first", "second"
		out := rendered(report, reports.Text)
		Expect(out).To(MatchRegexp(`(?s)── first \(notes 1.2.0\) ──.*WARN  tools/name-characters.*── second .*WARN  tools/name-characters`))
	})
})
