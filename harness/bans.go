package harness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/judge"

	"github.com/agnivade/levenshtein"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// capableClient declares what a server may want to see before it lists a tool.
var capableClient = &Client{Capabilities: func(revision spec.Revision) Object {
	capabilities := Object{"roots": Object{}, "sampling": Object{}}
	if revision >= spec.V20250618 {
		capabilities["elicitation"] = Object{}
	}
	if revision >= spec.V20251125 {
		capabilities["sampling"], capabilities["elicitation"] = Object{"tools": Object{}, "context": Object{}}, Object{"form": Object{}, "url": Object{}}
	}
	if revision == spec.V20251125 {
		capabilities["tasks"] = Object{"list": Object{}, "cancel": Object{}, "requests": Object{
			"sampling": Object{"createMessage": Object{}}, "elicitation": Object{"create": Object{}},
		}}
	}
	return spec.WithExtensions(revision, capabilities)
}}

// UnmatchedBans returns those of [Calls.Never] that match no tool of a target. It judges nothing.
// A caller with several targets fills in [Calls.MatchedElsewhere] from it.
func UnmatchedBans(ctx context.Context, target Target, options Options) []string {
	options.Trace = nil
	empty, _ := NewLedger() // which cannot fail
	e, done := newEngine(ctx, empty, target, options)
	defer done()
	unmatched, _ := e.surveyTools(e.discover())
	return unmatched
}

// checkBans comes before any call. A ban that matches nothing may be a typo, which would let its tool be called.
func (e *engine) checkBans(runs []*revisionRun) {
	unmatched, names := e.surveyTools(runs)
	mayCall := e.options.Calls.AllowsAny() || slices.ContainsFunc(e.ledger.ledger.Sources, func(s *judge.Source) bool {
		return s.NamesTools && spec.Selects(e.options.Only, e.options.Skip, s.Requirements[0].ID)
	})
	for _, ban := range unmatched {
		if len(names) == 0 || slices.Contains(e.options.Calls.MatchedElsewhere, ban) {
			continue
		}
		if strings.ContainsAny(ban, "*?") {
			e.notices = append(e.notices, text.Printable(fmt.Sprintf("--never-call %q matches no listed tool.", ban)))
			continue
		}
		e.mistypedBan = ban
		message := text.Printable(fmt.Sprintf("--never-call names %q, which the server does not list, so no tool was called. The nearest: %s. "+
			"To ban a tool that is not always listed, end its name with *.", ban, text.List(nearest(ban, names), "and")))
		if mayCall {
			e.noVerdict(message)
		} else {
			e.notices = append(e.notices, message)
		}
	}
}

// surveyTools lists the tools of each revision, if there are bans. It returns the bans that match none, and the names.
func (e *engine) surveyTools(runs []*revisionRun) (unmatched, names []string) {
	unmatched = slices.Clone(e.options.Calls.Never)
	for _, as := range []*Client{nil, capableClient} {
		if len(unmatched) == 0 {
			break
		}
		for _, r := range runs {
			for _, tool := range r.survey(as) {
				name := tool.Get("name").Text()
				unmatched = slices.DeleteFunc(unmatched, func(glob string) bool { return client.GlobMatches(glob, name) })
				if len(names) < client.MaxKnownTools {
					names = append(names, strings.Clone(text.Clip(name, 100)))
				}
			}
		}
	}
	return unmatched, names
}

// survey lists the tools on a connection of its own. What goes wrong there is left to the scenarios, which list them again.
func (r *revisionRun) survey(as *Client) (tools []transcript.Value) {
	if r.found.NotSpoken || r.found.Obstacle != nil || !r.found.Server.Declares("tools") {
		return nil
	}
	t := r.newTry(&source{Source: judge.Source{Name: "discovery"}}, true)
	_, bug := catch(func() { tools = t.open(as, Own).ListAfresh("tools/list").Items })
	if closeAll(t.connections); bug != nil {
		panic(bug)
	}
	return tools
}

func nearest(name string, names []string) []string {
	distances := map[string]int{}
	for _, other := range names {
		distances[strconv.Quote(other)] = levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
	}
	sorted := slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b)) })
	return sorted[:min(len(sorted), 3)]
}
