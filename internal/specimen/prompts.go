package specimen

// SilenceWAV is a sound without samples.
const SilenceWAV = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA="

func installPrompts(s *Server) {
	s.Capabilities["prompts"] = object{"listChanged": true}
	s.Prompts = []object{
		{"name": "greet"},
		{"name": "review", "arguments": []object{{"name": "topic", "required": true}, {"name": "tone"}}},
		{"name": "gallery", "description": "Shows every type of content."},
	}
	s.Methods["prompts/list"] = Method{Capability: "prompts", Serve: func(c *Call) object { return c.page("prompts", s.Prompts) }}
	s.Methods["prompts/get"] = Method{Capability: "prompts", Serve: getPrompt}
}

func getPrompt(c *Call) object {
	prompt := Entry(c.Server.Prompts, "name", c.Params["name"])
	if prompt == nil {
		return c.Fail(CodeInvalidParams, "Unknown prompt")
	}
	for _, argument := range As[[]object](prompt["arguments"]) {
		name := As[string](argument["name"])
		if _, given := Dig(c.Params, "arguments", name).(string); !given && argument["required"] == true {
			return c.Fail(CodeInvalidParams, "The prompt needs "+name)
		}
	}
	if prompt["name"] == "gallery" {
		return c.Prompts(galleryBlocks(c.Revision)...)
	}
	return c.Prompts(TextBlock("Hello."))
}

// Prompts answers with a message for each block.
func (c *Call) Prompts(blocks ...object) object {
	messages := []object{}
	for i, block := range blocks {
		messages = append(messages, object{"role": []string{"user", "assistant"}[i%2], "content": block})
	}
	return c.Result(object{"messages": messages})
}

func galleryBlocks(revision string) []object {
	blocks := []object{
		TextBlock("Look at these."),
		{"type": "image", "mimeType": "image/png", "data": SwatchPNG},
		{"type": "resource", "resource": object{"uri": "note://welcome", "mimeType": "text/plain", "text": "Welcome."}},
		{"type": "resource", "resource": object{"uri": "note://swatch", "mimeType": "image/png", "blob": SwatchPNG}},
	}
	if revision >= Rev20250326 {
		blocks = append(blocks, object{"type": "audio", "mimeType": "audio/wav", "data": SilenceWAV})
	}
	if revision >= Rev20250618 {
		blocks = append(blocks, object{"type": "resource_link", "uri": DayPrefix + "monday", "name": "monday"})
	}
	return blocks
}
