package web

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func isPlainGet(r *http.Request) bool {
	return r.Method == http.MethodGet && r.URL.Path == "/mcp" && r.Header.Get("Origin") == "" && !hook.IsResumption(r)
}

// oneGet refuses a session's GET while it has another, and calls closed when that has ended.
func oneGet(status int, closed func(s *specimen.Server, session string, free func())) specimen.Middleware {
	return func(s *specimen.Server, next http.Handler) http.Handler {
		var taken sync.Map
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if session := r.Header.Get(specimen.SessionHeader); isPlainGet(r) && s.WebSessionOf(r) != nil {
				if _, isTaken := taken.LoadOrStore(session, true); isTaken {
					http.Error(w, "The session has a stream", status)
					return
				}
				defer closed(s, session, func() { taken.Delete(session) })
			}
			next.ServeHTTP(w, r)
		})
	}
}

// compressing sends event streams through gzip, for a client that accepts it.
func compressing(flushes bool, matches func(*http.Request) bool) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !matches(r) || !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			next.ServeHTTP(w, r)
			return
		}
		packer, _ := gzip.NewWriterLevel(w, gzip.HuffmanOnly) // the level is valid
		hook.Together(hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
			if hook.IsEventStream(header) {
				header.Set("Content-Encoding", "gzip")
			}
			return status
		}), hook.EditEvents(func(_ *http.Request, event string) string {
			if _, _ = io.WriteString(packer, event); flushes {
				_ = packer.Flush()
			}
			return ""
		}))(nil, next).ServeHTTP(w, r)
		if hook.IsEventStream(w.Header()) {
			_ = packer.Close()
		}
	})
}

func getLifeQuirks() []specimen.Quirk {
	never := func(*specimen.Server, string, func()) {}
	const reopens = "http/get-stream-reopens"
	return []specimen.Quirk{
		{Name: "http-get-only-once", Summary: "answers a session's second GET with 400, though the first has closed", Breaks: reopens, Hangs: true, HTTP: oneGet(http.StatusBadRequest, never)},
		{
			Name: "http-get-close-unseen", Summary: "never learns that the GET stream has closed, and answers the next with 409", Breaks: "compat/get-stream-freed", Hangs: true,
			HTTP: oneGet(http.StatusConflict, never),
		},
		{
			Name: "http-get-freed-late", Summary: "takes a moment to notice that the GET stream has closed",
			HTTP: oneGet(http.StatusConflict, func(_ *specimen.Server, _ string, free func()) { time.AfterFunc(200*time.Millisecond, free) }),
		},
		{
			Name: "http-session-ends-with-get", Summary: "ends a session when its GET stream closes",
			HTTP: oneGet(http.StatusConflict, func(s *specimen.Server, session string, _ func()) { s.Web.Sessions.Delete(session) }),
		},
		{
			Name: "http-get-polled", Summary: "closes the GET stream at once, after a retry field",
			HTTP: hook.InsteadIf(isPlainGet, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = io.WriteString(w, "retry: 30000\n\n")
			}),
		},
		{
			Name: "http-get-blocks-posts", Summary: "leaves a ping with a progress token unanswered while its GET stream is open", Breaks: "jsonrpc/request-answered", Hangs: true,
			Handle: hook.When(func(c *specimen.Call) bool {
				_, listens := c.Session.Values.Load(specimen.Listening{})
				return listens && c.Method == "ping" && c.Meta("progressToken") != nil
			}, specimen.Hang),
		},
		{Name: "http-gzip-holds-get", Summary: "compresses the GET stream, and never flushes", Breaks: "compat/compression-holds-no-events", Hangs: true, HTTP: compressing(false, isPlainGet)},
		{Name: "http-gzip-flushed", Summary: "compresses its streams, and flushes each event", HTTP: compressing(true, func(*http.Request) bool { return true })},
	}
}

// onlyTool replaces the tools by a read-only one.
func onlyTool(name string, run func(*specimen.Call) object) func(*specimen.Server) {
	return func(s *specimen.Server) {
		s.Tools = []specimen.Tool{{Definition: specimen.CallDefinition(name, "Shows how a call streams.", true, object{}), Run: func(c *specimen.Call, _ object) object { return run(c) }}}
	}
}

// slowTool opens its stream, and answers after a pause.
func slowTool(pause time.Duration) func(*specimen.Server) {
	return onlyTool("wait", func(c *specimen.Call) object {
		if c.Send(nil); !specimen.CallPause(c, pause) {
			return nil
		}
		return c.ToolText("Waited.")
	})
}

// askingTool elicits a confirmation from a client that can give one. send picks the stream.
func askingTool(send func(c *specimen.Call, question object)) func(*specimen.Server) {
	return onlyTool("confirm", func(c *specimen.Call) object {
		_, listens := c.Session.Values.Load(specimen.Listening{})
		if modes := specimen.As[object](c.Client["elicitation"]); !listens || modes == nil || (len(modes) > 0 && modes["form"] == nil) {
			return c.ToolText("Nobody to ask.")
		}
		question, answered := c.Session.NewRequest("elicitation/create", object{"message": "Proceed?", "requestedSchema": specimen.CallObjectSchema(object{})})
		send(c, question)
		select {
		case <-answered:
			return c.ToolText("Asked.")
		case <-c.Ctx.Done():
			return nil
		}
	})
}

func callStreamQuirks() []specimen.Quirk {
	const resumes, pause = "tools/dropped-call-resumes", 300 * time.Millisecond
	quirks := []specimen.Quirk{
		{Name: "http-slow-call-resumes", Summary: "has a slow tool, whose dropped stream can be resumed", Setup: slowTool(pause)},
		{
			Name: "http-resume-loses-answer", Summary: "gives event ids, and replays nothing", Breaks: resumes, Setup: slowTool(pause),
			HTTP: hook.InsteadIf(hook.IsResumption, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/event-stream") }),
		},
		{Name: "http-resume-refused", Summary: "gives event ids, and answers a resumption with 405", Breaks: resumes, Setup: slowTool(pause), HTTP: hook.RefuseIf(http.StatusMethodNotAllowed, hook.IsResumption)},
		{
			Name: "http-gzip-holds-call", Summary: "compresses the stream of a call, and never flushes", Breaks: "compat/compression-holds-no-events", Setup: slowTool(2 * pause),
			HTTP: compressing(false, func(r *http.Request) bool { return hook.Peek(r)["method"] == "tools/call" }),
		},
		{
			Name: "http-question-on-get", Summary: "sends a tool's elicitation on the GET stream", Breaks: "http/get-messages-unrelated",
			Setup: askingTool(func(c *specimen.Call, question object) { c.Session.Push(question) }),
		},
		{Name: "http-question-on-own-stream", Summary: "sends a tool's elicitation on the stream of the call", Setup: askingTool(func(c *specimen.Call, question object) { c.Send(question) })},
	}
	for i := range quirks {
		quirks[i].CallsTools = true
	}
	return quirks
}

func noticeQuirks() []specimen.Quirk {
	const settles, changed = "compat/listing-announces-no-change", "notifications/tools/list_changed"
	type notices struct{}
	announcing := func(times int64) specimen.Handler {
		return hook.Before("tools/list", func(c *specimen.Call) {
			if count, _ := c.Session.Values.LoadOrStore(notices{}, new(atomic.Int64)); count.(*atomic.Int64).Add(1) <= times {
				c.Session.Push(specimen.Notification(changed, nil))
			}
		})
	}
	return []specimen.Quirk{
		{Name: "list-changed-loop", Summary: "announces a change at every tools/list", Breaks: settles, Transport: "stdio", Handle: announcing(1 << 30)},
		{Name: "list-changed-loop-on-get", Summary: "announces a change on the GET stream at every tools/list", Breaks: settles, Handle: announcing(1 << 30)},
		{
			Name: "list-changed-loop-stateless", Summary: "announces a change on the subscription at every tools/list", Breaks: settles, Transport: "stdio", Revision: specimen.Rev20260728,
			Handle: hook.Both(hook.Before(specimen.ListenMethod, func(c *specimen.Call) {
				if specimen.Dig(c.Params, "notifications", "toolsListChanged") == true {
					c.Session.Values.Store(notices{}, c)
				}
			}), hook.Before("tools/list", func(c *specimen.Call) {
				if listen, _ := c.Session.Values.Load(notices{}); listen != nil && listen.(*specimen.Call).Ctx.Err() == nil {
					listen.(*specimen.Call).Publish(changed, object{})
				}
			})),
		},
		{Name: "list-changed-twice", Summary: "announces a change at the first two tools/list", Transport: "stdio", Handle: announcing(2)},
		{
			Name: "list-changes-often", Summary: "announces a change many times a second, asked or not", Transport: "stdio",
			Handle: hook.Before("notifications/initialized", func(c *specimen.Call) {
				go func() {
					for ; c.Session.Ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
						c.Session.Push(specimen.Notification(changed, nil))
					}
				}()
			}),
		},
	}
}
