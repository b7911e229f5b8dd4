package specimen

import (
	"strings"
)

const (
	CodeResourceNotFound = -32002

	// SwatchPNG is one grey pixel.
	SwatchPNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
	// DayPrefix is the fixed part of the one resource template.
	DayPrefix = "diary://days/"
)

func installResources(s *Server) {
	s.Capabilities["resources"] = object{"listChanged": true, "subscribe": true}
	s.Resources = []object{
		{"uri": "note://welcome", "name": "welcome", "mimeType": "text/plain"},
		{"uri": "note://swatch", "name": "swatch", "mimeType": "image/png"},
		{"uri": "urn:example:specimen:motto", "name": "motto"},
	}
	s.Templates = []object{{"uriTemplate": DayPrefix + "{day}", "name": "day", "mimeType": "text/plain"}}
	s.PageSizes["resources/list"] = 2

	s.Methods["resources/list"] = Method{Capability: "resources", Serve: func(c *Call) object { return c.page("resources", s.Resources) }}
	s.Methods["resources/templates/list"] = Method{Capability: "resources", Serve: func(c *Call) object { return c.page("resourceTemplates", s.Templates) }}
	s.Methods["resources/read"] = Method{Capability: "resources", Serve: readResource}
	// No resource ever changes, so there is nothing to remember of a subscription.
	acknowledge := Method{Capability: "resources.subscribe", Only: handshakeEra, Serve: func(c *Call) object { return c.Result(object{}) }}
	s.Methods["resources/subscribe"], s.Methods["resources/unsubscribe"] = acknowledge, acknowledge
}

func readResource(c *Call) object {
	uri, listed := As[string](c.Params["uri"]), Entry(c.Server.Resources, "uri", c.Params["uri"])
	switch {
	case listed["mimeType"] == "image/png":
		return c.Cacheable(object{"contents": []object{{"uri": uri, "mimeType": "image/png", "blob": SwatchPNG}}})
	case listed != nil:
		return c.ReadsAs("Welcome.")
	case strings.HasPrefix(uri, DayPrefix):
		return c.ReadsAs("A quiet day.")
	case c.IsStateless() || !strings.Contains(uri, ":"):
		return c.Fail(CodeInvalidParams, "No such resource")
	}
	return c.Fail(CodeResourceNotFound, "No such resource")
}

// ReadsAs answers a read with a text.
func (c *Call) ReadsAs(text string) object {
	return c.Cacheable(object{"contents": []object{{"uri": c.Params["uri"], "mimeType": "text/plain", "text": text}}})
}
