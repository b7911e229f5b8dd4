package harness

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/discovery"
	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/internal/runner"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// revisionRun judges a server by one revision.
type revisionRun struct {
	*engine
	found *discovery.Result
	plan  *judge.Plan
	tools client.ToolIndex
	lists listCache
	calls toolLog
	// obstacle is what keeps any further scenario from running, or nil.
	obstacle atomic.Pointer[client.Incident]
}

func (e *engine) newRevisionRun(found *discovery.Result) *revisionRun {
	o := e.options
	r := &revisionRun{engine: e, found: found, tools: client.ToolIndex{Permissions: o.Calls.permissions()}}
	if found.NotSpoken {
		return r
	}
	r.plan = e.ledger.ledger.Plan(found.Server, judge.Settings{
		Only: o.Only, Skip: o.Skip, RevisionsChosen: o.AllRevisions || len(o.Revisions) > 0,
		AllowsCalls: o.Calls.AllowsAny(), JudgesAllCalls: r.wantsRequiredTools(), Timeout: o.Timeout, Limits: e.dialer.Meter.Limits,
	})
	r.obstacle.Store(found.Obstacle)
	return r
}

func (r *revisionRun) judge() reports.Run {
	server := r.found.Server
	run := reports.Run{Revision: server.Revision, Transport: server.Transport, Server: r.found.Identity()}
	if r.found.NotSpoken {
		v := judge.Verdict{Status: reports.Fail, Message: fmt.Sprintf("The server does not speak %s.", server.Revision)}
		if server.FirstReply != nil {
			v.At = server.FirstReply
		}
		run.Results = []reports.Result{RevisionSpoken.requirement().ResultOf(server.Revision, v)}
		return run
	}
	r.judgeSpoken()
	r.plan.Replay(r.found.Events)

	scenarios := r.withoutIdleContract(r.plan.Scenarios())
	tries, connections := r.schedule(scenarios).Run(r.ctx)
	r.checkNamedCalls()
	for i, scenario := range scenarios {
		r.trace.Note(tracefile.Line{Kind: tracefile.Counted, Place: tries[i].place(0), Revision: server.Revision})
		if r.plan.Add(tries[i].tally); tries[i].noVerdict != "" && r.plan.Needs(scenario) {
			r.noVerdict(tries[i].noVerdict)
		}
	}
	for i, scenario := range scenarios {
		r.plan.NoteLostTraffic(scenario, tries[i].tally)
	}
	for _, problem := range r.plan.UnreadLists() {
		r.noVerdict(problem)
	}
	run.Connections, run.Tools = connections, r.toolTable()
	r.judgeRequiredTools(run.Tools)
	run.Results, run.Seen = r.plan.Results(r.ctx.Err() != nil)
	return run
}

// withoutIdleContract drops the scenarios that need a contract from a run that has none, and skips their requirements.
func (r *revisionRun) withoutIdleContract(scenarios []*judge.Source) []*judge.Source {
	if r.options.Contract != nil || r.options.Recording != nil {
		return scenarios
	}
	for scenario, code := range r.ledger.sources {
		if code.needsContract {
			for _, requirement := range scenario.Requirements {
				r.plan.Exclude(requirement, "No --contract was given.")
			}
		}
	}
	return slices.DeleteFunc(scenarios, func(scenario *judge.Source) bool { return r.ledger.sources[scenario].needsContract })
}

func (r *revisionRun) judgeSpoken() {
	switch spoken := r.ledger.ledger.Requirement(RevisionSpoken.ID); {
	case spoken == nil:
	case !slices.Contains(r.options.Revisions, r.found.Server.Revision):
		r.plan.Exclude(spoken, "--revision does not name this revision.")
	case !r.found.Server.NeedsAuth:
		tally := r.plan.NewTally()
		tally.Add(spoken, judge.Verdict{Status: reports.Pass})
		r.plan.Add(tally)
	}
}

func (r *revisionRun) schedule(scenarios []*judge.Source) *runner.Schedule[*try] {
	type connectionKind struct {
		start  Start
		client *Client
	}
	s := &runner.Schedule[*try]{
		Pool: r.pool, Forget: r.lists.listings.Clear, Gone: r.serverGone,
		NewWorker: func() runner.Worker[*try] { return &worker{run: r, scenarios: scenarios} },
		Progress: func(done int) {
			if r.options.Progress != nil {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.options.Progress(r.found.Server.Revision, done, len(scenarios))
			}
		},
	}
	for _, scenario := range scenarios {
		code := r.ledger.sources[scenario]
		job := runner.Job{CallsTools: code.CallsTools, Late: code.skipIfSeen != nil, OwnHandshake: code.start == Unopened, Once: code.once}
		switch {
		case code.start == SharedDirty && r.found.Server.Transport == spec.Stdio && !code.CallsTools:
			job.Shares, job.Spoils = connectionKind{Shared, code.client}, true // which saves a launch
		case code.start <= SharedDirty:
			job.Shares = connectionKind{code.start, code.client}
		}
		s.Jobs = append(s.Jobs, job)
	}
	return s
}

func (r *revisionRun) serverGone(t *try) {
	r.obstacle.Store(t.openFailure)
	r.mu.Lock()
	suspects := slices.Sorted(slices.Values(r.suspects))
	r.mu.Unlock()
	r.noVerdict(discovery.DiagnoseLoss(t.openFailure, suspects))
}

// worker runs scenarios in turn, and passes a connection from one to the next.
type worker struct {
	run       *revisionRun
	scenarios []*judge.Source
	shared    *connection
}

func (w *worker) Run(job int, lastTry bool) *try {
	t := w.run.newTry(w.run.ledger.sources[w.scenarios[job]], lastTry)
	if t.incident = w.run.obstacle.Load(); t.incident != nil {
		t.finish(nil)
	} else if !t.skipsBySeen() {
		w.shared = t.runScenario(w.shared)
	}
	return t
}

func (w *worker) Close() {
	if w.shared != nil {
		w.shared.Close()
	}
}
