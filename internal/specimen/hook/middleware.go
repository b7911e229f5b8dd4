package hook

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// Together applies wrappers, the first outermost.
func Together(outer, inner specimen.Middleware) specimen.Middleware {
	return func(s *specimen.Server, next http.Handler) http.Handler { return outer(s, inner(s, next)) }
}

// EditRequest changes each request before the server sees it.
func EditRequest(edit func(*http.Request)) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		edit(r)
		next.ServeHTTP(w, r)
	})
}

// RefuseIf answers the matching requests with a bare status.
func RefuseIf(status int, matches func(*http.Request) bool) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) {
			http.Error(w, http.StatusText(status), status)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func HasMethod(method string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == method }
}

// EditHead changes the headers of each response, and returns its status.
func EditHead(edit func(r *http.Request, header http.Header, status int) int) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(&editedWriter{ResponseWriter: w, head: func(status int) int { return edit(r, w.Header(), status) }}, r)
	})
}

func SwapStatus(from, to int) specimen.Middleware {
	return EditHead(func(_ *http.Request, _ http.Header, status int) int {
		if status == from {
			return to
		}
		return status
	})
}

// EditEvents rewrites each event that the server writes to a stream.
func EditEvents(edit func(r *http.Request, event string) string) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(&editedWriter{ResponseWriter: w, event: func(event string) string { return edit(r, event) }}, r)
	})
}

func ReplaceInEvents(pairs ...string) specimen.Middleware {
	return EditEvents(func(_ *http.Request, event string) string { return strings.NewReplacer(pairs...).Replace(event) })
}

// EditWhole holds back each response to a POST until it is complete. It suits no revision with lasting POST streams.
func EditWhole(edit func(w http.ResponseWriter, r *http.Request, response *httptest.ResponseRecorder)) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPost || r.Header.Get("Mcp-Method") == specimen.ListenMethod {
			next.ServeHTTP(w, r)
			return
		}
		response := httptest.NewRecorder()
		next.ServeHTTP(response, r)
		for name, values := range response.Header() {
			w.Header()[name] = values
		}
		edit(w, r, response)
		w.WriteHeader(response.Code)
		_, _ = w.Write(response.Body.Bytes())
	})
}

type editedWriter struct {
	http.ResponseWriter
	head    func(status int) int
	event   func(string) string
	started bool
}

func (w *editedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *editedWriter) WriteHeader(status int) {
	if w.started = true; w.head != nil {
		status = w.head(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *editedWriter) Write(p []byte) (int, error) {
	if !w.started {
		w.WriteHeader(http.StatusOK)
	}
	if w.event == nil || !IsEventStream(w.Header()) || len(p) == 0 {
		return w.ResponseWriter.Write(p)
	}
	_, err := io.WriteString(w.ResponseWriter, w.event(string(p)))
	return len(p), err
}

func IsEventStream(header http.Header) bool { return header.Get("Content-Type") == "text/event-stream" }

// Peek returns the message in a request's body, and leaves the body to be read again.
func Peek(r *http.Request) object { return specimen.As[object](peekJSON(r)) }

func peekJSON(r *http.Request) any {
	body, _ := io.ReadAll(r.Body) // what was cut off does not decode
	r.Body = io.NopCloser(bytes.NewReader(body))
	value, _ := specimen.Decode(body)
	return value
}

func PostsBatch(r *http.Request) bool { return len(specimen.As[[]any](peekJSON(r))) > 0 }

func IsResumption(r *http.Request) bool { return r.Header.Get("Last-Event-ID") != "" }

func InsteadIf(matches func(*http.Request) bool, serve http.HandlerFunc) specimen.Middleware {
	return specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) {
			next = serve
		}
		next.ServeHTTP(w, r)
	})
}

func Throttling(status int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		http.Error(w, "Slow down", status)
	}
}

// Expiring ends each session after so many requests, and says so as the TypeScript SDK does.
func Expiring(requests int64) specimen.Middleware {
	var uses sync.Map
	return InsteadIf(func(r *http.Request) bool {
		count, _ := uses.LoadOrStore(r.Header.Get(specimen.SessionHeader), new(atomic.Int64))
		return r.Header.Get(specimen.SessionHeader) != "" && specimen.As[*atomic.Int64](count).Add(1) > requests
	}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusNotFound)
		_, _ = w.Write(specimen.Encode(specimen.Failure(nil, -32001, "Session not found")))
	})
}
