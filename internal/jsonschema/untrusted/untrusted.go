// Package untrusted compiles and applies JSON Schemas that a server or a user supplies.
// It never loads a reference from a file or the network, asserts no format unless asked to, and bounds its work.
package untrusted

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// ErrCannotJudge wraps a failure that is no fault of the schema or the value: an unknown dialect, an
// external reference, or a limit of ours.
var ErrCannotJudge = errors.New("cannot be judged")

// ErrLimit is the [ErrCannotJudge] that a limit of ours causes.
var ErrLimit = fmt.Errorf("%w within our limits", ErrCannotJudge)

func overLimit(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrLimit, fmt.Sprintf(format, args...))
}

func cannotJudge(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCannotJudge, fmt.Sprintf(format, args...))
}

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema

	mu     sync.Mutex
	budget budget
}

// location is the address that a schema is compiled under.
const location = "mem:///schema.json"

// Compile reads a schema, given as decoded JSON with json.Number. Its dialect defaults to 2020-12.
// The error is a Violation, with a path into the schema, or wraps ErrCannotJudge.
func Compile(schema any) (*Schema, error) { return CompileWithFormats(schema, nil) }

// Formats holds the test of each format to assert. A test is given values of every type.
type Formats map[string]func(value any) error

// CompileWithFormats is [Compile] for a schema that also asserts these formats.
func CompileWithFormats(schema any, formats Formats) (_ *Schema, err error) {
	defer survive(&err)
	if err := measure(schema, maxSubschemas); err != nil {
		return nil, err
	}
	s := &Schema{budget: budget{formats: formats}}
	compiler := newCompiler(jsonschema.Draft2020, &s.budget)
	if formats != nil {
		// The budget applies them. The library only has to keep their names.
		compiler.AssertFormat()
		for name := range formats {
			compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(any) error { return nil }})
		}
	}
	if s.compiled, err = compile(compiler, schema, ""); err != nil {
		if invalid := Check(schema); invalid != nil {
			return nil, invalid
		}
		if dangling := Dangling(schema); len(dangling) > 0 {
			return nil, dangling[0]
		}
		return nil, unjudged(err)
	}
	s.budget.meter(append(dynamicTargets(compiler, schema), s.compiled))
	return s, nil
}

// Validate returns how a value, given as decoded JSON with json.Number, breaks the schema: the first
// few ways, in the order of their paths. The error wraps ErrCannotJudge.
func (s *Schema) Validate(value any) (_ []Violation, err error) {
	defer survive(&err)
	if err := measure(value, maxSteps); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.budget.renew()
	var failure *jsonschema.ValidationError
	if !errors.As(s.compiled.Validate(value), &failure) {
		return nil, nil
	}
	return violations(causes(failure, func(*jsonschema.ValidationError) bool { return false }))
}

// Check holds a schema against the meta-schema of its dialect, which defaults to 2020-12. Its patterns
// and references are left to CheckPattern and Dangling. The error is a Violation, or wraps ErrCannotJudge.
func Check(schema any) error { return check(schema, jsonschema.Draft2020) }

// CheckAnyDialect is Check where there is no default: a schema that names no dialect may be in any.
func CheckAnyDialect(schema any) error {
	err := Check(schema)
	if errors.As(err, &Violation{}) && (check(schema, jsonschema.Draft7) == nil || check(schema, jsonschema.Draft4) == nil) {
		return nil
	}
	return err
}

func check(schema any, fallback *jsonschema.Draft) (err error) {
	defer survive(&err)
	if err := measure(schema, maxSubschemas); err != nil {
		return err
	}
	// The library applies the meta-schema first, and compiles nothing for an anchor that it cannot find.
	_, err = compile(newCompiler(fallback, nil), schema, "#no%20anchor")
	var invalid *jsonschema.SchemaValidationError
	var failure *jsonschema.ValidationError
	if errors.As(err, &invalid) && errors.As(invalid.Err, &failure) {
		found, err := violations(causes(failure, isOnlyRecommended))
		if len(found) > 0 {
			return found[0]
		}
		return err
	}
	if err == nil || errors.As(err, new(*jsonschema.AnchorNotFoundError)) {
		return nil
	}
	return unjudged(err)
}

// newCompiler is cheap: the library compiles the meta-schemas once, and all compilers share them.
func newCompiler(fallback *jsonschema.Draft, b *budget) *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(fallback)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) { return &pattern{source: source, budget: b}, nil })
	return compiler
}

func compile(compiler *jsonschema.Compiler, schema any, fragment string) (*jsonschema.Schema, error) {
	if err := compiler.AddResource(location, schema); err != nil {
		return nil, err
	}
	return compiler.Compile(location + fragment)
}

func unjudged(err error) error {
	var unloaded *jsonschema.LoadURLError
	if errors.As(err, &unloaded) {
		return cannotJudge("it rests on %s, which is never fetched", brief(strings.TrimPrefix(unloaded.URL, "mem:///")))
	}
	return cannotJudge("%s", brief(strings.ReplaceAll(err.Error(), location, "")))
}

// survive turns a panic into an error: our own, which stops a validation, or the library's.
func survive(err *error) {
	switch cause := recover().(type) {
	case nil:
	case stop:
		*err = cause.error
	default:
		*err = cannotJudge("the validator failed: %v", cause)
	}
}
