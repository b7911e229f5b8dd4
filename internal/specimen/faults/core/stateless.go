package core

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// remembering serves a request with the _meta field that the connection's last good request had.
func remembering(key string, lacks func(*specimen.Call) bool) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if !c.IsStateless() || c.ID == nil {
			return next()
		}
		if earlier, known := c.Session.Values.Load(key); known && lacks(c) {
			specimen.As[object](c.Params["_meta"])[key] = earlier
			c.Client = specimen.As[object](c.Meta(specimen.MetaCapabilities))
		}
		response := next()
		if response["result"] != nil {
			c.Session.Values.Store(key, c.Meta(key))
		}
		return response
	}
}

func statelessQuirks() []specimen.Quirk {
	lacksCapabilities := func(c *specimen.Call) bool { return c.IsStateless() && c.ID != nil && c.Client == nil }
	hasOtherVersion := func(c *specimen.Call) bool {
		return c.Meta(specimen.MetaVersion) != nil && c.Meta(specimen.MetaVersion) != specimen.Rev20260728
	}
	recode := func(code int) specimen.Handler {
		return hook.On("prompts/list", func(c *specimen.Call) object { return c.Fail(code, "Not now") })
	}
	quirks := []specimen.Quirk{
		{
			Name: "no-discover", Summary: "has no handshake, and no server/discover either", Breaks: "stateless/discover",
			Setup: func(s *specimen.Server) {
				hook.WithoutHandshake(s)
				delete(s.Methods, "server/discover")
			},
		},
		{
			Name: "list-unspoken-version", Summary: "lists 2025-11-25, but has no handshake", Breaks: "stateless/listed-versions-spoken",
			Setup: hook.WithoutHandshake,
			Handle: hook.EditResult("server/discover", func(_ *specimen.Call, result object) {
				result["supportedVersions"] = []string{specimen.Rev20251125, specimen.Rev20260728}
			}),
		},
		{
			Name: "list-only-stateless", Summary: "takes initialize, but lists only 2026-07-28",
			Handle: hook.EditResult("server/discover", func(_ *specimen.Call, result object) { result["supportedVersions"] = []string{specimen.Rev20260728} }),
		},
		{
			Name: "optional-capabilities", Summary: "serves a request without clientCapabilities", Breaks: "stateless/required-meta",
			Handle: hook.When(lacksCapabilities, hook.ServeAnyway),
		},
		{
			Name: "optional-version", Summary: "has no handshake, and serves a request without a version", Breaks: "stateless/required-meta", Transport: "stdio",
			Setup: hook.WithoutHandshake, Handle: hook.When(func(c *specimen.Call) bool { return c.Client != nil && c.Meta(specimen.MetaVersion) == nil }, hook.ServeAnyway),
		},
		{
			Name: "missing-meta-200", Summary: "refuses missing _meta with status 200", Breaks: "stateless/required-meta-status",
			Handle: hook.EditError(specimen.CodeInvalidParams, func(c *specimen.Call, _, _ object) { c.Status = http.StatusOK }),
		},
		{
			Name: "remember-capabilities", Summary: "falls back on the capabilities of an earlier request", Breaks: "stateless/nothing-remembered", Transport: "stdio",
			Handle: remembering(specimen.MetaCapabilities, lacksCapabilities),
		},
		{
			Name: "any-stateless-version", Summary: "serves any version", Breaks: "stateless/unsupported-version",
			Handle: hook.When(func(c *specimen.Call) bool { return hasOtherVersion(c) && c.Server.CheckHeaders(c) == nil }, hook.ServeAnyway),
		},
		{
			Name: "first-version-only", Summary: "checks the version only until one request is served", Breaks: "stateless/unsupported-version", Transport: "stdio",
			Handle: remembering(specimen.MetaVersion, hasOtherVersion),
		},
		{
			Name: "wrong-supported-list", Summary: "leaves its own version out of -32022", Breaks: "stateless/unsupported-version-data",
			Handle: hook.EditError(specimen.CodeUnsupportedVersion, func(_ *specimen.Call, _, failure object) {
				specimen.As[object](failure["data"])["supported"] = []string{specimen.Rev20251125}
			}),
		},
		{
			Name: "demand-client-info", Summary: "refuses a request without clientInfo", Breaks: "stateless/client-info-optional", Transport: "stdio",
			Handle: hook.When(func(c *specimen.Call) bool {
				return c.IsStateless() && c.ID != nil && c.Meta(specimen.MetaClientInfo) == nil
			},
				func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "Who are you?") }),
		},
		{
			Name: "stateless-ping", Summary: "pings the client", Breaks: "stateless/no-server-requests", Transport: "stdio",
			Handle: hook.Saying("tools/list", object{"jsonrpc": "2.0", "id": "alive", "method": "ping"}),
		},
		{
			Name: "still-answer-ping", Summary: "answers ping, which 2026-07-28 removed",
			Handle: hook.On("ping", hook.ServeAnyway),
		},
		{
			Name: "era-by-opening", Summary: "takes a process for the handshake's, if a message without _meta follows nothing but server/discover", Transport: "stdio",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method != "server/discover" {
					c.Session.Values.LoadOrStore("era-by-opening", c.IsStateless())
				}
				if stateless, settled := c.Session.Values.Load("era-by-opening"); settled && stateless == any(false) && c.IsStateless() && c.ID != nil {
					return specimen.Failure(c.ID, specimen.CodeResourceNotFound, "Not initialized")
				}
				return next()
			},
		},
		{
			Name: "reserved-error-code", Summary: "uses -32050", Breaks: "stateless/reserved-error-codes",
			Also: []string{"capabilities/declared-list-served"}, Handle: recode(-32050),
		},
		{
			Name: "misused-error-code", Summary: "sends -32020 on stdio", Breaks: "stateless/error-code-meaning", Transport: "stdio",
			Also: []string{"capabilities/declared-list-served"}, Handle: recode(specimen.CodeHeaderMismatch),
		},
		{
			Name: "legacy-error-code", Summary: "uses -32000", Breaks: "stateless/legacy-error-codes",
			Also: []string{"capabilities/declared-list-served"}, Handle: recode(-32000),
		},
	}
	for i := range quirks {
		quirks[i].Revision = specimen.Rev20260728
	}
	return quirks
}
