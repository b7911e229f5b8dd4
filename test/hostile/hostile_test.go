//go:build full && (linux || darwin)

package hostile_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/hostile"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var (
	onStdio = []spec.Transport{spec.Stdio}
	onHTTP  = []spec.Transport{spec.HTTP}
	onBoth  = []spec.Transport{spec.Stdio, spec.HTTP}
	onAll   = spec.Transports()
)

const (
	// A few scenarios are enough where each would wait out a timeout, or read up to a limit.
	few      = "--revision 2025-11-25 --only prompts/*"
	hasty    = "--timeout 500ms --startup-timeout 1s"
	patient  = "--timeout 1m"
	calling  = patient + " --call-tools read-only --revision 2025-11-25"
	ourLimit = "mcp-conform's own limit and no rule of the specification"
)

// expectation looks at a run that has kept the promises which hold for every server.
type expectation func(outcome)

func passes(o outcome) { Expect(o.code).To(BeZero()) }

// noVerdict expects that nothing is blamed on the server, and that the report says why.
func noVerdict(phrases ...string) expectation {
	return func(o outcome) {
		Expect(testkit.IDs(o.report, reports.Fail, spec.Must)).To(BeEmpty())
		Expect(o.code).To(Equal(3))
		for _, phrase := range phrases {
			Expect(strings.Join(strings.Fields(o.output), " ")).To(ContainSubstring(phrase))
		}
	}
}

// failsOnly expects a whole run with one failed must, whose message has the phrase.
func failsOnly(id, phrase string) expectation {
	return func(o outcome) {
		Expect(testkit.IDs(o.report, reports.Fail, spec.Must)).To(ConsistOf(id))
		Expect(testkit.Result(o.report, id).Message).To(ContainSubstring(phrase))
		Expect(slices.Concat(o.report.Problems, o.report.Reasons)).To(BeEmpty())
	}
}

// fails expects one failed must, in a run that need not be whole.
func fails(id string) expectation {
	return func(o outcome) { Expect(testkit.IDs(o.report, reports.Fail, spec.Must)).To(ConsistOf(id)) }
}

// failsNoMust is for a run that may or may not end before its deadline.
func failsNoMust(o outcome) { Expect(testkit.IDs(o.report, reports.Fail, spec.Must)).To(BeEmpty()) }

func untested(cause reports.Cause) expectation {
	return func(o outcome) {
		noVerdict()(o)
		Expect(o.report.Runs[0].Results).To(ContainElement(And(HaveField("Status", reports.Untested), HaveField("Cause", cause))))
	}
}

func leavesOutputUnjudged(o outcome) {
	passes(o)
	Expect(testkit.Result(o.report, "tools/output-matches-schema").Subjects).To(ContainElement(And(HaveField("Name", "trap"), HaveField("Status", reports.Untested))))
}

func against(behaviour string, transports []spec.Transport, flags string, expect expectation) {
	for _, transport := range transports {
		It(fmt.Sprintf("%s on %s %s", behaviour, transport, flags), func() {
			a := newArena()
			expect(a.run(append(strings.Fields(flags), a.target(transport, strings.Fields(behaviour)...)...)...))
		})
	}
}

var _ = Describe("a run ends well against a server that", func() {
	Context("stalls or dies:", func() {
		against("never-answers", onBoth, hasty, noVerdict("--startup-timeout"))
		against("never-reads", onStdio, hasty, noVerdict("--startup-timeout"))
		against("stops-midway", onHTTP, hasty+" --revision 2025-11-25", noVerdict("stopped taking connections"))
		against("stops-midway", onStdio, "--timeout 500ms "+few, untested(reports.Unresponsive))
		against("dies-midway", onHTTP, patient, noVerdict("stopped taking connections"))
		against("dies-midway", onStdio, patient, fails("jsonrpc/request-answered"))
		against("dies-midway", onStdio, patient+" --revision 2025-11-25 --only jsonrpc/request-answered", func(o outcome) {
			Expect(testkit.Result(o.report, "jsonrpc/request-answered").Evidence).To(ContainElement(HaveField("Text", "stderr: Out of memory.")))
		})
		against("drips", onAll, patient+" --revision 2025-11-25", passes)
		against("drips-for-ever", onBoth, "--timeout 500ms "+few, untested(reports.Unresponsive))
		against("ignores-sigterm", onStdio, few, passes)
		against("leaves-child", onStdio, few, passes)
		if runtime.GOOS == "linux" {
			against("leaves-daemon", onStdio, few, passes)
		}
	})

	Context("never stops:", func() {
		against("endless-line", onHTTP, patient+" --revision 2025-11-25", noVerdict(ourLimit))
		against("endless-line", onAll, patient+" "+few, noVerdict("more than 40 MiB", ourLimit, "--max-message-size"))
		against("endless-greeting", onBoth, patient, noVerdict(ourLimit))
		against("compression-bomb", onHTTP, patient+" "+few, noVerdict(ourLimit))
		against("endless-stream", onBoth, "--timeout 1m --deadline 2s --trace "+os.DevNull, noVerdict("--deadline"))
		against("endless-stream", onBoth, "--timeout 1s "+few, noVerdict("thousands of other messages", ourLimit))
		against("endless-comments", onHTTP, "--timeout 500ms "+few, untested(reports.Unresponsive))
		against("endless-resumptions", onHTTP, "--timeout 500ms "+few, noVerdict("prompts/list"))
		against("endless-noise", onStdio, hasty+" --trace "+os.DevNull, noVerdict("The start of its stdout"))
		against("endless-stderr", onStdio, few+" --trace "+os.DevNull, passes)
		against("endless-notifications", onStdio, patient+" "+few+" --trace "+os.DevNull, passes)
		against("endless-requests", onStdio, patient+" "+few, passes)
		against("endless-notifications", onAll, patient+" --deadline 2s --trace "+os.DevNull, failsNoMust)
		against("endless-requests", onAll, patient+" --deadline 2s", failsNoMust)
		against("endless-large-requests", onStdio, patient+" --deadline 4s", failsNoMust)
		against("endless-pages", onBoth, patient+" "+few, noVerdict("10000 pages", ourLimit, "--max-pages"))
		against("endless-subjects", onHTTP, patient+" --deadline 5s", fails("schema/message-valid"))
		against("endless-redirects", onHTTP, patient, noVerdict(ourLimit))
		against("endless-rounds", onBoth, "--timeout 1s --call echo --deadline 5s", failsNoMust)
	})

	Context("sends what is costly to read:", func() {
		against("deep-nesting", onBoth, patient+" "+few, noVerdict("levels deep", ourLimit))
		against("tiny-values", onBoth, patient+" "+few, noVerdict("so many values", ourLimit))
		against("giant-batch", onBoth, patient+" "+few, noVerdict(ourLimit))
		against("heavy-answers", onHTTP, patient+" --deadline 5s", failsNoMust)
		against("huge-numbers", onBoth, patient+" --revision 2025-11-25", passes)
		against("bad-utf8", onBoth, patient+" "+few+",jsonrpc/utf8", failsOnly("jsonrpc/utf8", "not valid UTF-8"))
		against("exponential-schema", onHTTP, calling+` --call trap={"value":1}`, untested(reports.OverLimit))
		against("catastrophic-pattern", onHTTP, calling+` --call trap={"value":"`+strings.Repeat("a", 60)+`!"} --only tools/output-matches-schema`, untested(reports.OverLimit))
		against("cyclic-schema", onHTTP, calling+` --call trap={"value":1}`, leavesOutputUnjudged)
		against("external-schema", onHTTP, calling+` --call trap={"value":1}`, leavesOutputUnjudged)

		It("refers to a file that would block whoever opened it", func() {
			a := newArena()
			Expect(syscall.Mkfifo(a.path("schema.json"), 0o600)).To(Succeed())
			a.env = append(a.env, hostile.ElsewhereVariable+"=file://"+a.path("schema.json"))
			leavesOutputUnjudged(a.run(append(strings.Fields(calling+` --call trap={"value":1}`), a.target(spec.Stdio, "external-schema")...)...))
		})
	})

	Context("is large, and faulty at the very end:", func() {
		against("large-resources", onBoth, patient+" --revision 2025-11-25", failsOnly("schema/message-valid", "base64"))
		against("large-list", onBoth, patient+" --revision 2025-11-25", failsOnly("schema/message-valid", "inputSchema"))
		against("many-tools", onBoth, patient+" --revision 2025-11-25", failsOnly("schema/message-valid", "result.tools[9999].inputSchema"))
		against("large-resources", onHTTP, patient+" --revision 2025-11-25 --max-message-size 1MiB", noVerdict("more than 1.0 MiB"))
	})

	Context("throttles, or ends sessions:", func() {
		against("throttles-at-first", onHTTP, patient, passes)
		against("unavailable-at-first", onHTTP, patient, passes)
		against("throttles-always", onHTTP, patient, noVerdict("kept throttling"))
		against("throttles-one-era", onHTTP, patient, noVerdict("Whether it speaks 2026-07-28 is not known"))
		against("throttles-one-method", onHTTP, patient, untested(reports.Throttled))
		against("throttles-for-years", onHTTP, patient, untested(reports.Throttled))
		against("expires-sessions", onHTTP, patient, passes)
		against("expires-sessions-at-once", onHTTP, patient, noVerdict())
	})

	Context("points at another origin:", func() {
		const credentials = patient + " -H Authorization:" + hostile.WelcomeToken
		against("redirects-elsewhere", onHTTP, credentials, noVerdict("another origin"))
		against("redirects-one-method-elsewhere", onHTTP, credentials, noVerdict("another origin"))
		against("endpoint-elsewhere", []spec.Transport{spec.SSE}, credentials, noVerdict("another origin"))
		against("metadata-elsewhere", onHTTP, credentials, passes)
		against("metadata-elsewhere", onHTTP, patient, noVerdict("wants credentials"))
		against("http-redirects", onHTTP, credentials, passes)
	})
})
