package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/discovery"
	"github.com/mcp-conform/mcp-conform/harness/internal/runner"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const problemBytes = 16 << 10

// Run judges a target by the ledger's checks. It returns an error only for a wrong target or options:
// whatever the server does is in the report. Cancelling ctx cuts the run short, and still gives a report.
func Run(ctx context.Context, ledger *Ledger, target Target, options Options) (*reports.Report, error) {
	if err := errors.Join(target.validate(), options.validate(ledger)); err != nil {
		return nil, err
	}
	e, done := newEngine(ctx, ledger, target, options)
	defer done()
	report := &reports.Report{
		FormatVersion: reports.FormatVersion, ToolVersion: buildinfo.Version(),
		Target: e.secrets.Describe(target.URL, target.Command), StartedAt: time.Now(), Scope: ledger.Scope(options),
	}
	e.trace.Note(tracefile.Line{Kind: tracefile.Start, Target: report.Target, TimeoutMS: e.options.Timeout.Milliseconds(), RevisionsChosen: options.AllRevisions || len(options.Revisions) > 0})
	runs := e.discover()
	e.checkBans(runs)
	report.Runs = e.judge(runs)
	e.noteUnjudgedExtensions(runs)
	if incident := client.CutShort(e.ctx); incident != nil {
		e.noVerdict(incident.Reason)
	}
	e.noteOutcome(report)
	if err := e.trace.Flush(); err != nil {
		e.noVerdict("The trace could not be written: " + err.Error() + ".")
	}
	report.Problems, report.Notices, report.DurationMS = e.problems, e.notices, time.Since(report.StartedAt).Milliseconds()
	report.StartedAt = report.StartedAt.UTC().Truncate(time.Second)
	redact(report, e.secrets)
	options.Gate.Apply(report)
	return report, nil
}

// engine is what all revisions of one [Run] share.
type engine struct {
	ctx     context.Context
	options Options
	ledger  *Ledger
	dialer  *client.Dialer
	trace   *tracefile.RunWriter
	secrets *secret.Set

	// These are settled before the first scenario.
	pool        *runner.Pool
	mistypedBan string
	notices     []string

	remembered sync.Map // by type
	tries      atomic.Int64

	mu       sync.Mutex
	problems []string
	spoken   []spec.Revision
	suspects []string // the requirements whose scenarios had a connection to a URL break
}

func newEngine(ctx context.Context, ledger *Ledger, target Target, options Options) (e *engine, done func()) {
	options = options.withDefaults()
	ctx, cancel := withDeadline(ctx, options.Deadline)
	e = &engine{ctx: ctx, options: options, ledger: ledger, secrets: secret.FromContext(ctx)}
	e.dialer = &client.Dialer{StartupTimeout: options.StartupTimeout, NoVerdict: e.noVerdict, Target: target.transport(options, e.secrets)}
	e.trace = tracefile.NewRunWriter(options.Trace, e.dialer.Meter.Trace, e.secrets)
	e.noteSecrets(target)
	return e, func() {
		e.dialer.Close()
		cancel()
	}
}

// withDeadline returns a context that ends with parent or at the deadline, with a cause that says which.
func withDeadline(parent context.Context, deadline time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	interrupt := func() { cancel(text.Sentence("The run was interrupted.")) }
	if parent.Err() != nil {
		interrupt()
	}
	stop := context.AfterFunc(parent, interrupt)
	ctx, expire := context.WithTimeoutCause(ctx, deadline, text.Sentence(fmt.Sprintf("The run reached its deadline of %s; raise it with --deadline.", deadline)))
	return ctx, func() {
		stop()
		expire()
		cancel(nil)
	}
}

// discover returns a run for each revision to judge, oldest first.
func (e *engine) discover() (runs []*revisionRun) {
	found := discovery.Discover(e.ctx, e.dialer, discovery.Options{
		Revisions: e.options.Revisions, AllRevisions: e.options.AllRevisions,
		Observer: func() func(*client.Conn, *transcript.Event) {
			r := &recorder{engine: e}
			return func(c *client.Conn, event *transcript.Event) {
				r.record(tracefile.Place{Connection: c.Number, Scenario: tracefile.Discovery}, event)
			}
		},
	})
	for _, revision := range found.Spoken {
		addOnce(&e.mu, &e.spoken, revision)
	}
	e.pool = runner.NewPool(e.options.Jobs, found.RoundTrip)
	for _, result := range found.Results {
		runs = append(runs, e.newRevisionRun(result))
	}
	return runs
}

// judge overlaps the revisions on a distant server, unless tool calls could change what another sees.
func (e *engine) judge(runs []*revisionRun) []reports.Run {
	judged := make([]reports.Run, len(runs))
	var group errgroup.Group
	if !e.pool.OverlapsRevisions() || e.options.Calls.AllowsAny() {
		group.SetLimit(1)
	}
	for i, r := range runs {
		group.Go(func() error {
			judged[i] = r.judge()
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	for i := range judged {
		judged[i].Server.Revisions = slices.Sorted(slices.Values(e.spoken))
	}
	return judged
}

// noVerdict notes why the run can have none.
func (e *engine) noVerdict(reason string) {
	addOnce(&e.mu, &e.problems, text.Clip(reason, problemBytes))
}

func addOnce[T comparable](mu *sync.Mutex, list *[]T, item T) {
	mu.Lock()
	defer mu.Unlock()
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// grace gives more time to a server that may have a lock to release.
func (e *engine) grace() transport.Grace {
	if e.pool.IsSerial() {
		return transport.Grace{AfterInput: 250 * time.Millisecond, AfterSignal: time.Second}
	}
	return transport.Grace{AfterInput: 150 * time.Millisecond, AfterSignal: 100 * time.Millisecond}
}
