package specimen

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	CallGreyPixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
	CallSilence   = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA=="

	callCountSteps = 3
	callCountPause = 5 * time.Millisecond
	// firstCountPause leaves a client the time to cancel.
	firstCountPause = 400 * time.Millisecond
)

func callTools() []Tool {
	text := object{"type": "string"}
	measure := CallDefinition("measure", "Counts the characters and words of a text.", true, object{"text": text}, "text")
	measure["outputSchema"] = CallObjectSchema(object{"characters": object{"type": "integer"}, "words": object{"type": "integer"}}, "characters", "words")
	return []Tool{
		{Definition: CallDefinition("echo", "Repeats a text.", true, object{"text": text}, "text"), Run: func(c *Call, arguments object) object {
			return c.ToolText(As[string](arguments["text"]))
		}},
		{Definition: CallDefinition("gallery", "Returns every kind of content.", true, object{}), Run: callGallery},
		{Definition: measure, Run: callMeasure},
		{Definition: CallDefinition("count", "Counts slowly, with progress and logs.", true, object{}), Run: CallCount},
		{Definition: CallDefinition("route", "Names a shard of a region.", true, object{
			"region": object{"type": "string", "x-mcp-header": "Region"},
			"shard":  object{"type": "integer", "x-mcp-header": "Shard"},
		}, "region"), Run: func(c *Call, arguments object) object {
			return c.ToolText(fmt.Sprint("Routed to ", arguments["region"], "."))
		}},
		{Definition: CallDefinition("remember", "Keeps a number for the session.", false, object{"number": object{"type": "number"}}, "number"),
			Run: func(c *Call, arguments object) object {
				c.Session.Values.Store(CallRemembered{}, arguments["number"])
				return c.ToolText("Kept.")
			}},
	}
}

type CallRemembered struct{}

func CallDefinition(name, description string, readOnly bool, properties object, required ...string) object {
	return object{
		"name": name, "description": description, "annotations": object{"readOnlyHint": readOnly},
		"inputSchema": CallObjectSchema(properties, required...),
	}
}

func CallObjectSchema(properties object, required ...string) object {
	schema := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func callGallery(c *Call, _ object) object {
	content := []object{TextBlock("One of each."), {"type": "image", "data": CallGreyPixel, "mimeType": "image/png"}}
	if c.Revision >= Rev20250326 {
		content = append(content, object{"type": "audio", "data": CallSilence, "mimeType": "audio/wav"})
	}
	if c.Revision >= Rev20250618 {
		content = append(content, object{"type": "resource_link", "uri": "note://welcome", "name": "welcome"})
	}
	if c.Server.declares("resources") || c.Server.variant.EmbedsWithoutResources {
		content = append(content,
			object{"type": "resource", "resource": object{"uri": "note://welcome", "mimeType": "text/plain", "text": "Welcome."}},
			object{"type": "resource", "resource": object{"uri": "note://pixel", "mimeType": "image/png", "blob": CallGreyPixel}})
	}
	return c.Result(object{"content": content})
}

func callMeasure(c *Call, arguments object) object {
	text := As[string](arguments["text"])
	measured := object{"characters": utf8.RuneCountInString(text), "words": len(strings.Fields(text))}
	return c.Result(object{"content": []object{TextBlock(string(Encode(measured)))}, "structuredContent": measured})
}

type hasCounted struct{}

func CallCount(c *Call, _ object) object {
	c.Log("debug", "Counting.")
	pause := callCountPause
	if _, again := c.Session.Values.LoadOrStore(hasCounted{}, true); !again && (c.Header == nil || !c.IsStateless()) {
		pause = firstCountPause
	}
	for step := range callCountSteps {
		c.Progress(step + 1)
		if !CallPause(c, pause) {
			return nil
		}
		pause = callCountPause
	}
	c.Log("warning", "Out of fingers.")
	return c.ToolText("Counted.")
}

// CallPause reports whether the time passed without the call being cancelled.
func CallPause(c *Call, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-c.Ctx.Done():
		return false
	}
}
