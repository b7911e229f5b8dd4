package tasksext

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// maxRounds is how often a call is sent again with input before it becomes a task. A server may lawfully ask for ever.
const maxRounds = 8

func withExtension(revision spec.Revision) harness.Object {
	return spec.Tasks.DeclaredBy(fakeclient.Full(revision))
}

// runs calls each allowed tool as a client with the extension, and follows those calls that become tasks.
var runs = &harness.Scenario{
	Name:       "tasks of the extension",
	Sends:      "Each allowed tool, as a client with the extension and every other capability. A task is followed to its end, for at most the timeout.",
	NotSeen:    "No allowed tool made a task that would exercise this.",
	Revisions:  spec.Tasks.Revisions,
	Needs:      spec.Tasks.Capability(),
	CallsTools: true,
	Start:      harness.Own,
	Client:     &harness.Client{Capabilities: withExtension},
	Judges: []*harness.Check{
		foundAtOnce, handleNeedsCapability, missingCapability, legacyIgnored, methodsNeedCapability, listenNeedsCapability, listenRefusedAnyway,
		inputListed, inputKeysUnique, updateAcknowledged, strayIgnored, cancelAcknowledged, endIsFinal, notificationMatches,
		nameHeader, idsUnguessable, toolcall.OutputMatches,
	},
	Run: func(c *harness.Conn) {
		if !c.Declares("tools") {
			return
		}
		r := &runner{Conn: c, client: fakeclient.New(c.Revision(), fakeclient.Full)}
		for _, call := range toolcall.Allowed(c) {
			if call.IsCurrent(c, c.Judge) {
				r.runTool(call)
			}
		}
		r.judgeIDs()
		r.probeNameHeader()
	},
}

// runner holds what the scenario has done so far.
type runner struct {
	*harness.Conn
	client *fakeclient.Client
	// ids are those of the first tasks, and last is the latest task that could be polled.
	ids  []transcript.Value
	last *taskrun.Task
	// These say which probes need no further task.
	listened, cancelled, probedEnded, probedLegacy bool
}

// send makes a call, and answers the rounds of input that come ahead of its end. It returns nil if the tool takes longer than the timeout.
func (r *runner) send(call toolcall.Call, options ...harness.Option) *transcript.Reply {
	r.client.Begin(nil)
	var retry []harness.Option
	for round := 0; ; round++ {
		reply := call.SendAndWait(r.Conn, slices.Concat(options, retry)...)
		if reply == nil || !traffic.NeedsInput(reply.Message) || round == maxRounds || r.CallsLeft(call.Name) == 0 {
			return reply
		}
		answers, complete := r.client.AnswerAll(fakeclient.RequestsIn(reply.Answer))
		if !complete {
			return reply
		}
		retry = fakeclient.RetryOf(reply, answers)
	}
}

// start returns the task that a call became, once it has been polled, or nil.
func (r *runner) start(call toolcall.Call) *taskrun.Task {
	reply := r.send(call)
	task := taskrun.From(r.Conn, reply)
	if task == nil {
		toolcall.JudgeOutput(r.Conn, call, reply)
		return nil
	}
	if id := reply.Result().Get("taskId"); len(r.ids) < 2 && !slices.ContainsFunc(r.ids, id.Equal) {
		r.ids = append(r.ids, id)
	}
	poll, j := task.Poll(), r.For(foundAtOnce).About(call.Name)
	r.Given(poll).To(harness.BeAnswered())
	switch isMissing := poll.Code() == spec.CodeInvalidParams; {
	case poll.IsResult():
		j.Pass()
		r.last = task
	case isMissing && !task.MayHaveExpired():
		j.Fail(poll, "The tool %q gave a task, and a poll straight after got %s.", call.Name, poll)
	default:
		j.Untested(reports.Blocked, "A poll straight after the handle got %s.", poll)
	}
	return task
}

func (r *runner) runTool(call toolcall.Call) {
	task := r.start(call)
	if task == nil {
		return
	}
	r.finish(call, task)
	if !call.MayRepeat() {
		for _, check := range []*harness.Check{missingCapability, legacyIgnored, cancelAcknowledged} {
			r.For(check).About(call.Name).Untested(reports.NotAllowed, toolcall.NotRepeated)
		}
		return
	}
	r.probeWithoutExtension(call, task)
	if !r.cancelled && call.HasCallsLeft(r.Conn, r.For(cancelAcknowledged), 1) {
		r.probeCancel(call)
	}
}

// finish follows a task to its end, and leaves nothing running.
func (r *runner) finish(call toolcall.Call, task *taskrun.Task) {
	var pushes bool
	if !r.listened && task.Latest != nil && !task.Status().HasEnded() {
		r.listened = true
		probeListen(r.Conn, task.ID, fakeclient.Full(r.Revision()))
		s := listen(r.Conn, task.ID, withExtension(r.Revision()))
		defer s.close()
		pushes = s.isGranted()
	}
	input := &dialog{runner: r, call: call, task: task, asked: map[string]*question{}}
	if !task.Follow(input.attend) {
		r.For(toolcall.OutputMatches).About(call.Name).Untested(reports.Blocked, "Its task came to no end within the timeout. Raise --timeout if it needs longer.")
		task.Abandon()
		return
	}
	if len(input.asked) > 0 { // a reused key would have ended the dialog
		r.For(inputKeysUnique).About(call.Name).Pass()
	}
	toolcall.JudgeOutput(r.Conn, call, task.Outcome())
	if pushes {
		judgeNotification(r.Conn, call.Name, task)
	}
	if !r.probedEnded {
		r.probeEnded(task)
	}
}

// probeCancel makes a task only to cancel it.
func (r *runner) probeCancel(call toolcall.Call) {
	task := r.start(call)
	if task == nil || task.Latest == nil {
		return
	}
	if !task.Status().HasEnded() {
		r.probeStrayAnswer(call, task)
	}
	reply, j := task.Send(taskrun.Cancel, nil), r.For(cancelAcknowledged)
	r.Given(reply).To(harness.BeAnswered())
	switch {
	case reply.IsResult():
		judgeEmpty(j, reply)
		r.cancelled = true
	case task.Poll().IsResult() && !task.Status().HasEnded():
		j.Fail(reply, "tasks/cancel got %s, and the task is still %s.", reply, task.Status())
		r.cancelled = true
	}
}

// judgeEmpty lets the caching hints pass, which some servers add to every result.
func judgeEmpty(j harness.Judge, reply *transcript.Reply) {
	for key, member := range reply.Result().Members() {
		if !slices.Contains([]string{"resultType", "_meta", "ttlMs", "cacheScope"}, key) {
			j.Fail(member, "The answer to %s is not empty: it has the member %q.", reply.What(), key)
			return
		}
	}
	j.Pass()
}

// probeEnded sends what could harm a live task.
func (r *runner) probeEnded(task *taskrun.Task) {
	ended := task.Status()
	var plain, declared []*transcript.Reply
	for _, method := range taskMethods {
		plain = append(plain, task.Send(method, paramsFor(method), r.withoutExtension()))
		declared = append(declared, task.Send(method, paramsFor(method)))
	}
	// A task may be gone as soon as it was fetched.
	if r.probedEnded = task.Poll().IsResult() && !task.MayHaveExpired(); !r.probedEnded {
		return
	}
	for i, reply := range plain {
		// Where any client is refused for a task that has ended, two errors apply.
		if !reply.IsError() || reply.Code() != declared[i].Code() {
			r.For(methodsNeedCapability).About(reply.What()).Expect(reply).To(harness.BeAnError(spec.CodeMissingCapability), "The client does not declare %s.", spec.Tasks.ID)
		}
	}
	r.For(endIsFinal).That(task.Status() == ended, task.State().Get("status"), "A task was %s, and after tasks/cancel it is %s.", ended, task.Status())
}

// guessableSpan is the most characters in which the ids of a counter or a clock are taken to differ.
const guessableSpan = 4

func (r *runner) judgeIDs() {
	if len(r.ids) < 2 {
		return
	}
	a, b := r.ids[0].Text(), r.ids[1].Text()
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	r.For(idsUnguessable).That(max(len(a), len(b)) > guessableSpan, r.ids[1], "Two tasks have the ids %s and %s, so one can be guessed from the other.", r.ids[0], r.ids[1])
}

// probeNameHeader comes last, since it breaks a client's rule.
func (r *runner) probeNameHeader() {
	if r.Transport() != spec.HTTP || r.last == nil || !r.last.Poll().IsResult() {
		return
	}
	switch reply, j := r.last.Send(taskrun.Get, nil, probe.BadHeader, harness.Header(spec.HeaderName, madeUpID)), r.For(nameHeader); {
	case reply.IsResult():
		j.Fail(reply, "The server served tasks/get, though Mcp-Name held another id than params.taskId.")
	case reply.Code() == spec.CodeHeaderMismatch:
		j.Pass()
	default:
		j.Untested(reports.NotSeen, "With another id in Mcp-Name, tasks/get got %s.", reply)
	}
}
