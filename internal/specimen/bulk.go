package specimen

import (
	"fmt"
)

// AddTools lists more tools, each with a schema of its own and of a usual size.
func (s *Server) AddTools(count int) {
	for i := range count {
		s.Tools = append(s.Tools, Tool{
			Definition: object{
				"name": fmt.Sprint("search_", i), "description": fmt.Sprint("Searches collection ", i, " for records that match a query."),
				"inputSchema": object{"type": "object", "required": []string{"query"}, "properties": object{
					"query": object{"type": "string", "description": fmt.Sprint("What to look for in collection ", i)},
					"limit": object{"type": "integer", "minimum": 1, "maximum": 100 + i},
					"tags":  object{"type": "array", "items": object{"type": "string"}},
				}},
			},
			Run: func(c *Call, _ object) object { return c.Result(object{"content": []object{}}) },
		})
	}
}
