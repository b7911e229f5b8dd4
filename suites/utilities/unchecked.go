package utilities

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var unchecked = []*harness.Check{
	{
		ID: "completion/internal-error-code", Level: spec.Should, Revisions: spec.Since(spec.V20250326), Section: "server/utilities/completion#error-handling",
		Rule: "An internal failure while completing gets error -32603.", Unchecked: features.NoFailure,
	},
	{
		ID: "completion/suggestions-relevant", Level: spec.Should, Section: "server/utilities/completion#implementation-considerations",
		Rule: "The best suggestions come first, and matching is fuzzy where that helps.", Unchecked: features.NoMeasure,
	},
	{
		ID: "completion/rate-limited", Level: spec.Must,
		Section: "server/utilities/completion#security", Also: []spec.Section{"server/utilities/completion#implementation-considerations"},
		Rule: "The rate of completion requests is limited.", Unchecked: features.NoThreshold,
	},
	{
		ID: "completion/nothing-disclosed", Level: spec.Must, Section: "server/utilities/completion#security",
		Rule: "Sensitive suggestions reach only those entitled to them, and suggestions leak nothing else.", Unchecked: features.NoAccess,
	},
	{
		ID: "logging/not-newly-adopted", Level: spec.Should, Revisions: spec.Stateless(), Needs: "logging", Section: "server/utilities/logging",
		Rule:      "Logging is deprecated: a new server does without it, and an existing one moves to stderr or OpenTelemetry.",
		Unchecked: "A client cannot tell a new server from one that is still moving.",
	},
	{
		ID: "logging/internal-error-code", Level: spec.Should, Needs: "logging", Section: "server/utilities/logging#error-handling",
		Rule: "An internal failure while applying a log level gets error -32603.", Unchecked: features.NoFailure,
	},
	{
		ID: "logging/rate-limited", Level: spec.Should, Needs: "logging",
		Section: "server/utilities/logging#implementation-considerations", Also: []spec.Section{"server/utilities/logging#security"},
		Rule: "The rate of log messages is limited.", Unchecked: features.NoThreshold,
	},
	{
		ID: "logging/messages-useful", Level: spec.Should, Needs: "logging", Section: "server/utilities/logging#implementation-considerations",
		Rule: "Log messages give useful context, under consistent logger names.", Unchecked: features.NoMeasure,
	},
	{
		ID: "logging/nothing-sensitive", Level: spec.Must, Needs: "logging", Section: "server/utilities/logging#security",
		Rule: "Log messages hold no secrets, no personal data, and no internals that would help an attacker.", Unchecked: features.NoAccess,
	},
	{
		ID: "logging/logs-guarded", Level: spec.Should, Needs: "logging",
		Section: "server/utilities/logging#security", Also: []spec.Section{"server/utilities/logging#implementation-considerations"},
		Rule:      "Log data is validated, watched for sensitive content and stripped of it, and access to logs is controlled.",
		Unchecked: "It happens inside the server.",
	},
}
