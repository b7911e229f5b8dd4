package suites

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// httpForeignOrigin lies under a reserved name, so no server has a reason to trust it.
const httpForeignOrigin = "https://mcp-conform.invalid"

var httpOriginChecks = checks{httpOriginChecked, httpBindsLoopback}

var httpOriginChecked = &harness.Check{
	ID:         "http/origin-checked",
	Level:      spec.Must,
	Transports: onEitherHTTP,
	Section:    httpSecurity,
	Also:       sections{httpSecurityNow},
	Rule:       "A server on this machine refuses a request from a foreign Origin, since any web page can reach it by DNS rebinding.",
	Sends:      "A harmless POST, a GET and a DELETE with the Origin " + httpForeignOrigin + ".",
	Passes:     "Each is refused, and served without that header.",
	Fix:        "Compare Origin with a list of allowed origins ahead of all routing, and answer 403 to the rest. Most SDKs have an option for it that is off by default.",
	Judges:     checks{httpOriginStatus, httpOriginAllowlist},
	Start:      harness.Own,
	Run: func(c *harness.Conn) {
		c.Given(c.Fence()).To(harness.BeAResult())
		if !c.Server().IsLoopback() {
			c.Skip("The server is not on this machine, and may mean to allow every origin: see %s.", httpOriginAllowlist.ID)
			httpProbeOrigin(c, c.For(httpOriginAllowlist), httpForeignOrigin)
			return
		}
		opaque := c.Fence(httpFrom("null")...) // first, while there is a session
		if httpProbeOrigin(c, c.Judge, httpForeignOrigin) {
			c.For(httpOriginAllowlist).That(!httpIsServed(opaque), opaque, `The server served a POST with the Origin "null", which any web page can send from a sandboxed frame.`)
		}
	},
}

var httpOriginStatus = &harness.Check{
	ID:         "http/origin-refused-403",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20251125),
	Transports: onHTTP,
	Section:    httpSecurity,
	Also:       sections{httpSecurityNow},
	Rule:       "The refusal of a foreign Origin has status 403.",
	Passes:     "HTTP 403, with any body.",
	Fix:        "Answer 403 Forbidden when Origin is not allowed.",
}

var httpOriginAllowlist = &harness.Check{
	ID:      "http/origin-allowlist",
	Level:   spec.Advice,
	Section: httpSecurity,
	Also:    sections{httpSecurityNow},
	Rule:    `The server takes requests only from origins that it knows. The specification leaves it to the server which are invalid, so this covers the open cases: a foreign Origin at a remote server, and the Origin "null" at a local one.`,
	Passes:  "A refusal.",
	Fix:     "Allow a list of origins and refuse the rest, unless the server is meant for every web page.",
}

var httpBindsLoopback = &harness.Check{
	ID:         "http/binds-loopback",
	Level:      spec.Should,
	Transports: onEitherHTTP,
	Section:    httpSecurity,
	Also:       sections{httpSecurityNow},
	Rule:       "A server that runs locally listens on the loopback interface alone.",
	Unchecked:  "The addresses that a server listens on cannot be seen through its endpoint, and no other address is contacted.",
}

func httpFrom(origin string) []harness.Option {
	return []harness.Option{harness.Header("Origin", origin), harness.Breaking("a foreign Origin"), httpAnyRefusal}
}

// httpIsServed reports success. For a request that takes a result, since some refusals come with status 200.
func httpIsServed(reply *harness.Reply) bool {
	return reply != nil && reply.Status/100 == 2 && !reply.IsError() && (reply.IsResult() || !reply.Request.Message.IsRequest())
}

// httpProbeOrigin tries each HTTP method from an origin, and reports whether all were refused.
func httpProbeOrigin(c *harness.Conn, j harness.Judge, origin string) bool {
	judge := func(method string, probe *harness.Pending, control func() *harness.Reply) bool {
		if probe == nil {
			j.About(method).Untested(reports.NotSeen, "The server held back the head of its response to the %s.", method)
			return true
		}
		switch reply := probe.Await(); {
		case httpIsServed(reply):
			j.About(method).Fail(reply, "The server served a %s with the Origin %q.", method, origin)
			return false
		case reply.Status == http.StatusForbidden || httpIsServed(control()):
			j.About(method).Pass()
			c.For(httpOriginStatus).About(method).That(reply.Status == http.StatusForbidden, reply, "A %s with the Origin %q got %s, not HTTP 403.", method, origin, reply)
		}
		return true
	}
	from := httpFrom(origin)
	if !judge(http.MethodPost, httpSendFence(c, from...), func() *harness.Reply { return c.Fence() }) {
		return false
	}
	if c.Revision().IsStateless() {
		return true
	}
	// Each control comes second: a server may grant only one GET, and a DELETE ends the session.
	refused := judge(http.MethodGet, httpStartGet(c, from...), func() *harness.Reply { return httpGet(c) })
	if c.SessionID() == "" {
		return refused
	}
	return judge(http.MethodDelete, c.HTTP(http.MethodDelete, from...), func() *harness.Reply { return c.HTTP(http.MethodDelete).Await() }) && refused
}
