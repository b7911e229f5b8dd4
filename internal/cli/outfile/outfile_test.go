package outfile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
)

func TestOutfile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "outfile")
}

var _ = Describe("a file to write", func() {
	var dir, path string
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		path = filepath.Join(dir, "report")
	})

	It("is not made by checking it", func() {
		Expect(outfile.Check(path)).To(Succeed())
		Expect(os.ReadDir(dir)).To(BeEmpty())
	})

	It("is replaced as a whole, and keeps its permissions", func() {
		if runtime.GOOS == "windows" {
			Skip("Windows has no such permissions, and does not replace a file that is open")
		}
		Expect(os.WriteFile(path, []byte("old"), 0o600)).To(Succeed())
		reader, err := os.Open(path)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(reader.Close)

		Expect(outfile.Write(path, []byte("new"))).To(Succeed())
		var seen bytes.Buffer
		Expect(seen.ReadFrom(reader)).Error().NotTo(HaveOccurred())
		Expect(seen.String()).To(Equal("old"))
		Expect(os.ReadFile(path)).To(BeEquivalentTo("new"))
		Expect(os.Stat(path)).To(HaveField("Mode()", os.FileMode(0o600)))
		Expect(os.ReadDir(dir)).To(HaveLen(1))
	})

	It("is refused if it is read-only", func() {
		if os.Geteuid() == 0 {
			Skip("root may write any file")
		}
		Expect(os.WriteFile(path, []byte("old"), 0o400)).To(Succeed())
		Expect(outfile.Check(path)).To(MatchError(HavePrefix("cannot write " + path)))
	})
})
