package generate

import (
	"errors"
	"maps"
	"regexp"
	"slices"
)

// object drafts the members that are required, or needed to keep a default address from being used.
func (m *maker) object(s parts, at place, turn int) (any, error) {
	names, s, err := m.withDependents(slices.Concat(s.required(), m.addressDefaults(s)), s)
	if err != nil {
		return nil, err
	}
	least, _ := s.span("minProperties", "maxProperties")
	made := object{}
	for _, name := range names {
		if made[name], err = m.value(m.ofMember(s, name), at.member(name)); err != nil {
			return nil, err
		}
	}
	if len(made) >= least && turn == 0 {
		return made, nil
	}
	// A later turn adds an optional member, which may be what tells one branch of a union from another.
	optional := slices.DeleteFunc(s.declared(), func(name string) bool { _, has := made[name]; return has })
	if len(optional) > 0 && turn > 0 {
		first := (turn - 1) % len(optional)
		optional = slices.Concat(optional[first:], optional[:first])
	}
	target := max(least, len(made)+min(turn%2, len(optional)))
	for i := 0; len(made) < target && i < len(optional)+2*least; i++ {
		name, err := m.memberName(s, optional, i)
		if err != nil {
			return nil, err
		}
		switch value, err := m.value(m.ofMember(s, name), at.member(name)); {
		case errors.Is(err, errTooLarge):
			return nil, err
		case err == nil:
			made[name] = value
		}
	}
	return made, nil
}

// memberName returns a declared name while they last, and then makes them up.
func (m *maker) memberName(s parts, declared []string, i int) (string, error) {
	if i < len(declared) {
		return declared[i], nil
	}
	f := flattening{maker: m, choices: 1}
	if err := f.addAll(s.all("propertyNames"), 0); err != nil {
		return "", err
	}
	for _, patterns := range s.all("patternProperties") {
		for _, pattern := range slices.Sorted(maps.Keys(as[object](patterns))) {
			f.parts = append(f.parts, object{"pattern": pattern})
		}
	}
	name, err := m.draft(append(f.parts, object{"type": "string"}), place{skip: i - len(declared)})
	return as[string](name), err
}

// withDependents adds the members and schemas that the presence of the named members calls for.
func (m *maker) withDependents(queue []string, s parts) (names []string, _ parts, _ error) {
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if err := m.spend(len(s)); err != nil {
			return nil, nil, err
		}
		if seen[name] {
			continue
		}
		seen[name], names = true, append(names, name)
		for _, dependents := range slices.Concat(s.all("dependentRequired"), s.all("dependentSchemas"), s.all("dependencies")) {
			dependent := as[object](dependents)[name]
			f := flattening{maker: m, choices: 1}
			if err := f.add(dependent, 0); err != nil {
				return nil, nil, err
			}
			more := append(texts(dependent), f.parts.required()...)
			queue, s = append(queue, more...), append(s, f.parts...)
			if err := m.spend(len(more)); err != nil {
				return nil, nil, err
			}
		}
	}
	return names, s, nil
}

// addressDefaults lists the members that default to a real address. Left out, they would send the server there.
func (m *maker) addressDefaults(s parts) []string {
	return slices.DeleteFunc(s.declared(), func(name string) bool {
		f := flattening{maker: m, choices: 1}
		if f.addAll(m.ofMember(s, name), 0) != nil || m.spend(size(f.parts.all("default"))/8) != nil {
			return true
		}
		return !slices.ContainsFunc(f.parts.all("default"), func(v any) bool { return leadsSomewhere(v, f.parts.addressKind(name)) })
	})
}

// overridesBelow reports whether a suggested object leaves out a member that defaults to a real address.
func (m *maker) overridesBelow(s parts, suggested any) bool {
	return slices.ContainsFunc(m.addressDefaults(s), func(name string) bool { return as[object](suggested)[name] == nil })
}

func (s parts) required() (names []string) {
	for _, list := range s.all("required") {
		names = append(names, texts(list)...)
	}
	return names
}

func (s parts) declared() (names []string) {
	for _, properties := range s.all("properties") {
		names = slices.AppendSeq(names, maps.Keys(as[object](properties)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ofMember returns the schemas that a member has to satisfy.
func (m *maker) ofMember(s parts, name string) (schemas []any) {
	for _, part := range s {
		if m.spend(1) != nil {
			return nil // the next step stops on it
		}
		before := len(schemas)
		if schema, declared := as[object](part["properties"])[name]; declared {
			schemas = append(schemas, schema)
		}
		patterns := as[object](part["patternProperties"])
		for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
			if m.spend(len(pattern)) != nil {
				return nil
			}
			if matches, _ := regexp.MatchString(pattern, name); matches { // validation catches what Go cannot read
				schemas = append(schemas, patterns[pattern])
			}
		}
		if rest, limited := part["additionalProperties"]; limited && len(schemas) == before {
			schemas = append(schemas, rest)
		}
	}
	return schemas
}

// array drafts a tuple in full, and else one item where the schema allows it.
func (m *maker) array(s parts, at place, turn int) (any, error) {
	least, most := s.span("minItems", "maxItems")
	contained, _ := s.span("minContains", "maxContains")
	if s.has("contains") {
		contained = max(contained, 1)
	}
	tuple := 0
	for _, part := range s {
		tuple = max(tuple, len(as[[]any](part["prefixItems"])), len(as[[]any](part["items"])))
	}
	length := min(max(least, tuple+contained, 1)+turn%3, most)
	if len(at.path) > 4 && !s.has("contains") {
		length = least // which ends a recursive schema
	}
	unique := slices.Contains(s.all("uniqueItems"), any(true))
	made := []any{}
	for i := range length {
		schemas, skip := s.ofItem(i), 0
		if i >= length-contained {
			schemas = append(schemas, s.all("contains")...)
		}
		if unique {
			skip = i
		}
		item, err := m.value(schemas, at.item(i, skip))
		switch {
		case err == nil:
			made = append(made, item)
		case i < least || errors.Is(err, errTooLarge):
			return nil, err
		default:
			return made, nil
		}
	}
	return made, nil
}

// ofItem returns the schemas that an item has to satisfy, in either dialect.
func (s parts) ofItem(i int) (schemas []any) {
	for _, part := range s {
		tuple, rest := as[[]any](part["prefixItems"]), part["items"]
		if older, isTuple := rest.([]any); isTuple {
			tuple, rest = older, part["additionalItems"]
		}
		if i < len(tuple) {
			rest = tuple[i]
		}
		schemas = append(schemas, rest)
	}
	return schemas
}

func texts(list any) (all []string) {
	for _, item := range as[[]any](list) {
		all = append(all, as[string](item))
	}
	return all
}
