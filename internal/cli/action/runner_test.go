//go:build full && unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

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

var (
	// metadata is action.yml.
	metadata struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct {
			Steps []struct {
				ID, Shell, Run string
				Env            map[string]string
			}
		}
	}
	actionPath string
	// runnerTemp is shared, as between the steps of a job, so that the Action is built once.
	runnerTemp string
)

var _ = BeforeSuite(func() {
	var err error
	actionPath, err = filepath.Abs("../../..")
	Expect(err).NotTo(HaveOccurred())
	Expect(yaml.Unmarshal([]byte(read(actionPath, "action.yml")), &metadata)).To(Succeed())
	Expect(metadata.Runs.Steps).To(HaveLen(1))
	Expect(metadata.Runs.Steps[0].Shell).To(Equal("bash"))
	runnerTemp = filepath.Join(GinkgoT().TempDir(), "runner temp")
	Expect(os.Mkdir(runnerTemp, 0o777)).To(Succeed())
})

var _ = AfterSuite(testkit.RemoveBuilds)

type with = map[string]string

// job plays GitHub's runner, as far as action.yml needs one.
type job struct {
	workspace string
	env       []string
}

// step is a use of the Action.
type step struct {
	*gexec.Session
	files   string
	outputs map[string]string
}

func (j *job) start(inputs with) *step {
	GinkgoHelper()
	contexts := map[string]string{"github.action_ref": "v1.2.3"}
	for name, input := range metadata.Inputs {
		contexts["inputs."+name] = input.Default
	}
	for name, value := range inputs {
		Expect(metadata.Inputs).To(HaveKey(name))
		contexts["inputs."+name] = value
	}
	s, declared := &step{files: GinkgoT().TempDir()}, metadata.Runs.Steps[0]
	write(s.files, "script.sh", evaluate(declared.Run, contexts))

	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", filepath.Join(s.files, "script.sh"))
	cmd.Dir = j.workspace
	cmd.Env = append(cmd.Environ(), "GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH="+actionPath, "GITHUB_WORKSPACE="+j.workspace,
		"RUNNER_TEMP="+runnerTemp, "RUNNER_TOOL_CACHE="+s.files)
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH"} {
		write(s.files, name, "")
		cmd.Env = append(cmd.Env, name+"="+filepath.Join(s.files, name))
	}
	cmd.Env = append(cmd.Env, j.env...)
	for name, value := range declared.Env {
		cmd.Env = append(cmd.Env, name+"="+evaluate(value, contexts))
	}
	var err error
	s.Session, err = gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { s.Terminate() })
	return s
}

// finish waits for the step, and reads the outputs that action.yml declares.
func (s *step) finish() *step {
	GinkgoHelper()
	s.Wait(patience)
	prefix := "steps." + metadata.Runs.Steps[0].ID + ".outputs."
	contexts := map[string]string{}
	for name := range metadata.Outputs {
		contexts[prefix+name] = ""
	}
	for line := range strings.Lines(read(s.files, "GITHUB_OUTPUT")) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		Expect(contexts).To(HaveKeyWithValue(prefix+name, ""), "each output is declared, and set once")
		contexts[prefix+name] = value
	}
	s.outputs = map[string]string{}
	for name, output := range metadata.Outputs {
		if value := evaluate(output.Value, contexts); value != "" {
			s.outputs[name] = value
		}
	}
	return s
}

func (j *job) run(inputs with) *step {
	GinkgoHelper()
	return j.start(inputs).finish()
}

func (s *step) log() string { return string(s.Out.Contents()) + string(s.Err.Contents()) }

var expression = regexp.MustCompile(`\$\{\{(.*?)\}\}`)

// evaluate pastes values in as they are, as the runner does.
func evaluate(template string, contexts map[string]string) string {
	return expression.ReplaceAllStringFunc(template, func(match string) string {
		name := strings.Trim(match, "${} ")
		Expect(contexts).To(HaveKey(name))
		return contexts[name]
	})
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
