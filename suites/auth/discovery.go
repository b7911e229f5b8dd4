package auth

import (
	"cmp"
	"net/http"
	"net/url"
	"reflect"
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
	// issuersTried bounds the requests that a list of authorization servers can cause.
	issuersTried = 3
)

// discovery is what a client can find out about signing in, without leaving the server's origin.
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

// authSearch is a look for one document in several places.
type authSearch struct {
	document transcript.Value
	// reply is the one that held the document, or else the first.
	reply *transcript.Reply
	// unsure is set where a place could not be read, as after a redirect to another origin.
	unsure bool
}

func getPublic(c *harness.Conn, reference string) *transcript.Reply {
	return c.HTTP(http.MethodGet, harness.At(reference), harness.Anonymously(), harness.Header("Accept", "application/json")).Await()
}

// findDocument returns the first JSON object that has one of the members. That leaves out what a catch-all route serves.
func findDocument(c *harness.Conn, members []string, places ...string) (search authSearch) {
	for i, place := range places {
		if slices.Index(places, place) < i {
			continue
		}
		reply := getPublic(c, place)
		if reply.Status == http.StatusOK && reply.Body != nil && slices.ContainsFunc(members, func(name string) bool { return reply.Body.Message.Get(name).Exists() }) {
			return authSearch{document: reply.Body.Message.Value, reply: reply, unsure: search.unsure}
		}
		if search.reply == nil {
			search.reply = reply
		}
		search.unsure = search.unsure || reply.IsLost() || reply.Status >= http.StatusInternalServerError
	}
	return search
}

var serverMembers = []string{"issuer", "token_endpoint"}

func discover(c *harness.Conn, refusal *transcript.Reply) (d discovery) {
	endpoint := c.Server().URL
	d.challenge = challengeIn(refusal.Header)
	// RFC 9728, section 3.1: the well-known part goes ahead of both the path and the query.
	own := urlAt(endpoint, resourcePath+pathOf(endpoint))
	places := []string{own + queryOf(endpoint), own, urlAt(endpoint, resourcePath)}
	if pointer, err := endpoint.Parse(d.challenge["resource_metadata"]); err == nil && d.challenge["resource_metadata"] != "" {
		if d.pointer = pointer; origin.Same(endpoint, pointer) {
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

func urlAt(u *url.URL, path string) string { return u.Scheme + "://" + u.Host + path }

func (d discovery) hasResourceMetadata() bool {
	return d.pointer != nil || d.resource.document.Exists()
}

// cameByPointer reports whether the resource metadata was read where the challenge says.
func (d discovery) cameByPointer() bool {
	return d.pointer != nil && d.resource.document.Exists() && d.resource.reply.Request.HTTP.URL == d.pointer.String()
}

// pointsElsewhere reports whether there is resource metadata, but for certain not where the challenge says.
func (d discovery) pointsElsewhere(endpoint *url.URL) bool {
	return d.pointer != nil && origin.Same(endpoint, d.pointer) && d.resource.document.Exists() && !d.resource.unsure && !d.cameByPointer()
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
	switch elsewhere := d.pointer != nil && !origin.Same(c.Server().URL, d.pointer); {
	case d.resource.document.Exists():
		// A client has to follow the challenge, and then looks nowhere else. 2025-06-18 has a rule of its own for that.
		c.For(resourceMetadata).That(!d.pointsElsewhere(c.Server().URL) || c.Revision() == spec.V20250618, p.refusal,
			"The 401 sends clients to %s for the resource metadata, but the document lies at %s.", d.pointer, d.resource.reply.Request.HTTP.URL)
		p.judgeResource(d.resource.document.Get("resource"), elsewhere)
		p.judgeServers(d.resource.document.Get("authorization_servers"))
	case elsewhere:
		p.leaveMetadata("The resource metadata lies on another origin, " + urlAt(d.pointer, "") + ", which is not contacted.")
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
	for _, check := range []*harness.Check{resourceMetadata, serversListed, resourceIdentifier, resourceIsEndpoint, noTrailingSlash, authIssuer, https} {
		p.c.For(check).Untested(reports.Blocked, "%s", reason)
	}
}

func (p *prober) judgeFirstScheme() {
	c, d := p.c, p.found
	switch {
	case d.server.document.Exists():
		c.For(endpointsAtRoot).Pass()
		c.For(serverMetadata).Pass()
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

// judgeResource judges the identifier in the metadata. A server whose challenge points to another origin may know itself by that name.
func (p *prober) judgeResource(resource transcript.Value, pointsElsewhere bool) {
	c, endpoint := p.c, p.c.Server().URL
	named, err := url.Parse(resource.Text())
	if err != nil || named.Host == "" || strings.Contains(resource.Text(), "#") {
		c.For(resourceIdentifier).Fail(resource, "The resource in the metadata is %s, not an absolute URL without a fragment.", resource)
		return
	}
	isAlias := (pointsElsewhere && origin.Same(named, p.found.pointer)) || (origin.IsLoopback(named) && origin.IsLoopback(endpoint) && named.Port() == endpoint.Port())
	if !origin.Same(named, endpoint) && isAlias {
		c.For(resourceIdentifier).Untested(reports.Blocked, "The server knows itself as %s: judge it at that URL.", resource)
		return
	}
	// A client takes a resource that its URL lies at or below. RFC 9728 wants the very URL, but MCP lists a bare origin as valid.
	var isWhole, isAbove bool
	for _, address := range append([]string{endpoint.String()}, p.refusal.Request.HTTP.Redirects...) {
		at, _ := url.Parse(address) // it was requested
		sameQuery := reflect.DeepEqual(named.Query(), at.Query())
		covers := named.Path == at.Path || strings.HasPrefix(cmp.Or(at.Path, "/"), strings.TrimSuffix(named.Path, "/")+"/")
		isAbove = isAbove || (covers && isPartOf(named.Query(), at.Query()))
		isWhole = isWhole || (covers && sameQuery && pathOf(named) == pathOf(at))
	}
	here := urlAt(endpoint, endpoint.EscapedPath()+queryOf(endpoint))
	if c.For(resourceIdentifier).That(origin.Same(named, endpoint) && isAbove, resource, "The metadata names the resource %s, but the server is at %s.", resource, here) {
		c.For(resourceIsEndpoint).That(isWhole, resource, "The metadata names the resource %s, which is not the whole of %s.", resource, here)
		endsInSlash := strings.HasSuffix(named.Path, "/") && (named.Path == "/" || !strings.HasSuffix(endpoint.Path, "/"))
		c.For(noTrailingSlash).That(!endsInSlash || len(p.refusal.Request.HTTP.Redirects) > 0, resource, "The resource %s ends in a slash.", resource)
	}
}

func isPartOf(part, whole url.Values) bool {
	for name, values := range part {
		if !slices.Equal(values, whole[name]) {
			return false
		}
	}
	return true
}

func (p *prober) judgeEndpoints(metadata transcript.Value) {
	for _, member := range []string{"authorization_endpoint", "token_endpoint", "registration_endpoint"} {
		p.judgeHTTPS(metadata.Get(member))
	}
}

func (p *prober) judgeServers(servers transcript.Value) {
	issuers := servers.Items()
	areURLs := len(issuers) > 0 && !slices.ContainsFunc(issuers, func(issuer transcript.Value) bool {
		parsed, err := url.Parse(issuer.Text())
		return err != nil || parsed.Host == ""
	})
	if !p.c.For(serversListed).That(areURLs, servers, "The resource metadata has %s as authorization_servers, not a list of at least one URL.", servers) {
		return
	}
	for i, issuer := range issuers {
		if p.judgeHTTPS(issuer); i < issuersTried {
			p.judgeIssuer(issuer)
		}
	}
}

func (p *prober) judgeIssuer(listed transcript.Value) {
	c := p.c
	issuer, _ := url.Parse(listed.Text()) // judgeServers has parsed it
	if !origin.Same(issuer, c.Server().URL) {
		c.For(authIssuer).Untested(reports.Blocked, "The authorization server lies on another origin, %s, which is not contacted.", urlAt(issuer, ""))
		return
	}
	path := pathOf(issuer)
	found := findDocument(c, serverMembers, urlAt(issuer, serverPath+path), urlAt(issuer, openIDPath+path), urlAt(issuer, path+openIDPath))
	if !found.document.Exists() {
		c.For(authIssuer).Untested(reports.Blocked, "The metadata of the authorization server could not be read: the GET got %s.", found.reply)
		return
	}
	p.judgeEndpoints(found.document)
	given := found.document.Get("issuer")
	c.For(authIssuer).That(given.Equal(listed), given, "The authorization server is listed as %s, but its metadata has the issuer %s.", listed, given)
}

func (p *prober) judgeHTTPS(advertised transcript.Value) {
	parsed, err := url.Parse(advertised.Text())
	switch j := p.c.For(https); {
	case err != nil || parsed.Host == "":
	case parsed.Scheme != "https" && origin.IsLoopback(parsed):
		j.Skip("The authorization server is on this machine.")
	default:
		j.That(parsed.Scheme == "https", advertised, "The server advertises %s, which does not use HTTPS.", advertised)
	}
}
