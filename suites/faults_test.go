package suites_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// TestFaults holds each fault against its own requirement.
func TestFaults(t *testing.T) {
	if *targetFlag != "" {
		t.Skip("It tests the checks, and says nothing about a target.")
	}
	all := slices.DeleteFunc(faults.All(), func(quirk specimen.Quirk) bool { return quirk.Breaks == "" })
	testkit.EachQuirk(t, all, func(t *testing.T, fault specimen.Quirk) {
		g := NewWithT(t)
		report, err := testkit.JudgeQuirk(t.Context(), ledger(), fault, fault.Breaks)
		g.Expect(err).NotTo(HaveOccurred())
		expectFailure(g, report, fault)
	})
}

func expectFailure(g Gomega, report *reports.Report, fault specimen.Quirk) {
	g.Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ContainElement(fault.Breaks), testkit.Text(report))
	for _, result := range report.Results() {
		if result.ID == fault.Breaks {
			g.Expect(result.Message).To(HaveSuffix("."))
			g.Expect(result.Evidence).NotTo(BeEmpty())
		}
	}
}
