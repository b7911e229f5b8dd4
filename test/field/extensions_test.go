//go:build field

package field_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

const appFolder = "testdata/extensions/node_modules/@modelcontextprotocol/server-basic-vanillajs"

func sdkExtension(name string, env ...string) launch {
	return launch{args: []string{"node", "testdata/extensions/sdk.mjs"}, env: append(env, "EXTENSION="+name)}
}

// appIn runs on stdio alone: over HTTP that server listens on every address.
func appIn(folder string) harness.Target {
	return launch{args: []string{"node", filepath.Join(folder, "dist/index.js"), "--stdio"}}.onStdio()
}

// appWithoutView is the published app as if it had been packed without its built page.
func appWithoutView() harness.Target {
	twin := GinkgoT().TempDir()
	Expect(os.CopyFS(twin, os.DirFS(appFolder))).To(Succeed())
	modules, err := filepath.Abs("testdata/extensions/node_modules")
	Expect(err).NotTo(HaveOccurred())
	Expect(os.RemoveAll(filepath.Join(twin, "node_modules"))).To(Succeed())
	Expect(os.Symlink(modules, filepath.Join(twin, "node_modules"))).To(Succeed())
	Expect(os.Remove(filepath.Join(twin, "dist/mcp-app.html"))).To(Succeed())
	return appIn(twin)
}

var (
	judgedOnTasks = []string{
		"tasks-ext/task-valid", "tasks-ext/status-has-payload", "tasks-ext/found-at-once", "tasks-ext/missing-capability-error", "tasks-ext/methods-need-capability",
		"tasks-ext/input-requests-listed", "tasks-ext/update-acknowledged", "tasks-ext/cancel-acknowledged", "tasks-ext/legacy-opt-in-ignored",
		"tasks-ext/not-in-handshake", "tasks-ext/name-header-matches",
	}
	judgedOnSkills = []string{"skills/digest-matches", "skills/frontmatter-matches", "skills/manifest-complete", "skills/directory-lists-children", "skills/not-a-directory-error"}
	judgedOnApps   = []string{"apps/view-can-be-read", "apps/view-media-type", "apps/view-is-html", "apps/tool-meta-valid", "apps/result-has-content"}
)

var _ = Describe("the extensions", Label("extensions"), func() {
	describe(
		server{name: withTasks, start: sdkExtension("tasks", "PORT=PORT").overHTTP, speaks: spec.Revisions(), calls: readOnly, exercises: judgedOnTasks},
		server{name: "TypeScript SDK v2 with Skills", start: sdkExtension("skills", "PORT=PORT").overHTTP, speaks: spec.Revisions(), exercises: judgedOnSkills},
	)

	It("passes server-basic-vanillajs on stdio, and does not ask its tool for JSON as text", func() {
		report := testkit.Judge(suites.All(), appIn(appFolder), harness.Options{Calls: everyTool})
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		Expect(testkit.IDs(report, reports.Pass, spec.Must)).To(ContainElements(judgedOnApps))
		Expect(testkit.IDs(report, reports.Fail, spec.Advice)).NotTo(ContainElement("tools/structured-text-copy"))
	})

	DescribeTable("fails a twin", func(start func() harness.Target, only spec.Selectors, id string) {
		report := testkit.Judge(suites.All(), start(), harness.Options{Calls: readOnly, Only: only})
		Expect(testkit.IDs(report, reports.Fail, spec.Must)).To(ConsistOf(id), testkit.Text(report))
		Expect(report.Verdict).To(Equal(reports.VerdictFail))
	},
		Entry("whose task breaks the outputSchema", sdkExtension("tasks", "PORT=PORT", "BROKEN=1").overHTTP, nil, "tools/output-matches-schema"),
		Entry("that changes line ends after hashing", sdkExtension("skills", "PORT=PORT", "BROKEN=1").overHTTP, nil, "skills/digest-matches"),
		Entry("that lacks its view", appWithoutView, spec.Selectors{"apps/view-can-be-read"}, "apps/view-can-be-read"),
	)
})
