package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// authQuirks all want credentials. Those that are legal give no verdict to a client without [Token].
func authQuirks() []specimen.Quirk {
	fault := func(name, summary, breaks, revision string, change guardEdit) specimen.Quirk {
		return specimen.Quirk{Name: "auth-" + name, Summary: summary, Breaks: breaks, Revision: revision, HTTP: specimen.Protect(change)}
	}
	legal := func(name, summary, revision string, change guardEdit, also ...string) specimen.Quirk {
		return specimen.Quirk{Name: "auth-" + name, Summary: summary, Also: also, Revision: revision, NoVerdict: true, HTTP: specimen.Protect(change)}
	}
	resource := func(path string) guardEdit {
		return func(g *specimen.OauthGuard) { g.Resource["resource"] = g.Origin + path }
	}
	wellKnownOnly := func(g *specimen.OauthGuard) { g.Challenge = `Bearer scope="notes"` }
	apiKey := func(g *specimen.OauthGuard) { g.ResourcePath, g.ServerPath, g.Challenge = "", "", "Bearer" }
	defaultPaths := func(token int) guardEdit {
		return func(g *specimen.OauthGuard) {
			apiKey(g)
			g.Other = map[string]int{"/authorize": http.StatusBadRequest, "/token": token}
		}
	}
	narrowToken := func(challenge string) specimen.Middleware {
		return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if hook.Peek(r)["method"] != "resources/read" {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope"`+challenge)
			w.WriteHeader(http.StatusForbidden)
		})
	}
	onSSE := legal("oauth-sse", "protects its HTTP+SSE stream with OAuth, and answers a POST to it with 405", "", func(*specimen.OauthGuard) {})
	onSSE.Transport = "sse"

	return slices.Concat(metadataQuirks(), signInQuirks(), []specimen.Quirk{
		legal("oauth", "is protected with OAuth", "", func(*specimen.OauthGuard) {}),
		legal("oauth-older", "is protected with OAuth at 2025-06-18", specimen.Rev20250618, func(*specimen.OauthGuard) {}),
		legal("oauth-stateless", "is protected with OAuth at 2026-07-28", specimen.Rev20260728, func(*specimen.OauthGuard) {}),
		onSSE,
		legal("first-scheme", "is its own authorization server, as 2025-03-26 has it", specimen.Rev20250326, (*specimen.OauthGuard).UseFirstScheme),
		legal("api-key", "wants a fixed key", "", apiKey, "auth/uses-oauth"),
		legal("later-scheme-only", "offers a client of 2025-03-26 only the OAuth of later revisions", specimen.Rev20250326, func(*specimen.OauthGuard) {}, "auth/uses-oauth"),
		legal("well-known-only", "does not name its metadata in the challenge", "", wellKnownOnly),
		legal("root-metadata", "serves its metadata at the root, for its bare origin", "", func(g *specimen.OauthGuard) {
			wellKnownOnly(g)
			g.ResourcePath, g.Resource["resource"] = specimen.OauthResourcePath, g.Origin
		}, "compat/resource-is-endpoint"),
		legal("ornate-challenge", "names its metadata in the second of two challenges, in odd case and spacing", specimen.Rev20250618, func(g *specimen.OauthGuard) {
			g.ResourcePath, g.Malformed = "/metadata", http.StatusUnauthorized
			g.Challenge = `Basic realm="a, \"b\" resource_metadata=c", bearer Scope = other,RESOURCE_METADATA="` + g.Origin + `/metadata"`
		}),
		legal("metadata-under-other-name", "names its metadata by another name of this machine", "", func(g *specimen.OauthGuard) {
			g.ResourcePath, g.Challenge = "", strings.Replace(g.Challenge, g.Origin, originAs(g.Request, "http", "localhost"), 1)
		}),
		legal("https-issuer", "lists an authorization server on another origin", "", func(g *specimen.OauthGuard) {
			g.Resource["authorization_servers"] = []string{originAs(g.Request, "https", "localhost")}
		}),
		legal("public-list", "protects all but its list of tools", "", func(g *specimen.OauthGuard) {
			if hook.Peek(g.Request)["method"] == "tools/list" {
				g.Missing, g.Invalid = 0, 0
			}
		}),
		legal("open-greeting", "lets anyone open, and protects the rest", specimen.Rev20260728, func(g *specimen.OauthGuard) {
			if method := hook.Peek(g.Request)["method"]; method == "server/discover" || method == "initialize" {
				g.Missing = 0
			}
		}),

		fault("no-oauth", "wants a fixed key, and gives no challenge", "auth/uses-oauth", "", func(g *specimen.OauthGuard) {
			apiKey(g)
			g.Challenge, g.Invalid = "", http.StatusForbidden
		}),
		fault("missing-token-403", "answers a missing token with 403", "auth/missing-token-401", "", func(g *specimen.OauthGuard) { g.Missing = http.StatusForbidden }),
		fault("any-token", "takes any token", "auth/token-verified", "", func(g *specimen.OauthGuard) { g.Invalid = 0 }),
		{
			Name: "auth-any-token-for-calls", Summary: "protects only its tool calls, and takes any token for them", Breaks: "auth/invalid-token-401", CallsTools: true,
			HTTP: specimen.Protect(func(g *specimen.OauthGuard) {
				if g.Invalid = 0; hook.Peek(g.Request)["method"] != "tools/call" {
					g.Missing = 0
				}
			}),
		},
		{
			Name: "auth-token-checked-once", Summary: "takes any token within a session", Breaks: "auth/token-verified", NeedsToken: true,
			HTTP: specimen.Protect(func(g *specimen.OauthGuard) {
				if g.Request.Header.Get(specimen.SessionHeader) != "" {
					g.Invalid = 0
				}
			}),
		},
		fault("invalid-token-500", "answers an invalid token with 500", "auth/invalid-token-401", "", func(g *specimen.OauthGuard) { g.Invalid = http.StatusInternalServerError }),
		{
			Name: "auth-invalid-token-200", Summary: "answers an invalid token with 200 and a JSON-RPC error", Breaks: "auth/invalid-token-401",
			HTTP: specimen.Protect(func(g *specimen.OauthGuard) { g.Invalid = 0 }),
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Header.Get("Authorization") != "Bearer "+specimen.Token {
					return c.Fail(specimen.CodeInternalError, "The token has expired")
				}
				return next()
			},
		},
		fault("invalid-token-200-text", "answers an invalid token with 200 and some text", "auth/invalid-token-401", "", func(g *specimen.OauthGuard) { g.Invalid = http.StatusOK }),
		fault("both-schemes-other-resource", "has the OAuth of 2025-03-26 too, and names another resource in its metadata", "auth/resource-identifies-server", "", func(g *specimen.OauthGuard) {
			g.ServerPath, g.Server["issuer"] = specimen.OauthServerPath, g.Origin
			g.Resource = object{"resource": g.Origin + "/api", "authorization_servers": []string{g.Origin}}
		}),
		fault("no-challenge", "refuses a token without a challenge", "auth/bearer-challenge", "", func(g *specimen.OauthGuard) { g.Challenge = "" }),
		fault("challenge-unquoted", "names its metadata without quotes", "auth/challenge-values-quoted", "", func(g *specimen.OauthGuard) {
			g.Challenge = strings.ReplaceAll(g.Challenge, `"`, "")
		}),
		fault("malformed-500", "answers a malformed Authorization header with 500", "auth/malformed-credentials-400", "", func(g *specimen.OauthGuard) { g.Malformed = http.StatusInternalServerError }),
		fault("no-resource-metadata", "keeps to the OAuth of 2025-03-26 at a later revision", "auth/resource-metadata", "", (*specimen.OauthGuard).UseFirstScheme),
		fault("metadata-404", "names metadata that it does not serve", "auth/resource-metadata", "", func(g *specimen.OauthGuard) { g.ResourcePath = "" }),
		fault("challenge-without-metadata", "does not name its metadata in the challenge at 2025-06-18", "auth/challenge-names-metadata", specimen.Rev20250618, wellKnownOnly),
		fault("challenge-points-amiss", "names a place for its metadata where it does not lie, at 2025-06-18", "auth/challenge-names-metadata", specimen.Rev20250618, func(g *specimen.OauthGuard) {
			g.Challenge = strings.Replace(g.Challenge, specimen.OauthResourcePath, "/metadata", 1)
		}),
		fault("no-servers", "lists no authorization server", "auth/authorization-servers", "", func(g *specimen.OauthGuard) { g.Resource["authorization_servers"] = []string{} }),
		fault("other-resource", "names another resource in its metadata", "auth/resource-identifies-server", "", resource("/api")),
		fault("origin-at-own-uri", "names its bare origin in the metadata for its endpoint", "compat/resource-is-endpoint", "", resource("")),
		fault("origin-as-resource", "names its bare origin as the resource", "compat/resource-is-endpoint", "", func(g *specimen.OauthGuard) {
			wellKnownOnly(g)
			g.ResourcePath, g.Resource["resource"] = specimen.OauthResourcePath, g.Origin
		}),
		fault("origin-by-challenge", "names its bare origin in the metadata that its challenge leads to", "compat/resource-is-endpoint", "", func(g *specimen.OauthGuard) {
			g.ResourcePath, g.Resource["resource"], g.Challenge = specimen.OauthResourcePath, g.Origin, strings.Replace(g.Challenge, `/mcp"`, `"`, 1)
		}),
		fault("trailing-slash", "ends its resource identifier with a slash", "auth/resource-no-trailing-slash", "", resource("/")),
		fault("resource-below-endpoint", "adds a slash to its endpoint in the resource identifier", "auth/resource-identifies-server", "", resource("/mcp/")),
		fault("resource-with-query", "has a query in its resource identifier that its URL lacks", "auth/resource-identifies-server", "", resource("/mcp?tenant=b")),
		fault("dead-pointer", "serves its metadata at the well-known path, and names another in the challenge", "auth/resource-metadata", "", func(g *specimen.OauthGuard) {
			g.Challenge = strings.Replace(g.Challenge, specimen.OauthResourcePath, "/metadata", 1)
		}),
		fault("plain-http-endpoint", "has its token endpoint on plain HTTP", "auth/https", "", func(g *specimen.OauthGuard) {
			g.Server["token_endpoint"] = originAs(g.Request, "http", "0.0.0.0") + "/token"
		}),
		fault("no-first-challenge", "gives a challenge only to a request that has a token", "auth/bearer-challenge", "", func(g *specimen.OauthGuard) {
			if g.Request.Header.Get("Authorization") == "" {
				g.Challenge = ""
			}
		}),
		fault("issuer-differs", "ends its issuer with a slash in one place only", "auth/issuer-matches", "", func(g *specimen.OauthGuard) { g.Server["issuer"] = g.Origin + "/tenant/" }),
		fault("plain-http-issuer", "lists its listening address as the authorization server", "auth/https", "", func(g *specimen.OauthGuard) {
			g.Resource["authorization_servers"] = []string{originAs(g.Request, "http", "0.0.0.0")}
		}),
		fault("no-scope", "names no scope in its challenge", "auth/challenge-names-scope", "", func(g *specimen.OauthGuard) { g.Challenge = strings.TrimSuffix(g.Challenge, `, scope="notes"`) }),
		fault("offline-access", "lists offline_access among its scopes", "auth/no-offline-access", specimen.Rev20260728, func(g *specimen.OauthGuard) { g.Resource["scopes_supported"] = []string{"offline_access"} }),
		fault("metadata-under-endpoint", "serves its authorization metadata under the endpoint's path", "auth/endpoints-at-root", specimen.Rev20250326, func(g *specimen.OauthGuard) {
			g.UseFirstScheme()
			g.ServerPath = specimen.OauthServerPath + "/mcp"
		}),
		fault("no-token-path", "has /authorize, and neither metadata nor /token", "auth/endpoints-at-root", specimen.Rev20250326, defaultPaths(http.StatusNotFound)),
		fault("default-paths-only", "has the default endpoints, and no metadata", "auth/server-metadata", specimen.Rev20250326, defaultPaths(http.StatusMethodNotAllowed)),

		{Name: "auth-more-scope", Summary: "wants more scope for resources/read", NoVerdict: true, HTTP: narrowToken(`, scope="notes:read", resource_metadata="` + specimen.OauthResourcePath + `"`)},
		{Name: "auth-more-scope-unnamed", Summary: "wants more scope for resources/read, and does not say which", Breaks: "auth/insufficient-scope-challenge", HTTP: narrowToken("")},
		{
			Name: "auth-more-scope-to-open", Summary: "wants more scope even to open, and does not say which", Breaks: "auth/insufficient-scope-challenge", NeedsToken: true,
			HTTP: hook.Together(specimen.Protect(func(*specimen.OauthGuard) {}), hook.InsteadIf(hook.HasMethod(http.MethodPost), func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope"`)
				w.WriteHeader(http.StatusForbidden)
			})),
		},
	})
}
