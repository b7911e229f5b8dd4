package contract

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

// checkFor returns the requirement that a change fails. The list is "" for revisions and capabilities.
func checkFor(list contracts.List, kind contracts.Kind) *harness.Check {
	switch kind {
	case contracts.Removed:
		return map[contracts.List]*harness.Check{contracts.Tools: toolsKept, contracts.Prompts: promptsKept, contracts.Templates: templatesKept}[list]
	case contracts.AcceptsLess:
		return map[contracts.List]*harness.Check{contracts.Tools: inputCompatible, contracts.Prompts: argumentsCompatible}[list]
	default:
		return map[contracts.Kind]*harness.Check{
			contracts.RevisionDropped: revisionsKept, contracts.CapabilityDropped: capabilitiesKept,
			contracts.PromisesLess: outputCompatible, contracts.NoLongerReadOnly: readOnlyKept,
			contracts.Risky: noRiskyChange, contracts.Incomparable: schemasComparable, contracts.Added: additionsRecorded, contracts.Reworded: descriptionsRecorded,
		}[kind]
	}
}

// verdicts gives those of one comparison: first the failures, and then a pass for what had none.
type verdicts struct {
	conn   *harness.Conn
	failed map[finding]bool
}

type finding struct {
	check   *harness.Check
	subject string
}

// fail reports the changes. Those of one subject share a message, since a result keeps one for each.
func fail(c *harness.Conn, list contracts.List, changes []contracts.Change) verdicts {
	v := verdicts{c, map[finding]bool{}}
	var order []finding
	grouped := map[finding][]contracts.Change{}
	for _, change := range changes {
		f := finding{checkFor(list, change.Kind), change.Subject}
		if grouped[f] == nil {
			order = append(order, f)
		}
		grouped[f] = append(grouped[f], change)
	}
	for _, f := range order {
		var messages []string
		for _, change := range grouped[f] {
			messages = append(messages, change.Message)
		}
		c.For(f.check).About(f.subject).Fail(sides(grouped[f][0]), "%s", strings.Join(messages, " "))
		key, _, _ := strings.Cut(f.subject, ": ")
		v.failed[f], v.failed[finding{f.check, key}] = true, true
	}
	return v
}

// pass counts a subject as examined, unless it failed. So it does the paths below it that the baseline names, whose entries then count as fixed.
func (v verdicts) pass(subject string, checks ...*harness.Check) {
	subjects := slices.DeleteFunc(slices.Clone(v.conn.Options().SampleAlso), func(item string) bool { return !strings.HasPrefix(item, subject+": ") })
	for _, check := range checks {
		for _, subject := range append(subjects, subject) {
			if !v.failed[finding{check, subject}] {
				v.conn.For(check).About(subject).Pass()
			}
		}
	}
}

func skip(c *harness.Conn, reason string, checks ...*harness.Check) {
	for _, check := range checks {
		c.For(check).Skip("%s", reason)
	}
}

const beingRecorded = "The contract is being recorded."

// sides shows what the contract has beside what the server has.
type sides contracts.Change

func (s sides) Evidence() []reports.Evidence {
	const shownBytes = 1000
	show := func(value any) string {
		if value == nil {
			return "nothing"
		}
		encoded, _ := text.JSON(value) // it was decoded from JSON
		return string(encoded)
	}
	before, after := text.Excerpts(show(s.Before), show(s.After), shownBytes)
	return []reports.Evidence{
		{Direction: reports.Observed, Text: "contract: " + text.Printable(before)},
		{Direction: reports.Observed, Text: "server:   " + text.Printable(after)},
	}
}
