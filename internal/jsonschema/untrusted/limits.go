package untrusted

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxDepth      = 200
	maxSubschemas = 20_000  // counted as objects and booleans
	maxDigits     = 1_000   // of a number, and the size of its exponent
	maxSteps      = 500_000 // of one validation
	maxTime       = 5 * time.Second
	maxMatchTime  = time.Second
)

// measure refuses JSON that the library would crawl or panic on.
func measure(root any, maxObjects int) error {
	objects := 0
	var visit func(value any, depth int) error
	visit = func(value any, depth int) error {
		var children []any
		switch value := value.(type) {
		case json.Number:
			return measureNumber(string(value))
		case bool:
			objects++
		case map[string]any:
			objects++
			children = slices.Collect(maps.Values(value))
		case []any:
			children = value
		}
		if depth > maxDepth {
			return overLimit("it nests deeper than %d levels", maxDepth)
		}
		if objects > maxObjects {
			return overLimit("it holds more than %d objects", maxObjects)
		}
		for _, child := range children {
			if err := visit(child, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(root, 0)
}

func measureNumber(number string) error {
	digits, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	power, _ := strconv.Atoi(exponent) // 0 if there is none, and the nearest int if it overflows
	if len(digits) > maxDigits || power > maxDigits || power < -maxDigits {
		return overLimit("it holds a number of more than %d digits", maxDigits)
	}
	return nil
}

// stop is the panic that ends a validation: the library's hooks have no other way to.
type stop struct{ error }

// budget is what one validation may still spend.
type budget struct {
	steps    int
	deadline time.Time
	// overrun stays set once a validation has run out of time, so that a slow schema is paid for once.
	overrun error
	// formats are asserted beside the charge.
	formats Formats
}

func (b *budget) renew() {
	if b.overrun != nil {
		panic(stop{b.overrun})
	}
	b.steps, b.deadline = maxSteps, time.Now().Add(maxTime)
}

func (b *budget) spend(steps int) {
	if b.steps -= steps; b.steps < 0 {
		panic(stop{overLimit("it takes more than %d steps", maxSteps)})
	}
	if time.Now().After(b.deadline) {
		b.giveUp(overLimit("it takes longer than %s", maxTime))
	}
}

func (b *budget) giveUp(err error) {
	b.overrun = err
	panic(stop{err})
}

// meter charges the budget whenever a subschema is applied. The charge takes the place of the
// subschema's format, the one hook that runs before references are followed.
func (b *budget) meter(pending []*jsonschema.Schema) {
	seen := map[*jsonschema.Schema]bool{nil: true}
	for ; len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		if seen[s] {
			continue
		}
		seen[s] = true
		pending = append(pending, applied(s)...)
		if s.Enum != nil {
			// An enum is searched before the hook runs; this puts it after.
			s.AllOf, s.Enum = append(s.AllOf, &jsonschema.Schema{Enum: s.Enum}), nil
		}
		branches := len(s.AllOf) + len(s.AnyOf) + len(s.OneOf)
		format := cmp.Or(s.Format, &jsonschema.Format{}).Name
		s.Format = &jsonschema.Format{Name: format, Validate: func(value any) error {
			members, _ := value.(map[string]any)
			items, _ := value.([]any)
			b.spend(1 + branches + len(members) + len(items))
			if test := b.formats[format]; test != nil {
				return test(value)
			}
			return nil
		}}
	}
}

// applied lists the subschemas that a compiled schema may apply. Some are nil.
func applied(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*jsonschema.Schema{
		s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else, s.PropertyNames,
		s.UnevaluatedProperties, s.Contains, s.Items2020, s.UnevaluatedItems,
	})
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	all = slices.AppendSeq(all, maps.Values(s.PatternProperties))
	all = slices.AppendSeq(all, maps.Values(s.DependentSchemas))
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	for _, held := range slices.AppendSeq([]any{s.AdditionalProperties, s.Items, s.AdditionalItems}, maps.Values(s.Dependencies)) {
		switch held := held.(type) {
		case *jsonschema.Schema:
			all = append(all, held)
		case []*jsonschema.Schema:
			all = append(all, held...)
		}
	}
	return all
}

// dynamicTargets finds the subschemas that only a $dynamicRef may lead to, wherever they stand.
func dynamicTargets(compiler *jsonschema.Compiler, schema any) (targets []*jsonschema.Schema) {
	var visit func(value any, path []string)
	visit = func(value any, path []string) {
		switch value := value.(type) {
		case []any:
			for i, item := range value {
				visit(item, append(path, strconv.Itoa(i)))
			}
		case map[string]any:
			if _, anchored := value["$dynamicAnchor"].(string); anchored {
				if target, err := compiler.Compile(location + "#" + url.PathEscape(Pointer(path))); err == nil {
					targets = append(targets, target)
				}
			}
			for key, member := range value {
				visit(member, append(path, key))
			}
		}
	}
	visit(schema, nil)
	return targets
}
