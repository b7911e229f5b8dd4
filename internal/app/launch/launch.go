// Package launch runs an HTTP server for the length of a run.
package launch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app/credentials"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

const (
	pollInterval = 25 * time.Millisecond
	// vacancyTime is how long something that is there already has to answer.
	vacancyTime = 2 * time.Second
	// stopTime is how long the server has to exit, and then its output to end.
	stopTime = 2 * time.Second
)

// Server is a launched server.
type Server struct {
	tree    *proctree.Tree
	pipe    *os.File
	output  proctree.Tail
	drained chan struct{}
}

// Start runs a shell command, with the target's folder and environment, and waits until the target's URL answers.
// Unless the Server is nil, the caller stops it, also after an error.
func Start(ctx context.Context, command string, target harness.Target, patience time.Duration) (*Server, error) {
	if probe(ctx, target, min(patience, vacancyTime)) == nil {
		return nil, errors.New("something answers at the URL already, and would be judged in its place; stop that, or use another port")
	}
	pipe, sink, err := os.Pipe() // our own, so that a server which its launcher leaves behind can still write
	if err != nil {
		return nil, err
	}
	cmd := shell(command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = target.Dir, sink, sink
	cmd.Env = proctree.Environment(target.Env)
	tree, err := proctree.Start(cmd)
	_ = sink.Close() // the child has its own
	if err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	s := &Server{tree: tree, pipe: pipe, drained: make(chan struct{})}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		_, _ = io.Copy(&s.output, pipe) // ends with the output, or when Stop closes the pipe
		close(s.drained)
	}()
	go func() {
		// A launcher that succeeds may have left the server running.
		if <-tree.Exited(); !cmd.ProcessState.Success() {
			giveUp(fmt.Errorf("it %s before the URL answered", tree.Outcome()))
		}
	}()
	return s, s.await(ctx, target, patience)
}

func (s *Server) await(ctx context.Context, target harness.Target, patience time.Duration) error {
	end := time.Now().Add(patience)
	for last := probe(ctx, target, patience); last != nil; last = probe(ctx, target, max(time.Until(end), pollInterval)) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
		if time.Now().Before(end) {
			continue
		}
		select {
		case <-s.tree.Exited():
			return fmt.Errorf("it %s, and the URL did not answer within %s (%w)", s.tree.Outcome(), patience, last)
		default:
			return fmt.Errorf("the URL did not answer within %s (%w); check its port, or raise --startup-timeout", patience, last)
		}
	}
	return nil
}

// probe returns nil if a server is there. An open port is not enough: a container's is open before its server listens.
func probe(ctx context.Context, target harness.Target, timeout time.Duration) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodOptions, target.URL, nil) // which opens no session
	if err != nil {
		return err
	}
	response, err := credentials.Client(target.TLS, timeout).Do(request)
	if err != nil {
		if refusesTLS(err) {
			return nil // the run itself says what is wrong
		}
		return errors.Unwrap(err) // without the URL, which may hold credentials
	}
	_ = response.Body.Close()
	if slices.Contains([]int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, response.StatusCode) {
		return fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return nil
}

func refusesTLS(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	failure, isNetwork := errors.AsType[*net.OpError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch) || (isNetwork && failure.Op == "remote error")
}

// Stop ends the server's whole process tree.
func (s *Server) Stop() {
	s.tree.Stop(s.tree.Exited(), stopTime)
	select {
	case <-s.drained:
	case <-time.After(stopTime):
	}
	_ = s.pipe.Close()
}

// Output quotes the end of what the server wrote, to follow a message.
func (s *Server) Output() string {
	output := strings.TrimSpace(s.output.String())
	if output == "" {
		return "The command of --start wrote nothing."
	}
	lines := []string{"The end of the output of --start:"}
	for line := range strings.Lines(output) {
		lines = append(lines, "  "+text.Printable(strings.TrimRight(line, "\r\n")))
	}
	return strings.Join(lines, "\n")
}
