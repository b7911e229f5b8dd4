package explore

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// textsByName holds what servers tend to take, by the last word of a name or by a format. The first is the usual value.
var textsByName = map[string][]string{
	"timezone": zones, "zone": zones, "tz": zones,
	"duration": {"PT1H", "1h", "60", "P1D"}, "interval": {"1h", "PT1H", "day"}, "period": {"7d", "month", "P1D"},
	"language": {"en", "ja", "python"}, "lang": {"en", "ja"}, "locale": {"en-US", "de-DE", "en_US"},
	"currency": {"USD", "EUR", "JPY"}, "country": {"US", "DE", "JP"}, "city": {"London", "São Paulo"}, "location": {"London"},
	"color": {"#336699", "blue"}, "colour": {"#336699", "blue"}, "phone": {"+12025550123"}, "zip": {"10001"}, "postcode": {"10001"},
	"version": {"1.0.0"}, "cron": {"0 9 * * 1"}, "expression": {"1+2"}, "json": {"{}"}, "sql": {"SELECT 1"},
	"price": {"9.99", "0"}, "amount": {"9.99", "0"}, "rrule": {"FREQ=WEEKLY;COUNT=2"}, "mime": {"text/plain"},
}

var zones = []string{"UTC", "America/New_York", "Asia/Kathmandu", "Pacific/Kiritimati"}

var numbersByName = map[string]json.Number{
	"year": "2035", "minute": "30", "duration": "1", "limit": "10", "size": "10", "result": "10", "offset": "0", "skip": "0",
	"stock": "1000", "inventory": "1000", "capacity": "10", "price": "10", "cent": "1000", "hour": "10", "port": "9",
}

// guesses lists values for a field from its schema, its name and its description, the likeliest first.
func (o *Operation) guesses(f *field) (sources []source) {
	add := func(values ...any) {
		for _, value := range values {
			if value, fits := f.fit(value); fits && !f.LeadsSomewhere(value) {
				sources = append(sources, guessed(value))
			}
		}
	}
	for _, value := range f.Suggested() {
		if o.mayTakeOffered(f) {
			sources = append(sources, literal(value))
		}
	}
	switch {
	case f.Fixed() != nil:
		for _, value := range f.Fixed()[:min(len(f.Fixed()), 8)] {
			if value != nil {
				sources = append(sources, literal(value))
			}
		}
		return append(sources, literal(f.Fixed()[0]))
	case f.Type == "boolean":
		return append(sources, literal(false), literal(true))
	case f.Type == "null":
		return []source{literal(nil)}
	case f.refers && o.writes():
		return []source{fresh(f)}
	case o.mayWait(f) && (f.isNumber() || f.word == "duration" || f.Text("format") == "duration"):
		add(json.Number("1"), "PT1S", "1s")
	case f.clock != nil && f.clock.isCertain:
		sources = append(times(f), sources...)
	case f.clock != nil:
		sources = append(sources, times(f)...)
	case f.isNumber():
		if number, known := numbersByName[f.word]; known {
			add(number)
		} else if f.refers || !hasAny(wordsOf(f.name), "end", "max", "to", "until") {
			add(json.Number("1"))
		} else {
			add(json.Number("1000"), json.Number("17"))
		}
	case f.Type == "string":
		add(anys(textsByName[f.Text("format")])...)
		add(anys(f.textsByName())...)
		if !o.writes() && slices.Contains([]string{"path", "dir", "directory", "folder"}, f.word) {
			add(".")
		}
	}
	if f.isScalar() && o.mayTakeOffered(f) {
		add(examplesIn(f.description())...)
	}
	if sources = append(sources, fresh(f)); f.Type == "string" && !o.IsTool {
		add("1") // every argument of a prompt or a template is a string, numbers too
	}
	return sources
}

func (f *field) textsByName() []string {
	if words := singularsOf(f.name); f.word == "code" && len(words) > 1 {
		return textsByName[words[len(words)-2]]
	}
	return textsByName[f.word]
}

func times(f *field) (sources []source) {
	for _, layout := range f.clock.layouts {
		sources = append(sources, timeIn(f, layout, 0))
	}
	return append(sources, timeIn(f, f.clock.layouts[0], 11))
}

func guessed(value any) source {
	return func(d *drawing) any {
		d.guessed = true
		return value
	}
}

// fresh makes up a value. In a write it differs from that of every other call, and from what a server is likely to hold.
func fresh(f *field) source {
	return func(d *drawing) any {
		serial := d.item
		if d.guessed = true; d.op.writes() {
			serial = d.serial*maxItems + d.item
		}
		value := f.Draft(serial)
		switch {
		case !d.op.writes():
		case f.Text("format") == "uuid":
			value = fmt.Sprintf("00000000-0000-4000-8000-%012x", serial)
		case f.refers && f.isNumber():
			_, most := f.Bounds()
			if value = json.Number(strconv.Itoa(unlikelyID + serial%unlikelyID)); !f.Allows(value) && most != "" {
				value = most
			}
		}
		if value == nil || (f.refers && d.op.writes() && !isUnlikely(value) && !d.op.refusesTaken(f)) {
			return unavailable{}
		}
		if _, isText := value.(string); isText || f.refers {
			d.madeUp = append(d.madeUp, madeUp{f, value})
		}
		return value
	}
}

func anys(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}

const maxExamples = 8

var (
	// offer leads up to a list of values, in a description or an error.
	offer = regexp.MustCompile(`(?i)(?:\be\.g\.?|\bfor example|\bexamples?|\bsuch as|\blike|\bone of|\beither|\bdid you mean|\bchoose from|\btry|\buse|\bmust be|\bshould be|` +
		`\b(?:valid|allowed|available|supported|known|possible|accepted|expected)(?: \w+){0,2}?(?: are| is|\s*:)|\boptions|\bexpected)[:,]?\s+((?:[^.;\n]|\.\S)+)`)
	quoted    = regexp.MustCompile("(?:^|[\\s(\\[{,|:])(?:'([^'\\n]{1,60})'|\"([^\"\\n]{1,60})\"|`([^`\\n]{1,60})`)")
	separator = regexp.MustCompile(`,? (?:or|and) |[,|]`)
)

// offersIn returns the values that a text lists after words such as "one of".
func offersIn(text string) (values []any) {
	for _, match := range offer.FindAllStringSubmatch(text, 4) {
		listed := quotedIn(match[1])
		if listed == nil {
			for _, item := range separator.Split(match[1], maxExamples+1) {
				if item = strings.Trim(item, " ()[]{}?"); item != "" && !strings.Contains(item, " ") {
					listed = append(listed, item)
				}
			}
		}
		values = append(values, listed...)
	}
	return values[:min(len(values), maxExamples)]
}

func quotedIn(text string) (values []any) {
	for _, match := range quoted.FindAllStringSubmatch(text, maxExamples) {
		values = append(values, strings.Join(match[1:], ""))
	}
	return values
}

// examplesIn returns the values that a description offers or quotes.
func examplesIn(description string) []any {
	if offered := offersIn(description); len(offered) > 0 {
		return offered
	}
	return quotedIn(description)
}
