package harness

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/internal/runner"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// try is one run of a scenario. It has a tally of its own, so that it can be dropped whole in favour of a later one.
type try struct {
	run      *revisionRun
	number   int64 // in the trace
	scenario *source
	owner    client.Owner
	tally    *judge.Tally

	connections []*connection
	opened      int
	sent        []*Pending
	listed      map[string]bool
	calls       callLog
	// unanswered holds the events that the watchers get only if the scenario does not report them itself.
	unanswered []heldEvent

	incident, openFailure *client.Incident // what aborted the scenario, and what kept a connection from opening
	noVerdict             string           // why the run can have none, if this try counts
}

type heldEvent struct {
	connection *connection
	event      *transcript.Event
	calls      []reports.Call // repeat it
}

func (r *revisionRun) newTry(scenario *source, lastTry bool) *try {
	t := &try{run: r, number: r.tries.Add(1), scenario: scenario, tally: r.plan.NewTally(), listed: map[string]bool{}}
	t.owner.LastTry, t.owner.Consent = lastTry, client.Consent{Permissions: r.tools.Permissions, Tools: &r.tools, MistypedBan: r.mistypedBan}
	t.owner.Consent.All = t.owner.Consent.All || scenario.NamesTools
	return t
}

func (t *try) place(connection int64) tracefile.Place {
	return tracefile.Place{Connection: connection, Scenario: t.scenario.Name, Try: t.number}
}

// abortOn ends the scenario if there is an incident. It travels as a panic, so that scripts need no error handling.
func (t *try) abortOn(incident *client.Incident) {
	if incident == nil {
		return
	}
	if incident.SessionEnded {
		t.unanswered = nil
	}
	if t.openFailure == nil && t.owner.Signs.Has(client.OpenFailed) {
		t.openFailure = incident
	}
	panic(incident)
}

// catch runs a script, and returns what aborted it, or the panic of a bug in it.
func catch(script func()) (incident *client.Incident, bug any) {
	defer func() {
		bug = recover()
		if aborted, ok := bug.(*client.Incident); ok {
			incident, bug = aborted, nil
		}
	}()
	script()
	return nil, nil
}

// runScenario starts on the shared connection if that can be used again. It returns the connection to pass on, or nil.
func (t *try) runScenario(shared *connection) *connection {
	var bug any
	t.incident, bug = catch(func() {
		c := t.firstConn(shared)
		t.scenario.run(c)
		t.abortOn(c.conn.Denied())
	})
	for _, p := range t.sent {
		p.pending.HangUpIfUnanswered()
	}
	t.reviewCalls()
	for _, held := range t.unanswered {
		t.tally.SetCalls(held.calls)
		t.run.trace.Note(tracefile.Line{Kind: tracefile.Overdue, Place: t.place(held.connection.Number), Revision: held.event.Revision, Request: tracefile.RequestKey(held.event.Request)})
		held.connection.Locked(func() { held.connection.watch(held.event) })
	}
	t.tally.SetCalls(nil)
	t.finish(bug)

	// The try is kept to the end of the run, and its messages must not be.
	connections := t.connections
	if t.connections, t.sent, t.unanswered = nil, nil, nil; t.incident != nil && t.incident != t.openFailure {
		t.incident.Reply = nil
	}
	var next *connection
	if len(connections) > 0 && t.scenario.start <= SharedDirty && connections[0].isReady && t.openFailure == nil && runner.Retry(t.Outcome()) == runner.NoRetry {
		next, connections = connections[0], connections[1:]
	}
	closeAll(connections)
	return next
}

func (t *try) firstConn(shared *connection) *Conn {
	if shared != nil && shared.handTo(t) {
		t.connections = append(t.connections, shared)
		return t.conn(shared)
	}
	if shared != nil {
		shared.Close()
	}
	return t.open(t.scenario.client, t.scenario.start)
}

// finish says what became of the requirements that the scenario did not get to judge.
func (t *try) finish(bug any) {
	var ending *judge.Verdict
	if bug != nil {
		ending = new(judge.Broken(bug))
	} else if t.incident != nil {
		ending = new(untested(t.incident))
	}
	t.tally.Finish(&t.scenario.Source, ending)
}

func untested(incident *client.Incident) judge.Verdict {
	v := judge.Verdict{Status: reports.Untested, Cause: incident.Cause, Message: incident.Reason}
	if incident.Reply != nil {
		v.At = incident.Reply
	}
	return v
}

// give takes a scenario's verdict. One that depends on a denied request says nothing of the server.
func (t *try) give(id string, v judge.Verdict) {
	r := t.run.ledger.ledger.Requirement(id)
	if r == nil || (!r.ReviewsCalls && !slices.Contains(t.scenario.Requirements, r)) {
		panic(fmt.Sprintf("%s judges %s without listing it in Judges", t.scenario.Name, id))
	}
	if head := transcript.DenialIn(v.At); head != nil && (v.Status == reports.Pass || v.Status == reports.Fail) {
		subject := v.Subject
		v = untested(t.run.dialer.Denial(head))
		v.Subject = subject
	}
	if reply, ok := v.At.(*transcript.Reply); ok && v.Status == reports.Fail && reply.Unanswered != nil && t.run.plan.ReportsTimeout(r, reply.IsLost()) {
		t.withdraw(reply)
	}
	t.tally.Add(r, v)
}

// withdraw keeps the watchers from learning that a request went unanswered.
func (t *try) withdraw(reply *transcript.Reply) {
	t.unanswered = slices.DeleteFunc(t.unanswered, func(held heldEvent) bool { return held.event == reply.Unanswered })
}

// Outcome sums the try up for the scheduler.
func (t *try) Outcome() runner.Outcome {
	signs, gate, server := &t.owner.Signs, t.run.options.Gate, t.run.found.Server
	return runner.Outcome{
		Aborted: t.incident != nil && t.incident.Cause != reports.NotAllowed, Inconclusive: t.incident != nil && t.incident.Cause.Inconclusive(),
		Failed:       t.tally.HasFailed(func(*judge.Requirement) bool { return true }),
		FailedGating: t.tally.HasFailed(func(r *judge.Requirement) bool { return gate.Gates(r.ID, r.LevelIn(server.Revision)) }),

		Unstable: signs.Has(client.Unstable), Dirty: signs.Has(client.Dirty),
		OutOfMemory: signs.Has(client.OutOfMemory), Contended: signs.Has(client.Contended),

		Reached: signs.Has(client.Opened | client.Responded), OpenFailed: t.openFailure != nil,
		BesideOwn: t.opened > 1 && server.Transport != spec.Stdio, NewcomerRefused: t.incident.IsRefusedNewcomer(), Connections: t.opened,
	}
}
