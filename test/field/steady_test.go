//go:build field

package field_test

import (
	"fmt"
	"os"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// describeSteadiness repeats a default run as often as MCP_FIELD_REPEAT says, with the default jobs and with one in turn.
func describeSteadiness(name string, start func() harness.Target) bool {
	return It(name+" gets the same statuses on every run", Label("steady"), func() {
		runs, _ := strconv.Atoi(os.Getenv("MCP_FIELD_REPEAT"))
		if runs < 2 {
			Skip("MCP_FIELD_REPEAT does not ask for two runs or more")
		}
		target, first := start(), map[string]reports.Result{}
		for i := range runs {
			report := testkit.Judge(suites.All(), target, harness.Options{Jobs: i % 2})
			Expect(report.Verdict).NotTo(Equal(reports.VerdictError), testkit.Text(report))
			if i == 0 {
				keep(name+" by default", report)
			}
			for run, result := range report.Results() {
				key := fmt.Sprint(result.ID, " in ", run.Revision)
				if i == 0 {
					first[key] = *result
				}
				Expect(result.Status).To(Equal(first[key].Status), "%s, run %d: %s\nrun 1: %s", key, i+1, result.Message, first[key].Message)
			}
		}
	})
}

var _ = func() bool {
	for _, transport := range spec.Transports() {
		describeSteadiness("the specimen on "+string(transport), func() harness.Target { return testkit.Specimen(transport) })
	}
	return true
}()
