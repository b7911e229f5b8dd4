package specimen

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"time"
)

var (
	httpEventID     = regexp.MustCompile(`(?m)^id: .*\n`)
	httpStreamInID  = regexp.MustCompile(`(?m)^id: \d+-`)
	httpEmptyEvents = regexp.MustCompile(`(?m)^id: .*\ndata:\n\n`)
)

var httpKeepStreamsOpen = around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if next.ServeHTTP(w, r); isEventStream(w.Header()) {
		<-r.Context().Done()
	}
})

// httpCloseEarly ends each POST's stream after one event with an id, so that its answer has to be fetched by resuming.
func httpCloseEarly(farewell string) middleware {
	return editWhole(func(w http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
		if id := httpStreamInID.FindString(response.Body.String()); id != "" && isEventStream(w.Header()) {
			response.Body.Reset()
			response.Body.WriteString(id + "0\ndata:\n" + farewell + "\n")
		}
	})
}

// httpProgress reports progress on a request that asks for it, in a way of the caller's choosing.
func httpProgress(report func(c *call, progress object)) quirkHandler {
	return func(c *call, next func() object) object {
		if token := c.meta("progressToken"); token != nil && c.method == "ping" {
			report(c, notification("notifications/progress", object{"progressToken": token, "progress": 1}))
		}
		return next()
	}
}

func httpStreamQuirks() []Quirk {
	type latestProgress struct{}
	return []Quirk{
		{Name: "http-keep-alive-as-data", Summary: "sends keep-alives as message events", Breaks: "http/message-events", http: replaceInEvents("}\n\n", "}\n\ndata: keep-alive\n\n")},
		{
			Name: "http-ornate-events", Summary: "writes events with CRLF, comments, no type, data on several lines, and heartbeats between them",
			http: replaceInEvents("event: message\n", ": comment\r\n", `,"jsonrpc"`, ",\r\ndata:\"jsonrpc\"", "\n\n", "\r\n\r\nevent: heartbeat\r\ndata: 1\r\n\r\n", "\n", "\r\n"),
		},
		{
			Name: "http-ornate-events-stateless", Summary: "writes events with CR alone, comments and ids at 2026-07-28", Revision: rev20260728,
			http: replaceInEvents("event: message\n", ":\rid: 1\r", "\n", "\r"),
		},
		{Name: "http-polling", Summary: "closes each stream early, with a retry field, and answers on resumption", http: httpCloseEarly("retry: 1\n")},
		{Name: "http-retry-not-a-number", Summary: "gives a retry field that clients ignore", http: httpCloseEarly("retry: 1\nretry: soon\n")},
		{Name: "http-polling-without-retry", Summary: "closes each stream early without a retry field", Breaks: "http/retry-before-close", http: httpCloseEarly("")},
		{
			Name: "http-polling-older", Summary: "closes each stream early at 2025-06-18", Breaks: "http/answer-on-own-stream", Revision: rev20250618,
			handle: before("tools/list", func(c *call) { c.send([]byte{}) }),
			http:   httpCloseEarly("retry: 1\n"),
		},
		{
			Name: "http-polling-without-id", Summary: "closes the stream of tools/list with a retry field, and no event id to resume from", Breaks: "http/answer-on-own-stream",
			http: editWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if strings.Contains(response.Body.String(), `"inputSchema"`) && isEventStream(response.Header()) {
					response.Body.Reset()
					response.Body.WriteString("retry: 1\n\n")
				}
			}),
		},
		{Name: "http-streams-stay-open", Summary: "never ends the stream of a POST", Breaks: "http/stream-ends-after-answer", http: httpKeepStreamsOpen},
		{
			Name: "http-no-priming", Summary: "sends no priming event", Breaks: "http/priming-event",
			http: editEvents(func(_ *http.Request, event string) string { return httpEmptyEvents.ReplaceAllString(event, "") }),
		},
		{
			Name: "http-no-event-ids", Summary: "gives its events no ids at 2025-06-18", Revision: rev20250618,
			http: editEvents(func(_ *http.Request, event string) string { return httpEventID.ReplaceAllString(event, "") }),
		},
		{
			Name: "http-event-ids-restart", Summary: "counts event ids from zero on each stream", Breaks: "http/event-ids-unique",
			http: editEvents(func(_ *http.Request, event string) string { return httpStreamInID.ReplaceAllString(event, "id: ") }),
		},
		{
			Name: "http-replays-all-streams", Summary: "replays every stream of the session on resumption", Breaks: "http/resumes-own-stream",
			http: func(s *Server, next http.Handler) http.Handler {
				return editEvents(func(r *http.Request, event string) string {
					if ws := s.webSessionOf(r); ws != nil && r.Header.Get("Last-Event-ID") != "" {
						event = ""
						for _, st := range ws.streams.Range {
							event += st.(*stream).after(0)
						}
					}
					return event
				})(s, next)
			},
		},
		{
			Name: "http-only-calls-stream", Summary: "answers all but its tool calls with JSON", CallsTools: true,
			handle: editResult("", func(c *call, _ object) {
				if c.method == "tools/list" {
					c.status = http.StatusOK
				} else if c.method == "tools/call" {
					c.send(nil)
				}
			}),
		},
		{
			Name: "http-no-resumption", Summary: "gives events ids, but ignores Last-Event-ID",
			http: editRequest(func(r *http.Request) { r.Header.Del("Last-Event-ID") }),
		},
		{Name: "http-progress-on-ping", Summary: "reports progress on a ping's own stream", handle: httpProgress(func(c *call, progress object) { c.send(progress) })},
		{
			Name: "http-progress-crossed", Summary: "sends a request's progress on the stream of the next", Breaks: "http/stream-messages-related",
			handle: httpProgress(func(c *call, progress object) {
				if earlier, ok := c.session.values.Swap(latestProgress{}, progress); ok {
					c.send(earlier)
				}
			}),
		},
	}
}

// httpListening is the key under which a session notes its open GET stream.
type httpListening struct{}

// httpPushAndWait sends a message on the GET stream, if one is open, and waits until the client has read it.
func httpPushAndWait(c *call, message object) (pushed bool) {
	if _, pushed = c.session.values.Load(httpListening{}); pushed {
		ping, answered := c.session.newRequest("ping", nil)
		c.session.push(message)
		c.session.push(ping)
		ctx, cancel := context.WithTimeout(c.ctx, time.Second)
		defer cancel()
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
	return pushed
}

func httpGetQuirks() []Quirk {
	answerGet := func(status int, mediaType, body string) middleware {
		return around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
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
	return []Quirk{
		{Name: "http-get-json", Summary: "answers GET with a JSON document", Breaks: "http/get-stream-or-405", http: answerGet(http.StatusOK, "application/json", `{"status":"ok"}`)},
		{Name: "http-get-400", Summary: "answers GET with 400", Breaks: "http/get-stream-or-405", http: answerGet(http.StatusBadRequest, "application/json", refusal)},
		{Name: "http-get-404", Summary: "has no route for GET", Breaks: "http/get-stream-or-405", http: answerGet(http.StatusNotFound, "text/html", "<p>Not found")},
		{Name: "http-get-405", Summary: "answers GET with 405 and a JSON-RPC error", http: answerGet(http.StatusMethodNotAllowed, "application/json", refusal)},
		{Name: "http-get-409", Summary: "has given its one GET stream to another client", http: answerGet(http.StatusConflict, "application/json", refusal)},
		{Name: "http-get-closes", Summary: "closes the GET stream at once", http: answerGet(http.StatusOK, "text/event-stream", "")},
		{
			Name: "http-get-unflushed", Summary: "holds back the head of the GET stream",
			http: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method != http.MethodGet {
					next.ServeHTTP(w, r)
					return
				}
				<-r.Context().Done()
			}),
		},
		{
			Name: "http-answers-on-get", Summary: "answers ping on the GET stream, if one is open", Breaks: "http/get-carries-no-answers",
			handle: func(c *call, next func() object) object {
				response := next()
				if c.method == "ping" && response != nil && httpPushAndWait(c, response) {
					return nil
				}
				return response
			},
		},
		{Name: "http-progress-on-get", Summary: "sends progress on the GET stream", Breaks: "http/get-messages-unrelated", handle: httpProgress(func(c *call, progress object) { httpPushAndWait(c, progress) })},
		{
			Name: "http-broadcasts", Summary: "sends one ping on every open stream", Breaks: "http/no-broadcast",
			handle: httpProgress(func(c *call, _ object) {
				ping, _ := c.session.newRequest("ping", nil)
				httpPushAndWait(c, ping)
				c.send(ping)
			}),
		},
		{
			Name: "http-same-notification-twice", Summary: "sends equal notifications on two streams",
			handle: httpProgress(func(c *call, _ object) {
				changed := notification("notifications/tools/list_changed", nil)
				httpPushAndWait(c, changed)
				c.send(changed)
			}),
		},
	}
}

func sseQuirks() []Quirk {
	const endpoint = "event: endpoint\ndata: /messages"
	dropEndpoint := editEvents(func(_ *http.Request, event string) string {
		if strings.HasPrefix(event, endpoint) {
			return ": connected\n\n"
		}
		return event
	})
	quirks := []Quirk{
		{Name: "sse-no-endpoint", Summary: "never names its endpoint", Breaks: "sse/endpoint-event", Hangs: true, http: dropEndpoint},
		{
			Name: "sse-never-flushed", Summary: "never flushes its stream", Breaks: "sse/endpoint-event", Hangs: true,
			http: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method == http.MethodGet {
					w = httptest.NewRecorder()
				}
				next.ServeHTTP(w, r)
			}),
		},
		{
			Name: "sse-ends-at-once", Summary: "ends its stream without naming an endpoint", Breaks: "sse/endpoint-event",
			http: together(editRequest(func(r *http.Request) {
				ended, end := context.WithCancel(r.Context())
				end()
				*r = *r.WithContext(ended)
			}), dropEndpoint),
		},
		{Name: "sse-wrong-endpoint", Summary: "names an endpoint that does not exist", Breaks: "sse/endpoint-event", http: replaceInEvents(endpoint, "event: endpoint\ndata: /v1/messages")},
		{Name: "sse-endpoint-not-a-uri", Summary: "names an endpoint that is no URI", Breaks: "sse/endpoint-event", http: replaceInEvents(endpoint, "event: endpoint\ndata: http://[messages")},
		{
			Name: "sse-relative-endpoint", Summary: "names a relative endpoint after a heartbeat, and gives its messages no type",
			http: replaceInEvents(endpoint, "event: heartbeat\ndata: 1\n\nevent: endpoint\ndata: messages", "event: message\n", ""),
		},
		{
			Name: "sse-endpoint-under-other-name", Summary: "names its endpoint by another name of this machine", NoVerdict: true,
			http: editEvents(func(r *http.Request, event string) string {
				return strings.Replace(event, endpoint, "event: endpoint\ndata: "+originAs(r, "http", "localhost")+"/messages", 1)
			}),
		},
		{
			Name: "sse-accepts-with-200", Summary: "answers each POST with 200 and a word",
			http: editWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if response.Code == http.StatusAccepted {
					response.Code = http.StatusOK
					response.Body.WriteString("Accepted")
				}
			}),
		},
		{
			Name: "sse-answers-in-body", Summary: "answers ping in the body of its POST", Breaks: "compat/sse-answers-on-stream",
			http: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				message := peek(r)
				if message["method"] != "ping" || message["id"] == nil || message["jsonrpc"] != "2.0" || r.Header.Get("Origin") != "" {
					next.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(encode(object{"jsonrpc": "2.0", "id": message["id"], "result": object{}}))
			}),
		},
		{
			Name: "sse-stream-on-post", Summary: "opens its stream for a POST too", Breaks: "compat/sse-url-refuses-post",
			http: editRequest(func(r *http.Request) {
				if r.URL.Path == "/sse" {
					peek(r) // until the body is read, the server cannot see the client go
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
