package clientfeatures

import (
	"errors"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var askedSchemasValid = &harness.Check{
	ID:         "schema/asked-schemas-valid",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "basic/index#schema-validation",
	Rule:       "The schema of an elicitation form, and those of the tools in a sampling request, are valid in their JSON Schema dialect.",
	Passes:     "Each satisfies the meta-schema of the dialect that it names, or else of 2020-12.",
	Fix:        toolcall.SchemaFix,
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		requests := fakeclient.RequestsIn(e)
		if len(requests) == 0 {
			return
		}
		// A fault in the shape is found once, by the protocol's own schema.
		if misshapen, _ := traffic.Validate(e, e.Revision); len(misshapen) > 0 {
			return
		}
		for _, request := range requests {
			judgeAskedSchema(w.About(request.Method()), request.Params().Get("requestedSchema"))
			for _, tool := range request.Params().Get("tools").Items() {
				for _, member := range toolcall.SchemaMembers {
					judgeAskedSchema(w.About(request.Method()), tool.Get(member))
				}
			}
		}
	}),
}

func judgeAskedSchema(judge harness.Judge, schema transcript.Value) {
	if !schema.IsObject() {
		return
	}
	var invalid untrusted.Violation
	if err := untrusted.Check(schema.Data()); errors.As(err, &invalid) {
		at := schema.At(invalid.Path...)
		judge.Fail(at, "The server's %s is not valid JSON Schema, with %s %s.", schema.Path(), at, invalid)
	} else if err == nil {
		judge.Pass()
	} else {
		judge.Untested(toolcall.CauseOfUnjudged(err), "The server's %s %s.", schema.Path(), err)
	}
}
