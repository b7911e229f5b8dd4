package suites

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var promptChecks = checks{promptNamesUnique, promptGettable, promptMissingArgument, promptUnknownError, promptMediaType}

var promptNamesUnique = &harness.Check{
	ID:      "prompts/names-unique",
	Level:   spec.Advice,
	Needs:   "prompts",
	Section: "server/prompts#prompt",
	Rule:    "No two listed prompts have the same name.",
	Sends:   "prompts/list, through every page.",
	Passes:  "Each name stands for one prompt. Pages may overlap.",
	Fix:     "Rename or drop one of them.",
	Run:     func(c *harness.Conn) { promptList.judgeUnique(c, c.Judge) },
}

var promptGettable = &harness.Check{
	ID:      "prompts/listed-can-be-got",
	Level:   spec.Advice,
	Needs:   "prompts",
	Section: "server/prompts#getting-a-prompt",
	Rule:    "A prompt that is listed can be got with the arguments that the list marks as required.",
	Sends:   "prompts/get for a sample of the list, as many as --sample, with made-up arguments or else the server's suggestions.",
	Passes:  "A result. An error for made-up arguments leaves that prompt untested.",
	Fix:     "Serve the prompt, and mark every argument that it cannot do without as required.",
	Run: func(c *harness.Conn) {
		if !maySample(c) {
			return
		}
		c.List("prompts/list")
		var replies []featureOutcome
		for _, prompt := range promptList.sample(c, func(value) bool { return true }) {
			replies = append(replies, tryPrompt(c, prompt))
		}
		promptList.noVerdictIfAllBroke(c, "prompts/get", replies)
	},
}

var promptMissingArgument = &harness.Check{
	ID:      "prompts/missing-argument-error",
	Level:   spec.Should,
	Needs:   "prompts",
	Section: "server/prompts#error-handling",
	Also:    sections{"server/prompts#implementation-considerations"},
	Rule:    "Getting a prompt without a required argument gets error -32602.",
	Sends:   "prompts/get for a sample of the prompts that require arguments: with them all as a control, and then without the first.",
	Passes:  "That error, for a prompt that was served when it had the argument.",
	Fix:     "Check the required arguments before filling in the prompt, and reply with -32602.",
	Start:   harness.Spoiling,
	Run: func(c *harness.Conn) {
		if !maySample(c) {
			return
		}
		c.List("prompts/list")
		for _, prompt := range promptList.sample(c, func(prompt value) bool { return len(promptArguments(prompt, true)) > 0 }) {
			name, required := promptList.keyOf(prompt), promptArguments(prompt, true)
			control, arguments := getWithArguments(c, name, required)
			if !featureSettled(c.About(name), control) || control.IsError() {
				continue
			}
			delete(arguments, required[0])
			lacking := c.Call("prompts/get", object{"name": name, "arguments": arguments}, harness.Breaking("it leaves out a required argument"))
			if featureSettled(c.About(name), lacking) {
				c.About(name).That(lacking.Code() == codeInvalidParams, lacking, "Getting the prompt %q without its required argument %q got %s.", name, required[0], lacking)
			}
		}
		c.Untested(reports.NotSeen, "No prompt that was served has a required argument.")
	},
}

// promptArguments names the arguments of a listed prompt.
func promptArguments(prompt value, onlyRequired bool) (names []string) {
	for _, argument := range prompt.Get("arguments").Items() {
		if name := argument.Get("name"); name.IsString() && (!onlyRequired || argument.Get("required").IsTrue()) {
			names = append(names, name.Text())
		}
	}
	return names
}

func getPrompt(c *harness.Conn, name string, arguments map[string]string) *harness.Reply {
	return featureCall(c, "prompts/get", object{"name": name, "arguments": arguments})
}

// getWithArguments gets a prompt with values for its required arguments, and returns those that it used.
func getWithArguments(c *harness.Conn, name string, required []string) (*harness.Reply, map[string]string) {
	return featureTry(c, promptRef(name), required, func(arguments map[string]string) *harness.Reply { return getPrompt(c, name, arguments) })
}

func tryPrompt(c *harness.Conn, prompt value) featureOutcome {
	name, required := promptList.keyOf(prompt), promptArguments(prompt, true)
	reply, _ := getWithArguments(c, name, required)
	switch judge := c.About(name); {
	case !featureSettled(judge, reply):
	case len(required) == 0:
		judge.That(reply.IsResult(), reply, "The server lists the prompt %q with no required argument, but getting it got %s.", name, reply)
	case reply.IsError():
		judge.Untested(reports.NotSeen, "Getting the prompt %q with made-up arguments got %s.", name, reply)
	default:
		judge.Pass()
	}
	return outcomeOf(reply, len(required) > 0)
}

var promptUnknownError = &harness.Check{
	ID:      "prompts/unknown-prompt-error",
	Level:   spec.Should,
	Needs:   "prompts",
	Section: "server/prompts#error-handling",
	Rule:    "Getting a prompt that does not exist gets error -32602.",
	Sends:   "prompts/get with a name that is not listed.",
	Passes:  "That error, from a server that serves a listed prompt.",
	Fix:     "Reply with -32602 where the name is unknown.",
	Run: func(c *harness.Conn) {
		name := promptList.unlisted(c, promptMissing)
		reply := getPrompt(c, name, map[string]string{})
		if featureSettled(c.Judge, reply) && (!needsControl(reply, codeInvalidParams) || getsAtAll(c)) {
			c.That(reply.Code() == codeInvalidParams, reply, "Getting the unknown prompt %q got %s.", name, reply)
		}
	},
}

const promptMissing = "conform_no_such_prompt"

// getsAtAll is the control for a refused prompt. If the sampled prompts that need no argument are all refused too, the check is untested.
func getsAtAll(c *harness.Conn) bool {
	names := promptList.keys(promptList.sample(c, func(prompt value) bool { return len(promptArguments(prompt, true)) == 0 }))
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return getPrompt(c, name, map[string]string{}).IsResult() }) {
		return true
	}
	c.Untested(reports.Blocked, "The server refuses its listed prompts too, so a refusal shows nothing.")
	return false
}

var promptMediaType = &harness.Check{
	ID:      "prompts/media-type-valid",
	Level:   spec.Must,
	Needs:   "prompts",
	Section: "server/prompts#image-content",
	Also:    sections{"server/prompts#audio-content"},
	Rule:    "An image or a sound in a prompt has a well-formed MIME type.",
	Passes:  "Each mimeType reads type/subtype.",
	Fix:     "Give the whole type, such as image/png.",
	Judges:  checks{promptEmbeddedType},
	Watch: eachMessage(func(w *harness.Watch, e *event) {
		result, _ := e.ResultOf("prompts/get")
		for _, message := range result.Get("messages").Items() {
			judgePromptBlock(w, e, message.Get("content"))
		}
	}),
}

var promptEmbeddedType = &harness.Check{
	ID:      "prompts/embedded-resource-type",
	Level:   spec.Must,
	Section: "server/prompts#embedded-resources",
	Rule:    "A resource that is embedded in a prompt states its MIME type, although the schema lets it be left out.",
	Passes:  "Each has a mimeType that reads type/subtype.",
	Fix:     "Add mimeType to the resource, such as text/plain.",
}

// promptEchoes reports whether a string in a prompt starts with an argument of the request. A prompt's
// arguments have no schema, so ours may be nonsense, and what comes of them says nothing about the server.
func promptEchoes(e *event, at value) bool {
	if _, isPrompt := e.ResultOf("prompts/get"); isPrompt {
		for _, argument := range e.Request.Message.Params().Get("arguments").Members() {
			if argument.Text() != "" && strings.HasPrefix(at.Text(), argument.Text()) {
				return true
			}
		}
	}
	return false
}

// judgePromptBlock leaves a mimeType of the wrong JSON type to the schema.
func judgePromptBlock(w *harness.Watch, e *event, block value) {
	name := e.Request.Message.Params().Get("name")
	switch kind, resource := block.Get("type").Text(), block.Get("resource"); {
	case promptEchoes(e, block.Get("mimeType")), promptEchoes(e, resource.Get("mimeType")):
	case (kind == "image" || kind == "audio") && block.Get("mimeType").IsString():
		given := block.Get("mimeType")
		w.About(name.Text()).That(mediaTypeOf(given) != "", given, "The prompt %s gives its %s the MIME type %s.", name, kind, given)
	case kind == "resource" && resource.IsObject():
		judge, given := w.For(promptEmbeddedType).About(name.Text()), resource.Get("mimeType")
		if !given.Exists() {
			judge.Fail(resource, "The prompt %s embeds %s without a mimeType.", name, resource.Get("uri"))
		} else if given.IsString() {
			judge.That(mediaTypeOf(given) != "", given, "The prompt %s embeds %s with the MIME type %s.", name, resource.Get("uri"), given)
		}
	}
}
