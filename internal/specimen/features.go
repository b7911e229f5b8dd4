package specimen

import (
	"fmt"
	"slices"
)

// catalog is what the server offers.
type catalog struct {
	Tools     []Tool
	Resources []object
	Templates []object
	Prompts   []object
	// PageSizes holds the lists that come in pages, by method.
	PageSizes map[string]int
}

// Tool is a listed tool and its work.
type Tool struct {
	Definition object
	// Run returns the response to a call.
	Run func(c *Call, arguments object) object
}

func installFeatures(s *Server) {
	s.PageSizes = map[string]int{}
	for _, install := range []func(*Server){installToolList, installResources, installPrompts, installCompletion, installLogging} {
		install(s)
	}
}

func installToolList(s *Server) {
	s.Capabilities["tools"] = object{"listChanged": true}
	s.Methods["tools/list"] = Method{Capability: "tools", Serve: func(c *Call) object {
		definitions := []object{}
		for _, t := range s.Tools {
			definitions = append(definitions, t.Definition)
		}
		return c.page("tools", definitions)
	}}
}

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

func TextBlock(text string) object { return object{"type": "text", "text": text} }

// Entry returns the first object of a list in which a member has the value, or nil.
func Entry(list []object, key string, value any) object {
	text, isText := value.(string)
	if i := slices.IndexFunc(list, func(o object) bool { return o[key] == text }); isText && i >= 0 {
		return list[i]
	}
	return nil
}
