package explore

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

// step is a call that was made.
type step struct {
	op     *Operation
	number int
	// tree holds the arguments, with each remembered value as a [use].
	tree       any
	uses, made []*known
	// values are what each field was given.
	values       map[*field]any
	writesBefore int

	status Status
	said   string
	fault  *Fault
}

func (s *step) succeeded() bool { return s != nil && s.status == Succeeded }

// subject is the thing that a call is about: of those that it used, the one that was made last.
func (s *step) subject() (newest *known) {
	for _, k := range s.uses {
		if newest == nil || k.from.number > newest.from.number {
			newest = k
		}
	}
	return newest
}

// request is a call to make.
type request struct {
	input  input
	prefer []*known
	// after is a write that this call reads back.
	after *step
	// repeats lets arguments be sent again, though nothing has been written since.
	repeats bool
	// keepsSerial makes up the same values as for the write before.
	keepsSerial bool
	isSure      bool
}

// distinctTimes is how many writes a tour can make before their times repeat.
const distinctTimes = 100_000

func (t *Tour) drawing(o *Operation, r request) *drawing {
	if o.writes() && !r.keepsSerial {
		*t.Serial++
	}
	return &drawing{op: o, input: r.input, prefer: r.prefer, serial: firstSerial + *t.Serial}
}

// firstSerial keeps made-up names from being short.
const firstSerial = 7 * distinctTimes

// call makes one call. It returns nil if the input gives no valid arguments, or none that are new, or if the operation may have no more.
func (t *Tour) call(o *Operation, r request) *step {
	d := t.drawing(o, r)
	tree, arguments := d.arguments()
	if arguments == nil {
		return nil
	}
	encoded, _ := text.JSON(arguments) // they are valid JSON
	digest := sha256.Sum256(encoded)
	if writes, sent := o.sent[string(digest[:16])]; sent && writes == len(t.writes) && !r.repeats {
		return nil
	}
	if !t.mayCall(o) {
		return nil
	}
	s := &step{op: o, tree: tree, uses: d.uses, values: d.values}
	attempt := Attempt{Arguments: arguments, IsSearch: o.searching, IsSure: r.isSure || (!d.guessed && len(d.uses) == 0)}
	for f := range r.input {
		size, _ := as[json.Number](d.values[f]).Float64() // 0 for anything else
		attempt.AsksForMore = attempt.AsksForMore || (size > 1 && !f.refers)
		attempt.MayAskForMore = attempt.MayAskForMore || f.Fixed() != nil || f.Type == "boolean" || f.clock != nil
	}
	t.send(s, attempt, r.after, d.madeUp)
	o.sent[string(digest[:16])] = len(t.writes)
	return s
}

func (t *Tour) send(s *step, attempt Attempt, after *step, madeUp []madeUp) {
	o := s.op
	t.steps++
	s.number, s.writesBefore = t.steps, len(t.writes)
	attempt.Calls = t.callsFor(s, after)
	began, restarts := time.Now(), t.restarts
	outcome := o.Send(attempt)
	o.spent += time.Since(began)
	s.status, s.said, s.fault = outcome.Status, outcome.Said, outcome.Fault
	o.stopped = o.stopped || outcome.Status == Stopped
	if !s.succeeded() || restarts != t.restarts {
		return
	}
	if o.writes() {
		t.writes = append(t.writes, s)
	} else if size := outcome.Size; size < 1<<14 && !slices.Contains(o.resultSizes, size) {
		o.distinct, o.resultSizes = append([]Object{attempt.Arguments}, o.distinct[:min(len(o.distinct), 2)]...), append(o.resultSizes, size)
	}
	t.learn(s, outcome.Result, madeUp)
}

// mayCall lets each operation have its first call, however late it is.
func (t *Tour) mayCall(o *Operation) bool {
	calls, share := 0, t.share
	if t.keptCalls > 0 && o.base != nil && !o.writes() {
		if calls, share = t.keptCalls, share*4/5; len(t.writes) == 0 {
			share = t.share * 2 / 5
		}
	}
	return !o.stopped && o.CallsLeft() > calls && (o.spent == 0 || o.spent < share)
}

// report gives a step's fault to the caller, and keeps no message.
func (s *step) report() {
	if s != nil && s.fault != nil {
		s.op.faults[s.fault.Kind] = true
		s.fault.Report()
		s.fault = nil
	}
}

// try is [Tour.call] for input that is as small as it gets.
func (t *Tour) try(o *Operation, r request) *step {
	s := t.call(o, r)
	s.report()
	return s
}

// maxBefore bounds the calls that are named as coming before another.
const maxBefore = 12

// callsFor returns the tool calls that repeat a step: those that made and changed the things that it uses, and then itself.
// A read of no thing in particular may rest on any write.
func (t *Tour) callsFor(s *step, after *step) []reports.Call {
	steps := []*step{s}
	if after != nil {
		steps = append(steps, after)
	} else if len(s.uses) == 0 && !s.op.writes() {
		steps = append(steps, t.writes[:min(len(t.writes), maxBefore+1)]...)
	}
	for i := 0; i < len(steps) && len(steps) <= maxBefore+1; i++ {
		for _, k := range steps[i].uses {
			needed := []*step{k.from}
			if (k == s.subject() && after == nil) || (after != nil && after.op.effect >= ends && k == after.subject()) {
				needed = append(needed, k.history...)
			}
			for _, earlier := range needed {
				if (k.made || earlier.op.IsTool) && !slices.Contains(steps, earlier) {
					steps = append(steps, earlier)
				}
			}
		}
	}
	if len(steps) > maxBefore+1 || !s.op.IsTool {
		return nil
	}
	slices.SortFunc(steps, func(a, b *step) int { return a.number - b.number })
	calls, names := make([]reports.Call, len(steps)), map[*known]string{}
	for i, each := range steps {
		arguments, _ := text.JSON(resolve(each.tree, func(u use) any { // they were sent as JSON
			source := slices.Index(steps, u.known.from)
			if u.known.at == nil || source < 0 || u.data != u.known.data {
				return u.data
			}
			if names[u.known] == "" {
				names[u.known] = fmt.Sprint("v", len(names)+1)
				if calls[source].Save == nil {
					calls[source].Save = map[string]string{}
				}
				calls[source].Save[names[u.known]] = u.known.at.String()
			}
			return "${" + names[u.known] + "}"
		}))
		calls[i].Name, calls[i].Arguments = each.op.Name, arguments
	}
	return calls
}
