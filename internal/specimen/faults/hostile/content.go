package hostile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

const (
	largeBytes = 32 << 20
	manyTools  = 10_000
)

func hostileContent() []specimen.Quirk {
	const changed = `{"jsonrpc":"2.0","method":"notifications/resources/list_changed"}`
	return []specimen.Quirk{
		spliced("deep-nesting", hostileMethod, repeating("", "[", 1<<20, "0"+strings.Repeat("]", 1<<20))),
		spliced("tiny-values", hostileMethod, repeating("[", "{},", 12<<20, "0]")),
		spliced("heavy-answers", "", repeating("[", `{"a":[0]},`, 150_000, "0]")),
		spliced("bad-utf8", hostileMethod, repeating(`"`, "\xff\xc0", 1<<20, `"`)),
		splicing(specimen.Quirk{Name: "huge-numbers", Handle: hook.EditResult("", func(_ *specimen.Call, result object) {
			result["extra"] = []any{rawJSON("1e999999999"), rawJSON("-1E-999999999")}
			if resources := specimen.As[[]any](result["resources"]); len(resources) > 0 {
				specimen.As[object](resources[0])["size"] = hostileMarker
				specimen.As[object](resources[0])["annotations"] = object{"priority": rawJSON("1e-999999999")}
			}
		})}, repeating("", "9", 4<<20, "")),
		splicing(specimen.Quirk{Name: "giant-batch", Handle: hook.Before(hostileMethod, func(c *specimen.Call) { c.Send(hostileMarker) })},
			repeating("[", changed+",", 500_000, changed+"]")),

		// The rest is within the limits. Each has one fault, at its very end.
		splicing(specimen.Quirk{Name: "large-resources", Handle: hook.EditResult("resources/read", func(c *specimen.Call, result object) {
			result["contents"] = []any{object{"uri": c.Params["uri"], "blob": hostileMarker}}
		})}, repeating(`"`, "AAAA", largeBytes/4, `!"`)),
		splicing(specimen.Quirk{Name: "large-list", Handle: hook.EditResult("tools/list", func(_ *specimen.Call, result object) {
			specimen.As[object](specimen.As[[]any](result["tools"])[0])["description"] = hostileMarker
			result["tools"] = append(specimen.As[[]any](result["tools"]), object{"name": "last"})
		})}, repeating(`"`, "Words. ", largeBytes/7+1, `"`)),
		splicing(specimen.Quirk{Name: "many-tools", Handle: hook.EditResult("tools/list", func(_ *specimen.Call, result object) { result["tools"] = hostileMarker })}, writeManyTools),
	}
}

// rawJSON is encoded as it stands.
type rawJSON string

func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func writeManyTools(out io.Writer) {
	buffered := bufio.NewWriterSize(out, 64<<10)
	_ = buffered.WriteByte('[')
	for i := range manyTools - 1 {
		_, _ = fmt.Fprintf(buffered, `{"name":"find_%[1]d","description":%[2]q,"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object",`+
			`"properties":{"query":{"type":"string","description":"What to find in table %[1]d."},"limit":{"type":"integer","minimum":1},`+
			`"order":{"type":"string","enum":["new","old"]},"tags":{"type":"array","items":{"type":"string"}}},"required":["query"]}},`,
			i, strings.Repeat("Finds rows of a table. ", 10))
	}
	_, _ = buffered.WriteString(`{"name":"last"}]`)
	_ = buffered.Flush()
}

func hostileSchemas() []specimen.Quirk {
	exponential := object{"40": object{"type": "integer"}}
	for i := range 40 {
		next := object{"$ref": fmt.Sprint("#/$defs/", i+1)}
		exponential[fmt.Sprint(i)] = object{"anyOf": []any{next, next}}
	}
	return []specimen.Quirk{
		withSchema("exponential-schema", object{"$ref": "#/$defs/0"}, exponential),
		withSchema("cyclic-schema", object{"$ref": "#/$defs/a"}, object{"a": object{"allOf": []any{object{"$ref": "#/$defs/b"}}}, "b": object{"$ref": "#/$defs/a"}}),
		withSchema("catastrophic-pattern", object{"type": "string", "pattern": "^(a+)+(?=b)$", "minLength": 60}, object{}),
		withSchema("external-schema", object{"$ref": os.Getenv(ElsewhereVariable)}, object{}),
	}
}

// withSchema adds a tool that takes and returns one value of the schema.
func withSchema(name string, value, definitions object) specimen.Quirk {
	schema := object{"type": "object", "properties": object{"value": value}, "required": []string{"value"}, "$defs": definitions}
	definition := object{"name": "trap", "annotations": object{"readOnlyHint": true}, "inputSchema": schema, "outputSchema": schema}
	return specimen.Quirk{
		Name:  name,
		Setup: func(s *specimen.Server) { s.Tools = append(s.Tools, specimen.Tool{Definition: definition}) },
		Handle: func(c *specimen.Call, next func() object) object {
			if c.Method != "tools/call" || c.Params["name"] != "trap" {
				return next()
			}
			content := object{"value": strings.Repeat("a", 60) + "!"}
			return c.Result(object{"content": []any{specimen.TextBlock(string(specimen.Encode(content)))}, "structuredContent": content})
		},
	}
}
