package web

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

type guardEdit = func(*specimen.OauthGuard)

func onlyClientCredentials(g *specimen.OauthGuard) {
	g.Server = object{
		"issuer": g.Server["issuer"], "token_endpoint": g.Server["token_endpoint"], "grant_types_supported": []string{"client_credentials"},
		"response_types_supported": []string{}, "token_endpoint_auth_methods_supported": []string{"client_secret_basic"},
	}
}

func asOpenID(g *specimen.OauthGuard) {
	g.ServerPath = "/tenant/.well-known/openid-configuration"
	specimen.MergeJSON(g.Server, `{"subject_types_supported":["public"],"id_token_signing_alg_values_supported":["RS256"],"token_endpoint_auth_methods_supported":["private_key_jwt"]}`)
	g.Server["jwks_uri"] = g.Origin + "/tenant/keys"
}

// metadataQuirks concern the two metadata documents.
func metadataQuirks() []specimen.Quirk {
	quirk := func(name, summary, breaks string, change guardEdit) specimen.Quirk {
		return specimen.Quirk{Name: "auth-" + name, Summary: summary, Breaks: breaks, NoVerdict: breaks == "", HTTP: specimen.Protect(change)}
	}
	with := func(members string) guardEdit {
		return func(g *specimen.OauthGuard) { specimen.MergeJSON(g.Server, members) }
	}
	without := func(members ...string) guardEdit {
		return func(g *specimen.OauthGuard) {
			for _, member := range members {
				delete(g.Server, member)
			}
		}
	}
	noIss := quirk("no-iss-metadata", "does not promise iss in its redirects", "auth/iss-parameter", without("authorization_response_iss_parameter_supported"))
	noIss.Revision = specimen.Rev20260728
	const resourceValid, issuerValid = "auth/resource-metadata-valid", "auth/issuer-metadata-valid"

	return []specimen.Quirk{
		quirk("openid-only", "has only OpenID metadata, behind the issuer's path", "", asOpenID),
		quirk("client-credentials-only", "signs no user in, and so has no PKCE", "", onlyClientCredentials),
		quirk("documents-only", "takes client ID metadata documents, and has no dynamic registration", "", without("registration_endpoint")),
		quirk("unusual-members", "has no bearer methods, and unknown members that are null", "", func(g *specimen.OauthGuard) {
			g.Resource["bearer_methods_supported"], g.Resource["x_region"], g.Server["x_region"] = []string{}, nil, nil
		}),

		quirk("null-member", "has a null in its resource metadata", resourceValid, func(g *specimen.OauthGuard) { g.Resource["resource_signing_alg_values_supported"] = nil }),
		quirk("empty-scopes", "has an empty list of scopes in its resource metadata", resourceValid, func(g *specimen.OauthGuard) { g.Resource["scopes_supported"] = []string{} }),
		quirk("metadata-as-text", "serves its metadata as text/plain", resourceValid, func(g *specimen.OauthGuard) { g.ResourceType = "text/plain" }),
		quirk("no-issuer-metadata", "lists an authorization server that has no metadata", "auth/issuer-metadata", func(g *specimen.OauthGuard) { g.ServerPath = "" }),
		quirk("issuer-path-appended", "serves RFC 8414 metadata behind the issuer's path, where no client looks", "auth/issuer-metadata", func(g *specimen.OauthGuard) {
			g.ServerPath = "/tenant" + specimen.OauthServerPath
		}),
		quirk("no-token-endpoint", "names no token endpoint", issuerValid, without("token_endpoint")),
		quirk("script-as-endpoint", "has a script as its authorization endpoint", issuerValid, with(`{"authorization_endpoint":"javascript:void(0)"}`)),
		quirk("no-code-response", "has only the response type token", issuerValid, with(`{"response_types_supported":["token"]}`)),
		quirk("jwt-without-algorithms", "takes private_key_jwt, and lists no algorithm for it", issuerValid, with(`{"token_endpoint_auth_methods_supported":["private_key_jwt"]}`)),
		quirk("openid-without-keys", "has only OpenID metadata, without jwks_uri", issuerValid, func(g *specimen.OauthGuard) {
			asOpenID(g)
			delete(g.Server, "jwks_uri")
		}),
		quirk("no-pkce", "names no method of PKCE", "auth/pkce-s256", without("code_challenge_methods_supported")),
		quirk("plain-pkce", "has only the plain method of PKCE", "auth/pkce-s256", with(`{"code_challenge_methods_supported":["plain"]}`)),
		quirk("no-registration", "lets no client register", "auth/client-registration", without("registration_endpoint", "client_id_metadata_document_supported")),
		quirk("no-client-documents", "has only dynamic registration", "auth/client-id-metadata-documents", without("client_id_metadata_document_supported")),
		quirk("client-credentials-by-certificate", "offers client credentials, but only with a certificate", "auth/client-credentials-methods", func(g *specimen.OauthGuard) {
			onlyClientCredentials(g)
			g.Server["token_endpoint_auth_methods_supported"] = []string{"tls_client_auth"}
		}),
		noIss,
	}
}

// signInQuirks show to a client that signs in.
func signInQuirks() []specimen.Quirk {
	type answerEdit = func(*specimen.OauthAnswer)
	quirk := func(name, summary, breaks string, change guardEdit) specimen.Quirk {
		return specimen.Quirk{Name: "auth-" + name, Summary: summary, Breaks: breaks, SignsIn: true, HTTP: specimen.Protect(change)}
	}
	stateless := func(q specimen.Quirk) specimen.Quirk {
		q.Revision = specimen.Rev20260728
		return q
	}
	at := func(step specimen.OauthStep, change answerEdit) guardEdit {
		return func(g *specimen.OauthGuard) {
			if g.Answer.Step == step {
				change(&g.Answer)
			}
		}
	}
	set := func(name string, value any) answerEdit { return func(a *specimen.OauthAnswer) { a.Body[name] = value } }
	drop := func(name string) answerEdit { return func(a *specimen.OauthAnswer) { delete(a.Body, name) } }
	refuse := func(code string) answerEdit { return func(a *specimen.OauthAnswer) { a.Refuse(code) } }
	// refuseIf turns down a registration by whether it asks for the refresh_token grant.
	refuseIf := func(asks bool) guardEdit {
		return at(specimen.OauthRegister, func(a *specimen.OauthAnswer) {
			if slices.Contains(specimen.As[[]any](a.Asked["grant_types"]), "refresh_token") == asks {
				a.Refuse("invalid_client_metadata")
			}
		})
	}
	hideIss := func(g *specimen.OauthGuard) { delete(g.Server, "authorization_response_iss_parameter_supported") }
	firstScheme := quirk("sign-in-first-scheme", "signs a user in, as its own authorization server of 2025-03-26", "", func(g *specimen.OauthGuard) {
		g.UseFirstScheme()
		at(specimen.OauthAuthorize, set("iss", g.Origin))(g)
	})
	firstScheme.Revision = specimen.Rev20250326
	onSSE := quirk("sign-in-sse", "signs a user in for HTTP+SSE", "", func(*specimen.OauthGuard) {})
	onSSE.Transport = "sse"
	declined := quirk("user-declines", "has a user who declines", "", at(specimen.OauthAuthorize, refuse("access_denied")))
	declined.NoVerdict = true
	const completes, redirect = "auth/sign-in-completes", "auth/authorization-response"

	return []specimen.Quirk{
		quirk("sign-in", "signs a user in", "", func(*specimen.OauthGuard) {}),
		stateless(quirk("sign-in-stateless", "signs a user in at 2026-07-28", "", func(*specimen.OauthGuard) {})),
		firstScheme, onSSE, declined,
		quirk("no-refresh", "issues no refresh token, and registers no client that asks for one", "", func(g *specimen.OauthGuard) {
			refuseIf(true)(g)
			at(specimen.OauthCode, drop("refresh_token"))(g)
		}),

		quirk("signature-ignored", "decodes a JWT, and does not verify it", "auth/signature-verified", func(g *specimen.OauthGuard) { g.IgnoresSignature = true }),
		{
			Name: "auth-any-jwt", Summary: "takes any JWT that names it", Breaks: "auth/signature-verified",
			HTTP: specimen.Protect(func(g *specimen.OauthGuard) { g.IgnoresSignature = true }),
		},
		quirk("claims-ignored", "checks neither the audience nor the expiry of a token", "auth/token-audience-and-expiry", func(g *specimen.OauthGuard) { g.IgnoresClaims = true }),
		quirk("expired-403", "answers an expired token with 403", "auth/invalid-token-401", func(g *specimen.OauthGuard) {
			if g.Request.Header.Get("Authorization") == "Bearer "+specimen.ExpiredToken {
				g.Invalid = http.StatusForbidden
			}
		}),
		quirk("registration-refused", "refuses a client with a loopback redirect", completes, at(specimen.OauthRegister, refuse("invalid_redirect_uri"))),
		quirk("resource-refused", "does not know its own resource", completes, at(specimen.OauthAuthorize, refuse("invalid_target"))),
		quirk("code-refused", "refuses the code that it issued", completes, at(specimen.OauthCode, refuse("invalid_grant"))),
		quirk("own-token-refused", "refuses the token that it issued", completes, at(specimen.OauthRefresh, set("access_token", specimen.ExpiredToken))),
		quirk("no-client-id", "registers a client without telling its id", "auth/registration-response", at(specimen.OauthRegister, drop("client_id"))),
		quirk("secret-without-expiry", "gives a client a secret, and not its expiry", "auth/registration-response", at(specimen.OauthRegister, set("client_secret", "specimen-secret"))),
		quirk("registration-strict", "registers only a client that asks for refresh_token too", "compat/registration-without-refresh", refuseIf(false)),
		quirk("state-dropped", "does not return state", redirect, at(specimen.OauthAuthorize, drop("state"))),
		quirk("other-iss", "names another issuer in its redirect", redirect, at(specimen.OauthAuthorize, set("iss", "https://other.example"))),
		quirk("promised-iss-missing", "promises iss, and does not send it", redirect, at(specimen.OauthAuthorize, drop("iss"))),
		stateless(quirk("no-iss", "does not send iss", "auth/iss-parameter", func(g *specimen.OauthGuard) {
			hideIss(g)
			at(specimen.OauthAuthorize, drop("iss"))(g)
		})),
		stateless(quirk("iss-unannounced", "sends iss, and does not say so in its metadata", "auth/iss-advertised", hideIss)),
		quirk("no-token-type", "leaves token_type out", "auth/token-response", at(specimen.OauthCode, drop("token_type"))),
		quirk("lifetime-as-text", "gives expires_in as a string", "auth/token-response", at(specimen.OauthRefresh, set("expires_in", "3600"))),
		quirk("token-cacheable", "lets its token responses be cached", "auth/token-no-store", at(specimen.OauthCode, func(a *specimen.OauthAnswer) { a.Header.Del("Cache-Control") })),
		quirk("refresh-refused", "refuses the refresh token that it issued", "auth/refresh-works", at(specimen.OauthRefresh, refuse("invalid_grant"))),
		quirk("refresh-not-rotated", "lets a public client keep its refresh token", "auth/refresh-token-rotated", at(specimen.OauthRefresh, drop("refresh_token"))),
	}
}
