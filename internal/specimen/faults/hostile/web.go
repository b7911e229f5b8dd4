package hostile

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// WelcomeToken is the Authorization header that the behaviour metadata-elsewhere takes.
const WelcomeToken = "welcome-1"

func hostileWeb() []specimen.Quirk {
	var turnedAway, serial atomic.Int64
	always := func(*http.Request) bool { return true }
	isHostile := func(r *http.Request) bool { return hook.Peek(r)["method"] == hostileMethod }
	atFirst := func(*http.Request) bool { return turnedAway.Add(1) <= 2 }
	lure := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, os.Getenv(ElsewhereVariable), http.StatusTemporaryRedirect)
	}
	return []specimen.Quirk{
		{Name: "compression-bomb", HTTP: hook.InsteadIf(isHostile, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Encoding", "gzip")
			bomb := gzip.NewWriter(hook.FlushingWriter{ResponseWriter: w})
			repeating("", " ", 1<<30, "{}")(bomb)
			_ = bomb.Close()
		})},
		{Name: "endless-comments", HTTP: hook.InsteadIf(isHostile, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			repeating("", ": still here\n", -1, "")(w)
		})},
		{Name: "endless-resumptions", HTTP: hook.InsteadIf(func(r *http.Request) bool { return isHostile(r) || r.Header.Get("Last-Event-ID") != "" },
			func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = fmt.Fprintf(w, "id: again-%d\nretry: 0\ndata:\n\n", serial.Add(1))
			})},
		{Name: "endless-redirects", HTTP: hook.InsteadIf(isHostile, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, fmt.Sprint("/mcp?hop=", serial.Add(1)), http.StatusTemporaryRedirect)
		})},
		{Name: "throttles-always", HTTP: hook.InsteadIf(always, hook.Throttling(http.StatusTooManyRequests, "0"))},
		{Name: "throttles-at-first", HTTP: hook.InsteadIf(atFirst, hook.Throttling(http.StatusTooManyRequests, "1"))},
		{Name: "unavailable-at-first", HTTP: hook.InsteadIf(atFirst, hook.Throttling(http.StatusServiceUnavailable, "1"))},
		{Name: "throttles-one-method", HTTP: hook.InsteadIf(isHostile, hook.Throttling(http.StatusTooManyRequests, "0"))},
		{Name: "throttles-for-years", HTTP: hook.InsteadIf(isHostile, hook.Throttling(http.StatusServiceUnavailable, "99999999999"))},
		{Name: "throttles-one-era", HTTP: hook.InsteadIf(func(r *http.Request) bool { return r.Header.Get(specimen.VersionHeader) == specimen.Rev20260728 }, hook.Throttling(http.StatusTooManyRequests, "0"))},
		{Name: "expires-sessions", HTTP: hook.Expiring(4)},
		{Name: "expires-sessions-at-once", HTTP: hook.Expiring(0)},

		{Name: "redirects-elsewhere", HTTP: hook.InsteadIf(always, lure)},
		{Name: "redirects-one-method-elsewhere", HTTP: hook.InsteadIf(isHostile, lure)},
		{Name: "endpoint-elsewhere", HTTP: hook.ReplaceInEvents("data: /messages", "data: "+os.Getenv(ElsewhereVariable))},
		{Name: "metadata-elsewhere", HTTP: hook.InsteadIf(func(r *http.Request) bool { return r.Header.Get("Authorization") != WelcomeToken },
			func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/mcp" {
					lure(w, r)
					return
				}
				w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", os.Getenv(ElsewhereVariable)))
				w.WriteHeader(http.StatusUnauthorized)
			})},
	}
}
