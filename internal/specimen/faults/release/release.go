// Package release has the quirks of a later release: each conforms, and differs from the correct specimen's contract.
package release

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

// editTool changes the definition of a tool.
func editTool(name string, edit func(definition object)) func(*specimen.Server) {
	return func(s *specimen.Server) { edit(specimen.CallToolNamed(s, name).Definition) }
}

func input(definition object) object { return specimen.As[object](definition["inputSchema"]) }

func parameters(definition object) object {
	return specimen.As[object](input(definition)["properties"])
}

func Quirks() []specimen.Quirk {
	quirks := []specimen.Quirk{
		{Name: "drop-old-revisions", Summary: "no longer speaks the three oldest revisions", Breaks: "contract/revisions-kept",
			Setup: func(s *specimen.Server) { s.HandshakeRevisions = []string{specimen.Rev20251125} }},
		{Name: "drop-subscriptions", Summary: "no longer declares resources.subscribe", Breaks: "contract/capabilities-kept",
			Setup: func(s *specimen.Server) { s.Capabilities["resources"] = object{"listChanged": true} }},
		{Name: "rename-tool", Summary: "has renamed a tool", Breaks: "contract/tools-kept",
			Setup: editTool("echo", func(tool object) { tool["name"] = "repeat" })},
		{Name: "require-argument", Summary: "requires an argument that was optional", Breaks: "contract/input-compatible",
			Setup: editTool("route", func(tool object) { input(tool)["required"] = []string{"region", "shard"} })},
		{Name: "promise-less", Summary: "no longer promises a member of a tool's output", Breaks: "contract/output-compatible",
			Setup: editTool("measure", func(tool object) { specimen.As[object](tool["outputSchema"])["required"] = []string{"words"} })},
		{Name: "no-longer-read-only", Summary: "has a tool that was read-only, and no longer is", Breaks: "contract/read-only-kept",
			Setup: editTool("echo", func(tool object) { tool["annotations"] = object{"readOnlyHint": false} })},
		{Name: "drop-prompt", Summary: "has removed a prompt", Breaks: "contract/prompts-kept",
			Setup: func(s *specimen.Server) { s.Prompts = s.Prompts[1:] }},
		{Name: "require-prompt-argument", Summary: "has given a prompt a required argument", Breaks: "contract/prompt-arguments-compatible",
			Setup: func(s *specimen.Server) { s.Prompts[0]["arguments"] = []object{{"name": "who", "required": true}} }},
		{Name: "drop-template", Summary: "has removed a resource template", Breaks: "contract/templates-kept",
			Setup: func(s *specimen.Server) { s.Templates = []object{} }},
		{Name: "add-format", Summary: "has given an argument a format", Breaks: "contract/no-risky-change",
			Setup: editTool("echo", func(tool object) { parameters(tool)["text"] = object{"type": "string", "format": "date"} })},
		{Name: "add-condition", Summary: "has given an argument a not", Breaks: "contract/schemas-comparable",
			Setup: editTool("echo", func(tool object) { parameters(tool)["text"] = object{"type": "string", "not": object{"const": "?"}} })},
		{Name: "add-tool", Summary: "has a new tool", Breaks: "contract/additions-recorded",
			Setup: func(s *specimen.Server) {
				s.Tools = append(s.Tools, specimen.Tool{
					Definition: specimen.CallDefinition("wave", "Waves.", true, object{}),
					Run:        func(c *specimen.Call, _ object) object { return c.ToolText("Waved.") },
				})
			}},
		{Name: "reword-tool", Summary: "describes a tool in other words", Breaks: "contract/descriptions-recorded",
			Setup: editTool("echo", func(tool object) { tool["description"] = "Says a text again." })},

		{Name: "respell-surface", Summary: "lists the same in another order and spelling", Setup: func(s *specimen.Server) {
			slices.Reverse(s.Prompts)
			editTool("measure", func(tool object) {
				specimen.As[object](tool["outputSchema"])["required"] = []string{"words", "characters"}
				parameters(tool)["text"], input(tool)["title"] = object{"type": "string", "title": "Text", "minLength": 0}, "Arguments"
			})(s)
		}},
	}
	for i := range quirks {
		quirks[i].NeedsContract = true
	}
	return quirks
}
