package http

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

func sessionOf(x *transcript.Exchange) string {
	if id := x.RequestHeader.Get(spec.HeaderSession); id != "" {
		return id
	}
	return x.Header.Get(spec.HeaderSession)
}

// carriesRequest reports whether an exchange is a POST with a request in it.
func carriesRequest(x *transcript.Exchange) bool {
	sent := x.Sent.Message
	return sent.IsRequest() || slices.ContainsFunc(sent.Batch.Items(), func(item transcript.Value) bool { return transcript.Message{Value: item}.IsRequest() })
}

// carriesNoRequest reports whether an exchange is a POST of notifications or responses alone.
func carriesNoRequest(x *transcript.Exchange) bool {
	sent := x.Sent.Message
	return (sent.IsNotification() || sent.IsResult() || sent.IsError()) && !carriesRequest(x)
}

func isResumption(x *transcript.Exchange) bool {
	return x.Method == http.MethodGet && x.RequestHeader.Get(probe.HeaderLastEventID) != ""
}

// isStandalone reports whether an exchange is a GET stream that belongs to no request.
func isStandalone(x *transcript.Exchange) bool {
	return x.Method == http.MethodGet && x.Status/100 == 2 && x.IsStream() && !isResumption(x)
}

// openStreams follows which responses are streams that are still open.
type openStreams map[*transcript.Exchange]bool

func (open openStreams) follow(e *transcript.Event) {
	if e.Kind == transcript.Status && e.HTTP.Status/100 == 2 && e.HTTP.IsStream() {
		open[e.HTTP] = true
	} else if e.Kind == transcript.BodyEnd {
		delete(open, e.HTTP)
	}
}

func (open openStreams) has(match func(*transcript.Exchange) bool) bool {
	for x := range open {
		if match(x) {
			return true
		}
	}
	return false
}

// progressTokens holds the requests that asked for progress, by their token.
type progressTokens map[string]*transcript.Event

// follow notes requests, and returns the one that an event reports progress on, or nil.
// A task is left out: its progress may travel on any stream.
func (tokens progressTokens) follow(e *transcript.Event) *transcript.Event {
	params := e.Message.Params()
	if token := params.Get("_meta", "progressToken"); e.Kind == transcript.Sent && token.Exists() && !params.Get("task").Exists() && len(tokens) < traffic.MaxRemembered {
		tokens[token.Key()] = e
	}
	if progress, ok := e.Notification("notifications/progress"); ok {
		return tokens[progress.Get("progressToken").Key()]
	}
	return nil
}
