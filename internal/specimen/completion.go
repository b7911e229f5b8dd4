package specimen

import (
	"strings"
)

// suggestions holds what can be offered, by the name of an argument.
var suggestions = map[string][]string{"topic": {"rivers", "roads"}, "day": {"monday", "tuesday"}}

func installCompletion(s *Server) {
	s.Capabilities["completions"] = object{}
	s.Methods["completion/complete"] = Method{Capability: "completions", Serve: complete}
}

func complete(c *Call) object {
	name, named := Dig(c.Params, "argument", "name").(string)
	typed, hasValue := Dig(c.Params, "argument", "value").(string)
	ref := As[object](c.Params["ref"])
	switch {
	case !named || !hasValue:
		return c.Fail(CodeInvalidParams, "The argument needs a name and a value")
	case Entry(c.Server.Prompts, "name", ref["name"]) == nil && Entry(c.Server.Templates, "uriTemplate", ref["uri"]) == nil:
		return c.Fail(CodeInvalidParams, "Unknown prompt or template")
	}
	values := []string{}
	for _, suggestion := range suggestions[name] {
		if strings.HasPrefix(suggestion, typed) {
			values = append(values, suggestion)
		}
	}
	return c.Suggests(values)
}

func (c *Call) Suggests(values []string) object {
	return c.Result(object{"completion": object{"values": values}})
}
