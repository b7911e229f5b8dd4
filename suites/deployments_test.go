package suites_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var _ = DescribeTable("a proxy or a router costs no verdict", Label("http"), func(quirk, passes, other string, want reports.Status) {
	options := harness.Options{Revisions: spec.Only(spec.V20251125), Only: spec.Selectors{passes, other}}
	report, err := harness.Run(GinkgoT().Context(), ledger(), testkit.Specimen(spec.HTTP, quirk), options)
	Expect(err).NotTo(HaveOccurred())
	Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
	Expect(testkit.Result(report, passes).Status).To(Equal(reports.Pass))
	Expect(testkit.Result(report, other).Status).To(Equal(want))
},
	EntryDescription("%s: %s passes, and %s is %s"),
	Entry(nil, "http-redirects-by-host", "http/origin-checked", "http/host-checked", reports.Untested),
	Entry(nil, "http-no-host-503", "http/origin-checked", "http/host-checked", reports.Pass),
	Entry(nil, "http-no-route-503", "http/origin-checked", "compat/well-known-no-catch-all", reports.Pass),
)
