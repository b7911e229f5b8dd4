package features

import (
	"mime"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// OnlyIfCompletes lets 2024-11-05 through, which has completion but no capability for it.
func OnlyIfCompletes(server *transcript.Server) string {
	if server.Revision > spec.V20241105 && !server.Declares("completions") {
		return "The server does not declare completions."
	}
	return ""
}

// PromptRef names a prompt in a completion request.
func PromptRef(name string) harness.Object { return harness.Object{"type": "ref/prompt", "name": name} }

// TemplateRef names a listed template in a completion request.
func TemplateRef(listed transcript.Value) harness.Object {
	return harness.Object{"type": "ref/resource", "uri": Templates.KeyOf(listed)}
}

// CompletionOf asks for all completions of an argument.
func CompletionOf(c *harness.Conn, ref harness.Object, argument string) *transcript.Reply {
	return Call(c, "completion/complete", harness.Object{"ref": ref, "argument": harness.Object{"name": argument, "value": ""}})
}

// KeysOn returns the keys of one page's items.
func (l List) KeysOn(page *transcript.Reply) []string {
	return l.Keys(page.Result().Get(l.ListMember).Items())
}

// PromptArguments names the arguments of a listed prompt.
func PromptArguments(prompt transcript.Value, onlyRequired bool) (names []string) {
	for _, argument := range prompt.Get("arguments").Items() {
		if name := argument.Get("name"); name.IsString() && (!onlyRequired || argument.Get("required").IsTrue()) {
			names = append(names, name.Text())
		}
	}
	return names
}

// PromptMissing is the name of a prompt that no server has.
const PromptMissing = "conform_no_such_prompt"

// IsOnTheWeb reports whether a URI is one that clients fetch themselves, and that a server would have to fetch from elsewhere.
func IsOnTheWeb(uri string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(uri), ":")
	return scheme == "https" || scheme == "http"
}

// ResourceSample returns the URIs of the sampled resources that can be read through the server.
func ResourceSample(c *harness.Conn) []string {
	return Resources.Keys(Resources.Sample(c, func(resource transcript.Value) bool { return MayRead(c, resource) }))
}

// TemplateOf is nil for a template that is malformed, which is the schema's finding.
func TemplateOf(listed transcript.Value) *uritemplate.Template {
	template, err := uritemplate.New(Templates.KeyOf(listed))
	if err != nil {
		return nil
	}
	return template
}

// MediaTypeOf returns a MIME type in lower case and without parameters, or "" if it is not one.
func MediaTypeOf(mimeType transcript.Value) string {
	mediaType, _, _ := mime.ParseMediaType(mimeType.Text()) // a bad parameter still yields the type
	if !strings.Contains(mediaType, "/") {
		return ""
	}
	return mediaType
}
