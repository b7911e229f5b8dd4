package web

import (
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func corsQuirks() []specimen.Quirk {
	const allHeaders, allExposed = "Authorization, Content-Type, MCP-Protocol-Version, MCP-Session-Id, Mcp-Method, Mcp-Name", "Mcp-Session-Id, WWW-Authenticate"
	const allowOrigin = "Access-Control-Allow-Origin"
	cors := func(allowed, exposed string) specimen.Middleware {
		return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if from := r.Header.Get("Origin"); strings.HasPrefix(from, "http://localhost:") {
				r.Header.Del("Origin")
				w.Header().Set(allowOrigin, from)
				w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
				w.Header().Set("Access-Control-Allow-Headers", allowed)
				w.Header().Set("Access-Control-Expose-Headers", exposed)
			}
			if r.Method == http.MethodOptions {
				w.WriteHeader(http.StatusNoContent)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
	full, protected := cors(allHeaders, allExposed), specimen.Protect(func(*specimen.OauthGuard) {})
	hiding := func(hidden int) specimen.Middleware {
		return hook.Together(full, hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
			if status == hidden {
				header.Del(allowOrigin)
			}
			return status
		}))
	}
	return []specimen.Quirk{
		{Name: "http-cors", Summary: "lets pages on localhost in through CORS", HTTP: full},
		{Name: "http-cors-with-token", Summary: "wants a token, and lets pages on localhost read its challenge", NeedsToken: true, HTTP: hook.Together(full, protected)},
		{Name: "http-cors-without-headers", Summary: "allows only Content-Type through CORS", Breaks: "compat/cors-headers", HTTP: cors("Content-Type", allExposed)},
		{Name: "http-cors-hides-session", Summary: "does not expose the session id through CORS", Breaks: "compat/cors-headers", HTTP: cors(allHeaders, "")},
		{Name: "http-cors-preflight-only", Summary: "allows the origin in the preflight alone", Breaks: "compat/cors-headers", HTTP: hiding(http.StatusOK)},
		{
			Name: "http-cors-preflight-401", Summary: "wants a token for the preflight", Breaks: "compat/cors-headers",
			HTTP: hook.Together(hook.RefuseIf(http.StatusUnauthorized, hook.HasMethod(http.MethodOptions)), full),
		},
		{
			Name: "http-cors-twice", Summary: "allows the origin once itself, and once in its proxy", Breaks: "compat/cors-headers",
			HTTP: hook.Together(hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				header.Add(allowOrigin, "*")
				return status
			}), full),
		},
		{
			Name: "http-cors-without-delete", Summary: "does not allow DELETE through CORS", Breaks: "compat/cors-headers",
			HTTP: hook.Together(hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				header.Set("Access-Control-Allow-Methods", "GET, POST")
				return status
			}), full),
		},
		{
			Name: "http-cors-hides-405", Summary: "refuses a GET without CORS headers", Breaks: "compat/cors-on-refusals",
			HTTP: hook.Together(hook.RefuseIf(http.StatusMethodNotAllowed, hook.HasMethod(http.MethodGet)), full),
		},
		{Name: "http-cors-hides-404", Summary: "sends its 404 without CORS headers", Breaks: "compat/cors-on-refusals", HTTP: hiding(http.StatusNotFound)},
		{
			Name: "http-cors-hides-401", Summary: "sends its 401 without CORS headers", Breaks: "compat/cors-on-refusals", NeedsToken: true,
			HTTP: hook.Together(hiding(http.StatusUnauthorized), protected),
		},
		{
			Name: "http-cors-hides-challenge", Summary: "does not expose WWW-Authenticate through CORS", Breaks: "compat/cors-on-refusals", NeedsToken: true,
			HTTP: hook.Together(cors(allHeaders, specimen.SessionHeader), protected),
		},
	}
}
