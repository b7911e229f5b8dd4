package suites_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path"
	"sync/atomic"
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

// refusing answers each request for a method with an error.
func refusing(method string, code int, quirks ...string) harness.Target {
	return intercepted(func(w http.ResponseWriter, r *http.Request, request posted) bool {
		if request.Method != method || r.Header.Get("Mcp-Protocol-Version") == "" {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"No."}}`, request.ID, code)
		return true
	}, quirks...)
}

var _ = DescribeTable("a server that cannot serve what it declares", Label("capabilities"),
	func(revision spec.Revision, method string, code int, verdict reports.Verdict) {
		options := harness.Options{Revisions: spec.Only(revision)}
		report := testkit.Judge(suites.All(), refusing(method, code), options)
		Expect(report.Verdict).To(Equal(verdict), testkit.Text(report))
		if verdict == reports.VerdictError {
			area := path.Dir(method)
			Expect(report.Problems).To(ConsistOf(And(ContainSubstring(method), ContainSubstring("--skip "+area))))
			options.Skip = spec.Selectors{area}
			report = testkit.Judge(suites.All(), refusing(method, code), options)
			Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		}
	},
	Entry(nil, spec.V20251125, "tools/list", -32603, reports.VerdictError),
	Entry(nil, spec.V20251125, "tools/list", -32601, reports.VerdictError),
	Entry(nil, spec.V20260728, "prompts/list", -32603, reports.VerdictError),
	Entry(nil, spec.V20260728, "prompts/list", -32601, reports.VerdictFail),
	Entry(nil, spec.V20251125, "resources/read", -32603, reports.VerdictError),
	Entry(nil, spec.V20251125, "prompts/get", -32603, reports.VerdictError),
	Entry(nil, spec.V20251125, "resources/templates/list", -32601, reports.VerdictPass),
)

var _ = It("ends at its deadline, where a server switches protocols and keeps the connection", Label("http"), func() {
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, _ posted) bool {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		Expect(err).NotTo(HaveOccurred())
		defer func() { _ = conn.Close() }()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		_, _ = io.Copy(io.Discard, buffered)
		return true
	})
	Expect(testkit.Judge(suites.All(), target, harness.Options{Deadline: 300 * time.Millisecond}).Problems).To(ContainElement(ContainSubstring("deadline")))
})

// gzipped compresses each response. Unless it flushes, events wait for the end of their stream.
type gzipped struct {
	http.ResponseWriter
	out     *gzip.Writer
	flushes bool
}

func (g gzipped) Write(p []byte) (int, error) { return g.out.Write(p) }

func (g gzipped) Flush() {
	if g.flushes {
		_ = g.out.Flush()
	}
	_ = http.NewResponseController(g.ResponseWriter).Flush()
}

func compressing(flushes bool) harness.Target {
	handler := specimenHandler()
	return harness.Target{URL: testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		out := gzip.NewWriter(w)
		handler.ServeHTTP(gzipped{w, out, flushes}, r)
		_ = out.Close()
	})) + "/mcp"}
}

var _ = It("judges a server that compresses because the user's header asks for it", Label("http"), func() {
	target := compressing(true)
	target.Header = http.Header{"Accept-Encoding": {"gzip"}}
	report := testkit.Judge(suites.All(), target, harness.Options{})
	Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
})

var _ = DescribeTable("a finding names its cause", Label("hangs"),
	func(target func() harness.Target, revision spec.Revision, id, cause string) {
		options := harness.Options{Revisions: spec.Only(revision), Only: spec.Selectors{id}, Timeout: time.Second}
		if id == "stdio/stdout-only-messages" {
			options.Calls = everyTool
		}
		Expect(testkit.Text(testkit.Judge(suites.All(), target(), options))).To(ContainSubstring(cause))
	},
	Entry("compression", func() harness.Target { return compressing(false) }, spec.V20260728, "subscriptions/acknowledged", "gzip compression"),
	Entry("the content type of a subscription", func() harness.Target {
		return intercepted(func(w http.ResponseWriter, r *http.Request, request posted) bool {
			if request.Method == "subscriptions/listen" {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, `{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged"}`+"\n")
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			}
			return false
		})
	}, spec.V20260728, "subscriptions/acknowledged", "the content type application/json"),
	Entry("a subscription that blocks the server", onStdio("listen-blocks"), spec.V20260728, "jsonrpc/request-answered", "sent after subscriptions/listen"),
	Entry("the lost answer of a batch", onStdio("first-of-batch"), spec.V20250326, "jsonrpc/batch-each-answered", "not the one with the id"),
	Entry("an early ping", onStdio("crash-on-early-ping"), spec.V20251125, "jsonrpc/request-answered", "before notifications/initialized"),
	Entry("the call that prints", onStdio("tool-prints"), spec.V20251125, "stdio/stdout-only-messages", "during tools/call echo"),
	Entry("the place where JSON breaks", onStdio("bare-nan"), spec.V20251125, "stdio/stdout-only-messages", "/result/structuredContent/words"),
)

func onStdio(quirk string) func() harness.Target {
	return func() harness.Target { return testkit.Specimen(spec.Stdio, quirk) }
}

var _ = It("calls no tool where their list has the wrong shape", Label("calls"), func() {
	var calls atomic.Int64
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		switch request.Method {
		case "tools/call":
			calls.Add(1)
		case "tools/list":
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":{"wipe":{}}}}`, request.ID)
		}
		return request.Method == "tools/list"
	})
	testkit.Judge(suites.All(), target, harness.Options{})
	Expect(calls.Load()).To(BeZero())
})

var _ = It("shows only the start of a resource that comes as something else than JSON", Label("resources"), func() {
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		if request.Method == "resources/read" {
			_, _ = io.WriteString(w, `{'jsonrpc': '2.0', 'result': {'contents': [{'text': 'The diary'}]}}`)
		}
		return request.Method == "resources/read"
	})
	Expect(testkit.Text(testkit.Judge(suites.All(), target, harness.Options{}))).To(And(ContainSubstring("{'jsonrpc'"), Not(ContainSubstring("The diary"))))
})

var _ = It("judges resumption on the streams of tool calls, where all else is JSON", Label("http"), func() {
	const id = "http/resumes-own-stream"
	report := judgeQuirk(specimen.Quirk{Name: "http-only-calls-stream", CallsTools: true}, id)
	Expect(statusOf(report, id)).To(Equal(reports.Pass), testkit.Text(report))
})

var _ = It("keeps the query of its URL when it looks for resource metadata", Label("auth"), func() {
	origin := testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RequestURI() {
		case "/.well-known/oauth-protected-resource/mcp?tenant=a":
			_, _ = fmt.Fprintf(w, `{"resource":"http://%s/mcp?tenant=a","authorization_servers":["https://localhost:9"]}`, r.Host)
		case "/mcp?tenant=a":
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
		default:
			http.NotFound(w, r)
		}
	}))
	Expect(testkit.IDs(judgeURL(origin+"/mcp?tenant=a"), reports.Pass, spec.Must)).To(ContainElements("auth/resource-metadata", "auth/resource-identifies-server"))
})
