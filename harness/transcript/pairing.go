package transcript

import (
	"cmp"
	"slices"
	"strconv"
)

// maxAnswered is how many answered requests are remembered, to tell a second response from a stray one.
const maxAnswered = 256

// pairer works out which request a response answers. It is tolerant, so that a wrong id is one finding and not a timeout.
type pairer struct {
	open     []*Event
	answered map[string]*Event // the latest requests, by the key of their id
	latest   []*Event          // those, oldest first
	// idless is the latest frame without an id, until a later request is answered. sinceIdless holds those requests.
	idless      *Event
	sinceIdless []*Event
	// idlessAnswerKey is that of the id under which the server last answered such a frame.
	idlessAnswerKey string
	// cancelled is the id of the latest request that may lawfully go unanswered.
	cancelled Value
	// wrongIDs is set once the server has plainly got an id wrong.
	wrongIDs bool
}

func (p *pairer) sent(e *Event) {
	switch message := e.Message; {
	case e.WantsAnswer():
		p.open = append(p.open, e)
		if p.idless != nil {
			p.sinceIdless = append(p.sinceIdless, e)
		}
	case len(e.Raw) > 0 && !message.IsResult() && !message.IsError():
		p.idless, p.sinceIdless = e, nil
		if message.Method() == "notifications/cancelled" {
			p.cancelled = message.Params().Get("requestId")
		}
	}
}

// pair sets a response's Request and Pairing.
func (p *pairer) pair(response *Event, afterBreach bool) {
	id := response.Message.ID()
	key := id.Key()
	var posted *Event // the one message that the response's own HTTP exchange carried
	if x := response.HTTP; x != nil && len(x.Sent.Raw) > 0 && !x.Sent.Message.Batch.Exists() {
		posted = x.Sent
	}
	// Clients without a session share a connection, and may have the same id open.
	if posted != nil && posted.Message.ID().Key() == key && slices.Contains(p.open, posted) {
		p.settle(posted, response, Matched)
		return
	}
	if request := p.find(func(sent Value) bool { return sent.Key() == key }); request != nil {
		p.settle(request, response, Matched)
		return
	}
	switch alike, earlier := p.find(func(sent Value) bool { return isSameNumber(sent, id) }), p.answered[key]; {
	case posted != nil && slices.Contains(p.open, posted):
		p.settle(posted, response, WrongID)
	case posted != nil && !posted.WantsAnswer():
		response.Request, response.Pairing = posted, Unasked
	case alike != nil:
		p.settle(alike, response, WrongID)
	case earlier != nil && !p.wrongIDs && (p.idless == nil || (!response.Message.IsError() && key != p.idlessAnswerKey)):
		response.Request, response.Pairing = earlier, Duplicate
	case len(p.open) > 0 && (p.wrongIDs || (p.idless == nil && !afterBreach && len(p.open) == 1)):
		p.wrongIDs = true
		p.settle(cmp.Or(p.find(func(sent Value) bool { return !sent.Equal(p.cancelled) }), p.open[0]), response, WrongID)
	default:
		if response.Request, response.Pairing = p.idless, Unasked; p.idless != nil {
			p.idlessAnswerKey = key
		}
	}
}

// find returns the first open request whose id matches, or nil.
func (p *pairer) find(match func(id Value) bool) *Event {
	for _, request := range p.open {
		if match(request.Message.ID()) {
			return request
		}
	}
	return nil
}

func (p *pairer) settle(request, response *Event, how Pairing) {
	response.Request, response.Pairing = request, how
	p.open = slices.DeleteFunc(p.open, func(other *Event) bool { return other == request })
	if p.answered == nil {
		p.answered = map[string]*Event{}
	}
	p.answered[request.Message.ID().Key()], p.latest = request, append(p.latest, request)
	if oldest := p.latest[0]; len(p.latest) > maxAnswered {
		if key := oldest.Message.ID().Key(); p.answered[key] == oldest {
			delete(p.answered, key)
		}
		p.latest = slices.Delete(p.latest, 0, 1)
	}
	if slices.Contains(p.sinceIdless, request) {
		p.idless, p.sinceIdless = nil, nil
	}
}

// isSameNumber reports whether got is the id that was sent, after a change of type or a rounding.
func isSameNumber(sent, got Value) bool {
	number := func(v Value) (float64, bool) {
		parsed, err := strconv.ParseFloat(v.Text(), 64)
		return parsed + v.Float(), err == nil || v.IsNumber()
	}
	a, sentIsNumeric := number(sent)
	b, gotIsNumeric := number(got)
	return sentIsNumeric && gotIsNumeric && a == b
}
