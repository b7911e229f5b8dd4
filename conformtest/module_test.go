//go:build full

package conformtest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/spec"
)

const module = "github.com/mcp-conform/mcp-conform"

func read(path string) string {
	GinkgoHelper()
	content, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

var _ = It("judges a go-sdk handler from another module, in under 15 lines", func() {
	root, err := filepath.Abs("..")
	Expect(err).NotTo(HaveOccurred())
	source := read("../examples/gotest/conformance_test.go")
	Expect(strings.Count(source, "\n")).To(BeNumerically("<", 15))

	// With our own requirements and sums, the module needs nothing that is not in the cache already.
	goMod := strings.Replace(read("../go.mod"), "module "+module, "module example.com/notes", 1) +
		fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root)
	dir := GinkgoT().TempDir()
	for name, content := range map[string]string{"go.mod": goMod, "go.sum": read("../go.sum"), "conformance_test.go": source, "known.yaml": read("../examples/gotest/known.yaml")} {
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	command := exec.Command("go", "test", "-v", "-vet=off", ".")
	command.Dir, command.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	Expect(string(output)).To(ContainSubstring("--- PASS: TestConformance/2025-11-25/jsonrpc/request-answered"))
})

var _ = It("keeps Ginkgo out of the binary, and out of tests that do not ask for it", func() {
	output, err := exec.Command("go", "list", "-deps", module+"/conformtest", module+"/cmd/mcp-conform").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	Expect(string(output)).To(ContainSubstring(module + "/harness"))
	Expect(string(output)).NotTo(ContainSubstring("ginkgo"))
})

var _ = It("runs suites/ against a target given by flag, and nothing else then", func() {
	binary := filepath.Join(GinkgoT().TempDir(), "suites.test")
	built, err := exec.Command("go", "test", "-c", "-vet=off", "-o", binary, "../suites").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(built))

	command := shellescape.QuoteCommand(testkit.Specimen(spec.Stdio, "banner").Command)
	output, err := exec.Command(binary, "-ginkgo.no-color", "-target", command, "-revision", "2025-06-18").CombinedOutput()
	Expect(err).To(HaveOccurred())
	Expect(string(output)).To(MatchRegexp(`\[FAIL\].* 2025-06-18 stdio/stdout-only-messages`))

	output, err = exec.Command(binary, "-ginkgo.no-color", "-ginkgo.v", "-ginkgo.silence-skips", "-target", testkit.Specimen(spec.HTTP).URL).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	Expect(string(output)).To(ContainSubstring("2026-07-28 jsonrpc/unknown-method"))
	Expect(string(output)).NotTo(ContainSubstring("a fault"))
})
