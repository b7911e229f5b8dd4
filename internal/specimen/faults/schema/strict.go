package schema

import (
	"bytes"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// strictQuirks send what the schemas take, and strict clients may not.
func strictQuirks() []specimen.Quirk {
	describing := func(escapes string) func([]byte) []byte {
		return func(frame []byte) []byte {
			return bytes.ReplaceAll(frame, []byte("Repeats a text."), []byte("Repeats a text "+escapes))
		}
	}
	measuring := func(at string) func(*specimen.Server) {
		return func(s *specimen.Server) {
			tool := specimen.CallToolNamed(s, "measure")
			tool.Definition["outputSchema"] = specimen.ParseObject(`{"type":"object","properties":{"at":{"anyOf":[{"type":"string","format":"date-time"},{"type":"null"}]}}}`)
			tool.Run = func(c *specimen.Call, _ object) object {
				measured := object{"at": at}
				return c.Result(object{"content": []object{specimen.TextBlock(string(specimen.Encode(measured)))}, "structuredContent": measured})
			}
		}
	}
	withOption := func(schema string) specimen.Handler {
		return hook.EditResult("tools/list", func(_ *specimen.Call, result object) {
			for _, tool := range specimen.As[[]any](result["tools"]) {
				if specimen.Dig(tool, "name") == "echo" {
					specimen.As[object](specimen.Dig(tool, "inputSchema", "properties"))["suffix"] = specimen.ParseObject(schema)
				}
			}
		})
	}
	return []specimen.Quirk{
		{Name: "lone-surrogate", Summary: "ends a description in half a surrogate pair", Breaks: "compat/no-lone-surrogates", Frame: describing(`\ud83d`)},
		{Name: "paired-surrogates", Summary: "escapes an emoji, and a backslash ahead of ud83d", Frame: describing(`\uD83D\ude00 \\ud83d`)},
		{Name: "time-without-zone", Summary: "returns a date-time without an offset", Breaks: "compat/output-formats-hold", CallsTools: true, Setup: measuring("2026-03-04T05:06:07")},
		{Name: "time-with-space", Summary: "returns a date-time with a space and a short offset", CallsTools: true, Setup: measuring("2026-03-04 05:06:07.5+0100")},
		{Name: "bound-of-int64", Summary: "gives an integer the maximum 2^63-1", Breaks: "compat/safe-integers", Handle: withOption(`{"type":"integer","maximum":9223372036854775807}`)},
		{Name: "bounds-of-javascript", Summary: "gives a number the bounds -(2^53-1) and 1e308", Handle: withOption(`{"type":"number","minimum":-9007199254740991,"maximum":1e308}`)},
		{
			Name: "result-of-64-bits", Summary: "returns a 64-bit integer", Breaks: "compat/safe-integers", CallsTools: true,
			Handle: hook.EditTool("measure", false, func(_ *specimen.Call, _, result object) {
				specimen.As[object](result["structuredContent"])["hash"] = uint64(1<<63 + 1)
			}),
		},
		{Name: "default-null", Summary: "gives a string the default null", Breaks: "compat/defaults-fit-schema", Handle: withOption(`{"type":"string","default":null}`)},
		{Name: "default-null-allowed", Summary: "gives the default null where the schema allows it", Handle: withOption(`{"anyOf":[{"type":"string"},{"type":"null"}],"default":null}`)},
	}
}
