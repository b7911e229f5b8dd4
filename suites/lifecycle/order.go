package lifecycle

import (
	"cmp"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var orderChecks = []*harness.Check{requestBeforeInitialize, requestBeforeInitialized, initializedFirst, secondInitialize}

var requestBeforeInitialize = &harness.Check{
	ID:        "lifecycle/request-before-initialize",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "A request that comes before initialize is refused. The order is a rule for the client, so serving it breaks no rule.",
	Sends:     "A list request as the first message, then the handshake and the same request as a control.",
	Passes:    "A JSON-RPC error or an HTTP status from 400 to 499, where the control is served.",
	Fix:       "Until initialize has been answered, reply to every request but ping with an error.",
	Start:     harness.Unopened,
	Run: func(c *harness.Conn) {
		method := cmp.Or(probe.FirstList(c.Server()), "tools/list")
		reply := c.Call(method, nil, harness.Breaking("it sends a request before initialize"))
		if !reply.IsRefusal() {
			c.Fail(reply, "Before initialize, %s %s.", method, probe.ServedOr(reply))
			return
		}
		if !c.Initialize().IsResult() {
			c = c.Another(harness.Own)
		} else {
			c.Initialized()
		}
		c.Given(c.Call(method, nil)).To(harness.BeAResult(), "There is no control.")
		c.PassWith("The server refused %s before initialize.", method)
	},
}

var requestBeforeInitialized = &harness.Check{
	ID:        "lifecycle/request-before-initialized",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "A request between initialize and notifications/initialized is served or refused.",
	Sends:     "initialize, a list request, notifications/initialized, and the same request again.",
	Passes:    "Any answer, from a server that then still answers.",
	Fix:       "Serve the request, or reply with an error, and keep the connection.",
	Start:     harness.Unopened,
	Judges:    []*harness.Check{initializedRace},
	Run: func(c *harness.Conn) {
		method := probe.OrdinaryRequest(c.Server())
		c.Given(c.Initialize()).To(harness.BeAResult())
		reply := c.Call(method, nil, harness.Breaking("it sends a request before notifications/initialized"))
		if !judgeSurvival(c, reply, method+" before notifications/initialized", func() { c.Initialized() }) {
			return
		}
		if reply.IsResult() || c.Call(method, nil).IsResult() {
			c.For(initializedRace).Expect(reply).To(harness.BeAResult())
		}
	},
}

var initializedRace = &harness.Check{
	ID:         "compat/request-overtakes-initialized",
	Level:      spec.Advice,
	Transports: spec.On(spec.HTTP),
	Section:    section.Initialization,
	Rule:       "Over HTTP, a request that overtakes notifications/initialized is served, since the two POSTs can race. Sessions of mcp-remote were reported to die of a refusal: https://github.com/modelcontextprotocol/rust-sdk/issues/783",
	Passes:     "A result.",
	Fix:        "Serve requests as soon as initialize has been answered.",
}

var initializedFirst = &harness.Check{
	ID:        "lifecycle/initialized-first",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "A notifications/initialized that comes before initialize does the server no harm.",
	Sends:     "notifications/initialized as the first message, then initialize.",
	Passes:    "Any answer to initialize.",
	Fix:       "Ignore the notification until initialize has been answered.",
	Start:     harness.Unopened,
	Run: func(c *harness.Conn) {
		c.Initialized(harness.Breaking("it sends notifications/initialized first"))
		judgeSurvival(c, c.Initialize(), "initialize after an early notifications/initialized", nil)
	},
}

var secondInitialize = &harness.Check{
	ID:        "lifecycle/second-initialize",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "A second initialize on the same connection is served or refused.",
	Sends:     "initialize again, after a complete handshake.",
	Passes:    "Any answer, from a server that then still answers.",
	Fix:       "Reply with an error, or with the same result again, and keep the connection.",
	Start:     harness.SharedDirty,
	Run: func(c *harness.Conn) {
		reply := c.Initialize(harness.Breaking("it sends initialize twice"))
		judgeSurvival(c, reply, "a second initialize", func() {
			if reply.IsResult() {
				c.Initialized()
			}
		})
	},
}

// judgeSurvival passes on any answer, and says which. With next, the server also has to answer after that has run.
func judgeSurvival(c *harness.Conn, reply *transcript.Reply, what string, next func()) bool {
	if reply.IsLost() {
		c.Fail(reply, "To %s there came %s.", what, reply)
		return false
	}
	if next != nil {
		next()
		if after := c.Probe(); after.IsLost() {
			c.Fail(after, "After %s, the next request got %s.", what, after)
			return false
		}
	}
	if reply.IsResult() {
		c.PassWith("The server served %s.", what)
	} else {
		c.PassWith("The server refused %s, with %s.", what, reply)
	}
	return true
}
