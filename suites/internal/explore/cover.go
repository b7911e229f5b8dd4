package explore

import (
	"math/rand/v2"
	"slices"
)

const (
	// maxThings bounds the things that one write is tried on.
	maxThings = 8
	// combinations is how many inputs get several changes at once.
	combinations = 12
)

// cover varies an operation that has worked: each change alone, then each thing that is known, then several changes at once.
func (t *Tour) cover(o *Operation) {
	if t.NoVariations || o.base == nil || !o.Explored || o.stopped || (o.lastRound == len(t.writes)+1 && o.Untried == 0) {
		return
	}
	t.restore()
	c := &coverage{Tour: t, op: o}
	c.begin()
	// A read's second round is for what the run has made, and for the changes that the first had no calls for.
	isSecond := o.lastRound > 0
	if o.changed == nil {
		o.changed = o.changes()
	} else {
		c.eachThing()
	}
	var harmless []change
	for _, wasTried := range []bool{false, true} {
		for i, each := range o.changed {
			if (each.round > 0) != wasTried || each.round > o.lastRound || !t.mayCall(o) {
				continue
			}
			if o.changed[i].round = o.lastRound + 1; c.isHarmless(each) {
				harmless = append(harmless, each)
			}
		}
	}
	o.Untried = len(keep(o.changed, func(each change) bool { return each.round == 0 }))
	if c.sequences(); !isSecond {
		c.eachThing()
	}
	c.combine(harmless)
	c.try(request{input: o.base, repeats: true}) // after whatever was refused
	o.lastRound = len(t.writes) + 1
}

// isHarmless makes a change, and reports whether the call succeeded.
func (c *coverage) isHarmless(each change) bool {
	// A field that has refused every free text so far takes only certain values.
	f := each.field
	if each.isFreeText && !f.takesText && f.textsRefused >= 3 {
		return false
	}
	s := c.vary(each)
	if s != nil && each.isFreeText {
		if f.takesText = f.takesText || s.succeeded(); !s.succeeded() {
			f.textsRefused++
		}
	}
	return s.succeeded()
}

// coverage is one round of varying an operation.
type coverage struct {
	*Tour
	op       *Operation
	used     bool // a call has succeeded on the operation's things
	refusals int  // in a row
}

// begin gives optional members their candidates, which the memory may have added to, and picks the things to work on.
func (c *coverage) begin() {
	o := c.op
	for _, f := range o.fields {
		if _, given := o.base[f]; f.members == nil && !f.isAlwaysGiven() && !given {
			c.rankField(o, f)
		}
	}
	switch {
	case !o.writes():
		o.things = nil // it now prefers what the run has made
	case o.effect == creates:
		// The very same call twice, which a server may refuse as a duplicate.
		c.used = true
		c.try(request{input: o.base, repeats: true})
		c.try(request{input: o.base, prefer: o.things, repeats: true, keepsSerial: true})
	default:
		// The same call again, and then a thing of its own, so that its changes do not get in the way of other operations.
		again := c.Tour.try(o, request{input: o.base, prefer: o.things, repeats: true})
		o.consumes = o.effect >= ends || !again.succeeded()
		c.renew()
	}
}

// renew replaces the thing that the operation works on. Where a call uses its things up, it replaces each that the others do not belong to.
func (c *coverage) renew() {
	o := c.op
	c.used = false
	things, subject := o.things, (&step{uses: o.things}).subject()
	for _, old := range things {
		isParent := slices.ContainsFunc(things, func(other *known) bool { return slices.Contains(other.from.uses, old) })
		if (old == subject || (o.consumes && !isParent && len(things) <= 3)) && old.made && c.mayCall(o) && slices.Contains(o.things, old) {
			c.replace(old, old == subject)
		}
	}
}

// replace gives the operation a new thing in place of an old one. The subject's is taken through the same first calls.
func (c *coverage) replace(old *known, isSubject bool) {
	o := c.op
	spare := c.another(old)
	if spare == nil {
		return
	}
	if o.prelude == nil && isSubject {
		o.prelude = []*Operation{}
		for _, earlier := range old.history {
			if before := earlier.op; before == o {
				break
			} else if before.base != nil && before.effect < deletes && !slices.Contains(o.prelude, before) {
				o.prelude = append(o.prelude, before)
			}
		}
	}
	o.things = slices.Clone(o.things)
	o.things[slices.Index(o.things, old)] = spare
	for _, before := range o.prelude {
		if isSubject && o.consumes && c.mayCall(before) {
			c.Tour.try(before, request{input: before.base, prefer: []*known{spare}, repeats: true})
		}
	}
}

// call makes one call on the operation's things, which it renews where they have been used up.
func (c *coverage) call(r request) *step {
	o := c.op
	if c.restore(); o.consumes && c.used && len(r.prefer) == 0 {
		c.renew()
	}
	r.prefer = append(r.prefer, o.things...)
	s := c.Tour.call(o, r)
	switch {
	case s.succeeded():
		c.used, c.refusals = true, 0
	case s != nil:
		c.refusals++
	}
	return s
}

func (c *coverage) try(r request) *step {
	s := c.call(r)
	s.report()
	c.readBack(s)
	return s
}

// vary makes one change. It returns nil if that makes no new call.
func (c *coverage) vary(each change) *step {
	o, f := c.op, each.field
	if _, given := o.base[f]; each.value == nil && (given || (f.isAlwaysGiven() && f.isFirstForm())) {
		// Without a member that the search has added, the server should refuse and not crash.
		if given {
			smaller := o.base.with(nil)
			delete(smaller, f)
			c.try(request{input: smaller})
		}
		return nil
	}
	s := c.try(request{input: o.base.with(each.input())})
	if s != nil && !s.succeeded() && each.value == nil {
		s = c.retry(each, s)
	}
	// Refusals in a row may be the things' doing rather than the changes'.
	if c.refusals >= 3 && o.writes() && !o.consumes {
		if control := c.try(request{input: o.base, repeats: true}); control != nil && !control.succeeded() {
			o.consumes = true
			c.renew()
		}
	}
	return s
}

// retry looks for a value that an optional member or a branch works with, and makes that its usual one.
func (c *coverage) retry(each change, refusal *step) *step {
	o := c.op
	s := &searcher{Tour: c.Tour, op: o, input: o.base.with(each.input()), tried: map[*field]bool{}, within: each.field}
	for range 3 {
		if !s.advance(refusal) {
			break
		}
		if made := c.try(request{input: s.input}); made.succeeded() {
			return made
		} else if made != nil {
			refusal = made
		}
	}
	for _, f := range keep(o.fields, each.field.holds) {
		f.choice = 0
	}
	return nil
}

// holds reports whether another field is this one, or lies below it.
func (f *field) holds(other *field) bool {
	return other != nil && (f == other || f.holds(other.parent))
}

func (f *field) isFirstForm() bool {
	return f.parent == nil && f.isFirstRoot || f.parent != nil && f.parent.isFirstForm() && slices.ContainsFunc(f.parent.members, func(forms []*field) bool { return forms[0] == f })
}

// combine makes several harmless changes at once: every optional member first, and then picks that are the same on every run.
func (c *coverage) combine(harmless []change) {
	harmless = keep(harmless, func(each change) bool { return each.rank <= edge })
	if !slices.ContainsFunc(harmless, func(each change) bool { return each.field != harmless[0].field }) {
		return
	}
	c.tryAndShrink(keep(harmless, func(each change) bool { return each.value == nil && each.field.Type != "null" }))
	random := rand.New(rand.NewPCG(uint64(len(harmless)), uint64(c.op.lastRound)))
	for range min(combinations, len(harmless)) {
		var picked []change
		for _, i := range random.Perm(len(harmless))[:min(len(harmless), 6)] {
			picked = append(picked, harmless[i])
		}
		c.tryAndShrink(picked)
	}
}

// tryAndShrink makes several changes. Where that shows a new fault, it drops each change that the fault does not need.
func (c *coverage) tryAndShrink(picked []change) {
	with := func(changes []change) *step {
		in := c.op.base
		for _, each := range changes {
			in = in.with(each.input())
		}
		return c.call(request{input: in, repeats: len(changes) < len(picked)})
	}
	smallest := with(picked)
	c.readBack(smallest)
	if smallest != nil && smallest.fault != nil && !c.op.faults[smallest.fault.Kind] {
		needed := picked
		for i := len(picked) - 1; i >= 0; i-- {
			fewer := slices.Delete(slices.Clone(needed), i, i+1)
			if s := with(fewer); s != nil && s.fault != nil && s.fault.Kind == smallest.fault.Kind {
				smallest, needed = s, fewer
			} else {
				s.report()
			}
		}
	}
	smallest.report()
}
