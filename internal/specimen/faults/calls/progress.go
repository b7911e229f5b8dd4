package calls

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// counts makes the counting tool report these values, in one go.
func counts(values ...any) func(*specimen.Server) {
	return hook.RunTool("count", func(c *specimen.Call, _ object) object {
		for _, value := range values {
			c.Progress(value)
		}
		return c.ToolText("Counted.")
	})
}

func progress(token, value any) object {
	return specimen.Notification("notifications/progress", object{"progressToken": token, "progress": value})
}

func progressQuirks() []specimen.Quirk {
	return []specimen.Quirk{{
		Name: "progress-invented-token", Breaks: "progress/known-token", Summary: "reports progress under a token of its own making",
		Handle: hook.Before("tools/call", func(c *specimen.Call) { c.Send(progress("job-7", 1)) }),
	}, {
		Name: "progress-token-as-text", Breaks: "progress/known-token", Summary: "turns an integer progress token into a string", Revision: specimen.Rev20260728,
		Handle: hook.Before("tools/call", func(c *specimen.Call) {
			if token := c.Meta("progressToken"); token != nil && c.Params["name"] == "echo" && c.Server.CheckHeaders(new(*c)) == nil {
				c.Send(progress(fmt.Sprint(token), 0))
			}
		}),
	}, {
		Name: "progress-repeats", Breaks: "progress/increases", Summary: "reports the same progress twice", Setup: counts(1, 2, 2),
	}, {
		Name: "progress-falls", Breaks: "progress/increases", Summary: "counts its progress down", Revision: specimen.Rev20260728, Setup: counts(2, 1),
	}, {
		Name: "progress-after-result", Breaks: "progress/stops-at-completion", Summary: "reports progress after the result", Transport: "stdio",
		Setup: hook.RunTool("echo", func(c *specimen.Call, _ object) object {
			c.Send(c.ToolText("Done."))
			c.Progress(1)
			return nil
		}),
	}, {
		Name: "progress-after-task", Breaks: "progress/stops-at-completion", Summary: "reports progress for a task whose result it has given", Transport: "stdio",
		Handle: reportsAfterTask,
	}, {
		Name: "progress-unusual-values", Summary: "reports progress that starts below zero, has fractions and passes the total",
		Setup: counts(-1, 0, 0.25, 0.5, 1000),
	}, {
		Name: "progress-on-another-stream", Summary: "reports progress on the GET stream, where it may be read after the result",
		Also: []string{"http/get-messages-unrelated"},
		Setup: hook.RunTool("count", func(c *specimen.Call, _ object) object {
			if token := c.Meta("progressToken"); token != nil {
				c.Session.Push(progress(token, 1))
				c.Progress(2)
			}
			return c.ToolText("Counted.")
		}),
	}, {
		Name: "progress-token-refused", Breaks: "progress/token-accepted", Summary: "refuses a call that has _meta",
		Handle: hook.When(func(c *specimen.Call) bool { return c.Method == "tools/call" && c.Params["_meta"] != nil },
			func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "Unknown member") }),
	}, {
		Name: "progress-never", Summary: "sends no progress at all", Setup: counts(),
	}}
}

type taskToken struct{ taskID any }

func reportsAfterTask(c *specimen.Call, next func() object) object {
	response := next()
	if id, token := specimen.Dig(response, "result", "task", "taskId"), c.Meta("progressToken"); id != nil && token != nil {
		c.Session.Values.Store(taskToken{id}, token)
	}
	if c.Method != "tasks/result" || response == nil {
		return response
	}
	c.Send(response)
	if token, given := c.Session.Values.LoadAndDelete(taskToken{specimen.As[string](c.Params["taskId"])}); given {
		c.Send(progress(token, 100))
	}
	return nil
}

type firstCount struct{}

// countsUntilCancelled holds a session's first count with a token until it is cancelled. The next count carries it on.
func countsUntilCancelled(inNextCount func(first *specimen.Call)) func(*specimen.Server) {
	return hook.RunTool("count", func(c *specimen.Call, _ object) object {
		if c.Meta("progressToken") == nil {
			return c.ToolText("Counted.")
		}
		earlier, isLater := c.Session.Values.LoadOrStore(firstCount{}, c)
		c.Progress(1)
		switch first := specimen.As[*specimen.Call](earlier); {
		case isLater && first != nil:
			c.Session.Values.Store(firstCount{}, nil)
			inNextCount(first)
		case isLater:
		case specimen.CallPause(c, time.Second):
			c.Session.Values.Store(firstCount{}, nil)
		default:
			return nil
		}
		return c.ToolText("Counted.")
	})
}

func cancellationQuirks() []specimen.Quirk {
	finish := func(first *specimen.Call) { first.Send(first.ToolText("Counted.")) }
	return []specimen.Quirk{{
		Name: "cancel-answered-with-error", Breaks: "cancellation/no-response", Summary: "answers a cancelled call with an error", Transport: "stdio",
		Setup: countsUntilCancelled(func(first *specimen.Call) { first.Send(first.Fail(specimen.CodeInternalError, "Cancelled")) }),
	}, {
		Name: "cancel-ignored", Breaks: "cancellation/stops-work", Summary: "carries a cancelled call through to its result", Transport: "stdio",
		Setup: countsUntilCancelled(func(first *specimen.Call) {
			first.Progress(2)
			first.Progress(3)
			finish(first)
		}),
	}, {
		Name: "cancel-of-call-exits", Breaks: "cancellation/race-harmless", Summary: "exits when a tool at work is cancelled", Transport: "stdio",
		Setup: countsUntilCancelled(func(first *specimen.Call) {
			if !specimen.CallPause(first, 200*time.Millisecond) {
				hook.Crash(first)
			}
		}),
	}, {
		Name: "cancel-too-late", Summary: "sends the result of a call that was past stopping when it was cancelled", Transport: "stdio",
		Setup: countsUntilCancelled(finish),
	}, {
		Name: "cancel-crossed", Summary: "sends one notification and a result that cross the cancellation, at 2026-07-28", Transport: "stdio", Revision: specimen.Rev20260728,
		Setup: countsUntilCancelled(func(first *specimen.Call) {
			first.Progress(2)
			finish(first)
		}),
	}, {
		Name: "call-blocks-for-good", Breaks: "jsonrpc/request-answered", Summary: "answers nothing more once a tool has begun", Transport: "stdio", Hangs: true,
		Handle: func(c *specimen.Call, next func() object) object {
			if c.Params["name"] == "gallery" && c.Method == "tools/call" {
				c.Session.Values.Store(hook.Blocked{}, true)
			}
			if _, blocked := c.Session.Values.Load(hook.Blocked{}); blocked {
				return nil
			}
			return next()
		},
	}, {
		Name: "call-slow", Summary: "has a tool that reports progress for longer than the timeout", Hangs: true,
		Setup: hook.RunTool("count", func(c *specimen.Call, _ object) object {
			for step := 1; specimen.CallPause(c, 100*time.Millisecond); step++ {
				c.Progress(step)
			}
			return nil
		}),
	}}
}

// pings sends two pings with progress tokens ahead of every list of tools, in one batch.
func pings(token func(id any) any) specimen.Handler {
	return hook.Before("tools/list", func(c *specimen.Call) {
		if _, initialized := c.Session.State(); !initialized || c.Revision != specimen.Rev20250326 {
			return
		}
		var batch []object
		for range 2 {
			ping, _ := c.Session.NewRequest("ping", nil)
			ping["params"] = object{"_meta": object{"progressToken": token(ping["id"])}}
			batch = append(batch, ping)
		}
		c.Send(batch)
	})
}

// cancels sends a cancellation ahead of every list of tools in a session.
func cancels(id func(*specimen.Call) any) specimen.Handler {
	return hook.Before("tools/list", func(c *specimen.Call) {
		if _, initialized := c.Session.State(); initialized {
			c.Notify("notifications/cancelled", object{"requestId": id(c), "reason": "It took too long."})
		}
	})
}

func quirksWithoutTools() []specimen.Quirk {
	const cancelled = "notifications/cancelled"
	return []specimen.Quirk{{
		Name: "call-without-name-served", Breaks: "tools/malformed-call-refused", Summary: "answers a tools/call without a name with a tool result", CallsTools: true,
		Handle: func(c *specimen.Call, next func() object) object {
			if c.Method == "tools/call" && c.Params["name"] == nil {
				return c.ToolError("No such tool.")
			}
			return next()
		},
	}, {
		Name: "cancel-crashes", Breaks: "cancellation/race-harmless", Summary: "stops serving at any cancellation", Transport: "stdio",
		Stdio: endsAt(cancelled),
	}, {
		Name: "cancel-unknown-crashes", Breaks: "cancellation/invalid-ignored", Summary: "stops serving at a cancellation whose requestId is an object", Transport: "stdio",
		Stdio: endsAt(`"requestId":{`),
	}, {
		Name: "cancel-unknown-answered", Breaks: "cancellation/invalid-ignored", Summary: "answers the cancellation of an unknown request with an error",
		Transport: "stdio", Revision: specimen.Rev20260728,
		Handle: hook.Before(cancelled, func(c *specimen.Call) {
			if id, isText := c.Params["requestId"].(string); isText {
				c.Send(specimen.Failure(id, specimen.CodeInvalidParams, "No such request"))
			}
		}),
	}, {
		Name: "cancel-malformed-refused", Summary: "refuses a malformed cancellation with HTTP 400",
		Handle: func(c *specimen.Call, next func() object) object {
			if c.Method == cancelled && specimen.As[object](c.Params["requestId"]) != nil {
				c.Status = http.StatusBadRequest
				return specimen.Failure(nil, specimen.CodeInvalidParams, "Invalid params")
			}
			return next()
		},
	}, {
		Name: "cancel-clients-request", Breaks: "cancellation/own-requests-only", Summary: "cancels a request of the client's",
		Handle: cancels(func(c *specimen.Call) any { return c.ID }),
	}, {
		Name: "cancel-own-ping", Summary: "sends a ping, and cancels it at once",
		Handle: cancels(func(c *specimen.Call) any {
			ping, _ := c.Session.NewRequest("ping", nil)
			c.Send(ping)
			return ping["id"]
		}),
	}, {
		Name: "progress-token-reused", Breaks: "progress/server-tokens-unique", Summary: "gives two open requests one progress token", Revision: specimen.Rev20250326,
		Handle: pings(func(any) any { return "same" }),
	}, {
		Name: "progress-asked-of-client", Summary: "asks for progress on its own requests, each with a fresh token", Revision: specimen.Rev20250326,
		Handle: pings(func(id any) any { return id }),
	}}
}

// endsAt makes the process end at the first line that holds a text.
func endsAt(fatal string) specimen.StdioWrapper {
	return func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
		passed, pass := io.Pipe()
		go func() {
			for lines := bufio.NewScanner(in); lines.Scan() && !strings.Contains(lines.Text(), fatal); {
				_, _ = fmt.Fprintln(pass, lines.Text()) // the reader outlives this loop
			}
			_ = pass.Close() // a pipe's Close never fails
		}()
		serve(passed, out)
	}
}
