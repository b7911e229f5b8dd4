package auth

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	resourcePath = "/.well-known/oauth-protected-resource"
	serverPath   = "/.well-known/oauth-authorization-server"
	openIDPath   = "/.well-known/openid-configuration"
)

// discovery is what a client can find out about signing in, on the origins that may be contacted.
type discovery struct {
	challenge map[string]string
	// pointer is the challenge's resource_metadata, or nil.
	pointer *url.URL
	// resource is the search for protected resource metadata, and server that for RFC 8414 metadata at the root.
	resource, server authSearch
	// These are looked for only where there is no metadata at the root.
	misplaced        authSearch
	authorize, token *transcript.Reply
}

var serverMembers = []string{"issuer", "authorization_endpoint", "token_endpoint"}

func discover(c *harness.Conn, refusal *transcript.Reply) (d discovery) {
	endpoint := c.Server().URL
	d.challenge = challengeIn(refusal.Header)
	// RFC 9728, section 3.1: the well-known part goes ahead of both the path and the query.
	own := urlAt(endpoint, resourcePath+pathOf(endpoint))
	places := []string{own + queryOf(endpoint), own, urlAt(endpoint, resourcePath)}
	if pointer, err := endpoint.Parse(d.challenge["resource_metadata"]); err == nil && d.challenge["resource_metadata"] != "" {
		if d.pointer = pointer; c.MayContact(pointer) {
			places = slices.Insert(places, 0, pointer.String())
		}
	}
	d.resource = findDocument(c, []string{"resource", "authorization_servers"}, places...)
	d.server = findDocument(c, serverMembers, serverPath)
	if d.server.document.Exists() {
		return d
	}
	if !d.hasResourceMetadata() && pathOf(endpoint) != "" {
		d.misplaced = findDocument(c, serverMembers, urlAt(endpoint, pathOf(endpoint)+serverPath), urlAt(endpoint, serverPath+pathOf(endpoint)))
	}
	// An authorization endpoint that is asked for nothing complains of that, where a made-up path does not.
	if d.authorize = getPublic(c, "/authorize"); d.authorize.Status == http.StatusBadRequest && getPublic(c, "/conform-no-such-path").Status != http.StatusBadRequest {
		d.token = getPublic(c, "/token")
	}
	return d
}

func pathOf(u *url.URL) string { return strings.TrimRight(u.EscapedPath(), "/") }

func queryOf(u *url.URL) string { return strings.TrimSuffix("?"+u.RawQuery, "?") }

func urlAt(u *url.URL, path string) string { return origin.Of(u) + path }

func (d discovery) hasResourceMetadata() bool {
	return d.pointer != nil || d.resource.document.Exists()
}

// cameByPointer reports whether the resource metadata was read where the challenge says.
func (d discovery) cameByPointer() bool {
	return d.pointer != nil && d.resource.document.Exists() && d.resource.place == d.pointer.String()
}

// pointsElsewhere reports whether there is resource metadata, but for certain not where the challenge says.
func (d discovery) pointsElsewhere(c *harness.Conn) bool {
	return d.pointer != nil && c.MayContact(d.pointer) && d.resource.document.Exists() && !d.resource.unsure && !d.cameByPointer()
}

// closedOrigin returns where the resource metadata is said to lie, if that origin may not be contacted, or nil.
func (d discovery) closedOrigin(c *harness.Conn) *url.URL {
	if d.pointer != nil && origin.Parse(d.pointer.String()) != nil && !c.MayContact(d.pointer) {
		return d.pointer
	}
	return d.resource.closed
}

func (d discovery) hasDefaultPaths() bool {
	return d.token != nil && d.token.Status != http.StatusNotFound
}

// fitsFirstScheme reports whether a client of 2025-03-26 would, or might, find the authorization endpoints.
func (d discovery) fitsFirstScheme() bool {
	return d.server.document.Exists() || d.server.unsure || d.hasDefaultPaths()
}

func (d discovery) showsOAuth() bool {
	return d.hasResourceMetadata() || d.server.document.Exists() || d.misplaced.document.Exists() || d.token != nil
}

func (p *prober) judgeDiscovery() {
	c, d := p.c, p.found
	p.judgeEndpoints(d.server.document)
	if c.Revision() == spec.V20250326 {
		p.judgeFirstScheme()
		return
	}
	switch {
	case d.resource.document.Exists():
		// A client has to follow the challenge, and then looks nowhere else. 2025-06-18 has a rule of its own for that.
		c.For(resourceMetadata).That(!d.pointsElsewhere(c) || c.Revision() == spec.V20250618, p.refusal,
			"The 401 sends clients to %s for the resource metadata, but the document lies at %s.", d.pointer, d.resource.reply.Request.HTTP.URL)
		p.judgeResource(d.resource.document.Get("resource"))
		p.judgeResourceMembers()
		p.judgeServers(d.resource.document.Get("authorization_servers"))
	case d.closedOrigin(c) != nil:
		p.leaveMetadata(p.notContacted("resource metadata", d.closedOrigin(c)))
	case d.resource.unsure:
		p.leaveMetadata("The resource metadata could not be read: the GET got " + d.resource.reply.String() + ".")
	case d.pointer == nil && d.fitsFirstScheme() && p.isRevisionUnknown():
		c.For(resourceMetadata).Untested(reports.Unauthorized,
			"The server has no resource metadata. That fits 2025-03-26 alone, and which revision the server speaks is not known: pass credentials, or name one with --revision.")
	default:
		c.For(resourceMetadata).Fail(d.resource.reply, "No resource metadata was found through the challenge or at the well-known URIs: the first GET got %s.", d.resource.reply)
	}
	if d.hasResourceMetadata() && p.refusal.Status == http.StatusUnauthorized {
		scopes := strings.Fields(d.challenge["scope"])
		_, named := d.challenge["scope"]
		if !named && p.isRevisionUnknown() {
			c.For(challengeScope).Untested(reports.Unauthorized,
				"The challenge names no scope. That fits 2025-06-18, and which revision the server speaks is not known: pass credentials, or name one with --revision.")
		} else {
			c.For(challengeScope).That(named, p.refusal, "The challenge of the 401 names no scope.")
		}
		c.For(noOfflineAccess).That(!slices.Contains(scopes, "offline_access"), p.refusal, "The challenge of the 401 asks for offline_access.")
	}
	if supported := d.resource.document.Get("scopes_supported"); supported.Exists() {
		c.For(noOfflineAccess).That(!supported.Contains("offline_access"), supported, "The resource metadata lists offline_access in scopes_supported.")
	}
}

// isRevisionUnknown reports whether the server refused before it agreed to one, and the user named none.
func (p *prober) isRevisionUnknown() bool {
	return p.c.Server().NeedsAuth && len(p.c.Options().Revisions) == 0
}

func (p *prober) leaveMetadata(reason string) {
	for _, check := range append([]*harness.Check{resourceMetadata, resourceMembers, serversListed, resourceIdentifier, resourceIsEndpoint, noTrailingSlash, https}, ofIssuer...) {
		p.c.For(check).Untested(reports.Blocked, "%s", reason)
	}
}

func (p *prober) judgeFirstScheme() {
	c, d := p.c, p.found
	switch {
	case d.server.document.Exists():
		c.For(endpointsAtRoot).Pass()
		c.For(serverMetadata).Pass()
		if offersCode(d.server.document) {
			p.judgeRegistration(d.server.document)
		}
	case d.server.closed != nil:
		for _, check := range []*harness.Check{endpointsAtRoot, serverMetadata, registrationOffered} {
			c.For(check).Untested(reports.Blocked, "%s", p.notContacted("authorization server", d.server.closed))
		}
	case d.server.unsure:
		for _, check := range []*harness.Check{endpointsAtRoot, serverMetadata} {
			c.For(check).Untested(reports.Blocked, "The metadata could not be read: the GET got %s.", d.server.reply)
		}
	case d.hasDefaultPaths():
		c.For(endpointsAtRoot).Pass()
		c.For(serverMetadata).Fail(d.server.reply, "The server has endpoints at the default paths, but a GET of %s got %s.", serverPath, d.server.reply)
	case d.token != nil:
		c.For(endpointsAtRoot).Fail(d.token, "The server has no metadata at the root of its origin, and nothing at the default path /token.")
	default:
		c.For(endpointsAtRoot).Fail(d.misplaced.reply, "The server's metadata lies under the path of its endpoint, and not at %s.", serverPath)
	}
}
