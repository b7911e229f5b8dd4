package web

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

var (
	httpEventID     = regexp.MustCompile(`(?m)^id: .*\n`)
	httpStreamInID  = regexp.MustCompile(`(?m)^id: \d+-`)
	httpEmptyEvents = regexp.MustCompile(`(?m)^id: .*\ndata:\n\n`)
)

var httpKeepStreamsOpen = specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if next.ServeHTTP(w, r); hook.IsEventStream(w.Header()) {
		<-r.Context().Done()
	}
})

// httpCloseEarly ends each POST's stream after one event with an id, so that its answer has to be fetched by resuming.
func httpCloseEarly(farewell string) specimen.Middleware {
	return hook.EditWhole(func(w http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
		if id := httpStreamInID.FindString(response.Body.String()); id != "" && hook.IsEventStream(w.Header()) {
			response.Body.Reset()
			response.Body.WriteString(id + "0\ndata:\n" + farewell + "\n")
		}
	})
}

// httpProgress reports progress on a request that asks for it, in a way of the caller's choosing.
func httpProgress(report func(c *specimen.Call, progress object)) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if token := c.Meta("progressToken"); token != nil && c.Method == "ping" {
			report(c, specimen.Notification("notifications/progress", object{"progressToken": token, "progress": 1}))
		}
		return next()
	}
}

func httpStreamQuirks() []specimen.Quirk {
	type latestProgress struct{}
	return []specimen.Quirk{
		{Name: "http-keep-alive-as-data", Summary: "sends keep-alives as message events", Breaks: "http/message-events", HTTP: hook.ReplaceInEvents("}\n\n", "}\n\ndata: keep-alive\n\n")},
		{
			Name: "http-ornate-events", Summary: "writes events with CRLF, comments, no type, data on several lines, and heartbeats between them",
			HTTP: hook.ReplaceInEvents("event: message\n", ": comment\r\n", `,"jsonrpc"`, ",\r\ndata:\"jsonrpc\"", "\n\n", "\r\n\r\nevent: heartbeat\r\ndata: 1\r\n\r\n", "\n", "\r\n"),
		},
		{
			Name: "http-ornate-events-stateless", Summary: "writes events with CR alone, comments and ids at 2026-07-28", Revision: specimen.Rev20260728,
			HTTP: hook.ReplaceInEvents("event: message\n", ":\rid: 1\r", "\n", "\r"),
		},
		{Name: "http-polling", Summary: "closes each stream early, with a retry field, and answers on resumption", HTTP: httpCloseEarly("retry: 1\n")},
		{Name: "http-retry-not-a-number", Summary: "gives a retry field that clients ignore", HTTP: httpCloseEarly("retry: 1\nretry: soon\n")},
		{Name: "http-polling-without-retry", Summary: "closes each stream early without a retry field", Breaks: "http/retry-before-close", HTTP: httpCloseEarly("")},
		{
			Name: "http-polling-older", Summary: "closes each stream early at 2025-06-18", Breaks: "http/answer-on-own-stream", Revision: specimen.Rev20250618,
			Handle: hook.Before("tools/list", func(c *specimen.Call) { c.Send([]byte{}) }),
			HTTP:   httpCloseEarly("retry: 1\n"),
		},
		{
			Name: "http-polling-without-id", Summary: "closes the stream of tools/list with a retry field, and no event id to resume from", Breaks: "http/answer-on-own-stream",
			HTTP: hook.EditWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if strings.Contains(response.Body.String(), `"inputSchema"`) && hook.IsEventStream(response.Header()) {
					response.Body.Reset()
					response.Body.WriteString("retry: 1\n\n")
				}
			}),
		},
		{Name: "http-streams-stay-open", Summary: "never ends the stream of a POST", Breaks: "http/stream-ends-after-answer", HTTP: httpKeepStreamsOpen},
		{
			Name: "http-no-priming", Summary: "sends no priming event", Breaks: "http/priming-event",
			HTTP: hook.EditEvents(func(_ *http.Request, event string) string { return httpEmptyEvents.ReplaceAllString(event, "") }),
		},
		{
			Name: "http-no-event-ids", Summary: "gives its events no ids at 2025-06-18", Revision: specimen.Rev20250618,
			HTTP: hook.EditEvents(func(_ *http.Request, event string) string { return httpEventID.ReplaceAllString(event, "") }),
		},
		{
			Name: "http-event-ids-restart", Summary: "counts event ids from zero on each stream", Breaks: "http/event-ids-unique",
			HTTP: hook.EditEvents(func(_ *http.Request, event string) string { return httpStreamInID.ReplaceAllString(event, "id: ") }),
		},
		{
			Name: "http-replays-all-streams", Summary: "replays every stream of the session on resumption", Breaks: "http/resumes-own-stream",
			HTTP: func(s *specimen.Server, next http.Handler) http.Handler {
				return hook.EditEvents(func(r *http.Request, event string) string {
					if ws := s.WebSessionOf(r); ws != nil && r.Header.Get("Last-Event-ID") != "" {
						event = ""
						for _, st := range ws.Streams.Range {
							event += st.(*specimen.Stream).After(0)
						}
					}
					return event
				})(s, next)
			},
		},
		{
			Name: "http-only-calls-stream", Summary: "answers all but its tool calls with JSON", CallsTools: true,
			Handle: hook.EditResult("", func(c *specimen.Call, _ object) {
				switch c.Method {
				case "tools/list":
					c.Status = http.StatusOK
				case "tools/call":
					c.Send(nil)
				}
			}),
		},
		{
			Name: "http-no-resumption", Summary: "gives events ids, but ignores Last-Event-ID",
			HTTP: hook.EditRequest(func(r *http.Request) { r.Header.Del("Last-Event-ID") }),
		},
		{Name: "http-progress-on-ping", Summary: "reports progress on a ping's own stream", Handle: httpProgress(func(c *specimen.Call, progress object) { c.Send(progress) })},
		{
			Name: "http-progress-crossed", Summary: "sends a request's progress on the stream of the next", Breaks: "http/stream-messages-related",
			Handle: httpProgress(func(c *specimen.Call, progress object) {
				if earlier, ok := c.Session.Values.Swap(latestProgress{}, progress); ok {
					c.Send(earlier)
				}
			}),
		},
	}
}

// httpPushAndWait sends a message on the GET stream, if one is open, and waits until the client has read it.
func httpPushAndWait(c *specimen.Call, message object) (pushed bool) {
	if _, pushed = c.Session.Values.Load(specimen.Listening{}); pushed {
		ping, answered := c.Session.NewRequest("ping", nil)
		c.Session.Push(message)
		c.Session.Push(ping)
		ctx, cancel := context.WithTimeout(c.Ctx, time.Second)
		defer cancel()
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
	return pushed
}

func httpGetQuirks() []specimen.Quirk {
	answerGet := func(status int, mediaType, body string) specimen.Middleware {
		return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method != http.MethodGet || r.Header.Get("Origin") != "" {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", mediaType)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
	}
	const refusal = `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Not allowed"}}`
	return []specimen.Quirk{
		{Name: "http-get-json", Summary: "answers GET with a JSON document", Breaks: "http/get-stream-or-405", HTTP: answerGet(http.StatusOK, "application/json", `{"status":"ok"}`)},
		{Name: "http-get-400", Summary: "answers GET with 400", Breaks: "http/get-stream-or-405", HTTP: answerGet(http.StatusBadRequest, "application/json", refusal)},
		{Name: "http-get-404", Summary: "has no route for GET", Breaks: "http/get-stream-or-405", HTTP: answerGet(http.StatusNotFound, "text/html", "<p>Not found")},
		{Name: "http-get-405", Summary: "answers GET with 405 and a JSON-RPC error", HTTP: answerGet(http.StatusMethodNotAllowed, "application/json", refusal)},
		{Name: "http-get-409", Summary: "has given its one GET stream to another client", HTTP: answerGet(http.StatusConflict, "application/json", refusal)},
		{Name: "http-get-closes", Summary: "closes the GET stream at once", Breaks: "compat/get-stream-stays-open", HTTP: answerGet(http.StatusOK, "text/event-stream", "")},
		{
			Name: "http-get-unflushed", Summary: "holds back the head of the GET stream", Breaks: "compat/get-headers-at-once", Hangs: true,
			HTTP: specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method != http.MethodGet {
					next.ServeHTTP(w, r)
					return
				}
				<-r.Context().Done()
			}),
		},
		{
			Name: "http-answers-on-get", Summary: "answers ping on the GET stream, if one is open", Breaks: "http/get-carries-no-answers",
			Handle: func(c *specimen.Call, next func() object) object {
				response := next()
				if c.Method == "ping" && response != nil && httpPushAndWait(c, response) {
					return nil
				}
				return response
			},
		},
		{Name: "http-progress-on-get", Summary: "sends progress on the GET stream", Breaks: "http/get-messages-unrelated", Handle: httpProgress(func(c *specimen.Call, progress object) { httpPushAndWait(c, progress) })},
		{
			Name: "http-broadcasts", Summary: "sends one ping on every open stream", Breaks: "http/no-broadcast",
			Handle: httpProgress(func(c *specimen.Call, _ object) {
				ping, _ := c.Session.NewRequest("ping", nil)
				httpPushAndWait(c, ping)
				c.Send(ping)
			}),
		},
		{
			Name: "http-same-notification-twice", Summary: "sends equal notifications on two streams",
			Handle: httpProgress(func(c *specimen.Call, _ object) {
				changed := specimen.Notification("notifications/tools/list_changed", nil)
				httpPushAndWait(c, changed)
				c.Send(changed)
			}),
		},
	}
}

func sseQuirks() []specimen.Quirk {
	const endpoint = "event: endpoint\ndata: /messages"
	dropEndpoint := hook.EditEvents(func(_ *http.Request, event string) string {
		if strings.HasPrefix(event, endpoint) {
			return ": connected\n\n"
		}
		return event
	})
	quirks := []specimen.Quirk{
		{Name: "sse-no-endpoint", Summary: "never names its endpoint", Breaks: "sse/endpoint-event", Hangs: true, HTTP: dropEndpoint},
		{
			Name: "sse-never-flushed", Summary: "never flushes its stream", Breaks: "sse/endpoint-event", Hangs: true,
			HTTP: specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method == http.MethodGet {
					w = httptest.NewRecorder()
				}
				next.ServeHTTP(w, r)
			}),
		},
		{
			Name: "sse-ends-at-once", Summary: "ends its stream without naming an endpoint", Breaks: "sse/endpoint-event",
			HTTP: hook.Together(hook.EditRequest(func(r *http.Request) {
				ended, end := context.WithCancel(r.Context())
				end()
				*r = *r.WithContext(ended)
			}), dropEndpoint),
		},
		{Name: "sse-wrong-endpoint", Summary: "names an endpoint that does not exist", Breaks: "sse/endpoint-event", HTTP: hook.ReplaceInEvents(endpoint, "event: endpoint\ndata: /v1/messages")},
		{Name: "sse-endpoint-not-a-uri", Summary: "names an endpoint that is no URI", Breaks: "sse/endpoint-event", HTTP: hook.ReplaceInEvents(endpoint, "event: endpoint\ndata: http://[messages")},
		{
			Name: "sse-relative-endpoint", Summary: "names a relative endpoint after a heartbeat, and gives its messages no type",
			HTTP: hook.ReplaceInEvents(endpoint, "event: heartbeat\ndata: 1\n\nevent: endpoint\ndata: messages", "event: message\n", ""),
		},
		{
			Name: "sse-endpoint-under-other-name", Summary: "names its endpoint by another name of this machine", NoVerdict: true,
			HTTP: hook.EditEvents(func(r *http.Request, event string) string {
				return strings.Replace(event, endpoint, "event: endpoint\ndata: "+originAs(r, "http", "localhost")+"/messages", 1)
			}),
		},
		{
			Name: "sse-accepts-with-200", Summary: "answers each POST with 200 and a word",
			HTTP: hook.EditWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if response.Code == http.StatusAccepted {
					response.Code = http.StatusOK
					response.Body.WriteString("Accepted")
				}
			}),
		},
		{
			Name: "sse-answers-in-body", Summary: "answers ping in the body of its POST", Breaks: "compat/sse-answers-on-stream",
			HTTP: specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				message := hook.Peek(r)
				if message["method"] != "ping" || message["id"] == nil || message["jsonrpc"] != "2.0" || r.Header.Get("Origin") != "" {
					next.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(specimen.Encode(object{"jsonrpc": "2.0", "id": message["id"], "result": object{}}))
			}),
		},
		{
			Name: "sse-stream-on-post", Summary: "opens its stream for a POST too", Breaks: "compat/sse-url-refuses-post",
			HTTP: hook.EditRequest(func(r *http.Request) {
				if r.URL.Path == "/sse" {
					hook.Peek(r) // until the body is read, the server cannot see the client go
					r.Method = http.MethodGet
				}
			}),
		},
	}
	for i := range quirks {
		quirks[i].Transport = "sse"
	}
	return quirks
}

// originAs returns the origin of a request with another scheme and host. The port stays the specimen's own.
func originAs(r *http.Request, scheme, host string) string {
	return scheme + "://" + host + r.Host[max(strings.LastIndex(r.Host, ":"), 0):]
}
