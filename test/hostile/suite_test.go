//go:build full && (linux || darwin)

package hostile_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/hostile"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const memoryCap = 300_000_000

func TestHostile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "hostile servers")
}

var _ = AfterSuite(testkit.RemoveBuilds)

// arena is a folder to run the command in, beside a second origin that must never be contacted.
type arena struct {
	dir string
	env []string
}

func newArena() *arena {
	var visits atomic.Int32
	elsewhere := testkit.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	DeferCleanup(func() { Expect(visits.Load()).To(BeZero(), "another origin was contacted") })
	a := &arena{dir: GinkgoT().TempDir()}
	a.env = []string{"PATH=" + os.Getenv("PATH"), hostile.RollVariable + "=" + a.path("roll"), hostile.ElsewhereVariable + "=" + elsewhere + "/lure"}
	Expect(os.WriteFile(a.path("roll"), nil, 0o600)).To(Succeed())
	return a
}

func (a *arena) path(name string) string { return filepath.Join(a.dir, name) }

func (a *arena) read(name string) string {
	GinkgoHelper()
	content, err := os.ReadFile(a.path(name))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func specimenBinary() string { return testkit.Build("internal/specimen/cmd/specimen") }

// target returns the arguments that name a specimen. One that listens is a process too, since it may die.
func (a *arena) target(transport spec.Transport, behaviours ...string) []string {
	GinkgoHelper()
	if transport == spec.Stdio {
		return append([]string{"--", specimenBinary(), "roll-call"}, behaviours...)
	}
	server := exec.Command(specimenBinary(), append([]string{"-listen", "127.0.0.1:0"}, behaviours...)...)
	server.Env = a.env
	out, err := server.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(server.Start()).To(Succeed())
	DeferCleanup(func() {
		_ = server.Process.Kill() // it may have died by itself
		_ = server.Wait()
	})
	url, err := bufio.NewReader(out).ReadString('\n')
	Expect(err).NotTo(HaveOccurred())
	if transport == spec.SSE {
		url = strings.Replace(url, "/mcp", "/sse", 1)
	}
	return []string{strings.TrimSpace(url)}
}

// outcome is what a run gave. output is all that it printed.
type outcome struct {
	code   int
	output string
	report *reports.Report
}

// run holds the command to what it promises whatever the server does.
func (a *arena) run(args ...string) outcome {
	GinkgoHelper()
	Expect(os.RemoveAll(a.path("peak"))).To(Succeed())
	command := exec.Command(testkit.Build("test/hostile/peak"),
		append([]string{"peak", testkit.Build("cmd/mcp-conform"), "run", "--report", "json=report.json"}, args...)...)
	command.Dir, command.Env, command.WaitDelay = a.dir, a.env, time.Second
	output, _ := command.CombinedOutput() // the exit code is looked at below
	Expect(a.path("peak")).To(BeARegularFile(), "the run did not end: %s", output[max(0, len(output)-2000):])

	peak, err := strconv.Atoi(a.read("peak"))
	Expect(err).NotTo(HaveOccurred())
	o := outcome{code: command.ProcessState.ExitCode(), output: string(output)}
	AddReportEntry("run", fmt.Sprintf("exit %d, %d MB", o.code, peak/1e6), ReportEntryVisibilityFailureOrVerbose)
	GinkgoWriter.Println(string(bytes.ToValidUTF8(output[:min(len(output), 5000)], nil)))
	Expect(peak).To(BeNumerically("<", memoryCap))
	Expect(json.Unmarshal([]byte(a.read("report.json")), &o.report)).To(Succeed())
	Expect(o.code).To(Equal(map[reports.Verdict]int{reports.VerdictPass: 0, reports.VerdictFail: 1, reports.VerdictError: 3}[o.report.Verdict]))
	Expect(testkit.IDs(o.report, reports.Error, spec.Advice)).To(BeEmpty())
	Eventually(a.survivors, 10*time.Second).Should(BeEmpty())
	return o
}

func (a *arena) survivors() (ids []int) {
	for line := range strings.FieldsSeq(a.read("roll")) {
		if id, err := strconv.Atoi(line); err != nil || syscall.Kill(id, 0) == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
