package specimen

import (
	"net/http"
	"strings"
)

// authQuirks all want credentials. Those that are legal give no verdict to a client without [Token].
func authQuirks() []Quirk {
	type edit = func(*oauthGuard)
	fault := func(name, summary, breaks, revision string, change edit) Quirk {
		return Quirk{Name: "auth-" + name, Summary: summary, Breaks: breaks, Revision: revision, http: protect(change)}
	}
	legal := func(name, summary, revision string, change edit, also ...string) Quirk {
		return Quirk{Name: "auth-" + name, Summary: summary, Also: also, Revision: revision, NoVerdict: true, http: protect(change)}
	}
	resource := func(path string) edit { return func(g *oauthGuard) { g.resource["resource"] = g.origin + path } }
	wellKnownOnly := func(g *oauthGuard) { g.challenge = `Bearer scope="notes"` }
	apiKey := func(g *oauthGuard) { g.resourcePath, g.serverPath, g.challenge = "", "", "Bearer" }
	defaultPaths := func(token int) edit {
		return func(g *oauthGuard) {
			apiKey(g)
			g.other = map[string]int{"/authorize": http.StatusBadRequest, "/token": token}
		}
	}
	narrowToken := func(challenge string) middleware {
		return around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if peek(r)["method"] != "resources/read" {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope"`+challenge)
			w.WriteHeader(http.StatusForbidden)
		})
	}
	onSSE := legal("oauth-sse", "protects its HTTP+SSE stream with OAuth, and answers a POST to it with 405", "", func(*oauthGuard) {})
	onSSE.Transport = "sse"

	return []Quirk{
		legal("oauth", "is protected with OAuth", "", func(*oauthGuard) {}),
		legal("oauth-older", "is protected with OAuth at 2025-06-18", rev20250618, func(*oauthGuard) {}),
		legal("oauth-stateless", "is protected with OAuth at 2026-07-28", rev20260728, func(*oauthGuard) {}),
		onSSE,
		legal("first-scheme", "is its own authorization server, as 2025-03-26 has it", rev20250326, (*oauthGuard).useFirstScheme),
		legal("api-key", "wants a fixed key", "", apiKey, "auth/uses-oauth"),
		legal("later-scheme-only", "offers a client of 2025-03-26 only the OAuth of later revisions", rev20250326, func(*oauthGuard) {}, "auth/uses-oauth"),
		legal("well-known-only", "does not name its metadata in the challenge", "", wellKnownOnly),
		legal("root-metadata", "serves its metadata at the root, for its bare origin", "", func(g *oauthGuard) {
			wellKnownOnly(g)
			g.resourcePath, g.resource["resource"] = oauthResourcePath, g.origin
		}, "compat/resource-is-endpoint"),
		legal("ornate-challenge", "names its metadata in the second of two challenges, in odd case and spacing", rev20250618, func(g *oauthGuard) {
			g.resourcePath, g.malformed = "/metadata", http.StatusUnauthorized
			g.challenge = `Basic realm="a, \"b\" resource_metadata=c", bearer Scope = other,RESOURCE_METADATA="` + g.origin + `/metadata"`
		}),
		legal("metadata-under-other-name", "names its metadata by another name of this machine", "", func(g *oauthGuard) {
			g.resourcePath, g.challenge = "", strings.Replace(g.challenge, g.origin, originAs(g.request, "http", "localhost"), 1)
		}),
		legal("https-issuer", "lists an authorization server on another origin", "", func(g *oauthGuard) {
			g.resource["authorization_servers"] = []string{originAs(g.request, "https", "localhost")}
		}),
		legal("public-list", "protects all but its list of tools", "", func(g *oauthGuard) {
			if peek(g.request)["method"] == "tools/list" {
				g.missing, g.invalid = 0, 0
			}
		}),
		legal("open-greeting", "lets anyone open, and protects the rest", rev20260728, func(g *oauthGuard) {
			if method := peek(g.request)["method"]; method == "server/discover" || method == "initialize" {
				g.missing = 0
			}
		}),

		fault("no-oauth", "wants a fixed key, and gives no challenge", "auth/uses-oauth", "", func(g *oauthGuard) {
			apiKey(g)
			g.challenge, g.invalid = "", http.StatusForbidden
		}),
		fault("missing-token-403", "answers a missing token with 403", "auth/missing-token-401", "", func(g *oauthGuard) { g.missing = http.StatusForbidden }),
		fault("any-token", "takes any token", "auth/token-verified", "", func(g *oauthGuard) { g.invalid = 0 }),
		{
			Name: "auth-any-token-for-calls", Summary: "protects only its tool calls, and takes any token for them", Breaks: "auth/invalid-token-401", CallsTools: true,
			http: protect(func(g *oauthGuard) {
				if g.invalid = 0; peek(g.request)["method"] != "tools/call" {
					g.missing = 0
				}
			}),
		},
		{
			Name: "auth-token-checked-once", Summary: "takes any token within a session", Breaks: "auth/token-verified", NeedsToken: true,
			http: protect(func(g *oauthGuard) {
				if g.request.Header.Get(sessionHeader) != "" {
					g.invalid = 0
				}
			}),
		},
		fault("invalid-token-500", "answers an invalid token with 500", "auth/invalid-token-401", "", func(g *oauthGuard) { g.invalid = http.StatusInternalServerError }),
		{
			Name: "auth-invalid-token-200", Summary: "answers an invalid token with 200 and a JSON-RPC error", Breaks: "auth/invalid-token-401",
			http: protect(func(g *oauthGuard) { g.invalid = 0 }),
			handle: func(c *call, next func() object) object {
				if c.header.Get("Authorization") != "Bearer "+Token {
					return c.fail(codeInternalError, "The token has expired")
				}
				return next()
			},
		},
		fault("invalid-token-200-text", "answers an invalid token with 200 and some text", "auth/invalid-token-401", "", func(g *oauthGuard) { g.invalid = http.StatusOK }),
		fault("both-schemes-other-resource", "has the OAuth of 2025-03-26 too, and names another resource in its metadata", "auth/resource-identifies-server", "", func(g *oauthGuard) {
			g.serverPath, g.server["issuer"] = oauthServerPath, g.origin
			g.resource = object{"resource": g.origin + "/api", "authorization_servers": []string{g.origin}}
		}),
		fault("no-challenge", "refuses a token without a challenge", "auth/bearer-challenge", "", func(g *oauthGuard) { g.challenge = "" }),
		fault("challenge-unquoted", "names its metadata without quotes", "auth/challenge-values-quoted", "", func(g *oauthGuard) {
			g.challenge = strings.ReplaceAll(g.challenge, `"`, "")
		}),
		fault("malformed-500", "answers a malformed Authorization header with 500", "auth/malformed-credentials-400", "", func(g *oauthGuard) { g.malformed = http.StatusInternalServerError }),
		fault("no-resource-metadata", "keeps to the OAuth of 2025-03-26 at a later revision", "auth/resource-metadata", "", (*oauthGuard).useFirstScheme),
		fault("metadata-404", "names metadata that it does not serve", "auth/resource-metadata", "", func(g *oauthGuard) { g.resourcePath = "" }),
		fault("challenge-without-metadata", "does not name its metadata in the challenge at 2025-06-18", "auth/challenge-names-metadata", rev20250618, wellKnownOnly),
		fault("challenge-points-amiss", "names a place for its metadata where it does not lie, at 2025-06-18", "auth/challenge-names-metadata", rev20250618, func(g *oauthGuard) {
			g.challenge = strings.Replace(g.challenge, oauthResourcePath, "/metadata", 1)
		}),
		fault("no-servers", "lists no authorization server", "auth/authorization-servers", "", func(g *oauthGuard) { g.resource["authorization_servers"] = []string{} }),
		fault("other-resource", "names another resource in its metadata", "auth/resource-identifies-server", "", resource("/api")),
		fault("origin-at-own-uri", "names its bare origin in the metadata for its endpoint", "compat/resource-is-endpoint", "", resource("")),
		fault("origin-as-resource", "names its bare origin as the resource", "compat/resource-is-endpoint", "", func(g *oauthGuard) {
			wellKnownOnly(g)
			g.resourcePath, g.resource["resource"] = oauthResourcePath, g.origin
		}),
		fault("origin-by-challenge", "names its bare origin in the metadata that its challenge leads to", "compat/resource-is-endpoint", "", func(g *oauthGuard) {
			g.resourcePath, g.resource["resource"], g.challenge = oauthResourcePath, g.origin, strings.Replace(g.challenge, `/mcp"`, `"`, 1)
		}),
		fault("trailing-slash", "ends its resource identifier with a slash", "auth/resource-no-trailing-slash", "", resource("/")),
		fault("resource-below-endpoint", "adds a slash to its endpoint in the resource identifier", "auth/resource-identifies-server", "", resource("/mcp/")),
		fault("resource-with-query", "has a query in its resource identifier that its URL lacks", "auth/resource-identifies-server", "", resource("/mcp?tenant=b")),
		fault("dead-pointer", "serves its metadata at the well-known path, and names another in the challenge", "auth/resource-metadata", "", func(g *oauthGuard) {
			g.challenge = strings.Replace(g.challenge, oauthResourcePath, "/metadata", 1)
		}),
		fault("plain-http-endpoint", "has its token endpoint on plain HTTP", "auth/https", "", func(g *oauthGuard) {
			g.server["token_endpoint"] = originAs(g.request, "http", "0.0.0.0") + "/token"
		}),
		fault("no-first-challenge", "gives a challenge only to a request that has a token", "auth/bearer-challenge", "", func(g *oauthGuard) {
			if g.request.Header.Get("Authorization") == "" {
				g.challenge = ""
			}
		}),
		fault("issuer-differs", "ends its issuer with a slash in one place only", "auth/issuer-matches", "", func(g *oauthGuard) { g.server["issuer"] = g.origin + "/tenant/" }),
		fault("plain-http-issuer", "lists its listening address as the authorization server", "auth/https", "", func(g *oauthGuard) {
			g.resource["authorization_servers"] = []string{originAs(g.request, "http", "0.0.0.0")}
		}),
		fault("no-scope", "names no scope in its challenge", "auth/challenge-names-scope", "", func(g *oauthGuard) { g.challenge = strings.TrimSuffix(g.challenge, `, scope="notes"`) }),
		fault("offline-access", "lists offline_access among its scopes", "auth/no-offline-access", rev20260728, func(g *oauthGuard) { g.resource["scopes_supported"] = []string{"offline_access"} }),
		fault("metadata-under-endpoint", "serves its authorization metadata under the endpoint's path", "auth/endpoints-at-root", rev20250326, func(g *oauthGuard) {
			g.useFirstScheme()
			g.serverPath = oauthServerPath + "/mcp"
		}),
		fault("no-token-path", "has /authorize, and neither metadata nor /token", "auth/endpoints-at-root", rev20250326, defaultPaths(http.StatusNotFound)),
		fault("default-paths-only", "has the default endpoints, and no metadata", "auth/server-metadata", rev20250326, defaultPaths(http.StatusMethodNotAllowed)),

		{Name: "auth-more-scope", Summary: "wants more scope for resources/read", NoVerdict: true, http: narrowToken(`, scope="notes:read", resource_metadata="` + oauthResourcePath + `"`)},
		{Name: "auth-more-scope-unnamed", Summary: "wants more scope for resources/read, and does not say which", Breaks: "auth/insufficient-scope-challenge", http: narrowToken("")},
		{
			Name: "auth-more-scope-to-open", Summary: "wants more scope even to open, and does not say which", Breaks: "auth/insufficient-scope-challenge", NeedsToken: true,
			http: together(protect(func(*oauthGuard) {}), insteadIf(hasMethod(http.MethodPost), func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope"`)
				w.WriteHeader(http.StatusForbidden)
			})),
		},
	}
}
