package judge

import (
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestJudge(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "judge")
}

// fixture has a watcher that fails each error, and a scenario with two requirements.
type fixture struct {
	watched, first, second *Requirement
	scenario               *Source
	*Plan
}

func newFixture(settings Settings) *fixture {
	f := &fixture{
		watched: &Requirement{ID: "t/watched", Level: spec.Must, NotSeen: "No response came."},
		first:   &Requirement{ID: "t/first", Level: spec.Must},
		second:  &Requirement{ID: "t/second", Level: spec.Must},
	}
	f.scenario = &Source{Name: "script", IsScenario: true, Requirements: []*Requirement{f.first, f.second}}
	watcher := &Source{IsOwn: true, Requirements: []*Requirement{f.watched}, Watch: func(w *Watchers) func(*transcript.Event) {
		return func(e *transcript.Event) {
			if e.Message.Method() == "panic" {
				panic("oops")
			} else if e.Message.IsError() {
				w.Give("t/watched", Verdict{Status: reports.Fail, At: e, Message: "It failed."})
			} else if e.Message.IsResult() {
				w.Give("t/watched", Verdict{Status: reports.Pass})
			}
		}
	}}
	prompts := &Requirement{ID: "t/prompts", Level: spec.Must, Scope: Scope{Needs: "prompts"}}
	settings.Limits = limits.For(limits.DefaultMessageSize)
	f.Plan = NewLedger([]*Requirement{f.watched, f.first, f.second, prompts}, []*Source{watcher, f.scenario}).
		Plan(&transcript.Server{Revision: spec.V20251125, Transport: spec.Stdio}, settings)
	return f
}

func (f *fixture) result(id string) reports.Result {
	results, _ := f.Results(false)
	return results[slices.IndexFunc(results, func(r reports.Result) bool { return r.ID == id })]
}

func received(members string, excused bool) *transcript.Event {
	return transcript.Frame(transcript.Event{Raw: []byte(`{"jsonrpc":"2.0",` + members + "}"), Revision: spec.V20251125, Excused: excused})[0]
}

var good, bad = received(`"id":1,"result":{}`, false), received(`"id":1,"error":{}`, false)

var _ = DescribeTable("judging recorded events",
	func(status reports.Status, examined int, events ...*transcript.Event) {
		f := newFixture(Settings{})
		f.Replay(events)
		Expect(f.result("t/watched")).To(And(HaveField("Status", status), HaveField("Examined", examined)))
	},
	Entry("passes nothing that it did not see", reports.Untested, 0),
	Entry("passes what it saw", reports.Pass, 2, good, good),
	Entry("lets one failure decide", reports.Fail, 3, good, bad, good),
	Entry("drops a verdict on an excused event", reports.Pass, 1, good, received(`"id":1,"error":{}`, true)),
	Entry("reports a watcher that panics", reports.Error, 1, received(`"method":"panic"`, false), good),
)

var _ = Describe("a plan", func() {
	It("skips what the server does not declare, and says what was not seen", func() {
		f := newFixture(Settings{})
		Expect(f.result("t/prompts")).To(And(HaveField("Status", reports.Skip), HaveField("Message", ContainSubstring("prompts"))))
		Expect(f.result("t/watched").Message).To(Equal("No response came."))
	})

	It("counts nothing of a try that is dropped", func() {
		f := newFixture(Settings{})
		f.Watch(f.NewTally()).Observe(bad)
		Expect(f.result("t/watched").Status).To(Equal(reports.Untested))
	})

	It("names the failure that blocks a requirement", func() {
		f := newFixture(Settings{})
		t := f.NewTally()
		t.Add(f.first, Verdict{Status: reports.Fail})
		t.Finish(f.scenario, nil)
		f.Add(t)
		Expect(f.result("t/second")).To(And(HaveField("Status", reports.Untested), HaveField("BlockedBy", "t/first")))
	})

	It("lets no pass stand where the scenario was cut off", func() {
		f := newFixture(Settings{Only: spec.Selectors{"t/watched", "t/first"}})
		t := f.NewTally()
		t.Add(f.first, Verdict{Status: reports.Pass})
		t.Finish(f.scenario, &Verdict{Status: reports.Untested, Cause: reports.Throttled})
		f.Add(t)
		Expect(f.result("t/first").Cause).To(Equal(reports.Throttled))
	})

	It("lets no watcher pass that lost the traffic of a scenario", func() {
		f := newFixture(Settings{Only: spec.Selectors{"t/watched"}})
		f.Replay([]*transcript.Event{good})
		t := f.NewTally()
		t.Finish(f.scenario, &Verdict{Status: reports.Untested, Cause: reports.Throttled})
		f.NoteLostTraffic(f.scenario, t)
		Expect(f.result("t/watched").Cause).To(Equal(reports.Throttled))
	})

	DescribeTable("runs a scenario",
		func(settings Settings, count int) { Expect(newFixture(settings).Scenarios()).To(HaveLen(count)) },
		Entry("for any of its requirements", Settings{Only: spec.Selectors{"t/second"}}, 1),
		Entry("to give a watcher traffic", Settings{Only: spec.Selectors{"t/watched"}}, 1),
		Entry("unless --skip names it", Settings{Only: spec.Selectors{"t/watched"}, Skip: spec.Selectors{"t/first"}}, 0),
		Entry("and not for nothing", Settings{Only: spec.Selectors{"t/prompts"}}, 0),
	)
})
