// Package generate makes up values that are valid against a JSON Schema.
//
// A value is as small as its schema allows, and the same every time. It is drafted from the
// keywords and then validated; each place that the validator objects to moves on to its next candidate.
package generate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
)

// The limits that hold whatever a schema asks for.
const (
	maxDrafts = 60
	maxDepth  = 40
	maxEffort = 400_000 // schemas visited, and characters read or written, over all drafts
)

var (
	errTooLarge   = errors.New("the schema asks for more than mcp-conform makes up")
	errImpossible = errors.New("the schema allows no value that mcp-conform can make up")
)

// From returns a value that is valid against the schema. Both are decoded JSON with json.Number.
func From(schema any) (any, error) {
	compiled, err := untrusted.Compile(schema)
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be read: %w", err)
	}
	m := &maker{references: newReferences(schema), rejections: map[string]int{}}
	for round := range maxDrafts {
		draft, err := m.value([]any{schema}, place{})
		if err = cmp.Or(m.spend(0), err); err != nil {
			return nil, err
		}
		violations, err := compiled.Validate(draft)
		if err != nil {
			return nil, fmt.Errorf("the schema cannot be applied: %w", err)
		}
		if len(violations) == 0 {
			return draft, nil
		}
		m.reject(violations, round)
	}
	return nil, errImpossible
}

// maker drafts values for one schema.
type maker struct {
	references
	rejections map[string]int // by place
	effort     int
	// serial, if set, makes the text for a pattern unlike that of any other serial.
	serial int
}

// place is where in the value a draft stands.
type place struct {
	path []string
	name string // of the nearest member, which hints at what a string means
	skip int    // candidates to pass over, so that the items of an array differ
	// within holds the references that led here.
	within []string
}

func (p place) isWithin(reference string) bool {
	return reference == "#" || slices.Contains(p.within, reference)
}

func (p place) member(name string) place {
	return place{append(slices.Clip(p.path), name), name, p.skip, p.within}
}

func (p place) item(index, skip int) place {
	return place{append(slices.Clip(p.path), fmt.Sprint(index)), p.name, p.skip + skip, p.within}
}

func key(path []string) string { return fmt.Sprintf("%q", path) }

// reject moves each offending place on. Now and then those above it move too, since the cause may be a choice made there.
func (m *maker) reject(violations []untrusted.Violation, round int) {
	places := map[string]bool{}
	for _, violation := range violations {
		for depth := len(violation.Path); depth >= 0; depth-- {
			if places[key(violation.Path[:depth])] = true; round%5 != 4 {
				break
			}
		}
	}
	for at := range places {
		m.rejections[at]++
	}
}

func (m *maker) spend(effort int) error {
	if m.effort += min(effort, maxEffort+1); m.effort > maxEffort {
		return errTooLarge
	}
	return nil
}

// value drafts a value for all of the schemas at once. A union's branch that leads nowhere gives way
// to the next, and those that recurse come last.
func (m *maker) value(schemas []any, at place) (any, error) {
	if err := m.spend(10); err != nil || len(at.path) > maxDepth {
		return nil, cmp.Or(err, errImpossible)
	}
	turn := m.rejections[key(at.path)] + at.skip
	for _, recursing := range []bool{false, true} {
		for choice, choices := 0, 1; choice < choices; choice++ {
			f := flattening{maker: m, choice: turn + choice, choices: 1}
			err := f.addAll(schemas, 0)
			choices = max(choices, f.choices)
			if err == nil && recursing == slices.ContainsFunc(f.followed, at.isWithin) {
				// What lies below moves on too, since a validator may blame a union for a fault inside it.
				below := place{at.path, at.name, turn / f.choices, slices.Concat(at.within, f.followed)}
				if made, err := m.draft(f.parts, below); err == nil {
					return made, nil
				}
			}
			if err := m.spend(len(at.within)); err != nil {
				return nil, err
			}
		}
	}
	return nil, errImpossible
}

// draft returns the candidate of this turn: a fixed value, else one that the schema suggests, else one of our own.
func (m *maker) draft(s parts, at place) (any, error) {
	turn := at.skip
	if fixed := s.all("const"); len(fixed) > 0 {
		return fixed[0], m.spend(size(fixed[0]))
	}
	if err := m.spend(size(s.suggestions()) / 8); err != nil {
		return nil, err
	}
	suggested := slices.DeleteFunc(s.suggestions(), func(v any) bool { return v == nil || leadsSomewhere(v, s.addressKind(at.name)) })
	if turn < len(suggested) && !m.overridesBelow(s, suggested[turn]) {
		return suggested[turn], m.spend(size(suggested[turn]))
	}
	turn = max(turn-len(suggested), 0)
	if enums := s.all("enum"); len(enums) > 0 {
		return m.pick(enums, turn)
	}
	types := s.types()
	err := errImpossible
	for i := range types {
		var made any
		if made, err = m.ofType(types[(turn+i)%len(types)], s, at, turn/len(types)); err == nil || errors.Is(err, errTooLarge) {
			return made, err
		}
	}
	return nil, err
}

// pick chooses from the shortest enum, and leaves null for last.
func (m *maker) pick(enums []any, turn int) (any, error) {
	values := as[[]any](slices.MinFunc(enums, func(a, b any) int { return len(as[[]any](a)) - len(as[[]any](b)) }))
	if len(values) == 0 {
		return nil, errImpossible
	}
	if values[0] == nil {
		turn++
	}
	picked := values[turn%len(values)]
	return picked, m.spend(size(picked))
}

func (m *maker) ofType(name string, s parts, at place, turn int) (any, error) {
	switch name {
	case "object":
		return m.object(s, at, turn)
	case "array":
		return m.array(s, at, turn)
	case "string":
		return m.text(s, at.name, turn)
	case "integer", "number":
		if err := m.spend(20 * len(s)); err != nil {
			return nil, err
		}
		return number(s, name == "integer", turn)
	case "boolean":
		return turn%2 == 1, nil
	}
	return nil, nil
}

// size is about the length of a value as JSON.
func size(value any) int {
	total := 1 + len(as[string](value)) + len(as[json.Number](value))
	for _, item := range as[[]any](value) {
		total += size(item)
	}
	for name, member := range as[object](value) {
		total += len(name) + size(member)
	}
	return total
}

// as returns a value if it has the type, and the zero value otherwise.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}
