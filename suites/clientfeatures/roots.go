package clientfeatures

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var rootsChecks = []*harness.Check{rootsChangeHarmless, rootsMissingSurvived}

// unattendedClient declares everything, and consents to nothing: no user allowed what the server asks unprompted.
var unattendedClient = &harness.Client{
	Capabilities: func(revision spec.Revision) harness.Object {
		capabilities := fakeclient.Full(revision)
		delete(capabilities, "tasks")
		return capabilities
	},
	Answer: func(request *transcript.Event) harness.Object {
		switch request.Method() {
		case fakeclient.Roots:
			return harness.Object{"result": fakeclient.ValidAnswer(fakeclient.Request{Message: request.Message.Value})}
		case fakeclient.Sampling:
			return fakeclient.Error(fakeclient.CodeUserRejected, "The user rejected the request")
		case fakeclient.Elicitation:
			return harness.Object{"result": harness.Object{"action": "cancel"}}
		}
		return nil
	},
}

var rootsChangeHarmless = &harness.Check{
	ID:        "roots/list-changed-harmless",
	Level:     spec.Should,
	Revisions: spec.Handshake(),
	Section:   "client/roots#implementation-guidelines",
	Rule:      "The server takes a change of the client's roots in its stride.",
	Sends:     "notifications/roots/list_changed, as a client with every capability whose one root leads nowhere.",
	Passes:    "The server goes on serving requests. It need not ask for the roots.",
	Fix:       "Ask for the roots again, or ignore the notification.",
	Start:     harness.Own,
	Client:    unattendedClient,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		c.Notify("notifications/roots/list_changed", nil)
		after := c.Probe()
		if after.IsResult() && slices.ContainsFunc(c.Events(), func(e *transcript.Event) bool { return len(fakeclient.RequestsIn(e)) > 0 }) {
			// The answer may be what does the harm.
			c.Await(func(e *transcript.Event) bool { return e.Kind == transcript.Sent && e.Message.IsResponse() })
			after = c.Probe()
		}
		c.That(after.IsResult(), after, "After notifications/roots/list_changed, %s got %s.", after.Request.Method(), after)
	},
}

var toolOperationChecks = append(slices.Clone(operationChecks), taskRequestorPolls, taskRequestorPace)

// clientFeatureCalls calls each allowed tool as a client that declares every capability.
var clientFeatureCalls = &harness.Scenario{
	Name:       "tool calls with client features",
	Sends:      "Each allowed tool, as a client with every capability whose one root leads nowhere.",
	NotSeen:    "No tool, prompt or resource asked the client for what would exercise this.",
	Needs:      "tools",
	CallsTools: true,
	Start:      harness.Unopened,
	Judges:     append([]*harness.Check{rootsMissingSurvived, toolcall.OutputMatches}, toolOperationChecks...),
	Run: func(c *harness.Conn) {
		s, hasRoot := newDriver(c, fakeclient.Full), false
		s.runOperations(toolOperations, func(run operationRun) {
			// A server may ask once, at any time, and remember the answer.
			hasRoot = hasRoot || run.asked(fakeclient.Roots)
			if reply := run.last(); hasRoot && !traffic.Broke(reply) {
				s.Pass()
			} else if run.asked(fakeclient.Roots) && !run.slow {
				s.About(run.subject).Fail(reply, "After it was given the root %s, which does not exist, the call got %s.", fakeclient.MadeUpRoot, reply)
			}
			s.judgeRequestor(run)
			toolcall.JudgeOutput(s.Conn, *run.tool, run.last())
		})
	},
}

var rootsMissingSurvived = &harness.Check{
	ID:         "roots/missing-root-survived",
	Level:      spec.Should,
	Needs:      "tools",
	CallsTools: true,
	Section:    "client/roots#security-considerations",
	Rule:       "The server copes with a root that is not there.",
	Sends:      "Each allowed tool, as a client with every capability whose one root leads nowhere.",
	Passes:     "Once the server has that root, calls still get a JSON-RPC response, be it a result or an error.",
	Fix:        "Expect any root to be missing or unreadable, and report that as an error of the call.",
}
