package fakeclient

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// AnswerAll returns the inputResponses for some inputRequests, and whether each request got one.
func (p *Client) AnswerAll(requests []Request) (harness.Object, bool) {
	answers := harness.Object{}
	for _, request := range requests {
		if answers[request.Key] = p.Answer(request)["result"]; answers[request.Key] == nil {
			return nil, false
		}
	}
	return answers, true
}

// RetryOf makes a request the retry of a round.
func RetryOf(round *transcript.Reply, answers harness.Object) (options []harness.Option) {
	if round.Result().Get("inputRequests").Exists() {
		options = append(options, harness.Param("inputResponses", answers))
	}
	if state := round.Result().Get("requestState"); state.IsString() {
		options = append(options, harness.Param("requestState", state))
	}
	return options
}
