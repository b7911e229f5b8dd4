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

// Event is one thing that happened on a connection. It does not change once it is recorded, but for [Event.Shrink].
type Event struct {
	Kind Kind
	Time time.Time
	// Revision is the one that the connection had agreed to, or else asked for.
	Revision spec.Revision
	// Excused is set after a Breach, and for exchanges that were throttled or wanted credentials.
	Excused bool
	// ByClient is set on a BodyEnd or Exit that the client brought about, and on Unanswered after a timeout.
	ByClient bool
	// Retried is set on the Status of a throttled try that is sent again. Only the trace shows it.
	Retried bool
	// Err is why an HTTP exchange failed, on its BodyEnd.
	Err error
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
	// Number tells it from the others in a trace.
	Number        int64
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
	// Proto is the response's version, such as "HTTP/1.1".
	Proto string
	// Reused is set where the network connection had carried an earlier request, and Closes where the response says or implies that it is the last.
	Reused, Closes bool
	// Compression is the content coding that the body came in, or "".
	Compression string
	// Denial is set where the response is about access or load, and not about what was sent.
	Denial Denial
	// Judged is set where the check that sent the request judges that denial itself.
	Judged bool
	// Optional is set where no check needs the request to be served, as for the DELETE that ends a session.
	Optional bool
}

// Denial is why a server did not look at a request.
type Denial string

// The denials.
const (
	Throttled       Denial = "throttled"       // 429, or a 503 from a rate limit, on the last try
	Unauthenticated Denial = "unauthenticated" // 401
	LacksScope      Denial = "lacks-scope"     // 403 with insufficient_scope
	Forbidden       Denial = "forbidden"       // any other 403
	// Unavailable is the part of Throttled that has the status 503. A sender may judge it alone.
	Unavailable Denial = "unavailable"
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

// WantsAnswer reports whether the event is a request that the server has to answer.
func (e *Event) WantsAnswer() bool {
	id := e.Message.ID()
	return e.Kind == Sent && (id.IsString() || id.IsNumber()) && !e.Message.IsResult() && !e.Message.IsError()
}

// StartsFrame is false for the later messages of a batch, which share the bytes of the first.
func (e *Event) StartsFrame() bool { return !e.Message.Batch.Exists() || e.Message.Path() == "[0]" }

// Item returns the tool, prompt or resource that the client's request names, or "". The event is that request, belongs to it, or is nil.
func (e *Event) Item() string {
	if e == nil {
		return ""
	}
	request := e.Request
	if e.Kind == Sent {
		request = e
	}
	if request == nil || spec.MethodNamed(request.Method()).ItemParam == "" {
		return ""
	}
	return request.Message.Params().Get(spec.MethodNamed(request.Method()).ItemParam).Text()
}

// Subject names what a finding on the event is about: its method and its item, as in "tools/call search".
// So a baseline that excuses one tool's result excuses neither the next tool nor this one's definition.
func (e *Event) Subject() string {
	if item := e.Item(); item != "" {
		return e.Method() + " " + item
	}
	return e.Method()
}
