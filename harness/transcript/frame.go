package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

// Frame reads one frame from the server. It gives a Received event for each message in it,
// or else one Noise event. Each event is a copy of template.
func Frame(template Event) []*Event {
	template.Kind = Noise
	if len(bytes.TrimSpace(template.Raw)) == 0 {
		template.Flaw = Blank
		return []*Event{holding(template, Value{}, Value{})}
	}
	value, _ := Parse(template.Raw) // what does not parse is absent, and so no message
	if !looksLikeMessage(value) && !slices.ContainsFunc(value.Items(), looksLikeMessage) {
		template.Flaw = NotAMessage
		if value.IsArray() && value.Len() == 0 {
			template.Flaw = EmptyBatch
		}
		return []*Event{holding(template, value, Value{})}
	}
	template.Kind = Received
	return split(template, value)
}

// SentFrame gives the Sent events for a frame from the client: one for each message, and one for anything else.
func SentFrame(template Event) []*Event {
	template.Kind = Sent
	value, _ := Parse(template.Raw) // raw bytes are sent on purpose
	return split(template, value)
}

func split(template Event, value Value) []*Event {
	if !value.IsArray() || value.Len() == 0 {
		return []*Event{holding(template, value, Value{})}
	}
	events := make([]*Event, value.Len())
	for i, item := range value.Items() {
		events[i] = holding(template, item, value)
	}
	return events
}

func holding(event Event, value, batch Value) *Event {
	value.event, batch.event = &event, &event
	event.Message = Message{Value: value, Batch: batch}
	return &event
}

// looksLikeMessage tells a faulty message from other JSON, such as a structured log line.
func looksLikeMessage(value Value) bool {
	m := Message{Value: value}
	return m.Has("jsonrpc") || (m.Has("id") && (m.Has("result") || m.Has("error")))
}

// SyntaxError says where output that sets out as a JSON-RPC message stops being JSON. It returns "" for any other event, and for nil.
func (e *Event) SyntaxError() string {
	if e == nil || e.Kind != Noise || !bytes.HasPrefix(bytes.TrimSpace(e.Raw), []byte("{")) || !bytes.Contains(e.Raw, []byte(`"jsonrpc"`)) {
		return ""
	}
	_, err := jsontext.NewDecoder(bytes.NewBuffer(e.Raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)).ReadValue()
	fault, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if !isSyntax {
		return ""
	}
	return fmt.Sprintf("%v, at byte %d in %s", fault.Err, fault.ByteOffset, text.Clip(cmp.Or(string(fault.JSONPointer), "/"), 200))
}

// Shrink takes the input out of a request that is only kept to be referred to. Nothing else may be using the event.
func (e *Event) Shrink() {
	message, _ := e.Message.data.(map[string]any)
	params, _ := message["params"].(map[string]any)
	if params == nil || e.Message.Batch.Exists() {
		return
	}
	for _, input := range []string{"arguments", "inputResponses", "requestState"} {
		if _, given := params[input]; given {
			params[input] = "…"
		}
	}
	// The values share the old frame, so they are read anew.
	e.Raw, _ = text.JSON(message) // parsed JSON always encodes
	e.Message.Value, _ = Parse(e.Raw)
	e.Message.event = e
}
