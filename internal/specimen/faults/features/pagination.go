package features

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// withCursor serves a request as if it had another cursor, or none for nil.
func withCursor(c *specimen.Call, cursor any, next func() object) object {
	c.Params = maps.Clone(c.Params)
	if delete(c.Params, "cursor"); cursor != nil {
		c.Params["cursor"] = cursor
	}
	return next()
}

// onCursor wraps the requests for a later page of the resources.
func onCursor(serve func(c *specimen.Call, cursor string, next func() object) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if cursor, given := c.Params["cursor"].(string); given && c.Method == "resources/list" {
			return serve(c, cursor, next)
		}
		return next()
	}
}

// spendsCursors makes each cursor of the resources unique, and serves its second use in another way.
func spendsCursors(again func(c *specimen.Call, next func() object) object) specimen.Handler {
	var issued atomic.Int64
	var spent sync.Map
	stamp := hook.EditResult("resources/list", func(_ *specimen.Call, result object) {
		if cursor := result["nextCursor"]; cursor != nil {
			result["nextCursor"] = fmt.Sprint(cursor, "@", issued.Add(1))
		}
	})
	return hook.Both(stamp, onCursor(func(c *specimen.Call, cursor string, next func() object) object {
		position, _, isOurs := strings.Cut(cursor, "@")
		if _, used := spent.LoadOrStore(cursor, true); used && isOurs {
			return again(c, next)
		}
		return withCursor(c, position, next)
	}))
}

func paginationQuirks() []specimen.Quirk {
	invalid := func(c *specimen.Call, _ func() object) object {
		return c.Fail(specimen.CodeInvalidParams, "Invalid cursor")
	}
	restart := func(c *specimen.Call, next func() object) object { return withCursor(c, nil, next) }
	cursorBecomes := func(from, to any) specimen.Handler {
		return hook.EditResult("resources/list", func(_ *specimen.Call, result object) {
			if result["nextCursor"] == from {
				result["nextCursor"] = to
			}
		})
	}
	translates := func(from string, to any) func(*specimen.Call, string, func() object) object {
		return func(c *specimen.Call, cursor string, next func() object) object {
			if cursor == from {
				return withCursor(c, to, next)
			}
			return next()
		}
	}
	var hasFailed atomic.Bool
	const second = specimen.CursorPrefix + "2"
	return []specimen.Quirk{
		{Name: "cursor-single-use", Summary: "refuses a cursor the second time", Breaks: "pagination/cursors-stable", Handle: spendsCursors(invalid)},
		{Name: "cursor-drifts", Summary: "gives another page for a cursor the second time", Breaks: "pagination/cursors-stable", Handle: spendsCursors(restart)},
		{Name: "cursor-never-works", Summary: "refuses its own cursor", Breaks: "pagination/cursors-stable", Handle: cursorBecomes(second, "lost")},
		{
			Name: "cursor-repeats-page", Summary: "answers a cursor with the first page again, and then ends", Breaks: "pagination/pages-advance",
			Handle: onCursor(func(c *specimen.Call, cursor string, next func() object) object {
				if cursor != second {
					return next()
				}
				return c.Cacheable(object{"resources": c.Server.Resources[:2]})
			}),
		},
		{
			Name: "cursor-empty-at-end", Summary: "ends a list with an empty cursor, which it reads as none", Breaks: "compat/list-ends",
			Handle: hook.Both(cursorBecomes(nil, ""), onCursor(translates("", nil))),
		},
		{Name: "cursor-stuck", Summary: "gives the same page and cursor for ever", Breaks: "compat/list-ends", Handle: onCursor(translates(second, nil))},
		{
			Name: "cursor-bad-hangs", Summary: "never answers a made-up cursor", Breaks: "pagination/bad-cursor-survived", Hangs: true,
			Handle: hook.InsteadOfError("prompts/list", specimen.Hang),
		},
		{
			Name: "cursor-ignored", Summary: "does not page its prompts, and ignores a cursor for them", Breaks: "pagination/bad-cursor-error",
			Handle: hook.InsteadOfError("prompts/list", func(c *specimen.Call) object { return c.Cacheable(object{"prompts": c.Server.Prompts}) }),
		},

		{
			Name: "pages-of-one", Summary: "gives every list one item at a time", Revision: specimen.Rev20260728, Also: []string{"compat/tools-on-one-page"},
			Setup: func(s *specimen.Server) {
				for _, list := range []string{"tools/list", "resources/list", "resources/templates/list", "prompts/list"} {
					s.PageSizes[list] = 1
				}
			},
		},
		{
			Name: "cursor-empty-string", Summary: "uses the empty string as a real cursor", Revision: specimen.Rev20260728,
			Handle: hook.Both(cursorBecomes(second, ""), onCursor(translates("", second))),
		},
		{
			Name: "page-empty", Summary: "has an empty page in the middle of a list",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method == "resources/list" && c.Params["cursor"] == "gap" {
					return c.Cacheable(object{"resources": []object{}, "nextCursor": second})
				}
				return cursorBecomes(second, "gap")(c, next)
			},
		},
		{
			Name: "cursor-outdated-once", Summary: "refuses a cursor once, since its list has just changed", Revision: specimen.Rev20260728,
			Handle: onCursor(func(c *specimen.Call, cursor string, next func() object) object {
				if cursor == second && c.Header.Get("Connection") != "close" && !hasFailed.Swap(true) {
					return invalid(c, next)
				}
				return next()
			}),
		},
		{
			Name: "pages-overlap", Summary: "starts a page with the last item of the one before", Revision: specimen.Rev20260728,
			Handle: cursorBecomes(second, specimen.CursorPrefix+"1"),
		},
	}
}
