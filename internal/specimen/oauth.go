package specimen

import (
	"net/http"
	"strings"
)

// Token is the credential that a protected specimen takes, as a bearer token.
const Token = "specimen-token"

const (
	OauthResourcePath = "/.well-known/oauth-protected-resource"
	OauthServerPath   = "/.well-known/oauth-authorization-server"
)

// OauthGuard is how a protected server treats one request. A quirk changes it before it acts.
type OauthGuard struct {
	Request *http.Request
	Origin  string
	// Resource is served at ResourcePath, and server at ServerPath. An empty path serves nothing.
	Resource, Server         object
	ResourcePath, ServerPath string
	// ResourceType is the media type of Resource.
	ResourceType string
	// Answer is that of the authorization server, if the request is for it.
	Answer OauthAnswer
	// These leave out a part of the check of a JWT.
	IgnoresSignature, IgnoresClaims bool
	// Challenge is the WWW-Authenticate header of a refusal.
	Challenge string
	// The statuses for a missing, an invalid and a malformed token. 0 lets the request in.
	Missing, Invalid, Malformed int
	// Other holds the status of further paths.
	Other map[string]int

	audience string
}

// Protect puts the endpoints behind OAuth. The authorization server is a tenant of the specimen's own origin.
func Protect(edit func(*OauthGuard)) Middleware {
	return Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		origin, endpoint := "http://"+r.Host, "/mcp"
		if strings.HasSuffix(r.URL.Path, "/sse") {
			endpoint = "/sse"
		}
		issuer := origin + "/tenant"
		g := &OauthGuard{
			Request: r, Origin: origin,
			ResourcePath: OauthResourcePath + endpoint,
			Resource:     object{"resource": origin + endpoint, "authorization_servers": []string{issuer}, "scopes_supported": []string{"notes"}},
			ServerPath:   OauthServerPath + "/tenant",
			Server: object{
				"issuer": issuer, "authorization_endpoint": issuer + "/authorize", "token_endpoint": issuer + "/token", "registration_endpoint": issuer + "/register",
				"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
				"client_id_metadata_document_supported": true, "authorization_response_iss_parameter_supported": true,
			},
			ResourceType: "application/json", Answer: answerOf(r, issuer), audience: origin + endpoint,
			Challenge: `Bearer resource_metadata="` + origin + OauthResourcePath + endpoint + `", scope="notes"`,
			Missing:   http.StatusUnauthorized, Invalid: http.StatusUnauthorized, Malformed: http.StatusBadRequest,
		}
		if r.URL.Path == "/messages" {
			g.audience = origin + "/sse"
		}
		edit(g)
		g.serve(w, next)
	})
}

func (g *OauthGuard) serve(w http.ResponseWriter, next http.Handler) {
	r := g.Request
	if g.Answer.Step != "" {
		g.Answer.write(w, r)
		return
	}
	if document := map[string]object{g.ResourcePath: g.Resource, g.ServerPath: g.Server}[r.URL.Path]; document != nil {
		if w.Header().Set("Content-Type", "application/json"); r.URL.Path == g.ResourcePath {
			w.Header().Set("Content-Type", g.ResourceType)
		}
		_, _ = w.Write(Encode(document))
		return
	}
	status := g.Other[r.URL.Path]
	if r.URL.Path == "/mcp" || r.URL.Path == "/messages" || (r.URL.Path == "/sse" && r.Method == http.MethodGet) {
		status = g.statusFor(r.Header.Get("Authorization"))
	}
	if status == 0 {
		next.ServeHTTP(w, r)
		return
	}
	if g.Challenge != "" {
		w.Header().Set("WWW-Authenticate", g.Challenge)
	}
	http.Error(w, http.StatusText(status), status)
}

func (g *OauthGuard) statusFor(authorization string) int {
	switch token, isBearer := strings.CutPrefix(authorization, "Bearer "); {
	case authorization == "":
		return g.Missing
	case !isBearer:
		return g.Malformed
	case !g.isValid(token):
		return g.Invalid
	}
	return 0
}

// UseFirstScheme makes it a server of 2025-03-26, which is its own authorization server and has no resource metadata.
func (g *OauthGuard) UseFirstScheme() {
	g.ResourcePath, g.ServerPath, g.Challenge, g.Server["issuer"] = "", OauthServerPath, "Bearer", g.Origin
}
