package transcript

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/mcp-conform/mcp-conform/reports"
)

// Reply is all that came of sending something.
type Reply struct {
	// Message is the JSON-RPC response. It is absent where none came.
	Message
	// Request is the Sent event, and Answer the event of the response or nil.
	Request, Answer *Event
	// Head is the Status event, or nil. Status and Header are zero on stdio, and where no HTTP response came.
	Head   *Event
	Status int
	Header http.Header
	// Body is an HTTP body that is not a stream, or nil. Its Message holds any JSON.
	Body *Event
	// Unanswered is the event that says why no response came, or nil.
	Unanswered *Event
	// Loss is set where the wait did not end in good order.
	Loss Loss
}

// Loss is how a reply was lost.
type Loss int

// The losses.
const (
	NotLost      Loss = iota
	TimedOut          // nothing came in time
	Disconnected      // the process ended, or the connection broke
)

// ReplyAt returns the reply that consists of a Status event alone.
func ReplyAt(head *Event) *Reply {
	return &Reply{Request: head.HTTP.Sent, Head: head, Status: head.HTTP.Status, Header: head.HTTP.Header}
}

// Code returns the JSON-RPC error code, or 0. One in quotes counts too, so that its type is a single finding.
func (r *Reply) Code() int {
	code := r.Err().Get("code")
	quoted, _ := strconv.Atoi(code.Text()) // 0 for anything else
	return int(code.Float()) + quoted
}

// IsRefusal reports whether the server said no: with a JSON-RPC error, or an HTTP status from 400 to 499.
func (r *Reply) IsRefusal() bool { return r.IsError() || r.Status/100 == 4 }

// IsLost reports whether the wait ended in a timeout, an exit or a broken connection.
func (r *Reply) IsLost() bool { return r.Loss != NotLost }

// String says what came, as the object of a sentence.
func (r *Reply) String() string {
	var what string
	switch {
	case r.IsError():
		what = fmt.Sprintf("error %s (%s)", r.Err().Get("code"), r.Err().Get("message"))
		if !r.Err().IsObject() {
			what = "the error " + r.Err().String()
		}
	case r.IsResult():
		what = "the result " + r.Result().String()
	case r.Answer != nil:
		what = "a response with neither result nor error"
	case r.IsLost():
		return "no answer: " + r.Unanswered.Note
	case r.Status == 0:
		return "nothing"
	case r.Body != nil:
		return fmt.Sprintf("HTTP %d with the body %q", r.Status, r.Body.Excerpt(80))
	case r.Unanswered != nil:
		return fmt.Sprintf("HTTP %d without a JSON-RPC response", r.Status)
	default:
		return fmt.Sprintf("HTTP %d", r.Status)
	}
	if r.Status != 0 && r.Status/100 != 2 {
		return fmt.Sprintf("HTTP %d with %s", r.Status, what)
	}
	return what
}

// Evidence shows the request and what came of it.
func (r *Reply) Evidence() []reports.Evidence {
	for _, event := range []*Event{r.Answer, r.Body} {
		if event != nil {
			return event.Evidence()
		}
	}
	evidence := r.Request.Evidence()
	if r.Head != nil {
		evidence = r.Head.Evidence()
	}
	if r.IsLost() {
		evidence = append(evidence, r.Unanswered.Evidence()[1:]...) // which starts with the request too
	}
	return evidence
}

// What names what was sent.
func (r *Reply) What() string {
	switch {
	case r.Request.Message.Method() != "":
		return r.Request.Message.Method()
	case r.Request.HTTP != nil:
		return "the " + r.Request.HTTP.Method
	}
	return "the frame"
}

// DenialIn returns the head of the response that a reply, event or value is part of, if that is a denial which its check did not ask to judge.
func DenialIn(part any) *Event {
	var event *Event
	switch part := part.(type) {
	case *Reply:
		event = part.Head
	case *Event:
		event = part
	case Value:
		event = part.Event()
	}
	fromServer := event != nil && (event.Kind == Status || event.Kind == Received || event.Kind == Noise)
	if !fromServer || event.HTTP == nil || event.HTTP.Denial == "" || event.HTTP.Judged {
		return nil
	}
	return event
}
