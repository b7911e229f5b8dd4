package core

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func jsonrpcQuirks() []specimen.Quirk {
	return slices.Concat(envelopeQuirks(), idQuirks(), answerQuirks(), pingQuirks())
}

func isUnknownMethod(c *specimen.Call) bool {
	_, known := c.Server.Methods[c.Method]
	return !known && c.ID != nil && c.Revision != ""
}

func replacing(from, to string) func([]byte) []byte {
	return func(raw []byte) []byte { return bytes.ReplaceAll(raw, []byte(from), []byte(to)) }
}

func envelopeQuirks() []specimen.Quirk {
	sayingOnPing := func(message object) specimen.Handler {
		message["jsonrpc"] = "2.0"
		return hook.Saying("ping", message)
	}
	inError := func(key string, value any) specimen.Handler {
		return hook.EditError(specimen.CodeMethodNotFound, func(_ *specimen.Call, _, failure object) { failure[key] = value })
	}
	return []specimen.Quirk{
		{
			Name: "no-jsonrpc-member", Summary: `leaves "jsonrpc" out of its responses`, Breaks: "jsonrpc/version-member",
			Handle: hook.EditResponse("", func(_ *specimen.Call, response object) { delete(response, "jsonrpc") }),
		},
		{
			Name: "null-error", Summary: `puts "error": null beside each result`, Breaks: "jsonrpc/result-or-error",
			Handle: hook.EditResponse("", func(_ *specimen.Call, response object) {
				if response["result"] != nil {
					response["error"] = nil
				}
			}),
		},
		{
			Name: "null-result", Summary: `answers ping with "result": null`, Breaks: "jsonrpc/result-or-error",
			Handle: hook.EditResponse("ping", func(_ *specimen.Call, response object) { response["result"] = nil }),
		},
		{
			Name: "quoted-error-codes", Summary: "sends the right error codes, each as a string", Breaks: "jsonrpc/error-object",
			Handle: hook.EditResponse("", func(_ *specimen.Call, response object) {
				if failure := specimen.As[object](response["error"]); failure != nil {
					failure["code"] = string(specimen.Encode(failure["code"]))
				}
			}),
		},
		{Name: "string-error-code", Summary: "sends an error code as a string", Breaks: "jsonrpc/error-object", Handle: inError("code", "-32601")},
		{Name: "jsonrpc-range-code", Summary: "invents a code in JSON-RPC's own range", Breaks: "jsonrpc/error-code-range", Handle: inError("code", -32500)},
		{
			Name: "stack-trace-message", Summary: "puts a stack trace in an error's message", Breaks: "jsonrpc/error-message-brief",
			Handle: inError("message", "Method not found\n    at dispatch (server.js:10)\n    at main (server.js:2)"),
		},
		{Name: "error-with-data", Summary: "adds data of any type to an error", Handle: inError("data", []any{1, nil, "x"})},
		{
			Name: "null-params", Summary: `sends a notification with "params": null`, Breaks: "jsonrpc/request-form",
			Handle: sayingOnPing(object{"method": "notifications/example", "params": nil}),
		},
		{
			Name: "notification-with-id", Summary: `sends a notification with "id": null`, Breaks: "jsonrpc/request-form",
			Handle: sayingOnPing(object{"method": "notifications/example", "id": nil}),
		},
		{
			Name: "reused-request-id", Summary: "sends all its pings under one id", Breaks: "jsonrpc/request-ids-unique", Transport: "stdio",
			Handle: sayingOnPing(object{"method": "ping", "id": 1}),
		},
		{
			Name: "reused-id-across-posts", Summary: "pings under one id in each POST of a session", Breaks: "jsonrpc/request-ids-unique",
			Handle: sayingOnPing(object{"method": "ping", "id": 1}),
		},
		{
			Name: "code-page-output", Summary: "writes a dash as the Windows byte 0x97", Breaks: "jsonrpc/utf8", Transport: "stdio",
			Handle: hook.EditResult("initialize", func(_ *specimen.Call, result object) { result["instructions"] = "Notes — for you" }),
			Frame:  replacing("—", "\x97"),
		},
		{
			Name: "extra-members", Summary: "adds a member of its own to every response", Breaks: "compat/no-extra-members",
			Handle: hook.EditResponse("", func(_ *specimen.Call, response object) { response["elapsed"] = 1.5 }),
		},
		{
			Name: "fractional-code", Summary: "spells an error code with a fraction",
			Frame: replacing(`"code":-32601,`, `"code":-32601.0,`),
		},
	}
}

func idQuirks() []specimen.Quirk {
	rewriting := func(rewrite func(id any) any) specimen.Handler {
		return hook.EditResponse("", func(_ *specimen.Call, response object) { response["id"] = rewrite(response["id"]) })
	}
	return []specimen.Quirk{
		{
			Name: "id-always-zero", Summary: "answers everything under the id 0", Breaks: "jsonrpc/id-echoed",
			Handle: rewriting(func(any) any { return 0 }),
		},
		{
			Name: "id-as-number", Summary: `answers the id "1" with 1`, Breaks: "jsonrpc/id-echoed", Transport: "stdio",
			Handle: rewriting(func(id any) any {
				if n, err := strconv.Atoi(specimen.As[string](id)); err == nil {
					return n
				}
				return id
			}),
		},
		{
			Name: "error-without-id", Summary: "leaves the id out of its errors for unknown methods", Breaks: "jsonrpc/id-echoed", Transport: "stdio",
			Handle: hook.When(isUnknownMethod, func(*specimen.Call) object {
				return specimen.Failure(nil, specimen.CodeMethodNotFound, "Method not found")
			}),
		},
		{
			Name: "no-string-ids", Summary: "never answers a request with a string id", Breaks: "jsonrpc/id-echoed", Transport: "stdio", Hangs: true,
			Handle: hook.When(func(c *specimen.Call) bool { return specimen.As[string](c.ID) != "" }, specimen.Hang),
		},
		{
			Name: "zero-id-is-none", Summary: "takes the id 0 for a notification", Breaks: "jsonrpc/id-echoed",
			Handle: hook.When(func(c *specimen.Call) bool { return c.ID == json.Number("0") }, func(*specimen.Call) object { return nil }),
		},
		{
			Name: "rounded-id", Summary: "keeps ids as floats", Breaks: "jsonrpc/large-id",
			Frame: replacing("9007199254740993", "9007199254740992"),
		},
		{
			Name: "invented-parse-error-id", Summary: "answers unreadable input under the id 0", Breaks: "jsonrpc/unreadable-id", Transport: "stdio",
			Frame: replacing(`"id":null`, `"id":0`),
		},
		{Name: "absent-parse-error-id", Summary: "answers unreadable input without an id", Transport: "stdio", Frame: replacing(`"id":null,`, ``)},
		{Name: "own-id-on-refusals", Summary: "gives its HTTP refusals of unreadable input an id of its own", Frame: replacing(`"id":null`, `"id":"server-error"`)},
	}
}

func answerQuirks() []specimen.Quirk {
	isUnknownNotification := func(c *specimen.Call) bool {
		return c.ID == nil && c.Server.Notifications[c.Method] == nil && strings.HasPrefix(c.Method, "notifications/")
	}
	return []specimen.Quirk{
		{
			Name: "accept-any-method", Summary: "answers an unknown method with an empty result", Breaks: "jsonrpc/unknown-method",
			Setup: hook.WithoutStateless, Handle: hook.When(isUnknownMethod, func(c *specimen.Call) object { return c.Result(object{}) }),
		},
		{
			Name: "ignore-unknown-method", Summary: "never answers an unknown method", Breaks: "jsonrpc/unknown-method", Transport: "stdio", Hangs: true,
			Handle: hook.When(isUnknownMethod, specimen.Hang),
		},
		{
			Name: "unknown-method-code", Summary: "answers an unknown method with -32603", Breaks: "jsonrpc/unknown-method-code",
			Setup: hook.WithoutStateless, Handle: hook.When(isUnknownMethod, func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "No handler") }),
		},
		{
			Name: "invalid-params-code", Summary: "answers a mistyped name with -32603", Breaks: "jsonrpc/invalid-params-code",
			Handle: hook.When(func(c *specimen.Call) bool { return specimen.As[[]any](c.Params["name"]) != nil }, func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "Bad name") }),
		},
		{
			Name: "answer-initialized", Summary: "answers notifications/initialized with an error", Breaks: "jsonrpc/notification-unanswered", Transport: "stdio",
			Handle: hook.Saying("notifications/initialized", specimen.Failure(nil, specimen.CodeMethodNotFound, "Method not found")),
		},
		{
			Name: "answer-unknown-notification", Summary: "answers an unknown notification under the id 0", Breaks: "jsonrpc/notification-unanswered", Transport: "stdio",
			Handle: hook.When(isUnknownNotification, func(c *specimen.Call) object {
				c.Send(specimen.Failure(0, specimen.CodeMethodNotFound, "Method not found"))
				return nil
			}),
		},
		{
			Name: "refuse-unknown-notification", Summary: "refuses an unknown notification with HTTP 400 and an error",
			Handle: hook.When(isUnknownNotification, func(c *specimen.Call) object {
				c.Status = http.StatusBadRequest
				return specimen.Failure(nil, specimen.CodeMethodNotFound, "Method not found")
			}),
		},
		{
			Name: "answer-idless-ping", Summary: "answers a ping that has no id", Breaks: "jsonrpc/no-result-without-id",
			Handle: hook.On("ping", hook.ServeAnyway),
		},
		{
			Name: "crash-on-idless-ping", Summary: "exits on a ping that has no id", Breaks: "jsonrpc/missing-id-survived", Transport: "stdio",
			Handle: hook.When(func(c *specimen.Call) bool { return c.Method == "ping" && c.ID == nil }, hook.Crash),
		},
		{
			Name: "answer-idless-ping-and-exit", Summary: "answers a ping that has no id, and exits", Breaks: "jsonrpc/no-result-without-id", Transport: "stdio",
			Handle: hook.When(func(c *specimen.Call) bool { return c.Method == "ping" && c.ID == nil }, func(c *specimen.Call) object {
				c.Send(c.Result(object{}))
				return hook.Crash(c)
			}),
		},
		{
			Name: "answer-everything", Summary: "answers each message, with an id or without", Breaks: "jsonrpc/notification-unanswered", Transport: "stdio",
			Stdio: rewritingLines(func(line []byte, out io.Writer) [][]byte {
				if message, _ := specimen.Decode(line); specimen.Dig(message, "method") != nil && specimen.Dig(message, "id") == nil {
					_, _ = io.WriteString(out, `{"jsonrpc":"2.0","id":null,"result":{}}`+"\n")
				}
				return [][]byte{line}
			}),
		},
		{
			Name: "answer-notifications-under-zero", Summary: "gives each notification a result with the id 0", Breaks: "jsonrpc/notification-unanswered", Transport: "stdio",
			Handle: answeringNotifications(0),
		},
		{
			Name: "answer-notifications-with-200", Summary: "answers each notification with HTTP 200 and a result", Breaks: "jsonrpc/notification-unanswered",
			Handle: answeringNotifications(nil),
		},
		{
			Name: "ascii-only", Summary: "cannot parse a request that holds non-ASCII text", Breaks: "jsonrpc/utf8", Also: []string{"jsonrpc/request-answered"},
			HTTP: hook.InsteadIf(func(r *http.Request) bool {
				return bytes.ContainsFunc(specimen.Encode(hook.Peek(r)), func(r rune) bool { return r > unicode.MaxASCII })
			}, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Bad JSON", http.StatusBadRequest) }),
		},
		{
			Name: "answer-twice", Summary: "answers each ping twice", Breaks: "jsonrpc/one-answer", Transport: "stdio",
			Handle: hook.EditResponse("ping", func(c *specimen.Call, response object) { c.Send(response) }),
		},
		{
			Name: "list-never-answered", Summary: "never answers resources/list", Breaks: "jsonrpc/request-answered", Transport: "stdio", Hangs: true,
			Handle: hook.On("resources/list", specimen.Hang),
		},
		{
			Name: "crash-on-early-ping", Summary: "exits on a ping between initialize and notifications/initialized", Breaks: "jsonrpc/request-answered", Transport: "stdio",
			Handle: hook.When(func(c *specimen.Call) bool {
				revision, initialized := c.Session.State()
				return c.Method == "ping" && revision != "" && !initialized
			}, hook.Crash),
		},
		{
			Name: "crash-after-handshake", Summary: "exits on notifications/initialized", Breaks: "jsonrpc/request-answered", Transport: "stdio",
			Handle: hook.On("notifications/initialized", hook.Crash),
		},
	}
}

func pingQuirks() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "no-ping", Summary: "answers ping with an error", Breaks: "ping/answered", Setup: func(s *specimen.Server) { delete(s.Methods, "ping") }},
		{
			Name: "crash-on-ping", Summary: "exits on ping", Breaks: "ping/answered", Transport: "stdio",
			Handle: hook.On("ping", hook.Crash),
		},
		{
			Name: "pong", Summary: "answers ping with a status", Breaks: "ping/result-empty",
			Handle: hook.EditResult("ping", func(_ *specimen.Call, result object) { result["status"] = "pong" }),
		},
		{
			Name: "ping-with-meta", Summary: "answers ping with nothing but _meta",
			Handle: hook.EditResult("ping", func(_ *specimen.Call, result object) { result["_meta"] = object{"com.example/load": 0} }),
		},
		{
			Name: "ping-without-params", Summary: "refuses a ping that has params", Transport: "stdio", Also: []string{"compat/optional-members"},
			Handle: hook.When(func(c *specimen.Call) bool { return c.Method == "ping" && c.ID != nil && c.Params != nil },
				func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "No params are taken") }),
		},
		{
			Name: "ping-flood", Summary: "sends 100 pings at once", Breaks: "ping/not-excessive", Transport: "stdio",
			Handle: hook.Before("notifications/initialized", func(c *specimen.Call) {
				for i := range 100 {
					c.Send(object{"jsonrpc": "2.0", "id": fmt.Sprint("flood-", i), "method": "ping"})
				}
			}),
		},
	}
}

func answeringNotifications(id any) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if response := next(); !strings.HasPrefix(c.Method, "notifications/") {
			return response
		}
		response := object{"jsonrpc": "2.0", "id": id, "result": object{}}
		if c.Header != nil {
			return response
		}
		c.Send(response)
		return nil
	}
}
