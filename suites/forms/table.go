package forms

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// form is one freedom that the specification, JSON or HTTP leaves a client.
type form struct {
	// name follows "with" in a sentence. It is the subject of a finding, so baselines hold it.
	name string
	// sender is a sentence on who sends it, from that client's source or a report.
	sender string
	// of picks the requests to change. The default is the probe request.
	of func(*harness.Conn) []request
	// only limits the form to some servers.
	only func(*transcript.Server) bool
	// both is what the control carries too, and change is the one difference.
	both, change []harness.Option
	// silence is the requirement that fails if no answer comes, in place of the table's own.
	silence *harness.Check
}

func options(all ...harness.Option) []harness.Option { return all }

// note puts a text where every request has room for one.
func note(text any) []harness.Option { return options(harness.Meta("com.example/note", text)) }

func hasHandshake(s *transcript.Server) bool { return !s.Revision.IsStateless() }
func isStateless(s *transcript.Server) bool  { return s.Revision.IsStateless() }
func onStdio(s *transcript.Server) bool      { return s.Transport == spec.Stdio }
func atURL(s *transcript.Server) bool        { return s.Transport != spec.Stdio }
func streamable(s *transcript.Server) bool   { return s.Transport == spec.HTTP }
func withoutTLS(s *transcript.Server) bool   { return s.URL.Scheme == "http" }

var fullClientInfo = harness.Object{
	"name": "mcp-conform", "version": "1", "title": "MCP conformance suite", "description": "Tests servers.", "websiteUrl": "https://example.com/",
	"icons": []any{harness.Object{"src": "https://example.com/icon.png", "mimeType": "image/png", "sizes": []any{"48x48"}}},
}

var memberTable = []form{
	{
		name: "empty params", sender: "The C# SDK's client sends them with its lists.", of: probeAndLists, only: hasHandshake, silence: requestAnswered,
		change: options(emptyParams),
	},
	{
		name: "a progress token in _meta", sender: "Codex was reported to send _meta with tools/list.", of: everyRead, silence: requestAnswered,
		change: options(harness.Meta("progressToken", 0)),
	},
	{name: "a key of the client's own in _meta", of: firstList, silence: requestAnswered, change: note("plain")},
	{
		name: "no arguments", sender: "The Python SDK's client leaves them out.", of: promptWithoutNeeds, silence: requestAnswered,
		both: options(harness.Param("arguments", harness.Object{})), change: options(harness.WithoutParam("arguments")),
	},
	{name: "empty arguments", of: promptWithoutNeeds, silence: requestAnswered, change: options(harness.Param("arguments", harness.Object{}))},
	{name: "a title and icons in clientInfo", only: isStateless, silence: requestAnswered, change: options(harness.Meta(spec.MetaClientInfo, fullClientInfo))},
}

const beyondASCII = "é 世界 \U0001F600"

// jsonTable ends with the forms that most often end a process.
var jsonTable = []form{
	{
		name: "the method first and the id last", sender: "The TypeScript and Python SDKs' clients use that order.", silence: requestAnswered,
		change: options(inOrder("method", "params", "jsonrpc", "id")),
	},
	{
		name: "params that hold an id and a method ahead of its own", silence: requestAnswered,
		both: note(harness.Object{"id": 987654, "method": "conform/inner"}), change: options(inOrder("params", "jsonrpc", "id", "method")),
	},
	{name: "a space after each colon and comma", sender: "Python's json.dumps writes them.", silence: requestAnswered, change: options(spaced)},
	{name: "indented JSON", only: atURL, silence: requestAnswered, change: options(indented)},
	{name: "escaped slashes", sender: "Swift's JSONEncoder escapes them.", of: methodWithSlash, silence: requestAnswered, change: options(replacing("/", `\/`))},
	{name: "quotes, braces and line breaks in a string", silence: requestAnswered, both: note("plain"), change: note("\"}}} {\n\t\\")},
	{
		name: `\u escapes`, sender: "The C# SDK's client escapes all text beyond ASCII.", silence: requestAnswered,
		both: note("plain"), change: append(note(beyondASCII), asciiOnly),
	},
	{name: "non-ASCII text", sender: "The TypeScript SDK's client sends it unescaped.", silence: validUTF8, both: note("plain"), change: note(beyondASCII)},
	{
		name: "U+2028 in a string", sender: "The TypeScript SDK's client sends it unescaped, and some line readers split there.", silence: requestAnswered,
		both: note(beyondASCII), change: append(note("a\u2028b"), replacing(`\u2028`, "\u2028")),
	},
	{name: "CRLF at the end of the line", sender: "A pipe in text mode adds the CR on Windows.", only: onStdio, change: options(endingIn("\r"))},
	{
		// That is past a pipe's buffer and the line limit of Go's scanner, and within the 100 kB that Express allows.
		name: "80 KiB of text", sender: "A file in a tool's arguments is as large.",
		both: append(note("plain"), harness.OnNewSocket()), change: note(strings.Repeat("word ", 16<<10)),
	},
}

// apart is for a form that may leave unread bytes on its socket, where they would spoil the next request.
var apart = options(harness.OnNewSocket())

var httpTable = []form{
	{name: "a new connection", sender: "Every client opens one while another is busy.", change: apart},
	{name: "Connection: close", sender: "Python's urllib sends it.", both: apart, change: options(harness.Header("Connection", "close"))},
	{name: "a chunked body", sender: "The C# SDK's client sends one.", both: apart, change: options(harness.Chunked())},
	{name: "header names in lower case", sender: "The TypeScript SDK's client sends them.", both: apart, change: options(harness.SpellHeaders(strings.ToLower))},
	{
		name: "MCP in capitals in header names", sender: "The specification writes MCP-Protocol-Version.", only: streamable,
		change: options(harness.SpellHeaders(strings.NewReplacer("Mcp-", "MCP-").Replace)),
	},
	{
		name: "a charset in Content-Type", sender: "Version 1.2 of the C# SDK's client was reported to send one.",
		change: options(harness.Header("Content-Type", "application/json; charset=utf-8")),
	},
	{name: "Accept in the other order, without a space", only: streamable, change: options(harness.Header("Accept", "text/event-stream,application/json"))},
	{name: "parameters in Accept", only: streamable, change: options(harness.Header("Accept", "application/json;charset=utf-8, text/event-stream;q=0.9"))},
	{name: "Accept-Encoding: gzip, deflate", sender: "The TypeScript SDK's client sends it.", change: options(harness.Header("Accept-Encoding", "gzip, deflate"))},
	{name: "Accept-Encoding: identity", sender: "Python's urllib sends it.", change: options(harness.Header("Accept-Encoding", "identity"))},
	{name: "no User-Agent", sender: "The C# SDK's client sends none.", change: options(harness.Header("User-Agent", ""))},
	{
		name: "an offer to upgrade to HTTP/2", sender: "Java's HttpClient makes one, and LangChain4j was reported to hang on it.", only: withoutTLS, both: apart,
		change: options(harness.Header("Connection", "Upgrade, HTTP2-Settings"), harness.Header("Upgrade", "h2c"), harness.Header("HTTP2-Settings", "AAMAAABk")),
	},
}

var sessionTable = []form{
	{
		name: "a title and icons in clientInfo", of: initialize, only: func(s *transcript.Server) bool { return s.Revision >= spec.V20251125 },
		change: options(harness.Param("clientInfo", fullClientInfo)),
	},
	{name: "empty params", sender: "The Go SDK's client sends them.", of: initialized, change: options(emptyParams)},
	{
		name: "the headers of a POST on the GET", sender: "The Python SDK's client sends them.", of: get,
		change: options(harness.Header("Content-Type", "application/json"), harness.Header("Accept", "application/json, text/event-stream")),
	},
	{
		name: "a Content-Type and no body", sender: "The Python SDK's client sends its DELETE like that.", of: deletion,
		change: options(harness.Header("Content-Type", "application/json")),
	},
}
