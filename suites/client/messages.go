package client

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var messageChecks = []*harness.Check{onlyMessages, envelopeValid, noBatches, messageValid}

var onlyMessages = &harness.Check{
	ID:      "client/only-messages",
	Level:   spec.Must,
	Section: "basic/index#messages",
	Also:    []spec.Section{"basic/transports#stdio", "basic/transports/stdio", "basic/transports#sending-messages-to-the-server", "basic/transports/streamable-http#sending-messages"},
	Rule:    "Each line on the server's stdin, and the body of each POST, is JSON-RPC in UTF-8. No message is spread over lines.",
	Passes:  "Each is a message or a batch. Empty lines, and a last line without its newline, are let through.",
	Fix:     "Write one compact JSON text for each message, and nothing else.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		switch {
		case e.Kind != transcript.Sent || e.Flaw == transcript.Blank || (e.HTTP != nil && e.HTTP.Method != http.MethodPost):
		case e.Flaw == transcript.Misframed:
			if _, err := transcript.Parse(e.Raw); err != nil || bytes.ContainsRune(e.Raw, '\n') {
				w.Fail(e, "The client wrote a message that does not stand alone on one line.")
			}
		case e.Flaw != "" || !e.Message.IsObject():
			w.Fail(e, "The client sent something that is not a JSON-RPC message.")
		default:
			w.That(utf8.Valid(e.Raw), e, "The client sent a message that is not UTF-8.")
		}
	}),
}

var envelopeValid = &harness.Check{
	ID:      "client/envelope-valid",
	Level:   spec.Must,
	Section: "basic/index#messages",
	Also:    []spec.Section{"basic/index#requests", "basic/index#responses", "basic/index#notifications"},
	Rule:    "Each message is a request, a notification or a response of JSON-RPC 2.0. A request's id is a string or an integer, and a notification has none.",
	Passes:  `jsonrpc is "2.0", and params and result are objects. A response has a result or an error but not both, and an error has an integer code and a message.`,
	Fix:     "Correct the member shown. Leave out one that has no value, rather than sending null.",
	Watch: eachSent(func(w *harness.Watch, e *transcript.Event) {
		at, fault := envelopeFault(e.Message)
		w.That(fault == "", at, "The client sent a message %s.", fault)
	}),
}

func envelopeFault(m transcript.Message) (at transcript.Value, fault string) {
	method := m.Get("method")
	switch known := spec.MethodNamed(m.Method()); {
	case m.Get("jsonrpc").Text() != "2.0":
		return m.Get("jsonrpc"), `whose jsonrpc is not "2.0"`
	case m.Result().Exists() && m.Err().Exists():
		return m.Err(), "with both a result and an error"
	case m.Result().Exists() && !m.Result().IsObject():
		return m.Result(), "whose result is not an object"
	case m.Err().Exists() && (!m.Err().Get("code").IsInteger() || !m.Err().Get("message").IsString()):
		return m.Err(), "whose error lacks an integer code or a message"
	case m.Result().Exists(), m.Err().Exists():
	case !method.IsString():
		return method, "with neither a method, a result nor an error"
	case m.Params().Exists() && !m.Params().IsObject():
		return m.Params(), "whose params are not an object"
	case m.ID().Exists() && !traffic.IsIDOrToken(m.ID()):
		return m.ID(), "whose id is neither a string nor an integer"
	case known.IsKnown() && isNotificationName(known.Name) && m.ID().Exists():
		return m.ID(), "that gives the notification " + known.Name + " an id"
	case known.IsKnown() && !isNotificationName(known.Name) && !m.ID().Exists():
		return method, "that gives the request " + known.Name + " no id"
	}
	return m.Value, ""
}

func isNotificationName(method string) bool { return strings.HasPrefix(method, "notifications/") }

var noBatches = &harness.Check{
	ID:        "client/no-batches",
	Level:     spec.Must,
	Revisions: spec.Since(spec.V20250618),
	Section:   "basic/index#messages",
	Also:      []spec.Section{"basic/transports#sending-messages-to-the-server", "basic/transports/streamable-http#sending-messages"},
	Rule:      "The client sends each message by itself. Batches ended with 2025-03-26.",
	Passes:    "No line or POST holds an array.",
	Fix:       "Send the messages one by one.",
	Watch: eachSent(func(w *harness.Watch, e *transcript.Event) {
		if e.StartsFrame() {
			w.That(!e.Message.Batch.Exists(), e, "The client sent a batch at %s.", e.Revision)
		}
	}),
}

var messageValid = &harness.Check{
	ID:      "client/message-valid",
	Level:   spec.Must,
	Section: "basic/index#schema",
	Rule:    "Every request, notification and result of the client's has the shape that the revision gives its method.",
	Passes:  "Each required member is there, and each known member has an allowed type and value. Unknown members and methods are fine.",
	Fix:     "Correct the value at the path shown. Leave out an optional member that has no value, rather than sending null.",
	Judges:  []*harness.Check{keepsToRevision, requestMeta},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var asked questions
		return func(e *transcript.Event) {
			if question := asked.follow(e); isMessage(e) {
				judgeShape(w, e, question)
			}
		}
	},
}

var keepsToRevision = &harness.Check{
	ID:        "client/keeps-to-revision",
	Level:     spec.Must,
	LevelAt:   spec.LevelIn(spec.Should, spec.Between(spec.V20241105, spec.V20250326)),
	Revisions: spec.Handshake(),
	Section:   "basic/lifecycle#operation",
	Rule:      "After the handshake, the client sends no method and no kind of content that only a later revision has.",
	Passes:    "The agreed revision knows every method and kind of content. Members that it does not know are fine.",
	Fix:       "Go by the version in the result of initialize, not by the one that you asked for.",
}

// judgeShape takes a message and, for a response, the server's request or nil.
func judgeShape(w *harness.Watch, e, question *transcript.Event) {
	revision, method := e.Revision, e.Method()
	var request any
	if question != nil {
		request, method = question.Message.Data(), question.Method()
	}
	if asked := spec.Revision(e.Message.Params().Get("protocolVersion").Text()); method == "initialize" && slices.Contains(spec.Handshake(), asked) {
		revision = asked // it is written before any is agreed
	}
	validate := func(in spec.Revision) ([]protocol.Violation, error) {
		return protocol.Validate(in, protocol.Client, e.Message.Data(), request)
	}
	violations, err := validate(revision)
	isOperation := !revision.IsStateless() && method != "initialize"
	if isOperation && (len(violations) > 0 || (errors.Is(err, protocol.ErrNoSchema) && question == nil)) && revision < spec.V20251125 {
		if later, err := validate(spec.V20251125); err == nil && len(later) == 0 {
			w.For(keepsToRevision).About(method).Fail(e, "At %s, the client sent %s in a form that only a later revision has.", revision, describe(e, method))
			return
		}
	}
	switch {
	case errors.Is(err, protocol.ErrNoSchema):
		return
	case errors.Is(err, protocol.ErrTooLarge):
		w.Untested(reports.OverLimit, "The client's %s was not validated in full: %v, which is mcp-conform's own limit.", method, err)
		return
	case err != nil:
		panic(err)
	}
	failed := map[bool]bool{}
	for _, violation := range violations {
		about, path := w.About(method), violation.Path
		isMeta := revision.IsStateless() && e.Message.IsRequest() && isRequiredMeta(path)
		if failed[isMeta] = true; isMeta {
			about = about.For(requestMeta)
		}
		if at := e.Message.At(path...); at.Exists() {
			about.Fail(at, "In %s, the client has %s as %s, where %s wants %s.", describe(e, method), at, at.Path(), revision, violation.Want)
		} else {
			about.Fail(e.Message.At(path[:len(path)-1]...), "In %s, the client leaves out %s, which %s requires.", describe(e, method), at.Path(), revision)
		}
	}
	if !failed[false] {
		w.About(method).Pass()
	}
	if isOperation {
		w.For(keepsToRevision).About(method).Pass()
	} else if revision.IsStateless() && e.Message.IsRequest() && !failed[true] {
		w.For(requestMeta).About(method).Pass()
	}
}

func isRequiredMeta(path []string) bool {
	return len(path) > 1 && path[1] == "_meta" && (len(path) == 2 || (len(path) == 3 && (path[2] == spec.MetaVersion || path[2] == spec.MetaCapabilities)))
}

func describe(e *transcript.Event, method string) string {
	if e.Message.IsResponse() {
		return "its answer to " + method
	}
	return method
}
