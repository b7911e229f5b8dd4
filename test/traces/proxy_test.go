package traces_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/recorder"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// proxied is a server behind a recorder.
type proxied struct {
	direct, url, trace string
	// stop ends the recording, and returns it.
	stop func() string
}

func proxyTo(t testing.TB, handler http.Handler, path string, options recorder.Options) proxied {
	server := httptest.NewServer(handler)
	target, _ := url.Parse(server.URL + path)
	options.Trace, options.Failed = filepath.Join(t.TempDir(), "trace.jsonl"), func(err error) { t.Error(err) }
	proxy := recorder.NewProxy(options, target, nil)
	front := httptest.NewServer(proxy)
	stop := func() {
		front.CloseClientConnections()
		front.Close()
		proxy.Close()
		server.CloseClientConnections()
		server.Close()
	}
	t.Cleanup(stop)
	return proxied{target.String(), front.URL + path, options.Trace, func() string {
		stop()
		trace, _ := os.ReadFile(options.Trace)
		return string(trace)
	}}
}

var plainClient = &http.Client{
	Transport:     &http.Transport{DisableCompression: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func post(t testing.TB, url, body string, header http.Header) *http.Response {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(strings.ReplaceAll(body, "@", `"jsonrpc":"2.0",`)))
	if header != nil {
		request.Header, request.Host = header.Clone(), header.Get("Host")
	}
	response, err := plainClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// exchange returns the response with its body read.
func exchange(t testing.TB, url, body string, header http.Header) (http.Header, string) {
	response := post(t, url, body, header)
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return response.Header, response.Status + string(answer)
}

func TestProxyChangesNothing(t *testing.T) {
	g := NewWithT(t)
	p := proxyTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header()["Date"], w.Header()["Content-Type"], w.Header()["X-Twice"] = nil, nil, []string{"a", "b"}
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusTeapot)
		packed := gzip.NewWriter(w)
		_, _ = fmt.Fprint(packed, r.Host, r.RequestURI, r.Header, r.ContentLength, string(body))
		_ = packed.Close()
	}), "/mcp", recorder.Options{})
	header := http.Header{"X-Forwarded-For": {"192.0.2.1"}, "Origin": {"http://localhost:1"}, "Authorization": {"Bearer abcdef123"}, "User-Agent": {""}}
	for _, host := range []string{"", "rebound.example"} {
		header.Set("Host", host)
		wantHeader, want := exchange(t, p.direct+"?a=%zz;b", list, header)
		gotHeader, got := exchange(t, p.url+"?a=%zz;b", list, header)
		g.Expect(got).To(Equal(want))
		g.Expect(gotHeader).To(Equal(wantHeader))
	}
	g.Expect(p.stop()).To(ContainSubstring("rebound.example/mcp"), "the trace has the body unpacked")
}

func TestProxyStreams(t *testing.T) {
	g, gone := NewWithT(t), make(chan struct{})
	p := proxyTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: first\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(gone)
	}), "/mcp", recorder.Options{})
	response := post(t, p.url, list, nil)
	g.Expect(bufio.NewReader(response.Body).ReadString('\n')).To(Equal("data: first\n"))
	g.Expect(os.ReadFile(p.trace)).To(ContainSubstring(`"text":"first"`), "it is written before it is passed on")
	g.Expect(response.Body.Close()).To(Succeed())
	<-gone
}

func TestProxyKeepsRedirectsWithin(t *testing.T) {
	p := proxyTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.Host+"/mcp/", http.StatusTemporaryRedirect)
	}), "/mcp", recorder.Options{})
	header, _ := exchange(t, p.url, list, nil)
	NewWithT(t).Expect(header.Get("Location")).To(Equal(p.url + "/"))
}

func TestProxyMasksSecrets(t *testing.T) {
	g := NewWithT(t)
	p := proxyTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set(spec.HeaderSession, "hush-session-1")
		w.Header().Set("Set-Cookie", "id=hush-cookie-2; Path=/")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":2,"result":{"content":[%q,%q,"hush-session-1"]}}`, r.Header.Get("Authorization"), body)
	}), "/mcp", recorder.Options{})
	arguments := `{"api_key":"hush-argument","pin_token":4815162342,"pass":"hush","password":"content","secret":"application","keyword":"ordinary","max_tokens":100000,"db":"postgres://me:hush-url-3@db/x"}`
	message := `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"count","arguments":` + arguments + `}}`
	request, _ := http.NewRequest(http.MethodPost, p.url+"?token=hush-query-4", strings.NewReader(message))
	request.Header = http.Header{"Authorization": {"Bearer hush-bearer"}, "Accept": {"application/json"}}
	response, err := plainClient.Do(request)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(io.ReadAll(response.Body)).To(ContainSubstring("hush-bearer"))
	g.Expect(response.Body.Close()).To(Succeed())
	exchange(t, strings.TrimSuffix(p.url, "/mcp")+"/token", "code=hush-code", nil)

	trace := p.stop()
	g.Expect(trace).NotTo(Or(ContainSubstring("hush"), ContainSubstring("4815162342")))
	g.Expect(trace).To(And(ContainSubstring(`\"result\":{\"content\":`), ContainSubstring("100000"), ContainSubstring("ordinary"), ContainSubstring("application/json")))
	g.Expect(judgeFiles(t, spec.ClientSide, p.trace).Problems).To(BeEmpty(), "the messages are still JSON")
}

func TestProxyPassesWhatItCannotRecord(t *testing.T) {
	g, long := NewWithT(t), strings.Repeat("x", 5000)
	for _, sizes := range [][2]string{{long, ""}, {"", long}} {
		p := proxyTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprint(w, len(body), sizes[1])
		}), "/mcp", recorder.Options{MaxMessageSize: 1000})
		_, got := exchange(t, p.url, "{}"+sizes[0], nil)
		g.Expect(got).To(Equal(fmt.Sprint("200 OK", 2+len(sizes[0]), sizes[1])))
		p.stop()
		g.Expect(judgeFiles(t, spec.ServerSide, p.trace).Problems).To(ContainElement(ContainSubstring("--max-message-size")))
	}
}

// The suite is a demanding client, with sessions side by side, requests from the server, and breaches of its own.
func TestRunThroughProxy(t *testing.T) {
	ledger, err := suites.Ledger()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, path := range []string{"/mcp", "/sse"} {
		t.Run(path[1:], func(t *testing.T) {
			g := NewWithT(t)
			server, err := faults.New()
			g.Expect(err).NotTo(HaveOccurred())
			p := proxyTo(t, server.Handler(), path, recorder.Options{})
			ran, err := harness.Run(t.Context(), ledger, harness.Target{URL: p.url}, harness.Options{Calls: harness.Calls{Tools: harness.AllTools}, NoVariations: true})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(ran.Verdict).To(Equal(reports.VerdictPass), testkit.Text(ran))
			p.stop()
			judged := judgeFiles(t, spec.ServerSide, p.trace)
			g.Expect(judged.Verdict).To(Equal(reports.VerdictPass), testkit.Text(judged))
			g.Expect(testkit.IDs(judged, reports.Pass, spec.Must)).To(ContainElements(output, "schema/message-valid", "progress/increases"))
		})
	}
}
