package web

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func httpOriginQuirks() []specimen.Quirk {
	ignoreOrigin := func(matches func(*http.Request) bool) specimen.Middleware {
		return hook.EditRequest(func(r *http.Request) {
			if matches(r) {
				r.Header.Del("Origin")
			}
		})
	}
	always := func(*http.Request) bool { return true }
	return []specimen.Quirk{
		{Name: "http-any-origin", Summary: "serves every Origin", Breaks: "http/origin-checked", HTTP: ignoreOrigin(always)},
		{Name: "http-any-origin-stateless", Summary: "serves every Origin at 2026-07-28", Breaks: "http/origin-checked", Revision: specimen.Rev20260728, HTTP: ignoreOrigin(always)},
		{Name: "http-any-origin-on-get", Summary: "opens a GET stream for every Origin", Breaks: "http/origin-checked", HTTP: ignoreOrigin(hook.HasMethod(http.MethodGet))},
		{Name: "http-any-origin-on-delete", Summary: "ends a session for every Origin", Breaks: "http/origin-checked", HTTP: ignoreOrigin(hook.HasMethod(http.MethodDelete))},
		{Name: "sse-any-origin", Summary: "opens an HTTP+SSE stream for every Origin", Breaks: "http/origin-checked", Transport: "sse", HTTP: ignoreOrigin(hook.HasMethod(http.MethodGet))},
		{
			Name: "http-null-origin", Summary: `serves the Origin "null"`, Breaks: "http/origin-allowlist",
			HTTP: ignoreOrigin(func(r *http.Request) bool { return r.Header.Get("Origin") == "null" }),
		},
		{
			Name: "http-origin-like-host", Summary: "serves every Origin that matches the Host", Breaks: "http/host-checked",
			HTTP: ignoreOrigin(func(r *http.Request) bool { return r.Header.Get("Origin") == "http://"+r.Host }),
		},
		{
			Name: "http-foreign-host-421", Summary: "refuses a foreign Host with 421",
			HTTP: hook.RefuseIf(http.StatusMisdirectedRequest, func(r *http.Request) bool { return strings.Contains(r.Host, ".invalid") }),
		},
		{Name: "http-origin-400", Summary: "refuses a foreign Origin with 400", Breaks: "http/origin-refused-403", HTTP: hook.SwapStatus(http.StatusForbidden, http.StatusBadRequest)},
		{Name: "http-origin-401", Summary: "refuses a foreign Origin with 401", Breaks: "http/origin-refused-403", HTTP: hook.SwapStatus(http.StatusForbidden, http.StatusUnauthorized)},
		{Name: "http-origin-401-older", Summary: "refuses a foreign Origin with 401, before 403 was demanded", Revision: specimen.Rev20250618, HTTP: hook.SwapStatus(http.StatusForbidden, http.StatusUnauthorized)},
		{Name: "http-origin-400-older", Summary: "refuses a foreign Origin with 400, before 403 was demanded", Revision: specimen.Rev20250618, HTTP: hook.SwapStatus(http.StatusForbidden, http.StatusBadRequest)},
	}
}

func httpPostQuirks() []specimen.Quirk {
	relabel := func(from, to string) specimen.Middleware {
		return hook.EditWhole(func(w http.ResponseWriter, _ *http.Request, _ *httptest.ResponseRecorder) {
			if w.Header().Get("Content-Type") == from {
				w.Header().Set("Content-Type", to)
			}
		})
	}
	return []specimen.Quirk{
		{Name: "http-notification-200", Summary: "accepts a notification with 200", Breaks: "http/notification-202", HTTP: hook.SwapStatus(http.StatusAccepted, http.StatusOK)},
		{Name: "http-notification-204", Summary: "accepts a notification with 204", Breaks: "http/notification-202", Revision: specimen.Rev20260728, HTTP: hook.SwapStatus(http.StatusAccepted, http.StatusNoContent)},
		{
			Name: "http-202-with-body", Summary: "writes Accepted into its 202", Breaks: "http/notification-202",
			HTTP: hook.EditWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if response.Code == http.StatusAccepted {
					response.Body.WriteString("Accepted")
				}
			}),
		},
		{
			Name: "http-refuses-notifications", Summary: "refuses every notification with 400", Revision: specimen.Rev20260728,
			HTTP: hook.RefuseIf(http.StatusBadRequest, func(r *http.Request) bool { return hook.Peek(r)["method"] != nil && hook.Peek(r)["id"] == nil }),
		},
		{Name: "http-json-as-text", Summary: "labels JSON answers text/plain", Breaks: "http/answer-media-type", HTTP: relabel("application/json", "text/plain")},
		{Name: "http-events-as-json", Summary: "labels event streams application/json", Breaks: "http/answer-media-type", HTTP: relabel("text/event-stream", "application/json")},
		{Name: "http-json-as-events", Summary: "labels JSON answers text/event-stream", Breaks: "http/answer-media-type", HTTP: relabel("application/json", "text/event-stream")},
		{Name: "http-media-type-parameters", Summary: "writes its media type in capitals and with a charset", HTTP: relabel("application/json", "Application/JSON; charset=utf-8")},
		{
			Name: "http-answer-in-array", Summary: "wraps the answer to a single ping in an array", Breaks: "http/answer-one-object", Revision: specimen.Rev20250326,
			HTTP: hook.EditWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if body := response.Body.String(); strings.HasSuffix(body, `"result":{}}`) {
					response.Body = bytes.NewBufferString("[" + body + "]")
				}
			}),
		},
		{
			Name: "http-errors-with-status", Summary: "sends JSON-RPC errors with status 400",
			Handle: hook.EditResponse("", func(c *specimen.Call, response object) {
				if response["error"] != nil {
					c.Status = http.StatusBadRequest
				}
			}),
		},
		{
			Name: "http-one-read", Summary: "takes what its first read brings for the whole request", Breaks: "http/body-in-pieces",
			HTTP: specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.ContentLength > 0 && r.ContentLength < 1000 {
					controller := http.NewResponseController(w)
					_ = controller.SetReadDeadline(time.Now()) // only what is buffered can still be read
					body, err := io.ReadAll(r.Body)
					if _ = controller.SetReadDeadline(time.Time{}); err != nil {
						w.Header().Set("Connection", "close")
						http.Error(w, "Empty body", http.StatusBadRequest)
						return
					}
					r.Body = io.NopCloser(bytes.NewReader(body))
				}
				next.ServeHTTP(w, r)
			}),
		},
		{
			Name: "http-any-version-header", Summary: "ignores the version header of a session", Breaks: "http/bad-version-header-400",
			HTTP: hook.EditRequest(func(r *http.Request) {
				if r.Header.Get(specimen.SessionHeader) != "" {
					r.Header.Del(specimen.VersionHeader)
				}
			}),
		},
		{
			Name: "http-demands-version-header", Summary: "refuses a request without the version header", Breaks: "http/version-header-optional",
			HTTP: hook.RefuseIf(http.StatusBadRequest, func(r *http.Request) bool {
				return r.Header.Get(specimen.SessionHeader) != "" && r.Header.Get(specimen.VersionHeader) == "" && hook.Peek(r)["method"] == "ping"
			}),
		},
	}
}

func httpCompatQuirks() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "http-202-as-text", Summary: "labels its empty 202 text/plain", Breaks: "compat/accepted-media-type",
			HTTP: hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				if status == http.StatusAccepted {
					header.Set("Content-Type", "text/plain; charset=utf-8")
				}
				return status
			}),
		},
		{
			Name: "http-events-ended-late", Summary: "holds back the blank line after a message", Breaks: "compat/events-ended", Hangs: true,
			HTTP: hook.ThroughOutput(specimen.Quirk{}, func(out io.Writer, data []byte) {
				if event, isMessage := bytes.CutSuffix(data, []byte("}\n\n")); isMessage {
					_, _ = fmt.Fprintf(out, "%s}\n", event)
					time.Sleep(400 * time.Millisecond)
					data = []byte("\n")
				}
				_, _ = out.Write(data)
			}).HTTP,
		},
		{Name: "http-unended-events", Summary: "leaves out the blank line after a message", Breaks: "http/events-complete", HTTP: hook.ReplaceInEvents("}\n\n", "}\n")},
		{
			Name: "http-unended-open-events", Summary: "leaves out the blank line after a message, and keeps the stream open", Breaks: "http/events-complete", Hangs: true,
			HTTP: hook.Together(httpKeepStreamsOpen, hook.ReplaceInEvents("}\n\n", "}\n")),
		},
		{
			Name: "http-primes-older-clients", Summary: "sends events with empty data at 2025-06-18", Breaks: "compat/no-empty-events", Revision: specimen.Rev20250618,
			HTTP: hook.EditEvents(func(_ *http.Request, event string) string { return "data:\n\n" + event }),
		},
		{
			Name: "http-primes-newer-clients", Summary: "primes the stream of initialize for a client that asks for 2025-11-25", Revision: specimen.Rev20250618,
			Handle: hook.EditResult("initialize", func(c *specimen.Call, _ object) { c.Send(nil) }),
		},
		{Name: "http-redirects", Summary: "redirects /mcp to /mcp/", Breaks: "compat/no-redirect", HTTP: redirecting(http.StatusTemporaryRedirect)},
		{Name: "http-redirects-for-good", Summary: "redirects /mcp to /mcp/ with 308", Breaks: "compat/no-redirect", HTTP: redirecting(http.StatusPermanentRedirect)},
		{Name: "http-redirects-with-301", Summary: "redirects so that clients turn their POST into a GET", NoVerdict: true, HTTP: redirecting(http.StatusMovedPermanently)},
		{Name: "http-redirects-with-302", Summary: "redirects so that clients turn their POST into a GET", NoVerdict: true, HTTP: redirecting(http.StatusFound)},
		{Name: "http-redirects-with-303", Summary: "redirects so that clients turn their POST into a GET", NoVerdict: true, HTTP: redirecting(http.StatusSeeOther)},
		{
			Name: "http-behind-proxy", Summary: "stands behind a proxy that takes X-Accel-Buffering out", Revision: specimen.Rev20260728,
			HTTP: hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				header.Del("X-Accel-Buffering")
				header.Set("Via", "1.1 gateway")
				return status
			}),
		},
		{
			Name: "http-refreshes-token", Summary: "sends a fresh token in a header of each response",
			HTTP: hook.EditHead(func(_ *http.Request, header http.Header, status int) int {
				header.Set("X-Refreshed-Token", "refreshed-token-1")
				return status
			}),
		},
		{
			Name: "http-discover-500", Summary: "answers server/discover with 500", Breaks: "compat/discover-not-500",
			HTTP: hook.RefuseIf(http.StatusInternalServerError, func(r *http.Request) bool { return r.Header.Get("Mcp-Method") != "" }),
		},
		{
			Name: "http-demands-new-headers", Summary: "demands Mcp-Method of a handshake client that sends the version header", Breaks: "compat/new-headers-not-demanded",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method == "resources/templates/list" && c.Header.Get(specimen.VersionHeader) != "" && c.Header.Get("Mcp-Method") == "" {
					c.Status = http.StatusBadRequest
					return c.Fail(specimen.CodeHeaderMismatch, "Missing Mcp-Method")
				}
				return next()
			},
		},
		{Name: "http-no-handshake", Summary: "shuts out the clients that open with initialize", Breaks: "compat/handshake-served", Revision: specimen.Rev20260728, Setup: hook.WithoutHandshake},
	}
}

func redirecting(status int) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/mcp" {
			http.Redirect(w, r, "/mcp/", status)
			return
		}
		r.URL.Path = strings.TrimSuffix(r.URL.Path, "/")
		next.ServeHTTP(w, r)
	})
}
