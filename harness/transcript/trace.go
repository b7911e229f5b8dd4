package transcript

import (
	"bufio"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	traceFormatVersion = 1
	// traceBytes is how much of one frame is written.
	traceBytes = 4 << 20
	// traceCut is the kind of the last line of a trace that ran out of room.
	traceCut Kind = "cut"
)

// Trace writes events as JSON Lines, without secrets. A nil Trace writes nothing.
type Trace struct {
	secrets *secret.Set
	mu      sync.Mutex
	out     *bufio.Writer
	room    atomic.Int64
}

type traceLine struct {
	FormatVersion int           `json:"formatVersion"`
	Time          time.Time     `json:"time"`
	Connection    int64         `json:"connection"`
	Scenario      string        `json:"scenario"`
	Revision      spec.Revision `json:"revision"`
	Kind          Kind          `json:"kind"`
	Excused       bool          `json:"excused,omitempty"`
	Note          string        `json:"note,omitempty"`
	Flaw          Flaw          `json:"flaw,omitempty"`
	Pairing       Pairing       `json:"pairing,omitempty"`
	Method        string        `json:"httpMethod,omitempty"`
	URL           string        `json:"url,omitempty"`
	Status        int           `json:"status,omitempty"`
	Header        http.Header   `json:"headers,omitempty"`
	SSE           *SSE          `json:"sse,omitempty"`
	Text          string        `json:"text,omitempty"`
	Base64        []byte        `json:"base64,omitempty"` // in place of Text, for bytes that are not UTF-8
}

// NewTrace returns a trace that ends after limit bytes, or nil if out is nil.
func NewTrace(out io.Writer, limit int64, secrets *secret.Set) *Trace {
	if out == nil {
		return nil
	}
	t := &Trace{out: bufio.NewWriter(out), secrets: secrets}
	t.room.Store(limit)
	return t
}

// Write adds an event of a connection, which a scenario or "discovery" has.
func (t *Trace) Write(connection int64, scenario string, event *Event) {
	if t == nil || t.room.Load() <= 0 {
		return
	}
	secrets := t.secrets
	line := traceLine{
		FormatVersion: traceFormatVersion, Time: event.Time.UTC(), Connection: connection, Scenario: scenario, Revision: event.Revision,
		Kind: event.Kind, Excused: event.Excused, Note: secrets.Mask(event.Note), Flaw: event.Flaw, Pairing: event.Pairing,
	}
	if sse := event.SSE; sse != nil {
		line.SSE = &SSE{Type: secrets.Mask(sse.Type), ID: secrets.Mask(sse.ID), Retry: secrets.Mask(sse.Retry), HasData: sse.HasData}
	}
	if x := event.HTTP; x != nil && event.Kind == Sent {
		line.Method, line.URL, line.Header = x.Method, secrets.MaskURL(x.URL), secrets.MaskHeader(x.RequestHeader)
	} else if event.Kind == Status {
		line.Status, line.Header = x.Status, secrets.MaskHeader(x.Header)
	}
	if event.StartsFrame() {
		line.Text = secrets.Mask(text.ClipBytes(event.Raw, traceBytes))
	}
	if !utf8.ValidString(line.Text) {
		line.Text, line.Base64 = "", []byte(line.Text)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.room.Load() > 0 && t.add(line) <= 0 {
		t.add(traceLine{
			FormatVersion: traceFormatVersion, Time: line.Time, Connection: line.Connection, Scenario: line.Scenario, Revision: line.Revision,
			Kind: traceCut, Note: "The trace has reached our limit, and the run goes on without it. Raise --max-message-size.",
		})
	}
}

// add writes a line, and returns the room that is left.
func (t *Trace) add(line traceLine) int64 {
	encoded, _ := text.JSON(line)             // it holds nothing that JSON cannot
	_, _ = t.out.Write(append(encoded, '\n')) // the writer keeps its error for Flush
	return t.room.Add(-int64(len(encoded)))
}

// Flush writes what is buffered, and returns the first error of any write.
func (t *Trace) Flush() error {
	if t == nil {
		return nil
	}
	return t.out.Flush()
}
