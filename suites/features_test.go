package suites_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// sampleRun judges a specimen, and returns the URIs that were read and the prompts that were got.
func sampleRun(options harness.Options, quirks ...string) (*reports.Report, []string) {
	GinkgoHelper()
	var mu sync.Mutex
	var tried []string
	target := intercepted(func(_ http.ResponseWriter, _ *http.Request, request posted) bool {
		mu.Lock()
		defer mu.Unlock()
		if request.Method == "resources/read" || request.Method == "prompts/get" {
			tried = append(tried, request.Params.URI+request.Params.Name)
		}
		return false
	}, quirks...)
	options.Revisions = spec.Only(spec.V20251125)
	report := testkit.Judge(suites.All(), target, options)
	mu.Lock()
	defer mu.Unlock()
	return report, tried
}

// listedAmong leaves out repeats, and what was made up from the template.
func listedAmong(tried []string) []string {
	return slices.Compact(slices.DeleteFunc(tried, func(item string) bool { return strings.HasPrefix(item, specimen.DayPrefix) }))
}

var _ = Describe("the sample of listed items", Label("resources", "prompts"), func() {
	sampled := []string{"resources/listed-can-be-read", "prompts/listed-can-be-got"}

	It("is bounded, and does not depend on the paging", func() {
		for _, quirks := range [][]string{nil, {"pages-of-one"}} {
			_, tried := sampleRun(harness.Options{Sample: 1, Only: sampled}, quirks...)
			Expect(listedAmong(tried)).To(ConsistOf("urn:example:specimen:motto", "gallery"))
		}
	})

	It("has each media type before it has a second of one", func() {
		_, tried := sampleRun(harness.Options{Sample: 3, Only: sampled[:1]}, "resources-mostly-text")
		Expect(listedAmong(tried)).To(ConsistOf("urn:example:specimen:motto", "note://swatch", HavePrefix("note://")))
	})

	It("takes in what the baseline names", func() {
		baseline, err := reports.ParseBaseline("known.yaml", []byte(`known:
  - {id: resources/listed-can-be-read, subject: "note://welcome", reason: r}
  - {id: schema/message-valid, subject: "resources/read note://swatch", reason: r}
  - {id: resources/listed-can-be-read, subject: "note://unlisted", reason: r}`))
		Expect(err).NotTo(HaveOccurred())
		_, tried := sampleRun(harness.Options{Sample: 1, Only: sampled[:1], Gate: reports.Gate{Baseline: baseline}})
		Expect(listedAmong(tried)).To(ConsistOf("note://swatch", "note://welcome", "urn:example:specimen:motto"))
	})

	It("can be none, and the report then names the flag", func() {
		report, tried := sampleRun(harness.Options{Sample: -1})
		Expect(tried).To(HaveEach(ContainSubstring("conform")), "only what does not exist is asked for")
		for _, id := range append(sampled, "completion/listed-can-be-completed", "prompts/missing-argument-error") {
			Expect(testkit.Result(report, id)).To(And(HaveField("Status", reports.Untested), HaveField("Message", ContainSubstring("--sample"))))
		}
	})

	It("falls back on the server's suggestions, and leaves web addresses alone", func() {
		report, tried := sampleRun(harness.Options{Only: []string{"resources/template-mime-type", sampled[0]}}, "resource-template-picky", "resource-on-the-web")
		Expect(tried).To(And(ContainElement("diary://days/monday"), Not(ContainElement(HavePrefix("https:")))))
		Expect(testkit.Result(report, "resources/template-mime-type").Status).To(Equal(reports.Pass))
	})
})

var _ = DescribeTable("what cannot be judged is no pass", Label("tools", "resources"), func(quirk specimen.Quirk, id string) {
	Expect(testkit.Result(judgeQuirk(quirk, id), id).Status).To(Equal(reports.Untested))
},
	Entry(nil, specimen.Quirk{Name: "resource-wants-input", Revision: "2026-07-28"}, "resources/listed-can-be-read"),
	Entry(nil, specimen.Quirk{Name: "resource-template-takes-all", Revision: "2026-07-28"}, "resources/missing-resource-error"),
	Entry(nil, specimen.Quirk{Name: "resource-missing-as-text"}, "resources/uri-validated"),
	Entry(nil, specimen.Quirk{Name: "resource-read-unserved"}, "resources/uri-validated"),
	Entry(nil, specimen.Quirk{Name: "tool-schema-past-limits"}, "tools/input-schema-valid"),
)

var _ = It("gives one note for a kind, which names the client and lists the tools", Label("compat"), func() {
	target := testkit.Specimen(spec.HTTP, "tool-name-dotted", "tool-name-longest")
	const id = "compat/tool-name-characters"
	result := testkit.Result(testkit.Judge(suites.All(), target, harness.Options{Revisions: spec.Only(spec.V20251125), Only: []string{id}}), id)
	Expect(result.Message).To(ContainSubstring("Claude Desktop"))
	Expect(result.Fix).To(ContainSubstring("https://github.com/"))
	Expect(result.Subjects).To(ConsistOf(HaveField("Name", "notes.find"), HaveField("Name", "admin.notes.list")))
})
