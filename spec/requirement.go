package spec

import (
	"path"
	"slices"
	"strings"
)

// Level is the weight of a requirement.
type Level string

// The levels, which come from the wording of the specification.
const (
	Must   Level = "must"   // a capitalised MUST, the revision's schema, or JSON-RPC 2.0
	Should Level = "should" // a capitalised SHOULD
	Advice Level = "advice" // anything else worth knowing
)

// Levels lists every level, weightiest first.
func Levels() []Level { return []Level{Must, Should, Advice} }

// ParseLevel reads the name of a level.
func ParseLevel(text string) (Level, error) { return parse("level", text, Levels()) }

// AtLeast reports whether l weighs as much as other, or more.
func (l Level) AtLeast(other Level) bool {
	return slices.Index(Levels(), l) <= slices.Index(Levels(), other)
}

// LevelIn gives one level to several revisions.
func LevelIn(level Level, revisions []Revision) map[Revision]Level {
	levels := map[Revision]Level{}
	for _, revision := range revisions {
		levels[revision] = level
	}
	return levels
}

// Requirement is one entry of the ledger, as it stands in one revision.
type Requirement struct {
	ID         string      `json:"id"`
	Level      Level       `json:"level"`
	Revisions  []Revision  `json:"revisions"`
	Transports []Transport `json:"transports"`
	Needs      string      `json:"needs,omitempty"` // a server capability, such as "resources.subscribe"
	Spec       string      `json:"spec"`            // the link to the first of Sections
	Sections   []Section   `json:"sections"`
	Rule       string      `json:"rule"`
	Checked    bool        `json:"checked"`
	Reason     string      `json:"reason,omitempty"` // why it is not checked
	Sends      string      `json:"sends,omitempty"`
	Passes     string      `json:"passes,omitempty"`
	Fix        string      `json:"fix,omitempty"`
}

// Area returns the part of a requirement's id before the slash.
func Area(id string) string {
	area, _, _ := strings.Cut(id, "/")
	return area
}

// Selectors pick requirements. Each is an id, an area, or a glob whose * also matches a slash.
type Selectors []string

// Match reports whether any selector picks the id.
func (s Selectors) Match(id string) bool {
	hideSlash := strings.NewReplacer("/", "\x00").Replace
	return slices.ContainsFunc(s, func(selector string) bool {
		if selector == id || strings.TrimSuffix(selector, "/") == Area(id) {
			return true
		}
		// A malformed glob matches nothing, which Unmatched then reports.
		matched, _ := path.Match(hideSlash(selector), hideSlash(id))
		return matched
	})
}

// Unmatched returns the selectors that pick none of the ids.
func (s Selectors) Unmatched(ids []string) Selectors {
	return slices.DeleteFunc(slices.Clone(s), func(selector string) bool {
		return slices.ContainsFunc(ids, Selectors{selector}.Match)
	})
}

// Selects reports whether --only and --skip leave a requirement in.
func Selects(only, skip Selectors, id string) bool {
	return (len(only) == 0 || only.Match(id)) && !skip.Match(id)
}
