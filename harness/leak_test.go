package harness_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

var _ = Describe("a run leaves no goroutine", func() {
	for _, transport := range spec.Transports() {
		DescribeTable("on "+string(transport),
			func(scenarios int, verdict reports.Verdict) {
				target := testkit.Specimen(transport)
				ledger, err := suites.Ledger()
				Expect(err).NotTo(HaveOccurred())
				ctx, interrupt := context.WithCancel(context.Background())
				defer interrupt()
				// The specimen's own goroutines end with its connections, so those must be closed too. regexp2 keeps a clock for the process.
				others := []goleak.Option{goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock")}

				report, err := harness.Run(ctx, ledger, target, harness.Options{Progress: func(_ spec.Revision, done, _ int) {
					if done == scenarios {
						interrupt()
					}
				}})
				Expect(err).NotTo(HaveOccurred())
				Expect(report.Verdict).To(Equal(verdict), testkit.Text(report))
				Eventually(func() error { return goleak.Find(others...) }, "10s").Should(Succeed())
			},
			Entry("when it is through", -1, reports.VerdictPass),
			Entry("when it is interrupted", 3, reports.VerdictError),
		)
	}
})
