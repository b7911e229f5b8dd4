package untrusted

import (
	"net/url"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxDefaults bounds those that are tried in one schema.
const maxDefaults = 200

// BadDefaults holds each default against the subschema that it stands in. It returns how many it tried,
// and those that do not fit, with paths into the schema. The error wraps ErrCannotJudge.
func BadDefaults(schema any) (tried int, bad []Violation, err error) {
	defer survive(&err)
	var paths [][]string
	var values []any
	for path, sub := range Subschemas(schema) {
		// OpenAPI's nullable is no keyword of JSON Schema, but its meaning is plain.
		if value, has := sub["default"]; has && (value != nil || sub["nullable"] != true) && len(paths) < maxDefaults {
			paths, values = append(paths, slices.Clone(path)), append(values, value)
		}
	}
	if len(paths) == 0 {
		return 0, nil, nil
	}
	if err := measure(schema, maxSubschemas); err != nil {
		return 0, nil, err
	}
	s := &Schema{}
	compiler := newCompiler(jsonschema.Draft2020, &s.budget)
	if _, err := compile(compiler, schema, ""); err != nil {
		return 0, nil, unjudged(err)
	}
	subschemas := make([]*jsonschema.Schema, len(paths))
	for i, path := range paths {
		if subschemas[i], err = compiler.Compile(location + "#" + url.PathEscape(Pointer(path))); err != nil {
			return 0, nil, unjudged(err)
		}
	}
	s.budget.meter(append(dynamicTargets(compiler, schema), subschemas...))
	for i, path := range paths {
		s.compiled = subschemas[i]
		broken, err := s.Validate(values[i])
		if err != nil {
			return i, bad, err
		}
		if len(broken) > 0 {
			bad = append(bad, Violation{append(path, "default"), broken[0].Error()})
		}
	}
	return len(paths), bad, nil
}
