package calls

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

const undefinedRead = "Cannot read properties of undefined (reading 'length')"

// forText makes a tool answer in another way where its text meets a condition.
func forText(tool string, condition func(string) bool, serve func(*specimen.Call) object) specimen.Handler {
	return hook.When(func(c *specimen.Call) bool {
		text, isText := specimen.Dig(c.Params, "arguments", "text").(string)
		return c.Params["name"] == tool && c.Params["task"] == nil && isText && condition(text)
	}, serve)
}

func isEmpty(text string) bool      { return text == "" }
func hasLineBreak(text string) bool { return strings.Contains(text, "\n") }

func reports(text string) func(*specimen.Call) object {
	return func(c *specimen.Call) object { return c.ToolError(text) }
}

func crashQuirks() []specimen.Quirk {
	return []specimen.Quirk{{
		Name: "call-throws-on-empty", Breaks: "tools/no-crash", Summary: "lets an exception out of a tool for an empty text",
		Handle: forText("echo", isEmpty, reports(undefinedRead)),
	}, {
		Name: "call-internal-error-on-accents", Breaks: "tools/no-crash", Summary: "has an internal error for text beyond ASCII",
		Revision: specimen.Rev20260728,
		Handle: forText("echo", func(text string) bool { return utf8.RuneCountInString(text) < len(text) }, func(c *specimen.Call) object {
			return c.Fail(specimen.CodeInternalError, "Internal error")
		}),
	}, {
		Name: "call-exits-on-long-text", Breaks: "tools/no-crash", Also: []string{"jsonrpc/request-answered"}, Summary: "dies of a text of more than 64 KiB",
		Transport: "stdio", Handle: forText("echo", func(text string) bool { return len(text) > 1<<16 }, hook.Crash),
	}, {
		Name: "call-hangs-on-line-break", Breaks: "tools/no-crash", Summary: "never answers a call whose text has a line break", Hangs: true,
		Handle: forText("echo", hasLineBreak, func(c *specimen.Call) object {
			<-c.Ctx.Done()
			return nil
		}),
	}, {
		Name: "call-keeps-lock", Breaks: "tools/no-crash", Summary: "has a tool that never ends, and holds a lock that all tools need", Transport: "stdio", Hangs: true,
		Setup: keepLock,
	}, {
		Name: "call-refuses-empty", Summary: "refuses an empty text, and quotes the exception that it has caught",
		Handle: forText("echo", isEmpty, reports("The text is no number: invalid literal for int() with base 10: ''")),
	}, {
		Name: "call-says-output-broke", Breaks: "tools/output-matches-schema", Summary: "has its SDK report an invalid result for an empty text",
		Handle: forText("measure", isEmpty, reports("Output validation error: None is not of type 'integer'")),
	}, {
		Name: "call-never-works", Breaks: "tools/required-tools-work", Summary: "refuses every call of a tool that the user requires",
		RequiredTools: "ech*", Setup: hook.RunTool("echo", func(c *specimen.Call, _ object) object { return c.ToolError("No API key is set.") }),
	}, {
		Name: "call-works-when-required", Summary: "serves a tool that the user requires", RequiredTools: "echo",
	}, {
		Name: "call-link-leads-nowhere", Breaks: "tools/links-can-be-read", Summary: "links to a resource that it does not serve",
		Setup: hook.RunTool("gallery", func(c *specimen.Call, _ object) object {
			return c.Result(object{"content": []object{{"type": "resource_link", "uri": "note://gone", "name": "gone"}}})
		}),
	}, {
		Name: "call-keeps-notes", Summary: "has tools whose ids lead from one to the next", Setup: keepNotes(false),
	}, {
		Name: "call-breaks-on-stored-note", Breaks: "tools/no-crash", Summary: "stores a note with an empty text, and cannot read it back", Setup: keepNotes(true),
	}}
}

func keepLock(s *specimen.Server) {
	var isLocked atomic.Bool
	tool := func(name string, readOnly bool) specimen.Tool {
		return specimen.Tool{Definition: specimen.CallDefinition(name, "Works on the list.", readOnly, object{}), Run: func(c *specimen.Call, _ object) object {
			if isLocked.CompareAndSwap(false, !readOnly); isLocked.Load() {
				<-c.Ctx.Done()
				return nil
			}
			return c.ToolText("Empty.")
		}}
	}
	s.Tools = []specimen.Tool{tool("show", true), tool("clear", false)}
}

// keepNotes adds tools that create, get and delete notes. The id of a new one is given in a sentence.
func keepNotes(breaksOnEmpty bool) func(*specimen.Server) {
	return func(s *specimen.Server) {
		var mu sync.Mutex
		notes, made := map[string]string{"note-1": "Older than the run."}, 1
		add := func(name string, readOnly bool, member string, run func(c *specimen.Call, value string) object) {
			definition := specimen.CallDefinition(name, "Works on a note.", readOnly, object{member: object{"type": "string"}}, member)
			s.Tools = append(s.Tools, specimen.Tool{Definition: definition, Run: func(c *specimen.Call, arguments object) object {
				mu.Lock()
				defer mu.Unlock()
				value := specimen.As[string](arguments[member])
				if _, exists := notes[value]; member == "note_id" && !exists {
					return c.ToolError("No such note. Try note-1.")
				}
				return run(c, value)
			}})
		}
		add("delete_note", false, "note_id", func(c *specimen.Call, id string) object {
			delete(notes, id)
			return c.ToolText("Deleted.")
		})
		add("get_note", true, "note_id", func(c *specimen.Call, id string) object {
			if breaksOnEmpty && notes[id] == "" {
				return c.ToolError(undefinedRead)
			}
			return c.ToolText(notes[id])
		})
		add("create_note", false, "text", func(c *specimen.Call, text string) object {
			made++
			notes[fmt.Sprint("note-", made)] = text
			return c.ToolText(fmt.Sprintf("Created note note-%d.", made))
		})
	}
}

func featureCrashQuirks() []specimen.Quirk {
	failing := func(method, part, message string, path ...string) specimen.Handler {
		return hook.When(func(c *specimen.Call) bool {
			return c.Method == method && strings.Contains(specimen.As[string](specimen.Dig(c.Params, path...)), part)
		}, func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, message) })
	}
	return []specimen.Quirk{{
		Name: "template-throws-on-percent", Breaks: "resources/no-crash", Summary: "decodes a template's variable twice",
		Handle: failing("resources/read", "%25", "URI malformed", "uri"),
	}, {
		Name: "template-fails-on-suggestion", Breaks: "resources/no-crash", Summary: "has an internal error for a value that it has suggested",
		Handle: failing("resources/read", "tuesday", "Internal error", "uri"),
	}, {
		Name: "template-refuses-by-internal-error", Summary: "refuses an unusual value of a template's variable with -32603 and a reason",
		Handle: failing("resources/read", "%25", "No such day", "uri"),
	}, {
		Name: "resources-mostly-text", Summary: "lists many texts beside a few resources of other types",
		Setup: func(s *specimen.Server) {
			for i := range 10 {
				s.Resources = append(s.Resources, object{"uri": fmt.Sprint("note://a", i), "name": fmt.Sprint("a", i), "mimeType": "text/plain"})
			}
		},
	}, {
		Name: "prompt-throws-on-tone", Breaks: "prompts/no-crash", Summary: "lets an exception out of a prompt for an optional argument",
		Handle: failing("prompts/get", "sample", undefinedRead, "arguments", "tone"),
	}, {
		Name: "completion-throws-on-bracket", Breaks: "completion/listed-can-be-completed", Summary: "makes a regular expression of what is typed",
		Handle: failing("completion/complete", "(", "Invalid regular expression: /(/: Unterminated group", "argument", "value"),
	}}
}
