package schema

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// strictChecks are about what the schemas take, and strict clients drop.
var strictChecks = []*harness.Check{noLoneSurrogates, safeIntegers, formatsHold, defaultsFit}

var noLoneSurrogates = &harness.Check{
	ID:      "compat/no-lone-surrogates",
	Level:   spec.Advice,
	Section: "https://github.com/inkeep/open-knowledge/issues/472",
	Rule:    "No string holds half of a surrogate pair. JSON's grammar allows the escape, but the Python SDK's client was reported to drop the whole message.",
	Passes:  `Each escape from \ud800 to \udfff is one of a pair.`,
	Fix:     "Cut text between characters, not between UTF-16 units. In JavaScript, toWellFormed() repairs a string.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		mayEcho := false
		return func(e *transcript.Event) {
			if (e.Kind != transcript.Sent && e.Kind != transcript.Received) || !e.StartsFrame() || mayEcho {
				return
			}
			switch path, found := loneSurrogate(e.Raw); {
			case e.Kind == transcript.Sent:
				mayEcho = found
			case !found:
				w.Pass()
			case e.Message.Batch.Exists():
				w.Fail(e, "A batch holds half of a surrogate pair, as is left when text is cut inside an emoji.")
			default:
				at := e.Message.At(path...)
				w.About(e.Subject()).Fail(at, "The text at %s holds half of a surrogate pair, as is left when text is cut inside an emoji.", at.Path())
			}
		}
	},
}

// loneSurrogate returns the path of the first string in a JSON text that has one. Bytes that are not UTF-8 are another finding.
func loneSurrogate(raw []byte) (path []string, found bool) {
	if (!bytes.Contains(raw, []byte(`\ud`)) && !bytes.Contains(raw, []byte(`\uD`))) || !utf8.Valid(raw) {
		return nil, false
	}
	_, err := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true)).ReadValue()
	fault, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if !isSyntax || !jsontext.Value(raw).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return nil, false
	}
	return slices.Collect(fault.JSONPointer.Tokens()), true
}

var defaultsFit = &harness.Check{
	ID:      "compat/defaults-fit-schema",
	Level:   spec.Advice,
	Needs:   "tools",
	Section: "https://github.com/NVIDIA/NeMo-Agent-Toolkit/pull/1507",
	Also:    []spec.Section{"server/tools#tool"},
	Rule:    "Each default in a tool's inputSchema fits the schema that it stands in, as JSON Schema recommends. NeMo Agent Toolkit was reported to send a string's default of null, and to have the call refused.",
	Sends:   "tools/list, through every page.",
	Passes:  "Each default is valid.",
	Fix:     "Leave out a default of null, or allow null in the type. In Python, write str | None = None, not str = None.",
	NotSeen: "No inputSchema has a default.",
	Run: func(c *harness.Conn) {
		for tool := range c.Listed("tools/list") {
			schema, j := tool.Get("inputSchema"), c.About(tool.Get("name").Text())
			switch tried, bad, err := untrusted.BadDefaults(schema.Data()); {
			case len(bad) > 0:
				at := schema.At(bad[0].Path...)
				j.Fail(at, "The tool %s has the default %s at %s, which its own schema refuses: %s.", tool.Get("name"), at, untrusted.Pointer(bad[0].Path), bad[0].Problem)
			case err != nil:
				j.Untested(reports.NotSeen, "The inputSchema %v.", err)
			case tried > 0:
				j.Pass()
			}
		}
	},
}
