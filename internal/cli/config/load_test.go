package config

import (
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/app"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const localURL = "http://localhost:3000/mcp"

var _ = Describe("settings", func() {
	It("are the same from flags and from the file", func() {
		want := harness.Options{
			Revisions: []spec.Revision{spec.V20250618, spec.V20251125}, Only: spec.Selectors{"a", "b"}, Skip: spec.Selectors{"c/*"},
			Gate:    reports.Gate{Level: spec.Should, Also: spec.Selectors{"d"}, Require: spec.Selectors{"a"}},
			Timeout: 2 * time.Second, StartupTimeout: time.Minute, Deadline: time.Hour, Jobs: 3, Sample: -1, MaxMessageSize: 64 << 20, MaxPages: 7,
			Calls: harness.Calls{Tools: harness.ReadOnlyTools, Never: []string{"rm*"},
				Named: []harness.NamedCall{{Name: "x"}, {Name: "y", Arguments: []byte(`{"day":"2027-01-31","n":[1,2]}`)}}},
		}
		Expect(loaded("", localURL, "--revision", "2025-06-18, 2025-11-25", "--only", "a", "--only", "b", "--skip", "c/*", "--fail-on", "should,d",
			"--require", "a", "--timeout", "2s", "--startup-timeout", "1m", "--deadline", "1h", "--jobs", "3", "--sample", "0",
			"--max-message-size", "64MiB", "--max-pages", "7", "--call-tools", "read-only", "--never-call", "rm*",
			"--call", "x", "--call", `y={"day":"2027-01-31","n":[1,2]}`).Options).To(Equal(want))
		Expect(loaded(`
url: http://localhost:3000/mcp
revision: [2025-06-18, "2025-11-25"]
only: a, b
skip: c/*
fail-on: [should, d]
require: [a]
timeout: 2s
startup-timeout: 1m
deadline: 1h
jobs: 3
sample: 0
max-message-size: 64 MiB
max-pages: "7"
call-tools: read-only
never-call: rm*
call:
  x:
  y: {day: 2027-01-31, n: [1, 2]}
`).Options).To(Equal(want))
	})

	It("take the file's paths, and the folder of its command, from where it is", func() {
		inProject(map[string]string{"ci/c.yaml": "command: ./server\nbaseline: known.yaml\nscenario: [s]\nreport: [junit=r.xml]"})
		s, err := load("--config", "ci/c.yaml", "--trace", "t.jsonl")
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Servers[0].Dir).To(Equal("ci"))
		Expect(s.Baseline).To(Equal(filepath.Join("ci", "known.yaml")))
		Expect(s.Scenarios).To(ConsistOf(filepath.Join("ci", "s")))
		Expect(s.Reports).To(ConsistOf(ReportFile{reports.JUnit, filepath.Join("ci", "r.xml")}))
		Expect(s.Trace).To(Equal("t.jsonl"))
	})

	It("split a command before they fill in its variables", func() {
		GinkgoT().Setenv("NAME", "my notes; rm")
		s := loaded(`command: node "C:\my app\server.js" --name ${NAME} ${ABSENT:-x} $${NAME} $NAME`)
		Expect(s.Servers[0].Command).To(Equal([]string{"node", `C:\my app\server.js`, "--name", "my notes; rm", "x", "${NAME}", "$NAME"}))
	})

	Describe("let flags win", func() {
		It("over a mapping key by key, without the variables that they overrule", func() {
			s := loaded("header: {Authorization: '${ABSENT}', X-Team: a}\ntimeout: ${ABSENT}", localURL, "-H", "authorization: mine", "--timeout", "1s")
			Expect(s.Servers[0].Header).To(Equal(http.Header{"Authorization": {"mine"}, "X-Team": {"a"}}))
		})

		It("over a list and a switch, but never lift a ban on a tool", func() {
			s := loaded("skip: [a]\nnever-call: [rm]\ninsecure: true", localURL, "--skip", "b", "--never-call", "drop", "--insecure=false")
			Expect(s.Options.Skip).To(ConsistOf("b"))
			Expect(s.Options.Calls.Never).To(ConsistOf("rm", "drop"))
			Expect(s.Servers[0].TLS).To(BeNil())
		})

		It("over the file's calls, where they allow none", func() {
			Expect(loaded("call: [echo]", localURL, "--call-tools", "none").Options.Calls.Named).To(BeEmpty())
			Expect(loaded("call: [echo]", localURL, "--call-tools", "read-only").Options.Calls.Named).To(HaveLen(1))
		})

		It("over the file's server, which is then not launched", func() {
			const file = "url: " + localURL + "\nstart: npm start\nenv: {A: b}"
			Expect(loaded(file, "http://localhost:4000/mcp").Start).To(BeEmpty())
			Expect(loaded(file, localURL).Start).To(Equal("npm start"))
		})

		It("over a demand that their filter leaves out", func() {
			s := loaded("require: [a, b]", localURL, "--only", "b")
			Expect(s.CheckSelectors([]string{"a/x", "b/y"})).To(Succeed())
			Expect(s.Options.Gate.Require).To(ConsistOf("b"))
		})
	})

	DescribeTable("name the place of a mistake in the file",
		func(file, message string) {
			inProject(map[string]string{DefaultFile: file})
			_, err := load()
			Expect(err).To(MatchError(HavePrefix(DefaultFile + message)))
		},
		Entry(nil, "url: "+localURL+"\nheaders: {}", `:2: unknown key "headers": did you mean "header"?`),
		Entry(nil, "url: "+localURL+"\njobs: 1\njobs: 2", `:3: the key "jobs" is given twice, first on line 2`),
		Entry(nil, "url: "+localURL+"\ntimeout: 10", `:2: timeout: "10" is not a time`),
		Entry(nil, "url: "+localURL+"\nformat: [json]", `:2: format takes a single value`),
		Entry(nil, "url: "+localURL+"\nrevision:\n- 2025-11-25\n- 2025-11-26", `:4: revision: unknown revision`),
		Entry(nil, "url: "+localURL+"\nheader:\n  X-Key:", `:3: X-Key has no value`),
		Entry(nil, "url: "+localURL+"\ncall: {echo: hello}", `:2: a tool's arguments must be a mapping`),
		Entry(nil, "url: "+localURL+"\nenv: {A: b}", `:2: env is for a command`),
		Entry(nil, "url: localhost:3000", `:1: url: the URL has no scheme`),
		Entry(nil, "command: node\nurl: "+localURL, `:2: url cannot stand beside command`),
		Entry(nil, "command: cd app && node server.js", `:1: command: the line has an open quote, or needs a shell`),
		Entry(nil, "url: "+localURL+"\n---\njobs: 1", `:2: a second YAML document`),
		Entry(nil, "jobs: 1\nskip: *", `:2: not valid YAML`),
		Entry(nil, "env:\n\tA: b", `:2: the line is indented with a tab`),
		Entry(nil, "skip:\n-\tping", `:2: the dash is followed by a tab`),
		Entry(nil, "```yaml\njobs: 1\n```", `:1: the line is a code fence of Markdown`),
		Entry(nil, "jobs: 1\nskip:\n  - ping\n```\n", `:4: the line is a code fence of Markdown`),
		Entry(nil, "jobs: 1\nskip: @ping", `:2: put quotes around a value`),
		Entry(nil, "env:\n  A:\u00a0b", `:2: the line has a no-break space`),
		Entry(nil, "# nothing yet", ` names no server`),
		Entry(nil, "- url", `:1: the configuration must be a mapping`),
		Entry(nil, "command: caf\xe9", `: the file is not UTF-8`),
	)
})

var _ = Describe("a client's file", func() {
	servers := func(path, content string, args ...string) ([]app.Server, error) {
		inProject(map[string]string{path: content, ".env": "\ufeffFROM_FILE=1\r\nB='x y'\r\nmy-key=Sup3r$ECRET9\r\n", "app/marker": ""})
		s, err := load(append(args, "--servers", path)...)
		if err != nil {
			return nil, err
		}
		return s.Servers, nil
	}

	It("gives commands their folder and variables", func() {
		GinkgoT().Setenv("WHO", "ann")
		found, err := servers(".cursor/mcp.json", `{"mcpServers": {"a": {
			"command": "node", "args": ["${workspaceFolder}${/}s.js", 8080], "cwd": "app", "envFile": ".env", "autoApprove": [],
			"env": {"A": "${WHO}-${env:WHO}-${ABSENT:-x}", "N": 1, "NONE": null, "MINE": "${ABSENT}"}}}} // the end`, "-e", "MINE=2")
		Expect(err).NotTo(HaveOccurred())
		project, err := filepath.Abs(".")
		Expect(err).NotTo(HaveOccurred())
		Expect(found).To(ConsistOf(app.Server{Alias: "a", Target: harness.Target{
			Command: []string{"node", filepath.Join(project, "s.js"), "8080"}, Dir: filepath.Join(project, "app"),
			Env: []string{"FROM_FILE=1", "B=x y", "my-key=Sup3r$ECRET9", "A=ann-ann-x", "N=1", "MINE=2"},
		}}))
	})

	It("expands what its own client does", func() {
		GinkgoT().Setenv("TOK", "t")
		home, err := os.UserHomeDir()
		Expect(err).NotTo(HaveOccurred())
		const entry = `{"a": {"command": "node", "args": ["~/s.js", "$TOK"]}}}`
		Expect(servers(".gemini/settings.json", `{"mcpServers": `+entry)).To(ConsistOf(HaveField("Command", []string{"node", "~/s.js", "t"})))
		Expect(servers(".vscode/mcp.json", `{"servers": `+entry)).To(ConsistOf(HaveField("Command", []string{"node", home + "/s.js", "$TOK"})))
	})

	It("keeps its order, and knows each client's name for a URL", func() {
		found, err := servers("settings.json", `{"mcp": {"inputs": [{"id": "team", "default": "blue"}], "servers": {
			"z": {"url": "http://localhost/z", "headers": {"x-team": "${input:team}"}},
			"m": {"serverUrl": "http://localhost/m"}, "a": {"httpUrl": "http://localhost/a"}}}}`)
		Expect(err).NotTo(HaveOccurred())
		Expect(found).To(HaveExactElements(HaveField("URL", HaveSuffix("/z")), HaveField("URL", HaveSuffix("/m")), HaveField("URL", HaveSuffix("/a"))))
		Expect(found[0].Header).To(Equal(http.Header{"X-Team": {"blue"}}))
	})

	DescribeTable("names the place of a mistake",
		func(content, message string) {
			_, err := servers("mcp.json", content)
			Expect(err).To(MatchError(HavePrefix("mcp.json" + message)))
			Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
		},
		Entry(nil, "\n", `: the file is empty`),
		Entry(nil, `{}`, `: the file lists no server`),
		Entry(nil, `{"servers": []}`, `:1: servers must be a mapping`),
		Entry(nil, "{\"servers\": {\n\"a\": {\"args\": []}}}", `:2: the server "a" needs either`),
		Entry(nil, "{\"servers\": {\n\"a\": {\"url\": \"localhost:1\"}}}", `:2: the URL has no scheme`),
		Entry(nil, "{\"servers\": {\n\"a\": {\"command\": \"x\", \"cwd\": \"gone\"}}}", `:2: the server cannot run in`),
		Entry(nil, "{\"servers\": {\"a\": {\n\n\"command\": \"${env:ABSENT}\"}}}", `:3: the environment variable ABSENT is not set`),
		Entry(nil, `{"servers": {"a": {"command": "${command:pick}"}}}`, `:1: only an editor can fill in`),
		Entry(nil, `{"servers": {"a": {"command": "x", "disabled": true}}}`, `: every server is disabled`),
		Entry(nil, "{\"servers\": {\n\"a\": {\"command\": \"C:\\hunter2\"}}}", `: not valid JSON: line 2`),
	)
})

var _ = DescribeTable("a rerun line has no secret",
	func(want string, args ...string) {
		s := loaded("", args...)
		Expect(s.Rerun(s.Servers[0], &reports.Result{ID: "a/b"}, "")).To(Equal("mcp-conform run --only a/b " + want))
	},
	Entry(nil, "-- server --api-key REDACTED --token=REDACTED --port 80", "--", "server", "--api-key", "k", "--token=a b", "--port", "80"),
	Entry(nil, "-- docker run -e GITHUB_PAT=REDACTED -e PATH=/bin image", "--", "docker", "run", "-e", "GITHUB_PAT=x", "-e", "PATH=/bin", "image"),
	Entry(nil, "-- bridge --header 'Authorization: REDACTED'", "--", "bridge", "--header", "Authorization: Bearer x"),
	Entry(nil, `-- server '{"apiKey": "REDACTED", "n": 1}'`, "--", "server", `{"apiKey": "x", "n": 1}`),
	Entry(nil, "-e TOKEN=REDACTED -- server REDACTED", "-e", "TOKEN=hunter2", "--", "server", "hunter2"),
	Entry(nil, "-- server --no-auth data", "--", "server", "--no-auth", "data"),
	Entry(nil, "-- npx -y @notes/auth-server keys.json", "--", "npx", "-y", "@notes/auth-server", "keys.json"),
	Entry(nil, "--start 'SECRET=REDACTED npm start -- --password REDACTED' "+localURL, "--start", `SECRET="a b" npm start -- --password x`, localURL),
	Entry(nil, "--insecure --oauth-token-url http://localhost/oauth/token --oauth-client-id ci --oauth-client-secret REDACTED "+localURL,
		"--insecure", "--oauth-token-url", "http://localhost/oauth/token", "--oauth-client-id", "ci", "--oauth-client-secret", "s", localURL),
)
