//go:build full && unix

package action

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
)

func TestAction(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "action")
}

// patience covers a first build with nothing cached.
const patience = 10 * time.Minute

// declaredStep is a step of action.yml.
type declaredStep struct {
	ID, If, Uses, Shell, Run string
	Env, With                map[string]string
}

var (
	// metadata is action.yml.
	metadata struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct{ Steps []declaredStep }
	}
	// repository is a copy of the working tree, since the Action builds again if a file changes.
	repository string
	// first is the job that built the Action. Most tests are further steps of it, since each build takes seconds.
	first *job
)

var _ = BeforeSuite(func() {
	repository = GinkgoT().TempDir()
	const copyTree = `cd ../../.. && git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -x -C "$0"`
	Expect(exec.Command("bash", "-o", "pipefail", "-c", copyTree, repository).Run()).To(Succeed())
	Expect(yaml.Unmarshal([]byte(read(repository, "action.yml")), &metadata)).To(Succeed())
	first = newJob("main", repository)
	// The job's settings for Go must not reach the build, and the newest Go in the runner's cache must be the one that builds.
	toolCache := GinkgoT().TempDir()
	write(toolCache, "go/1.9.7/x64/bin/go", "#!/bin/sh\nexit 1")
	write(toolCache, "go/1.24.0/x64/bin/go", "#!/bin/sh\nexit 1")
	write(toolCache, "go/1.26.0/x64/bin/go", "#!/bin/sh\nexec "+shellescape.Quote(lookPath("go"))+` "$@"`)
	first.env = append(first.env, append(goSettings, "RUNNER_TOOL_CACHE="+toolCache)...)
	Expect(first.run(with{"command": first.binary() + " specimen", "args": quick}).outputs).To(HaveKeyWithValue("verdict", "pass"))
})

var _ = AfterSuite(testkit.RemoveBuilds)

type with = map[string]string

// job plays GitHub's runner, as far as action.yml needs one.
type job struct {
	workspace, temp, actionPath string
	// cache holds a folder for each key that actions/cache has saved.
	cache string
	env   []string
}

// newJob returns a job that uses the Action in a folder under a ref. It has no Go on its PATH, and an empty cache.
func newJob(ref, checkout string) *job {
	GinkgoHelper()
	root := GinkgoT().TempDir()
	j := &job{
		workspace: filepath.Join(root, "workspace"), temp: filepath.Join(root, "runner temp"), cache: filepath.Join(root, "cache"),
		actionPath: filepath.Join(root, "_actions", "owner", "name", ref),
	}
	tools := filepath.Join(root, "tools")
	for _, folder := range []string{j.workspace, j.temp, j.cache, filepath.Dir(j.actionPath), tools} {
		Expect(os.MkdirAll(folder, 0o777)).To(Succeed())
	}
	Expect(os.Symlink(checkout, j.actionPath)).To(Succeed())
	for name := range strings.FieldsSeq("bash curl cut env find grep gzip mkdir mktemp mv rm sha256sum sort tar") {
		Expect(os.Symlink(lookPath(name), filepath.Join(tools, name))).To(Succeed())
	}
	j.env = []string{"PATH=" + tools}
	return j
}

func (j *job) binary() string {
	return shellescape.Quote(filepath.Join(j.temp, "mcp-conform-bin", "mcp-conform"))
}

// step is a use of the Action. Its Session is the last script that was started.
type step struct {
	*gexec.Session
	files             string
	contexts, outputs map[string]string
	id, earlierLog    string
}

// start runs the Action up to its last step, or the first that fails.
func (j *job) start(inputs with) *step {
	GinkgoHelper()
	s := &step{files: GinkgoT().TempDir(), contexts: map[string]string{"runner.temp": j.temp}}
	for name, input := range metadata.Inputs {
		s.contexts["inputs."+name] = input.Default
	}
	for name, value := range inputs {
		Expect(metadata.Inputs).To(HaveKey(name))
		s.contexts["inputs."+name] = value
	}
	for _, name := range commandFiles {
		write(s.files, name, "")
	}
	for _, declared := range metadata.Runs.Steps {
		if s.Session != nil && s.wait() != 0 {
			break
		}
		switch {
		case declared.If != "" && s.value(declared.If) == "":
		case declared.Uses != "":
			j.useCache(s, declared)
		default:
			j.startScript(s, declared)
		}
	}
	return s
}

var commandFiles = []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH"}

func (j *job) useCache(s *step, declared declaredStep) {
	GinkgoHelper()
	path, saved := s.evaluate(declared.With["path"]), filepath.Join(j.cache, s.evaluate(declared.With["key"]))
	if strings.HasPrefix(declared.Uses, "actions/cache/save@") {
		Expect(os.CopyFS(saved, os.DirFS(path))).To(Succeed())
		return
	}
	Expect(declared.Uses).To(HavePrefix("actions/cache/restore@"))
	if _, err := os.Stat(saved); err == nil {
		Expect(os.CopyFS(path, os.DirFS(saved))).To(Succeed())
		s.contexts["steps."+declared.ID+".outputs.cache-hit"] = "true"
	}
}

func (j *job) startScript(s *step, declared declaredStep) {
	GinkgoHelper()
	Expect(declared.Shell).To(Equal("bash"))
	write(s.files, "script.sh", s.evaluate(declared.Run))
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", filepath.Join(s.files, "script.sh"))
	cmd.Dir = j.workspace
	cmd.Env = append(cmd.Environ(), "GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH="+j.actionPath, "GITHUB_WORKSPACE="+j.workspace,
		"GITHUB_SERVER_URL=", "RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP="+j.temp, "RUNNER_TOOL_CACHE="+s.files)
	for _, name := range commandFiles {
		cmd.Env = append(cmd.Env, name+"="+filepath.Join(s.files, name))
	}
	cmd.Env = append(cmd.Env, j.env...)
	for name, value := range declared.Env {
		cmd.Env = append(cmd.Env, name+"="+s.evaluate(value))
	}
	if s.Session != nil {
		s.earlierLog = s.log()
	}
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Terminate() })
	s.Session, s.id = session, declared.ID
}

// wait returns the exit code of the last script, and takes its outputs.
func (s *step) wait() int {
	GinkgoHelper()
	s.Wait(patience)
	for line := range strings.Lines(read(s.files, "GITHUB_OUTPUT")) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		name = "steps." + s.id + ".outputs." + name
		Expect(read(repository, "action.yml")).To(ContainSubstring(name+" "), "each output is used")
		Expect(s.contexts).NotTo(HaveKey(name), "each output is set once")
		s.contexts[name] = value
	}
	write(s.files, "GITHUB_OUTPUT", "")
	return s.ExitCode()
}

// finish waits for the Action, and reads the outputs that action.yml declares.
func (s *step) finish() *step {
	GinkgoHelper()
	s.wait()
	s.outputs = map[string]string{}
	for name, output := range metadata.Outputs {
		if value := s.evaluate(output.Value); value != "" {
			s.outputs[name] = value
		}
	}
	return s
}

func (j *job) run(inputs with) *step {
	GinkgoHelper()
	return j.start(inputs).finish()
}

func (s *step) log() string {
	return s.earlierLog + string(s.Out.Contents()) + string(s.Err.Contents())
}

var expression = regexp.MustCompile(`\$\{\{(.*?)\}\}`)

// evaluate pastes values in as they are, as the runner does.
func (s *step) evaluate(template string) string {
	return expression.ReplaceAllStringFunc(template, func(match string) string { return s.value(strings.Trim(match, "${} ")) })
}

// value knows the operators that action.yml uses. False is "".
func (s *step) value(expression string) string {
	if left, right, found := strings.Cut(expression, " || "); found {
		return cmp.Or(s.value(left), s.value(right))
	}
	if left, right, found := strings.Cut(expression, " && "); found {
		return map[bool]string{true: s.value(right)}[s.value(left) != ""]
	}
	if left, right, found := strings.Cut(expression, " != "); found {
		return map[bool]string{true: "true"}[s.value(left) != s.value(right)]
	}
	if strings.HasPrefix(expression, "'") {
		return strings.Trim(expression, "'")
	}
	if !strings.HasPrefix(expression, "steps.") { // whose outputs may be unset
		Expect(s.contexts).To(HaveKey(expression))
	}
	return s.contexts[expression]
}

func lookPath(name string) string {
	GinkgoHelper()
	path, err := exec.LookPath(name)
	Expect(err).NotTo(HaveOccurred())
	return path
}

func read(path ...string) string {
	GinkgoHelper()
	data, err := os.ReadFile(filepath.Join(path...))
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func write(dir, name, content string) {
	GinkgoHelper()
	path := filepath.Join(dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o777)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o777)).To(Succeed())
}
