package http

import (
	"net/http"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var sessionChecks = []*harness.Check{sessionIDVisible, secondClient, sessionRequired}

func onlyIfSessions(server *transcript.Server) string {
	if server.FirstReply == nil || server.FirstReply.Header.Get(spec.HeaderSession) == "" {
		return "The server issues no session ids."
	}
	return ""
}

var sessionIDVisible = &harness.Check{
	ID:         "http/session-id-visible-ascii",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	SkipIf:     onlyIfSessions,
	Section:    section.HTTPSessions,
	Rule:       "A session id holds only visible ASCII characters.",
	Passes:     "Every byte lies between 0x21 and 0x7E, which leaves out the space.",
	Fix:        "Use a UUID, or encode the id in hexadecimal or Base64.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if e.Kind != transcript.Status || e.HTTP.Sent.Message.Method() != "initialize" {
			return
		}
		if id := e.HTTP.Header.Get(spec.HeaderSession); id != "" {
			i := strings.IndexFunc(id, func(r rune) bool { return r < '!' || r > '~' })
			w.That(i < 0, e, "The session id holds the byte 0x%02X, which is not visible ASCII.", id[max(i, 0)])
		}
	}),
}

var sessionRequired = &harness.Check{
	ID:         "http/missing-session-400",
	Level:      spec.Should,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	SkipIf:     onlyIfSessions,
	Section:    section.HTTPSessions,
	Rule:       "A server that requires a session id answers a request without one with status 400.",
	Sends:      "A probe request after the handshake, without Mcp-Session-Id.",
	Passes:     "HTTP 400. A server that serves the request does not require the id.",
	Fix:        "Answer 400 when the header is missing, and keep 404 for a session that has ended.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		reply := c.Probe(harness.WithoutHeader(spec.HeaderSession), harness.Breaking("no session id"))
		if reply.IsResult() {
			c.Skip("The server issues session ids, but does not require them.")
			return
		}
		c.That(reply.Status == http.StatusBadRequest, reply, "A request without the session id got %s, not HTTP 400.", reply)
	},
}

var endedSession = &harness.Check{
	ID:         "http/ended-session-404",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	SkipIf:     onlyIfSessions,
	Section:    section.HTTPSessions,
	Rule:       "A request with the id of a session that has ended gets status 404.",
	Sends:      "A DELETE of the session and, if that succeeds, a probe request with its id.",
	Passes:     "HTTP 404, within the timeout if the DELETE got 202. A server may refuse the DELETE with 405.",
	Fix:        "Answer 404 to a session id that you no longer know: it is what tells a client to start a new session.",
}

// endSession judges endedSession, as the last step of a scenario that has a session of its own.
func endSession(c *harness.Conn, control *transcript.Reply) {
	j := c.For(endedSession)
	c.Given(control).To(harness.BeAResult())
	switch deleted := c.HTTP(http.MethodDelete).Await(); {
	case deleted.Status == http.StatusMethodNotAllowed:
		j.Skip("The server does not let clients end sessions.")
	case deleted.Status/100 != 2:
		j.Untested(reports.Blocked, "The session could not be ended: the DELETE got %s.", deleted)
	default:
		ended := []harness.Option{harness.Breaking("the id of a session that has ended"), probe.AnyRefusal}
		reply, giveUp := c.Probe(ended...), time.Now().Add(c.Options().Timeout)
		// 202 promises only that the session will end.
		for pause := 50 * time.Millisecond; deleted.Status == http.StatusAccepted && reply.IsResult() && time.Now().Before(giveUp); pause *= 2 {
			c.Await(nil, harness.UpTo(min(pause, time.Until(giveUp))), harness.Optional())
			reply = c.Probe(ended...)
		}
		if reply.Status == http.StatusUnauthorized {
			c.Another(harness.Own) // this stops the scenario if the credentials have lapsed
		}
		j.That(reply.Status == http.StatusNotFound, reply, "After a DELETE had ended the session, a request with its id got %s, not HTTP 404.", reply)
	}
}
