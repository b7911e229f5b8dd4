package harness_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func revisionsJudged(report *reports.Report) []spec.Revision {
	revisions := []spec.Revision{}
	for _, run := range report.Runs {
		revisions = append(revisions, run.Revision)
	}
	return revisions
}

var _ = Describe("discovery", func() {
	DescribeTable("judges the newest revision of each era",
		func(transport spec.Transport, quirk string, judged ...spec.Revision) {
			options := harness.Options{Timeout: 2 * time.Second, StartupTimeout: 3 * time.Second}
			report := testkit.Judge([]harness.Part{alive}, testkit.Specimen(transport, quirk), options)
			Expect(revisionsJudged(report)).To(Equal(judged))
			Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
			Expect(report.Runs[0].Transport).To(Equal(transport))
			Expect(report.Runs[0].Server.Name).To(Equal("specimen"))
		},
		Entry("of both eras on stdio", spec.Stdio, "crlf", spec.V20251125, spec.V20260728),
		Entry("of both eras, where discover lists only one", spec.HTTP, "list-only-stateless", spec.V20251125, spec.V20260728),
		Entry("that dies on server/discover", spec.Stdio, "crash-on-discover", spec.V20251125),
		Entry("that ignores server/discover", spec.Stdio, "ignore-discover", spec.V20251125),
		Entry("that answers any method", spec.Stdio, "accept-any-method", spec.V20251125),
		Entry("that dies on initialize", spec.Stdio, "crash-on-initialize", spec.V20260728),
		Entry("that ignores initialize", spec.Stdio, "ignore-initialize", spec.V20260728),
		Entry("that lacks server/discover", spec.HTTP, "no-discover", spec.V20260728),
		Entry("that offers an older revision", spec.HTTP, "one-revision", spec.V20250618),
		Entry("that refuses newer revisions", spec.HTTP, "refuse-newer-version", spec.V20250326),
		Entry("over HTTP+SSE", spec.SSE, "handshake-only", spec.V20251125),
	)

	It("judges only the revisions that the server speaks, when asked for all", func() {
		report := testkit.Judge([]harness.Part{alive}, testkit.Specimen(spec.HTTP, "refuse-newer-version"), harness.Options{AllRevisions: true})
		Expect(revisionsJudged(report)).To(Equal([]spec.Revision{spec.V20241105, spec.V20250326}))
	})

	It("fails a named revision that the server lacks, whatever is selected", func() {
		options := harness.Options{Revisions: []spec.Revision{spec.V20260728, spec.V20251125}, Only: spec.Selectors{alive.ID}}
		report := judgeHandshake(options, alive, harness.RevisionSpoken)
		Expect(statuses(report)).To(Equal(map[string]reports.Status{
			"test/alive in 2025-11-25":                reports.Pass,
			"lifecycle/revision-spoken in 2026-07-28": reports.Fail,
		}))
		Expect(report.Verdict).To(Equal(reports.VerdictFail))
	})

	DescribeTable("gives a server that cannot run twice at once the same verdicts", func(quirk string) {
		options := harness.Options{Jobs: 4}
		free := testkit.Judge(suites.All(), testkit.Specimen(spec.Stdio), options)
		locked := testkit.Judge(suites.All(), testkit.Specimen(spec.Stdio, quirk), options)
		Expect(statuses(locked)).To(Equal(statuses(free)))
		Expect(locked.Verdict).To(Equal(reports.VerdictPass))
	}, Entry(nil, "single-instance"), Entry(nil, "single-database"))
})
