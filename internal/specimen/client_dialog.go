package specimen

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"
)

// Dialog lets a piece of work ask the client for things in either era. In a stateless revision the
// work runs anew in each round, and the answers of earlier rounds come back in requestState.
type Dialog struct {
	*Call
	Answers object // by key
	Fresh   object // this round's inputResponses
}

// roundState is what requestState holds.
type roundState struct {
	Request string
	Expires time.Time
	Answers object
}

// roundMarker is state that holds nothing, and so needs no seal.
const roundMarker = "asked"

var roundStateKey = []byte(rand.Text())

func Converse(c *Call, work func(*Dialog) object) object {
	d := &Dialog{Call: c, Answers: object{}}
	if !c.IsStateless() {
		return work(d)
	}
	responses, given := c.Params["inputResponses"]
	if d.Fresh = As[object](responses); given && d.Fresh == nil {
		return c.Fail(CodeInvalidParams, "inputResponses must be an object")
	}
	if sealed, given := c.Params["requestState"]; given && (sealed != roundMarker || !c.Server.variant.PlainFirstState) {
		state, intact := UnsealRound(As[string](sealed))
		if !intact || time.Now().After(state.Expires) || (state.Request != "" && state.Request != d.identity() && !c.Server.variant.UnboundState) {
			return c.Fail(CodeInvalidParams, "requestState is not valid for this request")
		}
		d.Answers = state.Answers
	}
	return work(d)
}

// Ask returns the client's result, or else the response to give in place of finishing the work.
func (d *Dialog) Ask(key, method string, params object) (result, instead object) {
	if !d.IsStateless() {
		if result = As[object](d.Call.Ask(method, params)["result"]); result == nil {
			return nil, d.Refuse("The client did not answer.")
		}
		return result, nil
	}
	for _, known := range []object{d.Answers, d.Fresh} {
		if result = As[object](known[key]); result != nil {
			d.Answers[key] = result
			return result, nil
		}
	}
	request := object{"method": method}
	if params != nil {
		request["params"] = params
	}
	return nil, d.Result(object{"resultType": "input_required", "inputRequests": object{key: request}, "requestState": d.Seal()})
}

// identity stands for the request, without what changes from round to round.
func (d *Dialog) identity() string {
	return string(Encode([]any{d.Method, d.Params["name"], d.Params["uri"], d.Params["arguments"]}))
}

func (d *Dialog) Seal() string {
	state := roundState{d.identity(), time.Now().Add(10 * time.Minute), d.Answers}
	if d.Server.variant.PlainFirstState && len(d.Answers) == 0 {
		return roundMarker
	}
	payload := base64.RawURLEncoding.EncodeToString(Encode(state))
	return payload + "." + signRound(payload)
}

func UnsealRound(sealed string) (state roundState, intact bool) {
	payload, signature, _ := strings.Cut(sealed, ".")
	raw, err := base64.RawURLEncoding.DecodeString(payload)
	intact = err == nil && hmac.Equal([]byte(signature), []byte(signRound(payload))) && json.Unmarshal(raw, &state) == nil
	return state, intact
}

func signRound(payload string) string {
	mac := hmac.New(sha256.New, roundStateKey)
	mac.Write([]byte(payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// AskAbout returns the status of the client's task, as a method's result gives it.
func (d *Dialog) AskAbout(method string, task object) any {
	return Dig(d.Call.Ask(method, object{"taskId": task["taskId"]}), "result", "status")
}
