package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

var metaKeySyntax = &harness.Check{
	ID:        "meta/key-syntax",
	Level:     spec.Must,
	Revisions: spec.Since(spec.V20250618),
	Section:   "basic/index#meta",
	Rule:      "A _meta key is an optional prefix of dotted labels and a slash, then a name that is empty or has a letter or digit at both ends.",
	Passes:    "Every top-level key of each _meta in the protocol's own objects has that form. Keys inside values and tool data are free.",
	Fix:       "Rename the key, as in com.example/build-id. Labels start with a letter and may hold hyphens; names start and end with a letter or digit.",
	Judges:    []*harness.Check{metaNameCharacters, metaReverseDNS, metaReservedPrefix, metaTraceContext},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		return metaEach("_meta", func(j harness.Judge, e *transcript.Event, meta transcript.Value) {
			for key, held := range meta.Members() {
				metaJudgeKey(j, w.Server(), e.Revision, key, held)
			}
		})(w)
	},
}

var metaNameCharacters = &harness.Check{
	ID:        "meta/key-name-characters",
	Level:     spec.Advice,
	Revisions: spec.Since(spec.V20250618),
	Section:   "basic/index#meta",
	Rule:      "Inside the name of a _meta key stand letters, digits, hyphens, underscores and dots. The text allows these with a MAY, and has no MUST against others.",
	Passes:    "No name has another character, such as a second slash.",
	Fix:       "Use a dot or a hyphen in its place, unless a client demands that very key.",
}

var metaReverseDNS = &harness.Check{
	ID:        "meta/prefix-reverse-dns",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20251125),
	Section:   "basic/index#meta",
	Rule:      "The prefix of a _meta key is a domain name in reverse order.",
	Passes:    "It starts with a top-level domain. A prefix that is no domain name in either order is not judged.",
	Fix:       "Write com.example/ in place of example.com/.",
}

var metaReservedPrefix = &harness.Check{
	ID:        "meta/reserved-prefix",
	Level:     spec.Advice,
	Revisions: spec.Since(spec.V20250618),
	Section:   "basic/index#meta",
	Rule:      "The server makes up no _meta key under a prefix that MCP reserves.",
	Passes:    "A key under such a prefix is one that the specification defines, or the server declares an extension with that prefix.",
	Fix:       "Move the key under a prefix of your own domain.",
}

var metaTraceContext = &harness.Check{
	ID:        "meta/trace-context",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/index#meta",
	Rule:      "traceparent, tracestate and baggage, in _meta, have the formats of W3C Trace Context and W3C Baggage.",
	Passes:    "Each is a string that would be valid as the HTTP header of that name.",
	Fix:       "Let your OpenTelemetry propagator write the values, and leave out those that it does not set.",
}

var metaExtensionIDs = &harness.Check{
	ID:        "meta/extension-id",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/versioning#extension-negotiation",
	Rule:      "Each key of capabilities.extensions has the form of a _meta key, and has a prefix.",
	Passes:    "Every id reads like com.example/feature.",
	Fix:       "Put your reversed domain name and a slash before the extension's name.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		result, _ := e.ResultOf("server/discover")
		for id, settings := range result.Get("capabilities", "extensions").Members() {
			labels, flaw := metaParseKey(id)
			if labels == nil {
				flaw = "it has no prefix"
			} else if outsider := metaNameOutsider(id); flaw == "" && outsider != "" {
				flaw = fmt.Sprintf("its name holds %q", outsider)
			}
			w.About(id).That(flaw == "", settings, "The server declares the extension %q, which is no legal id: %s.", text.Clip(id, 120), flaw)
		}
	}),
}

var (
	metaLabel    = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$`)
	metaName     = regexp.MustCompile(`(?s)^([A-Za-z0-9](.*[A-Za-z0-9])?)?$`)
	metaOutsider = regexp.MustCompile(`[^A-Za-z0-9._-]`)
)

// metaParseKey returns the labels of a key's prefix, and what is wrong with the key, if anything.
func metaParseKey(key string) (labels []string, flaw string) {
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if hasPrefix {
		labels = strings.Split(prefix, ".")
	} else {
		name = key
	}
	switch {
	case slices.ContainsFunc(labels, func(label string) bool { return !metaLabel.MatchString(label) }):
		flaw = "each label before the slash has to start with a letter, end with a letter or digit, and hold only those and hyphens"
	case !metaName.MatchString(name):
		flaw = "the name has to start and end with a letter or digit"
	}
	return labels, flaw
}

// metaNameOutsider returns the first character in a key's name that the text does not provide for, or "".
func metaNameOutsider(key string) string {
	return metaOutsider.FindString(key[strings.Index(key, "/")+1:])
}

// metaDefinedKeys are those that some revision defines under MCP's own prefix.
var metaDefinedKeys = []string{
	spec.MetaVersion, spec.MetaCapabilities, spec.MetaClientInfo, spec.MetaServerInfo,
	spec.MetaLogLevel, spec.MetaSubscription,
	spec.MetaRelatedTask, "io.modelcontextprotocol/model-immediate-response",
}

func metaJudgeKey(j harness.Judge, server *transcript.Server, revision spec.Revision, key string, held transcript.Value) {
	labels, flaw := metaParseKey(key)
	shown := text.Clip(key, 120)
	if !j.That(flaw == "", held, "The _meta key %q is not legal: %s.", shown, flaw) {
		return
	}
	outsider := metaNameOutsider(key)
	j.For(metaNameCharacters).That(outsider == "", held, "The _meta key %q holds %q in its name.", shown, outsider)
	if grammar := metaTraceGrammars[key]; grammar != nil && revision.IsStateless() {
		j.For(metaTraceContext).That(held.IsString() && grammar(strings.Trim(held.Text(), " \t")), held, "The %s in _meta is %s, which is not in the W3C format.", key, held)
	}
	if len(labels) < 2 {
		return
	}
	// Some companies own a top-level domain, so com at the end outweighs one at the start.
	first, last := strings.ToLower(labels[0]), strings.ToLower(labels[len(labels)-1])
	isReversed := metaIsTopLevel(first) && (last != "com" || first == "com" || len(first) == 2)
	if revision >= spec.V20251125 && (isReversed || metaIsTopLevel(last)) {
		j.For(metaReverseDNS).That(isReversed, held, "The _meta key %q has a domain name as its prefix, but not in reverse order.", shown)
	}
	isMadeUp := metaIsReserved(labels, revision) && !slices.Contains(metaDefinedKeys, key) && !metaHasExtensionUnder(server, labels)
	j.For(metaReservedPrefix).That(!isMadeUp, held, "The _meta key %q is under a prefix that MCP reserves, and the specification does not define it.", shown)
}

func metaIsTopLevel(label string) bool {
	_, isManaged := publicsuffix.PublicSuffix("example." + label)
	return isManaged || len(label) == 2 // the list lacks some countries' bare domains
}

// metaIsReserved takes a prefix of at least two labels.
func metaIsReserved(labels []string, revision spec.Revision) bool {
	deciding := labels[1:2]
	if revision == spec.V20250618 {
		deciding = labels[:len(labels)-1]
	}
	return slices.Contains(deciding, "mcp") || slices.Contains(deciding, "modelcontextprotocol")
}

func metaHasExtensionUnder(server *transcript.Server, labels []string) bool {
	for id := range server.Capabilities.Get("extensions").Members() {
		// The extension a.b/c may also have keys under a.b.c/.
		if prefix := strings.Join(labels, "."); strings.HasPrefix(id, prefix+"/") || strings.Replace(id, "/", ".", 1) == prefix {
			return true
		}
	}
	return false
}

var metaTraceGrammars = map[string]func(string) bool{
	"traceparent": metaIsTraceparent,
	"tracestate":  metaListOf(32, `([a-z0-9][a-z0-9_*/@-]{0,255}=[ -+\--<>-~]{1,256})?`),
	"baggage":     metaListOf(180, metaBaggageKey+metaBaggageValue+`([ \t]*;[ \t]*`+metaBaggageKey+`(`+metaBaggageValue+`)?)*`),
}

const (
	metaBaggageKey   = "[A-Za-z0-9!#$%&'*+.^_`|~-]+"
	metaBaggageValue = `[ \t]*=[ \t]*[!#-+\--:<-\[\]-~]*`
)

var metaTraceparent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?$`)
})

func metaIsTraceparent(header string) bool {
	fields := metaTraceparent().FindStringSubmatch(header)
	if fields == nil {
		return false
	}
	version, trace, parent, later := fields[1], fields[2], fields[3], fields[4]
	return version != "ff" && (version != "00" || later == "") && strings.Trim(trace, "0") != "" && strings.Trim(parent, "0") != ""
}

// metaListOf makes the test for a header that lists up to limit members, with commas between them.
func metaListOf(limit int, member string) func(string) bool {
	grammar := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + member + ")$") })
	return func(header string) bool {
		members := strings.SplitN(header, ",", limit+1)
		return header == "" || (len(members) <= limit && !slices.ContainsFunc(members, func(m string) bool {
			return !grammar().MatchString(strings.Trim(m, " \t"))
		}))
	}
}
