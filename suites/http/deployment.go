package http

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var deploymentChecks = []*harness.Check{replicasShareSessions, sessionHeaderOnce, closeAnnounced, lengthMatches, wellKnownNoPage}

var replicasShareSessions = &harness.Check{
	ID:         "http/replicas-share-sessions",
	Level:      spec.Must,
	Revisions:  spec.Handshake(),
	Transports: spec.On(spec.HTTP, spec.SSE),
	SkipIf: func(server *transcript.Server) string {
		if server.Transport == spec.SSE {
			return ""
		}
		return onlyIfSessions(server)
	},
	Section: section.HTTPSessions,
	Also:    []spec.Section{"basic/transports#http-with-sse", "https://github.com/agentic-community/mcp-gateway-registry/issues/960"},
	Rule:    "A session is either open, and its requests are served, or has ended for good. Replicas that each keep their own sessions break that, and MCP Inspector was reported to fail on them at random.",
	Sends:   "Ahead of all scenarios, 15 probe requests of one session, each on a new connection. After a 404 or a 400, up to 64 more.",
	Passes:  "No request is served after the same request was refused. A failure leaves the rest of the revision untested.",
	Fix:     "Keep sessions in a store that all replicas and workers share, route by the session id, or issue no session ids.",
	NotSeen: "The requests that look for replicas were lost, throttled or failed in another way, or the session ended under them.",
	// Discovery has sent the requests, since the scenarios depend on the outcome.
	JudgesExcused: true,
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		switch found := w.Server().Replicas; {
		case e != found.Served:
		case found.Refused == nil:
			w.Pass()
		default:
			w.Fail(inTurn{found.Refused, found.Served},
				"The server turned a session's request away with HTTP %d, and then served the same request in the same session. Its replicas or workers seem to share no sessions.",
				found.Refused.HTTP.Status)
		}
	}),
}

// inTurn shows several exchanges as the evidence of one finding.
type inTurn []*transcript.Event

func (events inTurn) Evidence() (all []reports.Evidence) {
	for _, e := range events {
		all = append(all, e.Evidence()...)
	}
	return all
}

var sessionHeaderOnce = &harness.Check{
	ID:         "compat/session-header-once",
	Level:      spec.Advice,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	SkipIf:     onlyIfSessions,
	Section:    "https://github.com/bcurts/agentchattr/issues/80",
	Rule:       "A response has Mcp-Session-Id at most once. Claude Code and the Python SDK's client were reported to join the values, and so to lose the session.",
	Passes:     "One line with that name, in any spelling.",
	Fix:        "Set the header instead of adding it. A proxy that copies headers may be the one that adds the second.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if e.Kind != transcript.Status {
			return
		}
		if lines := len(e.HTTP.Header.Values(spec.HeaderSession)); lines > 0 {
			w.That(lines == 1, e, "The response has Mcp-Session-Id %d times. A client joins the values with commas, and sends that back as the id.", lines)
		}
	}),
}

var closeAnnounced = &harness.Check{
	ID:         "compat/connection-close-announced",
	Level:      spec.Advice,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "https://github.com/mrexodia/ida-pro-mcp/issues/512",
	Rule:       "The server keeps a connection open after a response, or says Connection: close. Claude Code was reported to use the closed connection of an HTTP/1.0 server again, and to fail.",
	Sends:      "Up to four probe requests, one after the other on one connection.",
	Passes:     "The connection serves a second request, or the response says that it will not.",
	Fix:        "Speak HTTP/1.1 and keep connections open, or send Connection: close. Python's http.server speaks HTTP/1.0 unless you set protocol_version.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		var reply *transcript.Reply
		for range 4 {
			reply = c.Probe(harness.OnOwnSocket(), harness.Breaking("no rule, but it insists on one connection"))
			c.Given(reply).To(harness.BeAResult())
			x := reply.Head.HTTP
			switch {
			case x.Proto == "HTTP/1.0" && x.Closes && !strings.EqualFold(x.Header.Get("Connection"), "close"):
				c.Fail(reply, "The server answers with HTTP/1.0, and so closes each connection without a Connection: close header.")
				return
			case x.Reused || x.Closes:
				c.Pass()
				return
			}
			end := c.Await(func(e *transcript.Event) bool { return e.Kind == transcript.BodyEnd && e.HTTP == x }, harness.UpTo(probe.Grace), harness.Optional())
			if end == nil {
				c.Untested(reports.NotSeen, "The response did not end, so its connection was not free for another request.")
				return
			}
		}
		c.Fail(reply, "The server closed the connection after each of three responses, and none had a Connection: close header.")
	},
}

var lengthMatches = &harness.Check{
	ID:         "compat/content-length-matches",
	Level:      spec.Advice,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "https://github.com/drhelius/Geargrafx/issues/134",
	Rule:       "The response to a GET, a DELETE or a notification is as long as its Content-Length says. curl was reported to fail on a 405 that fell short. A request that is answered so fails jsonrpc/request-answered.",
	Passes:     "No body ends early.",
	Fix:        "Count the bytes of the encoded body, or let the HTTP library set the header.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if e.Kind == transcript.BodyEnd && !e.ByClient && !carriesRequest(e.HTTP) && e.HTTP.Header.Get("Content-Length") != "" {
			w.That(!errors.Is(e.Err, io.ErrUnexpectedEOF), e, "The body of the %d in answer to a %s ended short of its Content-Length.", e.HTTP.Status, e.HTTP.Method)
		}
	}),
}

// noRoute takes a 503 for an answer. A proxy gives one for a host or a path that it has no backend for.
var noRoute = harness.Judging(transcript.Unavailable)

var wellKnownNoPage = &harness.Check{
	ID:         "compat/well-known-no-catch-all",
	Level:      spec.Advice,
	Revisions:  streamableRevisions,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "https://github.com/earthobservations/wetterdienst/pull/1772",
	Rule:       "The well-known paths of OAuth hold metadata, or are not found. Claude Desktop was reported to take a catch-all page there for a demand to sign in.",
	Sends:      "A GET without credentials of /.well-known/oauth-protected-resource, with and without the endpoint's path, and of /.well-known/oauth-authorization-server.",
	Passes:     "JSON that names a resource or an issuer, or any status but a success.",
	Fix:        "Answer 404 under /.well-known/ for what you do not publish, ahead of the route that catches every path.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		const resource, server = "/.well-known/oauth-protected-resource", "/.well-known/oauth-authorization-server"
		for _, path := range slices.Compact([]string{resource + strings.TrimSuffix(c.Server().URL.EscapedPath(), "/"), resource, server}) {
			get := c.HTTP(http.MethodGet, harness.At(path), harness.Anonymously(), noRoute, harness.Header("Accept", "application/json"),
				harness.Breaking("no rule, but it asks for another path"))
			head := probe.Head(c, get, c.Options().Timeout/5)
			if head != nil && head.HTTP.Status/100 == 2 && !holdsMetadata(get, head.HTTP) {
				c.Fail(head, "A well-known path of OAuth got HTTP %d with the Content-Type %q and no metadata, as from a route that catches every path.", head.HTTP.Status, head.HTTP.MediaType())
				get.HangUp()
				return
			}
			if get.HangUp(); head != nil && head.HTTP.Status != http.StatusTooManyRequests {
				c.Pass()
			}
		}
	},
}

// holdsMetadata does not read a page or a stream, which may be of any length. Whether the metadata is right is for the checks of authorization.
func holdsMetadata(get *harness.Pending, x *transcript.Exchange) bool {
	if x.MediaType() == "text/html" || x.IsStream() {
		return false
	}
	body := get.Await().Body
	return body != nil && slices.ContainsFunc([]string{"resource", "authorization_servers", "issuer", "token_endpoint"}, func(member string) bool { return body.Message.Get(member).Exists() })
}
