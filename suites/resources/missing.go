package resources

import (
	"regexp"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

// missing has a scheme of our own, since a URI in one of the server's may match a template.
const missing = "conform-missing://no/such-resource"

var missingError = &harness.Check{
	ID:      "resources/missing-resource-error",
	Level:   spec.Should,
	LevelAt: spec.LevelIn(spec.Must, spec.Stateless()),
	Needs:   "resources",
	Section: "server/resources#error-handling",
	Rule:    "Reading a resource that does not exist gets error -32002 or, from 2026-07-28, error -32602.",
	Sends:   "resources/read for a URI in a scheme that the server does not have.",
	Passes:  "That error. Untested where a template takes any scheme.",
	Fix:     "Reply with -32002 to clients up to 2025-11-25, and with -32602 to later ones.",
	Judges:  []*harness.Check{missingNotEmpty},
	Run: func(c *harness.Conn) {
		want := spec.CodeResourceNotFound
		if c.Revision().IsStateless() {
			want = spec.CodeInvalidParams
		}
		reply := readResource(c, features.Resources.Unlisted(c, missing))
		if !features.CanJudge(c.Judge, reply) {
			return
		}
		if reply.Code() != want && takesAnyScheme(c) {
			c.Untested(reports.NotSeen, "One of the server's templates takes any scheme, so no URI is sure to be missing.")
			return
		}
		if contents := reply.Result().Get("contents"); c.Revision().IsStateless() && !c.For(missingNotEmpty).That(
			!contents.IsArray() || contents.Len() > 0, contents, "The server answered a read of a resource that does not exist with empty contents.") {
			return
		}
		if reply.Code() == spec.CodeInvalidParams && want != spec.CodeInvalidParams {
			reply = missingInOwnScheme(c, reply)
		}
		if !features.NeedsControl(reply, want) || readsAtAll(c) {
			c.That(reply.Code() == want, reply, "Reading a resource that does not exist got %s, not error %d.", reply, want)
		}
	},
}

var missingNotEmpty = &harness.Check{
	ID:        "resources/missing-resource-not-empty",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "server/resources#error-handling",
	Rule:      "A resource that does not exist is never answered with empty contents.",
	Passes:    "Anything but a result whose contents are [].",
	Fix:       "Reply with error -32602: empty contents say that the resource exists.",
}

// openScheme matches a template with an expression where the scheme goes.
var openScheme = regexp.MustCompile(`^[^:/]*\{`)

func takesAnyScheme(c *harness.Conn) bool {
	return slices.ContainsFunc(features.Templates.Keys(features.Templates.Items(c)), openScheme.MatchString)
}

// missingInOwnScheme gives a second chance to a server that takes a foreign scheme for an invalid parameter.
func missingInOwnScheme(c *harness.Conn, first *transcript.Reply) *transcript.Reply {
	const suffix = "-conform-missing"
	uris := slices.DeleteFunc(features.Resources.Keys(features.Resources.Items(c)), features.IsOnTheWeb)
	if len(uris) > 0 && features.IsURI(slices.Min(uris)+suffix) {
		if second := readResource(c, slices.Min(uris)+suffix); second.Code() == spec.CodeResourceNotFound {
			return second
		}
	}
	return first
}

// readsAtAll is the control for a refused read. If the whole sample is refused too, the check is untested.
func readsAtAll(c *harness.Conn) bool {
	uris := features.ResourceSample(c)
	if len(uris) == 0 || slices.ContainsFunc(uris, func(uri string) bool { return readResource(c, uri).IsResult() }) {
		return true
	}
	c.Untested(reports.Blocked, "The server refuses to read its listed resources too, so a refusal shows nothing.")
	return false
}

var uriValidated = &harness.Check{
	ID:      "resources/uri-validated",
	Level:   spec.Must,
	Needs:   "resources",
	Section: "server/resources#security-considerations",
	Rule:    "The server checks the URIs that a client sends.",
	Sends:   "resources/read for a text that is not a URI.",
	Passes:  "A refusal. Untested where the server gives a result for a well-formed URI that does not exist, too.",
	Fix:     "Parse the URI before using it, and reply with error -32602 if that fails.",
	Start:   harness.SharedDirty,
	Run: func(c *harness.Conn) {
		const notAURI = "conform not a uri"
		if !readsAtAll(c) {
			return
		}
		reply := c.Call("resources/read", harness.Object{"uri": notAURI}, harness.Breaking("it asks for a resource by a text that is not a URI"))
		switch {
		case reply.Code() == spec.CodeMethodNotFound && len(features.ResourceSample(c)) == 0:
			c.Untested(reports.Blocked, "The refusal has the code of a missing method, and no listed resource was read to show that it exists.")
		case reply.IsRefusal():
			c.Pass()
		case !features.CanJudge(c.Judge, reply):
		case takesAnyScheme(c) || !readResource(c, missing).IsRefusal():
			c.Untested(reports.Blocked, "The server gives a result for any resource, so whether it checks the URI does not show.")
		default:
			c.Fail(reply, "The server refuses a URI that it does not have, yet it served %q, which is not a URI.", notAURI)
		}
	},
}
