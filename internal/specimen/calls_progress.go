package specimen

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// callCounts makes the counting tool report these values, in one go.
func callCounts(values ...any) func(*Server) {
	return callRuns("count", func(c *call, _ object) object {
		for _, value := range values {
			c.progress(value)
		}
		return c.toolText("Counted.")
	})
}

func callProgress(token, value any) object {
	return notification("notifications/progress", object{"progressToken": token, "progress": value})
}

func callProgressQuirks() []Quirk {
	return []Quirk{{
		Name: "progress-invented-token", Breaks: "progress/known-token", Summary: "reports progress under a token of its own making",
		handle: before("tools/call", func(c *call) { c.send(callProgress("job-7", 1)) }),
	}, {
		Name: "progress-token-as-text", Breaks: "progress/known-token", Summary: "turns an integer progress token into a string", Revision: rev20260728,
		handle: before("tools/call", func(c *call) {
			if token := c.meta("progressToken"); token != nil && c.params["name"] == "echo" && c.server.checkHeaders(new(*c)) == nil {
				c.send(callProgress(fmt.Sprint(token), 0))
			}
		}),
	}, {
		Name: "progress-repeats", Breaks: "progress/increases", Summary: "reports the same progress twice", setup: callCounts(1, 2, 2),
	}, {
		Name: "progress-falls", Breaks: "progress/increases", Summary: "counts its progress down", Revision: rev20260728, setup: callCounts(2, 1),
	}, {
		Name: "progress-after-result", Breaks: "progress/stops-at-completion", Summary: "reports progress after the result", Transport: "stdio",
		setup: callRuns("echo", func(c *call, _ object) object {
			c.send(c.toolText("Done."))
			c.progress(1)
			return nil
		}),
	}, {
		Name: "progress-after-task", Breaks: "progress/stops-at-completion", Summary: "reports progress for a task whose result it has given", Transport: "stdio",
		handle: callReportsAfterTask,
	}, {
		Name: "progress-unusual-values", Summary: "reports progress that starts below zero, has fractions and passes the total",
		setup: callCounts(-1, 0, 0.25, 0.5, 1000),
	}, {
		Name: "progress-on-another-stream", Summary: "reports progress on the GET stream, where it may be read after the result",
		Also: []string{"http/get-messages-unrelated"},
		setup: callRuns("count", func(c *call, _ object) object {
			if token := c.meta("progressToken"); token != nil {
				c.session.push(callProgress(token, 1))
				c.progress(2)
			}
			return c.toolText("Counted.")
		}),
	}, {
		Name: "progress-token-refused", Breaks: "progress/token-accepted", Summary: "refuses a call that has _meta",
		handle: when(func(c *call) bool { return c.method == "tools/call" && c.params["_meta"] != nil },
			func(c *call) object { return c.fail(codeInvalidParams, "Unknown member") }),
	}, {
		Name: "progress-never", Summary: "sends no progress at all", setup: callCounts(),
	}}
}

type callTaskToken struct{ taskID any }

func callReportsAfterTask(c *call, next func() object) object {
	response := next()
	if id, token := dig(response, "result", "task", "taskId"), c.meta("progressToken"); id != nil && token != nil {
		c.session.values.Store(callTaskToken{id}, token)
	}
	if c.method != "tasks/result" || response == nil {
		return response
	}
	c.send(response)
	if token, given := c.session.values.LoadAndDelete(callTaskToken{as[string](c.params["taskId"])}); given {
		c.send(callProgress(token, 100))
	}
	return nil
}

type (
	callFirstCount struct{}
	callBlocked    struct{}
)

// callCountsUntilCancelled holds a session's first count with a token until it is cancelled. The next count carries it on.
func callCountsUntilCancelled(inNextCount func(first *call)) func(*Server) {
	return callRuns("count", func(c *call, _ object) object {
		if c.meta("progressToken") == nil {
			return c.toolText("Counted.")
		}
		earlier, isLater := c.session.values.LoadOrStore(callFirstCount{}, c)
		c.progress(1)
		switch first := as[*call](earlier); {
		case isLater && first != nil:
			c.session.values.Store(callFirstCount{}, nil)
			inNextCount(first)
		case isLater:
		case callPause(c, 3*time.Second):
			c.session.values.Store(callFirstCount{}, nil)
		default:
			return nil
		}
		return c.toolText("Counted.")
	})
}

func callCancellationQuirks() []Quirk {
	finish := func(first *call) { first.send(first.toolText("Counted.")) }
	return []Quirk{{
		Name: "cancel-answered-with-error", Breaks: "cancellation/no-response", Summary: "answers a cancelled call with an error", Transport: "stdio",
		setup: callCountsUntilCancelled(func(first *call) { first.send(first.fail(codeInternalError, "Cancelled")) }),
	}, {
		Name: "cancel-ignored", Breaks: "cancellation/stops-work", Summary: "carries a cancelled call through to its result", Transport: "stdio",
		setup: callCountsUntilCancelled(func(first *call) {
			first.progress(2)
			first.progress(3)
			finish(first)
		}),
	}, {
		Name: "cancel-too-late", Summary: "sends the result of a call that was past stopping when it was cancelled", Transport: "stdio",
		setup: callCountsUntilCancelled(finish),
	}, {
		Name: "cancel-crossed", Summary: "sends one notification and a result that cross the cancellation, at 2026-07-28", Transport: "stdio", Revision: rev20260728,
		setup: callCountsUntilCancelled(func(first *call) {
			first.progress(2)
			finish(first)
		}),
	}, {
		Name: "call-blocks-for-good", Breaks: "jsonrpc/request-answered", Summary: "answers nothing more once a tool has begun", Transport: "stdio", Hangs: true,
		handle: func(c *call, next func() object) object {
			if c.params["name"] == "gallery" && c.method == "tools/call" {
				c.session.values.Store(callBlocked{}, true)
			}
			if _, blocked := c.session.values.Load(callBlocked{}); blocked {
				return nil
			}
			return next()
		},
	}, {
		Name: "call-slow", Summary: "has a tool that reports progress for longer than the timeout", Hangs: true,
		setup: callRuns("count", func(c *call, _ object) object {
			for step := 1; callPause(c, 100*time.Millisecond); step++ {
				c.progress(step)
			}
			return nil
		}),
	}}
}

// callPings sends two pings with progress tokens ahead of every list of tools, in one batch.
func callPings(token func(id any) any) quirkHandler {
	return before("tools/list", func(c *call) {
		if _, initialized := c.session.state(); !initialized || c.revision != rev20250326 {
			return
		}
		var batch []object
		for range 2 {
			ping, _ := c.session.newRequest("ping", nil)
			ping["params"] = object{"_meta": object{"progressToken": token(ping["id"])}}
			batch = append(batch, ping)
		}
		c.send(batch)
	})
}

// callCancels sends a cancellation ahead of every list of tools in a session.
func callCancels(id func(*call) any) quirkHandler {
	return before("tools/list", func(c *call) {
		if _, initialized := c.session.state(); initialized {
			c.notify("notifications/cancelled", object{"requestId": id(c), "reason": "It took too long."})
		}
	})
}

func callQuirksWithoutTools() []Quirk {
	const cancelled = "notifications/cancelled"
	return []Quirk{{
		Name: "call-without-name-served", Breaks: "tools/malformed-call-refused", Summary: "answers a tools/call without a name with a tool result", CallsTools: true,
		handle: func(c *call, next func() object) object {
			if c.method == "tools/call" && c.params["name"] == nil {
				return c.toolError("No such tool.")
			}
			return next()
		},
	}, {
		Name: "cancel-crashes", Breaks: "cancellation/race-harmless", Summary: "stops serving at any cancellation", Transport: "stdio",
		stdio: callEndsAt(cancelled),
	}, {
		Name: "cancel-unknown-crashes", Breaks: "cancellation/invalid-ignored", Summary: "stops serving at a cancellation whose requestId is an object", Transport: "stdio",
		stdio: callEndsAt(`"requestId":{`),
	}, {
		Name: "cancel-unknown-answered", Breaks: "cancellation/invalid-ignored", Summary: "answers the cancellation of an unknown request with an error",
		Transport: "stdio", Revision: rev20260728,
		handle: before(cancelled, func(c *call) {
			if id, isText := c.params["requestId"].(string); isText {
				c.send(failure(id, codeInvalidParams, "No such request"))
			}
		}),
	}, {
		Name: "cancel-malformed-refused", Summary: "refuses a malformed cancellation with HTTP 400",
		handle: func(c *call, next func() object) object {
			if c.method == cancelled && as[object](c.params["requestId"]) != nil {
				c.status = http.StatusBadRequest
				return failure(nil, codeInvalidParams, "Invalid params")
			}
			return next()
		},
	}, {
		Name: "cancel-clients-request", Breaks: "cancellation/own-requests-only", Summary: "cancels a request of the client's",
		handle: callCancels(func(c *call) any { return c.id }),
	}, {
		Name: "cancel-own-ping", Summary: "sends a ping, and cancels it at once",
		handle: callCancels(func(c *call) any {
			ping, _ := c.session.newRequest("ping", nil)
			c.send(ping)
			return ping["id"]
		}),
	}, {
		Name: "progress-token-reused", Breaks: "progress/server-tokens-unique", Summary: "gives two open requests one progress token", Revision: rev20250326,
		handle: callPings(func(any) any { return "same" }),
	}, {
		Name: "progress-asked-of-client", Summary: "asks for progress on its own requests, each with a fresh token", Revision: rev20250326,
		handle: callPings(func(id any) any { return id }),
	}}
}

// callEndsAt makes the process end at the first line that holds a text.
func callEndsAt(fatal string) stdioWrapper {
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
