package specimen

import "slices"

// galleryShows replaces the content of the prompt that has every type.
func galleryShows(block object) quirkHandler {
	return func(c *call, next func() object) object {
		response := next()
		if c.method == "prompts/get" && c.params["name"] == "gallery" && response["result"] != nil {
			return c.prompts(block)
		}
		return response
	}
}

// forKnownPrompt answers in another way where a listed prompt would be refused.
func forKnownPrompt(serve func(*call) object) quirkHandler {
	return insteadOfError("prompts/get", func(c *call) object {
		if entry(c.server.prompts, "name", c.params["name"]) == nil {
			return c.fail(codeInvalidParams, "Unknown prompt")
		}
		return serve(c)
	})
}

// refusesPrompt fails each prompts/get that the test picks.
func refusesPrompt(code int, picks func(*call) bool) quirkHandler {
	return func(c *call, next func() object) object {
		if c.method == "prompts/get" && picks(c) {
			return c.fail(code, "Cannot fill in the prompt")
		}
		return next()
	}
}

func promptQuirks() []Quirk {
	return []Quirk{
		{
			Name: "prompt-listed-twice", Summary: "lists two prompts of one name", Breaks: "prompts/names-unique",
			setup: func(s *Server) { s.prompts = append(s.prompts, object{"name": "greet"}) },
		},
		{
			Name: "prompt-unservable", Summary: "lists a prompt that it cannot serve", Breaks: "prompts/listed-can-be-got",
			handle: refusesPrompt(codeInternalError, func(c *call) bool { return c.params["name"] == "greet" }),
		},
		{
			Name: "prompt-argument-unchecked", Summary: "serves a prompt without its required argument", Breaks: "prompts/missing-argument-error",
			handle: forKnownPrompt(func(c *call) object { return c.prompts(textBlock("Review undefined.")) }),
		},
		{Name: "prompt-unknown-code", Summary: "refuses an unknown prompt with -32603", Breaks: "prompts/unknown-prompt-error", handle: recode("prompts/get", codeInternalError)},
		{
			Name: "prompt-image-bare-type", Summary: `gives an image the MIME type "png"`, Breaks: "prompts/media-type-valid",
			handle: galleryShows(object{"type": "image", "mimeType": "png", "data": swatchPNG}),
		},
		{
			Name: "prompt-audio-empty-type", Summary: "gives a sound an empty MIME type", Breaks: "prompts/media-type-valid",
			handle: galleryShows(object{"type": "audio", "mimeType": "", "data": silenceWAV}),
		},
		{
			Name: "prompt-resource-untyped", Summary: "embeds a resource without a MIME type", Breaks: "prompts/embedded-resource-type",
			handle: galleryShows(object{"type": "resource", "resource": object{"uri": "note://welcome", "text": "Welcome."}}),
		},

		{
			Name: "prompt-type-with-parameters", Summary: "writes a MIME type in capitals and with parameters",
			handle: galleryShows(object{"type": "audio", "mimeType": "Audio/L16; rate=8000", "data": "AAAA"}),
		},
		{
			Name: "prompt-picky", Summary: "refuses every value of an argument that a client could make up",
			handle: refusesPrompt(codeInvalidParams, func(c *call) bool { return c.params["name"] == "review" }),
		},
		{
			Name: "prompt-embeds-argument", Summary: "takes an argument for the URI, the data and the type of what it embeds",
			handle: editResult("prompts/get", func(c *call, result object) {
				if given := dig(c.params, "arguments", "topic"); given != nil {
					result["messages"] = []object{
						{"role": "user", "content": object{"type": "resource", "resource": object{"uri": as[string](given) + "/index", "mimeType": given, "text": ""}}},
						{"role": "user", "content": object{"type": "image", "mimeType": given, "data": given}},
					}
				}
			}),
		},
		{
			Name: "prompt-backend-down", Summary: "cannot reach the store of its prompts", NoVerdict: true, Also: []string{"prompts/listed-can-be-got"},
			handle: refusesPrompt(codeInternalError, func(c *call) bool { return as[string](c.params["name"]) != "" }),
		},
		{Name: "prompt-wants-input", Summary: "answers each prompt with input_required first", Revision: rev20260728, Also: []string{"mrtr/altered-state-refused"}, handle: wantsInputOnce("prompts/get")},
	}
}

func completionQuirks() []Quirk {
	suggestsMany := func(count int) quirkHandler {
		return editResult("completion/complete", func(_ *call, result object) {
			result["completion"] = object{"values": slices.Repeat([]string{"rivers"}, count), "total": 5000, "hasMore": true}
		})
	}
	answering := func(argumentIsGiven bool, serve func(*call) object) quirkHandler {
		return insteadOfError("completion/complete", func(c *call) object {
			if (c.params["argument"] != nil) == argumentIsGiven {
				return serve(c)
			}
			return c.fail(codeInvalidParams, "Invalid request")
		})
	}
	suggestsNothing := func(c *call) object { return c.suggests([]string{}) }
	fails := func(c *call) object { return c.fail(codeInternalError, "Cannot complete") }
	return []Quirk{
		{Name: "completion-fails", Summary: "fails every completion", Breaks: "completion/listed-can-be-completed", handle: on("completion/complete", fails)},
		{Name: "completion-of-any-prompt", Summary: "completes for a prompt that does not exist", Breaks: "completion/unknown-prompt-error", handle: answering(true, suggestsNothing)},
		{Name: "completion-unchecked", Summary: "completes without an argument", Breaks: "completion/input-validated", handle: answering(false, suggestsNothing)},
		{Name: "completion-trips", Summary: "fails with -32603 where the argument is missing", Breaks: "completion/missing-argument-error", handle: answering(false, fails)},
		{Name: "completion-101-values", Summary: "suggests 101 values", Breaks: "completion/at-most-100-values", handle: suggestsMany(101)},

		{Name: "completion-100-of-many", Summary: "suggests 100 values out of thousands", Revision: rev20260728, handle: suggestsMany(100)},
		{
			Name: "completion-absent-in-2024", Summary: "has no completion, in the revision without a capability for it", Revision: rev20241105,
			setup: func(s *Server) { delete(s.capabilities, "completions") },
		},
	}
}
