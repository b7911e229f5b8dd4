package prompts

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var promptChecks = []*harness.Check{namesUnique, gettable, noCrash, missingArgument, unknownError, mediaType}

var namesUnique = &harness.Check{
	ID:      "prompts/names-unique",
	Level:   spec.Advice,
	Needs:   "prompts",
	Section: "server/prompts#prompt",
	Rule:    "No two listed prompts have the same name.",
	Sends:   "prompts/list, through every page.",
	Passes:  "Each name stands for one prompt. Pages may overlap.",
	Fix:     "Rename or drop one of them.",
	Run:     func(c *harness.Conn) { features.Prompts.JudgeUnique(c, c.Judge) },
}

var gettable = &harness.Check{
	ID:      "prompts/listed-can-be-got",
	Level:   spec.Advice,
	Needs:   "prompts",
	Section: "server/prompts#getting-a-prompt",
	Rule:    "A prompt that is listed can be got with the arguments that the list marks as required.",
	Sends:   "prompts/get for a sample of the list, as many as --sample, with made-up arguments or else the server's suggestions.",
	Passes:  "A result. An error for made-up arguments leaves that prompt untested.",
	Fix:     "Serve the prompt, and mark every argument that it cannot do without as required.",
	Judges:  []*harness.Check{noCrash},
	Run:     getAll,
}

var noCrash = &harness.Check{
	ID:      "prompts/no-crash",
	Level:   spec.Advice,
	Needs:   "prompts",
	Section: "server/prompts#error-handling",
	Rule:    "Getting a listed prompt with its required arguments does not crash its handler.",
	Sends:   "prompts/get for a sample of the list. Each argument is given and, if optional, left out; it gets the server's suggestions, ids from other results, and unusual text.",
	Passes:  "A result, or an error that gives a reason. The text of an uncaught exception fails, and so does an internal error for what the server itself has offered.",
	Fix:     "Handle these arguments, or refuse them with error -32602 and a message that says why.",
	NotSeen: "No prompt was fetched.",
}

func getAll(c *harness.Conn) {
	if !features.MaySample(c, noCrash) {
		return
	}
	c.List("prompts/list")
	// A prompt is judged by its first reply if it requires nothing, and else by the last of the search for arguments.
	var prompts []transcript.Value
	replies := map[string]*transcript.Reply{}
	explorer := &features.Explorer{Conn: c, Crashes: c.For(noCrash), Seen: func(prompt transcript.Value, attempt explore.Attempt, reply *transcript.Reply) {
		name := features.Prompts.KeyOf(prompt)
		if replies[name] == nil {
			prompts = append(prompts, prompt)
		} else if !attempt.IsSearch || len(features.PromptArguments(prompt, true)) == 0 {
			return
		}
		replies[name] = reply
	}}
	defer func() { // also where a lost answer stops the tour
		var outcomes []features.Outcome
		for _, prompt := range prompts {
			outcomes = append(outcomes, judgePrompt(c, prompt, replies[features.Prompts.KeyOf(prompt)]))
		}
		features.Prompts.NoVerdictIfAllFail(c, "prompts/get", outcomes)
	}()
	features.Tour(c, explorer.Prompts())
}

var missingArgument = &harness.Check{
	ID:      "prompts/missing-argument-error",
	Level:   spec.Should,
	Needs:   "prompts",
	Section: "server/prompts#error-handling",
	Also:    []spec.Section{"server/prompts#implementation-considerations"},
	Rule:    "Getting a prompt without a required argument gets error -32602.",
	Sends:   "prompts/get for a sample of the prompts that require arguments: with them all as a control, and then without the first.",
	Passes:  "That error, for a prompt that was served when it had the argument.",
	Fix:     "Check the required arguments before filling in the prompt, and reply with -32602.",
	NotSeen: "No prompt that was served has a required argument.",
	Start:   harness.SharedDirty,
	Run: func(c *harness.Conn) {
		if !features.MaySample(c) {
			return
		}
		c.List("prompts/list")
		for _, prompt := range features.Prompts.Sample(c, func(prompt transcript.Value) bool { return len(features.PromptArguments(prompt, true)) > 0 }) {
			name, required := features.Prompts.KeyOf(prompt), features.PromptArguments(prompt, true)
			control, arguments := getWithArguments(c, name, required)
			if !features.CanJudge(c.About(name), control) || control.IsError() {
				continue
			}
			delete(arguments, required[0])
			lacking := c.Call("prompts/get", harness.Object{"name": name, "arguments": arguments}, harness.Breaking("it leaves out a required argument"))
			if features.CanJudge(c.About(name), lacking) {
				c.About(name).That(lacking.Code() == spec.CodeInvalidParams, lacking, "Getting the prompt %q without its required argument %q got %s.", name, required[0], lacking)
			}
		}
	},
}

func getPrompt(c *harness.Conn, name string, arguments map[string]string) *transcript.Reply {
	return features.Call(c, "prompts/get", harness.Object{"name": name, "arguments": arguments})
}

// getWithArguments gets a prompt with values for its required arguments, and returns those that it used.
func getWithArguments(c *harness.Conn, name string, required []string) (*transcript.Reply, map[string]string) {
	return features.TryArguments(c, features.PromptRef(name), required, func(arguments map[string]string) *transcript.Reply { return getPrompt(c, name, arguments) })
}

func judgePrompt(c *harness.Conn, prompt transcript.Value, reply *transcript.Reply) features.Outcome {
	name, required := features.Prompts.KeyOf(prompt), features.PromptArguments(prompt, true)
	switch judge := c.About(name); {
	case !features.CanJudge(judge, reply):
	case len(required) == 0:
		judge.That(reply.IsResult(), reply, "The server lists the prompt %q with no required argument, but getting it got %s.", name, reply)
	case reply.IsError():
		judge.Untested(reports.NotSeen, "Getting the prompt %q with made-up arguments got %s.", name, reply)
	default:
		judge.Pass()
	}
	return features.OutcomeOf(reply, len(required) > 0)
}

var unknownError = &harness.Check{
	ID:      "prompts/unknown-prompt-error",
	Level:   spec.Should,
	Needs:   "prompts",
	Section: "server/prompts#error-handling",
	Rule:    "Getting a prompt that does not exist gets error -32602.",
	Sends:   "prompts/get with a name that is not listed.",
	Passes:  "That error, from a server that serves a listed prompt.",
	Fix:     "Reply with -32602 where the name is unknown.",
	Run: func(c *harness.Conn) {
		name := features.Prompts.Unlisted(c, features.PromptMissing)
		reply := getPrompt(c, name, map[string]string{})
		if features.CanJudge(c.Judge, reply) && (!features.NeedsControl(reply, spec.CodeInvalidParams) || getsAtAll(c)) {
			c.That(reply.Code() == spec.CodeInvalidParams, reply, "Getting the unknown prompt %q got %s.", name, reply)
		}
	},
}

// getsAtAll is the control for a refused prompt. If the sampled prompts that need no argument are all refused too, the check is untested.
func getsAtAll(c *harness.Conn) bool {
	names := features.Prompts.Keys(features.Prompts.Sample(c, func(prompt transcript.Value) bool { return len(features.PromptArguments(prompt, true)) == 0 }))
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return getPrompt(c, name, map[string]string{}).IsResult() }) {
		return true
	}
	c.Untested(reports.Blocked, "The server refuses its listed prompts too, so a refusal shows nothing.")
	return false
}

var mediaType = &harness.Check{
	ID:      "prompts/media-type-valid",
	Level:   spec.Must,
	Needs:   "prompts",
	Section: "server/prompts#image-content",
	Also:    []spec.Section{"server/prompts#audio-content"},
	Rule:    "An image or a sound in a prompt has a well-formed MIME type.",
	Passes:  "Each mimeType reads type/subtype.",
	Fix:     "Give the whole type, such as image/png.",
	Judges:  []*harness.Check{embeddedType},
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		result, _ := e.ResultOf("prompts/get")
		for _, message := range result.Get("messages").Items() {
			judgePromptBlock(w, e, message.Get("content"))
		}
	}),
}

var embeddedType = &harness.Check{
	ID:      "prompts/embedded-resource-type",
	Level:   spec.Must,
	Section: "server/prompts#embedded-resources",
	Rule:    "A resource that is embedded in a prompt states its MIME type, although the schema lets it be left out.",
	Passes:  "Each has a mimeType that reads type/subtype.",
	Fix:     "Add mimeType to the resource, such as text/plain.",
}

// judgePromptBlock leaves a mimeType of the wrong JSON type to the schema.
func judgePromptBlock(w *harness.Watch, e *transcript.Event, block transcript.Value) {
	name := e.Request.Message.Params().Get("name")
	switch kind, resource := block.Get("type").Text(), block.Get("resource"); {
	case traffic.PromptEchoes(e, block.Get("mimeType")), traffic.PromptEchoes(e, resource.Get("mimeType")):
	case (kind == "image" || kind == "audio") && block.Get("mimeType").IsString():
		given := block.Get("mimeType")
		w.About(name.Text()).That(features.MediaTypeOf(given) != "", given, "The prompt %s gives its %s the MIME type %s.", name, kind, given)
	case kind == "resource" && resource.IsObject():
		judge, given := w.For(embeddedType).About(name.Text()), resource.Get("mimeType")
		if !given.Exists() {
			judge.Fail(resource, "The prompt %s embeds %s without a mimeType.", name, resource.Get("uri"))
		} else if given.IsString() {
			judge.That(features.MediaTypeOf(given) != "", given, "The prompt %s embeds %s with the MIME type %s.", name, resource.Get("uri"), given)
		}
	}
}
