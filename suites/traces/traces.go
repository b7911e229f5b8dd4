// Package traces holds the watchers that stand in for scenarios where a trace is judged.
// A run gives these verdicts as it makes its calls, and here the calls are somebody else's.
package traces

import (
	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts returns the watchers. They bring no requirement of their own.
func Parts() []harness.Part { return []harness.Part{toolResults, contentCrashes} }

// ListChecks holds, by the method of each list, the checks whose Run only reads it.
var ListChecks = map[string][]string{
	"tools/list":     {"tools/names-unique", "tools/input-schema-valid", "compat/tools-on-one-page", "tools/header-name-valid", "compat/defaults-fit-schema"},
	"prompts/list":   {"prompts/names-unique"},
	"resources/list": {"resources/uris-unique"},
}
