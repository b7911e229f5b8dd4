package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/subject"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const resumptions = 100

var errFlooded = link.LimitError{What: "thousands of other messages in place of an answer until the time was up", Flags: "--timeout"}

// Pending is something sent, whose reply has not been waited for.
type Pending struct {
	// Request is the Sent event. Over HTTP, its exchange is that of all the events of the response.
	Request *transcript.Event

	conn        *Conn
	session     *session
	outgoing    *outgoing
	wantsAnswer bool
	exchange    *Pending // itself, or the first of its batch
	reply       *Reply

	// The session's lock guards the rest.
	answer, head, body, end *transcript.Event
	resumption              resumption
	hangUp                  context.CancelFunc
}

// isSettled reports whether nothing more is to be waited for. The lock is held.
func (p *Pending) isSettled() bool {
	s, x := p.session, p.exchange
	switch {
	case p.answer != nil && (s.transport != spec.SSE || x.head != nil), s.ended != nil, s.overflow != nil:
		return true
	case s.transport == spec.Stdio:
		return !p.wantsAnswer
	case !p.wantsAnswer:
		return x.end != nil || (x.head != nil && x.head.HTTP.IsStream())
	case s.transport == spec.SSE:
		return x.end != nil && (x.head == nil || x.head.HTTP.Status/100 != 2)
	}
	// An endpoint event in answer to a POST is the sign of an HTTP+SSE server.
	return x.end != nil || (x.body != nil && x.body.Flaw == transcript.OtherEvent)
}

// Await waits for the reply, and resumes a stream that the server closed.
// Where the reply says nothing about the server's conformance, it stops the scenario.
func (p *Pending) Await() *Reply {
	if p.reply == nil {
		p.reply = p.outlastSession(p.wait())
		a := p.conn.attempt
		a.rivalled = a.rivalled || p.conn.mayBeLockedOut(p.reply, p.outgoing)
	}
	return p.reply
}

// Follow is for a request that may lawfully take long, such as a tool call. It shows until each event
// from the request on, and stops when that returns true or the run's timeout has passed. It reports
// whether [Pending.Await] has its reply by then. Running out of time is no finding, and no reason to
// try the scenario again. until must not use the connection.
func (p *Pending) Follow(until func(*transcript.Event) bool) (settled bool) {
	s, stopped, seen := p.session, false, 0
	s.locked(func() { seen = s.window.dropped + slices.Index(s.window.events, p.Request) + 1 })
	done := func() bool {
		for seen = max(seen, s.window.dropped); !stopped && seen-s.window.dropped < len(s.window.events); seen++ {
			stopped = until(s.window.events[seen-s.window.dropped])
		}
		settled = p.isSettled()
		return settled || stopped
	}
	p.waitResuming(s.engine.options.Timeout, done)
	return settled
}

// waitResuming waits until done, and resumes the request's stream each time that the server closes it.
func (p *Pending) waitResuming(patience time.Duration, done func() bool) (inTime bool) {
	s := p.session
	d := s.deadlineIn(patience)
	inTime = p.conn.attempt.waitUntil(s, d, done)
	for i := 0; inTime && i < resumptions && p.resume(s.timeLeft(d)); i++ {
		inTime = p.conn.attempt.waitUntil(s, d, done)
	}
	if !inTime && s.process != nil {
		s.process.ReportStall(patience)
	}
	p.conn.attempt.stopIfCutShort()
	return inTime
}

func (p *Pending) wait() *Reply {
	s, a := p.session, p.conn.attempt
	patience := cmp.Or(p.outgoing.patience, a.patienceFor(p))
	var seen int
	s.locked(func() { seen = s.window.seen() })
	inTime := p.waitResuming(patience, p.isSettled)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.overflow != nil && p.answer == nil {
		a.stop(overLimit(s.overflow))
	}
	x := p.exchange
	if p.wantsAnswer && p.answer == nil && a.run != nil {
		// A shortened wait is too brief to show a flood again.
		earlier, hangs := a.hangOf(p)
		p.stopIfOursToAnswerFor(!inTime && (s.window.seen()-seen > windowEvents || (hangs && earlier.flooded && patience < a.engine.options.Timeout)))
	}
	reply := &Reply{Request: p.Request, Answer: p.answer, Body: x.body, head: x.head}
	if x.head != nil {
		reply.Status, reply.Header = x.head.HTTP.Status, x.head.HTTP.Header
	}
	if reply.Answer == nil && x.body != nil && x.body.Message.IsResponse() && x.body.Kind == transcript.Received {
		reply.Answer = x.body // an error without an id, to a notification or a whole batch
	}
	a.heard = a.heard || x.head != nil
	switch {
	case reply.Answer != nil:
		reply.Message = reply.Answer.Message
	case a.run != nil && !a.heard && x.end != nil && strings.HasPrefix(x.end.Note, link.Undialled):
		// The server was gone before the scenario began, which says nothing of its subject.
		a.failToOpen(halt{reason: "A further connection could not be opened: " + x.end.Note + "."})
	default:
		p.giveUp(reply, inTime, patience)
	}
	return reply
}

// stopIfOursToAnswerFor stops the scenario where an answer may lie behind what the suite does not read. The lock is held.
func (p *Pending) stopIfOursToAnswerFor(flooded bool) {
	a, end := p.conn.attempt, p.exchange.end
	switch {
	case flooded:
		p.session.unfit, a.shaky = true, true
		a.noteTimeout(p, true)
		a.stop(overLimit(errFlooded))
	case end != nil && strings.HasPrefix(end.Note, link.Redirected):
		a.stop(overLimit(errors.New(end.Note)))
	}
}

// giveUp records why no response came, unless none was due. The lock is held.
func (p *Pending) giveUp(reply *Reply, inTime bool, patience time.Duration) {
	s, x := p.session, p.exchange
	silence := &transcript.Event{Kind: transcript.Unanswered, Request: p.Request, HTTP: p.Request.HTTP}
	reply.lost = true
	switch {
	case s.transport == spec.Stdio && !p.wantsAnswer:
		reply.lost = false
		return
	case !inTime:
		silence.Note = fmt.Sprintf("nothing came within %s", patience.Round(time.Millisecond))
		reply.timedOut, silence.ByClient = true, true
		p.conn.attempt.noteTimeout(p, false)
	case s.process != nil:
		silence.Note = s.ended.Note
	case x.end != nil && x.end.Note != "":
		silence.Note = x.end.Note
		if a := p.conn.attempt; a.scenario != nil {
			a.engine.cutOff.Store(a.scenario.ID, true)
		}
	case s.ended != nil && (x.head == nil || reply.Status/100 == 2):
		silence.Note = "the server closed the event stream"
	default:
		silence.Note, reply.lost = fmt.Sprintf("the HTTP response, with status %d, held no JSON-RPC response", reply.Status), false
	}
	if s.process != nil {
		silence.Raw = []byte(s.process.StderrTail())
	}
	// A session that is about to end gives empty streams before it gives 404.
	mayBeEnding := p.wantsAnswer && reply.Status == http.StatusOK && x.head.HTTP.IsStream() && s.web.sessionID != ""
	if reply.lost || mayBeEnding || (reply.Status/100 == 5 && x.head.HTTP.Denial == "") {
		s.unfit, p.conn.attempt.shaky = true, true
	}
	if p.wantsAnswer {
		silence.Note += p.circumstances(!inTime)
		s.record(silence)
	}
	if p.wantsAnswer || reply.lost {
		reply.silence = silence
	}
}

// circumstances lists what is unusual about a request that went unanswered, since the cause is often among it. The lock is held.
func (p *Pending) circumstances(timedOut bool) string {
	s, x := p.session, p.exchange
	var facts []string
	if s.agreed.Load() != nil && !s.initialized && p.Request.Method() != "initialize" {
		facts = append(facts, "it was sent before notifications/initialized")
	}
	if earlier := s.pairing.lastingBefore(p); earlier != nil && timedOut {
		facts = append(facts, "it was sent after "+subject.OfRequest(earlier.Request)+", which had no answer either")
	}
	if bytes.ContainsFunc(p.Request.Raw, func(r rune) bool { return r > unicode.MaxASCII }) {
		facts = append(facts, "it held non-ASCII text")
	}
	if x.head != nil && x.head.HTTP.Compression != "" && timedOut {
		facts = append(facts, "the response uses "+text.Clip(x.head.HTTP.Compression, 20)+" compression, which holds events back unless it is flushed")
	}
	if fault := x.body.SyntaxError(); fault != "" {
		facts = append(facts, "what came is not valid JSON: "+fault)
	}
	if facts == nil {
		return ""
	}
	return " (" + strings.Join(facts, "; ") + ")"
}

// resume picks up a stream that ended before its answer, as the handshake revisions let a server make it do.
func (p *Pending) resume(left time.Duration) bool {
	s, x := p.session, p.exchange
	var from resumption
	s.locked(func() {
		if p.wantsAnswer && p.answer == nil && s.transport == spec.HTTP && !s.revision.IsStateless() &&
			x.end != nil && !x.end.ByClient && x.end.HTTP.IsStream() {
			from = x.resumption
		}
	})
	if from.lastEventID != "" && !from.polled && from.retry > left {
		p.conn.attempt.stop(halt{cause: reports.OverLimit, reason: fmt.Sprintf("The server closed a stream and asked for a pause of %s before it is resumed; raise --timeout.", from.retry)})
	}
	pause := from.retry
	if from.polled {
		// The polls have to last as long as the answer may take.
		pause = max(pause, s.engine.options.Timeout/resumptions)
	}
	if from.lastEventID == "" || pause > left || !s.engine.pause(pause) {
		return false
	}
	get := &transcript.Exchange{Method: http.MethodGet}
	get.Sent = transcript.SentFrame(transcript.Event{HTTP: get})[0]
	if s.address(get, s.bare(http.MethodGet, Header("Last-Event-ID", from.lastEventID))) != nil {
		return false
	}
	s.locked(func() {
		x.resumption.polled = true
		s.record(get.Sent)
		s.startExchange(x, link.Request{Exchange: get})
	})
	return true
}

// closeResponse closes the HTTP response. It does nothing on stdio.
func (p *Pending) closeResponse() {
	p.session.locked(func() {
		if hangUp := p.exchange.hangUp; hangUp != nil {
			hangUp()
		}
	})
}

// Cancel withdraws the request in the way that the revision and transport prescribe.
func (p *Pending) Cancel() {
	if p.session.transport == spec.HTTP && p.conn.Revision().IsStateless() {
		p.closeResponse()
		return
	}
	p.conn.Notify("notifications/cancelled", Object{"requestId": p.Request.Message.ID()})
}
