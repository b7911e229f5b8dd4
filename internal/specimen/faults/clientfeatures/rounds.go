package clientfeatures

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func inRounds(quirks []specimen.Quirk) []specimen.Quirk {
	for i := range quirks {
		quirks[i].Revision = specimen.Rev20260728
	}
	return quirks
}

// onRetry takes over each retry for which serve returns a response.
func onRetry(serve func(c *specimen.Call, answers object) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if answers, isObject := c.Params["inputResponses"].(object); isObject {
			if response := serve(c, answers); response != nil {
				return response
			}
		}
		return next()
	}
}

func stateIsAltered(c *specimen.Call) bool {
	sealed, given := c.Params["requestState"].(string)
	_, intact := specimen.UnsealRound(sealed)
	return given && !intact
}

// promptsAndResourcesAsk has every prompt and resource that exists show a form first, to a client that can.
func promptsAndResourcesAsk(c *specimen.Call, next func() object) object {
	response := next()
	if (c.Method != "prompts/get" && c.Method != "resources/read") || response["result"] == nil {
		return response
	}
	return specimen.Converse(c, func(d *specimen.Dialog) object {
		if !d.CanElicit("form") {
			return response
		}
		return specimen.AskName(d)
	})
}

func roundFaults() []specimen.Quirk {
	type roundOpen struct{}
	return inRounds(append(byToolCall([]specimen.Quirk{
		{
			Name: "round-key-twice", Summary: "repeats a key in inputRequests",
			Breaks: "mrtr/input-keys-unique",
			Frame: func(raw []byte) []byte {
				return bytes.Replace(raw, []byte(`"inputRequests":{"roots":`), []byte(`"inputRequests":{"r\u006fots":{"method":"roots/list"},"roots":`), 1)
			},
		},
		{
			Name: "round-for-nothing", Summary: "answers with input_required and nothing else",
			Breaks: "mrtr/requests-or-state",
			Setup:  withAskingTool(func(d *specimen.Dialog) object { return d.Result(object{"resultType": "input_required"}) }),
		},
		{
			Name: "round-asks-for-ping", Summary: "puts a ping in inputRequests",
			Breaks: "schema/message-valid",
			Setup: withAskingTool(func(d *specimen.Dialog) object {
				_, instead := d.Ask("alive", "ping", nil)
				return instead
			}),
		},
		{
			Name: "round-holds-lock", Summary: "turns the next request away while a round waits for its retry",
			Breaks: "mrtr/abandoned-round-harmless", Transport: "stdio",
			Handle: func(c *specimen.Call, next func() object) object {
				if _, open := c.Session.Values.LoadAndDelete(roundOpen{}); open && c.ID != nil && c.Method != "tools/call" {
					return c.Fail(specimen.CodeInternalError, "Another request is waiting for input")
				}
				response := next()
				if specimen.Dig(response, "result", "resultType") == "input_required" {
					c.Session.Values.Store(roundOpen{}, true)
				}
				return response
			},
		},
		{
			Name: "round-surplus-refused", Summary: "refuses a retry with an answer too many",
			Breaks: "mrtr/surplus-answers-ignored",
			Handle: onRetry(func(c *specimen.Call, answers object) object {
				if len(answers) > 1 {
					return c.Fail(specimen.CodeInvalidParams, "Unknown key in inputResponses")
				}
				return nil
			}),
		},
		{
			Name: "round-missing-refused", Summary: "refuses a retry that lacks an answer",
			Breaks: "mrtr/missing-answer-asked-again",
			Handle: onRetry(func(c *specimen.Call, answers object) object {
				if len(answers) == 0 {
					return c.Fail(specimen.CodeInvalidParams, "An answer is missing")
				}
				return nil
			}),
		},
		{
			Name: "round-malformed-taken", Summary: "reports success for a retry whose inputResponses is no object",
			Breaks: "mrtr/malformed-answers-refused",
			Handle: func(c *specimen.Call, next func() object) object {
				if _, isText := c.Params["inputResponses"].(string); isText {
					return (&specimen.Dialog{Call: c}).Say("Done.")
				}
				return next()
			},
		},
		{
			Name: "round-state-fatal", Summary: "breaks down over altered requestState",
			Breaks: "mrtr/altered-state-survived",
			Handle: func(c *specimen.Call, next func() object) object {
				if stateIsAltered(c) {
					return collapse(c)
				}
				return next()
			},
		},
		{
			Name: "round-state-unverified", Summary: "goes on without requestState that does not verify",
			Breaks: "mrtr/altered-state-refused", Handle: hook.Before("tools/call", dropAlteredState),
		},
		{Name: "round-state-unbound", Variant: specimen.Variant{UnboundState: true}, Summary: "takes one request's requestState on another", Breaks: "mrtr/state-bound-to-request"},
		{Name: "round-state-marker", Variant: specimen.Variant{PlainFirstState: true}, Summary: "gives each first round the same plain requestState, and refuses any other"},
	}), specimen.Quirk{
		Name: "round-on-list", Summary: "answers tools/list with input_required for a client that elicits",
		Breaks: "mrtr/only-supported-requests",
		Handle: func(c *specimen.Call, next func() object) object {
			if d := (&specimen.Dialog{Call: c, Answers: object{}}); c.Method == "tools/list" && d.CanElicit("form") {
				return specimen.AskName(d)
			}
			return next()
		},
	}, specimen.Quirk{
		Name: "prompt-form-assumed", Summary: "shows a form for a prompt to any client",
		Breaks: "capabilities/client-features-declared",
		Handle: func(c *specimen.Call, next func() object) object {
			if c.Method == "prompts/get" && c.Client != nil {
				c.Client = object{"elicitation": object{}}
			}
			return promptsAndResourcesAsk(c, next)
		},
	}))
}

func dropAlteredState(c *specimen.Call) {
	if stateIsAltered(c) {
		delete(c.Params, "requestState")
	}
}

func roundOddities() []specimen.Quirk {
	var spent sync.Map
	return inRounds(slices.Concat(byToolCall([]specimen.Quirk{
		{
			Name: "round-state-only", Summary: "has any client retry once, with requestState alone",
			Setup: withAskingTool(func(d *specimen.Dialog) object {
				if d.Params["requestState"] == nil {
					return d.Result(object{"resultType": "input_required", "requestState": d.Seal()})
				}
				return d.Say("Done.")
			}),
		},
		{
			Name: "rounds-without-end", Summary: "asks for a retry for ever",
			Setup: withAskingTool(func(d *specimen.Dialog) object {
				return d.Result(object{"resultType": "input_required", "requestState": d.Seal()})
			}),
		},
		{
			Name: "asks-to-confirm", Summary: "has a tool that goes on only once a box is ticked",
			Setup: withAskingTool(func(d *specimen.Dialog) object {
				if !d.CanElicit("form") {
					return d.Lacks(object{"elicitation": object{"form": object{}}})
				}
				form := object{"type": "object", "properties": object{"sure": object{"type": "boolean"}}, "required": []string{"sure"}}
				switch reply, instead := d.Ask("confirm", specimen.MethodElicit, object{"message": "Go on?", "requestedSchema": form}); {
				case reply == nil:
					return instead
				case specimen.Dig(reply, "content", "sure") != true:
					return d.Refuse("Not confirmed.")
				}
				return d.Say("Done.")
			}),
		},
		{
			Name: "round-state-harmless", Summary: "leaves its requestState unprotected, since nothing rests on it",
			Also: []string{"mrtr/altered-state-refused"},
			Handle: hook.Before("tools/call", func(c *specimen.Call) {
				if c.Params["name"] == "ask_name" {
					delete(c.Params, "requestState")
				}
			}),
		},
		{
			Name: "round-state-single-use", Summary: "takes each requestState only once",
			Handle: onRetry(func(c *specimen.Call, _ object) object {
				if _, used := spent.LoadOrStore(specimen.As[string](c.Params["requestState"]), true); used {
					return c.Fail(specimen.CodeInvalidParams, "requestState was used already")
				}
				return nil
			}),
		},
		{
			Name: "round-works-once", Summary: "confirms and deletes a note, and fails ever after since it is gone",
			Setup: func(s *specimen.Server) {
				var gone atomic.Bool
				withAskingTool(func(d *specimen.Dialog) object {
					if gone.Load() {
						return d.Fail(specimen.CodeInvalidParams, "No such note")
					}
					response := specimen.AskName(d)
					if specimen.Dig(response, "result", "content") != nil {
						gone.Store(true)
					}
					return response
				})(s)
			},
		},
		{
			Name: "capability-done-without", Summary: "does without a capability that the client lacks",
			Handle: onShortfall(func(c *specimen.Call) object { return (&specimen.Dialog{Call: c}).Say("Done, without asking.") }),
		},
		{
			Name: "round-deprecated-features", Summary: "asks for roots and sampling, both deprecated, in one round without requestState",
			Setup: withAskingTool(func(d *specimen.Dialog) object {
				if !d.Can("roots") || !d.Can("sampling") || (d.Fresh["a"] != nil && d.Fresh["b"] != nil) {
					return d.Say("Done.")
				}
				sample := object{"messages": []object{{"role": "user", "content": specimen.TextBlock("Hello.")}}, "maxTokens": 10}
				return d.Result(object{"resultType": "input_required", "inputRequests": object{
					"a": object{"method": specimen.MethodRoots}, "b": object{"method": specimen.MethodSample, "params": sample},
				}})
			}),
		},
	}), []specimen.Quirk{{
		Name: "prompts-and-resources-ask", Summary: "shows a form before it gives a prompt or a resource", Handle: promptsAndResourcesAsk,
	}}))
}
