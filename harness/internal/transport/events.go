package transport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// sseEvent is a server-sent event with the fields that it spelt out.
type sseEvent struct {
	fields transcript.SSE
	data   []byte
	flaw   transcript.Flaw // in how it ended
}

const (
	// endGrace is how long an event that holds a whole JSON text may wait for its blank line.
	endGrace = 250 * time.Millisecond
	// fieldBytes bounds an event's type, id and retry.
	fieldBytes = 64 << 10
	lineSlack  = len("\uFEFFdata: ")
)

// readSSE parses an event stream as the HTML standard does, but also reports events without data
// and events that were never ended. If the stream held no event at all, it returns what else it held.
func readSSE(stream io.Reader, meter *limits.Meter, dispatch func(sseEvent) error) (other []byte, err error) {
	p := &sseParser{meter: meter, dispatch: dispatch}
	p.overdue = time.AfterFunc(endGrace, p.dispatchOverdue)
	defer p.overdue.Stop()
	_, err = io.CopyBuffer(p, stream, make([]byte, 4<<10))
	return p.finish(err)
}

// sseParser gathers bytes into lines, and lines into events.
type sseParser struct {
	meter    *limits.Meter
	dispatch func(sseEvent) error
	overdue  *time.Timer

	mu             sync.Mutex
	line           []byte
	begun, afterCR bool
	event          sseEvent
	dispatched     bool
	awaitsEnd      bool   // the latest event was dispatched without its blank line
	other          []byte // lines that are no field, until the first event
	err            error
}

// Write splits at CR, LF or CRLF. It never waits to see what follows a CR.
func (p *sseParser) Write(chunk []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for rest := chunk; len(rest) > 0 && p.err == nil; {
		if p.afterCR {
			rest, p.afterCR = bytes.TrimPrefix(rest, []byte("\n")), false
		}
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			p.line, p.err = p.meter.Append(p.line, rest, lineSlack)
			break
		}
		if p.line, p.err = p.meter.Append(p.line, rest[:end], lineSlack); p.err == nil {
			p.endLine()
		}
		rest, p.afterCR = rest[end+1:], rest[end] == '\r'
	}
	return len(chunk), p.err
}

func (p *sseParser) endLine() {
	line := p.line
	if !p.begun {
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	}
	p.line, p.begun = nil, true
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch fields := &p.event.fields; {
	case len(line) == 0 && p.awaitsEnd:
		p.flush(transcript.EndedLate)
	case len(line) == 0:
		p.flush("")
	case len(name) == 0:
	case string(name) == "data":
		p.addData(value)
	case string(name) == "event":
		fields.Type = p.field(value)
	case string(name) == "id":
		fields.ID = p.field(value)
	case string(name) == "retry":
		fields.Retry = p.field(value)
	case !p.dispatched:
		p.other, p.err = p.meter.Append(p.other, append(line, '\n'), 0)
	}
}

func (p *sseParser) field(value []byte) string {
	if len(value) > fieldBytes {
		p.err = limits.Error{What: "a server-sent event with a field of more than " + limits.Size(fieldBytes) + " beside its data"}
		return ""
	}
	return string(value)
}

func (p *sseParser) addData(value []byte) {
	if p.awaitsEnd && len(value) > 0 {
		p.flush(transcript.NeverEnded) // to a client, the next message runs on in the same event
	}
	p.overdue.Reset(endGrace)
	switch e := &p.event; {
	case e.fields.HasData:
		if e.data, p.err = p.meter.Append(e.data, []byte("\n"), 0); p.err == nil {
			e.data, p.err = p.meter.Append(e.data, value, 0)
		}
	case len(value) > 0:
		e.data = value
	}
	p.event.fields.HasData = true
}

func (p *sseParser) flush(flaw transcript.Flaw) {
	event := p.event
	if (event.fields != (transcript.SSE{}) || p.awaitsEnd) && p.err == nil {
		event.flaw, p.dispatched, p.other = flaw, true, nil
		p.err = p.dispatch(event)
	}
	p.event, p.awaitsEnd = sseEvent{}, flaw == transcript.Unterminated
}

func (p *sseParser) dispatchOverdue() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if json.Valid(p.event.data) {
		p.flush(transcript.Unterminated)
	}
}

// finish accounts for the last event. One that a broken connection cut off is dropped, as the standard says.
func (p *sseParser) finish(broken error) (other []byte, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err = cmp.Or(p.err, broken); p.err == nil && len(p.line) > 0 {
		p.endLine()
	}
	if p.event.fields.HasData || p.awaitsEnd {
		p.flush(transcript.NeverEnded)
	}
	p.event = sseEvent{}
	return p.other, p.err
}
