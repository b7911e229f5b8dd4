package tools

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

var callErrorsInResult = &harness.Check{
	ID:         "tools/errors-in-result",
	Level:      spec.Should,
	CallsTools: true,
	Section:    "schema#calltoolresult",
	Also:       []spec.Section{"server/tools#error-handling"},
	Rule:       "A failure inside a tool comes back as a result with isError, where the model can read it.",
	Sends:      "Each allowed call. One that gets a JSON-RPC error is repeated by a client with capabilities, in case it lacked one.",
	Passes:     "A result with isError.",
	Fix:        "Catch what the tool throws, and return its text in a result with isError set to true.",
	NotSeen:    "No allowed tool failed.",
}

var callArgumentErrorsInResult = &harness.Check{
	ID:    "tools/argument-errors-in-result",
	Level: spec.Advice,
	// The revisions before and after name both ways.
	Revisions:  spec.Only(spec.V20251125),
	CallsTools: true,
	Section:    "server/tools#error-handling",
	Rule:       "Arguments that break the input schema get a result with isError, so that the model can correct them.",
	Passes:     "A result with isError.",
	Fix:        "Report a failed validation as a tool result with isError, in place of error -32602.",
	NotSeen:    "No tool refused an invalid argument.",
}

var progressTokenAccepted = &harness.Check{
	ID:         "progress/token-accepted",
	Level:      spec.Advice,
	Revisions:  spec.Handshake(),
	CallsTools: true,
	Section:    "basic/utilities/progress#progress-flow",
	Rule:       "A call with a progress token in _meta is served like one without. The server need not report progress.",
	Sends:      "Each allowed call, with a token. One that is refused as invalid is repeated without _meta.",
	Passes:     "The token makes no difference.",
	Fix:        "Allow _meta in the params of every request, and ignore what you do not use of it.",
	NotSeen:    "No allowed call was served.",
}

// judgeToken repeats a call that was refused as invalid, without _meta. It returns the outcome to go on with.
func (t *caller) judgeToken(o *callOutcome) *callOutcome {
	switch {
	case t.refusesMeta || t.Revision().IsStateless() || o.reply == nil:
	case o.isComplete():
		t.For(progressTokenAccepted).Pass()
		t.takesMeta = true
	case !t.takesMeta && o.MayRepeat() && t.CallsLeft(o.Name) > 0 && (o.reply.Code() == spec.CodeInvalidParams || o.reply.Code() == spec.CodeInvalidRequest):
		t.refusesMeta = true
		if plain := t.call(o.Call); plain.isComplete() {
			t.For(progressTokenAccepted).Fail(o.reply, "A call of %q with _meta, which held a progress token, got %s. The same call without _meta is served.", o.Name, o.reply)
			return plain
		}
		t.refusesMeta = false
	}
	return o
}

// errorWords only ever softens a verdict: it tells a refusal that lacks isError from an acceptance.
var errorWords = regexp.MustCompile(`(?i)error|invalid|required|missing|must|expected|fail|cannot|unknown|unsupported|not (a|found|valid)|` +
	`exception|unable|can't|could ?n[o']t|should be|please (provide|specify|enter)|"(ok|success)": ?false|` +
	`erreur|erro\b|inválid|fehler|ungültig|ошибк|错误|錯誤|无效|失败|必须|缺少|エラー|無効|오류|❌`)

// probeArguments changes one required argument of a call that succeeded.
func (t *caller) probeArguments(control *callOutcome) {
	now, allowed := control.Current(t.Conn, t.Judge)
	name, invalid, coercible := now.WithWrongType()
	switch {
	case !allowed || name == nil || control.Repeated:
		return
	case !slices.ContainsFunc([]*harness.Check{callArgumentsValidated, callErrorsInResult, callArgumentErrorsInResult, callErrorOutputMatches}, t.Wants):
		return
	case !control.MayRepeat():
		t.About(control.Name).Untested(reports.NotAllowed, toolcall.NotRepeated)
		return
	case !control.HasCallsLeft(t.Conn, t.Judge, 2):
		return
	}
	o, fault := t.call(invalid), "is of the wrong type"
	switch {
	case o.succeeded() && coercible && !o.complainsUnlike(control):
		o, fault = t.call(now.Without(name)), "is missing, and before that when it was of the wrong type"
	case o.isRefused() && now.HasNoFallback(name):
		// A decoder refuses the wrong type by itself, and still fills in what is missing.
		t.judgeInvalidCall(control, o, name[0], fault)
		o, fault = t.call(now.Without(name)), "is missing"
	}
	t.judgeInvalidCall(control, o, name[0], fault)
}

func (o *callOutcome) isRefused() bool {
	return o.isToolError() || (o.reply != nil && o.reply.IsRefusal() && o.reply.Code() != spec.CodeHeaderMismatch)
}

func (t *caller) judgeInvalidCall(control, o *callOutcome, argument, fault string) {
	t.judgeErrorOutput(o)
	about := t.About(o.Name)
	switch {
	case o.isToolError():
		about.Pass()
		about.For(callErrorsInResult).Pass()
		about.For(callArgumentErrorsInResult).Pass()
	case o.isRefused():
		about.Pass()
		about.For(callArgumentErrorsInResult).Fail(o.reply, "The tool %q answered an invalid argument %q with %s, which a model may never see.", o.Name, argument, o.reply)
	case !o.succeeded():
		about.Untested(reports.Blocked, "The call with an invalid argument %q was neither served nor refused.", argument)
	case o.complainsUnlike(control), o.mentions(argument) && !control.mentions(argument):
		about.Untested(reports.Blocked, "The result for an invalid argument %q reads like a refusal, but lacks isError.", argument)
		about.For(callErrorsInResult).Fail(o.reply.Result().Get("content"), "The tool %q answered an invalid argument %q with what reads like an error, but did not set isError.", o.Name, argument)
	case o.opensWithComplaint():
		about.Untested(reports.Blocked, "The result reads like an error with valid arguments too, though it lacks isError. %s", control.HowToSupply())
	default:
		about.Fail(o.reply, "The tool %q reported success although its required argument %q %s.", o.Name, argument, fault)
	}
}

// complainsUnlike reports whether the result has words of complaint that the control's lacks.
func (o *callOutcome) complainsUnlike(control *callOutcome) bool {
	complaints := func(o *callOutcome) (words []string) {
		for _, block := range o.reply.Result().Get("content").Items() {
			// An echo of our own value is no complaint.
			words = append(words, errorWords.FindAllString(strings.ReplaceAll(block.Get("text").Text(), "unexpected", ""), 20)...)
		}
		return words
	}
	return !slices.Equal(complaints(o), complaints(control)) && len(complaints(o)) > 0
}

// mentions reports whether the result's first text has a word, as a refusal of an argument would.
func (o *callOutcome) mentions(word string) bool {
	words := strings.FieldsFuncSeq(o.reply.Result().Get("content").Index(0).Get("text").Text(), func(r rune) bool { return strings.ContainsRune(" \t\n.,:;!?()'\"`", r) })
	for said := range words {
		if strings.EqualFold(said, word) {
			return true
		}
	}
	return false
}

// opensWithComplaint reports whether the result's first words are those of an error.
func (o *callOutcome) opensWithComplaint() bool {
	opening := strings.ReplaceAll(o.reply.Result().Get("content").Index(0).Get("text").Text(), "unexpected", "")
	return errorWords.MatchString(opening[:min(len(opening), 30)])
}

// callDecliningClient declares what a tool may need, and declines whatever it is asked.
var callDecliningClient = &harness.Client{
	Capabilities: func(revision spec.Revision) harness.Object {
		capabilities := harness.Object{"sampling": harness.Object{}, "roots": harness.Object{}}
		switch {
		case revision >= spec.V20251125:
			capabilities["sampling"], capabilities["elicitation"] = harness.Object{"tools": harness.Object{}, "context": harness.Object{}}, harness.Object{"form": harness.Object{}, "url": harness.Object{}}
		case revision == spec.V20250618:
			capabilities["elicitation"] = harness.Object{}
		}
		return capabilities
	},
	Answer: func(request *transcript.Event) harness.Object {
		if request.Method() == "ping" {
			return nil
		}
		return harness.Object{"error": harness.Object{"code": -1, "message": "Declined"}}
	},
}

// judgeRefusals looks at valid calls that got a JSON-RPC error. That is lawful where the client lacked a
// capability, so a few of them are repeated by one that lacks none.
func (t *caller) judgeRefusals() {
	suspects := slices.DeleteFunc(t.refused, func(o callOutcome) bool {
		aboutTheRequest := []int{spec.CodeMethodNotFound, spec.CodeHeaderMismatch, spec.CodeMissingCapability, spec.CodeURLElicitation}
		// Before 2025-11-25 and after it, a protocol error is one of the ways to refuse an argument's value.
		aboutAValue := o.reply.Code() == spec.CodeInvalidParams && t.Revision() != spec.V20251125
		return o.asked || !o.MayRepeat() || t.CallsLeft(o.Name) == 0 || aboutAValue || slices.Contains(aboutTheRequest, o.reply.Code())
	})
	// Without a session, a server cannot remember what the client declared.
	if len(suspects) == 0 || t.lacksSession() || !t.Wants(callErrorsInResult) {
		return
	}
	capable := &caller{Conn: t.AnotherAs(callDecliningClient, harness.Own), logLevel: t.logLevel}
	for i, first := range suspects {
		about := t.For(callErrorsInResult).About(first.Name)
		if i >= 5 {
			about.Untested(reports.NotSeen, "%s", first.whyNot())
		} else if o := capable.call(first.Call); o.reply != nil && o.reply.IsError() && o.reply.Code() == first.reply.Code() && !o.asked {
			about.Fail(first.reply, "The tool %q answered valid arguments with %s, in place of a result with isError.", first.Name, first.reply)
		}
	}
}
