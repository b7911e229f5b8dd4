package tools

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var callListChangeAnnounced = &harness.Check{
	ID:         "tools/list-change-announced",
	Level:      spec.Should,
	Needs:      "tools.listChanged",
	CallsTools: true,
	Section:    "server/tools#list-changed-notification",
	Rule:       "A server that declares tools.listChanged tells a listening client when its list of tools changes.",
	Sends:      "tools/list before and after the allowed calls, while listening.",
	Passes:     "notifications/tools/list_changed came, if the names differ.",
	Fix:        "Send notifications/tools/list_changed whenever a tool is added or removed.",
	NotSeen:    "The list of tools did not change during the calls.",
}

// callListWatch compares the list of tools before and after the calls on one connection.
type callListWatch struct {
	c         *harness.Conn
	before    []string
	listening *harness.Pending // in a stateless revision
	announced bool
}

// watchToolList returns nil where the server could not announce a change.
func watchToolList(c *harness.Conn) *callListWatch {
	if !c.Declares("tools.listChanged") || !c.Wants(callListChangeAnnounced) {
		return nil
	}
	w, listens := &callListWatch{c: c}, c.Transport() != spec.HTTP
	if c.Revision().IsStateless() {
		listens, w.listening = false, c.Send("subscriptions/listen", harness.Object{"notifications": harness.Object{"toolsListChanged": true}})
		c.Await(func(e *transcript.Event) bool {
			params, acknowledged := e.Notification("notifications/subscriptions/acknowledged")
			listens = params.Get("notifications", "toolsListChanged").IsTrue()
			return acknowledged
		}, harness.During(w.listening))
	} else if !listens {
		listens = slices.ContainsFunc(c.Events(), func(e *transcript.Event) bool {
			return e.Kind == transcript.Status && e.HTTP.Method == http.MethodGet && e.HTTP.IsStream()
		})
	}
	if w.before, _ = w.names(); !listens || w.before == nil {
		c.For(callListChangeAnnounced).Untested(reports.NotSeen, "The server opened no stream on which it could announce a change.")
		return nil
	}
	return w
}

// names returns nil for a list that could not be read whole.
func (w *callListWatch) names() ([]string, *transcript.Reply) {
	listing, names := w.c.ListAfresh("tools/list"), []string{}
	last := listing.Last()
	if !last.IsResult() {
		return nil, last
	}
	for _, tool := range listing.Items {
		names = append(names, tool.Get("name").Text())
	}
	slices.Sort(names)
	return names, last
}

func (w *callListWatch) see(e *transcript.Event) bool {
	if w != nil && traffic.AnnouncesTools(e) {
		w.announced = true
	}
	return w != nil && w.announced
}

func (w *callListWatch) judge() {
	if w == nil {
		return
	}
	if after, page := w.names(); after != nil && !slices.Equal(w.before, after) {
		w.c.For(callListChangeAnnounced).That(w.announced || w.c.Await(w.see, harness.Optional()) != nil, page,
			"The list of tools changed during the calls, from %d to %d tools, but no notifications/tools/list_changed came.", len(w.before), len(after))
	}
	if w.listening != nil {
		w.listening.Cancel()
	}
}
