package recorder

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
)

// drainPause ends the output of a server that has exited, since a child of its may hold the pipe open.
const drainPause = 250 * time.Millisecond

// standIn is a server's process, between this one's standard input and output.
type standIn struct {
	*log
	// askedToEnd is closed once the client has closed a pipe or sent a signal.
	askedToEnd chan struct{}
	askToEnd   func()
	draining   atomic.Bool
}

// Stdio runs a command in this process's place, and returns how it ended. The command shares this process's
// environment, standard error and process group, and gets its signals. The error says why it did not start.
func Stdio(options Options, command []string) (*os.ProcessState, error) {
	// Linux ends the server with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	signals := proctree.CatchSignals()
	defer signal.Stop(signals)

	s := &standIn{log: newLog(options, "", command), askedToEnd: make(chan struct{})}
	s.askToEnd = sync.OnceFunc(func() { close(s.askedToEnd) })
	defer s.close()
	cmd := exec.Command(command[0], command[1:]...)
	stdin, stdout, err := start(cmd)
	if err != nil {
		s.cut(0, errors.New("the server did not start: "+err.Error()))
		return nil, err
	}
	go func() {
		for received := range signals {
			if proctree.AsksToEnd(received) {
				s.askToEnd()
			}
			_ = cmd.Process.Signal(received) // it may have ended
		}
	}()
	go s.passInput(stdin)
	outputEnded := make(chan bool, 1)
	go func() { outputEnded <- s.passOutput(stdout) }()

	_ = cmd.Wait() // the state tells how it ended
	// A launcher may exit, and leave the server running on the same pipes.
	var byClient bool
	select {
	case byClient = <-outputEnded:
	case <-s.askedToEnd:
		s.draining.Store(true)
		if stdout.SetReadDeadline(time.Now().Add(drainPause)) != nil {
			defer time.AfterFunc(8*drainPause, func() { _ = stdout.Close() }).Stop() // where pipes have no deadlines
		}
		byClient = <-outputEnded
	}
	s.Record(&transcript.Event{Kind: transcript.Exit, ByClient: byClient, Note: "the server " + proctree.Outcome(cmd.ProcessState)})
	return cmd.ProcessState, nil
}

// start uses pipes of our own, so that waiting for the process does not close them.
func start(cmd *exec.Cmd) (stdin, stdout *os.File, err error) {
	theirInput, stdin, err1 := os.Pipe()
	stdout, theirOutput, err2 := os.Pipe()
	if err := errors.Join(err1, err2); err != nil {
		return nil, nil, err
	}
	defer func() { _, _ = theirInput.Close(), theirOutput.Close() }()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirInput, theirOutput, os.Stderr
	return stdin, stdout, proctree.StartInPlace(cmd)
}

func (s *standIn) passInput(stdin *os.File) {
	tap := transport.NewLineTap(s.meter, asSent{s.log})
	_, err := io.Copy(io.MultiWriter(tap, stdin), struct{ io.Reader }{os.Stdin})
	if tap.End(err != nil || s.isAskedToEnd()); err == nil {
		s.askToEnd()
	}
	_, _ = stdin.Close(), os.Stdin.Close()
}

// passOutput reports whether the client had asked for the end when the output stopped.
func (s *standIn) passOutput(stdout *os.File) (byClient bool) {
	tap, chunk := transport.NewLineTap(s.meter, s.log), make([]byte, 64<<10)
	for {
		if s.draining.Load() {
			_ = stdout.SetReadDeadline(time.Now().Add(drainPause))
		}
		n, err := stdout.Read(chunk)
		if err != nil {
			break
		}
		_, _ = tap.Write(chunk[:n])
		if _, err := os.Stdout.Write(chunk[:n]); err != nil {
			s.askToEnd()
			break
		}
	}
	byClient = s.isAskedToEnd()
	tap.End(byClient)
	_, _ = stdout.Close(), os.Stdout.Close()
	return byClient
}

func (s *standIn) isAskedToEnd() bool {
	select {
	case <-s.askedToEnd:
		return true
	default:
		return false
	}
}

// asSent records what a tap reads as the client's. What is no message keeps its Flaw.
type asSent struct{ *log }

func (s asSent) Record(events ...*transcript.Event) {
	for _, event := range events {
		event.Kind = transcript.Sent
	}
	s.log.Record(events...)
}
