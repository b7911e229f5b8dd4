package replay

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Both bound the events that wait for a connection's revision to be settled.
const maxEarly, maxEarlyBytes = 1000, 8 << 20

// connection is one client's conversation with a server, in one era.
// Its events wait until a result has shown which revision it has, and whose it is.
type connection struct {
	judge        *Judge
	transport    spec.Transport
	conversation transcript.Conversation
	// byRun is set where the client was mcp-conform, which has marked its own breaches.
	byRun, partial bool
	// waits keeps the connection from starting by itself.
	waits bool
	// trusts, if set, reports whether a verdict on an event counts.
	trusts func(*judge.Requirement, *transcript.Event) bool

	early      []*transcript.Event
	earlyBytes int
	// seed holds the handshake of another connection, which watchers see and do not judge again.
	seed []*transcript.Event
	// opening is the answer that settled the revision, or nil.
	opening *transcript.Event
	latest  time.Time
	// asked is when the server last asked the client for more than a ping.
	asked time.Time

	group           *group
	watchers        *judge.Watchers
	clientWatchers  *judge.Watchers
	breach          *judge.Requirement
	lists           map[string][]*transcript.Reply // their pages so far
	abandoned       []*transcript.Event
	hasGap, isEnded bool
	// unlessExpired gives the verdicts that wait for the next HTTP status.
	unlessExpired []func()
}

func (j *Judge) newConnection(transport spec.Transport, revision spec.Revision) *connection {
	return &connection{judge: j, transport: transport, conversation: transcript.NewConversation(&transcript.Server{Revision: revision})}
}

// add takes the next event. excused is what the trace says of it.
func (c *connection) add(e *transcript.Event, excused bool) {
	if c.hasGap {
		return
	}
	state := &c.conversation
	if asked := spec.Revision(e.Message.Params().Get("protocolVersion").Text()); !c.byRun && e.Kind == transcript.Sent && e.Method() == "initialize" &&
		state.Handshake == nil && slices.Contains(spec.Handshake(), asked) {
		state.Revision = asked
	}
	if e.SSE != nil && e.SSE.Type == "endpoint" && e.HTTP.Method == http.MethodGet && c.opening == nil && c.group == nil {
		c.transport = spec.SSE
	}
	state.Add(e)
	e.Excused, c.latest = e.Excused || excused, e.Time
	if c.opening == nil && c.isSettledBy(e) {
		c.opening = e
	}
	if c.watchers != nil {
		c.show(e)
		return
	}
	c.early, c.earlyBytes = append(c.early, e), c.earlyBytes+len(e.Raw)
	if isFull := len(c.early) > maxEarly || c.earlyBytes > maxEarlyBytes; isFull || (!c.waits && (c.opening != nil || c.group != nil)) {
		c.start()
	}
}

func (c *connection) isSettledBy(e *transcript.Event) bool {
	if !e.IsAnswer() || !e.Message.IsResult() {
		return false
	}
	revision, result := c.conversation.Revision, e.Message.Result()
	switch versions := result.Get("supportedVersions"); {
	case !revision.IsStateless():
		return e.Method() == "initialize"
	case e.Method() == "server/discover" && versions.IsArray():
		return versions.Contains(string(revision))
	}
	// A server of the other era may serve the request as it would any.
	return result.Get("resultType").Exists() && versionOf(e.Request) == revision
}

// versionOf returns the version that a request of the stateless era names, or "".
func versionOf(request *transcript.Event) spec.Revision {
	return spec.Revision(request.Message.Params().Get("_meta", spec.MetaVersion).Text())
}

// start finds the connection's group, unless it has one, and shows the watchers what has come so far.
func (c *connection) start() {
	j, early := c.judge, c.early
	if c.group == nil {
		c.group = j.groupFor(c.describe(), j.partyOf(early))
	}
	g := c.group
	g.connections++
	c.early, c.watchers = nil, g.plan.Watch(g.tally)
	if g.clientPlan != nil && !c.byRun {
		c.clientWatchers = g.clientPlan.Watch(g.clientPlan.NewTally())
	}
	for _, w := range []*judge.Watchers{c.watchers, c.clientWatchers} {
		if w != nil {
			w.Partial, w.Review = c.partial, func(*judge.Requirement, *judge.Verdict, *transcript.Event) bool { return false }
			for _, e := range c.seed {
				w.Observe(e)
			}
			w.Review = c.noteBreach
		}
	}
	c.watchers.Review = c.review
	if c.opening != nil && (c.opening.Method() == "initialize" || c.opening.Method() == "server/discover") {
		g.declare(c.opening.Message.Result())
	}
	for _, e := range early {
		e.Revision = c.conversation.Revision // also before the server agreed to it
		c.show(e)
	}
}

// describe returns what discovery would have found out.
func (c *connection) describe() *transcript.Server {
	revision := c.conversation.Revision
	server := &transcript.Server{Revision: revision, AskedRevision: revision, Transport: c.transport, Recorded: !c.byRun, CapabilitiesUnknown: true}
	first := &transcript.Reply{Request: &transcript.Event{Kind: transcript.Sent}}
	if answer := c.opening; answer != nil {
		first.Message, first.Request, first.Answer = answer.Message, answer.Request, answer
	}
	if x := first.Request.HTTP; x != nil {
		first.Status, first.Header = x.Status, x.Header
	}
	server.FirstReply = first
	if i := slices.IndexFunc(c.early, func(e *transcript.Event) bool { return e.HTTP != nil }); i >= 0 {
		address, _ := url.Parse(c.early[i].HTTP.URL)
		server.URL = cmp.Or(address, &url.URL{})
	}
	return server
}

func (c *connection) show(e *transcript.Event) {
	j := c.judge
	if c.clientWatchers != nil && c.breach == nil {
		if c.clientWatchers.Observe(e); c.breach != nil {
			breach := &transcript.Event{Kind: transcript.Breach, Time: e.Time, Note: "the client broke " + c.breach.ID}
			c.conversation.Add(breach)
			c.watchers.Observe(breach)
			j.breaches[c.breach.ID]++
		}
	}
	if c.breach != nil {
		if e.Excused = true; e.Kind == transcript.Received {
			j.excused++
		}
	}
	c.watchers.Observe(e)
	if !e.IsAnswer() {
		return
	}
	if result, found := e.ResultOf("server/discover"); found && e != c.opening && e.Revision.IsStateless() && !e.Excused {
		c.group.declare(result)
	}
	if j.served = j.served || (e.Message.IsResult() && !e.Excused); j.Side == spec.ServerSide {
		c.collectPage(e)
	}
	shrink(e.Request)
}

// review keeps what the trace has changed, or does not tell, from counting against anybody.
func (c *connection) review(r *judge.Requirement, v *judge.Verdict, e *transcript.Event) bool {
	if v.Status == reports.Fail && isMasked(v.At) {
		*v = judge.Verdict{Status: reports.Untested, Cause: reports.NotSeen, Subject: v.Subject, Message: "The trace has masked the value as a secret."}
	}
	return c.trusts == nil || c.trusts(r, e)
}

// noteBreach takes the verdicts on the client while the server is judged. None of them counts.
func (c *connection) noteBreach(r *judge.Requirement, v *judge.Verdict, e *transcript.Event) bool {
	if v.Status == reports.Fail && !isMasked(v.At) && e.Kind == transcript.Sent && (slices.Contains(c.judge.Breaches, r.ID) || r.LevelIn(e.Revision) == spec.Must) {
		c.breach = cmp.Or(c.breach, r)
	}
	return false
}

func (c *connection) setPartial() {
	c.partial = true
	for _, w := range []*judge.Watchers{c.watchers, c.clientWatchers} {
		if w != nil {
			w.Partial = true
		}
	}
}

// lose stops judging the connection, since what follows a gap may answer what is missing.
func (c *connection) lose() {
	if c.watchers == nil && !c.hasGap && !c.waits && c.opening != nil {
		c.start()
	}
	c.hasGap, c.early = true, nil
}

// close is the end of a connection of a recording.
func (c *connection) close() {
	c.settleStreams(false)
	if c.isEnded || c.hasGap {
		return
	}
	c.isEnded = true
	c.add(&transcript.Event{Kind: transcript.Closed, Time: c.latest}, false)
	j := c.judge
	isConversation := slices.ContainsFunc(c.early, func(e *transcript.Event) bool { return len(e.Raw) > 0 && (e.Kind == transcript.Sent || e.HTTP == nil) })
	switch {
	case c.watchers != nil || !isConversation:
	case len(j.unsettled) < maxOpen && j.unsettledBytes < j.meter.Message:
		j.unsettled, j.unsettledBytes = append(j.unsettled, c), j.unsettledBytes+c.earlyBytes
	default:
		j.judgeUnsettled(c)
	}
	c.judgeLists()
}

// shrink drops the bulk of a request that has had its answer. Watchers remember thousands of them.
func shrink(request *transcript.Event) {
	if len(request.Raw) > 1<<10 && request.Method() != "initialize" {
		request.Shrink()
	}
}
