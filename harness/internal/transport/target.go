package transport

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/secret"
)

// Target is a server, with what all connections to it share.
type Target struct {
	Command Command

	URL    *url.URL // nil for a command
	Header http.Header
	TLS    *tls.Config
	// Authorization, if set, gives the Authorization header of each request.
	Authorization func(context.Context) (string, error)
	// AuthServers are the further origins that documents may be read from.
	AuthServers origin.Set
	// The checks of authorization use these.
	RejectTokens []string
	ForeignToken func() (string, error)
	SignIn       *transcript.SignIn

	Meter   *limits.Meter
	Secrets *secret.Set
	// Timeout bounds the wait for an answer, and one pause of throttling.
	Timeout time.Duration

	prepare   sync.Once
	pool      *http.Transport
	exchanges atomic.Int64
	throttled atomic.Int64 // the sum of all pauses
}

// HasCredentials reports whether the user gave any.
func (t *Target) HasCredentials() bool {
	return len(t.Header) > 0 || t.Authorization != nil || t.URL.User != nil
}

// Close frees the idle HTTP connections.
func (t *Target) Close() { t.httpPool().CloseIdleConnections() }

// MayContact reports whether a document may be read at a URL.
func (t *Target) MayContact(address *url.URL) bool {
	return origin.Same(t.URL, address) || t.AuthServers.Has(address)
}

// isForDocument reports whether a request is a GET, without credentials, of something other than the endpoint.
func (r Request) isForDocument() bool {
	return r.Anonymous && r.Method == http.MethodGet && r.URL != ""
}

// resolve reads a URL against the target's, and refuses one on another origin.
func (t *Target) resolve(reference string) (*url.URL, error) {
	resolved, err := t.URL.Parse(reference)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is not a URL", reference)
	case !origin.Same(t.URL, resolved):
		return nil, fmt.Errorf("%s is on another origin, which is not contacted", resolved.Redacted())
	}
	return resolved, nil
}

// CredentialsError says that no credentials could be had for a request.
type CredentialsError struct{ error }

func (w *web) addCredentials(header http.Header) error {
	if user := w.URL.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: header}).SetBasicAuth(user.Username(), password)
	}
	if w.Authorization != nil {
		value, err := w.Authorization(w.ctx)
		if err != nil {
			return CredentialsError{fmt.Errorf("no credentials could be had: %w", err)}
		}
		header.Set("Authorization", value)
	}
	w.Secrets.Add(header.Get("Authorization"))
	for _, name := range slices.Sorted(maps.Keys(w.Header)) {
		header[http.CanonicalHeaderKey(name)] = slices.Clone(w.Header[name])
	}
	return nil
}
