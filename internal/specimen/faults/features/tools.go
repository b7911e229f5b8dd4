package features

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

const (
	dialect7     = `"$schema":"http://json-schema.org/draft-07/schema#"`
	noParameters = `{"type":"object","properties":{}}`
)

// listsTool adds a tool that always fails. The members are JSON, without braces, and follow its name and an input schema without parameters.
func listsTool(name, members string) func(*specimen.Server) {
	return func(s *specimen.Server) {
		definition := specimen.ParseObject(`{"inputSchema":` + noParameters + strings.TrimSuffix(","+members, ",") + `}`)
		definition["name"] = name
		s.Tools = append(s.Tools, specimen.Tool{Definition: definition, Run: func(c *specimen.Call, _ object) object {
			return c.Result(object{"content": []object{specimen.TextBlock("This tool is only for listing.")}, "isError": true})
		}})
	}
}

// listsParameters adds a tool with these members under properties, and further keywords beside it.
func listsParameters(properties string, keywords ...string) func(*specimen.Server) {
	return listsTool("odd", `"inputSchema":{`+strings.Join(append(keywords, `"type":"object","properties":{`+properties+`}`), ",")+`}`)
}

func listsTools(names ...string) func(*specimen.Server) {
	return func(s *specimen.Server) {
		for _, name := range names {
			listsTool(name, "")(s)
		}
	}
}

func forUnknownTool(serve func(*specimen.Call) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if name, named := c.Params["name"].(string); named && specimen.CallToolNamed(c.Server, name) == nil {
			return hook.InsteadOfError("tools/call", serve)(c, next)
		}
		return next()
	}
}

// renamesLastTool gives the last tool of each listing another name.
func renamesLastTool(name func(*specimen.Call) string) specimen.Handler {
	return hook.EditResult("tools/list", func(c *specimen.Call, result object) {
		tools := specimen.As[[]any](result["tools"])
		specimen.As[object](tools[len(tools)-1])["name"] = name(c)
	})
}

func toolListQuirks() []specimen.Quirk {
	var closings, listings atomic.Int64
	var flips [2]atomic.Int64
	processName := "tool_" + rand.Text()
	return []specimen.Quirk{
		{Name: "tool-listed-twice", Summary: "lists two tools of one name", Breaks: "tools/names-unique", Setup: listsTools("twin", "twin")},
		{
			Name: "tool-name-reused-on-next-page", Summary: "gives one name to different tools on different pages", Breaks: "tools/names-unique",
			Setup: func(s *specimen.Server) {
				listsTool("twin", `"title":"One"`)(s)
				listsTool("twin", `"title":"Other"`)(s)
				s.PageSizes["tools/list"] = len(s.Tools) - 1
			},
		},
		{Name: "tool-name-too-long", Summary: "has a tool name of 129 characters", Breaks: "tools/name-length", Setup: listsTools(strings.Repeat("n", 129))},
		{Name: "tool-name-empty", Summary: "has a tool with an empty name", Breaks: "tools/name-length", Setup: listsTools("")},
		{Name: "tool-name-with-space", Summary: "has a space in a tool's name", Breaks: "tools/name-characters", Setup: listsTools("find notes")},
		{
			Name: "tool-hints-at-odds", Summary: "marks a tool as read-only and destructive", Breaks: "tools/annotations-coherent",
			Setup: listsTool("odd", `"annotations":{"readOnlyHint":true,"destructiveHint":true}`),
		},
		{
			Name: "tool-hint-misspelt", Summary: "writes a hint in snake case", Breaks: "tools/annotations-coherent",
			Setup: listsTool("odd", `"annotations":{"read_only_hint":true}`),
		},
		{
			Name: "tool-unknown-succeeds", Summary: "reports success for a tool that does not exist", Breaks: "tools/unknown-tool-refused", CallsTools: true,
			Handle: forUnknownTool(func(c *specimen.Call) object {
				return c.Result(object{"content": []object{specimen.TextBlock("Done.")}})
			}),
		},
		{
			Name: "tool-unknown-is-error-result", Summary: "answers an unknown tool with an isError result", Breaks: "tools/unknown-tool-error", CallsTools: true,
			Handle: forUnknownTool(func(c *specimen.Call) object {
				return c.Result(object{"content": []object{specimen.TextBlock("No such tool.")}, "isError": true})
			}),
		},
		{
			Name: "tools-shuffled", Summary: "lists its tools in a new order each time", Breaks: "tools/order-stable", Revision: specimen.Rev20260728,
			Setup: listsTools(strings.Split("abcdefghijklmnop", "")...),
			Handle: hook.EditResult("tools/list", func(_ *specimen.Call, result object) {
				tools := specimen.As[[]any](result["tools"])
				mathrand.Shuffle(len(tools), func(i, j int) { tools[i], tools[j] = tools[j], tools[i] })
			}),
		},
		{
			Name: "tools-differ-by-process", Summary: "gives each connection a tool of its own",
			Breaks: "capabilities/same-on-every-connection", Revision: specimen.Rev20260728, Transport: "stdio", Setup: listsTools(processName),
		},
		{
			Name: "tools-differ-by-backend", Summary: "hands each new connection to the next of two backends, whose tools differ",
			Breaks: "capabilities/same-on-every-connection", Revision: specimen.Rev20260728, Setup: listsTools("backend"),
			Handle: renamesLastTool(func(c *specimen.Call) string {
				if c.Header.Get("Connection") == "close" {
					return fmt.Sprint("backend_", closings.Add(1)%2)
				}
				return fmt.Sprint("backend_", closings.Load()%2)
			}),
		},

		{Name: "tool-names-differ-in-case", Summary: "has tool names that differ only in case, and one of 64 characters", Setup: listsTools("twin", "Twin", strings.Repeat("n", 64))},
		{
			Name: "tool-name-longest", Summary: "has a tool name of 128 characters, and one with dots",
			Also: []string{"compat/tool-name-length", "compat/tool-name-characters"}, Setup: listsTools(strings.Repeat("n", 128), "admin.notes.list"),
		},
		{
			Name: "tool-names-free-in-2025-06", Summary: "has a space in a tool's name, before there was a rule on names", Revision: specimen.Rev20250618,
			Also: []string{"compat/tool-name-characters"}, Setup: listsTools("find notes"),
		},
		{
			Name: "tool-unknown-other-code", Summary: "refuses an unknown tool with -32601", CallsTools: true,
			Handle: forUnknownTool(func(c *specimen.Call) object { return c.Fail(specimen.CodeMethodNotFound, "No such tool") }),
		},
		{Name: "tool-hints-extended", Summary: "has annotations of its own", Setup: listsTool("odd", `"annotations":{"title":"Odd","costHint":3,"destructiveHint":true}`)},
		{Name: "tools-unsorted", Summary: "lists its tools in a fixed order that is not sorted", Revision: specimen.Rev20260728, Setup: listsTools("z", "a", "m")},
		{
			Name: "tools-change-once", Summary: "replaces a tool while it is being judged", Revision: specimen.Rev20260728, Setup: listsTools("early"),
			Handle: renamesLastTool(func(c *specimen.Call) string {
				if c.Header.Get("Connection") == "close" {
					listings.Add(1)
				}
				return fmt.Sprint("edition_", min(listings.Load(), 2))
			}),
		},
		{
			Name: "tools-come-and-go", Summary: "has a tool that comes and goes with its backend, on every connection alike", Revision: specimen.Rev20260728, Setup: listsTools("flaky"),
			Handle: renamesLastTool(func(c *specimen.Call) string {
				// Counting these apart keeps other scenarios from upsetting the rhythm.
				if c.Header.Get("Connection") == "close" {
					return fmt.Sprint("backend_", flips[0].Add(1)%2)
				}
				return fmt.Sprint("backend_", flips[1].Add(1)/2%2)
			}),
		},
		{
			Name: "tools-change-always", Summary: "has a tool whose name changes with time", Revision: specimen.Rev20260728, Transport: "stdio", Setup: listsTools("now"),
			Handle: renamesLastTool(func(*specimen.Call) string { return fmt.Sprint("at_", time.Now().UnixMilli()/20) }),
		},
	}
}
