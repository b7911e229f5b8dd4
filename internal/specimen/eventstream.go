package specimen

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// eventWriter is a response of server-sent events, opened by its first write.
type eventWriter struct {
	w http.ResponseWriter

	mu             sync.Mutex
	opened, closed bool
}

func (ew *eventWriter) write(events string) {
	ew.mu.Lock()
	defer ew.mu.Unlock()
	if ew.closed {
		return
	}
	if !ew.opened {
		ew.opened = true
		ew.w.Header().Set("Content-Type", "text/event-stream")
		ew.w.Header().Set("X-Accel-Buffering", "no")
		ew.w.WriteHeader(http.StatusOK)
	}
	_, _ = io.WriteString(ew.w, events) // a client that has gone ends the request's context
	_ = http.NewResponseController(ew.w).Flush()
}

// close keeps later writes from a response that the handler has given back.
func (ew *eventWriter) close() {
	ew.mu.Lock()
	defer ew.mu.Unlock()
	ew.closed = true
}

// Stream is a series of events of Streamable HTTP. In a session it is kept, so that a client can resume it.
type Stream struct {
	server  *Server
	session *webSession
	out     *eventWriter
	// standalone marks the GET stream, which belongs to no request.
	standalone bool

	mu     sync.Mutex
	number int64 // 0 until it opens
	events []string
}

// send writes a message as an event. Nil only opens the stream.
func (st *Stream) send(message any) {
	st.mu.Lock()
	defer st.mu.Unlock()
	revision, _ := st.session.State()
	if st.number == 0 {
		st.number = st.session.lastStream.Add(1)
		st.session.Streams.Store(st.number, st)
		if revision == Rev20251125 {
			st.add(revision, "data:\n\n")
		} else {
			st.out.write("")
		}
	}
	if message != nil {
		st.add(revision, fmt.Sprintf("event: message\ndata: %s\n\n", st.server.wire(message)))
	}
}

// add gives an event of a handshake revision an id, made of its stream's number and its place there.
func (st *Stream) add(revision, event string) {
	if revision != "" {
		event = fmt.Sprintf("id: %d-%d\n%s", st.number, len(st.events), event)
		st.events = append(st.events, event)
	}
	st.out.write(event)
}

func (st *Stream) isOpen() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.number != 0
}

// streamAfter returns the stream that an event id belongs to, or nil, and the events that followed that one.
func (ws *webSession) streamAfter(eventID string) (*Stream, string) {
	first, second, _ := strings.Cut(eventID, "-")
	number, _ := strconv.ParseInt(first, 10, 64) // no stream has the number 0
	place, err := strconv.ParseUint(second, 10, 31)
	stored, _ := ws.Streams.Load(number)
	st := As[*Stream](stored)
	if st == nil || err != nil {
		return nil, ""
	}
	return st, st.After(int(place))
}

func (st *Stream) After(place int) string {
	st.mu.Lock()
	defer st.mu.Unlock()
	return strings.Join(st.events[min(place+1, len(st.events)):], "")
}
