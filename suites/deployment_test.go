package suites_test

import (
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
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

var _ = It("does not show the status of the HTTP+SSE stream as that of a POST", Label("jsonrpc"), func() {
	const id = "jsonrpc/unknown-method"
	result := testkit.Result(judgeQuirk(specimen.Quirk{Name: "accept-any-method", Transport: "sse"}, id), id)
	Expect(result.Evidence).To(HaveExactElements(HaveField("HTTP", HavePrefix("POST")), HaveField("HTTP", "200 OK (the stream of a GET)")))
})

var _ = It("sends nothing more on a connection that it has asked to close", Label("http"), func() {
	var mu sync.Mutex
	var closing, reused int
	target := intercepted(func(w http.ResponseWriter, r *http.Request, request posted) bool {
		mu.Lock()
		defer mu.Unlock()
		if !r.Close {
			return false
		}
		// As some servers on Node.js do, it answers that the connection stays open.
		conn, buffered, err := http.NewResponseController(w).Hijack()
		Expect(err).NotTo(HaveOccurred())
		defer func() { _ = conn.Close() }()
		closing++
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":"No."}}`, request.ID)
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		if _, err := buffered.ReadByte(); err == nil {
			reused++
		}
		return true
	})
	options := harness.Options{Revisions: spec.Stateless(), Only: spec.Selectors{"capabilities/same-on-every-connection"}, Jobs: 1}
	testkit.Judge(suites.All(), target, options)
	mu.Lock()
	defer mu.Unlock()
	Expect(closing).NotTo(BeZero())
	Expect(reused).To(BeZero())
})

var _ = DescribeTable("a launcher that exits at once is not taken for the server", Label("stdio", "hangs"), func(quirks string, status reports.Status) {
	if runtime.GOOS == "windows" {
		Skip("It takes sh.")
	}
	const id = "stdio/exits-on-end-of-input"
	target := harness.Target{Command: []string{"sh", "-c", `exec 3<&0; "$0" ` + quirks + " <&3 &", testkit.Specimen(spec.Stdio).Command[0]}}
	report := testkit.Judge(suites.All(), target, harness.Options{Revisions: spec.Stateless(), Only: spec.Selectors{id}, Timeout: 2 * time.Second})
	Expect(testkit.Result(report, id).Status).To(Equal(status), testkit.Text(report))
},
	Entry("if that exits", "", reports.Pass),
	Entry("if that stays", "outlive-stdin-stateless", reports.Fail),
)

var _ = DescribeTable("a watcher does not pass on discovery alone, where the token expires after it", Label("auth"), func(path string, opens func(*http.Request) bool) {
	server, err := faults.New("handshake-only")
	Expect(err).NotTo(HaveOccurred())
	handler := server.Handler()
	var opened atomic.Bool
	url := testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if opens(r) && opened.Swap(true) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	const id = "schema/message-valid"
	report := testkit.Judge(suites.All(), harness.Target{URL: url + path}, harness.Options{Only: spec.Selectors{id}})
	Expect(testkit.Result(report, id).Cause).To(Equal(reports.Unauthorized), testkit.Text(report))
	Expect(report.Verdict).To(Equal(reports.VerdictError))
},
	Entry("over HTTP+SSE", "/sse", func(r *http.Request) bool { return r.Method == http.MethodGet }),
	Entry("over Streamable HTTP", "/mcp", func(r *http.Request) bool { return r.Header.Get("Mcp-Session-Id") == "" }),
)

var _ = DescribeTable("a 401 for tools/call alone", Label("auth"), func(options harness.Options, verdict reports.Verdict) {
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		if request.Method == "tools/call" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return request.Method == "tools/call"
	}, "prompts-and-resources-ask")
	options.Revisions = spec.Stateless()
	report := testkit.Judge(suites.All(), target, options)
	Expect(report.Verdict).To(Equal(verdict), testkit.Text(report))
},
	Entry("costs a watcher's verdict", harness.Options{Only: spec.Selectors{"schema/message-valid"}, Calls: everyTool}, reports.VerdictError),
	Entry("does not where those calls are skipped", harness.Options{Only: spec.Selectors{"schema/message-valid"}, Skip: spec.Selectors{"tools", "http"}}, reports.VerdictPass),
	Entry("does not cost that of a scenario that also watches", harness.Options{Only: spec.Selectors{"mrtr/abandoned-round-harmless"}}, reports.VerdictPass),
	Entry("nor that of a scenario that a watcher helps to judge", harness.Options{Only: spec.Selectors{"subscriptions/acknowledged"}}, reports.VerdictPass),
)

var _ = It("takes no slow 429 for a refusal of a large id", func() {
	const id, timeout = "jsonrpc/large-id", 2 * time.Second
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		if string(request.ID) != "9007199254740993" {
			return false
		}
		time.Sleep(timeout/5 + 50*time.Millisecond) // past the wait for a status
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = w.Write([]byte(`{"jsonrpc":"2.0","id":9007199254740993,"error":{"code":-32000,"message":"Slow down"}}`))
		return true
	})
	report := testkit.Judge(suites.All(), target, harness.Options{Revisions: spec.Stateless(), Only: spec.Selectors{id}, Timeout: timeout})
	Expect(testkit.Result(report, id).Status).To(Equal(reports.Untested), testkit.Text(report))
})

var _ = It("holds a banner on the first launch against the older revision that the server then offers", Label("stdio"), func() {
	if runtime.GOOS == "windows" {
		Skip("It takes sh.")
	}
	const id = "stdio/stdout-only-messages"
	script := `[ -e launched ] || echo Installing; : >launched; exec "$0" one-revision`
	target := harness.Target{Command: []string{"sh", "-c", script, testkit.Specimen(spec.Stdio).Command[0]}, Dir: GinkgoT().TempDir()}
	report := testkit.Judge(suites.All(), target, harness.Options{Revisions: spec.Only(spec.V20250618), Only: spec.Selectors{id}})
	Expect(testkit.Result(report, id).Status).To(Equal(reports.Fail))
})
