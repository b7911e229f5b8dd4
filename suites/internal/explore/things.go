package explore

import "slices"

// This file varies the things that a call is about, and the state that they are in.

// eachThing gives each field the values that are known for it, and the server's suggestions. A cursor leads on from page to page.
func (c *coverage) eachThing() {
	o := c.op
	for _, f := range o.fields {
		for _, value := range o.suggested[f][:min(len(o.suggested[f]), maxFound)] {
			c.try(request{input: o.base.with(input{f: literal(value)}), isSure: true})
		}
		matches := c.memory.matches(o, f)
		if len(matches) == 0 || matches[0].score < plausible || (o.effect == creates && f.kind == o.noun) || (f.isNumber() && !f.refers) {
			continue
		}
		tryOn := func(k *known) bool {
			isUsable := o.mayUse(f, k) && !k.deleted
			if isUsable {
				r := request{input: o.base.with(input{f: taking(f, k)}), prefer: []*known{k}, isSure: f.isAlwaysGiven() && o.workedOn == k.group}
				if flag := o.flagNamedBy(c.try(r)); flag != nil {
					c.try(request{input: r.input.with(input{flag: literal(flag.otherThanDefault())}), prefer: r.prefer})
				}
			}
			return isUsable
		}
		limit, g := maxFound, matches[0].group
		if o.writes() || !f.refers {
			limit = maxThings
		}
		if o.effect >= ends {
			// What other things refer to is the likeliest to show a bug when it is deleted.
			linked := keep(g.values, func(k *known) bool {
				return !k.deleted && slices.ContainsFunc(k.history, func(s *step) bool { return len(s.uses)+len(s.made) > 1 })
			})
			for _, k := range linked[:min(len(linked), maxThings/2)] {
				tryOn(k)
			}
		}
		// The group may grow meanwhile, as with cursors. A long one is covered from end to end.
		for i, tried := 0, 0; i < len(g.values) && tried < limit; i += 1 + max(len(g.values)-maxFound, 0)/limit {
			if tryOn(g.values[i]) {
				tried++
			}
		}
	}
	c.loops()
}

// flagNamedBy returns the flag that a refusal asks for, as in "set force to delete them too", or nil.
func (o *Operation) flagNamedBy(s *step) *field {
	if s == nil || s.succeeded() {
		return nil
	}
	_, mentions := s.reason()
	for _, f := range o.fields {
		if _, given := s.values[f]; !given && f.isFlag() && mentions(f.key) {
			return f
		}
	}
	return nil
}

func (f *field) isFlag() bool { return f.Type == "boolean" && f.Fixed() == nil }

func (f *field) otherThanDefault() bool { return !slices.Contains(f.Suggested(), true) }

// another makes a thing like one that the run has made. Failing that, it returns one that no write has touched, or nil.
func (t *Tour) another(old *known) *known {
	var spare []*known
	if creator := old.from.op; creator.Explored && creator.base != nil && t.mayCall(creator) {
		if made := t.try(creator, request{input: creator.base, prefer: old.from.uses, repeats: true}); made.succeeded() {
			spare = keep(made.made, func(k *known) bool { return k.group == old.group })
		}
	}
	spare = append(spare, keep(old.group.values, func(k *known) bool { return k.made && !k.deleted && len(k.history) == 0 })...)
	if len(spare) == 0 {
		return nil
	}
	return spare[0]
}

// loops is for two fields that take one kind of thing. It links a thing to itself, and two things to each other.
func (c *coverage) loops() {
	o := c.op
	k := (&step{uses: o.things}).subject()
	if k == nil || o.effect == deletes {
		return
	}
	fields := keep(o.fields, func(f *field) bool {
		matches := c.memory.matches(o, f)
		return f.refers && len(matches) > 0 && matches[0].group == k.group && o.mayUse(f, k)
	})
	others := keep(k.group.values, func(other *known) bool {
		return other != k && !other.deleted && len(fields) > 1 && o.mayUse(fields[0], other)
	})
	if len(others) == 0 {
		return
	}
	other := others[len(others)-1]
	for _, second := range fields[1:min(len(fields), 3)] {
		for _, pair := range [][]*known{{k, k}, {k, other}, {other, k}} {
			c.try(request{input: o.base.with(input{fields[0]: taking(fields[0], pair[0]), second: taking(second, pair[1])}), prefer: pair})
		}
	}
}

func taking(f *field, k *known) source { return func(d *drawing) any { return d.take(f, k) } }

// maxStates bounds the values of an enum whose pairs are tried.
const maxStates = 5

// sequences gives a new thing each two values of a status in turn, since one may lead on from another, as "ship" does from "pay".
func (c *coverage) sequences() {
	o := c.op
	i := slices.IndexFunc(o.fields, func(f *field) bool {
		return len(f.Fixed()) > 1 && len(f.Fixed()) <= maxStates && (f.isAlwaysGiven() || f.word == "status" || f.word == "state")
	})
	if i < 0 || o.effect < changes || len(o.things) == 0 {
		return
	}
	f := o.fields[i]
	set := func(value any) bool {
		return c.try(request{input: o.base.with(input{f: literal(value)}), prefer: o.things, repeats: true}).succeeded()
	}
	for a, from := range f.Fixed() {
		for b, to := range f.Fixed() {
			if a == b {
				continue
			}
			if c.used {
				c.renew()
			}
			if !set(from) {
				break
			}
			set(to)
		}
	}
}
