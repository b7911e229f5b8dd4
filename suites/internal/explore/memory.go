package explore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/variables"
)

// The bounds of the memory.
const (
	maxFound  = 40  // values in a group that were there before the run
	maxMade   = 300 // values in a group that the run made
	maxGroups = 20_000
	maxSeen   = 200_000
)

// known is a string or a number that a result has held, or that the run has given a thing as its name.
type known struct {
	data  any
	group *group
	// from is the call that brought it, and at its place in the response. at is nil for a value that was sent.
	from *step
	at   variables.Path

	made    bool // the run made the thing that it stands for
	deleted bool
	// history holds the first calls that changed the thing.
	history []*step
}

// group holds the values under one label, such as the ids of issues.
type group struct {
	label
	values []*known
	found  int
	// latest is the value that the latest write has used.
	latest *known
}

// memory holds what the results of one tour have shown.
type memory struct {
	groups map[label]*group
	// Each index lists groups in the order in which they came.
	byKind, byWord map[string][]*group
	ids            []*group
	// seen holds each value that any result had, with its kind, so that none of them passes for new.
	seen map[seenValue]bool
	// version grows whenever a call that failed may now succeed.
	version int
}

type seenValue struct{ kind, text string }

func newMemory() *memory {
	return &memory{groups: map[label]*group{}, byKind: map[string][]*group{}, byWord: map[string][]*group{}, seen: map[seenValue]bool{}}
}

// add returns the entry of a value, and whether it is one that no result has held before.
func (m *memory) add(l label, data any, from *step, at variables.Path, mayBeMade bool) (_ *known, isNew bool) {
	sighting := seenValue{l.kind, textOfValue(data)}
	if isNew = !m.seen[sighting] && len(m.seen) < maxSeen; isNew {
		m.seen[sighting] = true
	}
	g := m.groups[l]
	if g == nil && len(m.groups) < maxGroups {
		g = &group{label: l}
		m.groups[l], m.byKind[l.kind], m.byWord[l.word] = g, append(m.byKind[l.kind], g), append(m.byWord[l.word], g)
		if m.version++; l.isID() {
			m.ids = append(m.ids, g)
		}
	}
	if g == nil {
		return nil, false
	}
	if i := slices.IndexFunc(g.values, func(k *known) bool { return k.data == data }); i >= 0 {
		return g.values[i], isNew
	}
	if len(g.values) >= maxFound+maxMade || (!mayBeMade && g.found >= maxFound) {
		return nil, false
	}
	if !mayBeMade {
		g.found++
	}
	k := &known{data: data, group: g, from: from, at: slices.Clone(at)}
	g.values = append(g.values, k)
	return k, isNew
}

// forgetMade drops what the run has made, since a new process may not have it.
func (m *memory) forgetMade() {
	clear(m.seen)
	for _, g := range m.groups {
		g.latest, g.values = nil, slices.DeleteFunc(g.values, func(k *known) bool { return k.from.op.writes() || k.from.writesBefore > 0 })
		for _, k := range g.values {
			m.seen[seenValue{g.kind, textOfValue(k.data)}] = true
		}
		g.found = len(g.values)
	}
	m.version++
}

// The scores of a group for a field.
const (
	anyID     = 10
	plausible = 50
	likely    = 70
	certain   = 100
)

// score says how likely it is that a field takes the values of a group.
func (o *Operation) score(f *field, g *group) int {
	sameKind := f.kind == g.kind || f.word == g.kind
	switch {
	case f.isCursor() || g.isCursor():
		if f.isCursor() && g.isCursor() && g.kind == o.noun {
			return certain
		}
		return 0
	case g.word == "uri" && !slices.Contains([]string{"uri", "url", "link", "resource"}, f.word):
		return 0
	case f.word == g.word && f.kind == g.kind:
		return certain
	case f.key == g.key && strings.Contains(f.key, " "), f.word == g.word && f.word == "sku":
		return certain - 5
	case f.refers && sameKind && g.isID():
		return likely + 15
	case f.refers && g.isID() && slices.Contains(singularsOf(f.description()), g.kind):
		return likely + 5
	case f.refers && sameKind && g.isName():
		return likely
	case f.refers && g.isID() && (g.kind == o.noun || strings.HasPrefix(g.kind, f.kind) || strings.HasPrefix(f.kind, g.kind)) && g.kind != "" && f.kind != "":
		return plausible + 10
	case f.word == g.word && !f.isID(), slices.Contains([]string{"query", "q", "search", "keyword", "term"}, f.word) && g.isName() && g.kind == o.noun:
		return plausible
	case g.isID() && (f.refers || slices.Contains(relations, f.word)):
		return anyID
	case g.isName() && g.kind == o.noun && slices.Contains(relations, f.word):
		return anyID
	}
	return 0
}

// match is a group that may suit a field.
type match struct {
	*group
	score int
}

const maxMatches = 6

// matches lists the groups for a field, the best first. It looks at a bounded number, whatever the size of the memory.
func (m *memory) matches(o *Operation, f *field) (matches []match) {
	if f.Fixed() != nil || !f.isScalar() || f.Type == "boolean" {
		return nil
	}
	const looked = 50
	lists := [][]*group{m.byKind[f.kind], m.byKind[f.word], m.byKind[o.noun], m.byWord[f.word], m.ids}
	for _, list := range lists {
		for _, g := range list[:min(len(list), looked)] {
			score := o.score(f, g)
			if score == anyID && f.isID() && len(m.byKind[f.kind]) > 0 && f.kind != o.noun {
				continue // its own kind is known, so no other will do
			}
			if score > 0 && !slices.ContainsFunc(matches, func(other match) bool { return other.group == g }) &&
				slices.ContainsFunc(g.values, func(k *known) bool { return o.mayUse(f, k) }) {
				matches = append(matches, match{g, score})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	return matches[:min(len(matches), maxMatches)]
}

// pick is which of a group's values a source takes.
type pick int

const (
	first     pick = iota
	untouched      // by any write since it was made
	latest         // the one that was changed last
	newest
)

// from makes a source of a group's values. It keeps to the things that the call prefers, or that belong with those it has taken.
func from(f *field, g *group, which pick) source {
	return func(d *drawing) any {
		free := func(k *known) bool {
			return k != nil && k.group == g && !slices.Contains(d.uses, k) && d.op.mayUse(f, k)
		}
		if i := slices.IndexFunc(d.prefer, free); i >= 0 {
			return d.take(f, d.prefer[i])
		}
		live := slices.DeleteFunc(slices.Clone(g.values), func(k *known) bool { return k.deleted })
		switch which {
		case untouched:
			live = keep(live[min(len(live), 1):], func(k *known) bool { return len(k.history) == 0 })
		case latest:
			live = append([]*known{g.latest}, live...)
		case newest:
			slices.Reverse(live)
		case first:
			// What the run has made is known to be whole, and has its children.
			slices.SortStableFunc(live, func(a, b *known) int { return d.closeness(b) - d.closeness(a) })
		}
		if i := slices.IndexFunc(live, free); i >= 0 {
			return d.take(f, live[i])
		}
		return unavailable{}
	}
}

func (d *drawing) closeness(k *known) int {
	for _, other := range slices.Concat(d.uses, d.prefer) {
		if other.group != k.group && (slices.Contains(other.from.uses, k) || slices.Contains(k.from.uses, other)) {
			return 2
		}
	}
	if k.made {
		return 1
	}
	return 0
}
