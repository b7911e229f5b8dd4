package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

// role is what a schema describes. An input's old values have to fit its new schema, and an output's new values its old one.
type role int

const (
	input role = iota
	output
)

// difference is one way in which schema b does not take the values of schema a, or describes them otherwise.
type difference struct {
	path string
	kind kind
	// what is a keyword, the lost values, or a member's name on the other side. a and b are the value on each side.
	what, a, b string
	isRequired bool // by b alone
	isUsed     bool // the members that b refuses are what the object is for
	isDoubted  bool
	depth      int // of the path
}

type kind int

const (
	lostValues kind = iota
	tighterLimit
	nowRequired
	onlyInA
	onlyInB
	closed    // b refuses members that neither names
	described // a is an object of any members, and b names some
	otherFormat
	spelledFormat // b has a pattern for the format that both have
	otherCondition
	overlapping
	annotated
)

// isOwn reports whether the difference is about a member of the value itself.
func (d difference) isOwn() bool { return d.depth == 0 }

func below(step string, found []difference) []difference {
	found = slices.Clone(found)
	for i := range found {
		found[i].path, found[i].depth = step+found[i].path, found[i].depth+1
	}
	return found
}

func doubtedIf(isDoubted bool, found []difference) []difference {
	found = slices.Clone(found)
	for i := range found {
		found[i].isDoubted = found[i].isDoubted || isDoubted
	}
	return found
}

func (d difference) effect(r role) Effect {
	effect := d.certainEffect(r)
	if d.isDoubted && effect == Breaking {
		return Unknown
	}
	return effect
}

func (d difference) certainEffect(r role) Effect {
	// A tool's own arguments are never free-form: one that names none takes none.
	isRoot := d.path == "" && d.a == anyValue
	switch {
	case d.kind == otherCondition, d.kind == overlapping:
		return Unknown
	case d.kind == otherFormat:
		return Risky
	case d.kind == annotated && d.what == "default" && r == input && d.a != "" && d.b != "":
		return Risky
	case d.kind == annotated, d.kind == spelledFormat:
		return Wording
	case d.kind == onlyInB && !d.isRequired:
		return pick(r, Addition, Risky)
	case d.kind == onlyInA:
		return pick(r, Breaking, Addition)
	case d.kind == closed && d.isUsed && !isRoot:
		return pick(r, Breaking, Addition)
	case d.kind == closed, d.kind == described:
		return pick(r, Risky, Addition)
	}
	return Breaking
}

func pick[T any](r role, forInput, forOutput T) T {
	if r == input {
		return forInput
	}
	return forOutput
}

// wasAndIs gives the old and the new value.
func wasAndIs(what, before, after string) string {
	before, after = cmp.Or(before, unset), cmp.Or(after, unset)
	if before == after {
		return what + " differs within " + after
	}
	return fmt.Sprintf("%s was %s, and is now %s", what, before, after)
}

func (d difference) text(r role) string {
	less := pick(r, "accepts less: ", "promises less: ")
	if d.isDoubted && d.certainEffect(r) == Breaking {
		d.isDoubted = false
		detail, isLimit := strings.CutPrefix(d.text(r), less)
		if !isLimit {
			detail = "it " + detail
		}
		return "may " + pick(r, "accept", "promise") + " less, which cannot be told for certain: " + detail
	}
	before, after := pick(r, d.a, d.b), pick(r, d.b, d.a)
	switch d.kind {
	case lostValues:
		return pick(r, "no longer accepts ", "may now be ") + d.what + ": " + wasAndIs("it", before, after)
	case nowRequired:
		return pick(r, "was optional, and is now required", "was required, and is now optional")
	case onlyInA, onlyInB:
		return d.memberText(r)
	case closed:
		return pick(r, "now refuses", "may now have") + " members that it does not name: " + wasAndIs(d.what, before, after)
	case described:
		return "took any members, and now describes " + d.b
	case otherFormat:
		return "changed: " + wasAndIs(d.what, before, after)
	case spelledFormat:
		return pick(r, "now has", "no longer has") + " a pattern that spells out its format " + d.a
	case otherCondition:
		return "changed in a way that cannot be compared: " + wasAndIs(d.what, before, after)
	case overlapping:
		return pick(r, "has", "had") + " a oneOf whose branches may overlap, so its change cannot be compared"
	case annotated:
		before, after = text.Excerpts(before, after, shownBytes)
		return "changed: " + wasAndIs("its "+d.what, before, after)
	default:
		return less + wasAndIs(d.what, before, after)
	}
}

func (d difference) memberText(r role) string {
	schema := cmp.Or(d.a, d.b)
	switch {
	case (d.kind == onlyInB) == (r == output) && d.what != "":
		return fmt.Sprintf("(%s) was removed. It looks renamed to %s", schema, d.what)
	case (d.kind == onlyInB) == (r == output):
		return "(" + schema + ") was removed"
	case d.isRequired:
		return "(" + schema + ") is new, and required"
	}
	return "(" + schema + ") is new"
}

// gainText words a difference of the reverse pass. It is "" for what the first pass tells.
func (d difference) gainText(r role) string {
	before, after := pick(r, d.b, d.a), pick(r, d.a, d.b)
	switch {
	case d.kind == lostValues && !strings.Contains(d.what, anyValue):
		return pick(r, "now also accepts ", "is no longer ") + d.what
	case d.kind == lostValues:
		return pick(r, "accepts more: ", "promises more: ") + wasAndIs("it", before, after)
	case d.kind == described && r == input && d.path != "":
		return "described " + d.b + ", and now takes any members"
	case d.kind == nowRequired:
		return pick(r, "was required, and is now optional", "was optional, and is now required")
	case d.kind == tighterLimit, d.kind == closed, d.kind == otherFormat, d.kind == otherCondition:
		return pick(r, "accepts more: ", "promises more: ") + wasAndIs(d.what, before, after)
	}
	return ""
}
