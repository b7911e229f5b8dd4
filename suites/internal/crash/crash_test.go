package crash_test

import (
	"testing"

	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
)

func TestIsException(t *testing.T) {
	for said, wanted := range map[string]bool{
		"Cannot read properties of undefined (reading 'id')":                     true,
		"Could not save: tags.map is not a function":                             true,
		"MCP error -32603: Invalid time value":                                   true,
		"Error calling tool 'find': 'NoneType' object has no attribute 'lower'":  true,
		"Error calling tool 'find': 'due'":                                       true,
		"Error executing tool mean: division by zero":                            true,
		"Error reading resource 'a://b': invalid literal for int() with base 10": true,
		"1 validation error for Event\nend\n  Field required":                    true,
		"runtime error: index out of range [0] with length 0":                    true,

		"sample is not defined":                                                   false,
		"The symbol x is not a function in this project":                          false,
		"Error executing tool query: Your query has a syntax error at position 3": false,
		"division by zero":                                                        false,
		"Issue 7 not found":                                                       false,
		"Error calling tool 'find': No event has that id.":                        false,
		"Error executing tool mean: Cannot divide by zero":                        false,
		"The date is wrong: Invalid isoformat string: 'x'":                        false,
		"Bad pattern. Invalid regular expression: /(/":                            false,
		"1 validation error for call[find]\nday\n  Input should be":               false,
		"Error executing tool f: 1 validation error for fArguments\nx":            false,
		"The project is not defined in the settings. Add it, and retry":           false,
	} {
		if crash.IsException(said) != wanted {
			t.Errorf("IsException(%q) should be %v", said, wanted)
		}
	}
}
