package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
)

const (
	queuedWrites = 4096
	// drainTime is how long output may take to end after the process tree has.
	drainTime  = 2 * time.Second
	drainPause = 250 * time.Millisecond
	// shortQueue is how many writes may be waiting when the client answers a request. Each may repeat a huge id.
	shortQueue = 2
)

// Command says how to launch a server.
type Command struct {
	Args []string
	Env  []string // on top of this process's
	Dir  string
}

// process is a running stdio server.
type process struct {
	tree       *proctree.Tree
	stdin      *os.File
	lines      *lineReader
	writes     chan []byte
	writing    sync.Mutex
	held       [][]byte // behind a line that is half written
	wrote      chan struct{}
	closeInput sync.Once
	inputEnds  chan struct{}
	signalled  atomic.Bool
	killed     chan struct{}
	done       chan struct{} // closed after the Exit event
	stderr     proctree.Tail
}

// launch starts the command, and records its output until it has ended.
func launch(command Command, meter *limits.Meter, sink recorder) (*process, error) {
	cmd := proctree.Command(command.Args, command.Env, command.Dir)

	// Pipes of our own, so that waiting for the process does not depend on its children closing them.
	stdinRead, stdin, err1 := os.Pipe()
	stdout, stdoutWrite, err2 := os.Pipe()
	stderr, stderrWrite, err3 := os.Pipe()
	defer closeAll(stdinRead, stdoutWrite, stderrWrite)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdinRead, stdoutWrite, stderrWrite
	err := errors.Join(err1, err2, err3)
	var tree *proctree.Tree
	if err == nil {
		tree, err = proctree.Start(cmd)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}

	p := &process{
		tree: tree, stdin: stdin, lines: &lineReader{sink: sink, meter: meter}, writes: make(chan []byte, queuedWrites), wrote: make(chan struct{}, 1),
		inputEnds: make(chan struct{}), killed: make(chan struct{}), done: make(chan struct{}),
	}
	go p.feed()
	go p.read(stdout, stderr, sink)
	return p, nil
}

// write queues bytes for stdin. They are dropped if the server has long stopped reading.
func (p *process) write(data []byte) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.held == nil {
		p.queue(data)
	} else if len(p.held) < queuedWrites {
		p.held = append(p.held, data)
	}
}

// writeSplit queues the bytes before cut, and the rest when finish is called. Other writes wait, so as not to land inside the line.
func (p *process) writeSplit(data []byte, cut int) (finish func()) {
	p.writing.Lock()
	defer p.writing.Unlock()
	p.queue(data[:cut])
	p.held = [][]byte{data[cut:]}
	return func() {
		p.writing.Lock()
		defer p.writing.Unlock()
		for _, held := range p.held {
			p.queue(held)
		}
		p.held = nil
	}
}

// awaitRoom waits until the server has read most of what was written, so that answers to a flood of requests push nothing out of the queue.
func (p *process) awaitRoom(ctx context.Context) {
	for {
		p.writing.Lock()
		waiting := len(p.writes) + len(p.held)
		p.writing.Unlock()
		if waiting < shortQueue {
			return
		}
		select {
		case <-p.wrote:
		case <-ctx.Done():
			return
		}
	}
}

func (p *process) queue(data []byte) {
	select {
	case p.writes <- data:
	default:
	}
}

func (p *process) feed() {
	defer closeAll(p.stdin)
	for {
		select {
		case data := <-p.writes:
			_, _ = p.stdin.Write(data) // a server that has gone shows as an Exit event
			select {
			case p.wrote <- struct{}{}:
			default:
			}
		case <-p.inputEnds:
			if len(p.writes) == 0 {
				return
			}
		}
	}
}

func (p *process) read(stdout, stderr *os.File, sink recorder) {
	var errorsRead sync.WaitGroup
	messages, logs := &output{pipe: stdout}, &output{pipe: stderr}
	errorsRead.Go(func() {
		recorder := &stderrRecorder{sink: sink}
		_, _ = io.Copy(io.MultiWriter(&p.stderr, recorder), logs)
		recorder.flush()
	})
	outputRead := make(chan struct{})
	go func() {
		defer close(outputRead)
		_, _ = io.Copy(p.lines, messages) // ends with the output, or when it is closed below
	}()

	<-p.tree.Exited()
	// A launcher may exit at once, or on the signal, and leave the server running on the same pipes. Then only the end of output is the end.
	if !isClosed(p.inputEnds) || p.signalled.Load() {
		select {
		case <-outputRead:
		case <-p.killed:
		}
	}
	signalled, askedToEnd := p.signalled.Load(), isClosed(p.inputEnds)
	p.tree.Kill()
	messages.orphan()
	logs.orphan()
	giveUp := time.AfterFunc(drainTime, func() { closeAll(stdout, stderr) })
	<-outputRead
	errorsRead.Wait()
	giveUp.Stop()
	closeAll(stdout, stderr, p.stdin)
	p.endInput()

	p.lines.finish(askedToEnd)
	sink.Record(&transcript.Event{Kind: transcript.Exit, ByClient: signalled, Note: "the server " + p.tree.Outcome()})
	close(p.done)
}

// endInput closes stdin, once all that is queued has been written.
func (p *process) endInput() { p.closeInput.Do(func() { close(p.inputEnds) }) }

// Grace is how long a server has to exit after its input is closed, and after the signal.
type Grace struct{ AfterInput, AfterSignal time.Duration }

// stop closes stdin and ends the process tree, unless the server does so itself in time.
func (p *process) stop(grace func() Grace) {
	p.lines.reportStall(2 * stallTime)
	p.endInput()
	select {
	case <-p.done:
		return
	case <-time.After(grace().AfterInput):
	}
	p.signalled.Store(true)
	p.tree.Stop(p.done, grace().AfterSignal)
	close(p.killed)
	<-p.done
}

// stderrRecorder records whole lines, so that a secret is never split between two events without a mark at the cut.
type stderrRecorder struct {
	sink recorder
	line []byte
}

func (s *stderrRecorder) Write(chunk []byte) (int, error) {
	whole := bytes.LastIndexByte(chunk, '\n') + 1
	if whole > 0 {
		s.line = append(s.line, chunk[:whole]...)
		s.flush()
	}
	if s.line = append(s.line, chunk[whole:]...); len(s.line) > limits.SmallBuffer {
		s.line = append(s.line, "…"...)
		s.flush()
		s.line = []byte("…")
	}
	return len(chunk), nil
}

func (s *stderrRecorder) flush() {
	if len(s.line) > 0 {
		s.sink.Record(&transcript.Event{Kind: transcript.Stderr, Raw: s.line})
	}
	s.line = nil
}

// output is a pipe from the process. Once the tree is gone it ends at a pause, since a child that left the tree may hold it open.
type output struct {
	pipe     *os.File
	orphaned atomic.Bool
}

func (o *output) Read(p []byte) (int, error) {
	if o.orphaned.Load() {
		o.orphan()
	}
	return o.pipe.Read(p)
}

func (o *output) orphan() {
	o.orphaned.Store(true)
	_ = o.pipe.SetReadDeadline(time.Now().Add(drainPause)) // where pipes have no deadlines, drainTime ends them
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // closing a pipe twice, or a nil one, is harmless
	}
}
