package utilities

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var pingChecks = []*harness.Check{
	pingAnswered, pingsNotExcessive,
	{
		ID: "ping/connection-health", Level: spec.Should, Revisions: spec.Handshake(),
		Section: "basic/utilities/ping#implementation-considerations", Also: []spec.Section{"basic/utilities/ping#error-handling"},
		Rule:      "The server pings now and then, at a rate that can be configured, and treats and logs a ping that times out as a failure.",
		Unchecked: "No interval or timeout is given, so silence proves nothing, and its settings and logs cannot be seen.",
	},
}

var pingAnswered = &harness.Check{
	ID:        "ping/answered",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   "basic/utilities/ping#behavior-requirements",
	Rule:      "A ping is answered promptly with a result.",
	Sends:     "ping, after the handshake.",
	Passes:    "A result.",
	Fix:       "Answer ping with {}. Some clients restart a server that does not.",
	Judges:    []*harness.Check{pingResultEmpty},
	Run: func(c *harness.Conn) {
		reply := c.Call("ping", nil)
		if result := reply.Result(); c.Expect(reply).To(harness.BeAResult()) && result.IsObject() {
			isEmpty := result.Len() == 0 || (result.Len() == 1 && result.Get("_meta").Exists())
			c.For(pingResultEmpty).That(isEmpty, result, "The server answered ping with %s.", result)
		}
	},
}

var pingResultEmpty = &harness.Check{
	ID:      "ping/result-empty",
	Level:   spec.Advice,
	Section: "basic/utilities/ping#behavior-requirements",
	Rule:    "The result of ping is empty. The schema allows further members, so this is a note.",
	Passes:  "{}, with or without _meta.",
	Fix:     "Answer with {}.",
}

// excessivePings in one second cannot be a check of the connection's health.
const excessivePings = 20

var pingsNotExcessive = &harness.Check{
	ID:        "ping/not-excessive",
	Level:     spec.Should,
	Revisions: spec.Handshake(),
	Section:   "basic/utilities/ping#implementation-considerations",
	Rule:      "The server does not flood the client with pings.",
	Passes:    "Fewer than 20 pings in any second, beyond one for each message from the client.",
	Fix:       "Ping on a timer of some seconds.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var since time.Time
		pings := 0
		return func(e *transcript.Event) {
			switch {
			case e.Kind == transcript.Sent && !e.Message.IsResponse():
				pings = max(pings-1, -excessivePings)
			case e.Kind == transcript.Received && e.Message.Method() == "ping":
				if e.Time.Sub(since) > time.Second {
					since, pings = e.Time, min(pings, 0)
				}
				pings++
				w.That(pings < excessivePings, e, "The server sent %d pings within a second.", pings)
			}
		}
	},
}
