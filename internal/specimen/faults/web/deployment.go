package web

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// balancer makes the function that picks a replica for each request.
type balancer func() func(*http.Request) int64

func inTurn(replicas int64) balancer {
	return func() func(*http.Request) int64 {
		var turn atomic.Int64
		return func(*http.Request) int64 { return turn.Add(1) % replicas }
	}
}

func atRandom() func(*http.Request) int64 {
	return func(*http.Request) int64 { return rand.Int64N(3) }
}

// byConnection picks once for each network connection.
func byConnection(b balancer) balancer {
	return func() func(*http.Request) int64 {
		var picked sync.Map
		pick := b()
		return func(r *http.Request) int64 {
			replica, known := picked.Load(r.RemoteAddr)
			if !known {
				replica, _ = picked.LoadOrStore(r.RemoteAddr, pick(r))
			}
			return replica.(int64)
		}
	}
}

// replicated has each session known only to the replica that opened it. The others refuse it with a status.
func replicated(b balancer, status int) specimen.Middleware {
	return func(s *specimen.Server, next http.Handler) http.Handler {
		var owners sync.Map
		pick := b()
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			replica := pick(r)
			if owner, known := owners.Load(r.Header.Get(specimen.SessionHeader) + r.URL.Query().Get("session")); known && owner != replica {
				http.Error(w, "Unknown session", status)
				return
			}
			hook.Together(hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				if id := header.Get(specimen.SessionHeader); id != "" {
					owners.Store(id, replica)
				}
				return status
			}), hook.EditEvents(func(_ *http.Request, event string) string {
				if _, id, isEndpoint := strings.Cut(event, "?session="); isEndpoint {
					owners.Store(strings.TrimSpace(id), replica)
				}
				return event
			}))(s, next).ServeHTTP(w, r)
		})
	}
}

func replicaQuirks() []specimen.Quirk {
	quirks := []specimen.Quirk{
		{Name: "replicas-by-connection", Summary: "has two replicas that take connections in turn", HTTP: replicated(byConnection(inTurn(2)), http.StatusNotFound)},
		{Name: "replicas-by-request", Summary: "has five replicas that take requests in turn", HTTP: replicated(inTurn(5), http.StatusNotFound)},
		{Name: "replicas-at-random", Summary: "has three replicas that take connections at random", HTTP: replicated(byConnection(atRandom), http.StatusNotFound)},
		{Name: "replicas-400", Summary: "has two replicas that refuse each other's sessions with 400", HTTP: replicated(inTurn(2), http.StatusBadRequest)},
		{Name: "replicas-sse", Summary: "has two replicas that take the connections of HTTP+SSE in turn", Transport: "sse", HTTP: replicated(byConnection(inTurn(2)), http.StatusNotFound)},
	}
	for i := range quirks {
		quirks[i].Breaks = "http/replicas-share-sessions"
	}
	return append(quirks, specimen.Quirk{
		Name: "replicas-without-sessions", Summary: "has two replicas that take requests in turn, at a revision without sessions", Revision: specimen.Rev20260728,
		HTTP: replicated(inTurn(2), http.StatusNotFound),
	})
}

// closingAfterPing answers each ping under a status line and with headers of its own, and then closes the connection.
func closingAfterPing(proto, headers string) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if hook.Peek(r)["method"] != "ping" {
			next.ServeHTTP(w, r)
			return
		}
		response := httptest.NewRecorder()
		next.ServeHTTP(response, r)
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_, _ = fmt.Fprintf(conn, "%s %s\r\n%sContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
			proto, fmt.Sprint(response.Code, " ", http.StatusText(response.Code)), headers, response.Header().Get("Content-Type"), response.Body.Len(), response.Body)
		_ = conn.Close()
	})
}

func deploymentQuirks() []specimen.Quirk {
	catchAll := func(status int, mediaType, body string) specimen.Middleware {
		return hook.InsteadIf(func(r *http.Request) bool { return r.URL.Path != "/mcp" }, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
	}
	sessionHeader := func(edit func(r *http.Request, header http.Header)) specimen.Middleware {
		return hook.EditHead(func(r *http.Request, header http.Header, status int) int {
			edit(r, header)
			return status
		})
	}
	hasForeignHost := func(r *http.Request) bool { return strings.Contains(r.Host, ".invalid") }
	listsPrompts := func(r *http.Request) bool { return hook.Peek(r)["method"] == "prompts/list" }
	const closes, noCatchAll, answered = "compat/connection-close-announced", "compat/well-known-no-catch-all", "jsonrpc/request-answered"
	return []specimen.Quirk{
		{
			Name: "http-session-header-twice", Summary: "sends Mcp-Session-Id twice", Breaks: "compat/session-header-once",
			HTTP: sessionHeader(func(_ *http.Request, header http.Header) {
				header[specimen.SessionHeader] = append(header[specimen.SessionHeader], header[specimen.SessionHeader]...)
			}),
		},
		{
			Name: "http-session-header-always", Summary: "repeats the session id in every response, and sends a list header twice",
			HTTP: sessionHeader(func(r *http.Request, header http.Header) {
				if header["Vary"] = []string{"Origin", "Accept"}; r.Header.Get(specimen.SessionHeader) != "" {
					header.Set(specimen.SessionHeader, r.Header.Get(specimen.SessionHeader))
				}
			}),
		},
		{Name: "http-version-1-0", Summary: "answers with HTTP/1.0", Breaks: closes, HTTP: closingAfterPing("HTTP/1.0", "")},
		{Name: "http-closes-silently", Summary: "closes the connection after an answer, unannounced", Breaks: closes, HTTP: closingAfterPing("HTTP/1.1", "")},
		{Name: "http-closes-announced", Summary: "answers with HTTP/1.0 and Connection: close", HTTP: closingAfterPing("HTTP/1.0", "Connection: close\r\n")},
		{
			Name: "http-length-too-long", Summary: "announces more bytes than its 405 has", Breaks: "compat/content-length-matches",
			HTTP: hook.InsteadIf(isPlainGet, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", "12")
				w.WriteHeader(http.StatusMethodNotAllowed)
				_, _ = io.WriteString(w, "No stream")
			}),
		},
		{
			Name: "http-stale-content-encoding", Summary: "calls a plain list of prompts gzip", Breaks: answered,
			HTTP: specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if listsPrompts(r) {
					w.Header().Set("Content-Encoding", "gzip")
				}
				next.ServeHTTP(w, r)
			}),
		},
		{
			Name: "http-body-stalls", Summary: "stops halfway through the list of prompts", Breaks: answered, Hangs: true,
			HTTP: hook.InsteadIf(listsPrompts, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(hook.FlushingWriter{ResponseWriter: w}, `{"jsonrpc":"2.0","result":{`)
				<-r.Context().Done()
			}),
		},
		{Name: "http-catch-all-page", Summary: "serves a web page at every other path", Breaks: noCatchAll, HTTP: catchAll(http.StatusOK, "text/html", "<p>Welcome")},
		{Name: "http-catch-all-json", Summary: "serves its status at every other path", Breaks: noCatchAll, HTTP: catchAll(http.StatusOK, "application/json", `{"up":true}`)},
		{Name: "http-no-route-503", Summary: "is behind a proxy that answers every other path with 503", HTTP: catchAll(http.StatusServiceUnavailable, "text/html", "<p>No backend")},
		{
			Name: "http-no-host-503", Summary: "is behind a proxy that answers a foreign Host with 503",
			HTTP: hook.InsteadIf(hasForeignHost, func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, "No backend", http.StatusServiceUnavailable)
			}),
		},
		{
			Name: "http-redirects-by-host", Summary: "redirects a request with a foreign Host to that host, as a router does that adds a slash",
			HTTP: hook.InsteadIf(hasForeignHost, func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, "http://"+r.Host+"/mcp/", http.StatusTemporaryRedirect)
			}),
		},
		{Name: "http-not-found-page", Summary: "serves a web page with 404 at every other path", HTTP: catchAll(http.StatusNotFound, "text/html", "<p>Not here")},
	}
}
