package resources

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var resourceChecks = []*harness.Check{
	urisUnique, readable, templateType, noCrash, textIsText, jsonParses,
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
	Judges:  []*harness.Check{templateType, noCrash},
	Run:     readAll,
}

var noCrash = &harness.Check{
	ID:      "resources/no-crash",
	Level:   spec.Advice,
	Needs:   "resources",
	Section: "server/resources#error-handling",
	Rule:    "Reading a listed resource, or a URI that fits a template, does not crash its handler.",
	Sends:   "resources/read for a sample of the resources and templates. Variables get the server's suggestions, ids from other results, and unusual text.",
	Passes:  "A result, or an error that gives a reason. The text of an uncaught exception fails, and so does an internal error for what the server itself has offered.",
	Fix:     "Handle this URI, or refuse it with an error that says why.",
	NotSeen: "No resource was read.",
}

// readAll explores resources and templates together, since the first may hold the ids that the second need.
func readAll(c *harness.Conn) {
	if !features.MaySample(c, templateType, noCrash) {
		return
	}
	c.List("resources/list")
	var outcomes []features.Outcome
	listed := &features.Explorer{Conn: c, Crashes: c.For(noCrash), Seen: func(resource transcript.Value, _ explore.Attempt, reply *transcript.Reply) {
		uri := features.Resources.KeyOf(resource)
		if outcomes = append(outcomes, features.OutcomeOf(reply, false)); features.CanJudge(c.About(uri), reply) {
			c.About(uri).That(reply.IsResult(), reply, "The server lists %q, but reading it got %s.", uri, reply)
		}
	}}
	unread := map[string]string{} // why, by template
	templates := &features.Explorer{Conn: c, Crashes: c.For(noCrash), Seen: func(listed transcript.Value, attempt explore.Attempt, reply *transcript.Reply) {
		if template := features.Templates.KeyOf(listed); features.Served(reply) {
			delete(unread, template)
			judgeTemplateType(c.For(templateType).About(template), listed, reply)
		} else if attempt.IsSearch {
			unread[template] = fmt.Sprintf("Reading %q, made up from the template, got %s.", reply.Request.Item(), reply)
		}
	}}
	features.Tour(c, append(listed.Resources(), templates.Templates()...))
	for _, template := range slices.Sorted(maps.Keys(unread)) {
		c.For(templateType).About(template).Untested(reports.NotSeen, "%s", unread[template])
	}
	features.Resources.NoVerdictIfAllFail(c, "resources/read", outcomes)
}

func readResource(c *harness.Conn, uri string) *transcript.Reply {
	return features.Call(c, "resources/read", harness.Object{"uri": uri})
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
}

func judgeTemplateType(judge harness.Judge, listed transcript.Value, reply *transcript.Reply) {
	uri := reply.Request.Item()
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

var jsonParses = &harness.Check{
	ID:      "resources/json-parses",
	Level:   spec.Advice,
	Needs:   "resources",
	Section: "schema#textresourcecontents",
	Rule:    "Text with the type application/json is JSON.",
	Passes:  "It parses as one JSON value.",
	Fix:     "Write it with a JSON library, or state another mimeType. Refuse a missing resource with an error.",
	NotSeen: "No text of that type was read.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		result, _ := e.ResultOf("resources/read")
		for _, content := range result.Get("contents").Items() {
			if text := content.Get("text"); text.IsString() && features.MediaTypeOf(content.Get("mimeType")) == "application/json" {
				// A parser may ignore a byte-order mark.
				w.About(content.Get("uri").Text()).That(json.Valid([]byte(strings.TrimPrefix(text.Text(), "\uFEFF"))), text,
					"The text of %s has the type application/json, but is not JSON.", content.Get("uri"))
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
