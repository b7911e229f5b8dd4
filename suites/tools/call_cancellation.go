package tools

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

const cancellationProbe = "The first allowed call that reports progress and goes on working is cancelled and made again, which shows how long it would have run."

const noProgress = "No allowed tool reported progress for long enough to be cancelled."

func cancellationUnseenOverHTTP(server *transcript.Server) string {
	if server.Transport == spec.HTTP && server.Revision.IsStateless() {
		return "Over HTTP this revision cancels by closing the stream, after which nothing can be seen."
	}
	return ""
}

var cancellationNoResponse = &harness.Check{
	ID: "cancellation/no-response",
	// At 2026-07-28 the stdio page forbids it outright, but defers to the page on cancellation, which only recommends.
	Level:      spec.Should,
	SkipIf:     cancellationUnseenOverHTTP,
	CallsTools: true,
	Section:    section.Cancellation,
	Also:       []spec.Section{section.CancellationStateless, "basic/transports/stdio#cancellation"},
	Rule:       "A request that was stopped by a cancellation gets no response.",
	Sends:      cancellationProbe,
	Passes:     "No response. A successful one is no failure, since the work may have finished or been past stopping.",
	Fix:        "When a cancellation stops a handler, drop its response, the error included.",
	NotSeen:    noProgress,
}

var cancellationStopsWork = &harness.Check{
	ID: "cancellation/stops-work",
	// A server may ignore the cancellation of work that cannot be stopped, and a client cannot tell which that is.
	Level:      spec.Advice,
	SkipIf:     cancellationUnseenOverHTTP,
	CallsTools: true,
	Section:    section.Cancellation,
	Also:       []spec.Section{section.CancellationStateless, "basic/transports/stdio#cancellation"},
	Rule:       "Work on a cancelled request stops, unless it cannot be stopped.",
	Sends:      cancellationProbe,
	Passes:     "Its progress has stopped by the time that the second call reports some.",
	Fix:        "Pass the request's context or abort signal into the tool, and check it between steps.",
	NotSeen:    noProgress,
}

// cancellationRace is also judged on a tool at work.
var cancellationRace = harness.Ref("cancellation/race-harmless")

// longEnoughToCancel is how long a call has to go on. A quicker one would end as the cancellation comes, and the verdict would hang on that race.
const longEnoughToCancel = 80 * time.Millisecond

// cancelAndRepeat cancels a call that is at work, and returns the outcome of making it again.
// If the process then ends, the same two calls on a new one, with no cancellation, show whether that was the cause.
func (t *caller) cancelAndRepeat(first *callOutcome) *callOutcome {
	first.pending.Cancel()
	second := t.start(first.Call)
	t.follow(second, false)
	if second.reply == nil || !second.reply.IsLost() || t.Transport() != spec.Stdio || t.CallsLeft(first.Name) < 2 {
		return second
	}
	t.Excuse(second.reply)
	t.abandon()
	third, fourth := t.start(first.Call), t.start(first.Call)
	t.follow(third, false)
	t.follow(fourth, false)
	switch {
	case third.reply == nil || third.reply.Answer == nil:
		if fourth.reply != nil {
			t.Excuse(fourth.reply) // one loss is enough to report
		}
		return third
	case fourth.reply != nil && fourth.reply.Answer != nil:
		t.For(cancellationRace).About(first.Name).Fail(second.reply, "After a call of %q was cancelled, the next request got %s. Two calls that are left to run are answered.", first.Name, second.reply)
	}
	return fourth
}

// cancelAtProgress judges the cancellation of a call that has reported progress, unless that ends soon. It returns the outcome that counts.
// The second call is both the control and the clock: by its end, the first would have ended too.
func (t *caller) cancelAtProgress(first *callOutcome) *callOutcome {
	if t.Await(nil, harness.During(first.pending), harness.UpTo(longEnoughToCancel)); first.pending.IsDone() {
		t.follow(first, false)
		return first
	}
	t.cancellations--
	second := t.cancelAndRepeat(first)
	events := t.Events()
	if !slices.Contains(events, first.pending.Request) || len(second.progress) == 0 {
		return second
	}
	answered := slices.IndexFunc(events, func(e *transcript.Event) bool { return e.IsAnswer() && e.Request == first.pending.Request })
	late := slices.DeleteFunc(slices.Clone(events[slices.Index(events, second.progress[0])+1:]), func(e *transcript.Event) bool { return !first.isProgress(e) })
	noResponse, stopsWork := t.For(cancellationNoResponse).About(first.Name), t.For(cancellationStopsWork).About(first.Name)
	switch {
	case len(late) >= 2:
		stopsWork.Fail(late[len(late)-1], "The tool %q went on reporting progress after it was cancelled.", first.Name)
		noResponse.Untested(reports.NotSeen, "The cancellation did not stop the tool.")
	case !second.succeeded():
		return second
	case answered < 0:
		noResponse.Pass()
		stopsWork.Pass()
	case events[answered].Message.IsError() || events[answered].Message.Result().Get("isError").IsTrue():
		noResponse.Fail(events[answered], "The cancelled call of %q was answered with an error, while the same call succeeds when it is left to run.", first.Name)
		stopsWork.Pass()
	default:
		for _, about := range []harness.Judge{noResponse, stopsWork} {
			about.Untested(reports.NotSeen, "The cancelled call still got its result, which is lawful if the work had finished or could not be stopped.")
		}
		return second
	}
	t.cancellations = 0
	return second
}
