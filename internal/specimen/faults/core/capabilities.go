package core

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// hiding leaves a capability out of what the server declares, and still serves it.
func hiding(keys ...string) specimen.Handler {
	return hook.EditResult("", func(c *specimen.Call, result object) {
		if c.Method == "initialize" || c.Method == "server/discover" {
			delete(specimen.As[object](specimen.Dig(result["capabilities"], keys[:len(keys)-1]...)), keys[len(keys)-1])
		}
	})
}

func capabilityQuirks() []specimen.Quirk {
	hasUnknownCapability := func(c *specimen.Call) bool {
		for name := range specimen.As[object](c.Params["capabilities"]) {
			if !slices.Contains([]string{"experimental", "roots", "sampling", "elicitation", "tasks"}, name) {
				return true
			}
		}
		return false
	}
	return []specimen.Quirk{
		{Name: "tools-only", Summary: "declares nothing but tools", Setup: hook.OnlyTools},
		{Name: "tools-only-stateless", Summary: "declares nothing but tools, in 2026-07-28", Revision: specimen.Rev20260728, Transport: "stdio", Setup: hook.OnlyTools},
		{Name: "no-capabilities", Summary: "declares nothing at all", Transport: "stdio", Setup: func(s *specimen.Server) { s.Capabilities = object{} }},
		{
			Name: "empty-undeclared-list", Summary: "answers prompts/list with an empty list, without declaring prompts", Breaks: "capabilities/undeclared-method",
			Setup: hook.OnlyTools, Handle: hook.On("prompts/list", func(c *specimen.Call) object { return c.Result(object{"prompts": []any{}}) }),
		},
		{Name: "undeclared-tools", Summary: "has tools, and does not declare them", Breaks: "capabilities/offered-is-declared", Handle: hiding("tools")},
		{
			Name: "undeclared-prompts", Summary: "has prompts, and does not declare them, in 2026-07-28", Breaks: "capabilities/offered-is-declared",
			Revision: specimen.Rev20260728, Handle: hiding("prompts"),
		},
		{
			Name: "completion-unsupported-code", Summary: "refuses completion with -32603", Breaks: "capabilities/completion-unsupported",
			Setup: hook.OnlyTools, Handle: hook.On("completion/complete", func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "No completion") }),
		},
		{
			Name: "declared-list-missing", Summary: "declares prompts, and has no prompts/list", Breaks: "capabilities/declared-list-served", Revision: specimen.Rev20260728,
			Setup: func(s *specimen.Server) { delete(s.Methods, "prompts/list") },
		},
		{
			Name: "list-hiccup", Summary: "fails the first tools/list of each process with an internal error", Revision: specimen.Rev20260728, Transport: "stdio",
			Handle: hook.When(func(c *specimen.Call) bool {
				if c.Method != "tools/list" || c.Client == nil || c.Meta(specimen.MetaVersion) != specimen.Rev20260728 {
					return false
				}
				_, again := c.Session.Values.LoadOrStore("list-hiccup", true)
				return !again
			}, func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "The backend is not up yet") }),
		},
		{
			Name: "list-needs-capability", Summary: "lists its prompts only for a client with sampling", Revision: specimen.Rev20260728,
			Handle: hook.When(func(c *specimen.Call) bool {
				return c.Method == "prompts/list" && c.IsStateless() && c.Client["sampling"] == nil
			}, func(c *specimen.Call) object {
				return c.FailWith(specimen.CodeMissingCapability, "Sampling is needed", object{"requiredCapabilities": object{"sampling": object{}}})
			}),
		},
		{
			Name: "set-level-fails", Summary: "declares logging, and fails to set any level", Breaks: "capabilities/declared-method-served",
			Handle: hook.On("logging/setLevel", func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "No logging in this session") }),
		},
		{
			Name: "set-level-missing", Summary: "declares logging, and has no logging/setLevel", Breaks: "capabilities/declared-method-served",
			Setup: func(s *specimen.Server) { delete(s.Methods, "logging/setLevel") },
		},
		{
			Name: "undeclared-logging", Summary: "logs without declaring it", Breaks: "capabilities/logging-declared",
			Handle: hook.Both(hiding("logging"), hook.Saying("tools/list", specimen.Notification("notifications/message", object{"level": "emergency", "data": "listing"}))),
		},
		{
			Name: "undeclared-list-changed", Summary: "announces changes without declaring listChanged", Breaks: "capabilities/notifications-declared", Transport: "stdio",
			Handle: hook.Both(hiding("tools", "listChanged"), hook.Saying("notifications/initialized", specimen.Notification("notifications/tools/list_changed", nil))),
		},
		{
			Name: "list-changed-at-start", Summary: "announces its tools as soon as the handshake is over", Transport: "stdio",
			Handle: hook.When(func(c *specimen.Call) bool { return c.Method == "notifications/initialized" && c.Revision != "" }, func(c *specimen.Call) object {
				c.Notify("notifications/tools/list_changed", nil)
				return c.Server.Route(c)
			}),
		},
		{
			Name: "closed-capabilities", Summary: "refuses client capabilities that it does not know", Breaks: "capabilities/unknown-fields-tolerated",
			Handle: hook.When(hasUnknownCapability, func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "Unknown capability") }),
		},
	}
}
