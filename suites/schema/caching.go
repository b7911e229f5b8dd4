package schema

import (
	"crypto/sha256"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var cachingChecks = []*harness.Check{
	cachingSameScope,
	cachingNoInterimHints,
	{
		ID:        "caching/gateway-keeps-results-apart",
		Level:     spec.Must,
		Revisions: spec.Stateless(),
		Section:   "server/utilities/caching#cache-key",
		Also:      []spec.Section{"server/utilities/caching#cache-scope-field"},
		Rule:      "A server that caches the results of others stores none that answered a retry with input, and shares no private one between credentials.",
		Unchecked: "Whether a result came from a cache cannot be seen from outside.",
	},
	{
		ID:        "caching/scope-is-no-access-control",
		Level:     spec.Must,
		Revisions: spec.Stateless(),
		Section:   "server/utilities/caching#security-considerations",
		Rule:      "The server expects public results to reach other callers, and guards each tool, prompt and resource by more than cacheScope.",
		Unchecked: "It takes several users' credentials, and knowing what each of them may see.",
	},
}

var cachingHints = &harness.Check{
	ID:        "caching/hints-present",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "server/utilities/caching#cacheable-results",
	Rule:      "Each complete result of server/discover, resources/read and the four list methods has ttlMs and cacheScope.",
	Passes:    "Both are there, on every page.",
	Fix:       `Add both. "ttlMs": 0 with "cacheScope": "private" is always safe.`,
}

var cachingTTL = &harness.Check{
	ID:        "caching/ttl-valid",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "server/utilities/caching#time-to-live-ttl-field",
	Rule:      "ttlMs is a whole number of milliseconds, and not negative.",
	Passes:    "An integer from 0 up.",
	Fix:       "Round the value, and send 0 for a result that must not be reused.",
}

var cachingScope = &harness.Check{
	ID:        "caching/scope-valid",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "server/utilities/caching#cache-scope-field",
	Rule:      "cacheScope is public or private.",
	Passes:    "One of those two strings, in lower case.",
	Fix:       `Send "private" unless every user gets the same result.`,
}

// cachingOpenListings bounds the listings that are followed at once on a connection.
const cachingOpenListings = 1000

var cachingSameScope = &harness.Check{
	ID:        "caching/same-scope-on-all-pages",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "server/utilities/caching#interaction-with-pagination",
	Rule:      "All pages of one listing have the same cacheScope.",
	Passes:    "Each page has the scope of the page whose cursor led to it. ttlMs may differ.",
	Fix:       "Choose the scope for the whole list: private, if any page is.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		scopes := map[[sha256.Size]byte]string{} // by the method and cursor of the next page, which may be long
		return eachResult(func(w *harness.Watch, e *transcript.Event, result transcript.Value) {
			scope := result.Get("cacheScope")
			if !isCacheableList(e.Method()) || (scope.Text() != "public" && scope.Text() != "private") {
				return
			}
			key := func(cursor transcript.Value) [sha256.Size]byte {
				return sha256.Sum256([]byte(e.Method() + cursor.Key()))
			}
			asked := key(e.Request.Message.Params().Get("cursor"))
			if earlier, follows := scopes[asked]; follows {
				delete(scopes, asked)
				w.About(e.Method()).That(earlier == scope.Text(), scope, "A page of %s has the cacheScope %s, after one with %q.", e.Method(), scope, earlier)
			}
			if next := result.Get("nextCursor"); next.IsString() && len(scopes) < cachingOpenListings {
				scopes[key(next)] = scope.Text()
			}
		})(w)
	},
}

var cachingNoInterimHints = &harness.Check{
	ID:        "caching/no-hints-on-input-required",
	Level:     spec.Advice,
	Revisions: spec.Stateless(),
	Section:   "server/utilities/caching#cacheable-results",
	Rule:      "An input_required result has no caching hints, since it cannot be cached.",
	Passes:    "It has neither ttlMs nor cacheScope.",
	Fix:       "Add the hints to complete results only.",
	Watch: eachResult(func(w *harness.Watch, e *transcript.Event, result transcript.Value) {
		if result.Get("resultType").Text() != "input_required" {
			return
		}
		hint := result.Get("ttlMs")
		if !hint.Exists() {
			hint = result.Get("cacheScope")
		}
		w.About(e.Method()).That(!hint.Exists(), hint, "%s asks for input, yet has %s as %s.", describe(e), hint, hint.Path())
	}),
}

// cachingApplies reports whether the event is a result that has to give caching hints.
func cachingApplies(e *transcript.Event) bool {
	method := e.Method()
	return e.Message.Result().Get("resultType").Text() == "complete" &&
		(isCacheableList(method) || method == "server/discover" || method == "resources/read")
}

func isCacheableList(method string) bool {
	return spec.MethodNamed(method).IsList() && spec.MethodNamed(method).ExistsIn(spec.V20260728)
}
