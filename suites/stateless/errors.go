package stateless

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var statelessErrorChecks = []*harness.Check{
	reservedErrorCodes,
	{
		ID: "stateless/no-new-legacy-codes", Level: spec.Must, Revisions: spec.Stateless(), Section: section.ErrorCodes,
		Rule:      "No new code is allocated from -32000 to -32019, and none there is given a meaning on receipt.",
		Unchecked: "A client cannot tell when a code was allocated.",
	},
}

var reservedErrorCodes = &harness.Check{
	ID:        "stateless/reserved-error-codes",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   section.ErrorCodes,
	Rule:      "Of the codes from -32020 to -32099 only the three defined ones are sent, and the retired -32002 and -32042 never.",
	Passes:    "No error has such a code.",
	Fix:       "Use a standard code, or one of your own outside -32768 to -32000.",
	Judges:    []*harness.Check{errorCodeMeaning, legacyErrorCodes},
	Watch: traffic.EachError(func(w *harness.Watch, e *transcript.Event, code transcript.Value) {
		switch n := int(code.Float()); {
		case n == spec.CodeResourceNotFound && e.Method() == "resources/read":
			// The check of a missing resource reports this one.
		case n == spec.CodeResourceNotFound || (n < spec.CodeUnsupportedVersion && n >= -32099):
			w.Fail(code, "The server sent the error code %s, which this revision reserves or has retired.", code)
		default:
			w.Pass()
			w.For(legacyErrorCodes).That(n > -32000 || n < -32019, code, "The server sent the error code %s, from the range kept for older implementations.", code)
			judgeCodeMeaning(w, e, code)
		}
	}),
}

func judgeCodeMeaning(w *harness.Watch, e *transcript.Event, code transcript.Value) {
	if e.Request == nil {
		return
	}
	switch j := w.For(errorCodeMeaning); int(code.Float()) {
	case spec.CodeUnsupportedVersion:
		asked := e.Request.Message.Params().Get("_meta", spec.MetaVersion)
		j.That(asked.Text() != string(w.Revision()), code, "The server sent -32022 for the version %s, which it speaks.", asked)
	case spec.CodeHeaderMismatch:
		// The headers of a tool call depend on its definition, which may have changed since it was listed.
		if w.Transport() == spec.Stdio || (e.Method() != "tools/call" && e.Request.Message.IsRequest()) {
			j.Fail(code, "The server sent -32020 for %s, although no header was at fault.", e.Method())
		}
	}
}

var errorCodeMeaning = &harness.Check{
	ID:      "stateless/error-code-meaning",
	Level:   spec.Must,
	Section: section.ErrorCodes,
	Rule:    "The codes that the specification defines are sent only with their defined meanings.",
	Passes:  "-32022 answers only an unsupported version, and -32020 only a fault in the headers.",
	Fix:     "Keep -32020, -32021 and -32022 for their own cases.",
}

var legacyErrorCodes = &harness.Check{
	ID:      "stateless/legacy-error-codes",
	Level:   spec.Advice,
	Section: section.ErrorCodes,
	Rule:    "The codes from -32000 to -32019 are avoided. The SHOULD NOT applies only to new implementations, which a client cannot tell from old ones, so this is a note.",
	Passes:  "No error has such a code.",
	Fix:     "Use a standard code, or one of your own outside -32768 to -32000.",
}
