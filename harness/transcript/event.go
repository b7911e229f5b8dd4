// Package transcript describes what happens on a connection, as a series of events.
package transcript

import (
	"mime"
	"net/http"
	"time"

	"github.com/mcp-conform/mcp-conform/spec"
)

// Kind is what happened.
type Kind string

// The kinds of event.
const (
	Sent       Kind = "sent"       // the client sent a message, raw bytes, or a bare HTTP request
	Status     Kind = "status"     // an HTTP status and headers arrived
	Received   Kind = "received"   // the server sent a message
	Noise      Kind = "noise"      // the server sent something that is no message; Flaw says what
	BodyEnd    Kind = "body-end"   // an HTTP response ended, or the request failed; Note says why, unless the server ended it in good order
	Stderr     Kind = "stderr"     // the process wrote to its standard error
	Exit       Kind = "exit"       // the process ended; Note says how
	Breach     Kind = "breach"     // the client is about to break one of its own rules; Note says which
	Unanswered Kind = "unanswered" // the client gave up on Request; Note says why
	Closed     Kind = "closed"     // the last event of every connection
)

// Flaw is what keeps some output from being a well-framed message.
type Flaw string

// The flaws.
const (
	NotAMessage  Flaw = "not-a-message" // text, or JSON that is not JSON-RPC
	Blank        Flaw = "blank"         // an empty line, or an SSE event without data
	Misframed    Flaw = "misframed"     // a message spread over lines, sharing one, or not ended by a newline
	EmptyBatch   Flaw = "empty-batch"   // []
	OtherEvent   Flaw = "other-event"   // an SSE event whose type is not "message"
	Unterminated Flaw = "unterminated"  // an SSE event whose blank line is overdue
	EndedLate    Flaw = "ended-late"    // the rest of such an event, up to its blank line
	NeverEnded   Flaw = "never-ended"   // an SSE event without a blank line, or a line on stdout that stops halfway
)

// Pairing is how a response relates to the client's requests.
type Pairing string

// The pairings.
const (
	Matched   Pairing = "matched"   // it answers Request, with the same id
	WrongID   Pairing = "wrong-id"  // it plainly answers Request, but with another id or none
	Duplicate Pairing = "duplicate" // Request was answered already
	Unasked   Pairing = "unasked"   // it answers no request; Request, if set, is the notification or raw frame that drew it
)

// Event is one thing that happened on a connection. It does not change once it is recorded.
type Event struct {
	Kind Kind
	Time time.Time
	// Revision is the one that the connection had agreed to, or else asked for.
	Revision spec.Revision
	// Excused is set after a Breach, and for exchanges that were throttled or wanted credentials.
	Excused bool
	// ByClient is set on a BodyEnd or Exit that the client brought about, and on Unanswered after a timeout.
	ByClient bool
	// MayBeContent is set on Noise that came while a resource, a prompt or a tool's result was due.
	MayBeContent bool
	Note         string
	Flaw         Flaw
	// Raw is the frame as it crossed the wire. The messages of a batch share it.
	// On Unanswered, it is the end of what a process wrote to its standard error.
	Raw []byte
	// Message is set on Received, and on Sent where Raw is a message. On Noise it holds any JSON that came.
	Message Message
	// Request is the Sent event that a response, or Unanswered, belongs to.
	Request *Event
	Pairing Pairing
	// HTTP is the exchange that the event is part of, and SSE the fields of its server-sent event.
	HTTP *Exchange
	SSE  *SSE
}

// Exchange is an HTTP request and the head of its response.
type Exchange struct {
	Method        string
	URL           string
	RequestHeader http.Header
	// Sent is the event of the request; for a batch, that of its first message.
	Sent *Event
	// The rest is set from the Status event on.
	Status    int
	Header    http.Header
	Redirects []string // where the request was sent on to, within the origin
	// TurnedIntoGET is the status of the redirect, if any, that made a GET of the request.
	TurnedIntoGET int
	// Compression is the content coding that the body came in, or "".
	Compression string
	// Denial is set where the response is about access or load, and not about what was sent.
	Denial Denial
	// Judged is set where the check that sent the request judges that denial itself.
	Judged bool
}

// Denial is why a server did not look at a request.
type Denial string

// The denials.
const (
	Throttled       Denial = "throttled"       // 429, or a 503 from a rate limit, on the last try
	Unauthenticated Denial = "unauthenticated" // 401
	LacksScope      Denial = "lacks-scope"     // 403 with insufficient_scope
	Forbidden       Denial = "forbidden"       // any other 403
)

// MediaType returns the response's Content-Type in lower case and without parameters.
func (x *Exchange) MediaType() string {
	mediaType, _, _ := mime.ParseMediaType(x.Header.Get("Content-Type")) // a bad parameter still yields the type
	return mediaType
}

// IsStream reports whether the response is a stream of server-sent events.
func (x *Exchange) IsStream() bool { return x.MediaType() == "text/event-stream" }

// SSE holds the fields that a server-sent event spelt out. Nothing is carried over from earlier events.
type SSE struct {
	Type    string `json:"type,omitempty"`
	ID      string `json:"id,omitempty"`
	Retry   string `json:"retry,omitempty"`
	HasData bool   `json:"hasData"`
}

// Message is a JSON-RPC message, well-formed or not.
type Message struct {
	Value
	// Batch is the array that the message came in, if any.
	Batch Value
}

// Method returns the method of a request or notification.
func (m Message) Method() string {
	object, _ := m.data.(map[string]any)
	method, _ := object["method"].(string)
	return method
}

// ID returns the id member.
func (m Message) ID() Value { return m.Get("id") }

// Params returns the params member.
func (m Message) Params() Value { return m.Get("params") }

// Result returns the result member.
func (m Message) Result() Value { return m.Get("result") }

// Err returns the error member.
func (m Message) Err() Value { return m.Get("error") }

// IsResponse reports whether the message has a result or an error, or else no method.
func (m Message) IsResponse() bool {
	return m.IsObject() && (m.has("result") || m.has("error") || !m.has("method"))
}

// IsRequest reports whether the message has a method and an id, even a null one.
func (m Message) IsRequest() bool { return !m.IsResponse() && m.has("method") && m.has("id") }

// IsNotification reports whether the message has a method and no id.
func (m Message) IsNotification() bool { return !m.IsResponse() && m.has("method") && !m.has("id") }

// IsError reports whether the message has an error other than null.
func (m Message) IsError() bool { return m.has("error") && !m.Err().IsNull() }

// IsResult reports whether the message has a result and no error other than null.
func (m Message) IsResult() bool { return m.has("result") && !m.IsError() }

func (m Message) has(key string) bool {
	object, _ := m.data.(map[string]any)
	_, found := object[key]
	return found
}

// Method returns the method that the event is about: its message's own, or that of the request which it answers.
func (e *Event) Method() string {
	if e.Request != nil {
		return e.Request.Message.Method()
	}
	return e.Message.Method()
}

// IsAnswer reports whether the event is the server's first response to a request.
func (e *Event) IsAnswer() bool { return e.Pairing == Matched || e.Pairing == WrongID }

// ResultOf returns the result, if the event is a successful answer to the method.
func (e *Event) ResultOf(method string) (Value, bool) {
	if !e.IsAnswer() || !e.Message.IsResult() || e.Method() != method {
		return Value{}, false
	}
	return e.Message.Result(), true
}

// Notification returns the params, if the event is a notification of the method from the server.
func (e *Event) Notification(method string) (Value, bool) {
	if e.Kind != Received || e.Message.Method() != method || e.Message.IsResponse() {
		return Value{}, false
	}
	return e.Message.Params(), true
}
