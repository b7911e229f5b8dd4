package specimen

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
)

// atStateless makes quirks show at 2026-07-28.
func atStateless(quirks []Quirk) []Quirk {
	for i := range quirks {
		quirks[i].Revision = rev20260728
	}
	return quirks
}

func httpHeaderQuirks() []Quirk {
	// mend puts the right value into a header that is wrong in some way, as if the server did not look at it.
	mend := func(name string, isOverlooked func(given, right string) bool) middleware {
		return editRequest(func(r *http.Request) {
			message := peek(r)
			right := as[string](map[string]any{
				versionHeader: dig(message, "params", "_meta", metaVersion),
				"Mcp-Method":  message["method"],
				"Mcp-Name":    cmp.Or(as[string](dig(message, "params", "name")), as[string](dig(message, "params", "uri"))),
			}[name])
			if right != "" && isOverlooked(r.Header.Get(name), right) {
				r.Header.Set(name, right)
			}
		})
	}
	missing := func(given, _ string) bool { return given == "" }
	present := func(given, _ string) bool { return given != "" }
	leaveEncoded := editRequest(func(r *http.Request) { r.Header.Set("Mcp-Name", strings.TrimPrefix(r.Header.Get("Mcp-Name"), "=?")) })
	isMismatch := func(response *httptest.ResponseRecorder) bool {
		return strings.Contains(response.Body.String(), `"code":-32020`)
	}
	return atStateless([]Quirk{
		{Name: "http-version-not-compared", Summary: "does not compare the version header with the body", Breaks: "http/version-header-matches", http: mend(versionHeader, present)},
		{Name: "http-version-optional", Summary: "has no handshake, yet serves a request without the version header", Breaks: "http/version-header-required", setup: withoutHandshake, http: mend(versionHeader, missing)},
		{
			Name: "http-version-only-looked-up", Summary: "takes any version of its own in the header, whatever the body says", Breaks: "http/version-header-matches",
			http: mend(versionHeader, func(given, right string) bool { return given == rev20251125 && right == rev20260728 }),
		},
		{
			Name: "http-version-assumed-needlessly", Summary: "serves no client from before the version header, yet a request without it", Breaks: "http/version-header-required",
			setup: func(s *Server) { s.handshakeRevisions = []string{rev20250618, rev20251125} }, http: mend(versionHeader, missing),
		},
		{Name: "http-version-assumed", Summary: "has a handshake too, and serves a request without the version header", http: mend(versionHeader, missing)},
		{Name: "http-method-optional", Summary: "serves a request without Mcp-Method", Breaks: "http/method-header-matches", http: mend("Mcp-Method", missing)},
		{Name: "http-method-any-case", Summary: "compares Mcp-Method without case", Breaks: "http/method-header-matches", http: mend("Mcp-Method", strings.EqualFold)},
		{Name: "http-name-optional", Summary: "serves a request without Mcp-Name", Breaks: "http/name-header-matches", http: mend("Mcp-Name", missing)},
		{
			Name: "http-name-unchecked-for-reads", Summary: "checks Mcp-Name for prompts, and not for resources", Breaks: "http/name-header-matches",
			http: mend("Mcp-Name", func(_, right string) bool { return strings.Contains(right, ":") }),
		},
		{
			Name: "http-name-unchecked-for-tools", Summary: "has only tools, and does not compare Mcp-Name", Breaks: "http/name-header-matches",
			CallsTools: true, setup: onlyTools, http: mend("Mcp-Name", present),
		},
		{
			Name: "http-name-markers-any-case", Summary: "takes =?BASE64? for a marker", Breaks: "http/name-header-matches",
			http: mend("Mcp-Name", func(given, _ string) bool { return strings.HasPrefix(given, "=?BASE64?") }),
		},
		{
			Name: "http-name-not-decoded", Summary: "compares Mcp-Name without decoding it", Breaks: "http/header-spellings-accepted",
			http: leaveEncoded,
		},
		{
			Name: "http-tool-name-not-decoded", Summary: "has only tools, and compares Mcp-Name without decoding it", Breaks: "http/header-spellings-accepted",
			CallsTools: true, setup: onlyTools, http: leaveEncoded,
		},
		{Name: "http-names-of-tools-only", Summary: "has only tools, so that only their calls carry Mcp-Name", CallsTools: true, setup: onlyTools},
		{
			Name: "http-mismatch-draft-code", Summary: "refuses a request without Mcp-Method with the draft's code -32001", Breaks: "http/method-header-matches",
			handle: editResponse("", func(c *call, response object) {
				if c.isStateless() && c.header.Get("Mcp-Method") == "" && response["error"] != nil {
					as[object](response["error"])["code"] = -32001
				}
			}),
		},
		{
			Name: "http-mismatch-by-proxy", Summary: "stands behind a proxy that refuses bad headers with a bare 400",
			http: editWhole(func(w http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if isMismatch(response) {
					w.Header().Set("Content-Type", "text/plain")
					response.Body.Reset()
				}
			}),
		},
		{
			Name: "http-version-before-mismatch", Summary: "looks at the version in the body before it compares the headers",
			handle: func(c *call, next func() object) object {
				if version := as[string](c.meta(metaVersion)); version > rev20260728 {
					c.header.Set(versionHeader, version)
				}
				return next()
			},
		},
		{
			Name: "http-mismatch-200", Summary: "sends error -32020 with status 200", Breaks: "http/protocol-error-400",
			http: editWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if isMismatch(response) {
					response.Code = http.StatusOK
				}
			}),
		},
	})
}

func httpStatelessQuirks() []Quirk {
	return atStateless([]Quirk{
		{Name: "http-unknown-method-200", Summary: "sends error -32601 with status 200", Breaks: "http/unknown-method-404", http: swapStatus(http.StatusNotFound, http.StatusOK)},
		{
			Name: "http-streams-everything", Summary: "answers even server/discover with an event stream",
			handle: editResponse("", func(c *call, _ object) {
				if c.status == 0 {
					c.send(nil)
				}
			}),
		},
		{
			Name: "http-change-on-request-stream", Summary: "announces changed tools on the stream of a list of prompts", Breaks: "http/stream-messages-related",
			handle: editResult("prompts/list", func(c *call, _ object) { c.notify(listenToolsChanged, nil) }),
		},
		{
			Name: "http-lets-proxies-buffer", Summary: "leaves out X-Accel-Buffering", Breaks: "http/no-proxy-buffering",
			http: editHead(func(_ *http.Request, header http.Header, status int) int {
				header.Del("X-Accel-Buffering")
				return status
			}),
		},
		{Name: "http-old-methods-404", Summary: "has no handshake, and answers GET and DELETE with 404", Breaks: "http/get-and-delete-405", setup: withoutHandshake, http: swapStatus(http.StatusMethodNotAllowed, http.StatusNotFound)},
		{
			Name: "http-refuses-session-header", Summary: "has no handshake, and refuses a request with a session id", Breaks: "http/old-headers-ignored", setup: withoutHandshake,
			http: refuseIf(http.StatusNotFound, func(r *http.Request) bool { return r.Header.Get(sessionHeader) != "" }),
		},
		{
			Name: "http-echoes-session-header", Summary: "has no handshake, and echoes a session id", Breaks: "http/no-session-id", setup: withoutHandshake,
			http: editHead(func(r *http.Request, header http.Header, status int) int {
				header[sessionHeader] = r.Header[sessionHeader]
				return status
			}),
		},
	})
}
