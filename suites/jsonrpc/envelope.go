package jsonrpc

import (
	"cmp"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var envelopeChecks = []*harness.Check{versionMember, noExtraMembers, responseForm, errorObject, requestForm, serverIDsUnique, validUTF8}

const messagesSection = "basic/index#messages"

var versionMember = &harness.Check{
	ID:      "jsonrpc/version-member",
	Level:   spec.Must,
	Section: messagesSection,
	Also:    []spec.Section{"basic/index"},
	Rule:    `Every message has a jsonrpc member that is exactly "2.0".`,
	Passes:  "Each message has it.",
	Fix:     `Put "jsonrpc": "2.0" in every response and notification.`,
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		version := e.Message.Get("jsonrpc")
		w.That(version.Text() == "2.0", version, `The server sent a message whose jsonrpc member is %s, not "2.0".`, version)
	}),
}

var noExtraMembers = &harness.Check{
	ID:      "compat/no-extra-members",
	Level:   spec.Advice,
	Section: messagesSection,
	Rule:    "A message has only the members of JSON-RPC. The schema allows others, but the official TypeScript client rejects the whole message.",
	Passes:  "No member beside jsonrpc, id, method, params, result and error.",
	Fix:     "Move the member into _meta, inside params or result.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		for name, member := range e.Message.Members() {
			if !slices.Contains([]string{"jsonrpc", "id", "method", "params", "result", "error"}, name) {
				w.Fail(member, "The server sent a message with the member %s, which the official TypeScript client rejects.", member.Path())
				return
			}
		}
		w.Pass()
	}),
}

var responseForm = &harness.Check{
	ID:      "jsonrpc/result-or-error",
	Level:   spec.Must,
	Section: "basic/index#responses",
	Also:    []spec.Section{"basic/index#result-responses", messagesSection},
	Rule:    "A response has either a result, which is an object, or an error, and never both.",
	Passes:  "Exactly one of the two members is there. A null one counts as there.",
	Fix:     "Leave out the member that does not apply rather than setting it to null, and send the method's result object, or {} where it has no members.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		switch result, failure := e.Message.Result(), e.Message.Err(); {
		case !e.Message.IsResponse():
		case result.Exists() && failure.IsNull():
			w.Fail(failure, `The server sent a result with "error": null beside it.`)
		case result.Exists() && failure.Exists():
			w.Fail(result, "The server sent a response with both a result and an error.")
		case result.Exists():
			w.That(result.IsObject(), result, "The server sent the result %s, which is not an object.", result)
		default:
			w.That(failure.Exists(), e, "The server sent a message with no method, result or error.")
		}
	}),
}

var errorObject = &harness.Check{
	ID:      "jsonrpc/error-object",
	Level:   spec.Must,
	Section: "basic/index#error-responses",
	Rule:    "An error is an object with an integer code and a string message.",
	Passes:  "Each error has both.",
	Fix:     `Send errors as {"code": -32601, "message": "…"}, with any detail under data.`,
	Judges:  []*harness.Check{errorCodeRange, errorMessageBrief},
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		failure := e.Message.Err()
		switch code, message := failure.Get("code"), failure.Get("message"); {
		case !failure.Exists() || e.Message.IsResult():
		case !failure.IsObject():
			w.Fail(failure, "The server sent the error %s, which is not an object.", failure)
		case !code.IsInteger():
			w.Fail(code, "The server sent an error whose code is %s, not an integer.", code)
		case !message.IsString():
			w.Fail(message, "The server sent an error whose message is %s, not a string.", message)
		default:
			w.Pass()
			n := int(code.Float())
			isDefined := n == spec.CodeParseError || (n <= spec.CodeInvalidRequest && n >= spec.CodeInternalError)
			w.For(errorCodeRange).That(n < -32768 || n > -32100 || isDefined, code, "The server sent the error code %s, which JSON-RPC keeps for itself.", code)
			// Sentences cannot be counted reliably, so only a plain dump fails.
			isBrief := len(message.Text()) <= 500 && strings.Count(strings.TrimSpace(message.Text()), "\n") < 2
			w.For(errorMessageBrief).That(isBrief, message, "The message of the error for %s runs to several lines or over 500 bytes.", cmp.Or(e.Method(), "a request"))
		}
	}),
}

var errorCodeRange = &harness.Check{
	ID:      "jsonrpc/error-code-range",
	Level:   spec.Advice,
	LevelAt: spec.LevelIn(spec.Should, spec.Stateless()),
	Section: section.ErrorCodes,
	Also:    []spec.Section{messagesSection},
	Rule:    "The server's own error codes stay out of the range that JSON-RPC reserves.",
	Passes:  "No code from -32768 to -32100, other than the five that JSON-RPC defines.",
	Fix:     "Use a standard code, or one of your own outside -32768 to -32000.",
}

var errorMessageBrief = &harness.Check{
	ID:      "jsonrpc/error-message-brief",
	Level:   spec.Should,
	Section: "schema#error",
	Rule:    "An error's message is one concise sentence.",
	Passes:  "At most two lines and 500 bytes.",
	Fix:     "Move stack traces and validation reports to the error's data.",
}

var requestForm = &harness.Check{
	ID:      "jsonrpc/request-form",
	Level:   spec.Must,
	Section: "basic/index#requests",
	Also:    []spec.Section{"basic/index#notifications", messagesSection},
	Rule:    "The server's requests and notifications have a method that is a string and params that are an object. A request's id is a string or an integer, and a notification has none.",
	Passes:  "Each has that form.",
	Fix:     "Leave out params and id where there are none, rather than setting them to null.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		switch method, params, id := e.Message.Get("method"), e.Message.Params(), e.Message.ID(); {
		case e.Message.IsResponse():
		case !method.IsString() || strings.HasPrefix(method.Text(), "rpc."):
			w.Fail(method, "The server sent the method %s, which is not a string or has the reserved prefix rpc.", method)
		case params.Exists() && !params.IsObject():
			w.Fail(params, "The server sent %s with the params %s, which are not an object.", method, params)
		case id.Exists() && strings.HasPrefix(method.Text(), "notifications/"):
			w.Fail(id, "The server sent the notification %s with the id %s.", method, id)
		default:
			w.That(!id.Exists() || id.IsString() || id.IsInteger(), id, "The server sent %s with the id %s, which is neither a string nor an integer.", method, id)
		}
	}),
}

var serverIDsUnique = &harness.Check{
	ID:        "jsonrpc/request-ids-unique",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   "basic/index#requests",
	Rule:      "The server never uses one of its own request ids twice in a session.",
	Passes:    "Each request from the server has a new id.",
	Fix:       "Number your requests with a counter that lasts as long as the session.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		streams := map[[sha256.Size]byte]*transcript.Exchange{}
		return func(e *transcript.Event) {
			id := e.Message.ID()
			if e.Kind != transcript.Received || !e.Message.IsRequest() || id.IsNull() || len(streams) >= traffic.MaxRemembered {
				return
			}
			key := sha256.Sum256([]byte(id.Key()))
			first, seen := streams[key]
			isRepeat := seen && (first == e.HTTP || arePostsOfOneSession(first, e.HTTP))
			w.That(!isRepeat, id, "The server used the request id %s twice.", id)
			streams[key] = e.HTTP
		}
	},
}

// arePostsOfOneSession is false without a session id, since each POST then stands alone. An id that
// comes again on a GET may be a copy or a replay, which the transport's checks tell apart.
func arePostsOfOneSession(a, b *transcript.Exchange) bool {
	session := func(x *transcript.Exchange) string {
		return cmp.Or(x.Header.Get(spec.HeaderSession), x.RequestHeader.Get(spec.HeaderSession))
	}
	return a.Method == http.MethodPost && b.Method == http.MethodPost && session(a) != "" && session(a) == session(b)
}

var validUTF8 = &harness.Check{
	ID:      "jsonrpc/utf8",
	Level:   spec.Must,
	LevelAt: map[spec.Revision]spec.Level{spec.V20241105: spec.Advice},
	Section: "basic/transports",
	Also:    []spec.Section{"basic/transports/index#messages"},
	Rule:    "Messages are encoded in UTF-8.",
	Passes:  "The bytes of each message are valid UTF-8.",
	Fix:     "Set the encoding of the output to UTF-8, whatever the locale or Windows code page.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if utf8.Valid(e.Raw) {
			w.Pass()
		} else {
			w.Fail(firstReplaced(e.Message.Value), "The server sent a message that is not valid UTF-8.")
		}
	}),
}

// firstReplaced finds the string in which the decoder replaced a bad byte, or else returns v.
func firstReplaced(v transcript.Value) transcript.Value {
	children := v.Items()
	for _, member := range v.Members() {
		children = append(children, member)
	}
	for _, child := range children {
		if found := firstReplaced(child); strings.ContainsRune(found.Text(), utf8.RuneError) {
			return found
		}
	}
	return v
}
