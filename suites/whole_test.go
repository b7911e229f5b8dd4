//go:build full

package suites_test

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// TestWholeSuite runs all checks on each quirk. A fault fails no other MUST, a legal oddity fails nothing,
// and each requirement passes on the correct specimen or on an oddity.
func TestWholeSuite(t *testing.T) {
	var mu sync.Mutex
	unproven := checkedIDs()
	notePasses := func(report *reports.Report) {
		mu.Lock()
		defer mu.Unlock()
		unproven = without(unproven, testkit.IDs(report, reports.Pass, spec.Advice))
	}
	testkit.EachQuirk(t, faults.All(), func(t *testing.T, quirk specimen.Quirk) {
		g := NewWithT(t)
		report, err := testkit.JudgeQuirk(t.Context(), ledger(), quirk)
		g.Expect(err).NotTo(HaveOccurred())
		shown, failedMusts := testkit.Text(report), testkit.IDs(report, reports.Fail, spec.Must)
		g.Expect(testkit.IDs(report, reports.Error, spec.Advice)).To(BeEmpty(), shown)
		if quirk.Breaks != "" {
			expectFailure(g, report, quirk)
			g.Expect(without(failedMusts, append(quirk.Also, quirk.Breaks))).To(BeEmpty(), shown)
			return
		}
		notePasses(report)
		g.Expect(failedMusts).To(BeEmpty(), shown)
		g.Expect(without(testkit.IDs(report, reports.Fail, spec.Advice), quirk.Also)).To(BeEmpty(), shown)
		g.Expect(report.Verdict).To(Equal(map[bool]reports.Verdict{false: reports.VerdictPass, true: reports.VerdictError}[quirk.NoVerdict]), shown)
	})
	t.Run("every requirement passes somewhere", func(t *testing.T) {
		g := NewWithT(t)
		for _, transport := range spec.Transports() {
			target, _, stop, err := testkit.StartQuirk(specimen.Quirk{Transport: string(transport)})
			g.Expect(err).NotTo(HaveOccurred())
			t.Cleanup(stop)
			report, err := harness.Run(t.Context(), ledger(), target, harness.Options{Revisions: spec.Revisions(), Calls: everyTool})
			g.Expect(err).NotTo(HaveOccurred())
			notePasses(report)
		}
		g.Expect(unproven).To(BeEmpty())
	})
}
