package harness

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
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

	// AuthServers are URLs whose origins may be asked for OAuth metadata. They get no header or token of the target.
	AuthServers []string
	// RejectTokens are bearer tokens that the server has to refuse, such as an expired one.
	RejectTokens []string
	// ForeignToken, if set, gives a valid bearer token for another audience, or says why it has none.
	ForeignToken func() (string, error)
	// SignIn is the record of the sign-in that Authorization came of, or nil.
	SignIn *transcript.SignIn
}

func (t Target) validate() error {
	if (len(t.Command) == 0) == (t.URL == "") {
		return errors.New("the target is either a command or a URL")
	}
	if t.URL == "" {
		return nil
	}
	if origin.Parse(t.URL) == nil {
		return errors.New("the target's URL must start with http:// or https:// and name a host")
	}
	if slices.ContainsFunc(t.AuthServers, func(address string) bool { return origin.Parse(address) == nil }) {
		return errors.New("the URL of an authorization server must start with http:// or https:// and name a host")
	}
	return nil
}

// transport returns what all connections to a valid target share.
func (t Target) transport(options Options, secrets *secret.Set) *transport.Target {
	shared := &transport.Target{
		Command: transport.Command{Args: t.Command, Env: t.Env, Dir: t.Dir}, Header: t.Header, TLS: t.TLS, Authorization: t.Authorization,
		RejectTokens: t.RejectTokens, ForeignToken: t.ForeignToken, SignIn: t.SignIn,
		Meter: limits.NewMeter(options.MaxMessageSize), Secrets: secrets, Timeout: options.Timeout,
	}
	if t.URL != "" {
		shared.URL, shared.AuthServers = origin.Parse(t.URL), origin.SetOf(t.AuthServers...)
	}
	for _, token := range t.RejectTokens {
		secrets.Add(token)
	}
	return shared
}
