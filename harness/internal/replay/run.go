package replay

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// run is what one run has written. It counts what the run counted: the connection of discovery that found
// each revision, and of each scenario the try that the run kept. A nil run has no lines.
type run struct {
	judge *Judge
	// start is nil in a trace of the first release, which numbers neither tries nor exchanges.
	start                     *tracefile.Line
	hasEnd, hasGap, hasClosed bool
	open                      map[int64]*runConnection
	found                     map[spec.Revision]*runConnection
	groups                    map[spec.Revision]*group
	tries                     map[int64]*try
	// unanswered holds what the run may yet hold against the server.
	unanswered []heldEvent
	lost       map[string]bool // by scenario and subject, in a trace of the first release
}

type runConnection struct {
	*connection
	decoder
	guesser
}

type try struct {
	group  *group
	tally  *judge.Tally
	counts bool
}

type heldEvent struct {
	place      tracefile.Place
	key        string
	connection *runConnection
	event      *transcript.Event
}

func newRun(j *Judge) *run {
	return &run{
		judge: j, open: map[int64]*runConnection{}, found: map[spec.Revision]*runConnection{}, groups: map[spec.Revision]*group{},
		tries: map[int64]*try{}, lost: map[string]bool{},
	}
}

// isFollowedBy reports whether a line starts the run of the next server.
func (r *run) isFollowedBy(line *tracefile.Line) bool {
	if r.start != nil {
		return line.Kind == tracefile.Start || r.hasEnd
	}
	return line.Kind == tracefile.Start || (line.Connection == 1 && r.hasClosed && r.open[1] == nil)
}

func (r *run) add(line *tracefile.Line) {
	switch {
	case r.hasGap, line.Scenario == tracefile.SignIn:
	case line.Kind == tracefile.Start:
		r.start = line
	case line.Kind == tracefile.End:
		if r.hasEnd = true; line.Note != "" && r.judge.Side == spec.ServerSide {
			r.judge.gap("the run had no verdict. %s", line.Note)
		}
	case line.Kind == tracefile.Failed:
		r.carry(line)
	case line.Kind == tracefile.Cut:
		r.judge.gap("the run stopped writing at its limit")
		r.lose()
	case line.Kind == tracefile.Counted:
		r.groupOf(line.Revision)
		if t := r.tries[line.Try]; t != nil {
			t.counts = true
		}
	case line.Kind == tracefile.Overdue:
		if i := slices.IndexFunc(r.unanswered, func(held heldEvent) bool { return held.place == line.Place && held.key == line.Request }); i >= 0 {
			r.deliver(r.unanswered[i])
			r.unanswered = slices.Delete(r.unanswered, i, i+1)
		}
	default:
		r.addEvent(line)
	}
}

// carry keeps a requirement from passing that a probe of the run has failed.
func (r *run) carry(line *tracefile.Line) {
	j, g := r.judge, r.groupOf(line.Revision)
	switch requirement := j.Server.Requirement(line.Requirement); {
	case j.Side == spec.ClientSide || !j.Settings.Selects(line.Requirement):
	case g != nil && requirement != nil && !requirement.NeedsProbe():
		if len(g.carried) < maxAwaited {
			g.carried = append(g.carried, failure{requirement, judge.Verdict{Status: reports.Fail, Subject: line.Subject, Message: line.Note}})
		}
	case len(j.probed) < maxOpen && !slices.Contains(j.probed, line.Requirement):
		j.probed = append(j.probed, line.Requirement)
	}
}

func (r *run) addEvent(line *tracefile.Line) {
	c := r.connectionOf(line)
	if line.Kind == transcript.Closed {
		delete(r.open, line.Connection)
		r.hasClosed = true
	}
	if c == nil || c.hasGap || c.continuesBatch(line) {
		return
	}
	if r.start == nil {
		c.complete(line, c.exchanges)
	}
	if line.Kind == transcript.Unanswered {
		r.hold(c, line)
		return
	}
	events, err := c.decode(line)
	if err != nil {
		r.judge.gap("%v", err)
		c.lose()
	}
	r.use(c, line.Try)
	for _, e := range events {
		c.add(e, line.Excused)
	}
	if line.Kind != transcript.Closed {
		return
	}
	c.judgeLists()
	// Discovery asks again where a request has cost it the connection.
	if earlier := r.found[c.conversation.Revision]; c.waits && c.opening != nil && (earlier == nil || len(earlier.conversation.Open()) > 0) {
		r.found[c.conversation.Revision] = c
	}
}

// connectionOf returns nil for a connection of a revision that discovery has not found.
func (r *run) connectionOf(line *tracefile.Line) *runConnection {
	if c := r.open[line.Connection]; c != nil {
		return c
	}
	transport := spec.Stdio
	if line.Method != "" {
		transport = spec.HTTP
	}
	c := &runConnection{connection: r.judge.newConnection(transport, line.Revision), decoder: newDecoder(r.judge.meter)}
	if c.byRun, c.waits, c.connection.trusts = true, line.Scenario == tracefile.Discovery, c.guesser.trusts; !c.waits {
		if c.group = r.groupOf(line.Revision); c.group == nil {
			return nil
		}
		c.conversation = transcript.NewConversation(c.group.server)
		c.start()
	}
	r.open[line.Connection] = c
	return c
}

// groupOf judges the connection that found a revision, once it is known that the run judged that. It may return nil.
func (r *run) groupOf(revision spec.Revision) *group {
	c := r.found[revision]
	if c == nil || r.groups[revision] != nil {
		return r.groups[revision]
	}
	c.group = r.judge.groupFor(c.describe(), r.judge.partyOf(c.early))
	g := c.group
	r.groups[revision], g.server.WrongIDs = g, c.conversation.HasWrongIDs()
	if r.start != nil {
		g.plan.RevisionsChosen, g.plan.Timeout = r.start.RevisionsChosen, time.Duration(r.start.TimeoutMS)*time.Millisecond
	}
	for _, other := range r.found {
		g.server.SpeaksHandshake = g.server.SpeaksHandshake || !other.conversation.Revision.IsStateless()
	}
	if c.watchers == nil {
		c.start()
	}
	return g
}

// use has a connection's verdicts go to the tally of a try.
func (r *run) use(c *runConnection, number int64) {
	if c.watchers == nil || number == 0 {
		return
	}
	if r.tries[number] == nil {
		r.tries[number] = &try{group: c.group, tally: c.group.plan.NewTally()}
	}
	c.watchers.Tally = r.tries[number].tally
}

// hold keeps an unanswered request from the watchers until the trace says that they got it.
func (r *run) hold(c *runConnection, line *tracefile.Line) {
	open := c.conversation.Open()
	i := slices.IndexFunc(open, func(request *transcript.Event) bool {
		return line.Request == tracefile.RequestKey(request) || (line.Request == "" && !slices.Contains(c.abandoned, request))
	})
	if i < 0 || len(r.unanswered) == maxAwaited {
		return
	}
	request := open[i]
	c.abandoned = append(c.abandoned, request)
	e := &transcript.Event{Kind: transcript.Unanswered, Time: line.Time, Request: request, HTTP: request.HTTP, ByClient: line.ByClient, Note: line.Note, Raw: line.Frame()}
	c.conversation.Add(e)
	e.Excused = e.Excused || line.Excused
	held := heldEvent{line.Place, line.Request, c, e}
	if r.start != nil || c.waits {
		r.unanswered = append(r.unanswered, held)
		return
	}
	// The first release, too, tried a scenario again that had lost an answer.
	key := line.Scenario + " " + string(line.Revision) + " " + e.Subject()
	if r.lost[key] || strings.Contains(line.Note, "held no JSON-RPC response") {
		r.deliver(held)
	}
	r.lost[key] = true
}

func (r *run) deliver(held heldEvent) {
	if c := held.connection; c.watchers != nil && !c.hasGap {
		r.use(c, held.place.Try)
		c.watchers.Observe(held.event)
	}
}

// lose gives up on the rest, since a line that is missing may be of any connection.
func (r *run) lose() {
	if r != nil {
		r.hasGap = true
	}
}

func (r *run) end() {
	if r == nil {
		return
	}
	isWhole := len(r.open) == 0 && (r.hasEnd || r.start == nil)
	if !isWhole && !r.hasGap {
		r.judge.gap("the run's lines stop before its end")
	}
	// With no scenario to ask again, what discovery lost stands.
	if len(r.groups) == 0 {
		for _, revision := range slices.Sorted(maps.Keys(r.found)) {
			r.groupOf(revision)
		}
		for _, held := range r.unanswered {
			r.deliver(held)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(r.tries)) {
		if t := r.tries[number]; t.counts || !isWhole || r.hasGap {
			t.group.plan.Add(t.tally)
		}
	}
}
