package matrix_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/cli/matrix"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestMatrix(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "matrix")
}

// run gives the requirements x/0, x/1 and so on the statuses.
func run(name string, revision spec.Revision, statuses ...reports.Status) reports.Run {
	r := reports.Run{Revision: revision, Transport: spec.Stdio, Server: reports.Server{Name: name}}
	for i, status := range statuses {
		r.Results = append(r.Results, reports.Result{ID: fmt.Sprint("x/", i), Level: spec.Must, Status: status})
	}
	return r
}

func report(runs ...reports.Run) *reports.Report {
	return &reports.Report{FormatVersion: 1, Verdict: reports.VerdictFail, Runs: runs}
}

// lines renders the table without its padding.
func lines(table *matrix.Table, format reports.Format) []string {
	GinkgoHelper()
	var out strings.Builder
	Expect(table.Write(&out, format, false)).To(Succeed())
	var all []string
	for line := range strings.Lines(out.String()) {
		if words := strings.Fields(line); len(words) > 0 {
			all = append(all, strings.Join(words, " "))
		}
	}
	return all
}

var _ = Describe("A matrix", func() {
	const older, newer, pass, fail = spec.V20251125, spec.V20260728, reports.Pass, reports.Fail

	It("gives the level of what failed, where that differs among revisions", func() {
		weaker := run("a", older, fail)
		weaker.Results[0].Level = spec.Should
		table := &matrix.Table{}
		table.Add("a.json", report(weaker, run("a", newer, pass)))
		Expect(lines(table, reports.Text)).To(ContainElement(And(HavePrefix("x/0"), ContainSubstring("fail: should in 2025-11-25"), Not(ContainSubstring("must")))))
	})
	var table *matrix.Table
	BeforeEach(func() { table = &matrix.Table{} })

	It("puts the rows that differ first", func() {
		table.Add("a.json", report(run("a", older, pass, pass, pass, fail, pass, reports.Untested)))
		table.Add("b.json", report(run("b", older, pass, reports.Skip, fail, fail)))
		Expect(lines(table, reports.Text)).To(HaveExactElements(
			"1 a stdio, 2025-11-25", "2 b stdio, 2025-11-25",
			"Some pass, some fail a b", "x/2 must pass fail",
			"Not judged on all a b", "x/1 must pass skip", "x/4 must pass",
			"The same on all a b", "x/3 must fail fail", "x/0 must pass pass",
			"Judged on none a b", "x/5 must untested",
			"2 implementations and 6 requirements. Passing on some and failing on others: 1.",
		))
		Expect(lines(table, reports.Markdown)).To(ContainElement("| `x/2` | must | ✅ pass | ❌ fail |"))
	})

	It("names the revision where only some fail, and can keep to one", func() {
		both := report(run("a", older, pass), run("a", newer, fail))
		table.Add("a.json", both)
		table.Add("b.json", report(run("b", older, fail), run("b", newer, fail)))
		Expect(lines(table, reports.Text)).To(ContainElements("Some pass, some fail a b", "x/0 must fail in 2026-07-28 fail"))
		table = &matrix.Table{Revisions: spec.Only(older)}
		table.Add("a.json", both)
		Expect(lines(table, reports.Text)).To(ContainElement("x/0 must pass"))
	})

	It("keeps implementations of one name apart, and shows one that never ran", func() {
		several := report(run("same", older, pass), run("same", older, fail))
		several.Runs[0].Server.Alias, several.Runs[1].Server.Alias = "left", "right"
		table.Add("a", report(run("same", older, pass)))
		table.Add("b", report(run("same", older, fail)))
		table.Add("b", report(run("same", older, pass)))
		table.Add("c", several)
		table.Add("dead", &reports.Report{Verdict: reports.VerdictError})
		Expect(lines(table, reports.Text)).To(ContainElements(
			"Some pass, some fail same (a) same (b) (2) same (b) (3) left right dead", "x/0 must pass fail pass pass fail", "6 dead incomplete"))
	})

	It("holds 1,000 reports in a small part of the memory of their evidence", func() {
		const count, evidenceBytes = 1000, 40_000
		heavy := report(run("a", older, fail, pass, pass, pass))
		heavy.Runs[0].Results[0].Evidence = []reports.Evidence{{Text: strings.Repeat("x", evidenceBytes)}}
		var file strings.Builder
		Expect(heavy.Write(&file, reports.JSON, reports.Style{})).To(Succeed())
		live := func() int64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}

		before := live()
		for i := range count {
			read, err := reports.Read(strings.NewReader(file.String()))
			Expect(err).NotTo(HaveOccurred())
			table.Add(fmt.Sprint(i, ".json"), read)
		}
		Expect(live() - before).To(BeNumerically("<", count*evidenceBytes/40))
		Expect(lines(table, reports.Text)).To(ContainElement("x/0 must" + strings.Repeat(" ✗", count)))
	})
})
