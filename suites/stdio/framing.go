package stdio

import (
	"bytes"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

var stdioChecks = []*harness.Check{stdoutOnlyMessages, splitWrites}

var stdoutOnlyMessages = &harness.Check{
	ID:         "stdio/stdout-only-messages",
	Level:      spec.Must,
	Transports: spec.On(spec.Stdio),
	Section:    "basic/transports#stdio",
	Also:       []spec.Section{"basic/transports/stdio"},
	Rule:       "From launch to exit, stdout carries MCP messages and nothing else.",
	Passes:     "Every line is a JSON-RPC message.",
	Fix:        "Write banners and logs to stderr. A launcher such as npm may be the one that prints: start the server directly, or silence it.",
	Judges:     []*harness.Check{oneMessagePerLine, noBlankLines},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		// Headers in front of a message bring a blank line and no last newline with them: one cause.
		framedWithHeaders := false
		// So does a banner bring blank lines, even ahead of its text.
		var leading *transcript.Event
		var spoke, bannered bool
		var call *transcript.Event // the latest tool call, while it is open
		return func(e *transcript.Event) {
			if e.Kind == transcript.Sent && e.Method() == "tools/call" {
				call = e
			} else if e.IsAnswer() && e.Request == call {
				call = nil
			}
			bannered = bannered || (!spoke && e.Flaw == transcript.NotAMessage)
			if !spoke && e.Kind == transcript.Received && leading != nil && !bannered {
				w.For(noBlankLines).Fail(leading, "The server wrote an empty line to stdout.")
			}
			spoke = spoke || e.Kind == transcript.Received
			switch {
			case e.Kind == transcript.Received:
				w.Pass()
				w.For(oneMessagePerLine).Pass()
				w.For(noBlankLines).Pass()
			case e.Flaw == transcript.NotAMessage && bytes.HasPrefix(bytes.ToLower(e.Raw[:min(len(e.Raw), 20)]), []byte("content-length:")):
				framedWithHeaders = true
				w.Fail(e, "The server frames its messages with a Content-Length header, as the Language Server Protocol does. MCP puts one message on each line.")
			case e.Flaw == transcript.NeverEnded:
				w.WithFix("Write each message whole, and end it with a newline. A single write may take only part of a long one.").
					Fail(e, "The server wrote %d bytes to stdout%s, and had not finished the line when the time was up.", len(e.Raw), during(call))
			case e.SyntaxError() != "":
				w.WithFix("Encode messages with a strict JSON encoder, and let nothing else write to stdout. JSON has no NaN or Infinity.").
					Fail(e, "The server wrote a message%s that is not valid JSON: %s.", during(call), e.SyntaxError())
			case e.Flaw == transcript.NotAMessage && call != nil:
				w.WithFix("Have the tool, and what it calls, print to stderr.").Fail(e, "The server wrote something to stdout that is not an MCP message%s.", during(call))
			case e.Flaw == transcript.NotAMessage:
				w.Fail(e, "The server wrote something to stdout that is not an MCP message.")
			case framedWithHeaders:
			case e.Flaw == transcript.Misframed:
				w.For(oneMessagePerLine).Fail(e, "The server wrote a message that does not stand alone on one line, ended by a newline.")
			case e.Flaw == transcript.Blank && !spoke:
				leading = e
			case e.Flaw == transcript.Blank:
				w.For(noBlankLines).Fail(e, "The server wrote an empty line to stdout.")
			}
		}
	},
}

func during(call *transcript.Event) string {
	if call == nil {
		return ""
	}
	return " during " + call.Subject()
}

var oneMessagePerLine = &harness.Check{
	ID:      "stdio/one-message-per-line",
	Level:   spec.Must,
	Section: "basic/transports#stdio",
	Also:    []spec.Section{"basic/transports/stdio"},
	Rule:    "Each message takes exactly one line, which a newline ends.",
	Passes:  "No message is spread over lines, shares one, or lacks its newline. CRLF is fine.",
	Fix:     "Encode without indentation, and write each message and its newline in one call, under a lock.",
}

var noBlankLines = &harness.Check{
	ID:      "stdio/no-blank-lines",
	Level:   spec.Advice,
	Section: "basic/transports#stdio",
	Also:    []spec.Section{"basic/transports/stdio"},
	Rule:    "Stdout has no empty lines. The text does not address them, but a client may try to parse one.",
	Passes:  "No line is empty.",
	Fix:     "End each message with a single newline.",
}

var splitWrites = &harness.Check{
	ID:         "stdio/split-writes",
	Level:      spec.Must,
	Transports: spec.On(spec.Stdio),
	Section:    "basic/transports#stdio",
	Also:       []spec.Section{"basic/transports/stdio"},
	Rule:       "A message is whatever lies between newlines, however the reads of stdin fall.",
	Sends:      "A request and the first half of another, cut inside a character. The rest follows once the first is answered.",
	Passes:     "Both are answered.",
	Fix:        "Buffer stdin as bytes until a newline, and only then decode and parse.",
	Run: func(c *harness.Conn) {
		method, note := c.Server().ProbeMethod, harness.Meta("com.example/note", "世界")
		control := c.Probe(note)
		c.Given(control).To(probe.BeAResponse, "There is no control.")
		likeControl := harness.BeAReply("the same kind of response as in one write", func(r *transcript.Reply) bool {
			return r.Answer != nil && r.IsResult() == control.IsResult()
		})
		halved := c.Frame(method, nil, note)
		sent, finish := c.WriteTogether([][]byte{c.Frame(method, nil, note), halved}, len(halved)-bytes.Index(halved, []byte("世"))-1)
		// The answer shows that the first write has been read. A server may also hold it until its input ends in a newline.
		c.Await(func(e *transcript.Event) bool { return e.Request == sent[0].Request }, harness.UpTo(c.Options().Timeout/10))
		finish()
		for _, request := range sent {
			if !c.Expect(request.Await()).To(likeControl, "One of two requests came in two writes.") {
				return
			}
		}
	},
}
