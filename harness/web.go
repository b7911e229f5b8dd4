package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// farewellTime bounds the DELETE that ends a session.
	farewellTime = 2 * time.Second
	// closeNoticed is how long a server gets to notice that a stream was closed.
	closeNoticed = 250 * time.Millisecond
	// maxStraySessions bounds the DELETEs for a server that names a new session in every response.
	maxStraySessions = 16
)

// webState is the part of a session that only the HTTP transports have.
type webState struct {
	endpoint  string   // of HTTP+SSE, as the server gave it
	sessionID string   // the one in use
	issued    []string // every session id that is still to be ended
	exchanges map[*transcript.Exchange]*Pending
	listening *Pending // the GET stream that lasts as long as the session
}

func (w *webState) pendingOn(x *transcript.Exchange) *Pending {
	if p := w.exchanges[x]; p != nil && p.Request.HTTP == x && !p.Request.Message.Batch.Exists() {
		return p
	}
	return nil
}

// startExchange sends an HTTP request in the background. The lock is held.
func (s *session) startExchange(p *Pending, request link.Request) {
	request.Judges = p.outgoing.judges
	if s.attempt.server.Locked {
		request.Judges = append(slices.Clip(request.Judges), accessDenials...)
	}
	if s.ctx.Err() != nil {
		p.end = &transcript.Event{Kind: transcript.BodyEnd, ByClient: true, Note: "the connection was closed"}
		return
	}
	if s.web.exchanges == nil {
		s.web.exchanges = map[*transcript.Exchange]*Pending{}
	}
	s.web.exchanges[request.Exchange] = p
	ctx, cancel := context.WithCancel(s.ctx)
	p.hangUp, p.end = cancel, nil
	s.workers.Go(func() {
		defer cancel()
		s.engine.web.Do(ctx, request, s)
	})
}

// followExchange keeps what an event says about its exchange and the session. The lock is held.
func (s *session) followExchange(event *transcript.Event) {
	x := event.HTTP
	p := s.web.exchanges[x]
	if p == nil {
		return
	}
	switch event.Kind {
	case transcript.Status:
		if p.head == nil {
			p.head = event
		}
		if endsScenario(x) && !p.outgoing.optional {
			s.attempt.denied.CompareAndSwap(nil, event)
		}
		s.followSession(x)
	case transcript.BodyEnd:
		p.end = event
		delete(s.web.exchanges, x)
		if s.transport == spec.SSE && p == s.web.listening {
			s.ended = event
		}
	case transcript.Noise, transcript.Received:
		s.followContent(p, event)
	default:
	}
}

func (s *session) followContent(p *Pending, event *transcript.Event) {
	isCutOff := event.Kind == transcript.Noise && event.SSE != nil && event.SSE.HasData && (event.Flaw == transcript.Unterminated || event.Flaw == transcript.NeverEnded)
	if event.SSE != nil && !isCutOff {
		p.resumption.note(event.SSE)
	}
	switch {
	case event.HTTP != p.Request.HTTP: // it came of a resumption
	case event.SSE == nil, event.Flaw == transcript.NotAMessage, isCutOff:
		p.body = event
	case event.SSE.Type == "endpoint" && s.web.endpoint == "":
		s.web.endpoint, p.body = strings.TrimSpace(string(event.Raw)), event
		s.rebaseEndpoint(event.HTTP.Redirects)
	}
}

// rebaseEndpoint reads the endpoint against the URL that served the stream, where that is not the target's.
func (s *session) rebaseEndpoint(redirects []string) {
	if len(redirects) == 0 || s.web.endpoint == "" {
		return
	}
	base, _ := url.Parse(redirects[len(redirects)-1]) // it was followed
	if rebased, err := base.Parse(s.web.endpoint); err == nil {
		s.web.endpoint = rebased.String()
	}
}

func (s *session) followSession(x *transcript.Exchange) {
	if x.Status/100 != 2 {
		return
	}
	if x.Method == http.MethodDelete {
		ended := x.RequestHeader.Get(sessionHeader)
		s.web.issued = slices.DeleteFunc(s.web.issued, func(id string) bool { return id == ended })
		s.unfit = true
		return
	}
	id := x.Header.Get(sessionHeader)
	if id == "" || slices.Contains(s.web.issued, id) || id == x.RequestHeader.Get(sessionHeader) {
		return
	}
	// Some servers open a session for any request that names none.
	isInitialize := x.Sent.Message.Method() == "initialize"
	if isInitialize || (x.RequestHeader.Get(sessionHeader) == "" && len(s.web.issued) < maxStraySessions) {
		s.web.issued = append(s.web.issued, id)
	}
	if isInitialize && s.agreed.Load() == nil {
		s.web.sessionID = id
	}
}

// endWebSessions deletes the sessions that the server opened for this one. What it answers to that is no scenario's concern.
func (s *session) endWebSessions() {
	var issued []string
	s.locked(func() { issued = slices.Clone(s.web.issued) })
	for _, id := range issued {
		p, err := s.send(s.bare(http.MethodDelete, Header(sessionHeader, id), optional))
		ctx, cancel := context.WithTimeout(s.ctx, min(farewellTime, s.engine.options.Timeout))
		isOver := err == nil && s.waitUntil(ctx, s.deadlineIn(farewellTime), func() bool { return p.end != nil || (p.head != nil && p.head.HTTP.IsStream()) })
		if cancel(); !isOver {
			return
		}
	}
}

// listen opens the session's own GET stream, and waits until ready says so.
func (s *session) listen(patience time.Duration, ready func(*Pending) bool) (*Pending, error) {
	o := s.bare(http.MethodGet)
	o.lasting, o.optional = true, s.transport == spec.HTTP
	p, err := s.send(o)
	if err == nil {
		s.waitUntil(s.engine.ctx, s.deadlineIn(patience), func() bool { return p.end != nil || ready(p) })
	}
	return p, err
}

// openSSE opens the stream of HTTP+SSE and waits for the endpoint that it names.
func (s *session) openSSE(patience time.Duration) error {
	if s.attempt.server.Locked {
		return nil // the refusal of the stream is what there is to judge
	}
	for tries := 0; ; tries++ {
		p, err := s.listen(patience, func(*Pending) bool { return s.web.endpoint != "" })
		if err != nil {
			return err
		}
		var head *transcript.Event
		s.locked(func() { head, err = p.head, s.endpointError(p, patience) })
		// A server with room for one stream may not yet have seen the last one close.
		if head == nil || head.HTTP.Status/100 == 2 || endsScenario(head.HTTP) || tries > 0 || s.engine.discovering || !s.engine.pause(closeNoticed) {
			return err
		}
		s.waitUntil(s.engine.ctx, s.deadlineIn(patience), func() bool { return p.end != nil })
		s.locked(func() { s.ended = nil })
	}
}

// endpointError says why a stream gave no endpoint to post to, if it did not. The lock is held.
func (s *session) endpointError(stream *Pending, patience time.Duration) error {
	switch {
	case s.web.endpoint != "":
		if _, err := s.engine.resolve(s.web.endpoint); err != nil {
			return fmt.Errorf("the endpoint %w", err)
		}
		return nil
	case stream.head == nil && stream.end != nil:
		return errors.New(stream.end.Note)
	case stream.head == nil:
		return fmt.Errorf("a GET got no response within %s", patience)
	case stream.head.HTTP.Status/100 != 2:
		return fmt.Errorf("a GET got HTTP %d", stream.head.HTTP.Status)
	}
	return errors.New("the event stream named no endpoint")
}

// resolve reads a URL that the server gave, and refuses one that leaves the target's origin.
func (e *engine) resolve(reference string) (*url.URL, error) {
	resolved, err := e.url.Parse(reference)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is not a URL", reference)
	case !origin.Same(e.url, resolved):
		return nil, fmt.Errorf("%s is on another origin, which is not contacted", resolved.Redacted())
	}
	return resolved, nil
}

// resumption is what it takes to pick up a stream that the server closed.
type resumption struct {
	lastEventID string
	retry       time.Duration
	polled      bool
}

func (r *resumption) note(fields *transcript.SSE) {
	if fields.ID != "" {
		r.lastEventID = fields.ID
	}
	// Anything but digits is ignored, as the HTML standard says. A number that is out of range gives the largest.
	if retry, err := strconv.ParseUint(fields.Retry, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		r.retry = time.Duration(retry) * time.Millisecond
	}
}
