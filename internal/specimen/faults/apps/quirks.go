package apps

import (
	"encoding/base64"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// Quirks lists the faults and oddities of the extension. The oddity "apps" is the plain, correct server.
func Quirks() []specimen.Quirk { return slices.Concat(faults(), oddities()) }

func pointingTo(uri string) func(*specimen.Server) {
	return with(func(a *app) { a.toolMeta, a.listed = object{"ui": object{"resourceUri": uri}}, nil })
}

func reading(member string, value any) func(*specimen.Server) {
	return with(func(a *app) { a.content()[member] = value })
}

func faults() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "app-view-missing", Summary: "points a tool to a view that it lacks", Breaks: "apps/view-can-be-read", Setup: pointingTo("ui://clock/gone")},
		{
			Name: "app-view-missing-stateless", Summary: "points a tool to a view that it lacks, at 2026-07-28", Breaks: "apps/view-can-be-read",
			Revision: specimen.Rev20260728, Transport: "stdio", Setup: pointingTo("ui://clock/gone"),
		},
		{
			Name: "app-without-resources", Summary: "points a tool to a view, and has no resources", Breaks: "apps/view-can-be-read",
			Setup: func(s *specimen.Server) {
				pointingTo(viewURI)(s)
				delete(s.Capabilities, "resources")
			},
		},
		{Name: "app-view-on-the-web", Summary: "points a tool to a web page", Breaks: "apps/view-uri-scheme", Setup: pointingTo("https://clock.invalid/face")},
		{Name: "app-plain-html-type", Summary: "reads a view as text/html", Breaks: "apps/view-media-type", Setup: reading("mimeType", "text/html")},
		{Name: "app-spaced-type", Summary: "has a space in a view's media type", Breaks: "apps/media-type-spelling", Setup: reading("mimeType", "text/html; profile=mcp-app")},
		{Name: "app-view-is-a-path", Summary: "gives the path of a view in place of its HTML", Breaks: "apps/view-is-html", Setup: reading("text", "dist/face.html")},
		{Name: "app-view-fragment", Summary: "gives a view without a doctype", Breaks: "apps/view-has-doctype", Setup: reading("text", "<p>Noon</p>")},
		{Name: "app-view-other-uri", Summary: "reads a view under another URI", Breaks: "apps/view-uri-matches", Setup: reading("uri", "file:///face.html")},
		{
			Name: "app-permission-true", Summary: "asks for a permission with true", Breaks: "apps/view-meta-valid",
			Setup: reading("_meta", object{"ui": object{"permissions": object{"camera": true}}}),
		},
		{
			Name: "app-csp-keyword", Summary: "has a CSP keyword among a view's origins", Breaks: "apps/csp-lists-origins",
			Setup: reading("_meta", object{"ui": object{"csp": object{"resourceDomains": []string{"'unsafe-eval'"}}}}),
		},
		{
			Name: "app-listed-as-html", Summary: "lists a view as text/html", Breaks: "apps/listed-media-type",
			Setup: with(func(a *app) { a.listed["mimeType"] = "text/html" }),
		},
		{
			Name: "app-visibility-string", Summary: "gives a tool's visibility as a string", Breaks: "apps/tool-meta-valid",
			Setup: with(func(a *app) { a.toolMeta = object{"ui": object{"resourceUri": viewURI, "visibility": "app"}} }),
		},
		{
			Name: "app-flat-key", Summary: "names a view only under the deprecated key", Breaks: "apps/nested-resource-uri",
			Setup: with(func(a *app) { a.toolMeta = object{"ui/resourceUri": viewURI} }),
		},
		{Name: "app-for-everyone", Summary: "offers its app to any client", Breaks: "apps/offered-by-capability", Setup: with(func(a *app) { a.toEveryone = true })},
		{
			Name: "app-no-content", Summary: "leaves the model nothing where a view is shown", Breaks: "apps/result-has-content", CallsTools: true,
			Setup: with(func(a *app) {
				a.run = func(c *specimen.Call) object {
					return c.Result(object{"content": []object{}, "structuredContent": object{"hour": 12}})
				}
			}),
		},
		{
			Name: "app-no-fallback", Summary: "refuses a tool with a view to a client without the extension", Breaks: "apps/text-fallback", CallsTools: true,
			Setup: with(func(a *app) {
				a.run = func(c *specimen.Call) object {
					if !c.ClientHas(id) {
						return c.ToolError("This takes a host of apps.")
					}
					return c.ToolText("It is noon.")
				}
			}),
		},
	}
}

func oddities() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "apps", Summary: "has an app, which it shows only to a client that declares the extension", CallsTools: true, Setup: with(func(*app) {})},
		{
			Name: "app-unusual", Summary: "has an unlisted view in a blob, beside an older convention's, with both keys and unknown settings", Revision: specimen.Rev20260728,
			Also: []string{"meta/key-name-characters"},
			Setup: with(func(a *app) {
				a.listed, a.toEveryone = nil, true
				a.toolMeta = object{"ui": object{"resourceUri": viewURI, "future": 1}, "ui/resourceUri": viewURI}
				a.contents = []object{{"uri": viewURI, "mimeType": "text/html+skybridge", "text": "<p>Noon</p>"}, {
					"uri": viewURI, "mimeType": mediaType, "blob": base64.StdEncoding.EncodeToString([]byte("\uFEFF<!-- built -->\n" + page)),
					"_meta": object{"ui": object{
						"csp":         object{"connectDomains": []string{"wss://*.time.example:8443"}},
						"permissions": object{"camera": object{}, "future": true}, "domain": "clock.host.example",
					}},
				}}
			}),
		},
		{
			Name: "app-text-variant", Summary: "offers a client without the extension a variant of a tool, which refuses a made-up argument", CallsTools: true,
			Setup: with(func(*app) {}),
			Handle: hook.Both(
				hook.EditResult("tools/list", func(c *specimen.Call, result object) {
					for _, tool := range specimen.As[[]any](result["tools"]) {
						if specimen.Dig(tool, "name") == "clock" && !c.ClientHas(id) {
							specimen.As[object](tool)["inputSchema"] = specimen.CallObjectSchema(object{"city": object{"type": "string"}}, "city")
						}
					}
				}),
				hook.When(func(c *specimen.Call) bool {
					return c.Method == "tools/call" && c.Params["name"] == "clock" && !c.ClientHas(id)
				}, func(c *specimen.Call) object { return c.ToolError("No such city.") })),
		},
		{
			Name: "app-older-convention", Summary: "uses ui:// and _meta.ui for something else than the extension",
			Setup: func(s *specimen.Server) {
				s.Resources = append(s.Resources, object{"uri": "ui://widget/old", "name": "old", "mimeType": "text/plain"})
				specimen.CallToolNamed(s, "echo").Definition["_meta"] = object{"ui": "compact"}
			},
		},
	}
}
