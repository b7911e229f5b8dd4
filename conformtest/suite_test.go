package conformtest_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
)

func TestConformtest(t *testing.T) {
	if !testkit.Full {
		t.Skip("It builds and runs test binaries, so it takes -tags full.")
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "conformtest")
}

// frontends is a test binary that has both front ends.
var frontends string

var _ = BeforeSuite(func() {
	frontends = filepath.Join(GinkgoT().TempDir(), "frontends.test")
	output, err := exec.Command("go", "test", "-c", "-vet=off", "-o", frontends, "./testdata/frontends").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
})

var _ = AfterSuite(testkit.RemoveBuilds)

// object is part of a conformtest.Suite, as JSON.
type object = map[string]any

func suiteFor(target harness.Target, options object, scenarios ...string) object {
	return object{"Target": object{"URL": target.URL, "Command": target.Command}, "Options": options, "Scenarios": scenarios}
}

// ending is how a front end's run ended. states holds "passed", "failed" or "skipped" by "revision area/id".
type ending struct {
	passed bool
	output string
	states map[string]string
	labels map[string][]string
}

func (e ending) having(state string) (names []string) {
	for name, has := range e.states {
		if has == state {
			names = append(names, name)
		}
	}
	return names
}

func runWith(suite object, program string, args ...string) ending {
	GinkgoHelper()
	encoded, err := json.Marshal(suite)
	Expect(err).NotTo(HaveOccurred())
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), "SUITE="+string(encoded))
	output, err := command.CombinedOutput()
	return ending{err == nil, string(output), map[string]string{}, map[string][]string{}}
}

var subtestLine = regexp.MustCompile(`--- (PASS|FAIL|SKIP): TestPlain/([^/]+)/(\S+)`)

func runPlain(suite object, subtests string) ending {
	GinkgoHelper()
	e := runWith(suite, frontends, "-test.v", "-test.run=TestPlain/"+subtests)
	for _, found := range subtestLine.FindAllStringSubmatch(e.output, -1) {
		e.states[found[2]+" "+found[3]] = map[string]string{"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}[found[1]]
	}
	return e
}

func runGinkgo(suite object, flags ...string) ending {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "report.json")
	e := runWith(suite, frontends, append([]string{"-test.run=TestGinkgo", "-ginkgo.no-color", "-ginkgo.json-report=" + file}, flags...)...)
	content, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred(), e.output)
	var all []types.Report
	Expect(json.Unmarshal(content, &all)).To(Succeed())
	for _, s := range all[0].SpecReports {
		if name := s.LeafNodeText; strings.Contains(name, "/") {
			e.states[name], e.labels[name] = s.State.String(), s.Labels()
		}
	}
	return e
}
