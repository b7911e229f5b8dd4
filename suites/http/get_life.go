package http

import (
	"net/http"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var getLifeChecks = []*harness.Check{getReopens}

var getReopens = &harness.Check{
	ID:         "http/get-stream-reopens",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPListening,
	Also:       []spec.Section{"https://github.com/render-oss/render-mcp-server/issues/26"},
	Rule:       "A client may close its GET stream at any time, and its next GET again opens a stream or gets status 405. Cursor was reported to lose a server that refuses it.",
	Sends:      "A GET, which is closed, and then further GETs for up to 5 seconds.",
	Passes:     "One of them gets an event stream, or HTTP 405. A 409 is left to compat/get-stream-freed.",
	Fix:        "Free the session's stream when its connection closes, or let a new GET replace the old one.",
	Judges:     []*harness.Check{getFreed, getHeadPrompt, getStaysOpen, compressionHoldsNothing},
	Start:      harness.Own,
	Run: func(c *harness.Conn) {
		get := c.HTTP(http.MethodGet)
		c.Given(c.Probe()).To(harness.BeAResult()) // a distant server gets a round trip on top of the wait
		wait := c.Options().Timeout / 5
		head := probe.Head(c, get, wait)
		switch {
		case head == nil && !get.IsDone():
			c.For(getHeadPrompt).Fail(get.Request, "The GET had no status or headers after %s, while other requests were answered.", wait)
			return
		case head == nil || !isStandalone(head.HTTP):
			for _, j := range []harness.Judge{c.Judge, c.For(getFreed), c.For(getHeadPrompt), c.For(getStaysOpen)} {
				j.Skip("The server opens no GET stream.")
			}
			return
		}
		c.For(getHeadPrompt).Pass()
		if head.HTTP.Compression != "" {
			judgeCompressedGet(c, get)
		}
		ended := endsAtOnce(c, get)
		get.HangUp()
		again, head := probe.Reopen(c)
		judgeReopened(c, again, head)
		// One early end may be chance.
		if ended == nil {
			c.For(getStaysOpen).Pass()
		} else if head != nil && isStandalone(head.HTTP) {
			c.For(getStaysOpen).That(endsAtOnce(c, again) == nil, ended, "The server ended the GET stream at once, twice in a row, with no retry field to slow the client down.")
		}
	},
}

// endsAtOnce returns the end of a stream that the server closed with nothing to say, or nil.
func endsAtOnce(c *harness.Conn, get *harness.Pending) *transcript.Event {
	c.Probe()
	event := c.Await(func(e *transcript.Event) bool {
		return e.HTTP == get.Request.HTTP && (e.Kind == transcript.BodyEnd || e.Kind == transcript.Received || (e.SSE != nil && e.SSE.Retry != ""))
	}, harness.UpTo(10*time.Millisecond), harness.Optional())
	if event == nil || event.Kind != transcript.BodyEnd {
		return nil
	}
	return event
}

func judgeReopened(c *harness.Conn, get *harness.Pending, head *transcript.Event) {
	switch {
	case head == nil:
		c.Untested(reports.NotSeen, "No head came in answer to the second GET.")
	case isStandalone(head.HTTP), head.HTTP.Status == http.StatusMethodNotAllowed:
		c.Pass()
		c.For(getFreed).Pass()
	case head.HTTP.Status == http.StatusConflict && c.SessionID() == "":
		c.Untested(reports.Blocked, "The server has no sessions, and may have given its one stream to another client.")
	case probe.HasEndedSession(c):
		c.Untested(reports.NotSeen, "The server ended the session with its stream, as it may at any time.")
	case head.HTTP.Status == http.StatusConflict:
		// Nothing says how soon a server has to notice the close, and a proxy may never pass it on.
		reply := get.Await()
		c.Untested(reports.NotSeen, "The server takes the closed stream for open, and grants no second one: see %s.", getFreed.ID)
		c.For(getFreed).Fail(reply, "%s after the client had closed its GET stream, a new GET still got %s. The server, or a proxy in front of it, has not noticed the close.",
			probe.NoticeTime(c), reply)
	default:
		reply := get.Await()
		c.Fail(reply, "%s after the client had closed its GET stream, a new GET still got %s, which is neither an event stream nor 405.",
			probe.NoticeTime(c), reply)
	}
}

var getFreed = &harness.Check{
	ID:      "compat/get-stream-freed",
	Level:   spec.Advice,
	Section: section.HTTPListening,
	Rule:    "A server that grants one GET stream at a time frees it soon after the client has closed it. Until then, a client that reconnects gets no notifications.",
	Passes:  "The new GET no longer gets HTTP 409 after 5 seconds.",
	Fix:     "Let a new GET replace the old one. Or have the proxy pass the close on, and write a comment line every few seconds to notice it.",
}

var getHeadPrompt = &harness.Check{
	ID:      "compat/get-headers-at-once",
	Level:   spec.Advice,
	Section: "https://github.com/modelcontextprotocol/rust-sdk/pull/553",
	Also:    []spec.Section{section.HTTPListening},
	Rule:    "The GET stream sends its status and headers before it has an event. The Rust SDK's client was reported to block until they came.",
	Passes:  "They come within a fifth of the timeout.",
	Fix:     "Flush the headers when the stream opens. Behind a proxy that waits for the body, write a comment line too.",
}

var getStaysOpen = &harness.Check{
	ID:      "compat/get-stream-stays-open",
	Level:   spec.Advice,
	Section: "https://github.com/malloydata/malloyyo/pull/133",
	Also:    []spec.Section{section.HTTPListening},
	Rule:    "The GET stream does not end as soon as it opens. The TypeScript SDK's client was reported to ask again every second, for hours.",
	Passes:  "The stream stays open, brings a message, or has a retry field.",
	Fix:     "Keep the stream open. If you have nothing to send on it, answer GET with 405.",
}
