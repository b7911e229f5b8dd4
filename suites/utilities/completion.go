package utilities

import (
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var completionChecks = []*harness.Check{completionAnswered, completionInputValidated, completionAtMost100}

// completable is a listed prompt or template, with its first arguments or variables.
type completable struct {
	subject   string
	arguments []string
	ref       harness.Object
}

const maxCompleted = 10

func completionSample(c *harness.Conn) (all []completable) {
	add := func(subject string, arguments []string, ref harness.Object) {
		all = append(all, completable{subject, arguments[:min(len(arguments), maxCompleted)], ref})
	}
	for _, prompt := range features.Prompts.Sample(c, func(prompt transcript.Value) bool { return len(features.PromptArguments(prompt, false)) > 0 }) {
		name := features.Prompts.KeyOf(prompt)
		add(name, features.PromptArguments(prompt, false), features.PromptRef(name))
	}
	for _, listed := range features.Templates.Sample(c, func(t transcript.Value) bool {
		return features.TemplateOf(t) != nil && len(features.TemplateOf(t).Varnames()) > 0
	}) {
		add(features.Templates.KeyOf(listed), features.TemplateOf(listed).Varnames(), features.TemplateRef(listed))
	}
	return all
}

// completeTyped goes on as a user who types would: the start of a suggestion, and then text that matches none.
func completeTyped(c *harness.Conn, item completable, argument, suggestion string) {
	first, _ := utf8.DecodeRuneInString(suggestion)
	for _, typed := range []string{string(first), "Zoë (100% [日本語"} {
		reply := features.Call(c, "completion/complete", harness.Object{"ref": item.ref, "argument": harness.Object{"name": argument, "value": typed}})
		if crash.In(reply, true) {
			c.About(item.subject).Fail(reply, "Completing %q of %q from %q got %s.", argument, item.subject, typed, reply)
		}
	}
}

// completionExists stops the scenario at error -32601, or skips the check in the revision where that is the way to say no.
func completionExists(c *harness.Conn, reply *transcript.Reply) bool {
	if reply.Code() == spec.CodeMethodNotFound && c.Revision() == spec.V20241105 {
		c.Skip("The server has no completion.")
		return false
	}
	c.Given(reply).To(harness.BeAReply("the method to exist", func(r *transcript.Reply) bool { return r.Code() != spec.CodeMethodNotFound }))
	return true
}

var completionAnswered = &harness.Check{
	ID:      "completion/listed-can-be-completed",
	Level:   spec.Advice,
	SkipIf:  features.OnlyIfCompletes,
	Section: "server/utilities/completion#requesting-completions",
	Rule:    "Completing an argument of a listed prompt or template gets a result, even where there is nothing to suggest.",
	Sends:   "completion/complete for each argument of a sample of the prompts and templates, with nothing typed and, where that brings suggestions, with some text; then for a prompt that is not listed.",
	Passes:  "A result.",
	Fix:     "Reply with empty values where there is nothing to suggest.",
	Judges:  []*harness.Check{completionUnknownPrompt},
	Run: func(c *harness.Conn) {
		if !features.MaySample(c, completionUnknownPrompt) {
			return
		}
		completes := false
		for _, item := range completionSample(c) {
			for _, argument := range item.arguments {
				reply, judge := features.CompletionOf(c, item.ref, argument), c.About(item.subject)
				if !completionExists(c, reply) {
					return
				}
				if features.CanJudge(judge, reply) {
					completes = judge.That(reply.IsResult(), reply, "Completing %q of %q got %s.", argument, item.subject, reply) || completes
				}
				if suggestion := reply.Result().Get("completion", "values").Index(0).Text(); suggestion != "" {
					completeTyped(c, item, argument, suggestion)
				}
			}
		}
		if !completes || !c.Declares("prompts") || c.Revision() == spec.V20241105 {
			return
		}
		name := features.Prompts.Unlisted(c, features.PromptMissing)
		if reply := features.CompletionOf(c, features.PromptRef(name), "argument"); features.CanJudge(c.For(completionUnknownPrompt), reply) {
			c.For(completionUnknownPrompt).That(reply.Code() == spec.CodeInvalidParams, reply, "Completing for the unknown prompt %q got %s.", name, reply)
		}
	},
}

var completionUnknownPrompt = &harness.Check{
	ID:        "completion/unknown-prompt-error",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20250326),
	Needs:     "prompts",
	Section:   "server/utilities/completion#error-handling",
	Rule:      "Completing for a prompt that does not exist gets error -32602.",
	Passes:    "That error, from a server that completes for something listed.",
	Fix:       "Look the prompt up first, and reply with -32602 if there is none.",
}

var completionInputValidated = &harness.Check{
	ID:      "completion/input-validated",
	Level:   spec.Should,
	SkipIf:  features.OnlyIfCompletes,
	Section: "server/utilities/completion#security",
	Also:    []spec.Section{"server/utilities/completion#implementation-considerations"},
	Rule:    "The server checks a completion request before serving it. The page says so once as a MUST and once as a SHOULD, and the milder is taken.",
	Sends:   "completion/complete for something listed, and then the same without its argument member.",
	Passes:  "The first is served and the second refused.",
	Fix:     "Check that ref and argument are there, and reply with -32602 if not.",
	Start:   harness.SharedDirty,
	Judges:  []*harness.Check{completionMissingArgument},
	Run: func(c *harness.Conn) {
		if !features.MaySample(c, completionMissingArgument) {
			return
		}
		for _, item := range completionSample(c) {
			control := features.CompletionOf(c, item.ref, item.arguments[0])
			if !completionExists(c, control) {
				return
			}
			if !control.IsResult() {
				c.Untested(reports.Blocked, "Even a well-formed completion/complete got %s.", control)
				continue
			}
			reply := c.Call("completion/complete", harness.Object{"ref": item.ref}, harness.Breaking("its completion/complete has no argument"))
			if c.That(reply.IsRefusal(), reply, "A completion/complete without an argument got %s.", reply) {
				c.For(completionMissingArgument).That(reply.Code() == spec.CodeInvalidParams, reply, "A completion/complete without an argument got %s.", reply)
			}
			return
		}
	},
}

var completionMissingArgument = &harness.Check{
	ID:        "completion/missing-argument-error",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20250326),
	Section:   "server/utilities/completion#error-handling",
	Rule:      "A completion request that lacks something required is refused with error -32602.",
	Passes:    "That error.",
	Fix:       "Report a failed validation as -32602.",
}

// From 2026-07-28 the limit is part of the schema.
var completionAtMost100 = &harness.Check{
	ID:        "completion/at-most-100-values",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	SkipIf:    features.OnlyIfCompletes,
	Section:   "server/utilities/completion#completion-results",
	Rule:      "One completion has at most 100 values.",
	Passes:    "No answer has more. Its total may be higher.",
	Fix:       "Send the best 100, and set hasMore.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		result, _ := e.ResultOf("completion/complete")
		if values := result.Get("completion", "values"); values.IsArray() {
			w.That(values.Len() <= 100, values, "The server suggested %d values in one answer.", values.Len())
		}
	}),
}
