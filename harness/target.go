package harness

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/internal/secret"
)

// Target is a server: either a command or a URL.
type Target struct {
	Command []string
	Env     []string // KEY=VALUE, on top of this process's environment; a bare KEY takes one out
	Dir     string

	URL    string
	Header http.Header
	TLS    *tls.Config
	// Authorization, if set, gives the Authorization header of each request.
	Authorization func(context.Context) (string, error)
}

func (t Target) validate() error {
	if (len(t.Command) == 0) == (t.URL == "") {
		return errors.New("the target is either a command or a URL")
	}
	if t.URL == "" {
		return nil
	}
	parsed, err := url.Parse(t.URL)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return errors.New("the target's URL must start with http:// or https:// and name a host")
	}
	return nil
}

// transport returns what all connections to a valid target share.
func (t Target) transport(options Options, secrets *secret.Set) *transport.Target {
	shared := &transport.Target{
		Command: transport.Command{Args: t.Command, Env: t.Env, Dir: t.Dir}, Header: t.Header, TLS: t.TLS, Authorization: t.Authorization,
		Meter: limits.NewMeter(options.MaxMessageSize), Secrets: secrets, Timeout: options.Timeout,
	}
	if t.URL != "" {
		shared.URL, _ = url.Parse(t.URL) // it is valid
	}
	return shared
}
