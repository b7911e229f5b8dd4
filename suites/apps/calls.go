package apps

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
	"github.com/mcp-conform/mcp-conform/suites/internal/views"
)

var callChecks = []*harness.Check{resultHasContent, textFallback}

// viewCalls calls the tools that have a view: as a host, and as a client that cannot show it.
var viewCalls = &harness.Scenario{
	Name:       "tools with views",
	CallsTools: true,
	Start:      harness.Unopened,
	Client:     host,
	SkipIfSeen: skipIfNoApp,
	Judges:     []*harness.Check{resultHasContent, textFallback, toolcall.OutputMatches},
	Run: func(c *harness.Conn) {
		if c = connect(c); !slices.ContainsFunc(toolsOf(c), isShownToModel) {
			return
		}
		served := callAsHost(c)
		if len(served) == 0 || !c.Wants(textFallback) {
			return
		}
		if failed := callAsPlainClient(c.AnotherAs(nil, harness.Own), served); len(failed) > 0 {
			confirm(c.AnotherAs(host, harness.Own), failed)
		}
	},
}

func isShownToModel(tool transcript.Value) bool {
	return views.PointerOf(tool).Text() != "" && !views.IsAppOnly(tool)
}

// callAsHost returns the inputSchema of each tool that gave content, and may be called again.
func callAsHost(c *harness.Conn) map[string]transcript.Value {
	served := map[string]transcript.Value{}
	for _, call := range toolcall.Allowed(c) {
		if !isShownToModel(call.Definition) || !call.IsCurrent(c, c.Judge) {
			continue
		}
		reply := finish(c, call)
		toolcall.JudgeOutput(c, call, reply)
		switch j := c.For(resultHasContent).About(call.Name); {
		case !succeeded(reply):
			j.Untested(reports.Blocked, "The call did not succeed. %s", call.HowToSupply())
		case !j.That(hasContent(reply), reply.Result().Get("content"), "The tool %q has a view, and returned no content for the model.", call.Name):
		case call.MayRepeat():
			served[call.Name] = call.Definition.Get("inputSchema")
		default:
			c.For(textFallback).About(call.Name).Untested(reports.NotAllowed, toolcall.NotRepeated)
		}
	}
	return served
}

// callAsPlainClient returns the replies that are no fallback, by tool.
func callAsPlainClient(c *harness.Conn, served map[string]transcript.Value) map[string]*transcript.Reply {
	failed := map[string]*transcript.Reply{}
	for _, call := range firstOfEach(c, served) {
		switch reply, j := finish(c, call), c.For(textFallback).About(call.Name); {
		case succeeded(reply) && hasContent(reply):
			j.Pass()
		case reply == nil || reply.Answer == nil || traffic.NeedsInput(reply.Message):
		case traffic.Refused(reply) && !call.Definition.Get("inputSchema").Equal(served[call.Name]):
			j.Untested(reports.NotSeen, "A client without the extension is offered a variant with other arguments, which may be why the call was refused.")
		default:
			failed[call.Name] = reply
		}
	}
	return failed
}

// confirm is the control: a tool may refuse any call that it has served once.
func confirm(c *harness.Conn, failed map[string]*transcript.Reply) {
	for _, call := range firstOfEach(c, failed) {
		if j, reply := c.For(textFallback).About(call.Name), failed[call.Name]; succeeded(finish(c, call)) {
			j.Fail(reply, "The tool %q works for a client that can show its view, but gave any other %s.", call.Name, reply)
		} else {
			j.Untested(reports.NotSeen, "The tool did not succeed a second time for any client.")
		}
	}
}

// firstOfEach returns one call that may be repeated for each of the tools that this client is offered.
func firstOfEach[T any](c *harness.Conn, tools map[string]T) (calls []toolcall.Call) {
	if !c.Declares("tools") {
		return nil
	}
	for _, call := range toolcall.Allowed(c) {
		_, wanted := tools[call.Name]
		if wanted && call.MayRepeat() && c.CallsLeft(call.Name) > 0 && !slices.ContainsFunc(calls, func(other toolcall.Call) bool { return other.Name == call.Name }) {
			calls = append(calls, call)
		}
	}
	return calls
}

// finish returns the last reply to a call, or nil if the tool takes longer than the timeout.
func finish(c *harness.Conn, call toolcall.Call) *transcript.Reply {
	return call.AsTaskIfDemanded(c, call.SendAndWait(c))
}

func succeeded(reply *transcript.Reply) bool {
	return reply != nil && traffic.Succeeded(reply) && reply.Result().Get("content").IsArray()
}

func hasContent(reply *transcript.Reply) bool {
	return slices.ContainsFunc(reply.Result().Get("content").Items(), func(block transcript.Value) bool {
		return block.Get("type").Text() != "text" || strings.TrimSpace(block.Get("text").Text()) != ""
	})
}
