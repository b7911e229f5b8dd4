package clientfeatures

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// editSent changes each message of a method that is sent in the course of a request. The params are the edit's own copy.
func editSent(method string, edit func(c *specimen.Call, params object)) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		send := c.Send
		c.Send = func(message any) {
			if specimen.Dig(message, "method") == method {
				message = specimen.Clone(specimen.As[object](message))
				edit(c, specimen.As[object](specimen.Dig(message, "params")))
			}
			send(message)
		}
		return next()
	}
}

// editAsks is editSent for what is asked of the client, in either era.
func editAsks(method string, edit func(c *specimen.Call, params object)) specimen.Handler {
	inResult := hook.EditResult("", func(c *specimen.Call, result object) {
		for _, request := range specimen.As[object](result["inputRequests"]) {
			if specimen.Dig(request, "method") == method {
				edit(c, specimen.As[object](specimen.Dig(request, "params")))
			}
		}
	})
	return func(c *specimen.Call, next func() object) object {
		return editSent(method, edit)(c, func() object { return inResult(c, next) })
	}
}

// editToolResults changes the message in which a sampling request gives the results of tools.
func editToolResults(edit func(results []any) []any) specimen.Handler {
	return editAsks(specimen.MethodSample, func(_ *specimen.Call, params object) {
		if messages := specimen.As[[]any](params["messages"]); len(messages) > 1 {
			last := specimen.As[object](messages[len(messages)-1])
			last["content"] = edit(specimen.As[[]any](last["content"]))
		}
	})
}

func editLink(edit func(params object)) specimen.Handler {
	return editAsks(specimen.MethodElicit, func(_ *specimen.Call, params object) {
		if params["mode"] == "url" {
			edit(params)
		}
	})
}

func editForm(edit func(params object)) specimen.Handler {
	return editAsks(specimen.MethodElicit, func(_ *specimen.Call, params object) {
		if params["mode"] != "url" {
			edit(params)
		}
	})
}

// assume makes tools take a feature for declared as given. With ifDeclared, they do so only if the client has the feature at all.
func assume(feature string, declared object, ifDeclared bool) specimen.Handler {
	return hook.Before("tools/call", func(c *specimen.Call) {
		if c.Client != nil && (!ifDeclared || c.Client[feature] != nil) {
			c.Client = specimen.Clone(c.Client)
			c.Client[feature] = declared
		}
	})
}

// onShortfall replaces the refusal for want of a capability.
func onShortfall(instead func(*specimen.Call) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if specimen.Dig(response, "error", "code") != specimen.CodeMissingCapability {
			return response
		}
		c.Status = 0
		return instead(c)
	}
}

func withAskingTool(work func(*specimen.Dialog) object) func(*specimen.Server) {
	return func(s *specimen.Server) {
		s.Tools = append(s.Tools, specimen.AskingTool("odd_one", "Asks in its own way.", work))
	}
}

// collapse is what a framework makes of a handler that threw.
func collapse(c *specimen.Call) object {
	c.Status = http.StatusInternalServerError
	return nil
}

func askForRoots(c *specimen.Call) {
	request, _ := c.Session.NewRequest(specimen.MethodRoots, nil)
	c.Send(request)
}

func needsLink(c *specimen.Call, elicitations ...object) object {
	return c.FailWith(-32042, "Link your account first", object{"elicitations": append([]object{}, elicitations...)})
}

// byToolCall marks quirks as taking a tool call.
func byToolCall(quirks []specimen.Quirk) []specimen.Quirk {
	for i := range quirks {
		quirks[i].CallsTools = true
	}
	return quirks
}

func askFaults() []specimen.Quirk {
	return slices.Concat(unpromptedFaults(), byToolCall(slices.Concat(clientCapabilityFaults(), samplingFaults(), elicitationFaults(), askShapeFaults())))
}

func unpromptedFaults() []specimen.Quirk {
	type rootsChanged struct{}
	return []specimen.Quirk{
		{
			Name: "roots-asked-of-anyone", Summary: "asks every client for its roots once the handshake is over",
			Breaks: "capabilities/client-features-declared", Transport: "stdio",
			Handle: hook.Before("notifications/initialized", askForRoots),
		},
		{
			Name: "roots-change-fatal", Summary: "fails every request once the client's roots have changed",
			Breaks: "roots/list-changed-harmless", Also: []string{"ping/answered"},
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method == "notifications/roots/list_changed" {
					c.Session.Values.Store(rootsChanged{}, true)
				}
				if _, changed := c.Session.Values.Load(rootsChanged{}); changed && c.ID != nil {
					return c.Fail(specimen.CodeInternalError, "The workspace is gone")
				}
				return next()
			},
		},
	}
}

func clientCapabilityFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "sampling-assumed", Summary: "samples without looking at the client's capabilities",
			Breaks: "capabilities/client-features-declared", Handle: assume("sampling", object{}, false),
		},
		{
			Name: "elicitation-assumed", Summary: "puts a form in inputRequests for a client without elicitation",
			Breaks: "capabilities/client-features-declared", Revision: specimen.Rev20260728,
			Handle: hook.Before("tools/call", func(c *specimen.Call) {
				if c.Client != nil && c.Client["elicitation"] == nil {
					c.Client = object{"elicitation": object{}}
				}
			}),
		},
		{
			Name: "missing-capability-unnamed", Summary: "names nothing in error -32021",
			Breaks: "capabilities/missing-capability-named", Revision: specimen.Rev20260728,
			Handle: onShortfall(func(c *specimen.Call) object {
				return c.FailWith(specimen.CodeMissingCapability, "Something is missing", object{"requiredCapabilities": object{}})
			}),
		},
		{
			Name: "missing-capability-internal", Summary: "answers -32603 when the client lacks a capability",
			Breaks: "capabilities/missing-capability-error", Revision: specimen.Rev20260728,
			Handle: onShortfall(func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "Cannot ask the client") }),
		},
		{
			Name: "missing-capability-tool-error", Summary: "answers with a tool error when the client lacks a capability",
			Breaks: "capabilities/missing-capability-not-tool-error", Revision: specimen.Rev20260728,
			Handle: onShortfall(func(c *specimen.Call) object { return (&specimen.Dialog{Call: c}).Refuse("Cannot ask the client.") }),
		},
		{
			Name: "missing-root-fatal", Summary: "breaks down over a root that does not exist",
			Breaks: "roots/missing-root-survived", Also: []string{"jsonrpc/request-answered"}, Revision: specimen.Rev20260728,
			Handle: func(c *specimen.Call, next func() object) object {
				if specimen.Dig(c.Params, "inputResponses", "roots") != nil {
					return collapse(c)
				}
				return next()
			},
		},
	}
}

func samplingFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "sampling-tools-assumed", Summary: "offers tools to any client that samples",
			Breaks: "sampling/tools-declared", Handle: assume("sampling", object{"tools": object{}}, true),
		},
		{
			Name: "sampling-context-assumed", Summary: "asks any client that samples for context",
			Breaks: "sampling/context-declared", Revision: specimen.Rev20260728,
			Handle: editAsks(specimen.MethodSample, func(_ *specimen.Call, params object) { params["includeContext"] = "thisServer" }),
		},
		{
			Name: "sampling-context-used", Summary: "asks for context where the client declared it",
			Breaks: "sampling/context-avoided",
			Handle: editAsks(specimen.MethodSample, func(c *specimen.Call, params object) {
				if specimen.Dig(c.Client, "sampling", "context") != nil {
					params["includeContext"] = "allServers"
				}
			}),
		},
		{
			Name: "sampling-results-mixed", Summary: "puts text beside a tool result",
			Breaks: "sampling/tool-results-alone",
			Handle: editToolResults(func(results []any) []any { return append(results, specimen.TextBlock("Go on.")) }),
		},
		{
			Name: "sampling-use-unanswered", Summary: "answers a tool use with plain text",
			Breaks: "sampling/tool-uses-answered", Revision: specimen.Rev20260728,
			Handle: editToolResults(func([]any) []any { return []any{specimen.TextBlock("There is one note.")} }),
		},
		{
			Name: "sampling-result-unasked", Summary: "gives the result of a tool that was not used",
			Breaks: "sampling/tool-results-match-uses",
			Handle: editToolResults(func(results []any) []any {
				return append(results, object{"type": "tool_result", "toolUseId": "stray", "content": []any{}})
			}),
		},
		{
			Name: "sampling-result-misfit", Summary: "gives a tool result that breaks the tool's outputSchema",
			Breaks: "sampling/tool-results-fit-schema",
			Handle: editToolResults(func(results []any) []any {
				for _, result := range results {
					specimen.As[object](result)["structuredContent"] = object{"count": "one"}
				}
				return results
			}),
		},
		{Name: "sampling-reply-trusted", Variant: specimen.Variant{TrustsAnswers: true}, Summary: "passes on a model's reply whose text is a number", Breaks: "sampling/reply-validated"},
	}
}

func elicitationFaults() []specimen.Quirk {
	bothModes := assume("elicitation", object{"form": object{}, "url": object{}}, true)
	return []specimen.Quirk{
		{
			Name: "elicitation-modes-assumed", Summary: "uses both modes with any client that elicits",
			Breaks: "elicitation/mode-declared", Handle: bothModes,
		},
		{
			Name: "elicitation-form-assumed", Summary: "shows a form to a client that declared only URL mode",
			Breaks: "elicitation/mode-declared", Revision: specimen.Rev20260728,
			Handle: hook.Before("tools/call", func(c *specimen.Call) {
				if specimen.Dig(c.Client, "elicitation", "url") != nil && c.Params["name"] == "ask_name" {
					c.Client = object{"elicitation": object{}}
				}
			}),
		},
		{
			Name: "form-with-link", Summary: "puts a link in a form",
			Breaks: "elicitation/form-has-no-links",
			Handle: editForm(func(params object) {
				params["message"] = "Visit https://accounts.invalid/name and enter the name shown."
			}),
		},
		{
			Name: "link-over-http", Summary: "sends the user to a public page over plain HTTP",
			Breaks: "elicitation/url-is-https",
			Handle: editLink(func(params object) { params["url"] = "http://accounts.invalid/link" }),
		},
		{
			Name: "link-required-for-nothing", Summary: "answers -32042 without an elicitation to complete",
			Breaks: "elicitation/required-error-lists-some",
			Setup:  withAskingTool(func(d *specimen.Dialog) object { return needsLink(d.Call) }),
		},
		{
			Name: "link-completion-strange", Summary: "announces the completion of somebody else's elicitation",
			Breaks: "elicitation/completion-names-own",
			Handle: editSent("notifications/elicitation/complete", func(_ *specimen.Call, params object) { params["elicitationId"] = rand.Text() }),
		},
		{
			Name: "link-id-constant", Summary: "gives different URL elicitations one id",
			Breaks: "elicitation/ids-unique",
			Setup: withAskingTool(func(d *specimen.Dialog) object {
				for page := 0; page < 2 && d.CanElicit("url"); page++ {
					d.Ask("", specimen.MethodElicit, object{"mode": "url", "message": "Open this.", "url": fmt.Sprint("https://accounts.invalid/", page), "elicitationId": "1"})
				}
				return d.Say("Done.")
			}),
		},
		{
			Name: "decline-fatal", Summary: "breaks down when the user declines a form",
			Breaks: "elicitation/refusal-handled", Revision: specimen.Rev20260728,
			Handle: func(c *specimen.Call, next func() object) object {
				if specimen.Dig(c.Params, "inputResponses", "name", "action") == "decline" {
					return collapse(c)
				}
				return next()
			},
		},
		{
			Name: "decline-exits", Summary: "exits when the user declines a form",
			Breaks: "jsonrpc/request-answered", Transport: "stdio",
			Setup: withAskingTool(func(d *specimen.Dialog) object {
				if d.CanElicit("form") {
					if reply, _ := d.Ask("", specimen.MethodElicit, specimen.NameForm()); reply["action"] == "decline" {
						os.Exit(1)
					}
				}
				return d.Say("Thank you.")
			}),
		},
		{Name: "form-answer-trusted", Variant: specimen.Variant{TrustsAnswers: true}, Summary: "takes a number for a name", Breaks: "elicitation/answer-validated", Revision: specimen.Rev20260728},
	}
}

func askShapeFaults() []specimen.Quirk {
	const shape = "schema/message-valid"
	return []specimen.Quirk{
		{
			Name: "form-without-message", Summary: "shows a form without a message", Breaks: shape,
			Handle: editForm(func(params object) { delete(params, "message") }),
		},
		{
			Name: "form-nested", Summary: "shows a form with an object as a field", Breaks: shape, Revision: specimen.Rev20260728,
			Handle: editForm(func(params object) {
				specimen.As[object](specimen.Dig(params, "requestedSchema", "properties"))["address"] = object{"type": "object"}
			}),
		},
		{
			Name: "link-malformed", Summary: "sends the user to something that is no URL", Breaks: shape,
			Handle: editLink(func(params object) { params["url"] = "the accounts page" }),
		},
		{
			Name: "link-required-for-form", Summary: "lists a form in error -32042", Breaks: shape,
			Setup: withAskingTool(func(d *specimen.Dialog) object { return needsLink(d.Call, specimen.NameForm()) }),
		},
		{
			Name: "sampling-system-role", Summary: "samples with a message whose role is system", Breaks: shape, Revision: specimen.Rev20260728,
			Handle: editAsks(specimen.MethodSample, func(_ *specimen.Call, params object) {
				specimen.As[object](specimen.As[[]any](params["messages"])[0])["role"] = "system"
			}),
		},
	}
}
