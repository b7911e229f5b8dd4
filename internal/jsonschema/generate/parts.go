package generate

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// parts are the schemas that one value has to satisfy, with references followed and unions decided.
type parts []object

// all returns each part's value for a keyword.
func (s parts) all(keyword string) []any {
	var values []any
	for _, part := range s {
		if value, found := part[keyword]; found {
			values = append(values, value)
		}
	}
	return values
}

func (s parts) has(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return len(s.all(keyword)) > 0 })
}

func (s parts) suggestions() []any {
	values := s.all("default")
	for _, examples := range s.all("examples") {
		values = append(values, as[[]any](examples)[:min(len(as[[]any](examples)), 3)]...)
	}
	return values
}

// span returns the tightest of the counts that a pair of keywords, such as minItems and maxItems, sets.
func (s parts) span(lower, upper string) (least, most int) {
	most = maxEffort + 1
	count := func(value any) int {
		nearest, _ := as[json.Number](value).Float64() // out of range gives an infinity
		return int(min(nearest, maxEffort+1))
	}
	for _, value := range s.all(lower) {
		least = max(least, count(value))
	}
	for _, value := range s.all(upper) {
		most = min(most, count(value))
	}
	return least, most
}

// types lists what the value may be, the likeliest first.
func (s parts) types() []string {
	types := []string{"string", "integer", "number", "boolean", "object", "array", "null"}
	for _, declared := range s.all("type") {
		allowed := append(slices.Clip(as[[]any](declared)), as[string](declared))
		types = slices.DeleteFunc(types, func(name string) bool {
			return !slices.Contains(allowed, any(name)) && (name != "integer" || !slices.Contains(allowed, "number"))
		})
	}
	var implied string
	switch {
	case s.has("properties", "required"):
		implied = "object"
	case s.has("items", "prefixItems"):
		implied = "array"
	case s.has("minimum", "maximum", "multipleOf"):
		implied = "integer"
	}
	if i := slices.Index(types, implied); i > 0 {
		types[0], types[i] = types[i], types[0]
	}
	return types
}

// flattening gathers the parts of a schema, for one way of deciding its unions.
type flattening struct {
	*maker
	parts    parts
	followed []string // references
	choice   int      // a digit for each union, each in its own base
	choices  int      // the ways of deciding those met so far
}

func (f *flattening) addAll(schemas []any, depth int) error {
	if err := f.spend(1); err != nil {
		return err
	}
	for _, schema := range schemas {
		if err := f.add(schema, depth); err != nil {
			return err
		}
	}
	return nil
}

func (f *flattening) add(schema any, depth int) error {
	if err := f.spend(1); err != nil {
		return err
	}
	part, isObject := schema.(object)
	switch {
	case schema == any(false), depth > maxDepth:
		return errImpossible
	case !isObject:
		return nil
	}
	var more []any
	for _, keyword := range []string{"$ref", "$dynamicRef"} {
		if reference, found := part[keyword].(string); found {
			more, f.followed = append(more, f.follow(reference)), append(f.followed, reference)
		}
	}
	if len(more) > 0 && f.referenceStandsAlone {
		return f.addAll(more, depth+1)
	}
	f.parts = append(f.parts, part)
	more = append(more, as[[]any](part["allOf"])...)
	for _, keyword := range []string{"oneOf", "anyOf"} {
		more = append(more, f.decide(as[[]any](part[keyword])))
	}
	if condition, found := part["if"]; found {
		more = append(more, f.decide([]any{nil, object{"allOf": []any{condition, part["then"]}}, part["then"], part["else"]}))
	}
	return f.addAll(more, depth+1)
}

// decide picks a branch. One that only allows null comes last, since it exercises least.
func (f *flattening) decide(branches []any) any {
	if len(branches) == 0 {
		return nil
	}
	i := f.choice % len(branches)
	f.choice, f.choices = f.choice/len(branches), min(f.choices*len(branches), maxDrafts)
	if as[string](as[object](branches[0])["type"]) == "null" {
		i = (i + 1) % len(branches)
	}
	return branches[i]
}

// references finds what a schema's references point at, within that schema.
type references struct {
	named map[string]any // by $id, and by "#" and anchor
	// referenceStandsAlone is set for the older dialects, which ignore what stands beside $ref.
	referenceStandsAlone bool
}

func newReferences(root any) references {
	r := references{map[string]any{}, strings.Contains(as[string](as[object](root)["$schema"]), "/draft-0")}
	r.index(root)
	r.named[""] = root
	return r
}

func (r references) index(value any) {
	for _, item := range as[[]any](value) {
		r.index(item)
	}
	members := as[object](value)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		switch label, isText := members[name].(string); {
		case !isText:
			r.index(members[name])
		case name == "$id":
			r.named[label] = value
		case name == "$anchor", name == "$dynamicAnchor":
			r.named["#"+label] = value
		}
	}
}

// follow returns nil, which allows anything, for what it cannot find. Validation has the last word.
func (r references) follow(reference string) any {
	base, fragment, _ := strings.Cut(reference, "#")
	if fragment != "" && fragment[0] != '/' {
		return r.named["#"+fragment]
	}
	target := r.named[base]
	pointer, _ := url.PathUnescape(fragment) // the schema has compiled, so its references are well-formed
	for _, token := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(as[[]any](target)) {
			target = as[[]any](target)[i]
		} else {
			target = as[object](target)[strings.NewReplacer("~1", "/", "~0", "~").Replace(token)]
		}
	}
	return target
}
