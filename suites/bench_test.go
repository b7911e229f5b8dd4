package suites_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/suites"
)

// BenchmarkRun is for profiles. The specimen shares the process, so focus on the harness and the suites.
func BenchmarkRun(b *testing.B) {
	ledger, err := suites.Ledger()
	if err != nil {
		b.Fatal(err)
	}
	for _, tools := range []int{0, 1000, 10_000} {
		b.Run(fmt.Sprint(tools, "-more-tools"), func(b *testing.B) {
			server, err := faults.New()
			if err != nil {
				b.Fatal(err)
			}
			server.AddTools(tools)
			web := httptest.NewServer(server.Handler())
			defer web.Close()
			for b.Loop() {
				report, err := harness.Run(b.Context(), ledger, harness.Target{URL: web.URL + "/mcp"}, harness.Options{})
				if err != nil || report.Verdict != reports.VerdictPass {
					b.Fatal("the run did not pass: ", err)
				}
			}
		})
	}
}
