package suites

import (
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/sample"
	"github.com/mcp-conform/mcp-conform/internal/subject"
	"github.com/mcp-conform/mcp-conform/reports"
)

var featureChecks = slices.Concat(toolListChecks, toolSchemaChecks, toolHeaderChecks, resourceChecks, promptChecks,
	completionChecks, paginationChecks, listStabilityChecks, loggingChecks, toolCompatChecks, featureUnchecked)

// featureList is one of the lists that a server offers.
type featureList struct {
	capability, method string
	member             string // of the result, which holds the items
	key                string // the member that tells items apart
}

var (
	toolList     = featureList{"tools", "tools/list", "tools", "name"}
	resourceList = featureList{"resources", "resources/list", "resources", "uri"}
	templateList = featureList{"resources", "resources/templates/list", "resourceTemplates", "uriTemplate"}
	promptList   = featureList{"prompts", "prompts/list", "prompts", "name"}
)

func featureLists(server *harness.Server) []featureList {
	return slices.DeleteFunc([]featureList{toolList, resourceList, templateList, promptList},
		func(l featureList) bool { return !server.Declares(l.capability) })
}

func unlessItLists(server *harness.Server) string {
	if len(featureLists(server)) == 0 {
		return "The server declares no tools, resources or prompts."
	}
	return ""
}

// items is empty where the list is not declared, or refused.
func (l featureList) items(c *harness.Conn) []value {
	if !c.Declares(l.capability) {
		return nil
	}
	return c.TryList(l.method).Items
}

func (l featureList) keyOf(item value) string { return item.Get(l.key).Text() }

func (l featureList) keys(items []value) []string {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = l.keyOf(item)
	}
	return keys
}

// unlisted lengthens a name until no item has it.
func (l featureList) unlisted(c *harness.Conn, name string) string {
	for _, key := range slices.Sorted(slices.Values(l.keys(c.List(l.method).Items))) {
		if key == name {
			name += "x"
		}
	}
	return name
}

// sample picks --sample of the items that suit, spread evenly over their sorted keys, so that the order of the list does not matter.
// Those that the baseline names come on top, or its entries would count as fixed whenever the sample moves.
func (l featureList) sample(c *harness.Conn, suits func(value) bool) []value {
	byKey := map[string]value{}
	for _, item := range l.items(c) {
		if item.Get(l.key).IsString() && suits(item) {
			byKey[l.keyOf(item)] = item
		}
	}
	keys := slices.Sorted(maps.Keys(byKey))
	size, wanted := min(len(keys), c.Options().Sample), map[string]bool{}
	if size == 0 {
		return nil
	}
	for i := range size {
		wanted[keys[i*len(keys)/size]] = true
	}
	for _, known := range c.Options().Gate.Baseline.Subjects() {
		_, item := subject.Split(known)
		wanted[item] = true
	}
	var picked []value
	for _, key := range keys {
		if wanted[key] {
			picked = append(picked, byKey[key])
		}
	}
	return picked
}

// judgeUnique fails a key that one page has twice, or that two pages give to different items. Pages may overlap.
func (l featureList) judgeUnique(c *harness.Conn, judge harness.Judge) {
	type sighting struct {
		page int
		item value
	}
	listing, seen := c.List(l.method), map[string]sighting{}
	for number, page := range listing.Pages {
		for _, item := range page.Result().Get(l.member).Items() {
			key := item.Get(l.key)
			if earlier, repeated := seen[key.Text()]; repeated && key.IsString() && (earlier.page == number || !earlier.item.Equal(item)) {
				judge.About(key.Text()).Fail(key, "%s has two entries with the %s %s.", l.method, l.key, key)
			} else if key.IsString() {
				judge.Pass()
			}
			seen[key.Text()] = sighting{number, item}
		}
	}
}

// maySample reports whether listed items may be tried. If not, it says so for the scenario's check and the others.
func maySample(c *harness.Conn, others ...*harness.Check) bool {
	if c.Options().Sample > 0 {
		return true
	}
	const reason = "No listed item was tried: raise --sample above 0."
	c.Untested(reports.NotSeen, reason)
	unlessJudged(c, reason, others...)
	return false
}

// featureOutcome is how the read of a listed resource, or the get of a listed prompt, went.
type featureOutcome struct {
	internalError string // what came, if it was one
	madeUp        bool   // the arguments were, and may be the cause
}

func outcomeOf(reply *harness.Reply, madeUp bool) featureOutcome {
	if reply.Code() != codeInternalError {
		return featureOutcome{}
	}
	return featureOutcome{reply.String(), madeUp}
}

// noVerdictIfAllBroke keeps a server from passing whose every item is out of order, since none of their contents was judged.
func (l featureList) noVerdictIfAllBroke(c *harness.Conn, method string, outcomes []featureOutcome) {
	plain := slices.IndexFunc(outcomes, func(o featureOutcome) bool { return !o.madeUp })
	if plain >= 0 && !slices.Contains(outcomes, featureOutcome{}) {
		c.NoVerdict("Every %s that was tried got an internal error, such as %s, so no content was judged. "+
			"Serve the %s, drop the capability, or leave the area out with --skip %[3]s.", method, outcomes[plain].internalError, l.capability)
	}
}

// featureCall sends a request that may ask for anything lawful, and stops the scenario unless something comes back.
func featureCall(c *harness.Conn, method string, params object, options ...harness.Option) *harness.Reply {
	reply := c.Call(method, params, options...)
	c.Given(reply).To(harness.BeAnswered())
	return reply
}

// featureServed reports whether a reply is a finished result.
func featureServed(reply *harness.Reply) bool { return reply.IsResult() && !featureWantsInput(reply) }

func featureWantsInput(reply *harness.Reply) bool {
	return reply.Request.Revision.IsStateless() && reply.Result().Get("resultType").Text() == "input_required"
}

// featureSettled reports whether a reply can be judged. One that asks for input, or has no JSON-RPC answer leaves the check untested.
func featureSettled(judge harness.Judge, reply *harness.Reply) bool {
	switch {
	case featureWantsInput(reply), reply.Code() == codeURLElicitation, reply.Code() == codeMissingCapability:
		judge.Untested(reports.NotSeen, "The server wants input from the client before it answers %s.", reply.Request.Method())
	case !reply.IsResult() && !reply.IsError():
		judge.Untested(reports.Blocked, "%s got %s.", reply.Request.Method(), reply)
	default:
		return true
	}
	return false
}

// needsControl reports whether the answer to a request for something missing could just as well come from a server that serves nothing.
func needsControl(reply *harness.Reply, want int) bool {
	return reply.Code() == want || reply.Code() == codeInternalError
}

// featureArguments makes up a string for each name: a reserved address where the name suggests one, and else "1", which also reads as a number.
func featureArguments(names []string) map[string]string {
	arguments := map[string]string{}
	for _, name := range names {
		// This schema allows a value whatever the name, and an empty one would do no harm.
		made, _ := sample.From(object{"type": "object", "required": []any{name}, "properties": object{name: object{"type": "string", "default": "1"}}})
		members, _ := made.(object)
		arguments[name], _ = members[name].(string)
	}
	return arguments
}

// featureTry sends a request with made-up arguments. If that is refused, it tries once more with those that the server suggests.
// send may return nil for arguments that it cannot use.
func featureTry(c *harness.Conn, ref object, names []string, send func(map[string]string) *harness.Reply) (*harness.Reply, map[string]string) {
	const maxMadeUp, maxSuggested = 100, 4
	arguments := featureArguments(names[:min(len(names), maxMadeUp)])
	reply := send(arguments)
	if reply == nil || !reply.IsError() || unlessItCompletes(c.Server()) != "" {
		return reply, arguments
	}
	suggested := maps.Clone(arguments)
	for _, name := range names[:min(len(names), maxSuggested)] {
		if first := completionOf(c, ref, name).Result().Get("completion", "values").Index(0); first.IsString() {
			suggested[name] = first.Text()
		}
	}
	if maps.Equal(suggested, arguments) {
		return reply, arguments
	}
	return send(suggested), suggested
}
