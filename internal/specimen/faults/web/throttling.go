package web

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func throttlingQuirks() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "http-throttles-twice", Summary: "turns its first two lists of prompts away, and then streams the answer",
			HTTP:   throttlingFirst(2, hook.Throttling(http.StatusTooManyRequests, "0"), func(r *http.Request) bool { return hook.Peek(r)["method"] == "prompts/list" }),
			Handle: hook.Before("prompts/list", func(c *specimen.Call) { c.Send(nil) }),
		},
		{
			Name: "http-throttles-a-batch", Summary: "turns its first batch away with 429 and a JSON-RPC error", Revision: specimen.Rev20250326,
			HTTP: throttlingFirst(1, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(http.StatusTooManyRequests)
				_, _ = w.Write(specimen.Encode(specimen.Failure(nil, -32000, "Slow down")))
			}, hook.PostsBatch),
		},
		{
			Name: "http-never-resumes", Summary: "closes the stream of prompts/list early, and throttles each resumption", Hangs: true, NoVerdict: true,
			HTTP: hook.Together(
				hook.InsteadIf(hook.IsResumption, hook.Throttling(http.StatusTooManyRequests, "0")),
				hook.InsteadIf(func(r *http.Request) bool {
					return hook.Peek(r)["method"] == "prompts/list" && r.Header.Get(specimen.SessionHeader) != ""
				}, func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "text/event-stream")
					_, _ = fmt.Fprintf(w, "id: %s\nretry: 1\ndata:\n\n", rand.Text())
				})),
		},
		{
			Name: "http-limited-by-proxy", Summary: "stands behind a proxy that turns one request away with a bare 503",
			HTTP: throttlingFirst(1, hook.Throttling(http.StatusServiceUnavailable, ""), func(r *http.Request) bool { return hook.Peek(r)["id"] == json.Number("-7") }),
		},
		{
			Name: "http-throttles-a-large-id", Summary: "turns its first request with an id beyond 2^53 away with 429",
			HTTP: throttlingFirst(1, hook.Throttling(http.StatusTooManyRequests, "0"), func(r *http.Request) bool { return hook.Peek(r)["id"] == json.Number("9007199254740993") }),
		},
		{
			Name: "http-throttles-subscriptions", Summary: "turns the first try of each subscription away with 429", Revision: specimen.Rev20260728,
			HTTP: func(s *specimen.Server, next http.Handler) http.Handler {
				var waiting sync.Map
				return hook.InsteadIf(func(r *http.Request) bool {
					request := hook.Peek(r)
					if request["method"] != "subscriptions/listen" {
						return false
					}
					_, isRetry := waiting.LoadAndDelete(request["id"])
					if !isRetry {
						waiting.Store(request["id"], true)
					}
					return !isRetry
				}, hook.Throttling(http.StatusTooManyRequests, "0"))(s, next)
			},
		},
		{
			Name: "http-throttles-resumption", Summary: "closes each stream early, and turns the first resumption away",
			HTTP: hook.Together(
				throttlingFirst(1, hook.Throttling(http.StatusTooManyRequests, "0"), hook.IsResumption),
				httpCloseEarly("retry: 1\n")),
		},
		{
			Name: "http-throttles", Summary: "turns every tenth request away with 429",
			HTTP: func(s *specimen.Server, next http.Handler) http.Handler {
				var count atomic.Int64
				return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					if r.Method != http.MethodDelete && count.Add(1)%10 == 0 {
						w.Header().Set("Retry-After", "0")
						w.WriteHeader(http.StatusTooManyRequests)
						return
					}
					next.ServeHTTP(w, r)
				})(s, next)
			},
		},
		{
			Name: "sse-throttles-a-batch", Summary: "turns its first batch away with 429", Transport: "sse", Revision: specimen.Rev20250326,
			HTTP: throttlingFirst(1, hook.Throttling(http.StatusTooManyRequests, "0"), hook.PostsBatch),
		},
	}
}

// throttlingFirst turns away the first few requests that match.
func throttlingFirst(times int64, turnAway http.HandlerFunc, matches func(*http.Request) bool) specimen.Middleware {
	return func(s *specimen.Server, next http.Handler) http.Handler {
		var count atomic.Int64
		return hook.InsteadIf(func(r *http.Request) bool { return matches(r) && count.Add(1) <= times }, turnAway)(s, next)
	}
}
