package catalog_test

import (
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/cli/catalog"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func TestCatalog(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "catalog")
}

func entries(filter catalog.Filter) []catalog.Entry {
	ledger, err := suites.Catalog()
	Expect(err).NotTo(HaveOccurred())
	return catalog.Select(ledger, filter)
}

var _ = Describe("the catalog", func() {
	It("gives a requirement's level and link in the chosen revision", func() {
		utf8In := func(revision spec.Revision) catalog.Entry {
			return entries(catalog.Filter{Revisions: spec.Only(revision), Selectors: spec.Selectors{"jsonrpc/utf8"}})[0]
		}
		Expect(utf8In(spec.V20241105).Level).To(Equal(spec.Advice))
		Expect(utf8In(spec.V20260728).Level).To(Equal(spec.Must))
		Expect(utf8In(spec.V20260728).Spec).To(HaveSuffix("/2026-07-28/basic/transports/index#messages"))
	})

	It("leaves out what binds only another transport", func() {
		Expect(entries(catalog.Filter{Transports: []spec.Transport{spec.HTTP}, Selectors: spec.Selectors{"stdio"}})).To(BeEmpty())
		Expect(entries(catalog.Filter{Transports: []spec.Transport{spec.Stdio}, Selectors: spec.Selectors{"stdio"}})).NotTo(BeEmpty())
	})

	It("names the extension of a requirement, and links to its document", func() {
		entry := entries(catalog.Filter{Selectors: spec.Selectors{"skills/digest-matches"}})[0]
		Expect(catalog.Explain(entry, spec.V20260728)).To(And(MatchRegexp(`extension +io.modelcontextprotocol/skills`), ContainSubstring("/ext-skills/")))
		for _, entry := range entries(catalog.Filter{}) {
			if entry.Extension != "" {
				Expect(display.Link(entry.Spec)).NotTo(BeEmpty(), "reports and the matrix would not link %s", entry.ID)
			}
		}
	})

	It("matches docs/requirements.md", func() {
		page, err := os.ReadFile("../../../docs/requirements.md")
		Expect(err).NotTo(HaveOccurred())
		Expect(string(page)).To(Equal(catalog.Markdown(entries(catalog.Filter{}))),
			"run: go run ./cmd/mcp-conform list --format markdown > docs/requirements.md")
	})
})
