package auth

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

const (
	page         spec.Section = "basic/authorization"
	pageNow      spec.Section = "basic/authorization/index"
	discoveryNow spec.Section = "basic/authorization/authorization-server-discovery"
	securityNow  spec.Section = "basic/authorization/security-considerations"
	registerNow  spec.Section = "basic/authorization/client-registration"
)

// ofOAuth are the requirements that bind only a server which uses OAuth.
var ofOAuth = []*harness.Check{
	missingToken, tokenVerified, signatureVerified, audienceAndExpiry, invalidToken, bearerChallenge, challengeQuoted, malformed,
	resourceMetadata, resourceMembers, challengePoints, serversListed, resourceIdentifier, resourceIsEndpoint, noTrailingSlash,
	issuerMetadata, authIssuer, issuerMembers, https, pkce, registrationOffered, clientDocuments, clientAuthentication,
	challengeScope, noOfflineAccess, endpointsAtRoot, serverMetadata, scopeChallenge,
	signInCompletes, registrationResponse, plainRegistration, authorizationResponse, issParameter, issAdvertised,
	tokenResponse, tokenNotCached, refreshWorks, refreshRotated,
}

var withResourceMetadata = spec.Since(spec.V20250618)

// authorization finds a request that takes credentials, and judges how the server asks for them.
var authorization = &harness.Scenario{
	Name:       "authorization",
	Sends:      "The opening request, the lists, and an unknown prompt, resource and tool, without credentials. If one is refused: the same with a made-up and a malformed token, a made-up token within a session, and GETs of the OAuth metadata on the server's own origin and those of --auth-server.",
	Revisions:  spec.Since(spec.V20250326),
	Transports: spec.On(spec.HTTP, spec.SSE),
	Anonymous:  true,
	Judges:     append([]*harness.Check{usesOAuth}, ofOAuth...),
	Start:      harness.Unopened,
	Run:        func(c *harness.Conn) { (&prober{c: c}).run() },
}

var usesOAuth = &harness.Check{
	ID:         "auth/uses-oauth",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20250326),
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    page + "#protocol-requirements",
	Also:       []spec.Section{pageNow + "#protocol-requirements", section.HTTPSecurity, section.HTTPSecurityStateless},
	Rule:       "A server that wants credentials uses the specification's OAuth scheme. Wanting them is optional, so an open server is skipped.",
	Passes:     "The server shows OAuth metadata or endpoints. One with an API key gets this warning and no other.",
	Fix:        "Publish protected resource metadata, and take the access tokens of an OAuth 2.1 authorization server. For 2025-03-26, serve that server's metadata on your own origin, or stop offering the revision.",
}

var missingToken = &harness.Check{
	ID:      "auth/missing-token-401",
	Level:   spec.Must,
	Section: page + "#example-authorization-code-grant",
	Also:    []spec.Section{page + "#error-handling", pageNow + "#error-handling"},
	Rule:    "A request that needs a token and has none gets status 401.",
	Passes:  "HTTP 401.",
	Fix:     "Answer 401, not 403 or a JSON-RPC error: it is what makes a client start signing in.",
}

var tokenVerified = &harness.Check{
	ID:      "auth/token-verified",
	Level:   spec.Must,
	Section: page + "#token-handling",
	Also: []spec.Section{
		page + "#access-token-privilege-restriction", pageNow + "#token-handling",
		pageNow + "#token-requirements", securityNow + "#access-token-privilege-restriction",
	},
	Rule:   "The bearer token in the Authorization header is verified before the request is served.",
	Passes: "A request that is refused without a token is also refused with a made-up one.",
	Fix:    "Verify the token's signature, or introspect it, and check its audience and expiry, ahead of all dispatch.",
}

var invalidToken = &harness.Check{
	ID:      "auth/invalid-token-401",
	Level:   spec.Must,
	Section: page + "#token-handling",
	Also:    []spec.Section{pageNow + "#token-handling"},
	Rule:    "A request with an invalid token gets status 401.",
	Passes:  "HTTP 401.",
	Fix:     "Answer every failed verification with 401. Clients refresh a token on that status alone.",
}

var bearerChallenge = &harness.Check{
	ID:      "auth/bearer-challenge",
	Level:   spec.Must,
	Section: page + "#token-handling",
	Also:    []spec.Section{pageNow + "#token-handling"},
	Rule:    "The refusal of a missing or invalid token has a WWW-Authenticate challenge, as OAuth 2.1 describes.",
	Passes:  "A challenge of the scheme Bearer, or DPoP.",
	Fix:     `Send WWW-Authenticate: Bearer error="invalid_token" with the 401.`,
}

var challengeQuoted = &harness.Check{
	ID:      "auth/challenge-values-quoted",
	Level:   spec.Advice,
	Section: page + "#token-handling",
	Also:    []spec.Section{pageNow + "#token-handling"},
	Rule:    "A value in WWW-Authenticate that is no token of HTTP, such as a URL, stands in quotes (RFC 9110, section 11.2). A strict parser cuts it short otherwise.",
	Passes:  "Each value is quoted, or has only the characters of a token.",
	Fix:     `Write resource_metadata="URL", with the quotes.`,
}

var malformed = &harness.Check{
	ID:      "auth/malformed-credentials-400",
	Level:   spec.Must,
	Section: page + "#error-handling",
	Also:    []spec.Section{pageNow + "#error-handling"},
	Rule:    "A request with a malformed Authorization header gets status 400.",
	Passes:  "HTTP 400, or 401, since a header without a token also shows no credentials.",
	Fix:     "Check the form of the header before you take the token out of it.",
}

var resourceMetadata = &harness.Check{
	ID:        "auth/resource-metadata",
	Level:     spec.Must,
	Revisions: withResourceMetadata,
	Section:   page + "#protected-resource-metadata-discovery-requirements",
	Also: []spec.Section{
		page + "#authorization-server-location", discoveryNow + "#protected-resource-metadata-discovery-requirements", pageNow + "#overview",
	},
	Rule:   "The server publishes protected resource metadata (RFC 9728) where a client can find it.",
	Passes: "A JSON object, without credentials, at the challenge's resource_metadata or, if there is none, at /.well-known/oauth-protected-resource, with or without the endpoint's path behind it.",
	Fix:    "Serve the document at the well-known URI, outside the check for a token, and name it in the challenge.",
}

var challengePoints = &harness.Check{
	ID:        "auth/challenge-names-metadata",
	Level:     spec.Must,
	Revisions: spec.Only(spec.V20250618),
	Section:   page + "#authorization-server-location",
	Rule:      "Every 401 names the resource metadata in its WWW-Authenticate header. Later revisions also accept the well-known URI alone.",
	Passes:    "A resource_metadata parameter that leads to the document.",
	Fix:       `Send WWW-Authenticate: Bearer resource_metadata="URL" with each 401.`,
}

var serversListed = &harness.Check{
	ID:        "auth/authorization-servers",
	Level:     spec.Must,
	Revisions: withResourceMetadata,
	Section:   page + "#authorization-server-location",
	Also:      []spec.Section{discoveryNow + "#authorization-server-location"},
	Rule:      "The resource metadata lists at least one authorization server.",
	Passes:    "authorization_servers is an array of URLs that is not empty.",
	Fix:       "List the issuer identifier of your authorization server.",
}

var resourceIdentifier = &harness.Check{
	ID:        "auth/resource-identifies-server",
	Level:     spec.Must,
	Revisions: withResourceMetadata,
	Section:   page + "#authorization-server-location",
	Also:      []spec.Section{discoveryNow + "#authorization-server-location"},
	Rule:      "The resource in the metadata identifies this server, or RFC 9728 has clients discard the document.",
	Passes:    "The URL of the endpoint, or one that it lies below, such as the bare origin. A further slash or another query fails.",
	Fix:       "Set resource to the URL that clients are given, without a fragment.",
}

var resourceIsEndpoint = &harness.Check{
	ID:        "compat/resource-is-endpoint",
	Level:     spec.Advice,
	Revisions: withResourceMetadata,
	Section:   "https://github.com/modelcontextprotocol/python-sdk/issues/1400",
	Rule:      "The resource in the metadata is the whole URL of the endpoint. The specification also shows a bare origin, but VS Code was reported to refuse that.",
	Passes:    "The resource has the path of the endpoint.",
	Fix:       "Put the endpoint's path, such as /mcp, into resource.",
}

var noTrailingSlash = &harness.Check{
	ID:        "auth/resource-no-trailing-slash",
	Level:     spec.Should,
	Revisions: withResourceMetadata,
	Section:   page + "#canonical-server-uri",
	Also:      []spec.Section{pageNow + "#canonical-server-uri"},
	Rule:      "The server's resource identifier has no trailing slash, unless the slash means something.",
	Passes:    "No trailing slash, or one that the endpoint's path has too.",
	Fix:       "Take the slash off. Some URL types add it to a bare origin.",
}

var challengeScope = &harness.Check{
	ID:        "auth/challenge-names-scope",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20251125),
	Section:   pageNow + "#scope-selection-strategy",
	Also:      []spec.Section{page + "#protected-resource-metadata-discovery-requirements"},
	Rule:      "The challenge of a 401 names the scopes that are needed.",
	Passes:    "A scope parameter. It need not agree with scopes_supported.",
	Fix:       `Add scope="…" to the challenge, so that clients ask for no more than they need.`,
}

var noOfflineAccess = &harness.Check{
	ID:        "auth/no-offline-access",
	Level:     spec.Should,
	Revisions: spec.Stateless(),
	Section:   pageNow + "#refresh-tokens",
	Rule:      "The server names offline_access neither in its challenge nor in scopes_supported.",
	Passes:    "The scope is in neither.",
	Fix:       "Leave offline_access to the authorization server's own metadata.",
}

var endpointsAtRoot = &harness.Check{
	ID:        "auth/endpoints-at-root",
	Level:     spec.Must,
	Revisions: spec.Only(spec.V20250326),
	Section:   page + "#authorization-base-url",
	Also:      []spec.Section{page + "#server-metadata-discovery"},
	Rule:      "A client finds the OAuth endpoints from the root of the origin, whatever the path of the MCP endpoint.",
	Passes:    "Metadata at /.well-known/oauth-authorization-server, or else endpoints at /authorize and /token.",
	Fix:       "Serve the authorization server's metadata at the root of the origin.",
}

var serverMetadata = &harness.Check{
	ID:        "auth/server-metadata",
	Level:     spec.Should,
	Revisions: spec.Only(spec.V20250326),
	Section:   page + "#server-metadata-discovery",
	Rule:      "The server publishes authorization server metadata (RFC 8414).",
	Passes:    "A JSON object with an issuer at /.well-known/oauth-authorization-server.",
	Fix:       "Publish the document, and do not rely on the default paths.",
}

var scopeChallenge = &harness.Check{
	ID:            "auth/insufficient-scope-challenge",
	Level:         spec.Should,
	Revisions:     spec.Since(spec.V20251125),
	Transports:    spec.On(spec.HTTP, spec.SSE),
	Section:       page + "#runtime-insufficient-scope-errors",
	Also:          []spec.Section{pageNow + "#runtime-insufficient-scope-errors"},
	Rule:          "A refusal for too little scope has status 403, and its challenge names the scopes and the resource metadata.",
	Passes:        `A challenge with error="insufficient_scope" comes with 403, scope and resource_metadata. Run with a narrow token to see one.`,
	Fix:           "Give all three, so that the client can ask its user for more scope.",
	JudgesExcused: true,
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if e.Kind == transcript.Status {
			judgeScopeChallenge(w.Judge, e, e.HTTP.Status, e.HTTP.Header)
		}
	}),
}

func wantsMoreScope(header http.Header) bool {
	return challengeIn(header)["error"] == "insufficient_scope"
}

func judgeScopeChallenge(j harness.Judge, refusal harness.Evidence, status int, header http.Header) {
	if challenge := challengeIn(header); wantsMoreScope(header) {
		j.That(status == http.StatusForbidden && challenge["scope"] != "" && challenge["resource_metadata"] != "", refusal,
			"The refusal for too little scope has HTTP %d, the scope %q and the resource_metadata %q.", status, challenge["scope"], challenge["resource_metadata"])
	}
}
