package schema

import (
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

func TestSchema(t *testing.T) {
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "schema")
}

var _ = ginkgo.DescribeTable("the grammar", ginkgo.Label("meta"),
	func(holds func(string) bool, good, bad []string) {
		gomega.Expect(good).To(gomega.HaveEach(gomega.Satisfy(holds)))
		gomega.Expect(bad).NotTo(gomega.ContainElement(gomega.Satisfy(holds)))
	},
	ginkgo.Entry("of _meta keys", func(key string) bool { _, flaw := metaParseKey(key); return flaw == "" },
		[]string{"", "a", "0", "a.b_c-d", "a/", "a/b", "a-1.B2/0", "a/b/c", "a b"},
		[]string{"_a", "a.", "é", "/a", "a/b/", "a..b/c", "1a/b", "a-/b", "a_b/c", "a\n", "https://a.b/c"}),
	ginkgo.Entry("of top-level domains", metaIsTopLevel,
		[]string{"com", "io", "dev", "uk", "za", "ck"},
		[]string{"example", "modelcontextprotocol"}),
	ginkgo.Entry("of traceparent", metaTraceGrammars["traceparent"],
		[]string{"00-" + strings.Repeat("a", 32) + "-" + strings.Repeat("1", 16) + "-00", "01-" + strings.Repeat("a", 32) + "-" + strings.Repeat("1", 16) + "-01-more"},
		[]string{
			"", "00-" + strings.Repeat("A", 32) + "-" + strings.Repeat("1", 16) + "-00", "ff-" + strings.Repeat("a", 32) + "-" + strings.Repeat("1", 16) + "-00",
			"00-" + strings.Repeat("0", 32) + "-" + strings.Repeat("1", 16) + "-00", "00-" + strings.Repeat("a", 32) + "-" + strings.Repeat("0", 16) + "-00",
			"00-" + strings.Repeat("a", 32) + "-" + strings.Repeat("1", 16) + "-01-more",
		}),
	ginkgo.Entry("of tracestate", metaTraceGrammars["tracestate"],
		[]string{"", "a=1", "1t@s=x y,, b=-", strings.Repeat("a=1,", 31) + "a=1"},
		[]string{"a", "a=", "A=1", "a=b=c", "a=é", strings.Repeat("a=1,", 32) + "a=1"}),
	ginkgo.Entry("of baggage", metaTraceGrammars["baggage"],
		[]string{"a=", "a = b=c ; p ; q=1, D=%20"},
		[]string{"a", "a=b c", `a="b"`, "a=1,", "a=1;", `{"a":1}`}),
	ginkgo.Entry("of lastModified", metaIsISO8601,
		[]string{"2025-01-12T15:00:58Z", "2025-01-12T15:00:58.123456+01:00", "2025-01-12T15:00:58", "2025-01-12", "20250112T150058-0500"},
		[]string{"", "yesterday", "1736694058", "2025-13-12T15:00:58Z", "2025-01-12 15:00:58"}),
)
