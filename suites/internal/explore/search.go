package explore

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/generate"
)

// The calls that one search may take, and the searches that one operation gets.
const (
	maxTries    = 12
	maxSearches = 4
)

// rank gives each field its candidates: the user's values, remembered ones that fit well, guesses, and other remembered ones.
func (t *Tour) rank(o *Operation) {
	for _, f := range o.fields {
		if f.members == nil {
			t.rankField(o, f)
		}
	}
}

func (t *Tour) rankField(o *Operation, f *field) {
	var before, after []source
	for _, value := range t.usersValues(o, f) {
		before = append(before, literal(value))
	}
	isOwn := o.namesOwn(f)
	for i, m := range t.memory.matches(o, f) {
		sources := []source{from(f, m.group, first)}
		if i == 0 && f.refers {
			sources = append(sources, from(f, m.group, latest), from(f, m.group, newest), from(f, m.group, untouched))
		}
		if m.score >= plausible && !isOwn && (f.refers || f.isCursor() || (!o.writes() && f.clock == nil && !f.isNumber())) {
			before = append(before, sources...)
		} else if f.refers || !f.isNumber() {
			after = append(after, sources...)
		}
	}
	for _, value := range o.suggested[f][:min(len(o.suggested[f]), 2)] {
		before = append([]source{literal(value)}, before...)
	}
	f.candidates, f.choice = slices.Concat(before, o.guesses(f), after), 0
}

// namesOwn reports whether a field names what the operation creates.
func (o *Operation) namesOwn(f *field) bool {
	return o.effect == creates && (f.word == o.noun || (f.kind == o.noun && (f.isID() || f.isName())))
}

// usersValues returns what setup calls have saved under the field's name, and what the user has given it in another call.
func (t *Tour) usersValues(o *Operation, f *field) (values []any) {
	for _, given := range o.Given {
		if value, found := given[f.name]; found && f.depth == 1 {
			values = append(values, value)
		}
	}
	for _, saved := range t.saved {
		if value, fits := f.fit(saved.data); fits && (saved.key == f.key || saved.key == f.kind+" "+f.word) {
			values = append(values, value)
		}
	}
	return values
}

// missingID names an id that an operation requires, and for which nothing is known. It returns "" if there is none.
func (t *Tour) missingID(o *Operation) string {
	for _, f := range o.fields {
		if !f.refers || !f.isID() || o.namesOwn(f) || !f.isAlwaysGiven() || len(t.usersValues(o, f)) > 0 {
			continue
		}
		if matches := t.memory.matches(o, f); len(matches) == 0 || matches[0].score < plausible {
			return f.name
		}
	}
	return ""
}

func (f *field) isAlwaysGiven() bool {
	return f.required && (f.parent == nil || f.parent.isAlwaysGiven())
}

// search looks for a call that succeeds, and lets each refusal guide the next try.
func (t *Tour) search(o *Operation) (found *step) {
	o.searches, o.searched, o.searching = o.searches+1, t.memory.version+len(t.writes), true
	defer func() { o.searching = false }()
	if o.writes() {
		o.Lacks = t.missingID(o)
	}
	t.suggest(o, nil)
	t.rank(o)
	if o.valid() == nil {
		t.sendDraft(o)
		return nil
	}
	s := &searcher{Tour: t, op: o, input: o.valid(), tried: map[*field]bool{}}
	var refusal *step
	for calls, moves := 0, 0; calls < maxTries && moves < 4*maxTries && t.mayCall(o); moves++ {
		made := t.try(o, request{input: s.input})
		// A thing that others refer to may be kept from going, and a new one is free of that.
		if made != nil && !made.succeeded() && calls == 0 && o.effect >= ends && made.subject() != nil && !saysMissing.MatchString(made.said) {
			if spare := t.another(made.subject()); spare != nil {
				made = cmp.Or(t.try(o, request{input: s.input, prefer: append([]*known{spare}, made.uses...)}), made)
			}
		}
		if made.succeeded() {
			o.base, o.things = s.input, made.uses
			if len(made.uses) == 1 {
				o.workedOn = made.uses[0].group
			}
			return made
		} else if made != nil {
			refusal, calls = made, calls+1
		}
		if !o.Explored || refusal == nil || !s.advance(refusal) {
			break
		}
	}
	return nil
}

// valid returns the smallest input that gives valid arguments, or nil. That has no optional member, unless the schema demands some.
func (o *Operation) valid() input {
	inputs := []input{{}}
	for _, f := range o.fields[:min(len(o.fields), 20)] {
		inputs = append(inputs, input{f: nil})
	}
	for _, in := range inputs {
		if _, arguments := (&drawing{op: o, input: in, serial: firstSerial}).arguments(); arguments != nil {
			return in
		}
	}
	return nil
}

// draft is for a schema whose parts depend on each other. Its ids may be small numbers, so a write that takes any gets none.
func (o *Operation) draft() (Object, error) {
	made, err := generate.From(o.Schema)
	arguments, isObject := made.(Object)
	switch {
	case err != nil:
		return nil, err
	case !isObject:
		return nil, errors.New("its input schema does not describe an object")
	case o.writes() && slices.ContainsFunc(o.fields, func(f *field) bool { return f.refers }):
		return nil, errors.New("its schema allows no id that is sure to be unused, and the run has made none")
	}
	return arguments, nil
}

func (t *Tour) sendDraft(o *Operation) {
	var arguments Object
	if arguments, o.Problem = o.draft(); o.Problem == nil {
		t.sendAsItIs(o, arguments, false)
	}
	o.stopped = true
}

// suggest asks for the completions of each argument that has none yet.
func (t *Tour) suggest(o *Operation, others Object) {
	for _, f := range o.fields[:min(len(o.fields), maxSuggested)] {
		if o.Suggest != nil && f.depth == 1 && len(o.suggested[f]) == 0 && others[f.name] == nil {
			o.suggested[f] = slices.DeleteFunc(o.Suggest(f.name, others), func(value string) bool { return f.LeadsSomewhere(value) })
			if len(o.suggested[f]) > 0 && f.required {
				// A later argument's completions may depend on this one.
				others = Object{f.name: o.suggested[f][0]}
			}
		}
	}
}

const maxSuggested = 10

// searcher holds the state of one search.
type searcher struct {
	*Tour
	op    *Operation
	input input
	// tried holds the optional members and branches that have been given.
	tried map[*field]bool
	// within, if set, is the only field that may change, with those below it.
	within     *field
	offered    []any
	collisions int
	// blind counts the moves that no refusal has guided.
	blind       int
	foundThings bool
}

// maxBlind is low, since a server that refuses everything for a reason of its own is not worth many calls.
const maxBlind = 4

var (
	saysCollision = regexp.MustCompile(`(?i)already (?:exists|taken|in use|used|booked|registered)|duplicate|conflict|overlap|is taken|not available|unique`)
	saysMissing   = regexp.MustCompile(`(?i)not found|no such|unknown|does(?: not|n't) exist`)
	saysMore      = regexp.MustCompile(`(?i)at least one|nothing to|no (?:changes|fields|updates)|\beither\b|provide|specify|is required|must be (?:set|given)`)
)

// reason returns the start of a refusal's text, and a test for whether that holds a phrase in the singular.
func (s *step) reason() (said string, mentions func(phrase string) bool) {
	said = s.said[:min(len(s.said), 2000)]
	words := " " + strings.Join(singularsOf(said), " ") + " "
	return said, func(phrase string) bool { return strings.Contains(words, " "+phrase+" ") }
}

// advance changes the next try, and reports whether there is anything left to change.
func (s *searcher) advance(refusal *step) bool {
	said, mentions := refusal.reason()
	given := slices.DeleteFunc(slices.Clone(s.op.fields), func(f *field) bool {
		_, has := refusal.values[f]
		return !has || f.members != nil || (s.within != nil && !s.within.holds(f))
	})
	isNamed := func(f *field) bool { return f.key != "" && mentions(f.key) }
	suspects := keep(given, func(f *field) bool {
		value := textOfValue(resolve(refusal.values[f], plain))
		return len(value) > 2 && strings.Contains(said, value)
	})
	suspects = slices.Concat(suspects, keep(given, isNamed), keep(given, func(f *field) bool { return f.refers && mentions(f.kind) }))
	if len(given) == 1 {
		suspects = given
	}
	// A thing that was found and refused is better than one that is not found, so the search ends rather than go on with that.
	if isMissing := saysMissing.MatchString(said); isMissing && s.foundThings {
		s.blind += 3
	} else if !isMissing && len(refusal.uses) > 0 {
		s.foundThings = true
	}
	if s.blind > maxBlind {
		return false
	}
	if s.op.writes() && s.collisions < 3 && saysCollision.MatchString(said) {
		s.collisions++
		*s.Serial += 1000 << s.collisions // past what an earlier run has made
		return true
	}
	absent := keep(s.op.fields, func(f *field) bool { _, has := refusal.values[f]; return !has && !s.tried[f] && f.Type != "null" })
	if s.takeOffers(suspects, said) || s.give(keep(absent, isNamed)) || (s.within == nil && saysMore.MatchString(said) && s.give(absent)) || s.nextCandidate(suspects) {
		return true
	}
	s.blind++
	return s.nextCandidate(keep(given, func(f *field) bool { return f.refers || f.clock != nil })) || (s.within == nil && s.give(absent)) || s.nextCandidate(given)
}

// takeOffers tries the values that a refusal lists.
func (s *searcher) takeOffers(suspects []*field, said string) bool {
	for _, offer := range offersIn(said) {
		for _, f := range suspects {
			value, fits := f.fit(offer)
			if fits && f.Fixed() == nil && !slices.Contains(s.offered, value) && !f.LeadsSomewhere(value) && s.op.mayTakeOffered(f) {
				f.choice++
				s.offered, f.candidates = append(s.offered, value), slices.Insert(f.candidates, min(f.choice, len(f.candidates)), guessed(value))
				return true
			}
		}
	}
	return false
}

// give adds the first of some members or branches.
func (s *searcher) give(fields []*field) bool {
	if len(fields) == 0 {
		return false
	}
	f := fields[0]
	s.tried[f], s.input = true, s.input.with(input{f: nil})
	// A flag's default is what the refused call had, as with "set force to delete it".
	if f.isFlag() {
		f.candidates, f.choice = []source{literal(f.otherThanDefault())}, 0
	}
	return true
}

// nextCandidate moves the first field on that has another. The times of a call move together.
func (s *searcher) nextCandidate(fields []*field) bool {
	i := slices.IndexFunc(fields, func(f *field) bool { return f.choice+1 < len(f.candidates) })
	if i < 0 {
		return false
	}
	for _, f := range s.op.fields {
		if f == fields[i] || (s.within == nil && f.clock != nil && fields[i].clock != nil && f.choice+1 < len(f.candidates)) {
			f.choice++
		}
	}
	return true
}

func keep[T any](list []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !wanted(item) })
}
