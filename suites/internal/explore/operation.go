// Package explore chooses valid input for tools, templates and prompts, and the order in which to send it.
// It sends nothing itself, and gives no verdicts. The same answers always lead to the same input.
//
// A [Tour] first looks for one call of each operation that succeeds (search.go), with values that it guesses (guess.go)
// or has seen in results (memory.go). From that call it changes one thing at a time (changes.go, cover.go).
package explore

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Object is a JSON object.
type Object = map[string]any

// Operation is something that takes arguments: a tool, a resource, a template or a prompt.
type Operation struct {
	Name, Description string
	// Schema is that of the arguments, as decoded JSON.
	Schema   any
	IsTool   bool
	ReadOnly bool
	// OnlyAdds is the server's word that the operation destroys nothing, and has an effect each time.
	OnlyAdds bool

	// Given holds arguments of the user's, which are sent as they are. Without any, one set is made up.
	Given []Object
	// Explored allows as many further sets as are useful.
	Explored bool
	// MaxText bounds the bytes of a long text, where 0 stands for the usual bound.
	MaxText int

	// Send makes one call, and judges what is not a [Fault].
	Send func(Attempt) Outcome
	// CallsLeft is how many more the tour may make.
	CallsLeft func() int
	// Suggest, if set, returns the server's completions of an argument, given the others.
	Suggest func(argument string, others Object) []string
	// Converse, if set, varies the conversation with arguments that have worked, the first of them the smallest.
	// A tool that is not read-only gets new ones, which have not been sent.
	Converse func(arguments []Object)

	// Untried counts the inputs that the tour had no calls or time for. Problem says why it could make up no arguments.
	Untried int
	Problem error
	// Lacks names a required id of a write for which the run had made nothing at its latest search.
	Lacks string

	effect effect
	noun   string // what it works on
	schema *untrusted.Schema
	roots  []*field
	fields []*field

	state
}

// state is what a tour has found out about an operation.
type state struct {
	stopped bool
	spent   time.Duration
	sent    map[string]int  // the number of writes before each set of arguments
	faults  map[string]bool // the kinds that were reported

	// The search for a first call.
	searching bool
	searches  int
	searched  int // the memory's version at the latest search
	suggested map[*field][]string
	base      input    // the first that worked, or nil
	things    []*known // what its calls are about
	workedOn  *group   // of the one thing that its first call was about

	// Its rounds of changes.
	changed   []change
	lastRound int          // 0 before the first, and then one more than the writes that came before it
	consumes  bool         // a call that worked does not work again on the same things
	prelude   []*Operation // what a thing had been through when this first worked on it

	// A read.
	reserve     int      // the calls that reading back leaves alone
	distinct    []Object // the latest arguments whose results differed in size
	resultSizes []int

	// A write.
	unproven []*known      // the new ids of a creator's latest result, while no place is proven
	idPlaces []string      // where in its results a creator gives the ids of what it has made
	figures  []json.Number // some positive numbers of the latest result
	hasEnded bool          // it has ended or deleted something
}

// Attempt is one call.
type Attempt struct {
	Arguments Object
	// Calls repeat it, with what has to come before. It is nil where that is not known.
	Calls []reports.Call
	// IsSearch is set until the operation has succeeded, and for the user's own arguments.
	IsSearch bool
	// IsSure is set where the server has no reason to refuse: it needs no arguments, or has suggested them.
	IsSure bool
	// AsksForMore is set where a larger number may explain a longer time, and MayAskForMore where another choice or date may.
	AsksForMore, MayAskForMore bool
}

// Status is how a call went.
type Status int

// The statuses.
const (
	Refused Status = iota
	Succeeded
	Stopped // the operation gets no further call
)

// Outcome is what came of a call.
type Outcome struct {
	Status Status
	// Result is the result of a success, as decoded JSON, and Said the text of a refusal.
	Result any
	Said   string
	// Size is that of the result in bytes, which tells most results apart.
	Size  int
	Fault *Fault
}

// Fault is a failure whose report waits until the smallest input for it is known.
type Fault struct {
	// Kind tells faults of one operation apart.
	Kind   string
	Report func()
}

// effect is what an operation does, as far as its name and annotations tell. Operations are explored in this order.
type effect int

const (
	reads effect = iota
	creates
	changes
	ends // as closing or cancelling does
	deletes
)

var verbs = map[effect][]string{
	creates: {"create", "add", "new", "insert", "register", "book", "schedule", "place", "open", "start", "begin", "post", "upload", "make",
		"save", "write", "put", "submit", "import", "send", "duplicate", "copy", "clone", "reserve", "log", "record", "generate", "store", "checkout"},
	changes: {"update", "edit", "set", "modify", "change", "patch", "rename", "move", "assign", "adjust", "mark", "link", "renew", "extend", "get", "list", "search", "find", "read"},
	ends:    {"close", "cancel", "archive", "complete", "finish", "resolve", "stop", "end", "disable", "deactivate", "refund", "reject", "ship", "fulfill", "release", "return"},
	deletes: {"delete", "remove", "drop", "destroy", "purge", "clear", "erase", "reset", "revoke", "unlink", "wipe", "discard",
		"prune", "kill", "truncate", "flush", "terminate", "restart", "uninstall", "trash"},
}

// alsoNouns are no verbs at the end of a name, as in lend_book, unless they follow a known noun, as in order_place.
var alsoNouns = []string{"book", "schedule", "place", "post", "log", "record", "store", "copy"}

// classify goes by the first verb of the name, and takes the last word before a preposition for its object.
func (o *Operation) classify(nouns map[string]bool) {
	name := wordsOf(o.Name)
	if i := slices.IndexFunc(name, func(word string) bool { return slices.Contains(prepositions, word) }); i > 0 {
		name = name[:i]
	}
	o.effect = changes
	if o.OnlyAdds {
		o.effect = creates
	}
	i := slices.IndexFunc(name, func(word string) bool { return effectOf(word) != reads })
	if i == 0 || (i > 0 && (i < len(name)-1 || !slices.Contains(alsoNouns, name[i]) || nouns[singular(name[i-1])])) {
		o.effect, name = effectOf(name[i]), slices.Delete(name, i, i+1)
	}
	if len(name) > 0 {
		o.noun = singular(name[len(name)-1])
	}
	if o.ReadOnly {
		o.effect = reads
	}
}

func effectOf(verb string) effect {
	for e, words := range verbs {
		if slices.Contains(words, verb) {
			return e
		}
	}
	return reads
}

// Removes reports whether the operation ends or deletes things.
func (o *Operation) Removes() bool { return o.effect >= ends }

func (o *Operation) writes() bool { return o.effect != reads }
