package resources

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var unchecked = []*harness.Check{
	{
		ID: "resources/list-change-announced", Level: spec.Should, Needs: "resources.listChanged", Section: "server/resources#list-changed-notification",
		Rule: "A server that declares listChanged announces each change to its list of resources.", Unchecked: features.NoChange,
	},
	{
		ID: "resources/update-announced", Level: spec.Advice, Needs: "resources.subscribe", Section: "server/resources#subscriptions",
		Rule: "A change to a resource is announced to its subscribers.", Unchecked: features.NoChange,
	},
	{
		ID: "resources/https-only-if-public", Level: spec.Should, Needs: "resources",
		Section: "server/resources#common-uri-schemes", Also: []spec.Section{"server/resources#https%3A%2F%2F"},
		Rule:      "An https URI is used only for what the client can fetch by itself.",
		Unchecked: "Finding out means contacting other origins.",
	},
	{
		ID: "resources/internal-error-code", Level: spec.Should, Needs: "resources", Section: "server/resources#error-handling",
		Rule: "An internal failure while serving a resource gets error -32603.", Unchecked: features.NoFailure,
	},
	{
		ID: "resources/access-controlled", Level: spec.Should, Needs: "resources", Section: "server/resources#security-considerations",
		Rule: "Sensitive resources are behind access control, and permissions are checked before each operation.", Unchecked: features.NoAccess,
	},
	{
		ID: "resources/paths-confined", Level: spec.Must, Revisions: spec.Stateless(), Needs: "resources", Section: "server/resources#security-considerations",
		Rule: "The path of a file URI cannot lead out of the directory that is served.", Unchecked: features.NoAttack,
	},
}
