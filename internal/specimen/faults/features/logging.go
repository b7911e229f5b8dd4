package features

import (
	"io"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func logMessage(level string) object {
	return specimen.Notification("notifications/message", object{"level": level, "data": "Listing."})
}

func loggingQuirks() []specimen.Quirk {
	const onlyAsked = "logging/only-when-asked"
	logsUnasked := hook.Before("prompts/list", func(c *specimen.Call) { c.Send(logMessage("info")) })
	logsAtEveryLevel := hook.Before("tools/list", func(c *specimen.Call) {
		for i, level := range specimen.LogLevels {
			c.Log(level, []any{nil, "text", 1, object{}}[i%4])
		}
	})
	logsAtStart := func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
		_, _ = out.Write(append(specimen.Encode(logMessage("info")), '\n')) // a client that has gone closes the input too
		serve(in, out)
	}
	return []specimen.Quirk{
		{
			Name: "log-level-unchecked", Summary: "accepts any log level", Breaks: "logging/bad-level-error",
			Handle: hook.On("logging/setLevel", func(c *specimen.Call) object { return c.Result(object{}) }),
		},
		{
			Name: "log-level-unchecked-per-request", Summary: "serves a request with any logLevel", Breaks: "logging/bad-level-error", Revision: specimen.Rev20260728,
			Handle: func(c *specimen.Call, next func() object) object {
				if !slices.Contains(specimen.LogLevels, c.LogLevel()) {
					delete(specimen.As[object](c.Params["_meta"]), specimen.MetaLogLevel)
				}
				return next()
			},
		},
		{
			Name: "log-level-ignored-per-request", Summary: "sends debug messages whatever the logLevel", Breaks: "logging/level-respected", Revision: specimen.Rev20260728,
			Handle: hook.Before("tools/list", func(c *specimen.Call) {
				if c.LogLevel() != "" {
					c.Send(logMessage("debug"))
				}
			}),
		},
		{
			Name: "log-level-forgotten", Summary: "accepts logging/setLevel, and goes on sending everything", Breaks: "logging/level-respected", CallsTools: true,
			Handle: hook.Before("tools/call", func(c *specimen.Call) { c.Session.Values.Store(specimen.LogLevelKey{}, "debug") }),
		},
		{Name: "log-unasked", Summary: "logs for a request without a logLevel", Breaks: onlyAsked, Revision: specimen.Rev20260728, Handle: logsUnasked},
		{Name: "log-at-start", Summary: "sends a log message as it starts", Breaks: onlyAsked, Revision: specimen.Rev20260728, Transport: "stdio", Stdio: logsAtStart},
		{
			Name: "log-on-subscription", Summary: "logs on a subscription", Breaks: onlyAsked, Revision: specimen.Rev20260728,
			Handle: hook.Before("tools/list", func(c *specimen.Call) {
				if c.LogLevel() != "" {
					c.Notify("notifications/message", object{"level": "emergency", "data": "Listing.", "_meta": object{"io.modelcontextprotocol/subscriptionId": c.ID}})
				}
			}),
		},
		{
			Name: "log-after-response", Summary: "sends a request's log message after its response", Breaks: "logging/before-the-response",
			Revision: specimen.Rev20260728, Transport: "stdio",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method != "tools/list" || c.LogLevel() == "" {
					return next()
				}
				c.Send(slices.Concat(specimen.Encode(next()), []byte("\n"), specimen.Encode(logMessage("emergency"))))
				return nil
			},
		},

		{Name: "log-before-set-level", Summary: "logs before the client has set a level", Handle: hook.Before("prompts/list", func(c *specimen.Call) {
			if c.LogLevel() == "" && c.Revision != "" && !c.IsStateless() {
				c.Send(logMessage("debug"))
			}
		})},
		{Name: "log-as-level-changes", Summary: "logs at the old level while it sets a new one", Transport: "stdio", Handle: hook.Before("logging/setLevel", func(c *specimen.Call) { c.Send(logMessage("debug")) })},
		{Name: "log-any-data", Summary: "logs at every level that was asked for, with any JSON as data", Revision: specimen.Rev20260728, Handle: logsAtEveryLevel},
		{Name: "log-any-data-on-stdio", Summary: "does the same where messages name no request", Revision: specimen.Rev20260728, Transport: "stdio", Handle: logsAtEveryLevel},
	}
}
