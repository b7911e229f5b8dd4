package explore

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// change is one difference from a call that worked.
type change struct {
	field      *field
	value      source // nil gives the field its usual value
	rank       int
	isFreeText bool
	// round is the one in which the change was last made, or 0.
	round int
}

// The ranks, from the likeliest to find a bug. All fields get their changes of one rank before any gets those of the next.
const (
	present = iota // an optional member, a branch of a union, a value of an enum or a boolean
	edge           // empty, null, a bound
	odd            // unusual text, numbers and times
	rare
)

func (c change) input() input { return input{c.field: c.value} }

// changes lists what can be varied in the arguments, in the order of their ranks.
func (o *Operation) changes() (all []change) {
	hasMoments := false
	for _, f := range o.fields {
		add := func(rank int, value source) {
			all = append(all, change{field: f, value: value, rank: rank, isFreeText: f.Type == "string" && f.Fixed() == nil && f.clock == nil && rank > present})
		}
		if f.Type == "null" && f.hasAddressBeside() {
			continue
		}
		add(present, nil) // a call that is no different is left out later
		switch {
		case f.Fixed() != nil:
			for i, value := range f.Fixed()[:min(len(f.Fixed()), 40)] {
				add(present+i/10, literal(value))
			}
		case f.Type == "boolean":
			add(present, literal(true))
			add(present, literal(false))
		case f.Type == "array":
			o.arrayChanges(f, add)
		case f.isNumber():
			o.numberChanges(f, add)
		case f.Type == "string":
			o.textChanges(f, add)
		}
		if f.clock != nil && f.clock.isCertain || f.clock != nil && o.hasRange() {
			timeChanges(f, !hasMoments || !f.required, add)
			hasMoments = hasMoments || f.required
		}
	}
	slices.SortStableFunc(all, func(a, b change) int { return cmp.Compare(a.rank, b.rank) })
	return all
}

// hasAddressBeside reports whether null could make the server fall back on a real address of its own.
func (f *field) hasAddressBeside() bool {
	return f.required && f.parent != nil && slices.ContainsFunc(f.parent.members, func(forms []*field) bool { return slices.Contains(forms, f) && forms[0].IsAddress() })
}

func (o *Operation) hasRange() bool {
	return slices.ContainsFunc(o.fields, func(f *field) bool { return f.clock != nil && f.clock.isEnd })
}

func (o *Operation) arrayChanges(f *field, add func(int, source)) {
	least, most := f.Lengths()
	if least == 0 && o.effect < ends {
		add(edge, literal([]any{}))
	}
	if f.members == nil {
		return
	}
	of := func(count int) source { return func(d *drawing) any { return d.items(f, count) } }
	if most < 0 {
		add(rare, of(30))
	} else {
		add(odd, of(most))
	}
	add(edge, of(max(least+1, 2)))
	// Items that are sorted or merged may differ in what they have.
	for _, forms := range f.members[0][0].members {
		if optional := forms[0]; !optional.required {
			add(odd, func(d *drawing) any {
				items := as[[]any](d.items(f, 2))
				if len(items) < 2 || as[Object](items[0]) == nil {
					return unavailable{}
				}
				as[Object](items[0])[optional.name] = d.value(optional)
				return items
			})
		}
	}
	add(odd, func(d *drawing) any {
		item := d.value(d.form(f.members[0]))
		return []any{item, item}
	})
}

// largest is the highest bound that is tried. One beyond it is a type's limit rather than the author's, and could load the server.
const largest = 100_000_000

func (o *Operation) numberChanges(f *field, add func(int, source)) {
	try := func(rank int, numbers ...json.Number) {
		for _, number := range numbers {
			if size, _ := number.Float64(); f.Allows(number) && size <= largest && size >= -largest && (size <= 1 || !o.mayWait(f)) {
				add(rank, guessed(number))
			}
		}
	}
	if f.refers {
		add(edge, fresh(f))
		if !o.writes() {
			try(edge, "0", "-1", "98700000")
		}
		return
	}
	least, most := f.Bounds()
	try(edge, least, most, "0", "1")
	try(odd, "-1", "2", "0.5", "1000")
	// These move a position or scale a figure, and ask for no more work.
	if hasAny(singularsOf(f.name), "offset", "skip", "page", "index", "day", "week", "month", "year", "amount", "price", "cent", "quantity", "qty", "delta") && f.word != "size" {
		try(rare, "10000000", "-10000000")
		if o.writes() {
			try(rare, "100000000") // days that no date can hold
		}
	}
	try(rare, "3", "100", "19.99")
	// A figure in the latest result may be just what there is left.
	for i := range maxFigures {
		for _, sign := range []string{"", "-"} {
			add(odd, func(d *drawing) any {
				if i >= len(o.figures) || !o.writes() || o.mayWait(f) || !f.Allows(json.Number(sign)+o.figures[i]) {
					return unavailable{}
				}
				return guessed(json.Number(sign) + o.figures[i])(d)
			})
		}
	}
}

// Texts that people and models really send. None has the characters that chain or redirect commands in a shell.
var (
	oddTexts = []string{
		"Zoë 日本語 مرحبا 😀",
		"She said \"it's 100% (fine\", {x} [y \\ C++",
		" sample  with spaces ",
		"sample\nsecond line\r\n\tthird",
		"a" + strings.Repeat("😀", 150), // cutting it at an even length splits a character
	}
	rareTexts = []string{" ", "x", "sample and more words", "SAMPLE", "0", "-1", "a/b: c, d.e", "日本語"}
)

const (
	longText = 3000
	// hugeText makes a message of more than 64 KiB, which is what a pipe holds.
	hugeText = 70_000
)

// textOf makes a text of so many characters, with wide ones among them.
func textOf(length int) string {
	const words = "sample words of a long text, with é and 語 among them. "
	return string([]rune(strings.Repeat(words, length/len([]rune(words))+1))[:length])
}

func (o *Operation) textChanges(f *field, add func(int, source)) {
	try := func(rank int, texts ...string) {
		for _, text := range texts {
			if f.Allows(text) && (o.MaxText == 0 || len(text) <= o.MaxText) && (!f.mirrored || len(text) <= 1000) {
				add(rank, guessed(text))
			}
		}
	}
	switch {
	case f.IsAddress():
		// Any other text might be looked up as a host.
		if usual, _ := f.Draft(0).(string); f.IsMailAddress() {
			try(odd, "First.Last+tag@sample.invalid")
		} else if strings.HasSuffix(usual, "/") {
			try(odd, usual+"a%20b/%C3%A9?q=1#top")
		}
		return
	case f.refers && o.writes():
		add(edge, fresh(f))
	case f.refers, !o.writes():
		if absent, _ := f.Draft(notThere).(string); f.clock == nil || f.Text("format") == "" {
			try(edge, absent) // a query that finds nothing, or an id that nothing has
		}
	}
	if o.mayWait(f) && f.textsByName() != nil {
		return
	}
	if o.mayTakeOffered(f) {
		try(present, f.textsByName()...)
		for _, example := range slices.Concat(f.Suggested(), examplesIn(f.description())) {
			if text, isText := example.(string); isText && !f.LeadsSomewhere(text) {
				try(present, text)
			}
		}
	}
	if f.Text("format") != "" {
		return
	}
	least, most := f.Lengths()
	if !o.mayWiden(f) {
		try(edge, "")
		try(rare, rareTexts...)
		try(rare, strings.Repeat("s", least))
	}
	if !o.writes() {
		try(rare, "*?")
	}
	if try(odd, oddTexts[:2]...); f.clock != nil && f.clock.isCertain || f.isID() {
		return
	}
	try(odd, oddTexts[2:]...)
	if most >= 0 && most < hugeText {
		try(edge, strings.Repeat("s", most))
		try(odd, textOf(most), "a"+strings.Repeat("😀", max(most-1, 0)/2))
	} else {
		try(odd, textOf(longText), textOf(hugeText))
	}
}

// notThere is a serial that no write gets.
const notThere = 987_654_321

// timeChanges varies one field's layout and, if asked, the moment of all.
func timeChanges(f *field, withMoments bool, add func(int, source)) {
	for _, layout := range []string{zonedLayout, localLayout, time.DateOnly} {
		if f.takesLayout(layout) {
			add(odd, timeIn(f, layout, 0))
		}
	}
	for i, when := range moments {
		if withMoments {
			add(edge+i/7, func(d *drawing) any {
				d.when = cmp.Or(d.when, when)
				return d.usual(f)
			})
		}
	}
}
