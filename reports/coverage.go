package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// gap is why a result is untested, by what the reader can do about it.
type gap int

const (
	testable    gap = iota // another flag would test it
	locked                 // credentials would
	unprobed               // only a run would
	blocked                // by a failure or a refusal
	heldUp                 // by a disturbance
	absent                 // from the trace
	unused                 // the server did not use the feature
	maybeUnused            // only a tool call could show whether it does
	gaps                   // how many there are
)

var gapWording = [gaps]string{
	testable:    "that you could test",
	locked:      "that need credentials",
	unprobed:    "that take the probes of mcp-conform run",
	blocked:     "blocked by a failure or a refusal (see -v)",
	heldUp:      "held up by a disturbance",
	absent:      "that nothing in the trace applies to",
	unused:      "about features that the server did not use",
	maybeUnused: "that apply only if a tool uses their feature",
}

func (s *serverDigest) gapOf(run *Run, result *Result) gap {
	// A report of the first release lists no tools, and a narrow run may not have asked for them.
	hasNoTools := run.Seen != nil && !s.isNarrowed && len(run.Tools) == 0
	switch {
	case result.Cause == Unauthorized:
		return locked
	case result.Cause.Inconclusive():
		return heldUp
	case result.Cause == NeedsProbe:
		return unprobed
	case result.Cause == Blocked:
		return blocked
	case s.side != "":
		return absent
	case result.Cause == NotAllowed && hasNoTools:
		return unused
	case result.Cause == NotAllowed && result.NeedsFeature:
		return maybeUnused
	case result.Cause == NotAllowed, strings.Contains(result.Message, " --"): // which names the flag to give
		return testable
	}
	return unused
}

// untested returns the ids of each gap, once for each revision.
func (s *serverDigest) untested() (ids [gaps][]string) {
	for _, run := range s.Runs {
		for i := range run.Results {
			if result := &run.Results[i]; result.Status == Untested {
				ids[s.gapOf(run, result)] = append(ids[s.gapOf(run, result)], result.ID)
			}
		}
	}
	return ids
}

// Coverage says what the run leaves open: first what could be tested, then what the server has no use for, and then its other revisions.
func (s *serverDigest) Coverage() (lines []detail) {
	ids := s.untested()
	add := func(label string, kinds ...gap) {
		var counts []string
		for _, kind := range kinds {
			if len(ids[kind]) > 0 {
				counts = append(counts, fmt.Sprint(len(ids[kind]), " ", gapWording[kind]))
			}
		}
		if counts != nil {
			lines = append(lines, detail{label, strings.Join(counts, ", ")})
		}
	}
	add("untested", testable, locked, unprobed, blocked, heldUp)
	add("not used", absent, unused, maybeUnused)
	if others := s.unjudged(); len(others) > 0 {
		lines = append(lines, detail{"not judged", text.List(others, "and") + ", which the server also speaks"})
	}
	return lines
}

// unjudged lists the revisions that the server was seen to speak, and that have no run.
func (s *serverDigest) unjudged() []spec.Revision {
	return slices.DeleteFunc(slices.Clone(s.Revisions), func(revision spec.Revision) bool {
		return slices.ContainsFunc(s.Runs, func(run *Run) bool { return run.Revision == revision })
	})
}

// Unexercised lists the tools and other subjects that a requirement could not be tested on, each once.
func (s *serverDigest) Unexercised() []Subject {
	var subjects []Subject
	seen := map[string]bool{}
	for _, tool := range s.CalledTools() {
		seen[tool.Name] = tool.Reason != "" // the table of tools says why
	}
	for _, run := range s.Runs {
		for _, result := range run.Results {
			if result.Cause == NotAllowed || result.Cause.Inconclusive() {
				continue
			}
			for _, subject := range result.Subjects {
				if subject.Status == Untested && !seen[subject.Name] {
					seen[subject.Name], subjects = true, append(subjects, subject)
				}
			}
		}
	}
	return subjects
}

// nextStep is the one thing that would get the most out of another run on this server, or "".
func (s *serverDigest) nextStep(report *Report) string {
	switch failures := s.having(decisive); {
	case len(failures) > 0 && len(report.Problems) == 0 && !slices.ContainsFunc(failures, func(e *entry) bool { return len(e.AlsoIn) == 0 || len(e.cures()) > 0 }):
		return "a bare server of the SDK fails in the same way. To gate on everything else, record that with --baseline FILE --update-baseline."
	case report.Verdict != VerdictPass:
		return "" // the findings say what to do
	}
	if step := s.toolsToCall(); step != "" {
		return step
	}
	if len(s.unjudged()) > 0 && !report.Scope.SomeRevisions && !s.isNarrowed {
		return "--revision all judges every revision that the server speaks."
	}
	return ""
}

// toolsToCall promises no count of results, since that depends on what the tools do.
func (s *serverDigest) toolsToCall() string {
	var isWanted bool
	called, listed := map[string]bool{}, map[string]Tool{}
	for _, run := range s.Runs {
		for i := range run.Results {
			result := &run.Results[i]
			isWanted = isWanted || (result.Status == Untested && result.Cause == NotAllowed && s.gapOf(run, result) == testable && !isBanned(result.Message))
		}
		for _, tool := range run.Tools {
			called[tool.Name], listed[tool.Name] = called[tool.Name] || tool.Calls > 0, tool
		}
	}
	var readOnly, others int
	for name, tool := range listed {
		switch {
		case called[name], !strings.Contains(tool.Reason, "--call-tools"): // no flag lifts a ban, or mends a schema
		case tool.ReadOnly:
			readOnly++
		default:
			others++
		}
	}
	switch {
	case !isWanted:
		return ""
	case readOnly > 0:
		return fmt.Sprintf("--call-tools read-only tests the server's %s.", display.Count(readOnly, "read-only tool"))
	case others > 0:
		return fmt.Sprintf("--call-tools all, on a sandbox, tests the %s that may write. --call NAME allows just one.", display.Count(others, "tool"))
	}
	return ""
}

func isBanned(message string) bool { return strings.Contains(message, "--never-call") }
