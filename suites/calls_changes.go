package suites

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// toolShelf is the tools as they are listed now, since one call may redefine another tool.
// Like any client, it lists again when the server announces a change.
type toolShelf struct {
	byName  map[string]toolCall
	called  map[string]toolCall // as each was defined at its latest call
	checked time.Time
}

// stock returns each listed tool once, without arguments. A name is read-only only if its every entry says so.
func (s *toolShelf) stock(listing *harness.Listing) (tools []toolCall) {
	index := map[string]int{}
	for _, definition := range listing.Items {
		name, readOnly := definition.Get("name"), definition.Get("annotations", "readOnlyHint").IsTrue()
		if i, listed := index[name.Text()]; listed {
			tools[i].readOnly, tools[i].repeated = tools[i].readOnly && readOnly, true
		} else if name.IsString() {
			index[name.Text()], tools = len(tools), append(tools, toolCall{name: name.Text(), definition: definition, readOnly: readOnly, shelf: s})
		}
	}
	s.byName, s.checked = map[string]toolCall{}, listing.Pages[0].Request.Time
	for _, tool := range tools {
		s.byName[tool.name] = tool
	}
	return tools
}

func (s *toolShelf) find(c *harness.Conn, name string) (_ toolCall, listed bool) {
	since := s.checked
	s.checked = time.Now()
	if slices.ContainsFunc(c.Events(), func(e *event) bool { return !e.Time.Before(since) && announcesTools(e) }) {
		listing := c.ListAfresh("tools/list")
		c.Given(listing.Pages[len(listing.Pages)-1]).To(harness.BeAResult(), "The server announced a change of its tools.")
		s.stock(listing)
	}
	tool, listed := s.byName[name]
	return tool, listed
}

func announcesTools(e *event) bool {
	_, announces := e.Notification("notifications/tools/list_changed")
	return announces
}

// current returns the call with the tool's present definition. Where that no longer allows the call, it is untested for the judge.
func (t toolCall) current(c *harness.Conn, judge harness.Judge) (_ toolCall, allowed bool) {
	now, listed := t.shelf.find(c, t.name)
	now.arguments, now.given = t.arguments, t.given
	allowed = listed && c.MayCall(t.name) == nil && now.readOnly == t.readOnly && now.agreesWith(t, "execution")
	if allowed && !now.agreesWith(t, "inputSchema") {
		allowed, _ = now.validity()
	}
	if !allowed {
		judge.About(t.name).Untested(reports.NotSeen, "The server redefined or withdrew the tool after a call.")
	}
	return now, allowed
}

func (t toolCall) isCurrent(c *harness.Conn, judge harness.Judge) bool {
	_, allowed := t.current(c, judge)
	return allowed
}

func (t toolCall) agreesWith(other toolCall, member string) bool {
	return t.definition.Get(member).Equal(other.definition.Get(member))
}

// asCalled returns the tool as it was defined at its latest call, and whether its outputSchema stayed the same throughout.
func (t toolCall) asCalled(c *harness.Conn) (_ toolCall, steady bool) {
	now, listed := t.shelf.find(c, t.name)
	then := t.shelf.called[t.name]
	t.definition = then.definition
	return t, !listed || now.agreesWith(then, "outputSchema")
}
