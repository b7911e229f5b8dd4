package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/xeipuuv/gojsonschema"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

// The validator keeps about a kilobyte for each error, so it sees a long list in batches, each of bounded size.
const (
	batchItems    = 200
	maxValues     = 100_000
	maxViolations = 100_000
)

const (
	wantPrefix = "wanted: "
	// pathSeparator is not UTF-8, so no decoded key holds it.
	pathSeparator = "\xff"
)

// validator is a compiled entry. It is safe for concurrent use.
type validator struct {
	schema *gojsonschema.Schema
	reach  *reach
	// lastValid is the last long list that had no violation. Equal lists share their items, so a repeat is known by its first.
	lastValid atomic.Pointer[weak.Pointer[any]]
}

var validators sync.Map // from entry to func() (*validator, error)

// compiled compiles the entry when it is first used.
func (e entry) compiled(from files, cache *sync.Map) (*validator, error) {
	once, known := cache.Load(e)
	if !known {
		once, _ = cache.LoadOrStore(e, sync.OnceValues(func() (*validator, error) { return e.compile(from) }))
	}
	return once.(func() (*validator, error))()
}

func (e entry) compile(from files) (*validator, error) {
	registerFormats()
	var parts []any
	for _, part := range []reference{e.shared, e.own} {
		if part != "" {
			parts = append(parts, from.expand(part, e.revision))
		}
	}
	root := object{"allOf": parts}
	loader := gojsonschema.NewSchemaLoader()
	loader.Draft, loader.AutoDetect = gojsonschema.Draft7, false
	schema, err := loader.Compile(gojsonschema.NewGoLoader(root))
	if err != nil {
		return nil, fmt.Errorf("compiling %s for %s: %w", e.own, e.revision, err)
	}
	return &validator{schema: schema, reach: new(reach).add(root)}, nil
}

func (v *validator) validate(body object) ([]Violation, error) {
	key, list := v.longList(body)
	if list == nil {
		return v.validateWhole(body)
	}
	body = maps.Clone(body)
	body[key] = []any{}
	all, err := v.validateWhole(body)
	if last := v.lastValid.Load(); last != nil && last.Value() == &list[0] {
		return all, err
	}
	for start := 0; start < len(list) && err == nil && len(all) < maxViolations; start += batchItems {
		var found []Violation
		found, err = v.validateWhole(object{key: list[start:min(start+batchItems, len(list))]})
		for _, violation := range found {
			if path := violation.Path; len(path) > 1 && path[0] == key {
				index, _ := strconv.Atoi(path[1]) // the step into an array
				path[1] = strconv.Itoa(start + index)
				all = append(all, violation)
			}
		}
	}
	if len(all) == 0 && err == nil {
		v.lastValid.Store(new(weak.Make(&list[0])))
	}
	slices.SortStableFunc(all, byPath)
	return all, err
}

// longList finds a member that the schema takes for a list, and that is longer than one batch.
func (v *validator) longList(body object) (string, []any) {
	for _, key := range slices.Sorted(maps.Keys(v.reach.members)) {
		if list, _ := body[key].([]any); len(list) > batchItems && v.reach.members[key].items != nil {
			return key, list
		}
	}
	return "", nil
}

func (v *validator) validateWhole(body any) ([]Violation, error) {
	budget := maxValues
	reached := v.reach.copy(body, &budget)
	if budget < 0 {
		return nil, ErrTooLarge
	}
	result, err := v.schema.Validate(gojsonschema.NewRawLoader(reached))
	if err != nil {
		return nil, err
	}
	var violations []Violation
	for _, failure := range result.Errors() {
		if violation, isCause := explain(failure); isCause {
			violations = append(violations, violation)
		}
	}
	slices.SortStableFunc(violations, byPath)
	// What is wrong with a value is said once, and not again for what lies inside it.
	var causes []Violation
	for _, violation := range violations {
		if len(causes) == 0 || !isWithin(violation.Path, causes[len(causes)-1].Path) {
			causes = append(causes, violation)
		}
	}
	return causes, nil
}

func isWithin(path, outer []string) bool {
	return len(path) >= len(outer) && slices.Equal(path[:len(outer)], outer)
}

// byPath puts shorter steps first, which sorts indexes by their value.
func byPath(a, b Violation) int {
	return slices.CompareFunc(a.Path, b.Path, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
}

var typeNames = map[string]string{
	"object": "an object", "array": "an array", "string": "a string", "number": "a number",
	"integer": "an integer", "boolean": "a boolean", "null": "null",
}

// explain puts an error in plain words. It returns false for one that only wraps others.
func explain(failure gojsonschema.ResultError) (Violation, bool) {
	v := Violation{Path: strings.Split(failure.Context().String(pathSeparator), pathSeparator)[1:]}
	detail := func(name string) string { return fmt.Sprint(failure.Details()[name]) }
	switch failure.(type) {
	case *gojsonschema.NumberAllOfError, *gojsonschema.ConditionThenError, *gojsonschema.ConditionElseError:
		return v, false
	case *gojsonschema.RequiredError:
		v.Path = append(v.Path, detail("property"))
	case *gojsonschema.InvalidTypeError:
		var names []string
		for name := range strings.SplitSeq(strings.Trim(detail("expected"), "[]"), ",") {
			names = append(names, typeNames[name])
		}
		v.Want = text.List(names, "or")
	case *gojsonschema.EnumError:
		v.Want = text.List(strings.Split(detail("allowed"), ", "), "or")
	case *gojsonschema.ConstError:
		v.Want = detail("allowed")
		if words, isWorded := strings.CutPrefix(strings.Trim(v.Want, `"`), wantPrefix); isWorded {
			v.Want = words
		}
	case *gojsonschema.NumberGTEError:
		v.Want = "at least " + detail("min")
	case *gojsonschema.NumberLTEError:
		v.Want = "at most " + detail("max")
	case *gojsonschema.ArrayMaxItemsError:
		v.Want = "at most " + detail("max") + " items"
	case *gojsonschema.DoesNotMatchFormatError:
		v.Want = formats[strings.TrimPrefix(detail("format"), formatPrefix)].want
	default:
		panic("an error of an unexpected kind: " + failure.Type())
	}
	return v, true
}
