package web

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// atStateless makes quirks show at 2026-07-28.
func atStateless(quirks []specimen.Quirk) []specimen.Quirk {
	for i := range quirks {
		quirks[i].Revision = specimen.Rev20260728
	}
	return quirks
}

func httpHeaderQuirks() []specimen.Quirk {
	// mend puts the right value into a header that is wrong in some way, as if the server did not look at it.
	mend := func(name string, isOverlooked func(given, right string) bool) specimen.Middleware {
		return hook.EditRequest(func(r *http.Request) {
			message := hook.Peek(r)
			right := specimen.As[string](map[string]any{
				specimen.VersionHeader: specimen.Dig(message, "params", "_meta", specimen.MetaVersion),
				"Mcp-Method":           message["method"],
				"Mcp-Name":             cmp.Or(specimen.As[string](specimen.Dig(message, "params", "name")), specimen.As[string](specimen.Dig(message, "params", "uri"))),
			}[name])
			if right != "" && isOverlooked(r.Header.Get(name), right) {
				r.Header.Set(name, right)
			}
		})
	}
	missing := func(given, _ string) bool { return given == "" }
	present := func(given, _ string) bool { return given != "" }
	leaveEncoded := hook.EditRequest(func(r *http.Request) { r.Header.Set("Mcp-Name", strings.TrimPrefix(r.Header.Get("Mcp-Name"), "=?")) })
	isMismatch := func(response *httptest.ResponseRecorder) bool {
		return strings.Contains(response.Body.String(), `"code":-32020`)
	}
	return atStateless([]specimen.Quirk{
		{Name: "http-version-not-compared", Summary: "does not compare the version header with the body", Breaks: "http/version-header-matches", HTTP: mend(specimen.VersionHeader, present)},
		{Name: "http-version-optional", Summary: "has no handshake, yet serves a request without the version header", Breaks: "http/version-header-required", Setup: hook.WithoutHandshake, HTTP: mend(specimen.VersionHeader, missing)},
		{
			Name: "http-version-only-looked-up", Summary: "takes any version of its own in the header, whatever the body says", Breaks: "http/version-header-matches",
			HTTP: mend(specimen.VersionHeader, func(given, right string) bool { return given == specimen.Rev20251125 && right == specimen.Rev20260728 }),
		},
		{
			Name: "http-version-assumed-needlessly", Summary: "serves no client from before the version header, yet a request without it", Breaks: "http/version-header-required",
			Setup: func(s *specimen.Server) { s.HandshakeRevisions = []string{specimen.Rev20250618, specimen.Rev20251125} }, HTTP: mend(specimen.VersionHeader, missing),
		},
		{Name: "http-version-assumed", Summary: "has a handshake too, and serves a request without the version header", HTTP: mend(specimen.VersionHeader, missing)},
		{Name: "http-method-optional", Summary: "serves a request without Mcp-Method", Breaks: "http/method-header-matches", HTTP: mend("Mcp-Method", missing)},
		{Name: "http-method-any-case", Summary: "compares Mcp-Method without case", Breaks: "http/method-header-matches", HTTP: mend("Mcp-Method", strings.EqualFold)},
		{Name: "http-name-optional", Summary: "serves a request without Mcp-Name", Breaks: "http/name-header-matches", HTTP: mend("Mcp-Name", missing)},
		{
			Name: "http-name-unchecked-for-reads", Summary: "checks Mcp-Name for prompts, and not for resources", Breaks: "http/name-header-matches",
			HTTP: mend("Mcp-Name", func(_, right string) bool { return strings.Contains(right, ":") }),
		},
		{
			Name: "http-name-unchecked-for-tools", Summary: "has only tools, and does not compare Mcp-Name", Breaks: "http/name-header-matches",
			CallsTools: true, Setup: hook.OnlyTools, HTTP: mend("Mcp-Name", present),
		},
		{
			Name: "http-name-markers-any-case", Summary: "takes =?BASE64? for a marker", Breaks: "http/name-header-matches",
			HTTP: mend("Mcp-Name", func(given, _ string) bool { return strings.HasPrefix(given, "=?BASE64?") }),
		},
		{
			Name: "http-name-not-decoded", Summary: "compares Mcp-Name without decoding it", Breaks: "http/header-spellings-accepted",
			HTTP: leaveEncoded,
		},
		{
			Name: "http-tool-name-not-decoded", Summary: "has only tools, and compares Mcp-Name without decoding it", Breaks: "http/header-spellings-accepted",
			CallsTools: true, Setup: hook.OnlyTools, HTTP: leaveEncoded,
		},
		{Name: "http-names-of-tools-only", Summary: "has only tools, so that only their calls carry Mcp-Name", CallsTools: true, Setup: hook.OnlyTools},
		{
			Name: "http-mismatch-draft-code", Summary: "refuses a request without Mcp-Method with the draft's code -32001", Breaks: "http/method-header-matches",
			Handle: hook.EditResponse("", func(c *specimen.Call, response object) {
				if c.IsStateless() && c.Header.Get("Mcp-Method") == "" && response["error"] != nil {
					specimen.As[object](response["error"])["code"] = -32001
				}
			}),
		},
		{
			Name: "http-mismatch-by-proxy", Summary: "stands behind a proxy that refuses bad headers with a bare 400",
			HTTP: hook.EditWhole(func(w http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if isMismatch(response) {
					w.Header().Set("Content-Type", "text/plain")
					response.Body.Reset()
				}
			}),
		},
		{
			Name: "http-version-before-mismatch", Summary: "looks at the version in the body before it compares the headers",
			Handle: func(c *specimen.Call, next func() object) object {
				if version := specimen.As[string](c.Meta(specimen.MetaVersion)); version > specimen.Rev20260728 {
					c.Header.Set(specimen.VersionHeader, version)
				}
				return next()
			},
		},
		{
			Name: "http-mismatch-200", Summary: "sends error -32020 with status 200", Breaks: "http/protocol-error-400",
			HTTP: hook.EditWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if isMismatch(response) {
					response.Code = http.StatusOK
				}
			}),
		},
	})
}

func httpStatelessQuirks() []specimen.Quirk {
	return atStateless([]specimen.Quirk{
		{Name: "http-unknown-method-200", Summary: "sends error -32601 with status 200", Breaks: "http/unknown-method-404", HTTP: hook.SwapStatus(http.StatusNotFound, http.StatusOK)},
		{
			Name: "http-streams-everything", Summary: "answers even server/discover with an event stream",
			Handle: hook.EditResponse("", func(c *specimen.Call, _ object) {
				if c.Status == 0 {
					c.Send(nil)
				}
			}),
		},
		{
			Name: "http-change-on-request-stream", Summary: "announces changed tools on the stream of a list of prompts", Breaks: "http/stream-messages-related",
			Handle: hook.EditResult("prompts/list", func(c *specimen.Call, _ object) { c.Notify(listenToolsChanged, nil) }),
		},
		{
			Name: "http-lets-proxies-buffer", Summary: "leaves out X-Accel-Buffering", Breaks: "http/no-proxy-buffering",
			HTTP: hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				header.Del("X-Accel-Buffering")
				return status
			}),
		},
		{Name: "http-old-methods-404", Summary: "has no handshake, and answers GET and DELETE with 404", Breaks: "http/get-and-delete-405", Setup: hook.WithoutHandshake, HTTP: hook.SwapStatus(http.StatusMethodNotAllowed, http.StatusNotFound)},
		{
			Name: "http-refuses-session-header", Summary: "has no handshake, and refuses a request with a session id", Breaks: "http/old-headers-ignored", Setup: hook.WithoutHandshake,
			HTTP: hook.RefuseIf(http.StatusNotFound, func(r *http.Request) bool { return r.Header.Get(specimen.SessionHeader) != "" }),
		},
		{
			Name: "http-echoes-session-header", Summary: "has no handshake, and echoes a session id", Breaks: "http/no-session-id", Setup: hook.WithoutHandshake,
			HTTP: hook.EditHead(func(r *http.Request, header http.Header, status int) int {
				header[specimen.SessionHeader] = r.Header[specimen.SessionHeader]
				return status
			}),
		},
	})
}
