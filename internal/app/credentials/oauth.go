package credentials

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/suites/auth"
)

// OAuth says how to get a token: with the client's own credentials at TokenURL, or by a Login in the browser.
type OAuth struct {
	TokenURL               string
	ClientID, ClientSecret string
	Scopes                 []string
	// Params go into the requests for a token. One with an empty value takes out the default of that name.
	Params url.Values

	Login bool
	// ClientDocument is the URL of a client ID metadata document, and RedirectURL a loopback URL to come back to. Both may be "".
	ClientDocument, RedirectURL string
	// Tell shows the user a message. Open shows them a web page, and defaults to their browser.
	Tell func(message string)
	Open func(address string) error
}

// Client returns an HTTP client that trusts as config says, heeds the proxy variables and follows no redirect.
func Client(config *tls.Config, timeout time.Duration) *http.Client {
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.Clone(), ForceAttemptHTTP2: true, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       cmp.Or(timeout, harness.DefaultTimeout),
	}
}

// WithClientCredentials gets a token at TokenURL, and returns the target with it. The token is renewed when it expires.
func (o OAuth) WithClientCredentials(ctx context.Context, target harness.Target, timeout time.Duration) (harness.Target, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, Client(target.TLS, timeout))
	config := func(params url.Values) *clientcredentials.Config {
		return &clientcredentials.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, TokenURL: o.TokenURL, Scopes: o.Scopes, EndpointParams: params}
	}
	params := o.params(resourceOf(target.URL))
	target.AuthServers = append(slices.Clip(target.AuthServers), o.TokenURL)
	target.Authorization = o.authorization(config(params).TokenSource(ctx))
	target.ForeignToken = sync.OnceValues(func() (string, error) {
		foreign := maps.Clone(params)
		if foreign.Set("resource", auth.ForeignResource); foreign.Has("audience") {
			foreign.Set("audience", auth.ForeignResource)
		}
		token, err := config(foreign).Token(ctx)
		if err != nil {
			return "", o.explain(err)
		}
		return token.AccessToken, nil
	})
	_, err := target.Authorization(ctx)
	return target, err
}

func (o OAuth) params(resource string) url.Values {
	params := url.Values{"resource": {resource}}
	maps.Copy(params, o.Params)
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	return params
}

// authorization gives the Authorization header. It remembers a refusal, or each request of the run would ask again.
func (o OAuth) authorization(tokens oauth2.TokenSource) func(context.Context) (string, error) {
	var (
		mu      sync.Mutex
		refusal error
	)
	return func(context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if refusal != nil {
			return "", refusal
		}
		token, err := tokens.Token()
		if err == nil {
			return token.Type() + " " + token.AccessToken, nil
		}
		if isRefusal(err) {
			refusal = o.explain(err)
		}
		return "", o.explain(err)
	}
}

// isRefusal reports whether the token endpoint turned a request down for good.
func isRefusal(err error) bool {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	return answered && answer.Response.StatusCode < http.StatusInternalServerError && answer.Response.StatusCode != http.StatusTooManyRequests
}

// resourceOf is the server's name in a token request, as RFC 8707 has it.
func resourceOf(server string) string {
	parsed, err := url.Parse(server)
	if err != nil {
		return server
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host), Path: parsed.Path, RawPath: parsed.RawPath, RawQuery: parsed.RawQuery}).String()
}

// explain leaves out the endpoint's URL and the body of its answer, which may hold credentials.
func (o OAuth) explain(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token endpoint answered HTTP %d%s", refusal.Response.StatusCode, o.reason(refusal.ErrorCode, refusal.ErrorDescription))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the token endpoint could not be reached: %w", failure.Err)
	}
	return fmt.Errorf("the token endpoint gave no token: %w", err)
}

// reason writes an OAuth error in brackets behind a space, or nothing if there is none.
func (o OAuth) reason(code, description string) string {
	reason := strings.Trim(code+": "+description, ": ")
	if reason == "" {
		return ""
	}
	if o.ClientSecret != "" {
		reason = strings.ReplaceAll(reason, o.ClientSecret, "REDACTED")
	}
	return " (" + text.Printable(text.Clip(reason, 300)) + ")"
}
