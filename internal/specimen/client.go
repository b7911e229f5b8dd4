package specimen

import (
	"crypto/rand"
	"fmt"
)

const (
	MethodSample = "sampling/createMessage"
	MethodElicit = "elicitation/create"
	MethodRoots  = "roots/list"
)

func installClientFeatures(s *Server) {
	s.Tools = append(s.Tools,
		AskingTool("summarize", "Has the client's model sum up the notes.", summarize),
		AskingTool("ask_name", "Asks the user's name in a form.", AskName),
		AskingTool("link_account", "Sends the user to a page that links an account.", linkAccount),
		AskingTool("list_roots", "Counts the client's roots.", countRoots),
	)
	installTasks(s)
}

// AskingTool makes a tool whose work may ask things of the client.
func AskingTool(name, description string, work func(*Dialog) object) Tool {
	return Tool{
		Definition: object{"name": name, "description": description, "inputSchema": object{"type": "object", "properties": object{}}},
		Run:        func(c *Call, _ object) object { return Converse(c, work) },
	}
}

func summarize(d *Dialog) object {
	if !d.Can("sampling") {
		return d.Lacks(object{"sampling": object{}})
	}
	messages := []any{object{"role": "user", "content": TextBlock("Sum up the notes.")}}
	for turn := range 3 {
		params := object{"messages": messages, "maxTokens": 100}
		if d.Can("sampling", "tools") {
			params["tools"] = []any{object{
				"name": "count_notes", "inputSchema": object{"type": "object", "properties": object{}},
				"outputSchema": object{"type": "object", "properties": object{"count": object{"type": "integer"}}, "required": []string{"count"}},
			}}
		}
		reply, instead := d.Ask(fmt.Sprint("turn-", turn), MethodSample, params)
		if reply == nil {
			return instead
		}
		blocks, isList := reply["content"].([]any)
		if !isList {
			blocks = []any{reply["content"]}
		}
		var results []any
		for _, block := range blocks {
			if Dig(block, "type") == "tool_use" {
				results = append(results, object{
					"type": "tool_result", "toolUseId": Dig(block, "id"),
					"content": []any{TextBlock(`{"count":1}`)}, "structuredContent": object{"count": 1},
				})
			}
		}
		if results == nil && len(blocks) > 0 {
			return d.relay("The summary is", Dig(blocks[0], "text"))
		}
		messages = append(messages, object{"role": "assistant", "content": blocks}, object{"role": "user", "content": results})
	}
	return d.Refuse("The model never came to an answer.")
}

func NameForm() object {
	return object{
		"message":         "What is your name?",
		"requestedSchema": object{"type": "object", "properties": object{"name": object{"type": "string"}}, "required": []string{"name"}},
	}
}

func AskName(d *Dialog) object {
	if !d.CanElicit("form") {
		return d.Lacks(object{"elicitation": object{"form": object{}}})
	}
	reply, instead := d.Ask("name", MethodElicit, NameForm())
	switch {
	case reply == nil:
		return instead
	case reply["action"] != "accept":
		return d.Say("Then you stay nameless.")
	}
	return d.relay("Hello,", Dig(reply, "content", "name"))
}

func AccountLink(c *Call) object {
	id := rand.Text()
	params := object{"mode": "url", "message": "Link your account.", "url": "https://accounts.invalid/link?flow=" + id}
	if !c.IsStateless() {
		params["elicitationId"] = id
	}
	return params
}

func linkAccount(d *Dialog) object {
	if !d.CanElicit("url") {
		return d.Lacks(object{"elicitation": object{"url": object{}}})
	}
	params := AccountLink(d.Call)
	reply, instead := d.Ask("link", MethodElicit, params)
	switch {
	case reply == nil:
		return instead
	case reply["action"] != "accept":
		return d.Say("The account stays unlinked.")
	case !d.IsStateless():
		d.Notify("notifications/elicitation/complete", object{"elicitationId": params["elicitationId"]})
	}
	return d.Say("The account is linked.")
}

func countRoots(d *Dialog) object {
	if !d.Can("roots") {
		return d.Say("There are no roots.")
	}
	reply, instead := d.Ask("roots", MethodRoots, nil)
	if reply == nil {
		return instead
	}
	return d.Say(fmt.Sprintf("There are %d roots.", len(As[[]any](reply["roots"]))))
}

// Can reports whether the client declared a capability.
func (d *Dialog) Can(path ...string) bool {
	return Dig(d.Client, path...) != nil
}

func (d *Dialog) CanElicit(mode string) bool {
	modes := As[object](d.Client["elicitation"])
	return modes[mode] != nil || (mode == "form" && modes != nil && modes["url"] == nil)
}

// Lacks refuses work that takes a capability which the client did not declare.
func (d *Dialog) Lacks(required object) object {
	if d.IsStateless() {
		return d.FailWith(CodeMissingCapability, "The client lacks a capability", object{"requiredCapabilities": required})
	}
	return d.Refuse("The client lacks a capability.")
}

// relay repeats a text that came from the client, once it is known to be one.
func (d *Dialog) relay(lead string, text any) object {
	if _, isText := text.(string); !isText && !d.Server.variant.TrustsAnswers {
		return d.Refuse("The client's answer is not text.")
	}
	return d.Say(fmt.Sprint(lead, " ", text))
}

func (d *Dialog) Say(text string) object {
	switch d.Method {
	case "prompts/get":
		return d.Result(object{"messages": []object{{"role": "user", "content": TextBlock(text)}}})
	case "resources/read":
		return d.Cacheable(object{"contents": []object{{"uri": d.Params["uri"], "text": text}}})
	}
	return d.Result(object{"content": []object{TextBlock(text)}})
}

func (d *Dialog) Refuse(text string) object {
	if d.Method != "tools/call" {
		return d.Fail(CodeInvalidParams, text)
	}
	return d.Result(object{"content": []object{TextBlock(text)}, "isError": true})
}
