// Package compare says how a JSON Schema has changed, by what it accepts and not by how it is written.
//
// Each schema is brought into a normal form: a union of shapes of one type each, with references and allOf resolved.
// The comparison then asks of every shape on one side whether a shape on the other takes all its values.
// What it can neither prove nor refute, it reports as [Unknown].
package compare

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
)

// Effect is what a change means for a caller. The lower it is, the more it matters.
type Effect int

// The effects.
const (
	Breaking Effect = iota
	Risky           // it may break a caller
	Unknown         // whether it does cannot be told
	Addition        // more is accepted, or more is promised
	Wording
)

// Change is one difference between two schemas.
type Change struct {
	// Path leads from the root to the value, as in .items[].name. It is "" for the root.
	Path   string
	Effect Effect
	// Text continues a sentence that starts with the path, and gives the old and the new value.
	Text string
}

// Budget is the work that several comparisons share. Its zero value has all of it left.
type Budget struct{ spent int }

// Input compares the schemas of what a caller sends, both as decoded JSON with json.Number. Accepting less breaks a caller.
func (b *Budget) Input(before, after any) []Change { return b.changes(input, before, after) }

// Output compares the schemas of what a caller gets. Allowing more breaks a caller.
func (b *Budget) Output(before, after any) []Change { return b.changes(output, before, after) }

func (b *Budget) changes(r role, before, after any) (found []Change) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	relied, offered := before, after
	if r == output {
		relied, offered = after, before
	}
	losses, err := b.differences(r, relied, offered)
	if err != nil {
		return append(outlineChanges(r, relied, offered), Change{Effect: Unknown, Text: "changed, and cannot be compared: " + err.Error()})
	}
	for _, d := range losses {
		// A tool that names no arguments takes none, so its first ones are plain additions. An output's lost members are each told.
		if d.kind != described || (d.path != "" && r == input) {
			found = append(found, Change{d.path, d.effect(r), d.text(r)})
		}
	}
	// The other way round gives what was gained. That is only listed, so a limit there costs nothing.
	gains, _ := b.differences(r, offered, relied)
	for _, d := range gains {
		isTold := slices.ContainsFunc(found, func(c Change) bool { return c.Path == d.path && c.Effect <= Unknown })
		if text := d.gainText(r); text != "" && !isTold {
			found = append(found, Change{d.path, Addition, text})
		}
	}
	slices.SortFunc(found, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Text, b.Text))
	})
	return slices.Compact(found)
}

// outlineChanges finds the members of the root that are gone or differ in being required, so that one hard member does not hide them.
func outlineChanges(r role, relied, offered any) (found []Change) {
	a, b := outline(relied), outline(offered)
	if a == nil || b == nil {
		return nil
	}
	// Its cost is linear, so it needs no share of the budget. The caller says already that there may be more.
	losses, _ := new(Budget).differences(r, a, b)
	for _, d := range losses {
		if d.effect(r) == Breaking && (d.kind == onlyInA || d.kind == onlyInB || d.kind == nowRequired) {
			d.a, d.b, d.what = "", "", "" // an outline knows no types, and so no renames
			found = append(found, Change{d.path, Breaking, strings.TrimPrefix(d.text(r), "() ")})
		}
	}
	return found
}

// outline keeps the names of a root's members. It is nil where other keywords may describe some.
func outline(schema any) map[string]any {
	root := &node{raw: schema}
	if others, _ := root.get("additionalProperties").(map[string]any); len(others) > 0 || combines(root) || root.has("patternProperties", "dependentRequired") {
		return nil
	}
	members := map[string]any{}
	for _, name := range root.keys("properties") {
		members[name] = true
	}
	return map[string]any{"type": "object", "properties": members, "required": root.get("required")}
}

// differences says where offered does not take the values of relied.
func (b *Budget) differences(r role, relied, offered any) (found []difference, err error) {
	if b.spent > maxSharedSteps {
		return nil, errBudgetSpent
	}
	c := &comparer{role: r, known: map[[2]string][]difference{}, open: map[[2]string]bool{}, expanded: map[string][]*shape{}}
	defer func() {
		b.spent += c.steps
		switch cause := recover().(type) {
		case nil:
		case giveUp:
			err = cause
		default:
			panic(cause)
		}
	}()
	return c.cover(conjunction{c.document(relied)}, conjunction{c.document(offered)}), nil
}

// The limits of one comparison.
const (
	maxSteps       = 2_000_000
	maxDepth       = 200
	maxShapes      = 5_000 // of one schema
	maxDifferences = 200
)

// maxSharedSteps is the limit of a [Budget].
const maxSharedSteps = 10 * maxSteps

var errBudgetSpent = errors.New("the schemas before it took all the work that is allowed")

// giveUp is the panic that ends a comparison, with the reason.
type giveUp string

func (g giveUp) Error() string { return string(g) }

const tooLarge giveUp = "it is too large or too deeply nested"

// comparer holds the state of one pass over two schemas.
type comparer struct {
	role         role
	steps, depth int
	nodes        int
	expanded     map[string][]*shape
	matchers     map[string]matcher
	meanings     map[condition]string

	// A pair that is open is assumed to hold when it is met again, which ends a recursion.
	open        map[[2]string]bool
	known       map[[2]string][]difference
	learnt      [][2]string // the keys of known, in order
	assumptions int
}

func (c *comparer) spend(steps int) {
	if c.steps += steps; c.steps > maxSteps {
		panic(tooLarge)
	}
}

// isAtRoot reports whether the shapes that are being compared are those of the whole schemas.
func (c *comparer) isAtRoot() bool { return c.depth == 1 }

// descend counts a level of recursion, and returns what ends it.
func (c *comparer) descend() func() {
	if c.spend(1); c.depth >= maxDepth {
		panic(tooLarge)
	}
	c.depth++
	return func() { c.depth-- }
}
