package fakeclient

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// The methods that a server may ask of a client.
const (
	Sampling    = "sampling/createMessage"
	Elicitation = "elicitation/create"
	Roots       = "roots/list"
)

// CapabilityOf gives the client capability behind each method.
var CapabilityOf = map[string]string{Sampling: "sampling", Elicitation: "elicitation", Roots: "roots"}

// Request is something that the server asks of the client: a request, or an entry of inputRequests.
type Request struct {
	Message transcript.Value
	Key     string // in inputRequests
}

// Method returns what is asked for.
func (a Request) Method() string { return a.Message.Get("method").Text() }

// Params returns the params member.
func (a Request) Params() transcript.Value { return a.Message.Get("params") }

// Mode returns an elicitation's mode, and "" for any other request.
func (a Request) Mode() string {
	mode := a.Params().Get("mode")
	switch {
	case a.Method() != Elicitation:
		return ""
	case mode.IsString():
		return mode.Text()
	}
	return "form"
}

// OffersTools reports whether it is sampling with tools.
func (a Request) OffersTools() bool {
	return a.Method() == Sampling && (a.Params().Get("tools").Len() > 0 || a.Params().Get("toolChoice").IsObject())
}

// WantsContext reports whether it is sampling that asks for the context of servers.
func (a Request) WantsContext() bool {
	return a.Method() == Sampling && slices.Contains([]string{"thisServer", "allServers"}, a.Params().Get("includeContext").Text())
}

// WantsTask reports whether the client is to answer with a task.
func (a Request) WantsTask() bool {
	return a.Method() != Roots && a.Params().Get("task").IsObject()
}

// IsWithin reports whether a client with these capabilities can answer.
func (a Request) IsWithin(client transcript.Value) bool {
	return a.HasFeatureIn(client) && (a.Mode() == "" || TakesElicitationMode(client, a.Mode())) &&
		(!a.OffersTools() || client.Get("sampling", "tools").IsObject())
}

// HasFeatureIn reports whether a client with these capabilities has the method at all.
func (a Request) HasFeatureIn(client transcript.Value) bool {
	feature, known := CapabilityOf[a.Method()]
	return known && client.Get(feature).IsObject()
}

// Repeats reports whether the request puts the same question as another, if perhaps in other words.
func (a Request) Repeats(other Request) bool {
	form := a.Params().Get("requestedSchema")
	return a.Method() == other.Method() && ((a.Key != "" && a.Key == other.Key) || a.Params().Equal(other.Params()) ||
		(form.Exists() && form.Equal(other.Params().Get("requestedSchema"))) || (a.Mode() == "url" && other.Mode() == "url"))
}

// TakesElicitationMode reads a capability that names no mode as form alone.
func TakesElicitationMode(client transcript.Value, mode string) bool {
	modes := client.Get("elicitation")
	return modes.Get(mode).IsObject() || (mode == "form" && modes.IsObject() && !modes.Get("url").Exists())
}

// RequestsIn returns what an event asks of the client, in the way that its revision provides for.
func RequestsIn(e *transcript.Event) (requests []Request) {
	switch {
	case e == nil || e.Kind != transcript.Received:
	case !e.Revision.IsStateless() && e.Message.IsRequest() && CapabilityOf[e.Method()] != "":
		requests = append(requests, Request{Message: e.Message.Value})
	case e.Revision.IsStateless() && e.IsAnswer() && (traffic.NeedsInput(e.Message) || e.Method() == taskrun.Get):
		for key, request := range e.Message.Result().Get("inputRequests").Members() {
			requests = append(requests, Request{request, key})
		}
	}
	return requests
}

// EachRequest makes a watcher of the requests for one method, or for all three with "". Its judge names the
// tool, prompt or resource that led to the request, where that is known.
func EachRequest(method string, see func(j harness.Judge, request Request, client transcript.Value)) func(*harness.Watch) func(*transcript.Event) {
	return func(w *harness.Watch) func(*transcript.Event) {
		var origins Origins
		return func(e *transcript.Event) {
			origins.Follow(e)
			for _, request := range RequestsIn(e) {
				if request.Method() == method || (method == "" && CapabilityOf[request.Method()] != "") {
					see(w.About(origins.Of(e)), request, w.ClientCapabilities(e))
				}
			}
		}
	}
}

// Origins holds the client's unanswered calls of tools, prompts and resources.
type Origins []*transcript.Event

// Follow takes the connection's next event.
func (o *Origins) Follow(e *transcript.Event) {
	switch {
	case e.Kind == transcript.Sent && e.Item() != "":
		*o = append(*o, e)
	case e.IsAnswer(), e.Kind == transcript.Unanswered:
		*o = slices.DeleteFunc(*o, func(open *transcript.Event) bool { return open == e.Request })
	}
}

// Of returns the tool, prompt or resource that led to an event, or "".
func (o Origins) Of(e *transcript.Event) string {
	switch {
	case e.Request != nil:
		return e.Item()
	case e.HTTP != nil && e.HTTP.Sent.Item() != "":
		return e.HTTP.Sent.Item()
	case len(o) == 1 && e.Method() != Roots: // servers ask for roots at any time
		return o[0].Item()
	}
	return ""
}

// IsBeyond reports whether the request uses anything that the client does not declare, even what it may ignore.
func (a Request) IsBeyond(client transcript.Value) bool {
	return !a.IsWithin(client) || (a.WantsContext() && !client.Get("sampling", "context").Exists()) || (a.WantsTask() && !client.Get("tasks").Exists())
}

// SamplingBlocks returns a message's blocks of one type, or all for "". Content is a block or an array of them.
func SamplingBlocks(message transcript.Value, kind string) []transcript.Value {
	blocks := message.Get("content").Items()
	if message.Get("content").IsObject() {
		blocks = []transcript.Value{message.Get("content")}
	}
	return slices.DeleteFunc(blocks, func(block transcript.Value) bool { return kind != "" && block.Get("type").Text() != kind })
}
