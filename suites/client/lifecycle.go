package client

import (
	"cmp"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var lifecycleChecks = []*harness.Check{initializeFirst, initializedSent, capabilitiesNegotiated}

var initializeFirst = &harness.Check{
	ID:        "client/initialize-first",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "The client opens with an initialize request. At 2025-03-26, it does not put that in a batch.",
	Passes:    "Nothing comes before it but a ping, a request that tries the stateless era, or the cancellation of either.",
	Fix:       "Send initialize as the first message of each launch or session.",
	Judges:    []*harness.Check{waitsForInitialize},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var opened, answered, hurried bool
		return func(e *transcript.Event) {
			switch {
			case answered || w.IsPartial() && !opened && e.Method() != "initialize":
			case e.IsAnswer() && e.Method() == "initialize":
				if answered = true; !hurried {
					w.For(waitsForInitialize).Pass()
				}
			case !isMessage(e) || e.Message.IsResponse() || e.Method() == "ping" || e.Method() == cancellation:
			case !opened:
				opened = true
				if w.That(e.Method() == "initialize", e, "The client's first message is %s, not initialize.", e.Message.Get("method")) {
					// 2024-11-05 does not forbid it, and later revisions forbid every batch.
					w.That(!e.Message.Batch.Exists() || e.Revision != spec.V20250326, e, "The client put initialize in a batch.")
				} else {
					answered = true // one cause
				}
			case e.Message.IsRequest() && e.Method() != "initialize":
				hurried = true
				w.For(waitsForInitialize).Fail(e, "The client sent %s before the server had answered initialize.", e.Message.Get("method"))
			}
		}
	},
}

var waitsForInitialize = &harness.Check{
	ID:      "client/waits-for-initialize",
	Level:   spec.Should,
	Section: section.Initialization,
	Rule:    "Until the server has answered initialize, the client sends no request but ping.",
	Passes:  "No other request comes before the answer.",
	Fix:     "Wait for the result, which says what the server offers and in which revision.",
}

var initializedSent = &harness.Check{
	ID:        "client/initialized-sent",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "After a successful initialize, the client sends notifications/initialized.",
	Passes:    "It comes, or the client leaves without using the server.",
	Fix:       "Send the notification as soon as you have the result of initialize.",
	Judges:    []*harness.Check{initializedFirst},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var handshake, done bool
		var early, served *transcript.Event // the first request without the notification, and the first that had an answer
		return func(e *transcript.Event) {
			switch {
			case done || w.IsPartial():
			case transcript.HandshakeIn(e) != nil:
				handshake = true
			case isMessage(e) && e.Method() == "notifications/initialized":
				if done = true; early == nil {
					w.For(initializedFirst).Pass()
				}
				w.Pass()
			case isRequest(e) && handshake && early == nil && e.Method() != "ping" && e.Method() != "initialize":
				early = e
				w.For(initializedFirst).Fail(e, "The client sent %s, and had not sent notifications/initialized.", e.Message.Get("method"))
			case e.IsAnswer() && served == nil && isMessage(e.Request) && e.Method() != "ping" && e.Method() != "initialize":
				served = e.Request
			case e.Kind == transcript.Closed && handshake && served != nil:
				w.Fail(served, "The client went on with %s, and never sent notifications/initialized.", served.Message.Get("method"))
			}
		}
	},
}

var initializedFirst = &harness.Check{
	ID:      "client/initialized-before-requests",
	Level:   spec.Advice,
	Section: section.Initialization,
	Rule:    "The client sends notifications/initialized ahead of its requests. The notification says that it is ready to begin them, but no MUST states that order.",
	Passes:  "No request but ping comes between the result of initialize and the notification.",
	Fix:     "Send the notification first. Over HTTP, wait for its 202.",
}

var capabilitiesNegotiated = &harness.Check{
	ID:        "client/capabilities-negotiated",
	Level:     spec.Must,
	LevelAt:   spec.LevelIn(spec.Should, spec.Between(spec.V20241105, spec.V20250326)),
	Revisions: spec.Handshake(),
	Section:   "basic/lifecycle#operation",
	Also:      []spec.Section{"basic/lifecycle#capability-negotiation"},
	Rule:      "The client uses only capabilities that were negotiated.",
	Passes:    "The server has declared the capability of each request, and the client has declared roots.listChanged if it announces a change of its roots.",
	Fix:       "Look at the capabilities in the result of initialize before you list, subscribe, complete or set a log level.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var handshake *transcript.Handshake
		return func(e *transcript.Event) {
			handshake = cmp.Or(handshake, transcript.HandshakeIn(e))
			if handshake == nil || !isMessage(e) {
				return
			}
			switch method := spec.MethodNamed(e.Method()); {
			case method.Name == "notifications/roots/list_changed" && !w.IsPartial():
				w.About(method.Name).That(handshake.Client.Get("roots", "listChanged").IsTrue(), e, "The client announced a change of its roots, but does not declare roots.listChanged.")
			case method.Capability == "", !method.ExistsIn(e.Revision), !handshake.Server.IsObject():
			case method.Capability == "completions" && e.Revision == spec.V20241105: // which has no capability for it
			default:
				// A partial connection may have had any of the handshakes.
				declared := w.Declares(method.Capability) || (w.IsPartial() && w.Server().Declares(method.Capability))
				w.About(method.Name).That(declared, e, "The client sent %s, but the server does not declare %s.", method.Name, method.Capability)
			}
		}
	},
}
