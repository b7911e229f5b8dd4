package credentials

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/suites/auth"
)

// anyPort is the default redirect URL. RFC 8252 has authorization servers take any port on loopback.
const anyPort = "http://127.0.0.1:0/callback"

// ParseRedirectURL takes only what a listener on this machine can serve.
func ParseRedirectURL(value string) (string, error) {
	address := origin.Parse(value)
	if address == nil || address.Scheme != "http" || (address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback()) ||
		address.User != nil || address.Fragment != "" {
		return "", errors.New("it has to be an http:// URL on this machine, such as http://127.0.0.1:8765/callback")
	}
	return value, nil
}

// redirectListener takes the browser's request when the authorization server sends it back.
type redirectListener struct {
	url         string
	path, state string
	server      *http.Server
	responses   chan url.Values
	// strays counts the responses with another state, which may come from an old tab or any web page.
	strays atomic.Int64
}

func listenForRedirect(wanted, state string) (*redirectListener, error) {
	wanted, err := ParseRedirectURL(cmp.Or(wanted, anyPort))
	if err != nil {
		return nil, err
	}
	address := origin.Parse(wanted)
	listener, err := net.Listen("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "0")))
	if err != nil {
		return nil, fmt.Errorf("the redirect cannot be taken: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String()) // a TCP address has one
	address.Host = net.JoinHostPort(address.Hostname(), port)
	r := &redirectListener{url: address.String(), path: cmp.Or(address.Path, "/"), state: state, responses: make(chan url.Values, 1)}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = r.server.Serve(listener) }() // until close
	return r, nil
}

// ServeHTTP shows nothing of the request, since anybody may have made it.
func (r *redirectListener) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	w.Header().Set("Cache-Control", "no-store")
	switch isOurs := subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(r.state)) == 1; {
	case request.URL.Path != r.path, !isOurs && !query.Has("code") && !query.Has("error"):
		http.NotFound(w, request)
	case !isOurs && query.Has("state"):
		r.strays.Add(1)
		http.Error(w, "This response belongs to another sign-in. mcp-conform is still waiting.", http.StatusBadRequest)
	default:
		const page = "mcp-conform has the response. Close this tab, and go back to the terminal.\n"
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		_, _ = io.WriteString(w, page)
		_ = http.NewResponseController(w).Flush() // the listener may close before this returns
		select {
		case r.responses <- query:
		default:
		}
	}
}

func (r *redirectListener) await(ctx context.Context, wait time.Duration) (url.Values, error) {
	select {
	case query := <-r.responses:
		return query, nil
	case <-ctx.Done():
		return nil, errors.New("it was interrupted")
	case <-time.After(wait):
	}
	if r.strays.Load() > 0 {
		return nil, fmt.Errorf("the responses that came within %s had another state than was sent", wait)
	}
	return nil, fmt.Errorf("the browser did not come back within %s. If it shows an error, that is the reason; for more time, raise --deadline", wait)
}

func (r *redirectListener) close() { _ = r.server.Close() }

// faultIn says why a client has to discard an authorization response, or returns "".
func faultIn(response url.Values, provider *auth.Provider) string {
	switch iss := response.Get("iss"); {
	case !response.Has("state"):
		return "The authorization response lacks the state of the request."
	case response.Has("iss") && iss != provider.Issuer:
		return fmt.Sprintf("The authorization response has the iss %q, but the issuer is %q.", text.Clip(iss, 200), text.Clip(provider.Issuer, 200))
	case !response.Has("iss") && provider.SendsIss:
		return "The authorization response has no iss, although the metadata says that it will."
	case response.Get("code") == "" && response.Get("error") == "":
		return "The authorization response has neither a code nor an error."
	}
	return ""
}
