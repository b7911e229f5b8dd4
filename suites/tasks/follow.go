package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// The pace of polling where the server suggests none, and the fastest that is followed.
const (
	usualPoll   = 500 * time.Millisecond
	fastestPoll = 20 * time.Millisecond
)

// runner runs tasks one at a time. It answers their requests itself, so that it can look at a task that is waiting.
type runner struct {
	*harness.Conn
	client   *fakeclient.Client
	answered map[*transcript.Event]bool
	tasks    []*followedTask
}

// followedTask is a task that the server runs for us.
type followedTask struct {
	call       toolcall.Call
	id         string
	asked      time.Time // its ttl began no earlier
	latest     transcript.Value
	hadRequest bool
	wantURL    bool
	// idlePolls counts the polls in a row that showed input_required since the latest answer.
	idlePolls int
}

func (t *followedTask) params() harness.Object { return harness.Object{"taskId": t.id} }

func (t *followedTask) status() string { return t.latest.Get("status").Text() }

func (t *followedTask) pollInterval() time.Duration {
	suggested := min(t.latest.Get("pollInterval").Float(), float64(time.Hour.Milliseconds()))
	return max(cmp.Or(time.Duration(max(suggested, 0))*time.Millisecond, usualPoll), fastestPoll)
}

// mayHaveExpired leaves the server a margin, since it may round its clock.
func (t *followedTask) mayHaveExpired() bool {
	ttl := t.latest.Get("ttl")
	return ttl.IsNumber() && float64((time.Since(t.asked)+time.Second).Milliseconds()) >= ttl.Float()
}

// isRelevant matches a request that is ours to answer, and the end of a pending request's exchange.
func (s *runner) isRelevant(pending *harness.Pending) func(*transcript.Event) bool {
	return func(e *transcript.Event) bool {
		if e.IsAnswer() && pending != nil {
			return e.Request == pending.Request
		}
		if pending != nil && e.Kind == transcript.BodyEnd && s.Transport() == spec.HTTP {
			return e.HTTP == pending.Request.HTTP
		}
		return e.Kind == transcript.Exit || (len(s.answered) < traffic.MaxRemembered && !s.answered[e] && s.client.Holds(e))
	}
}

func (s *runner) answer(request *transcript.Event) {
	s.answered[request] = true
	s.Respond(request, s.client.AnswerRequest(request))
}

// await waits for a reply, and grants what the server asks meanwhile.
func (s *runner) await(pending *harness.Pending) *transcript.Reply {
	s.client.Begin(nil)
	for deadline := time.Now().Add(s.Options().Timeout); time.Now().Before(deadline); {
		e := s.Await(s.isRelevant(pending), harness.UpTo(time.Until(deadline)))
		if e == nil {
			pending.Cancel()
			return nil
		}
		if !s.client.Holds(e) {
			break
		}
		s.answer(e)
	}
	return pending.Await()
}

// create calls a tool as a task. It returns nil if no task came of it.
func (s *runner) create(call toolcall.Call) *followedTask {
	j, asked := s.About(call.Name), time.Now()
	reply := s.await(call.Send(s.Conn, asTask(), harness.Meta("progressToken", fmt.Sprint("mcp-conform-task-", asked.UnixNano(), "-", len(s.tasks)))))
	if reply == nil {
		j.Untested(reports.Blocked, "No task came within %s. Allow it more time with --timeout.", s.Options().Timeout)
		return nil
	}
	task := reply.Result().Get("task")
	switch {
	case !traffic.Succeeded(reply):
		j.Untested(reports.Blocked, "The call was not accepted: it got %s. %s", reply, call.HowToSupply())
	case j.That(task.Exists(), reply, "The tool takes tasks, yet a call that asked for one got %s.", reply) && task.Get("taskId").IsString():
		t := &followedTask{call: call, id: task.Get("taskId").Text(), asked: asked, latest: task}
		s.For(startsWorking).About(call.Name).That(t.status() == "working", task.Get("status"), "The task was %s when it was first shown.", task.Get("status"))
		s.tasks = append(s.tasks, t)
		return t
	}
	return nil
}

// poll fetches the task's status, and reports whether the server still has the task.
func (s *runner) poll(t *followedTask) bool {
	reply := s.Call("tasks/get", t.params())
	s.Given(reply).To(harness.BeAnswered())
	if t.status() != "cancelled" && (reply.IsResult() || !t.mayHaveExpired()) {
		s.For(taskKept).About(t.call.Name).That(reply.IsResult(), reply, "Within the task's ttl of %s, tasks/get got %s.", t.latest.Get("ttl"), reply)
	}
	if reply.IsResult() {
		t.latest = reply.Result()
	}
	if t.idlePolls++; t.status() != "input_required" {
		t.idlePolls = 0
	}
	return reply.IsResult()
}

// follow asks for the result at once, and polls until it comes. It returns nil if the task outlasts the timeout, or is lost.
func (s *runner) follow(t *followedTask) *transcript.Reply {
	s.client.Begin(nil)
	pending, deadline := s.Send("tasks/result", t.params()), time.Now().Add(s.Options().Timeout)
	watched := pending
	for !taskHasEnded(t.latest) {
		if time.Now().After(deadline) {
			pending.Cancel()
			s.giveUp(t)
			return nil
		}
		switch e := s.Await(s.isRelevant(watched), harness.UpTo(min(t.pollInterval(), time.Until(deadline))), harness.Optional()); {
		case e == nil:
			if !s.poll(t) {
				pending.Cancel()
				return nil
			}
		case s.client.Holds(e):
			s.judgeWaiting(t, e, pending, time.Until(deadline)/2)
			s.answer(e)
			t.idlePolls = 0
		case e.Kind == transcript.BodyEnd:
			watched = nil // the server closed the stream, which is resumed once the task has ended
		default:
			return pending.Await()
		}
	}
	outcome := s.await(pending)
	if outcome == nil && t.status() != "cancelled" && s.poll(t) {
		s.For(resultRepeats).About(t.call.Name).Fail(t.latest.Get("status"), "The task is %s, yet tasks/result got no answer within %s.", t.latest.Get("status"), s.Options().Timeout)
	}
	return outcome
}

// judgeWaiting looks at a task while a request from the server is unanswered.
func (s *runner) judgeWaiting(t *followedTask, request *transcript.Event, pending *harness.Pending, timeout time.Duration) {
	tag := traffic.RelatedTask(request.Message.Params())
	isOthers := slices.ContainsFunc(s.tasks, func(other *followedTask) bool { return other.id != t.id && other.id == tag.Text() })
	if isOthers || !s.poll(t) {
		return
	}
	if t.status() == "working" {
		s.Await(func(e *transcript.Event) bool { return e.Request == pending.Request }, harness.UpTo(min(t.pollInterval(), timeout)), harness.Optional())
		s.poll(t)
	}
	isTagged, isWaiting := tag.Text() == t.id, t.status() == "input_required"
	if isTagged || isWaiting {
		t.hadRequest, t.wantURL = true, t.wantURL || fakeclient.RequestsIn(request)[0].Mode() == "url"
		s.For(inputTagged).About(t.call.Name).That(isTagged, tag, "The task %q waits on %s, whose related-task metadata names %s.", t.id, request.Method(), tag)
	}
	if !isTagged && !isWaiting {
		for _, check := range []*harness.Check{inputTagged, inputShown} {
			s.For(check).About(t.call.Name).Untested(reports.NotSeen,
				"The server sent %s without related-task metadata while the task was %s. If the task waited for it, both are wrong.", request.Method(), t.latest.Get("status"))
		}
	}
	if isTagged && !taskHasEnded(t.latest) {
		s.For(inputShown).About(t.call.Name).That(isWaiting, t.latest.Get("status"), "The task waits for an answer to %s, yet its status is %s.", request.Method(), t.latest.Get("status"))
	}
}

func (s *runner) giveUp(t *followedTask) {
	// One poll may come too soon after the answer.
	if t.hadRequest && !t.wantURL && t.idlePolls > 1 {
		s.For(inputLeft).About(t.call.Name).Fail(t.latest.Get("status"), "The task still shows input_required, although all that it asked was answered.")
	}
	for _, check := range []*harness.Check{resultBlocks, resultRepeats, resultTagged} {
		s.For(check).About(t.call.Name).Untested(reports.Blocked, "The task did not end within %s. Allow it more time with --timeout.", s.Options().Timeout)
	}
}
