package scenario

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
)

const (
	maxRepeats   = 1000
	defaultPause = 500 * time.Millisecond
)

// repetition sends a request again until its expectation holds. The zero value sends it once.
type repetition struct {
	times int
	pause time.Duration
}

func (r *reader) repetition(n *node, st *step) repetition {
	times, every := n.get("repeat"), n.get("every")
	if times == nil {
		if every != nil {
			r.fail(every.keyAt, "every is the pause between the tries of a step: add repeat, with the most tries to make")
		}
		return repetition{}
	}
	wanted := fmt.Sprintf("the most tries to make, from 1 to %d", maxRepeats)
	repeats := repetition{r.integer(times, wanted), cmp.Or(r.duration(every), defaultPause)}
	switch {
	case repeats.times < 1 || repeats.times > maxRepeats:
		r.wrong(times, wanted)
	case st.expect == nil || st.expect.allowsSilence():
		r.fail(times.keyAt, "a step with repeat needs an expect that an answer meets")
	case st.id != nil:
		r.fail(times.keyAt, "a step with repeat cannot have an id, since each try needs its own")
	}
	return repeats
}

// checkAlone refuses a repeated step that others would have to wait for.
func (r *reader) checkAlone(g group) {
	for _, st := range g {
		if st.repeats.times > 0 && len(g) > 1 {
			r.fail(st.at, "a step with repeat stands alone: it cannot be part of together, or be followed by an answer")
		}
	}
}

// playRepeatedly stops early only where no answer comes, since a further try would wait as long again.
func (p *player) playRepeatedly(st *step) bool {
	for try := 1; ; try++ {
		x := p.send(st)
		p.since = x.sent()
		reply := x.pending[0].Await()
		found := st.expect.mismatch(outcomeOf(reply), p.values)
		switch {
		case found == nil, reply.IsLost(), p.refusesVersion(st, outcomeOf(reply)):
			return p.judgeReply(st, reply)
		case try == st.repeats.times:
			found.got += fmt.Sprintf(" on the last of %d tries", try)
			return p.differs(st, found)
		}
		p.Await(nil, harness.UpTo(st.repeats.pause), harness.Optional())
	}
}
