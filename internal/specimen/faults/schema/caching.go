package schema

import (
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func cachingQuirks() []specimen.Quirk {
	quirks := []specimen.Quirk{
		{
			Name: "caching-no-hints", Summary: "leaves ttlMs and cacheScope out of its list of tools", Breaks: "caching/hints-present",
			Handle: schemaDrop("tools/list", "ttlMs", "cacheScope"),
		},
		{
			Name: "caching-no-discover-hints", Summary: "leaves ttlMs and cacheScope out of its discover result", Breaks: "caching/hints-present",
			Handle: schemaDrop("server/discover", "ttlMs", "cacheScope"),
		},
		{
			Name: "caching-no-read-scope", Summary: "leaves cacheScope out of what it reads", Breaks: "caching/hints-present",
			Handle: schemaDrop("resources/read", "cacheScope"),
		},
		{
			Name: "caching-negative-ttl", Summary: "has -1 as ttlMs", Breaks: "caching/ttl-valid",
			Handle: schemaSet("tools/list", `{"ttlMs": -1}`),
		},
		{
			Name: "caching-invented-scope", Summary: "has session as cacheScope", Breaks: "caching/scope-valid",
			Handle: schemaSet("tools/list", `{"cacheScope": "session"}`),
		},
		{
			Name: "caching-scope-changes", Summary: "makes only the last page of its tools private", Breaks: "caching/same-scope-on-all-pages",
			Handle: cachingLastPage(`{"cacheScope": "private"}`),
		},
		{
			Name: "caching-ttl-changes", Summary: "gives the last page of its tools a ttlMs of 0",
			Handle: cachingLastPage(`{"ttlMs": 0}`),
		},
		{
			Name: "caching-hints-on-input-required", Summary: "gives caching hints when it asks for a retry", Breaks: "caching/no-hints-on-input-required",
			Handle: cachingAskAgain((*specimen.Call).Cacheable),
		},
		{
			Name: "caching-input-required", Summary: "asks for a retry of each read, without caching hints",
			Also:   []string{"mrtr/altered-state-refused"},
			Handle: cachingAskAgain((*specimen.Call).Result),
		},
	}
	for i := range quirks {
		quirks[i].Revision = specimen.Rev20260728
	}
	return quirks
}

// cachingLastPage ends the list of tools with an empty page that has other hints.
func cachingLastPage(hints string) specimen.Handler {
	const cursor = "the-last-page"
	return func(c *specimen.Call, next func() object) object {
		if c.Method != "tools/list" {
			return next()
		}
		isLast := c.Params["cursor"] == cursor
		if isLast {
			delete(c.Params, "cursor")
		}
		return hook.EditResult("", func(_ *specimen.Call, result object) {
			if isLast {
				delete(result, "nextCursor")
				result["tools"] = []any{}
				specimen.MergeJSON(result, hints)
			} else if result["nextCursor"] == nil {
				result["nextCursor"] = cursor
			}
		})(c, next)
	}
}

// cachingAskAgain answers the first try of each read that would succeed with input_required.
func cachingAskAgain(respond func(*specimen.Call, object) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if c.Method != "resources/read" || !c.IsStateless() || response["result"] == nil || c.Params["requestState"] != nil {
			return response
		}
		return respond(c, object{"resultType": "input_required", "requestState": "again"})
	}
}
