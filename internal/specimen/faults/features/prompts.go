package features

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// galleryShows replaces the content of the prompt that has every type.
func galleryShows(block object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if c.Method == "prompts/get" && c.Params["name"] == "gallery" && response["result"] != nil {
			return c.Prompts(block)
		}
		return response
	}
}

// forKnownPrompt answers in another way where a listed prompt would be refused.
func forKnownPrompt(serve func(*specimen.Call) object) specimen.Handler {
	return hook.InsteadOfError("prompts/get", func(c *specimen.Call) object {
		if specimen.Entry(c.Server.Prompts, "name", c.Params["name"]) == nil {
			return c.Fail(specimen.CodeInvalidParams, "Unknown prompt")
		}
		return serve(c)
	})
}

// refusesPrompt fails each prompts/get that the test picks.
func refusesPrompt(code int, picks func(*specimen.Call) bool) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if c.Method == "prompts/get" && picks(c) {
			return c.Fail(code, "Cannot fill in the prompt")
		}
		return next()
	}
}

func promptQuirks() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "prompt-listed-twice", Summary: "lists two prompts of one name", Breaks: "prompts/names-unique",
			Setup: func(s *specimen.Server) { s.Prompts = append(s.Prompts, object{"name": "greet"}) },
		},
		{
			Name: "prompt-unservable", Summary: "lists a prompt that it cannot serve", Breaks: "prompts/listed-can-be-got",
			Handle: refusesPrompt(specimen.CodeInternalError, func(c *specimen.Call) bool { return c.Params["name"] == "greet" }),
		},
		{
			Name: "prompt-argument-unchecked", Summary: "serves a prompt without its required argument", Breaks: "prompts/missing-argument-error",
			Handle: forKnownPrompt(func(c *specimen.Call) object { return c.Prompts(specimen.TextBlock("Review undefined.")) }),
		},
		{Name: "prompt-unknown-code", Summary: "refuses an unknown prompt with -32603", Breaks: "prompts/unknown-prompt-error", Handle: hook.Recode("prompts/get", specimen.CodeInternalError)},
		{
			Name: "prompt-image-bare-type", Summary: `gives an image the MIME type "png"`, Breaks: "prompts/media-type-valid",
			Handle: galleryShows(object{"type": "image", "mimeType": "png", "data": specimen.SwatchPNG}),
		},
		{
			Name: "prompt-audio-empty-type", Summary: "gives a sound an empty MIME type", Breaks: "prompts/media-type-valid",
			Handle: galleryShows(object{"type": "audio", "mimeType": "", "data": specimen.SilenceWAV}),
		},
		{
			Name: "prompt-resource-untyped", Summary: "embeds a resource without a MIME type", Breaks: "prompts/embedded-resource-type",
			Handle: galleryShows(object{"type": "resource", "resource": object{"uri": "note://welcome", "text": "Welcome."}}),
		},

		{
			Name: "prompt-type-with-parameters", Summary: "writes a MIME type in capitals and with parameters",
			Handle: galleryShows(object{"type": "audio", "mimeType": "Audio/L16; rate=8000", "data": "AAAA"}),
		},
		{
			Name: "prompt-picky", Summary: "refuses every value of an argument that a client could make up",
			Handle: refusesPrompt(specimen.CodeInvalidParams, func(c *specimen.Call) bool { return c.Params["name"] == "review" }),
		},
		{
			Name: "prompt-embeds-argument", Summary: "takes an argument for the URI, the data and the type of what it embeds",
			Handle: hook.EditResult("prompts/get", func(c *specimen.Call, result object) {
				if given := specimen.Dig(c.Params, "arguments", "topic"); given != nil {
					result["messages"] = []object{
						{"role": "user", "content": object{"type": "resource", "resource": object{"uri": specimen.As[string](given) + "/index", "mimeType": given, "text": ""}}},
						{"role": "user", "content": object{"type": "image", "mimeType": given, "data": given}},
					}
				}
			}),
		},
		{
			Name: "prompt-backend-down", Summary: "cannot reach the store of its prompts", NoVerdict: true, Also: []string{"prompts/listed-can-be-got"},
			Handle: refusesPrompt(specimen.CodeInternalError, func(c *specimen.Call) bool { return specimen.As[string](c.Params["name"]) != "" }),
		},
		{Name: "prompt-wants-input", Summary: "answers each prompt with input_required first", Revision: specimen.Rev20260728, Also: []string{"mrtr/altered-state-refused"}, Handle: wantsInputOnce("prompts/get")},
	}
}

func completionQuirks() []specimen.Quirk {
	suggestsMany := func(count int) specimen.Handler {
		return hook.EditResult("completion/complete", func(_ *specimen.Call, result object) {
			result["completion"] = object{"values": slices.Repeat([]string{"rivers"}, count), "total": 5000, "hasMore": true}
		})
	}
	answering := func(argumentIsGiven bool, serve func(*specimen.Call) object) specimen.Handler {
		return hook.InsteadOfError("completion/complete", func(c *specimen.Call) object {
			if (c.Params["argument"] != nil) == argumentIsGiven {
				return serve(c)
			}
			return c.Fail(specimen.CodeInvalidParams, "Invalid request")
		})
	}
	suggestsNothing := func(c *specimen.Call) object { return c.Suggests([]string{}) }
	fails := func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "Cannot complete") }
	return []specimen.Quirk{
		{Name: "completion-fails", Summary: "fails every completion", Breaks: "completion/listed-can-be-completed", Handle: hook.On("completion/complete", fails)},
		{Name: "completion-of-any-prompt", Summary: "completes for a prompt that does not exist", Breaks: "completion/unknown-prompt-error", Handle: answering(true, suggestsNothing)},
		{Name: "completion-unchecked", Summary: "completes without an argument", Breaks: "completion/input-validated", Handle: answering(false, suggestsNothing)},
		{Name: "completion-trips", Summary: "fails with -32603 where the argument is missing", Breaks: "completion/missing-argument-error", Handle: answering(false, fails)},
		{Name: "completion-101-values", Summary: "suggests 101 values", Breaks: "completion/at-most-100-values", Handle: suggestsMany(101)},

		{Name: "completion-100-of-many", Summary: "suggests 100 values out of thousands", Revision: specimen.Rev20260728, Handle: suggestsMany(100)},
		{
			Name: "completion-absent-in-2024", Summary: "has no completion, in the revision without a capability for it", Revision: specimen.Rev20241105,
			Setup: func(s *specimen.Server) { delete(s.Capabilities, "completions") },
		},
	}
}
