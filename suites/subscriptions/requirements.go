package subscriptions

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const acknowledged = "notifications/subscriptions/acknowledged"

const page spec.Section = "basic/patterns/subscriptions"

var opens = &harness.Check{
	ID:        "subscriptions/acknowledged",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   page + "#acknowledgment",
	Also:      []spec.Section{section.HTTPReceivingStateless},
	Rule:      "A subscription that the server accepts opens with its acknowledgment, ahead of anything else on it. Over HTTP that takes an event stream.",
	Sends:     "Two subscriptions/listen requests with different filters, open at once. Both are then cancelled.",
	Passes:    "Each is acknowledged first. A server that announces no changes may lack the method.",
	Fix:       "Send notifications/subscriptions/acknowledged, and flush it, before you register the subscriber.",
	Judges:    []*harness.Check{served},
	Start:     harness.Own,
	Run: func(c *harness.Conn) {
		others := harness.Object{"promptsListChanged": true, "resourcesListChanged": true}
		if c.Declares("resources.subscribe") {
			if uri := c.Call("resources/list", nil).Result().Get("resources").Index(0).Get("uri"); uri.IsString() {
				others["resourceSubscriptions"] = []transcript.Value{uri}
			}
		}
		var open []*harness.Pending
		for i, filter := range []harness.Object{{"toolsListChanged": true}, others} {
			// One id is a number and the other a string, since the tag keeps the type.
			listen := c.Send(traffic.ListenMethod, harness.Object{"notifications": filter}, harness.ID([]any{7001, "conform-listen"}[i]))
			if !judgeOpening(c, listen, awaitOpening(c, listen), i) {
				break
			}
			open = append(open, listen)
			c.Given(c.Probe()).To(harness.BeAnswered()) // what the subscription delivers at once has come by now
		}
		for _, listen := range open {
			if c.Find(func(e *transcript.Event) bool { return e.IsAnswer() && e.Request == listen.Request }) == nil {
				listen.Cancel()
			}
		}
		if c.Transport() == spec.Stdio && len(open) > 0 {
			// The first lets what was in flight arrive, and the second shows whether more follows.
			c.Probe()
			c.Probe()
		}
	},
}

// awaitOpening returns the acknowledgment, or what came in its place.
func awaitOpening(c *harness.Conn, listen *harness.Pending) *transcript.Event {
	var sent bool
	return c.Await(func(e *transcript.Event) bool {
		sent = sent || e == listen.Request
		_, acknowledges := e.Notification(acknowledged)
		ended := (e.IsAnswer() && e.Request == listen.Request) || e.Kind == transcript.BodyEnd || e.Kind == transcript.Exit
		return sent && e.HTTP == listen.Request.HTTP && (acknowledges || ended)
	})
}

// judgeOpening reports whether the subscription is open. What came ahead of the acknowledgment is the watcher's to judge.
func judgeOpening(c *harness.Conn, listen *harness.Pending, outcome *transcript.Event, alreadyOpen int) bool {
	if outcome == nil {
		listen.Cancel()
		failSilence(c, listen)
		return false
	}
	if outcome.Message.IsNotification() {
		c.For(served).Pass()
		return true
	}
	announces := c.Declares("tools.listChanged") || c.Declares("prompts.listChanged") || c.Declares("resources.listChanged") || c.Declares("resources.subscribe")
	if outcome.HTTP != nil && outcome.HTTP.Status/100 == 2 && outcome.Kind == transcript.BodyEnd {
		if !failMediaType(c, outcome.HTTP, outcome) {
			c.Fail(outcome, "The server's response to subscriptions/listen ended without an acknowledgment.")
		}
		return false
	}
	switch reply := listen.Await(); {
	case reply.IsResult() && acknowledgmentTrails(c, listen):
		c.For(served).Pass()
		c.PassWith("The server acknowledged the subscription, and ended it at once.")
	case reply.IsResult():
		c.Fail(reply, "The server answered subscriptions/listen with a result, and never acknowledged it.")
	case !reply.IsRefusal():
		c.Given(reply).To(harness.BeRefused())
	case alreadyOpen > 0:
	case announces:
		c.For(served).Fail(reply, "The server declares that it announces changes, but subscriptions/listen got %s.", reply)
		c.Untested(reports.Blocked, "The server refuses subscriptions/listen.")
	default:
		const reason = "The server announces no changes, and refuses subscriptions/listen."
		c.Skip(reason)
		c.For(served).Skip(reason)
	}
	return false
}

// failSilence names the cause of a missing acknowledgment, where the head of the response shows it.
func failSilence(c *harness.Conn, listen *harness.Pending) {
	head := c.Find(func(e *transcript.Event) bool { return e.Kind == transcript.Status && e.HTTP == listen.Request.HTTP })
	switch {
	case head != nil && failMediaType(c, head.HTTP, head):
	case head != nil && head.HTTP.Compression != "":
		c.WithFix("Do not compress event streams, or flush the compressor after each event.").
			Fail(head, "No acknowledgment of the subscription came within %s. The stream uses %s compression, which holds events back unless it is flushed.", c.Options().Timeout, head.HTTP.Compression)
	default:
		c.Fail(listen.Request, "No acknowledgment of the subscription came within %s.", c.Options().Timeout)
	}
}

// failMediaType reports whether a subscription was accepted with something else than an event stream.
func failMediaType(c *harness.Conn, x *transcript.Exchange, at *transcript.Event) bool {
	wrong := x.Status/100 == 2 && x.MediaType() != "" && !x.IsStream()
	if wrong {
		c.WithFix("Answer subscriptions/listen with Content-Type: text/event-stream, and write each message as an event.").
			Fail(at, "The server answered subscriptions/listen with the content type %s. A subscription takes text/event-stream.", x.MediaType())
	}
	return wrong
}

var served = &harness.Check{
	ID:      "compat/listen-served",
	Level:   spec.Advice,
	Section: "https://github.com/appwrite/mcp/pull/100",
	Also:    []spec.Section{page},
	Rule:    "A server that declares listChanged or subscribe serves subscriptions/listen. Antigravity was reported to abandon its set-up on a server without the method.",
	Passes:  "An acknowledgment, even of an empty filter.",
	Fix:     "Register a handler for subscriptions/listen, or stop declaring listChanged and subscribe.",
}

var tagged = &harness.Check{
	ID:        "subscriptions/tagged",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/index#meta",
	Also:      []spec.Section{page + "#acknowledgment", page + "#multiple-concurrent-subscriptions"},
	Rule:      "Each notification on a subscription carries the id of its own listen request, with the same type, as subscriptionId in _meta.",
	Passes:    "The tag is there and right, with two subscriptions open.",
	Fix:       "Copy the request's id, as it came, into params._meta[\"" + spec.MetaSubscription + "\"].",
}

var filterRespected = &harness.Check{
	ID:      "subscriptions/filter-respected",
	Level:   spec.Must,
	Section: page + "#opening-a-stream",
	Also:    []spec.Section{section.HTTPReceivingStateless, spec.Tasks.Section("task-status-notifications")},
	Rule:    "A subscription delivers only the kinds of notification that its filter asked for. Progress and log messages are never among them.",
	Passes:  "Each notification after the acknowledgment is of a requested kind.",
	Fix:     "Keep the filter with each subscriber, and test it before you send.",
}

var subset = &harness.Check{
	ID:      "subscriptions/acknowledges-subset",
	Level:   spec.Advice,
	Section: page + "#acknowledgment",
	Rule:    "The acknowledged filter holds only what was requested and what the server has.",
	Passes:  "Any subset, even an empty one.",
	Fix:     "Acknowledge the requested kinds that you support, and leave out the rest.",
}

var onlySubscribed = &harness.Check{
	ID:      "subscriptions/changes-only-on-request",
	Level:   spec.Advice,
	Section: "schema#toollistchangednotification",
	Also:    []spec.Section{"schema#resourceupdatednotification"},
	Rule:    "A change of a list or a resource is announced only on a subscription, and an update names a subscribed resource or one below it.",
	Passes:  "Each such notification belongs to a subscription.",
	Fix:     "Send change notifications to subscribers alone. Broadcasting them belongs to the handshake revisions.",
}

var tagOnlyThere = &harness.Check{
	ID:      "subscriptions/tag-only-on-subscriptions",
	Level:   spec.Advice,
	Section: "schema#notificationmetaobject",
	Rule:    "A notification that travels with an ordinary request has no subscriptionId.",
	Passes:  "Progress and log messages come without the tag.",
	Fix:     "Add the tag where you deliver to a subscriber, not where you send any notification.",
}

var stops = &harness.Check{
	ID:         "subscriptions/stops-on-cancel",
	Level:      spec.Advice,
	Transports: spec.On(spec.Stdio),
	Section:    page + "#cancellation",
	Rule:       "A subscription that the client has cancelled delivers nothing more.",
	Passes:     "A subscription that was delivering falls silent, once a later request has been answered.",
	Fix:        "Remove the subscriber when notifications/cancelled names its request.",
}

var graceful = &harness.Check{
	ID:      "subscriptions/graceful-end",
	Level:   spec.Should,
	Section: page + "#graceful-closure",
	Also:    []spec.Section{"basic/patterns/cancellation"},
	Rule:    "A server that ends a subscription says so first. The specification asks for a result in one place and for notifications/cancelled in another, so either will do.",
	Passes:  "A result, a cancellation or both come before the stream ends. A broken connection is not judged.",
	Fix:     "Answer the listen request with a complete result before you close its stream.",
}

var resultTagged = &harness.Check{
	ID:      "subscriptions/result-tagged",
	Level:   spec.Advice,
	Section: page + "#graceful-closure",
	Rule:    "The subscriptionId in the result that ends a subscription is the id of that response.",
	Passes:  "The two are equal in type and value.",
	Fix:     "Copy the listen request's id into the result's _meta.",
}

var cancelsOnlyListen = &harness.Check{
	ID:      "subscriptions/cancels-only-listen",
	Level:   spec.Must,
	Section: "basic/patterns/cancellation",
	Also:    []spec.Section{"basic/patterns/cancellation#behavior-requirements", spec.Tasks.Section("task-cancellation")},
	Rule:    "The server sends notifications/cancelled only to end a subscription that the client opened.",
	Passes:  "Its requestId is the id of a subscriptions/listen request.",
	Fix:     "To give up on any other request, answer it with an error.",
}

// acknowledgmentTrails reports whether, on stdio, the result of a subscription that ended at once overtook its
// acknowledgment. The text bans only notifications ahead of that.
func acknowledgmentTrails(c *harness.Conn, listen *harness.Pending) bool {
	if c.Transport() != spec.Stdio {
		return false
	}
	c.Probe()
	return c.Await(func(e *transcript.Event) bool {
		params, acknowledges := e.Notification(acknowledged)
		return acknowledges && params.Get("_meta", spec.MetaSubscription).Equal(listen.Request.Message.ID())
	}, harness.UpTo(probe.LateAnswerTime)) != nil
}
