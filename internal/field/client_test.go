//go:build field

package field_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// useWithClient has the official TypeScript client connect to a target, and list what that declares.
func useWithClient(target harness.Target, revision spec.Revision, timeout time.Duration) error {
	args := target.Command
	if target.URL != "" {
		args = []string{target.URL}
	}
	client := exec.CommandContext(GinkgoT().Context(), "node", append([]string{"testdata/node/client.mjs"}, args...)...)
	client.Env = append(os.Environ(), "REVISION="+string(revision), fmt.Sprint("TIMEOUT_MS=", timeout.Milliseconds()))
	if output, err := client.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, regexp.MustCompile(`(?m)^\w*Error.*`).Find(output))
	}
	return nil
}

var _ = Describe("the official TypeScript client", Label("client"), func() {
	for _, quirk := range specimen.Quirks() {
		// Such a fault fails a default run, unless it takes a tool call. Then the client does not meet it either.
		if quirk.NoVerdict || quirk.CallsTools || isMust(quirk) {
			continue
		}
		It("can use a specimen that passes, and "+quirk.Summary, func() {
			transport, revision := cmp.Or(spec.Transport(quirk.Transport), spec.HTTP), cmp.Or(spec.Revision(quirk.Revision), spec.V20251125)
			if err := useWithClient(testkit.Specimen(transport, quirk.Name), revision, 2*time.Second); err != nil {
				report := testkit.Judge(suites.All(), testkit.Specimen(transport, quirk.Name), harness.Options{Timeout: 2 * time.Second})
				Expect(report.Verdict).NotTo(Equal(reports.VerdictPass), "%s: %v", quirk.Name, err)
			}
		})
	}
})

func isMust(fault specimen.Quirk) bool {
	ledger, _ := harness.NewLedger(suites.All()...) // the suite's own tests show it to be sound
	return slices.ContainsFunc(ledger.Requirements(cmp.Or(spec.Revision(fault.Revision), spec.V20251125)), func(r spec.Requirement) bool {
		return r.ID == fault.Breaks && r.Level == spec.Must
	})
}

func init() {
	crossCheck = func(target harness.Target, revision spec.Revision) error {
		return useWithClient(target, revision, 30*time.Second)
	}
}
