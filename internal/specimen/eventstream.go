package specimen

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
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
	// standalone marks the GET stream, which belongs to no request.
	standalone bool
	finished   chan struct{} // closed when its request has been served

	mu     sync.Mutex
	out    *eventWriter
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

// resumeTime is how long a request goes on after its connection has closed.
const resumeTime = 2 * time.Second

// outlast returns the context of the stream's request. Once the stream can be resumed, that does not end with the connection.
func (st *Stream) outlast(connection context.Context) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(connection))
	stop := context.AfterFunc(connection, func() {
		defer cancel()
		st.mu.Lock()
		resumable := len(st.events) > 0
		st.mu.Unlock()
		if resumable {
			select {
			case <-time.After(resumeTime):
			case <-st.session.Ctx.Done():
			case <-st.finished:
			}
		}
	})
	return ctx, func() {
		stop()
		cancel()
		close(st.finished)
	}
}

// resume moves a request's stream to another response, from a place on.
func (st *Stream) resume(ctx context.Context, to *eventWriter, place int) {
	defer to.close()
	// No write holds the lock, since a quirk may look at the stream during one.
	for caughtUp := false; !caughtUp; {
		st.mu.Lock()
		missed := st.after(place)
		if place, caughtUp = len(st.events)-1, missed == ""; caughtUp {
			st.out = to
		}
		st.mu.Unlock()
		to.write(missed)
	}
	select {
	case <-st.finished:
	case <-ctx.Done():
	}
}

// streamOf returns the stream that an event id belongs to, or nil, and the event's place there.
func (ws *webSession) streamOf(eventID string) (*Stream, int) {
	first, second, _ := strings.Cut(eventID, "-")
	number, _ := strconv.ParseInt(first, 10, 64) // no stream has the number 0
	place, err := strconv.ParseUint(second, 10, 31)
	stored, _ := ws.Streams.Load(number)
	if err != nil {
		return nil, 0
	}
	return As[*Stream](stored), int(place)
}

func (st *Stream) After(place int) string {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.after(place)
}

func (st *Stream) after(place int) string {
	return strings.Join(st.events[min(place+1, len(st.events)):], "")
}
