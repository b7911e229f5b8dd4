package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// headStart is how long a request or raw frame that should get no answer is watched after the fence, which a server may serve first.
const headStart = 200 * time.Millisecond

// settle waits for what comes of something sent, and judges it.
func (p *player) settle(x *exchange) bool {
	st := x.step
	switch {
	case st.expect.allowsSilence():
		return p.settleSilence(x)
	case st.kind == requestStep, p.Transport() == spec.HTTP:
		return p.judgeReply(st, x.pending[0].Await())
	case st.expect == nil && st.saves == nil:
		if st.kind == rawStep && p.phase != unopened {
			p.delivery(x)
			p.fence() // so that its answer, if any, is not taken for the next step's
		}
		return true
	case p.delivery(x) != nil:
		if o := outcomeOf(p.delivery(x)); o.status/100 != 2 || st.expect != nil && st.expect.mismatch(o, p.values) == nil {
			return p.judge(st, o)
		}
	}
	// On one channel, an answer to these may carry any id or none.
	p.Await(p.endOf(x), harness.UpTo(p.patience(st)))
	return p.judge(st, p.soFar(x))
}

// delivery waits for the HTTP status of a frame that is no request. It returns nil for any other, and on stdio.
func (p *player) delivery(x *exchange) *transcript.Reply {
	if p.Transport() == spec.Stdio || x.sent().Message.ID().Exists() {
		return nil
	}
	return x.pending[0].Await()
}

func (p *player) judgeReply(st *step, reply *transcript.Reply) bool {
	o := outcomeOf(reply)
	if st.expect == nil && st.kind == requestStep && o.lost {
		return p.differs(st, o.isNot("an answer"))
	}
	if reply.Request.Message.Method() == initialize && reply.IsResult() && p.phase == unopened {
		p.greet()
	}
	return p.judge(st, o)
}

// endOf returns a test, for events in their order, of whether nothing more is to be waited for.
func (p *player) endOf(x *exchange) func(*transcript.Event) bool {
	answers := p.answerTo(x)
	return func(e *transcript.Event) bool {
		if e.HTTP == nil || e.HTTP != x.sent().HTTP || e.Kind != transcript.BodyEnd {
			return answers(e)
		}
		return p.Transport() == spec.HTTP || e.HTTP.Status/100 != 2
	}
}

// answerTo returns a test, for events in their order, of whether one is a response to the exchange.
func (p *player) answerTo(x *exchange) func(*transcript.Event) bool {
	latest := false // x is the last frame that a response without an id could be meant for
	owed := 0       // raw frames whose refusal nobody waited for, and which may still come
	return func(e *transcript.Event) bool {
		if st := p.loose[e]; st != nil {
			if latest = e == x.sent(); st.kind == rawStep && st.expect == nil && x.step.kind == notifyStep {
				owed++
			}
		}
		switch {
		case e.Kind != transcript.Received || !e.Message.IsResponse():
			return false
		case e.IsAnswer():
			return slices.ContainsFunc(x.pending, func(sent *harness.Pending) bool { return sent.Request == e.Request })
		case p.Transport() == spec.HTTP || (e.HTTP != nil && e.SSE == nil):
			return e.HTTP == x.sent().HTTP
		case owed > 0:
			owed--
			return false
		}
		return latest && e.Pairing == transcript.Unasked
	}
}

// soFar is what has come of an exchange, without waiting.
func (p *player) soFar(x *exchange) outcome {
	o, answers := outcome{said: "no answer", at: x.sent()}, p.answerTo(x)
	for _, e := range p.Events() {
		switch own := e.HTTP != nil && e.HTTP == x.sent().HTTP; {
		case answers(e):
			o = outcomeOf(&transcript.Reply{Message: e.Message, Request: x.sent(), Answer: e, Status: o.status})
			if e.Message.IsResult() && e.Method() == initialize && p.phase == unopened {
				p.greet()
			}
			return o
		case own && e.Kind == transcript.Status:
			o.status, o.said, o.at = e.HTTP.Status, fmt.Sprint("HTTP ", e.HTTP.Status), e
		case e.Kind == transcript.Exit && !e.ByClient && p.phase != closed:
			o.said = "no answer: " + e.Note
		}
	}
	return o
}

// fence shows that the server has read what was sent before.
func (p *player) fence() *transcript.Reply {
	options := p.everyday()
	if p.phase != ready {
		options = append(options, harness.Breaking("it sends a request outside an open session"))
	}
	p.unfenced = false
	return p.Probe(options...)
}

// settleSilence judges a step that may get no answer, by what has come once a later request is answered.
func (p *player) settleSilence(x *exchange) bool {
	st := x.step
	if reply := p.delivery(x); reply != nil && reply.IsLost() {
		return p.differs(st, outcomeOf(reply).isNot("an HTTP status"))
	}
	// Until initialize, a server may ignore the fence as well.
	if p.unfenced = p.phase == unopened; !p.unfenced && !p.isAlive(st, p.fence()) {
		return false
	}
	if st.kind != notifyStep || st.within > 0 || p.unfenced {
		p.Await(p.endOf(x), harness.UpTo(cmp.Or(st.within, headStart)))
	}
	p.quiet = append(p.quiet, x)
	return p.judge(st, p.soFar(x))
}

func (p *player) isAlive(st *step, fence *transcript.Reply) bool {
	return !fence.IsLost() || p.differs(st, outcomeOf(fence).isNot("the server to answer the next request"))
}

// confirmSilences closes the connection, and looks for answers that came late.
func (p *player) confirmSilences() bool {
	if len(p.quiet) == 0 {
		return true
	}
	if last := p.quiet[len(p.quiet)-1].step; p.unfenced && p.phase == unopened && !p.isAlive(last, p.Initialize(p.everyday()...)) {
		return false
	}
	p.Close()
	return !slices.ContainsFunc(p.quiet, func(x *exchange) bool {
		o := p.soFar(x)
		return o.message.Exists() && !p.judge(x.step, o)
	})
}
