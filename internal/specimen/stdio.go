package specimen

import (
	"bufio"
	"context"
	"io"
	"slices"
	"sync"
)

// ServeStdio serves one client, a message a line, until the input ends.
func (s *Server) ServeStdio(in io.Reader, out io.Writer) {
	serve := s.serveLines
	for _, quirk := range slices.Backward(s.quirks) {
		if inner := serve; quirk.Stdio != nil {
			serve = func(in io.Reader, out io.Writer) { quirk.Stdio(in, out, inner) }
		}
	}
	serve(in, out)
}

func (s *Server) serveLines(in io.Reader, out io.Writer) {
	var writing sync.Mutex
	send := func(message any) {
		line := append(s.wire(message), '\n')
		writing.Lock()
		defer writing.Unlock()
		_, _ = out.Write(line) // a client that has gone closes the input too
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	from := inbound{ctx: ctx, session: newSession(ctx, send), send: send}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		serve := s.accept(from, lines.Bytes())
		serving.Go(func() {
			if response := serve().response; response != nil {
				send(response)
			}
		})
	}
}
