package recorder

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/origin"
)

// Proxy is a reverse proxy to the origin of one server, which records the exchanges of MCP.
type Proxy struct {
	*log
	target    *url.URL
	upstream  *http.Transport
	exchanges atomic.Int64
	// Unreachable, if set, is told why a request could not be passed on.
	Unreachable func(error)
}

// NewProxy returns a proxy to a URL. It has to be closed.
func NewProxy(options Options, target *url.URL, config *tls.Config) *Proxy {
	return &Proxy{log: newLog(options, target.String(), nil), target: target, upstream: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true, DisableCompression: true, MaxIdleConnsPerHost: 100,
	}}
}

// Serve passes on the requests that come to a listener, until ctx ends.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: p, ErrorLog: silent}
	defer context.AfterFunc(ctx, func() {
		p.close() // first, or the streams that this ends would seem to be closed by their clients
		_ = server.Close()
	})()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// Close ends the trace.
func (p *Proxy) Close() {
	p.close()
	p.upstream.CloseIdleConnections()
}

var silent = stdlog.New(io.Discard, "", 0)

// buffers saves each response the allocation of one.
type buffers struct{}

var bufferPool = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (buffers) Get() []byte       { return bufferPool.Get().(*[32 << 10]byte)[:] }
func (buffers) Put(buffer []byte) { bufferPool.Put((*[32 << 10]byte)(buffer)) }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	upstream := p.upstreamURL(r.URL)
	x := p.begin(r, upstream)
	defer x.end(context.Canceled)
	// Or the head of a response would end a request's body that is still being passed on. HTTP/2 needs no asking.
	_ = http.NewResponseController(w).EnableFullDuplex()
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil // or net/http adds its own
	(&httputil.ReverseProxy{
		Transport: p.upstream, FlushInterval: -1, BufferPool: buffers{}, ErrorLog: silent,
		Rewrite: func(pass *httputil.ProxyRequest) {
			if pass.Out.URL = upstream; namesProxy(r) {
				pass.Out.Host = ""
			}
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values, given := r.Header[name]; given {
					pass.Out.Header[name] = values
				}
			}
		},
		ModifyResponse: func(response *http.Response) error {
			x.tap(response)
			// A redirect within the server's origin would lead the client past the recorder.
			if to, err := url.Parse(response.Header.Get("Location")); err == nil && origin.Same(to, p.target) {
				to.Scheme, to.Host = "http", r.Host
				response.Header.Set("Location", to.String())
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			if x.end(err); p.Unreachable != nil && r.Context().Err() == nil {
				p.Unreachable(err)
			}
			panic(http.ErrAbortHandler) // a 502 would be an answer of the recorder's own
		},
	}).ServeHTTP(w, r)
}

// upstreamURL keeps the path and the query. The root stands for the target's path, and that has the target's query by default.
func (p *Proxy) upstreamURL(asked *url.URL) *url.URL {
	u := *asked
	u.Scheme, u.Host, u.User = p.target.Scheme, p.target.Host, nil
	if u.Path == "/" {
		u.Path, u.RawPath = cmp.Or(p.target.Path, "/"), p.target.RawPath
	}
	if p.isEndpoint(&u) {
		u.RawQuery = cmp.Or(u.RawQuery, p.target.RawQuery)
	}
	return &u
}

func (p *Proxy) isEndpoint(u *url.URL) bool {
	return strings.TrimSuffix(u.Path, "/") == strings.TrimSuffix(p.target.Path, "/")
}

// namesProxy reports whether a request's Host is to be replaced by the server's. A foreign name that has reached
// loopback is the mark of DNS rebinding, and stays for the server to refuse.
func namesProxy(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	asked := &url.URL{Host: r.Host}
	return local == nil || !local.IP.IsLoopback() || origin.IsLoopback(asked) || net.ParseIP(asked.Hostname()) != nil
}
