package harness

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/methods"
	"github.com/mcp-conform/mcp-conform/internal/subject"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// The HTTP exchange waits out throttling and classifies a 401 or 403. This file draws the consequences, so that no check has to.

// RecordThrottling implements [link.Sink]. Only the trace shows a try that is repeated, and no timeout counts its time.
func (s *session) RecordThrottling(request link.Request, head link.Head, took, pause time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, try := time.Now(), *request.Exchange
	s.throttledFor, s.throttledUntil = s.throttledFor+took+pause, later(s.throttledUntil, now.Add(pause))
	head.Into(&try, request)
	s.engine.trace.write(s, &transcript.Event{
		Kind: transcript.Status, Time: now, Revision: s.revision, HTTP: &try, Excused: true,
		Note: fmt.Sprintf("the request is sent again after %s", pause.Round(time.Millisecond)),
	})
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// endsScenario reports whether nothing more can be learnt after a response. A plain 403 may concern one request alone.
func endsScenario(x *transcript.Exchange) bool {
	return x.Denial != "" && x.Denial != transcript.Forbidden && !x.Judged
}

// stopIfDenied stops the scenario if something that it sent was throttled to the last, or lacked credentials.
func (a *attempt) stopIfDenied() {
	head := a.denied.Load()
	if head == nil {
		return
	}
	x := head.HTTP
	if x.Denial == transcript.Throttled && (x.Sent.Method() == "initialize" || (a.server.Transport == spec.SSE && x.Method == http.MethodGet)) {
		a.rivalled = true
	}
	a.stop(a.denial(head))
}

// denial explains the head of a response that has a Denial.
func (a *attempt) denial(head *transcript.Event) halt {
	x := head.HTTP
	reply := &Reply{Request: x.Sent, Status: x.Status, Header: x.Header, head: head}
	h, what := halt{cause: reports.Unauthorized, at: reply}, reply.subject()
	switch method := x.Sent.Method(); {
	case x.Status == http.StatusServiceUnavailable:
		h.cause, h.reason = reports.Throttled, fmt.Sprintf("The server turned %s away with HTTP 503: it is down, or limits the rate of requests.", what)
	case x.Denial == transcript.Throttled:
		h.cause, h.reason = reports.Throttled, fmt.Sprintf("The server kept throttling %s with HTTP %d.", what, x.Status)
	case x.Denial == transcript.LacksScope:
		h.reason = fmt.Sprintf("The server wants a token with more scope for %s.", what)
	case x.Denial == transcript.Unauthenticated && a.engine.hasCredentials():
		h.reason = fmt.Sprintf("The server wants other credentials for %s.", what)
	case x.Denial == transcript.Unauthenticated:
		h.reason = fmt.Sprintf("The server wants credentials for %s. %s", what, passCredentials)
	default:
		h.reason = fmt.Sprintf("The credentials do not allow %s.", cmp.Or(subject.OfRequest(x.Sent), what))
		// A gateway may forbid single items, or what it does not know. Without the basics, too little is left to judge.
		if !methods.IsFeatureList(method) && !slices.Contains([]string{"initialize", "notifications/initialized", "ping", "server/discover"}, method) {
			h.cause = reports.Blocked
		}
	}
	return h
}

// deniedHead returns the head of the response that a witness is part of, if that is a denial which its check did not ask to judge.
func deniedHead(at Witness) *transcript.Event {
	var event *transcript.Event
	switch at := at.(type) {
	case *Reply:
		event = at.head
	case *transcript.Event:
		event = at
	case transcript.Value:
		event = at.Event()
	}
	fromServer := event != nil && (event.Kind == transcript.Status || event.Kind == transcript.Received || event.Kind == transcript.Noise)
	if !fromServer || event.HTTP == nil || event.HTTP.Denial == "" || event.HTTP.Judged {
		return nil
	}
	return event
}
