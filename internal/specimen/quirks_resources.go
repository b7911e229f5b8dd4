package specimen

import "strings"

// reading changes how the resources with a prefix are read.
func reading(prefix string, serve func(*call) object) quirkHandler {
	return func(c *call, next func() object) object {
		response := next()
		if c.method == "resources/read" && c.status == 0 && strings.HasPrefix(as[string](c.params["uri"]), prefix) {
			return serve(c)
		}
		return response
	}
}

func readsAsNothing(c *call) object { return c.cacheable(object{"contents": []object{}}) }

// wantsInputOnce asks a stateless client to come back, with nothing but a state.
func wantsInputOnce(method string) quirkHandler {
	return func(c *call, next func() object) object {
		response := next()
		if c.method == method && c.isStateless() && response["result"] != nil && c.params["requestState"] == nil {
			return c.result(object{"resultType": "input_required", "requestState": "come-back"})
		}
		return response
	}
}

func resourceQuirks() []Quirk {
	const missing = "resources/missing-resource-error"
	updated := func(c *call, uri any) { c.notify("notifications/resources/updated", object{"uri": uri}) }
	return []Quirk{
		{
			Name: "resource-null-mime-type", Summary: "reads a resource with null as its mimeType", Breaks: "schema/message-valid",
			handle: editResult("resources/read", func(c *call, result object) {
				if c.params["uri"] == "note://welcome" {
					as[object](as[[]any](result["contents"])[0])["mimeType"] = nil
				}
			}),
		},
		{
			Name: "resource-welcome-breaks", Summary: "has an internal error on one listed resource", Breaks: "resources/listed-can-be-read",
			handle: when(func(c *call) bool { return c.method == "resources/read" && c.params["uri"] == "note://welcome" },
				func(c *call) object { return c.fail(codeInternalError, "The disk is gone") }),
		},
		{
			Name: "resource-listed-twice", Summary: "lists two resources with one URI", Breaks: "resources/uris-unique",
			setup: func(s *Server) { s.resources = append(s.resources, object{"uri": "note://welcome", "name": "again"}) },
		},
		{
			Name: "resource-unreadable", Summary: "lists a resource that it cannot read", Breaks: "resources/listed-can-be-read",
			handle: reading("urn:", func(c *call) object { return c.fail(codeInternalError, "Gone") }),
		},
		{
			Name: "resource-template-wrong-type", Summary: "states a type for a template that its resources do not have", Breaks: "resources/template-mime-type",
			setup: func(s *Server) { s.templates[0]["mimeType"] = "application/json" },
		},
		{
			Name: "resource-binary-as-text", Summary: "sends an image in text", Breaks: "resources/text-is-text",
			handle: reading("note://swatch", func(c *call) object {
				return c.cacheable(object{"contents": []object{{"uri": c.params["uri"], "mimeType": "image/png", "text": swatchPNG}}})
			}),
		},
		{Name: "resource-missing-new-code", Summary: "answers a missing resource with -32602 in a handshake revision", Breaks: missing, handle: recode("resources/read", codeInvalidParams)},
		{
			Name: "resource-missing-internal-error", Summary: "answers a missing resource with -32603", Breaks: missing, Revision: rev20260728,
			handle: insteadOfError("resources/read", func(c *call) object { return c.fail(codeInternalError, "No such file") }),
		},
		{
			Name: "resource-missing-as-text", Summary: "answers a missing resource with a text that says so", Breaks: missing,
			handle: insteadOfError("resources/read", func(c *call) object { return c.readsAs("Not found.") }),
		},
		{
			Name: "resource-missing-beside-path-template", Summary: "answers a missing resource with a text, and has a template without a scheme", Breaks: missing,
			setup: func(s *Server) {
				s.templates = append(s.templates, object{"uriTemplate": "/files/{name}", "name": "file"})
			},
			handle: insteadOfError("resources/read", func(c *call) object { return c.readsAs("Not found.") }),
		},
		{
			Name: "resource-missing-as-empty", Summary: "answers a missing resource with empty contents",
			Breaks: "resources/missing-resource-not-empty", Revision: rev20260728, handle: insteadOfError("resources/read", readsAsNothing),
		},
		{
			Name: "resource-uri-unchecked", Summary: "takes a text without a scheme for the name of a file", Breaks: "resources/uri-validated",
			handle: func(c *call, next func() object) object {
				if uri, given := c.params["uri"].(string); given && c.method == "resources/read" && !strings.Contains(uri, ":") {
					return c.readsAs("")
				}
				return next()
			},
		},
		{
			Name: "resource-cannot-unsubscribe", Summary: "fails every unsubscribe", Breaks: "resources/listed-can-be-subscribed",
			handle: on("resources/unsubscribe", func(c *call) object { return c.fail(codeInternalError, "Stuck") }),
		},
		{
			Name: "resource-update-unasked", Summary: "announces updates to a client that has not subscribed", Breaks: "resources/updates-only-if-subscribed",
			handle: before("resources/list", func(c *call) { updated(c, "note://welcome") }),
		},

		{
			Name: "resource-update-of-part", Summary: "announces an update of a part of a resource, as the client unsubscribes",
			handle: before("resources/unsubscribe", func(c *call) { updated(c, as[string](c.params["uri"])+"/part") }),
		},
		{
			Name: "resource-with-parts", Summary: "reads a resource as several contents, with other URIs and no types", Revision: rev20260728,
			handle: reading(dayPrefix, func(c *call) object {
				return c.cacheable(object{"contents": []object{{"uri": "urn:example:morning", "text": ""}, {"uri": "note://swatch", "mimeType": "image/png", "blob": swatchPNG}}})
			}),
		},
		{Name: "resource-empty", Summary: "has a resource without contents", Revision: rev20260728, handle: reading("urn:", readsAsNothing)},
		{
			Name: "resource-template-takes-all", Summary: "has a template that matches every URI", Revision: rev20260728,
			setup: func(s *Server) {
				s.templates = append(s.templates, object{"uriTemplate": "{+uri}", "name": "anything"})
			},
			handle: insteadOfError("resources/read", func(c *call) object { return c.readsAs("Anything.") }),
		},
		{
			Name: "resource-scheme-checked-first", Summary: "refuses a foreign scheme with -32602, and a missing resource of its own with -32002",
			handle: insteadOfError("resources/read", func(c *call) object {
				if strings.HasPrefix(as[string](c.params["uri"]), "note:") {
					return c.fail(codeResourceNotFound, "No such note")
				}
				return c.fail(codeInvalidParams, "Unknown scheme")
			}),
		},
		{
			Name: "resource-on-the-web", Summary: "lists a web address that only the client can fetch",
			setup: func(s *Server) {
				s.resources = append(s.resources, object{"uri": "https://notes.invalid/a", "name": "web"})
			},
			handle: reading("https:", func(c *call) object { return c.fail(codeResourceNotFound, "Fetch it yourself") }),
		},
		{
			Name: "resource-template-picky", Summary: "has nothing behind its template but what it suggests",
			handle: reading(dayPrefix+"1", func(c *call) object { return c.fail(codeResourceNotFound, "No such day") }),
		},
		{
			Name: "resource-templates-unserved", Summary: "has no resources/templates/list", Revision: rev20260728, Also: []string{"capabilities/declared-method-served"},
			setup: func(s *Server) { delete(s.methods, "resources/templates/list") },
		},
		{
			Name: "resource-backend-down", Summary: "cannot reach the store of its resources", NoVerdict: true, Revision: rev20260728, Also: []string{"resources/listed-can-be-read"},
			handle: reading("", func(c *call) object { return c.fail(codeInternalError, "The store is down") }),
		},
		{
			Name: "resource-template-needs-care", Summary: "has templates that not every way of filling in makes a URI of",
			setup: func(s *Server) {
				s.templates = append(s.templates, object{"uriTemplate": dayPrefix + "été/{day}", "name": "summer"}, object{"uriTemplate": "shelf://main:{url}", "name": "shelf"})
			},
			handle: reading("shelf:", func(c *call) object { return c.readsAs("Books.") }),
		},
		{
			Name: "resource-read-unserved", Summary: "lists only web addresses, and has no resources/read", Also: []string{missing},
			setup: func(s *Server) {
				s.resources = []object{{"uri": "https://notes.invalid/a", "name": "web"}}
				delete(s.methods, "resources/read")
			},
		},
		{Name: "resource-wants-input", Summary: "answers each read with input_required first", Revision: rev20260728, Also: []string{"mrtr/altered-state-refused"}, handle: wantsInputOnce("resources/read")},
	}
}
