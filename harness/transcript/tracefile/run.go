package tracefile

import (
	"bufio"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// RunFrameBytes is how much of one frame a run writes.
const RunFrameBytes = 4 << 20

// RunWriter writes the trace of a run. A nil one writes nothing.
type RunWriter struct {
	secrets *secret.Set
	mu      sync.Mutex
	out     *bufio.Writer
	room    atomic.Int64
}

// NewRunWriter returns a writer that stops after limit bytes, or nil if out is nil.
func NewRunWriter(out io.Writer, limit int64, secrets *secret.Set) *RunWriter {
	if out == nil {
		return nil
	}
	w := &RunWriter{out: bufio.NewWriter(out), secrets: secrets}
	w.room.Store(limit)
	return w
}

// Write adds an event.
func (w *RunWriter) Write(place Place, event *transcript.Event) {
	if w == nil || w.room.Load() <= 0 {
		return
	}
	line := LineOf(event, w.secrets)
	if line.Place = place; event.StartsFrame() {
		frame := text.ClipBytes(event.Raw, RunFrameBytes)
		masked := w.secrets.Mask(frame)
		if masked != frame && !json.Valid([]byte(masked)) {
			masked = MaskFrame(frame, w.secrets)
		}
		line.SetFrame(masked)
	}
	w.add(line)
}

// Note adds a line that is no event.
func (w *RunWriter) Note(line Line) {
	if w != nil {
		line.Time = time.Now()
		line.Request, line.Subject, line.Note = w.secrets.Mask(line.Request), w.secrets.Mask(line.Subject), w.secrets.Mask(line.Note)
		w.add(line)
	}
}

func (w *RunWriter) add(line Line) {
	encoded := line.encode()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.room.Load() <= 0 {
		return
	}
	if w.room.Add(-int64(len(encoded))) <= 0 {
		encoded = append(encoded, Line{
			Time: line.Time, Place: line.Place, Revision: line.Revision,
			Kind: Cut, Note: "The trace has reached our limit, and the run goes on without it. Raise --max-message-size.",
		}.encode()...)
	}
	_, _ = w.out.Write(encoded) // the writer keeps its error for Flush
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *RunWriter) Flush() error {
	if w == nil {
		return nil
	}
	return w.out.Flush()
}
