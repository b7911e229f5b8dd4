package diff_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/cli/diff"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestDiff(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "diff")
}

// run reads "fail a ?b": the status of one requirement, then its failed and its untested subjects.
func run(alias string, revision spec.Revision, state string) reports.Run {
	r := reports.Run{Revision: revision, Server: reports.Server{Alias: alias}, Results: []reports.Result{{ID: "x/steady", Level: spec.Must, Status: reports.Pass}}}
	words := strings.Fields(state)
	if len(words) == 0 {
		return r
	}
	result := reports.Result{ID: "x/y", Level: spec.Should, Status: reports.Status(words[0])}
	for _, word := range words[1:] {
		name, untested := strings.CutPrefix(word, "?")
		result.Subjects = append(result.Subjects, reports.Subject{Name: name, Status: map[bool]reports.Status{true: reports.Untested, false: reports.Fail}[untested]})
	}
	r.Results = append(r.Results, result)
	return r
}

func report(runs ...reports.Run) *reports.Report { return &reports.Report{Runs: runs} }

func change(kind diff.Kind, subject string) OmegaMatcher {
	return And(HaveField("Kind", kind), HaveField("ID", "x/y"), HaveField("Subject", subject))
}

var _ = Describe("Comparing reports", func() {
	const older, newer = spec.V20251125, spec.V20260728

	DescribeTable("finds", func(before, after string, changes ...OmegaMatcher) {
		Expect(diff.Compare(report(run("", older, before)), report(run("", older, after))).Changes).To(HaveExactElements(changes))
	},
		func(before, after string, _ ...OmegaMatcher) string { return "[" + before + "] to [" + after + "]" },
		Entry(nil, "pass", "pass"),
		Entry(nil, "fail a b", "fail b a"),
		Entry(nil, "untested", "pass"),
		Entry(nil, "skip", "untested"),
		Entry(nil, "pass ?a", "pass ?a"),
		Entry(nil, "pass", "pass ?tools/list"),
		Entry(nil, "fail a", "pass ?tools/list"),
		Entry(nil, "pass", "fail", change(diff.Regression, "")),
		Entry(nil, "skip", "fail", change(diff.Regression, "")),
		Entry(nil, "", "fail", change(diff.Regression, "")),
		Entry(nil, "pass", "fail a ?a", change(diff.Regression, "a")),
		Entry(nil, "fail a", "fail a b", change(diff.Regression, "b")),
		Entry(nil, "fail a", "fail b", change(diff.Regression, "b"), change(diff.Fix, "a")),
		Entry(nil, "fail", "pass", change(diff.Fix, "")),
		Entry(nil, "fail", "skip", change(diff.Lost, "")),
		Entry(nil, "fail a", "pass ?a", change(diff.Lost, "a")),
		Entry(nil, "pass", "untested ?a", change(diff.Lost, "")),
		Entry(nil, "pass", "error", change(diff.Lost, "")),
		Entry(nil, "pass", "", change(diff.Lost, "")),
	)

	It("takes neither a removed tool for a fix, nor a new one for a tool that passed", func() {
		with, without := run("", older, "fail a"), run("", older, "pass")
		with.Seen, without.Seen, without.Results[1].Passed = []string{"a", "b"}, []string{"b"}, []string{""}
		Expect(diff.Compare(report(with), report(without)).Changes).To(ConsistOf(change(diff.Lost, "a")))
		Expect(diff.Compare(report(without), report(with)).Changes).To(ConsistOf(And(change(diff.Regression, "a"), HaveField("Was", diff.Absent))))
	})

	It("keeps revisions and servers apart", func() {
		d := diff.Compare(report(run("", older, "fail"), run("", newer, "pass")), report(run("", newer, "fail"), run("", older, "fail")))
		Expect(d.Changes).To(ConsistOf(And(change(diff.Regression, ""), HaveField("Revision", newer))))
		Expect(d.Regressed(spec.Should)).To(BeTrue())
		Expect(d.Regressed(spec.Must)).To(BeFalse())

		d = diff.Compare(report(run("a", older, "fail"), run("b", older, "pass")), report(run("b", older, "fail"), run("a", older, "fail")))
		Expect(d.Changes).To(ConsistOf(And(change(diff.Regression, ""), HaveField("Server", "b"))))
		Expect(diff.Compare(report(run("a", older, "fail")), report(run("", older, "fail"))).Changes).To(BeEmpty())
	})

	It("does not let an old failure hide that the new run was disturbed", func() {
		before, after := report(run("", older, "fail")), report(run("", older, "fail"))
		after.Verdict = reports.VerdictFail
		Expect(diff.Compare(before, after).Incomplete).To(BeEmpty())
		after.Runs[0].Results[0] = reports.Result{ID: "x/steady", Status: reports.Untested, Cause: reports.Throttled, Gates: true}
		Expect(diff.Compare(before, after).Incomplete).NotTo(BeEmpty())
	})

	It("tells of a dropped revision once", func() {
		var out strings.Builder
		Expect(diff.Compare(report(run("", older, "pass"), run("", newer, "pass")), report(run("", older, "pass"))).Write(&out, false)).To(Succeed())
		Expect(out.String()).To(Equal("LOST  every requirement  (2026-07-28)  judged → absent\n\n0 regressions, 0 fixed, 1 no longer judged.\n"))
	})
})
