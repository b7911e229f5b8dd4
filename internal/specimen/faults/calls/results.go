package calls

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// succeeds turns the refusal of a tool's arguments into a success.
func succeeds(name string, when func(arguments object) bool) specimen.Handler {
	return hook.EditTool(name, true, func(c *specimen.Call, response, _ object) {
		if when(specimen.As[object](c.Params["arguments"])) {
			response["result"] = c.ToolText("Done.")["result"]
		}
	})
}

func refusesByProtocol(name string) specimen.Handler {
	return hook.EditTool(name, true, func(c *specimen.Call, response, _ object) {
		delete(response, "result")
		response["error"] = c.Fail(specimen.CodeInvalidParams, "Invalid arguments")["error"]
	})
}

func argumentQuirks() []specimen.Quirk {
	always := func(object) bool { return true }
	return []specimen.Quirk{{
		Name: "call-takes-any-number", Breaks: "tools/arguments-validated", Summary: "accepts an object where a number is required",
		Handle: succeeds("remember", func(arguments object) bool { return arguments["number"] != nil }),
	}, {
		Name: "call-takes-any-text", Breaks: "tools/arguments-validated", Summary: "runs a tool whatever its required text is, and without it",
		Revision: specimen.Rev20260728, Handle: succeeds("echo", always),
	}, {
		Name: "call-zero-for-missing", Breaks: "tools/arguments-validated", Summary: "refuses a number of the wrong type, and runs without one",
		Handle: succeeds("remember", func(arguments object) bool { return arguments["number"] == nil }),
	}, {
		Name: "call-asks-for-missing", Breaks: "tools/errors-in-result", Summary: "names a missing argument in mild words, and leaves isError out",
		Handle: hook.When(func(c *specimen.Call) bool {
			return c.Params["name"] == "remember" && specimen.Dig(c.Params, "arguments", "number") == nil
		}, func(c *specimen.Call) object {
			return c.Result(object{"content": []any{object{"type": "text", "text": "No number was given."}}})
		}),
	}, {
		Name: "call-coerces-text", Summary: "turns any value into the text that a tool requires",
		Handle: succeeds("echo", func(arguments object) bool { return arguments["text"] != nil }),
	}, {
		Name: "call-complains-without-flag", Breaks: "tools/errors-in-result", Summary: "describes an invalid argument, but leaves isError out",
		Handle: hook.EditTool("echo", true, func(_ *specimen.Call, _, result object) { delete(result, "isError") }),
	}, {
		Name: "call-complains-in-chinese", Summary: "refuses an invalid argument in Chinese, and leaves isError out", Also: []string{"tools/errors-in-result"},
		Handle: hook.EditTool("echo", true, func(c *specimen.Call, response, _ object) { response["result"] = c.ToolText("参数错误")["result"] }),
	}, {
		Name: "call-always-complains", Summary: "turns every call of a tool away in the same words, and leaves isError out",
		Handle: func(c *specimen.Call, next func() object) object {
			if c.Method == "tools/call" && c.Params["name"] == "echo" && c.Params["task"] == nil {
				return c.ToolText("Error: the backend is not configured.")
			}
			return next()
		},
	}, {
		Name: "call-throws", Breaks: "tools/errors-in-result", Summary: "lets a tool's failure out as a JSON-RPC error",
		Setup: hook.RunTool("echo", func(c *specimen.Call, _ object) object {
			return c.Fail(specimen.CodeInternalError, "The upstream service is down")
		}),
	}, {
		Name: "call-needs-sampling", Summary: "answers with a JSON-RPC error where the client cannot sample",
		Setup: hook.RunTool("echo", needsSampling),
	}, {
		Name: "call-invalid-params", Breaks: "tools/argument-errors-in-result", Summary: "answers an invalid argument with -32602 at 2025-11-25",
		Handle: refusesByProtocol("echo"),
	}, {
		Name: "call-invalid-params-earlier", Summary: "answers an invalid argument with -32602 at 2025-06-18",
		Revision: specimen.Rev20250618, Handle: refusesByProtocol("echo"),
	}, {
		Name: "call-invalid-params-later", Summary: "answers an invalid argument with -32602 at 2026-07-28",
		Revision: specimen.Rev20260728, Handle: refusesByProtocol("echo"),
	}, {
		Name: "call-over-quota", Summary: "limits the rate of calls so tightly that a tool always reports an error",
		Setup: hook.RunTool("measure", func(c *specimen.Call, _ object) object { return c.ToolError("Too many calls.") }),
	}, {
		Name: "call-needs-real-address", Summary: "has a tool for which no arguments can be made up",
		Setup: func(s *specimen.Server) {
			specimen.CallToolNamed(s, "echo").Definition["inputSchema"] = specimen.CallObjectSchema(object{"text": object{"type": "string", "pattern": `^https://example\.com/`}}, "text")
		},
	}, recorded(), {
		Name: "call-changes-list-silently", Breaks: "tools/list-change-announced", Summary: "adds a tool after a call, and tells nobody",
		Hangs: true, Handle: addsTool(false),
	}, {
		Name: "call-changes-list", Summary: "adds a tool after a call, and announces it", Handle: addsTool(true),
	}, {
		Name: "call-redefines-tools", Summary: "takes back every readOnlyHint and outputSchema after the first call, and announces it",
		Setup: hook.WithoutStateless, Handle: hook.EditResult("", redefinesTools),
	}, {
		Name: "call-widens-inputs", Summary: "gives every tool a further optional argument at each call, and announces it",
		Setup: hook.WithoutStateless, Handle: widensInputs(),
	}}
}

func needsSampling(c *specimen.Call, _ object) object {
	if c.Client["sampling"] == nil {
		return c.Fail(specimen.CodeInternalError, "The client cannot sample")
	}
	return c.ToolText("It could.")
}

func widensInputs() specimen.Handler {
	var calls atomic.Int64
	return hook.EditResult("", func(c *specimen.Call, result object) {
		if c.Method == "tools/call" {
			calls.Add(1)
			c.Send(specimen.Notification("notifications/tools/list_changed", nil))
		}
		for _, listed := range specimen.As[[]any](result["tools"]) {
			properties := specimen.As[object](specimen.As[object](specimen.As[object](listed)["inputSchema"])["properties"])
			if properties != nil && calls.Load() > 0 {
				properties["since"] = object{"type": "integer", "maximum": calls.Load()}
			}
		}
	})
}

type callRedefined struct{}

func redefinesTools(c *specimen.Call, result object) {
	_, redefined := c.Session.Values.Load(callRedefined{})
	switch {
	case c.Method == "tools/call" && !redefined:
		c.Session.Values.Store(callRedefined{}, true)
		c.Send(specimen.Notification("notifications/tools/list_changed", nil))
	case redefined:
		delete(result, "structuredContent")
		for _, listed := range specimen.As[[]any](result["tools"]) {
			delete(specimen.As[object](listed), "annotations")
			delete(specimen.As[object](listed), "outputSchema")
		}
	}
}

func addsTool(announce bool) specimen.Handler {
	list := hook.EditResult("tools/list", func(c *specimen.Call, result object) {
		if _, kept := c.Session.Values.Load(specimen.CallRemembered{}); kept && result["nextCursor"] == nil {
			result["tools"] = append(specimen.As[[]any](result["tools"]), specimen.CallDefinition("recall", "Returns the kept number.", true, object{}))
		}
	})
	return func(c *specimen.Call, next func() object) object {
		response := list(c, next)
		if announce && c.Method == "tools/call" && c.Params["name"] == "remember" {
			c.Session.Push(specimen.Notification("notifications/tools/list_changed", nil))
		}
		return response
	}
}

func measures(edit func(result object)) specimen.Handler {
	return hook.EditTool("measure", false, func(_ *specimen.Call, _, result object) { edit(result) })
}

// structures makes a tool without an outputSchema return a structured value and its copy.
func structures(value any) func(*specimen.Server) {
	return hook.RunTool("echo", func(c *specimen.Call, _ object) object {
		return c.Result(object{"content": []object{specimen.TextBlock(string(specimen.Encode(value)))}, "structuredContent": value})
	})
}

func promisesOutput(name string) func(*specimen.Server) {
	return func(s *specimen.Server) {
		specimen.CallToolNamed(s, name).Definition["outputSchema"] = object{"type": "object"}
	}
}

func labelsImage(mimeType string) specimen.Handler {
	return hook.EditTool("gallery", false, func(_ *specimen.Call, _, result object) {
		specimen.As[object](specimen.As[[]any](result["content"])[1])["mimeType"] = mimeType
	})
}

func resultQuirks() []specimen.Quirk {
	return []specimen.Quirk{{
		Name: "call-no-structured-content", Breaks: "tools/output-matches-schema", Summary: "declares an outputSchema, and returns only text",
		Handle: measures(func(result object) { delete(result, "structuredContent") }),
	}, {
		Name: "call-output-mismatch", Breaks: "tools/output-matches-schema", Summary: "returns a string where its outputSchema says integer",
		Revision: specimen.Rev20250618, Handle: measures(func(result object) { specimen.As[object](result["structuredContent"])["words"] = "one" }),
	}, {
		Name: "call-output-mismatch-after-form", Breaks: "tools/output-matches-schema", Summary: "returns only text from a tool with an outputSchema that shows a form",
		Revision: specimen.Rev20260728, Setup: promisesOutput("ask_name"),
	}, {
		Name: "call-output-mismatch-in-task", Breaks: "tools/output-matches-schema", Summary: "returns only text from a task whose tool has an outputSchema",
		Setup: promisesOutput("archive_notes"),
	}, {
		Name: "call-no-text-copy", Breaks: "tools/structured-text-copy", Summary: "returns structured data with empty content",
		Handle: measures(func(result object) { result["content"] = []any{} }),
	}, {
		Name: "call-text-copy-reworded", Summary: "lays the text copy out differently, after a block of prose",
		Handle: measures(func(result object) {
			copied := fmt.Sprintf("{\n  \"words\": %v.0,\n  \"characters\": %v\n}\n", specimen.Dig(result, "structuredContent", "words"), specimen.Dig(result, "structuredContent", "characters"))
			result["content"], result["isError"] = []object{specimen.TextBlock("Measured."), specimen.TextBlock(copied)}, false
		}),
	}, {
		Name: "call-error-structured", Breaks: "compat/error-structured-content", Summary: "puts an error object into structuredContent",
		Handle: hook.EditTool("measure", true, func(_ *specimen.Call, _, result object) { result["structuredContent"] = object{"error": "invalid"} }),
	}, {
		Name: "call-structured-without-schema", Summary: "returns structuredContent from a tool that has no outputSchema",
		Setup: structures(object{"echoed": true}),
	}, {
		Name: "call-structured-array", Breaks: "compat/structured-content-object", Summary: "returns an array as structuredContent at 2026-07-28",
		Revision: specimen.Rev20260728, Setup: structures([]int{1, 2}),
	}, {
		Name: "call-structured-null", Summary: "has an outputSchema of type null, and returns that, at 2026-07-28",
		Revision: specimen.Rev20260728, Also: []string{"compat/structured-content-object"},
		Setup: func(s *specimen.Server) {
			structures(nil)(s)
			specimen.CallToolNamed(s, "echo").Definition["outputSchema"] = object{"type": "null"}
		},
	}, {
		Name: "call-embeds-without-resources", Variant: specimen.Variant{EmbedsWithoutResources: true}, Breaks: "tools/embedding-declares-resources", Summary: "embeds a resource, but has no resources capability",
		Setup: func(s *specimen.Server) { delete(s.Capabilities, "resources") },
	}, {
		Name: "call-mislabels-image", Breaks: "tools/media-type-fits", Summary: "calls a PNG image a JPEG", Handle: labelsImage("image/jpeg"),
	}, {
		Name: "call-media-type-parameter", Summary: "gives an image a media type with capitals and a parameter", Handle: labelsImage("Image/PNG; name=pixel"),
	}}
}

// headerFault changes a call of the tool with mirrored parameters before it is checked. It may also refuse it.
func headerFault(name, breaks, summary string, tamper func(header http.Header, arguments object) (refuse bool)) specimen.Quirk {
	return specimen.Quirk{Name: name, Breaks: breaks, Summary: summary, Revision: specimen.Rev20260728, Handle: func(c *specimen.Call, next func() object) object {
		if c.Method == "tools/call" && c.Params["name"] == "route" && c.Header != nil {
			if c.Header = c.Header.Clone(); tamper(c.Header, specimen.As[object](c.Params["arguments"])) {
				return c.Fail(specimen.CodeHeaderMismatch, "Header mismatch")
			}
		}
		return next()
	}}
}

func headerQuirks() []specimen.Quirk {
	const region, shard = "Mcp-Param-Region", "Mcp-Param-Shard"
	// repair makes a header right, and so hides that it was wrong.
	repair := func(when func(sent, argument string) bool) func(http.Header, object) bool {
		return func(header http.Header, arguments object) bool {
			if argument, given := arguments["region"].(string); given && when(header.Get(region), argument) {
				header.Set(region, "=?base64?"+base64.StdEncoding.EncodeToString([]byte(argument))+"?=")
			}
			return false
		}
	}
	return []specimen.Quirk{
		headerFault("call-header-not-decoded", "http/param-header-decoded", "compares an Mcp-Param header without decoding it",
			func(header http.Header, _ object) bool { return strings.HasPrefix(header.Get(region), "=?base64?") }),
		headerFault("call-header-always-demanded", "http/param-header-optional", "demands the Mcp-Param header of an absent argument",
			func(header http.Header, _ object) bool { return header.Get(shard) == "" }),
		headerFault("call-header-number-as-text", "http/param-header-numeric", "compares a mirrored integer as text",
			func(header http.Header, arguments object) bool {
				return header.Get(shard) != specimen.As[json.Number](arguments["shard"]).String()
			}),
		headerFault("call-header-not-compared", "http/param-header-mismatch", "takes any value in an Mcp-Param header",
			repair(func(sent, argument string) bool { return sent != "" && sent != argument })),
		headerFault("call-header-not-demanded", "http/param-header-missing", "serves a mirrored argument without its header",
			repair(func(sent, _ string) bool { return sent == "" })),
		headerFault("call-header-raw-utf8", "http/param-header-characters", "takes raw UTF-8 in an Mcp-Param header",
			repair(func(sent, argument string) bool { return sent == argument })),
		{
			Name: "call-header-behind-refusal", Summary: "lists first a tool with a mirrored parameter that needs sampling", Revision: specimen.Rev20260728,
			Setup: func(s *specimen.Server) {
				properties := object{"region": object{"type": "string", "x-mcp-header": "Region"}}
				s.Tools = slices.Insert(s.Tools, 0, specimen.Tool{Definition: specimen.CallDefinition("advise", "Samples.", true, properties, "region"), Run: needsSampling})
			},
		},
		{
			Name: "call-header-stopped-at-gateway", Summary: "stands behind a gateway that forbids raw UTF-8 in an Mcp-Param header", Revision: specimen.Rev20260728,
			HTTP: func(_ *specimen.Server, next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if strings.ContainsFunc(r.Header.Get(region), func(r rune) bool { return r > '~' }) {
						http.Error(w, "Forbidden", http.StatusForbidden)
						return
					}
					next.ServeHTTP(w, r)
				})
			},
		},
	}
}
