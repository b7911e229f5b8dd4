package harness

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// concerns reports whether a check's result may depend on the answers to a method.
func concerns(check *Check, method string) bool {
	capability, _, _ := strings.Cut(method, "/")
	needs, _, _ := strings.Cut(check.Needs, ".")
	return needs == "" || needs == capability || !slices.Contains([]string{"tools", "resources", "prompts"}, capability)
}

// noteUnreadLists leaves the run without a verdict where a declared list could not be read, since what it holds was never judged.
func (r *run) noteUnreadLists() {
	for _, method := range slices.Sorted(maps.Keys(listShapes)) {
		stored, unread := r.unreadLists.Load(method)
		if !unread {
			continue
		}
		got, capability := stored.(unreadList), path.Dir(method)
		needed := slices.ContainsFunc(r.ledger.checks, func(c *Check) bool { return r.judges(c) && r.tally.scoreOf(c).wasBlockedBy(method) })
		for _, watcher := range r.watching {
			needed = needed || concerns(watcher, method) && watcher.Run == nil
			for _, check := range append([]*Check{watcher}, watcher.Judges...) {
				if r.tally.scoreOf(check).examined > 0 {
					r.tally.add(check, verdict{status: reports.Untested, cause: reports.Blocked, subject: method, message: fmt.Sprintf("The list could not be read: it got %s.", got.reply)})
				}
			}
		}
		if needed && !got.explained && !r.failsMustOn(method) && !r.engine.skipsArea(capability) {
			r.engine.problem(text.Printable(fmt.Sprintf("The server declares %s, but %s got %s, so none of them was judged. "+
				"Serve the list, drop the capability, or leave the area out with --skip %[1]s.", capability, method, got.reply)))
		}
	}
}

// unreadList is what came in place of a declared list.
type unreadList struct {
	reply string
	// explained is set where the server asks more of the client, or of its credentials.
	explained bool
}

func (s *score) wasBlockedBy(method string) bool {
	untested := s.first[reports.Untested]
	return untested != nil && untested.method == method
}

// failsMustOn reports whether the report has the reply to a method as a failed must, which a baseline may then excuse.
func (r *run) failsMustOn(method string) bool {
	return slices.ContainsFunc(r.ledger.checks, func(check *Check) bool {
		return r.judges(check) && r.isMust(check) &&
			slices.ContainsFunc(r.tally.scoreOf(check).subjects, func(f *finding) bool { return f.status == reports.Fail && f.method == method })
	})
}

func (e *engine) skipsArea(area string) bool {
	inArea := slices.DeleteFunc(e.ledger.IDs(), func(id string) bool { return spec.Area(id) != area })
	return len(inArea) > 0 && !slices.ContainsFunc(inArea, func(id string) bool { return !e.options.Skip.Match(id) })
}

// noteLostTraffic keeps watchers from passing where a scenario that ran only for their sake was disturbed.
// If it were selected, it would leave the run without a verdict itself.
func (r *run) noteLostTraffic(s *schedule) {
	for _, scenario := range s.scenarios {
		lost := r.disturbance(s.attempts[scenario])
		if lost == nil || r.wants(scenario) {
			continue
		}
		for _, watcher := range r.watching {
			// One with a scenario has made traffic of its own, and one that judges excused events has seen the refusal.
			if watcher.Run != nil || (watcher.JudgesExcused && lost.cause == reports.Unauthorized) || !concerns(watcher, lost.method) {
				continue
			}
			for _, check := range append([]*Check{watcher}, watcher.Judges...) {
				if check.Run == nil && concerns(check, lost.method) {
					r.tally.add(check, verdict{status: reports.Untested, cause: lost.cause, message: fmt.Sprintf("It did not see the traffic of %s. %s", scenario.ID, lost.message)})
				}
			}
		}
	}
}

// disturbance returns what kept an attempt from judging a must, if that may hide a failure.
// A narrow token is the user's choice, as --skip is.
func (r *run) disturbance(a *attempt) *finding {
	for _, check := range append([]*Check{a.scenario}, a.scenario.Judges...) {
		if f := a.tally.scoreOf(check).first[reports.Untested]; f != nil && f.cause.Inconclusive() && !f.lacksScope && r.isMust(check) {
			return f
		}
	}
	return nil
}

// isMust reports whether the check is a must that applies, and that the user has not skipped.
func (r *run) isMust(check *Check) bool {
	return r.skipped[check] == "" && !r.engine.options.Skip.Match(check.ID) && check.levelAt(r.server.Revision) == spec.Must
}

// NoVerdict says that the server is too broken for a pass to mean anything, though it breaks no rule. The sentence says how to go on.
// It has no effect unless the check is selected.
func (c *Conn) NoVerdict(format string, args ...any) {
	c.attempt.problem = text.Printable(fmt.Sprintf(format, args...))
}
