package suites_test

import (
	"maps"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// playAgainst runs one requirement's scenario on a specimen. It returns each method that the server received, with its tool.
func playAgainst(id string, options harness.Options, quirks ...string) (reports.Result, map[string]int) {
	GinkgoHelper()
	var mu sync.Mutex
	received := map[string]int{}
	target := intercepted(func(_ http.ResponseWriter, _ *http.Request, message posted) bool {
		mu.Lock()
		defer mu.Unlock()
		received[message.Method+":"+message.Params.Name]++
		return false
	}, quirks...)
	options.Only = spec.Selectors{id}
	result := testkit.Result(testkit.Judge(suites.All(), target, options), id)
	mu.Lock()
	defer mu.Unlock()
	return result, maps.Clone(received)
}

func callingOnly(revision spec.Revision, names ...string) harness.Options {
	options := harness.Options{Revisions: spec.Only(revision)}
	for _, name := range names {
		options.Calls.Named = append(options.Calls.Named, harness.NamedCall{Name: name})
	}
	return options
}

var _ = Describe("a client with every capability", Label("client"), func() {
	for _, revision := range []spec.Revision{spec.V20251125, spec.V20260728} {
		It("repeats only the tools that asked for something, and names them, at "+string(revision), func() {
			result, received := playAgainst("elicitation/answer-validated", callingOnly(revision, "echo", "ask_name"), "form-answer-trusted")
			Expect(received["tools/call:echo"]).To(Equal(1))
			Expect(received["tools/call:ask_name"]).To(BeNumerically(">", 1))
			Expect(received).NotTo(HaveKey("tools/call:summarize"))
			Expect(result.Subjects).To(ConsistOf(And(HaveField("Name", "ask_name"), HaveField("Status", reports.Fail))))
		})
	}

	DescribeTable("makes a call with given arguments once, and probes nothing with it",
		func(id, tool string) {
			result, received := playAgainst(id, harness.Options{Revisions: spec.Only(spec.V20251125), Calls: namedCall(tool, "{}")})
			Expect(received["tools/call:"+tool]).To(Equal(1))
			Expect(result.Cause).To(Equal(reports.NotAllowed))
		},
		Entry("where it shows a form", "elicitation/refusal-handled", "ask_name"),
		Entry("where it runs as a task", "tasks/cancel-takes-effect", "archive_notes"),
	)

	It("does not run its tasks again because it had to wait between polls", func() {
		options := callingOnly(spec.V20251125, "slow_task")
		options.Timeout = time.Second
		result, received := playAgainst("tasks/ids-unguessable", options, "task-slow", "task-ids-counted")
		Expect(result.Status).To(Equal(reports.Fail))
		Expect(received["tasks/result:"]).To(Equal(1))
	})

	It("does not take a caller for a stranger where the URL may hold a key", func() {
		target := testkit.Specimen(spec.HTTP, "task-ids-counted")
		target.URL += "?tenant=7"
		report := testkit.Judge(suites.All(), target, callingOnly(spec.V20251125, "archive_notes"))
		for _, id := range []string{"tasks/ids-unguessable", "tasks/list-not-public"} {
			Expect(testkit.Result(report, id).Status).To(Equal(reports.Untested))
		}
	})

	It("ticks a box that asks for confirmation", func() {
		result, _ := playAgainst("mrtr/altered-state-refused", callingOnly(spec.V20260728, "odd_one"), "asks-to-confirm")
		Expect(result.Status).To(Equal(reports.Pass), result.Message)
	})

	It("gives up on endless rounds, and leaves what rests on them untested", func() {
		result, received := playAgainst("mrtr/altered-state-survived", callingOnly(spec.V20260728, "odd_one"), "rounds-without-end")
		Expect(received["tools/call:odd_one"]).To(BeNumerically("~", 10, 2))
		Expect(result.Status).To(Equal(reports.Untested))
		Expect(result.Cause.Inconclusive()).To(BeFalse())
	})

	It("follows the rounds of prompts and resources without calling a tool", func() {
		result, received := playAgainst("mrtr/state-bound-to-request", callingOnly(spec.V20260728), "prompts-and-resources-ask")
		Expect(result.Status).To(Equal(reports.Pass))
		Expect(received).NotTo(HaveKey(HavePrefix("tools/call")))
	})

	It("leaves the binding of state untested where all requests get the same", func() {
		result, _ := playAgainst("mrtr/state-bound-to-request", callingOnly(spec.V20260728), "prompts-and-resources-ask", "round-state-marker")
		Expect(result.Status).To(Equal(reports.Untested))
		Expect(result.Message).To(ContainSubstring("same requestState"))
	})

	It("closes its stream before it opens another, for a server that takes only one", func() {
		const id = "roots/missing-root-survived"
		report := testkit.Judge(suites.All(), testkit.Specimen(spec.SSE, "sse-one-stream"), harness.Options{Calls: everyTool, Only: spec.Selectors{id}})
		Expect(testkit.Result(report, id).Status).To(Equal(reports.Pass), testkit.Text(report))
	})

	It("leaves a slow task untested, and cancels it", func() {
		options := callingOnly(spec.V20251125, "slow_task")
		options.Timeout = time.Second
		result, received := playAgainst("tasks/result-waits-for-end", options, "task-slow")
		Expect(result.Status).To(Equal(reports.Untested))
		Expect(result.Message).To(ContainSubstring("--timeout"))
		Expect(received["tasks/cancel:"]).To(Equal(2), "one task is cancelled at once, and one when it outlasts the timeout")
	})
})
