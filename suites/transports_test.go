package suites_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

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

func specimenHandler(quirks ...string) http.Handler {
	GinkgoHelper()
	server, err := faults.New(quirks...)
	Expect(err).NotTo(HaveOccurred())
	return server.Handler()
}

// bystander serves another origin, and fails the spec if anything reaches it.
func bystander() string {
	var visits atomic.Int64
	DeferCleanup(func() { Expect(visits.Load()).To(BeZero(), "another origin was contacted") })
	return testkit.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
}

func judgeURL(url string, only ...string) *reports.Report {
	GinkgoHelper()
	return testkit.Judge(suites.All(), harness.Target{URL: url}, harness.Options{Only: only})
}

func statusOf(report *reports.Report, id string) reports.Status {
	GinkgoHelper()
	return testkit.Result(report, id).Status
}

// caseSensitive is a listener whose server misses Mcp-Method in capitals.
type caseSensitive struct{ net.Listener }

type caseSensitiveConn struct{ net.Conn }

func (l caseSensitive) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return caseSensitiveConn{conn}, err
}

func (c caseSensitiveConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("MCP-METHOD:"), []byte("Not-Looked:")))
	return n, err
}

var _ = Describe("a run over HTTP", Label("transports"), func() {
	It("ends every session that it opens", func() {
		var open sync.Map
		var opened atomic.Int64
		handler := specimenHandler()
		origin := testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handler.ServeHTTP(w, r)
			if id := w.Header().Get("Mcp-Session-Id"); id != "" {
				opened.Add(1)
				open.LoadOrStore(id, true)
			}
			if r.Method == http.MethodDelete && r.Header.Get("Origin") == "" {
				open.Store(r.Header.Get("Mcp-Session-Id"), false)
			}
		}))
		Expect(judgeURL(origin + "/mcp").Verdict).To(Equal(reports.VerdictPass))
		Expect(opened.Load()).To(BeNumerically(">", 5))
		for id, isOpen := range open.Range {
			Expect(isOpen).To(BeFalse(), "the session %s was left open", id)
		}
	})

	It("only notes a foreign Origin that a server off loopback serves", func() {
		// The unspecified address leads to the specimen's own socket, under a name that is not loopback.
		url := strings.Replace(testkit.Specimen(spec.HTTP, "http-any-origin").URL, "127.0.0.1", "0.0.0.0", 1)
		report := judgeURL(url, "http/origin-*")
		Expect(statusOf(report, "http/origin-checked")).To(Equal(reports.Skip))
		Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ConsistOf("http/origin-allowlist"))
	})

	It("fails a server that reads header names with case", func() {
		server := httptest.NewUnstartedServer(specimenHandler("stateless-only"))
		server.Listener = caseSensitive{server.Listener}
		server.Start()
		DeferCleanup(server.Close)
		result := testkit.Result(judgeURL(server.URL+"/mcp", "http/header-spellings-accepted"), "http/header-spellings-accepted")
		Expect(result.Status).To(Equal(reports.Fail))
		Expect(result.Subjects).To(ConsistOf(HaveField("Name", "header names in capitals")))
	})

	It("notes a server that has one session for its whole life", func() {
		var spent atomic.Bool
		report := judgeURL(testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if spent.Swap(true) {
				w.WriteHeader(http.StatusBadRequest)
				_, _ = fmt.Fprint(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Server already initialized"}}`)
				return
			}
			_, _ = fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"once","version":"1"}}}`)
		})), "compat/second-client")
		Expect(statusOf(report, "compat/second-client")).To(Equal(reports.Fail), testkit.Text(report))
	})

	It("gives no verdict where a stream is to be resumed later than the timeout allows", func() {
		report := judgeURL(testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprint(w, "id: 1\nretry: 3600000\ndata:\n\n")
		})))
		Expect(report.Verdict).To(Equal(reports.VerdictError))
		Expect(report.Problems).To(ConsistOf(ContainSubstring("raise --timeout")))
	})

	It("follows no redirect to another origin", func() {
		elsewhere := bystander()
		report := judgeURL(testkit.Serve(http.RedirectHandler(elsewhere+"/mcp", http.StatusTemporaryRedirect)))
		Expect(report.Verdict).To(Equal(reports.VerdictError))
		Expect(report.Problems).To(ConsistOf(ContainSubstring("redirects to another origin, " + elsewhere)))
	})
})

var _ = Describe("an HTTP+SSE server", Label("transports"), func() {
	It("is not posted to at an endpoint on another origin", func() {
		elsewhere := bystander()
		report := judgeURL(testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				w.WriteHeader(http.StatusMethodNotAllowed)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprintf(w, "event: endpoint\ndata: %s/messages\n\n", elsewhere)
		})))
		Expect(statusOf(report, "sse/endpoint-event")).To(Equal(reports.Untested))
		Expect(report.Verdict).To(Equal(reports.VerdictError))
		Expect(report.Problems).To(ConsistOf(ContainSubstring("another origin")))
	})

	It("has its relative endpoint read against the URL that it redirects to", func() {
		mux := http.NewServeMux()
		mux.Handle("/", specimenHandler("sse-relative-endpoint"))
		mux.Handle("/old/sse", http.RedirectHandler("/sse", http.StatusTemporaryRedirect))
		report := judgeURL(testkit.Serve(mux)+"/old/sse", "jsonrpc/unknown-method-code")
		Expect(report.Runs).To(ConsistOf(HaveField("Transport", spec.SSE)))
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
	})

	It("is not what a Streamable HTTP server is taken for whose POST breaks", func() {
		report := judgeURL(testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				http.Error(w, "Broken", http.StatusInternalServerError)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
		})))
		Expect(report.Verdict).To(Equal(reports.VerdictError))
		Expect(report.Problems).To(ConsistOf(ContainSubstring("HTTP 500")))
	})
})

var _ = Describe("a protected server", Label("transports"), func() {
	withToken := func(transport spec.Transport, token string, quirks ...string) harness.Target {
		target := testkit.Specimen(transport, quirks...)
		target.Header = http.Header{"Authorization": {"Bearer " + token}}
		return target
	}

	for _, transport := range []spec.Transport{spec.HTTP, spec.SSE} {
		It(fmt.Sprintf("is judged whole with its credentials on %s", transport), func() {
			report := testkit.Judge(suites.All(), withToken(transport, specimen.Token, "auth-oauth"), harness.Options{})
			Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(BeEmpty(), testkit.Text(report))
			Expect(testkit.IDs(report, reports.Pass, spec.Must)).To(ContainElements("auth/token-verified", "auth/issuer-matches", "jsonrpc/unknown-method"))
			Expect(report.Verdict).To(Equal(reports.VerdictPass))
		})

		It(fmt.Sprintf("is judged in part without them on %s, and the report says how to pass them", transport), func() {
			report := judgeURL(testkit.Specimen(transport, "auth-oauth").URL)
			Expect(report.Runs).To(ConsistOf(HaveField("Transport", transport)))
			Expect(testkit.IDs(report, reports.Pass, spec.Must)).To(ContainElements("auth/missing-token-401", "auth/resource-identifies-server"))
			Expect(report.Verdict).To(Equal(reports.VerdictError))
			Expect(report.Problems).To(ConsistOf(ContainSubstring("-H 'Authorization: Bearer TOKEN'")))
		})
	}

	It("is said not to take a wrong token", func() {
		report := testkit.Judge(suites.All(), withToken(spec.HTTP, "wrong", "auth-oauth"), harness.Options{})
		Expect(report.Problems).To(ConsistOf(ContainSubstring("did not take the credentials")))
	})

	It("fails no must for the OAuth of 2025-03-26 until its revision is known", func() {
		unknown := judgeURL(testkit.Specimen(spec.HTTP, "auth-first-scheme").URL)
		Expect(testkit.IDs(unknown, reports.Fail, spec.Advice)).To(BeEmpty(), testkit.Text(unknown))
		Expect(testkit.Result(unknown, "auth/resource-metadata").Message).To(ContainSubstring("fits 2025-03-26"))

		known := testkit.Judge(suites.All(), withToken(spec.HTTP, specimen.Token, "auth-first-scheme"), harness.Options{Only: spec.Selectors{"auth"}})
		Expect(testkit.IDs(known, reports.Fail, spec.Advice)).To(ConsistOf("auth/resource-metadata"))
	})

	It("is held to the resource metadata that it publishes, though its revision is not known", func() {
		report := judgeURL(testkit.Specimen(spec.HTTP, "auth-both-schemes-other-resource").URL)
		Expect(testkit.IDs(report, reports.Fail, spec.Must)).To(ConsistOf("auth/resource-identifies-server"))
		Expect(report.Verdict).To(Equal(reports.VerdictFail))
	})

	It("gets one warning for an API key, and passes", func() {
		report := testkit.Judge(suites.All(), withToken(spec.HTTP, specimen.Token, "auth-api-key"), harness.Options{})
		Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ConsistOf("auth/uses-oauth"))
		Expect(report.Verdict).To(Equal(reports.VerdictPass))
	})

	It("is judged in the areas that a narrow token reaches", func() {
		report := judgeQuirk(specimen.Quirk{Name: "auth-more-scope"}, "auth/insufficient-scope-challenge", "prompts", "lifecycle")
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		Expect(testkit.Result(report, "auth/insufficient-scope-challenge").Status).To(Equal(reports.Pass), testkit.Text(report))
	})

	It("may serve a list to anybody", func() {
		options := harness.Options{Revisions: spec.Only(spec.V20251125), Only: spec.Selectors{"auth/token-verified"}}
		report := testkit.Judge(suites.All(), withToken(spec.HTTP, specimen.Token, "auth-public-list", "http-no-sessions"), options)
		Expect(testkit.Result(report, "auth/token-verified").Status).To(Equal(reports.Pass), testkit.Text(report))
	})

	It("is found out where only its opening request is open", func() {
		report := testkit.Judge(suites.All(), withToken(spec.HTTP, specimen.Token, "auth-open-greeting"), harness.Options{Only: spec.Selectors{"auth/token-verified"}})
		Expect(report.Runs).To(HaveLen(2))
		Expect(report.Runs).To(HaveEach(HaveField("Results", ConsistOf(HaveField("Status", reports.Pass)))))
	})

	It("leaves metadata and authorization servers on another origin untested", func() {
		elsewhere := bystander()
		for pointer, untested := range map[string]string{elsewhere + "/metadata": "auth/resource-metadata", "/metadata": "auth/issuer-matches"} {
			report := judgeURL(testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/metadata" {
					w.Header().Set("Content-Type", "application/json")
					_, _ = fmt.Fprintf(w, `{"resource":"http://%s","authorization_servers":[%q]}`, r.Host, elsewhere)
					return
				}
				w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata=%q`, pointer))
				w.WriteHeader(http.StatusUnauthorized)
			})))
			Expect(statusOf(report, untested)).To(Equal(reports.Untested))
			Expect(testkit.Result(report, untested).Message).To(ContainSubstring("another origin"))
			Expect(testkit.IDs(report, reports.Fail, spec.Must)).To(BeEmpty())
		}
	})
})

var _ = Describe("an open server", Label("transports"), func() {
	It("has every requirement on authorization skipped", func() {
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP), harness.Options{Only: spec.Selectors{"auth"}, Calls: everyTool})
		Expect(report.Runs).To(HaveEach(HaveField("Results", HaveEach(HaveField("Status", reports.Skip)))))
	})
})
