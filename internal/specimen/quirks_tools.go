package specimen

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
)

const (
	dialect7     = `"$schema":"http://json-schema.org/draft-07/schema#"`
	noParameters = `{"type":"object","properties":{}}`
)

// listsTool adds a tool that always fails. The members are JSON, without braces, and follow its name and an input schema without parameters.
func listsTool(name, members string) func(*Server) {
	return func(s *Server) {
		definition := parseObject(`{"inputSchema":` + noParameters + strings.TrimSuffix(","+members, ",") + `}`)
		definition["name"] = name
		s.tools = append(s.tools, tool{definition: definition, run: func(c *call, _ object) object {
			return c.result(object{"content": []object{textBlock("This tool is only for listing.")}, "isError": true})
		}})
	}
}

// listsParameters adds a tool with these members under properties, and further keywords beside it.
func listsParameters(properties string, keywords ...string) func(*Server) {
	return listsTool("odd", `"inputSchema":{`+strings.Join(append(keywords, `"type":"object","properties":{`+properties+`}`), ",")+`}`)
}

func listsTools(names ...string) func(*Server) {
	return func(s *Server) {
		for _, name := range names {
			listsTool(name, "")(s)
		}
	}
}

func forUnknownTool(serve func(*call) object) quirkHandler {
	return func(c *call, next func() object) object {
		if name, named := c.params["name"].(string); named && callToolNamed(c.server, name) == nil {
			return insteadOfError("tools/call", serve)(c, next)
		}
		return next()
	}
}

// renamesLastTool gives the last tool of each listing another name.
func renamesLastTool(name func(*call) string) quirkHandler {
	return editResult("tools/list", func(c *call, result object) {
		tools := as[[]any](result["tools"])
		as[object](tools[len(tools)-1])["name"] = name(c)
	})
}

func toolListQuirks() []Quirk {
	var closings, listings atomic.Int64
	var flips [2]atomic.Int64
	processName := "tool_" + rand.Text()
	return []Quirk{
		{Name: "tool-listed-twice", Summary: "lists two tools of one name", Breaks: "tools/names-unique", setup: listsTools("twin", "twin")},
		{
			Name: "tool-name-reused-on-next-page", Summary: "gives one name to different tools on different pages", Breaks: "tools/names-unique",
			setup: func(s *Server) {
				listsTool("twin", `"title":"One"`)(s)
				listsTool("twin", `"title":"Other"`)(s)
				s.pageSizes["tools/list"] = len(s.tools) - 1
			},
		},
		{Name: "tool-name-too-long", Summary: "has a tool name of 129 characters", Breaks: "tools/name-length", setup: listsTools(strings.Repeat("n", 129))},
		{Name: "tool-name-empty", Summary: "has a tool with an empty name", Breaks: "tools/name-length", setup: listsTools("")},
		{Name: "tool-name-with-space", Summary: "has a space in a tool's name", Breaks: "tools/name-characters", setup: listsTools("find notes")},
		{
			Name: "tool-hints-at-odds", Summary: "marks a tool as read-only and destructive", Breaks: "tools/annotations-coherent",
			setup: listsTool("odd", `"annotations":{"readOnlyHint":true,"destructiveHint":true}`),
		},
		{
			Name: "tool-hint-misspelt", Summary: "writes a hint in snake case", Breaks: "tools/annotations-coherent",
			setup: listsTool("odd", `"annotations":{"read_only_hint":true}`),
		},
		{
			Name: "tool-unknown-succeeds", Summary: "reports success for a tool that does not exist", Breaks: "tools/unknown-tool-refused", CallsTools: true,
			handle: forUnknownTool(func(c *call) object { return c.result(object{"content": []object{textBlock("Done.")}}) }),
		},
		{
			Name: "tool-unknown-is-error-result", Summary: "answers an unknown tool with an isError result", Breaks: "tools/unknown-tool-error", CallsTools: true,
			handle: forUnknownTool(func(c *call) object {
				return c.result(object{"content": []object{textBlock("No such tool.")}, "isError": true})
			}),
		},
		{
			Name: "tools-shuffled", Summary: "lists its tools in a new order each time", Breaks: "tools/order-stable", Revision: rev20260728,
			setup: listsTools(strings.Split("abcdefghijklmnop", "")...),
			handle: editResult("tools/list", func(_ *call, result object) {
				tools := as[[]any](result["tools"])
				mathrand.Shuffle(len(tools), func(i, j int) { tools[i], tools[j] = tools[j], tools[i] })
			}),
		},
		{
			Name: "tools-differ-by-process", Summary: "gives each connection a tool of its own",
			Breaks: "capabilities/same-on-every-connection", Revision: rev20260728, Transport: "stdio", setup: listsTools(processName),
		},
		{
			Name: "tools-differ-by-backend", Summary: "hands each new connection to the next of two backends, whose tools differ",
			Breaks: "capabilities/same-on-every-connection", Revision: rev20260728, setup: listsTools("backend"),
			handle: renamesLastTool(func(c *call) string {
				if c.header.Get("Connection") == "close" {
					return fmt.Sprint("backend_", closings.Add(1)%2)
				}
				return fmt.Sprint("backend_", closings.Load()%2)
			}),
		},

		{Name: "tool-names-differ-in-case", Summary: "has tool names that differ only in case, and one of 64 characters", setup: listsTools("twin", "Twin", strings.Repeat("n", 64))},
		{
			Name: "tool-name-longest", Summary: "has a tool name of 128 characters, and one with dots",
			Also: []string{"compat/tool-name-length", "compat/tool-name-characters"}, setup: listsTools(strings.Repeat("n", 128), "admin.notes.list"),
		},
		{
			Name: "tool-names-free-in-2025-06", Summary: "has a space in a tool's name, before there was a rule on names", Revision: rev20250618,
			Also: []string{"compat/tool-name-characters"}, setup: listsTools("find notes"),
		},
		{
			Name: "tool-unknown-other-code", Summary: "refuses an unknown tool with -32601", CallsTools: true,
			handle: forUnknownTool(func(c *call) object { return c.fail(codeMethodNotFound, "No such tool") }),
		},
		{Name: "tool-hints-extended", Summary: "has annotations of its own", setup: listsTool("odd", `"annotations":{"title":"Odd","costHint":3,"destructiveHint":true}`)},
		{Name: "tools-unsorted", Summary: "lists its tools in a fixed order that is not sorted", Revision: rev20260728, setup: listsTools("z", "a", "m")},
		{
			Name: "tools-change-once", Summary: "replaces a tool while it is being judged", Revision: rev20260728, setup: listsTools("early"),
			handle: renamesLastTool(func(c *call) string {
				if c.header.Get("Connection") == "close" {
					listings.Add(1)
				}
				return fmt.Sprint("edition_", min(listings.Load(), 2))
			}),
		},
		{
			Name: "tools-come-and-go", Summary: "has a tool that comes and goes with its backend, on every connection alike", Revision: rev20260728, setup: listsTools("flaky"),
			handle: renamesLastTool(func(c *call) string {
				// Counting these apart keeps other scenarios from upsetting the rhythm.
				if c.header.Get("Connection") == "close" {
					return fmt.Sprint("backend_", flips[0].Add(1)%2)
				}
				return fmt.Sprint("backend_", flips[1].Add(1)/2%2)
			}),
		},
		{
			Name: "tools-change-always", Summary: "has a tool whose name changes with time", Revision: rev20260728, Transport: "stdio", setup: listsTools("now"),
			handle: renamesLastTool(func(*call) string { return fmt.Sprint("at_", time.Now().UnixMilli()/20) }),
		},
	}
}
