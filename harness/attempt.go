package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// attempt is one try at a scenario. It has a tally of its own, so that a try which the harness
// may have spoiled can be dropped whole.
type attempt struct {
	engine   *engine
	run      *run // nil during discovery
	server   *Server
	scenario *Check
	alone    bool // nothing else runs, and there is no further try
	tally    tally

	sessions   []*session
	sent       []*Pending
	listed     map[string]bool
	calls      callLog
	unanswered []silence           // not yet shown to the watchers
	claimed    []*transcript.Event // silences that the scenario has failed a must for
	launched   int

	halted     *halt
	problem    string // why the run can have no verdict, if this try stands
	shaky      bool   // it met a timeout or a lost connection
	secondHand bool   // others had spoiled its connection
	heard      bool   // an HTTP response came
	opened     bool   // a handshake succeeded
	unopened   bool   // one failed
	// rivalled is set where the server acted as it might if it cannot take two connections at once.
	rivalled bool
	// crowdedOut is set where a message found no room, which other scenarios may have taken.
	crowdedOut atomic.Bool
	renewed    bool                             // it went on in a new session, after the server had ended one
	denied     atomic.Pointer[transcript.Event] // the head of the first response that ends the scenario
}

type silence struct {
	session *session
	event   *transcript.Event
}

// halt is why a scenario stopped early. It travels as a panic.
type halt struct {
	cause  reports.Cause
	reason string
	at     *Reply
	err    error
}

func (a *attempt) stop(h halt) { panic(&h) }

func (a *attempt) stopIfCutShort() {
	if a.engine.ctx.Err() != nil {
		a.stop(halt{cause: reports.CutShort, reason: context.Cause(a.engine.ctx).Error()})
	}
}

// waitUntil is every wait of a scenario. It stops the scenario where what it waits for cannot come.
func (a *attempt) waitUntil(s *session, d deadline, done func() bool) bool {
	inTime := s.waitUntil(a.engine.ctx, d, func() bool { return done() || a.denied.Load() != nil })
	a.stopIfCutShort()
	a.stopIfDenied()
	return inTime
}

func (a *attempt) deliver(check *Check, v verdict) {
	if check != a.scenario && check.ReviewCalls == nil && !slices.Contains(a.scenario.Judges, check) {
		panic(fmt.Sprintf("%s judges %s without listing it in Judges", a.scenario.ID, check.ID))
	}
	if head := deniedHead(v.at); head != nil && (v.status == reports.Pass || v.status == reports.Fail) {
		h := a.denial(head)
		v = verdict{status: reports.Untested, cause: h.cause, subject: v.subject, message: h.reason, at: h.at}
	}
	if reply, ok := v.at.(*Reply); ok && v.status == reports.Fail && reply.silence != nil && a.claims(check, reply) {
		a.claimed = append(a.claimed, reply.silence)
	}
	a.tally.add(check, v)
}

// claims reports whether a check's failure stands for an unanswered request. A hang is not hidden behind one that --only left out.
func (a *attempt) claims(check *Check, reply *Reply) bool {
	options := a.engine.options
	return a.run.skipped[check] == "" && check.levelAt(a.server.Revision) == spec.Must && (!reply.lost || options.selects(check) || options.Skip.Match(check.ID))
}

// try runs a script, and catches a halt or a fault in it.
func (a *attempt) try(script func()) (fault any) {
	defer func() {
		fault = recover()
		if h, ok := fault.(*halt); ok {
			a.halted, fault = h, nil
		}
	}()
	script()
	return nil
}

// play runs the scenario, on the inherited session if that is fit. It returns the session to pass on, if any.
func (a *attempt) play(inherited *session) *session {
	fault := a.try(func() {
		a.scenario.Run(a.firstConn(inherited))
		a.stopIfDenied()
	})
	a.hangUp()
	a.reviewCalls()
	a.showSilences()
	a.account(fault)
	defer a.letGo()
	if len(a.sessions) == 0 || a.scenario.Start > Spoiling || a.unopened || !a.sessions[0].ready || a.isDoubtful() {
		a.close(a.sessions...)
		return nil
	}
	a.close(a.sessions[1:]...)
	return a.sessions[0]
}

func (a *attempt) firstConn(inherited *session) *Conn {
	if inherited != nil && inherited.handTo(a) {
		a.sessions = append(a.sessions, inherited)
		return a.conn(inherited)
	}
	if inherited != nil {
		inherited.close()
	}
	return a.open(a.scenario.Client, a.scenario.Start)
}

// letGo leaves nothing but the tally, since an attempt is kept to the end of the run.
func (a *attempt) letGo() {
	a.calls.mu.Lock()
	a.calls.events = nil
	a.calls.mu.Unlock()
	if a.sessions = nil; a.halted != nil && !a.unopened {
		a.halted.at = nil
	}
}

// hangUp closes the streams that the scenario left open and unanswered.
func (a *attempt) hangUp() {
	for _, p := range a.sent {
		p.session.locked(func() {
			if p.answer == nil && p.hangUp != nil {
				p.hangUp()
			}
		})
	}
	a.sent = nil
}

// showSilences gives the watchers each unanswered request that the scenario has not failed itself: one cause, one finding.
func (a *attempt) showSilences() {
	for _, s := range a.unanswered {
		if !slices.Contains(a.claimed, s.event) {
			s.session.locked(func() { s.session.watch(s.event) })
		}
	}
	a.unanswered, a.claimed = nil, nil
}

func (a *attempt) close(sessions ...*session) {
	for _, s := range sessions {
		s.close()
	}
}

// account says what became of the checks that the scenario did not get to judge.
func (a *attempt) account(fault any) {
	checks := append([]*Check{a.scenario}, a.scenario.Judges...)
	var blocker string
	if failed := a.tally.failed(checks); len(failed) > 0 {
		blocker = failed[0].ID
	}
	for _, check := range checks {
		v := verdict{status: reports.Untested, cause: reports.Blocked, blockedBy: blocker}
		switch h := a.halted; {
		case fault != nil:
			v = verdict{status: reports.Error, message: fmt.Sprint("The check broke: ", fault)}
		case check != a.scenario && check.Watch != nil:
			continue // it has the traffic of other scenarios to go by
		case h != nil && (h.cause.Inconclusive() || !a.tally.has(check)):
			v.cause, v.message = h.cause, h.reason
			if h.at != nil {
				v.at = h.at
			}
		case blocker != "" && !a.tally.has(check):
			v.message = "It cannot be judged while " + blocker + " fails."
		default:
			continue
		}
		a.tally.add(check, v)
	}
}

// isDoubtful reports whether the outcome may be the harness's own doing, and has to be tried again alone.
// A plain answer on a second-hand connection is worth a launch only where it would gate.
func (a *attempt) isDoubtful() bool {
	if a.alone || a.engine.ctx.Err() != nil {
		return false
	}
	failed := a.tally.failed(a.run.ledger.checks)
	gate := a.engine.options.Gate
	gates := func(c *Check) bool {
		return c.levelAt(a.server.Revision).AtLeast(cmp.Or(gate.Level, spec.Must)) || gate.Also.Match(c.ID)
	}
	return a.crowdedOut.Load() || (a.shaky && len(failed) > 0) || ((a.shaky || a.secondHand) && (a.halted != nil || slices.ContainsFunc(failed, gates)))
}

// patienceFor is how long to wait for a reply.
func (a *attempt) patienceFor(p *Pending) time.Duration {
	options := a.engine.options
	var heard, excused bool
	p.session.locked(func() { heard, excused = p.session.heard, p.session.excused })
	switch {
	case !heard && p.session.transport == spec.Stdio && excused:
		// Silence is a likely answer to a breach, and discovery has shown what a launch takes.
		return min(options.StartupTimeout, a.engine.afterStartup())
	case !heard && p.session.transport == spec.Stdio:
		return options.StartupTimeout
	}
	if earlier, hangs := a.hangOf(p); hangs && (earlier.confirmed || !a.alone) {
		return options.Timeout / 10
	}
	return options.Timeout
}

// hang is how a plain request timed out.
type hang struct {
	confirmed bool // with nothing else running
	flooded   bool // behind other messages
}

func (a *attempt) hangOf(p *Pending) (hang, bool) {
	stored, _ := a.engine.hangs.Load(a.hangKey(p))
	earlier, hangs := stored.(hang)
	return earlier, hangs && !p.outgoing.changed
}

// noteTimeout remembers a plain request that hung, so that later scenarios do not each wait it out.
// The session's lock is held.
func (a *attempt) noteTimeout(p *Pending, flooded bool) {
	if !p.outgoing.changed && !p.session.excused && p.session.heard {
		a.engine.hangs.Store(a.hangKey(p), hang{a.alone, flooded})
	}
}

func (a *attempt) hangKey(p *Pending) [sha256.Size]byte {
	params, _ := p.Request.Message.Params().MarshalJSON() // parsed JSON always encodes
	return sha256.Sum256(append(params, p.Request.Message.Method()...))
}
