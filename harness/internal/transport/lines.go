package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

const (
	// Both bound the parsing spent on output that is not framed as it should be.
	earlyAttempts = 16
	spreadLimit   = 4 << 20
	// stallTime is how long a half-written line has to rest, for it not to be a write in progress.
	stallTime = time.Second
)

// lineReader turns a process's stdout into events. It reports every framing fault as Noise and
// still delivers the messages that it can make out, so that one fault does not hide the next.
type lineReader struct {
	sink  recorder
	meter *limits.Meter

	mu       sync.Mutex
	wroteAt  time.Time
	line     []byte // the current line, so far
	attempts int    // to read the current line before its newline came
	early    []byte // a message that was delivered before its newline came
	spread   []byte // lines that may be the start of a pretty-printed message
	stopped  bool   // by a limit
}

func (r *lineReader) Write(chunk []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.wroteAt = time.Now() }()
	for rest := chunk; len(rest) > 0 && !r.stopped; {
		part, after, ended := bytes.Cut(rest, []byte("\n"))
		rest = after
		r.add(part)
		if ended {
			r.endLine()
		}
	}
	r.deliverEarly()
	return len(chunk), nil
}

func (r *lineReader) add(part []byte) {
	if r.early != nil {
		if len(bytes.TrimSpace(part)) == 0 {
			return
		}
		r.noise(transcript.Misframed, r.early)
		r.early = nil
	}
	var err error
	r.line, err = r.meter.Append(r.line, part, 0)
	r.stopAt(err)
}

// stopAt drops all further output if a limit was passed, and reports whether one has been.
func (r *lineReader) stopAt(err error) bool {
	if err != nil && !r.stopped {
		r.line, r.early, r.spread, r.stopped = nil, nil, nil, true
		r.sink.Overflow(err)
	}
	return r.stopped
}

// deliverEarly hands over whole messages whose newline has not come, since it may never come.
func (r *lineReader) deliverEarly() {
	if !bytes.HasSuffix(r.line, []byte("}")) || r.attempts >= earlyAttempts || len(r.line) > spreadLimit {
		return
	}
	r.attempts++
	messages, whole, err := r.messagesIn(r.line)
	if err != nil || !whole || r.spread != nil {
		return
	}
	r.early, r.line, r.attempts = r.line, nil, 0
	if len(messages) > 1 {
		r.noise(transcript.Misframed, r.early)
	}
	r.sink.Record(messages...)
}

func (r *lineReader) endLine() {
	line, done := r.line, r.early != nil || r.stopped
	r.line, r.early, r.attempts = nil, nil, 0
	if done {
		return
	}
	events, err := r.meter.Frame(transcript.Event{Raw: line})
	switch {
	case r.stopAt(err):
	case events[0].Kind != transcript.Received && len(line) > spreadLimit:
		r.endSpread()
		r.sink.Record(events...)
	case events[0].Kind == transcript.Received:
		r.endSpread()
		r.sink.Record(events...)
	case r.spread != nil:
		r.spread = append(append(r.spread, '\n'), line...)
		if bytes.HasPrefix(line, []byte("}")) || len(r.spread) > spreadLimit || r.spreadIsSettled() {
			r.endSpread()
		}
	case events[0].Flaw != transcript.NotAMessage || events[0].Message.Exists():
		r.sink.Record(events...)
	case bytes.HasPrefix(line, []byte("{")) && isUnfinished(line):
		r.spread = line
	default:
		r.salvage(line)
	}
}

// spreadIsSettled catches a short message with a line break anywhere. A long one is only looked at where it closes.
func (r *lineReader) spreadIsSettled() bool { return len(r.spread) < 8<<10 && !isUnfinished(r.spread) }

func (r *lineReader) endSpread() {
	if spread := r.spread; spread != nil {
		r.spread = nil
		r.salvage(spread)
	}
}

// salvage delivers the messages inside output that is not itself one.
func (r *lineReader) salvage(output []byte) {
	messages, whole, err := r.messagesIn(output)
	if r.stopAt(err) {
		return
	}
	if whole {
		r.noise(transcript.Misframed, output)
	} else {
		r.noise(transcript.NotAMessage, output)
	}
	r.sink.Record(messages...)
}

// messagesIn finds the messages that follow each other from the first brace on, and reports whether they are all there is.
func (r *lineReader) messagesIn(output []byte) (messages []*transcript.Event, whole bool, err error) {
	start := bytes.IndexByte(output, '{')
	if start < 0 {
		return nil, false, nil
	}
	prefixed, end := len(bytes.TrimSpace(output[:start])) > 0, start
	for decoder := json.NewDecoder(bytes.NewReader(output[start:])); ; {
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil {
			break
		}
		events, err := r.meter.Frame(transcript.Event{Raw: raw})
		if err != nil {
			return nil, false, err
		}
		if len(messages) == r.meter.BatchMembers {
			return nil, false, r.meter.TooMany()
		}
		// Behind other text, a request is more likely a log line that quotes the client.
		if events[0].Kind != transcript.Received || (prefixed && !events[0].Message.IsResponse()) {
			break
		}
		messages, end = append(messages, events...), start+int(decoder.InputOffset())
	}
	return messages, !prefixed && len(messages) > 0 && len(bytes.TrimSpace(output[end:])) == 0, nil
}

// reportStall gives up on a line that has rested half-written for as long as stallTime, or half of the time waited.
func (r *lineReader) reportStall(waited time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(bytes.TrimSpace(r.line)) > 0 && time.Since(r.wroteAt) >= min(stallTime, waited/2) {
		r.noise(transcript.NeverEnded, r.line)
		r.line, r.attempts = nil, 0
	}
}

// finish accounts for what is left at the end of the output. A message that was cut off by a shutdown which we asked for is no fault.
func (r *lineReader) finish(cutOff bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.early != nil && !cutOff {
		r.noise(transcript.Misframed, r.early)
	}
	if len(r.line) > 0 && !cutOff {
		// A last message lacks its newline, whether or not it was delivered early.
		if events, err := r.meter.Frame(transcript.Event{Raw: r.line}); err == nil && events[0].Kind == transcript.Received {
			r.noise(transcript.Misframed, r.line)
		}
	}
	if len(r.line) > 0 && (!cutOff || !bytes.HasPrefix(r.line, []byte("{"))) {
		r.endLine()
	}
	if !cutOff {
		r.endSpread()
	}
}

func (r *lineReader) noise(flaw transcript.Flaw, raw []byte) {
	r.sink.Record(&transcript.Event{Kind: transcript.Noise, Flaw: flaw, Raw: raw})
}

func isUnfinished(text []byte) bool {
	var raw json.RawMessage
	return errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(&raw), io.ErrUnexpectedEOF)
}
