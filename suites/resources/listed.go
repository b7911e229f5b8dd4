package resources

import (
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var resourceChecks = []*harness.Check{
	urisUnique, readable, templateType, textIsText,
	missingError, uriValidated, subscribable, updatesAsked,
}

var urisUnique = &harness.Check{
	ID:      "resources/uris-unique",
	Level:   spec.Advice,
	Needs:   "resources",
	Section: "server/resources#resource",
	Rule:    "No two listed resources have the same URI.",
	Sends:   "resources/list, through every page.",
	Passes:  "Each URI stands for one resource. Pages may overlap.",
	Fix:     "Give each resource a URI of its own, or list it once.",
	Run:     func(c *harness.Conn) { features.Resources.JudgeUnique(c, c.Judge) },
}

var readable = &harness.Check{
	ID:      "resources/listed-can-be-read",
	Level:   spec.Advice,
	Needs:   "resources",
	Section: "server/resources#reading-resources",
	Rule:    "A resource that is listed can be read.",
	Sends:   "resources/read for a sample of the list, as many as --sample. Web addresses, and resources too large for a message, are left out.",
	Passes:  "A result. Its contents may be several, and have other URIs.",
	Fix:     "Serve the resource, or take it off the list.",
	Run: func(c *harness.Conn) {
		if !features.MaySample(c) {
			return
		}
		c.List("resources/list")
		var replies []features.Outcome
		for _, uri := range features.ResourceSample(c) {
			reply := readResource(c, uri)
			if replies = append(replies, features.OutcomeOf(reply, false)); features.CanJudge(c.About(uri), reply) {
				c.About(uri).That(reply.IsResult(), reply, "The server lists %q, but reading it got %s.", uri, reply)
			}
		}
		features.Resources.NoVerdictIfAllFail(c, "resources/read", replies)
	},
}

func readResource(c *harness.Conn, uri string) *transcript.Reply {
	return features.Call(c, "resources/read", harness.Object{"uri": uri})
}

// isURI asks the protocol's schema, which has the grammar.
func isURI(uri string) bool {
	violations, err := protocol.Validate(spec.V20251125, protocol.Client, harness.Object{"method": "resources/read", "params": harness.Object{"uri": uri}}, nil)
	return err == nil && len(violations) == 0
}

var templateType = &harness.Check{
	ID:      "resources/template-mime-type",
	Level:   spec.Advice,
	Needs:   "resources",
	Section: "schema#resourcetemplate",
	Also:    []spec.Section{"server/resources#resource-templates"},
	Rule:    "A template states a mimeType only if all its resources have that type.",
	Sends:   "resources/read for a sample of the templates, filled in with made-up values or else with the server's suggestions.",
	Passes:  "What is read has the template's type. An error leaves that template untested.",
	Fix:     "Give the contents the template's mimeType, or leave it off the template.",
	Run: func(c *harness.Conn) {
		if !features.MaySample(c) {
			return
		}
		for _, listed := range features.Templates.Sample(c, canBeFilledIn) {
			readThroughTemplate(c, listed)
		}
	},
}

// hasFixedScheme reports whether a template spells its scheme out.
func hasFixedScheme(template string) bool {
	scheme, _, found := strings.Cut(template, ":")
	return found && !strings.Contains(scheme, "{")
}

// canBeFilledIn reports whether any values make a template into a URI that is the server's own.
func canBeFilledIn(listed transcript.Value) bool {
	template := features.Templates.KeyOf(listed)
	return features.TemplateOf(listed) != nil && hasFixedScheme(template) && !features.IsOnTheWeb(template)
}

func readThroughTemplate(c *harness.Conn, listed transcript.Value) {
	template, judge := features.TemplateOf(listed), c.About(features.Templates.KeyOf(listed))
	var uri string
	var reply *transcript.Reply
	features.TryArguments(c, features.TemplateRef(listed), template.Varnames(), func(arguments map[string]string) *transcript.Reply {
		values := uritemplate.Values{}
		for name, argument := range arguments {
			values.Set(name, uritemplate.String(argument))
		}
		// Asking by what is no URI would be our fault, and the server would repeat it in its answer.
		if made, err := template.Expand(values); err == nil && isURI(made) {
			uri, reply = made, readResource(c, made)
		}
		return reply
	})
	if reply == nil {
		judge.Untested(reports.NotSeen, "Made-up values do not make a URI of the template.")
		return
	}
	if !features.Served(reply) {
		judge.Untested(reports.NotSeen, "Reading %q, made up from the template, got %s.", uri, reply)
		return
	}
	for _, content := range reply.Result().Get("contents").Items() {
		stated, given := listed.Get("mimeType"), content.Get("mimeType")
		if content.Get("uri").Text() == uri && features.MediaTypeOf(stated) != "" && features.MediaTypeOf(given) != "" {
			judge.That(features.MediaTypeOf(stated) == features.MediaTypeOf(given), given, "The template states the type %s, but %q has the type %s.", stated, uri, given)
		}
	}
}

var neverText = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "audio/wav", "audio/mpeg", "video/mp4", "application/zip", "application/gzip"}

var textIsText = &harness.Check{
	ID:      "resources/text-is-text",
	Level:   spec.Advice,
	Needs:   "resources",
	Section: "schema#textresourcecontents",
	Rule:    "Contents come as text only if they are text.",
	Passes:  "No text holds a NUL character, or has the type of a well-known binary format.",
	Fix:     "Send binary data in blob, as base64.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		result, _ := e.ResultOf("resources/read")
		for _, content := range result.Get("contents").Items() {
			if text := content.Get("text"); text.IsString() {
				isBinary := slices.Contains(neverText, features.MediaTypeOf(content.Get("mimeType"))) || strings.Contains(text.Text(), "\x00")
				w.About(content.Get("uri").Text()).That(!isBinary, text, "The server sent binary data as the text of %s.", content.Get("uri"))
			}
		}
	}),
}

var subscribable = &harness.Check{
	ID:        "resources/listed-can-be-subscribed",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Needs:     "resources.subscribe",
	Section:   "server/resources#subscriptions",
	Rule:      "A server that declares subscribe lets a client subscribe to a listed resource, and unsubscribe again.",
	Sends:     "resources/subscribe and then resources/unsubscribe, for one listed resource.",
	Passes:    "A result for each.",
	Fix:       "Accept both requests for every listed resource, even one that never changes.",
	Run: func(c *harness.Conn) {
		if !features.MaySample(c) {
			return
		}
		uris := features.ResourceSample(c)
		if len(uris) == 0 {
			return
		}
		for _, method := range []string{"resources/subscribe", "resources/unsubscribe"} {
			reply := features.Call(c, method, harness.Object{"uri": uris[0]})
			c.Given(reply).To(harness.BeAReply("the method to exist", func(r *transcript.Reply) bool { return r.Code() != spec.CodeMethodNotFound }))
			if !reply.IsResult() {
				c.About(uris[0]).Fail(reply, "The server lists %q, but %s for it got %s.", uris[0], method, reply)
				return
			}
		}
		c.Pass()
	},
}

var updatesAsked = &harness.Check{
	ID:        "resources/updates-only-if-subscribed",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Needs:     "resources",
	Section:   "schema#resourceupdatednotification",
	Also:      []spec.Section{"server/resources#subscriptions"},
	Rule:      "Notice of an updated resource goes only to a client that has subscribed.",
	Passes:    "A subscription came first on that connection. The notice may name a part of the resource, or cross with an unsubscribe.",
	Fix:       "Keep subscriptions for each client, and notify only those that have one.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		subscribed := false
		return func(e *transcript.Event) {
			subscribed = subscribed || e.Message.Method() == "resources/subscribe"
			if params, updated := e.Notification("notifications/resources/updated"); updated {
				w.That(subscribed, params.Get("uri"), "The server announced an update of %s to a client that had subscribed to nothing.", params.Get("uri"))
			}
		}
	},
}
