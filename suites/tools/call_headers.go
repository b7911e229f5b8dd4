package tools

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/paramheader"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

const (
	paramHeaderSection    = "basic/transports/streamable-http#server-behavior-for-custom-headers"
	paramHeaderEncoding   = "basic/transports/streamable-http#value-encoding"
	paramHeaderValidation = "basic/transports/streamable-http#server-validation"
	paramHeaderRefusal    = "HTTP 400 with error -32020, or a status from 400 to 499 without JSON-RPC, as an intermediary gives."
)

var paramHeaderChecks = []*harness.Check{paramHeaderDecoded, paramHeaderOptional, paramHeaderNumeric, paramHeaderMismatch, paramHeaderMissing, paramHeaderCharacters}

func paramHeaderCheck(check harness.Check) *harness.Check {
	check.Revisions, check.Transports, check.CallsTools = spec.Stateless(), spec.On(spec.HTTP), true
	check.NotSeen = "No allowed tool has an x-mcp-header parameter that suits this probe."
	return &check
}

var paramHeaderDecoded = paramHeaderCheck(harness.Check{
	ID:      "http/param-header-decoded",
	Level:   spec.Must,
	Section: paramHeaderEncoding,
	Rule:    "An Mcp-Param header that matches its argument is accepted, as it is or in Base64.",
	Sends:   "An allowed call with its headers, and again with one of them in Base64, beyond ASCII if the schema allows.",
	Passes:  "Anything but error -32020.",
	Fix:     "Decode =?base64?…?= as UTF-8 before comparing a header with the body.",
})

var paramHeaderOptional = paramHeaderCheck(harness.Check{
	ID:      "http/param-header-optional",
	Level:   spec.Must,
	Section: paramHeaderSection,
	Rule:    "No Mcp-Param header is demanded for an argument that is absent or null.",
	Sends:   "An allowed call without a mirrored argument, and with null for it, as far as the schema allows.",
	Passes:  "A result. Error -32020 fails, and any other error, also that of a tool, leaves it untested.",
	Fix:     "Compare a header only where the body has a value for it.",
})

var paramHeaderNumeric = paramHeaderCheck(harness.Check{
	ID:      "http/param-header-numeric",
	Level:   spec.Should,
	Section: paramHeaderValidation,
	Rule:    "A mirrored integer is compared as a number, not as text.",
	Sends:   "An allowed call with an integer written as 1.0 in the body and as 1 in the header.",
	Passes:  "Anything but error -32020.",
	Fix:     "Parse the header as a number before comparing it.",
})

var paramHeaderMismatch = paramHeaderCheck(harness.Check{
	ID:      "http/param-header-mismatch",
	Level:   spec.Must,
	Section: paramHeaderSection,
	Also:    []spec.Section{paramHeaderValidation},
	Rule:    "A call whose Mcp-Param header differs from its argument is refused.",
	Sends:   "An allowed call with another value in one header, for up to four of them.",
	Passes:  paramHeaderRefusal,
	Fix:     "Compare each Mcp-Param header with its argument before the tool runs.",
})

var paramHeaderMissing = paramHeaderCheck(harness.Check{
	ID:      "http/param-header-missing",
	Level:   spec.Must,
	Section: paramHeaderSection,
	Also:    []spec.Section{paramHeaderValidation},
	Rule:    "A call that has a mirrored argument but lacks its header is refused.",
	Sends:   "An allowed call with one header left out.",
	Passes:  paramHeaderRefusal,
	Fix:     "Demand the header of each x-mcp-header argument that has a value.",
})

var paramHeaderCharacters = paramHeaderCheck(harness.Check{
	ID:      "http/param-header-characters",
	Level:   spec.Must,
	Section: paramHeaderSection,
	Also:    []spec.Section{paramHeaderEncoding},
	Rule:    "A call whose Mcp-Param header holds characters that need Base64 is refused.",
	Sends:   "An allowed call with a non-ASCII argument, mirrored as raw UTF-8.",
	Passes:  paramHeaderRefusal,
	Fix:     "Refuse a header with bytes outside visible ASCII, space and tab, even if it equals the argument.",
})

// judgeAbsentHeaders judges a call that has none of its tool's mirrored arguments.
func (t *caller) judgeAbsentHeaders(o *callOutcome) {
	if t.Transport() == spec.HTTP && t.Revision().IsStateless() && !o.Repeated && len(o.HeaderParams()) > 0 && len(o.PresentHeaderParams()) == 0 {
		t.expectAccepted(paramHeaderOptional, o, "with neither Mcp-Param headers nor their arguments")
	}
}

// probeParamHeaders probes the first tool that answers, since a server checks the headers of all in one place. It prefers one that is read-only.
func (t *caller) probeParamHeaders(calls []toolcall.Call) {
	if t.Transport() != spec.HTTP || !slices.ContainsFunc(paramHeaderChecks, func(check *harness.Check) bool { return t.Wants(check) }) {
		return
	}
	const tries, maxCalls = 3, 13
	var readOnly, others []toolcall.Call
	for _, call := range calls {
		switch call, mirrors := call.WithHeaderParams(); {
		case !mirrors || call.Arguments == nil || call.Repeated || !call.MayRepeat() || !call.HasCallsLeft(t.Conn, t.For(paramHeaderMismatch), maxCalls):
		case call.ReadOnly:
			readOnly = append(readOnly, call)
		default:
			others = append(others, call)
		}
	}
	for _, call := range slices.Concat(readOnly, others)[:min(tries, len(readOnly)+len(others))] {
		control := t.call(call)
		if control.reply != nil && control.reply.IsResult() {
			t.probeHeadersOf(call)
			return
		}
		if control.reply != nil && control.reply.Code() == spec.CodeHeaderMismatch {
			t.expectAccepted(paramHeaderDecoded, control, "whose headers match its arguments")
		}
		for _, check := range paramHeaderChecks {
			t.For(check).About(call.Name).Untested(reports.Blocked, "%s", control.whyNot())
		}
	}
}

func (t *caller) probeHeadersOf(call toolcall.Call) {
	params := call.PresentHeaderParams()
	param, accented, isAccented := call.Accented(params)
	t.probeLawfulHeaders(call, params, param, accented)

	t.Conn, t.list = t.Another(harness.Own), nil // the rest breaks the client's rules
	for _, p := range params[:min(len(params), 4)] {
		t.expectHeaderRefusal(paramHeaderMismatch, call, harness.Header(p.Header, otherHeaderText(p.In(call.Arguments))))
	}
	t.expectHeaderRefusal(paramHeaderMissing, call, harness.WithoutHeader(param.Header))
	if plain, _ := paramheader.Text(param.In(accented.Arguments)); isAccented {
		t.expectHeaderRefusal(paramHeaderCharacters, accented, harness.Header(param.Header, plain))
	}
}

func (t *caller) probeLawfulHeaders(call toolcall.Call, params []paramheader.Param, param paramheader.Param, accented toolcall.Call) {
	try := func(check *harness.Check, variant toolcall.Call, what string, options ...harness.Option) bool {
		valid, _ := variant.Validity()
		if valid = valid && t.Wants(check); valid {
			t.expectAccepted(check, t.call(variant, options...), what)
		}
		return valid
	}
	plain, _ := paramheader.Text(param.In(accented.Arguments))
	encoded := "=?base64?" + base64.StdEncoding.EncodeToString([]byte(plain)) + "?="
	try(paramHeaderDecoded, accented, "whose "+param.Header+" header matches its argument in Base64", harness.Header(param.Header, encoded))
	var triedAbsent, triedNull, triedNumber bool
	for _, p := range params[:min(len(params), 20)] {
		if number, isNumber := p.In(call.Arguments).(json.Number); isNumber && !triedNumber && !strings.ContainsAny(number.String(), ".eE") {
			triedNumber = try(paramHeaderNumeric, call.With(p.Path, number+".0"), "with "+number.String()+".0 in the body and "+number.String()+" in "+p.Header)
		}
		// Left out, an argument with a default would give the tool a value that nobody chose.
		if !p.Schema.Get("default").Exists() {
			triedAbsent = triedAbsent || try(paramHeaderOptional, call.Without(p.Path), "with neither the "+p.Header+" header nor its argument")
			triedNull = triedNull || try(paramHeaderOptional, call.With(p.Path, nil), "without the "+p.Header+" header, whose argument is null")
		}
	}
}

func (t *caller) expectAccepted(check *harness.Check, o *callOutcome, what string) {
	switch about := t.For(check).About(o.Name); {
	case o.reply != nil && o.reply.Code() == spec.CodeHeaderMismatch:
		about.Fail(o.reply, "A call of %q %s got %s.", o.Name, what, o.reply)
	// Another error to a call without the header may be a demand for it.
	case o.reply != nil && ((o.reply.IsResult() && !o.isToolError()) || (o.reply.Answer != nil && check != paramHeaderOptional)):
		about.Pass()
	default:
		about.Untested(reports.Blocked, "%s", o.whyNot())
	}
}

func (t *caller) expectHeaderRefusal(check *harness.Check, call toolcall.Call, fault harness.Option) {
	if !t.Wants(check) {
		return
	}
	about, o := t.For(check).About(call.Name), t.call(call, fault, harness.Breaking("Mcp-Param headers mirror the arguments"))
	if o.reply == nil {
		about.Untested(reports.Blocked, "%s", o.whyNot())
		return
	}
	about.Expect(o.reply).To(harness.BeAReply("HTTP 400 with error -32020", func(r *transcript.Reply) bool {
		return (r.Status == http.StatusBadRequest && r.Code() == spec.CodeHeaderMismatch) || (r.Status/100 == 4 && r.Answer == nil)
	}))
}

// otherHeaderText is a well-formed header of the argument's type, with another value.
func otherHeaderText(argument any) string {
	switch argument := argument.(type) {
	case bool:
		return strconv.FormatBool(!argument)
	case json.Number:
		if plain, _ := paramheader.Text(argument); plain == "1" {
			return "2"
		}
		return "1"
	}
	return spec.HeaderValue(fmt.Sprint("other-", argument))
}
