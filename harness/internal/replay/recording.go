package replay

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/spec"
)

// recording is what one recorder has written.
type recording struct {
	judge *Judge
	decoder
	sequence       int64
	latest         time.Time
	hasEnd, hasGap bool
	process        process
	web            web
}

func newRecording(j *Judge) *recording {
	return &recording{judge: j, decoder: newDecoder(j.meter), process: process{judge: j}, web: web{judge: j, routes: map[int64]*route{}}}
}

func (r *recording) add(line *tracefile.Line) {
	j := r.judge
	if line.Lost != nil && *line.Lost != 0 {
		j.gap("a recorder could not write to this file")
	}
	if r.sequence++; line.Sequence != r.sequence && !r.hasGap {
		j.gap("lines of a recorder are missing before this one")
		r.lose(0)
	}
	switch r.latest, r.hasEnd = line.Time, line.Kind == tracefile.End; {
	case r.hasGap, r.hasEnd, line.Kind == tracefile.Start, r.continuesBatch(line):
	case line.Kind == tracefile.Cut:
		j.gap("%s", line.Note)
		r.lose(line.Exchange)
	case line.Kind == tracefile.Undelivered:
		delete(r.exchanges, line.Exchange)
		r.web.undeliver(line)
	default:
		events, err := r.decode(line)
		if err != nil {
			j.gap("%v", err)
			r.lose(line.Exchange)
		}
		for _, e := range events {
			if e.HTTP != nil {
				r.web.add(e, line)
			} else {
				r.process.add(e)
			}
		}
	}
}

// lose stops judging the connection of an exchange, or with 0 all of them.
func (r *recording) lose(exchange int64) {
	if exchange != 0 {
		r.web.lose(exchange)
		return
	}
	r.hasGap = true
	for _, c := range r.connections() {
		c.lose()
	}
}

func (r *recording) connections() []*connection {
	return append(r.process.connections(), r.web.connections()...)
}

// end takes the end of the recorder's lines. One that was killed has lost nothing, since it writes before it passes on.
// But a file that was cut looks the same, so an open request is a gap.
func (r *recording) end() {
	isWaiting := false
	for _, c := range r.connections() {
		if awaited := c.awaited(); !c.hasGap && !c.isEnded {
			isWaiting = isWaiting || slices.ContainsFunc(awaited, isNoProbe)
			c.timeOut(awaited, r.latest)
		}
		c.close()
	}
	switch {
	case r.hasEnd || r.hasGap:
	case isWaiting:
		r.judge.gap("a recorder's lines stop while a request is open, so it was killed, or still runs")
	default:
		r.judge.unended++
	}
}

// isNoProbe leaves out the request with which a client finds a server's era, since it need not wait for the answer.
func isNoProbe(request *transcript.Event) bool { return request.Method() != "server/discover" }

// process sorts the events of stdio by era. A client of both eras tries one, and may go on in the other.
type process struct {
	judge                *Judge
	handshake, stateless *connection
	current              *connection // which had the latest request
	// tried is the id of the latest stateless request.
	tried transcript.Value
}

func (p *process) connections() (all []*connection) {
	for _, c := range []*connection{p.handshake, p.stateless} {
		if c != nil {
			all = append(all, c)
		}
	}
	return all
}

func (p *process) add(e *transcript.Event) {
	c := p.connectionOf(e)
	if e.Kind == transcript.Sent && e.Message.IsRequest() && c != p.current {
		// What the server wrote by itself, such as a banner, belongs to the era that the client settles on.
		if earlier := p.current; earlier != nil && earlier.watchers == nil && c.watchers == nil {
			c.early = append(c.early, earlier.takeUnasked()...)
		}
		p.current = c
	}
	c.record(e)
}

func (p *process) connectionOf(e *transcript.Event) *connection {
	about := e.Message.Params().Get("requestId")
	if e.Kind == transcript.Received && e.Message.IsResponse() {
		about = e.Message.ID()
	}
	for _, c := range p.connections() {
		if about.Exists() && c.request(about) != nil {
			return c
		}
	}
	isRequest := e.Kind == transcript.Sent && e.Message.IsRequest()
	switch {
	case isRequest && isStateless(e):
		if p.stateless == nil {
			p.stateless = p.judge.newConnection(spec.Stdio, spec.V20260728)
		}
		p.tried = e.Message.ID()
		return p.stateless
	case isCancellation(e) && about.Exists() && about.Equal(p.tried): // it has crossed the answer
		return p.stateless
	case p.handshake != nil && p.handshake.opening != nil && needsHandshake(e):
		return p.handshake
	case p.current != nil && !isRequest:
		return p.current
	case isRequest && e.Method() != "initialize" && e.Method() != "ping" && p.stateless != nil && p.current == p.stateless && (p.handshake == nil || p.handshake.opening == nil):
		return p.stateless // it lacks its _meta
	case p.handshake == nil:
		p.handshake = p.judge.newConnection(spec.Stdio, spec.V20251125)
	}
	if p.current == nil {
		p.current = p.handshake
	}
	return p.handshake
}

// isStateless reports whether a request belongs to the era without a handshake.
func isStateless(request *transcript.Event) bool {
	version := versionOf(request)
	return request.Method() == "server/discover" || (request.Method() != "initialize" && version != "" && !slices.Contains(spec.Handshake(), version))
}

// needsHandshake reports whether an event is a server's request, a client's response, or a notification that the stateless era lacks.
func needsHandshake(e *transcript.Event) bool {
	if e.Kind == transcript.Received {
		return e.Message.IsRequest()
	}
	method := spec.MethodNamed(e.Method())
	return e.Kind == transcript.Sent && (e.Message.IsResponse() || (e.Message.IsNotification() && method.IsKnown() && !method.ExistsIn(spec.V20260728)))
}

// takeUnasked removes the early events that no request of this connection has drawn.
func (c *connection) takeUnasked() (unasked []*transcript.Event) {
	c.early = slices.DeleteFunc(c.early, func(e *transcript.Event) bool {
		isUnasked := e.Kind == transcript.Noise || (e.Kind == transcript.Sent && !e.Message.IsObject())
		if isUnasked {
			unasked = append(unasked, e)
		}
		return isUnasked
	})
	return unasked
}
