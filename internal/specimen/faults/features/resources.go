package features

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// reading changes how the resources with a prefix are read.
func reading(prefix string, serve func(*specimen.Call) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if c.Method == "resources/read" && c.Status == 0 && strings.HasPrefix(specimen.As[string](c.Params["uri"]), prefix) {
			return serve(c)
		}
		return response
	}
}

func readsAsNothing(c *specimen.Call) object { return c.Cacheable(object{"contents": []object{}}) }

// wantsInputOnce asks a stateless client to come back, with nothing but a state.
func wantsInputOnce(method string) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if c.Method == method && c.IsStateless() && response["result"] != nil && c.Params["requestState"] == nil {
			return c.Result(object{"resultType": "input_required", "requestState": "come-back"})
		}
		return response
	}
}

func resourceQuirks() []specimen.Quirk {
	const missing = "resources/missing-resource-error"
	updated := func(c *specimen.Call, uri any) { c.Notify("notifications/resources/updated", object{"uri": uri}) }
	return []specimen.Quirk{
		{
			Name: "resource-null-mime-type", Summary: "reads a resource with null as its mimeType", Breaks: "schema/message-valid",
			Handle: hook.EditResult("resources/read", func(c *specimen.Call, result object) {
				if c.Params["uri"] == "note://welcome" {
					specimen.As[object](specimen.As[[]any](result["contents"])[0])["mimeType"] = nil
				}
			}),
		},
		{
			Name: "resource-welcome-breaks", Summary: "has an internal error on one listed resource", Breaks: "resources/listed-can-be-read",
			Handle: hook.When(func(c *specimen.Call) bool {
				return c.Method == "resources/read" && c.Params["uri"] == "note://welcome"
			},
				func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "The disk is gone") }),
		},
		{
			Name: "resource-listed-twice", Summary: "lists two resources with one URI", Breaks: "resources/uris-unique",
			Setup: func(s *specimen.Server) {
				s.Resources = append(s.Resources, object{"uri": "note://welcome", "name": "again"})
			},
		},
		{
			Name: "resource-unreadable", Summary: "lists a resource that it cannot read", Breaks: "resources/listed-can-be-read",
			Handle: reading("urn:", func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "Gone") }),
		},
		{
			Name: "resource-template-wrong-type", Summary: "states a type for a template that its resources do not have", Breaks: "resources/template-mime-type",
			Setup: func(s *specimen.Server) { s.Templates[0]["mimeType"] = "application/json" },
		},
		{
			Name: "resource-broken-json", Summary: "builds the JSON of a resource by hand, and escapes no quote", Breaks: "resources/json-parses",
			Handle: welcomesWithJSON(`{"title":"The "big" week"}`),
		},
		{
			Name: "resource-json-with-mark", Summary: "serves a JSON file that starts with a byte-order mark",
			Handle: welcomesWithJSON("\uFEFF[1]"),
		},
		{
			Name: "resource-binary-as-text", Summary: "sends an image in text", Breaks: "resources/text-is-text",
			Handle: reading("note://swatch", func(c *specimen.Call) object {
				return c.Cacheable(object{"contents": []object{{"uri": c.Params["uri"], "mimeType": "image/png", "text": specimen.SwatchPNG}}})
			}),
		},
		{Name: "resource-missing-new-code", Summary: "answers a missing resource with -32602 in a handshake revision", Breaks: missing, Handle: hook.Recode("resources/read", specimen.CodeInvalidParams)},
		{
			Name: "resource-missing-internal-error", Summary: "answers a missing resource with -32603", Breaks: missing, Revision: specimen.Rev20260728,
			Handle: hook.InsteadOfError("resources/read", func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "No such file") }),
		},
		{
			Name: "resource-missing-as-text", Summary: "answers a missing resource with a text that says so", Breaks: missing,
			Handle: hook.InsteadOfError("resources/read", func(c *specimen.Call) object { return c.ReadsAs("Not found.") }),
		},
		{
			Name: "resource-missing-beside-path-template", Summary: "answers a missing resource with a text, and has a template without a scheme", Breaks: missing,
			Setup: func(s *specimen.Server) {
				s.Templates = append(s.Templates, object{"uriTemplate": "/files/{name}", "name": "file"})
			},
			Handle: hook.InsteadOfError("resources/read", func(c *specimen.Call) object { return c.ReadsAs("Not found.") }),
		},
		{
			Name: "resource-missing-as-empty", Summary: "answers a missing resource with empty contents",
			Breaks: "resources/missing-resource-not-empty", Revision: specimen.Rev20260728, Handle: hook.InsteadOfError("resources/read", readsAsNothing),
		},
		{
			Name: "resource-uri-unchecked", Summary: "takes a text without a scheme for the name of a file", Breaks: "resources/uri-validated",
			Handle: func(c *specimen.Call, next func() object) object {
				if uri, given := c.Params["uri"].(string); given && c.Method == "resources/read" && !strings.Contains(uri, ":") {
					return c.ReadsAs("")
				}
				return next()
			},
		},
		{
			Name: "resource-cannot-unsubscribe", Summary: "fails every unsubscribe", Breaks: "resources/listed-can-be-subscribed",
			Handle: hook.On("resources/unsubscribe", func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "Stuck") }),
		},
		{
			Name: "resource-update-unasked", Summary: "announces updates to a client that has not subscribed", Breaks: "resources/updates-only-if-subscribed",
			Handle: hook.Before("resources/list", func(c *specimen.Call) { updated(c, "note://welcome") }),
		},

		{
			Name: "resource-update-of-part", Summary: "announces an update of a part of a resource, as the client unsubscribes",
			Handle: hook.Before("resources/unsubscribe", func(c *specimen.Call) { updated(c, specimen.As[string](c.Params["uri"])+"/part") }),
		},
		{
			Name: "resource-with-parts", Summary: "reads a resource as several contents, with other URIs and no types", Revision: specimen.Rev20260728,
			Handle: reading(specimen.DayPrefix, func(c *specimen.Call) object {
				return c.Cacheable(object{"contents": []object{{"uri": "urn:example:morning", "text": ""}, {"uri": "note://swatch", "mimeType": "image/png", "blob": specimen.SwatchPNG}}})
			}),
		},
		{Name: "resource-empty", Summary: "has a resource without contents", Revision: specimen.Rev20260728, Handle: reading("urn:", readsAsNothing)},
		{
			Name: "resource-template-takes-all", Summary: "has a template that matches every URI", Revision: specimen.Rev20260728,
			Setup: func(s *specimen.Server) {
				s.Templates = append(s.Templates, object{"uriTemplate": "{+uri}", "name": "anything"})
			},
			Handle: hook.InsteadOfError("resources/read", func(c *specimen.Call) object { return c.ReadsAs("Anything.") }),
		},
		{
			Name: "resource-scheme-checked-first", Summary: "refuses a foreign scheme with -32602, and a missing resource of its own with -32002",
			Handle: hook.InsteadOfError("resources/read", func(c *specimen.Call) object {
				if strings.HasPrefix(specimen.As[string](c.Params["uri"]), "note:") {
					return c.Fail(specimen.CodeResourceNotFound, "No such note")
				}
				return c.Fail(specimen.CodeInvalidParams, "Unknown scheme")
			}),
		},
		{
			Name: "resource-on-the-web", Summary: "lists a web address that only the client can fetch",
			Setup: func(s *specimen.Server) {
				s.Resources = append(s.Resources, object{"uri": "https://notes.invalid/a", "name": "web"})
			},
			Handle: reading("https:", func(c *specimen.Call) object { return c.Fail(specimen.CodeResourceNotFound, "Fetch it yourself") }),
		},
		{
			Name: "resource-template-picky", Summary: "has nothing behind its template but what it suggests",
			Handle: reading(specimen.DayPrefix+"1", func(c *specimen.Call) object { return c.Fail(specimen.CodeResourceNotFound, "No such day") }),
		},
		{
			Name: "resource-templates-unserved", Summary: "has no resources/templates/list", Revision: specimen.Rev20260728, Also: []string{"capabilities/declared-method-served"},
			Setup: func(s *specimen.Server) { delete(s.Methods, "resources/templates/list") },
		},
		{
			Name: "resource-backend-down", Summary: "cannot reach the store of its resources", NoVerdict: true, Revision: specimen.Rev20260728, Also: []string{"resources/listed-can-be-read"},
			Handle: reading("", func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "The store is down") }),
		},
		{
			Name: "resource-template-needs-care", Summary: "has templates that not every way of filling in makes a URI of",
			Setup: func(s *specimen.Server) {
				s.Templates = append(s.Templates, object{"uriTemplate": specimen.DayPrefix + "été/{day}", "name": "summer"}, object{"uriTemplate": "shelf://main:{url}", "name": "shelf"})
			},
			Handle: reading("shelf:", func(c *specimen.Call) object { return c.ReadsAs("Books.") }),
		},
		{
			Name: "resource-read-unserved", Summary: "lists only web addresses, and has no resources/read", Also: []string{missing},
			Setup: func(s *specimen.Server) {
				s.Resources = []object{{"uri": "https://notes.invalid/a", "name": "web"}}
				delete(s.Methods, "resources/read")
			},
		},
		{Name: "resource-wants-input", Summary: "answers each read with input_required first", Revision: specimen.Rev20260728, Also: []string{"mrtr/altered-state-refused"}, Handle: wantsInputOnce("resources/read")},
	}
}

func welcomesWithJSON(text string) specimen.Handler {
	return reading("note://welcome", func(c *specimen.Call) object {
		return c.Cacheable(object{"contents": []object{{"uri": c.Params["uri"], "mimeType": "application/json", "text": text}}})
	})
}
