package harness

import (
	"fmt"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Watch is a watcher's view of one connection. Its verdicts on excused events are dropped.
type Watch struct {
	Judge
	view
}

type watcher struct {
	check *Check
	see   func(*transcript.Event)
}

// watchScope files a watcher's verdicts with the scenario that has the session.
type watchScope struct {
	session *session
	run     *run
}

func (w watchScope) deliver(check *Check, v verdict) {
	event, judged := w.session.current, w.run.server.Revision
	if event == nil || (event.Excused && !check.JudgesExcused) {
		return
	}
	if event.Revision == judged || w.run.answersFor(check, event.Revision) {
		w.session.attempt.tally.add(check, v)
	}
}

// answersFor reports whether a verdict counts that a version probe met in another revision, where the rule may be weaker or absent.
// None does where the user chose the revisions.
func (r *run) answersFor(check *Check, other spec.Revision) bool {
	options := r.engine.options
	chosen := (options.AllRevisions || len(options.Revisions) > 0) && !r.server.ungreeted
	return !chosen && r.ledger.inRevision(check, other) && check.levelAt(other).AtLeast(check.levelAt(r.server.Revision))
}

func (r *run) newWatchers(s *session) []watcher {
	watchers := make([]watcher, len(r.watching))
	for i, check := range r.watching {
		watchers[i] = watcher{check, check.Watch(&Watch{Judge{check: check, scope: watchScope{s, r}}, view{r.server, s}})}
	}
	return watchers
}

// watch shows an event to each watcher. The lock is held.
func (s *session) watch(event *transcript.Event) {
	if event.Kind == transcript.Received && s.engine.ctx.Err() != nil {
		s.unwatched = true // judging what is still in the pipe could hold up the end
	}
	if s.unwatched {
		return
	}
	if s.attempt.run != nil {
		s.attempt.tally.see(event)
	}
	s.current = event
	for _, w := range s.watchers {
		s.show(w, event)
	}
	s.current = nil
}

func (s *session) show(w watcher, event *transcript.Event) {
	defer func() {
		if fault := recover(); fault != nil {
			s.attempt.tally.add(w.check, verdict{status: reports.Error, at: event, message: fmt.Sprint("The check broke: ", fault)})
		}
	}()
	w.see(event)
}
