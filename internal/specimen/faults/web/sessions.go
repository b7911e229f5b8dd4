package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func httpSessionQuirks() []specimen.Quirk {
	// renameSessions shows clients other ids than the server's own.
	renameSessions := func(name func(n int64, id string) string) specimen.Middleware {
		return func(s *specimen.Server, next http.Handler) http.Handler {
			var count atomic.Int64
			var own sync.Map
			return hook.Together(hook.EditRequest(func(r *http.Request) {
				if id, known := own.Load(r.Header.Get(specimen.SessionHeader)); known {
					r.Header.Set(specimen.SessionHeader, id.(string))
				}
			}), hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				if id := header.Get(specimen.SessionHeader); id != "" {
					header.Set(specimen.SessionHeader, name(count.Add(1), id))
					own.Store(header.Get(specimen.SessionHeader), id)
				}
				return status
			}))(s, next)
		}
	}
	isSessionless := func(r *http.Request) bool {
		method := hook.Peek(r)["method"]
		return r.Header.Get(specimen.SessionHeader) == "" && method != nil && method != "initialize" && r.Header.Get("Mcp-Method") == "" && r.Header.Get(specimen.VersionHeader) != ""
	}
	return []specimen.Quirk{
		{
			Name: "http-session-id-with-space", Summary: "puts a space into its session ids", Breaks: "http/session-id-visible-ascii",
			HTTP: renameSessions(func(_ int64, id string) string { return "session " + id }),
		},
		{
			Name: "http-session-id-counter", Summary: "counts its sessions", Breaks: "http/session-id-unguessable",
			HTTP: renameSessions(func(n int64, _ string) string { return fmt.Sprintf("session-%d-main", 1_700_000_000+4321*n) }),
		},
		{
			Name: "http-session-id-punctuated", Summary: "issues session ids with a counter, punctuation and a random part",
			HTTP: renameSessions(func(n int64, id string) string { return fmt.Sprintf("!%d:{%s}~", n, id) }),
		},
		{Name: "http-missing-session-400", Summary: "refuses even a ping without a session id", HTTP: hook.RefuseIf(http.StatusBadRequest, isSessionless)},
		{Name: "http-missing-session-404", Summary: "answers a missing session id with 404", Breaks: "http/missing-session-400", HTTP: hook.RefuseIf(http.StatusNotFound, isSessionless)},
		{Name: "http-ended-session-400", Summary: "answers an ended session with 400", Breaks: "http/ended-session-404", HTTP: hook.SwapStatus(http.StatusNotFound, http.StatusBadRequest)},
		{Name: "http-ended-session-401", Summary: "answers an ended session with 401", Breaks: "http/ended-session-404", HTTP: hook.SwapStatus(http.StatusNotFound, http.StatusUnauthorized)},
		{
			Name: "http-ended-session-served", Summary: "agrees to a DELETE, and goes on serving the session", Breaks: "http/ended-session-404",
			HTTP: specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method != http.MethodDelete || r.Header.Get("Origin") != "" {
					next.ServeHTTP(w, r)
				}
			}),
		},
		{
			Name: "http-no-sessions", Summary: "issues no session ids, and serves each request by itself", Revision: specimen.Rev20250618,
			Also: []string{"lifecycle/request-before-initialize"},
			HTTP: hook.Together(hook.RefuseIf(http.StatusMethodNotAllowed, hook.HasMethod(http.MethodGet)), hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				header.Del(specimen.SessionHeader)
				return status
			})),
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Revision == "" && c.Method != "initialize" {
					c.Revision, c.Client = cmp.Or(c.Header.Get(specimen.VersionHeader), specimen.Rev20250326), object{}
					if !slices.Contains(c.Server.HandshakeRevisions, c.Revision) {
						c.Status = http.StatusBadRequest
						return c.Fail(specimen.CodeInvalidRequest, "Unsupported protocol version")
					}
				}
				return next()
			},
		},
		{
			Name: "http-session-expires", Summary: "ends one session of its own accord",
			HTTP: func(s *specimen.Server, next http.Handler) http.Handler {
				var once sync.Once
				return hook.EditRequest(func(r *http.Request) {
					if hook.Peek(r)["method"] == "resources/templates/list" {
						once.Do(func() { s.Web.Sessions.Delete(r.Header.Get(specimen.SessionHeader)) })
					}
				})(s, next)
			},
		},
		{
			Name: "http-session-expires-under-request", Summary: "ends one session of its own accord, and with it the stream of a request",
			HTTP: func(s *specimen.Server, next http.Handler) http.Handler {
				var expired atomic.Bool
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if hook.Peek(r)["id"] != json.Number("-7") || expired.Swap(true) {
						next.ServeHTTP(w, r)
						return
					}
					s.Web.Sessions.Delete(r.Header.Get(specimen.SessionHeader))
					w.Header().Set("Content-Type", "text/event-stream")
				})
			},
		},
		{
			Name: "sse-session-expires", Summary: "forgets one session of HTTP+SSE", Transport: "sse",
			HTTP: func(s *specimen.Server, next http.Handler) http.Handler {
				var once sync.Once
				return hook.EditRequest(func(r *http.Request) {
					if hook.Peek(r)["id"] == json.Number("-7") {
						once.Do(func() { s.Web.SSESessions.Delete(r.URL.Query().Get("session")) })
					}
				})(s, next)
			},
		},
		{Name: "sse-broadcasts", Variant: specimen.Variant{Broadcasts: true}, Summary: "sends each answer after the handshake to every client", Breaks: "jsonrpc/one-answer", Transport: "sse"},
		{
			Name: "http-deletes-later", Summary: "accepts a DELETE with 202, and ends the session a little later",
			HTTP: func(s *specimen.Server, next http.Handler) http.Handler {
				return hook.InsteadIf(func(r *http.Request) bool { return r.Method == http.MethodDelete && r.Header.Get("Origin") == "" }, func(w http.ResponseWriter, r *http.Request) {
					id := r.Header.Get(specimen.SessionHeader)
					time.AfterFunc(300*time.Millisecond, func() { s.Web.Sessions.Delete(id) })
					w.WriteHeader(http.StatusAccepted)
				})(s, next)
			},
		},
		{Name: "http-short-sessions", Summary: "ends every session after twelve messages", HTTP: hook.Expiring(12)},
		{Name: "http-no-delete", Summary: "does not let clients end sessions", HTTP: hook.RefuseIf(http.StatusMethodNotAllowed, hook.HasMethod(http.MethodDelete))},
		{
			Name: "http-one-client", Summary: "refuses initialize while it has a session", Breaks: "compat/second-client",
			Handle: hook.When(func(c *specimen.Call) bool {
				return c.Method == "initialize" && c.Revision == "" && c.Server.HasClient()
			}, func(c *specimen.Call) object {
				c.Status = http.StatusBadRequest
				return c.Fail(specimen.CodeInvalidRequest, "Server already initialized")
			}),
		},
		{Name: "http-one-client-unavailable", Summary: "answers initialize with a bare 503 while it has a session", HTTP: turningAwayNewcomers(http.StatusServiceUnavailable)},
		{Name: "http-one-client-throttled", Summary: "throttles initialize while it has a session", HTTP: turningAwayNewcomers(http.StatusTooManyRequests)},
		{
			Name: "sse-one-stream", Summary: "refuses a stream while it has one", Transport: "sse",
			HTTP: func(_ *specimen.Server, next http.Handler) http.Handler {
				var open atomic.Bool
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if r.Method == http.MethodGet && r.URL.Path == "/sse" {
						if open.Swap(true) {
							w.WriteHeader(http.StatusConflict)
							return
						}
						defer open.Store(false)
					}
					next.ServeHTTP(w, r)
				})
			},
		},
	}
}

func turningAwayNewcomers(status int) specimen.Middleware {
	return func(s *specimen.Server, next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if hook.Peek(r)["method"] != "initialize" || r.Header.Get(specimen.SessionHeader) != "" || !s.HasClient() {
				next.ServeHTTP(w, r)
				return
			}
			if status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "0")
			}
			w.WriteHeader(status)
		})
	}
}

func sessionlessPings() specimen.Quirk {
	quirks := httpSessionQuirks()
	quirk := quirks[slices.IndexFunc(quirks, func(q specimen.Quirk) bool { return q.Name == "http-no-sessions" })]
	quirk.Name, quirk.Summary = "sessionless-pings", "issues no session ids, and numbers its own requests afresh in each POST"
	quirk.Handle = hook.Both(quirk.Handle, hook.Before("ping", func(c *specimen.Call) {
		if !c.IsStateless() {
			c.Send(object{"jsonrpc": "2.0", "id": 0, "method": "ping"})
		}
	}))
	return quirk
}
