package explore

import (
	"encoding/json"
	"maps"
	"slices"
)

// input says how a call differs from the smallest one: which fields it gives, and with what.
// A nil source stands for the field's usual value. Values are made anew for each call, so that things do not collide.
type input map[*field]source

// source makes the value of a field. It returns unavailable if it has none.
type source func(*drawing) any

type unavailable struct{}

// use is a value from the memory, in the type that its field takes.
type use struct {
	known *known
	data  any
}

func literal(value any) source { return func(*drawing) any { return value } }

func (in input) with(other input) input {
	joined := maps.Clone(in)
	maps.Copy(joined, other)
	return joined
}

// drawing makes the arguments of one call.
type drawing struct {
	op    *Operation
	input input
	// serial makes what is made up differ from call to call.
	serial int
	// item is the index within the nearest array.
	item int
	// prefer holds the things to use where they fit.
	prefer []*known
	when   moment

	given   map[*field]bool // the fields of the input, and those above them
	uses    []*known
	madeUp  []madeUp
	values  map[*field]any
	guessed bool // some value is neither the server's nor the user's
	failed  bool
}

// madeUp is a text that no earlier call has held.
type madeUp struct {
	field *field
	value any
}

// draw returns the arguments with each remembered value as a [use], or nil.
func (d *drawing) draw() any {
	d.given, d.values = map[*field]bool{}, map[*field]any{}
	for _, f := range d.op.fields {
		given, found := d.input[f]
		for above := f; found && above != nil; above = above.parent {
			d.given[above] = true
		}
		if found && f.clock != nil && given != nil {
			given(d) // it may set the moment for all fields
		}
	}
	// A length takes both ends of a range, though they may be optional.
	for _, f := range d.op.fields {
		if d.when.length != 0 && f.clock != nil && f.depth == 1 {
			d.given[f] = true
		}
	}
	d.uses, d.madeUp = nil, nil
	if len(d.op.roots) == 0 {
		return nil
	}
	if tree := d.value(d.form(d.op.roots)); !d.failed {
		return tree
	}
	return nil
}

// form picks the one that the input gives, or else the first.
func (d *drawing) form(forms []*field) *field {
	for _, f := range slices.Backward(forms) {
		if d.given[f] {
			return f
		}
	}
	return forms[0]
}

func (d *drawing) value(f *field) (value any) {
	if given := d.input[f]; given != nil {
		value = given(d)
	} else {
		value = d.usual(f)
	}
	if _, lacks := value.(unavailable); lacks {
		d.failed = true
	}
	d.values[f] = value
	return value
}

func (d *drawing) usual(f *field) any {
	switch {
	case f.members == nil:
		// Where the chosen candidate has run out, as after a deletion, the next stands in.
		for i := range f.candidates {
			value := f.candidates[(f.choice+i)%len(f.candidates)](d)
			if _, lacks := value.(unavailable); !lacks {
				return value
			}
		}
		return unavailable{}
	case f.Type == "array":
		least, most := f.Lengths()
		if most == 0 {
			return []any{}
		}
		return d.items(f, max(least, 1))
	}
	object := Object{}
	for _, forms := range f.members {
		if member := d.form(forms); member.required || d.given[member] {
			object[member.name] = d.value(member)
		}
	}
	return object
}

const maxItems = 200

func (d *drawing) items(f *field, count int) any {
	if count > maxItems || len(d.uses)+len(d.madeUp) > 10*maxItems || (count > 1 && d.item > 1) {
		return unavailable{}
	}
	outer, items := d.item, make([]any, count)
	for i := range items {
		d.item = outer + i
		items[i] = d.value(d.form(f.members[0]))
	}
	d.item = outer
	return items
}

// take notes that the arguments hold a remembered value.
func (d *drawing) take(f *field, k *known) any {
	data, fits := f.fit(k.data)
	if !fits {
		return unavailable{}
	}
	d.uses = append(d.uses, k)
	return use{k, data}
}

// fit converts between a number and its digits, as the field wants.
func (f *field) fit(value any) (_ any, fits bool) {
	switch v := value.(type) {
	case json.Number:
		if f.Type == "string" {
			value = v.String()
		}
	case string:
		if f.isNumber() && json.Valid([]byte(v)) {
			value = json.Number(v)
		}
	}
	return value, f.Allows(value)
}

// resolve replaces each [use] in drawn arguments.
func resolve(tree any, replace func(use) any) any {
	switch tree := tree.(type) {
	case use:
		return replace(tree)
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = resolve(item, replace)
		}
		return items
	case Object:
		object := Object{}
		for _, name := range slices.Sorted(maps.Keys(tree)) {
			object[name] = resolve(tree[name], replace)
		}
		return object
	}
	return tree
}

func plain(u use) any { return u.data }

// arguments draws them, and returns nil unless they are valid.
func (d *drawing) arguments() (tree any, arguments Object) {
	tree = d.draw()
	if arguments, _ = resolve(tree, plain).(Object); arguments == nil {
		return nil, nil
	}
	if broken, err := d.op.schema.Validate(arguments); err != nil || len(broken) > 0 {
		return nil, nil
	}
	return tree, arguments
}
