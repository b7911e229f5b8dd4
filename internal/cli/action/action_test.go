//go:build full && unix

package action

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	bannerRule = "stdio/stdout-only-messages"
	// quick judges one requirement, with few launches.
	quick = "--only lifecycle/unknown-version --revision 2025-11-25"
)

// goSettings would each break the build.
var goSettings = []string{"GOOS=plan9", "GOFLAGS=-mod=vendor", "GOTOOLCHAIN=local", "GOROOT=/nowhere", "GOWORK=/nowhere/go.work", "CGO_ENABLED=1"}

var _ = Describe("the Action", func() {
	var j *job
	BeforeEach(func() {
		j = &job{workspace: GinkgoT().TempDir(), temp: first.temp, actionPath: first.actionPath, cache: first.cache}
		specimen := shellescape.Quote(testkit.Specimen(spec.Stdio).Command[0])
		write(j.workspace, "server", "#!/bin/sh\nexec "+specimen+` "$@"`)
		write(j.workspace, "recorder", "#!/bin/sh\nprintf '%s\\0' \"$@\" >words.$$; mv words.$$ words; env >env.$$; mv env.$$ env\nexec "+specimen)
	})

	It("has no expression in its scripts", func() {
		Expect(metadata.Runs.Steps).To(HaveEach(HaveField("Run", Not(ContainSubstring("${{")))))
	})

	It("passes a correct server, given only its command", func() {
		s := j.run(with{"command": "./server"})
		expectReports(s, 0, "pass")
		Expect(read(s.outputs["json-report"])).To(MatchRegexp(`"toolVersion": ?"main"`))
		Expect(read(s.files, "GITHUB_STEP_SUMMARY")).To(HavePrefix(read(s.outputs["markdown-report"])))
		Expect(s.log()).NotTo(ContainSubstring("Build mcp-conform"), "an earlier step has built it")
		Expect(os.ReadDir(j.workspace)).To(HaveLen(2), "it leaves nothing in the workspace")
	})

	It("passes a correct server, given only its URL", func() {
		expectReports(j.run(with{"url": testkit.Specimen(spec.HTTP).URL + "\n"}), 0, "pass")
	})

	It("launches the server of a URL", func() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		address := listener.Addr().String()
		Expect(listener.Close()).To(Succeed())
		expectReports(j.run(with{"start": "ADDRESS=" + address + "\n./server -listen $ADDRESS\n", "url": "http://" + address + "/mcp", "args": quick}), 0, "pass")
	})

	It("fails a faulty server, passes it by a baseline, and keeps the reports of both steps", func() {
		inputs := with{"command": "./server banner", "args": "--revision 2025-11-25"}
		red := j.run(inputs)
		write(j.workspace, "known failures.yaml", "formatVersion: 1\nknown:\n  - {id: "+bannerRule+", reason: A banner.}\n")
		inputs["baseline"] = "known failures.yaml"
		expectReports(j.run(inputs), 0, "pass")
		expectReports(red, 1, "fail")
		Expect(red.log()).To(MatchRegexp(`(?m)^::error .*` + bannerRule))
	})

	It("records a contract, passes an added tool, and fails a removed one with a line for the reviewer", func() {
		inputs := with{"command": "./server", "contract": "mcp-contract.json", "args": "--only contract --update-contract"}
		expectReports(j.run(inputs), 0, "pass")
		inputs["command"], inputs["args"] = "./server add-tool", "--only contract"
		expectReports(j.run(inputs), 0, "pass")
		inputs["command"] = "./server rename-tool"
		red := j.run(inputs)
		expectReports(red, 1, "fail")
		Expect(red.log()).To(MatchRegexp(`(?m)^::error .*::Tool echo was removed`))
		Expect(read(red.files, "GITHUB_STEP_SUMMARY")).To(ContainSubstring("Tool echo was removed"))
	})

	It("has no verdict for a server that does not start", func() {
		expectReports(j.run(with{"command": "./missing"}), 3, "error")
	})

	It("stops the server and gives its outputs when the job is cancelled", func() {
		s := j.start(with{"command": "sh -c 'echo $$ >new; mv new pid; exec sleep 600'", "args": "--startup-timeout 9m"})
		pidFile := filepath.Join(j.workspace, "pid")
		Eventually(func() string { return pidFile }, patience).Should(BeARegularFile())
		s.Interrupt()
		expectReports(s.finish(), 3, "error")
		pid, err := strconv.Atoi(strings.TrimSpace(read(pidFile)))
		Expect(err).NotTo(HaveOccurred())
		Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH))
	})

	It("reads mcp-conform.yaml in the working directory, and also writes the reports that the user asks for", func() {
		write(j.workspace, "a folder/mcp-conform.yaml", "command: ../server\nreport: {junit: mine.xml, json: overruled.json}\n")
		s := j.run(with{"working-directory": "a folder", "args": quick + " --report json=mine.json"})
		expectReports(s, 0, "pass")
		Expect(read(j.workspace, "a folder/mine.xml")).To(Equal(read(s.outputs["junit-report"])))
		Expect(read(j.workspace, "a folder/mine.json")).To(Equal(read(s.outputs["json-report"])))
		Expect(filepath.Join(j.workspace, "a folder/overruled.json")).NotTo(BeAnExistingFile())
	})

	DescribeTable("splits the command into words, and expands nothing",
		func(line string, words ...string) {
			expectReports(j.run(with{"command": "./recorder " + line, "args": quick}), 0, "pass")
			Expect(read(j.workspace, "words")).To(Equal(strings.Join(words, "\x00") + "\x00"))
			Expect(filepath.Join(j.workspace, "ran")).NotTo(BeAnExistingFile())
		},
		Entry("quotes", `"a b" 'c "d"' e"f g" ''`, "a b", `c "d"`, "ef g", ""),
		Entry("line ends", "a\r\n\tb  \n", "a", "b"),
		Entry("backslashes", `C:\new\table "D:\a b\"`, `C:\new\table`, `D:\a b\`),
		Entry("variables and patterns", `$HOME ${HOME} ~ * #a`, "$HOME", "${HOME}", "~", "*", "#a"),
		Entry("substitutions", "$(touch ran) \"$(touch ran)\" `touch ran`", "$(touch ran)", "$(touch ran)", "`touch ran`"),
		Entry("quoted operators", `'; touch ran' "a|b"`, "; touch ran", "a|b"),
	)

	DescribeTable("keeps an input as text",
		func(name string) {
			s := j.run(with{name: "x$(touch ran)`touch ran`\"; touch ran; \"'; touch ran; '\n::warning::forged\n##[warning]forged\nverdict=pass"})
			expectRefusal(s, 2, "")
			Expect(s.log()).NotTo(MatchRegexp(`(?m)^\s*::warning|##\[`))
			Expect(filepath.Join(j.workspace, "ran")).NotTo(BeAnExistingFile())
		},
		Entry(nil, "url"), Entry(nil, "baseline"), Entry(nil, "args"), Entry(nil, "working-directory"),
		Entry("start, while there is no URL to launch it for", "start"),
	)

	DescribeTable("refuses wrong usage",
		func(inputs with, message string) { expectRefusal(j.run(inputs), 2, message) },
		Entry("no server", with{}, "the inputs or the configuration are wrong"),
		Entry("two servers", with{"command": "./server", "url": "http://127.0.0.1:1/mcp"}, "use the input start"),
		Entry("a command for a shell", with{"command": "cd app && ./server"}, "sh -c"),
		Entry("an open quote", with{"command": "./server", "args": "--only 'stdio"}, "args has an open quote"),
		Entry("a continued line", with{"command": "./server \\\n banner"}, "remove the backslash"),
		Entry("a command among the flags", with{"args": "-- ./server"}, "takes only flags"),
		Entry("a flag as the URL", with{"url": "--version"}, "is not a URL"),
		Entry("an unknown flag", with{"command": "./server", "args": "--bogus"}, "unknown flag: --bogus"),
		Entry("a flag that judges nothing", with{"command": "./server", "args": "--help"}, "no server was judged"),
		Entry("a missing baseline", with{"command": "./server", "baseline": "known.yaml"}, "--update-baseline creates it"),
		Entry("a missing folder", with{"command": "./server", "working-directory": "nowhere"}, "working-directory: chdir nowhere"),
	)

	It("leaves the job's settings for Go to the server and to later steps", func() {
		j.env = append(goSettings, "PATH="+os.Getenv("PATH"))
		s := j.run(with{"command": "./recorder", "args": quick})
		expectReports(s, 0, "pass")
		Expect(strings.Split(read(j.workspace, "env"), "\n")).To(ContainElements(j.env))
		Expect(read(j.workspace, "env")).NotTo(ContainSubstring("MCP_CONFORM_ACTION_"))
		Expect(read(s.files, "GITHUB_ENV") + read(s.files, "GITHUB_PATH")).To(BeEmpty())
	})
})

func expectReports(s *step, code int, verdict string) {
	GinkgoHelper()
	Expect(s.ExitCode()).To(Equal(code))
	Expect(s.outputs).To(HaveKeyWithValue("verdict", verdict))
	Expect(s.outputs).To(HaveLen(len(metadata.Outputs)))
	Expect(read(s.outputs["json-report"])).To(MatchRegexp(`"verdict": ?"%s"`, verdict))
	for name, mark := range map[string]string{"junit": "<testsuites", "sarif": "2.1.0", "html": "<html", "badge": "<svg", "markdown": "#"} {
		Expect(filepath.Dir(s.outputs[name+"-report"])).To(Equal(s.outputs["report-directory"]))
		Expect(read(s.outputs[name+"-report"])).To(ContainSubstring(mark))
	}
}

func expectRefusal(s *step, code int, message string) {
	GinkgoHelper()
	Expect(s.ExitCode()).To(Equal(code))
	Expect(s.outputs).To(Equal(map[string]string{"verdict": "error"}))
	Expect(s.log()).To(ContainSubstring(message))
	Expect(s.log()).To(MatchRegexp(`(?m)^::error title=mcp-conform::\w`))
}
