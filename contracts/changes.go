package contracts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/compare"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Kind sorts changes by what they do to a caller.
type Kind int

// The kinds. Those before Risky break a caller.
const (
	RevisionDropped Kind = iota
	CapabilityDropped
	Removed
	AcceptsLess
	PromisesLess
	NoLongerReadOnly
	Risky
	Incomparable
	Added
	Reworded
)

// Breaks reports whether the change makes a caller fail that worked before.
func (k Kind) Breaks() bool { return k < Risky }

// Change is one difference between a contract and what a server offers now.
type Change struct {
	Kind Kind
	// Subject is an item's name, or that and a path, as in "search: input.limit". A baseline excuses a change by it.
	Subject string
	// Message is a sentence with the old and the new value.
	Message string
	// Before and After are the part that changed, as decoded JSON. One is nil where it does not exist.
	Before, After any
}

// ChangesTo lists how a later contract differs, each change once.
func (c *Contract) ChangesTo(later *Contract) []Change {
	changes := RevisionChanges(c.Revisions, later.Revisions)
	for _, revision := range later.Recorded() {
		recorded, in := c.For(revision)
		if recorded == nil {
			continue
		}
		now := later.Surfaces[revision]
		changes = append(changes, recorded.CapabilityChanges(in, revision, now.Capabilities)...)
		for _, list := range Lists() {
			changes = append(changes, list.Changes(recorded.Lists[list], now.Lists[list], in, revision)...)
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Message, b.Message)) })
	return slices.CompactFunc(changes, func(a, b Change) bool { return a.Message == b.Message })
}

// RevisionChanges compares the revisions that a server spoke with those that it speaks.
func RevisionChanges(before, after []spec.Revision) (changes []Change) {
	for _, revision := range before {
		if !slices.Contains(after, revision) {
			changes = append(changes, Change{RevisionDropped, string(revision), fmt.Sprintf("The server no longer speaks %s.", revision), before, after})
		}
	}
	for _, revision := range after {
		if !slices.Contains(before, revision) {
			changes = append(changes, Change{Added, string(revision), fmt.Sprintf("The server now also speaks %s.", revision), before, after})
		}
	}
	return changes
}

// CapabilityChanges compares those of the surface, recorded in one revision, with those of a judged one. The eras have different ones, and are not compared.
func (s *Surface) CapabilityChanges(recorded, judged spec.Revision, after []string) (changes []Change) {
	if recorded.IsStateless() != judged.IsStateless() {
		return nil
	}
	before := slices.Clone(s.Capabilities)
	names := restoredNames(before, after)
	for i, name := range before {
		before[i] = cmp.Or(names[name], name)
	}
	for _, name := range topmost(before, after) {
		kind := Risky
		if s.needs(name) {
			kind = CapabilityDropped
		}
		changes = append(changes, Change{kind, "capability " + name, fmt.Sprintf("The capability %s is no longer declared.", name), before, after})
	}
	for _, name := range topmost(after, before) {
		changes = append(changes, Change{Added, "capability " + name, fmt.Sprintf("The capability %s is new.", name), before, after})
	}
	return changes
}

// needs reports whether a caller cannot do its work without a capability. SDKs declare many that the server does not use.
func (s *Surface) needs(capability string) bool {
	switch first, _, _ := strings.Cut(capability, "."); {
	case first == "completions", first == "logging", first == "experimental", first != "extensions" && strings.HasSuffix(capability, ".listChanged"):
		return false
	case first == "tools", first == "prompts":
		return len(s.Lists[List(first)]) > 0
	case first == "resources":
		return s.HasResources || len(s.Lists[Templates]) > 0
	case first == "tasks":
		return slices.ContainsFunc(slices.Collect(maps.Values(s.Lists[Tools])), func(tool Item) bool { return taskSupport(tool) != "forbidden" })
	}
	return true
}

// topmost returns the names that the others lack, without those below one of them.
func topmost(names, others []string) (missing []string) {
	covered := map[string]bool{}
	for _, name := range others {
		covered[name] = false
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if _, has := covered[name]; has {
			continue
		}
		if !covered[name[:max(strings.LastIndexByte(name, '.'), 0)]] {
			missing = append(missing, name)
		}
		covered[name] = true
	}
	return missing
}

// Changes compares the items of a list, recorded in one revision, with those of a judged one.
func (l List) Changes(before, after Items, recorded, judged spec.Revision) (changes []Change) {
	before = before.restored(after)
	var gone, come []string
	for _, key := range sortedKeys(after) {
		if before[key] == nil {
			come = append(come, key)
		}
	}
	for _, key := range sortedKeys(before) {
		if after[key] == nil {
			gone = append(gone, key)
		}
	}
	successors := map[string]string{}
	if l == Templates {
		successors = sameAddresses(gone, come)
	}
	renames := l.renames(before, after, gone, come)
	var budget compare.Budget
	for _, key := range sortedKeys(before) {
		p := &pair{list: l, key: key, before: before[key], after: after[cmp.Or(successors[key], key)]}
		switch {
		case p.after == nil && renames[key] != "":
			p.add(Removed, "", "was removed. It looks renamed to %s", renames[key])
		case p.after == nil:
			p.add(Removed, "", "was removed")
		case l == Tools:
			p.compareTools(&budget, recorded == judged || judged == spec.V20251125)
		case l == Prompts:
			p.comparePrompts()
		default:
			p.compareTemplates()
		}
		changes = append(changes, p.changes...)
	}
	for _, successor := range successors {
		come = slices.DeleteFunc(come, func(key string) bool { return key == successor })
	}
	for _, key := range come {
		p := &pair{list: l, key: key, after: after[key]}
		p.add(Added, "", "is new")
		changes = append(changes, p.changes...)
	}
	return changes
}

// pair is an item before and after, and the changes that were found in it.
type pair struct {
	list          List
	key           string
	before, after Item
	changes       []Change
}

// add notes a change at a path of the item, or of the whole for "".
func (p *pair) add(kind Kind, path, format string, args ...any) {
	noun, subject := p.list.Noun(), p.key
	if path != "" {
		subject += ": " + path
	}
	change := Change{Kind: kind, Subject: subject, Message: fmt.Sprintf("%s%s %s %s.", strings.ToUpper(noun[:1]), noun[1:], subject, fmt.Sprintf(format, args...))}
	if p.before != nil {
		change.Before = p.before
	}
	if p.after != nil {
		change.After = p.after
	}
	p.changes = append(p.changes, change)
}

// compareTexts lists each of the members that reads differently. prefix leads their paths.
func (p *pair) compareTexts(kind Kind, prefix string, before, after any, names ...string) {
	for _, name := range names {
		if old, now := textOf(before, name), textOf(after, name); old != now {
			const shownBytes = 80
			shown := func(s string) string {
				if s == "" {
					return "not set"
				}
				return encoded(s)
			}
			old, now = text.Excerpts(shown(old), shown(now), shownBytes)
			p.add(kind, prefix+name, "was %s, and is now %s", old, now)
		}
	}
}
