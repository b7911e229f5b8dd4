// Package features reads the lists of tools, resources and prompts, samples them, and requests their items.
package features

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/generate"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// List is one of the lists that a server offers.
type List struct{ *spec.Method }

// The lists.
var (
	Tools     = List{new(spec.MethodNamed("tools/list"))}
	Resources = List{new(spec.MethodNamed("resources/list"))}
	Templates = List{new(spec.MethodNamed("resources/templates/list"))}
	Prompts   = List{new(spec.MethodNamed("prompts/list"))}
)

// Declared returns the lists that the server declares.
func Declared(server *transcript.Server) []List {
	return slices.DeleteFunc([]List{Tools, Resources, Templates, Prompts},
		func(l List) bool { return !server.Declares(l.Capability) })
}

// OnlyIfAnyDeclared skips a check for a server that declares no list.
func OnlyIfAnyDeclared(server *transcript.Server) string {
	if len(Declared(server)) == 0 {
		return "The server declares no tools, resources or prompts."
	}
	return ""
}

// Items is empty where the list is not declared, or refused.
func (l List) Items(c *harness.Conn) []transcript.Value {
	if !c.Declares(l.Capability) {
		return nil
	}
	return c.TryList(l.Name).Items
}

// KeyOf returns the name or URI of an item.
func (l List) KeyOf(item transcript.Value) string { return item.Get(l.ListKey).Text() }

// Keys returns the key of each item.
func (l List) Keys(items []transcript.Value) []string {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = l.KeyOf(item)
	}
	return keys
}

// Unlisted lengthens a name until no item has it.
func (l List) Unlisted(c *harness.Conn, name string) string {
	for _, key := range slices.Sorted(slices.Values(l.Keys(c.List(l.Name).Items))) {
		if key == name {
			name += "x"
		}
	}
	return name
}

// Sample picks --sample of the items that suit, whatever the order of the list: the smallest and the largest of each
// media type, and then an even spread. It returns them sorted by key.
func (l List) Sample(c *harness.Conn, suits func(transcript.Value) bool) (picked []transcript.Value) {
	type entry struct {
		item      transcript.Value
		mediaType string
		size      float64
	}
	byKey := map[string]entry{}
	for _, item := range l.Items(c) {
		if item.Get(l.ListKey).IsString() && suits(item) {
			byKey[l.KeyOf(item)] = entry{item, item.Get("mimeType").Text(), item.Get("size").Float()}
		}
	}
	keys := slices.SortedFunc(maps.Keys(byKey), func(a, b string) int {
		return cmp.Or(cmp.Compare(byKey[a].mediaType, byKey[b].mediaType), cmp.Compare(byKey[a].size, byKey[b].size), cmp.Compare(a, b))
	})
	var smallest, largest []string
	for i, key := range keys {
		if i == 0 || byKey[keys[i-1]].mediaType != byKey[key].mediaType {
			smallest = append(smallest, key)
		}
		if byKey[key].size > 0 && (i == len(keys)-1 || byKey[keys[i+1]].mediaType != byKey[key].mediaType) {
			largest = append(largest, key)
		}
	}
	for _, key := range spread(c, keys, append(smallest, largest...)) {
		picked = append(picked, byKey[key].item)
	}
	return picked
}

// SampleOf is [List.Sample] for keys.
func SampleOf(c *harness.Conn, keys []string) []string {
	return spread(c, slices.Compact(slices.Sorted(slices.Values(keys))), nil)
}

// spread picks the preferred keys, and as many others at even steps as --sample leaves room for. It returns them sorted.
func spread(c *harness.Conn, keys, preferred []string) []string {
	size, wanted := min(len(keys), c.Options().Sample), map[string]bool{}
	if size == 0 {
		return nil
	}
	for _, key := range preferred[:min(len(preferred), size)] {
		wanted[key] = true
	}
	others := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return wanted[key] })
	for i, room := 0, size-len(wanted); i < room; i++ {
		wanted[others[(2*i+1)*len(others)/(2*room)]] = true
	}
	for _, item := range c.Options().SampleAlso {
		wanted[item] = true
	}
	return slices.Sorted(slices.Values(slices.DeleteFunc(keys, func(key string) bool { return !wanted[key] })))
}

// JudgeUnique fails a key that one page has twice, or that two pages give to different items. Pages may overlap.
func (l List) JudgeUnique(c *harness.Conn, judge harness.Judge) {
	type sighting struct {
		page int
		item transcript.Value
	}
	listing, seen := c.List(l.Name), map[string]sighting{}
	for number, page := range listing.Pages {
		for _, item := range page.Result().Get(l.ListMember).Items() {
			key := item.Get(l.ListKey)
			if earlier, repeated := seen[key.Text()]; repeated && key.IsString() && (earlier.page == number || !earlier.item.Equal(item)) {
				judge.About(key.Text()).Fail(key, "%s has two entries with the %s %s.", l.Name, l.ListKey, key)
			} else if key.IsString() {
				judge.Pass()
			}
			seen[key.Text()] = sighting{number, item}
		}
	}
}

// MaySample reports whether listed items may be tried. If not, it says so for the scenario's check and the others.
func MaySample(c *harness.Conn, others ...*harness.Check) bool {
	if c.Options().Sample > 0 {
		return true
	}
	const reason = "No listed item was tried: raise --sample above 0."
	c.Untested(reports.NotSeen, reason)
	for _, check := range others {
		c.For(check).Untested(reports.NotSeen, reason)
	}
	return false
}

// Outcome is how the read of a listed resource, or the get of a listed prompt, went.
type Outcome struct {
	internalError string // what came, if it was one
	madeUp        bool   // the arguments were, and may be the cause
}

// OutcomeOf sums up a reply. madeUp says whether the request had made-up arguments.
func OutcomeOf(reply *transcript.Reply, madeUp bool) Outcome {
	if reply.Code() != spec.CodeInternalError {
		return Outcome{}
	}
	return Outcome{reply.String(), madeUp}
}

// NoVerdictIfAllFail keeps a server from passing whose every item is out of order, since none of their contents was judged.
func (l List) NoVerdictIfAllFail(c *harness.Conn, method string, outcomes []Outcome) {
	plain := slices.IndexFunc(outcomes, func(o Outcome) bool { return !o.madeUp })
	if plain >= 0 && !slices.Contains(outcomes, Outcome{}) {
		c.NoVerdict("Every %s that was tried got an internal error, such as %s, so no content was judged. "+
			"Serve the %s, drop the capability, or leave the area out with --skip %[3]s.", method, outcomes[plain].internalError, l.Capability)
	}
}

// Call sends a request that may ask for anything lawful, and stops the scenario unless something comes back.
func Call(c *harness.Conn, method string, params harness.Object, options ...harness.Option) *transcript.Reply {
	reply := c.Call(method, params, options...)
	c.Given(reply).To(harness.BeAnswered())
	return reply
}

// Served reports whether a reply is a finished result.
func Served(reply *transcript.Reply) bool {
	return reply.IsResult() && !wantsInput(reply)
}

func wantsInput(reply *transcript.Reply) bool {
	return reply.Request.Revision.IsStateless() && reply.Result().Get("resultType").Text() == "input_required"
}

// CanJudge reports whether a reply can be judged. One that asks for input, or has no JSON-RPC answer leaves the check untested.
func CanJudge(judge harness.Judge, reply *transcript.Reply) bool {
	switch {
	case wantsInput(reply), reply.Code() == spec.CodeURLElicitation, reply.Code() == spec.CodeMissingCapability:
		judge.Untested(reports.NotSeen, "The server wants input from the client before it answers %s.", reply.Request.Method())
	case !reply.IsResult() && !reply.IsError():
		judge.Untested(reports.Blocked, "%s got %s.", reply.Request.Method(), reply)
	default:
		return true
	}
	return false
}

// NeedsControl reports whether the answer to a request for something missing could just as well come from a server that serves nothing.
func NeedsControl(reply *transcript.Reply, want int) bool {
	return reply.Code() == want || reply.Code() == spec.CodeInternalError
}

// MadeUpArguments makes up a string for each name: a reserved address where the name suggests one, and else "1", which also reads as a number.
func MadeUpArguments(names []string) map[string]string {
	arguments := map[string]string{}
	for _, name := range names {
		// This schema allows a value whatever the name, and an empty one would do no harm.
		made, _ := generate.From(harness.Object{"type": "object", "required": []any{name}, "properties": harness.Object{name: harness.Object{"type": "string", "default": "1"}}})
		members, _ := made.(harness.Object)
		arguments[name], _ = members[name].(string)
	}
	return arguments
}

// TryArguments sends a request with made-up arguments. If that is refused, it tries once more with those that the server suggests.
// send may return nil for arguments that it cannot use.
func TryArguments(c *harness.Conn, ref harness.Object, names []string, send func(map[string]string) *transcript.Reply) (*transcript.Reply, map[string]string) {
	const maxMadeUp, maxSuggested = 100, 4
	arguments := MadeUpArguments(names[:min(len(names), maxMadeUp)])
	reply := send(arguments)
	if reply == nil || !reply.IsError() || OnlyIfCompletes(c.Server()) != "" {
		return reply, arguments
	}
	suggested := maps.Clone(arguments)
	for _, name := range names[:min(len(names), maxSuggested)] {
		if first := CompletionOf(c, ref, name).Result().Get("completion", "values").Index(0); first.IsString() {
			suggested[name] = first.Text()
		}
	}
	if maps.Equal(suggested, arguments) {
		return reply, arguments
	}
	return send(suggested), suggested
}
