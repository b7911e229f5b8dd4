package untrusted

import (
	"cmp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

const maxViolations = 50

// Violation is one way in which a value breaks a schema, or a schema breaks its dialect.
type Violation struct {
	Path    []string // keys and indexes, from the value's root
	Problem string
}

func (v Violation) Error() string {
	if len(v.Path) == 0 {
		return v.Problem
	}
	return "at " + brief(Pointer(v.Path)) + ": " + v.Problem
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer writes a path as a JSON Pointer.
func Pointer(path []string) string {
	var out strings.Builder
	for _, key := range path {
		out.WriteString("/" + pointerEscapes.Replace(key))
	}
	return out.String()
}

func brief(s string) string { return text.Clip(s, 300) }

type failure = jsonschema.ValidationError

// causes reduces a tree of failures to those that name a fault and are not excused.
func causes(f *failure, excused func(*failure) bool) []*failure {
	switch f.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return unionCauses(f, excused)
	case *kind.Schema, *kind.Group, *kind.AllOf, *kind.Reference:
		var all []*failure
		for _, cause := range f.Causes {
			all = append(all, causes(cause, excused)...)
		}
		return all
	}
	if excused(f) {
		return nil
	}
	return []*failure{f}
}

// unionCauses follows the one branch that is meant for a value of this type. Otherwise the union is the cause.
func unionCauses(union *failure, excused func(*failure) bool) []*failure {
	var meant [][]*failure
	for _, branch := range union.Causes {
		found := causes(branch, excused)
		if len(found) == 0 {
			return nil
		}
		switch found[0].ErrorKind.(type) {
		case *kind.RefCycle:
			return found
		case *kind.Type:
			if len(found[0].InstanceLocation) == len(union.InstanceLocation) {
				continue
			}
		}
		meant = append(meant, found)
	}
	if len(meant) == 1 {
		return meant[0]
	}
	return []*failure{union}
}

// isOnlyRecommended excuses what the library's meta-schemas demand and JSON Schema's text does not:
// formats, and an enum that is neither empty nor repetitive.
func isOnlyRecommended(f *failure) bool {
	switch f.ErrorKind.(type) {
	case *kind.Format:
		return true
	case *kind.MinItems, *kind.UniqueItems:
		return strings.HasSuffix(f.SchemaURL, "/properties/enum")
	}
	return false
}

func violations(found []*failure) ([]Violation, error) {
	for _, f := range found {
		switch f.ErrorKind.(type) {
		case *kind.RefCycle:
			return nil, cannotJudge("its references lead round in a circle")
		case *kind.InvalidJsonValue:
			return nil, cannotJudge("the value at %q is not decoded JSON", Pointer(f.InstanceLocation))
		}
	}
	slices.SortStableFunc(found, func(a, b *failure) int {
		return cmp.Or(slices.Compare(a.InstanceLocation, b.InstanceLocation), cmp.Compare(a.SchemaURL, b.SchemaURL))
	})
	var all []Violation
	for _, f := range found[:min(len(found), maxViolations)] {
		all = append(all, Violation{f.InstanceLocation, problem(f)})
	}
	return all, nil
}

func problem(f *failure) string {
	switch k := f.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
	case *kind.AnyOf:
		return "matches no branch of anyOf"
	}
	return brief(f.ErrorKind.LocalizedString(message.NewPrinter(language.English)))
}
