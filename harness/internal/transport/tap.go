package transport

import (
	"errors"
	"io"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// A tap reads traffic that somebody else carries, with the readers of the transports.
// When its Write returns, the events that those bytes complete have been recorded.

// TapSink takes the events of a tap.
type TapSink = recorder

// LineTap reads one direction of stdio. Every message in it is Received, whoever sent it.
type LineTap struct{ *lineReader }

// NewLineTap returns a tap that has seen nothing.
func NewLineTap(meter *limits.Meter, sink TapSink) LineTap {
	return LineTap{&lineReader{sink: sink, meter: meter}}
}

// End accounts for an unfinished line. One that a shutdown has cut off is no fault.
func (t LineTap) End(cutOff bool) { t.finish(cutOff) }

// BodyTap reads the body of an HTTP response.
type BodyTap struct {
	pipe *io.PipeWriter
	done chan error
}

// NewBodyTap completes an exchange with the head of its response, and records that. The tap has to be ended.
func NewBodyTap(x *transcript.Exchange, response *http.Response, meter *limits.Meter, sink TapSink) *BodyTap {
	head{Response: response}.copyTo(x, Request{})
	sink.Record(&transcript.Event{Kind: transcript.Status, HTTP: x})
	reader, writer := io.Pipe()
	t := &BodyTap{writer, make(chan error, 1)}
	e := &exchange{Target: &Target{Meter: meter}, x: x, sink: sink}
	tapped := &http.Response{Header: response.Header, Body: reader, Request: response.Request}
	go func() {
		err := e.readBody(tapped)
		if errors.As(err, &limits.Error{}) {
			sink.Overflow(err)
		}
		_ = reader.Close()
		t.done <- err
	}()
	return t
}

// Write never fails: what follows a limit is dropped.
func (t *BodyTap) Write(chunk []byte) (int, error) {
	if len(chunk) > 0 {
		_, _ = t.pipe.Write(chunk)
		_, _ = t.pipe.Write(nil) // returns when the reader comes back for more
	}
	return len(chunk), nil
}

// End takes what broke the body off, or nil. It returns why the body could not be read to its end.
func (t *BodyTap) End(broken error) error {
	_ = t.pipe.CloseWithError(broken)
	return <-t.done
}

// DenialOf says whether the head of a response is about access or load.
func DenialOf(status int, header http.Header) transcript.Denial {
	return denialOf(&http.Response{StatusCode: status, Header: header})
}
