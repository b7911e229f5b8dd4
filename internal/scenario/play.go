package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/variables"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// streamGrace is how long the head of the GET stream may take. Some servers hold it back until the first event.
const streamGrace = 300 * time.Millisecond

// player plays a script once. Its methods return false once the scenario has its verdict.
type player struct {
	*harness.Conn
	script *script
	values variables.Values
	phase  phase

	usedIDs map[string]bool
	tools   *harness.Listing
	// since is the first thing sent by the latest group that sent anything.
	since *transcript.Event
	// loose holds the frames sent that an answer without an id may be meant for.
	loose map[*transcript.Event]*step
	// taken holds the server's messages that a step has dealt with.
	taken map[*transcript.Event]bool
	// quiet holds the steps that passed by getting no answer, which may yet come.
	quiet    []*exchange
	unfenced bool
}

// phase is how far the connection has come.
type phase int

const (
	unopened phase = iota
	greeted        // initialize has its result
	ready
	closed
)

func (s *script) play(c *harness.Conn) {
	p := &player{
		Conn: c, script: s, values: variables.Values{revisionVariable: string(c.Revision())},
		usedIDs: map[string]bool{}, loose: map[*transcript.Event]*step{}, taken: map[*transcript.Event]bool{},
	}
	for name, value := range s.environment {
		p.values[name] = value
		c.Conceal(value)
	}
	// Half a script may leave behind what the other half would have removed.
	for _, st := range s.steps() {
		if name, _ := st.params["name"].(string); variables.In(name+st.raw) == nil && !p.mayCall(st) {
			return
		}
	}
	if !p.open() {
		return
	}
	for _, g := range s.groups {
		if !p.playGroup(g) {
			return
		}
	}
	if p.confirmSilences() {
		p.Pass()
	}
}

func (p *player) open() bool {
	s := p.script
	if client := p.holdingClient(); client != nil {
		p.Conn = p.AnotherAs(client, harness.Unopened)
	}
	switch stateless := p.Revision().IsStateless(); {
	case s.skipsHandshake && !stateless:
		return true
	case s.skipsHandshake:
	case stateless || (s.version == "" && s.headers == nil):
		p.Ready()
	default:
		reply := p.Initialize(append(p.everyday(), harness.Param("protocolVersion", p.greeting()["protocolVersion"]))...)
		if !reply.IsResult() {
			return p.differs(&step{at: s.at, kind: requestStep, method: initialize}, outcomeOf(reply).isNot("a result"))
		}
		if agreed := reply.Result().Get("protocolVersion"); s.version != "" && agreed.Text() != s.version {
			p.Skip("The scenario is for the version %s, and the server offers %s.", s.version, agreed)
			return false
		}
		p.greet()
		p.Initialized(p.everyday()...)
		p.Probe(p.everyday()...)
	}
	p.phase = ready
	return true
}

// greet notes a result for initialize, and opens the stream on which the server may speak first.
func (p *player) greet() {
	p.phase = greeted
	if p.Transport() == spec.HTTP && p.script.client() != nil {
		stream := p.HTTP(http.MethodGet, p.everyday()...).Request.HTTP
		p.Await(func(e *transcript.Event) bool { return e.HTTP == stream && e.Kind != transcript.Sent }, harness.UpTo(streamGrace))
	}
}

func (p *player) playGroup(g group) bool {
	if g[0].repeats.times > 1 {
		return p.playRepeatedly(g[0])
	}
	var (
		open    []*exchange
		answers []*step // left for the replies, which is where a stateless server asks
	)
	for _, st := range g {
		goesOn := true
		switch {
		case st.sends():
			open = append(open, p.send(st))
			p.since = open[0].sent()
		case st.kind == answerStep && p.Revision().IsStateless():
			answers = append(answers, st)
		case st.kind == answerStep:
			goesOn = p.answer(st, open)
		case st.kind == awaitStep:
			goesOn = p.await(st)
		default:
			goesOn = p.close(st)
		}
		if !goesOn {
			return false
		}
	}
	cancels := slices.ContainsFunc(g, func(st *step) bool { return st.method == cancelled })
	due := slices.DeleteFunc(slices.Clone(open), func(x *exchange) bool {
		return x.step.kind == requestStep && x.step.expect == nil && x.step.saves == nil && (cancels || x.step.method == listen)
	})
	for _, x := range due {
		if !p.supplyInput(x, &answers) {
			return false
		}
	}
	if len(answers) > 0 {
		return p.notAsked(answers[0], open)
	}
	return !slices.ContainsFunc(due, func(x *exchange) bool { return !p.settle(x) })
}

// judge holds an outcome against its step, and saves what the step asks for.
func (p *player) judge(st *step, o outcome) bool {
	if o.status/100 == 2 && o.message.Exists() && st.expect.sometimes((*expectation).hasStatus) {
		o.said = fmt.Sprintf("HTTP %d with %s", o.status, o.said)
	}
	if found := st.expect.mismatch(o, p.values); found != nil {
		if p.refusesVersion(st, o) {
			p.Skip("The scenario is for the version %s, which the server does not support.", p.script.version)
			return false
		}
		return p.differs(st, found)
	}
	for _, s := range st.saves {
		value, found := s.from.parts.In(o.message.Data())
		if !found {
			return p.differs(st, o.isNot(fmt.Sprintf("a value at %s to save as %s", s.from.written, s.variable)))
		}
		p.values[s.variable] = value
	}
	return true
}

// refusesVersion reports whether the server turned down the scenario's own version, where the step is about something else.
func (p *player) refusesVersion(st *step, o outcome) bool {
	return p.script.version != "" && o.message.Err().Get("code").Float() == spec.CodeUnsupportedVersion && !st.expect.sometimes((*expectation).wantsRefusal)
}

func (p *player) differs(st *step, m *mismatch) bool {
	if m.unjudged != nil {
		p.Untested(reports.OverLimit, "At %s, %s: the answer %v.", st.at, st, m.unjudged)
	} else {
		p.Fail(m.at, "At %s, %s: expected %s, but got %s.", st.at, st, m.expected, m.got)
	}
	return false
}

func (p *player) close(st *step) bool {
	o := outcome{said: "nothing"}
	switch {
	case p.Transport() == spec.Stdio:
		p.CloseInput()
		if st.expect.sometimes(func(e *expectation) bool { return e.exits }) {
			o.exited = p.Await(func(e *transcript.Event) bool { return e.Kind == transcript.Exit }, harness.UpTo(p.patience(st))) != nil
			o.said = fmt.Sprintf("no exit within %s of the end of its input", p.patience(st))
		}
	case p.SessionID() != "":
		o = outcomeOf(p.HTTP(http.MethodDelete, p.options(st, "")...).Await())
		if st.expect == nil && o.status == http.StatusMethodNotAllowed && p.script.sendsAfterClose() {
			p.Skip("The server does not let a client end its session.")
			return false
		}
	case st.expect != nil || p.script.sendsAfterClose():
		p.Skip("The server has no session to end.")
		return false
	default:
		p.Close()
	}
	p.phase = closed
	return p.judge(st, o)
}

func (p *player) patience(st *step) time.Duration {
	if st.within > 0 {
		return st.within
	}
	return p.Options().Timeout
}
