//go:build field

package field_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// clientProcess serves all specs, since Node takes longer to start than a server does to be listed. It ends with its input.
var clientProcess = sync.OnceValues(func() (*json.Encoder, *json.Decoder) {
	node := exec.Command("node", "testdata/node/client.mjs")
	node.Stderr = GinkgoWriter
	jobs, err := node.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	outcomes, err := node.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(node.Start()).To(Succeed())
	return json.NewEncoder(jobs), json.NewDecoder(outcomes)
})

// useWithClient has the official TypeScript client connect to a target, and list what that declares.
func useWithClient(target harness.Target, revision spec.Revision, timeout time.Duration) error {
	GinkgoHelper()
	jobs, outcomes := clientProcess()
	Expect(jobs.Encode(map[string]any{"url": target.URL, "command": target.Command, "revision": revision, "timeout": timeout.Milliseconds()})).To(Succeed())
	var failure string
	if Expect(outcomes.Decode(&failure)).To(Succeed()); failure != "" {
		return errors.New(failure)
	}
	return nil
}

// tooStrict holds the specimens that pass although the client fails on them, with the requirement that tells the user so.
// Where there is none, a client that tries again or declares more gets through.
var tooStrict = map[string]string{
	"extra-members": "compat/no-extra-members", "meta-http-date": "meta/last-modified-format", "refuse-newer-version": "lifecycle/counter-offer",
	"http-session-header-twice": "compat/session-header-once",
	"list-hiccup":               "", "cursor-outdated-once": "", "http-throttles-twice": "", "list-needs-capability": "",
}

var _ = Describe("the official TypeScript client", Label("client"), func() {
	for _, quirk := range faults.All() {
		// Such a fault fails a default run, unless it takes a tool call. Then the client does not meet it either.
		if quirk.NoVerdict || quirk.CallsTools || isMust(quirk) {
			continue
		}
		It("can use a specimen that passes, and "+quirk.Summary, func() {
			transport, revision := cmp.Or(spec.Transport(quirk.Transport), spec.HTTP), cmp.Or(spec.Revision(quirk.Revision), spec.V20251125)
			if err := useWithClient(testkit.Specimen(transport, quirk.Name), revision, 2*time.Second); err != nil {
				report := testkit.Judge(suites.All(), testkit.Specimen(transport, quirk.Name), harness.Options{Timeout: 2 * time.Second})
				if note, isKnown := tooStrict[quirk.Name]; !isKnown {
					Expect(report.Verdict).NotTo(Equal(reports.VerdictPass), "%s: %v", quirk.Name, err)
				} else if note != "" {
					Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ContainElement(note))
				}
			}
		})
	}
})

func isMust(fault specimen.Quirk) bool {
	ledger, _ := suites.Ledger() // the suite's own tests show it to be sound
	return slices.ContainsFunc(ledger.Requirements(cmp.Or(spec.Revision(fault.Revision), spec.V20251125)), func(r spec.Requirement) bool {
		return r.ID == fault.Breaks && r.Level == spec.Must
	})
}
