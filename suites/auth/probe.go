package auth

import (
	"net/http"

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
	// request sends the one that was refused without credentials, and refusal is that reply.
	request func(*harness.Conn, ...harness.Option) *transcript.Reply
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

func (p *prober) guarded(options ...harness.Option) *transcript.Reply {
	return p.request(p.c, options...)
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
		p.judgeSignIn()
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
		p.request = func(c *harness.Conn, options ...harness.Option) *transcript.Reply {
			return c.HTTP(http.MethodGet, options...).Await()
		}
	case c.Revision().IsStateless():
		p.request = func(c *harness.Conn, options ...harness.Option) *transcript.Reply {
			return c.Call("server/discover", nil, options...)
		}
	default:
		p.request = (*harness.Conn).Initialize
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
		p.request = func(c *harness.Conn, options ...harness.Option) *transcript.Reply {
			return c.Call(feature+"/list", nil, options...)
		}
		if c.Server().Declares(feature) && p.isGuarded() {
			return true
		}
	}
	var unknown []*features.NamedRequest
	unknown, p.uncalled = features.UnknownItems(c)
	for _, item := range unknown {
		p.request = func(c *harness.Conn, options ...harness.Option) *transcript.Reply {
			return item.Send(c, options...).Await()
		}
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

func (p *prober) judgePointer(reply *transcript.Reply) {
	// Where there is no metadata at all, that is the finding.
	if reply.Status != http.StatusUnauthorized || !p.found.hasResourceMetadata() {
		return
	}
	j := p.c.For(challengePoints)
	if j.That(challengeIn(reply.Header)["resource_metadata"] != "", reply, "The 401 has no resource_metadata in a WWW-Authenticate challenge.") && p.found.pointsElsewhere(p.c) {
		j.Fail(reply, "The 401 names %s as its resource_metadata, but the document lies at %s.", p.found.pointer, p.found.resource.reply.Request.HTTP.URL)
	}
}
