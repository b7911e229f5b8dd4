package schema

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var resultType = &harness.Check{
	ID:        "stateless/result-type",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/index#result-responses",
	Rule:      "Every result has a string as resultType.",
	Passes:    "Each result has one. That clients read its absence as complete excuses only older revisions.",
	Fix:       `Add "resultType": "complete" to every finished result, empty ones included.`,
}

var resultTypeKnown = &harness.Check{
	ID:        "stateless/result-type-known",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/index#resulttype",
	Also:      []spec.Section{"basic/versioning#extension-negotiation"},
	Rule:      "resultType is complete or input_required, unless it belongs to an extension that both sides declared.",
	Passes:    "One of the two values; or any other, where the request and the server share an extension that may define it.",
	Fix:       `Use "complete" for a finished result. Send an extension's result only to a request that declares the extension.`,
	Watch: eachResult(func(w *harness.Watch, e *transcript.Event, result transcript.Value) {
		kind := result.Get("resultType")
		switch {
		case !kind.IsString():
		case kind.Text() == "complete", kind.Text() == "input_required":
			w.Pass()
		case !belongsToExtension(w, e, kind.Text()):
			w.About(e.Method()).Fail(kind, "%s has the resultType %s, though the client and the server share no extension that could define it.", describe(e), kind)
		}
	}),
}

// belongsToExtension reports whether a resultType is one that an extension's own requirements judge, or that an unknown one may define.
func belongsToExtension(w *harness.Watch, e *transcript.Event, kind string) bool {
	for id := range w.Server().Capabilities.Get("extensions").Members() {
		extension, known := spec.FindExtension(func(x spec.Extension) bool { return x.ID == id })
		if slices.Contains(extension.ResultTypes, kind) || (!known && w.ClientCapabilities(e).Get("extensions", id).Exists()) {
			return true
		}
	}
	return false
}

// eachResult makes a watcher of the results that answer stateless requests.
func eachResult(see func(w *harness.Watch, e *transcript.Event, result transcript.Value)) func(*harness.Watch) func(*transcript.Event) {
	return harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if result, ok := e.ResultOf(e.Method()); ok && result.IsObject() && e.Revision.IsStateless() && inEra(e) {
			see(w, e, result)
		}
	})
}
