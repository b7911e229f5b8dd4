package clientfeatures

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
)

var samplingChecks = []*harness.Check{
	samplingToolsDeclared, samplingContextDeclared, samplingToolResultsAlone, samplingToolUsesAnswered,
	samplingToolResultsRefer, samplingToolResultsFit,
}

var samplingToolsDeclared = &harness.Check{
	ID:         "sampling/tools-declared",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "client/sampling#tools-in-sampling",
	Rule:       "A sampling request offers tools only to a client that declared sampling.tools.",
	Sends:      "Each call that offered tools to a client with every capability, again as a client that samples without them.",
	Passes:     "No tools and no toolChoice without sampling.tools.",
	Fix:        "Look for sampling.tools in the client's capabilities, and sample without tools where it is absent.",
	Watch: fakeclient.EachRequest(fakeclient.Sampling, func(j harness.Judge, request fakeclient.Request, client transcript.Value) {
		if request.OffersTools() && request.HasFeatureIn(client) {
			j.That(request.IsWithin(client), request.Params().Get("tools"), "The server sent tools or toolChoice to a client whose sampling capability is %s.", client.Get("sampling"))
		}
	}),
}

var samplingContextDeclared = &harness.Check{
	ID:         "sampling/context-declared",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "client/sampling#capabilities",
	Rule:       "includeContext is thisServer or allServers only for a client that declared sampling.context.",
	Sends:      "Each call that asked a client with every capability for context, again as a client without sampling.context.",
	Passes:     "Without sampling.context, includeContext is absent or none.",
	Fix:        "Leave includeContext out, and put what the model needs in the messages.",
	Judges:     []*harness.Check{samplingContextAvoided},
	Watch: fakeclient.EachRequest(fakeclient.Sampling, func(j harness.Judge, request fakeclient.Request, client transcript.Value) {
		context := request.Params().Get("includeContext")
		switch {
		case client.Get("sampling", "context").IsObject():
			j.For(samplingContextAvoided).That(!request.WantsContext(), context, "The server set includeContext to %s, which is deprecated.", context)
		case request.HasFeatureIn(client):
			j.That(!request.WantsContext(), context, "The server set includeContext to %s for a client that had not declared sampling.context.", context)
		}
	}),
}

var samplingContextAvoided = &harness.Check{
	ID:         "sampling/context-avoided",
	Level:      spec.Should,
	CallsTools: true,
	Section:    "client/sampling#capabilities",
	Rule:       "The deprecated values of includeContext, thisServer and allServers, are avoided even where the client takes them.",
	Passes:     "includeContext is absent or none.",
	Fix:        "Leave includeContext out, and put what the model needs in the messages.",
}

var samplingToolResultsAlone = &harness.Check{
	ID:         "sampling/tool-results-alone",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "client/sampling#tool-result-messages",
	Also:       []spec.Section{"client/sampling#messages", "client/sampling#security-considerations"},
	Rule:       "A user message with a tool result holds nothing but tool results.",
	Passes:     "Every block beside a tool_result is one too.",
	Fix:        "Send other content in a message of its own, after the results.",
	Watch: fakeclient.EachRequest(fakeclient.Sampling, func(j harness.Judge, request fakeclient.Request, _ transcript.Value) {
		for _, message := range request.Params().Get("messages").Items() {
			if results := len(fakeclient.SamplingBlocks(message, "tool_result")); results > 0 && message.Get("role").Text() == "user" {
				j.That(results == len(fakeclient.SamplingBlocks(message, "")), message, "The sampling message %s mixes tool results with other content.", message.Path())
			}
		}
	}),
}

var samplingToolUsesAnswered = &harness.Check{
	ID:         "sampling/tool-uses-answered",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "client/sampling#tool-use-and-result-balance",
	Also:       []spec.Section{"client/sampling#security-considerations"},
	Rule:       "In a sampling request, each tool use of the assistant has its result in the very next message, from the user.",
	Sends:      "A use of the first tool that a sampling request offers.",
	Passes:     "Each tool_use id comes back as a toolUseId in the next message.",
	Fix:        "Follow the assistant's message with one user message that has a result for every use, with isError for those that failed.",
	Watch: fakeclient.EachRequest(fakeclient.Sampling, func(j harness.Judge, request fakeclient.Request, _ transcript.Value) {
		messages := request.Params().Get("messages")
		for i, message := range messages.Items() {
			next, answered := messages.Index(i+1), map[string]bool{}
			for _, result := range fakeclient.SamplingBlocks(next, "tool_result") {
				answered[result.Get("toolUseId").Key()] = next.Get("role").Text() == "user"
			}
			for _, use := range fakeclient.SamplingBlocks(message, "tool_use") {
				if message.Get("role").Text() == "assistant" {
					j.That(answered[use.Get("id").Key()], use, "The tool use %s is not followed by a user message with its result.", use.Get("id"))
				}
			}
		}
	}),
}

// eachSampledResult gives each tool result of a sampling request with the earlier use that it names, which may be absent.
func eachSampledResult(request fakeclient.Request, see func(result, use transcript.Value)) {
	uses := map[string]transcript.Value{}
	for _, message := range request.Params().Get("messages").Items() {
		for _, block := range fakeclient.SamplingBlocks(message, "") {
			switch block.Get("type").Text() {
			case "tool_use":
				uses[block.Get("id").Key()] = block
			case "tool_result":
				see(block, uses[block.Get("toolUseId").Key()])
			}
		}
	}
}

var samplingToolResultsRefer = &harness.Check{
	ID:         "sampling/tool-results-match-uses",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "schema#toolresultcontent",
	Rule:       "A tool result in a sampling request names an earlier tool use.",
	Passes:     "Each toolUseId is the id of a tool_use before it.",
	Fix:        "Keep the assistant's message in the history, and copy each use's id into toolUseId.",
	Watch: fakeclient.EachRequest(fakeclient.Sampling, func(j harness.Judge, request fakeclient.Request, _ transcript.Value) {
		eachSampledResult(request, func(result, use transcript.Value) {
			id := result.Get("toolUseId")
			j.That(use.Exists(), id, "A tool result has the toolUseId %s, which no earlier tool use has.", id)
		})
	}),
}

var samplingToolResultsFit = &harness.Check{
	ID:         "sampling/tool-results-fit-schema",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "schema#toolresultcontent",
	Rule:       "The structuredContent of a tool result in a sampling request fits the outputSchema of the tool that was used.",
	Passes:     "It is valid against that schema. Results with isError are left out.",
	Fix:        "Correct the value, or the outputSchema in the request's tools.",
	Watch: fakeclient.EachRequest(fakeclient.Sampling, func(j harness.Judge, request fakeclient.Request, _ transcript.Value) {
		schemas := map[string]func() (*untrusted.Schema, error){}
		for _, tool := range request.Params().Get("tools").Items() {
			if schema := tool.Get("outputSchema"); schema.IsObject() {
				schemas[tool.Get("name").Key()] = sync.OnceValues(func() (*untrusted.Schema, error) { return untrusted.Compile(schema.Data()) })
			}
		}
		eachSampledResult(request, func(result, use transcript.Value) {
			content, compile := result.Get("structuredContent"), schemas[use.Get("name").Key()]
			if compile == nil || !content.Exists() || result.Get("isError").IsTrue() {
				return
			}
			schema, err := compile()
			if err != nil {
				return
			}
			if broken, err := schema.Validate(content.Data()); len(broken) > 0 {
				at := content.At(broken[0].Path...)
				j.Fail(at, "The result of %s breaks its outputSchema at %s: %s.", use.Get("name"), at.Path(), strings.TrimSuffix(broken[0].Problem, "."))
			} else if err == nil {
				j.Pass()
			}
		})
	}),
}

var samplingReplyValidated = &harness.Check{
	ID:         "sampling/reply-validated",
	Level:      spec.Should,
	CallsTools: true,
	Section:    "client/sampling#security-considerations",
	Rule:       "The server validates the content that sampling gives it.",
	Sends:      "A call that sampled and succeeded, again, with a number as the text of the model's reply.",
	Passes:     "An error, or the same request again. It fails only if the server breaks down, or passes the number on as a success.",
	Fix:        "Validate the sampling result before using it, as any input from outside.",
}

func invalidSample(request fakeclient.Request) harness.Object {
	if request.Method() != fakeclient.Sampling {
		return nil
	}
	content := harness.Object{"type": "text", "text": json.Number(marker)}
	return harness.Object{"result": harness.Object{"role": "assistant", "model": "mcp-conform", "stopReason": "endTurn", "content": content}}
}
