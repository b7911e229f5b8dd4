package compare

import (
	"maps"
	"math"
	"slices"
)

// jsonType is the type of a value. An integer is a number with a step of 1.
type jsonType string

const (
	stringType  jsonType = "string"
	numberType  jsonType = "number"
	booleanType jsonType = "boolean"
	arrayType   jsonType = "array"
	objectType  jsonType = "object"
	nullType    jsonType = "null"
)

var jsonTypes = []jsonType{stringType, numberType, booleanType, arrayType, objectType, nullType}

const unlimited = math.MaxInt

// shape is a set of values of one type. It is not changed once it is made.
type shape struct {
	of jsonType
	// values holds the only scalars that are allowed, by their canonical text. It is nil where there is no such list.
	values map[string]any

	numbers
	// least and most bound the length of a string, or the size of an array or object.
	least, most       int
	patterns, formats []string
	unique            bool
	required          []string
	// isRecord is set for an object that lists its members, even if they are none, and says nothing of others.
	isRecord bool
	// parts are the schemas that describe its members or items, and names those of propertyNames.
	parts, names conjunction

	conditions []condition
	choices    []choice
}

// condition is a keyword that has no place in a shape, such as not. Two are only ever found to be the same or not.
type condition struct {
	keyword string
	in      *node
}

// choice says that a shape comes from one branch of a oneOf, and so excludes the values of the others.
type choice struct{ in, branch *node }

func anyOfType(t jsonType) *shape {
	s := &shape{of: t, most: unlimited}
	switch t {
	case nullType:
		s.values = map[string]any{"null": nil}
	case booleanType:
		s.values = map[string]any{"false": false, "true": true}
	default:
	}
	return s
}

func anything() []*shape {
	shapes := make([]*shape, len(jsonTypes))
	for i, t := range jsonTypes {
		shapes[i] = anyOfType(t)
	}
	return shapes
}

// isWhole reports whether the shape takes every value of its type.
func (s *shape) isWhole() bool {
	return len(s.values) == len(anyOfType(s.of).values) && s.numbers == numbers{} && s.least == 0 && s.most == unlimited && !s.unique &&
		len(s.patterns)+len(s.formats)+len(s.required)+len(s.parts)+len(s.names)+len(s.conditions)+len(s.choices) == 0
}

func isAnything(shapes []*shape) bool {
	return !slices.ContainsFunc(jsonTypes, func(t jsonType) bool {
		return !slices.ContainsFunc(shapes, func(s *shape) bool { return s.of == t && s.isWhole() })
	})
}

// intersect returns the values that both unions have.
func (c *comparer) intersect(a, b []*shape) (both []*shape) {
	for _, x := range a {
		c.spend(len(b))
		for _, y := range b {
			if x.of != y.of {
				continue
			}
			c.spend(min(len(x.values), len(y.values)) + len(x.required) + len(y.required))
			s := x.and(y)
			if s.values != nil {
				admitted := maps.Clone(s.values)
				maps.DeleteFunc(admitted, func(key string, value any) bool { return !c.admits(s, key, value) })
				s.values = admitted
			}
			if !s.isEmpty() {
				both = append(both, s)
			}
		}
		if len(both) > maxShapes {
			panic(tooLarge)
		}
	}
	return both
}

func (s *shape) and(other *shape) *shape {
	both := &shape{
		of: s.of, values: s.values, numbers: s.numbers.and(other.numbers),
		least: max(s.least, other.least), most: min(s.most, other.most), unique: s.unique || other.unique, isRecord: s.isRecord || other.isRecord,
		patterns: union(s.patterns, other.patterns), formats: union(s.formats, other.formats), required: union(s.required, other.required),
		parts: s.parts.and(other.parts), names: s.names.and(other.names),
		conditions: slices.Concat(s.conditions, other.conditions), choices: slices.Concat(s.choices, other.choices),
	}
	if s.values == nil {
		both.values = other.values
	} else if other.values != nil {
		few, many := s.values, other.values
		if len(few) > len(many) {
			few, many = many, few
		}
		both.values = maps.Clone(few)
		maps.DeleteFunc(both.values, func(key string, _ any) bool { return !hasKey(many, key) })
	}
	return both
}

func (s *shape) isEmpty() bool {
	return (s.values != nil && len(s.values) == 0) || max(s.least, len(s.required)) > s.most || s.numbers.isEmpty()
}

func union(a, b []string) []string {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

func hasKey[V any](m map[string]V, key string) bool {
	_, found := m[key]
	return found
}

func contains(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
