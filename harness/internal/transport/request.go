package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

const (
	maxRedirects = 5
	// pieceGap keeps the two writes of a request from arriving as one.
	pieceGap = 15 * time.Millisecond
)

// RedirectError says why a redirect was not followed.
type RedirectError struct{ how string }

func (e RedirectError) Error() string { return "the server redirects " + e.how }

// IsUnreachable reports whether an exchange failed because no connection could be made.
func IsUnreachable(err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && failure.Op == "dial"
}

func (t *Target) httpPool() *http.Transport {
	t.prepare.Do(func() {
		t.pool = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			TLSClientConfig:     t.TLS.Clone(),
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 64,
			// Headers and body leave in one write, since some servers fail on two.
			WriteBufferSize:        32 << 10,
			MaxResponseHeaderBytes: 1 << 20,
		}
	})
	return t.pool
}

// followRedirects sends the request, and stays within its origin. Like fetch, it turns a POST into a GET on 301, 302 and 303.
func (e *exchange) followRedirects(ctx context.Context) (h head, err error) {
	for target := e.x.URL; ; {
		request, err := e.newRequest(ctx, target, h.turnedIntoGET != 0)
		if err != nil {
			return h, err
		}
		if h.Response, err = e.httpPool().RoundTrip(request); err != nil { //nolint:bodyclose // the caller closes it
			return h, err
		}
		next, err := h.Location()
		// Whoever asks for a document decides whether to follow it to another origin.
		if h.StatusCode/100 != 3 || err != nil || (e.request.isForDocument() && !origin.Same(request.URL, next)) {
			return h, nil
		}
		_ = h.Body.Close()
		switch {
		case !origin.Same(request.URL, next):
			return h, RedirectError{fmt.Sprintf("to another origin, %s; give that URL if you mean to judge it", text.Clip(next.Redacted(), 300))}
		case len(h.redirects) == maxRedirects:
			return h, RedirectError{fmt.Sprintf("more than %d times, which is mcp-conform's own limit and no rule of the specification", maxRedirects)}
		case h.StatusCode == http.StatusSeeOther && request.Method != http.MethodGet,
			h.StatusCode <= http.StatusFound && request.Method == http.MethodPost:
			h.turnedIntoGET = h.StatusCode
		}
		target = next.String()
		h.redirects = append(h.redirects, target)
	}
}

func (e *exchange) newRequest(ctx context.Context, target string, asGET bool) (*http.Request, error) {
	method, body, header := e.x.Method, e.request.Frame, e.x.RequestHeader.Clone()
	if asGET {
		method, body = http.MethodGet, nil
		header.Del("Content-Type")
	}
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header, request.Host = header, header.Get("Host")
	// With the header alone, net/http would use the connection again unless the server repeats it.
	request.Close = strings.EqualFold(header.Get("Connection"), "close")
	if e.request.InPieces && !asGET {
		// net/http flushes the headers before a body that it does not know to be in memory.
		request.Body = io.NopCloser(&lateReader{Reader: bytes.NewReader(body), ctx: ctx})
	}
	return request, nil
}

// lateReader holds back its content until a time has come.
type lateReader struct {
	io.Reader
	ctx context.Context
	due time.Time
}

func (r *lateReader) Read(p []byte) (int, error) {
	if r.due.IsZero() {
		r.due = time.Now().Add(pieceGap)
	}
	if !sleep(r.ctx, time.Until(r.due)) {
		return 0, r.ctx.Err()
	}
	return r.Reader.Read(p)
}
