package http

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

// foreignHost is a reserved name, so no server has a reason to trust it.
const (
	foreignHost   = "mcp-conform.invalid"
	foreignOrigin = "https://" + foreignHost
)

var originChecks = []*harness.Check{originChecked, bindsLoopback}

var originChecked = &harness.Check{
	ID:         "http/origin-checked",
	Level:      spec.Must,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    section.HTTPSecurity,
	Also:       []spec.Section{section.HTTPSecurityStateless},
	Rule:       "A server on this machine refuses a request from a foreign Origin, since any web page can reach it by DNS rebinding.",
	Sends:      "A harmless POST, a GET and a DELETE with the Origin " + foreignOrigin + ".",
	Passes:     "Each is refused, and served without that header.",
	Fix:        "Compare Origin with a list of allowed origins ahead of all routing, and answer 403 to the rest. Most SDKs have an option for it that is off by default.",
	Judges:     []*harness.Check{originStatus, originAllowlist, hostChecked},
	Start:      harness.Own,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		if !c.Server().IsLoopback() {
			c.Skip("The server is not on this machine, and may mean to allow every origin: see %s.", originAllowlist.ID)
			c.For(hostChecked).Skip("The server is not on this machine.")
			probeOrigin(c, c.For(originAllowlist), foreignOrigin)
			return
		}
		opaque := c.Probe(fromOrigin("null")...) // first, while there is a session
		rebound := probeRebound(c)
		if probeOrigin(c, c.Judge, foreignOrigin) {
			if rebound == nil {
				c.For(hostChecked).Untested(reports.NotSeen, "The POST with a foreign Host was redirected there, or got no answer.")
			} else {
				c.For(hostChecked).That(!probe.IsServed(rebound), rebound,
					"The server served a POST whose Host and Origin both name %s, as a web page sends them after DNS rebinding.", foreignHost)
			}
			c.For(originAllowlist).That(!probe.IsServed(opaque), opaque, `The server served a POST with the Origin "null", which any web page can send from a sandboxed frame.`)
		}
	},
}

var originStatus = &harness.Check{
	ID:         "http/origin-refused-403",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20251125),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSecurity,
	Also:       []spec.Section{section.HTTPSecurityStateless},
	Rule:       "The refusal of a foreign Origin has status 403.",
	Passes:     "HTTP 403, with any body.",
	Fix:        "Answer 403 Forbidden when Origin is not allowed.",
}

var originAllowlist = &harness.Check{
	ID:      "http/origin-allowlist",
	Level:   spec.Advice,
	Section: section.HTTPSecurity,
	Also:    []spec.Section{section.HTTPSecurityStateless},
	Rule:    `The server takes requests only from origins that it knows. The specification leaves it to the server which are invalid, so this covers the open cases: a foreign Origin at a remote server, and the Origin "null" at a local one.`,
	Passes:  "A refusal.",
	Fix:     "Allow a list of origins and refuse the rest, unless the server is meant for every web page.",
}

var hostChecked = &harness.Check{
	ID:      "http/host-checked",
	Level:   spec.Advice,
	Section: section.HTTPSecurity,
	Also:    []spec.Section{section.HTTPSecurityStateless, "https://github.com/mark3labs/mcp-go/pull/921"},
	Rule:    "A server on this machine does not trust an Origin just because it matches the Host. After DNS rebinding, a browser sends the attacker's name in both.",
	Sends:   "A harmless POST to the server's own address, with " + foreignHost + " in Host and Origin.",
	Passes:  "A refusal.",
	Fix:     "Refuse a Host that is not one of your own names, such as localhost and 127.0.0.1. A proxy in front may do that instead.",
}

var bindsLoopback = &harness.Check{
	ID:         "http/binds-loopback",
	Level:      spec.Should,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    section.HTTPSecurity,
	Also:       []spec.Section{section.HTTPSecurityStateless},
	Rule:       "A server that runs locally listens on the loopback interface alone.",
	Unchecked:  "The addresses that a server listens on cannot be seen through its endpoint, and no other address is contacted.",
}

func fromOrigin(origin string) []harness.Option {
	return []harness.Option{harness.Header("Origin", origin), harness.Breaking("a foreign Origin"), probe.AnyRefusal}
}

// probeRebound returns nil where the request was neither served nor refused.
// It looks at the head first, since waiting for a redirect to the foreign host would stop the scenario.
func probeRebound(c *harness.Conn) *transcript.Reply {
	sent := c.SendProbe(append(fromReboundPage(c.Server().URL), noRoute)...)
	head := probe.Head(c, sent, c.Options().Timeout)
	if head == nil || head.HTTP.Status/100 == 3 || head.HTTP.Status == http.StatusTooManyRequests {
		sent.HangUp()
		return nil
	}
	if reply := sent.Await(); !reply.IsLost() {
		return reply
	}
	return nil
}

// fromReboundPage changes only headers. The request still goes to the server's address.
func fromReboundPage(server *url.URL) []harness.Option {
	host := strings.TrimSuffix(foreignHost+":"+server.Port(), ":")
	return append(fromOrigin(server.Scheme+"://"+host), harness.Header("Host", host))
}

// probeOrigin tries each HTTP method from an origin, and reports whether all were refused.
func probeOrigin(c *harness.Conn, j harness.Judge, origin string) bool {
	judge := func(method string, sent *harness.Pending, control func() *transcript.Reply) bool {
		if sent == nil {
			j.About(method).Untested(reports.NotSeen, "The server held back the head of its response to the %s.", method)
			return true
		}
		switch reply := sent.Await(); {
		case probe.IsServed(reply):
			j.About(method).Fail(reply, "The server served a %s with the Origin %q.", method, origin)
			return false
		case reply.Status == http.StatusForbidden || probe.IsServed(control()):
			j.About(method).Pass()
			c.For(originStatus).About(method).That(reply.Status == http.StatusForbidden, reply, "A %s with the Origin %q got %s, not HTTP 403.", method, origin, reply)
		}
		return true
	}
	from := fromOrigin(origin)
	if !judge(http.MethodPost, c.SendProbe(from...), func() *transcript.Reply { return c.Probe() }) {
		return false
	}
	if c.Revision().IsStateless() {
		return true
	}
	// Each control comes second: a server may grant only one GET, and a DELETE ends the session.
	refused := judge(http.MethodGet, probe.StartGet(c, from...), func() *transcript.Reply { return probe.Get(c) })
	if c.SessionID() == "" {
		return refused
	}
	return judge(http.MethodDelete, c.HTTP(http.MethodDelete, from...), func() *transcript.Reply { return c.HTTP(http.MethodDelete).Await() }) && refused
}
