package suites

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/subject"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const callMetaLogLevel = "io.modelcontextprotocol/logLevel"

var callLogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// toolTour calls each allowed tool once, and lets that call be the control of every probe, since calls may have effects.
type toolTour struct {
	*harness.Conn
	list     *callListWatch
	logLevel string
	tokens   int
	unfit    bool // the connection is lost, or may still be busy with a slow tool

	// One of these is set once a call has shown whether the server takes a progress token.
	takesMeta, refusesMeta bool
	resumable              int // calls of this session whose streams had event ids, up to two
	resumePoint            httpResumePoint

	cancellations int           // left to try
	refused       []callOutcome // with a JSON-RPC error
	// served and logged are calls that may be repeated: one that succeeded, and one that logged too.
	served, logged *callOutcome
}

// callOutcome is what came of one call.
type callOutcome struct {
	toolCall
	pending *harness.Pending
	token   any
	// reply is nil while the tool is still at work.
	reply *harness.Reply
	// progress holds the first notifications for the token.
	progress []*event
	// leastLog is the lowest level that was logged meanwhile, as an index into callLogLevels, or else their number.
	leastLog int
	asked    bool // the server sent a request meanwhile
}

func tourTools(c *harness.Conn) {
	calls := slices.DeleteFunc(allowedCalls(c), func(call toolCall) bool {
		onlyAsTask := call.requiresTask() && c.Declares(taskCalls)
		if onlyAsTask && call.definition.Get("inputSchema", "required").Len() > 0 {
			c.About(call.name).Untested(reports.NotSeen, "The tool runs only as a task, so it was not given invalid arguments.")
		}
		return onlyAsTask
	})
	if len(calls) == 0 {
		cause, reason := reports.NotAllowed, "No listed tool could be called: allow more with --call-tools or --call NAME."
		if c.Options().Calls.Tools == harness.AllTools {
			cause, reason = reports.NotSeen, "No listed tool could be called."
		}
		for _, check := range []harness.Judge{c.Judge, c.For(callErrorsInResult), c.For(callOutputMatches)} {
			check.Untested(cause, "%s", reason)
		}
		return
	}
	t := &toolTour{Conn: c, list: watchToolList(c)}
	if !t.lacksSession() && (callWants(c, cancellationNoResponse) || callWants(c, cancellationStopsWork)) {
		t.cancellations = 3
	}
	t.setLogLevel("debug")
	for _, call := range calls {
		if call, allowed := call.current(t.Conn, t.Judge); allowed {
			t.visit(call)
		}
	}
	t.raiseLogLevel()
	if !t.unfit {
		t.list.judge()
	}
	t.probeParamHeaders(calls)
	t.judgeRefusals()
	t.probeNameHeader()
	t.probeResumption()
	t.explainUnseen()
}

func (t *toolTour) visit(call toolCall) {
	o := t.start(call)
	if t.cancellations > 0 && call.mayProbe() {
		if t.follow(o, true); o.reply == nil && len(o.progress) > 0 {
			o = t.cancelAndRepeat(o)
		}
	} else {
		t.follow(o, false)
	}
	t.abandonIfSlow(o)
	o = t.judgeToken(o)
	if o.succeeded() && (o.readOnly || (o.mayProbe() && t.Options().Calls.Tools == harness.AllTools)) {
		t.served = saferToRepeat(t.served, o)
		if o.leastLog < len(callLogLevels)-1 {
			t.logged = saferToRepeat(t.logged, o)
		}
	}
	t.judgeOutput(o)
	t.judgeAbsentHeaders(o)
	switch {
	case o.succeeded():
		t.probeArguments(o)
		return
	case o.isToolError():
		t.For(callErrorsInResult).About(o.name).Pass()
	case o.reply != nil && o.reply.IsError():
		t.refused = append(t.refused, *o)
	}
	t.About(o.name).Untested(reports.Blocked, "%s", o.whyNot())
}

func saferToRepeat(earlier, o *callOutcome) *callOutcome {
	if earlier == nil || (o.readOnly && !earlier.readOnly) {
		return o
	}
	return earlier
}

// start sends a call with a progress token, a string and an integer by turns.
func (t *toolTour) start(call toolCall, options ...harness.Option) *callOutcome {
	if t.unfit {
		t.Close()
		t.Conn, t.list, t.unfit, t.resumable = t.Another(harness.Own), nil, false, 0
		t.setLogLevel(t.logLevel)
	}
	o := &callOutcome{toolCall: call, token: t.tokens}
	if t.tokens%2 == 1 {
		o.token = fmt.Sprint("progress-", t.tokens)
	}
	t.tokens++
	if !t.refusesMeta {
		options = append(options, harness.Meta("progressToken", o.token))
	}
	if t.Revision().IsStateless() && t.Declares("logging") {
		options = append(options, harness.Meta(callMetaLogLevel, t.logLevel))
	}
	o.pending = call.send(t.Conn, options...)
	return o
}

// follow waits for the reply, or just for the first sign of progress.
func (t *toolTour) follow(o *callOutcome, untilProgress bool) {
	o.leastLog = len(callLogLevels)
	settled := o.pending.Follow(func(e *event) bool {
		t.list.see(e)
		if params, logs := e.Notification("notifications/message"); logs && slices.Contains(callLogLevels, params.Get("level").Text()) {
			o.leastLog = min(o.leastLog, slices.Index(callLogLevels, params.Get("level").Text()))
		}
		o.asked = o.asked || (e.Kind == transcript.Received && e.Message.IsRequest() && e.Method() != "ping")
		if o.isProgress(e) && len(o.progress) < 2 {
			o.progress = append(o.progress, e)
		}
		return untilProgress && len(o.progress) > 0
	})
	if settled {
		o.reply = o.pending.Await()
		t.noteStream(o.reply)
	}
}

func (t *toolTour) abandonIfSlow(o *callOutcome) {
	if o.reply == nil {
		giveUpOn(t.Conn, o.pending)
	}
	t.unfit = t.unfit || o.reply == nil || o.reply.IsLost()
}

// giveUpOn cancels a call that has timed out. The request behind it tells a slow tool from a server that no longer answers.
func giveUpOn(c *harness.Conn, call *harness.Pending) {
	call.Cancel()
	timeout := c.Options().Timeout
	if c.Server().Harmless == "ping" {
		c.Fence(harness.Within(timeout))
		return
	}
	// Only a ping has to be answered promptly. Any other request may wait its turn behind the tool.
	if c.Fence(harness.Within(timeout), harness.Breaking("it does not wait for a tool")).IsLost() {
		c.NoVerdict("The server answered nothing for %s after %s had timed out. If that tool is slow, raise --timeout or leave it out with --never-call.",
			timeout, subject.OfRequest(call.Request))
	}
}

// call makes one call to its end.
func (t *toolTour) call(call toolCall, options ...harness.Option) *callOutcome {
	o := t.start(call, options...)
	t.follow(o, false)
	t.abandonIfSlow(o)
	return o
}

func (t *toolTour) setLogLevel(level string) {
	if t.logLevel = level; t.Declares("logging") && !t.Revision().IsStateless() {
		t.Call("logging/setLevel", object{"level": level})
	}
}

// raiseLogLevel repeats one call that logged, at a level that leaves some of its messages out. The watchers of logging judge it.
func (t *toolTour) raiseLogLevel() {
	if t.logged != nil && !t.unfit && t.Declares("logging") && t.logged.isCurrent(t.Conn, t.Judge) {
		t.setLogLevel(callLogLevels[t.logged.leastLog+1])
		t.call(t.logged.toolCall)
	}
}

// explainUnseen says what would exercise each check. That shows only where nothing did.
func (t *toolTour) explainUnseen() {
	t.Untested(reports.NotSeen, "No tool that succeeded has a required argument that could be spoiled.")
	noProgress := "No allowed tool reported progress for long enough to be cancelled."
	if t.lacksSession() {
		noProgress = "Without a session, the server cannot tell whose request a cancellation names."
	}
	for check, reason := range map[*harness.Check]string{
		callErrorsInResult:         "No allowed tool failed.",
		callArgumentErrorsInResult: "No tool refused a spoiled argument.",
		callOutputMatches:          noOutputSchema,
		callErrorOutputMatches:     "No tool with an outputSchema failed.",
		progressTokenAccepted:      "No allowed call was served.",
		callListChangeAnnounced:    "The list of tools did not change during the calls.",
		cancellationNoResponse:     noProgress,
		cancellationStopsWork:      noProgress,
	} {
		t.For(check).Untested(reports.NotSeen, "%s", reason)
	}
	for _, check := range paramHeaderChecks {
		t.For(check).Untested(reports.NotSeen, "No allowed tool has an x-mcp-header parameter that suits this probe.")
	}
}

// lacksSession reports whether nothing ties one request to the next, in a revision that counts on that.
func (t *toolTour) lacksSession() bool {
	return t.Transport() == spec.HTTP && !t.Revision().IsStateless() && t.SessionID() == ""
}

// callWants reports whether the user wants a check's result. A probe that calls a tool is not made otherwise.
func callWants(c *harness.Conn, check *harness.Check) bool {
	applies := (check.Revisions == nil || slices.Contains(check.Revisions, c.Revision())) && (check.SkipIf == nil || check.SkipIf(c.Server()) == "")
	return applies && callSelects(c.Options(), check.ID)
}

func callSelects(options harness.Options, id string) bool {
	return (len(options.Only) == 0 || options.Only.Match(id)) && !options.Skip.Match(id)
}

func (o *callOutcome) isProgress(e *event) bool {
	params, found := e.Notification("notifications/progress")
	return found && params.Get("progressToken").Equal(o.pending.Request.Message.Params().Get("_meta", "progressToken"))
}

func (o *callOutcome) isComplete() bool {
	return o.reply != nil && isCompleteToolResult(o.reply.Message)
}

func (o *callOutcome) isToolError() bool {
	return o.isComplete() && o.reply.Result().Get("isError").IsTrue()
}

func (o *callOutcome) succeeded() bool { return o.isComplete() && !o.isToolError() }

// whyNot says why the call did not succeed, and what the user can do about it.
func (o *callOutcome) whyNot() string {
	var why string
	switch {
	case o.reply == nil:
		return "The tool was still at work when the timeout passed, and was cancelled. Raise --timeout if it needs longer."
	case o.isToolError():
		why = fmt.Sprintf("The tool reported an error: %s.", o.reply.Result().Get("content").Index(0).Get("text"))
	case o.reply.Result().Get("resultType").Text() == "input_required":
		why = "The tool asked for input, which this call does not give."
	default:
		why = fmt.Sprintf("The call got %s.", o.reply)
	}
	if o.wantsMoreOfClient() {
		return why + " It seems to need a capability, and this client declares none."
	}
	if len(o.arguments) == 0 && o.definition.Get("inputSchema", "properties").Len() == 0 {
		return why // it takes none
	}
	return why + " " + o.howToSupply()
}

// callLack only ever picks a hint.
var callLack = regexp.MustCompile(`(?i)sampling|elicit|\broots\b|capabilit|client (cannot|does not|doesn't)`)

// wantsMoreOfClient reports whether a call that was answered failed over the client, so that other arguments would not help.
func (o *callOutcome) wantsMoreOfClient() bool {
	said := o.reply.Err().Get("message").Text() + o.reply.Result().Get("content").Index(0).Get("text").Text()
	return o.asked || needsInput(o.reply.Message) || o.reply.Code() == codeMissingCapability || o.reply.Code() == codeURLElicitation || callLack.MatchString(said)
}

// isCompleteToolResult tells a tool's result from a request for input, or a task.
func isCompleteToolResult(message transcript.Message) bool {
	result := message.Result()
	kind := result.Get("resultType")
	return message.IsResult() && result.IsObject() && (!kind.Exists() || kind.Text() == "complete") &&
		(result.Get("content").Exists() || !result.Get("task").Exists())
}
