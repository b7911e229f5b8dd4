package tools

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var linksReadable = &harness.Check{
	ID:         "tools/links-can-be-read",
	Level:      spec.Advice,
	Revisions:  spec.Since(spec.V20250618),
	Needs:      "resources",
	CallsTools: true,
	Section:    "server/tools#resource-links",
	Rule:       "A resource that a tool's result links to can be read.",
	Sends:      "resources/read for the first ten links of each allowed tool, but for web addresses and tools that delete.",
	Passes:     "A result.",
	Fix:        "Serve the URI through resources/read, or link to one that is served.",
	NotSeen:    "No allowed tool returned a link.",
}

const maxLinks = 10

func (t *caller) readLinks(tool *exploredTool, o *callOutcome, repeat []reports.Call) {
	if !t.Declares("resources") || tool.operation.Removes() || t.Options().Sample == 0 || t.Options().Skip.Match(linksReadable.ID) {
		return
	}
	t.RepeatedBy(repeat)
	defer t.RepeatedBy(nil)
	for _, block := range o.reply.Result().Get("content").Items() {
		uri, about := block.Get("uri").Text(), t.For(linksReadable).About(o.Name)
		if block.Get("type").Text() != "resource_link" || len(tool.links) >= maxLinks || tool.links[uri] || !features.IsURI(uri) || !features.MayRead(t.Conn, block) {
			continue
		}
		tool.links[uri] = true
		if reply := t.request("resources/read", harness.Object{"uri": uri}); reply != nil && features.CanJudge(about, reply) {
			about.That(reply.IsResult(), reply, "The tool %q links to %q, but reading that got %s.", o.Name, uri, reply)
		}
	}
}
