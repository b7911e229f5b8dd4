// Package paramheader finds the arguments of a tool call that a client copies into Mcp-Param headers.
package paramheader

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

const maxDepth = 32

// Param is a parameter that a tool's definition marks with x-mcp-header.
type Param struct {
	Header string
	Path   []string
	Schema transcript.Value
}

// Params lists those of a tool. It leaves out a name that no header can have, which is a fault of the definition.
func Params(tool transcript.Value) (params []Param) {
	var walk func(schema transcript.Value, path []string)
	walk = func(schema transcript.Value, path []string) {
		for key, property := range schema.Get("properties").Members() {
			below := append(slices.Clip(path), key)
			if name := property.Get("x-mcp-header").Text(); httpguts.ValidHeaderFieldName(name) {
				params = append(params, Param{"Mcp-Param-" + name, below, property})
			}
			if len(below) < maxDepth {
				walk(property, below)
			}
		}
	}
	walk(tool.Get("inputSchema"), nil)
	return params
}

// In returns the parameter's value among a call's arguments, or nil.
func (p Param) In(arguments any) any {
	for _, key := range p.Path {
		members, _ := arguments.(map[string]any)
		arguments = members[key]
	}
	return arguments
}

// Text spells a value as a header carries it, before any encoding.
func Text(argument any) (plain string, present bool) {
	switch argument := argument.(type) {
	case string:
		return argument, true
	case bool:
		return strconv.FormatBool(argument), true
	case json.Number:
		if !strings.ContainsAny(argument.String(), ".eE") {
			return argument.String(), true
		}
		nearest, _ := argument.Float64() // a mirrored integer is within the exact range
		return strconv.FormatFloat(nearest, 'f', -1, 64), true
	}
	return "", false
}
