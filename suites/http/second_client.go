package http

import (
	"cmp"
	"math/big"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var secondClient = &harness.Check{
	ID:         "compat/second-client",
	Level:      spec.Advice,
	Revisions:  spec.Handshake(),
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "https://github.com/DengNaichen/Stet/pull/89",
	Also:       []spec.Section{"basic/transports#streamable-http", "basic/transports#http-with-sse"},
	Rule:       "The server takes a second client, and goes on serving the first. Cursor was reported to lose a server that refuses a second initialize, at every reload.",
	Sends:      "Two handshakes on separate connections, then a probe request from the first.",
	Passes:     "Both are served.",
	Fix:        "Make a transport, and a server object if it keeps state, for each session and not one for the process.",
	Judges:     []*harness.Check{sessionIDUnguessable, oneAnswer},
	Start:      harness.Unopened,
	Run:        takeSecondClient,
	// A server with one session for life lets no scenario start, this one included.
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		isRefused := e.IsAnswer() && e.Message.IsError() && e.Method() == "initialize" && !w.HasHandshake()
		if isRefused && e.Request.Message.Params().Equal(w.Server().FirstReply.Request.Message.Params()) {
			w.Fail(e, "The server took one client, and refused the same initialize from another.")
		}
	}),
}

// Ids that only one of two clients uses, which tell whose an answer is.
const firstClientsID, secondClientsID = 7007, 8008

func takeSecondClient(c *harness.Conn) {
	// Discovery came before, so the first of these is already a further client.
	// No MUST demands that it is served, so a refusal or a loss is for this check alone.
	further := harness.Breaking("the server may take only one client")
	const refused = "The server took one client, and the same initialize from another got %s."
	firstReply := c.Initialize(further)
	if c.Given(firstReply).To(harness.BeAnswered()); !firstReply.IsResult() {
		c.Fail(firstReply, refused, firstReply)
		return
	}
	c.Initialized()
	c.Given(c.Probe()).To(harness.BeAResult())

	second := c.Another(harness.Unopened)
	if firstReply = second.Initialize(further, harness.ID(secondClientsID)); !firstReply.IsResult() {
		c.Fail(firstReply, refused+"%s", firstReply, misdelivery(c, secondClientsID))
		return
	}
	second.Initialized()
	again := c.SendProbe(harness.ID(firstClientsID))
	if first, next := c.SessionID(), second.SessionID(); first != "" && next != "" {
		c.For(sessionIDUnguessable).That(!areNeighbours(first, next), second.Probe(),
			"The ids of two sessions are the same or differ only by a small number, so one gives away the other.")
	}
	// Not through Await, for which a session that the server ended is no finding.
	if head := probe.Head(c, again, c.Options().Timeout); head != nil && head.HTTP.Status == http.StatusNotFound {
		c.Fail(head, "The server ended the first client's session when a second client came.")
		return
	}
	reply := again.Await()
	if !c.That(reply.IsResult(), reply, "Once a second client had come, the first one's %s got %s.%s", c.Server().ProbeMethod, reply, misdelivery(second, firstClientsID)) {
		return
	}
	if c.Transport() == spec.SSE {
		second.Probe()
	}
	if stray := cmp.Or(resultWithID(c, secondClientsID), resultWithID(second, firstClientsID)); stray != nil {
		c.For(oneAnswer).Fail(stray, "The server serves two clients, and sent each the answer to a request of one: they seem to share a transport.")
	}
}

func resultWithID(c *harness.Conn, id float64) *transcript.Event {
	return c.Find(func(e *transcript.Event) bool { return e.Message.IsResult() && e.Message.ID().Float() == id })
}

// misdelivery is a further sentence if the other client got the answer, or "".
func misdelivery(other *harness.Conn, id float64) string {
	if resultWithID(other, id) == nil {
		return ""
	}
	return " The answer went to the other client."
}

var sessionIDUnguessable = &harness.Check{
	ID:         "http/session-id-unguessable",
	Level:      spec.Should,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	SkipIf:     onlyIfSessions,
	Section:    section.HTTPSessions,
	Rule:       "Session ids are unique and cannot be guessed. From outside, only a repeat, a counter or a clock shows.",
	Passes:     "The ids of two sessions differ by more than a small number.",
	Fix:        "Draw each id from a cryptographic generator, as a version 4 UUID does.",
}

// areNeighbours reports whether two ids are the same but for decimal numbers that lie close together.
func areNeighbours(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if max(len(a), len(b)) <= 3 {
		return true // in any alphabet
	}
	x, xIsNumber := new(big.Int).SetString(a, 10)
	y, yIsNumber := new(big.Int).SetString(b, 10)
	return xIsNumber && yIsNumber && x.Sub(x, y).CmpAbs(big.NewInt(1_000_000)) < 0
}

// oneAnswer is also broken by an answer that reaches both clients.
var oneAnswer = harness.Ref("jsonrpc/one-answer")
