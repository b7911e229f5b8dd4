package credentials

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/suites/auth"
)

// renewAhead is how long before its end a token is renewed, unless that is more than half of its life.
const renewAhead = 10 * time.Second

// login is one sign-in with the authorization code grant.
type login struct {
	OAuth
	target   harness.Target
	provider *auth.Provider
	http     *http.Client
	recorder *recorder
	record   *transcript.SignIn

	config oauth2.Config
	// extra holds resource and the user's parameters.
	extra url.Values
	// registered holds the answers to the registrations that succeeded.
	registered []registration
}

// SignIn has the user sign in, and returns the target with the token, or else with the reason in its SignIn.
// The target's SignIn stays nil where the server wants no credentials, or is not there. end removes the clients that were registered.
func (o OAuth) SignIn(ctx context.Context, target harness.Target, options harness.Options) (_ harness.Target, end func()) {
	wait := cmp.Or(options.Deadline, harness.DefaultDeadline) / 2
	provider, err := auth.Discover(ctx, target, options)
	if errors.Is(err, auth.ErrOpen) {
		o.tell("The server asks for no credentials, so there is no sign-in.")
	}
	if errors.Is(err, auth.ErrOpen) || errors.Is(err, auth.ErrUnreachable) {
		return target, func() {}
	}
	l := &login{OAuth: o, target: target, provider: provider, http: Client(target.TLS, options.Timeout), record: &transcript.SignIn{}}
	l.recorder = newRecorder(l.http.Transport, secret.FromContext(ctx), options.Trace)
	l.http.Transport, l.target.SignIn = l.recorder, l.record
	defer l.recorder.endTrace()
	if err != nil {
		l.stop(transcript.Discovery, err)
	} else {
		l.run(context.WithValue(ctx, oauth2.HTTPClient, l.http), wait)
	}
	return l.target, func() { l.unregister(context.WithoutCancel(ctx)) }
}

func (o OAuth) tell(format string, args ...any) {
	if o.Tell != nil {
		o.Tell(fmt.Sprintf(format, args...))
	}
}

func (l *login) stop(step transcript.SignInStep, reason error) {
	l.record.Problem = l.recorder.secrets.Mask(text.Printable(fmt.Sprintf("The sign-in stopped at the %s: %v.", step, reason)))
}

// refused notes that the authorization server turned a step down, unless it only throttled it.
func (l *login) refused(step transcript.SignInStep, reply *transcript.Reply) {
	if reply != nil && reply.Status/100 != 2 && reply.Status != http.StatusTooManyRequests {
		l.record.Refused, l.record.Refusal = step, cmp.Or(reply.Body, reply.Head)
	}
}

// isNamed reports whether the user named a URL's origin as an authorization server.
func (l *login) isNamed(address *url.URL) bool {
	return origin.SetOf(l.target.AuthServers...).Has(address)
}

func (l *login) run(ctx context.Context, wait time.Duration) {
	// The server's own origin is always allowed, and its metadata could claim the code of another (a mix-up).
	if p := l.provider; !origin.Same(p.Authorization, p.Token) && !l.isNamed(p.Token) {
		l.stop(transcript.Discovery, fmt.Errorf("a code from %s would go to the server's own origin. If it is meant to, add %s", origin.Of(p.Authorization), auth.AllowFlag(p.Token)))
		return
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	l.recorder.secrets.Add(verifier)
	back, err := listenForRedirect(l.RedirectURL, state)
	if err != nil {
		l.stop(transcript.Authorization, err)
		return
	}
	defer back.close()
	l.extra = l.params(cmp.Or(l.provider.Resource, resourceOf(l.target.URL)))
	l.config = oauth2.Config{
		Endpoint:    oauth2.Endpoint{AuthURL: l.provider.Authorization.String(), TokenURL: l.provider.Token.String()},
		RedirectURL: back.url, Scopes: l.scopes(),
	}
	l.tell("Signing in at %s.", origin.Of(l.provider.Authorization))
	if err := l.findClient(ctx); err != nil {
		l.stop(transcript.Registration, err)
		return
	}
	code, err := l.authorize(ctx, back, l.config.AuthCodeURL(state, l.authorizationOptions(verifier)...), wait)
	if err != nil {
		l.stop(transcript.Authorization, err)
		return
	}
	token, err := l.config.Exchange(ctx, code, append(asOptions(l.extra), oauth2.VerifierOption(verifier))...)
	if l.record.Token = l.recorder.take(); err != nil {
		l.refused(transcript.TokenRequest, l.record.Token)
		l.stop(transcript.TokenRequest, l.explain(err))
		return
	}
	l.target.Authorization = l.authorization(l.renewing(ctx, token))
}

// scopes are the user's, or else those that the server names, with what it takes to get a refresh token.
func (l *login) scopes() []string {
	named := l.provider.Scopes
	switch {
	case len(l.Scopes) > 0:
		return l.Scopes
	case len(named) > 0 && l.provider.HasOffline && !slices.Contains(named, offlineScope):
		return append(slices.Clip(named), offlineScope)
	}
	return named
}

const offlineScope = "offline_access"

func (l *login) authorizationOptions(verifier string) (options []oauth2.AuthCodeOption) {
	// OpenID Connect ignores that scope without this.
	if slices.Contains(l.config.Scopes, offlineScope) && !l.Params.Has("prompt") {
		options = append(options, oauth2.SetAuthURLParam("prompt", "consent"))
	}
	return slices.Concat(options, asOptions(l.extra), []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)})
}

func asOptions(params url.Values) (options []oauth2.AuthCodeOption) {
	for name := range params {
		options = append(options, oauth2.SetAuthURLParam(name, params.Get(name)))
	}
	return options
}

// authorize sends the user to the authorization server, and returns the code that they come back with.
func (l *login) authorize(ctx context.Context, back *redirectListener, address string, wait time.Duration) (string, error) {
	l.tell("If no browser opens, go to this address within %s:\n%s", wait, address)
	open := l.Open
	if open == nil {
		open = openBrowser
	}
	if err := open(address); err != nil {
		l.tell("No browser could be opened: %v.", err)
	}
	query, err := back.await(ctx, wait)
	if err != nil {
		return "", err
	}
	l.recorder.secrets.Add(query.Get("code"))
	r := l.record
	r.HasIss, r.AdvertisesIss, r.RedirectFault = query.Has("iss"), l.provider.SendsIss, faultIn(query, l.provider)
	r.Redirect = l.recorder.redirect(query, r.RedirectFault == "")
	switch {
	case r.RedirectFault != "":
		return "", errors.New("the response that came back has to be discarded")
	case query.Has("error"):
		if query.Get("error") != "access_denied" {
			r.Refused, r.Refusal = transcript.Authorization, r.Redirect
		}
		return "", errors.New("it was refused" + l.reason(query.Get("error"), query.Get("error_description")))
	}
	return query.Get("code"), nil
}

// renewing refreshes at once, so that the run can judge that step, and from then on when the token expires.
func (l *login) renewing(ctx context.Context, token *oauth2.Token) oauth2.TokenSource {
	l.recorder.conceal(token)
	if token.RefreshToken == "" {
		return oauth2.StaticTokenSource(token)
	}
	source := &refresher{login: l, ctx: ctx, refreshToken: token.RefreshToken}
	renewed, err := source.Token()
	if l.record.Refresh = l.recorder.take(); err == nil {
		l.record.Refreshed, l.record.Rotated = true, source.refreshToken != token.RefreshToken
		token = renewed
	}
	return oauth2.ReuseTokenSourceWithExpiry(token, source, min(renewAhead, time.Until(token.Expiry).Abs()/2))
}

// refresher sends resource with each refresh, as MCP demands and the refresher of oauth2.Config cannot.
type refresher struct {
	*login
	ctx          context.Context
	refreshToken string
}

func (r *refresher) Token() (*oauth2.Token, error) {
	params := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {r.refreshToken}}
	if r.extra.Has("resource") {
		params["resource"] = r.extra["resource"]
	}
	c := r.config
	request := clientcredentials.Config{ClientID: c.ClientID, ClientSecret: c.ClientSecret, TokenURL: c.Endpoint.TokenURL, AuthStyle: c.Endpoint.AuthStyle, EndpointParams: params}
	token, err := request.Token(r.ctx)
	if err != nil {
		return nil, err
	}
	r.recorder.conceal(token)
	r.refreshToken = cmp.Or(token.RefreshToken, r.refreshToken)
	return token, nil
}
