package clientfeatures

import (
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func askOddities() []specimen.Quirk {
	return append(byToolCall([]specimen.Quirk{
		{
			Name: "tools-hidden-from-bare-client", Summary: "lists a tool that samples only to clients that sample",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.IsStateless() || c.Client["sampling"] != nil {
					return next()
				}
				return hook.EditResult("tools/list", func(_ *specimen.Call, result object) {
					if tools, isList := result["tools"].([]any); isList {
						result["tools"] = slices.DeleteFunc(tools, func(t any) bool { return specimen.Dig(t, "name") == "summarize" })
					}
				})(c, next)
			},
		},
		{
			Name: "form-with-everything", Summary: "names its mode, mentions a URL, and has fields of every kind, for an email address too",
			Handle: editForm(func(params object) {
				params["mode"], params["message"] = "form", "Shall I visit https://notes.invalid/ for you?"
				specimen.As[object](params["requestedSchema"])["required"] = []string{"name", "email", "home", "size", "tags", "weight", "agrees"}
				maps.Copy(specimen.As[object](specimen.Dig(params, "requestedSchema", "properties")), object{
					"email":  object{"type": "string", "format": "email"},
					"home":   object{"type": "string", "format": "uri", "description": "Such as https://example.com/me"},
					"size":   object{"type": "string", "enum": []string{"s", "m"}, "enumNames": []string{"Small", "Medium"}},
					"tags":   object{"type": "array", "minItems": 1, "items": object{"anyOf": []object{{"const": "a", "title": "A"}}}},
					"weight": object{"type": "number", "minimum": 0.25, "maximum": 0.75},
					"agrees": object{"type": "boolean"},
				})
			}),
		},
		{
			Name: "form-until-filled", Summary: "shows its form again and again until it gets a name",
			Setup: withAskingTool(func(d *specimen.Dialog) object {
				for try := 0; try < 100 && d.CanElicit("form") && d.Ctx.Err() == nil; try++ {
					if reply, _ := d.Ask("", specimen.MethodElicit, specimen.NameForm()); specimen.As[string](specimen.Dig(reply, "content", "name")) != "" {
						break
					}
				}
				return d.Say("Thank you.")
			}),
		},
		{
			Name: "sampling-context-of-old", Summary: "asks for context in a revision that does not restrict it", Revision: specimen.Rev20250618,
			Handle: editAsks(specimen.MethodSample, func(_ *specimen.Call, params object) { params["includeContext"] = "allServers" }),
		},
		{
			Name: "sampling-content-in-array", Summary: "samples with an array as a message's content, and with includeContext none",
			Handle: editAsks(specimen.MethodSample, func(_ *specimen.Call, params object) {
				first := specimen.As[object](specimen.As[[]any](params["messages"])[0])
				first["content"], params["includeContext"] = []any{first["content"], specimen.TextBlock("Be brief.")}, "none"
			}),
		},
		{
			Name: "link-required-first", Summary: "refuses a call with -32042, whatever the client declares",
			Setup: withAskingTool(func(d *specimen.Dialog) object { return needsLink(d.Call, specimen.AccountLink(d.Call)) }),
		},
		{
			Name: "link-on-localhost", Summary: "sends the user to a page on localhost over plain HTTP",
			Handle: editLink(func(params object) { params["url"] = "http://localhost:3000/link" }),
		},
	}), specimen.Quirk{
		Name: "roots-asked-unprompted", Summary: "asks a client that has roots for them, at the start and at each change", Transport: "stdio",
		Handle: func(c *specimen.Call, next func() object) object {
			if c.Client["roots"] != nil && (c.Method == "notifications/initialized" || c.Method == "notifications/roots/list_changed") {
				askForRoots(c)
			}
			return next()
		},
	})
}
