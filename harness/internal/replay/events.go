package replay

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/spec"
)

// decoder turns the lines of one connection, or of one recorder, back into events.
type decoder struct {
	meter     *limits.Meter
	exchanges map[int64]*transcript.Exchange // that are open
	// restOfBatch counts the lines that are still to come for messages which the frame of an earlier one has given.
	restOfBatch   int
	batchExchange int64
}

func newDecoder(meter *limits.Meter) decoder {
	return decoder{meter: meter, exchanges: map[int64]*transcript.Exchange{}}
}

var errUnreadable = errors.New("a message was written only in part, or masking a secret has broken it")

// continuesBatch reports whether a line stands for a message that has been decoded already.
func (d *decoder) continuesBatch(line *tracefile.Line) bool {
	continues := d.restOfBatch > 0 && (line.Exchange == 0 || line.Exchange == d.batchExchange) && line.Text == "" && line.Base64 == nil && (line.Kind == transcript.Sent || line.Kind == transcript.Received)
	if continues {
		d.restOfBatch--
	}
	return continues
}

// decode returns no event for a line of an exchange that is not open.
func (d *decoder) decode(line *tracefile.Line) ([]*transcript.Event, error) {
	d.batchExchange = line.Exchange
	event := transcript.Event{
		Kind: line.Kind, Time: line.Time, ByClient: line.ByClient, Note: line.Note, Flaw: line.Flaw, Raw: line.Frame(), SSE: line.SSE, HTTP: d.exchanges[line.Exchange],
	}
	if line.Kind == transcript.Sent && line.Method != "" {
		event.HTTP = &transcript.Exchange{Number: line.Exchange, Method: line.Method, URL: line.URL, RequestHeader: headerOf(line)}
		d.exchanges[line.Exchange], event.Flaw = event.HTTP, ""
	}
	x := event.HTTP
	switch {
	case x == nil && (line.Exchange != 0 || line.SSE != nil || line.Kind == transcript.Status || line.Kind == transcript.BodyEnd):
		return nil, nil
	case line.Kind == transcript.Status && line.Note != "": // a throttled try
		return nil, nil
	case line.Kind == transcript.Status:
		x.Status, x.Header, x.Redirects, x.Compression = line.Status, headerOf(line), line.Redirects, line.Compression
		x.Denial = transport.DenialOf(x.Status, x.Header)
	case line.Kind == transcript.BodyEnd:
		delete(d.exchanges, line.Exchange)
		if line.Note == transport.ShortBody {
			event.Err = io.ErrUnexpectedEOF
		}
	case line.Kind == transcript.Noise:
		if events, err := d.meter.Frame(event); err == nil && !events[0].Message.Batch.Exists() && line.Flaw == transcript.NotAMessage {
			events[0].Kind, events[0].Flaw = transcript.Noise, line.Flaw
			return events, nil
		}
	case line.Kind == transcript.Received, line.Kind == transcript.Sent && event.Flaw == "":
		return d.messages(event)
	case line.Kind == transcript.Unanswered: // it is about a request, which the caller finds
		return nil, nil
	}
	return []*transcript.Event{&event}, nil
}

func (d *decoder) messages(template transcript.Event) ([]*transcript.Event, error) {
	events, err := d.meter.Frame(template)
	if err == nil && template.Kind == transcript.Sent && events[0].Kind == transcript.Noise {
		events = transcript.SentFrame(template)
	}
	isClipped := len(template.Raw) >= tracefile.RunFrameBytes-8 && bytes.HasSuffix(template.Raw, []byte("…"))
	if err == nil && (isClipped || (events[0].Kind == transcript.Noise && template.Kind == transcript.Received)) {
		err = errUnreadable
	}
	if err != nil {
		if template.HTTP != nil && template.Kind == transcript.Sent {
			delete(d.exchanges, template.HTTP.Number)
		}
		return nil, err
	}
	for _, event := range events {
		event.Kind = template.Kind
	}
	if x := template.HTTP; x != nil {
		x.Sent = cmp.Or(x.Sent, events[0])
	}
	d.restOfBatch = len(events) - 1
	return events, nil
}

// headerOf gives each session an id of its own, in place of the one that was masked.
func headerOf(line *tracefile.Line) http.Header {
	header := http.Header{}
	for name, values := range line.Header {
		name = http.CanonicalHeaderKey(name)
		header[name] = append(header[name], values...)
	}
	for i, id := range header[spec.HeaderSession] {
		if header[spec.HeaderSession][i] = strings.TrimSuffix(id+"-"+line.Session, "-"); line.Session == "" && line.Recorder != "" {
			header[spec.HeaderSession][i] = "" // it was empty
		}
	}
	return header
}

// isMasked reports whether the trace has changed the very value that a verdict points at.
func isMasked(at judge.Evidence) bool {
	value, isValue := at.(transcript.Value)
	if !isValue {
		return false
	}
	for name := range value.Members() {
		if strings.Contains(name, secret.Placeholder) {
			return true
		}
	}
	return strings.Contains(value.Text()+value.Path(), secret.Placeholder)
}
