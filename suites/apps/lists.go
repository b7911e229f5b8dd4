package apps

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/views"
)

// lists notes whether the server shows the extension, so that one without it costs no connection.
// With a handshake, it relies on the list that lifecycle asks for as a client with extensions.
var lists = &harness.Watcher{
	Name:   "lists with views",
	Judges: []*harness.Check{toolMeta},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		index := views.Of(w)
		return func(e *transcript.Event) { index.Note(w, e) }
	},
}

// statelessList gives that watcher its list where each request has capabilities of its own.
var statelessList = &harness.Scenario{
	Name:      "tools for a host of apps",
	Revisions: spec.Stateless(),
	Judges:    []*harness.Check{toolMeta},
	Run: func(c *harness.Conn) {
		if c.Declares("tools") {
			c.ListAfresh("tools/list", harness.Meta(spec.MetaCapabilities, host.Capabilities(c.Revision())))
		}
	},
}

// host is a client that can show views.
var host = &harness.Client{Capabilities: func(spec.Revision) harness.Object { return spec.Apps.DeclaredBy(nil) }}

const showsNoApp = "The server shows no app, even to a client that declares the extension."

func skipIfNoApp(viewer harness.Viewer) string {
	seen, server := views.Of(viewer).Seen(), viewer.Server()
	isSettled := seen.ToHost || (server.Revision.IsStateless() && !server.Declares("tools"))
	if isSettled && !seen.Apps && !server.Declares(spec.Apps.Capability()) {
		return showsNoApp
	}
	return ""
}

// connect makes a host's unopened connection ready. A server that refuses such a client gets a plain one: the refusal is another finding.
func connect(c *harness.Conn) *harness.Conn {
	if c.Revision().IsStateless() {
		c.Ready()
		return c
	}
	reply := c.Initialize()
	if c.Given(reply).To(harness.BeAnswered()); !reply.IsResult() {
		return c.AnotherAs(nil, harness.Own)
	}
	c.Initialized()
	return c
}

// toolsOf stops the scenario if a declared list is refused.
func toolsOf(c *harness.Conn) []transcript.Value {
	if !c.Declares("tools") {
		return nil
	}
	return c.List("tools/list").Items
}

var listChecks = []*harness.Check{toolMeta, nestedKey, viewScheme, listedMediaType, offeredByCapability}

func judgeTool(c *harness.Conn, tool transcript.Value) {
	name, meta := tool.Get("name").Text(), tool.Get("_meta")
	nested, flat := meta.Get("ui", "resourceUri"), meta.Get(views.FlatKey)
	if !meta.Get("ui").Exists() && !flat.Exists() {
		return
	}
	if !schemas.Judge(c.For(toolMeta).About(name), "toolMeta", meta, "The list of tools") {
		return
	}
	switch j := c.For(nestedKey).About(name); {
	case flat.Exists() && !nested.Exists():
		j.Fail(flat, "The tool %q names its view only under the deprecated key %q.", name, views.FlatKey)
	case nested.Exists():
		j.That(!flat.Exists() || flat.Equal(nested), flat, "The tool %q names the view %s under the deprecated key, and %s under the nested one.", name, flat, nested)
	}
}

// judgeOffers comes last, since on stdio it ends the host's connection.
func judgeOffers(c *harness.Conn) {
	if !c.Wants(offeredByCapability) || !slices.ContainsFunc(toolsOf(c), views.UsesApps) {
		return
	}
	tools := toolsOf(c.AnotherAs(nil, harness.Own))
	if i := slices.IndexFunc(tools, views.UsesApps); i >= 0 {
		c.For(offeredByCapability).Fail(tools[i].Get("_meta"), "The server offers the tool %s as part of an app to a client that does not declare %s.", tools[i].Get("name"), spec.Apps.ID)
	} else {
		c.For(offeredByCapability).Pass()
	}
}
