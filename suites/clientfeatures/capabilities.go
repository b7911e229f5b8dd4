package clientfeatures

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var clientCapabilityChecks = []*harness.Check{clientFeaturesDeclared, missingCapabilityNamed}

var clientFeaturesDeclared = &harness.Check{
	ID:         "capabilities/client-features-declared",
	Level:      spec.Must,
	LevelAt:    spec.LevelIn(spec.Should, spec.Between(spec.V20241105, spec.V20250326)),
	CallsTools: true,
	Section:    "basic/lifecycle#operation",
	Also: []spec.Section{
		"basic/patterns/mrtr#server-requirements-basic-workflow", "basic/index#meta", "client/roots#implementation-guidelines",
	},
	Rule:   "The server asks for sampling, elicitation or roots only of a client that declared that feature.",
	Passes: "Each such request, and each entry of inputRequests, has its capability in what the client declared.",
	Fix:    "Look at the client's capabilities before asking. Without the feature, do without it or refuse the call (with -32021 at 2026-07-28).",
	Watch: fakeclient.EachRequest("", func(j harness.Judge, request fakeclient.Request, client transcript.Value) {
		j.That(request.HasFeatureIn(client), request.Message.Get("method"),
			"The server asked for %s, although the client had not declared %s.", request.Method(), fakeclient.CapabilityOf[request.Method()])
	}),
}

var missingCapabilityNamed = &harness.Check{
	ID:         "capabilities/missing-capability-named",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	CallsTools: true,
	Section:    "basic/index#meta",
	Rule:       "Error -32021 names a capability that the request lacked.",
	Passes:     "data.requiredCapabilities holds something that the request did not declare.",
	Fix:        "Put what is missing in data.requiredCapabilities, down to the option, as in {\"sampling\":{\"tools\":{}}}.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		required := e.Message.Err().Get("data", "requiredCapabilities")
		if e.IsAnswer() && e.Message.Err().Get("code").Float() == spec.CodeMissingCapability && required.IsObject() {
			client := w.ClientCapabilities(e)
			lacksForm := required.Get("elicitation").Exists() && !fakeclient.TakesElicitationMode(client, "form")
			w.About(e.Item()).That(lacksForm || capabilitiesExceed(required, client), required,
				"The server refused %s for want of %s, which names nothing that the request lacked.", e.Method(), required)
		}
	}),
}

func capabilitiesExceed(required, declared transcript.Value) bool {
	for name, part := range required.Members() {
		if has := declared.Get(name); !has.Exists() || capabilitiesExceed(part, has) || (!part.IsObject() && !part.Equal(has)) {
			return true
		}
	}
	return false
}

const lesserClientProbe = "A call that succeeded for a client with every capability and asked it for input, again without the capability."

var missingCapabilityError = &harness.Check{
	ID:         "capabilities/missing-capability-error",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	CallsTools: true,
	Section:    "basic/index#meta",
	Rule:       "A request that cannot be served without a capability that the client lacks gets error -32021.",
	Sends:      lesserClientProbe,
	Passes:     "Error -32021. A server that does without the capability is not bound.",
	Fix:        "Answer with -32021, and name what is missing in data.requiredCapabilities.",
}

var missingCapabilityNotToolError = &harness.Check{
	ID:         "capabilities/missing-capability-not-tool-error",
	Level:      spec.Advice,
	Revisions:  spec.Stateless(),
	CallsTools: true,
	Section:    "basic/index#meta",
	Rule:       "A tool that fails for want of a client capability says so with -32021, not with an isError result.",
	Sends:      lesserClientProbe,
	Passes:     "Error -32021.",
	Fix:        "Answer with -32021: a client can act on that, and cannot on the text of a tool's error.",
}

// runAsLesserClients repeats, as clients that declare less, the operations which asked for what those lack. The watchers judge what is asked then.
func (s *driver) runAsLesserClients(list func(*harness.Conn) []operation, asking []operationRun) {
	var lesser []func(spec.Revision) harness.Object
	if s.Revision().IsStateless() {
		lesser = append(lesser, fakeclient.Bare) // in the other era, the first call of each tool as that client shows it all
	}
	if s.Revision() >= spec.V20251125 {
		lesser = append(lesser, fakeclient.Basic, fakeclient.URLOnly)
	}
	ignoresCapabilities := map[string]bool{} // operations that use a whole feature undeclared, and so its options too
	for _, capabilities := range lesser {
		declared, controls := fakeclient.New(s.Revision(), capabilities).Declared, map[string]operationRun{}
		for _, control := range asking {
			if !ignoresCapabilities[control.key] && slices.ContainsFunc(control.Requests, func(request fakeclient.Request) bool { return request.IsBeyond(declared) }) {
				controls[control.key] = control
			}
		}
		if len(controls) == 0 {
			continue
		}
		lesserDriver := newDriver(s.Conn, capabilities)
		lesserDriver.probing = true
		// Listed anew, since a server may hide from a client what it cannot use.
		for _, e := range list(lesserDriver.Conn) {
			if control, repeat := controls[e.key]; repeat {
				run := lesserDriver.run(e, nil)
				ignoresCapabilities[e.key] = slices.ContainsFunc(run.Requests, func(request fakeclient.Request) bool { return !request.HasFeatureIn(declared) })
				lesserDriver.judgeShortfall(control, run.last())
			}
		}
	}
}

func (s *driver) judgeShortfall(control operationRun, reply *transcript.Reply) {
	if !s.Revision().IsStateless() || !traffic.Refused(reply) {
		return
	}
	code, notToolError := s.For(missingCapabilityError).About(control.subject), s.For(missingCapabilityNotToolError).About(control.subject)
	if reply.Code() == spec.CodeMissingCapability {
		code.Pass()
		notToolError.Pass()
		return
	}
	// The first call may have used up what the request works on. It has not, if the full client is asked again.
	asWhole := harness.Meta(spec.MetaCapabilities, fakeclient.Full(s.Revision()))
	switch {
	case !traffic.Succeeded(control.last()) || !traffic.NeedsInput(s.once(control.operation, asWhole).Message):
	case reply.IsResult():
		notToolError.Fail(reply, "The tool works for a client with every capability, and answered one that declared %s with a tool error.", s.client.Declared)
	default:
		code.Fail(reply, "The request works for a client with every capability, and one that declared %s got %s in place of -32021.", s.client.Declared, reply)
	}
}
