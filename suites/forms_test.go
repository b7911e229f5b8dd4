package suites_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// tappedConn keeps what was read, since net/http hides how a request was written.
type tappedConn struct {
	net.Conn
	mu   sync.Mutex
	read []byte
}

func (c *tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read = append(c.read, p[:n]...)
	return n, err
}

func (c *tappedConn) take() (read []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	read, c.read = c.read, nil
	return read
}

type tappedListener struct{ net.Listener }

func (l tappedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &tappedConn{Conn: conn}, err
}

// refusingBytes serves a specimen that answers 422 to each request whose bytes on the wire match.
func refusingBytes(pattern string) harness.Target {
	type connKey struct{}
	refused := regexp.MustCompile(pattern)
	specimen, err := faults.New()
	Expect(err).NotTo(HaveOccurred())
	handler := specimen.Handler()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hook.Peek(r); refused.Match(r.Context().Value(connKey{}).(*tappedConn).take()) {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	server.Listener = tappedListener{server.Listener}
	server.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	server.Start()
	DeferCleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return harness.Target{URL: server.URL + "/mcp"}
}

var _ = DescribeTable("a server that refuses one form of request fails on that form alone", Label("forms"),
	func(form, id, pattern string) {
		// Without watchers, no other scenario runs.
		options := harness.Options{Revisions: spec.Only(spec.V20251125), Only: spec.Selectors{id}}
		report := testkit.Judge(suites.All(), refusingBytes(pattern), options)
		result := testkit.Result(report, id)
		Expect(result.Subjects).To(HaveExactElements(And(HaveField("Name", form), HaveField("Status", reports.Fail))), testkit.Text(report))
		Expect(result.Message).To(HavePrefix("With " + form + ", "))
	},
	EntryDescription("%[1]s in %[2]s%.0[3]s"),
	Entry(nil, "empty params", "compat/optional-members", `/list","params":\{\}`),
	Entry(nil, "a progress token in _meta", "compat/optional-members", `prompts/get.*"progressToken":0`),
	Entry(nil, "a key of the client's own in _meta", "compat/optional-members", `com.example`),
	Entry(nil, "no arguments", "compat/optional-members", `prompts/get","params":\{"name"`),
	Entry(nil, "empty arguments", "compat/optional-members", `"arguments":\{\}`),
	Entry(nil, "the method first and the id last", "compat/json-forms", `\n\{"method".*"id":\d+\}$`),
	Entry(nil, "params that hold an id and a method ahead of its own", "compat/json-forms", `"id":987654.*"id":`),
	Entry(nil, "a space after each colon and comma", "compat/json-forms", `", "method": "`),
	Entry(nil, "indented JSON", "compat/json-forms", `\{\n  "id"`),
	Entry(nil, "escaped slashes", "compat/json-forms", `tools\\/list`),
	Entry(nil, "quotes, braces and line breaks in a string", "compat/json-forms", `\\"\}\}\}`),
	Entry(nil, `\u escapes`, "compat/json-forms", `\\uD83D\\uDE00`),
	Entry(nil, "non-ASCII text", "compat/json-forms", `世界`),
	Entry(nil, "U+2028 in a string", "compat/json-forms", `\x{2028}`),
	Entry(nil, "80 KiB of text", "compat/json-forms", `Content-Length: 8\d{4}\r`),
	Entry(nil, "Connection: close", "compat/http-forms", `Connection: close`),
	Entry(nil, "a chunked body", "compat/http-forms", `(?s)Transfer-Encoding: chunked.*\r\n0\r\n`),
	Entry(nil, "header names in lower case", "compat/http-forms", `(?s)\naccept: .*\ncontent-length: \d+.*\nmcp-session-id: .*\nuser-agent: `),
	Entry(nil, "MCP in capitals in header names", "compat/http-forms", `MCP-Session-Id`),
	Entry(nil, "a charset in Content-Type", "compat/http-forms", `Content-Type: application/json;`),
	Entry(nil, "Accept in the other order, without a space", "compat/http-forms", `Accept: text/event-stream,a`),
	Entry(nil, "parameters in Accept", "compat/http-forms", `;q=`),
	Entry(nil, "Accept-Encoding: gzip, deflate", "compat/http-forms", `deflate`),
	Entry(nil, "Accept-Encoding: identity", "compat/http-forms", `identity`),
	Entry(nil, "no User-Agent", "compat/http-forms", `Host: .*\nContent-Length`),
	Entry(nil, "an offer to upgrade to HTTP/2", "compat/http-forms", `Upgrade: h2c`),
	Entry(nil, "a title and icons in clientInfo", "compat/session-forms", `"icons"`),
	Entry(nil, "empty params", "compat/session-forms", `initialized","params":\{\}`),
	Entry(nil, "the headers of a POST on the GET", "compat/session-forms", `(?s)^GET.*Content-Type`),
	Entry(nil, "a Content-Type and no body", "compat/session-forms", `(?s)^DELETE.*Content-Type`),
)

var _ = It("blames no form for a request that is refused in every form", Label("forms"), func() {
	const id = "compat/optional-members"
	report := testkit.Judge(suites.All(), refusingBytes(`resources/list`), harness.Options{Only: spec.Selectors{id}})
	Expect(testkit.Result(report, id).Status).To(Equal(reports.Pass), testkit.Text(report))
})
