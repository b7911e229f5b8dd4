package probe

import (
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// AnotherName is an Mcp-Name that matches no request.
const AnotherName = "conform-another-name"

// BadHeader marks a request whose headers differ from its body.
var BadHeader = harness.Breaking("a header that does not mirror the body")

// IsHeaderMismatch reports whether a reply is error -32020, one of the other codes, or a bare HTTP refusal.
func IsHeaderMismatch(reply *transcript.Reply, orCodes ...int) bool {
	if reply.IsError() {
		return reply.Code() == spec.CodeHeaderMismatch || slices.Contains(orCodes, reply.Code())
	}
	return reply.Answer == nil && reply.Status/100 == 4
}

const (
	// ToolUnderAnotherName is a subject that names no tool, since which one is probed depends on what is allowed.
	ToolUnderAnotherName = "another name in Mcp-Name of tools/call"
)

// IsServed reports success. For a request that takes a result, since some refusals come with status 200.
func IsServed(reply *transcript.Reply) bool {
	return reply != nil && reply.Status/100 == 2 && !reply.IsError() && (reply.IsResult() || !reply.Request.Message.IsRequest())
}

const (
	// HeaderLastEventID resumes a stream.
	HeaderLastEventID = "Last-Event-ID"

	// Grace is how long to wait for what a correct server need not send: the head of a quiet stream, or the end of one.
	Grace = 300 * time.Millisecond
)

// Head waits for the head of a response. It returns nil if none came in time.
func Head(c *harness.Conn, p *harness.Pending, timeout time.Duration) *transcript.Event {
	e := c.Await(func(e *transcript.Event) bool {
		return e.HTTP == p.Request.HTTP && (e.Kind == transcript.Status || e.Kind == transcript.BodyEnd)
	}, harness.UpTo(timeout))
	if e == nil || e.Kind != transcript.Status {
		return nil
	}
	return e
}

// IsTurnedAway waits for the status of a POST, and reports whether it is an error.
func IsTurnedAway(c *harness.Conn, post *harness.Pending, timeout time.Duration) bool {
	head := Head(c, post, timeout)
	return head != nil && head.HTTP.Status >= 400
}

// AnyRefusal is for a probe that may be refused with any status. A control has to show that the credentials are still good.
var AnyRefusal = harness.Judging(transcript.Unauthenticated)

// StartGet sends a GET. It returns nil if the server holds back the head, as some do until the first event.
// A round trip comes before the grace, so that a distant server is not taken for one of those.
func StartGet(c *harness.Conn, options ...harness.Option) *harness.Pending {
	get := c.HTTP(http.MethodGet, options...)
	c.Probe()
	if c.Await(func(e *transcript.Event) bool { return e.HTTP == get.Request.HTTP && e.Kind != transcript.Sent }, harness.UpTo(Grace)) == nil {
		return nil
	}
	return get
}

// Get is StartGet with the reply.
func Get(c *harness.Conn, options ...harness.Option) *transcript.Reply {
	if get := StartGet(c, options...); get != nil {
		return get.Await()
	}
	return nil
}
