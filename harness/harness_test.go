package harness_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestHarness(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "harness")
}

var _ = AfterSuite(testkit.RemoveBuilds)

// must returns a check whose scenario is run.
func must(id string, run func(*harness.Conn)) *harness.Check {
	return &harness.Check{ID: id, Level: spec.Must, Run: run}
}

var alive = must("test/alive", func(c *harness.Conn) { c.Expect(c.Probe()).To(harness.BeAResult()) })

// judgeHandshake runs checks on a specimen that has one era, so that the report has one run.
func judgeHandshake(options harness.Options, checks ...*harness.Check) *reports.Report {
	GinkgoHelper()
	return testkit.Judge(harness.Parts(checks...), testkit.Specimen(spec.HTTP, "handshake-only"), options)
}

func statuses(report *reports.Report) map[string]reports.Status {
	all := map[string]reports.Status{}
	for run, result := range report.Results() {
		all[result.ID+" in "+string(run.Revision)] = result.Status
	}
	return all
}
