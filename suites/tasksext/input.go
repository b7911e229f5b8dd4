package tasksext

import (
	"maps"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

// dialog answers what one task asks.
type dialog struct {
	*runner
	call  toolcall.Call
	task  *taskrun.Task
	asked map[string]*question // by key
}

// question is a request that has been answered.
type question struct {
	request transcript.Value
	// goneAt is the lastUpdatedAt of the first poll that no longer had the request, or absent.
	goneAt transcript.Value
}

// attend takes each poll of the live task, and reports whether there is a point in polling on.
func (d *dialog) attend() bool {
	if len(d.asked) == 0 && d.task.Status() == taskrun.InputRequired && !d.judgeListed() {
		return false
	}
	state := d.task.State()
	for key, q := range d.asked {
		if !state.Get("inputRequests", key).Exists() && !q.goneAt.Exists() {
			q.goneAt = state.Get("lastUpdatedAt")
		}
	}
	var fresh []fakeclient.Request
	for _, request := range fakeclient.RequestsIn(d.task.Latest.Answer) {
		if earlier := d.asked[request.Key]; earlier == nil {
			fresh = append(fresh, request)
		} else if !d.judgeKey(request, earlier) {
			return false
		}
	}
	return len(fresh) == 0 || d.answer(fresh)
}

// judgeListed polls again before the first answer, and reports whether the requests are there to answer.
func (d *dialog) judgeListed() bool {
	j := d.For(inputListed).About(d.call.Name)
	for _, poll := range []*transcript.Reply{d.task.Latest, d.task.Poll()} {
		switch requests := poll.Result().Get("inputRequests"); {
		case taskrun.StatusOf(poll.Result()) != taskrun.InputRequired:
			return true
		case !requests.IsObject(): // which the watcher reports
			return false
		case requests.Len() == 0:
			j.Fail(requests, "A task of the tool %q needs input, and has had none, but a poll shows no request.", d.call.Name)
			return false
		}
	}
	if j.Pass(); d.call.MayRepeat() {
		d.probeStrayAnswer(d.call, d.task)
	}
	return true
}

// judgeKey takes a request under a key that has been answered. The same one may linger, or come from a replica that lags.
func (d *dialog) judgeKey(request fakeclient.Request, earlier *question) bool {
	j, updatedAt := d.For(inputKeysUnique).About(d.call.Name), d.task.State().Get("lastUpdatedAt")
	switch {
	case !isSameRequest(request.Message, earlier.request):
		j.Fail(request.Message, "A task of the tool %q used the key %q for two different requests.", d.call.Name, request.Key)
	case earlier.goneAt.Exists() && isLater(updatedAt, earlier.goneAt):
		j.Fail(request.Message, "A task of the tool %q asked again under the key %q, which had been answered.", d.call.Name, request.Key)
	default:
		return true
	}
	return false
}

// isSameRequest leaves out _meta, which may hold a new trace with each poll.
func isSameRequest(a, b transcript.Value) bool {
	params := func(request transcript.Value) map[string]transcript.Value {
		members := maps.Collect(request.Get("params").Members())
		delete(members, "_meta")
		return members
	}
	return a.Get("method").Equal(b.Get("method")) && maps.EqualFunc(params(a), params(b), transcript.Value.Equal)
}

func isLater(a, b transcript.Value) bool {
	later, errA := time.Parse(time.RFC3339Nano, a.Text())
	earlier, errB := time.Parse(time.RFC3339Nano, b.Text())
	return errA == nil && errB == nil && later.After(earlier)
}

// answer reports whether the server took the answers.
func (d *dialog) answer(requests []fakeclient.Request) bool {
	answers, complete := d.client.AnswerAll(requests)
	if !complete || len(d.asked) >= fakeclient.MaxRequests {
		return false
	}
	for _, request := range requests {
		d.asked[request.Key] = &question{request: request.Message}
	}
	reply, j := d.task.Send(taskrun.Update, harness.Object{"inputResponses": answers}), d.For(updateAcknowledged)
	d.Given(reply).To(harness.BeAnswered())
	switch {
	case reply.IsResult():
		judgeEmpty(j, reply)
	case reply.Code() == spec.CodeMethodNotFound:
		j.Fail(reply, "A task of the tool %q asks for input, but tasks/update got %s.", d.call.Name, reply)
	default:
		j.About(d.call.Name).Untested(reports.Blocked, "The made-up answers got %s.", reply)
	}
	return reply.IsResult()
}

// probeStrayAnswer breaks a client's rule, but the text states the server's duty for that very case.
func (r *runner) probeStrayAnswer(call toolcall.Call, task *taskrun.Task) {
	reply := task.Send(taskrun.Update, harness.Object{"inputResponses": harness.Object{probe.MadeUpName: harness.Object{"action": "decline"}}})
	r.Given(reply).To(harness.BeAnswered())
	switch j := r.For(strayIgnored).About(call.Name); {
	case reply.IsResult():
		j.Pass()
	case reply.Code() == spec.CodeMethodNotFound: // a server whose tasks never ask needs no such method
	case task.Poll().IsResult() && !task.Status().HasEnded():
		j.Fail(reply, "An answer under a key that the task never used got %s.", reply)
	}
}
