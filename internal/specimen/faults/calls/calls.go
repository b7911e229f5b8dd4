// Package calls has the quirks that show in tool calls.
package calls

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

func Quirks() []specimen.Quirk {
	quirks := slices.Concat(argumentQuirks(), resultQuirks(), headerQuirks(), progressQuirks(), cancellationQuirks(), varied(crashQuirks()), varied(conversationQuirks()))
	for i := range quirks {
		quirks[i].CallsTools = true
	}
	return slices.Concat(quirks, quirksWithoutTools(), varied(featureCrashQuirks()))
}

func varied(quirks []specimen.Quirk) []specimen.Quirk {
	for i := range quirks {
		quirks[i].NeedsVariations = true
	}
	return quirks
}
