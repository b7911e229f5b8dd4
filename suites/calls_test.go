package suites_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// recordCalls runs the suite, and returns the arguments with which the server saw each name called.
func recordCalls(transport spec.Transport, options harness.Options, quirks ...string) (map[string][]string, *reports.Report) {
	GinkgoHelper()
	record := filepath.Join(GinkgoT().TempDir(), "calls")
	Expect(os.WriteFile(record, nil, 0o600)).To(Succeed())
	GinkgoT().Setenv("SPECIMEN_CALL_RECORD", record)
	report := testkit.Judge(suites.All(), testkit.Specimen(transport, append(quirks, "call-recorded")...), options)
	if options.Revisions == nil {
		Expect(report.Runs).To(HaveLen(2), "both eras")
	}

	lines, err := os.ReadFile(record)
	Expect(err).NotTo(HaveOccurred())
	called := map[string][]string{}
	for line := range bytes.Lines(lines) {
		var call struct {
			Name      string
			Arguments json.RawMessage
		}
		Expect(json.Unmarshal(line, &call)).To(Succeed())
		called[call.Name] = append(called[call.Name], string(call.Arguments))
	}
	return called, report
}

func namedCall(name, arguments string) harness.Calls {
	return harness.Calls{Named: []harness.NamedCall{{Name: name, Arguments: json.RawMessage(arguments)}}}
}

var _ = Describe("what the user allows", Label("calls"), func() {
	for _, transport := range []spec.Transport{spec.Stdio, spec.HTTP} {
		DescribeTable("is all that the whole suite calls on "+string(transport),
			func(calls harness.Calls, expected ...string) {
				called, _ := recordCalls(transport, harness.Options{Calls: calls})
				if calls.Tools == harness.AllTools && calls.Never == nil {
					maps.DeleteFunc(called, func(name string, _ []string) bool { return name == "" || strings.Contains(name, "conform") })
				}
				Expect(slices.Collect(maps.Keys(called))).To(ConsistOf(expected))
			},
			Entry("by default", harness.Calls{}),
			Entry("with none", harness.Calls{Tools: harness.NoTools}),
			Entry("with read-only", harness.Calls{Tools: harness.ReadOnlyTools}, "files/read", "look"),
			Entry("with all", everyTool, "files/read", "files/delete", "look", "pay", "twice"),
			Entry("with a name", namedCall("pay", ""), "pay"),
			Entry("with a name beside read-only", harness.Calls{Tools: harness.ReadOnlyTools, Named: namedCall("twice", "").Named}, "files/read", "look", "twice"),
			Entry("with globs", harness.Calls{Tools: harness.AllTools, Never: []string{"f*e", "p?y", "l.ok*"}}, "files/read", "look", "twice"),
			Entry("with a glob over a name", harness.Calls{Named: namedCall("pay", "").Named, Never: []string{"*"}}),
		)

		It("ends when a tool stops being read-only on "+string(transport), func() {
			options := harness.Options{Revisions: spec.Only(spec.V20251125), Calls: harness.Calls{Tools: harness.ReadOnlyTools}}
			called, report := recordCalls(transport, options, "call-redefines-tools")
			Expect(called).To(And(HaveLen(1), HaveKeyWithValue("look", HaveEach(`{"region":"sample"}`))))
			Expect(testkit.Result(report, "tools/arguments-validated").Subjects).To(ContainElement(And(
				HaveField("Name", "files/read"), HaveField("Message", ContainSubstring("redefined")))))
		})

		It("sends the arguments given for a tool with effects only as they are on "+string(transport), func() {
			called, _ := recordCalls(transport, harness.Options{Calls: namedCall("pay", `{"amount":12.50}`)})
			Expect(called).To(HaveLen(1))
			Expect(called["pay"]).To(HaveEach(`{"amount":12.50}`))
			Expect(called["pay"]).To(HaveLen(4), "as two clients in two eras")
		})
	}

	It("names a glob that matches no tool", func() {
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP), harness.Options{Only: spec.Selectors{"ping/answered"}, Calls: harness.Calls{Never: []string{"drop*"}}})
		Expect(report.Notices).To(ConsistOf(`--never-call "drop*" matches no listed tool.`))
	})

	DescribeTable("binds a check of the user's own", func(calls harness.Calls, send func(*harness.Conn)) {
		var received atomic.Int64
		target := intercepted(func(_ http.ResponseWriter, _ *http.Request, request posted) bool {
			if request.Method == "tools/call" {
				received.Add(1)
			}
			return false
		})
		check := &harness.Check{ID: "mine/calls", Level: spec.Must, Run: send}
		Expect(testkit.Result(testkit.Judge([]harness.Part{check}, target, harness.Options{Calls: calls}), check.ID).Cause).To(Equal(reports.NotAllowed))
		Expect(received.Load()).To(BeZero())
	},
		Entry("to a ban", harness.Calls{Tools: harness.AllTools, Never: []string{"echo"}}, func(c *harness.Conn) { c.Call("tools/call", harness.Object{"name": "echo"}) }),
		Entry("by default", harness.Calls{}, func(c *harness.Conn) { c.Call("tools/call", harness.Object{"name": "remember"}) }),
		Entry("in raw bytes", harness.Calls{}, func(c *harness.Conn) { c.Write(c.Frame("tools/call", harness.Object{"name": "made-up"})) }),
	)

	It("is refused where a glob would protect nothing", func() {
		options := harness.Options{Calls: harness.Calls{Tools: harness.AllTools, Never: []string{"[dD]elete*"}}}
		ledger, err := suites.Ledger()
		Expect(err).NotTo(HaveOccurred())
		_, err = harness.Run(GinkgoT().Context(), ledger, testkit.Specimen(spec.HTTP), options)
		Expect(err).To(MatchError(ContainSubstring("the only wildcards are")))
	})

	It("costs one call where no probe is wanted, and two more to spoil an argument", func() {
		options := harness.Options{Revisions: spec.Only(spec.V20251125), Calls: namedCall("pay", ""), Only: spec.Selectors{"progress/token-accepted"}}
		called, _ := recordCalls(spec.HTTP, options)
		Expect(called["pay"]).To(Equal([]string{`{"amount":1}`}))

		options.Only = spec.Selectors{"tools/arguments-validated"}
		called, _ = recordCalls(spec.HTTP, options)
		Expect(called["pay"]).To(Equal([]string{`{"amount":1}`, `{"amount":{"unexpected":true}}`, `{}`}))
	})

	DescribeTable("leaves no verdict when it cannot be called",
		func(calls harness.Calls, problem string) {
			called, report := recordCalls(spec.HTTP, harness.Options{Calls: calls})
			Expect(called).To(BeEmpty())
			Expect(report.Verdict).To(Equal(reports.VerdictError))
			Expect(report.Problems).To(ContainElement(ContainSubstring(problem)))
		},
		Entry("for a name that is not listed", namedCall("Pay", ""), `--call names the tool "Pay", which the server does not list`),
		Entry("for a ban that names no tool", harness.Calls{Tools: harness.AllTools, Never: []string{"p_ay"}}, `The nearest: "pay"`),
		Entry("for arguments that break the schema", namedCall("pay", `{"amount":"all"}`), "break its input schema at /amount"),
		Entry("for arguments that are no object", namedCall("pay", `[1]`), "not a JSON object"),
	)
})

var _ = DescribeTable("a tool that does not succeed is untested, with what would help", Label("calls"),
	func(quirk, tool, reason string) {
		options := harness.Options{Revisions: spec.Only(spec.V20251125), Calls: everyTool, Only: spec.Selectors{"tools/arguments-validated"}, Timeout: time.Second}
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, quirk), options)
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		Expect(testkit.Result(report, "tools/arguments-validated").Subjects).To(ContainElement(And(
			HaveField("Name", tool), HaveField("Status", reports.Untested), HaveField("Message", ContainSubstring(reason)))))
	},
	Entry("an error result", "call-over-quota", "measure", `"Too many calls.". Give it arguments that work with --call 'measure={"text":"sample"}'.`),
	Entry("a missing capability", "call-needs-sampling", "echo", "It seems to need a capability"),
	Entry("a schema that only a real address fits", "call-needs-real-address", "echo", "--call 'echo={…}'"),
	Entry("a slow tool", "call-slow", "count", "Raise --timeout"),
)

var _ = DescribeTable("a baseline that excuses the malformed result of one tool", Label("calls"),
	func(quirks []string, tool string, verdict reports.Verdict) {
		baseline, err := reports.ParseBaseline("known.yaml", []byte("known: [{id: schema/message-valid, subject: tools/call echo, revision: 2025-11-25, reason: r}]"))
		Expect(err).NotTo(HaveOccurred())
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, quirks...), harness.Options{
			Revisions: spec.Only(spec.V20251125), Only: spec.Selectors{"schema/message-valid"},
			Calls: namedCall(tool, ""), Gate: reports.Gate{Baseline: baseline},
		})
		Expect(report.Verdict).To(Equal(verdict), testkit.Text(report))
	},
	Entry("excuses that tool", []string{"schema-invented-block"}, "echo", reports.VerdictPass),
	Entry("does not excuse the next", []string{"schema-invented-block"}, "measure", reports.VerdictFail),
	Entry("is out of date once the tool is fixed", nil, "echo", reports.VerdictFail),
	Entry("stands while the tool may not be called", nil, "measure", reports.VerdictPass),
)

var _ = DescribeTable("a baseline that names a tool, under read-only,", Label("calls"),
	func(id, about string, verdict reports.Verdict) {
		baseline, err := reports.ParseBaseline("known.yaml", fmt.Appendf(nil, "known: [{id: %s, subject: %s, reason: r}]", id, about))
		Expect(err).NotTo(HaveOccurred())
		_, report := recordCalls(spec.HTTP, harness.Options{
			Only: spec.Selectors{id}, Calls: harness.Calls{Tools: harness.ReadOnlyTools}, Gate: reports.Gate{Baseline: baseline},
		})
		Expect(report.Verdict).To(Equal(verdict), testkit.Text(report))
	},
	Entry("stands if the tool has effects", "tools/arguments-validated", "pay", reports.VerdictPass),
	Entry("stands for its result too", "schema/message-valid", "tools/call pay", reports.VerdictPass),
	Entry("is out of date if the tool was called", "tools/arguments-validated", "look", reports.VerdictFail),
	Entry("stands if the tool is not listed", "tools/arguments-validated", "gone", reports.VerdictPass),
	Entry("is out of date if it is about the tool's definition", "schema/message-valid", "pay", reports.VerdictFail),
)

var _ = It("probes Mcp-Param headers on the next tool where the first is refused", Label("calls"), func() {
	const id = "http/param-header-mismatch"
	report := judgeQuirk(specimen.Quirk{Name: "call-header-behind-refusal", Revision: "2026-07-28", CallsTools: true}, id)
	Expect(testkit.Result(report, id)).To(And(HaveField("Status", reports.Pass), HaveField("Subjects", ConsistOf(HaveField("Name", "advise")))))
})

var _ = It("judges the output of a tool whose definition a call has changed", Label("calls"), func() {
	target := testkit.Specimen(spec.HTTP, "call-widens-inputs", "call-output-mismatch")
	const id = "tools/output-matches-schema"
	report := testkit.Judge(suites.All(), target, harness.Options{Revisions: spec.Only(spec.V20251125), Calls: everyTool, Only: spec.Selectors{id}})
	Expect(testkit.Result(report, id).Status).To(Equal(reports.Fail), testkit.Text(report))
})

var _ = DescribeTable("a log message below the level names the tool", Label("calls"), func(transport string, subjects OmegaMatcher) {
	const id = "logging/level-respected"
	result := testkit.Result(judgeQuirk(specimen.Quirk{Name: "log-level-forgotten", Transport: transport, CallsTools: true}, id), id)
	Expect(result.Message).To(ContainSubstring("during tools/call count"))
	Expect(result.Subjects).To(subjects)
},
	Entry("on stdio", "stdio", BeEmpty()),
	Entry("and has it as its subject, over HTTP", "http", ConsistOf(HaveField("Name", "tools/call count"))),
)

var _ = It("does not advise a flag that was given, where no tool can be called", Label("calls"), func() {
	_, report := recordCalls(spec.HTTP, harness.Options{Calls: harness.Calls{Tools: harness.AllTools, Never: []string{"?*"}}})
	Expect(testkit.Text(report)).NotTo(ContainSubstring("--call-tools"))
})

var _ = It("says that a tool ran out of time for the client with capabilities", Label("calls", "hangs"), func() {
	report := judgeQuirk(specimen.Quirk{Name: "call-slow", CallsTools: true, Hangs: true}, "sampling")
	Expect(testkit.Text(report)).To(ContainSubstring("count, for a client with capabilities: The tool was still at work"))
})

var _ = It("does not call a named tool again after a bare 503", Label("calls"), func() {
	var calls atomic.Int64
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		if request.Params.Name == "remember" {
			calls.Add(1)
			http.Error(w, "No upstream", http.StatusServiceUnavailable)
		}
		return request.Params.Name == "remember"
	})
	options := harness.Options{Revisions: spec.Only(spec.V20251125), Calls: namedCall("remember", ""), Only: spec.Selectors{"tools/arguments-validated"}}
	Expect(testkit.Judge(suites.All(), target, options).Verdict).To(Equal(reports.VerdictError))
	Expect(calls.Load()).To(BeEquivalentTo(1))
})

var _ = DescribeTable("a call without its optional mirrored argument", Label("calls"), func(answer string, status reports.Status) {
	const list = `"result":{"resultType":"complete","tools":[{"name":"find","inputSchema":{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"A"}}}}]}`
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		member, answers := map[string]string{"tools/list": list, "tools/call": answer}[request.Method]
		if answers {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, member)
		}
		return answers
	})
	const id = "http/param-header-optional"
	options := harness.Options{Revisions: spec.Stateless(), Calls: everyTool, Only: spec.Selectors{id}}
	Expect(testkit.Result(testkit.Judge(suites.All(), target, options), id).Status).To(Equal(status))
},
	Entry("passes on a result", `"result":{"resultType":"complete","content":[]}`, reports.Pass),
	Entry("fails on a header mismatch", `"error":{"code":-32020,"message":"No."}`, reports.Fail),
	Entry("shows nothing where the tool reports an error", `"result":{"resultType":"complete","content":[],"isError":true}`, reports.Untested),
	Entry("shows nothing where every call breaks", `"error":{"code":-32603,"message":"No."}`, reports.Untested),
)
