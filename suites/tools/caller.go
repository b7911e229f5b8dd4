package tools

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// caller makes tool calls, and moves to a new connection when one is lost.
type caller struct {
	*harness.Conn
	list     *callListWatch
	logLevel string
	tokens   int
	pings    int // left to send while a tool is at work
	// lost is told when the connection cannot be used again, and reconnected when the next is ready. Either may be nil.
	lost, reconnected func()
	notReusable       bool // the connection is lost, or may still be busy with a slow tool

	// One of these is set once a call has shown whether the server takes a progress token.
	takesMeta, refusesMeta bool
	resumable              int // calls of this session whose streams had event ids, up to two
	resumePoint            probe.ResumePoint

	cancellations int           // left to try
	refused       []callOutcome // with a JSON-RPC error
	// served and logged are calls that may be repeated: one that succeeded, and one that logged too.
	served, logged *callOutcome
}

// callOutcome is what came of one call.
type callOutcome struct {
	toolcall.Call
	pending *harness.Pending
	options []harness.Option
	token   any
	// reply is nil while the tool is still at work.
	reply *transcript.Reply
	// progress holds the first notifications for the token.
	progress []*transcript.Event
	// leastLog is the lowest level that was logged meanwhile, as an index into spec.LogLevels(), or else their number.
	leastLog     int
	asked        bool   // the server sent a request meanwhile
	circumstance string // what was unusual around it, after a comma
	took         time.Duration
	// hangs is set where it got no answer, though the tool is known to be quick. mayBeSlow is set if its input could explain that.
	hangs, mayBeSlow bool
}

func callTools(c *harness.Conn) {
	calls := slices.DeleteFunc(toolcall.Explorable(c), func(call toolcall.Call) bool {
		onlyAsTask := call.RequiresTask() && c.Declares(traffic.TaskCalls)
		if onlyAsTask {
			c.NoteTool(call.Name, harness.ToolNote{Reason: "It runs only as a task, and no task of it has completed."})
		}
		if onlyAsTask && call.Definition.Get("inputSchema", "required").Len() > 0 {
			c.About(call.Name).Untested(reports.NotSeen, "The tool runs only as a task, so it was not given invalid arguments.")
		}
		return onlyAsTask
	})
	if len(calls) == 0 {
		cause, reason := reports.NotAllowed, "No listed tool could be called: allow more with --call-tools or --call NAME."
		if c.Options().Calls.Tools == harness.AllTools {
			cause, reason = reports.NotSeen, "No listed tool could be called."
		}
		for _, check := range []harness.Judge{c.Judge, c.For(callErrorsInResult), c.For(toolcall.OutputMatches)} {
			check.Untested(cause, "%s", reason)
		}
		return
	}
	t := &caller{Conn: c, list: watchToolList(c), pings: 3}
	if t.lacksSession() {
		for _, check := range []*harness.Check{cancellationNoResponse, cancellationStopsWork} {
			c.For(check).Untested(reports.NotSeen, "Without a session, the server cannot tell whose request a cancellation names.")
		}
	} else if c.Wants(cancellationNoResponse) || c.Wants(cancellationStopsWork) || c.Wants(cancellationRace) {
		t.cancellations = 3
	}
	t.setLogLevel("debug")
	t.explore(calls)
	t.raiseLogLevel()
	if !t.notReusable {
		t.list.judge()
	}
	t.probeParamHeaders(calls)
	t.judgeRefusals()
	t.probeNameHeader()
	t.probeResumption()
}

// firstCall makes a call of a tool that has not yet succeeded, and lets it be the control of the probes that need no other.
func (t *caller) firstCall(call toolcall.Call) *callOutcome {
	o := t.start(call)
	mayCancel := t.cancellations > 0 && call.MayRepeat() && t.CallsLeft(call.Name) > 0
	if t.follow(o, mayCancel); mayCancel && o.reply == nil && len(o.progress) > 0 {
		o = t.cancelAtProgress(o)
	}
	if o.reply == nil && t.tryOtherTool(o) {
		return o
	}
	o = t.judgeToken(t.finish(o))
	if o.succeeded() && (o.ReadOnly || (o.MayRepeat() && t.Options().Calls.Tools == harness.AllTools)) {
		t.served = saferToRepeat(t.served, o)
		if o.leastLog < len(spec.LogLevels())-1 {
			t.logged = saferToRepeat(t.logged, o)
		}
	}
	t.judgeAbsentHeaders(o)
	return o
}

func saferToRepeat(earlier, o *callOutcome) *callOutcome {
	if earlier == nil || (o.ReadOnly && !earlier.ReadOnly) {
		return o
	}
	return earlier
}

// reconnect leaves a connection that is lost, or may still be busy.
func (t *caller) reconnect() {
	if !t.notReusable {
		return
	}
	t.Close()
	t.Conn, t.list, t.notReusable, t.resumable = t.Another(harness.Own), nil, false, 0
	if t.setLogLevel(t.logLevel); t.reconnected != nil {
		t.reconnected()
	}
}

// start sends a call with a progress token, a string and an integer by turns. The options may take it out.
func (t *caller) start(call toolcall.Call, options ...harness.Option) *callOutcome {
	t.reconnect()
	o := &callOutcome{Call: call, options: options, token: t.tokens}
	if t.tokens%2 == 1 {
		o.token = fmt.Sprint("progress-", t.tokens)
	}
	t.tokens++
	if !t.refusesMeta {
		options = append([]harness.Option{harness.Meta("progressToken", o.token)}, options...)
	}
	if t.Revision().IsStateless() && t.Declares("logging") {
		options = append(options, harness.Meta(spec.MetaLogLevel, t.logLevel))
	}
	if t.runsOnlyAsTask(call.Name) {
		options = append(options, taskrun.Declaring)
	}
	o.pending = call.Send(t.Conn, options...)
	return o
}

// follow waits for the reply, or just for the first sign of progress.
func (t *caller) follow(o *callOutcome, untilProgress bool) {
	see := func(e *transcript.Event) bool {
		t.list.see(e)
		if params, logs := e.Notification("notifications/message"); logs && slices.Contains(spec.LogLevels(), params.Get("level").Text()) {
			o.leastLog = min(o.leastLog, slices.Index(spec.LogLevels(), params.Get("level").Text()))
		}
		o.asked = o.asked || (e.Kind == transcript.Received && e.Message.IsRequest() && e.Method() != "ping")
		if o.isProgress(e) && len(o.progress) < 2 && !slices.Contains(o.progress, e) {
			o.progress = append(o.progress, e)
		}
		return untilProgress && len(o.progress) > 0
	}
	o.leastLog = len(spec.LogLevels())
	ping := t.pingIfAtWork(o, see)
	if t.Await(see, harness.During(o.pending)); o.pending.IsDone() {
		o.reply = o.pending.Await()
		o.took = time.Since(o.pending.Request.Time)
		t.noteStream(o.reply)
		t.judgePing(o, ping)
		t.followTask(o)
	}
}

// finish deals with a call that got no answer. One that HTTP may have lost is made once more, and the second try counts.
func (t *caller) finish(o *callOutcome, options ...harness.Option) *callOutcome {
	t.abandonIfSlow(o)
	switch reply := o.reply; {
	case reply == nil || reply.Answer != nil || t.Transport() == spec.Stdio:
	case reply.Status/100 != 4 && t.CallsLeft(o.Name) > 0:
		again := t.start(o.Call, options...)
		t.follow(again, false)
		t.abandonIfSlow(again)
		t.Excuse(reply)
		return again
	}
	return o
}

func (t *caller) abandonIfSlow(o *callOutcome) {
	if o.reply == nil {
		toolcall.CancelSlow(t.Conn, o.pending)
	}
	if o.reply == nil || o.reply.IsLost() {
		t.abandon()
	}
}

func (t *caller) abandon() {
	if t.notReusable = true; t.lost != nil {
		t.lost()
	}
}

// request sends a request other than a call, and returns nil if that is still at work when the timeout has passed.
func (t *caller) request(method string, params harness.Object) *transcript.Reply {
	t.reconnect()
	o := &callOutcome{pending: t.Send(method, params)}
	if probe.EndsInTime(t.Conn, o.pending) {
		o.reply = o.pending.Await()
	}
	t.abandonIfSlow(o)
	return o.reply
}

// call makes one call to its end.
func (t *caller) call(call toolcall.Call, options ...harness.Option) *callOutcome {
	o := t.start(call, options...)
	t.follow(o, false)
	return t.finish(o, options...)
}

func (t *caller) setLogLevel(level string) {
	if t.logLevel = level; t.Declares("logging") && !t.Revision().IsStateless() {
		t.Call("logging/setLevel", harness.Object{"level": level})
	}
}

// raiseLogLevel repeats one call that logged, at a level that leaves some of its messages out. The watchers of logging judge it.
func (t *caller) raiseLogLevel() {
	if t.logged != nil && !t.notReusable && t.Declares("logging") && t.logged.IsCurrent(t.Conn, t.Judge) {
		t.setLogLevel(spec.LogLevels()[t.logged.leastLog+1])
		t.call(t.logged.Call)
	}
}

// lacksSession reports whether nothing ties one request to the next, in a revision that counts on that.
func (t *caller) lacksSession() bool {
	return t.Transport() == spec.HTTP && !t.Revision().IsStateless() && t.SessionID() == ""
}

func (o *callOutcome) isProgress(e *transcript.Event) bool {
	params, found := e.Notification("notifications/progress")
	return found && params.Get("progressToken").Equal(o.pending.Request.Message.Params().Get("_meta", "progressToken"))
}

func (o *callOutcome) isComplete() bool {
	return o.reply != nil && o.reply.IsCompleteToolResult()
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
	case o.isUnfinishedTask():
		return "The tool's task asked for input, or came to no end within the timeout. Raise --timeout if it needs longer."
	case o.isToolError(), o.succeeded():
		why = fmt.Sprintf("The tool reported an error: %s.", o.reply.Result().Get("content").Index(0).Get("text"))
	case o.reply.Result().Get("resultType").Text() == "input_required":
		why = "The tool asked for input, which this call does not give."
	default:
		why = fmt.Sprintf("The call got %s.", o.reply)
	}
	if o.wantsMoreOfClient() {
		return why + " It seems to need a capability, and this client declares none."
	}
	if o.Given {
		return why
	}
	if len(o.Arguments) == 0 && o.Definition.Get("inputSchema", "properties").Len() == 0 {
		return why // it takes none
	}
	return why + " " + o.HowToSupply()
}

// capabilityWords only ever picks a hint.
var capabilityWords = regexp.MustCompile(`(?i)sampling|elicit|\broots\b|capabilit|client (cannot|does not|doesn't)`)

// needsClient reports whether a call that was answered has asked the client for something.
func (o *callOutcome) needsClient() bool {
	return o.asked || traffic.NeedsInput(o.reply.Message) || o.reply.Code() == spec.CodeMissingCapability || o.reply.Code() == spec.CodeURLElicitation
}

// wantsMoreOfClient is [callOutcome.needsClient], or words to that effect.
func (o *callOutcome) wantsMoreOfClient() bool {
	return o.needsClient() || capabilityWords.MatchString(crash.Said(o.reply))
}
