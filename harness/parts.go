package harness

import (
	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Part is a piece of a suite: a [*Check], a [*Scenario] or a [*Watcher].
type Part interface {
	// requirements lists those that the part brings or judges. The part's own comes first.
	requirements() []*Check
	// code returns what judges them, without its Requirements, or nil.
	code() *source
}

// Parts converts checks.
func Parts(checks ...*Check) []Part {
	parts := make([]Part, len(checks))
	for i, check := range checks {
		parts[i] = check
	}
	return parts
}

// Ref stands for the requirement with that id, so that one area can judge another's without importing it.
func Ref(id string) *Check { return &Check{ID: id, Unchecked: reference} }

// reference marks a [Ref].
const reference = "It is defined elsewhere."

// Scenario is a script that judges several requirements. Its fields are those of [Check].
type Scenario struct {
	// Name shows in the trace.
	Name string
	// Sends and NotSeen stand in where a requirement has none of its own.
	Sends, NotSeen string
	Revisions      []spec.Revision
	Transports     []spec.Transport
	Needs          string

	CallsTools, Anonymous bool
	// NeedsContract skips its requirements unless the options have a contract or a recording.
	NeedsContract bool
	// RetriesCalls says that the scenario itself repeats a call whose answer was lost. It is run alone, and only once.
	RetriesCalls bool
	// SkipIfSeen returns why the scenario does not apply, by what the watchers have put in [Common], or "". So it costs no connection
	// where it does not apply. A scenario with it runs after the others that call no tools.
	SkipIfSeen func(Viewer) string

	Start  Start
	Client *Client
	Run    func(*Conn)
	// Judges are its requirements. A verdict without For goes to the first, and --skip leaves the scenario out with that one.
	Judges []*Check
}

// Watcher is code that judges several requirements on the events of every connection. Its fields are those of [Check].
type Watcher struct {
	Name       string
	Revisions  []spec.Revision
	Transports []spec.Transport
	Watch      func(*Watch) func(*transcript.Event)
	// Judges are its requirements. A verdict without For goes to the first.
	Judges []*Check
}

// source is a scenario, a watcher or both, in the one form that the harness runs.
type source struct {
	judge.Source
	run        func(*Conn)
	start      Start
	client     *Client
	byUser     bool
	once       bool
	skipIfSeen func(Viewer) string
	notSeen    string

	needsContract bool
}

func (c *Check) requirements() []*Check    { return append([]*Check{c}, c.Judges...) }
func (s *Scenario) requirements() []*Check { return s.Judges }
func (w *Watcher) requirements() []*Check  { return w.Judges }

func (c *Check) scope() judge.Scope {
	return judge.Scope{Revisions: c.Revisions, Transports: c.Transports, Needs: c.Needs, SkipIf: c.SkipIf, CallsTools: c.CallsTools}
}

func (c *Check) code() *source {
	if c.Run == nil && c.Watch == nil {
		return nil
	}
	return &source{run: c.Run, start: c.Start, client: c.Client, byUser: c.ByUser, Source: judge.Source{
		Scope: c.scope(), Name: c.ID, Sends: c.Sends, IsOwn: true,
		IsScenario: c.Run != nil, Anonymous: c.Anonymous, NamesTools: c.NamesTools, Watch: watchFunc(c.Watch, c),
	}}
}

func (s *Scenario) code() *source {
	return &source{run: s.Run, start: s.Start, client: s.Client, skipIfSeen: s.SkipIfSeen, notSeen: s.NotSeen, needsContract: s.NeedsContract, once: s.RetriesCalls, Source: judge.Source{
		Scope: judge.Scope{Revisions: s.Revisions, Transports: s.Transports, Needs: s.Needs, CallsTools: s.CallsTools},
		Name:  s.Name, Sends: s.Sends, IsScenario: true, Anonymous: s.Anonymous,
	}}
}

func (w *Watcher) code() *source {
	return &source{Source: judge.Source{
		Scope: judge.Scope{Revisions: w.Revisions, Transports: w.Transports}, Name: w.Name, Watch: watchFunc(w.Watch, w.Judges[0]),
	}}
}

func (c *Check) requirement() *judge.Requirement {
	return &judge.Requirement{
		Scope: c.scope(), ID: c.ID, Level: c.Level, LevelAt: c.LevelAt, Sections: append([]spec.Section{c.Section}, c.Also...),
		Rule: c.Rule, Sends: c.Sends, Passes: c.Passes, Fix: c.Fix, NotSeen: c.NotSeen, Unchecked: c.Unchecked,
		JudgesExcused: c.JudgesExcused, ReviewsCalls: c.ReviewCalls != nil,
	}
}
