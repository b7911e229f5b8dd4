package scenario

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// maxRounds bounds how often a stateless server may ask for input within one request.
const maxRounds = 20

// await waits for a notification that meets the step's expectation.
func (p *player) await(st *step) bool {
	var nearest *mismatch
	// One from before the latest thing sent was not caused by it.
	recent := !slices.Contains(p.Events(), p.since)
	event := p.Await(func(e *transcript.Event) bool {
		recent = recent || e == p.since
		if !recent || p.taken[e] || e.Kind != transcript.Received || !e.Message.IsNotification() || e.Message.Method() != st.method {
			return false
		}
		nearest = st.expect.mismatch(heard(e.Message), p.values)
		return nearest == nil
	}, harness.UpTo(p.patience(st)))
	switch {
	case event != nil:
		p.taken[event] = true
		return p.judge(st, heard(event.Message))
	case nearest == nil:
		nearest = &mismatch{expected: "the notification", got: fmt.Sprint("none within ", p.patience(st)), at: p.since}
	}
	return p.differs(st, nearest)
}

func heard(message transcript.Message) outcome {
	return outcome{message: message, said: "the params " + message.Params().String(), at: message.Value}
}

// holdingClient leaves to the script as many of the server's requests as it has answers for, so that
// one more gets the usual refusal and the server does not hang. It is nil where there are none.
func (p *player) holdingClient() *harness.Client {
	left := map[string]int{}
	for _, st := range p.script.steps() {
		if st.kind == answerStep {
			left[st.method]++
		}
	}
	if len(left) == 0 || p.Revision().IsStateless() {
		return nil
	}
	client := p.script.client()
	client.Answer = func(request *transcript.Event) harness.Object {
		if left[request.Method()] == 0 {
			return nil
		}
		left[request.Method()]--
		return harness.Object{}
	}
	return client
}

// answer waits for a request from the server, and responds to it.
func (p *player) answer(st *step, open []*exchange) bool {
	request := p.Await(func(e *transcript.Event) bool {
		return !p.taken[e] && e.Kind == transcript.Received && e.Message.IsRequest() && e.Message.Method() == st.method
	}, harness.UpTo(p.patience(st)))
	if request == nil {
		return p.notAsked(st, open)
	}
	p.taken[request] = true
	response := p.values.FillObject(st.response)
	if !p.judge(st, heard(request.Message)) {
		return false
	}
	p.Respond(request, response, p.options(st, "")...)
	return true
}

func (p *player) notAsked(st *step, open []*exchange) bool {
	o := outcome{said: fmt.Sprint("none within ", p.patience(st)), at: p.since}
	for _, x := range open {
		if reply := p.soFar(x); reply.message.Exists() {
			o = reply
		}
	}
	return p.differs(st, o.isNot("the server's request"))
}

// supplyInput plays answer steps as a stateless revision has it: the server's requests come in a
// result, and the client sends its own request again with the answers. It removes those it used.
func (p *player) supplyInput(x *exchange, answers *[]*step) bool {
	for round := 0; round < maxRounds && len(*answers) > 0 && x.step.kind == requestStep; round++ {
		result := x.pending[0].Await().Result()
		if result.Get("resultType").Text() != "input_required" {
			break
		}
		responses, further := harness.Object{}, harness.Object{}
		var options []harness.Option
		for key, request := range result.Get("inputRequests").Members() {
			i := slices.IndexFunc(*answers, func(st *step) bool { return st.method == request.Get("method").Text() })
			if i < 0 {
				return p.differs(x.step, &mismatch{expected: "only requests that an answer step is left for", got: request.String(), at: request})
			}
			st := (*answers)[i]
			*answers, responses[key] = slices.Delete(*answers, i, i+1), p.values.Fill(st.response["result"])
			if !p.judge(st, heard(transcript.Message{Value: request})) {
				return false
			}
			if further["inputResponses"] = responses; st.breaks != "" {
				options = append(options, harness.Breaking(st.breaks))
			}
		}
		if state := result.Get("requestState"); state.Exists() {
			further["requestState"] = state
		}
		x.pending[0] = p.request(x.step, further, options...)
	}
	return true
}
