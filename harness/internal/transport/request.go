package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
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

// followRedirects sends the request, and stays within its origin. Like fetch, it turns a POST into a GET on 301, 302 and 303.
func (e *exchange) followRedirects(ctx context.Context) (h head, err error) {
	for target := e.x.URL; ; {
		request, err := e.newRequest(ctx, target, h.turnedIntoGET != 0)
		if err != nil {
			return h, err
		}
		if h.Response, h.reused, err = e.roundTrip(request); err != nil { //nolint:bodyclose // the caller closes it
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
	switch {
	case asGET:
	case e.request.InPieces:
		// net/http flushes the headers before a body that it does not know to be in memory.
		request.Body = io.NopCloser(&lateReader{Reader: bytes.NewReader(body), ctx: ctx})
	case e.request.Chunked:
		// Each reader becomes a chunk.
		half := len(body) / 2
		request.Body, request.ContentLength = io.NopCloser(io.MultiReader(bytes.NewReader(body[:half]), bytes.NewReader(body[half:]))), -1
		request.TransferEncoding = []string{"chunked"}
	}
	if e.request.SpellName != nil {
		respell(request, e.request.SpellName)
	}
	return request, nil
}

// respell renames a request's headers, and takes Content-Length and User-Agent out of the hands of net/http.
func respell(request *http.Request, spell func(string) string) {
	if name := spell("Content-Length"); name != "Content-Length" && request.ContentLength > 0 {
		request.Header.Set(name, strconv.FormatInt(request.ContentLength, 10))
		request.ContentLength, request.TransferEncoding = -1, []string{"identity"}
	}
	spelt := http.Header{"User-Agent": {""}}
	for name, values := range request.Header {
		if name != "Host" && name != "Connection" && name != "Accept-Encoding" { // net/http would add a second one
			name = spell(name)
		}
		spelt[name] = values
	}
	request.Header = spelt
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
