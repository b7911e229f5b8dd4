package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// session is one connection: a process, or a client's dealings with a URL. It records what the
// link reports, and outlives a scenario where scenarios share it.
type session struct {
	engine    *engine
	number    int64
	transport spec.Transport
	client    *Client
	process   *link.Process

	ctx       context.Context // ends with the session
	cancel    context.CancelFunc
	workers   sync.WaitGroup
	requests  chan *transcript.Event // from the server, to be answered
	queued    atomic.Int64           // their bytes
	closing   sync.Once
	ready     bool // it was opened for a scenario that starts after the handshake
	expired   bool // the server has ended it
	renewable bool // its handshake was the usual one, which a new session can repeat
	lastID    atomic.Int64
	agreed    atomic.Pointer[agreement]

	mu           sync.Mutex
	changed      chan struct{} // closed and replaced at each event
	attempt      *attempt      // the scenario that has the session
	revision     spec.Revision
	watchers     []watcher
	current      *transcript.Event // what the watchers are looking at
	window       window
	pairing      pairing
	web          webState
	excused      bool
	breach       string            // the latest rule that the client broke
	heard        bool              // it has answered something, so start-up is over
	unfit        bool              // it must not be handed to another scenario
	ended        *transcript.Event // the exit of the process, or the end of the HTTP+SSE stream
	overflow     error
	unwatched    bool // since the run was cut short
	learnt       int  // session ids
	learntTokens int
	initialized  bool // the client has sent that notification

	throttledFor   time.Duration // in all
	throttledUntil time.Time
}

// agreement is what a handshake settled.
type agreement struct{ server, client transcript.Value }

func (e *engine) newSession(a *attempt, client *Client) *session {
	s := &session{
		engine: e, number: e.sessions.Add(1), transport: a.server.Transport, client: client,
		attempt: a, revision: a.server.Revision, pairing: pairing{sloppy: a.server.wrongIDs},
		requests: make(chan *transcript.Event, 256), changed: make(chan struct{}),
	}
	// A session is ended in good order even after the run is cancelled.
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(e.ctx))
	if a.run != nil {
		s.watchers = a.run.newWatchers(s)
	}
	return s
}

// Record implements [link.Sink].
func (s *session) Record(events ...*transcript.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, event := range events {
		s.record(event)
	}
}

// RecordHead implements [link.Sink].
func (s *session) RecordHead(request link.Request, head link.Head) {
	s.mu.Lock()
	defer s.mu.Unlock()
	head.Into(request.Exchange, request)
	s.record(&transcript.Event{Kind: transcript.Status, HTTP: request.Exchange})
}

// Overflow implements [link.Sink].
func (s *session) Overflow(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overflowed(err)
}

// overflowed gives up on a session that passed a limit. What follows a dropped message cannot be judged. The lock is held.
func (s *session) overflowed(err error) {
	s.overflow, s.unfit, s.excused = err, true, true
	if isCrowding(err) && !s.attempt.alone {
		s.attempt.crowdedOut.Store(true)
	} else {
		s.engine.problem(overLimit(err).reason)
	}
	s.wake()
}

func isCrowding(err error) bool {
	limit, _ := errors.AsType[link.LimitError](err)
	return limit.Crowded
}

func overLimit(err error) halt {
	return halt{cause: reports.OverLimit, reason: "Not judged: " + err.Error() + "."}
}

func (s *session) record(event *transcript.Event) {
	switch event.Kind {
	case transcript.Breach:
		s.excused, s.breach = true, event.Note
	case transcript.Exit:
		s.ended = event
	case transcript.Received:
		s.receive(event)
	case transcript.Noise:
		event.MayBeContent = s.pairing.find(func(p *Pending) bool {
			return p.Request.AsksForContent() && (event.HTTP == nil || event.HTTP.Status/100 == 2)
		}) != nil
	case transcript.Sent:
		s.initialized = s.initialized || event.Method() == "notifications/initialized"
		s.learnSentSecrets(event)
	default:
	}
	if event.HTTP != nil {
		s.learnSecrets(event)
		s.followExchange(event)
	}
	event.Time, event.Revision = time.Now(), s.revision
	event.Excused = s.excused || (event.HTTP != nil && event.HTTP.Denial != "")

	s.engine.trace.write(s, event)
	switch {
	case event.Kind == transcript.Stderr:
	case s.attempt.run == nil:
		s.window.addForReplay(event)
	default:
		s.window.add(event)
	}
	if event.Kind == transcript.Unanswered {
		s.attempt.unanswered = append(s.attempt.unanswered, silence{s, event})
	} else {
		s.watch(event)
	}
	s.attempt.logCall(event)
	s.queueRequest(event)
	s.wake()
}

func (s *session) receive(event *transcript.Event) {
	if event.Message.IsResponse() {
		s.heard = true
		s.pairing.pair(event, s.web.pendingOn(event.HTTP), s.excused)
		if s.mayBeAnothers(event) {
			s.engine.exclusive.Store(true)
		}
		if result, ok := event.ResultOf("initialize"); ok && !s.revision.IsStateless() && s.agreed.Load() == nil {
			s.agreed.Store(&agreement{result.Get("capabilities"), event.Request.Message.Params().Get("capabilities")})
			if agreed := spec.Revision(result.Get("protocolVersion").Text()); slices.Contains(spec.Handshake(), agreed) {
				s.revision = agreed
				s.engine.spoken.Store(agreed, true)
			}
		}
	}
}

// mayBeAnothers reports whether a response may be meant for another of our connections, as where a server has one transport for all clients.
func (s *session) mayBeAnothers(response *transcript.Event) bool {
	x := response.HTTP
	return s.attempt.run != nil && x != nil && x.Method == http.MethodGet && x.RequestHeader.Get("Last-Event-ID") == "" &&
		response.Pairing != transcript.Matched && response.Message.IsResult()
}

// queueRequest hands an event to another goroutine, so it comes after the event's last change.
func (s *session) queueRequest(event *transcript.Event) {
	if event.Kind == transcript.Received && event.Message.IsRequest() && !s.revision.IsStateless() && s.overflow == nil && s.queued.Load() < windowBytes {
		select {
		case s.requests <- event:
			s.queued.Add(int64(len(event.Raw)))
		default: // a flood is not answered
		}
	}
}

func (s *session) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// deadline is the end of a wait, which throttling moves on.
type deadline struct {
	at           time.Time
	throttledFor time.Duration // when it was set
}

func (s *session) deadlineIn(patience time.Duration) (d deadline) {
	s.locked(func() { d = deadline{later(time.Now(), s.throttledUntil).Add(patience), s.throttledFor} })
	return d
}

func (s *session) timeLeft(d deadline) (left time.Duration) {
	s.locked(func() { left = time.Until(d.at) + s.throttledFor - d.throttledFor })
	return left
}

// waitUntil reports whether done, which runs under the lock, came true in time.
func (s *session) waitUntil(ctx context.Context, d deadline, done func() bool) bool {
	timer := time.NewTimer(s.timeLeft(d))
	defer timer.Stop()
	for {
		s.mu.Lock()
		finished, changed := done(), s.changed
		s.mu.Unlock()
		if finished {
			return true
		}
		select {
		case <-changed:
		case <-timer.C:
			left := s.timeLeft(d)
			if left <= 0 {
				return false
			}
			timer.Reset(left)
		case <-ctx.Done():
			return false
		}
	}
}

// locked runs f under the session's lock.
func (s *session) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *session) answerRequests() {
	defer func() {
		if fault := recover(); fault != nil {
			s.engine.problem(fmt.Sprint("A check broke while it answered the server: ", fault))
		}
	}()
	for s.ctx.Err() == nil {
		select {
		case <-s.ctx.Done():
			return
		case request := <-s.requests:
			s.queued.Add(-int64(len(request.Raw)))
			if members := s.answerTo(request); len(members) > 0 {
				s.respond(s.response(request, members))
			}
		}
	}
}

func (s *session) respond(response *outgoing) {
	if s.process != nil {
		s.process.AwaitRoom(s.ctx)
	}
	if p, err := s.send(response); err == nil {
		s.waitUntil(s.ctx, s.deadlineIn(s.engine.options.Timeout), p.isSettled)
		p.closeResponse() // or a server could make each answer hold a connection
	}
}

func (s *session) answerTo(request *transcript.Event) Object {
	if s.client != nil && s.client.Answer != nil {
		if members := s.client.Answer(request); members != nil {
			return members
		}
	}
	if request.Method() == "ping" {
		return Object{"result": Object{}}
	}
	return Object{"error": Object{"code": -32601, "message": "Method not found"}}
}

// handTo gives a shared session to the next scenario, and reports whether it is still fit for one.
func (s *session) handTo(a *attempt) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unfit || s.ended != nil || (s.excused && a.scenario.Start != Spoiling) {
		return false
	}
	s.attempt, s.window = a, window{}
	a.secondHand = s.excused
	return true
}

// close ends the session, and the process or the server's sessions with it.
func (s *session) close() {
	s.closing.Do(func() {
		if s.process != nil {
			s.process.Stop(s.engine.patience)
		} else {
			s.endWebSessions()
		}
		s.locked(s.cancel)
		s.workers.Wait()
		s.locked(func() {
			s.unfit = true
			s.record(&transcript.Event{Kind: transcript.Closed})
		})
	})
}
