package lifecycle

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

var capabilityChecks = []*harness.Check{undeclaredMethod, declaredListServed, declaredMethodServed, loggingDeclared, notificationsDeclared}

const capabilityNegotiation = "basic/lifecycle#capability-negotiation"

// gatedMethod is a request that belongs to a capability, and names nothing that exists.
type gatedMethod struct {
	capability, method string
	params             harness.Object
	items              string // the member of the result that holds what the server offers
}

func gatedMethods(revision spec.Revision) (gated []gatedMethod) {
	madeUp := harness.Object{
		"name": probe.MadeUpName, "taskId": probe.MadeUpName, "uri": probe.MadeUpURI, "level": "debug",
		"ref": harness.Object{"type": "ref/prompt", "name": probe.MadeUpName}, "argument": harness.Object{"name": "a", "value": ""},
	}
	for _, method := range spec.Methods() {
		// 2024-11-05 has completion, but no capability for it.
		if method.Capability == "" || !method.ExistsIn(revision) || (method.Capability == "completions" && revision == spec.V20241105) {
			continue
		}
		m := gatedMethod{capability: method.Capability, method: method.Name, items: method.ListMember}
		if required := slices.Concat(method.StringParams, method.ObjectParams); required != nil {
			m.params = harness.Object{}
			for _, name := range required {
				m.params[name] = madeUp[name]
			}
		}
		switch method.Name {
		case "tools/call":
			m.params["arguments"] = harness.Object{}
		case "completion/complete":
			m.items = "completion.values"
		}
		gated = append(gated, m)
	}
	return gated
}

var undeclaredMethod = &harness.Check{
	ID:      "capabilities/undeclared-method",
	Level:   spec.Advice,
	Section: capabilityNegotiation,
	Also:    []spec.Section{"schema#methodnotfounderror"},
	Rule:    "A method of a capability that the server did not declare is answered with an error.",
	Sends:   "Each such method, with names that do not exist.",
	Passes:  "A JSON-RPC error, or an HTTP status from 400 to 499.",
	Fix:     "Reply with -32601, or declare the capability.",
	Start:   harness.SharedDirty,
	Judges:  []*harness.Check{offeredIsDeclared, completionUnsupported},
	SkipIf: func(server *transcript.Server) string {
		if !server.Capabilities.IsObject() {
			return "The server gave no capabilities to go by."
		}
		if !slices.ContainsFunc(gatedMethods(server.Revision), func(m gatedMethod) bool { return !server.Declares(m.capability) }) {
			return "The server declares every capability."
		}
		return ""
	},
	Run: func(c *harness.Conn) {
		undeclared := slices.DeleteFunc(gatedMethods(c.Revision()), func(m gatedMethod) bool { return c.Declares(m.capability) })
		if i := slices.IndexFunc(undeclared, func(m gatedMethod) bool { return m.capability == "completions" }); i >= 0 {
			undeclared[i].params = realCompletion(c, undeclared[i].params)
		}
		undeclared = slices.DeleteFunc(undeclared, func(m gatedMethod) bool {
			return m.method == "tools/call" && !probe.MayCall(c, c.About(m.method), probe.MadeUpName)
		})
		sent := make([]*harness.Pending, len(undeclared))
		for i, m := range undeclared {
			sent[i] = c.Send(m.method, m.params, harness.Breaking("it uses a capability that was not declared"))
		}
		for i, m := range undeclared {
			reply := sent[i].Await()
			items := reply.Result().Get(strings.Split(m.items, ".")...)
			if m.items != "" && !reply.IsLost() {
				c.For(offeredIsDeclared).About(m.method).That(len(items.Items()) == 0, items,
					"The server answers %s with real items, but does not declare %s.", m.method, m.capability)
			}
			c.About(m.method).That(reply.IsRefusal(), reply, "The server does not declare %s, yet %s %s.", m.capability, m.method, probe.ServedOr(reply))
			if reply.IsLost() {
				return
			}
			if m.capability == "completions" && reply.Err().Get("code").IsInteger() {
				c.For(completionUnsupported).Expect(reply).To(harness.BeAnError(spec.CodeMethodNotFound))
			}
		}
	},
}

// realCompletion returns a completion request for an argument of a listed prompt, where there is one.
func realCompletion(c *harness.Conn, fallback harness.Object) harness.Object {
	if !c.Declares("prompts") {
		return fallback
	}
	for _, prompt := range c.Call("prompts/list", nil).Result().Get("prompts").Items() {
		if name, argument := prompt.Get("name"), prompt.Get("arguments").Index(0).Get("name"); name.IsString() && argument.IsString() {
			return harness.Object{"ref": harness.Object{"type": "ref/prompt", "name": name}, "argument": harness.Object{"name": argument, "value": ""}}
		}
	}
	return fallback
}

var offeredIsDeclared = &harness.Check{
	ID:      "capabilities/offered-is-declared",
	Level:   spec.Must,
	Section: "server/tools#capabilities",
	Also: []spec.Section{
		"server/resources#capabilities", "server/prompts#capabilities", "server/utilities/completion#capabilities",
		"basic/utilities/tasks#capabilities", "server/prompts#implementation-considerations",
	},
	Rule:   "A server that offers tools, resources, prompts, completions or tasks declares that capability.",
	Passes: "The list of an undeclared capability is refused or empty.",
	Fix:    "Declare the capability: many clients never ask for what is not declared.",
}

var completionUnsupported = &harness.Check{
	ID:        "capabilities/completion-unsupported",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20250326),
	Section:   "server/utilities/completion#error-handling",
	Rule:      "A server without completion refuses completion/complete with -32601.",
	Passes:    "Error -32601.",
	Fix:       "Reply with -32601 where the capability is not supported.",
	SkipIf: func(server *transcript.Server) string {
		if server.Declares("completions") {
			return "The server declares completions."
		}
		return ""
	},
}

var declaredListServed = &harness.Check{
	ID:      "capabilities/declared-list-served",
	Level:   spec.Advice,
	LevelAt: spec.LevelIn(spec.Must, spec.Stateless()),
	Section: "server/tools#capabilities",
	Also:    []spec.Section{"server/resources#capabilities", "server/prompts#capabilities", capabilityNegotiation},
	Rule:    "A server that declares tools, resources or prompts answers the request to list them.",
	Sends:   "tools/list, resources/list and prompts/list, as declared.",
	Passes:  "A result, even an empty one.",
	Fix:     "Implement the list method, or drop the capability. If the list depends on another service, see that it is up, or list what is available.",
	SkipIf: func(server *transcript.Server) string {
		if probe.FirstList(server) == "" {
			return "The server declares no tools, resources or prompts."
		}
		return ""
	},
	Run: func(c *harness.Conn) {
		judgeDeclared(c, harness.BeAResult(), "tools/list", "resources/list", "prompts/list")
	},
}

var declaredMethodServed = &harness.Check{
	ID:      "capabilities/declared-method-served",
	Level:   spec.Advice,
	Section: capabilityNegotiation,
	Also:    []spec.Section{"schema#methodnotfounderror"},
	Rule:    "The other methods of a declared capability exist too.",
	Sends:   "Each of them, with names that do not exist.",
	Passes:  "Anything but error -32601, and a result for logging/setLevel.",
	Fix:     "Implement the method, or drop the capability: some clients call it as they connect, and give up on an error.",
	Run: func(c *harness.Conn) {
		exists := harness.BeAReply("anything but error -32601", func(r *transcript.Reply) bool { return r.Code() != spec.CodeMethodNotFound })
		// Made-up tools and prompts are left out, since some servers use -32601 for a name that they lack.
		judgeDeclared(c, exists, "resources/templates/list", "resources/subscribe", "resources/unsubscribe", "completion/complete", "tasks/list")
		judgeDeclared(c, harness.BeAResult(), "logging/setLevel")
	},
}

func judgeDeclared(c *harness.Conn, served harness.ReplyMatcher, wanted ...string) {
	for _, m := range gatedMethods(c.Revision()) {
		if !slices.Contains(wanted, m.method) || !c.Declares(m.capability) {
			continue
		}
		reply := probe.CallRetrying(c, m.method, m.params)
		c.Given(reply).To(harness.BeAnswered())
		switch {
		case reply.Code() == spec.CodeInternalError && spec.MethodNamed(m.method).IsFeatureList():
			// The server has the method, and something behind it is down. A list that stays unread leaves no verdict.
			c.List(m.method)
			c.About(m.method).Pass()
		case reply.Code() == spec.CodeMissingCapability && c.Revision().IsStateless():
			c.About(m.method).Untested(reports.Blocked, "The server wants a client capability for %s.", m.method)
		default:
			c.About(m.method).Expect(reply).To(served, "The server declares %s.", m.capability)
		}
	}
}

var loggingDeclared = &harness.Check{
	ID:      "capabilities/logging-declared",
	Level:   spec.Must,
	Section: "server/utilities/logging#capabilities",
	Rule:    "A server that sends log messages declares logging.",
	Passes:  "Each notifications/message comes from a server that declares it.",
	Fix:     `Add "logging": {} to the capabilities, or log to stderr.`,
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		// A server that cannot read a batch may log that as it does for any garbage: one cause.
		batched := false
		return func(e *transcript.Event) {
			batched = batched || (e.Kind == transcript.Sent && e.Message.Batch.Exists())
			if _, isLog := e.Notification("notifications/message"); isLog && !batched && w.Server().Capabilities.IsObject() {
				w.That(w.Declares("logging"), e, "The server sent a log message, but does not declare logging.")
			}
		}
	},
}

var capabilityOfNotification = map[string]string{
	"notifications/tools/list_changed":     "tools.listChanged",
	"notifications/prompts/list_changed":   "prompts.listChanged",
	"notifications/resources/list_changed": "resources.listChanged",
	"notifications/resources/updated":      "resources.subscribe",
}

var notificationsDeclared = &harness.Check{
	ID:        "capabilities/notifications-declared",
	Level:     spec.Must,
	LevelAt:   spec.LevelIn(spec.Should, spec.Between(spec.V20241105, spec.V20250326)),
	Revisions: spec.Handshake(),
	Section:   "basic/lifecycle#operation",
	Also:      []spec.Section{"server/prompts#implementation-considerations"},
	Rule:      "Notices of a changed list or resource come only from a server that declared listChanged or subscribe for them.",
	Passes:    "Each such notification has its capability.",
	Fix:       "Declare the flag, or do not send the notification.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if capability := capabilityOfNotification[e.Message.Method()]; capability != "" && w.Server().Capabilities.IsObject() {
			w.About(e.Method()).That(w.Declares(capability), e, "The server sent %s, but does not declare %s.", e.Method(), capability)
		}
	}),
}

var unknownCapabilities = &harness.Check{
	ID:      "capabilities/unknown-fields-tolerated",
	Level:   spec.Advice,
	Section: capabilityNegotiation,
	Also:    []spec.Section{"basic/versioning#extension-negotiation"},
	Rule:    "Client capabilities that the server does not know are ignored. They are an open set, and each revision adds to it.",
	Passes:  "The request is served.",
	Fix:     "Let the parser skip unknown members, at every depth.",
}
