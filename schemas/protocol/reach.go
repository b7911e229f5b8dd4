package protocol

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// reach is the part of a value that a schema can look at. The validator is given nothing else,
// so however deep or large a server's own data is, it costs nothing.
type reach struct {
	members       map[string]*reach
	others, items *reach
	// ofOthers holds the schemas behind others. In another branch of a union they may apply to any of the members too.
	ofOthers []object
}

// add extends the reach by that of an expanded schema.
func (r *reach) add(schema object) *reach {
	if r == nil {
		r = &reach{}
	}
	if r.members == nil {
		r.members = map[string]*reach{}
	}
	for keyword, value := range schema {
		switch keyword {
		case "properties":
			for name, member := range asObject(value) {
				r.member(name).add(asObject(member))
			}
		case "required":
			for _, name := range value.([]any) {
				r.member(name.(string))
			}
		case "additionalProperties":
			r.others, r.ofOthers = r.others.add(asObject(value)), append(r.ofOthers, asObject(value))
			for _, member := range r.members {
				member.add(asObject(value))
			}
		case "items":
			r.items = r.items.add(asObject(value))
		case "if", "then", "else":
			r.add(asObject(value))
		case "allOf":
			for _, part := range value.([]any) {
				r.add(asObject(part))
			}
		}
	}
	return r
}

func (r *reach) member(name string) *reach {
	if r.members[name] == nil {
		r.members[name] = new(reach)
		for _, schema := range r.ofOthers {
			r.members[name].add(schema)
		}
	}
	return r.members[name]
}

// copy returns what is in reach of a value, and takes the number of values from the budget. It stops once that is negative.
func (r *reach) copy(value any, budget *int) any {
	if *budget--; *budget < 0 {
		return nil
	}
	switch value := value.(type) {
	case object:
		reached := object{}
		for name, member := range value {
			if inner := r.members[name]; inner != nil {
				reached[name] = inner.copy(member, budget)
			} else if r.others != nil && *budget >= 0 {
				reached[name] = r.others.copy(member, budget)
			}
		}
		return reached
	case []any:
		reached := []any{}
		for i := 0; r.items != nil && i < len(value) && *budget >= 0; i++ {
			reached = append(reached, r.items.copy(value[i], budget))
		}
		return reached
	case json.Number:
		return tame(value)
	}
	return value
}

// tame brings a number into the range of a float, since the validator expands exponents in full.
func tame(number json.Number) json.Number {
	digits, _, hasExponent := strings.Cut(strings.ToLower(number.String()), "e")
	if !hasExponent && len(digits) < 40 {
		return number
	}
	nearest, _ := number.Float64() // out of range gives an infinity
	switch {
	case math.IsInf(nearest, 0):
		nearest = math.Copysign(math.MaxFloat64, nearest)
	case nearest == 0 && strings.ContainsAny(digits, "123456789"):
		nearest = math.Copysign(math.SmallestNonzeroFloat64, nearest)
	}
	return json.Number(strconv.FormatFloat(nearest, 'g', -1, 64))
}
