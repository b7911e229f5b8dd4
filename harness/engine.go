package harness

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const problemBytes = 16 << 10

// engine is what the connections of one [Run] share.
type engine struct {
	ctx     context.Context
	target  Target
	url     *url.URL
	options Options
	ledger  *Ledger
	meter   *link.Meter
	web     link.Web
	trace   *trace
	secrets *secret.Set

	slots     *semaphore.Weighted // one for each connection at once
	sessions  atomic.Int64
	exclusive atomic.Bool // the server cannot take two connections at once
	hangs     sync.Map
	spoken    sync.Map // revisions that the server agreed to
	cutOff    sync.Map // the ids of scenarios whose connection to a URL broke

	// Discovery alone writes these.
	discovering bool
	startup     time.Duration
	roundTrip   time.Duration // of the quickest first request

	// These are settled before the first scenario.
	mistypedBan string
	notices     []string

	mu       sync.Mutex
	problems []string
}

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
		Target: e.secrets.Describe(target.URL, target.Command), StartedAt: time.Now(),
	}

	report.Runs = e.judgeAll(e.discover())
	for i := range report.Runs {
		report.Runs[i].Server.Revisions = slices.DeleteFunc(spec.Revisions(), func(r spec.Revision) bool {
			_, spoken := e.spoken.Load(r)
			return !spoken
		})
	}
	if e.ctx.Err() != nil {
		e.problem(context.Cause(e.ctx).Error())
	}
	if err := e.trace.flush(); err != nil {
		e.problem("The trace could not be written: " + err.Error() + ".")
	}
	report.Problems, report.Notices, report.DurationMS = e.problems, e.notices, time.Since(report.StartedAt).Milliseconds()
	report.StartedAt = report.StartedAt.UTC().Truncate(time.Second)
	redact(report, e.secrets)
	options.Gate.Scope = ledger.Scope(options)
	options.Gate.Apply(report)
	return report, nil
}

func newEngine(ctx context.Context, ledger *Ledger, target Target, options Options) (e *engine, done func()) {
	options = options.withDefaults()
	ctx, cancel := cutShort(ctx, options.Deadline)
	e = &engine{ctx: ctx, target: target, options: options, ledger: ledger, trace: newTrace(options), secrets: secret.FromContext(ctx)}
	e.meter = link.NewMeter(options.MaxMessageSize)
	e.noteSecrets()
	if target.URL == "" {
		return e, cancel
	}
	e.url, _ = url.Parse(target.URL) // the target is valid
	e.noteProxy()
	var closeIdle func()
	e.web, closeIdle = newWeb(target, e.meter, options.Timeout)
	return e, func() {
		closeIdle()
		cancel()
	}
}

// sentence is an error that is shown as it stands.
type sentence string

func (s sentence) Error() string { return string(s) }

// cutShort returns a context that ends with parent or at the deadline, with a cause that says which.
func cutShort(parent context.Context, deadline time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	interrupt := func() { cancel(sentence("The run was interrupted.")) }
	if parent.Err() != nil {
		interrupt()
	}
	stop := context.AfterFunc(parent, interrupt)
	ctx, expire := context.WithTimeoutCause(ctx, deadline, sentence(fmt.Sprintf("The run reached its deadline of %s; raise it with --deadline.", deadline)))
	return ctx, func() {
		stop()
		expire()
		cancel(nil)
	}
}

// notSpoken is the run for a revision that the user named and the server does not speak.
func (e *engine) notSpoken(g *greeting) reports.Run {
	var t tally
	v := verdict{status: reports.Fail, message: fmt.Sprintf("The server does not speak %s.", g.server.Revision)}
	if g.reply != nil {
		v.at = g.reply
	}
	t.add(RevisionSpoken, v)
	s := t.scoreOf(RevisionSpoken)
	return reports.Run{
		Revision: g.server.Revision, Transport: g.server.Transport, Server: g.identity(),
		Results: []reports.Result{e.ledger.result(RevisionSpoken, g.server, s, s.outcome())},
	}
}

// problem notes, once, why the run can have no verdict.
func (e *engine) problem(message string) {
	message = text.Clip(message, problemBytes)
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Contains(e.problems, message) {
		e.problems = append(e.problems, message)
	}
}

// patience gives more time to a server that may have a lock to release.
func (e *engine) patience() link.Patience {
	if e.discovering && e.startup == 0 {
		// Nothing has answered yet, and a silent target has to end within two start-up timeouts.
		return link.Patience{AfterInput: 50 * time.Millisecond, AfterSignal: 50 * time.Millisecond}
	}
	if e.discovering {
		return link.Patience{AfterInput: 250 * time.Millisecond, AfterSignal: 500 * time.Millisecond}
	}
	if e.isSerial() {
		return link.Patience{AfterInput: 250 * time.Millisecond, AfterSignal: time.Second}
	}
	return link.Patience{AfterInput: 150 * time.Millisecond, AfterSignal: 100 * time.Millisecond}
}

// isSerial reports whether connections come one at a time.
func (e *engine) isSerial() bool { return e.exclusive.Load() || e.options.Jobs == 1 }

// afterStartup is how long a first answer may take, once a launch has been timed.
func (e *engine) afterStartup() time.Duration { return e.options.Timeout + 3*e.startup }

// pause waits as the server asked, and reports whether the run is still on.
func (e *engine) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-e.ctx.Done():
		return false
	}
}
