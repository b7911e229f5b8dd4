// Package traffic tells what kind of message an event holds, for the watchers of several areas.
package traffic

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
)

// IsTransportRefusal reports whether an error came from HTTP's layer, which need not have read the id.
// The errors that a stateless revision ties to a status are not of that kind.
func IsTransportRefusal(e *transcript.Event) bool {
	if e.HTTP == nil || e.HTTP.Status < 400 {
		return false
	}
	tied := []int{spec.CodeMethodNotFound, spec.CodeInvalidParams, spec.CodeHeaderMismatch, spec.CodeMissingCapability, spec.CodeUnsupportedVersion}
	return !e.Revision.IsStateless() || !e.IsAnswer() || !slices.Contains(tied, int(e.Message.Err().Get("code").Float()))
}

// RepeatsResult reports whether a response is a second result for a request, and so says nothing of what was sent since.
func RepeatsResult(e *transcript.Event) bool {
	return e.Pairing == transcript.Duplicate && e.Message.IsResult()
}

// AnnouncesTools reports whether the server says that its tools have changed.
func AnnouncesTools(e *transcript.Event) bool {
	_, announces := e.Notification("notifications/tools/list_changed")
	return announces
}

// MaxRemembered bounds each table of ids that a watcher keeps.
const MaxRemembered = 10_000

// NeedsInput reports whether a message is an input_required result.
func NeedsInput(message transcript.Message) bool {
	return message.IsResult() && message.Result().Get("resultType").Text() == "input_required"
}

// Digest stands in a table for a text of the server's, whatever its length.
type Digest [sha256.Size]byte

// DigestOf hashes a text.
func DigestOf(text string) Digest { return sha256.Sum256([]byte(text)) }

// Succeeded reports whether a reply is a final result, and no tool's error.
func Succeeded(reply *transcript.Reply) bool {
	return reply.IsResult() && !NeedsInput(reply.Message) && !reply.Result().Get("isError").IsTrue()
}

// Refused reports whether a reply says no, in the protocol or as a tool's error.
func Refused(reply *transcript.Reply) bool {
	return reply.IsRefusal() || reply.Result().Get("isError").IsTrue()
}

// Broke reports whether the server hung, died, or failed without a JSON-RPC response.
func Broke(reply *transcript.Reply) bool { return reply.Answer == nil && !reply.IsRefusal() }

// EachError makes a watcher of the server's errors that have a proper code.
func EachError(see func(w *harness.Watch, e *transcript.Event, code transcript.Value)) func(*harness.Watch) func(*transcript.Event) {
	return harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if code := e.Message.Err().Get("code"); code.IsInteger() {
			see(w, e, code)
		}
	})
}

// IsUnrelatedChange reports whether a stateless server announces a change on the stream of a request that only reads.
func IsUnrelatedChange(e *transcript.Event) bool {
	return e.Kind == transcript.Received && e.Revision.IsStateless() && e.HTTP != nil && FilterMembers[e.Message.Method()] != "" &&
		e.HTTP.Sent.Message.IsRequest() && (spec.MethodNamed(e.HTTP.Sent.Method()).IsFeatureList() || slices.Contains([]string{
		"server/discover", "resources/templates/list", "resources/read", "prompts/get", "completion/complete",
	}, e.HTTP.Sent.Method()))
}

// AnswersNotification reports whether an event is the server's response to a notification.
func AnswersNotification(e *transcript.Event) bool {
	return e.Pairing == transcript.Unasked && e.Request != nil && e.Request.Message.IsNotification() && !refusesBatch(e)
}

// refusesBatch reports whether a response is an error for a whole batch, which the checks of batches report.
func refusesBatch(e *transcript.Event) bool {
	return e.Request != nil && e.Request.Message.Batch.Exists() && e.Message.IsError() && !e.Message.Batch.Exists()
}

// ProgressTokenOf returns a request's progress token.
func ProgressTokenOf(request *transcript.Event) transcript.Value {
	return request.Message.Params().Get("_meta", "progressToken")
}

// IsIDOrToken reports whether a value has a type that ids and tokens may have. Any other is the schema's finding.
func IsIDOrToken(v transcript.Value) bool { return v.IsString() || v.IsInteger() }

// PromptEchoes reports whether a string in a prompt starts with an argument of the request. A prompt's
// arguments have no schema, so ours may be nonsense, and what comes of them says nothing about the server.
func PromptEchoes(e *transcript.Event, at transcript.Value) bool {
	if _, isPrompt := e.ResultOf("prompts/get"); isPrompt {
		for _, argument := range e.Request.Message.Params().Get("arguments").Members() {
			if argument.IsString() && strings.HasPrefix(strings.TrimSpace(at.Text()), strings.TrimSpace(argument.Text())) {
				return true
			}
		}
	}
	return false
}

// Validate holds a message from the server against the schema of a revision.
func Validate(e *transcript.Event, revision spec.Revision) ([]protocol.Violation, error) {
	var request any
	if e.IsAnswer() {
		request = e.Request.Message.Data()
	}
	return protocol.Validate(revision, protocol.Server, e.Message.Data(), request)
}

// ListenMethod opens a subscription.
const ListenMethod = "subscriptions/listen"

// ResourceUpdates is the member of a subscription's filter that lists URIs.
const ResourceUpdates = "resourceSubscriptions"

// FilterMembers gives the member of a filter that asks for each notification.
var FilterMembers = map[string]string{
	"notifications/tools/list_changed":     "toolsListChanged",
	"notifications/prompts/list_changed":   "promptsListChanged",
	"notifications/resources/list_changed": "resourcesListChanged",
	"notifications/resources/updated":      ResourceUpdates,
}

// TaskCalls is the capability to run tool calls as tasks.
const TaskCalls = "tasks.requests.tools.call"

// RelatedTask returns the id of the task that params or a result are tagged with.
func RelatedTask(holder transcript.Value) transcript.Value {
	return holder.Get("_meta", spec.MetaRelatedTask, "taskId")
}

// RelatedTo returns the _meta that ties a message to a task.
func RelatedTo(id string) harness.Object {
	return harness.Object{spec.MetaRelatedTask: harness.Object{"taskId": id}}
}

// IsTaskMethod reports whether a method is about tasks.
func IsTaskMethod(method string) bool {
	return slices.Contains([]string{"tasks/get", "tasks/result", "tasks/cancel", "tasks/list"}, method)
}
