package explore

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// The ways to write a date or a time.
const (
	zonedLayout = time.RFC3339
	localLayout = "2006-01-02T15:04:05"
	hourLayout  = "15:04"
	monthLayout = "2006-01"
)

// firstMonday is far enough ahead for what has to lie in the future.
var firstMonday = time.Date(2035, time.January, 8, 0, 0, 0, 0, time.UTC)

// clock describes a field that holds a date or a time.
type clock struct {
	// layouts are the ways to write it, the likeliest first.
	layouts []string
	isEnd   bool
	// isCertain is unset where the name may mean something else, as "from" may.
	isCertain bool
}

// moment moves all the times of a call together, so that an end stays after its start. The zero value changes nothing.
type moment struct {
	start  time.Time
	length time.Duration
	zone   *time.Location
	layout string
}

var layoutWords = []struct {
	words  *regexp.Regexp
	layout string
}{
	{regexp.MustCompile(`(?i)\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d)|RFC ?3339`), zonedLayout},
	{regexp.MustCompile(`(?i)\d{4}-\d\d-\d\dT\d\d|YYYY-MM-DDT`), localLayout},
	{regexp.MustCompile(`(?i)\d{4}-\d\d-\d\d \d\d:|YYYY-MM-DD HH`), "2006-01-02 15:04"},
	{regexp.MustCompile(`(?i)\d{4}-\d\d-\d\d|YYYY-MM-DD|ISO(?:[ -]?8601)? date\b[^ -]`), time.DateOnly},
	{regexp.MustCompile(`(?i)YYYY-MM\b`), monthLayout},
	{regexp.MustCompile(`(?i)HH:MM`), hourLayout},
	{regexp.MustCompile(`(?i)ISO[ -]?8601|date-?time|timestamp`), zonedLayout},
}

// clockOf returns nil for a field that holds no date or time.
func clockOf(f *field) *clock {
	if f.Type != "string" || f.Fixed() != nil {
		return nil
	}
	words := wordsOf(f.name)
	c := &clock{isCertain: true, isEnd: hasAny(words, "end", "ends", "until", "to", "before", "max", "latest", "stop", "finish", "out", "through", "expires")}
	layouts := map[string][]string{"date-time": {zonedLayout, localLayout}, "date": {time.DateOnly}, "time": {"15:04:05Z07:00", time.TimeOnly}}
	if c.layouts = layouts[f.Text("format")]; c.layouts != nil {
		return c
	} else if f.Text("format") != "" || f.isID() || hasAny(words, "zone", "timezone", "tz", "format") {
		return nil
	}
	for _, row := range layoutWords {
		if row.words.MatchString(f.description()) {
			c.layouts = append(c.layouts, row.layout)
		}
	}
	switch {
	case hasAny(words, "date", "dates", "day", "due", "deadline", "birthday", "dob") || last(words) == "on":
		c.layouts = append(c.layouts, time.DateOnly)
	case hasAny(words, "time", "timestamp", "datetime", "since", "until", "when") || last(words) == "at":
		c.layouts = append(c.layouts, zonedLayout)
	case last(words) == "month":
		c.layouts = append(c.layouts, monthLayout)
	case c.layouts != nil:
	case hasAny(words, "start", "starts", "begin", "end", "ends", "from", "to", "before", "after"):
		c.isCertain = false
	default:
		return nil
	}
	for _, layout := range []string{zonedLayout, time.DateOnly, localLayout, hourLayout, monthLayout} {
		if !slices.Contains(c.layouts, layout) {
			c.layouts = append(c.layouts, layout)
		}
	}
	if c.layouts = slices.DeleteFunc(c.layouts, func(layout string) bool { return !f.Allows(firstMonday.Format(layout)) }); len(c.layouts) == 0 {
		return nil
	}
	return c
}

// timeIn makes a time in a layout, some years back. Each write gets an hour of its own on a working day, and a read covers the first four weeks.
func timeIn(f *field, layout string, yearsBack int) source {
	return func(d *drawing) any {
		at, length := firstMonday, 27*24*time.Hour+12*time.Hour
		if d.op.writes() {
			slot := d.serial % distinctTimes
			day := slot / 4
			at, length = firstMonday.AddDate(0, 0, day/5*7+day%5+d.item).Add(time.Duration(9+slot%4*2)*time.Hour), time.Hour
		} else if !strings.HasPrefix(layout, "2006") {
			at, length = at.Add(9*time.Hour), 8*time.Hour
		}
		if at = at.AddDate(-yearsBack, 0, 0); !d.when.start.IsZero() {
			at = d.when.start
		}
		if d.when.length != 0 {
			length = d.when.length
		} else if layout == time.DateOnly {
			length = max(length, 24*time.Hour)
		}
		if f.clock.isEnd {
			at = at.Add(length)
		}
		if d.when.zone != nil {
			at = at.In(d.when.zone)
		}
		written := layout
		if d.when.layout != "" && f.takesLayout(d.when.layout) {
			written = d.when.layout
		}
		d.guessed = true
		return at.Format(written)
	}
}

// takesLayout reports whether a time in the layout keeps to the field's format.
func (f *field) takesLayout(layout string) bool {
	format := f.Text("format")
	return (format == "" || (format == "date-time" && strings.HasSuffix(layout, "Z07:00"))) && f.Allows(firstMonday.Format(layout))
}

// moments are the dates and times that code tends to get wrong.
var moments = []moment{
	{zone: time.FixedZone("", 5*3600+1800)},
	{layout: localLayout},
	{layout: time.DateOnly},
	{layout: "2006-01-02T15:04:05.000Z07:00"},
	{start: time.Date(2036, time.January, 31, 10, 0, 0, 0, time.UTC)},
	{start: time.Date(2036, time.February, 29, 10, 0, 0, 0, time.UTC)},
	{start: time.Date(2035, time.December, 31, 23, 30, 0, 0, time.UTC)},
	{start: time.Date(2035, time.March, 25, 1, 30, 0, 0, time.UTC)}, // clocks go forward in Europe
	{start: time.Date(2035, time.June, 3, 0, 0, 0, 0, time.UTC)},    // a Sunday, at midnight
	{start: time.Date(2020, time.January, 6, 10, 0, 0, 0, time.UTC), length: 20 * 365 * 24 * time.Hour},
	{start: time.Date(1969, time.July, 20, 10, 0, 0, 0, time.UTC)},
	{start: time.Date(9999, time.December, 31, 22, 0, 0, 0, time.UTC), length: time.Hour},
	{zone: time.FixedZone("", -8*3600)},
	{length: time.Nanosecond},
	{length: -25 * time.Hour},
	{length: 50 * time.Hour},
}
