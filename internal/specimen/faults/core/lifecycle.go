package core

import (
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func lifecycleQuirks() []specimen.Quirk {
	return slices.Concat(versionQuirks(), orderQuirks(), eraQuirks())
}

func asksUnknownVersion(c *specimen.Call) bool {
	asked, given := c.Params["protocolVersion"].(string)
	return c.Method == "initialize" && given && !slices.Contains(c.Server.HandshakeRevisions, asked)
}

func offering(version func(c *specimen.Call) any) specimen.Handler {
	return hook.EditResult("initialize", func(c *specimen.Call, result object) {
		if asksUnknownVersion(c) {
			result["protocolVersion"] = version(c)
		}
	})
}

func versionQuirks() []specimen.Quirk {
	refuse := func(c *specimen.Call) object {
		return c.FailWith(specimen.CodeInvalidParams, "Unsupported protocol version", object{"supported": c.Server.HandshakeRevisions})
	}
	var taken atomic.Bool
	return []specimen.Quirk{
		{
			Name: "newest-without-version", Summary: "leaves its own version out of the handshake of 2025-11-25 alone", Breaks: "lifecycle/initialize-result",
			Handle: hook.EditResult("initialize", func(_ *specimen.Call, result object) {
				if result["protocolVersion"] == specimen.Rev20251125 {
					delete(specimen.As[object](result["serverInfo"]), "version")
				}
			}),
		},
		{
			Name: "oldest-only", Summary: "speaks only 2024-11-05", Breaks: "lifecycle/revision-spoken",
			Setup: func(s *specimen.Server) {
				s.HandshakeRevisions, s.StatelessRevisions = []string{specimen.Rev20241105}, nil
			},
		},
		{
			Name: "echo-any-version", Summary: "agrees to whatever version is asked for", Breaks: "lifecycle/unknown-version",
			Handle: offering(func(c *specimen.Call) any { return c.Params["protocolVersion"] }),
		},
		{
			Name: "invented-version", Summary: "offers a version that was never published", Breaks: "lifecycle/unknown-version",
			Handle: offering(func(*specimen.Call) any { return "1.0" }),
		},
		{
			Name: "refuse-unknown-version", Summary: "answers an unknown version with an error", Breaks: "lifecycle/counter-offer",
			Handle: hook.When(asksUnknownVersion, refuse),
		},
		{
			Name: "refuse-newer-version", Summary: "speaks 2025-03-26 at most, and refuses newer clients with HTTP 400",
			Breaks: "lifecycle/counter-offer", Revision: specimen.Rev20250326,
			Setup: func(s *specimen.Server) {
				s.HandshakeRevisions, s.StatelessRevisions = []string{specimen.Rev20241105, specimen.Rev20250326}, nil
			},
			Handle: hook.When(asksUnknownVersion, func(c *specimen.Call) object {
				c.Status = http.StatusBadRequest
				return refuse(c)
			}),
		},
		{
			Name: "crash-on-unknown-version", Summary: "exits on an unknown version", Breaks: "lifecycle/any-version-answered", Transport: "stdio",
			Handle: hook.When(asksUnknownVersion, hook.Crash),
		},
		{
			Name: "offer-oldest", Summary: "counters with its oldest version", Breaks: "lifecycle/newest-version-offered",
			Handle: offering(func(*specimen.Call) any { return specimen.Rev20241105 }),
		},
		{
			Name: "offer-then-refuse", Summary: "offers 2025-06-18, and refuses it when asked", Breaks: "lifecycle/offered-version-accepted",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method == "initialize" && c.Params["protocolVersion"] == specimen.Rev20250618 {
					return refuse(c)
				}
				return offering(func(*specimen.Call) any { return specimen.Rev20250618 })(c, next)
			},
		},
		{
			Name: "offer-unspoken-stateless", Summary: "offers 2026-07-28, but has only the handshake", Breaks: "lifecycle/offered-version-accepted",
			Setup: hook.WithoutStateless, Handle: offering(func(*specimen.Call) any { return specimen.Rev20260728 }),
		},
		{
			Name: "fail-on-unknown-version", Summary: "answers an unknown version with a bare HTTP 500", Breaks: "lifecycle/any-version-answered",
			Handle: hook.When(asksUnknownVersion, func(c *specimen.Call) object {
				c.Status = http.StatusInternalServerError
				return nil
			}),
		},
		{
			Name: "one-session-ever", Summary: "speaks only 2025-06-18, and refuses every initialize after its first", Revision: specimen.Rev20250618, NoVerdict: true,
			Also: []string{"compat/second-client"},
			Setup: func(s *specimen.Server) {
				s.HandshakeRevisions, s.StatelessRevisions = []string{specimen.Rev20250618}, nil
			},
			Handle: hook.When(func(c *specimen.Call) bool { return c.Method == "initialize" && taken.Swap(true) },
				func(c *specimen.Call) object {
					return c.Fail(specimen.CodeInvalidRequest, "Server already initialized")
				}),
		},
		{
			Name: "one-revision", Summary: "speaks only 2025-06-18, and offers it to every client", Revision: specimen.Rev20250618,
			Setup: func(s *specimen.Server) {
				s.HandshakeRevisions, s.StatelessRevisions = []string{specimen.Rev20250618}, nil
			},
		},
	}
}

func isBeforeInitialize(c *specimen.Call) bool {
	return c.Revision == "" && c.ID != nil && c.Method != "initialize" && c.Method != "ping"
}

func isBeforeInitialized(c *specimen.Call) bool {
	revision, initialized := c.Session.State()
	return revision != "" && !initialized && c.ID != nil && c.Method != "ping"
}

func isSecondInitialize(c *specimen.Call) bool { return c.Method == "initialize" && c.Revision != "" }

func refuseUninitialized(c *specimen.Call) object {
	return c.Fail(specimen.CodeInvalidRequest, "Send notifications/initialized first")
}

func orderQuirks() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "serve-before-initialize", Summary: "serves requests before initialize", Breaks: "lifecycle/request-before-initialize", Transport: "stdio",
			Handle: hook.When(isBeforeInitialize, hook.ServeAnyway),
		},
		{
			Name: "hang-before-initialize", Summary: "ignores requests before initialize", Breaks: "lifecycle/request-before-initialize",
			Transport: "stdio", Hangs: true, Handle: hook.When(isBeforeInitialize, specimen.Hang),
		},
		{
			Name: "crash-before-initialized", Summary: "exits on a request ahead of notifications/initialized",
			Breaks: "lifecycle/request-before-initialized", Transport: "stdio", Handle: hook.When(isBeforeInitialized, hook.Crash),
		},
		{
			Name: "refuse-overtaking-request", Summary: "refuses an HTTP request that overtakes notifications/initialized",
			Breaks: "compat/request-overtakes-initialized", Handle: hook.When(isBeforeInitialized, refuseUninitialized),
		},
		{
			Name: "strictest-order", Summary: "refuses every request but ping until notifications/initialized", Transport: "stdio",
			Handle: hook.When(isBeforeInitialized, refuseUninitialized),
		},
		{
			Name: "crash-on-early-initialized", Summary: "exits if notifications/initialized comes first", Breaks: "lifecycle/initialized-first", Transport: "stdio",
			Handle: hook.When(func(c *specimen.Call) bool { return c.Method == "notifications/initialized" && c.Revision == "" }, hook.Crash),
		},
		{
			Name: "crash-on-second-initialize", Summary: "exits on a second initialize", Breaks: "lifecycle/second-initialize", Transport: "stdio",
			Handle: hook.When(isSecondInitialize, hook.Crash),
		},
		{
			Name: "initialize-again", Summary: "serves a second initialize",
			Handle: hook.When(isSecondInitialize, func(c *specimen.Call) object {
				c.Revision = ""
				return specimen.Initialize(c)
			}),
		},
		{
			Name: "refuse-initialized", Summary: "refuses notifications/initialized with HTTP 400", Breaks: "lifecycle/initialized-accepted",
			Handle: hook.Before("notifications/initialized", func(c *specimen.Call) { c.Status = http.StatusBadRequest }),
		},
		{
			Name: "early-request", Summary: "sends a request of its own during the handshake", Breaks: "lifecycle/no-early-requests",
			Handle: hook.Saying("initialize", object{"jsonrpc": "2.0", "id": "early", "method": "example/hello"}),
		},
		{
			Name: "early-list-changed", Summary: "announces its tools ahead of the initialize result", Breaks: "compat/notification-before-initialize-result", Transport: "stdio",
			Handle: hook.Saying("initialize", specimen.Notification("notifications/tools/list_changed", nil)),
		},
		{
			Name: "early-ping-and-log", Summary: "pings under the client's own id and logs, ahead of the initialize result", Transport: "stdio",
			Handle: hook.When(func(c *specimen.Call) bool { return c.Method == "initialize" && c.Revision == "" }, func(c *specimen.Call) object {
				c.Send(object{"jsonrpc": "2.0", "id": c.ID, "method": "ping"})
				c.Notify("notifications/message", object{"level": "info", "data": "starting"})
				return specimen.Initialize(c)
			}),
		},
		{
			Name: "lax-initialize", Summary: "serves an initialize without clientInfo", Breaks: "jsonrpc/initialize-params-checked",
			Handle: hook.Before("initialize", func(c *specimen.Call) { c.Params["clientInfo"] = object{} }),
		},
	}
}

func eraQuirks() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "handshake-only", Summary: "speaks only the revisions with a handshake", Setup: hook.WithoutStateless},
		{Name: "stateless-only", Summary: "speaks only 2026-07-28", Revision: specimen.Rev20260728, Also: []string{"compat/handshake-served"}, Setup: hook.WithoutHandshake},
		{Name: "stateless-only-stdio", Summary: "speaks only 2026-07-28, on stdio", Revision: specimen.Rev20260728, Transport: "stdio", Setup: hook.WithoutHandshake},
		{
			Name: "crash-on-discover", Summary: "has only the handshake, and exits on server/discover", Breaks: "compat/discover-probe-answered", Transport: "stdio",
			Setup: hook.WithoutStateless, Handle: hook.On("server/discover", hook.Crash),
		},
		{
			Name: "ignore-discover", Summary: "has only the handshake, and never answers server/discover", Breaks: "compat/discover-probe-answered",
			Transport: "stdio", Hangs: true, Setup: hook.WithoutStateless, Handle: hook.On("server/discover", specimen.Hang),
		},
		{
			Name: "refuse-discover", Summary: "has only the handshake, and answers server/discover with code 0", Transport: "stdio",
			Setup: hook.WithoutStateless, Handle: hook.On("server/discover", func(c *specimen.Call) object { return c.Fail(0, "Not initialized") }),
		},
		{
			Name: "crash-on-initialize", Summary: "has no handshake, and exits on initialize", Breaks: "stateless/initialize-refused",
			Revision: specimen.Rev20260728, Transport: "stdio", Setup: hook.WithoutHandshake, Handle: hook.On("initialize", hook.Crash),
		},
		{
			Name: "ignore-initialize", Summary: "has no handshake, and never answers initialize", Breaks: "stateless/initialize-refused",
			Revision: specimen.Rev20260728, Transport: "stdio", Hangs: true, Setup: hook.WithoutHandshake, Handle: hook.On("initialize", specimen.Hang),
		},
		{
			Name: "terse-initialize-refusal", Summary: "has no handshake, and does not say what it speaks", Breaks: "stateless/initialize-names-versions",
			Revision: specimen.Rev20260728, Setup: hook.WithoutHandshake,
			Handle: hook.On("initialize", func(c *specimen.Call) object { return c.Fail(specimen.CodeMethodNotFound, "Method not found") }),
		},
	}
}
