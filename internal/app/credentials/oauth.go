package credentials

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

// OAuth is a client that gets tokens with its own credentials.
type OAuth struct {
	TokenURL               string
	ClientID, ClientSecret string
	Scopes                 []string
	// Params go into the token request. One with an empty value takes out the default of that name.
	Params url.Values
}

// Client returns an HTTP client that trusts as config says, heeds the proxy variables and follows no redirect.
func Client(config *tls.Config, timeout time.Duration) *http.Client {
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.Clone(), ForceAttemptHTTP2: true, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       timeout,
	}
}

// Authorization returns a source of the Authorization header for a server, which renews the token when it expires.
func (o OAuth) Authorization(ctx context.Context, client *http.Client, server string) func(context.Context) (string, error) {
	params := url.Values{"resource": {resource(server)}}
	maps.Copy(params, o.Params)
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	config := clientcredentials.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, TokenURL: o.TokenURL, Scopes: o.Scopes, EndpointParams: params}
	tokens := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client))
	return func(context.Context) (string, error) {
		token, err := tokens.Token()
		if err != nil {
			return "", o.explain(err)
		}
		return token.Type() + " " + token.AccessToken, nil
	}
}

// resource is the server's name in a token request, as RFC 8707 has it.
func resource(server string) string {
	parsed, err := url.Parse(server)
	if err != nil {
		return server
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host), Path: parsed.Path, RawPath: parsed.RawPath, RawQuery: parsed.RawQuery}).String()
}

// explain leaves out the endpoint's URL and the body of its answer, which may hold credentials.
func (o OAuth) explain(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		reason := strings.Trim(refusal.ErrorCode+": "+refusal.ErrorDescription, ": ")
		if o.ClientSecret != "" {
			reason = strings.ReplaceAll(reason, o.ClientSecret, "REDACTED")
		}
		if reason != "" {
			reason = " (" + text.Printable(text.Clip(reason, 300)) + ")"
		}
		return fmt.Errorf("the token endpoint answered HTTP %d%s", refusal.Response.StatusCode, reason)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the token endpoint could not be reached: %w", failure.Err)
	}
	return fmt.Errorf("the token endpoint gave no token: %w", err)
}
