package traces_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

var everyQuirk = flag.Bool("every-quirk", false, "have TestAgreement try every quirk, which takes many minutes")

// sampled has a fault for each way in which a trace shows one: by a watcher, a result, a lost answer, a probe of a watched requirement, and one of another.
var sampled = []string{"http-notification-200", "call-output-mismatch", "crash-on-early-ping", "no-string-ids", "accept-any-method"}

// TestAgreement judges the trace of a run. Whatever both judge, they fail alike, and the run's own client breaks no rule unmarked.
func TestAgreement(t *testing.T) {
	quirks := slices.DeleteFunc(faults.All(), func(q specimen.Quirk) bool {
		return q.SignsIn || q.NeedsContract || (!*everyQuirk && !slices.Contains(sampled, q.Name))
	})
	ledger, err := suites.Ledger()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(len(quirks)).To(BeNumerically(">=", len(sampled)))
	testkit.EachQuirk(t, quirks, func(t *testing.T, quirk specimen.Quirk) {
		g := NewWithT(t)
		target, options, stop, err := testkit.StartQuirk(quirk)
		g.Expect(err).NotTo(HaveOccurred())
		defer stop()
		file, err := os.Create(filepath.Join(t.TempDir(), "trace.jsonl"))
		g.Expect(err).NotTo(HaveOccurred())
		options.Trace = file
		ran, err := harness.Run(t.Context(), ledger, target, options)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(file.Close()).To(Succeed())

		judged := judgeFiles(t, spec.ServerSide, file.Name())
		if len(ran.Problems) > 0 {
			g.Expect(judged.Verdict).NotTo(Equal(reports.VerdictPass))
			return
		}
		failed := slices.DeleteFunc(testkit.IDs(ran, reports.Fail, spec.Advice), func(id string) bool { return needsProbe(judged, id) })
		g.Expect(judged.Problems).To(BeEmpty())
		g.Expect(testkit.IDs(judged, reports.Fail, spec.Advice)).To(ConsistOf(failed))
		g.Expect(testkit.IDs(judgeFiles(t, spec.ClientSide, file.Name()), reports.Fail, spec.Must)).To(BeEmpty())
	})
}

func needsProbe(report *reports.Report, id string) bool {
	for _, result := range report.Results() {
		if result.ID == id {
			return result.Cause == reports.NeedsProbe
		}
	}
	return false
}

// The first release wrote these with demo --fault NAME, narrowed by --only and --skip.
func TestFirstRelease(t *testing.T) {
	for file, id := range map[string]string{"banner": "stdio/stdout-only-messages", "http-notification-200": "http/notification-202"} {
		g, report := NewWithT(t), judgeFiles(t, spec.ServerSide, filepath.Join("testdata", file+".jsonl"))
		g.Expect(report.Problems).To(BeEmpty())
		g.Expect(testkit.IDs(report, reports.Fail, spec.Must)).To(ConsistOf(id), testkit.Text(report))
	}
}
