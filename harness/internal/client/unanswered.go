package client

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// giveUp records why no response came, under the lock.
func (p *Pending) giveUp(reply *transcript.Reply, inTime bool, timeout time.Duration) {
	c, d, state := p.conn, p.delivery, p.conn.transport.State()
	event := &transcript.Event{Kind: transcript.Unanswered, Request: p.Request, HTTP: p.Request.HTTP, Raw: []byte(c.Stderr())}
	reply.Loss = transcript.Disconnected
	switch {
	case !inTime:
		reply.Loss, event.ByClient, event.Note = transcript.TimedOut, true, fmt.Sprintf("nothing came within %s", timeout.Round(time.Millisecond))
		p.noteHang(false)
	case event.HTTP == nil:
		event.Note = state.Ended.Note
	case d.End != nil && d.End.Note != "":
		event.Note, event.Err = d.End.Note, d.End.Err
	case state.Ended != nil && (d.Head == nil || reply.Status/100 == 2):
		event.Note = "the server closed the event stream"
	default:
		reply.Loss, event.Note = transcript.NotLost, fmt.Sprintf("the HTTP response, with status %d, held no JSON-RPC response", reply.Status)
	}
	// A session that is about to end gives empty streams before it gives 404.
	mayBeEnding := p.wantsAnswer && reply.Status == http.StatusOK && d.Head.HTTP.IsStream() && state.SessionID != ""
	if reply.IsLost() || mayBeEnding || (reply.Status/100 == 5 && d.Head.HTTP.Denial == "") {
		c.notReusable = true
		c.owner.Signs.Add(Unstable)
	}
	// How large a request may be is the server's to say, so the watchers do not hear of a 413.
	if p.wantsAnswer && reply.Status != http.StatusRequestEntityTooLarge {
		event.Note += p.circumstances(!inTime)
		c.record(event)
	}
	if p.wantsAnswer || reply.IsLost() {
		reply.Unanswered = event
	}
}

// circumstances lists what is unusual about a request that went unanswered, since the cause is often among it.
func (p *Pending) circumstances(timedOut bool) string {
	state, head := &p.conn.conversation, p.delivery.Head
	var facts []string
	if state.Handshake != nil && !state.Initialized && p.Request.Method() != "initialize" {
		facts = append(facts, "it was sent before notifications/initialized")
	}
	if earlier := state.SlowRequestBefore(p.Request); earlier != nil && timedOut {
		facts = append(facts, "it was sent after "+earlier.Subject()+", which had no answer either")
	}
	if bytes.ContainsFunc(p.Request.Raw, func(r rune) bool { return r > unicode.MaxASCII }) {
		facts = append(facts, "it held non-ASCII text")
	}
	if head != nil && head.HTTP.Compression != "" && timedOut {
		facts = append(facts, "the response uses "+text.Clip(head.HTTP.Compression, 20)+" compression, which holds events back unless it is flushed")
	}
	if head != nil && head.HTTP.Method == http.MethodPost && !head.HTTP.IsStream() && p.delivery.End == nil && timedOut {
		facts = append(facts, fmt.Sprintf("the response began with HTTP %d, and its body never ended", head.HTTP.Status))
	}
	if head == nil && timedOut && p.conn.transport.State().OpenGets > 0 && !spec.MethodNamed(p.Request.Method()).MayTakeLong {
		facts = append(facts, "a GET stream was open, which blocks a server that takes one request at a time")
	}
	if fault := p.delivery.Body.SyntaxError(); fault != "" {
		facts = append(facts, "what came is not valid JSON: "+fault)
	}
	if facts == nil {
		return ""
	}
	return " (" + strings.Join(facts, "; ") + ")"
}
