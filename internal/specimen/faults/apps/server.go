// Package apps gives the specimen the Apps extension, and has the quirks of that.
package apps

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

type object = map[string]any

const (
	id        = "io.modelcontextprotocol/ui"
	mediaType = "text/html;profile=mcp-app"
	viewURI   = "ui://clock/face"
	page      = "<!doctype html><title>Clock</title><p>Noon</p>"
)

// app is a tool with a view, and a tool for that view alone. A quirk changes it before it is installed.
type app struct {
	// toolMeta is the _meta of the tool with the view. listed is the view's entry in resources/list, or nil, and contents what is read.
	toolMeta, listed object
	contents         []object
	// toEveryone offers the app to clients that do not declare the extension.
	toEveryone bool
	run        func(*specimen.Call) object
}

func (a *app) content() object { return a.contents[0] }

// with returns the setup of a specimen with the app.
func with(change func(*app)) func(*specimen.Server) {
	return func(s *specimen.Server) {
		a := &app{
			toolMeta: object{"ui": object{"resourceUri": viewURI, "visibility": []string{"model", "app"}}},
			listed:   object{"uri": viewURI, "name": "face", "mimeType": mediaType},
			contents: []object{{"uri": viewURI, "mimeType": mediaType, "text": page, "_meta": object{"ui": object{
				"csp": object{"connectDomains": []string{"https://time.example"}}, "prefersBorder": true,
			}}}},
			run: func(c *specimen.Call) object {
				return c.Result(object{"content": []object{specimen.TextBlock("It is noon.")}, "structuredContent": object{"hour": 12}})
			},
		}
		change(a)
		a.install(s)
	}
}

func (a *app) install(s *specimen.Server) {
	clock := specimen.CallDefinition("clock", "Shows the time.", true, object{})
	tick := specimen.CallDefinition("tick", "Moves the hands of the view.", true, object{})
	clock["_meta"], tick["_meta"] = a.toolMeta, object{"ui": object{"visibility": []string{"app"}}}
	s.Tools = append(s.Tools,
		specimen.Tool{Definition: clock, Run: func(c *specimen.Call, _ object) object { return a.run(c) }},
		specimen.Tool{Definition: tick, Run: func(c *specimen.Call, _ object) object { return c.Result(object{"content": []object{}}) }})
	if a.listed != nil {
		s.Resources = append(s.Resources, a.listed)
	}
	s.Wrap("tools/list", func(c *specimen.Call, next func() object) object {
		response := specimen.Clone(next())
		if result := specimen.As[object](response["result"]); result != nil && !a.toEveryone && !c.ClientHas(id) {
			result["tools"] = withoutApps(specimen.As[[]any](result["tools"]))
		}
		return response
	})
	s.Wrap("resources/read", func(c *specimen.Call, next func() object) object {
		if c.Params["uri"] == viewURI {
			return c.Cacheable(object{"contents": a.contents})
		}
		return next()
	})
}

func withoutApps(tools []any) []any {
	for _, tool := range tools {
		delete(specimen.As[object](tool), "_meta")
	}
	return slices.DeleteFunc(tools, func(tool any) bool { return specimen.Dig(tool, "name") == "tick" })
}
