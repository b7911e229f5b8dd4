package tasks

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

func runTasks(c *harness.Conn) {
	client := fakeclient.New(c.Revision(), fakeclient.Full)
	s := &runner{Conn: c.AnotherAs(client.Config, harness.Own), client: client, answered: map[*transcript.Event]bool{}}
	calls := toolcall.Allowed(s.Conn)
	s.client.Hold()
	// The cancellation comes first, so that by the end its work would have finished.
	toCancel := s.Declares("tasks.cancel")
	for _, call := range calls {
		if !takesTask(call) || !call.IsCurrent(s.Conn, s.Judge) {
			continue
		}
		if toCancel && !call.MayRepeat() {
			s.For(cancelled).About(call.Name).Untested(reports.NotAllowed, toolcall.NotRepeated)
		} else if toCancel {
			t := s.create(call)
			if t == nil {
				continue
			}
			toCancel = !s.cancelLive(t)
		}
		s.runTask(call)
	}
	s.judgeListing()
	s.judgeStrangers()
	var kept []*followedTask
	for _, t := range s.tasks {
		if s.poll(t) && !s.cancelIfLive(t) {
			kept = append(kept, t)
		}
	}
	s.judgeMisuse(calls, kept)

}

// cancelLive reports whether it came to a verdict.
func (s *runner) cancelLive(t *followedTask) bool {
	if taskHasEnded(t.latest) {
		return false
	}
	j, reply := s.For(cancelled).About(t.call.Name), s.Call("tasks/cancel", t.params())
	s.Given(reply).To(harness.BeAnswered())
	status := reply.Result().Get("status")
	if status.Text() == "cancelled" {
		t.latest = reply.Result()
		j.Pass()
		return true
	}
	if reply.IsResult() && !taskHasEnded(reply.Result()) {
		j.Fail(status, "The server answered tasks/cancel with a task whose status is %s.", status)
		return true
	}
	if !reply.IsResult() && s.poll(t) && !taskHasEnded(t.latest) {
		j.Fail(reply, "tasks/cancel got %s, and the task is still %s.", reply, t.latest.Get("status"))
		return true
	}
	return false
}

// cancelIfLive leaves nothing running that can be stopped. It reports whether it tried.
func (s *runner) cancelIfLive(t *followedTask) bool {
	live := !taskHasEnded(t.latest) && s.Declares("tasks.cancel")
	if live {
		s.Call("tasks/cancel", t.params())
	}
	return live
}

func (s *runner) runTask(call toolcall.Call) {
	t := s.create(call)
	if t == nil {
		return
	}
	outcome := s.follow(t)
	if outcome == nil || outcome.Answer == nil {
		s.cancelIfLive(t)
		return
	}
	judge := func(check *harness.Check) harness.Judge { return s.For(check).About(call.Name) }
	if tag := traffic.RelatedTask(outcome.Result()); outcome.IsResult() {
		judge(resultTagged).That(tag.Text() == t.id, tag, "The result of the task %q has related-task metadata that names %s.", t.id, tag)
	}
	if !s.poll(t) || !judge(resultBlocks).That(taskHasEnded(t.latest), outcome, "tasks/result got %s while the task was still %s.", outcome, t.latest.Get("status")) {
		return
	}
	if t.hadRequest {
		judge(inputLeft).Pass()
	}
	if t.status() != "cancelled" {
		s.judgeEnded(t, outcome)
		toolcall.JudgeOutput(s.Conn, call, outcome)
	}
	if s.Declares("tasks.cancel") {
		judge(cancelEnded).Expect(s.Call("tasks/cancel", t.params())).To(harness.BeAnError(spec.CodeInvalidParams), "The task was %s.", t.status())
	}
}

func (s *runner) judgeEnded(t *followedTask, outcome *transcript.Reply) {
	judge := func(check *harness.Check) harness.Judge { return s.For(check).About(t.call.Name) }
	if !traffic.Succeeded(outcome) {
		judge(failureMarked).That(t.status() == "failed", t.latest.Get("status"), "The task is %s, although tasks/result got %s.", t.latest.Get("status"), outcome)
	}
	if t.status() == "failed" {
		why := t.latest.Get("statusMessage")
		judge(failureExplained).That(why.Text() != "", why, "The task failed, and its statusMessage is %s.", why)
	}
	again := s.await(s.Send("tasks/result", t.params()))
	if again == nil || again.Answer == nil {
		return
	}
	if same := sameTaskOutcome(outcome, again); same || s.poll(t) {
		judge(resultRepeats).That(same, again, "Asked a second time, tasks/result got %s. The first time it got %s.", again, outcome)
	}
}

func sameTaskOutcome(a, b *transcript.Reply) bool {
	covers := func(a, b transcript.Value) bool {
		for name, member := range a.Members() {
			if name != "_meta" && !member.Equal(b.Get(name)) {
				return false
			}
		}
		return true
	}
	return a.IsResult() == b.IsResult() && a.Code() == b.Code() && covers(a.Result(), b.Result()) && covers(b.Result(), a.Result())
}

func (s *runner) judgeListing() {
	if !s.Declares("tasks.list") || len(s.tasks) == 0 {
		return
	}
	listing, listed := s.ListAfresh("tasks/list"), map[string]bool{}
	last := listing.Last()
	if !last.IsResult() {
		s.For(taskListed).Untested(reports.Blocked, "tasks/list got %s.", last)
		return
	}
	for _, item := range listing.Items {
		listed[item.Get("taskId").Text()] = true
	}
	for _, t := range s.tasks {
		if listed[t.id] || s.poll(t) {
			s.For(taskListed).About(t.call.Name).That(listed[t.id], last, "tasks/get finds the task %q, but no page of tasks/list has it.", t.id)
		}
	}
}

// judgeStrangers looks at our latest task from a session without credentials. On stdio there is no other
// caller, and over HTTP+SSE the stream that starts a session always has the credentials.
func (s *runner) judgeStrangers() {
	if s.Transport() != spec.HTTP || len(s.tasks) == 0 {
		return
	}
	t, stranger := s.tasks[len(s.tasks)-1], s.AnotherAs(nil, harness.Unopened)
	defer stranger.Close()
	fetched := callAsStranger(stranger, "tasks/get", t.params())
	list := fetched
	if s.Declares("tasks.list") && fetched.Request.Method() == "tasks/get" {
		list = stranger.Call("tasks/list", nil, harness.Anonymously())
	}
	// That its owner still gets the task is the control.
	if traffic.Broke(fetched) || !s.poll(t) {
		return
	}
	if first := list.Result().Get("tasks").Index(0); first.Exists() {
		failForStranger(s.Conn, s.For(listPrivate), first, strangerSawTask, first.Get("taskId"))
	} else if !traffic.Broke(list) {
		s.For(listPrivate).Pass()
	}
	switch j, other := s.For(idsUnguessable), s.tasks[0].id; {
	case fetched.Result().Get("taskId").Text() != t.id:
		j.PassWith("A session without credentials does not get another's task.")
	case len(t.id) <= guessableID || (other != t.id && idDistance(other, t.id) <= guessableID):
		failForStranger(s.Conn, j, fetched, "A session without credentials can fetch any task by its id, and ids such as %q are short or follow one another.", t.id)
	case other != t.id:
		j.Pass()
	default:
		j.Untested(reports.NotSeen, "Anybody with its id can fetch a task, and one id is too few to compare.")
	}
}

// guessableID is how many characters an attacker can try out in full.
const guessableID = 4

// idDistance counts the characters between what two ids share at their start and at their end.
func idDistance(a, b string) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b))
}

// judgeMisuse sends what a client must not, where the text says what the server then owes.
func (s *runner) judgeMisuse(calls []toolcall.Call, kept []*followedTask) {
	if len(kept) > 0 {
		s.judgeIDDecides(kept[len(kept)-1])
	}
	for i, t := range s.tasks {
		if !t.call.RequiresTask() || (i > 0 && s.tasks[i-1].call.Name == t.call.Name) {
			continue
		}
		j := s.For(requiredRefused).About(t.call.Name)
		if !t.call.MayRepeat() {
			j.Untested(reports.NotAllowed, toolcall.NotRepeated)
			continue
		}
		reply := s.await(t.call.Send(s.Conn, harness.Breaking("a tool that requires a task is called as one")))
		if reply == nil {
			j.Untested(reports.Blocked, "The plain call was not answered within %s.", s.Options().Timeout)
		} else if j.Expect(reply).To(harness.BeAnError(spec.CodeMethodNotFound, spec.CodeInvalidRequest), "The tool requires a task, and was called without one.") {
			s.For(requiredCode).About(t.call.Name).Expect(reply).To(harness.BeAnError(spec.CodeMethodNotFound))
		}
		s.cancelUnwanted(reply)
	}
	s.judgeForbidden(slices.DeleteFunc(calls, func(call toolcall.Call) bool { return takesTask(call) || !call.MayRepeat() }))
}

// judgeIDDecides confirms silence by a plain poll that overtakes the probe, since a second try would run every task again.
func (s *runner) judgeIDDecides(t *followedTask) {
	const message = "tasks/get for the task %q, with metadata that names another, got %s."
	pending := s.Send("tasks/get", t.params(), harness.Meta(spec.MetaRelatedTask, harness.Object{"taskId": noSuchTask}), harness.Breaking("tasks/get has no related-task metadata"))
	if !probe.EndsInTime(s.Conn, pending) {
		if !s.poll(t) {
			return
		}
		if s.Find(func(e *transcript.Event) bool { return e.IsAnswer() && e.Request == pending.Request }) == nil {
			s.For(idDecides).Fail(pending.Request, message, t.id, "no answer within "+s.Options().Timeout.String()+", while one without it was answered")
			return
		}
	}
	reply := pending.Await()
	if found := reply.Result().Get("taskId").Text() == t.id; found || s.poll(t) {
		s.For(idDecides).That(found, reply, message, t.id, reply)
	}
}

// judgeForbidden tries a few tools that take no task, until one works without.
func (s *runner) judgeForbidden(plain []toolcall.Call) {
	const tries = 3
	readOnly := slices.DeleteFunc(slices.Clone(plain), func(call toolcall.Call) bool { return !call.ReadOnly })
	if len(readOnly) > 0 {
		plain = readOnly
	}
	for _, call := range plain[:min(tries, len(plain))] {
		if control := s.await(call.Send(s.Conn)); control == nil || !traffic.Succeeded(control) {
			continue
		}
		if reply := s.await(call.Send(s.Conn, asTask(), harness.Breaking("a task is asked only of a tool that takes one"))); reply != nil {
			s.For(forbiddenRefused).About(call.Name).Expect(reply).To(harness.BeAnError(spec.CodeMethodNotFound), "The tool takes no tasks, and was asked for one.")
			s.cancelUnwanted(reply)
		}
		return
	}
}

// cancelUnwanted stops a task that the server created where it should have refused.
func (s *runner) cancelUnwanted(reply *transcript.Reply) {
	if reply == nil {
		return
	}
	if task := reply.Result().Get("task"); task.Get("taskId").IsString() {
		s.cancelIfLive(&followedTask{id: task.Get("taskId").Text(), latest: task})
	}
}
