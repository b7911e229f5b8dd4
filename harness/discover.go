package harness

import (
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// eras holds the greeting of each era. Each has a connection of its own, one after the other, since
// a probe of one era may end a process of the other, or commit it.
type eras struct{ handshake, stateless *greeting }

// discover finds out what the target speaks, and returns a greeting for each revision to judge, oldest first.
func (e *engine) discover() []*greeting {
	e.discovering = true
	defer func() { e.discovering = false }()

	found := e.probeEras()
	if !found.handshake.speaks && !found.stateless.speaks {
		return e.withoutEra(found)
	}
	var plan []*greeting
	for _, revision := range spec.Revisions() {
		if g := e.greetingFor(revision, found); g != nil {
			g.server.SpeaksHandshake, g.server.SpeaksStateless = found.handshake.speaks, found.stateless.speaks
			g.server.OtherEra = found.stateless.reply
			if revision.IsStateless() {
				g.server.OtherEra = found.handshake.reply
			}
			plan = append(plan, g)
		}
	}
	for _, g := range []*greeting{found.handshake, found.stateless} {
		if g.speaks {
			e.spoken.Store(g.server.Revision, true)
		} else if g.halted != nil && g.halted.cause == reports.Throttled && len(e.options.Revisions) == 0 {
			e.problem(g.halted.reason + " Whether it speaks " + string(g.server.Revision) + " is not known.")
		}
	}
	return plan
}

func (e *engine) probeEras() eras {
	transport, startup := spec.Stdio, e.options.StartupTimeout
	if e.url != nil {
		transport = spec.HTTP
	}
	var found eras
	found.handshake = e.shakeHands(transport, spec.V20251125, startup)
	patience := min(startup, e.afterStartup())
	if !found.handshake.heard() {
		// All probes of a silent target fit in two start-up timeouts.
		patience = startup * 7 / 10
	}
	found.stateless = e.askToDiscover(transport, patience, !found.handshake.speaks)
	if found.handshake.timedOut() && found.stateless.heard() {
		// A slow first launch looks like silence.
		found.handshake = e.shakeHands(transport, spec.V20251125, min(startup, e.afterStartup()))
	}
	if !found.handshake.speaks && !found.stateless.speaks && e.url != nil && suggestsSSE(found.handshake) {
		if sse := e.shakeHands(spec.SSE, spec.V20251125, startup); sse.showsSSE(found.handshake.reply) {
			found.handshake, found.stateless.reply = sse, nil
		}
	}
	found.handshake = e.settleHandshake(found)
	return found
}

// suggestsSSE reports whether the reply to a POST is one that an HTTP+SSE server gives.
func suggestsSSE(g *greeting) bool {
	status := g.status()
	return g.heard() && status != http.StatusUnauthorized && status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable
}

// showsSSE reports whether a try at HTTP+SSE says more about the target than the reply to a POST did.
func (g *greeting) showsSSE(post *Reply) bool {
	var head *transcript.Event
	for _, event := range g.events {
		if event.SSE != nil && event.SSE.Type == "endpoint" {
			return true
		}
		if event.Kind == transcript.Status && event.HTTP.Method == http.MethodGet {
			head = event
		}
	}
	// Streamable HTTP has a GET stream too, so with no endpoint the POST has to have been turned away outright.
	turnedAway := post.Status == http.StatusMethodNotAllowed ||
		(!post.IsError() && (post.Status == http.StatusNotFound || post.Status == http.StatusBadRequest))
	switch {
	case g.speaks:
		return true
	case !turnedAway:
		return false
	case head == nil:
		return post.Status != http.StatusBadRequest
	case wantsCredentials(head.HTTP.Status):
		g.halted, g.reply = nil, &Reply{Request: head.HTTP.Sent, Status: head.HTTP.Status, Header: head.HTTP.Header, head: head}
		return true
	}
	return head.HTTP.Status == http.StatusOK && head.HTTP.IsStream()
}

func wantsCredentials(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// settleHandshake asks for the older revisions, where the newest got a refusal or a version that is not known.
func (e *engine) settleHandshake(found eras) *greeting {
	g := found.handshake
	if !g.heard() || g.halted != nil || (g.speaks && g.offered() == g.server.Revision) || (!g.speaks && !g.reply.IsError() && g.status() != http.StatusBadRequest) {
		return g
	}
	for _, ask := range slices.Backward(spec.Between(spec.V20241105, spec.V20250618)) {
		if !g.speaks && found.stateless.speaks && !lists(g.reply.Err().Get("data", "supported"), ask) {
			continue
		}
		if older := e.shakeHands(g.server.Transport, ask, e.afterStartup()); older.speaks && older.offered() == older.server.Revision {
			return older
		}
	}
	// A date after the last known revision may be a real one. Any other version is a fault, to be judged as the one that was asked for.
	if _, err := time.Parse(time.DateOnly, string(g.offered())); g.speaks && err == nil && g.offered() > slices.Max(spec.Revisions()) {
		g.speaks = false
	}
	return g
}

// greetingFor returns nil if the revision is not to be judged.
func (e *engine) greetingFor(revision spec.Revision, found eras) *greeting {
	named := slices.Contains(e.options.Revisions, revision)
	g := found.handshake
	if revision.IsStateless() {
		g = found.stateless
	}
	isNewest := g.speaks && g.server.Revision == revision
	if !named && !e.options.AllRevisions && (len(e.options.Revisions) > 0 || !isNewest) {
		return nil
	}
	if isNewest {
		return g
	}
	if g.speaks && !revision.IsStateless() {
		if g = e.shakeHands(g.server.Transport, revision, e.options.StartupTimeout); g.speaks && g.offered() == revision {
			return g
		}
	}
	if g.halted != nil {
		e.problem(e.diagnose(g))
		return nil
	}
	if !named {
		return nil
	}
	return &greeting{server: &Server{Revision: revision, Transport: found.handshake.server.Transport}, reply: g.reply, events: slices.Concat(found.handshake.events, found.stateless.events), refused: true}
}

// withoutEra plans what can still be judged of a target that took neither greeting, and says what is wrong.
func (e *engine) withoutEra(found eras) []*greeting {
	g := found.handshake
	if e.ctx.Err() != nil {
		return nil
	}
	if e.url == nil && g.reply != nil && !g.heard() && !found.stateless.heard() {
		if framed := e.frameWithHeaders(e.options.StartupTimeout / 10); framed.speaks {
			e.problem(framed.obstacle.reason)
			return []*greeting{framed}
		}
	}
	if wantsCredentials(found.stateless.status()) && !wantsCredentials(g.status()) {
		g = found.stateless
	}
	e.problem(e.diagnose(g))
	switch {
	case wantsCredentials(g.status()):
		return e.lockedOut(g)
	case g.server.Transport == spec.SSE:
		// What is wrong with the stream itself can be judged.
		g.server.Revision, g.server.SpeaksHandshake, g.server.ungreeted = spec.V20241105, true, true
		if g.status() == http.StatusNotFound || g.status() == http.StatusMethodNotAllowed {
			// That initialize went unanswered follows from the endpoint being wrong.
			g.events = slices.DeleteFunc(g.events, func(event *transcript.Event) bool { return event.Kind == transcript.Unanswered })
		}
		g.obstacle = &halt{cause: reports.Unresponsive, reason: "No session could be opened."}
		return []*greeting{g}
	}
	return nil
}

// lockedOut plans the checks that need no credentials. Which revision the server speaks cannot be known without them.
func (e *engine) lockedOut(g *greeting) []*greeting {
	revisions := slices.Sorted(slices.Values(e.options.Revisions))
	if len(revisions) == 0 {
		revisions = spec.Only(g.server.Revision)
	}
	g.reply.head.HTTP.Judged = true
	var plan []*greeting
	for _, revision := range slices.Compact(revisions) {
		server := &Server{Revision: revision, ask: revision, Transport: g.server.Transport, URL: e.url, Greeting: g.reply, Locked: true}
		plan = append(plan, &greeting{server: server})
	}
	return plan
}
