package reports

import (
	"cmp"
	"slices"
)

// Examined reports whether a result of the run held for a subject at least once.
// A report of the first release does not say, so there every subject counts.
func (r *Run) Examined(result *Result, subject string) bool {
	has := func(sorted []string, name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	}
	subject = cmp.Or(r.masked[subject], subject)
	return r.Seen == nil || subject == "" || has(result.Passed, subject) || (has(result.Passed, "") && has(r.Seen, subject))
}

// MaskSubjects takes secrets out of the names of subjects. A baseline still matches them by the names that they had.
func (r *Run) MaskSubjects(mask func(string) string) {
	hide := func(name string) string {
		shown := mask(name)
		if shown != name {
			if r.masked == nil {
				r.masked = map[string]string{}
			}
			r.masked[name] = shown
		}
		return shown
	}
	hideAll := func(names []string) []string {
		for i := range names {
			names[i] = hide(names[i])
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	r.Seen = hideAll(r.Seen)
	for i := range r.Results {
		result := &r.Results[i]
		result.Passed = hideAll(result.Passed)
		for j := range result.Subjects {
			if s := &result.Subjects[j]; hide(s.Name) != s.Name {
				s.Name, s.unmasked = r.masked[s.Name], s.Name
			}
		}
	}
}
