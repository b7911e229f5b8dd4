//go:build field

package field_test

import (
	"maps"
	"os"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

const (
	toolCrash   = "tools/no-crash"
	wrongOutput = "tools/output-matches-schema"
)

// authorsFindings are the notes that point at an author's own code.
var authorsFindings = []string{toolCrash, "resources/no-crash", "prompts/no-crash", "tools/calls-kept-apart", "tools/links-can-be-read", "resources/json-parses", "compat/output-formats-hold"}

// plantedServer has a dozen tools whose ids chain. BUG in its environment turns on one bug.
type plantedServer struct {
	name   string
	launch func() launch
	// needsOlderThings lists the tools that cannot succeed on what a run makes.
	needsOlderThings []string
	// proofs are bugs whose findings show that the SDK's wording is read. The others, and a server without proofs, run only where MCP_FIELD_ALL_BUGS is set.
	proofs map[string]string
	others []string
}

var plantedServers = []plantedServer{{
	name: "the tracker on the TypeScript SDK", launch: func() launch { return launch{args: []string{"node", "testdata/node/tracker.mjs"}} },
	proofs: map[string]string{"fractional-points": wrongOutput, "percent-query": toolCrash},
	others: []string{"no-match-unstructured", "blocker-recursion", "purge-dots", "repeated-id-progress", "empty-notify-hang", "reopen-unassigned", "long-body-link", "unlabelled-notes"},
}, {
	name: "the calendar on fastmcp", needsOlderThings: []string{"book_room"},
	launch: onFastMCP("calendar_server.py"),
	proofs: map[string]string{"no-slots-none": wrongOutput, "guest-sort": toolCrash},
	others: []string{"reversed-range-assert", "ical-latin1", "resize-without-start", "duplicate-name-exits", "wall-clock-times", "confirm-without-capability"},
}, {
	name: "the shop on go-sdk", launch: func() launch { return launch{args: []string{testkit.Build("test/field/testdata/shop")}} },
	proofs: map[string]string{"split-line-oversell": wrongOutput, "null-items": toolCrash},
	others: []string{"reprice-free-product", "refund-deadlock", "blank-query", "numeric-token", "overlapping-reports", "audit-on-stdout", "empty-details-message"},
}, {
	name: "the recipe box on the TypeScript SDK", launch: func() launch { return launch{args: []string{"node", "testdata/node/recipes.mjs"}} },
	others: []string{
		"dangling_recipe", "unawaited_activity", "undeclared_field", "regex_query", "scale_nan",
		"btoa_unicode", "empty_unstructured", "console_log", "move_to_self", "prompt_optional",
	},
}, {
	name: "the CRM on fastmcp", launch: onFastMCP("crm_server.py"),
	others: []string{
		"single_name", "null_account", "parent_cycle", "debug_print", "sort_none",
		"delete_while_iterating", "naive_datetime", "lock_leak", "win_rate_zero", "resource_datetime",
	},
}, {
	name: "the timesheet on go-sdk", launch: func() launch { return launch{args: []string{testkit.Build("test/field/testdata/timesheet")}} },
	others: []string{
		"void_deadlock", "link_by_number", "null_list", "budget_nan", "nil_labels",
		"printf_warning", "offset_past_end", "zero_minutes", "orphan_invoice", "system_role",
	},
}}

func onFastMCP(file string) func() launch {
	return func() launch {
		l := python()
		l.args[1], l.env = "testdata/python/"+file, append(l.env, "FASTMCP_LOG_ENABLED=false")
		return l
	}
}

// explore returns the report, and the ids of the failed musts and of the findings in the author's code.
func (s plantedServer) explore(bug string, only ...string) (*reports.Report, []string) {
	l := s.launch()
	l.env = append(l.env, "BUG="+bug)
	report := testkit.Judge(suites.All(), l.onStdio(), harness.Options{Revisions: spec.Only(spec.V20251125), Calls: everyTool, Only: only})
	notes := slices.DeleteFunc(testkit.IDs(report, reports.Fail, spec.Advice), func(id string) bool { return !slices.Contains(authorsFindings, id) })
	return report, append(testkit.IDs(report, reports.Fail, spec.Must), notes...)
}

var _ = Describe("exploring", Label("planted"), func() {
	allBugs := os.Getenv("MCP_FIELD_ALL_BUGS") != ""
	for _, s := range plantedServers {
		if s.proofs == nil && !allBugs {
			continue
		}
		It("finds nothing in "+s.name+", and gets its tools to succeed", func() {
			report, findings := s.explore("")
			Expect(findings).To(BeEmpty(), testkit.Text(report))
			Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
			Expect(len(report.Runs[0].Tools)).To(BeNumerically(">=", 12))
			for _, tool := range report.Runs[0].Tools {
				if !slices.Contains(s.needsOlderThings, tool.Name) {
					Expect(tool.Succeeded).NotTo(BeZero(), "%s: %s", tool.Name, tool.Reason)
				}
			}
		})
		for _, bug := range slices.Sorted(maps.Keys(s.proofs)) {
			It("finds "+bug+" in "+s.name, func() {
				report, findings := s.explore(bug, s.proofs[bug])
				Expect(findings).To(ConsistOf(s.proofs[bug]), testkit.Text(report))
			})
		}
		for _, bug := range s.others {
			if allBugs {
				It("finds "+bug+" in "+s.name, func() {
					report, findings := s.explore(bug)
					Expect(findings).NotTo(BeEmpty(), testkit.Text(report))
				})
			}
		}
	}
})

var _ = DescribeTable("exploring a published server", Label("planted"), func(start func() harness.Target, calls harness.Calls, succeeding int) {
	only := append([]string{wrongOutput, "schema/message-valid", "jsonrpc/request-answered"}, authorsFindings...)
	report := testkit.Judge(suites.All(), start(), harness.Options{Revisions: spec.Only(spec.V20251125), Calls: calls, Only: only})
	keep("explored "+CurrentSpecReport().LeafNodeText, report)
	Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(BeEmpty(), testkit.Text(report))
	succeeded := slices.DeleteFunc(slices.Clone(report.Runs[0].Tools), func(tool reports.Tool) bool { return tool.Succeeded == 0 })
	Expect(len(succeeded)).To(BeNumerically(">=", succeeding), testkit.Text(report))
},
	Entry("server-memory", memory, everyTool, 9),
	Entry("server-filesystem", filesystem, everyTool, 12),
	Entry("server-everything", launch{args: reference("everything", "stdio")}.onStdio, quickLocalTools, 12),
)
