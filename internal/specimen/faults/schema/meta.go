package schema

import (
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// metaAdd puts keys into the _meta of the list of tools.
func metaAdd(keys string) specimen.Handler {
	return hook.EditResult("tools/list", func(_ *specimen.Call, result object) {
		if result["_meta"] == nil {
			result["_meta"] = object{}
		}
		specimen.MergeJSON(specimen.As[object](result["_meta"]), keys)
	})
}

func metaQuirks() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "meta-underscore-key", Summary: "starts a key in a tool's _meta with an underscore", Breaks: "meta/key-syntax",
			Handle: schemaSetInFirst("tools/list", "tools", `{"_meta": {"_framework": {}}}`),
		},
		{
			Name: "meta-bad-label", Summary: "starts a label of a _meta prefix with a digit", Breaks: "meta/key-syntax", Revision: specimen.Rev20250618,
			Handle: schemaAppend("prompts/get", "messages", `{"role": "user", "content": {"type": "text", "text": "Hi.", "_meta": {"com.3d/depth": 1}}}`),
		},
		{
			Name: "meta-second-slash", Summary: "has a slash inside the name of a _meta key", Breaks: "meta/key-name-characters",
			Handle: schemaSetInFirst("tools/list", "tools", `{"_meta": {"vendor/status/running": "Busy"}}`),
		},
		{
			Name: "meta-forward-domain", Summary: "has example.com/ as a _meta prefix", Breaks: "meta/prefix-reverse-dns",
			Handle: metaAdd(`{"example.com/build": 1}`),
		},
		{
			Name: "meta-reserved-key", Summary: "makes up a _meta key under dev.mcp/", Breaks: "meta/reserved-prefix",
			Handle: metaAdd(`{"dev.mcp/build": 1}`),
		},
		{
			Name: "meta-reserved-old-key", Summary: "makes up a _meta key under mcp.dev/ at 2025-06-18", Breaks: "meta/reserved-prefix", Revision: specimen.Rev20250618,
			Handle: metaAdd(`{"mcp.dev/build": 1}`),
		},
		{
			Name: "meta-bad-traceparent", Summary: "has a bare trace id as traceparent", Breaks: "meta/trace-context", Revision: specimen.Rev20260728,
			Handle: metaAdd(`{"traceparent": "5b8aa5a2d2c872e8321cf37308d69df2"}`),
		},
		{
			Name: "meta-anonymous-results", Summary: "does not name itself in its list of tools", Breaks: "meta/server-info", Revision: specimen.Rev20260728,
			Handle: schemaDrop("tools/list", "_meta"),
		},
		{
			Name: "meta-nameless-server", Summary: "leaves its name out of serverInfo in every result", Breaks: "meta/server-info-valid", Revision: specimen.Rev20260728,
			Handle: hook.EditResult("", func(_ *specimen.Call, result object) {
				delete(specimen.As[object](specimen.Dig(result, "_meta", specimen.MetaServerInfo)), "name")
			}),
		},
		{
			Name: "meta-unprefixed-extension", Summary: "declares an extension without a prefix", Breaks: "meta/extension-id", Revision: specimen.Rev20260728,
			Setup: func(s *specimen.Server) { s.Capabilities["extensions"] = object{"tuning": object{}} },
		},
		{
			Name: "meta-file-icon", Summary: "gives a tool an icon from its own disk", Breaks: "meta/icon-source",
			Handle: schemaSetInFirst("tools/list", "tools", `{"icons": [{"src": "file:///srv/icon.png"}]}`),
		},
		{
			Name: "meta-http-date", Summary: "writes lastModified as HTTP does", Breaks: "meta/last-modified-format",
			Handle: schemaSetInFirst("resources/list", "resources", `{"annotations": {"lastModified": "Sun, 12 Jan 2025 15:00:58 GMT"}}`),
		},
		{
			Name: "meta-odd-keys", Summary: "has _meta keys without a prefix, without a name, and with mcp as a third label", Revision: specimen.Rev20260728,
			Handle: metaAdd(`{"": 1, "plain": {"_inner key": 1}, "com.example/": 1, "com.example.mcp/a.b_c-d": 1, "vendor/widget": 1, "uk.co.example/x": 1}`),
		},
		{
			Name: "meta-trace-context", Summary: "passes on a trace context", Revision: specimen.Rev20260728,
			Handle: metaAdd(`{"traceparent": "00-5b8aa5a2d2c872e8321cf37308d69df2-051581bf3cb55c13-01", "tracestate": "a=1, ,t@b=x y", "baggage": "user=a%20b;p, k = v=w"}`),
		},
		{
			Name: "meta-extension-key", Summary: "uses a _meta key of an official extension that it declares", Revision: specimen.Rev20260728,
			Setup: func(s *specimen.Server) {
				s.Capabilities["extensions"] = object{"io.modelcontextprotocol/ui": object{}}
			},
			Handle: metaAdd(`{"io.modelcontextprotocol/ui": {}}`),
		},
		{
			Name: "meta-http-icon", Summary: "has icons over plain HTTP and as data",
			Handle: schemaSetInFirst("tools/list", "tools", `{"icons": [{"src": "http://example.com/a.png"}, {"src": "data:image/png;base64,AAAA", "sizes": ["any"], "theme": "dark"}]}`),
		},
	}
}
