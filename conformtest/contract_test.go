package conformtest_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/spec"
)

var _ = It("records a contract, and fails the subtest of a change that breaks it", func() {
	path := filepath.Join(GinkgoT().TempDir(), "contract.json")
	run := func(update bool, quirks ...string) ending {
		suite := suiteFor(testkit.Specimen(spec.HTTP, quirks...), object{"Only": []string{"contract"}})
		suite["Contract"], suite["UpdateContract"] = path, update
		return runWith(suite, frontends, "-test.run=TestPlain", "-test.v")
	}
	Expect(run(false).output).To(ContainSubstring("a run with UpdateContract records it"))
	Expect(run(true).passed).To(BeTrue())
	Expect(run(false, "add-tool").passed).To(BeTrue())
	broken := run(false, "rename-tool")
	Expect(broken.passed).To(BeFalse())
	Expect(broken.output).To(And(ContainSubstring("--- FAIL: TestPlain/2025-11-25/contract/tools-kept"), ContainSubstring("Tool echo was removed")))
})
