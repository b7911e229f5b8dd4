package specimen

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

func installCalls(s *Server) {
	s.Tools = append(s.Tools, callTools()...)
	s.Methods["tools/call"] = Method{Capability: "tools", Serve: callTool}
}

func callTool(c *Call) object {
	t, arguments := CallToolNamed(c.Server, c.Params["name"]), As[object](c.Params["arguments"])
	if t == nil {
		return c.Fail(CodeInvalidParams, "Unknown tool")
	}
	schema := As[object](Clone(t.Definition)["inputSchema"])
	if c.IsStateless() && c.Header != nil && !callParamHeadersMatch(c, schema, arguments) {
		return c.Fail(CodeHeaderMismatch, "Header mismatch")
	}
	if problem := callArgumentProblem(schema, arguments); problem != "" {
		return c.ToolError(problem)
	}
	return t.Run(c, arguments)
}

func CallToolNamed(s *Server, name any) *Tool {
	if i := slices.IndexFunc(s.Tools, func(t Tool) bool { return t.Definition["name"] == name }); i >= 0 {
		return &s.Tools[i]
	}
	return nil
}

// callArgumentProblem knows as much of JSON Schema as the specimen's tools use: required members, and their types.
func callArgumentProblem(schema, arguments object) string {
	for _, name := range As[[]any](schema["required"]) {
		if _, given := arguments[As[string](name)]; !given {
			return fmt.Sprint(name, " is required")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		var fits bool
		wanted := Dig(schema, "properties", name, "type")
		switch argument := arguments[name]; wanted {
		case "string":
			_, fits = argument.(string)
		case "integer", "number":
			_, fits = argument.(json.Number)
		default:
			fits = true
		}
		if !fits {
			return fmt.Sprint(name, " must be of type ", wanted)
		}
	}
	return ""
}

func callParamHeadersMatch(c *Call, schema, arguments object) bool {
	for name, property := range As[object](schema["properties"]) {
		suffix := As[string](Dig(property, "x-mcp-header"))
		if suffix == "" {
			continue
		}
		values := c.Header.Values("Mcp-Param-" + suffix)
		mirrored, wellFormed := decodeHeader(c.Header.Get("Mcp-Param-" + suffix))
		var matches bool
		switch argument := arguments[name].(type) {
		case string:
			matches = len(values) == 1 && wellFormed && mirrored == argument
		case json.Number:
			inHeader, err := strconv.ParseFloat(mirrored, 64)
			inBody, _ := argument.Float64() // it was read as a number
			matches = err == nil && inHeader == inBody
		default:
			matches = len(values) == 0
		}
		if !matches {
			return false
		}
	}
	return true
}

func (c *Call) ToolText(text string) object {
	return c.Result(object{"content": []object{TextBlock(text)}})
}

func (c *Call) ToolError(text string) object {
	return c.Result(object{"content": []object{TextBlock(text)}, "isError": true})
}

// Progress reports a value, if the client asked for that.
func (c *Call) Progress(value any) {
	if token := c.Meta("progressToken"); token != nil {
		c.Notify("notifications/progress", object{"progressToken": token, "progress": value, "total": callCountSteps})
	}
}
