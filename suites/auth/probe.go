package auth

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

// prober is the scenario on authorization. It finds a request that takes credentials, then whether the server uses OAuth, and judges the rest on that.
type prober struct {
	c *harness.Conn
	// guarded sends the request that was refused without credentials, and refusal is that reply.
	guarded func(...harness.Option) *transcript.Reply
	refusal *transcript.Reply
	found   discovery
	// withinSession is set where that request is not the opening one.
	withinSession bool
	// uncalled is why no tool call was tried, if none was.
	uncalled error
}

var withoutCredentials = []harness.Option{harness.Anonymously(), harness.Breaking("no valid credentials")}

func withAuthorization(authorization string) []harness.Option {
	return []harness.Option{harness.Anonymously(), harness.Header("Authorization", authorization)}
}

func (p *prober) run() {
	c := p.c
	if !p.findGuarded() {
		p.explainOpen()
		return
	}
	p.found = discover(c, p.refusal)
	switch status := p.refusal.Status; {
	case p.found.hasResourceMetadata() && c.Revision() == spec.V20250326 && !p.found.fitsFirstScheme():
		c.Fail(p.refusal, "The server uses the OAuth scheme of later revisions alone, so a client of 2025-03-26 finds no authorization endpoints on its origin.")
		p.judgeTokens()
		p.skipRest("The server does not use the OAuth scheme of this revision.")
	case p.found.showsOAuth():
		c.Pass()
		p.judgeTokens()
		p.judgeDiscovery()
		p.judgeScope()
	case status == http.StatusUnauthorized, status == http.StatusForbidden && !c.Server().NeedsAuth:
		c.Fail(p.refusal, "The server wants credentials, but shows no OAuth metadata or endpoints, as is usual with an API key.")
		p.skipRest("The server does not use OAuth.")
	default:
		p.skipAll("The server refused a request without your headers, but nothing shows that it was for want of credentials.")
	}
}

// judgeScope stands in for the watcher, which does not run where even the opening request was refused.
func (p *prober) judgeScope() {
	switch j, firstReply := p.c.For(scopeChallenge), p.c.Server().FirstReply; {
	case !p.c.Server().NeedsAuth || !wantsMoreScope(firstReply.Header):
		j.Untested(reports.NotSeen, "No request was refused for too little scope: run with a narrow token to see one.")
	case p.isRevisionUnknown():
		j.Untested(reports.Unauthorized, "The token has too little scope, but which revision the server speaks is not known: name one with --revision.")
	default:
		judgeScopeChallenge(j, firstReply, firstReply.Status, firstReply.Header)
	}
}

func (p *prober) explainOpen() {
	switch {
	case p.uncalled != nil:
		const reason = "The server asks for no credentials, unless it does for a tool call. %v"
		p.c.Untested(reports.NotAllowed, reason, p.uncalled)
		for _, check := range ofOAuth {
			p.c.For(check).Untested(reports.NotAllowed, reason, p.uncalled)
		}
	case p.c.Server().IsLoopback():
		p.skipAll("The server asks for no credentials.")
	default:
		p.skipAll("The server asks for no credentials, so whoever can reach it can use it.")
	}
}

func (p *prober) skipAll(reason string) {
	p.c.Skip("%s", reason)
	p.skipRest(reason)
}

// skipRest skips what has no other verdict.
func (p *prober) skipRest(reason string) {
	for _, check := range ofOAuth {
		p.c.For(check).Skip("%s", reason)
	}
}

// findGuarded tries the opening request without credentials and, since that may be open while the rest is not, each list and a request for an unknown item of it.
func (p *prober) findGuarded() bool {
	c := p.c
	switch {
	case c.Transport() == spec.SSE:
		p.guarded = func(options ...harness.Option) *transcript.Reply { return c.HTTP(http.MethodGet, options...).Await() }
	case c.Revision().IsStateless():
		p.guarded = func(options ...harness.Option) *transcript.Reply { return c.Call("server/discover", nil, options...) }
	default:
		p.guarded = c.Initialize
	}
	if p.isGuarded() {
		return true
	}
	if probe.FirstList(c.Server()) == "" {
		return false
	}
	if !c.Revision().IsStateless() {
		if c.Transport() == spec.SSE {
			c.Initialize()
		}
		c.Initialized(withoutCredentials...)
	}
	p.withinSession = true
	for _, feature := range []string{"tools", "resources", "prompts"} {
		p.guarded = func(options ...harness.Option) *transcript.Reply { return c.Call(feature+"/list", nil, options...) }
		if c.Server().Declares(feature) && p.isGuarded() {
			return true
		}
	}
	var unknown []*features.NamedRequest
	unknown, p.uncalled = features.UnknownItems(c)
	for _, item := range unknown {
		p.guarded = func(options ...harness.Option) *transcript.Reply { return item.Send(c, options...).Await() }
		if p.refusal = p.guarded(withoutCredentials...); p.refusal.Status == http.StatusUnauthorized {
			return true
		}
	}
	return false
}

func (p *prober) isGuarded() bool {
	p.refusal = p.guarded(withoutCredentials...)
	if probe.IsServed(p.refusal) {
		return false
	}
	// Any refusal but a 401 has to be shown to be about credentials.
	return p.refusal.Status == http.StatusUnauthorized || p.c.Server().NeedsAuth || probe.IsServed(p.guarded())
}

func (p *prober) judgeTokens() {
	c := p.c
	if c.For(missingToken).That(p.refusal.Status == http.StatusUnauthorized, p.refusal, "A request without a token got %s, not HTTP 401.", p.refusal) &&
		c.For(bearerChallenge).That(challengeIn(p.refusal.Header) != nil, p.refusal, "The 401 for a missing token has no Bearer challenge in WWW-Authenticate.") {
		p.judgePointer(p.refusal)
	}

	madeUp := withAuthorization("Bearer mcp-conform-made-up-token")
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

func (p *prober) judgePointer(reply *transcript.Reply) {
	// Where there is no metadata at all, that is the finding.
	if reply.Status != http.StatusUnauthorized || !p.found.hasResourceMetadata() {
		return
	}
	j := p.c.For(challengePoints)
	if j.That(challengeIn(reply.Header)["resource_metadata"] != "", reply, "The 401 has no resource_metadata in a WWW-Authenticate challenge.") && p.found.pointsElsewhere(p.c.Server().URL) {
		j.Fail(reply, "The 401 names %s as its resource_metadata, but the document lies at %s.", p.found.pointer, p.found.resource.reply.Request.HTTP.URL)
	}
}

var challengePart = regexp.MustCompile(`([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

// unquoted returns the name of the first parameter whose value lacks the quotes that it needs, or "".
func unquoted(header http.Header) string {
	for _, part := range challengePart.FindAllStringSubmatch(strings.Join(header.Values("WWW-Authenticate"), ","), -1) {
		// = is left out, since it pads the Base64 of other schemes.
		if strings.ContainsAny(part[4], `()/:;<>?@[\]{}`) {
			return part[1]
		}
	}
	return ""
}

// challengeIn returns the parameters of the challenges for an OAuth token, or nil if a header has none.
func challengeIn(header http.Header) (parameters map[string]string) {
	var forToken bool
	for _, part := range challengePart.FindAllStringSubmatch(strings.Join(header.Values("WWW-Authenticate"), ","), -1) {
		name, isScheme := strings.ToLower(part[1]), part[2] == ""
		if isScheme {
			forToken = name == "bearer" || name == "dpop"
		}
		if forToken && parameters == nil {
			parameters = map[string]string{}
		}
		if forToken && !isScheme && parameters[name] == "" {
			parameters[name] = strings.ReplaceAll(part[3], `\`, "") + part[4]
		}
	}
	return parameters
}
