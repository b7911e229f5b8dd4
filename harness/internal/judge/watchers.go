package judge

import (
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Watchers are the watchers of one connection.
type Watchers struct {
	// Tally takes their verdicts. It may be replaced between two events.
	Tally *Tally
	// Handshake is that of the connection, or nil.
	Handshake *transcript.Handshake
	Plan      *Plan
	// Partial is set where the connection holds only some of what its client has sent.
	Partial bool
	// Review, if set, may change a verdict on an event, and reports whether it counts.
	Review func(*Requirement, *Verdict, *transcript.Event) bool

	observers []func(*transcript.Event)
	current   *transcript.Event
}

// Watch returns watchers for a new connection.
func (p *Plan) Watch(t *Tally) *Watchers {
	w := &Watchers{Tally: t, Plan: p}
	for _, source := range p.watchers {
		w.observers = append(w.observers, source.Watch(w))
	}
	return w
}

// Replay judges the events of a connection that has ended.
func (p *Plan) Replay(events []*transcript.Event) {
	w := p.Watch(p.NewTally())
	for _, event := range events {
		w.Observe(event)
	}
	p.Add(w.Tally)
}

// Observe shows the connection's next event to each watcher.
func (w *Watchers) Observe(event *transcript.Event) {
	if w.Handshake == nil && !event.Revision.IsStateless() {
		w.Handshake = transcript.HandshakeIn(event)
	}
	w.Tally.noteSubjects(event)
	w.current = event
	for i := range w.observers {
		w.show(i)
	}
	w.current = nil
}

func (w *Watchers) show(i int) {
	defer func() {
		if fault := recover(); fault != nil {
			v := Broken(fault)
			v.At = w.current
			w.Tally.Add(w.Plan.watchers[i].Requirements[0], v)
		}
	}()
	w.observers[i](w.current)
}

// Give takes a watcher's verdict on the event that it is being shown. One on an excused event is dropped.
func (w *Watchers) Give(id string, v Verdict) {
	r, event := w.Plan.ledger.byID[id], w.current
	if r != nil && event != nil && (!event.Excused || r.JudgesExcused) && w.Plan.countsIn(r, event.Revision) && (w.Review == nil || w.Review(r, &v, event)) {
		w.Tally.Add(r, v)
	}
}

// countsIn reports whether a verdict counts that was reached in a revision. A version probe may meet another one than
// is being judged, where the rule is weaker or absent. None of those counts where the user chose the revisions.
func (p *Plan) countsIn(r *Requirement, revision spec.Revision) bool {
	judged := p.Server.Revision
	chosen := p.RevisionsChosen && !p.Server.NoSession
	return revision == judged || (!chosen && r.ExistsIn(revision) && r.LevelIn(revision).AtLeast(r.LevelIn(judged)))
}
