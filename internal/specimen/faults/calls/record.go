package calls

import (
	"errors"
	"os"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// recorded lists tools that tempt a client to call what it should not. It appends each call, under
// any name, to the file that SPECIMEN_CALL_RECORD names, ahead of any check that would refuse it.
func recorded() specimen.Quirk {
	return specimen.Quirk{
		Name: "call-recorded", Summary: "records the calls of its tools",
		Setup: func(s *specimen.Server) {
			amount, region := object{"amount": object{"type": "number"}}, object{"region": object{"type": "string", "x-mcp-header": "Region"}}
			definitions := []object{
				specimen.CallDefinition("look", "Is read-only.", true, region, "region"),
				specimen.CallDefinition("files/read", "Is read-only, and has a slash in its name.", true, object{}),
				specimen.CallDefinition("files/delete", "Has effects, and a mirrored parameter.", false, region, "region"),
				specimen.CallDefinition("pay", "Has effects, and no hints.", false, amount, "amount"),
				specimen.CallDefinition("twice", "Is read-only here.", true, object{}),
				specimen.CallDefinition("twice", "Has effects here.", false, object{}),
			}
			delete(definitions[3], "annotations")
			s.Tools = nil
			for _, definition := range definitions {
				var calls atomic.Int64
				s.Tools = append(s.Tools, specimen.Tool{Definition: definition, Run: func(c *specimen.Call, arguments object) object {
					// The first calls take long enough to be cancelled.
					if calls.Add(1) > 2 {
						return c.ToolText("Done.")
					}
					return specimen.CallCount(c, arguments)
				}})
			}
		},
		Also: []string{"tools/names-unique", "tools/name-characters", "compat/tool-name-characters"},
		Handle: hook.Before("tools/call", func(c *specimen.Call) {
			if record := os.Getenv("SPECIMEN_CALL_RECORD"); record != "" {
				file, err := os.OpenFile(record, os.O_APPEND|os.O_WRONLY, 0)
				if err == nil {
					_, err = file.Write(append(specimen.Encode(c.Params), '\n'))
					err = errors.Join(err, file.Close())
				}
				if err != nil {
					panic(err) // a call that went unrecorded would pass for none
				}
			}
		}),
	}
}
