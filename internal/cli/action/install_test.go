//go:build full && unix

package action

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
)

// Most of these tests ask only where the binary came from, so theirs is a script that says so.
// .ci/check-packages has the Action download the archives that GoReleaser really makes.
var _ = Describe("the Action's binary", func() {
	const (
		archive = "mcp-conform_linux_amd64.tar.gz"
		release = "owner/name/releases/download/v1.2.3/"
	)
	var checkout, github, origin, tools string

	BeforeEach(func() {
		checkout, github, tools = GinkgoT().TempDir(), GinkgoT().TempDir(), GinkgoT().TempDir()
		const script = "internal/cli/action/install.sh"
		write(checkout, script, read(repository, script))
		write(tools, "go", `#!/bin/sh
			while [ "$1" != -o ]; do shift; done
			printf '#!/bin/sh\necho ran the build' >"$2/mcp-conform" && `+lookPath("chmod")+` +x "$2/mcp-conform"`)
		packed := tarball("mcp-conform", "#!/bin/sh\necho ran the release")
		write(github, release+archive, packed)
		write(github, release+"checksums.txt", fmt.Sprintf("%x  other.zip\n%x  %s\n", sha256.Sum256(nil), sha256.Sum256([]byte(packed)), archive))
		origin = testkit.Serve(http.FileServer(http.Dir(github)))
	})
	withoutGo := func(ref string) *job {
		j := newJob(ref, checkout)
		j.env = append(j.env, "GITHUB_SERVER_URL="+origin, "no_proxy=127.0.0.1")
		return j
	}
	withGo := func(ref string) *job {
		j := withoutGo(ref)
		j.env[0] += ":" + tools
		return j
	}

	It("is the release's, without Go, and downloaded once in a job", func() {
		j := withoutGo("v1.2.3")
		Expect(j.run(nil).log()).To(Equal("ran the release\n"))
		Expect(os.RemoveAll(github)).To(Succeed())
		Expect(j.run(nil).log()).To(Equal("ran the release\n"))
		Expect(os.ReadDir(j.cache)).To(BeEmpty())
	})

	DescribeTable("is not run, nor replaced by a build, unless it has its sum",
		func(name, content string) {
			write(github, release+name, content)
			j := withGo("v1.2.3")
			for range 2 {
				s := j.run(nil)
				expectRefusal(s, 3, "does not match its sum")
				Expect(s.log()).NotTo(ContainSubstring("ran the"))
			}
		},
		Entry("another archive", archive, tarball("mcp-conform", "#!/bin/sh\necho ran the wrong one")),
		Entry("no sum", "checksums.txt", ""),
	)

	DescribeTable("is built where no release has it",
		func(ref string, env ...string) {
			j := withGo(ref)
			j.env = append(j.env, env...)
			Expect(j.run(nil).log()).To(HaveSuffix("ran the build\n"))
		},
		Entry("a branch", "main"), Entry("a branch with a slash", "fix/v1.2.3"), Entry("a commit", strings.Repeat("a1", 20)),
		Entry("a tag without a release", "v1.2.4"),
		Entry("a platform that the release lacks", "v1.2.3", "RUNNER_ARCH=ARM64"), Entry("a platform of no release", "v1.2.3", "RUNNER_ARCH=ARM"),
	)

	It("is that of each ref in a job that uses two", func() {
		tagged, branch := withGo("v1.2.3"), withGo("main")
		branch.temp = tagged.temp
		Expect(tagged.run(nil).log()).To(HaveSuffix("ran the release\n"))
		Expect(branch.run(nil).log()).To(HaveSuffix("ran the build\n"))
		Expect(tagged.run(nil).log()).To(HaveSuffix("ran the release\n"))
	})

	It("comes from the cache in a later job, which needs no Go", func() {
		j := newJob("main", repository)
		j.cache = first.cache
		expectReports(j.run(with{"command": j.binary() + " specimen", "args": quick}), 0, "pass")
	})

	It("does not come from the cache for another platform, or once the branch has moved", func() {
		j := withGo("main")
		j.run(nil)
		later := func(env ...string) *step {
			next := withoutGo("main")
			next.cache, next.env = j.cache, append(next.env, env...)
			return next.run(nil)
		}
		Expect(later().log()).To(Equal("ran the build\n"))
		expectRefusal(later("RUNNER_ARCH=ARM64"), 3, "Add actions/setup-go")
		write(checkout, "suites/new.go", "package suites")
		expectRefusal(later(), 3, "Add actions/setup-go")
	})

	It("is not looked up under a key that leaves the files out", func() {
		j := withGo("main")
		write(tools, "find", "#!/bin/sh\nexit 1")
		j.env = append(j.env, "PATH="+tools+":"+os.Getenv("PATH"))
		expectRefusal(j.run(nil), 3, "could not be summed")
	})

	It("gives no verdict, and leaves nothing in the cache, if the build fails", func() {
		write(tools, "go", "#!/bin/sh\nexit 1")
		j := withGo("main")
		expectRefusal(j.run(nil), 3, "could not be built")
		Expect(os.ReadDir(j.cache)).To(BeEmpty())
	})
})

func tarball(name, content string) string {
	var out strings.Builder
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	headerErr := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))})
	_, err := archive.Write([]byte(content))
	if err := errors.Join(headerErr, err, archive.Close(), compressed.Close()); err != nil {
		panic(err) // tables call this before any spec runs
	}
	return out.String()
}
