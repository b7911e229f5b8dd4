//go:build field

package field_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
	"github.com/mcp-conform/mcp-conform/test/field"
)

func TestField(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "field")
}

var _ = AfterSuite(testkit.RemoveBuilds)

// server is a real server, and what it is known to get wrong.
type server struct {
	name   string
	start  func() harness.Target
	speaks []spec.Revision
	calls  harness.Calls
	breaks []violation
	// exercises lists requirements that have to be judged on it, one way or the other, in every revision that has them.
	exercises []string
}

// violation is a failed must that was read against the specification.
type violation struct {
	id        string
	revisions []spec.Revision
	// section makes it a violation, and what says how the server breaks it.
	section spec.Section
	what    string
	// racy is set where the server breaks it only on some runs.
	racy bool
}

// in gives the revisions that show a violation.
func (v violation) in(revisions ...spec.Revision) violation {
	v.revisions = revisions
	return v
}

func describe(servers ...server) bool {
	for _, s := range servers {
		describeSteadiness(s.name, s.start)
		It(s.name+" breaks exactly the musts that it is known to", labelsOf(s.name), func() {
			target := s.start()
			report := testkit.Judge(suites.All(), target, harness.Options{AllRevisions: true, Calls: s.calls, NoVariations: true})
			Expect(useWithClient(target, slices.Max(s.speaks), 30*time.Second)).To(Succeed())
			keep(s.name, report)
			Expect(report.Problems).To(BeEmpty())
			Expect(report.Reasons).To(BeEmpty(), testkit.Text(report))
			Expect(report.Runs[0].Server.Revisions).To(Equal(s.speaks))

			var failed, expected []string
			for run, result := range report.Results() {
				if result.Status == reports.Fail && result.Level == spec.Must {
					failed = append(failed, fmt.Sprint(result.ID, " in ", run.Revision))
				}
				if slices.Contains(s.exercises, result.ID) {
					Expect(result.Examined).NotTo(BeZero(), "%s in %s: %s", result.ID, run.Revision, result.Message)
				}
				for _, subject := range result.Subjects {
					Expect(subject.Message).NotTo(ContainSubstring(noArguments), "%s in %s", subject.Name, run.Revision)
				}
			}
			for _, v := range s.breaks {
				Expect(v.section).NotTo(BeEmpty())
				Expect(v.what).NotTo(BeEmpty())
				for _, revision := range v.revisions {
					if finding := fmt.Sprint(v.id, " in ", revision); !v.racy || slices.Contains(failed, finding) {
						expected = append(expected, finding)
					}
				}
			}
			Expect(failed).To(ConsistOf(expected), testkit.Text(report))
			holdToTable(s.name, report)
		})
	}
	return true
}

// noArguments is part of what is said of a tool whose schema the generator cannot satisfy.
const noArguments = "The tool was not called"

// keep saves a report where MCP_FIELD_REPORTS names a folder.
func keep(name string, report *reports.Report) {
	if dir := os.Getenv("MCP_FIELD_REPORTS"); dir != "" {
		var out strings.Builder
		Expect(report.Write(&out, reports.JSON, reports.Style{})).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, strings.ReplaceAll(name, " ", "-")+".json"), []byte(out.String()), 0o644)).To(Succeed())
	}
}

// launch describes a process. In its arguments and environment, PORT stands for a free port on loopback.
type launch struct {
	args, env []string
	path      string // of the endpoint; /mcp by default
}

func (l launch) onStdio() harness.Target {
	return harness.Target{Command: field.Isolated(slices.Concat(l.env, l.args)...)}
}

// overHTTP starts the server for the length of the running spec.
func (l launch) overHTTP() harness.Target {
	GinkgoHelper()
	url, stop, err := field.Serve(cmp.Or(l.path, "/mcp"), slices.Concat(l.env, l.args)...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(stop)
	return harness.Target{URL: url}
}

var (
	readOnly  = harness.Calls{Tools: harness.ReadOnlyTools}
	everyTool = harness.Calls{Tools: harness.AllTools}
)
