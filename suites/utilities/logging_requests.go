package utilities

import (
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

func asksForLogs(request *transcript.Event) bool {
	return request.Message.Params().Get("_meta", spec.MetaLogLevel).Exists()
}

// carrierOf returns the request on whose own HTTP response a message came, or nil where requests share a channel.
func carrierOf(e *transcript.Event) *transcript.Event {
	if e.HTTP == nil || e.HTTP.Sent == nil || !e.HTTP.Sent.Message.IsRequest() {
		return nil
	}
	return e.HTTP.Sent
}

// logSubject names the tool, prompt or resource on whose response a log message came.
// On a shared channel that would be a guess, and a baseline needs the same subject in each run.
func logSubject(log *transcript.Event) string {
	if carrier := carrierOf(log); carrier.Item() != "" {
		return carrier.Subject()
	}
	return ""
}

// logRequests follows which log messages the open requests of a connection allow. Its size is bound by what the client sends.
type logRequests struct {
	// open holds the mildest severity of each request, or -1 where no level was asked for.
	open map[*transcript.Event]int
	// set is the severity that logging/setLevel has put in force, or -1.
	set int
	// sinceAsked counts the answers since the last to a request with a logLevel, which counts as the first.
	sinceAsked int
	// handshook is set from an initialize request on, unless that is refused.
	handshook bool
}

func newLogRequests() *logRequests { return &logRequests{open: map[*transcript.Event]int{}, set: -1} }

func (r *logRequests) follow(e *transcript.Event) {
	switch {
	case e.Kind == transcript.Sent && e.Message.IsRequest():
		r.open[e], r.handshook = r.set, r.handshook || e.Method() == "initialize"
		if e.Revision.IsStateless() && asksForLogs(e) {
			r.open[e] = max(severityOf(e.Message.Params().Get("_meta", spec.MetaLogLevel)), 0)
		} else if e.Method() == "logging/setLevel" {
			// Either level may hold until the answer comes.
			r.set = -1
			for request := range r.open {
				r.open[request] = -1
			}
		}
	case e.IsAnswer():
		delete(r.open, e.Request)
		if _, ok := e.ResultOf("logging/setLevel"); ok && !e.Revision.IsStateless() {
			r.set = severityOf(e.Request.Message.Params().Get("level"))
		}
		r.handshook = r.handshook && (e.Method() != "initialize" || e.Message.IsResult())
		if asksForLogs(e.Request) {
			r.sinceAsked = 1
		} else if r.sinceAsked > 0 {
			r.sinceAsked++
		}
	}
}

// mildestFor returns the mildest severity that a log message may have, or -1 if no level binds it.
func (r *logRequests) mildestFor(log *transcript.Event) int {
	var allowed []int
	for request, least := range r.open {
		switch carrier := carrierOf(log); {
		case carrier != nil && carrier != request:
		case carrier == nil && request.Method() == "ping": // what comes during one was on its way already
		case least >= 0 || !log.Revision.IsStateless():
			allowed = append(allowed, least)
		}
	}
	if len(allowed) == 0 {
		return -1
	}
	return slices.Min(allowed)
}

// during names the only request that a log message can have come during, if that is for a tool, prompt or resource.
func (r *logRequests) during(log *transcript.Event) string {
	request := carrierOf(log)
	if request == nil && len(r.open) == 1 {
		request = slices.Collect(maps.Keys(r.open))[0]
	}
	if request.Item() == "" {
		return ""
	}
	return ", during " + request.Subject() + ","
}

// mayBeLate reports whether a log message without an open request may still belong to the last that asked for them.
func (r *logRequests) mayBeLate() bool { return r.sinceAsked == 1 }

// isOfOtherEra reports whether an event on a stateless connection follows the rules of the revisions with a handshake.
func (r *logRequests) isOfOtherEra(e *transcript.Event) bool {
	carrier := carrierOf(e)
	if carrier == nil {
		return r.handshook
	}
	return carrier.Message.Params().Get("_meta", spec.MetaVersion).Text() != string(e.Revision)
}
