package jsonrpc

import (
	"cmp"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var malformedChecks = []*harness.Check{invalidParams, malformedFrames}

var invalidParams = &harness.Check{
	ID:      "jsonrpc/invalid-params-code",
	Level:   spec.Advice,
	Section: section.ErrorCodes,
	Also:    []spec.Section{messagesSection},
	Rule:    "A known method with a parameter of the wrong type is refused with -32602.",
	Sends:   "prompts/get, resources/read or tools/call, with an array in place of the name.",
	Passes:  "Error -32602 or -32600. Over HTTP in 2026-07-28 also -32020, since no header can mirror such a name.",
	Fix:     "Check the params before the handler runs, and reply with -32602.",
	Start:   harness.SharedDirty,
	Run: func(c *harness.Conn) {
		for _, m := range []struct{ capability, method, param string }{
			{"prompts", "prompts/get", "name"}, {"resources", "resources/read", "uri"}, {"tools", "tools/call", "name"},
		} {
			if c.Declares(m.capability) {
				reply := c.Call(m.method, harness.Object{m.param: []any{}}, harness.Breaking("it sends an array for a string"))
				accepted := []int{spec.CodeInvalidParams, spec.CodeInvalidRequest}
				if c.Revision().IsStateless() && c.Transport() == spec.HTTP {
					accepted = append(accepted, spec.CodeHeaderMismatch)
				}
				c.Expect(reply).To(harness.BeAnError(accepted...), "The request had an array as its %s.", m.param)
				return
			}
		}
		c.Skip("The server declares no method that takes a name.")
	},
}

var malformedFrames = &harness.Check{
	ID:      "jsonrpc/malformed-frame-survived",
	Level:   spec.Advice,
	Section: messagesSection,
	Rule:    "Input that is not a JSON-RPC message does not end or hang the server. Sending it breaks the client's rules, so this is a note.",
	Sends:   "Text that is not JSON, a bare number, and an object whose method is a number, each followed by a request.",
	Passes:  "The request after each is answered.",
	Fix:     "Reply with an error, and go on reading.",
	Start:   harness.SharedDirty,
	Judges:  []*harness.Check{malformedFrameError, unreadableID},
	Run: func(c *harness.Conn) {
		probe.SettleStatelessEra(c)
		for _, frame := range []struct {
			text  string
			codes []int
		}{
			{`this is not JSON`, []int{spec.CodeParseError}},
			// Many parsers cannot tell JSON of the wrong shape from no JSON.
			{`42`, []int{spec.CodeInvalidRequest, spec.CodeParseError}},
			{`{"jsonrpc":"2.0","method":42}`, []int{spec.CodeInvalidRequest, spec.CodeParseError}},
		} {
			reply, said := sendMalformed(c, frame.text)
			if !c.That(!reply.IsLost(), reply, "After the input %#q, there came %s.", frame.text, reply) {
				return
			}
			switch {
			case reply.Status/100 == 4:
				c.For(malformedFrameError).Pass()
			case said == nil || !said.Message.IsError():
				c.For(malformedFrameError).Fail(reply, "The input %#q drew no error.", frame.text)
			default:
				code := int(said.Message.Err().Get("code").Float())
				c.For(malformedFrameError).That(slices.Contains(frame.codes, code), said, "The input %#q drew the code %d, not %d.", frame.text, code, frame.codes[0])
				id := said.Message.ID()
				c.For(unreadableID).That(!id.Exists() || id.IsNull(), id, "The input %#q had no id, but the error for it has the id %s.", frame.text, id)
			}
		}
	},
}

// sendMalformed sends a frame that has no id, and a probe request behind it. It returns the reply to the frame, or
// that to the probe request if it was lost, and whatever the server said to the frame.
func sendMalformed(c *harness.Conn, frame string) (*transcript.Reply, *transcript.Event) {
	sent := c.Write([]byte(frame), harness.Breaking("it sends a malformed frame"))[0]
	reply := sent.Await()
	if next := c.Probe(); next.IsLost() {
		return next, nil
	}
	if c.Transport() == spec.HTTP || reply.Status >= 400 {
		return reply, cmp.Or(reply.Answer, reply.Body)
	}
	after := false
	return reply, c.Await(func(e *transcript.Event) bool {
		after = after || e == sent.Request
		return after && !traffic.RepeatsResult(e) && (e.Pairing == transcript.Unasked || e.Pairing == transcript.Duplicate || e.Flaw == transcript.EmptyBatch)
	}, harness.UpTo(probe.LateAnswerTime), harness.Optional())
}

var malformedFrameError = &harness.Check{
	ID:      "jsonrpc/malformed-frame-error",
	Level:   spec.Advice,
	Section: section.ErrorCodes,
	Also:    []spec.Section{messagesSection},
	Rule:    "Text that is not JSON draws error -32700, and JSON that is no request -32600.",
	Passes:  "That error, or an HTTP status from 400 to 499.",
	Fix:     `Reply with the error and "id": null, so that the client learns what went wrong.`,
}

var unreadableID = &harness.Check{
	ID:         "jsonrpc/unreadable-id",
	Level:      spec.Must,
	Transports: spec.On(spec.Stdio),
	Section:    "basic/index#error-responses",
	Also:       []spec.Section{"basic/index#responses", messagesSection},
	Rule:       "The error for input whose id cannot be read makes none up.",
	Passes:     "Its id is null or absent.",
	Fix:        `Send "id": null. A made-up id such as 0 can be taken for the answer to a real request.`,
}
