package clientfeatures

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const roundRules = "basic/patterns/mrtr#server-requirements-basic-workflow"

var roundChecks = []*harness.Check{roundsOnlyWhereSupported, roundAsksForSomething, roundKeysUnique}

var roundsOnlyWhereSupported = &harness.Check{
	ID:        "mrtr/only-supported-requests",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/patterns/mrtr#supported-requests",
	Rule:      "Only tools/call, prompts/get and resources/read are answered with input_required.",
	Sends:     "A list request and a sample of the prompts and resources, as a client with every capability. It watches all other traffic too.",
	Passes:    "No other method's result has the resultType input_required.",
	Fix:       "Answer other requests at once, or with an error.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if e.IsAnswer() && e.Message.IsResult() && !slices.Contains([]string{"tools/call", "prompts/get", "resources/read"}, e.Method()) {
			w.About(e.Method()).That(!traffic.NeedsInput(e.Message), e.Message.Result().Get("resultType"), "The server answered %s with input_required.", e.Method())
		}
	}),
}

// clientFeatureReads gets prompts and reads resources as a client that declares every capability.
var clientFeatureReads = &harness.Scenario{
	Name:      "prompts and resources with client features",
	Sends:     "A list request and a sample of the prompts and resources, as a client with every capability.",
	Revisions: spec.Stateless(),
	Judges:    append([]*harness.Check{roundsOnlyWhereSupported}, operationChecks...),
	Run: func(c *harness.Conn) {
		s := &driver{Conn: c, client: fakeclient.New(c.Revision(), fakeclient.Full)}
		if c.Declares("tools") {
			c.Call("tools/list", nil, harness.Meta(spec.MetaCapabilities, s.client.Declared))
		}
		s.runOperations(sampledOperations, func(operationRun) {})
	},
}

// sampledOperations gets the prompts and reads the resources that --sample picks.
func sampledOperations(c *harness.Conn) (operations []operation) {
	add := func(method, subject string, params harness.Object) {
		operations = append(operations, operation{subject, method + subject, func(c *harness.Conn, options ...harness.Option) *harness.Pending {
			return c.Send(method, params, options...)
		}, nil})
	}
	for _, prompt := range features.Prompts.Sample(c, func(transcript.Value) bool { return true }) {
		name := features.Prompts.KeyOf(prompt)
		add("prompts/get", name, harness.Object{"name": name, "arguments": features.MadeUpArguments(features.PromptArguments(prompt, true))})
	}
	for _, uri := range features.ResourceSample(c) {
		add("resources/read", uri, harness.Object{"uri": uri})
	}
	return operations
}

var roundAsksForSomething = &harness.Check{
	ID:         "mrtr/requests-or-state",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	CallsTools: true,
	Section:    roundRules,
	Rule:       "An input_required result has inputRequests, requestState or both.",
	Passes:     "At least one of them is there.",
	Fix:        "Say what you need in inputRequests or, to have the client simply retry, give a requestState.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if result := e.Message.Result(); e.IsAnswer() && traffic.NeedsInput(e.Message) {
			w.About(e.Item()).That(result.Get("inputRequests").Exists() || result.Get("requestState").Exists(), result,
				"The server answered %s with input_required, but with neither inputRequests nor requestState.", e.Method())
		}
	}),
}

var roundKeysUnique = &harness.Check{
	ID:         "mrtr/input-keys-unique",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	CallsTools: true,
	Section:    roundRules,
	Rule:       "No key comes twice in inputRequests.",
	Passes:     "The keys differ in the bytes that were sent. Most parsers would drop all but one.",
	Fix:        "Give each request its own key.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if len(fakeclient.RequestsIn(e)) > 0 && !e.Message.Batch.Exists() {
			key, repeated := repeatedInputKey(e.Raw)
			w.About(e.Item()).That(!repeated, e.Message.Result().Get("inputRequests"), "The key %q comes twice in inputRequests.", key)
		}
	}),
}

// repeatedInputKey looks at the keys of result.inputRequests, and at no others.
func repeatedInputKey(raw []byte) (key string, repeated bool) {
	decoder := jsontext.NewDecoder(bytes.NewReader(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	seen := map[string]bool{}
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return "", false
		}
		kind, read := decoder.StackIndex(decoder.StackDepth())
		if decoder.StackDepth() != 3 || kind != '{' || read%2 == 0 {
			continue
		}
		if key = token.String(); decoder.StackPointer().Parent() == "/result/inputRequests" {
			if seen[key] {
				return key, true
			}
			seen[key] = true
		}
	}
}
