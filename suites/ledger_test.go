package suites_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

var ledger = sync.OnceValue(func() *harness.Ledger {
	l, err := suites.Ledger()
	if err != nil {
		panic(err)
	}
	return l
})

// catalog also has the requirements for clients, whose faults are in test/traces.
var catalog = sync.OnceValue(func() *harness.Ledger {
	l, err := suites.Catalog()
	if err != nil {
		panic(err)
	}
	return l
})

func checkedIDs() []string {
	var ids []string
	for _, revision := range spec.Revisions() {
		for _, requirement := range ledger().Requirements(revision) {
			if requirement.Checked && !slices.Contains(ids, requirement.ID) {
				ids = append(ids, requirement.ID)
			}
		}
	}
	return ids
}

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w\- ]`)
)

// anchors lists the anchors of a page, as its site derives them from the headings.
func anchors(page []byte) []string {
	all := []string{""}
	for _, match := range heading.FindAllSubmatch(page, -1) {
		title := strings.ToLower(strings.TrimSpace(string(match[1])))
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-")
		all = append(all, anchor, strings.TrimPrefix(anchor, "_"), strings.NewReplacer(":", "%3A", "/", "%2F").Replace(title))
	}
	return all
}

var _ = Describe("the ledger", Label("ledger"), func() {
	It("describes every requirement in full", func() {
		var incomplete []string
		for _, revision := range spec.Revisions() {
			for _, r := range catalog().Requirements(revision) {
				Expect(r.ID).To(MatchRegexp(`^[a-z-]+/[a-z0-9]+(-[a-z0-9]+)*$`))
				if r.Rule == "" || r.Spec == "" || (r.Checked && slices.Contains([]string{r.Sends, r.Passes, r.Fix}, "")) {
					incomplete = append(incomplete, r.ID+" at "+string(revision))
				}
			}
		}
		Expect(incomplete).To(BeEmpty(), "each needs a rule, a section that the revision has and, if checked, what is sent, what passes and a fix")
	})

	It("links only to pages and anchors that the specification has", func() {
		root := filepath.Join(os.Getenv("MCP_SPEC_DIR"), "docs", "specification")
		if _, err := os.Stat(root); err != nil {
			Skip("MCP_SPEC_DIR does not hold the text of the specification")
		}
		var broken []string
		pages := map[string][]string{}
		for _, revision := range spec.Revisions() {
			for _, r := range catalog().Requirements(revision) {
				for _, section := range r.Sections {
					if strings.HasPrefix(string(section), "https://") {
						continue
					}
					page, anchor, _ := strings.Cut(string(section), "#")
					path := filepath.Join(root, string(revision), page+".mdx")
					if text, err := os.ReadFile(path); err == nil && pages[path] == nil {
						pages[path] = anchors(text)
					}
					if !slices.Contains(pages[path], anchor) {
						broken = append(broken, r.ID+": "+section.URL(revision))
					}
				}
			}
		}
		Expect(broken).To(BeEmpty())
	})

	It("has every requirement that a quirk names, and no two quirks share a name", func() {
		ids, names := ledger().IDs(), map[string]bool{}
		for _, quirk := range faults.All() {
			Expect(names).NotTo(HaveKey(quirk.Name))
			names[quirk.Name] = true
			Expect(quirk.Summary).NotTo(BeEmpty(), quirk.Name)
			Expect(without(append([]string{quirk.Breaks}, quirk.Also...), append(ids, ""))).To(BeEmpty(), quirk.Name)
		}
	})
})
