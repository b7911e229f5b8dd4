package tasksext

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// withoutExtension declares everything else, so that the extension is all that a request can lack.
func (r *runner) withoutExtension() harness.Option {
	return harness.Meta(spec.MetaCapabilities, fakeclient.Full(r.Revision()))
}

func succeeded(reply *transcript.Reply) bool {
	return reply != nil && reply.IsCompleteToolResult() && traffic.Succeeded(reply)
}

// gaveTask reports whether a call that may not get a task got one, and then abandons that. The watcher reports it.
func (r *runner) gaveTask(reply *transcript.Reply) bool {
	if task := taskrun.From(r.Conn, reply); task != nil {
		task.Abandon()
	}
	return taskrun.IsHandle(reply.Result()) || untaggedTask(reply.Result()).Exists()
}

// probeWithoutExtension repeats a call that became a task.
func (r *runner) probeWithoutExtension(call toolcall.Call, task *taskrun.Task) {
	j := r.For(missingCapability).About(call.Name)
	if !call.HasCallsLeft(r.Conn, j, 2) {
		return
	}
	plain := r.send(call, r.withoutExtension())
	if plain == nil || plain.Answer == nil || r.gaveTask(plain) {
		return
	}
	r.For(handleNeedsCapability).About(call.Name).Pass()
	switch {
	case plain.Code() == spec.CodeMissingCapability:
		j.That(taskrun.IsDemanded(plain), plain, "The tool %q runs only as a task, but its error -32021 does not name %s.", call.Name, spec.Tasks.ID)
	case !traffic.Refused(plain) || !succeeded(task.Outcome()) || r.CallsLeft(call.Name) == 0:
	case r.succeedsAsTask(call): // the control, since a tool may refuse any call that it has served once
		j.Fail(plain, "The tool %q works as a task, but gave a client without the extension %s, and not error -32021.", call.Name, plain)
	default:
		j.Untested(reports.NotSeen, "The tool did not succeed a second time for any client.")
	}
	if !r.probedLegacy && call.HasCallsLeft(r.Conn, r.For(legacyIgnored), 2) {
		r.probeLegacy(call, task, plain)
	}
}

func (r *runner) succeedsAsTask(call toolcall.Call) bool {
	task := r.start(call)
	if task == nil {
		return false
	}
	r.finish(call, task)
	return succeeded(task.Outcome())
}

// probeLegacy asks for a task as 2025-11-25 does. plain is the reply to the same call without that.
func (r *runner) probeLegacy(call toolcall.Call, task *taskrun.Task, plain *transcript.Reply) {
	capabilities := fakeclient.Full(r.Revision())
	capabilities["tasks"] = fakeclient.Full(spec.V20251125)["tasks"]
	asLegacy, j := harness.Meta(spec.MetaCapabilities, capabilities), r.For(legacyIgnored).About(call.Name)
	// A server that serves any client is another finding.
	if poll := task.Send(taskrun.Get, nil, asLegacy); poll.IsResult() && !task.Send(taskrun.Get, nil, r.withoutExtension()).IsResult() {
		j.Fail(poll, "The server served tasks/get to a client that declares only the tasks of 2025-11-25.")
	}
	reply := r.send(call, asLegacy, harness.Param("task", harness.Object{"ttl": 60_000}))
	switch r.probedLegacy = true; {
	case reply == nil || reply.Answer == nil || r.gaveTask(reply):
	case reply.Code() == plain.Code() && traffic.Refused(reply) == traffic.Refused(plain):
		j.Pass()
	case traffic.Refused(reply) && succeeded(plain) && r.CallsLeft(call.Name) > 0 && succeeded(r.send(call, r.withoutExtension())):
		j.Fail(reply, "The tool %q works without the parameter task, and with it got %s.", call.Name, reply)
	}
}

var notInHandshake = &harness.Check{
	ID: "tasks-ext/not-in-handshake", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Needs: "tools", CallsTools: true, Section: compatibility,
	Rule:   "At 2025-11-25, a client that declares the extension gets no task for that.",
	Sends:  "Each allowed tool, after a handshake that declares the extension.",
	Passes: "A result that is not a task. A call that is refused is not judged.",
	Fix:    "Look for the extension only in the requests of 2026-07-28 and later.",
	SkipIf: func(server *transcript.Server) string {
		inDiscovery := server.OtherEra != nil && server.OtherEra.Result().Get("capabilities", "extensions", spec.Tasks.ID).Exists()
		if !inDiscovery && !server.Declares(spec.Tasks.Capability()) {
			return "The server was not seen to declare the extension in any revision."
		}
		return ""
	},
	Start:  harness.Own,
	Client: &harness.Client{Capabilities: func(spec.Revision) harness.Object { return spec.Tasks.DeclaredBy(nil) }},
	Run: func(c *harness.Conn) {
		for _, call := range toolcall.Allowed(c) {
			switch j := c.About(call.Name); {
			case !call.MayRepeat():
				j.Untested(reports.NotAllowed, toolcall.NotRepeated)
			case call.IsCurrent(c, c.Judge):
				switch reply := call.SendAndWait(c); {
				case reply == nil || reply.Answer == nil:
				case traffic.Refused(reply): // perhaps for its arguments, before a task was in question
					j.Untested(reports.NotSeen, "The call did not succeed. %s", call.HowToSupply())
				default:
					isTask := taskrun.IsHandle(reply.Result()) || untaggedTask(reply.Result()).Exists()
					j.That(!isTask, reply, "At 2025-11-25, the tool %q gave a task to a client that declares only the extension.", call.Name)
				}
			}
		}
	},
}
