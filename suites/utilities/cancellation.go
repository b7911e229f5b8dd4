package utilities

import (
	"crypto/sha256"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const cancellationMethod = "notifications/cancelled"

var cancellationChecks = []*harness.Check{cancellationRace, cancellationInvalid, cancellationOwnRequests, {
	ID:         "cancellation/disconnect-cancels",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports/streamable-http#cancellation",
	Rule:       "Closing a request's response stream cancels it, and nothing more is sent for it.",
	Unchecked:  "Once the stream is closed, nothing about that request can reach the client.",
}, {
	ID:        "cancellation/released-and-logged",
	Level:     spec.Should,
	Section:   section.Cancellation,
	Also:      []spec.Section{section.CancellationStateless, "basic/utilities/cancellation#implementation-notes", "basic/patterns/cancellation#implementation-notes"},
	Rule:      "What a cancelled request held is released, and the reason is logged.",
	Unchecked: "Both happen inside the server.",
}, {
	ID:        "cancellation/only-open-requests",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   section.Cancellation,
	Rule:      "The server cancels only requests that it believes to be open.",
	Unchecked: "A cancellation may cross the answer, so what the server believed cannot be told.",
}, {
	ID:        "cancellation/late-answer-ignored",
	Level:     spec.Should,
	Revisions: spec.Handshake(),
	Section:   section.Cancellation,
	Rule:      "An answer to a request that the server has cancelled is disregarded.",
	Unchecked: "Nothing makes a server cancel a request, and what it does with the answer does not show.",
}}

const afterCancellation = "After %s, the next request got %s."

// changedReply sends a probe request, and returns the reply unless that is as it was before.
func changedReply(c *harness.Conn, control *transcript.Reply) *transcript.Reply {
	if reply := c.Probe(); reply.Answer == nil || (control.IsResult() && !reply.IsResult()) {
		return reply
	}
	return nil
}

// cancellationControl is a probe request that has been answered.
func cancellationControl(c *harness.Conn) *transcript.Reply {
	probe.SettleStatelessEra(c)
	control := c.Probe()
	c.Given(control).To(harness.BeAResult().Or(harness.BeAnError()))
	return control
}

var cancellationRace = &harness.Check{
	ID:      "cancellation/race-harmless",
	Level:   spec.Must,
	Section: "basic/utilities/cancellation#timing-considerations",
	Also:    []spec.Section{"basic/patterns/cancellation#timing-considerations"},
	Rule:    "A cancellation that comes just before or just after the response does no harm.",
	Sends:   "A probe request that is cancelled after its response, and one that is cancelled at once. Where closing the stream is the signal, it is closed as soon as it opens. On stdio, also an allowed tool call that is cancelled at work.",
	Passes:  "The next request is answered as before. The cancelled one may be answered or not. An exit after a probe request fails only if it happens four times in a row.",
	Fix:     "Handle notifications/cancelled, and do nothing where its request is no longer running.",
	Start:   harness.SharedDirty,
	Run: func(c *harness.Conn) {
		reply, after := raceCancellations(c)
		// The Python SDK exits on some of these races. A gate must not turn red by chance, so an exit has to repeat.
		for try := 1; try < exitsToFail && reply != nil && c.Transport() == spec.Stdio && reply.IsLost() && reply.Loss != transcript.TimedOut; try++ {
			c = c.Another(harness.Own)
			reply, after = raceCancellations(c)
		}
		if reply == nil {
			c.Pass()
		} else {
			c.Fail(reply, afterCancellation, after, reply)
		}
	},
}

const exitsToFail = 4

// raceCancellations returns the reply that shows harm and what it came after, or nil.
func raceCancellations(c *harness.Conn) (_ *transcript.Reply, after string) {
	control := cancellationControl(c)
	if c.Transport() == spec.HTTP && c.Revision().IsStateless() {
		racing := c.SendProbe()
		c.Await(func(e *transcript.Event) bool { return e.Kind == transcript.Status && e.HTTP == racing.Request.HTTP }, harness.During(racing))
		racing.Cancel()
	} else {
		c.Notify(cancellationMethod, harness.Object{"requestId": control.Request.Message.ID()}, harness.Breaking("only an open request is cancelled"))
		if reply := changedReply(c, control); reply != nil {
			return reply, "a cancellation that trailed the response"
		}
		c.SendProbe().Cancel()
	}
	return changedReply(c, control), "a cancellation that raced with the response"
}

var cancellationInvalid = &harness.Check{
	ID:      "cancellation/invalid-ignored",
	Level:   spec.Should,
	Section: "basic/utilities/cancellation#error-handling",
	Also:    []spec.Section{"basic/patterns/cancellation#error-handling"},
	SkipIf: func(server *transcript.Server) string {
		if server.Transport == spec.HTTP && server.Revision.IsStateless() {
			return "Over HTTP this revision has no cancellation message."
		}
		return ""
	},
	Rule:   "A cancellation that names a finished or unknown request, or is malformed, is ignored.",
	Sends:  "notifications/cancelled for a finished request, for an unknown one, and with an object for its requestId.",
	Passes: "No response comes, and the next request is answered as before. Over HTTP, a status from 400 to 499 passes too.",
	Fix:    "Drop such a notification silently: do not answer it, and do not let it end the connection.",
	Start:  harness.SharedDirty,
	Run: func(c *harness.Conn) {
		control := cancellationControl(c)
		for i, probe := range []struct {
			what string
			id   any
		}{{"of a finished request", control.Request.Message.ID()}, {"of an unknown request", "conform-never-sent"}, {"with an object for its requestId", harness.Object{}}} {
			sent := c.Notify(cancellationMethod, harness.Object{"requestId": probe.id}, harness.Breaking("only an open request is cancelled"))
			if i == 0 {
				c.Given(c.Probe()).To(harness.BeAnswered()) // harm from this one is the race's finding
			} else if reply := changedReply(c, control); reply != nil {
				c.Fail(reply, afterCancellation, "a cancellation "+probe.what, reply)
				return
			}
			events := c.Events()
			since := events[slices.Index(events, sent.Request)+1:]
			answer := slices.IndexFunc(since, func(e *transcript.Event) bool {
				return e.Kind == transcript.Received && e.Message.IsResponse() && !e.IsAnswer() && !traffic.RepeatsResult(e) && sent.Status/100 != 4
			})
			if answer >= 0 {
				c.Fail(since[answer], "The server answered a cancellation %s.", probe.what)
			} else {
				c.That(sent.Status < 500, sent, "A cancellation %s got %s.", probe.what, sent)
			}
		}
	},
}

var cancellationOwnRequests = &harness.Check{
	ID:        "cancellation/own-requests-only",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   section.Cancellation,
	Also:      []spec.Section{"schema#cancellednotification"},
	Rule:      "A cancellation from the server names a request that the server sent, and not one that asked for a task, which takes tasks/cancel.",
	Passes:    "Its requestId is that of a plain request from the server.",
	Fix:       "To give up on a client's request, answer it with an error. Cancel only your own, and a task with tasks/cancel.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		// An id is the server's to choose, and may be long.
		hash := func(id transcript.Value) [32]byte { return sha256.Sum256([]byte(id.Key())) }
		isTask := map[[32]byte]bool{}
		var early []transcript.Value // on another stream, a cancellation may overtake its request
		judge := func(id transcript.Value, final bool) {
			switch task, sent := isTask[hash(id)]; {
			case sent:
				w.That(!task, id, "The server cancelled its request %s, which asked for a task, with a notification in place of tasks/cancel.", id)
			case len(isTask) >= traffic.MaxRemembered:
			case final:
				w.Fail(id, "The server cancelled the request %s, which it never sent.", id)
			case len(early) < 5:
				early = append(early, id)
			}
		}
		return func(e *transcript.Event) {
			switch params, cancels := e.Notification(cancellationMethod); {
			case cancels && traffic.IsIDOrToken(params.Get("requestId")) && !e.Excused:
				judge(params.Get("requestId"), w.Transport() != spec.HTTP)
			case e.Kind == transcript.Received && e.Message.IsRequest() && len(isTask) < traffic.MaxRemembered:
				isTask[hash(e.Message.ID())] = e.Revision == spec.V20251125 && e.Message.Params().Get("task").IsObject()
			case e.Kind == transcript.Closed:
				for _, id := range early {
					judge(id, true)
				}
			}
		}
	},
	// What was seen before a breach is judged at the close, which comes after it.
	JudgesExcused: true,
}
