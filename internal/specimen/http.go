package specimen

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	SessionHeader = "Mcp-Session-Id"
	VersionHeader = "Mcp-Protocol-Version"
)

// webServer is the state of the HTTP transports.
type webServer struct {
	Sessions    sync.Map // *webSession by id
	SSESessions sync.Map // *sseSession by id
}

type webSession struct {
	*session
	end    context.CancelFunc
	pushed chan any // for the GET stream

	Streams    sync.Map // *stream by number
	lastStream atomic.Int64
}

// Handler serves Streamable HTTP at /mcp, and HTTP+SSE at /sse.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", s.serveEndpoint)
	mux.HandleFunc("GET /sse", s.serveSSE)
	mux.HandleFunc("POST /messages", s.serveSSEPost)
	handler := refuseForeignOrigins(mux)
	for _, quirk := range slices.Backward(s.quirks) {
		if quirk.HTTP != nil {
			handler = quirk.HTTP(s, handler)
		}
	}
	return handler
}

func refuseForeignOrigins(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin, err := url.Parse(r.Header.Get("Origin")); r.Header.Get("Origin") != "" && (err != nil || origin.Host != r.Host || !isLoopbackName(origin.Hostname())) {
			http.Error(w, "Foreign origin", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopbackName(name string) bool { return name == "localhost" || net.ParseIP(name).IsLoopback() }

func (s *Server) serveEndpoint(w http.ResponseWriter, r *http.Request) {
	var ws *webSession
	if r.Header.Get(SessionHeader) != "" && len(s.HandshakeRevisions) > 0 {
		if ws = s.WebSessionOf(r); ws == nil {
			http.Error(w, "Unknown session", http.StatusNotFound)
			return
		}
		if version := r.Header.Get(VersionHeader); version != "" && !slices.Contains(s.HandshakeRevisions, version) {
			http.Error(w, "Unsupported protocol version", http.StatusBadRequest)
			return
		}
	}
	switch {
	case r.Method == http.MethodPost:
		s.servePost(w, r, ws)
	case len(s.HandshakeRevisions) == 0 || (r.Method != http.MethodGet && r.Method != http.MethodDelete):
		http.Error(w, "Method not allowed", http.StatusMethodNotAllowed)
	case ws == nil:
		http.Error(w, "No session", http.StatusBadRequest)
	case r.Method == http.MethodGet:
		s.serveGet(w, r, ws)
	default:
		s.Web.Sessions.Delete(r.Header.Get(SessionHeader))
		ws.end()
	}
}

func (s *Server) WebSessionOf(r *http.Request) *webSession {
	stored, _ := s.Web.Sessions.Load(r.Header.Get(SessionHeader))
	return As[*webSession](stored)
}

func newWebSession() *webSession {
	ctx, end := context.WithCancel(context.Background())
	ws := &webSession{end: end, pushed: make(chan any, 64)}
	ws.session = newSession(ctx, func(message any) {
		select {
		case ws.pushed <- message:
		default: // nobody listens
		}
	})
	return ws
}

func (s *Server) servePost(w http.ResponseWriter, r *http.Request, ws *webSession) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	message, _ := Decode(body)
	method := Dig(message, "method")
	if ws == nil {
		ws = newWebSession()
		if method == "initialize" && len(s.HandshakeRevisions) > 0 {
			id := rand.Text()
			s.Web.Sessions.Store(id, ws)
			w.Header().Set(SessionHeader, id)
		} else {
			defer ws.end()
		}
	}

	out := &Stream{server: s, out: &eventWriter{w: w}, session: ws, finished: make(chan struct{})}
	defer out.out.close()
	ctx, finish := out.outlast(r.Context())
	defer finish()
	send := out.send
	if Dig(message, "id") == nil || method == nil {
		send = ws.Push // only a request gets a stream
	}
	done := s.accept(inbound{ctx: ctx, session: ws.session, header: r.Header, send: send}, body)()
	switch {
	case done.response == nil && !out.isOpen():
		w.WriteHeader(cmp.Or(done.status, http.StatusAccepted))
	case done.response == nil:
	case out.isOpen() || (done.status == 0 && method == "tools/list"):
		// One method always streams, so that both kinds of answer are seen.
		out.send(done.response)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(cmp.Or(done.status, http.StatusOK))
		_, _ = w.Write(s.wire(done.response))
	}
}

func (s *Server) serveGet(w http.ResponseWriter, r *http.Request, ws *webSession) {
	out := &Stream{server: s, out: &eventWriter{w: w}, session: ws, standalone: true}
	if lastEventID := r.Header.Get("Last-Event-ID"); lastEventID != "" {
		resumed, place := ws.streamOf(lastEventID)
		if resumed == nil {
			http.Error(w, "Unknown event id", http.StatusBadRequest)
			return
		}
		if !resumed.standalone {
			resumed.resume(r.Context(), out.out, place)
			return
		}
		out.out.write(resumed.After(place))
	}
	ws.Values.Store(Listening{}, true)
	defer ws.Values.Delete(Listening{})
	out.send(nil)
	for {
		select {
		case message := <-ws.pushed:
			out.send(message)
		case <-ws.Ctx.Done():
			return
		case <-r.Context().Done():
			return
		}
	}
}

// Around makes a quirk's HTTP wrapper of a function.
func Around(serve func(w http.ResponseWriter, r *http.Request, next http.Handler)) Middleware {
	return func(_ *Server, next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(w, r, next) })
	}
}

// Listening is the key under which a session notes its open GET stream.
type Listening struct{}
