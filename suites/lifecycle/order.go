package lifecycle

import (
	"cmp"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var orderChecks = []*harness.Check{requestBeforeInitialize, requestBeforeInitialized, initializedRace, initializedFirst, secondInitialize, initializeParams}

var requestBeforeInitialize = &harness.Check{
	ID:        "lifecycle/request-before-initialize",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "A request that comes before initialize is refused. The order is a rule for the client, so serving it breaks no rule.",
	Sends:     "A list request as the first message, and later the handshake and the same request as a control.",
	Passes:    "A JSON-RPC error or an HTTP status from 400 to 499, where the control is served.",
	Fix:       "Until initialize has been answered, reply to every request but ping with an error.",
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
}

// judgeRequestBeforeInitialized takes a connection on which initialize has just been served.
func judgeRequestBeforeInitialized(c *harness.Conn) {
	method := probe.OrdinaryRequest(c)
	reply := c.Call(method, nil, harness.Breaking("it sends a request before notifications/initialized"))
	if !judgeSurvival(c, c.For(requestBeforeInitialized), reply, method+" before notifications/initialized", func() { c.Initialized() }) {
		return
	}
	if reply.IsResult() || c.Call(method, nil).IsResult() {
		c.For(initializedRace).Expect(reply).To(harness.BeAResult())
	}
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
	Sends:     "notifications/initialized, then initialize.",
	Passes:    "Any answer to initialize.",
	Fix:       "Ignore the notification until initialize has been answered.",
}

var initializeParams = &harness.Check{
	ID:        "jsonrpc/initialize-params-checked",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Also:      []spec.Section{"basic/index#messages"},
	Rule:      "An initialize request that lacks a required field is refused.",
	Sends:     "initialize without protocolVersion, without capabilities, and without clientInfo.",
	Passes:    "A JSON-RPC error, or an HTTP status from 400 to 499.",
	Fix:       "Check the three fields, and reply with -32602.",
}

var beforeInitialize = &harness.Scenario{
	Name:      "messages before initialize",
	Revisions: spec.Handshake(),
	Start:     harness.Unopened,
	Judges:    []*harness.Check{requestBeforeInitialize, initializeParams, initializedFirst},
	Run: func(c *harness.Conn) {
		u, method := &unopened{Conn: c}, cmp.Or(probe.FirstList(c.Server()), "tools/list")
		var early *transcript.Reply
		if c.Wants(requestBeforeInitialize) {
			early = u.send(func() *transcript.Reply {
				return u.Call(method, nil, harness.Breaking("it sends a request before initialize"))
			})
			if !early.IsRefusal() {
				c.For(requestBeforeInitialize).Fail(early, "Before initialize, %s %s.", method, probe.ServedOr(early))
			}
		}
		if c.Wants(initializeParams) {
			judgeInitializeParams(u)
		}
		if c.Wants(initializedFirst) {
			reply := u.send(func() *transcript.Reply {
				u.Initialized(harness.Breaking("it sends notifications/initialized first"))
				return u.Initialize()
			})
			judgeSurvival(u.Conn, c.For(initializedFirst), reply, "initialize after an early notifications/initialized", nil)
		}
		if early == nil || !early.IsRefusal() {
			return
		}
		if c = u.Conn; u.isOpened() {
			c.Initialized()
		} else {
			c = c.Another(harness.Own)
		}
		c.Given(c.Call(method, nil)).To(harness.BeAResult(), "There is no control.")
		c.For(requestBeforeInitialize).PassWith("The server refused %s before initialize.", method)
	},
}

func judgeInitializeParams(u *unopened) {
	served := false
	for _, field := range []string{"protocolVersion", "capabilities", "clientInfo"} {
		initialize := func() *transcript.Reply {
			return u.Initialize(harness.WithoutParam(field), harness.Breaking("it leaves out "+field))
		}
		about := u.For(initializeParams).About(field)
		var reply *transcript.Reply
		// Once the check has failed, a further field is not worth a launch.
		if !served || u.Transport() != spec.Stdio {
			reply = u.send(initialize)
		} else if reply = initialize(); !reply.IsResult() {
			continue // it may be refused only for being the second
		}
		if served = !about.That(reply.IsRefusal(), reply, "Without %s, initialize %s.", field, probe.ServedOr(reply)); reply.IsLost() {
			return
		}
	}
}

// unopened uses one connection for as long as it serves no initialize, which saves launches.
type unopened struct {
	*harness.Conn
	last *transcript.Reply
}

func (u *unopened) isOpened() bool { return u.last.IsResult() && u.last.What() == "initialize" }

// send sends messages. If earlier ones may be why the answer is lost, it does so again on a fresh connection.
func (u *unopened) send(messages func() *transcript.Reply) *transcript.Reply {
	isUsable := u.last == nil || (!u.last.IsLost() && !u.isOpened())
	if isUsable {
		isFresh := u.last == nil
		if u.last = messages(); isFresh || !u.last.IsLost() {
			return u.last
		}
	}
	u.Close()
	u.Conn = u.Another(harness.Unopened)
	u.last = messages()
	return u.last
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
		judgeSurvival(c, c.Judge, reply, "a second initialize", func() {
			if reply.IsResult() {
				c.Initialized()
			}
		})
	},
}

// judgeSurvival passes on any answer, and says which. With next, the server also has to answer after that has run.
func judgeSurvival(c *harness.Conn, judge harness.Judge, reply *transcript.Reply, what string, next func()) bool {
	if reply.IsLost() {
		judge.Fail(reply, "To %s there came %s.", what, reply)
		return false
	}
	if next != nil {
		next()
		if after := c.Probe(); after.IsLost() {
			judge.Fail(after, "After %s, the next request got %s.", what, after)
			return false
		}
	}
	if reply.IsResult() {
		judge.PassWith("The server served %s.", what)
	} else {
		judge.PassWith("The server refused %s, with %s.", what, reply)
	}
	return true
}
