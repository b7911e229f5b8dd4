package specimen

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
)

func jsonrpcQuirks() []Quirk {
	return slices.Concat(envelopeQuirks(), []Quirk{sessionlessPings()}, idQuirks(), answerQuirks(), pingQuirks())
}

func isUnknownMethod(c *call) bool {
	_, known := c.server.methods[c.method]
	return !known && c.id != nil && c.revision != ""
}

func replacing(from, to string) func([]byte) []byte {
	return func(raw []byte) []byte { return bytes.ReplaceAll(raw, []byte(from), []byte(to)) }
}

func envelopeQuirks() []Quirk {
	sayingOnPing := func(message object) quirkHandler {
		message["jsonrpc"] = "2.0"
		return saying("ping", message)
	}
	inError := func(key string, value any) quirkHandler {
		return editError(codeMethodNotFound, func(_ *call, _, failure object) { failure[key] = value })
	}
	return []Quirk{
		{
			Name: "no-jsonrpc-member", Summary: `leaves "jsonrpc" out of its responses`, Breaks: "jsonrpc/version-member",
			handle: editResponse("", func(_ *call, response object) { delete(response, "jsonrpc") }),
		},
		{
			Name: "null-error", Summary: `puts "error": null beside each result`, Breaks: "jsonrpc/result-or-error",
			handle: editResponse("", func(_ *call, response object) {
				if response["result"] != nil {
					response["error"] = nil
				}
			}),
		},
		{
			Name: "null-result", Summary: `answers ping with "result": null`, Breaks: "jsonrpc/result-or-error",
			handle: editResponse("ping", func(_ *call, response object) { response["result"] = nil }),
		},
		{
			Name: "quoted-error-codes", Summary: "sends the right error codes, each as a string", Breaks: "jsonrpc/error-object",
			handle: editResponse("", func(_ *call, response object) {
				if failure := as[object](response["error"]); failure != nil {
					failure["code"] = string(encode(failure["code"]))
				}
			}),
		},
		{Name: "string-error-code", Summary: "sends an error code as a string", Breaks: "jsonrpc/error-object", handle: inError("code", "-32601")},
		{Name: "jsonrpc-range-code", Summary: "invents a code in JSON-RPC's own range", Breaks: "jsonrpc/error-code-range", handle: inError("code", -32500)},
		{
			Name: "stack-trace-message", Summary: "puts a stack trace in an error's message", Breaks: "jsonrpc/error-message-brief",
			handle: inError("message", "Method not found\n    at dispatch (server.js:10)\n    at main (server.js:2)"),
		},
		{Name: "error-with-data", Summary: "adds data of any type to an error", handle: inError("data", []any{1, nil, "x"})},
		{
			Name: "null-params", Summary: `sends a notification with "params": null`, Breaks: "jsonrpc/request-form",
			handle: sayingOnPing(object{"method": "notifications/example", "params": nil}),
		},
		{
			Name: "notification-with-id", Summary: `sends a notification with "id": null`, Breaks: "jsonrpc/request-form",
			handle: sayingOnPing(object{"method": "notifications/example", "id": nil}),
		},
		{
			Name: "reused-request-id", Summary: "sends all its pings under one id", Breaks: "jsonrpc/request-ids-unique", Transport: "stdio",
			handle: sayingOnPing(object{"method": "ping", "id": 1}),
		},
		{
			Name: "reused-id-across-posts", Summary: "pings under one id in each POST of a session", Breaks: "jsonrpc/request-ids-unique",
			handle: sayingOnPing(object{"method": "ping", "id": 1}),
		},
		{
			Name: "code-page-output", Summary: "writes a dash as the Windows byte 0x97", Breaks: "jsonrpc/utf8", Transport: "stdio",
			handle: editResult("initialize", func(_ *call, result object) { result["instructions"] = "Notes — for you" }),
			frame:  replacing("—", "\x97"),
		},
		{
			Name: "extra-members", Summary: "adds members of its own to every response, and spells numbers with a fraction",
			handle: editResponse("", func(_ *call, response object) { response["elapsed"] = 1.5 }),
			frame:  replacing(`"code":-32601,`, `"code":-32601.0,`),
		},
	}
}

func sessionlessPings() Quirk {
	quirks := httpSessionQuirks()
	quirk := quirks[slices.IndexFunc(quirks, func(q Quirk) bool { return q.Name == "http-no-sessions" })]
	quirk.Name, quirk.Summary = "sessionless-pings", "issues no session ids, and numbers its own requests afresh in each POST"
	quirk.handle = both(quirk.handle, before("ping", func(c *call) {
		if !c.isStateless() {
			c.send(object{"jsonrpc": "2.0", "id": 0, "method": "ping"})
		}
	}))
	return quirk
}

func idQuirks() []Quirk {
	rewriting := func(rewrite func(id any) any) quirkHandler {
		return editResponse("", func(_ *call, response object) { response["id"] = rewrite(response["id"]) })
	}
	return []Quirk{
		{
			Name: "id-always-zero", Summary: "answers everything under the id 0", Breaks: "jsonrpc/id-echoed",
			handle: rewriting(func(any) any { return 0 }),
		},
		{
			Name: "id-as-number", Summary: `answers the id "1" with 1`, Breaks: "jsonrpc/id-echoed", Transport: "stdio",
			handle: rewriting(func(id any) any {
				if n, err := strconv.Atoi(as[string](id)); err == nil {
					return n
				}
				return id
			}),
		},
		{
			Name: "error-without-id", Summary: "leaves the id out of its errors for unknown methods", Breaks: "jsonrpc/id-echoed", Transport: "stdio",
			handle: when(isUnknownMethod, func(*call) object { return failure(nil, codeMethodNotFound, "Method not found") }),
		},
		{
			Name: "no-string-ids", Summary: "never answers a request with a string id", Breaks: "jsonrpc/id-echoed", Transport: "stdio", Hangs: true,
			handle: when(func(c *call) bool { return as[string](c.id) != "" }, hang),
		},
		{
			Name: "zero-id-is-none", Summary: "takes the id 0 for a notification", Breaks: "jsonrpc/id-echoed",
			handle: when(func(c *call) bool { return c.id == json.Number("0") }, func(*call) object { return nil }),
		},
		{
			Name: "rounded-id", Summary: "keeps ids as floats", Breaks: "jsonrpc/large-id",
			frame: replacing("9007199254740993", "9007199254740992"),
		},
		{
			Name: "invented-parse-error-id", Summary: "answers unreadable input under the id 0", Breaks: "jsonrpc/unreadable-id", Transport: "stdio",
			frame: replacing(`"id":null`, `"id":0`),
		},
		{Name: "absent-parse-error-id", Summary: "answers unreadable input without an id", Transport: "stdio", frame: replacing(`"id":null,`, ``)},
		{Name: "own-id-on-refusals", Summary: "gives its HTTP refusals of unreadable input an id of its own", frame: replacing(`"id":null`, `"id":"server-error"`)},
	}
}

func answerQuirks() []Quirk {
	isUnknownNotification := func(c *call) bool {
		return c.id == nil && c.server.notifications[c.method] == nil && strings.HasPrefix(c.method, "notifications/")
	}
	return []Quirk{
		{
			Name: "accept-any-method", Summary: "answers an unknown method with an empty result", Breaks: "jsonrpc/unknown-method",
			setup: withoutStateless, handle: when(isUnknownMethod, func(c *call) object { return c.result(object{}) }),
		},
		{
			Name: "ignore-unknown-method", Summary: "never answers an unknown method", Breaks: "jsonrpc/unknown-method", Transport: "stdio", Hangs: true,
			handle: when(isUnknownMethod, hang),
		},
		{
			Name: "unknown-method-code", Summary: "answers an unknown method with -32603", Breaks: "jsonrpc/unknown-method-code",
			setup: withoutStateless, handle: when(isUnknownMethod, func(c *call) object { return c.fail(codeInternalError, "No handler") }),
		},
		{
			Name: "invalid-params-code", Summary: "answers a mistyped name with -32603", Breaks: "jsonrpc/invalid-params-code",
			handle: when(func(c *call) bool { return as[[]any](c.params["name"]) != nil }, func(c *call) object { return c.fail(codeInternalError, "Bad name") }),
		},
		{
			Name: "answer-initialized", Summary: "answers notifications/initialized with an error", Breaks: "jsonrpc/notification-unanswered", Transport: "stdio",
			handle: saying("notifications/initialized", failure(nil, codeMethodNotFound, "Method not found")),
		},
		{
			Name: "answer-unknown-notification", Summary: "answers an unknown notification under the id 0", Breaks: "jsonrpc/notification-unanswered", Transport: "stdio",
			handle: when(isUnknownNotification, func(c *call) object {
				c.send(failure(0, codeMethodNotFound, "Method not found"))
				return nil
			}),
		},
		{
			Name: "refuse-unknown-notification", Summary: "refuses an unknown notification with HTTP 400 and an error",
			handle: when(isUnknownNotification, func(c *call) object {
				c.status = http.StatusBadRequest
				return failure(nil, codeMethodNotFound, "Method not found")
			}),
		},
		{
			Name: "answer-idless-ping", Summary: "answers a ping that has no id", Breaks: "jsonrpc/no-result-without-id",
			handle: on("ping", serveAnyway),
		},
		{
			Name: "crash-on-idless-ping", Summary: "exits on a ping that has no id", Breaks: "jsonrpc/missing-id-survived", Transport: "stdio",
			handle: when(func(c *call) bool { return c.method == "ping" && c.id == nil }, crash),
		},
		{
			Name: "answer-idless-ping-and-exit", Summary: "answers a ping that has no id, and exits", Breaks: "jsonrpc/no-result-without-id", Transport: "stdio",
			handle: when(func(c *call) bool { return c.method == "ping" && c.id == nil }, func(c *call) object {
				c.send(c.result(object{}))
				return crash(c)
			}),
		},
		{
			Name: "answer-everything", Summary: "answers each message, with an id or without", Breaks: "jsonrpc/notification-unanswered", Transport: "stdio",
			stdio: rewritingLines(func(line []byte, out io.Writer) [][]byte {
				if message, _ := decode(line); dig(message, "method") != nil && dig(message, "id") == nil {
					_, _ = io.WriteString(out, `{"jsonrpc":"2.0","id":null,"result":{}}`+"\n")
				}
				return [][]byte{line}
			}),
		},
		{
			Name: "answer-notifications-under-zero", Summary: "gives each notification a result with the id 0", Breaks: "jsonrpc/notification-unanswered", Transport: "stdio",
			handle: answeringNotifications(0),
		},
		{
			Name: "answer-notifications-with-200", Summary: "answers each notification with HTTP 200 and a result", Breaks: "jsonrpc/notification-unanswered",
			handle: answeringNotifications(nil),
		},
		{
			Name: "ascii-only", Summary: "cannot parse a request that holds non-ASCII text", Breaks: "jsonrpc/utf8",
			http: insteadIf(func(r *http.Request) bool {
				return bytes.ContainsFunc(encode(peek(r)), func(r rune) bool { return r > unicode.MaxASCII })
			}, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Bad JSON", http.StatusBadRequest) }),
		},
		{
			Name: "answer-twice", Summary: "answers each ping twice", Breaks: "jsonrpc/one-answer", Transport: "stdio",
			handle: editResponse("ping", func(c *call, response object) { c.send(response) }),
		},
		{
			Name: "list-never-answered", Summary: "never answers resources/list", Breaks: "jsonrpc/request-answered", Transport: "stdio", Hangs: true,
			handle: on("resources/list", hang),
		},
		{
			Name: "crash-on-early-ping", Summary: "exits on a ping between initialize and notifications/initialized", Breaks: "jsonrpc/request-answered", Transport: "stdio",
			handle: when(func(c *call) bool {
				revision, initialized := c.session.state()
				return c.method == "ping" && revision != "" && !initialized
			}, crash),
		},
		{
			Name: "crash-after-handshake", Summary: "exits on notifications/initialized", Breaks: "jsonrpc/request-answered", Transport: "stdio",
			handle: on("notifications/initialized", crash),
		},
	}
}

func pingQuirks() []Quirk {
	return []Quirk{
		{Name: "no-ping", Summary: "answers ping with an error", Breaks: "ping/answered", setup: func(s *Server) { delete(s.methods, "ping") }},
		{
			Name: "crash-on-ping", Summary: "exits on ping", Breaks: "ping/answered", Transport: "stdio",
			handle: on("ping", crash),
		},
		{
			Name: "pong", Summary: "answers ping with a status", Breaks: "ping/result-empty",
			handle: editResult("ping", func(_ *call, result object) { result["status"] = "pong" }),
		},
		{
			Name: "ping-with-meta", Summary: "answers ping with nothing but _meta",
			handle: editResult("ping", func(_ *call, result object) { result["_meta"] = object{"com.example/load": 0} }),
		},
		{
			Name: "ping-without-params", Summary: "refuses a ping that has params", Transport: "stdio",
			handle: when(func(c *call) bool { return c.method == "ping" && c.id != nil && c.params != nil },
				func(c *call) object { return c.fail(codeInvalidParams, "No params are taken") }),
		},
		{
			Name: "ping-flood", Summary: "sends 100 pings at once", Breaks: "ping/not-excessive", Transport: "stdio",
			handle: before("notifications/initialized", func(c *call) {
				for i := range 100 {
					c.send(object{"jsonrpc": "2.0", "id": fmt.Sprint("flood-", i), "method": "ping"})
				}
			}),
		},
	}
}

func answeringNotifications(id any) quirkHandler {
	return func(c *call, next func() object) object {
		if response := next(); !strings.HasPrefix(c.method, "notifications/") {
			return response
		}
		response := object{"jsonrpc": "2.0", "id": id, "result": object{}}
		if c.header != nil {
			return response
		}
		c.send(response)
		return nil
	}
}
