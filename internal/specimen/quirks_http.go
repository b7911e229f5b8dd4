package specimen

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

func httpOriginQuirks() []Quirk {
	ignoreOrigin := func(matches func(*http.Request) bool) middleware {
		return editRequest(func(r *http.Request) {
			if matches(r) {
				r.Header.Del("Origin")
			}
		})
	}
	always := func(*http.Request) bool { return true }
	return []Quirk{
		{Name: "http-any-origin", Summary: "serves every Origin", Breaks: "http/origin-checked", http: ignoreOrigin(always)},
		{Name: "http-any-origin-stateless", Summary: "serves every Origin at 2026-07-28", Breaks: "http/origin-checked", Revision: rev20260728, http: ignoreOrigin(always)},
		{Name: "http-any-origin-on-get", Summary: "opens a GET stream for every Origin", Breaks: "http/origin-checked", http: ignoreOrigin(hasMethod(http.MethodGet))},
		{Name: "http-any-origin-on-delete", Summary: "ends a session for every Origin", Breaks: "http/origin-checked", http: ignoreOrigin(hasMethod(http.MethodDelete))},
		{Name: "sse-any-origin", Summary: "opens an HTTP+SSE stream for every Origin", Breaks: "http/origin-checked", Transport: "sse", http: ignoreOrigin(hasMethod(http.MethodGet))},
		{
			Name: "http-null-origin", Summary: `serves the Origin "null"`, Breaks: "http/origin-allowlist",
			http: ignoreOrigin(func(r *http.Request) bool { return r.Header.Get("Origin") == "null" }),
		},
		{Name: "http-origin-400", Summary: "refuses a foreign Origin with 400", Breaks: "http/origin-refused-403", http: swapStatus(http.StatusForbidden, http.StatusBadRequest)},
		{Name: "http-origin-401", Summary: "refuses a foreign Origin with 401", Breaks: "http/origin-refused-403", http: swapStatus(http.StatusForbidden, http.StatusUnauthorized)},
		{Name: "http-origin-401-older", Summary: "refuses a foreign Origin with 401, before 403 was demanded", Revision: rev20250618, http: swapStatus(http.StatusForbidden, http.StatusUnauthorized)},
		{Name: "http-origin-400-older", Summary: "refuses a foreign Origin with 400, before 403 was demanded", Revision: rev20250618, http: swapStatus(http.StatusForbidden, http.StatusBadRequest)},
	}
}

func httpPostQuirks() []Quirk {
	relabel := func(from, to string) middleware {
		return editWhole(func(w http.ResponseWriter, _ *http.Request, _ *httptest.ResponseRecorder) {
			if w.Header().Get("Content-Type") == from {
				w.Header().Set("Content-Type", to)
			}
		})
	}
	return []Quirk{
		{Name: "http-notification-200", Summary: "accepts a notification with 200", Breaks: "http/notification-202", http: swapStatus(http.StatusAccepted, http.StatusOK)},
		{Name: "http-notification-204", Summary: "accepts a notification with 204", Breaks: "http/notification-202", Revision: rev20260728, http: swapStatus(http.StatusAccepted, http.StatusNoContent)},
		{
			Name: "http-202-with-body", Summary: "writes Accepted into its 202", Breaks: "http/notification-202",
			http: editWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if response.Code == http.StatusAccepted {
					response.Body.WriteString("Accepted")
				}
			}),
		},
		{
			Name: "http-refuses-notifications", Summary: "refuses every notification with 400", Revision: rev20260728,
			http: refuseIf(http.StatusBadRequest, func(r *http.Request) bool { return peek(r)["method"] != nil && peek(r)["id"] == nil }),
		},
		{Name: "http-json-as-text", Summary: "labels JSON answers text/plain", Breaks: "http/answer-media-type", http: relabel("application/json", "text/plain")},
		{Name: "http-events-as-json", Summary: "labels event streams application/json", Breaks: "http/answer-media-type", http: relabel("text/event-stream", "application/json")},
		{Name: "http-json-as-events", Summary: "labels JSON answers text/event-stream", Breaks: "http/answer-media-type", http: relabel("application/json", "text/event-stream")},
		{Name: "http-media-type-parameters", Summary: "writes its media type in capitals and with a charset", http: relabel("application/json", "Application/JSON; charset=utf-8")},
		{
			Name: "http-answer-in-array", Summary: "wraps the answer to a single ping in an array", Breaks: "http/answer-one-object", Revision: rev20250326,
			http: editWhole(func(_ http.ResponseWriter, _ *http.Request, response *httptest.ResponseRecorder) {
				if body := response.Body.String(); strings.HasSuffix(body, `"result":{}}`) {
					response.Body = bytes.NewBufferString("[" + body + "]")
				}
			}),
		},
		{
			Name: "http-errors-with-status", Summary: "sends JSON-RPC errors with status 400",
			handle: editResponse("", func(c *call, response object) {
				if response["error"] != nil {
					c.status = http.StatusBadRequest
				}
			}),
		},
		{
			Name: "http-one-read", Summary: "takes what its first read brings for the whole request", Breaks: "http/body-in-pieces",
			http: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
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
			http: editRequest(func(r *http.Request) {
				if r.Header.Get(sessionHeader) != "" {
					r.Header.Del(versionHeader)
				}
			}),
		},
		{
			Name: "http-demands-version-header", Summary: "refuses a request without the version header", Breaks: "http/version-header-optional",
			http: refuseIf(http.StatusBadRequest, func(r *http.Request) bool {
				return r.Header.Get(sessionHeader) != "" && r.Header.Get(versionHeader) == "" && peek(r)["method"] == "ping"
			}),
		},
	}
}

func httpCompatQuirks() []Quirk {
	cors := func(allowed, exposed string) middleware {
		return around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if from := r.Header.Get("Origin"); strings.HasPrefix(from, "http://localhost:") {
				r.Header.Del("Origin")
				w.Header().Set("Access-Control-Allow-Origin", from)
				w.Header().Set("Access-Control-Allow-Headers", allowed)
				w.Header().Set("Access-Control-Expose-Headers", exposed)
			}
			if r.Method != http.MethodOptions {
				next.ServeHTTP(w, r)
			}
		})
	}
	const allHeaders = "Content-Type, MCP-Protocol-Version, MCP-Session-Id, Mcp-Method, Mcp-Name"
	return []Quirk{
		{
			Name: "http-202-as-text", Summary: "labels its empty 202 text/plain", Breaks: "compat/accepted-media-type",
			http: editHead(func(_ *http.Request, header http.Header, status int) int {
				if status == http.StatusAccepted {
					header.Set("Content-Type", "text/plain; charset=utf-8")
				}
				return status
			}),
		},
		{
			Name: "http-events-ended-late", Summary: "holds back the blank line after a message", Breaks: "compat/events-ended", Hangs: true,
			http: throughOutput(Quirk{}, func(out io.Writer, data []byte) {
				if event, isMessage := bytes.CutSuffix(data, []byte("}\n\n")); isMessage {
					_, _ = fmt.Fprintf(out, "%s}\n", event)
					time.Sleep(400 * time.Millisecond)
					data = []byte("\n")
				}
				_, _ = out.Write(data)
			}).http,
		},
		{Name: "http-unended-events", Summary: "leaves out the blank line after a message", Breaks: "http/events-complete", http: replaceInEvents("}\n\n", "}\n")},
		{
			Name: "http-unended-open-events", Summary: "leaves out the blank line after a message, and keeps the stream open", Breaks: "http/events-complete", Hangs: true,
			http: together(httpKeepStreamsOpen, replaceInEvents("}\n\n", "}\n")),
		},
		{
			Name: "http-primes-older-clients", Summary: "sends events with empty data at 2025-06-18", Breaks: "compat/no-empty-events", Revision: rev20250618,
			http: editEvents(func(_ *http.Request, event string) string { return "data:\n\n" + event }),
		},
		{
			Name: "http-primes-newer-clients", Summary: "primes the stream of initialize for a client that asks for 2025-11-25", Revision: rev20250618,
			handle: editResult("initialize", func(c *call, _ object) { c.send(nil) }),
		},
		{Name: "http-redirects", Summary: "redirects /mcp to /mcp/", Breaks: "compat/no-redirect", http: redirecting(http.StatusTemporaryRedirect)},
		{Name: "http-redirects-for-good", Summary: "redirects /mcp to /mcp/ with 308", Breaks: "compat/no-redirect", http: redirecting(http.StatusPermanentRedirect)},
		{Name: "http-redirects-with-301", Summary: "redirects so that clients turn their POST into a GET", NoVerdict: true, http: redirecting(http.StatusMovedPermanently)},
		{Name: "http-redirects-with-302", Summary: "redirects so that clients turn their POST into a GET", NoVerdict: true, http: redirecting(http.StatusFound)},
		{Name: "http-redirects-with-303", Summary: "redirects so that clients turn their POST into a GET", NoVerdict: true, http: redirecting(http.StatusSeeOther)},
		{
			Name: "http-behind-proxy", Summary: "stands behind a proxy that takes X-Accel-Buffering out", Revision: rev20260728,
			http: editHead(func(_ *http.Request, header http.Header, status int) int {
				header.Del("X-Accel-Buffering")
				header.Set("Via", "1.1 gateway")
				return status
			}),
		},
		{
			Name: "http-refreshes-token", Summary: "sends a fresh token in a header of each response",
			http: editHead(func(_ *http.Request, header http.Header, status int) int {
				header.Set("X-Refreshed-Token", "refreshed-token-1")
				return status
			}),
		},
		{Name: "http-cors", Summary: "lets pages on localhost in through CORS", http: cors(allHeaders, sessionHeader)},
		{Name: "http-cors-without-headers", Summary: "allows only Content-Type through CORS", Breaks: "compat/cors-headers", http: cors("Content-Type", sessionHeader)},
		{Name: "http-cors-hides-session", Summary: "does not expose the session id through CORS", Breaks: "compat/cors-headers", http: cors(allHeaders, "")},
		{
			Name: "http-discover-500", Summary: "answers server/discover with 500", Breaks: "compat/discover-not-500",
			http: refuseIf(http.StatusInternalServerError, func(r *http.Request) bool { return r.Header.Get("Mcp-Method") != "" }),
		},
		{
			Name: "http-demands-new-headers", Summary: "demands Mcp-Method of a handshake client that sends the version header", Breaks: "compat/new-headers-not-demanded",
			handle: func(c *call, next func() object) object {
				if c.method == "resources/templates/list" && c.header.Get(versionHeader) != "" && c.header.Get("Mcp-Method") == "" {
					c.status = http.StatusBadRequest
					return c.fail(codeHeaderMismatch, "Missing Mcp-Method")
				}
				return next()
			},
		},
		{Name: "http-no-handshake", Summary: "shuts out the clients that open with initialize", Breaks: "compat/handshake-served", Revision: rev20260728, setup: withoutHandshake},
	}
}

func redirecting(status int) middleware {
	return around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/mcp" {
			http.Redirect(w, r, "/mcp/", status)
			return
		}
		r.URL.Path = strings.TrimSuffix(r.URL.Path, "/")
		next.ServeHTTP(w, r)
	})
}
