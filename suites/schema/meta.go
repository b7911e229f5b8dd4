package schema

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var metaChecks = []*harness.Check{
	metaKeySyntax, metaExtensionIDs, metaServerInfo, metaIconSource, metaLastModified,
	{
		ID:        "meta/reserved-values-not-presumed",
		Level:     spec.Must,
		Revisions: spec.Since(spec.V20250618),
		Section:   "basic/index#meta",
		Rule:      "The server takes nothing for granted about the values of _meta keys that MCP reserves.",
		Unchecked: "What a server assumes does not show in its messages.",
	},
	{
		ID:        "meta/client-icons-untrusted",
		Level:     spec.Must,
		Revisions: spec.Since(spec.V20251125),
		Section:   "basic/index#icons",
		Rule:      "A server that fetches or shows a client's icons treats them as untrusted input.",
		Unchecked: "It happens out of the client's sight, and provoking it would take an attack payload.",
	},
	{
		ID:        "meta/extension-fallback-documented",
		Level:     spec.Should,
		Revisions: spec.Stateless(),
		Section:   "basic/versioning#extension-negotiation",
		Rule:      "An extension's documentation says what happens with a client that lacks it.",
		Unchecked: "Documentation is not part of the protocol.",
	},
}

var metaServerInfo = &harness.Check{
	ID:        "meta/server-info",
	Level:     spec.Should,
	Revisions: spec.Stateless(),
	Section:   "basic/index#meta",
	Also:      []spec.Section{"server/discover#discoverresult"},
	Rule:      "Every result names the server in _meta, under io.modelcontextprotocol/serverInfo, unless its operator has turned that off.",
	Passes:    "Each result has the key.",
	Fix:       "Add the server's name and version to the _meta of each result. If you leave them out on purpose, skip this requirement.",
	Watch: eachResult(func(w *harness.Watch, e *transcript.Event, result transcript.Value) {
		if meta := result.Get("_meta"); !meta.Exists() || meta.IsObject() {
			w.About(e.Method()).That(meta.Get(spec.MetaServerInfo).Exists(), result, "%s has no %s in its _meta.", describe(e), spec.MetaServerInfo)
		}
	}),
}

var metaServerInfoValid = &harness.Check{
	ID:        "meta/server-info-valid",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/index#meta",
	Rule:      "Where a result's _meta has io.modelcontextprotocol/serverInfo, that is an object with a name and a version.",
	Passes:    "It fits the schema.",
	Fix:       `Send {"name": "…", "version": "…"}, with both as strings.`,
}

var metaIconSource = &harness.Check{
	ID:        "meta/icon-source",
	Level:     spec.Advice,
	Revisions: spec.Since(spec.V20251125),
	Section:   "basic/index#icons",
	Rule:      "An icon's src is a web address or a data URI. Clients have to reject other schemes.",
	Passes:    "Its scheme is https, http or data.",
	Fix:       "Serve the image over HTTPS, or embed it as a data URI.",
	Watch: metaEach("icons", func(j harness.Judge, _ *transcript.Event, icons transcript.Value) {
		for _, icon := range icons.Items() {
			src := icon.Get("src")
			if scheme, _, hasScheme := strings.Cut(src.Text(), ":"); hasScheme {
				j.That(slices.Contains([]string{"https", "http", "data"}, strings.ToLower(scheme)), src, "The icon %s has a scheme that clients refuse to load.", src)
			}
		}
	}),
}

var metaLastModified = &harness.Check{
	ID:        "meta/last-modified-format",
	Level:     spec.Advice,
	Revisions: spec.Since(spec.V20250618),
	Section:   "server/resources#annotations",
	Rule:      "lastModified, in annotations, is an ISO 8601 timestamp.",
	Passes:    "A calendar date, with or without a time, a fraction and an offset.",
	Fix:       "Write it as in 2025-01-12T15:00:58Z.",
	Watch: metaEach("annotations", func(j harness.Judge, _ *transcript.Event, annotations transcript.Value) {
		if stamp := annotations.Get("lastModified"); stamp.IsString() {
			j.That(metaIsISO8601(stamp.Text()), stamp, "The annotation lastModified is %s, which is not an ISO 8601 timestamp.", stamp)
		}
	}),
}

func metaIsISO8601(stamp string) bool {
	for _, local := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02", "20060102T150405", "20060102T1504", "20060102"} {
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07"} {
			if _, err := time.Parse(local+zone, stamp); err == nil {
				return true
			}
		}
	}
	return false
}

// metaParts tells, for a message or a part of one, which members hold further objects of the protocol, and of which kind.
// All else is the server's own data, where a member named _meta or icons means nothing.
var metaParts = map[string][]struct{ member, kind string }{
	"initialize":               {{"serverInfo", ""}},
	"tools/list":               {{"tools", ""}},
	"prompts/list":             {{"prompts", ""}},
	"resources/list":           {{"resources", ""}},
	"resources/templates/list": {{"resourceTemplates", ""}},
	"resources/read":           {{"contents", ""}},
	"tools/call":               {{"content", "block"}},
	"tasks/result":             {{"content", "block"}},
	"prompts/get":              {{"messages", "prompt message"}},
	"sampling/createMessage":   {{"messages", "sampling message"}, {"tools", ""}},
	"prompt message":           {{"content", "block"}},
	"sampling message":         {{"content", "sampling block"}},
	"sampling block":           {{"content", "block"}},
	"block":                    {{"resource", ""}},
}

// metaObjects yields each object of the protocol in a message from the server.
func metaObjects(e *transcript.Event) iter.Seq[transcript.Value] {
	return func(yield func(transcript.Value) bool) {
		root := e.Message.Params()
		if e.IsAnswer() {
			root = e.Message.Result()
		}
		more := metaDescend(root, e.Method(), yield)
		if !e.Revision.IsStateless() || !e.IsAnswer() {
			return
		}
		more = more && metaDescend(root.Get("_meta", spec.MetaServerInfo), "", yield)
		for _, request := range root.Get("inputRequests").Members() {
			more = more && metaDescend(request.Get("params"), request.Get("method").Text(), yield)
		}
	}
}

func metaDescend(v transcript.Value, kind string, yield func(transcript.Value) bool) bool {
	more := !v.IsObject() || yield(v)
	for _, part := range metaParts[kind] {
		inner := v.Get(part.member)
		for _, item := range append(inner.Items(), inner) {
			more = more && (!item.IsObject() || metaDescend(item, part.kind, yield))
		}
	}
	return more
}

// metaEach makes a watcher of one member, wherever an object of the protocol has it. The judge is about the listed item, or else the method.
func metaEach(member string, see func(j harness.Judge, e *transcript.Event, found transcript.Value)) func(*harness.Watch) func(*transcript.Event) {
	return harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		for holder := range metaObjects(e) {
			if !holder.Has(member) {
				continue
			}
			subject := e.Method()
			if name := holder.Get("name").Text(); name != "" && strings.HasPrefix(holder.Path(), "result."+spec.MethodNamed(subject).ListMember+"[") {
				subject = name
			}
			see(w.About(subject), e, holder.Get(member))
		}
	})
}
