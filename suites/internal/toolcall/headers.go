package toolcall

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/paramheader"
	"github.com/mcp-conform/mcp-conform/spec"
)

// HeaderParams returns the parameters that the tool mirrors into headers.
func (t Call) HeaderParams() []paramheader.Param { return paramheader.Params(t.Definition) }

// WithHeaderParams fills in the optional arguments that are mirrored, and reports whether the call then has any.
func (t Call) WithHeaderParams() (_ Call, mirrors bool) {
	var paths [][]string
	for _, param := range t.HeaderParams() {
		paths = append(paths, param.Path)
	}
	if len(paths) > 0 && !t.Given {
		if arguments, err := t.Operation().FirstArguments(t.catalog.nouns, t.catalog.saved, paths...); err == nil { // or else the required ones may do
			t.Arguments = arguments
		}
	}
	return t, len(t.PresentHeaderParams()) > 0
}

// PresentHeaderParams returns those of [Call.HeaderParams] that the call has an argument for.
func (t Call) PresentHeaderParams() []paramheader.Param {
	return slices.DeleteFunc(t.HeaderParams(), func(p paramheader.Param) bool {
		_, present := paramheader.Text(p.In(t.Arguments))
		return !present
	})
}

// Accented puts a character beyond ASCII into a mirrored string. Where none allows it, it returns the first parameter and the call as it is.
func (t Call) Accented(params []paramheader.Param) (_ paramheader.Param, _ Call, changed bool) {
	for _, p := range params[:min(len(params), 20)] {
		// An address is left alone, so that it stays a reserved one.
		if plain, isString := p.In(t.Arguments).(string); isString && !strings.ContainsAny(plain, ".:") && spec.HeaderValue(plain) == plain {
			variant := t.With(p.Path, plain+"é")
			if valid, _ := variant.Validity(); valid {
				return p, variant, true
			}
		}
	}
	return params[0], t, false
}
