package baresdk_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/baresdk"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func TestBareSDK(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "baresdk")
}

// judged is a report in which each requirement failed with its message, or passed for "".
func judged(messages ...string) *reports.Report {
	run := reports.Run{Revision: spec.V20251125, Transport: spec.Stdio, Server: reports.Server{Revisions: spec.Handshake()}}
	for i, message := range messages {
		result := reports.Result{ID: "a/" + string(rune('a'+i)), Level: spec.Must, Status: reports.Fail, Message: message}
		if message == "" {
			result.Status = reports.Pass
		}
		run.Results = append(run.Results, result)
	}
	return &reports.Report{Runs: []reports.Run{run}}
}

func tableOf(bare map[string]*reports.Report) *baresdk.Table {
	table := &baresdk.Table{Servers: map[string]baresdk.Server{}}
	for name, report := range bare {
		table.Servers[name] = baresdk.Observed(name, report, map[string]string{"a/a": "cure of " + name})
	}
	return table
}

func sdksOf(table *baresdk.Table, report *reports.Report) (names []string) {
	table.Annotate(report)
	for _, result := range report.Results() {
		var joined string
		for _, sdk := range result.AlsoIn {
			joined += sdk.Name
		}
		names = append(names, joined)
	}
	return names
}

var _ = DescribeTable("a failure is that of a bare server",
	func(bare, other string, isSame bool) {
		Expect(sdksOf(tableOf(map[string]*reports.Report{"X": judged(bare)}), judged(other))[0]).To(Equal(map[bool]string{true: "X"}[isSame]))
	},
	Entry("whatever the tool", `The tool "add" is marked.`, `The tool "find \"x\"" is marked.`, true),
	Entry("whatever the method", "Before initialize, tools/list was served.", "Before initialize, prompts/list was served.", true),
	Entry("whatever the error's text", `It got error -32603 ("a"), not more.`, `It got error -32603 ("[\n \"b\", \"c…), not more.`, true),
	Entry("whatever the result", `It got the result {"a":1}.`, `It got the result {"b":"c…`, true),
	Entry("not with another code", `It got error -32603 ("a").`, `It got error -32000 ("a").`, false),
	Entry("not with another status", "It got HTTP 400.", "It got HTTP 500.", false),
	Entry("not with another dialect", `It declares "http://json-schema.org/draft-07/schema#".`, `It declares "http://json-schema.org/draft-04/schema#".`, false),
)

var _ = Describe("the SDK that is named", func() {
	table := tableOf(map[string]*reports.Report{"X": judged("A.", "B.", "C.", ""), "Y": judged("A.", "", "", "D.")})

	It("is the one that the server is most like, with its cure", func() {
		report := judged("A.", "B.", "", "Other.")
		Expect(sdksOf(table, report)).To(Equal([]string{"X", "X", "", ""}))
		Expect(report.Runs[0].Results[0].AlsoIn[0].Cure).To(Equal("cure of X"))
	})

	It("is each that fits, where too little was judged to tell", func() {
		Expect(sdksOf(table, judged("A."))).To(Equal([]string{"XY"}))
	})

	It("is none for a server that lacks most of what each has", func() {
		Expect(sdksOf(table, judged("", "B.", "", ""))).To(HaveEach(BeEmpty()))
	})

	It("is none where one subject fails in a way of its own", func() {
		report := judged("A.", "B.", "C.")
		report.Runs[0].Results[0].Subjects = []reports.Subject{{Name: "x", Status: reports.Fail, Message: "A."}, {Name: "y", Status: reports.Fail, Message: "Mine."}}
		Expect(sdksOf(table, report)).To(Equal([]string{"", "X", "X"}))
	})
})

var _ = It("joins the bare servers of an SDK, and gives a cure only on its own transport", func() {
	over := func(transport spec.Transport, report *reports.Report) *reports.Report {
		report.Runs[0].Transport = transport
		return report
	}
	table := &baresdk.Table{Servers: map[string]baresdk.Server{
		"plain":    baresdk.Observed("X", over(spec.HTTP, judged("A.", "B.")), map[string]string{"a/a": "cure"}),
		"extended": baresdk.Observed("X", over(spec.HTTP, judged("", "", "C.")), nil),
	}}
	for transport, cure := range map[spec.Transport]string{spec.HTTP: "cure", spec.SSE: ""} {
		report := over(transport, judged("A.", "B.", "C."))
		Expect(sdksOf(table, report)).To(HaveEach("X"))
		Expect(report.Runs[0].Results[0].AlsoIn[0].Cure).To(Equal(cure))
	}
})

var _ = It("never takes a crash for the SDK's", func() {
	crashed := func() *reports.Report {
		report := judged("A.", "It crashed.")
		report.Runs[0].Results[1].ID = "tools/no-crash"
		return report
	}
	Expect(sdksOf(tableOf(map[string]*reports.Report{"X": crashed()}), crashed())).To(Equal([]string{"X", ""}))
})

var _ = It("has a built-in table whose requirements all exist", func() {
	ledger, err := suites.Ledger()
	Expect(err).NotTo(HaveOccurred())
	table := baresdk.BuiltIn()
	Expect(table.Servers).NotTo(BeEmpty())
	Expect(ledger.IDs()).To(ContainElements(table.NeedFeature))
	for _, server := range table.Servers {
		for _, finding := range server.Findings {
			Expect(ledger.IDs()).To(ContainElement(finding.ID))
		}
	}
})
