package replay

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// A recording does not say when its client gave up on a request. This file works out what the server has left unanswered.

const (
	// maxAbandoned is for how many cancelled requests a late answer is still recognised.
	maxAbandoned = 256
	// maxAwaited bounds the open requests of a connection.
	maxAwaited = 10_000
)

// record is add for a recording.
func (c *connection) record(e *transcript.Event) {
	if e.Kind == transcript.Sent && e.Method() != "" && !c.hasGap && c.hasUnknownRevision() {
		c.judge.gap("the connection goes on in a revision that mcp-conform does not know")
		c.lose()
	}
	c.add(e, false)
	switch {
	case c.hasGap:
	case e.IsAnswer() && e.Message.IsResult() && isFuture(e):
		c.judge.gap("the connection speaks a revision that takes a newer mcp-conform")
		c.lose()
	case e.IsAnswer() && c.isOfOtherEra(e.Request) && isNoProbe(e.Request) && e.Message.Result().Get("resultType").Exists():
		c.judge.gap("a stream of HTTP+SSE speaks the stateless era, which does not have that transport")
		c.lose()
	case e.Kind == transcript.Sent && e.Message.IsRequest() && c.isOfOtherEra(e):
		c.abandon(e)
	case isCancellation(e):
		c.abandon(c.request(e.Message.Params().Get("requestId")))
	case e.Kind == transcript.Sent && len(c.conversation.Open()) > maxAwaited:
		c.judge.gap("a connection has more than %d open requests", maxAwaited)
		c.lose()
	case e.Kind == transcript.Received && e.Message.IsRequest() && e.Method() != "ping":
		c.asked = e.Time
	case e.Kind == transcript.Exit && !e.ByClient:
		c.giveUp(c.awaited(), e.Time, e.Note)
	}
}

func isCancellation(e *transcript.Event) bool {
	return e.Kind == transcript.Sent && e.Method() == "notifications/cancelled"
}

// isOfOtherEra reports whether a request tries the stateless era on a stream of HTTP+SSE, where the server may ignore it.
func (c *connection) isOfOtherEra(request *transcript.Event) bool {
	return c.transport == spec.SSE && isStateless(request)
}

// request returns the open request with an id, or nil.
func (c *connection) request(id transcript.Value) *transcript.Event {
	for _, request := range c.conversation.Open() {
		if request.Message.ID().Equal(id) {
			return request
		}
	}
	return nil
}

// awaited lists the open requests that the client still wants an answer to.
func (c *connection) awaited() []*transcript.Event {
	return slices.DeleteFunc(slices.Clone(c.conversation.Open()), func(request *transcript.Event) bool {
		return request.Method() == "subscriptions/listen" || slices.Contains(c.abandoned, request)
	})
}

// abandon takes a request, or nil, whose answer may or may not come.
func (c *connection) abandon(request *transcript.Event) {
	if request == nil || slices.Contains(c.abandoned, request) {
		return
	}
	if c.watchers != nil { // or they have yet to see it
		shrink(request)
	}
	if c.abandoned = append(c.abandoned, request); len(c.abandoned) > maxAbandoned {
		c.conversation.Forget(c.abandoned[0])
		c.abandoned = slices.Delete(c.abandoned, 0, 1)
	}
}

func (c *connection) giveUp(requests []*transcript.Event, at time.Time, why string) {
	for _, request := range requests {
		c.add(&transcript.Event{Kind: transcript.Unanswered, Time: at, Request: request, HTTP: request.HTTP, Note: why}, false)
		c.abandon(request)
	}
}

// timeOut takes requests that the client has stopped waiting for. Only one that it has waited long for is the server's fault.
func (c *connection) timeOut(requests []*transcript.Event, at time.Time) {
	if len(requests) == 0 {
		return
	}
	awaited := c.awaited()
	slow := slices.IndexFunc(awaited, func(request *transcript.Event) bool { return spec.MethodNamed(request.Method()).MayTakeLong })
	for _, request := range requests {
		// Only a ping has to be answered promptly. Any other request may wait for the user, or for its turn behind a tool.
		mayWait := request.Method() != "ping" && (c.asked.After(request.Time) || (slow >= 0 && awaited[slow].Time.Before(request.Time)))
		if waited := at.Sub(request.Time); waited >= c.judge.Settings.Timeout && !mayWait {
			note := fmt.Sprintf("nothing came within %s", waited.Round(time.Millisecond))
			c.add(&transcript.Event{Kind: transcript.Unanswered, Time: at, Request: request, HTTP: request.HTTP, ByClient: true, Note: note}, false)
		}
		c.abandon(request)
	}
}

// endExchange accounts for the requests that an HTTP response has ended without answering.
func (s *session) endExchange(end *transcript.Event, mayResume bool) {
	x, requests := end.HTTP, s.awaited()
	isOnlyStream := s.transport == spec.SSE && x.Method == http.MethodGet
	if !isOnlyStream {
		requests = slices.DeleteFunc(requests, func(request *transcript.Event) bool { return request.HTTP != x })
	}
	switch status := x.Status; {
	case s.hasGap, s.transport == spec.SSE && !isOnlyStream && status/100 == 2:
	case end.ByClient, s.deleted:
		s.timeOut(requests, end.Time)
	case status != 0 && status/100 != 2 && status != http.StatusInternalServerError:
		// A redirect, a refusal, or a gateway's error: the request never got to the protocol, and may come again.
		for _, request := range requests {
			s.conversation.Forget(request)
		}
	case mayResume && !isOnlyStream && !s.conversation.Revision.IsStateless():
		for _, request := range requests {
			s.abandon(request)
		}
	case isOnlyStream:
		s.giveUp(requests, end.Time, cmp.Or(end.Note, "the server closed the event stream"))
	default:
		why := cmp.Or(end.Note, fmt.Sprintf("the HTTP response, with status %d, held no JSON-RPC response", status))
		if s.key == "" || !x.IsStream() {
			s.giveUp(requests, end.Time, why)
			return
		}
		// A server may end a stream because the session has expired, which only the next status shows.
		for _, request := range requests {
			s.abandon(request)
		}
		s.unlessExpired = append(s.unlessExpired, func() { s.giveUp(requests, end.Time, why) })
	}
}

// settleStreams judges the streams that ended without an answer, once it is known whether the session had expired.
func (c *connection) settleStreams(hasExpired bool) {
	for _, giveUp := range c.unlessExpired {
		if !hasExpired {
			giveUp()
		}
	}
	c.unlessExpired = nil
}

// hasUnknownRevision reports whether the handshake has agreed to one. A client that then only leaves is still judged.
func (c *connection) hasUnknownRevision() bool {
	if c.opening == nil || c.opening.Method() != "initialize" {
		return false
	}
	agreed := c.opening.Message.Result().Get("protocolVersion")
	return agreed.IsString() && !slices.Contains(spec.Handshake(), spec.Revision(agreed.Text()))
}

// isFuture reports whether a result agrees to a date after the last known revision.
func isFuture(answer *transcript.Event) bool {
	version := versionOf(answer.Request)
	if answer.Method() == "initialize" {
		version = spec.Revision(answer.Message.Result().Get("protocolVersion").Text())
	} else if answer.Method() == "server/discover" {
		return false // it only says what there is
	}
	if version <= slices.Max(spec.Revisions()) {
		return false
	}
	_, err := time.Parse(time.DateOnly, string(version))
	return err == nil
}
