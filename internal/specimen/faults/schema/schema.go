// Package schema has the quirks in the shape of messages.
package schema

import (
	"encoding/json"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

func Quirks() []specimen.Quirk {
	return slices.Concat(schemaFaults(), schemaRevisionFaults(), schemaOddities(), cachingQuirks(), metaQuirks(), strictQuirks())
}

// schemaSet gives the result of a method further members, or other values.
func schemaSet(method, members string) specimen.Handler {
	return hook.EditResult(method, func(_ *specimen.Call, result object) { specimen.MergeJSON(result, members) })
}

// schemaSetInFirst is schemaSet for the first item of a list in the result.
func schemaSetInFirst(method, list, members string) specimen.Handler {
	return hook.EditResult(method, func(_ *specimen.Call, result object) {
		if items := specimen.As[[]any](result[list]); len(items) > 0 {
			specimen.MergeJSON(specimen.As[object](items[0]), members)
		}
	})
}

// schemaAppend adds items to a list in the result: on its last page, if it has pages.
func schemaAppend(method, list string, items ...string) specimen.Handler {
	return hook.EditResult(method, func(_ *specimen.Call, result object) {
		if result[list] == nil || result["nextCursor"] != nil {
			return
		}
		for _, item := range items {
			result[list] = append(specimen.As[[]any](result[list]), json.RawMessage(item))
		}
	})
}

// schemaDrop takes members out of the result of a method.
func schemaDrop(method string, members ...string) specimen.Handler {
	return hook.EditResult(method, func(_ *specimen.Call, result object) {
		for _, member := range members {
			delete(result, member)
		}
	})
}

func schemaFaults() []specimen.Quirk {
	const shape = "schema/message-valid"
	return []specimen.Quirk{
		{
			Name: "schema-null-cursor", Summary: "ends its list of tools with a null nextCursor", Breaks: shape,
			Handle: hook.EditResult("tools/list", func(_ *specimen.Call, result object) {
				if result["nextCursor"] == nil {
					result["nextCursor"] = nil
				}
			}),
		},
		{
			Name: "schema-null-meta", Summary: "has null as the _meta of its initialize result", Breaks: "lifecycle/initialize-result",
			Handle: schemaSet("initialize", `{"_meta": null}`),
		},
		{
			Name: "schema-null-description", Summary: "has null as a prompt's description", Breaks: shape,
			Handle: schemaSetInFirst("prompts/list", "prompts", `{"description": null}`),
		},
		{
			Name: "schema-properties-array", Summary: "writes a tool's empty properties as []", Breaks: shape, Revision: specimen.Rev20250618,
			Handle: schemaAppend("tools/list", "tools", `{"name": "bare", "inputSchema": {"type": "object", "properties": []}}`),
		},
		{
			Name: "schema-capability-array", Summary: "declares its tools capability as []", Breaks: "lifecycle/initialize-result",
			Handle: hook.EditResult("initialize", func(_ *specimen.Call, result object) { specimen.As[object](result["capabilities"])["tools"] = []any{} }),
		},
		{
			Name: "schema-no-server-version", Summary: "leaves the version out of serverInfo", Breaks: "lifecycle/initialize-result",
			Handle: schemaSet("initialize", `{"serverInfo": {"name": "specimen"}}`),
		},
		{
			Name: "schema-discover-instructions", Summary: "has an array as the instructions of its discover result",
			Breaks: "stateless/discover-result", Revision: specimen.Rev20260728,
			Handle: schemaSet("server/discover", `{"instructions": ["Be brief."]}`),
		},
		{
			Name: "schema-untyped-input", Summary: `leaves "type": "object" out of an inputSchema`, Breaks: shape, Revision: specimen.Rev20260728,
			Handle: schemaAppend("tools/list", "tools", `{"name": "untyped", "inputSchema": {"properties": {}}}`),
		},
		{
			Name: "schema-array-output", Summary: "has an outputSchema for an array before 2026-07-28", Breaks: shape,
			Handle: schemaAppend("tools/list", "tools", `{"name": "rows", "inputSchema": {"type": "object"}, "outputSchema": {"type": "array", "items": {}}}`),
		},
		{
			Name: "schema-boolean-property", Summary: "has true as the schema of a tool's property before 2026-07-28", Breaks: "schema/tool-property-is-object",
			Handle: schemaAppend("tools/list", "tools", `{"name": "anything", "inputSchema": {"type": "object", "properties": {"value": true}}}`),
		},
		{
			Name: "schema-no-content", Summary: "leaves content out of tool results", Breaks: shape, CallsTools: true,
			Handle: schemaDrop("tools/call", "content"),
		},
		{
			Name: "schema-invented-block", Summary: "returns a content block of the type json", Breaks: shape, CallsTools: true,
			Handle: schemaAppend("tools/call", "content", `{"type": "json", "json": {}}`),
		},
		{
			Name: "schema-structured-array", Summary: "has an array as structuredContent before 2026-07-28", Breaks: shape, CallsTools: true,
			Handle: hook.EditResult("tools/call", func(c *specimen.Call, result object) {
				if c.Params["name"] == "echo" {
					result["structuredContent"] = []any{}
				}
			}),
		},
		{
			Name: "schema-raw-blob", Summary: "puts a data URI where base64 belongs", Breaks: shape,
			Handle: schemaAppend("resources/read", "contents", `{"uri": "note://logo", "blob": "data:image/png;base64,AAAA"}`),
		},
		{
			Name: "schema-uri-with-space", Summary: "has a space in the URI of what it reads", Breaks: shape,
			Handle: schemaSetInFirst("resources/read", "contents", `{"uri": "file:///my notes.txt"}`),
		},
		{
			Name: "schema-open-template", Summary: "lists a URI template with an unclosed brace", Breaks: shape,
			Handle: schemaAppend("resources/templates/list", "resourceTemplates", `{"name": "open", "uriTemplate": "draft://{id"}`),
		},
		{
			Name: "schema-system-role", Summary: "gives a prompt's message the role system", Breaks: shape,
			Handle: schemaSetInFirst("prompts/get", "messages", `{"role": "system"}`),
		},
		{
			Name: "schema-priority-out-of-range", Summary: "gives a resource a priority far above 1", Breaks: shape,
			Handle: hook.EditResult("resources/list", func(_ *specimen.Call, result object) {
				for _, resource := range specimen.As[[]any](result["resources"]) {
					specimen.As[object](resource)["annotations"] = object{"priority": json.Number("1e999999999")}
				}
			}),
		},
		{
			Name: "schema-icon-sizes-string", Summary: "gives an icon's sizes as one string", Breaks: shape,
			Handle: schemaSetInFirst("tools/list", "tools", `{"icons": [{"src": "https://example.com/a.png", "sizes": "48x48"}]}`),
		},
	}
}

func schemaRevisionFaults() []specimen.Quirk {
	const keeps = "lifecycle/keeps-to-revision"
	return []specimen.Quirk{
		{
			Name: "schema-early-audio", Summary: "puts audio in a prompt at 2024-11-05", Breaks: keeps, Revision: specimen.Rev20241105,
			Handle: schemaAppend("prompts/get", "messages", `{"role": "user", "content": {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}}`),
		},
		{
			Name: "schema-early-link", Summary: "puts a resource link in a prompt at 2025-03-26", Breaks: keeps, Revision: specimen.Rev20250326,
			Handle: schemaAppend("prompts/get", "messages", `{"role": "user", "content": {"type": "resource_link", "uri": "note://welcome", "name": "welcome"}}`),
		},
		{
			Name: "schema-early-method", Summary: "sends a notification of 2026-07-28 at 2025-11-25", Breaks: keeps,
			Handle: hook.Before("tools/list", func(c *specimen.Call) {
				if c.Revision == specimen.Rev20251125 {
					c.Notify("notifications/subscriptions/acknowledged", object{"notifications": object{}})
				}
			}),
		},
		{
			Name: "schema-no-result-type", Summary: "leaves resultType out of its list of tools", Breaks: "stateless/result-type", Revision: specimen.Rev20260728,
			Handle: schemaDrop("tools/list", "resultType"),
		},
		{
			Name: "schema-invented-result-type", Summary: "gives its list of prompts the resultType success", Breaks: "stateless/result-type-known", Revision: specimen.Rev20260728,
			Handle: schemaSet("prompts/list", `{"resultType": "success"}`),
		},
	}
}

func schemaOddities() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "schema-newer-members", Summary: "shows a client of 2024-11-05 members that came later", Revision: specimen.Rev20241105,
			Handle: schemaSetInFirst("tools/list", "tools", `{"title": "First", "icons": [{"src": "https://example.com/a.png"}], "_meta": {"_free": 1}}`),
		},
		{
			Name: "schema-unknown-members", Summary: "adds members of its own to every result",
			Handle: func(c *specimen.Call, next func() object) object {
				if slices.Contains([]string{"initialize", "tools/list", "resources/read", "prompts/get"}, c.Method) {
					return schemaSet("", `{"resultType": "ok", "ttlMs": -1, "extra": {"_meta": {"!": null}, "icons": 7}}`)(c, next)
				}
				return next()
			},
		},
		{
			Name: "schema-fractional-size", Summary: "gives a resource a fractional size, which only the generated schema forbids",
			Handle: schemaSetInFirst("resources/list", "resources", `{"size": 1.5}`),
		},
		{
			Name: "schema-odd-contents", Summary: "reads a URN, an empty blob, wrapped base64, and a text beside a null blob",
			Handle: schemaAppend("resources/read", "contents", `{"uri": "urn:x:y", "blob": ""}`, `{"uri": "db://[::1]:5432/a%20b?q=1#f", "blob": "AAAA\r\nAA=="}`,
				`{"uri": "note:", "text": "", "blob": null}`),
		},
		{
			Name: "schema-annotations-inside-resource", Summary: "annotates an embedded resource where the specification's example does",
			Handle: schemaAppend("prompts/get", "messages", `{"role": "user", "content": {"type": "resource",
				"resource": {"uri": "note://welcome", "mimeType": "text/plain", "text": "Hi.", "annotations": {"priority": 1.0, "lastModified": "2025-01-12T15:00:58.5+01:00"}}}}`),
		},
		{
			Name: "schema-free-settings", Summary: "has a fraction and a null in the settings of an extension", Revision: specimen.Rev20260728,
			Setup: func(s *specimen.Server) {
				s.Capabilities["extensions"] = object{"com.example/tuning": object{"rate": 0.5, "limit": nil}}
			},
		},
		{
			Name: "schema-stateless-freedoms", Summary: "has a boolean subschema, and an array as output, at 2026-07-28", Revision: specimen.Rev20260728,
			Also: []string{"compat/no-boolean-property"},
			Handle: func(c *specimen.Call, next func() object) object {
				if !c.IsStateless() {
					return next()
				}
				return schemaAppend("tools/list", "tools", `{"name": "rows", "description": "Lists rows.",
					"inputSchema": {"type": "object", "properties": {"filter": true}}, "outputSchema": {"type": "array", "items": {"type": "string"}}}`)(c, next)
			},
		},
	}
}
