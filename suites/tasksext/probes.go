package tasksext

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
)

// madeUpID has the form that most servers give their ids, so that it gets past a check of the form.
const madeUpID = "00000000-0000-4000-8000-00000c0f0a11"

var taskMethods = []string{taskrun.Get, taskrun.Update, taskrun.Cancel}

// paramsFor returns what a method takes beside the id.
func paramsFor(method string) harness.Object {
	if method == taskrun.Update {
		return harness.Object{"inputResponses": harness.Object{}}
	}
	return harness.Object{}
}

// probes judges what takes no task.
var probes = &harness.Scenario{
	Name:      "task methods",
	Sends:     "The task methods for a made-up task.",
	Revisions: spec.Tasks.Revisions,
	Needs:     spec.Tasks.Capability(),
	Start:     harness.Own,
	Judges:    []*harness.Check{unknownTask, unknownTaskChange, methodsNeedCapability, resultRemoved, noLegacyCapability, listenNeedsCapability, listenRefusedAnyway, handleOnlyForCalls},
	Run: func(c *harness.Conn) {
		legacy := c.Server().Capabilities.Get("tasks")
		c.For(noLegacyCapability).That(!slices.ContainsFunc([]string{"tasks.requests", "tasks.list", "tasks.cancel"}, c.Declares), legacy,
			"Beside the extension, the server declares the tasks of 2025-11-25 as %s.", legacy)
		for _, method := range taskMethods {
			probeUnknown(c, method)
		}
		removed := features.Call(c, "tasks/result", harness.Object{"taskId": madeUpID}, taskrun.Declaring, harness.Header(spec.HeaderName, madeUpID))
		if features.CanJudge(c.For(resultRemoved), removed) {
			c.For(resultRemoved).Expect(removed).To(harness.BeAnError(spec.CodeMethodNotFound))
		}
		probeOtherMethods(c)
		probeListen(c, madeUpID, harness.Object{})
	},
}

func probeUnknown(c *harness.Conn, method string) {
	j := c.For(unknownTask)
	if method != taskrun.Get {
		j = c.For(unknownTaskChange).About(method)
	}
	params := paramsFor(method)
	params["taskId"] = madeUpID
	declared := probe.CallRetrying(c, method, params, taskrun.Declaring)
	c.Given(declared).To(harness.BeAReply("an answer that takes the id in Mcp-Name", func(r *transcript.Reply) bool {
		return !r.IsLost() && r.Code() != spec.CodeHeaderMismatch // which stateless/error-code-meaning reports
	}))
	j.Expect(declared).To(harness.BeAnError(spec.CodeInvalidParams), "The task does not exist.")

	// Two errors apply to this request, and the text puts neither first.
	switch plain, j := features.Call(c, method, params), c.For(methodsNeedCapability).About(method); {
	case plain.IsResult():
		j.Fail(plain, "The server served %s to a client that does not declare %s.", method, spec.Tasks.ID)
	case plain.Code() == spec.CodeMissingCapability && declared.Code() != spec.CodeMissingCapability:
		j.Pass()
	case plain.Code() == declared.Code():
		c.For(methodsNeedCapability).Untested(reports.NotSeen, "A made-up task is refused alike for any client, so this takes a real one: allow a tool that makes one.")
	case plain.Code() != spec.CodeInvalidParams:
		j.Expect(plain).To(harness.BeAnError(spec.CodeMissingCapability), "The client does not declare %s.", spec.Tasks.ID)
	}
}

// probeOtherMethods gives the watcher results that a server might make tasks of.
func probeOtherMethods(c *harness.Conn) {
	features.Call(c, probe.OrdinaryRequest(c), nil, taskrun.Declaring)
	if uris := features.ResourceSample(c); len(uris) > 0 {
		features.Call(c, "resources/read", harness.Object{"uri": uris[0]}, taskrun.Declaring)
	}
	prompts := features.Prompts.Sample(c, func(prompt transcript.Value) bool { return len(features.PromptArguments(prompt, true)) == 0 })
	if len(prompts) > 0 {
		features.Call(c, "prompts/get", harness.Object{"name": features.Prompts.KeyOf(prompts[0])}, taskrun.Declaring)
	}
}
