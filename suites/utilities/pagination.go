package utilities

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var paginationChecks = []*harness.Check{paginationStable, paginationBadCursorSurvived}

var paginationStable = &harness.Check{
	ID:      "pagination/cursors-stable",
	Level:   spec.Should,
	SkipIf:  features.OnlyIfAnyDeclared,
	Section: "server/utilities/pagination#implementation-guidelines",
	Rule:    "A cursor that the server gave works, and leads to the same page when it is used again.",
	Sends:   "Each list through every page, and the first cursor twice.",
	Passes:  "Every cursor is accepted, and gives the same items while the list stays the same.",
	Fix:     "Encode the position in the cursor itself, and page over a fixed order.",
	NotSeen: "No list has a second page that could be tried.",
	Judges:  []*harness.Check{paginationAdvances, paginationEnds},
	Run: func(c *harness.Conn) {
		for _, list := range features.Declared(c.Server()) {
			listing := c.TryList(list.Name)
			last := listing.Last()
			if len(listing.Pages) > 1 && !last.IsResult() {
				// A change of the list may outdate a cursor, so one refusal shows nothing.
				listing = c.ListAfresh(list.Name)
				last = listing.Last()
				c.Given(last).To(harness.BeAnswered())
			}
			switch {
			case !listing.Pages[0].IsResult():
			case !last.IsResult():
				c.About(list.Name).Fail(last, "%s gave the cursor %s, and using it got %s.", list.Name, last.Request.Message.Params().Get("cursor"), last)
			case c.For(paginationEnds).About(list.Name).That(!listing.Endless, last.Result().Get("nextCursor"),
				"%s never ends: it comes back to the same page and the cursor %s, which was reported to break Claude Code and the C# SDK.", list.Name, last.Result().Get("nextCursor")) && len(listing.Pages) > 1:
				judgePagesAdvance(c, list, listing)
				judgeCursorReuse(c, list)
			case listing.Endless && c.Wants(paginationEnds):
				c.NoVerdict("A client that follows the cursors of %s never gets to the end. Leave nextCursor out of the last page, or add --skip compat/list-ends.", list.Name)
			}
		}
	},
}

var paginationAdvances = &harness.Check{
	ID:      "pagination/pages-advance",
	Level:   spec.Advice,
	Section: "server/utilities/pagination#request-format",
	Rule:    "A request with a cursor goes on from where the page before it ended.",
	Passes:  "No page merely repeats the one before. Pages may be empty, or overlap.",
	Fix:     "Start the page at the position that the cursor names.",
	NotSeen: "No list has a second page that could be tried.",
}

var paginationEnds = &harness.Check{
	ID:      "compat/list-ends",
	Level:   spec.Advice,
	Section: "server/utilities/pagination#response-format",
	Rule:    "Only an absent nextCursor ends a list. An empty one was reported to loop the C# SDK's client, and a repeated one to multiply the tools in Claude Code.",
	Passes:  "Following the cursors leads to a page without one.",
	Fix:     "Leave nextCursor out of the last page. Reported at https://github.com/modelcontextprotocol/csharp-sdk/issues/1072 and https://github.com/DeusData/codebase-memory-mcp/issues/1247",
}

func judgePagesAdvance(c *harness.Conn, list features.List, listing *harness.Listing) {
	for i, page := range listing.Pages[1:] {
		items := page.Result().Get(list.ListMember)
		if !c.For(paginationAdvances).About(list.Name).That(items.Len() == 0 || !items.Equal(listing.Pages[i].Result().Get(list.ListMember)), page,
			"%s answered the cursor %s with the page before it.", list.Name, page.Request.Message.Params().Get("cursor")) {
			return
		}
	}
}

// judgeCursorReuse asks for its own cursor, since one from another session need not work.
func judgeCursorReuse(c *harness.Conn, list features.List) {
	judge := c.About(list.Name)
	follow := func(page *transcript.Reply) *transcript.Reply {
		if cursor := page.Result().Get("nextCursor"); cursor.IsString() {
			return features.Call(c, list.Name, harness.Object{"cursor": cursor})
		}
		return page
	}
	same := func(a, b *transcript.Reply) bool {
		return a.IsResult() && b.IsResult() && slices.Equal(slices.Sorted(slices.Values(list.KeysOn(a))), slices.Sorted(slices.Values(list.KeysOn(b))))
	}
	first := features.Call(c, list.Name, nil)
	once, twice := follow(first), follow(first)
	switch {
	case once != first && same(once, twice):
		judge.Pass()
	case once == first || !same(once, follow(features.Call(c, list.Name, nil))):
		judge.Untested(reports.NotSeen, "The list changed while its cursor was tried.")
	case twice.IsResult():
		judge.Fail(twice, "%s gave other items when the cursor %s was used again, although the list had not changed.", list.Name, first.Result().Get("nextCursor"))
	default:
		judge.Fail(twice, "Using the cursor %s of %s again got %s.", first.Result().Get("nextCursor"), list.Name, twice)
	}
}

var paginationBadCursorSurvived = &harness.Check{
	ID:      "pagination/bad-cursor-survived",
	Level:   spec.Should,
	SkipIf:  features.OnlyIfAnyDeclared,
	Section: "server/utilities/pagination#implementation-guidelines",
	Rule:    "A cursor that the server never gave does not make it hang or die.",
	Sends:   "Each list request, without a cursor and then with a made-up one.",
	Passes:  "Any answer, from a server that goes on serving.",
	Fix:     "Catch the failure to decode a cursor, and reply with error -32602.",
	Start:   harness.SharedDirty,
	Judges:  []*harness.Check{paginationBadCursorError},
	Run: func(c *harness.Conn) {
		const cursor = "conform: not a cursor"
		probed := false
		for _, list := range features.Declared(c.Server()) {
			if !features.Call(c, list.Name, nil).IsResult() {
				continue
			}
			reply := c.Call(list.Name, harness.Object{"cursor": cursor}, harness.Breaking("it makes up a cursor"))
			if probed = c.About(list.Name).That(!reply.IsLost(), reply, "%s with a made-up cursor got %s.", list.Name, reply); !probed {
				return
			}
			if judge := c.For(paginationBadCursorError).About(list.Name); reply.IsResult() {
				judge.Fail(reply, "The server answered %s with a result, although it never gave the cursor %q.", list.Name, cursor)
			} else {
				judge.That(reply.Code() == spec.CodeInvalidParams, reply, "%s with a made-up cursor got %s.", list.Name, reply)
			}
		}
		if !probed {
			return
		}
		if after := c.Probe(); after.IsLost() {
			c.Fail(after, "After a made-up cursor, the next request got %s.", after)
		}
	},
}

var paginationBadCursorError = &harness.Check{
	ID:      "pagination/bad-cursor-error",
	Level:   spec.Should,
	Section: "server/utilities/pagination#error-handling",
	Rule:    "A cursor that the server never gave gets error -32602.",
	Passes:  "That error.",
	Fix:     "Reply with -32602. A server that never pages can refuse every cursor.",
}
