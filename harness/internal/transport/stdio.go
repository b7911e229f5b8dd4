package transport

import (
	"context"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// stdio is a process that reads and writes one message on each line.
type stdio struct {
	*base
	process *process // nil until it is launched
}

func (t *stdio) Open(context.Context) (err error) {
	t.process, err = launch(t.Command, t.Meter, lockingRecorder{t.Config, func(event *transcript.Event) {
		if event.Kind == transcript.Exit {
			t.state.Ended = event
		}
	}})
	return err
}

func (t *stdio) Prepare(request Request) (*Delivery, error) {
	return &Delivery{Request: request, Sent: transcript.SentFrame(transcript.Event{Raw: request.Frame}), Finish: func() {}}, nil
}

func (t *stdio) Start(deliveries ...*Delivery) {
	var lines []byte
	for _, d := range deliveries {
		t.recordSent(d)
		lines = append(append(lines, d.Frame...), '\n')
	}
	if last := deliveries[len(deliveries)-1]; last.HoldBack > 0 {
		last.Finish = t.process.writeSplit(lines, len(lines)-1-last.HoldBack)
	} else {
		t.process.write(lines)
	}
}

func (t *stdio) IsSettled(_ *Delivery, wantsAnswer, answered bool) bool {
	return answered || !wantsAnswer || t.state.Ended != nil
}

func (t *stdio) TimedOut(waited time.Duration) { t.process.lines.reportStall(waited) }
func (t *stdio) AwaitRoom(ctx context.Context) { t.process.awaitRoom(ctx) }
func (t *stdio) EndInput()                     { t.process.endInput() }

func (t *stdio) Stderr() string {
	if t.process == nil {
		return ""
	}
	return strings.TrimSpace(t.process.stderr.String())
}

func (t *stdio) Close() {
	if t.cancel(); t.process != nil {
		t.process.stop(t.Grace)
	}
}
