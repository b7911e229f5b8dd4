// Package shape judges values by an extension's own schemas.
package shape

import (
	"errors"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Schemas are those of one extension.
type Schemas struct {
	extension   spec.Extension
	definitions *protocol.Definitions
}

// Of takes a file that is written like those in schemas/protocol, and may refer to them.
func Of(extension spec.Extension, file []byte) Schemas {
	return Schemas{extension, protocol.NewDefinitions(file)}
}

// Judge holds a value from the server against a definition, and reports whether it fits. what names the value's message at the start of a sentence.
func (s Schemas) Judge(j harness.Judge, definition string, value transcript.Value, what string) bool {
	violations, err := s.definitions.Validate(value.Event().Revision, definition, value.Data())
	switch {
	case errors.Is(err, protocol.ErrTooLarge):
		j.Untested(reports.OverLimit, "%s was not validated in full: %v, which is mcp-conform's own limit.", what, err)
	case err != nil:
		panic(err)
	case len(violations) == 0:
		j.Pass()
	}
	for _, violation := range violations {
		if at := value.At(violation.Path...); at.Exists() {
			j.Fail(at, "%s has %s as %s, where the %s extension wants %s.", what, at, at.Path(), s.extension.Name, violation.Want)
		} else {
			j.Fail(value.At(violation.Path[:len(violation.Path)-1]...), "%s lacks %s, which the %s extension requires.", what, at.Path(), s.extension.Name)
		}
	}
	return err == nil && len(violations) == 0
}
