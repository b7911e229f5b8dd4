package web

import (
	"bufio"
	"bytes"
	"io"
	"net/http"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func formQuirks() []specimen.Quirk {
	refusing := func(method string, matches func(params object) bool) specimen.Handler {
		return hook.When(func(c *specimen.Call) bool { return c.Method == method && matches(c.Params) },
			func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "Invalid params") })
	}
	// editingLines changes each line of stdin. The process ends at one that is longer than limit.
	editingLines := func(limit int, edit func(line []byte) []byte) specimen.StdioWrapper {
		return hook.FilteringInput(func(in io.Reader, server, _ io.Writer) {
			lines := bufio.NewScanner(in)
			for lines.Buffer(nil, limit); lines.Scan(); {
				_, _ = server.Write(edit([]byte(lines.Text() + "\n")))
			}
		})
	}
	const members, ofJSON, ofHTTP, session = "compat/optional-members", "compat/json-forms", "compat/http-forms", "compat/session-forms"
	return []specimen.Quirk{
		{Name: "meta-refused-on-list", Summary: "refuses _meta on tools/list", Breaks: members, Handle: refusing("tools/list", func(params object) bool { return params["_meta"] != nil })},
		{
			Name: "list-always-refused", Summary: "has no resource templates, whatever the form of the request", Also: []string{"capabilities/declared-list-served", "capabilities/declared-method-served"},
			Setup: func(s *specimen.Server) { delete(s.Methods, "resources/templates/list") },
		},
		{
			Name: "arguments-demanded", Summary: "refuses a tool call without arguments", Breaks: "tools/arguments-optional", CallsTools: true,
			Handle: refusing("tools/call", func(params object) bool { return params["arguments"] == nil }),
		},
		{
			Name: "escaped-slash-unread", Summary: "cannot parse an escaped slash", Breaks: ofJSON, Transport: "stdio",
			Stdio: editingLines(1<<20, func(line []byte) []byte { return bytes.ReplaceAll(line, []byte(`\/`), []byte(`\?`)) }),
		},
		{
			Name: "spaced-json-dropped", Summary: "drops a line with a space after its colons", Breaks: "jsonrpc/request-answered", Transport: "stdio", Hangs: true,
			Stdio: editingLines(1<<20, func(line []byte) []byte {
				if bytes.Contains(line, []byte(`"method": "`)) {
					return nil
				}
				return line
			}),
		},
		{
			Name: "long-line-fatal", Summary: "exits at a line of more than 64 KiB", Breaks: ofJSON, Transport: "stdio",
			Stdio: editingLines(bufio.MaxScanTokenSize, func(line []byte) []byte { return line }),
		},
		{
			Name: "http-chunked-as-empty", Summary: "reads a chunked body as empty", Breaks: ofHTTP,
			HTTP: hook.EditRequest(func(r *http.Request) {
				if r.ContentLength < 0 {
					r.Body = http.NoBody
				}
			}),
		},
		{
			Name: "http-accepts-upgrade", Summary: "takes up an offer to upgrade to HTTP/2",
			HTTP: hook.InsteadIf(func(r *http.Request) bool { return r.Header.Get("Upgrade") == "h2c" }, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Connection", "Upgrade")
				w.Header().Set("Upgrade", "h2c")
				w.WriteHeader(http.StatusSwitchingProtocols)
			}),
		},
		{
			Name: "http-typed-delete-refused", Summary: "wants a body wherever there is a Content-Type", Breaks: session,
			HTTP: hook.RefuseIf(http.StatusBadRequest, func(r *http.Request) bool { return r.Method == http.MethodDelete && r.Header.Get("Content-Type") != "" }),
		},
	}
}
