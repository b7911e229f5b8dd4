package jsonrpc

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var notificationUnanswered = &harness.Check{
	ID:      "jsonrpc/notification-unanswered",
	Level:   spec.Must,
	Section: "basic/index#notifications",
	Rule:    "No notification is answered, not even one that the server does not know.",
	Sends:   "An unknown notification, and then a request. It also watches what follows every other notification.",
	Passes:  "No response, until the connection closes. Over HTTP, a refusal with an error status may have a body.",
	Fix:     "Send nothing back for a message without an id, not even an error. Over HTTP, give it status 202 and no body.",
	Run: func(c *harness.Conn) {
		probe.SettleStatelessEra(c)
		c.Notify(probe.NoSuchNotification, harness.Object{})
		c.Given(c.Probe()).To(harness.BeAnswered())
		c.Pass()
	},
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if traffic.AnswersNotification(e) && !traffic.IsTransportRefusal(e) {
			w.About(e.Method()).Fail(e, "The server answered the notification %s.", e.Method())
		}
	}),
}

var idlessRequest = &harness.Check{
	ID:      "jsonrpc/no-result-without-id",
	Level:   spec.Must,
	Section: "basic/index#notifications",
	Also:    []spec.Section{messagesSection},
	Rule:    "A message without an id is a notification whatever its method, and gets no result.",
	Sends:   "A request with its id left out, and then another.",
	Passes:  "Silence, or an error that calls the message invalid.",
	Fix:     "Decide whether to reply by the presence of the id, not by the method.",
	Start:   harness.SharedDirty,
	Judges:  []*harness.Check{idlessSurvived},
	Run: func(c *harness.Conn) {
		probe.SettleStatelessEra(c)
		dropID := harness.Edit(func(message harness.Object) { delete(message, "id") })
		sent := c.Call(c.Server().ProbeMethod, nil, dropID, harness.Breaking("it leaves out the id of a request"))
		next := c.Probe()
		if !next.IsLost() {
			next = c.Probe()
		}
		survived := c.For(idlessSurvived).That(!next.IsLost(), next, "After %s without an id, the next request got %s.", c.Server().ProbeMethod, next)
		events := c.Events()
		i := slices.IndexFunc(events, func(e *transcript.Event) bool { return e.Pairing == transcript.Unasked && e.Message.IsResult() })
		if i < 0 {
			if survived {
				c.Pass()
			}
			return
		}
		if survived && answersPlainNotification(c) {
			c.Untested(reports.Blocked, "The server answers plain notifications too, which %s reports.", notificationUnanswered.ID)
			return
		}
		c.Fail(events[i], "The server sent a result for %s, although the message had no id.", sent.Request.Method())
	},
}

// answersPlainNotification tells a server with one fault from one with two.
func answersPlainNotification(c *harness.Conn) bool {
	plain := c.Notify(probe.NoSuchNotification, harness.Object{})
	c.Probe()
	return slices.ContainsFunc(c.Events(), func(e *transcript.Event) bool {
		return e.Request == plain.Request && traffic.AnswersNotification(e) && !traffic.IsTransportRefusal(e)
	})
}

var idlessSurvived = &harness.Check{
	ID:      "jsonrpc/missing-id-survived",
	Level:   spec.Advice,
	Section: "basic/index#requests",
	Also:    []spec.Section{messagesSection},
	Rule:    "A request that lacks its id does not end or hang the server. Sending it breaks the client's rules, so this is a note.",
	Passes:  "The next request is answered.",
	Fix:     "Test for the id before the method's handler runs, and drop the message.",
}
