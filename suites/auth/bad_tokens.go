package auth

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

// ForeignResource is the audience to ask for in [harness.Target.ForeignToken]. No server can have a name under .invalid.
const ForeignResource = "https://mcp-conform.invalid/another-server"

const needsOwnToken = "It takes a bearer token that the server accepts."

var signatureVerified = &harness.Check{
	ID:      "auth/signature-verified",
	Level:   spec.Must,
	Section: page + "#token-handling",
	Also:    []spec.Section{pageNow + "#token-handling"},
	Rule:    "A token whose signature is wrong is refused.",
	Sends:   "Your token, and then the same with one bit of its signature changed. If yours is no JWT, a made-up JWT, which can only fail the check.",
	Passes:  "The first is taken, and the second is not.",
	Fix:     "Verify the signature with the issuer's keys. To decode a JWT is not to verify it.",
}

var audienceAndExpiry = &harness.Check{
	ID:      "auth/token-audience-and-expiry",
	Level:   spec.Must,
	Section: page + "#token-handling",
	Also:    []spec.Section{pageNow + "#token-handling", securityNow + "#token-audience-binding-and-validation"},
	Rule:    "An expired token is refused. From 2025-06-18, so is one for another audience or from another issuer.",
	Sends:   "Your token, and then each of --reject-token. With client credentials, also a token for " + ForeignResource + ", if the token endpoint issues one.",
	Passes:  "Yours is taken, and the others are not.",
	Fix:     "Check the token's expiry and issuer, and that its audience is this server's resource identifier.",
}

// badTokens tries tokens that look real, beside the user's own as the control.
type badTokens struct {
	*prober
	// madeUp is the reply to a token that does not even look real.
	madeUp *transcript.Reply
	// own is the user's bearer token, and isTaken is set where the server let it in.
	own     string
	isTaken bool
	// keepsHeaders is set where the user's other headers go along, since a gateway may refuse any token without them.
	keepsHeaders bool
}

var anyDenial = harness.Judging(transcript.Unauthenticated, transcript.LacksScope, transcript.Forbidden)

// isLetIn allows for an error, which is all that a request for an unknown item can get.
func isLetIn(reply *transcript.Reply) bool {
	return reply.Status/100 == 2 || (reply.IsError() && reply.Status != http.StatusUnauthorized && reply.Status != http.StatusForbidden)
}

// sendControls finds a way of presenting tokens in which the token alone decides.
func (b *badTokens) sendControls() {
	control := b.send(anyDenial)
	scheme, token, _ := strings.Cut(control.Request.HTTP.RequestHeader.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return
	}
	b.own, b.keepsHeaders = token, true
	// Another header may be a credential by itself, such as an API key.
	if madeUp := b.present(madeUpToken); isLetIn(madeUp) {
		b.keepsHeaders = false
		control = b.present(b.own)
	} else {
		b.madeUp = madeUp
	}
	b.isTaken = isLetIn(control)
}

func (p *prober) judgeBadTokens(madeUp *transcript.Reply) {
	if !p.c.Wants(signatureVerified) && !p.c.Wants(audienceAndExpiry) && !p.c.Wants(invalidToken) {
		return
	}
	b := &badTokens{prober: p, madeUp: madeUp}
	if !p.c.Server().NeedsAuth {
		b.sendControls()
	}
	b.judgeSignature()
	for i, token := range p.c.RejectTokens() {
		name := fmt.Sprintf("--reject-token %d", i+1)
		b.judge(p.c.For(audienceAndExpiry).About(name), token, "the token of "+name)
	}
	if p.c.Wants(audienceAndExpiry) {
		b.judgeAudience()
	}
}

// send uses a new connection where the request opens a session, since a second one in that session would be refused anyway.
func (b *badTokens) send(options ...harness.Option) *transcript.Reply {
	c, options := b.c, append(options, harness.Breaking("no valid credentials"))
	if b.withinSession || c.Transport() != spec.HTTP || c.Revision().IsStateless() {
		return b.request(c, options...)
	}
	c = c.Another(harness.Unopened)
	defer c.Close()
	reply := b.request(c, options...)
	if c.Server().NeedsAuth && c.SessionID() != "" {
		// Nothing else could end this session.
		c.HTTP(http.MethodDelete, withAuthorization(reply.Request.HTTP.RequestHeader.Get("Authorization"))...).Await()
	}
	return reply
}

// present sends a token in place of the user's own.
func (b *badTokens) present(token string) *transcript.Reply {
	if b.keepsHeaders {
		return b.send(harness.Header("Authorization", "Bearer "+token), anyDenial)
	}
	return b.send(withAuthorization("Bearer " + token)...)
}

func (b *badTokens) judge(j harness.Judge, token, what string) {
	b.c.Conceal(token)
	switch reply := b.present(token); {
	case probe.IsServed(reply):
		j.Fail(reply, "The server served a request with %s.", what)
	case reply.IsLost():
		j.Untested(reports.Unresponsive, "A request with %s got %s.", what, reply)
	case !b.isTaken:
		j.Untested(reports.Blocked, "The server refused %s, but that shows nothing without a token that it takes.", what)
	case reply.Head.HTTP.Denial == transcript.LacksScope:
		j.Untested(reports.Blocked, "The server refused %s for too little scope, so it may have taken the token itself. Give one with enough scope.", what)
	default:
		// The wrong status that a made-up token got too is no further finding.
		if reply.Status != b.madeUp.Status {
			b.c.For(invalidToken).That(reply.Status == http.StatusUnauthorized, reply, "A request with %s got %s, not HTTP 401.", what, reply)
		}
		if reply.Status == http.StatusUnauthorized || reply.Status == b.madeUp.Status {
			j.Pass()
		}
	}
}

func (b *badTokens) judgeSignature() {
	j := b.c.For(signatureVerified)
	if own := parseJWT(b.own); own != nil {
		b.judge(j, own.altered(), "your token after its signature was altered")
		return
	}
	metadata, now := b.found.resource.document, time.Now()
	reply := b.present(madeUpJWT(harness.Object{
		"iss": metadata.Get("authorization_servers").Index(0).Text(), "aud": metadata.Get("resource").Text(), "scope": b.found.challenge["scope"],
		"sub": "mcp-conform-made-up-user", "client_id": "mcp-conform", "iat": now.Unix(), "exp": now.Add(time.Minute).Unix(),
	}))
	switch {
	case probe.IsServed(reply):
		j.Fail(reply, "The server served a request with a made-up JWT, whose signature is all zeros.")
	case b.own != "":
		j.Skip("Your token is not a signed JWT.")
	default:
		j.Untested(reports.NotSeen, needsOwnToken)
	}
}

func (b *badTokens) judgeAudience() {
	const otherwise = "Give an expired token, or one for another server, with --reject-token."
	j := b.c.For(audienceAndExpiry)
	if !b.isTaken {
		j.Untested(reports.NotSeen, needsOwnToken)
		return
	}
	if b.c.Revision() < spec.V20250618 {
		j.Untested(reports.NotSeen, "Give an expired token with --reject-token.")
		return
	}
	switch token, err := b.c.ForeignToken(); {
	case err != nil:
		j.Untested(reports.NotSeen, "No token for another resource could be had: %v. %s", err, otherwise)
	case token == "":
		j.Untested(reports.NotSeen, otherwise)
	case token == b.own || parseJWT(token) == nil || !parseJWT(token).isOnlyFor(ForeignResource):
		j.Untested(reports.NotSeen, "The token that was issued for another resource does not show that audience alone, so it was not sent. %s", otherwise)
	default:
		b.judge(j.About("another audience"), token, "a token whose audience is "+ForeignResource)
	}
}
