package auth

import (
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// ofSignIn are the requirements that are judged on the record of --login.
var ofSignIn = []*harness.Check{
	signInCompletes, registrationResponse, plainRegistration, authorizationResponse, issAdvertised, tokenResponse, tokenNotCached, refreshWorks, refreshRotated,
}

// throughOAuth are the sections that bind an authorization server to OAuth 2.1.
var throughOAuth = []spec.Section{page + "#overview", pageNow + "#overview"}

var signInCompletes = &harness.Check{
	ID:      "auth/sign-in-completes",
	Level:   spec.Advice,
	Section: throughOAuth[0], Also: throughOAuth[1:],
	Rule:   "A standard client can sign in, and the server takes the token. An authorization server may refuse any client, so this is no MUST.",
	Sends:  "With --login: a registration, the authorization request in your browser, the token request, and the opening request with that token.",
	Passes: "No step is refused. If you decline or do not finish, it is untested.",
	Fix:    "Read the reason in the refusal. Clients send a loopback redirect URI, PKCE with S256, and the server's URL as resource.",
}

var registrationResponse = &harness.Check{
	ID:      "auth/registration-response",
	Level:   spec.Must,
	Section: page + "#dynamic-client-registration",
	Also:    []spec.Section{registerNow + "#dynamic-client-registration"},
	Rule:    "A successful dynamic registration has the members that RFC 7591 requires.",
	Sends:   "With --login: the registration of a public, native client.",
	Passes:  "A JSON object with a client_id and, if it has a client_secret, client_secret_expires_at.",
	Fix:     "Answer with 201 and the client_id. Beside a secret, give client_secret_expires_at, which is 0 for never.",
}

var plainRegistration = &harness.Check{
	ID:      "compat/registration-without-refresh",
	Level:   spec.Advice,
	Section: "https://github.com/PrefectHQ/fastmcp/issues/2460",
	Rule:    "A client can register without asking for the refresh_token grant. Some clients leave it out, and were reported to be locked out.",
	Sends:   "With --login: a second registration, with authorization_code as its only grant.",
	Passes:  "It is taken, like the first.",
	Fix:     "Demand only authorization_code in grant_types.",
}

var authorizationResponse = &harness.Check{
	ID:      "auth/authorization-response",
	Level:   spec.Must,
	Section: pageNow + "#authorization-response-validation", Also: throughOAuth,
	Rule:   "The redirect back to the client has the request's state, and a code or an error. Its iss is the issuer, and is there if the metadata promises it.",
	Sends:  "With --login: the authorization request, in your browser.",
	Passes: "A redirect that a client does not have to discard.",
	Fix:    "Return state unchanged, and give iss exactly as the metadata has the issuer.",
}

var issParameter = &harness.Check{
	ID:        "auth/iss-parameter",
	Level:     spec.Should,
	Revisions: spec.Stateless(),
	Section:   pageNow + "#authorization-response-validation",
	Rule:      "The authorization server names itself in its redirects, as RFC 9207 describes.",
	Passes:    "With --login, the redirect has iss. Otherwise, the metadata has " + issSupported + ": true.",
	Fix:       "Add iss to each authorization response, and say so in the metadata. A later revision is expected to demand it.",
}

var issAdvertised = &harness.Check{
	ID:        "auth/iss-advertised",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   pageNow + "#authorization-response-validation",
	Rule:      "An authorization server that sends iss says so in its metadata.",
	Sends:     "With --login: the authorization request, in your browser.",
	Passes:    "If the redirect has iss, the metadata has " + issSupported + ": true.",
	Fix:       "Set " + issSupported + " to true.",
}

var tokenResponse = &harness.Check{
	ID:      "auth/token-response",
	Level:   spec.Must,
	Section: throughOAuth[0], Also: throughOAuth[1:],
	Rule:   "A successful token response is as section 3.2.3 of OAuth 2.1 describes it.",
	Sends:  "With --login: the token request for the code, and one refresh.",
	Passes: "HTTP 200 with a JSON object that has access_token and token_type. expires_in is a number, and scope and refresh_token are strings.",
	Fix:    "Answer with application/json, access_token and token_type, and leave out the members that have no value.",
}

var tokenNotCached = &harness.Check{
	ID:      "auth/token-no-store",
	Level:   spec.Must,
	Section: throughOAuth[0], Also: throughOAuth[1:],
	Rule:   "A response that holds a token forbids caching, as section 3.2.3 of OAuth 2.1 demands.",
	Sends:  "With --login: the token request for the code, and one refresh.",
	Passes: "Cache-Control has no-store.",
	Fix:    "Send Cache-Control: no-store from the token endpoint.",
}

var refreshWorks = &harness.Check{
	ID:      "auth/refresh-works",
	Level:   spec.Advice,
	Section: pageNow + "#refresh-tokens", Also: throughOAuth,
	Rule:   "A refresh token that was just issued brings a new access token. Otherwise users have to sign in again each time that one expires.",
	Sends:  "With --login: one refresh, with the resource parameter.",
	Passes: "A new access token. If no refresh token is issued, it is skipped.",
	Fix:    "Take the refresh_token grant from the client that got the token, with resource in the request.",
}

var refreshRotated = &harness.Check{
	ID:      "auth/refresh-token-rotated",
	Level:   spec.Must,
	LevelAt: map[spec.Revision]spec.Level{spec.V20250326: spec.Should},
	Section: page + "#token-theft",
	Also:    []spec.Section{securityNow + "#token-theft", page + "#implementation-requirements"},
	Rule:    "The refresh token of a public client is replaced at each use.",
	Sends:   "With --login: one refresh.",
	Passes:  "The response has another refresh token. A client with a secret or a certificate is skipped.",
	Fix:     "Issue a new refresh token with each refresh, and invalidate the old one.",
}

func isSuccess(reply *transcript.Reply) bool { return reply != nil && reply.Status/100 == 2 }

// bodyOf returns the JSON of a response, which is absent if it has none.
func bodyOf(reply *transcript.Reply) transcript.Value {
	if reply.Body == nil {
		return transcript.Value{}
	}
	return reply.Body.Message.Value
}

func (p *prober) judgeSignIn() {
	c, record := p.c, p.c.SignIn()
	if record == nil {
		for _, check := range ofSignIn {
			c.For(check).Untested(reports.NotSeen, "It takes a sign-in: run with --login.")
		}
		return
	}
	switch j := c.For(signInCompletes); {
	case record.Refused != "":
		j.About(string(record.Refused)).Fail(record.Refusal, "%s", record.Problem)
	case record.Problem != "":
	case c.Server().NeedsAuth:
		j.About("first request").WithFix("Issue tokens for the audience and the scopes that the server checks. Clients ask for the resource in its metadata, and the scope in its challenge.").
			Fail(c.Server().FirstReply, "The sign-in succeeded, but the server answers its token with %s.", c.Server().FirstReply)
	default:
		j.Pass()
	}
	p.judgeRegistrations(record)
	p.judgeRedirect(record)
	p.judgeTokenResponse(record.Token, "code")
	p.judgeTokenResponse(record.Refresh, "refresh")
	p.judgeRefresh(record)
	if record.Problem != "" {
		for _, check := range ofSignIn {
			c.For(check).Untested(reports.Blocked, "The sign-in did not get that far.")
		}
	}
}

func (p *prober) judgeRegistrations(record *transcript.SignIn) {
	c, made, plain := p.c, record.Registration, record.PlainRegistration
	if made == nil && record.Problem == "" {
		c.For(registrationResponse).Skip("No client had to be registered.")
		c.For(plainRegistration).Skip("No client had to be registered.")
	}
	if !isSuccess(made) {
		return
	}
	client, j := bodyOf(made), c.For(registrationResponse)
	if j.That(client.Get("client_id").Text() != "", made, "The registration got %s, which has no client_id.", made) && client.Get("client_secret").Text() != "" {
		j.That(client.Get("client_secret_expires_at").IsNumber(), made, "The registration has a client_secret, but no number as client_secret_expires_at.")
	}
	switch j := c.For(plainRegistration); {
	case plain == nil:
		j.Untested(reports.Blocked, "The second registration got no answer.")
	case isSuccess(plain), plain.Status == http.StatusBadRequest && bodyOf(plain).Get("error").Text() != "too_many_requests":
		j.That(isSuccess(plain), plain, "A registration with the refresh_token grant is taken, but one without it got %s.", plain)
	default:
		j.Untested(reports.Blocked, "The second registration got %s, which may be a limit on their number.", plain)
	}
}

func (p *prober) judgeRedirect(record *transcript.SignIn) {
	c, redirect := p.c, record.Redirect
	if redirect == nil || !c.For(authorizationResponse).That(record.RedirectFault == "", redirect, "%s", record.RedirectFault) {
		return
	}
	if c.For(issParameter).That(record.HasIss, redirect, "The authorization response has no iss.") {
		c.For(issAdvertised).That(record.AdvertisesIss, redirect, "The authorization response has iss, but the metadata does not have %s: true.", issSupported)
	} else {
		c.For(issAdvertised).Skip("The authorization response has no iss.")
	}
}

func (p *prober) judgeTokenResponse(reply *transcript.Reply, grant string) {
	if !isSuccess(reply) {
		return
	}
	j, token := p.c.For(tokenResponse).About(grant), bodyOf(reply)
	if !j.That(reply.Status == http.StatusOK && reply.Head.HTTP.MediaType() == "application/json" && token.IsObject(), reply,
		"The token response has HTTP %d and the Content-Type %q, not 200 with a JSON object.", reply.Status, reply.Header.Get("Content-Type")) {
		p.c.For(tokenNotCached).Untested(reports.Blocked, "The token response could not be read.")
		return
	}
	for _, name := range []string{"access_token", "token_type"} {
		j.That(token.Get(name).Text() != "", reply, "The token response has no %s.", name)
	}
	for _, name := range []string{"scope", "refresh_token"} {
		if value := token.Get(name); value.Exists() {
			j.That(value.IsString(), value, "The token response has %s as %s, not a string.", value, name)
		}
	}
	if lifetime := token.Get("expires_in"); lifetime.Exists() {
		j.That(lifetime.IsNumber(), lifetime, "The token response has %s as expires_in, not a number.", lifetime)
	}
	if caching := strings.Join(reply.Header.Values("Cache-Control"), ", "); token.Get("access_token").Exists() {
		p.c.For(tokenNotCached).That(strings.Contains(strings.ToLower(caching), "no-store"), reply, "The token response has the Cache-Control %q, without no-store.", caching)
	}
}

func (p *prober) judgeRefresh(record *transcript.SignIn) {
	works, rotated, reply := p.c.For(refreshWorks), p.c.For(refreshRotated), record.Refresh
	switch {
	case record.Problem != "":
	case bodyOf(record.Token).Get("refresh_token").Text() == "" && reply == nil:
		works.Skip("No refresh token was issued.")
		rotated.Skip("No refresh token was issued.")
	case reply == nil || reply.Status == http.StatusTooManyRequests:
		works.Untested(reports.Blocked, "The refresh was throttled, or got no answer.")
		rotated.Untested(reports.Blocked, "The refresh did not succeed.")
	case !works.That(record.Refreshed, reply, "The refresh got %s, and no new access token.", reply):
		rotated.Untested(reports.Blocked, "The refresh did not succeed.")
	case !record.IsPublic:
		rotated.Skip("The client is not a public one.")
	default:
		rotated.That(record.Rotated, reply, "A public client used its refresh token, and got no other in its place.")
	}
}
