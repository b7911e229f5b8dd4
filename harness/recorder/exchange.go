package recorder

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/spec"
)

// exchange records one request and its response. A nil one records nothing.
type exchange struct {
	*log
	request *http.Request
	x       *transcript.Exchange
	body    io.ReadCloser // of the response
	reader  *transport.BodyTap
	ended   bool
}

// begin reads the request's body, which is one message, and leaves it to be read again.
// It returns nil for what is not MCP, such as a sign-in, whose bodies are credentials.
func (p *Proxy) begin(r *http.Request, upstream *url.URL) *exchange {
	atEndpoint := p.isEndpoint(upstream)
	wantsEvents := strings.Contains(strings.Join(r.Header.Values("Accept"), ","), "text/event-stream")
	if r.Method == http.MethodOptions || r.Method == http.MethodHead || (!atEndpoint && r.Method != http.MethodPost && !wantsEvents && r.Header.Get(spec.HeaderSession) == "") {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, int64(p.meter.Message)+1))
	if err != nil {
		panic(http.ErrAbortHandler) // the client has gone
	}
	again := io.Reader(bytes.NewReader(body))
	if len(body) > p.meter.Message {
		again = io.MultiReader(again, r.Body)
	}
	r.Body = io.NopCloser(again)
	if !atEndpoint && r.Method == http.MethodPost && !bytes.Contains(body, []byte(`"jsonrpc"`)) {
		return nil
	}
	x := &transcript.Exchange{Number: p.exchanges.Add(1), Method: r.Method, URL: upstream.String(), RequestHeader: r.Header}
	sent, err := p.meter.Frame(transcript.Event{Raw: body, HTTP: x})
	if coding := r.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		err = limits.Error{What: "a compressed request"}
	}
	if err != nil {
		p.cut(x.Number, err)
		return nil
	}
	x.Sent, sent[0].Flaw = sent[0], ""
	asSent{p.log}.Record(sent...)
	return &exchange{log: p.log, request: r, x: x}
}

// tap records the head of the response, and has the body recorded as it is read.
func (e *exchange) tap(response *http.Response) {
	if e == nil || response.StatusCode == http.StatusSwitchingProtocols {
		return
	}
	head := *response
	head.Header = response.Header.Clone()
	e.reader = transport.NewBodyTap(e.x, &head, e.meter, e)
	e.body, response.Body = response.Body, e
	if response.ContentLength == 0 {
		e.end(nil) // the head is all that the client waits for
	}
}

func (e *exchange) Read(chunk []byte) (int, error) {
	n, err := e.body.Read(chunk)
	_, _ = e.reader.Write(chunk[:n])
	if errors.Is(err, io.EOF) {
		e.end(nil)
	} else if err != nil {
		e.end(err)
	}
	return n, err
}

func (e *exchange) Close() error { return e.body.Close() }

// Record also notes where HTTP+SSE sends its client past the recorder.
func (e *exchange) Record(events ...*transcript.Event) {
	e.log.Record(events...)
	for _, event := range events {
		if event.SSE == nil || event.SSE.Type != "endpoint" {
			continue
		}
		if to := origin.Parse(strings.TrimSpace(string(event.Raw))); to != nil && to.Host != e.request.Host {
			e.Overflow(errors.New("the server's endpoint event names " + to.Host + ", and so leads past the recorder"))
		}
	}
}

func (e *exchange) Overflow(err error) { e.cut(e.x.Number, err) }

// end takes what broke the exchange off, or nil. Only its first call counts.
func (e *exchange) end(broken error) {
	if e == nil || e.ended {
		return
	}
	e.ended = true
	byClient := broken != nil && e.request.Context().Err() != nil
	if e.reader != nil {
		broken = e.reader.End(broken)
	} else if !byClient && neverLeft(broken) {
		e.note(tracefile.Line{Kind: tracefile.Undelivered, Exchange: e.x.Number, Note: broken.Error()})
		return
	}
	end := &transcript.Event{Kind: transcript.BodyEnd, HTTP: e.x}
	switch {
	case broken == nil:
	case byClient, errors.Is(broken, context.Canceled), errors.As(broken, &limits.Error{}):
		end.ByClient, end.Note = true, "the client closed the connection"
	case errors.Is(broken, io.ErrUnexpectedEOF) && e.x.Header.Get("Content-Length") != "":
		end.Note = transport.ShortBody
	default:
		end.Note = broken.Error()
	}
	e.log.Record(end)
}

// neverLeft reports whether an error came before the request was sent.
func neverLeft(err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || (isNetwork && (failure.Op == "dial" || failure.Op == "proxyconnect"))
}

// endpointOf returns what ties a POST to the stream of HTTP+SSE whose endpoint event named its URL, or "".
func endpointOf(e *transcript.Event) string {
	isPost, namesEndpoint := e.Kind == transcript.Sent && e.HTTP != nil && e.HTTP.Method == http.MethodPost, e.SSE != nil && e.SSE.Type == "endpoint"
	if !isPost && !namesEndpoint {
		return ""
	}
	address, err := url.Parse(e.HTTP.URL)
	if err == nil && namesEndpoint {
		address, err = address.Parse(strings.TrimSpace(string(e.Raw)))
	}
	if err != nil {
		return ""
	}
	// A client may respell the query, and a redirect may add a slash.
	return url.PathEscape(strings.TrimSuffix(address.Path, "/")) + "?" + address.Query().Encode()
}
