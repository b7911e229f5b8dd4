package harness

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/methods"
)

// pairing works out which request a response answers. It is tolerant, so that a wrong id is one
// finding and not a timeout.
type pairing struct {
	open     []*Pending
	answered map[string]*transcript.Event // requests, by the key of their id
	// loose is the latest frame without an id, until a later request is answered.
	loose *transcript.Event
	// afterLoose holds the requests sent since.
	afterLoose []*Pending
	// sloppy is set once the server has plainly got an id wrong.
	sloppy bool
	// cancelled is the id of the latest request that may lawfully go unanswered.
	cancelled transcript.Value
	// unaskedKey is that of the id under which the server last answered a frame without one.
	unaskedKey string
}

func (pr *pairing) sent(p *Pending) {
	if p.wantsAnswer {
		pr.open = append(pr.open, p)
		if pr.loose != nil {
			pr.afterLoose = append(pr.afterLoose, p)
		}
	} else if message := p.Request.Message; len(p.Request.Raw) > 0 && !message.IsResult() && !message.IsError() {
		pr.loose, pr.afterLoose = p.Request, nil
		if message.Method() == "notifications/cancelled" {
			pr.cancelled = message.Params().Get("requestId")
		}
	}
}

// pair sets the response's Request and Pairing. carried is what the response's own HTTP exchange carried, if that is known.
func (pr *pairing) pair(response *transcript.Event, carried *Pending, excused bool) {
	id := response.Message.ID()
	key := id.Key()
	if p := pr.find(func(p *Pending) bool { return p.Request.Message.ID().Key() == key }); p != nil {
		pr.settle(p, response, transcript.Matched)
		return
	}
	if carried != nil && slices.Contains(pr.open, carried) {
		pr.settle(carried, response, transcript.WrongID)
		return
	}
	if carried != nil && !carried.wantsAnswer && len(carried.Request.Raw) > 0 {
		response.Request, response.Pairing = carried.Request, transcript.Unasked
		return
	}
	if p := pr.find(func(p *Pending) bool { return resembles(p.Request.Message.ID(), id) }); p != nil {
		pr.settle(p, response, transcript.WrongID)
		return
	}
	switch request := pr.answered[key]; {
	case request != nil && !pr.sloppy && (pr.loose == nil || (!response.Message.IsError() && key != pr.unaskedKey)):
		response.Request, response.Pairing = request, transcript.Duplicate
	case len(pr.open) > 0 && (pr.sloppy || (pr.loose == nil && !excused && len(pr.open) == 1)):
		pr.sloppy = true
		awaited := pr.find(func(p *Pending) bool { return !p.Request.Message.ID().Equal(pr.cancelled) })
		pr.settle(cmp.Or(awaited, pr.open[0]), response, transcript.WrongID)
	default:
		response.Request, response.Pairing = pr.loose, transcript.Unasked
		if pr.loose != nil {
			pr.unaskedKey = key
		}
	}
}

func (pr *pairing) find(match func(*Pending) bool) *Pending {
	if i := slices.IndexFunc(pr.open, match); i >= 0 {
		return pr.open[i]
	}
	return nil
}

func (pr *pairing) settle(p *Pending, response *transcript.Event, how transcript.Pairing) {
	response.Request, response.Pairing = p.Request, how
	p.answer = response
	pr.open = slices.DeleteFunc(pr.open, func(other *Pending) bool { return other == p })
	if pr.answered == nil {
		pr.answered = map[string]*transcript.Event{}
	}
	pr.answered[p.Request.Message.ID().Key()] = p.Request
	if slices.Contains(pr.afterLoose, p) {
		pr.loose, pr.afterLoose = nil, nil
	}
}

// lastingBefore returns the latest open request ahead of p that may keep a server busy, or nil.
func (pr *pairing) lastingBefore(p *Pending) *Pending {
	for _, earlier := range slices.Backward(pr.open[:max(slices.Index(pr.open, p), 0)]) {
		if methods.MayTakeLong(earlier.Request.Method()) {
			return earlier
		}
	}
	return nil
}

// resembles reports whether got is the id that was sent, after a change of type or a rounding.
func resembles(sent, got transcript.Value) bool {
	number := func(v transcript.Value) (float64, bool) {
		parsed, err := strconv.ParseFloat(v.Text(), 64)
		return parsed + v.Float(), err == nil || v.IsNumber()
	}
	a, sentIsNumeric := number(sent)
	b, gotIsNumeric := number(got)
	return sentIsNumeric && gotIsNumeric && a == b
}
