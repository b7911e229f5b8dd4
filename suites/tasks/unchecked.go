package tasks

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var unchecked = []*harness.Check{
	{
		ID: "tasks/bound-to-caller", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Section: section.Tasks + "task-isolation-and-access-control",
		Rule:      "With authorization, a task belongs to the context that created it: no other may get, list or cancel it.",
		Unchecked: features.NeedsTwoUsers,
	},
	{
		ID: "tasks/internal-error-code", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Section: section.Tasks + "protocol-errors",
		Rule:      "An internal failure of a task method gets error -32603.",
		Unchecked: "No request makes a correct server fail internally.",
	},
	{
		ID: "tasks/prompt-and-informative", Level: spec.Should, Revisions: spec.Only(spec.V20251125), Section: section.Tasks + "result-retrieval",
		Also:      []spec.Section{section.Tasks + "protocol-errors", section.Tasks + "task-cancellation"},
		Rule:      "A task is returned as soon as possible, a cancellation tries to stop the work, and errors explain their cause.",
		Unchecked: "The text sets no measure for any of these, and the work cannot be seen.",
	},
	{
		ID: "tasks/resources-limited", Level: spec.Should, Revisions: spec.Only(spec.V20251125), Section: section.Tasks + "resource-management",
		Also:      []spec.Section{section.Tasks + "task-listing", section.Tasks + "task-isolation-and-access-control"},
		Rule:      "The server limits the number, rate and lifetime of tasks, pages long lists, and removes expired tasks promptly.",
		Unchecked: "The text gives no numbers and allows an unlimited ttl, and finding a limit would take a flood of tasks.",
	},
	{
		ID: "tasks/documented-and-logged", Level: spec.Should, Revisions: spec.Only(spec.V20251125), Section: section.Tasks + "audit-and-logging",
		Also:      []spec.Section{section.Tasks + "resource-management", section.Tasks + "task-isolation-and-access-control"},
		Rule:      "The server logs and monitors tasks, its own and those it asks for. Its documentation gives its limits, and says so if tasks are not tied to callers.",
		Unchecked: "Logs and documentation are outside the protocol.",
	},
	{
		ID: "tasks/requestor-cursors-opaque", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Section: section.Tasks + "task-listing",
		Rule:      "A server that lists the client's tasks does not read or change the cursors.",
		Unchecked: "Reading a cursor cannot be seen, and the tasks that mcp-conform runs for a server fit on one page.",
	},
	{
		ID: "tasks/requestor-expects-change", Level: spec.Should, Revisions: spec.Only(spec.V20251125), Section: section.Tasks + "input-required-status",
		Also:      []spec.Section{section.Tasks + "task-cancellation"},
		Rule:      "A server that asked for a task calls tasks/result when it shows input_required, and does not count on it being kept once cancelled.",
		Unchecked: "The tasks that mcp-conform runs for a server need nothing from it, and what a server counts on cannot be seen.",
	},
}
