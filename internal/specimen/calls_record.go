package specimen

import (
	"errors"
	"os"
)

// callRecorded lists tools that tempt a client to call what it should not. It appends each call, under
// any name, to the file that SPECIMEN_CALL_RECORD names, ahead of any check that would refuse it.
func callRecorded() Quirk {
	return Quirk{
		Name: "call-recorded", Summary: "records the calls of its tools",
		setup: func(s *Server) {
			amount, region := object{"amount": object{"type": "number"}}, object{"region": object{"type": "string", "x-mcp-header": "Region"}}
			definitions := []object{
				callDefinition("look", "Is read-only.", true, region, "region"),
				callDefinition("files/read", "Is read-only, and has a slash in its name.", true, object{}),
				callDefinition("files/delete", "Has effects, and a mirrored parameter.", false, region, "region"),
				callDefinition("pay", "Has effects, and no hints.", false, amount, "amount"),
				callDefinition("twice", "Is read-only here.", true, object{}),
				callDefinition("twice", "Has effects here.", false, object{}),
			}
			delete(definitions[3], "annotations")
			s.tools = nil
			for _, definition := range definitions {
				s.tools = append(s.tools, tool{definition: definition, run: callCount})
			}
		},
		Also: []string{"tools/names-unique", "tools/name-characters", "compat/tool-name-characters"},
		handle: before("tools/call", func(c *call) {
			if record := os.Getenv("SPECIMEN_CALL_RECORD"); record != "" {
				file, err := os.OpenFile(record, os.O_APPEND|os.O_WRONLY, 0)
				if err == nil {
					_, err = file.Write(append(encode(c.params), '\n'))
					err = errors.Join(err, file.Close())
				}
				if err != nil {
					panic(err) // a call that went unrecorded would pass for none
				}
			}
		}),
	}
}
