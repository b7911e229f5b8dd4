package suites

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/methods"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var capabilityChecks = checks{undeclaredMethod, declaredListServed, declaredMethodServed, loggingDeclared, notificationsDeclared}

const capabilityNegotiation = "basic/lifecycle#capability-negotiation"

// gatedMethod is a request that belongs to a capability, and names nothing that exists.
type gatedMethod struct {
	capability, method string
	params             object
	items              string // the member of the result that holds what the server offers
	revisions          []spec.Revision
}

const (
	madeUpName = "conform-no-such-name"
	madeUpURI  = "conform-no-such-scheme://nothing"
)

func gatedMethods(revision spec.Revision) []gatedMethod {
	completion := object{"ref": object{"type": "ref/prompt", "name": madeUpName}, "argument": object{"name": "a", "value": ""}}
	return slices.DeleteFunc([]gatedMethod{
		{"tools", "tools/list", nil, "tools", nil},
		{"tools", "tools/call", object{"name": madeUpName, "arguments": object{}}, "", nil},
		{"resources", "resources/list", nil, "resources", nil},
		{"resources", "resources/templates/list", nil, "resourceTemplates", nil},
		{"resources", "resources/read", object{"uri": madeUpURI}, "", nil},
		{"resources.subscribe", "resources/subscribe", object{"uri": madeUpURI}, "", spec.Handshake()},
		{"resources.subscribe", "resources/unsubscribe", object{"uri": madeUpURI}, "", spec.Handshake()},
		{"prompts", "prompts/list", nil, "prompts", nil},
		{"prompts", "prompts/get", object{"name": madeUpName}, "", nil},
		{"logging", "logging/setLevel", object{"level": "debug"}, "", spec.Handshake()},
		{"completions", "completion/complete", completion, "completion.values", spec.Since(spec.V20250326)},
		{"tasks.list", "tasks/list", nil, "tasks", spec.Only(spec.V20251125)},
		{"tasks", "tasks/get", object{"taskId": madeUpName}, "", spec.Only(spec.V20251125)},
		{"tasks", "tasks/result", object{"taskId": madeUpName}, "", spec.Only(spec.V20251125)},
		{"tasks.cancel", "tasks/cancel", object{"taskId": madeUpName}, "", spec.Only(spec.V20251125)},
	}, func(m gatedMethod) bool { return m.revisions != nil && !slices.Contains(m.revisions, revision) })
}

var undeclaredMethod = &harness.Check{
	ID:      "capabilities/undeclared-method",
	Level:   spec.Advice,
	Section: capabilityNegotiation,
	Also:    sections{"schema#methodnotfounderror"},
	Rule:    "A method of a capability that the server did not declare is answered with an error.",
	Sends:   "Each such method, with names that do not exist.",
	Passes:  "A JSON-RPC error, or an HTTP status from 400 to 499.",
	Fix:     "Reply with -32601, or declare the capability.",
	Start:   harness.Spoiling,
	Judges:  checks{offeredIsDeclared, completionUnsupported},
	SkipIf: func(server *harness.Server) string {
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
			return m.method == "tools/call" && !mayCall(c, c.About(m.method), madeUpName)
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
			c.About(m.method).That(reply.IsRefusal(), reply, "The server does not declare %s, yet %s %s.", m.capability, m.method, servedOr(reply))
			if reply.IsLost() {
				return
			}
			if m.capability == "completions" && reply.Err().Get("code").IsInteger() {
				c.For(completionUnsupported).Expect(reply).To(harness.BeAnError(codeMethodNotFound))
			}
		}
	},
}

// realCompletion returns a completion request for an argument of a listed prompt, where there is one.
func realCompletion(c *harness.Conn, fallback object) object {
	if !c.Declares("prompts") {
		return fallback
	}
	for _, prompt := range c.Call("prompts/list", nil).Result().Get("prompts").Items() {
		if name, argument := prompt.Get("name"), prompt.Get("arguments").Index(0).Get("name"); name.IsString() && argument.IsString() {
			return object{"ref": object{"type": "ref/prompt", "name": name}, "argument": object{"name": argument, "value": ""}}
		}
	}
	return fallback
}

var offeredIsDeclared = &harness.Check{
	ID:      "capabilities/offered-is-declared",
	Level:   spec.Must,
	Section: "server/tools#capabilities",
	Also: sections{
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
	SkipIf: func(server *harness.Server) string {
		if server.Declares("completions") {
			return "The server declares completions."
		}
		return ""
	},
}

var declaredListServed = &harness.Check{
	ID:      "capabilities/declared-list-served",
	Level:   spec.Advice,
	LevelAt: levelIn(spec.Must, spec.Stateless()),
	Section: "server/tools#capabilities",
	Also:    sections{"server/resources#capabilities", "server/prompts#capabilities", capabilityNegotiation},
	Rule:    "A server that declares tools, resources or prompts answers the request to list them.",
	Sends:   "tools/list, resources/list and prompts/list, as declared.",
	Passes:  "A result, even an empty one.",
	Fix:     "Implement the list method, or drop the capability. If the list depends on another service, see that it is up, or list what is available.",
	SkipIf: func(server *harness.Server) string {
		if firstList(server) == "" {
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
	Also:    sections{"schema#methodnotfounderror"},
	Rule:    "The other methods of a declared capability exist too.",
	Sends:   "Each of them, with names that do not exist.",
	Passes:  "Anything but error -32601, and a result for logging/setLevel.",
	Fix:     "Implement the method, or drop the capability: some clients call it as they connect, and give up on an error.",
	Run: func(c *harness.Conn) {
		exists := harness.BeAReply("anything but error -32601", func(r *harness.Reply) bool { return r.Code() != codeMethodNotFound })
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
		reply := callPastHiccup(c, m.method, m.params)
		c.Given(reply).To(harness.BeAnswered())
		switch {
		case reply.Code() == codeInternalError && methods.IsFeatureList(m.method):
			// The server has the method, and something behind it is down. A list that stays unread leaves no verdict.
			c.List(m.method)
			c.About(m.method).Pass()
		case reply.Code() == codeMissingCapability && c.Revision().IsStateless():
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
	Watch: func(w *harness.Watch) func(*event) {
		// A server that cannot read a batch may log that as it does for any garbage: one cause.
		batched := false
		return func(e *event) {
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
	LevelAt:   levelIn(spec.Should, spec.Between(spec.V20241105, spec.V20250326)),
	Revisions: spec.Handshake(),
	Section:   "basic/lifecycle#operation",
	Also:      sections{"server/prompts#implementation-considerations"},
	Rule:      "Notices of a changed list or resource come only from a server that declared listChanged or subscribe for them.",
	Passes:    "Each such notification has its capability.",
	Fix:       "Declare the flag, or do not send the notification.",
	Watch: eachMessage(func(w *harness.Watch, e *event) {
		if capability := capabilityOfNotification[e.Message.Method()]; capability != "" && w.Server().Capabilities.IsObject() {
			w.About(e.Method()).That(w.Declares(capability), e, "The server sent %s, but does not declare %s.", e.Method(), capability)
		}
	}),
}

var unknownCapabilities = &harness.Check{
	ID:      "capabilities/unknown-fields-tolerated",
	Level:   spec.Advice,
	Section: capabilityNegotiation,
	Also:    sections{"basic/versioning#extension-negotiation"},
	Rule:    "Client capabilities that the server does not know are ignored. They are an open set, and each revision adds to it.",
	Passes:  "The request is served.",
	Fix:     "Let the parser skip unknown members, at every depth.",
}

// futureCapabilities adds members at each depth at which revisions have added some. None of them makes a server ask for anything.
func futureCapabilities() object {
	return object{
		"conformFuture": object{"enabled": true},
		"experimental":  object{"com.example/conform": object{"depth": 2}},
		"elicitation":   object{"form": object{}, "conformFuture": object{}},
	}
}
