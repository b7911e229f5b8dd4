package prompts

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var unchecked = []*harness.Check{
	{
		ID: "prompts/list-change-announced", Level: spec.Should, Needs: "prompts.listChanged", Section: "server/prompts#list-changed-notification",
		Rule: "A server that declares listChanged announces each change to its prompts.", Unchecked: features.NoChange,
	},
	{
		ID: "prompts/internal-error-code", Level: spec.Should, Needs: "prompts", Section: "server/prompts#error-handling",
		Rule: "An internal failure while serving a prompt gets error -32603.", Unchecked: features.NoFailure,
	},
	{
		ID: "prompts/injection-prevented", Level: spec.Must, Needs: "prompts", Section: "server/prompts#security",
		Rule: "What goes into and comes out of a prompt is vetted against injection and unauthorised access.", Unchecked: features.NoAttack,
	},
}
