package harness

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/internal/replay"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Traces are files to judge in place of a live server.
type Traces struct {
	Paths []string
	Side  spec.Side
	// Server and Client hold the requirements of each side. A client that fails a MUST, or one of Breaches, excuses the server.
	Server, Client *Ledger
	Breaches       []string
}

// Ledger returns that of the side which is judged.
func (t Traces) Ledger() *Ledger {
	if t.Side == spec.ClientSide {
		return t.Client
	}
	return t.Server
}

// Judge judges one side by the watchers, and by the checks that only read a list. Of the options it uses Only, Skip, Gate,
// Timeout and MaxMessageSize. It returns an error only for wrong options, or a file that is no trace.
func (t Traces) Judge(ctx context.Context, options Options) (*reports.Report, error) {
	if err := options.validate(t.Ledger()); err != nil {
		return nil, err
	}
	options, started := options.withDefaults(), time.Now()
	j := replay.New(replay.Config{
		Side: t.Side, Server: t.Server.ledger, Client: t.Client.ledger, Breaches: t.Breaches, JudgeList: t.Server.judgeList,
		Settings: judge.Settings{Only: options.Only, Skip: options.Skip, AllowsCalls: true, Timeout: options.Timeout, Limits: limits.For(options.MaxMessageSize)},
	})
	for _, path := range t.Paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, userfile.Cause(err))
		}
		err = j.Read(ctx, path, file)
		if _ = file.Close(); err != nil {
			return nil, err
		}
	}
	report := &reports.Report{
		FormatVersion: reports.FormatVersion, ToolVersion: buildinfo.Version(), Target: display.Some(t.Paths, 5), Side: t.Side,
		StartedAt: started.UTC().Truncate(time.Second), Scope: reports.Scope{IDs: append(t.Server.IDs(), t.Client.IDs()...), Only: options.Only, Skip: options.Skip},
	}
	// A baseline may also hold the other side, and revisions that these clients did not ask for.
	report.Scope.SomeRevisions, report.Scope.SomeServers = true, true
	if j.Report(report); ctx.Err() != nil {
		report.Problems = []string{"The judging was interrupted."}
	}
	report.DurationMS = time.Since(started).Milliseconds()
	options.Gate.Apply(report)
	return report, nil
}

// noteOutcome ends a run's trace with what its probes have found, which the traffic alone does not tell.
func (e *engine) noteOutcome(report *reports.Report) {
	for run, result := range report.Results() {
		failures := result.Subjects
		if len(failures) == 0 {
			failures = []reports.Subject{{Status: result.Status, Message: result.Message}}
		}
		for _, failure := range failures {
			if failure.Status == reports.Fail {
				e.trace.Note(tracefile.Line{Kind: tracefile.Failed, Revision: run.Revision, Requirement: result.ID, Subject: failure.Name, Note: failure.Message})
			}
		}
	}
	e.trace.Note(tracefile.Line{Kind: tracefile.End, Note: strings.Join(e.problems, " ")})
}

// GiveLists names checks whose Run looks at nothing but the list of a method, so that they are also given that list in a trace.
func (l *Ledger) GiveLists(method string, ids ...string) error {
	for _, id := range ids {
		i := slices.IndexFunc(l.ledger.Sources, func(s *judge.Source) bool { return s.Name == id && s.IsScenario })
		if i < 0 {
			return fmt.Errorf("no check with a Run has the id %q", id)
		}
		l.ledger.Sources[i].Reads = method
	}
	return nil
}

// judgeList runs the scenarios that only read a list, on the pages that a trace has of it.
func (l *Ledger) judgeList(plan *judge.Plan, pages []*transcript.Reply, give func(*judge.Requirement, judge.Verdict)) {
	listing, method := &Listing{Pages: pages}, spec.MethodNamed(pages[0].What())
	for _, page := range pages {
		listing.Items = append(listing.Items, page.Result().Get(method.ListMember).Items()...)
	}
	for _, scenario := range l.ledger.Sources {
		if scenario.Reads != method.Name || !plan.Needs(scenario) {
			continue
		}
		own := scenario.Requirements[0]
		c := &Conn{
			Judge:    Judge{id: own.ID, sink: func(id string, v judge.Verdict) { give(l.ledger.Requirement(id), v) }},
			view:     view{plan.Server, func() *transcript.Handshake { return nil }, &plan.Common},
			recorded: listing,
		}
		if _, bug := catch(func() { l.sources[scenario].run(c) }); bug != nil {
			give(own, judge.Broken(bug))
		}
	}
}
