package specimen

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

func httpSessionQuirks() []Quirk {
	// renameSessions shows clients other ids than the server's own.
	renameSessions := func(name func(n int64, id string) string) middleware {
		return func(s *Server, next http.Handler) http.Handler {
			var count atomic.Int64
			var own sync.Map
			return together(editRequest(func(r *http.Request) {
				if id, known := own.Load(r.Header.Get(sessionHeader)); known {
					r.Header.Set(sessionHeader, id.(string))
				}
			}), editHead(func(_ *http.Request, header http.Header, status int) int {
				if id := header.Get(sessionHeader); id != "" {
					header.Set(sessionHeader, name(count.Add(1), id))
					own.Store(header.Get(sessionHeader), id)
				}
				return status
			}))(s, next)
		}
	}
	isSessionless := func(r *http.Request) bool {
		method := peek(r)["method"]
		return r.Header.Get(sessionHeader) == "" && method != nil && method != "initialize" && r.Header.Get("Mcp-Method") == "" && r.Header.Get(versionHeader) != ""
	}
	return []Quirk{
		{
			Name: "http-session-id-with-space", Summary: "puts a space into its session ids", Breaks: "http/session-id-visible-ascii",
			http: renameSessions(func(_ int64, id string) string { return "session " + id }),
		},
		{
			Name: "http-session-id-counter", Summary: "counts its sessions", Breaks: "http/session-id-unguessable",
			http: renameSessions(func(n int64, _ string) string { return fmt.Sprintf("session-%d-main", 1_700_000_000+4321*n) }),
		},
		{
			Name: "http-session-id-punctuated", Summary: "issues session ids with a counter, punctuation and a random part",
			http: renameSessions(func(n int64, id string) string { return fmt.Sprintf("!%d:{%s}~", n, id) }),
		},
		{Name: "http-missing-session-400", Summary: "refuses even a ping without a session id", http: refuseIf(http.StatusBadRequest, isSessionless)},
		{Name: "http-missing-session-404", Summary: "answers a missing session id with 404", Breaks: "http/missing-session-400", http: refuseIf(http.StatusNotFound, isSessionless)},
		{Name: "http-ended-session-400", Summary: "answers an ended session with 400", Breaks: "http/ended-session-404", http: swapStatus(http.StatusNotFound, http.StatusBadRequest)},
		{Name: "http-ended-session-401", Summary: "answers an ended session with 401", Breaks: "http/ended-session-404", http: swapStatus(http.StatusNotFound, http.StatusUnauthorized)},
		{
			Name: "http-ended-session-served", Summary: "agrees to a DELETE, and goes on serving the session", Breaks: "http/ended-session-404",
			http: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method != http.MethodDelete || r.Header.Get("Origin") != "" {
					next.ServeHTTP(w, r)
				}
			}),
		},
		{
			Name: "http-no-sessions", Summary: "issues no session ids, and serves each request by itself", Revision: rev20250618,
			Also: []string{"lifecycle/request-before-initialize"},
			http: together(refuseIf(http.StatusMethodNotAllowed, hasMethod(http.MethodGet)), editHead(func(_ *http.Request, header http.Header, status int) int {
				header.Del(sessionHeader)
				return status
			})),
			handle: func(c *call, next func() object) object {
				if c.revision == "" && c.method != "initialize" {
					c.revision, c.client = cmp.Or(c.header.Get(versionHeader), rev20250326), object{}
					if !slices.Contains(c.server.handshakeRevisions, c.revision) {
						c.status = http.StatusBadRequest
						return c.fail(codeInvalidRequest, "Unsupported protocol version")
					}
				}
				return next()
			},
		},
		{
			Name: "http-session-expires", Summary: "ends one session of its own accord",
			http: func(s *Server, next http.Handler) http.Handler {
				var once sync.Once
				return editRequest(func(r *http.Request) {
					if peek(r)["method"] == "resources/templates/list" {
						once.Do(func() { s.web.sessions.Delete(r.Header.Get(sessionHeader)) })
					}
				})(s, next)
			},
		},
		{
			Name: "http-session-expires-under-request", Summary: "ends one session of its own accord, and with it the stream of a request",
			http: func(s *Server, next http.Handler) http.Handler {
				var expired atomic.Bool
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if peek(r)["id"] != json.Number("-7") || expired.Swap(true) {
						next.ServeHTTP(w, r)
						return
					}
					s.web.sessions.Delete(r.Header.Get(sessionHeader))
					w.Header().Set("Content-Type", "text/event-stream")
				})
			},
		},
		{
			Name: "sse-session-expires", Summary: "forgets one session of HTTP+SSE", Transport: "sse",
			http: func(s *Server, next http.Handler) http.Handler {
				var once sync.Once
				return editRequest(func(r *http.Request) {
					if peek(r)["id"] == json.Number("-7") {
						once.Do(func() { s.web.sseSessions.Delete(r.URL.Query().Get("session")) })
					}
				})(s, next)
			},
		},
		{Name: "sse-broadcasts", Summary: "sends each answer after the handshake to every client", Breaks: "jsonrpc/one-answer", Transport: "sse"},
		{
			Name: "http-deletes-later", Summary: "accepts a DELETE with 202, and ends the session a little later",
			http: func(s *Server, next http.Handler) http.Handler {
				return insteadIf(func(r *http.Request) bool { return r.Method == http.MethodDelete && r.Header.Get("Origin") == "" }, func(w http.ResponseWriter, r *http.Request) {
					id := r.Header.Get(sessionHeader)
					time.AfterFunc(300*time.Millisecond, func() { s.web.sessions.Delete(id) })
					w.WriteHeader(http.StatusAccepted)
				})(s, next)
			},
		},
		{Name: "http-short-sessions", Summary: "ends every session after twelve messages", http: expiring(12)},
		{Name: "http-no-delete", Summary: "does not let clients end sessions", http: refuseIf(http.StatusMethodNotAllowed, hasMethod(http.MethodDelete))},
		{
			Name: "http-one-client", Summary: "refuses initialize while it has a session", Breaks: "compat/second-client",
			handle: when(func(c *call) bool { return c.method == "initialize" && c.revision == "" && c.server.hasClient() }, func(c *call) object {
				c.status = http.StatusBadRequest
				return c.fail(codeInvalidRequest, "Server already initialized")
			}),
		},
		{Name: "http-one-client-unavailable", Summary: "answers initialize with a bare 503 while it has a session", http: turningAwayNewcomers(http.StatusServiceUnavailable)},
		{Name: "http-one-client-throttled", Summary: "throttles initialize while it has a session", http: turningAwayNewcomers(http.StatusTooManyRequests)},
		{
			Name: "sse-one-stream", Summary: "refuses a stream while it has one", Transport: "sse",
			http: func(_ *Server, next http.Handler) http.Handler {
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

func (s *Server) hasClient() bool {
	for _, ws := range s.web.sessions.Range {
		if revision, _ := ws.(*webSession).state(); revision != "" {
			return true
		}
	}
	return false
}

func turningAwayNewcomers(status int) middleware {
	return func(s *Server, next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if peek(r)["method"] != "initialize" || r.Header.Get(sessionHeader) != "" || !s.hasClient() {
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
