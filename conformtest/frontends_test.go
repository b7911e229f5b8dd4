package conformtest_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const strictOrder = "../examples/scenarios/strict-order.yaml"

var _ = DescribeTable("both front ends and the binary agree",
	func(transport spec.Transport, quirks []string, options object, flags []string, failing string) {
		target := testkit.Specimen(transport, quirks...)
		args := append([]string{"run", "--format", "json"}, flags...)
		if target.URL != "" {
			args = append(args, target.URL)
		} else {
			args = append(append(args, "--"), target.Command...)
		}
		output, exit := exec.Command(testkit.Build("cmd/mcp-conform"), args...).Output()
		var report reports.Report
		Expect(json.Unmarshal(output, &report)).To(Succeed())
		var passed, failed []string
		for run, result := range report.Results() {
			if name := string(run.Revision) + " " + result.ID; result.Status == reports.Pass {
				passed = append(passed, name)
			} else if result.Status == reports.Fail && result.Gates {
				failed = append(failed, name)
			}
		}
		Expect(passed).NotTo(BeEmpty())
		if failing == "" {
			Expect(exit).NotTo(HaveOccurred())
		} else {
			Expect(failed).To(ContainElement("2025-11-25 " + failing))
		}

		suite := suiteFor(target, options)
		if len(flags) > 0 && flags[0] == "--scenario" {
			suite["Scenarios"] = flags[1:2]
		}
		for _, e := range []ending{runPlain(suite, ""), runGinkgo(suite)} {
			Expect(e.passed).To(Equal(exit == nil), e.output)
			Expect(e.having("failed")).To(ConsistOf(failed))
			Expect(e.having("passed")).To(ConsistOf(passed))
		}
	},
	Entry("on the correct specimen over HTTP", spec.HTTP, nil, nil, nil, ""),
	Entry("on the correct specimen over stdio", spec.Stdio, nil, nil, nil, ""),
	Entry("on a failed must over HTTP", spec.HTTP, []string{"accept-any-method"}, nil, nil, "jsonrpc/unknown-method"),
	Entry("on a failed must over stdio", spec.Stdio, []string{"banner"}, nil, nil, "stdio/stdout-only-messages"),
	Entry("on a failure that does not gate", spec.HTTP, []string{"unknown-method-code"}, nil, nil, ""),
	Entry("on the same failure, made to gate", spec.HTTP, []string{"unknown-method-code"},
		object{"Gate": object{"Level": "advice"}}, []string{"--fail-on", "advice"}, "jsonrpc/unknown-method-code"),
	Entry("on a scenario file", spec.HTTP, nil, nil, []string{"--scenario", strictOrder}, "scenario/strict-order"),
)

var _ = Describe("each front end", func() {
	both := func(suite object, subtests string, flags ...string) []ending {
		return []ending{runPlain(suite, subtests), runGinkgo(suite, flags...)}
	}
	failsWith := func(message string, endings []ending) {
		GinkgoHelper()
		for _, e := range endings {
			Expect(e.passed).To(BeFalse(), e.output)
			Expect(e.output).To(ContainSubstring(message))
		}
	}

	It("shows the evidence, the fix and the link", func() {
		endings := both(suiteFor(testkit.Specimen(spec.HTTP, "accept-any-method"), object{"Only": []string{"jsonrpc/unknown-method"}}), "")
		for _, part := range []string{`"method":"conform/no-such-method"`, "fix    Make the dispatcher", "spec   https://modelcontextprotocol.io/"} {
			failsWith(part, endings)
		}
	})

	It("keeps a server's words from becoming commands in a CI log", func() {
		origin := testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "##[error]Not so.", http.StatusBadRequest)
		}))
		endings := both(suiteFor(harness.Target{URL: origin}, nil), "")
		failsWith("error]Not so.", endings)
		for _, e := range endings {
			Expect(e.output).NotTo(ContainSubstring("##["))
		}
	})

	It("fails where the target is no MCP server, whatever is selected", func() {
		suite := suiteFor(harness.Target{URL: testkit.Serve(http.NotFoundHandler())}, nil)
		failsWith("No verdict", both(suite, ""))
		failsWith("No verdict", both(suite, "/jsonrpc", "-ginkgo.label-filter=jsonrpc", "-ginkgo.flake-attempts=2"))
	})

	It("fails where all that is selected is skipped", func() {
		failsWith("none of the selected requirements", both(suiteFor(testkit.Specimen(spec.HTTP), nil), "/stdio", "-ginkgo.label-filter=stdio"))
	})

	It("fails where a named revision is not spoken, even if that requirement is not selected", func() {
		options := object{"Revisions": []string{"2025-11-25", "2026-07-28"}, "Only": []string{"jsonrpc/unknown-method"}}
		failsWith("does not speak 2026-07-28", both(suiteFor(testkit.Specimen(spec.HTTP, "handshake-only"), options), ""))
	})

	It("skips what a baseline knows, and fails once the baseline is out of date", func() {
		suite := suiteFor(testkit.Specimen(spec.HTTP, "accept-any-method"), object{"Only": []string{"jsonrpc"}})
		baseline := filepath.Join(GinkgoT().TempDir(), "known.yaml")
		Expect(os.WriteFile(baseline, []byte("known: [{id: jsonrpc/unknown-method, revision: 2025-11-25, reason: It says yes to all.}]"), 0o600)).To(Succeed())
		suite["Baseline"] = baseline
		suite["Options"].(object)["Revisions"] = []string{"2025-11-25"}
		for _, e := range both(suite, "") {
			Expect(e.passed).To(BeTrue(), e.output)
			Expect(e.having("skipped")).To(ContainElement("2025-11-25 jsonrpc/unknown-method"))
		}
		suite["Target"] = object{"URL": testkit.Specimen(spec.HTTP).URL}
		failsWith("known.yaml:", both(suite, ""))
	})

	It("fails where a required requirement is skipped", func() {
		failsWith("Required, but skipped", both(suiteFor(testkit.Specimen(spec.HTTP), object{"Gate": object{"Require": []string{"stdio"}}}), ""))
	})

	It("fails on a suite that is set up wrongly", func() {
		failsWith("exactly one of Handler", both(object{}, ""))
		failsWith("matches no requirement", both(suiteFor(testkit.Specimen(spec.HTTP), object{"Only": []string{"nothing"}}), ""))
		suite := suiteFor(testkit.Specimen(spec.HTTP), nil, "missing.yaml")
		failsWith("missing.yaml", []ending{runPlain(suite, ""), runWith(suite, frontends, "-test.run=TestGinkgo", "-ginkgo.focus=own spec")})
	})
})

var _ = Describe("the Ginkgo front end", func() {
	var (
		suite object
		log   string
	)
	BeforeEach(func() {
		suite, log = suiteFor(testkit.Specimen(spec.HTTP), nil), filepath.Join(GinkgoT().TempDir(), "runs")
		GinkgoT().Setenv("RUN_LOG", log)
	})
	judged := func() []string {
		content, _ := os.ReadFile(log) // there is none without a run
		return strings.Fields(string(content))
	}

	It("labels each spec, and runs the engine once", func() {
		e := runGinkgo(suite, "-ginkgo.label-filter=jsonrpc && must || house", "-ginkgo.randomize-all")
		Expect(e.passed).To(BeTrue(), e.output)
		Expect(e.labels["2025-11-25 jsonrpc/unknown-method"]).To(ConsistOf("mcp-conform", "jsonrpc", "must", "2025-11-25"))
		Expect(e.having("passed")).To(ContainElements("2026-07-28 jsonrpc/unknown-method", "2025-11-25 house/logged"))
		Expect(e.having("passed")).NotTo(ContainElement("2025-11-25 jsonrpc/unknown-method-code"))
		Expect(judged()).To(ConsistOf("2025-11-25", "2026-07-28"))
	})

	It("runs the engine once over all the processes of ginkgo -p", func() {
		e := runWith(suite, testkit.Build("github.com/onsi/ginkgo/v2/ginkgo"), "--procs=2", "--no-color", frontends, "--", "-test.run=TestGinkgo")
		Expect(e.passed).To(BeTrue(), e.output)
		Expect(judged()).To(ConsistOf("2025-11-25", "2026-07-28"))
	})

	DescribeTable("judges the revisions that a filter picks",
		func(flag string, passes string, revisions []spec.Revision) {
			e := runGinkgo(suite, flag)
			Expect(e.having("passed")).To(ContainElement(passes), e.output)
			Expect(judged()).To(HaveLen(len(revisions)))
		},
		Entry("by label", "-ginkgo.label-filter=2025-03-26", "2025-03-26 house/logged", spec.Only(spec.V20250326)),
		Entry("by focus", "-ginkgo.focus=server 2024-11-05 house", "2024-11-05 house/logged", spec.Only(spec.V20241105)),
		Entry("by a requirement that only it has", "-ginkgo.focus=2025-03-26 jsonrpc/batch-received", "2025-03-26 jsonrpc/batch-received", spec.Only(spec.V20250326)),
		Entry("by a focus on the suite's own name", "-ginkgo.focus=frontends.*2025-06-18", "2025-06-18 house/logged", spec.Revisions()),
		Entry("where there are several", "-ginkgo.label-filter=2024-11-05 || 2025-06-18", "2025-06-18 house/logged", spec.Revisions()),
	)

	DescribeTable("leaves the server alone if no spec of its own runs",
		func(flag string) {
			e := runGinkgo(suite, flag)
			Expect(e.passed).To(BeTrue(), e.output)
			Expect(judged()).To(BeEmpty())
		},
		Entry("by focus", "-ginkgo.focus=own spec"),
		Entry("by label", "-ginkgo.label-filter=!mcp-conform"),
		Entry("in a dry run", "-ginkgo.dry-run"),
	)
})
