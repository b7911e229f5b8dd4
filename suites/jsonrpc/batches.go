package jsonrpc

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

var batchChecks = []*harness.Check{batchReceived, batchForm}

const batching = "basic/index#batching"

var batchReceived = &harness.Check{
	ID:        "jsonrpc/batch-received",
	Level:     spec.Must,
	Revisions: spec.Only(spec.V20250326),
	Section:   batching,
	Rule:      "A server that agrees to 2025-03-26 takes a batch of messages.",
	Sends:     "After the handshake: an array of two requests, one of a notification, and an empty one. Then, on a fresh connection, one of a request and a notification.",
	Passes:    "A request in the batch is served as it is by itself.",
	Fix:       "Take arrays of messages, or stop offering 2025-03-26, the one revision that has them.",
	Start:     harness.Own,
	Judges:    []*harness.Check{batchEachAnswered, batchOneArray, batchOfNotifications, emptyBatch},
	Run: func(c *harness.Conn) {
		control := c.Probe()
		c.Given(control).To(probe.BeAResponse, "There is no control.")
		request := func() []byte { return c.Frame(c.Server().ProbeMethod, nil) }
		notice := []byte(`{"jsonrpc":"2.0","method":"` + probe.NoSuchNotification + `"}`)

		answers, outcome, lost := sendBatch(c, request(), request())
		served := slices.ContainsFunc(answers, func(e *transcript.Event) bool { return e.Message.IsResult() || !control.IsResult() })
		if !c.That(served, outcome, "The server agreed to 2025-03-26, but did not serve a batch.") {
			return
		}
		answersEach := c.For(batchEachAnswered).That(len(answers) == 2, outcome, "The server answered one of the two requests in a batch, and not the one with the id %s.", lost)
		if answersEach && answers[0].SSE == nil {
			c.For(batchOneArray).That(answers[0].Message.Batch.Len() == 2, outcome, "The server answered the requests of a batch one by one.")
		}

		if reply := c.Write(batchOf(notice))[0].Await(); c.Transport() == spec.HTTP {
			judgeBatchOfNotifications(c, reply, notice)
		}
		c.Given(c.Probe()).To(harness.BeAnswered())
		judgeEmptyBatch(c)

		// A server may refuse the notification, and the batch with it.
		if c = c.Another(harness.Own); answersEach && c.Write(notice)[0].Await().Status < 400 {
			answers, outcome, _ = sendBatch(c, request(), notice)
			c.For(batchEachAnswered).That(len(answers) == 1, outcome, "The server did not answer a request that shared its batch with a notification.")
		}
	},
}

func batchOf(messages ...[]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(messages, []byte(",")), []byte("]"))
}

// sendBatch returns the answers to a batch's requests, what shows its outcome, and the id of the first that got none.
func sendBatch(c *harness.Conn, messages ...[]byte) (answers []*transcript.Event, outcome harness.Evidence, lost transcript.Value) {
	sent := c.Write(batchOf(messages...))
	requests := slices.DeleteFunc(slices.Clone(sent), func(p *harness.Pending) bool { return !p.Request.Message.IsRequest() })
	frame := sent[0].Request
	if c.Transport() == spec.HTTP || (c.Transport() == spec.SSE && probe.IsTurnedAway(c, sent[0], c.Options().Timeout)) {
		reply := sent[0].Await()
		// The first request may be the only one that is lost.
		if reply.Status >= 400 || (reply.IsLost() && reply.Status == 0) {
			return nil, reply, lost
		}
		frame = reply.Request // another, if the session was renewed
	}
	outcome = frame
	// The same request by itself shows how long the batch may take.
	c.Given(c.Probe()).To(harness.BeAnswered())
	after := false
	c.Await(func(e *transcript.Event) bool {
		if after = after || e == frame; !after || e.Kind != transcript.Received || !e.Message.IsResponse() {
			return false
		}
		if e.Pairing == transcript.Matched && e.Request.Message.Batch.Exists() {
			answers, outcome = append(answers, e), e
		} else if e.Pairing != transcript.Matched && e.Message.IsError() {
			outcome = e
			return true
		}
		return len(answers) == len(requests)
	}, harness.UpTo(c.Options().Timeout/5))
	for _, request := range requests {
		if id := request.Request.Message.ID(); !slices.ContainsFunc(answers, func(e *transcript.Event) bool { return e.Message.ID().Equal(id) }) {
			return answers, outcome, id
		}
	}
	return answers, outcome, lost
}

func judgeBatchOfNotifications(c *harness.Conn, reply *transcript.Reply, notice []byte) {
	fits := func(r *transcript.Reply) bool {
		return (r.Status == http.StatusAccepted && r.Body == nil) || r.Status >= 400
	}
	if j := c.For(batchOfNotifications); fits(reply) || fits(c.Write(notice)[0].Await()) {
		j.That(fits(reply), reply, "A batch of notifications got %s.", reply)
	} else {
		j.Untested(reports.Blocked, "A single notification gets no empty 202 either, which http/notification-202 reports.")
	}
}

func judgeEmptyBatch(c *harness.Conn) {
	reply, said := sendMalformed(c, "[]")
	switch j := c.For(emptyBatch); {
	case said != nil && (said.Flaw == transcript.EmptyBatch || said.Message.Batch.Exists()):
		j.Fail(said, "The server answered an empty batch with an array.")
	case (said != nil && said.Message.IsError()) || reply.IsRefusal():
		j.Pass()
	default:
		j.Untested(reports.NotSeen, "The server did not answer the empty batch.")
	}
}

var batchEachAnswered = &harness.Check{
	ID:      "jsonrpc/batch-each-answered",
	Level:   spec.Should,
	Section: batching,
	Rule:    "Each request in a batch gets its own response.",
	Passes:  "Every request is answered, also beside a notification.",
	Fix:     "Serve every member of the array.",
}

var batchOneArray = &harness.Check{
	ID:      "jsonrpc/batch-one-array",
	Level:   spec.Advice,
	Section: batching,
	Rule:    "Outside an event stream, the responses to a batch come back in one array.",
	Passes:  "One array holds both.",
	Fix:     "Collect the responses, and send them together.",
}

var batchOfNotifications = &harness.Check{
	ID:         "jsonrpc/batch-of-notifications",
	Level:      spec.Must,
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports#sending-messages-to-the-server",
	Also:       []spec.Section{batching},
	Rule:       "A batch without requests is acknowledged with 202 and no body, or refused with an error status.",
	Passes:     "Either of those.",
	Fix:        "Where a batch leaves nothing to answer, send 202 and no body.",
}

var emptyBatch = &harness.Check{
	ID:      "jsonrpc/empty-batch",
	Level:   spec.Must,
	Section: batching,
	Rule:    "The answer to an empty array is one error, not an array.",
	Passes:  "A single error, or an HTTP status from 400 to 499.",
	Fix:     "Reply to [] with one -32600 error.",
}

var batchForm = &harness.Check{
	ID:      "jsonrpc/batch-form",
	Level:   spec.Must,
	Section: batching,
	Also:    []spec.Section{messagesSection, "basic/transports/stdio"},
	Rule:    "The server sends arrays of messages only in 2025-03-26. There, an array is never empty, and never mixes responses with other messages.",
	Passes:  "Each frame is one message, or such an array.",
	Fix:     "Send each message by itself.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		batch := e.Message.Batch
		switch {
		case e.Flaw == transcript.EmptyBatch && (e.HTTP == nil || e.HTTP.IsStream()):
			w.Fail(e, "The server sent an empty array.")
		case e.Kind != transcript.Received:
		case batch.Exists() && e.Revision != spec.V20250326:
			w.Fail(e, "The server sent an array of messages, which %s does not have.", e.Revision)
		default:
			leader := transcript.Message{Value: batch.Index(0)}
			w.That(!batch.Exists() || leader.IsResponse() == e.Message.IsResponse(), e, "The server sent an array that mixes responses with other messages.")
		}
	}),
}
