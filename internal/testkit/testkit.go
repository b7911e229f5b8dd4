// Package testkit helps the project's own tests to start specimens and read reports.
package testkit

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const module = "github.com/mcp-conform/mcp-conform/"

var (
	binDir = sync.OnceValues(func() (string, error) { return os.MkdirTemp("", "mcp-conform-test-") })
	built  sync.Map
)

// Build compiles one of the module's commands, or any other by its full path, once for each test process.
func Build(pkg string) string {
	ginkgo.GinkgoHelper()
	binary, err := build(pkg)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return binary
}

func build(pkg string) (string, error) {
	if !strings.Contains(pkg, ".") {
		pkg = module + pkg
	}
	once, _ := built.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		dir, err := binDir()
		if err != nil {
			return "", err
		}
		binary := filepath.Join(dir, filepath.Base(pkg)+".exe") // Windows needs the suffix, and nothing else minds it
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, pkg).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return binary, nil
	}))
	return once.(func() (string, error))()
}

// RemoveBuilds deletes what [Build] made. A test binary calls it when it ends.
func RemoveBuilds() {
	if dir, err := binDir(); err == nil {
		_ = os.RemoveAll(dir) // it is in the temporary directory
	}
}

// Specimen returns a specimen with the quirks as a target, for the length of the running spec.
func Specimen(transport spec.Transport, quirks ...string) harness.Target {
	ginkgo.GinkgoHelper()
	target, stop, err := startSpecimen(transport, quirks...)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(stop)
	return target
}

func startSpecimen(transport spec.Transport, quirks ...string) (_ harness.Target, stop func(), _ error) {
	if transport == spec.Stdio {
		binary, err := build("internal/specimen/cmd/specimen")
		return harness.Target{Command: append([]string{binary}, quirks...)}, func() {}, err
	}
	server, err := faults.New(quirks...)
	if err != nil {
		return harness.Target{}, nil, err
	}
	origin, stop := serve(server.Handler())
	return harness.Target{URL: origin + map[spec.Transport]string{spec.HTTP: "/mcp", spec.SSE: "/sse"}[transport]}, stop, nil
}

// Serve serves a handler on loopback for the length of the running spec, and returns its origin.
func Serve(handler http.Handler) string {
	origin, stop := serve(handler)
	ginkgo.DeferCleanup(stop)
	return origin
}

func serve(handler http.Handler) (origin string, stop func()) {
	server := httptest.NewServer(handler)
	return server.URL, func() {
		server.CloseClientConnections()
		server.Close()
	}
}

// Judge runs checks against a target.
func Judge(checks []harness.Part, target harness.Target, options harness.Options) *reports.Report {
	ginkgo.GinkgoHelper()
	ledger, err := harness.NewLedger(checks...)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	report, err := harness.Run(ginkgo.GinkgoT().Context(), ledger, target, options)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return report
}

// Result returns the first result with the id, and fails the spec if there is none.
func Result(report *reports.Report, id string) reports.Result {
	ginkgo.GinkgoHelper()
	for _, result := range report.Results() {
		if result.ID == id {
			return *result
		}
	}
	ginkgo.Fail(fmt.Sprintf("the report has no result for %s:\n%s", id, Text(report)))
	return reports.Result{}
}

// IDs lists the results that have the status and at least the level, each once.
func IDs(report *reports.Report, status reports.Status, level spec.Level) []string {
	ids, seen := []string{}, map[string]bool{}
	for _, result := range report.Results() {
		if result.Status == status && result.Level.AtLeast(level) && !seen[result.ID] {
			ids, seen[result.ID] = append(ids, result.ID), true
		}
	}
	return ids
}

// Text renders a report for the message of a failed assertion.
func Text(report *reports.Report) string {
	var out strings.Builder
	_ = report.Write(&out, reports.Text, reports.Style{}) // a builder takes everything
	return out.String()
}
