package explore

import (
	"maps"
	"slices"
	"time"
)

// Tour explores some operations together, so that the results of one fill the arguments of another.
type Tour struct {
	Operations []*Operation
	// Saved holds the user's values, by the names of the arguments that take them.
	Saved map[string]any
	// Time is shared evenly among the operations, up to TimeEach for one.
	Time, TimeEach time.Duration
	// NoVariations ends the tour of each operation at its first success.
	NoVariations bool
	// Serial counts the writes of all tours of one server, so that the names of one do not collide with those of another.
	Serial *int

	memory  *memory
	nouns   map[string]bool
	idKinds map[string]bool // such as "item", if an argument is named item_id
	saved   []sighting
	share   time.Duration
	steps   int
	writes  []*step
	reads   []*Operation
	// keptCalls is how many calls of each read are kept for later.
	keptCalls int
	readers   map[string][]*Operation // by the kinds of thing that they read
	restarts  int
	restored  int // the restarts after which the creators have been called again
}

// Run makes the calls: first reads, then what creates, changes and ends things, and last what deletes them. Each write is read back.
func (t *Tour) Run() {
	t.prepare()
	// Reads keep calls for after the writes, and then for after the deletions.
	calls := 0
	for _, o := range t.with(creates, changes, ends, deletes) {
		if o.Explored {
			calls = o.CallsLeft()
		}
	}
	t.keptCalls = calls * 3 / 5
	t.findFirstCalls(reads, reads, false)
	for _, o := range t.with(reads) {
		t.cover(o)
	}
	t.keptCalls = calls / 8
	t.findFirstCalls(creates, changes, false)
	t.findFirstCalls(creates, changes, true)
	t.findFirstCalls(reads, reads, true)
	t.indexReaders()
	if len(t.writes) == 0 {
		t.keptCalls = 0
	}
	for _, o := range t.with(creates, changes) {
		t.cover(o)
	}
	for _, o := range t.with(reads) {
		t.cover(o)
		t.converse(o)
	}
	for _, o := range t.with(creates, changes) {
		t.converse(o)
	}
	t.keptCalls = 0
	for _, last := range []effect{ends, deletes} {
		// Children were made after their parents, and have to go first.
		operations, madeAt := t.with(last), map[*Operation]int{}
		for _, o := range operations {
			madeAt[o] = t.firstMade(o)
		}
		slices.SortStableFunc(operations, func(a, b *Operation) int { return madeAt[b] - madeAt[a] })
		for _, o := range operations {
			t.findFirstCall(o, true)
			t.cover(o)
			t.converse(o)
		}
		for _, o := range t.with(changes, last) {
			// Such as reopening what has been closed.
			if o.base == nil && t.findFirstCall(o, true) {
				t.cover(o)
			}
		}
	}
	if slices.ContainsFunc(t.Operations, func(o *Operation) bool { return o.hasEnded }) {
		for _, o := range t.with(reads) {
			t.reread(o)
		}
	}
}

// Restarted says that the server may have lost what the run has made, as a new process has.
func (t *Tour) Restarted() { t.restarts++ }

func (t *Tour) prepare() {
	t.memory, t.share = newMemory(), min(t.Time/time.Duration(max(len(t.Operations), 1)), t.TimeEach)
	if t.Serial == nil {
		t.Serial = new(int)
	}
	t.readSaved()
	t.nouns, t.idKinds = Nouns(t.Operations), map[string]bool{}
	for _, o := range t.Operations {
		o.prepare(t.nouns)
		for _, f := range o.fields {
			if f.key == f.kind+" id" {
				t.idKinds[f.kind] = true
			}
		}
	}
}

func (t *Tour) readSaved() {
	t.saved = nil
	for _, name := range slices.Sorted(maps.Keys(t.Saved)) {
		t.saved = append(t.saved, sighting{label: labelOf(name, ""), data: t.Saved[name]})
	}
}

// Nouns returns the kinds of thing that some operations create, or read or delete one by one.
func Nouns(operations []*Operation) map[string]bool {
	// The nouns of the plain names tell how to read the others.
	return nounsGiven(operations, nounsGiven(operations, nil))
}

func nounsGiven(operations []*Operation, known map[string]bool) map[string]bool {
	nouns := map[string]bool{}
	for _, o := range operations {
		if o.classify(known); o.noun != "" && len(wordsOf(o.Name)) > 1 && (o.effect == creates || o.effect >= ends || hasAny(wordsOf(o.Name), "get", "list")) {
			nouns[o.noun] = true
		}
	}
	return nouns
}

// FirstArguments makes up the arguments of a call outside any tour, with the optional members at some paths.
// Its ids are unlikely to exist, unless the operation is read-only. nouns comes from [Nouns].
func (o *Operation) FirstArguments(nouns map[string]bool, saved map[string]any, members ...[]string) (Object, error) {
	t := &Tour{Saved: saved}
	t.prepare()
	o.classify(nouns)
	o.fields = nil
	if o.prepare(nouns); o.Problem != nil {
		return nil, o.Problem
	}
	t.rank(o)
	in := o.valid()
	if in == nil {
		return o.draft()
	}
	more := input{}
	for _, f := range o.fields {
		if f.Type != "null" && slices.ContainsFunc(members, func(path []string) bool { return slices.Equal(path, f.path()) }) {
			more[f] = nil
		}
	}
	_, arguments := (&drawing{op: o, input: in.with(more), serial: firstSerial - 1}).arguments()
	if arguments == nil {
		return o.draft()
	}
	return arguments, nil
}

func (t *Tour) with(effects ...effect) (operations []*Operation) {
	for _, e := range effects {
		operations = append(operations, keep(t.Operations, func(o *Operation) bool { return o.effect == e })...)
	}
	return operations
}

// firstMade is the number of the call that made the first thing of the kind that an operation works on, or 0.
func (t *Tour) firstMade(o *Operation) int {
	groups := slices.Clip(t.memory.byKind[o.noun])
	// Its creator may have another noun, as log_time has for delete_entry.
	for _, f := range keep(o.fields, func(f *field) bool { return f.refers }) {
		if matches := t.memory.matches(o, f); len(matches) > 0 && matches[0].score >= plausible {
			groups = append(groups, matches[0].group)
		}
	}
	for _, g := range groups {
		if i := slices.IndexFunc(g.values, func(k *known) bool { return k.made }); i >= 0 {
			return g.values[i].from.number
		}
	}
	return 0
}

// findFirstCalls goes round the operations with some effects until no more succeed. Those that lack an id wait, unless it is their last chance.
func (t *Tour) findFirstCalls(from, to effect, lastChance bool) {
	for found := true; found; {
		found = false
		for e := from; e <= to; e++ {
			for _, o := range t.with(e) {
				found = (o.base == nil && t.findFirstCall(o, lastChance)) || found
			}
		}
	}
}

// findFirstCall reports whether it has found one.
func (t *Tour) findFirstCall(o *Operation, lastChance bool) bool {
	t.restore()
	if len(o.Given) > 0 && o.searches == 0 {
		o.searches++
		for _, arguments := range o.Given {
			t.sendAsItIs(o, arguments, true)
		}
	}
	cannotSucceed := o.searches > 0 && (!o.Explored || o.searched == t.memory.version+len(t.writes) || (o.searches >= maxSearches && o.effect < changes) || o.searches > maxSearches)
	cannotSucceed = cannotSucceed || (len(o.Given) > 0 && !o.Explored)
	if o.Problem != nil || o.base != nil || o.stopped || cannotSucceed || (!lastChance && t.missingID(o) != "") {
		return false
	}
	first := t.search(o)
	if first != nil && o.effect == creates && o.Explored {
		// A second result shows which ids are new, and a third gives what changes or deletes a thing one of its own.
		c := &coverage{Tour: t, op: o}
		if again := c.try(request{input: o.base, repeats: true}); again != nil && !again.succeeded() {
			o.consumes, c.used = true, true
			c.try(request{input: o.base, repeats: true})
		}
		c.try(request{input: o.base, repeats: true})
	}
	if first != nil && o.effect >= ends {
		t.readBack(first)
	}
	return first != nil
}

func (t *Tour) sendAsItIs(o *Operation, arguments Object, isSure bool) {
	if !o.stopped && o.CallsLeft() > 0 {
		s := &step{op: o, tree: arguments}
		t.send(s, Attempt{Arguments: arguments, IsSearch: true, IsSure: isSure}, nil, nil)
		s.report()
	}
}

// restore makes the first things again after a restart, in the order that worked.
func (t *Tour) restore() {
	if t.restored == t.restarts {
		return
	}
	t.restored = t.restarts
	var creators []*Operation
	for _, s := range t.writes {
		if s.op.effect == creates && s.op.Explored && s.op.base != nil && !slices.Contains(creators, s.op) {
			creators = append(creators, s.op)
		}
	}
	t.writes = nil
	t.memory.forgetMade()
	t.readSaved()
	for _, o := range t.Operations {
		o.things, o.unproven = nil, nil
	}
	for _, o := range creators {
		// The call that worked is sound, even if another has ended the process.
		stopped := o.stopped
		o.stopped = false
		for range 3 {
			t.try(o, request{input: o.base, repeats: true})
		}
		o.stopped = o.stopped || stopped
	}
}
