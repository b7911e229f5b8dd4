package replay

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// web sorts the exchanges of a proxy into connections. A session, or a stream of HTTP+SSE, is one.
// Without those, nothing tells one client from another, so each exchange is a partial connection of its own.
type web struct {
	judge    *Judge
	routes   map[int64]*route // of the open exchanges
	sessions recent[*session] // by the pseudonym of their id or endpoint
	ended    recent[bool]     // the sessions that were deleted, or that the recording has not seen start
	// latest is the session that was opened last, with an id or without.
	latest *session
	// starting is the one that sent initialize last.
	starting *session
	// handshakes holds, for each revision, one that gave no session id. several is set by the second such.
	handshakes map[spec.Revision]*connection
	several    bool
	stateless  *group
	// triedStateless is set by the first request of that era, whatever its answer.
	triedStateless bool
	// cancelled holds the ids of cancellations that came without a session, and so on another connection than their request.
	cancelled recent[bool]
}

// session is a connection with what HTTP knows of it.
type session struct {
	*connection
	key  string // in sessions, or ""
	open int    // exchanges
	// lasts is set while further exchanges may join it, and deleted once the client has asked for its end.
	lasts, deleted bool
}

// route is an open exchange.
type route struct {
	session *session // nil where its start is not in the recording
	key     string   // of that unknown session
	// hasEventID is set once its stream can be resumed.
	hasEventID bool
}

func (w *web) add(e *transcript.Event, line *tracefile.Line) {
	x := e.HTTP
	if e == x.Sent {
		w.routes[x.Number] = w.route(e, line)
	}
	r := w.routes[x.Number]
	if e.Kind == transcript.BodyEnd {
		delete(w.routes, x.Number)
	}
	if r == nil {
		return
	}
	s := r.session
	if s == nil {
		if _, told := w.ended.get(r.key); !told && e.Kind == transcript.Status && x.Status/100 == 2 {
			w.ended.put(r.key, true)
			w.judge.gap("a session goes on whose start is not in it")
		}
		return
	}
	if e.Kind == transcript.Status {
		s.settleStreams(x.Status == http.StatusNotFound)
	}
	wasSettled := s.opening != nil
	s.record(e)
	r.hasEventID = r.hasEventID || (e.SSE != nil && e.SSE.ID != "")
	switch {
	case e.Kind == transcript.Status && x.Status/100 == 2 && x.Sent.Method() == "initialize" && line.Session != "" && s.key == "":
		w.keep(s, line.Session)
	case e.SSE != nil && line.Endpoint != "" && x.Method == http.MethodGet && !s.lasts:
		w.keep(s, line.Endpoint)
	case !wasSettled && s.opening != nil && s.conversation.Revision.IsStateless():
		w.stateless = s.group
	case !wasSettled && s.opening != nil && s.key == "":
		w.keepSessionless(s)
	case isCancellation(e) && s.partial:
		w.cancelled.put(idKey(e.Message.Params().Get("requestId")), true)
	case e.Kind == transcript.BodyEnd:
		if id := x.Sent.Message.ID(); s.partial && x.Sent.Message.IsRequest() && w.cancelled.remove(idKey(id)) {
			s.abandon(s.request(id))
		}
		s.endExchange(e, r.hasEventID)
		if isEnd := (x.Method == http.MethodDelete && x.Status/100 == 2) || (s.transport == spec.SSE && x.Method == http.MethodGet); isEnd && s.key != "" {
			w.sessions.remove(s.key)
			w.ended.put(s.key, true)
			s.lasts = false
		}
		w.leave(s)
	}
}

func idKey(id transcript.Value) string { return text.Clip(id.Key(), 200) }

// route finds the connection of a request.
func (w *web) route(sent *transcript.Event, line *tracefile.Line) *route {
	x := sent.HTTP
	version := spec.Revision(x.RequestHeader.Get(spec.HeaderVersion))
	isPost, isInitialize := x.Method == http.MethodPost, sent.Method() == "initialize"
	s, known := w.sessions.get(line.Endpoint)
	switch {
	case known:
	// A notification of the stateless era need not name its version.
	case isStateless(sent), isPost && !isInitialize && line.Session == "" && (version.IsStateless() || (w.stateless != nil && w.latest == nil && !w.isEndedStream(line.Endpoint))),
		line.Session == "" && version == "" && w.cancelsStateless(sent):
		w.triedStateless = true
		if s = w.open(spec.V20260728, true); w.judge.Side == spec.ServerSide {
			s.group = w.stateless
		}
	case line.Session != "":
		if s, known = w.sessions.get(line.Session); !known && !isInitialize {
			return &route{key: line.Session}
		} else if !known {
			s = w.open(spec.V20251125, false)
		}
	case w.isEndedStream(line.Endpoint):
		return &route{key: line.Endpoint}
	case isInitialize:
		s = w.open(spec.V20251125, false)
		w.starting = s
	case w.starting != nil && w.starting.open > 0 && (w.starting.hasAsked(sent) || (w.latest == nil && isCancellation(sent))):
		s = w.starting
	case w.latest == nil && isPost && sent.Method() != "ping" && slices.Contains(spec.Handshake(), version):
		return &route{key: string(version)} // its handshake may be older than the recording
	case w.latest == nil, version == "" && w.mayComeFirst(sent):
		s = w.open(spec.V20251125, !isPost)
	case w.several && w.latest.key == "":
		s = w.resume(version)
	default:
		// Where the server gives ids, the client has left its own out.
		if s = w.latest; !s.lasts {
			s = w.open(spec.V20251125, !isPost)
		}
	}
	s.open++
	s.deleted = s.deleted || x.Method == http.MethodDelete
	return &route{session: s}
}

// hasAsked reports whether a message answers what the server has asked ahead of its result of initialize.
func (s *session) hasAsked(sent *transcript.Event) bool {
	return sent.Message.IsResponse() && slices.ContainsFunc(s.early, func(e *transcript.Event) bool {
		return e.Kind == transcript.Received && e.Message.IsRequest() && e.Message.ID().Equal(sent.Message.ID())
	})
}

// cancelsStateless reports whether a message may cancel a stateless request, such as a probe that got no answer.
func (w *web) cancelsStateless(sent *transcript.Event) bool {
	return w.triedStateless && isCancellation(sent) && (w.latest == nil || w.latest.request(sent.Message.Params().Get("requestId")) == nil)
}

// mayComeFirst reports whether a request without a session or a version may be a new client's, such as the GET that opens HTTP+SSE.
func (w *web) mayComeFirst(sent *transcript.Event) bool {
	x, latest := sent.HTTP, w.latest
	if x.Method == http.MethodPost {
		return sent.Method() == "ping"
	}
	listens := x.Method == http.MethodGet && strings.Contains(x.RequestHeader.Get("Accept"), "text/event-stream")
	return !listens || latest.key != "" || x.URL != latest.opening.Request.HTTP.URL
}

func (w *web) isEndedStream(endpoint string) bool {
	_, ended := w.ended.get(endpoint)
	return ended
}

func (w *web) open(revision spec.Revision, partial bool) *session {
	s := &session{connection: w.judge.newConnection(spec.HTTP, revision)}
	s.partial = partial
	return s
}

// resume returns a connection for one exchange, which starts where a handshake without a session has ended.
func (w *web) resume(version spec.Revision) *session {
	first := w.handshakes[version]
	if first == nil && version == "" { // as before 2025-06-18
		first = cmp.Or(w.handshakes[spec.V20250326], w.handshakes[spec.V20241105])
	}
	first = cmp.Or(first, w.latest.connection)
	s := w.open(first.conversation.Revision, true)
	initialized, _ := w.judge.meter.Frame(transcript.Event{Raw: []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)}) // it is within every limit
	initialized[0].Kind, initialized[0].Revision, initialized[0].HTTP = transcript.Sent, s.conversation.Revision, first.opening.HTTP
	s.conversation.Handshake, s.conversation.Initialized = first.conversation.Handshake, true
	s.group, s.opening, s.seed = first.group, first.opening, []*transcript.Event{first.opening.Request, first.opening, initialized[0]}
	return s
}

// keep makes a session last, under the pseudonym that its further requests carry.
func (w *web) keep(s *session, key string) {
	s.key, s.lasts, s.partial = key, true, false
	w.ended.remove(key)
	if s.transport != spec.SSE {
		w.latest = s
	}
	if dropped, full := w.sessions.put(key, s); full {
		w.release(dropped)
	}
}

// keepSessionless takes a handshake that gave no session id. Until there is a second, all requests are taken for this client's.
func (w *web) keepSessionless(s *session) {
	if earlier := w.latest; earlier != nil && earlier.key == "" {
		w.several = true
		earlier.setPartial()
		w.release(earlier)
	}
	if w.latest, s.lasts = s, !w.several; w.several {
		s.setPartial()
	}
	if w.handshakes == nil {
		w.handshakes = map[spec.Revision]*connection{}
	}
	// Such a server cannot know who asks, so it may count on the most that a client has declared.
	if known := w.handshakes[s.conversation.Revision]; known == nil || known.conversation.Handshake.Client.Len() <= s.conversation.Handshake.Client.Len() {
		w.handshakes[s.conversation.Revision] = s.connection
	}
}

func (w *web) release(s *session) {
	s.lasts = false
	s.open++
	w.leave(s)
}

// leave takes the end of an exchange.
func (w *web) leave(s *session) {
	if s.open--; s.open == 0 && !s.lasts {
		s.timeOut(s.awaited(), s.latest)
		s.close()
	}
}

// undeliver ends an exchange that the server never saw.
func (w *web) undeliver(line *tracefile.Line) {
	r := w.routes[line.Exchange]
	if delete(w.routes, line.Exchange); r == nil || r.session == nil {
		return
	}
	s := r.session
	for _, request := range s.awaited() {
		if request.HTTP.Number == line.Exchange {
			s.add(&transcript.Event{Kind: transcript.BodyEnd, Time: line.Time, HTTP: request.HTTP, Note: line.Note}, true)
			s.conversation.Forget(request)
		}
	}
	if s.opening == nil && !s.lasts && s.watchers == nil {
		s.lose()
	}
	w.leave(s)
}

func (w *web) lose(exchange int64) {
	if r := w.routes[exchange]; r != nil && r.session != nil {
		r.session.lose()
		return
	}
	for _, c := range w.connections() { // the request is what is missing, and it may be anybody's
		c.lose()
	}
}

func (w *web) connections() (all []*connection) {
	sessions := w.sessions.all()
	for _, number := range slices.Sorted(maps.Keys(w.routes)) {
		sessions = append(sessions, w.routes[number].session)
	}
	seen := map[*session]bool{nil: true}
	for _, s := range append(sessions, w.latest) {
		if !seen[s] {
			seen[s], all = true, append(all, s.connection)
		}
	}
	return all
}
