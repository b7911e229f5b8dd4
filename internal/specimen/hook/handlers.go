// Package hook has the ways in which a quirk changes the specimen: its handlers, its HTTP traffic and its process.
package hook

import (
	"encoding/json"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

// When handles the calls that meet a condition in place of the correct server.
func When(condition func(*specimen.Call) bool, serve func(*specimen.Call) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if condition(c) {
			return serve(c)
		}
		return next()
	}
}

// On handles one method in place of the correct server.
func On(method string, serve func(*specimen.Call) object) specimen.Handler {
	return When(func(c *specimen.Call) bool { return c.Method == method }, serve)
}

// InsteadOfError answers in another way where one method would fail.
func InsteadOfError(method string, serve func(*specimen.Call) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if c.Method == method && specimen.Dig(response, "error", "code") != nil && c.Status == 0 {
			return serve(c)
		}
		return response
	}
}

// Before does something ahead of serving one method.
func Before(method string, do func(*specimen.Call)) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if c.Method == method {
			do(c)
		}
		return next()
	}
}

// Saying sends a message ahead of serving a method.
func Saying(method string, message any) specimen.Handler {
	return Before(method, func(c *specimen.Call) { c.Send(message) })
}

// EditResponse changes the response to one method, or to all for "". The response is the edit's own copy.
func EditResponse(method string, edit func(c *specimen.Call, response object)) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if response != nil && (method == "" || c.Method == method) {
			response = specimen.Clone(response)
			edit(c, response)
		}
		return response
	}
}

// EditResult changes the result of one method, or of all for "". The result is the edit's own copy.
func EditResult(method string, edit func(c *specimen.Call, result object)) specimen.Handler {
	return EditResponse(method, func(c *specimen.Call, response object) {
		if result, ok := response["result"].(object); ok {
			edit(c, result)
		}
	})
}

// EditError changes each error that has the code.
func EditError(code int, edit func(c *specimen.Call, response, failure object)) specimen.Handler {
	return EditResponse("", func(c *specimen.Call, response object) {
		if failure := specimen.As[object](response["error"]); failure["code"] == json.Number(specimen.Encode(code)) {
			edit(c, response, failure)
		}
	})
}

// Recode changes the code of one method's errors.
func Recode(method string, code int) specimen.Handler {
	return EditResponse(method, func(_ *specimen.Call, response object) {
		if failure, failed := response["error"].(object); failed {
			failure["code"] = code
		}
	})
}

// Both applies two handlers, the first outermost.
func Both(outer, inner specimen.Handler) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		return outer(c, func() object { return inner(c, next) })
	}
}

// RunTool gives one of the tools other work.
func RunTool(name string, run func(c *specimen.Call, arguments object) object) func(*specimen.Server) {
	return func(s *specimen.Server) { specimen.CallToolNamed(s, name).Run = run }
}

// EditTool changes the responses of one tool: its errors, or else its other results.
func EditTool(name string, errors bool, edit func(c *specimen.Call, response, result object)) specimen.Handler {
	return EditResponse("tools/call", func(c *specimen.Call, response object) {
		if result := specimen.As[object](response["result"]); c.Params["name"] == name && result != nil && (result["isError"] == true) == errors {
			edit(c, response, result)
		}
	})
}

type Blocked struct{}

func OnlyTools(s *specimen.Server) { s.Capabilities = object{"tools": object{}} }

// ServeAnyway runs a request's method, whatever would have kept it from being served.
func ServeAnyway(c *specimen.Call) object {
	if m, known := c.Server.Methods[c.Method]; known {
		return m.Serve(c)
	}
	return c.Fail(specimen.CodeMethodNotFound, "Method not found")
}

func WithoutHandshake(s *specimen.Server) { s.HandshakeRevisions = nil }

func WithoutStateless(s *specimen.Server) { s.StatelessRevisions = nil }
