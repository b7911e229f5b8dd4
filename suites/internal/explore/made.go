package explore

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/variables"
)

// This file tells what the run has made from what was there before it. Only the first may be handed to a write.

// learn takes the values of a call that succeeded.
func (t *Tour) learn(s *step, result any, sent []madeUp) {
	o, m := s.op, t.memory
	var ids, all []*known
	o.figures = nil
	values := t.valuesIn(result, o.noun)
	product := onlyNewKind(values, s.uses)
	for _, found := range values {
		number := as[json.Number](found.data)
		if size, _ := number.Float64(); size > 0 && size < largest && !found.isID() && len(o.figures) < maxFigures {
			o.figures = append(o.figures, number)
		}
		isOwn := o.effect == creates && (o.makes(found.label) || (found.isID() && found.kind == product))
		k, isNew := m.add(found.label, found.data, s, found.at, isOwn)
		if all = append(all, k); k != nil && isNew && isOwn {
			ids = append(ids, k)
		}
	}
	if o.effect == creates {
		t.learnIDs(s, ids, all)
	}
	for _, value := range sent {
		// A made-up name is unlikely to be taken, or else was accepted by a tool that refuses those that are.
		if f := value.field; o.writes() && o.effect <= changes && (f.refers || f.isName()) {
			l := f.label
			if f.refers && !f.isID() && !f.isName() {
				l = labelOf("name", f.word)
			}
			l.key = l.kind + " " + l.word
			if k, _ := m.add(l, value.value, s, nil, true); k != nil {
				k.from, k.at = s, nil
				t.markMade(s, k)
			}
		}
	}
	for _, k := range s.uses {
		if o.writes() {
			k.group.latest, k.deleted = k, k.deleted || (o.effect == deletes && k == s.subject())
			// A few calls of each operation say more than many of one, and a call on many things says little of each.
			if len(k.history) < maxHistory && len(s.uses) <= 3 && len(keep(k.history, func(earlier *step) bool { return earlier.op == o })) < 3 {
				k.history = append(k.history, s)
			}
		}
	}
}

const maxHistory, maxFigures = 16, 3

// makes reports whether a label is that of the operation's own product, such as booking_id for book_room. An owner's id is not.
func (o *Operation) makes(l label) bool {
	if !l.isID() {
		return false
	}
	isKind := func(word string) bool { return len(word) > 2 && strings.HasPrefix(l.kind, word) }
	firstSentence, _, _ := strings.Cut(o.Description, ". ")
	return l.kind == o.noun || slices.ContainsFunc(singularsOf(o.Name), isKind) || slices.Contains(singularsOf(firstSentence), l.kind)
}

// onlyNewKind returns the one kind of id in a result that the call did not take, as a loan's is beside a book's and a member's. Otherwise it returns "".
func onlyNewKind(values []sighting, taken []*known) (kind string) {
	for _, found := range values {
		if !found.isID() || found.kind == kind || slices.ContainsFunc(taken, func(k *known) bool { return k.group.kind == found.kind }) {
			continue
		}
		if kind != "" {
			return ""
		}
		kind = found.kind
	}
	return kind
}

// learnIDs goes by how a creator's results differ, since a new id may be older and merely unseen. A place in the result holds what
// was made once two results in a row have a new id there.
func (t *Tour) learnIDs(s *step, ids, all []*known) {
	o := s.op
	// A sentence may go on to name other things.
	ids = keep(ids, func(k *known) bool {
		return !isWord(k.at) || k == ids[slices.IndexFunc(ids, func(other *known) bool { return other.group == k.group })]
	})
	for _, earlier := range o.unproven {
		if place := placeOf(earlier.at); slices.ContainsFunc(ids, func(k *known) bool { return placeOf(k.at) == place }) {
			if o.idPlaces = append(o.idPlaces, place); !slices.Contains(all, earlier) {
				t.markMade(earlier.from, earlier)
			}
		}
	}
	if o.unproven = nil; o.idPlaces == nil {
		o.unproven = ids
	}
	for _, k := range ids {
		if slices.Contains(o.idPlaces, placeOf(k.at)) {
			t.markMade(s, k)
		}
	}
}

// placeOf is a path without its indexes.
func placeOf(at variables.Path) string {
	return variables.Path(keep(at, func(s variables.Step) bool { return !s.IsIndex })).String()
}

func isWord(at variables.Path) bool {
	return len(at) > 1 && at[len(at)-2].Key == "text" && at[len(at)-1].IsIndex
}

func (t *Tour) markMade(s *step, k *known) {
	if !slices.ContainsFunc(k.group.values, func(other *known) bool { return other.made }) {
		t.memory.version++
	}
	k.made, s.made = true, append(s.made, k)
}
