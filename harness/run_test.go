package harness_test

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// answersTo is a watcher that fails on each answer to a method.
func answersTo(method string) *harness.Check {
	return &harness.Check{ID: "test/watcher", Level: spec.Must, Watch: func(w *harness.Watch) func(*transcript.Event) {
		return func(e *transcript.Event) {
			if e.IsAnswer() && e.Method() == method {
				w.Fail(e, "It came.")
			}
		}
	}}
}

var _ = Describe("a run", func() {
	It("gives no pass, and no verdict, where nothing was examined", func() {
		report := judgeHandshake(harness.Options{}, must("test/idle", func(*harness.Conn) {}))
		Expect(testkit.Result(report, "test/idle")).To(And(HaveField("Status", reports.Untested), HaveField("Cause", reports.NotSeen)))
		Expect(report.Verdict).To(Equal(reports.VerdictError))
	})

	DescribeTable("takes the blame for a broken check",
		func(run func(*harness.Conn)) {
			report := judgeHandshake(harness.Options{}, alive, must("test/broken", run))
			Expect(testkit.Result(report, "test/broken").Status).To(Equal(reports.Error))
			Expect(report.Verdict).To(Equal(reports.VerdictError))
		},
		Entry("that panics", func(*harness.Conn) { panic("oops") }),
		Entry("that misuses a matcher", func(c *harness.Conn) { c.Expect(7).To(HaveLen(1)) }),
		Entry("that judges a check which it does not list", func(c *harness.Conn) { c.For(alive).Pass() }),
	)

	It("leaves untested what a failure blocks, and names the blocker", func() {
		detail := &harness.Check{ID: "test/detail", Level: spec.Must}
		refused := must("test/refused", func(c *harness.Conn) { c.Expect(c.Call("test/nothing", nil)).To(harness.BeAResult()) })
		refused.Judges = []*harness.Check{detail}
		dependent := must("test/dependent", func(c *harness.Conn) {
			c.Given(c.Call("test/nothing", nil)).To(harness.BeAResult())
			c.Pass()
		})
		report := judgeHandshake(harness.Options{}, refused, dependent)
		Expect(testkit.Result(report, "test/refused").Message).To(Equal(`Expected a result for test/nothing, but got HTTP 200 with error -32601 ("Method not found").`))
		for _, id := range []string{"test/detail", "test/dependent"} {
			Expect(testkit.Result(report, id)).To(And(HaveField("Status", reports.Untested), HaveField("BlockedBy", "test/refused")))
		}
	})

	It("counts repeats under one result, and marks the offending value", func() {
		report := judgeHandshake(harness.Options{}, must("test/repeats", func(c *harness.Conn) {
			name := c.Server().FirstReply.Result().Get("serverInfo", "name")
			for _, subject := range []string{"a", "b", "a"} {
				c.About(subject).Fail(name, "%s is wrong.", name.Path())
			}
			c.Pass()
		}))
		result := testkit.Result(report, "test/repeats")
		Expect(result).To(And(HaveField("Examined", 4), HaveField("Failures", 3), HaveField("Message", "result.serverInfo.name is wrong.")))
		Expect(result.Subjects).To(HaveExactElements(HaveField("Name", "a"), HaveField("Name", "b")))
		shown := result.Evidence[1]
		Expect(shown.Text[shown.Mark.Start:shown.Mark.End]).To(Equal(`"specimen"`))
	})

	It("counts every failure, where there are more than it has room to name", func() {
		report := judgeHandshake(harness.Options{}, must("test/many", func(c *harness.Conn) {
			for i := range 25_000 {
				c.About(strconv.Itoa(i)).Fail(nil, "%900s", "It is wrong.")
			}
		}))
		result := testkit.Result(report, "test/many")
		Expect(result.Failures).To(Equal(25_000))
		Expect(len(result.Subjects)).To(And(BeNumerically(">", 10_000), BeNumerically("<", 25_000)))
		Expect(result.Subjects[len(result.Subjects)-1].Name).To(Equal("(others)"))
	})

	It("tries a failure that rests on a timeout again, and reports only that try", func() {
		var tries atomic.Int32
		report := judgeHandshake(harness.Options{}, must("test/flaky", func(c *harness.Conn) {
			if tries.Add(1) == 1 {
				never := c.Await(nil, harness.UpTo(time.Millisecond))
				c.Fail(never, "Nothing came.")
			} else {
				c.Pass()
			}
		}))
		Expect(tries.Load()).To(BeEquivalentTo(2))
		Expect(testkit.Result(report, "test/flaky")).To(And(HaveField("Status", reports.Pass), HaveField("Examined", 1)))
	})

	It("runs every scenario for a selected watcher, but none that is skipped", func() {
		lister := must("test/lister", func(c *harness.Conn) { c.Call("prompts/list", nil) })
		only := spec.Selectors{"test/watcher"}
		report := judgeHandshake(harness.Options{Only: only}, lister, answersTo("prompts/list"))
		Expect(statuses(report)).To(Equal(map[string]reports.Status{"test/watcher in 2025-11-25": reports.Fail}))
		report = judgeHandshake(harness.Options{Only: only, Skip: spec.Selectors{lister.ID}}, lister, answersTo("prompts/list"))
		Expect(testkit.Result(report, "test/watcher").Status).To(Equal(reports.Untested))
	})

	It("excuses what follows a breach, and gives the next scenario a clean connection", func() {
		breach := must("test/breach", func(c *harness.Conn) { c.Call("prompts/list", nil, harness.Breaking("it is a test")) })
		lawful := must("test/lawful", func(c *harness.Conn) { c.Call("prompts/list", nil) })
		Expect(testkit.Result(judgeHandshake(harness.Options{}, breach, answersTo("prompts/list")), "test/watcher").Status).To(Equal(reports.Untested))
		Expect(testkit.Result(judgeHandshake(harness.Options{}, breach, lawful, answersTo("prompts/list")), "test/watcher").Failures).To(Equal(1))
	})

	It("skips what does not apply", func() {
		elsewhere, undeclared := *alive, *alive
		elsewhere.ID, elsewhere.Transports = "test/elsewhere", []spec.Transport{spec.Stdio}
		undeclared.ID, undeclared.Needs = "test/undeclared", "experimental"
		Expect(testkit.IDs(judgeHandshake(harness.Options{}, &elsewhere, &undeclared), reports.Skip, spec.Must)).To(HaveLen(2))
	})

	It("still reports when it is interrupted, without a verdict", func() {
		ctx, interrupt := context.WithCancel(context.Background())
		defer interrupt()
		ledger, err := harness.NewLedger(alive, must("test/last", func(c *harness.Conn) {
			interrupt()
			c.Await(func(*transcript.Event) bool { return false })
		}))
		Expect(err).NotTo(HaveOccurred())
		report, err := harness.Run(ctx, ledger, testkit.Specimen(spec.Stdio, "handshake-only"), harness.Options{})
		Expect(err).NotTo(HaveOccurred())
		Expect(testkit.Result(report, alive.ID).Status).To(Equal(reports.Pass))
		Expect(testkit.Result(report, "test/last").Cause).To(Equal(reports.CutShort))
		Expect(report).To(And(HaveField("Verdict", reports.VerdictError), HaveField("Problems", ConsistOf("The run was interrupted."))))
	})

	It("traces every connection from its first message to its close", func() {
		var trace bytes.Buffer
		judgeHandshake(harness.Options{Trace: &trace}, alive)
		var kinds []transcript.Kind
		for line := range bytes.Lines(trace.Bytes()) {
			var event struct {
				Scenario string
				Kind     transcript.Kind
			}
			Expect(json.Unmarshal(line, &event)).To(Succeed())
			if event.Scenario == alive.ID && event.Kind != tracefile.Counted {
				kinds = append(kinds, event.Kind)
			}
		}
		Expect(kinds[:3]).To(Equal([]transcript.Kind{transcript.Sent, transcript.Status, transcript.Received}))
		Expect(kinds[len(kinds)-1]).To(Equal(transcript.Closed))
	})

	It("ends a trace that passes its limit with a line that says so, and judges on", func() {
		var trace bytes.Buffer
		chatty := must("test/chatty", func(c *harness.Conn) {
			for range 200 {
				c.Expect(c.Probe()).To(harness.BeAResult())
			}
		})
		report := judgeHandshake(harness.Options{Trace: &trace, MaxMessageSize: 4000}, chatty)
		Expect(testkit.Result(report, chatty.ID)).To(And(HaveField("Status", reports.Pass), HaveField("Examined", 200)))
		Expect(trace.Len()).To(BeNumerically("~", 100_000, 2000))
		Expect(trace.String()).To(MatchRegexp(`"kind":"cut".*--max-message-size.*\n$`))
	})

	It("refuses a selector that matches nothing, an unknown level, and two checks with one id", func() {
		ledger, err := harness.NewLedger(alive)
		Expect(err).NotTo(HaveOccurred())
		_, err = harness.Run(context.Background(), ledger, harness.Target{Command: []string{"unused"}}, harness.Options{Only: spec.Selectors{"tset"}})
		Expect(err).To(MatchError(ContainSubstring(`"tset" matches no requirement`)))
		_, err = harness.Run(context.Background(), ledger, harness.Target{Command: []string{"unused"}}, harness.Options{Gate: reports.Gate{Level: "ADVICE"}})
		Expect(err).To(MatchError(ContainSubstring(`level "ADVICE"`)))
		_, err = harness.NewLedger(alive, must(alive.ID, nil))
		Expect(err).To(MatchError(ContainSubstring("two checks")))
	})
})
