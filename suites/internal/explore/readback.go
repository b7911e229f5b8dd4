package explore

import "slices"

// readersOfKind bounds the reads that follow one write.
const readersOfKind = 4

// indexReaders notes which reads show each kind of thing: those that take its id, and those that have it in their name.
func (t *Tour) indexReaders() {
	t.readers, t.reads = map[string][]*Operation{}, t.with(reads)
	for _, o := range t.reads {
		kinds := []string{o.noun}
		for _, f := range o.fields {
			if matches := t.memory.matches(o, f); f.refers && f.isAlwaysGiven() && len(matches) > 0 {
				kinds = append(kinds, matches[0].kind)
			}
		}
		for _, kind := range kinds {
			if o.base != nil && o.Explored && !slices.Contains(t.readers[kind], o) {
				t.readers[kind] = append(t.readers[kind], o)
			}
		}
		// A round of its own changes has to fit in after these reads.
		o.reserve = min(len(o.changes())+maxFound, o.CallsLeft()*3/5)
	}
}

// readBack reads what a write has made or changed, since odd input often breaks only the read that meets it.
func (t *Tour) readBack(write *step) {
	if !write.succeeded() || !write.op.writes() {
		return
	}
	things := slices.Concat(write.made, write.uses)
	readers := t.readersOf(things, t.readers[write.op.noun])
	for _, o := range readers[:min(len(readers), readersOfKind)] {
		if write.op.effect >= ends || (o.CallsLeft() > o.reserve && o.spent < t.share/2) {
			t.try(o, request{input: o.base, prefer: things, after: write})
		}
	}
	if write.op.effect >= ends {
		t.readNeighbours(write)
	}
}

// readersOf adds those of some things to a list of readers.
func (t *Tour) readersOf(things []*known, readers []*Operation) []*Operation {
	for _, k := range things {
		readers = append(slices.Clip(readers), keep(t.readers[k.group.kind], func(o *Operation) bool { return !slices.Contains(readers, o) })...)
	}
	return readers
}

// readNeighbours reads what may still refer to a thing that has gone: its children, and what it was linked with.
// The first time it also makes the other reads, since a summary of any name may miss the thing.
func (t *Tour) readNeighbours(write *step) {
	var neighbours []*known
	if subject := write.subject(); subject != nil {
		for _, earlier := range subject.history {
			neighbours = append(neighbours, keep(slices.Concat(earlier.made, earlier.uses), func(k *known) bool {
				return !k.deleted && k != subject && k.group.isID() && !slices.Contains(neighbours, k)
			})...)
		}
	}
	for _, k := range neighbours[:min(len(neighbours), maxThings)] {
		for _, o := range t.readers[k.group.kind][:min(len(t.readers[k.group.kind]), readersOfKind)] {
			t.try(o, request{input: o.base, prefer: []*known{k}, after: write})
		}
	}
	if readers := t.reads; !write.op.hasEnded {
		write.op.hasEnded = true
		for _, o := range readers[:min(len(readers), 4*readersOfKind)] {
			if o.base != nil && o.Explored {
				t.try(o, request{input: o.base, after: write})
			}
		}
	}
}

// reread gives a read each of its options once more, since what has been deleted may still show under one.
func (t *Tour) reread(o *Operation) {
	if t.restore(); t.NoVariations || o.base == nil || !o.Explored {
		return
	}
	for _, each := range keep(o.changed, func(each change) bool { return each.rank == present }) {
		t.try(o, request{input: o.base.with(each.input())})
	}
}
