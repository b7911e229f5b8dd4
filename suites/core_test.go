package suites_test

import (
	"net/http"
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

var _ = It("fails no server for an exit that a cancellation causes only at times", Label("cancellation"), func() {
	const id = "cancellation/race-harmless"
	// The fault lasts through discovery and two tries, which a retry alone would take for proof.
	script := `echo >>launches; if [ $(wc -l <launches) -le 4 ]; then exec "$0" cancel-crashes; fi; exec "$0"`
	target := harness.Target{Command: []string{"sh", "-c", script, testkit.Specimen(spec.Stdio).Command[0]}, Dir: GinkgoT().TempDir()}
	report := testkit.Judge(suites.All(), target, harness.Options{Revisions: spec.Only(spec.V20251125), Skip: without(checkedIDs(), []string{id})})
	Expect(report.Runs[0].Connections).To(BeNumerically(">=", 3))
	Expect(testkit.Result(report, id).Status).To(Equal(reports.Pass), testkit.Text(report))
})

var _ = It("names a body that is shorter than its Content-Length", Label("lifecycle"), func() {
	target := intercepted(func(w http.ResponseWriter, r *http.Request, _ posted) bool {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte(`{"jsonrpc":`))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		return true
	})
	report := testkit.Judge(suites.All(), target, harness.Options{StartupTimeout: time.Second})
	Expect(report.Problems).To(ContainElement(ContainSubstring("Content-Length")))
})

// In a whole run, earlier scenarios hide what these show.
var _ = Describe("a scenario that runs alone", Label("lifecycle"), func() {
	It("does not blame the version for a refusal that every initialize gets", func() {
		const id = "lifecycle/offered-version-accepted"
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, "one-session-ever"), harness.Options{Only: []string{id}})
		Expect(testkit.Result(report, id).Status).To(Equal(reports.Untested), testkit.Text(report))
	})

	It("settles the era of a process before it sends a notification", func() {
		ids := []string{"jsonrpc/notification-unanswered", "stateless/reserved-error-codes"}
		options := harness.Options{Revisions: spec.Stateless(), Skip: without(checkedIDs(), ids)}
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.Stdio, "era-by-opening"), options)
		Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(BeEmpty(), testkit.Text(report))
		Expect(testkit.Result(report, ids[0]).Status).To(Equal(reports.Pass))
	})
})

var _ = It("names a server with one session for life as the cause of no verdict", Label("compat"), func() {
	report := judgeQuirk(specimen.Quirk{Name: "one-session-ever", Revision: "2025-06-18"})
	Expect(report.Problems).To(ConsistOf(ContainSubstring("one session for as long as it runs")))
	Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ConsistOf("compat/second-client"))
})

var _ = DescribeTable("a fault in every answer is one finding", Label("jsonrpc"), func(quirk specimen.Quirk, id string) {
	report := judgeQuirk(quirk)
	Expect(testkit.IDs(report, reports.Fail, spec.Should)).To(ConsistOf(id), testkit.Text(report))
},
	Entry("in its id", specimen.Quirk{Name: "id-always-zero", Transport: "stdio"}, "jsonrpc/id-echoed"),
	Entry("in its code", specimen.Quirk{Name: "quoted-error-codes"}, "jsonrpc/error-object"),
)

var _ = DescribeTable("one cause gives one failure, in each run, for a server that", Label("jsonrpc"), func(quirk specimen.Quirk, id string) {
	report := judgeQuirk(quirk)
	Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ConsistOf(id), testkit.Text(report))
	Expect(report.Problems).To(BeEmpty())
	Expect(report.Verdict).NotTo(Equal(reports.VerdictError), testkit.Text(report))
},
	Entry("sends its answers to all clients", specimen.Quirk{Name: "sse-broadcasts", Transport: "sse"}, "jsonrpc/one-answer"),
	Entry("has blank lines around its banner", specimen.Quirk{Name: "banner-of-npm", Transport: "stdio"}, "stdio/stdout-only-messages"),
	Entry("dies on a request without an id", specimen.Quirk{Name: "crash-on-idless-ping", Transport: "stdio"}, "jsonrpc/missing-id-survived"),
)

var _ = It("gives a watcher the same status whichever results are selected", Label("jsonrpc"), func() {
	const id = "jsonrpc/request-answered"
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		if request.Method == "conform/no-such-method" {
			http.Error(w, "Not handled", http.StatusBadRequest)
		}
		return request.Method == "conform/no-such-method"
	}, "handshake-only")
	for _, options := range []harness.Options{{}, {Only: spec.Selectors{id}}, {Skip: spec.Selectors{"jsonrpc/unknown-method"}}} {
		Expect(testkit.Result(testkit.Judge(suites.All(), target, options), id).Status).To(Equal(reports.Pass))
	}
})

var _ = It("has one finding for a server that turns away every request after its handshake", Label("lifecycle"), func() {
	target := intercepted(func(w http.ResponseWriter, r *http.Request, _ posted) bool {
		if r.Header.Get("Mcp-Protocol-Version") != "" {
			http.Error(w, "Unsupported version", http.StatusBadRequest)
		}
		return r.Header.Get("Mcp-Protocol-Version") != ""
	}, "handshake-only")
	report := testkit.Judge(suites.All(), target, harness.Options{})
	Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ConsistOf("jsonrpc/request-answered"), testkit.Text(report))
	Expect(testkit.Text(report)).To(And(ContainSubstring("turned every request away"), ContainSubstring("Unsupported version")))
})

var _ = It("shows a hang to the watcher where --only leaves out the check that met it", Label("jsonrpc", "hangs"), func() {
	const id = "jsonrpc/request-answered"
	target := intercepted(func(_ http.ResponseWriter, r *http.Request, request posted) bool {
		if request.Method == "conform/no-such-method" {
			<-r.Context().Done()
		}
		return false
	}, "handshake-only")
	report := testkit.Judge(suites.All(), target, harness.Options{Only: spec.Selectors{id}, Timeout: time.Second})
	Expect(testkit.Result(report, id).Status).To(Equal(reports.Fail))
})

var _ = It("does not hold a fault in another revision against the one that was named", Label("lifecycle"), func() {
	const id = "lifecycle/initialize-result"
	status := func(revision string) reports.Status {
		return testkit.Result(judgeQuirk(specimen.Quirk{Name: "newest-without-version", Revision: revision}, id), id).Status
	}
	Expect(status("2025-11-25")).To(Equal(reports.Fail))
	Expect(status("2025-06-18")).To(Equal(reports.Pass))
})
