package auth

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

const madeUpToken = "mcp-conform-made-up-token"

func (p *prober) judgeTokens() {
	c := p.c
	if c.For(missingToken).That(p.refusal.Status == http.StatusUnauthorized, p.refusal, "A request without a token got %s, not HTTP 401.", p.refusal) &&
		c.For(bearerChallenge).That(challengeIn(p.refusal.Header) != nil, p.refusal, "The 401 for a missing token has no Bearer challenge in WWW-Authenticate.") {
		p.judgePointer(p.refusal)
	}

	madeUp := withAuthorization("Bearer " + madeUpToken)
	reply := p.guarded(madeUp...)
	if !c.For(tokenVerified).That(!probe.IsServed(reply), reply, "The server served a request with a made-up token.") {
		if c.Server().NeedsAuth && c.SessionID() != "" {
			c.HTTP(http.MethodDelete, madeUp...).Await() // nothing else could end this session
		}
		return
	}
	if c.For(invalidToken).That(reply.Status == http.StatusUnauthorized, reply, "A request with a made-up token got %s, not HTTP 401.", reply) {
		if c.For(bearerChallenge).That(challengeIn(reply.Header) != nil, reply, "The 401 for a made-up token has no Bearer challenge in WWW-Authenticate.") {
			p.judgePointer(reply)
			bare := unquoted(reply.Header)
			c.For(challengeQuoted).That(bare == "", reply, "The challenge has %s without the quotes that such a value needs.", bare)
		}
	}

	// The wrong status that a missing or a made-up token got too is no further finding.
	garbled := p.guarded(withAuthorization("Bearer")...)
	if fits := garbled.Status == http.StatusBadRequest || garbled.Status == http.StatusUnauthorized; fits || (garbled.Status != reply.Status && garbled.Status != p.refusal.Status) {
		c.For(malformed).That(fits, garbled, "A request whose Authorization header is only the word Bearer got %s, not HTTP 400 or 401.", garbled)
	}
	p.judgeTokenInSession(madeUp)
	p.judgeBadTokens(reply)
}

// judgeTokenInSession looks for a server that checks a token only in the handshake.
func (p *prober) judgeTokenInSession(madeUp []harness.Option) {
	c, list := p.c, probe.FirstList(p.c.Server())
	if list == "" || p.withinSession || c.Transport() != spec.HTTP || c.Revision().IsStateless() {
		return
	}
	// A list that is served without any session or token is public, and shows nothing.
	if probe.IsServed(c.Call(list, nil, withoutCredentials...)) {
		return
	}
	later := c.Another(harness.Own).Call(list, nil, append(madeUp, harness.Breaking("no valid credentials"))...)
	c.For(tokenVerified).That(!probe.IsServed(later), later, "The server checked the token of initialize, and then served %s with a made-up one.", list)
}
