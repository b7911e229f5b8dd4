package apps

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/views"
)

var readChecks = []*harness.Check{viewReadable, viewMediaType, mediaTypeSpelling, viewIsHTML, viewDoctype, viewURIMatches, viewMeta, cspOrigins}

// viewReads judges all that takes no tool call. It lists the checks that do take one, to skip them on a server without apps.
var viewReads = &harness.Scenario{
	Name:       "views",
	Sends:      "The lists of tools and resources, and resources/read for as many views as --sample, as a client that declares the extension.",
	NotSeen:    "The server showed no view that this applies to.",
	Start:      harness.Unopened,
	Client:     host,
	SkipIfSeen: skipIfNoApp,
	Judges:     slices.Concat(readChecks, listChecks, callChecks),
	Run: func(c *harness.Conn) {
		c = connect(c)
		all := findViews(c)
		if len(all) == 0 && !c.Declares(spec.Apps.Capability()) && !slices.ContainsFunc(toolsOf(c), views.UsesApps) {
			for _, check := range slices.Concat(readChecks, listChecks, callChecks) {
				c.For(check).Skip(showsNoApp)
			}
			return
		}
		for _, tool := range toolsOf(c) {
			judgeTool(c, tool)
		}
		var readable []string
		for _, uri := range slices.Sorted(maps.Keys(all)) {
			if all[uri].judgeListing(c) {
				readable = append(readable, uri)
			}
		}
		if features.MaySample(c, readChecks[1:]...) {
			for _, uri := range features.SampleOf(c, readable) {
				all[uri].read(c)
			}
		}
		judgeOffers(c)
	},
}

// view is a resource that a tool points to, or that is listed with the media type of a view.
type view struct {
	uri string
	// pointer is the URI in the first tool that points to it, and listed its entry in resources/list. Either may be absent.
	pointer, listed transcript.Value
}

func findViews(c *harness.Conn) map[string]*view {
	all := map[string]*view{}
	for _, tool := range toolsOf(c) {
		if pointer := views.PointerOf(tool); pointer.Text() != "" && all[pointer.Text()] == nil {
			all[pointer.Text()] = &view{uri: pointer.Text(), pointer: pointer}
		}
	}
	for _, resource := range features.Resources.Items(c) {
		uri := features.Resources.KeyOf(resource)
		if all[uri] != nil {
			all[uri].listed = resource
		} else if uri != "" && views.HasMediaType(resource.Get("mimeType")) {
			all[uri] = &view{uri: uri, listed: resource}
		}
	}
	return all
}

// judgeListing reports whether the view may be read. One in another scheme is not, since the server might fetch it from elsewhere.
func (v *view) judgeListing(c *harness.Conn) bool {
	if mimeType := v.listed.Get("mimeType"); v.listed.Exists() && v.pointer.Exists() {
		c.For(listedMediaType).About(v.uri).That(views.HasMediaType(mimeType), mimeType, "The view %q is listed with %s as its mimeType.", v.uri, mimeType)
	}
	judgeSettings(c, v.uri, v.listed, "The list of resources")
	named := v.pointer
	if !named.Exists() {
		named = v.listed.Get("uri")
	}
	hasScheme := strings.HasPrefix(strings.ToLower(v.uri), views.Scheme)
	return c.For(viewScheme).About(v.uri).That(hasScheme, named, "The view %q does not start with %s.", v.uri, views.Scheme) && features.FitsMessage(c, v.listed)
}

func (v *view) read(c *harness.Conn) {
	j := c.For(viewReadable).About(v.uri)
	if !declaresResources(c) {
		j.Fail(v.pointer, "A tool points to the view %q, but the server does not declare resources.", v.uri)
		return
	}
	reply := probe.CallRetrying(c, "resources/read", harness.Object{"uri": v.uri})
	if c.Given(reply).To(harness.BeAnswered()); !features.CanJudge(j, reply) {
		return
	}
	contents := reply.Result().Get("contents").Items()
	if v.pointer.Exists() { // for any other, a failure is that of a listed resource
		j.That(len(contents) > 0, reply, "A tool points to the view %q, but reading it got %s.", v.uri, reply)
	}
	if len(contents) == 0 {
		return
	}
	own := slices.DeleteFunc(slices.Clone(contents), func(content transcript.Value) bool { return content.Get("uri").Text() != v.uri })
	if c.For(viewURIMatches).About(v.uri).That(len(own) > 0, contents[0].Get("uri"), "Reading the view %q gave the contents of %s.", v.uri, contents[0].Get("uri")) {
		contents = own
	}
	// A server may give the same page in an older convention's type too.
	i := slices.IndexFunc(contents, func(content transcript.Value) bool { return views.HasMediaType(content.Get("mimeType")) })
	judgeContent(c, v.uri, contents[max(i, 0)])
}

// declaresResources asks again where discovery did not ask as a host.
func declaresResources(c *harness.Conn) bool {
	if c.Declares("resources") || !c.Revision().IsStateless() {
		return c.Declares("resources")
	}
	reply := c.Call("server/discover", nil)
	c.Given(reply).To(harness.BeAResult())
	return reply.Result().Get("capabilities", "resources").IsObject()
}
