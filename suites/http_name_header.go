package suites

import (
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var httpNameMirrored = &harness.Check{
	ID:         "http/name-header-matches",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    httpValidationNow,
	Also:       sections{httpPage + "#value-encoding"},
	Rule:       "A request whose Mcp-Name is missing, malformed, or not the name or URI in its body is refused with -32020. Only the lower-case markers stand for Base64.",
	Sends:      "A listed prompt or resource, asked for with each of those faults in the header, and the other methods with one. The tools that you allow are called as usual, and one of them again.",
	Passes:     httpMismatch,
	Fix:        "For tools/call, prompts/get and resources/read, decode the header and compare it with params.name or params.uri before you dispatch.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		all := slices.Collect(httpNamedRequests(c))
		httpProbeUnlistedName(c)
		if len(all) == 0 {
			c.Untested(reports.NotSeen, "It takes a tool that you allow, or a resource or a prompt that --sample allows and the server serves.")
			return
		}
		named := all[0]
		faults := [][2]string{
			{"another name in Mcp-Name", httpAnotherName},
			{"another name in Base64 in Mcp-Name", httpInBase64(httpAnotherName)},
			{"Base64 markers in capitals in Mcp-Name", strings.Replace(httpInBase64(named.name), "base64", "BASE64", 1)},
			{"malformed Base64 in Mcp-Name", "=?base64?!?="},
			{"bytes outside ASCII in Mcp-Name", "conform-é"},
		}
		missing := named.send(c, httpBadHeader, harness.WithoutHeader(httpNameHeader))
		var probes []*harness.Pending
		for _, fault := range faults {
			probes = append(probes, named.send(c, httpBadHeader, harness.Header(httpNameHeader, fault[1])))
		}
		httpExpectMismatch(c, "no Mcp-Name", missing.Await())
		for i, probe := range probes {
			httpExpectMismatch(c, faults[i][0], probe.Await())
		}
		for _, other := range all[1:] {
			httpExpectMismatch(c, faults[0][0]+" of "+other.method, other.send(c, httpBadHeader, harness.Header(httpNameHeader, faults[0][1])).Await())
		}
	},
}

const (
	// The subject names no tool, since which one is probed depends on what is allowed.
	httpToolUnderAnotherName = "another name in Mcp-Name of tools/call"
)

// httpProbeUnlistedName can only pass, since an unknown item is a fault as well.
func httpProbeUnlistedName(c *harness.Conn) {
	unknown, uncalled := httpUnknownItems(c)
	if uncalled != nil {
		c.About(httpToolUnderAnotherName).Untested(reports.NotAllowed, "%v", uncalled)
	}
	for _, item := range unknown {
		switch about := c.About("another name in Mcp-Name of " + item.method); {
		case item.mismatchUnder(c, httpBadHeader, httpAnotherName) != nil:
			about.Pass()
		case item.method == "tools/call":
			about.Untested(reports.NotSeen, "The call of an unknown tool does not show whether Mcp-Name is checked.")
		}
	}
}

// httpUnknownItems returns a request for an unknown prompt, resource and tool, as far as they are declared. It says why the tool is left out, if it is.
func httpUnknownItems(c *harness.Conn) (items []*httpNamed, uncalled error) {
	if c.Server().Declares("prompts") {
		items = append(items, &httpNamed{method: "prompts/get", member: "name", name: madeUpName})
	}
	if c.Server().Declares("resources") {
		items = append(items, &httpNamed{method: "resources/read", member: "uri", name: madeUpURI})
	}
	if !c.Server().Declares("tools") {
		return items, nil
	}
	if uncalled = c.MayCall(madeUpName); uncalled == nil {
		items = append(items, &httpNamed{method: "tools/call", member: "name", name: madeUpName, arguments: map[string]string{}})
	}
	return items, uncalled
}

// mismatchUnder sends the request with that Mcp-Name. It returns the reply if the header alone made it error -32020.
func (n *httpNamed) mismatchUnder(c *harness.Conn, breach harness.Option, header string) *harness.Reply {
	control, probe := n.send(c), n.send(c, breach, harness.Header(httpNameHeader, header))
	if usual, reply := control.Await(), probe.Await(); usual.Code() != codeHeaderMismatch && reply.Code() == codeHeaderMismatch {
		return reply
	}
	return nil
}

// probeNameHeader repeats a call that succeeded, under another name in the header.
func (t *toolTour) probeNameHeader() {
	if t.served == nil || t.Transport() != spec.HTTP || !callWants(t.Conn, httpNameMirrored) || !t.served.isCurrent(t.Conn, t.For(httpNameMirrored)) {
		return
	}
	about := t.For(httpNameMirrored).About(httpToolUnderAnotherName)
	if o := t.call(t.served.toolCall, httpBadHeader, harness.Header(httpNameHeader, httpAnotherName)); o.reply == nil {
		about.Untested(reports.Blocked, "%s", o.whyNot())
	} else {
		about.That(httpIsMismatch(o.reply), o.reply, "A call of %q with another name in Mcp-Name got %s, not error -32020.", o.name, o.reply)
	}
}

func httpInBase64(name string) string {
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(name)) + "?="
}

// httpNamed is a request that carries Mcp-Name, and has no side effects.
type httpNamed struct {
	method, member, name string
	arguments            map[string]string
}

func (n *httpNamed) send(c *harness.Conn, options ...harness.Option) *harness.Pending {
	params := object{n.member: n.name}
	if n.arguments != nil {
		params["arguments"] = n.arguments
	}
	return c.Send(n.method, params, options...)
}

// httpNamedRequests finds one of each method that the server serves.
func httpNamedRequests(c *harness.Conn) iter.Seq[*httpNamed] {
	return func(yield func(*httpNamed) bool) {
		for _, source := range []struct{ feature, method, member string }{{"prompts", "prompts/get", "name"}, {"resources", "resources/read", "uri"}} {
			if !c.Declares(source.feature) || c.Options().Sample == 0 {
				continue
			}
			items := c.Call(source.feature+"/list", nil).Result().Get(source.feature).Items()
			items = slices.DeleteFunc(items, func(item value) bool { return item.Get(source.member).Text() == "" })
			if len(items) == 0 {
				continue
			}
			// Made-up arguments may be refused, so the fewer the better.
			item := slices.MinFunc(items, func(a, b value) int { return len(promptArguments(a, true)) - len(promptArguments(b, true)) })
			named := &httpNamed{method: source.method, member: source.member, name: item.Get(source.member).Text()}
			if required := promptArguments(item, true); len(required) > 0 {
				named.arguments = featureArguments(required[:min(len(required), 100)])
			}
			if named.send(c).Await().IsResult() && !yield(named) {
				return
			}
		}
	}
}
