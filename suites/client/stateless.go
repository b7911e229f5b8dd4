package client

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/paramheader"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var statelessChecks = []*harness.Check{clientInfo, noResponses, stateEchoed, retryHasNewID, mirrorHeaders, paramHeaders}

var requestMeta = &harness.Check{
	ID:        "client/request-meta",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/index#meta",
	Rule:      "The _meta of every request has the protocol version and the client's capabilities.",
	Passes:    "Both are there, under their io.modelcontextprotocol/ keys. The capabilities may be empty.",
	Fix:       "Add both to params._meta of each request, also where it has no other params.",
}

var clientInfo = &harness.Check{
	ID:        "client/names-itself",
	Level:     spec.Should,
	Revisions: spec.Stateless(),
	Section:   "basic/index#meta",
	Rule:      "The _meta of every request has the client's name and version, unless the client is configured to leave them out.",
	Passes:    "io.modelcontextprotocol/clientInfo is there.",
	Fix:       "Add it to params._meta of each request.",
	Watch: eachSent(func(w *harness.Watch, e *transcript.Event) {
		if meta := e.Message.Params().Get("_meta"); e.Message.IsRequest() && meta.Get(spec.MetaVersion).Exists() {
			w.That(meta.Get(spec.MetaClientInfo).Exists(), meta, "The client sent %s without its clientInfo.", e.Message.Get("method"))
		}
	}),
}

var noResponses = &harness.Check{
	ID:        "client/no-responses",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/transports/stdio#sending-messages",
	Also:      []spec.Section{"basic/transports/streamable-http#sending-messages"},
	Rule:      "The client sends no JSON-RPC responses.",
	Passes:    "Each message is a request or a notification. An answer to a request that the server should not have sent is not judged.",
	Fix:       "Give input in the inputResponses of a retry.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		provoked := harness.Common[serverAsks](w)
		return func(e *transcript.Event) {
			provoked.did = provoked.did || (e.Kind == transcript.Received && e.Message.IsRequest())
			if isMessage(e) && (!isAnswer(e) || !provoked.did) {
				w.That(!isAnswer(e), e, "The client sent a response, which %s does not have.", e.Revision)
			}
		}
	},
}

type serverAsks struct{ did bool }

// rounds is what all connections know of input_required, since over HTTP each request is one.
type rounds struct {
	states ids
	// stateless holds the subjects that have asked for input, and for each whether it ever did so without a state.
	stateless map[traffic.Digest]bool
	// overflowed is set once a state may have been forgotten.
	overflowed bool
}

var stateEchoed = &harness.Check{
	ID:        "client/request-state-echoed",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/patterns/mrtr#client-requirements-basic-workflow",
	Rule:      "A retry carries the exact requestState of the result that asked for input, and none if that had none.",
	Passes:    "Each requestState is one that the server gave, and a retry has one wherever the server always gives one.",
	Fix:       "Copy requestState into the retry as it is.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		known := harness.Common[rounds](w)
		if known.states == nil {
			known.states, known.stateless = ids{}, map[traffic.Digest]bool{}
		}
		return func(e *transcript.Event) {
			if e.IsAnswer() && traffic.NeedsInput(e.Message) {
				state, subject := e.Message.Result().Get("requestState"), traffic.DigestOf(e.Subject())
				known.overflowed = !known.states.add(state) || known.overflowed || len(known.stateless) == traffic.MaxRemembered
				if !known.overflowed {
					known.stateless[subject] = known.stateless[subject] || !state.IsString() || state.Text() == ""
				}
			}
			if !isRequest(e) || known.overflowed {
				return
			}
			mayLack, hasAsked := known.stateless[traffic.DigestOf(e.Subject())]
			switch params := e.Message.Params(); {
			case !hasAsked:
			case params.Get("requestState").IsString():
				w.About(e.Subject()).That(known.states.has(params.Get("requestState")), params.Get("requestState"), "The client retried %s with a requestState that the server never gave.", e.Subject())
			case params.Get("inputResponses").Len() > 0:
				w.About(e.Subject()).That(mayLack, e, "The client retried %s without the requestState that the server gave.", e.Subject())
			}
		}
	},
}

var retryHasNewID = &harness.Check{
	ID:         "client/retry-has-new-id",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.Stdio),
	Section:    "basic/patterns/mrtr#client-requirements-basic-workflow",
	Rule:       "A retry after input_required has another id than the request that it follows.",
	Passes:     "The ids differ. Over HTTP a trace does not show which client sent a request, so it is not judged.",
	Fix:        "Give the retry the next id.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		// Only the one request that waits for input is known to be the one that is retried.
		var waiting int
		var subject, id traffic.Digest
		return func(e *transcript.Event) {
			switch params := e.Message.Params(); {
			case e.IsAnswer() && traffic.NeedsInput(e.Message):
				waiting, subject, id = waiting+1, traffic.DigestOf(e.Subject()), traffic.DigestOf(e.Request.Message.ID().Key())
			case isRequest(e) && waiting > 0 && (params.Has("requestState") || params.Has("inputResponses")):
				if waiting--; waiting == 0 && subject == traffic.DigestOf(e.Subject()) {
					w.About(e.Subject()).That(id != traffic.DigestOf(e.Message.ID().Key()), e.Message.ID(), "The client retried %s with the same id.", e.Subject())
				}
				subject = traffic.Digest{}
			}
		}
	},
}

var mirrorHeaders = &harness.Check{
	ID:         "client/mirror-headers",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports/streamable-http#standard-request-headers",
	Also:       []spec.Section{"basic/transports/streamable-http#value-encoding"},
	Rule:       "Each request has its method in the header Mcp-Method. A call, a read or a get has its name or URI in Mcp-Name.",
	Passes:     "The headers agree with the body, after Base64 is decoded.",
	Fix:        "Set both from the body. Write a name that is not plain ASCII as =?base64?…?=.",
	Watch: eachSent(func(w *harness.Watch, e *transcript.Event) {
		if !e.Message.IsRequest() || e.Message.Batch.Exists() {
			return
		}
		about, header := w.About(e.Method()), e.HTTP.RequestHeader
		if about.That(header.Get(spec.HeaderMethod) == e.Method(), e, "The client sent %s with the Mcp-Method header %q.", e.Message.Get("method"), header.Get(spec.HeaderMethod)) && e.Item() != "" &&
			spec.MethodNamed(e.Method()).Revisions == nil {
			judgeMirror(about, e, spec.HeaderName, e.Item())
		}
	}),
}

var paramHeaders = &harness.Check{
	ID:         "client/param-headers",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports/streamable-http#custom-headers-from-tool-parameters",
	Also:       []spec.Section{"basic/transports/streamable-http#client-behavior"},
	Rule:       "The client copies each argument that the tool marks with x-mcp-header into its Mcp-Param header, and sends none for an argument that is null or absent.",
	Passes:     "The headers agree with the arguments. A tool that the trace has not listed before the call, or has listed in two ways, is not judged.",
	Fix:        "Keep the tools' input schemas, and set the headers from them on each call.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		tools := harness.Common[toolcall.Seen](w)
		return func(e *transcript.Event) {
			if tools.Note(e) || !isRequest(e) || e.Method() != "tools/call" {
				return
			}
			tool, steady := tools.Steady(e.Item())
			for _, param := range paramheader.Params(tool.Definition) {
				argument, about := e.Message.Params().Get("arguments").At(param.Path...), w.About(e.Item())
				switch plain, isPrimitive := paramheader.Text(argument.Data()); {
				case !steady, tool.Definition.Event().Time.After(e.Time): // a refused call is judged late
				case argument.IsNumber() && !argument.IsInteger():
				case isPrimitive:
					judgeMirror(about, e, param.Header, plain)
				case argument.Data() == nil:
					about.That(len(e.HTTP.RequestHeader.Values(param.Header)) == 0, e, "The client sent the header %s for an argument that has no value.", param.Header)
				}
			}
		}
	},
}

// judgeMirror holds a header against the value that it has to carry, unless the trace has masked either.
func judgeMirror(about harness.Judge, e *transcript.Event, name, want string) {
	values := e.HTTP.RequestHeader.Values(name)
	if len(values) == 0 {
		about.Fail(e, "The client sent %s without the header %s.", e.Subject(), name)
		return
	}
	given := values[0]
	if strings.Contains(given+want, secret.Placeholder) {
		return
	}
	// A tab inside a value is allowed as it is.
	fits := given == want && (spec.HeaderValue(strings.ReplaceAll(want, "\t", " ")) == strings.ReplaceAll(want, "\t", " "))
	if encoded, found := strings.CutPrefix(given, "=?base64?"); found && strings.HasSuffix(encoded, "?=") {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSuffix(encoded, "?="), "="))
		fits = err == nil && string(decoded) == want
	}
	about.That(fits || isSameNumber(given, want), e, "The client sent %s with the %s header %q, which does not carry the value in the body.", e.Subject(), name, given)
}

// isSameNumber lets 42.0 stand for 42.
func isSameNumber(a, b string) bool {
	first, err1 := strconv.ParseFloat(a, 64)
	second, err2 := strconv.ParseFloat(b, 64)
	return err1 == nil && err2 == nil && first == second
}
