package suites_test

import (
	"bytes"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

var _ = Describe("the extensions", Label("extensions"), func() {
	It("open no connection to a server without them, and are skipped", func() {
		var trace bytes.Buffer
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, "app-older-convention"), harness.Options{Trace: &trace})
		Expect(trace.String()).To(And(ContainSubstring(`"a lawful connection"`), Not(MatchRegexp(`"views".*"kind":"sent"`))))
		for _, result := range report.Results() {
			if (spec.Selectors{"apps", "skills", "tasks-ext"}).Match(result.ID) {
				Expect(result.Status).To(Equal(reports.Skip), result.ID)
			}
		}
	})

	It("find an app that only a host is shown, in a whole run", func() {
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, "app-view-missing"), harness.Options{})
		for _, run := range report.Runs {
			Expect(run.Results).To(ContainElement(And(HaveField("ID", "apps/view-can-be-read"), HaveField("Status", reports.Fail))), string(run.Revision))
		}
	})

	It("take a ban of a tool that only a host is shown", func() {
		options := harness.Options{Revisions: spec.Only(spec.V20251125), Only: spec.Selectors{"apps/result-has-content"}, Calls: harness.Calls{Tools: harness.AllTools, Never: []string{"tick"}}}
		Expect(testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, "apps"), options).Verdict).To(Equal(reports.VerdictPass))
	})

	It("name one that is declared only where it is not specified", func() {
		options := harness.Options{Revisions: spec.Only(spec.V20251125), Only: spec.Selectors{"lifecycle/initialized-accepted"}}
		Expect(testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, "skills"), options).Notices).To(ConsistOf(
			"The extension io.modelcontextprotocol/skills was not judged: it is specified only for 2026-07-28."))
	})

	DescribeTable("pass what they have seen through", func(quirk, id string) {
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, quirk), harness.Options{Only: spec.Selectors{id}, Calls: everyTool})
		Expect(testkit.IDs(report, reports.Pass, spec.Advice)).To(ContainElement(id), testkit.Text(report))
	},
		Entry("the keys of a task that ends", "tasks-extension", "tasks-ext/input-keys-unique"),
		Entry("a call that is served at 2025-11-25", "tasks-extension", "tasks-ext/not-in-handshake"),
		Entry("a call that ignores the parameter task", "tasks-extension", "tasks-ext/legacy-opt-in-ignored"),
		Entry("a key with the extension's prefix", "skills", "skills/meta-prefix"),
		Entry("a directory", "skills", "skills/directory-lists-children"),
		Entry("a fallback", "apps", "apps/text-fallback"),
	)

	It("keep the result of a task out of the report", func() {
		options := harness.Options{Revisions: spec.Stateless(), Only: spec.Selectors{"tasks-ext/end-is-final"}, Calls: everyTool}
		var stored strings.Builder
		Expect(testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, "ext-task-cancels-ended"), options).Write(&stored, reports.JSON, reports.Style{})).To(Succeed())
		Expect(stored.String()).To(And(ContainSubstring("structuredContent"), Not(MatchRegexp(`cups\\+":1`))))
	})
})
