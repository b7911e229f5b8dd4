package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// validation holds each message against its schema, and files each violation under the requirement that it breaks.
var validation = &harness.Watcher{
	Name: "schema validation",
	Judges: []*harness.Check{
		messageValid, initializeResult, discoverResult, keepsToRevision, toolProperties,
		resultType, metaServerInfoValid, cachingHints, cachingTTL, cachingScope,
	},
	Watch: harness.EachMessage(judgeMessage),
}

var messageValid = &harness.Check{
	ID:      "schema/message-valid",
	Level:   spec.Must,
	Section: "basic/index#schema",
	Also: []spec.Section{
		"basic/index#messages", "basic/index#icons", "schema#annotations", "schema#calltoolresult", "schema#cancellednotification",
		"schema#imagecontent", "schema#resourcetemplate", "schema#tool",
		"server/tools#listing-tools", "server/tools#tool", "server/tools#tool-result", "server/tools#output-schema", "server/tools#structured-content",
		"server/resources#listing-resources", "server/resources#resource-templates", "server/resources#reading-resources", "server/resources#resource",
		"server/resources#annotations", "server/resources#custom-uri-schemes", "server/resources#security-considerations",
		"server/prompts#listing-prompts", "server/prompts#promptmessage", "server/prompts#image-content", "server/prompts#audio-content",
		"server/prompts#embedded-resources", "server/utilities/completion#completeresult", "server/utilities/completion#completion-results",
		"server/utilities/logging#log-message-notifications", "server/utilities/pagination#response-format",
		"client/sampling#creating-messages", "client/elicitation#requested-schema", "client/elicitation#url-mode-elicitation-requests",
		"client/elicitation#url-elicitation-required-error",
	},
	Rule:   "Every result, error, notification and request has the shape that the agreed revision gives its method, with well-formed URIs, URI templates and base64.",
	Passes: "Each required member is there, and each known member has an allowed type and value. Unknown members are fine.",
	Fix:    "Correct the value at the path shown. Leave out an optional member that has no value, rather than sending null.",
}

var initializeResult = &harness.Check{
	ID:        "lifecycle/initialize-result",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   "basic/lifecycle#initialization",
	Rule:      "The result of initialize has protocolVersion, capabilities, and serverInfo with a name and a version.",
	Passes:    "The result fits the schema of the revision that it names.",
	Fix:       "Correct the value at the path shown. A capability is an object, such as {}, and never true, null or [].",
}

var discoverResult = &harness.Check{
	ID:        "stateless/discover-result",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "server/discover#discoverresult",
	Rule:      "The result of server/discover has supportedVersions, an array of strings, and capabilities.",
	Passes:    "The result fits the schema.",
	Fix:       initializeResult.Fix,
}

var keepsToRevision = &harness.Check{
	ID:        "lifecycle/keeps-to-revision",
	Level:     spec.Must,
	LevelAt:   spec.LevelIn(spec.Should, spec.Between(spec.V20241105, spec.V20250326)),
	Revisions: spec.Handshake(),
	Section:   "basic/lifecycle#operation",
	Rule:      "After the handshake, the server sends no method and no kind of content that only a later revision has.",
	Passes:    "The agreed revision knows every method and kind of content. Members that it does not know are fine.",
	Fix:       "Remember the agreed revision, and give older clients a form that they know, such as text in place of a resource link.",
}

var toolProperties = &harness.Check{
	ID:        "schema/tool-property-is-object",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   "server/tools#tool",
	Rule:      "Each top-level property of a tool's schema is described by an object. JSON Schema also allows true and false there, but MCP's schema does so only from 2026-07-28.",
	Passes:    "No property's schema is a boolean.",
	Fix:       `Write {} for true and {"not": {}} for false, which mean the same. Some clients drop every tool over one boolean.`,
}

// inEra reports whether the event follows the rules of its connection's revision. On a stateless
// connection, the answer to a request that names another version does not.
func inEra(e *transcript.Event) bool {
	if !e.Revision.IsStateless() || !e.IsAnswer() || e.Message.IsError() {
		return true
	}
	return e.Request.Message.Params().Get("_meta", spec.MetaVersion).Text() == string(e.Revision)
}

func judgeMessage(w *harness.Watch, e *transcript.Event) {
	if e.Excused || !inEra(e) {
		return
	}
	violations, err := traffic.Validate(e, e.Revision)
	switch {
	case errors.Is(err, protocol.ErrNoSchema):
		judgeMethod(w, e)
		return
	case errors.Is(err, protocol.ErrTooLarge):
		w.Untested(reports.OverLimit, "%s was not validated in full: %v, which is mcp-conform's own limit.", describe(e), err)
	case err != nil:
		panic(err)
	}

	failed, isNewer := map[*harness.Check]bool{}, newer(e, violations)
	for _, violation := range violations {
		at := e.Message.At(violation.Path...)
		check, remark := route(e, violation.Path, at), ""
		switch {
		case traffic.PromptEchoes(e, at):
			failed[check] = true
			judgeOf(w, check).Untested(reports.NotSeen, "%s has a made-up argument as %s.", describe(e), at.Path())
			continue
		case isNewer(violation):
			check, remark = keepsToRevision, " Only a later revision allows that."
		case check == cachingHints && failed[check]:
			continue
		case check == cachingHints && at.Path() == "result.ttlMs" && !e.Message.Result().Get("cacheScope").Exists():
			remark = " It lacks cacheScope too."
		}
		failed[check] = true
		judge := judgeOf(w, check).About(schemaSubject(e, check, violation.Path))
		if at.Exists() {
			judge.Fail(at, "%s has %s as %s, where %s wants %s.%s", describe(e), at, at.Path(), e.Revision, violation.Want, remark)
		} else {
			judge.Fail(e.Message.At(violation.Path[:len(violation.Path)-1]...), "%s lacks %s, which %s requires.%s", describe(e), at.Path(), e.Revision, remark)
		}
	}
	for _, check := range schemaExamined(e) {
		if !failed[check] && err == nil {
			judgeOf(w, check).Pass()
		}
	}
}

// judgeMethod fails a request or notification that only a later revision defines.
func judgeMethod(w *harness.Watch, e *transcript.Event) {
	if e.Revision.IsStateless() || e.Message.IsResponse() {
		return
	}
	bare := harness.Object{"method": e.Method()}
	for _, revision := range spec.Since(e.Revision) {
		if _, err := protocol.Validate(revision, protocol.Server, bare, nil); err != nil {
			continue
		}
		if revision != e.Revision {
			w.For(keepsToRevision).About(e.Method()).Fail(e.Message.Get("method"),
				"The server agreed to %s and sent %s, which came with %s.", e.Revision, e.Method(), revision)
		}
		return
	}
}

// newer returns a test for the violations that the last handshake revision does not have. Up to
// that one, the schemas grew laxer only by new members of their unions.
func newer(e *transcript.Event, violations []protocol.Violation) func(protocol.Violation) bool {
	never := func(protocol.Violation) bool { return false }
	if len(violations) == 0 || e.Revision >= spec.V20251125 {
		return never
	}
	later, err := traffic.Validate(e, spec.V20251125)
	if err != nil {
		return never
	}
	faulty, holdsFault := map[string]bool{}, map[string]bool{}
	key := func(path []string) string { return strings.Join(path, "\x00") }
	for _, violation := range later {
		faulty[key(violation.Path)] = true
		for i := range violation.Path {
			holdsFault[key(violation.Path[:i])] = true
		}
	}
	return func(violation protocol.Violation) bool {
		path := violation.Path
		// A missing member may also be excused by a tag beside it that no revision knows.
		return !faulty[key(path)] && !holdsFault[key(path)] && (e.Message.At(path...).Exists() || !holdsFault[key(path[:len(path)-1])])
	}
}

// route picks the requirement that a violation breaks.
func route(e *transcript.Event, path []string, at transcript.Value) *harness.Check {
	under := func(prefix ...string) bool {
		return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
	}
	_, isBoolean := at.Data().(bool)
	switch {
	case under("result", "resultType"):
		return resultType
	case (under("result", "ttlMs") || under("result", "cacheScope")) && !at.Exists():
		return cachingHints
	case under("result", "ttlMs"):
		return cachingTTL
	case under("result", "cacheScope"):
		return cachingScope
	case under("result", "_meta", spec.MetaServerInfo):
		return metaServerInfoValid
	case under("result", "tools") && len(path) == 6 && path[4] == "properties" && isBoolean:
		return toolProperties
	}
	return main(e)
}

// main returns the requirement that stands for the message's shape as a whole, or nil for the watcher's own.
func main(e *transcript.Event) *harness.Check {
	if _, ok := e.ResultOf("initialize"); ok {
		return initializeResult
	}
	if _, ok := e.ResultOf("server/discover"); ok {
		return discoverResult
	}
	return nil
}

// judgeOf returns the judge of a check, where nil stands for the watcher's own.
func judgeOf(w *harness.Watch, check *harness.Check) harness.Judge {
	if check == nil {
		return w.Judge
	}
	return w.For(check)
}

// schemaExamined lists the requirements that bind something in a validated message.
func schemaExamined(e *transcript.Event) []*harness.Check {
	examined, result := []*harness.Check{main(e)}, e.Message.Result()
	add := func(check *harness.Check, binds bool) {
		if binds {
			examined = append(examined, check)
		}
	}
	if !e.Revision.IsStateless() {
		add(keepsToRevision, e.Method() != "initialize")
		add(toolProperties, e.Method() == "tools/list" && slices.ContainsFunc(result.Get("tools").Items(), func(tool transcript.Value) bool {
			return tool.Get("inputSchema", "properties").Len()+tool.Get("outputSchema", "properties").Len() > 0
		}))
		return examined
	}
	add(resultType, result.Exists())
	add(metaServerInfoValid, result.Get("_meta", spec.MetaServerInfo).Exists())
	add(cachingHints, cachingApplies(e))
	add(cachingTTL, cachingApplies(e) && result.Get("ttlMs").Exists())
	add(cachingScope, cachingApplies(e) && result.Get("cacheScope").Exists())
	return examined
}

// schemaSubject names the listed item that a path leads into, or that a result is for. What all results have in common goes by the method.
func schemaSubject(e *transcript.Event, check *harness.Check, path []string) string {
	if list := spec.MethodNamed(e.Method()).ListMember; list != "" && list != "tasks" && len(path) > 2 && path[1] == list {
		return cmp.Or(e.Message.At(path[:3]...).Get("name").Text(), e.Method()+" (unnamed item)")
	}
	if e.Message.IsResult() && (check == nil || check == keepsToRevision) {
		return e.Subject()
	}
	return e.Method()
}

// describe names a message at the start of a sentence.
func describe(e *transcript.Event) string {
	switch {
	case e.Message.IsError():
		return fmt.Sprintf("The error %s", e.Message.Err().Get("code"))
	case !e.Message.IsResponse():
		return "The server's " + e.Method()
	}
	if item := e.Item(); item != "" {
		return fmt.Sprintf("The answer to %s for %q", e.Method(), text.Clip(item, 200))
	}
	return "The answer to " + e.Method()
}
