package discovery

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Result is what one connection of discovery showed.
type Result struct {
	Server *transcript.Server
	// Events are those of the connection, which no watcher has seen.
	Events []*transcript.Event
	// NotSpoken is set where the user named the revision, and the server does not speak it.
	NotSpoken bool
	// Obstacle is what keeps every scenario from running, or nil.
	Obstacle *client.Incident

	reply    *transcript.Reply // to initialize or server/discover; nil if that could not be sent
	incident *client.Incident
	stderr   string
	speaks   bool // Server.Revision
}

// Identity is what the first result that says so tells of the server.
func (r *Result) Identity() reports.Server {
	for _, event := range r.Events {
		for _, info := range []transcript.Value{event.Message.Result().Get("serverInfo"), event.Message.Result().Get("_meta", spec.MetaServerInfo)} {
			if info.IsObject() {
				show := func(key string) string { return text.Printable(text.Clip(info.Get(key).Text(), 200)) }
				return reports.Server{Name: show("name"), Version: show("version")}
			}
		}
	}
	return reports.Server{}
}

func (r *Result) answered() bool { return r.reply != nil && !r.reply.IsLost() }
func (r *Result) timedOut() bool { return r.reply != nil && r.reply.Loss == transcript.TimedOut }

// agreed reports whether initialize settled a revision that the suite knows.
func (r *Result) agreed() bool { return r.speaks && r.offered() == r.Server.Revision }

func (r *Result) dropUnanswered() {
	r.Events = slices.DeleteFunc(r.Events, func(event *transcript.Event) bool { return event.Kind == transcript.Unanswered })
}

func (r *Result) status() int {
	if r.reply == nil {
		return 0
	}
	return r.reply.Status
}

// offered is the version in the answer to initialize, real or not.
func (r *Result) offered() spec.Revision {
	return spec.Revision(r.reply.Result().Get("protocolVersion").Text())
}

// suggestsSSE reports whether the reply to a POST is one that an HTTP+SSE server gives.
func (r *Result) suggestsSSE() bool {
	status := r.status()
	return r.answered() && status != http.StatusUnauthorized && status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable
}

// showsSSE reports whether a try at HTTP+SSE says more about the target than the reply to a POST did.
func (r *Result) showsSSE(post *transcript.Reply) bool {
	var head *transcript.Event
	for _, event := range r.Events {
		if event.SSE != nil && event.SSE.Type == "endpoint" {
			return true
		}
		if event.Kind == transcript.Status && event.HTTP.Method == http.MethodGet {
			head = event
		}
	}
	// Streamable HTTP has a GET stream too, so with no endpoint the POST has to have been turned away outright.
	turnedAway := post.Status == http.StatusMethodNotAllowed ||
		(!post.IsError() && (post.Status == http.StatusNotFound || post.Status == http.StatusBadRequest))
	switch {
	case r.speaks:
		return true
	case !turnedAway:
		return false
	case head == nil:
		return post.Status != http.StatusBadRequest
	case wantsCredentials(head.HTTP.Status):
		r.incident, r.reply = nil, transcript.ReplyAt(head)
		return true
	}
	return head.HTTP.Status == http.StatusOK && head.HTTP.IsStream()
}

func wantsCredentials(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}
