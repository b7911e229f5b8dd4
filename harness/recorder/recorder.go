// Package recorder stands between a client and a server, passes their traffic on, and writes it to a trace.
// It records before it passes on, so the trace has whatever either side has got, and in the order of cause and effect.
package recorder

import (
	"cmp"
	"errors"
	"os"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Options say where a recorder writes.
type Options struct {
	// Trace is the path of the file to add to.
	Trace string
	// MaxMessageSize is the size of the largest message to record, or 0 for the default. A larger one still passes.
	MaxMessageSize int
	// Failed is told once if the trace cannot be written. The traffic goes on.
	Failed func(error)
}

// log writes the events of one recorder, from any goroutine.
type log struct {
	meter *limits.Meter

	mu      sync.Mutex
	file    *tracefile.Appender
	secrets secrets
}

func newLog(options Options, url string, command []string) *log {
	size := cmp.Or(options.MaxMessageSize, limits.DefaultMessageSize)
	l := &log{meter: limits.NewMeter(size), secrets: secrets{words: append([]string{url}, command...), env: os.Environ()}}
	l.secrets.renew()
	l.file = tracefile.Append(options.Trace, l.secrets.Describe(url, command), options.Failed)
	return l
}

// Record writes the events of one frame together.
func (l *log) Record(events ...*transcript.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.secrets.learn(events)
	for _, event := range events {
		line := tracefile.LineOf(event, l.secrets.Set)
		if event.StartsFrame() {
			line.SetFrame(tracefile.MaskFrame(string(event.Raw), l.secrets.Set))
		}
		keepPlainHeaders(&line, event)
		line.Endpoint = tracefile.Pseudonym(endpointOf(event))
		l.file.Add(line)
	}
}

// keepPlainHeaders restores those that hold only the protocol's own words, which a weak password may be among.
func keepPlainHeaders(line *tracefile.Line, event *transcript.Event) {
	if line.Header == nil {
		return
	}
	header := event.HTTP.Header
	if event.Kind == transcript.Sent {
		header = event.HTTP.RequestHeader
	}
	for _, name := range []string{"Accept", "Content-Type", spec.HeaderVersion, spec.HeaderMethod} {
		if values, given := header[name]; given {
			line.Header[name] = values
		}
	}
}

// Overflow marks the gap that a limit leaves.
func (l *log) Overflow(err error) { l.cut(0, err) }

// cut marks a gap in an exchange, or with 0 in all that follows.
func (l *log) cut(exchange int64, why error) {
	what := why.Error()
	if limit, isLimit := errors.AsType[limits.Error](why); isLimit {
		if what = "the recorder did not read " + limit.What; limit.Flags != "" {
			what += "; raise its " + limit.Flags
		}
	}
	l.note(tracefile.Line{Kind: tracefile.Cut, Exchange: exchange, Note: what})
}

func (l *log) note(line tracefile.Line) {
	l.mu.Lock()
	defer l.mu.Unlock()
	line.Note = l.secrets.Mask(line.Note)
	l.file.Add(line)
}

func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file.Close()
}
