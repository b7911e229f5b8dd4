package config

import (
	"archive/zip"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app"
)

func loadServers(path, content string, args ...string) (*Settings, error) {
	inProject(map[string]string{path: content, "app/marker": ""})
	return load(append(args, "--servers", path)...)
}

func serversIn(path, content string, args ...string) []app.Server {
	GinkgoHelper()
	s, err := loadServers(path, content, args...)
	Expect(err).NotTo(HaveOccurred())
	return s.Servers
}

func absolute(path string) string {
	GinkgoHelper()
	path, err := filepath.Abs(path)
	Expect(err).NotTo(HaveOccurred())
	return path
}

var _ = Describe("Codex's file", func() {
	It("gives commands their folder and variables, in its order, and expands nothing", func() {
		GinkgoT().Setenv("API_TOKEN", "hunter2hunter2")
		s, err := loadServers(".codex/config.toml", `
model = "any"
[[skills.config]]
path = "a"
[skills.config.more]
[mcp_servers.z]
command = "node"
args = ['C:\s.js', "${HOME}", "~"]
cwd = "app"
env_vars = ["ABSENT", { name = "API_TOKEN", source = "local" }]
envFile = "of another client"
[mcp_servers.off]
command = "x"
enabled = false
[mcp_servers."a.b"]
command = "uvx"
[mcp_servers.z.env]
A = "$API_TOKEN"
`)
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Servers).To(Equal([]app.Server{
			{Alias: "z", Target: harness.Target{Command: []string{"node", `C:\s.js`, "${HOME}", "~"}, Dir: absolute("app"), Env: []string{"API_TOKEN=hunter2hunter2", "A=$API_TOKEN"}}},
			{Alias: "a.b", Target: harness.Target{Command: []string{"uvx"}, Dir: absolute(".")}},
		}))
	})

	DescribeTable("is the same however TOML spells it",
		func(path, content string) {
			Expect(serversIn(path, content)).To(ConsistOf(And(HaveField("Command", []string{"node", "s.js"}), HaveField("Env", []string{"A=b"}))))
		},
		Entry("inline", "c.toml", `mcp_servers = { a = { command = "node", args = ["s.js"], env.A = "b" } }`),
		Entry("dotted", "C.TOML", "mcp_servers.a.command = 'node'\nmcp_servers.a.args = [\n  's.js', # it\n]\nmcp_servers.a.env = {\n  A = 'b',\n}"),
		Entry("from Windows, under another name", "config.txt", "\ufeff[mcp_servers.a]\r\ncommand = \"node\"\r\nargs = [\"s.js\"]\r\nenv = { A = \"b\" }\r\n"),
	)

	It("runs the servers of the user's own file in the current folder", func() {
		inProject(map[string]string{"home/config.toml": "[mcp_servers.a]\ncommand = 'node'"})
		GinkgoT().Setenv("CODEX_HOME", absolute("home"))
		s, err := load("--servers", "home/config.toml")
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Servers[0].Dir).To(Equal(absolute(".")))
	})

	const remote = `[mcp_servers.a]
url = "http://localhost/mcp"
bearer_token_env_var = "WHO"
http_headers = { X-Region = "eu", X-Team = "red", X-Plan = "free" }
env_http_headers = { x-team = "TEAM", X-Plan = "ABSENT" }`

	It("takes headers and the token from the environment", func() {
		GinkgoT().Setenv("WHO", "hunter2hunter2")
		GinkgoT().Setenv("TEAM", "blue")
		Expect(serversIn("c.toml", remote)[0].Header).To(Equal(http.Header{
			"Authorization": {"Bearer hunter2hunter2"}, "X-Region": {"eu"}, "X-Team": {"blue"}, "X-Plan": {"free"},
		}))
	})

	It("needs the token's variable, unless -H overrules it", func() {
		_, err := loadServers("c.toml", remote)
		Expect(err).To(MatchError(HavePrefix("c.toml:3: the environment variable that bearer_token_env_var names is not set")))
		Expect(serversIn("c.toml", remote, "-H", "Authorization: Bearer mine")[0].Header).To(HaveKeyWithValue("Authorization", []string{"Bearer mine"}))
	})

	DescribeTable("names the place of a mistake",
		func(content, message string) {
			_, err := loadServers("c.toml", content)
			Expect(err).To(MatchError(MatchRegexp("^c.toml" + message)))
			Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
		},
		Entry(nil, "[mcp-servers.a]\ncommand = 'x'", `: the file lists no server under .*"mcp_servers"`),
		Entry(nil, "\n[mcp_servers.a]\nargs = []", `:2: the server "a" needs either`),
		Entry(nil, "[[mcp_servers]]\ncommand = 'x'", `:1: mcp_servers must be a mapping`),
		Entry(nil, "[mcp_servers.a]\ncommand = 'x'\n[mcp_servers.a]", `:3: not valid TOML: table a already exists`),
		Entry(nil, "[mcp_servers.a]\ncommand = hunter2", `:2: not valid TOML: .*text needs straight quotes`),
		Entry(nil, "[mcp_servers.a]\ncommand = \"C:\\hunter2\"", `:2: not valid TOML: .*write a backslash twice`),
		Entry(nil, "[mcp_servers.a]\ncommand = \"C:\\Users\\hunter2\"", `:2: not valid TOML: .*write a backslash twice`),
		Entry(nil, "[mcp_servers.a]\ncommand =\u00a0'x'", `:2: not valid TOML: .*no-break space`),
		Entry("too many keys", strings.Repeat("a.", 10_001), `: the file has more than the limit`),
	)
})

var _ = Describe("Zed's file", func() {
	const settings = `// Zed settings
{"theme": "One Dark", "context_servers": {
	"new": {"source": "custom", "command": "node", "args": ["${HOME}"], "env": {"A": "b"}, "timeout": 5},
	"old": {"command": {"path": "node", "args": ["s.js"], "env": null}, "settings": {}},
	"off": {"command": "x", "enabled": false},
	"postgres": {"settings": {"database_url": "x"}},
	"remote": {"url": "http://localhost/mcp", "headers": {"X-Team": "blue"}},
}}`

	It("has commands in both forms and URLs, and tells of a server that an extension holds", func() {
		s, err := loadServers(".zed/settings.json", settings)
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Servers).To(HaveExactElements(
			app.Server{Alias: "new", Target: harness.Target{Command: []string{"node", "${HOME}"}, Env: []string{"A=b"}, Dir: absolute(".")}},
			app.Server{Alias: "old", Target: harness.Target{Command: []string{"node", "s.js"}, Dir: absolute(".")}},
			And(HaveField("URL", "http://localhost/mcp"), HaveField("Header", http.Header{"X-Team": {"blue"}})),
		))
		Expect(s.Notices).To(ConsistOf(HavePrefix(`The server "postgres" was not judged`)))
	})

	It("runs the servers of the user's own file in the current folder", func() {
		Expect(serversIn(".config/zed/settings.json", settings)[0].Dir).To(Equal(absolute(".")))
	})

	It("refuses such a server if it is named, or the only one", func() {
		_, err := loadServers("s.json", settings, "--server", "new", "--server", "postgres")
		Expect(err).To(MatchError(HavePrefix(`s.json:6: the server "postgres" comes from an extension`)))
		_, err = loadServers("s.json", `{"context_servers": {"a": {"settings": {}}}}`)
		Expect(err).To(MatchError(HavePrefix(`s.json:1: the server "a" comes from an extension`)))
	})
})

const bundleManifest = `{"manifest_version": "0.3", "name": "notes", "server": {"type": "node", "entry_point": "server/index.js",
	"mcp_config": {"command": "node", "args": ["${__dirname}/server/index.js"], "env": {"MODE": "a b", "API_KEY": "hunter2hunter2"}}}}`

var _ = DescribeTable("a file that publishes a server says what it is, and what to run",
	func(path, content, kind, ending string) {
		_, err := loadServers(path, content)
		Expect(err).To(MatchError(And(HavePrefix(path+": this is "+kind), HaveSuffix(ending))))
	},
	Entry("npm", "server.json", `{"name": "a/b", "packages": [{"registryType": "npm", "identifier": "@a/b", "version": "1.0.2", "transport": {"type": "stdio"}}]}`,
		"a server.json", "\n  mcp-conform run -- npx -y @a/b@1.0.2"),
	Entry("PyPI, in the early spelling", "other.json", `{"name": "a/b", "packages": [{"registry_type": "pypi", "identifier": "b; rm"}]}`,
		"a server.json", "run -- uvx 'b; rm'"),
	Entry("a remote", "server.json", `{"name": "a/b", "remotes": [{"type": "streamable-http", "url": "http://localhost/mcp"}]}`,
		"a server.json", "run http://localhost/mcp"),
	Entry("a package that listens", "server.json", `{"name": "a/b", "packages": [{"registryType": "npm", "transport": {"url": "http://localhost:1/mcp"}}]}`,
		"a server.json", "run --start COMMAND http://localhost:1/mcp"),
	Entry("no package", "server.json", `{"$schema": "https://example.com/2025-12-11/server.schema.json"}`, "a server.json", "run -- COMMAND"),
	Entry("a bundle", "notes.mcpb", zipOf("manifest.json", bundleManifest), "an MCP bundle",
		"\n  unzip notes.mcpb -d notes-unpacked\n  mcp-conform run --cwd notes-unpacked -e API_KEY=REDACTED -e 'MODE=a b' -- node ./server/index.js"),
	Entry("a damaged bundle", "notes.dxt", "PK", "an MCP bundle", "run --cwd notes-unpacked -- COMMAND"),
	Entry("an unpacked bundle", "app/manifest.json", bundleManifest, "the manifest", "run --cwd app -e API_KEY=REDACTED -e 'MODE=a b' -- node ./server/index.js"),
)

var _ = It("sends a file that stands in place of a URL to --servers", func() {
	inProject(map[string]string{"notes.mcpb": ""})
	_, err := load("notes.mcpb")
	Expect(err).To(MatchError(HaveSuffix("mcp-conform run --servers notes.mcpb")))
})

func zipOf(name, content string) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	if err := errors.Join(archive.AddFS(fstest.MapFS{name: {Data: []byte(content)}}), archive.Close()); err != nil {
		panic(err) // tables call this before any spec runs
	}
	return out.String()
}
