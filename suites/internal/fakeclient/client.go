// Package fakeclient is a client that answers sampling, elicitation and roots, and records what the server asked.
package fakeclient

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/generate"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const (
	// MadeUpRoot leads nowhere.
	MadeUpRoot = "file:///mcp-conform-no-such-root"
	// MaxRequests is how many sampling and elicitation requests are granted in the course of one call.
	MaxRequests = 32
	// CodeUserRejected is what the specification has clients answer when they turn sampling down.
	CodeUserRejected = -1
)

// Full declares everything that a revision has.
func Full(revision spec.Revision) harness.Object {
	all := Basic(revision)
	if revision >= spec.V20251125 {
		all["sampling"] = harness.Object{"tools": harness.Object{}, "context": harness.Object{}}
		all["elicitation"] = harness.Object{"form": harness.Object{}, "url": harness.Object{}}
	}
	if revision == spec.V20251125 {
		all["tasks"] = harness.Object{"list": harness.Object{}, "cancel": harness.Object{}, "requests": harness.Object{
			"sampling": harness.Object{"createMessage": harness.Object{}}, "elicitation": harness.Object{"create": harness.Object{}},
		}}
	}
	return all
}

// Basic declares each feature, but none of their options.
func Basic(revision spec.Revision) harness.Object {
	features := harness.Object{"sampling": harness.Object{}, "roots": harness.Object{}}
	if revision >= spec.V20250618 {
		features["elicitation"] = harness.Object{}
	}
	if !revision.IsStateless() {
		features["roots"] = harness.Object{"listChanged": true}
	}
	return features
}

// URLOnly elicits by URL alone.
func URLOnly(revision spec.Revision) harness.Object {
	features := Full(revision)
	features["elicitation"] = harness.Object{"url": harness.Object{}}
	return features
}

// Bare declares nothing.
func Bare(spec.Revision) harness.Object { return harness.Object{} }

// ValidAnswer makes up the result that a willing user and model would give.
func ValidAnswer(request Request) harness.Object {
	switch {
	case request.Method() == Roots:
		return harness.Object{"roots": []harness.Object{{"uri": MadeUpRoot, "name": "mcp-conform"}}}
	case request.Method() == Sampling:
		return modelAnswer(request.Params())
	case request.Mode() == "url":
		return harness.Object{"action": "accept"} // this is consent alone: the URL is never opened
	}
	form := request.Params().Get("requestedSchema")
	content, made := SampleObject(form)
	if !made {
		return harness.Object{"action": "cancel"}
	}
	for name, filled := range content {
		// A tool that asks for a confirmation goes no further without one.
		if field := form.Get("properties", name); filled == any(false) && !field.Get("default").Exists() && !field.Get("const").Exists() && !field.Get("enum").Exists() {
			content[name] = true
		}
	}
	return harness.Object{"action": "accept", "content": content}
}

// modelAnswer uses one of the offered tools if it has not yet, or has to, and otherwise ends its turn.
func modelAnswer(params transcript.Value) harness.Object {
	answer := harness.Object{"role": "assistant", "model": "mcp-conform", "stopReason": "endTurn", "content": harness.Object{"type": "text", "text": "OK"}}
	messages, choice := params.Get("messages").Items(), params.Get("toolChoice", "mode").Text()
	hasUsedOne := slices.ContainsFunc(messages, func(message transcript.Value) bool { return len(SamplingBlocks(message, "tool_use")) > 0 })
	if choice == "none" || (hasUsedOne && choice != "required") {
		return answer
	}
	for _, tool := range params.Get("tools").Items() {
		if input, made := SampleObject(tool.Get("inputSchema")); made {
			answer["stopReason"] = "toolUse"
			answer["content"] = []harness.Object{{"type": "tool_use", "id": fmt.Sprint("use-", len(messages)), "name": tool.Get("name").Text(), "input": input}}
			break
		}
	}
	return answer
}

// SampleObject makes up an object that fits a schema, and reports whether it could.
func SampleObject(schema transcript.Value) (harness.Object, bool) {
	made, err := generate.From(schema.Data())
	members, isObject := made.(harness.Object)
	return members, err == nil && isObject
}

// Mutation returns the "result" or "error" member to give a request in place of the valid one, or nil to leave the request alone.
type Mutation func(Request) harness.Object

// Client is a client that answers what it declares, on one connection at a time.
type Client struct {
	Config   *harness.Client
	Declared transcript.Value

	mu           sync.Mutex
	mutation     Mutation // until it has been applied
	record       Record
	tasks        []*task
	earlierTasks int // how many there were when the record began
	holdsFrom    time.Time
}

// Record is what the server asked in the course of one call.
type Record struct {
	Requests []Request
	Mutated  int // how many had come when one got the mutation, or 0
}

// New returns a client that declares these capabilities.
func New(revision spec.Revision, capabilities func(spec.Revision) harness.Object) *Client {
	raw, _ := json.Marshal(capabilities(revision)) // literals always encode, and parse
	declared, _ := transcript.Parse(raw)
	p := &Client{Declared: declared}
	p.Config = &harness.Client{Capabilities: capabilities, Answer: func(request *transcript.Event) harness.Object {
		if p.Holds(request) {
			return harness.Object{}
		}
		return p.AnswerRequest(request)
	}}
	return p
}

// Begin starts the record of a call. The mutation, if any, goes to the first request that it fits.
func (p *Client) Begin(mutation Mutation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mutation, p.record, p.earlierTasks = mutation, Record{}, len(p.tasks)
}

// Recorded returns what the server has asked since [Client.Begin].
func (p *Client) Recorded() Record {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.record
}

// Hold leaves all further sampling and elicitation requests for the scenario to answer.
func (p *Client) Hold() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holdsFrom = time.Now()
}

// Holds reports whether an event is a request that [Client.Hold] leaves to the scenario.
func (p *Client) Holds(e *transcript.Event) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.holdsFrom.IsZero() && e.Time.After(p.holdsFrom) && len(RequestsIn(e)) > 0 && e.Method() != Roots
}

// AnswerRequest returns the "result" or "error" member for a request, or nil for the default answer.
func (p *Client) AnswerRequest(request *transcript.Event) harness.Object {
	requests := RequestsIn(request)
	if len(requests) == 0 {
		return p.answerAboutTasks(request)
	}
	members := p.Answer(requests[0])
	if members["result"] != nil && requests[0].WantsTask() && p.Declared.Get("tasks").Exists() {
		return p.startTask(request, members["result"].(harness.Object))
	}
	if related := traffic.RelatedTask(requests[0].Params()); related.IsString() && members["result"] != nil {
		members["result"].(harness.Object)["_meta"] = traffic.RelatedTo(related.Text())
	}
	return members
}

// Answer returns the "result" or "error" member for a request.
func (p *Client) Answer(request Request) harness.Object {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.record.Requests) < MaxRequests {
		p.record.Requests = append(p.record.Requests, request)
	} else if request.Method() != Roots {
		return Error(CodeUserRejected, "Too many requests")
	}
	switch {
	case !request.HasFeatureIn(p.Declared):
		return Error(spec.CodeMethodNotFound, "Method not found")
	case !request.IsWithin(p.Declared):
		return Error(spec.CodeInvalidParams, "The client did not declare this")
	case p.mutation != nil:
		if members := p.mutation(request); members != nil {
			p.mutation, p.record.Mutated = nil, len(p.record.Requests)
			return members
		}
	}
	return harness.Object{"result": ValidAnswer(request)}
}

// Error returns the "error" member of an answer.
func Error(code int, message string) harness.Object {
	return harness.Object{"error": harness.Object{"code": code, "message": message}}
}
