package generate

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"unicode/utf8"
)

// maxBranches bounds the ways of deciding the unions at one place.
const maxBranches = 12

// Node is one form that a value may take: a single type, with references followed and unions decided.
// It says what is likely to be valid. Only a validator can tell for sure.
type Node struct {
	// Type is one of JSON Schema's types.
	Type string

	maker    *maker
	parts    parts
	name     string
	patterns []*regexp.Regexp
}

// Member is a declared member of an object.
type Member struct {
	Name string
	// Required is also set for a member that defaults to a real address, and so must not be left out.
	Required bool
	Forms    []Node
}

// Forms takes a schema apart. All the nodes below it share one limit on their work.
func Forms(schema any) []Node {
	return (&maker{references: newReferences(schema)}).forms([]any{schema}, "")
}

func (m *maker) forms(schemas []any, name string) (forms []Node) {
	for choice, choices := 0, 1; choice < min(choices, maxBranches); choice++ {
		f := flattening{maker: m, choice: choice, choices: 1}
		err := f.addAll(schemas, 0)
		choices = max(choices, f.choices)
		patterns, tooLong := m.patterns(f.parts)
		if cmp.Or(err, tooLong) != nil || slices.ContainsFunc(f.parts.all("enum"), func(values any) bool { return len(as[[]any](values)) == 0 }) {
			continue
		}
		types := f.parts.types()
		if !f.parts.has("type") {
			types = types[:1]
		} else if slices.Contains(types, "number") {
			types = slices.DeleteFunc(types, func(name string) bool { return name == "integer" })
		}
		for _, kind := range types {
			forms = append(forms, Node{kind, m, f.parts, name, patterns})
		}
	}
	return forms
}

// Members lists those of an object, by name. A map has one whose name is made up.
func (n Node) Members() (members []Member) {
	required, s, err := n.maker.withDependents(slices.Concat(n.parts.required(), n.maker.addressDefaults(n.parts)), n.parts)
	if err != nil {
		return nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(required, s.declared()))))
	if names == nil && !slices.Contains(s.all("additionalProperties"), any(false)) && n.name != "" {
		name, _ := n.maker.memberName(s, nil, 0) // an empty name is a name too
		names = []string{name}
	}
	for _, name := range names {
		members = append(members, Member{name, slices.Contains(required, name), n.maker.forms(n.maker.ofMember(s, name), name)})
	}
	return members
}

// Items returns the forms of an array's items. It is empty for a tuple, whose items differ.
func (n Node) Items() []Node {
	if n.parts.has("prefixItems", "contains") || slices.ContainsFunc(n.parts.all("items"), func(items any) bool { return as[[]any](items) != nil }) {
		return nil
	}
	return n.maker.forms(n.parts.ofItem(0), n.name)
}

// Text returns the outermost value of a keyword such as description or format, or "".
func (n Node) Text(keyword string) string {
	return cmp.Or(texts(n.parts.all(keyword))...)
}

// Fixed lists the values of const or enum.
func (n Node) Fixed() []any {
	if fixed := n.parts.all("const"); len(fixed) > 0 {
		return fixed[:1]
	}
	if enums := n.parts.all("enum"); len(enums) > 0 {
		return as[[]any](enums[0])
	}
	return nil
}

// Suggested lists the default and the first examples, but for those that hold a real address.
func (n Node) Suggested() []any {
	return slices.DeleteFunc(n.parts.suggestions(), func(v any) bool { return v == nil || n.LeadsSomewhere(v) || n.maker.overridesBelow(n.parts, v) })
}

// IsAddress reports whether the format or the name asks for a URL, a host, or an e-mail or IP address.
func (n Node) IsAddress() bool { return n.Type == "string" && n.parts.addressKind(n.name) != noAddress }

// IsMailAddress is [Node.IsAddress] for e-mail alone.
func (n Node) IsMailAddress() bool { return n.parts.addressKind(n.name) == mailAddress }

// LeadsSomewhere reports whether a value at this place holds an address that may be real.
func (n Node) LeadsSomewhere(value any) bool {
	return leadsSomewhere(value, n.parts.addressKind(n.name))
}

// Lengths returns the bounds on the length of a string or an array. most is -1 where there is none.
func (n Node) Lengths() (least, most int) {
	if least, most = n.parts.span("minLength", "maxLength"); n.Type == "array" {
		least, most = n.parts.span("minItems", "maxItems")
	}
	if most > maxEffort {
		most = -1
	}
	return least, most
}

func (n Node) limits() (low, high limit) {
	return n.parts.limit("minimum", "exclusiveMinimum", 1), n.parts.limit("maximum", "exclusiveMaximum", -1)
}

// Bounds returns the allowed numbers at each end of the range, to a hundredth. An open end is "".
func (n Node) Bounds() (least, most json.Number) {
	step := cmp.Or(n.parts.step(n.Type == "integer"), big.NewRat(1, 100))
	low, high := n.limits()
	if first := low.steps(step, 1); first != nil {
		least = multiple(step, first)
	}
	if last := high.steps(step, -1); last != nil {
		most = multiple(step, last)
	}
	return least, most
}

// Allows holds a string or a number against the type, the lengths, the patterns and the bounds.
func (n Node) Allows(value any) bool {
	switch value := value.(type) {
	case string:
		least, most := n.Lengths()
		length := utf8.RuneCountInString(value)
		return n.Type == "string" && length >= least && (most < 0 || length <= most) &&
			!slices.ContainsFunc(n.patterns, func(p *regexp.Regexp) bool { return len(value)*len(p.String()) > 16*maxEffort || !p.MatchString(value) })
	case json.Number:
		number, step := exact(value), n.parts.step(n.Type == "integer")
		low, high := n.limits()
		return (n.Type == "integer" || n.Type == "number") && number != nil && low.admits(number, 1) && high.admits(number, -1) &&
			(step == nil || number.Quo(number, step).IsInt())
	}
	return false
}

// Draft makes up a value without the schema's suggestions, or returns nil. A serial above 0 gives a string of its own to each number.
func (n Node) Draft(serial int) any {
	m := &maker{references: n.maker.references, serial: serial}
	if n.Type != "string" {
		serial = 0
	}
	made, _ := m.ofType(n.Type, n.parts, place{name: n.name}, serial) // nil on an error
	return made
}
