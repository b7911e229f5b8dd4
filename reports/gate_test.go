package reports_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// gateResult reads "ID STATUS WORD...". A word is a level, a cause, a failed subject, or ?subject for an untested one.
func gateResult(line string) reports.Result {
	words := strings.Fields(line)
	result := reports.Result{ID: words[0], Status: reports.Status(words[1]), Level: spec.Must, Message: "It happened.", Passed: []string{""}}
	for _, word := range words[2:] {
		switch name, untested := strings.CutPrefix(word, "?"); {
		case word == "should":
			result.Level = spec.Should
		case result.Status == reports.Untested:
			result.Cause = reports.Cause(word)
		case untested:
			result.Subjects = append(result.Subjects, reports.Subject{Name: name, Status: reports.Untested})
		default:
			result.Subjects = append(result.Subjects, reports.Subject{Name: strings.Trim(name, `"`), Status: reports.Fail, Message: "It happened."})
		}
	}
	return result
}

// gateReport reads runs that are parted by "|", of results that are parted by ",". Runs are of the newest revisions
// in turn, unless each starts with "ALIAS:".
func gateReport(runs string) *reports.Report {
	report := &reports.Report{StartedAt: time.Date(2027, 1, 31, 23, 0, 0, 0, time.UTC)}
	for i, text := range strings.Split(runs, "|") {
		run := reports.Run{Revision: []spec.Revision{spec.V20251125, spec.V20260728}[i], Transport: spec.Stdio, Seen: []string{"x", "y"}}
		if alias, rest, found := strings.Cut(text, ":"); found {
			run.Server.Alias, run.Revision, text = strings.TrimSpace(alias), spec.V20251125, rest
		}
		for line := range strings.SplitSeq(text, ",") {
			run.Results = append(run.Results, gateResult(line))
		}
		report.Runs = append(report.Runs, run)
	}
	report.Scope = reports.Scope{IDs: []string{"t/a", "t/b", "t/c", "t/left-out", "lifecycle/revision-spoken"}, PartlySeen: []string{"t/left-out"}}
	return report
}

func gateWith(baseline string) reports.Gate {
	GinkgoHelper()
	parsed, err := reports.ParseBaseline("known.yaml", []byte(baseline))
	Expect(err).NotTo(HaveOccurred())
	return reports.Gate{Baseline: parsed}
}

func expectVerdict(gate reports.Gate, report *reports.Report, verdict reports.Verdict, reason string) {
	GinkgoHelper()
	for range 2 { // applying it again changes nothing
		gate.Apply(report)
		Expect(report.Verdict).To(Equal(verdict), "%v", report.Reasons)
		if reason == "" {
			Expect(report.Reasons).To(BeEmpty())
		} else {
			Expect(report.Reasons).To(ConsistOf(ContainSubstring(reason)))
		}
	}
}

var _ = Describe("the gate", func() {
	const pass, fail, none = reports.VerdictPass, reports.VerdictFail, reports.VerdictError

	DescribeTable("with a baseline entry",
		func(entry, runs string, verdict reports.Verdict, reason string) {
			expectVerdict(gateWith("known: [{reason: r, "+entry+"}]"), gateReport(runs), verdict, reason)
		},
		Entry("excuses its failure", "id: t/a", "t/a fail", pass, ""),
		Entry("excuses no other", "id: t/a", "t/a fail, t/b fail", fail, ""),
		Entry("fails once that passes", "id: t/a", "t/a pass", fail, "known.yaml:1: t/a no longer fails"),
		Entry("is left alone by a filter", "id: t/a", "t/b pass", pass, ""),
		Entry("is left alone where it does not apply", "id: t/a", "t/a skip, t/b pass", pass, ""),
		Entry("is left alone where it is untested", "id: t/a", "t/a untested not-allowed, t/b pass", pass, ""),
		Entry("fails for an unknown id", "id: t/typo", "t/a pass", fail, `no requirement has the id "t/typo"`),

		Entry("covers all subjects if it names none", "id: t/a", "t/a fail x y", pass, ""),
		Entry("excuses its subject", "id: t/a, subject: x", "t/a fail x ?y", pass, ""),
		Entry("does not excuse the next subject", "id: t/a, subject: x", "t/a fail x y", fail, ""),
		Entry("does not excuse a failure without a subject", "id: t/a, subject: x", `t/a fail x ""`, fail, ""),
		Entry("excuses that by the empty subject", `id: t/a, subject: ""`, "t/a fail", pass, ""),
		Entry("excuses no named subject by the empty one", `id: t/a, subject: ""`, `t/a fail "" x`, fail, ""),
		Entry("fails once its subject is fixed", "id: t/a, subject: x", "t/a fail should y", fail, `t/a ("x") no longer fails`),
		Entry("is left alone if its subject is untested", "id: t/a, subject: x", "t/a pass ?x", pass, ""),
		Entry("is left alone if a list could not be read", "id: t/a, subject: x", "t/a pass ?tools/list", pass, ""),
		Entry("is left alone if any subject may still fail", "id: t/a", "t/a pass ?x", pass, ""),
		Entry("is left alone if its subject was not examined", "id: t/a, subject: unseen", "t/a pass", pass, ""),

		Entry("is needed while any revision fails", "id: t/a", "t/a pass | t/a fail", pass, ""),
		Entry("excuses only its revision", "id: t/a, revision: 2025-11-25", "t/a fail | t/a fail", fail, ""),
		Entry("is left alone if its revision is not judged", "id: t/a, revision: 2024-11-05", "t/a pass", pass, ""),
		Entry("fails for the revision that is fixed", "id: t/a, revision: [2025-11-25, 2026-07-28]", "t/a fail | t/a pass", fail, "t/a (2026-07-28) no longer"),
		Entry("is left alone on another transport", "id: t/a, transport: http", "t/a pass", pass, ""),
		Entry("excuses only its server", "id: t/a, server: one", "one: t/a fail | two: t/a fail", fail, ""),
		Entry("is needed while any server fails", "id: t/a", "one: t/a pass | two: t/a fail", pass, ""),

		Entry("holds on its last day", "id: t/a, expires: 2027-01-31", "t/a fail", pass, ""),
		Entry("fails after that", "id: t/a, expires: 2027-01-30", "t/a fail should", fail, "expired after 2027-01-30"),
		Entry("does not expire where a filter left it out", "id: t/a, expires: 2027-01-30", "t/b pass", pass, ""),

		Entry("never excuses a missing verdict", "id: t/a", "t/a untested throttled, t/b pass", none, "could not be tested (throttled)"),
		Entry("never excuses a fault of ours", "id: t/a", "t/a error, t/b pass", none, "mcp-conform itself failed"),
		Entry("never excuses judging nothing", "id: lifecycle/revision-spoken", "lifecycle/revision-spoken fail", none, "Nothing was judged"),
		Entry("takes no pass of an incomplete run for a fix", "id: t/a", "t/a pass, t/b untested cut-short", none, "cut-short"),
	)

	It("marks the subjects that are known, and the result only when all are", func() {
		report := gateReport("t/a fail x y, t/b fail x")
		gateWith("known: [{id: t/a, subject: x, reason: Old., expires: 2027-02-01}, {id: t/b, subject: x, reason: Older.}]").Apply(report)
		partly, wholly := report.Runs[0].Results[0], report.Runs[0].Results[1]
		Expect(partly.Known).To(BeNil())
		Expect(partly.Subjects).To(HaveExactElements(HaveField("Known", &reports.Known{Reason: "Old.", Expires: "2027-02-01"}), HaveField("Known", BeNil())))
		Expect(wholly.Status).To(Equal(reports.Fail))
		Expect(wholly.Known).To(HaveField("Reason", "Older."))
	})

	DescribeTable("that requires t/a",
		func(runs string, verdict reports.Verdict, reason string) {
			expectVerdict(reports.Gate{Require: spec.Selectors{"t/a"}}, gateReport(runs), verdict, reason)
		},
		Entry("passes if it passes", "t/a pass, t/b skip", pass, ""),
		Entry("fails if it is skipped", "t/a skip, t/b pass", fail, "Required, but skipped: t/a. It happened."),
		Entry("fails if it is untested in any revision", "t/a untested not-seen should, t/b pass | t/a pass", fail, "Required, but untested: t/a."),
		Entry("fails if no revision that was judged has it", "t/b pass", fail, "without a result"),
		Entry("passes if one revision has it", "t/b pass | t/a pass", pass, ""),
		Entry("asks it of each server", "one: t/a pass | two: t/b pass", fail, "two: Required"),
		Entry("has no verdict if a disturbance kept it untested", "t/a untested throttled should, t/b pass", none, "throttled"),
	)

	It("fails where all that was selected is required and untested", func() {
		report := gateReport("t/a untested not-allowed")
		reports.Gate{Require: spec.Selectors{"t"}}.Apply(report)
		Expect(report.Verdict).To(Equal(fail))
	})

	It("does not let one server's passes stand for another", func() {
		expectVerdict(reports.Gate{}, gateReport("one: t/a pass | two: t/a skip"), none, "two: Nothing was judged")
	})
})

var _ = Describe("updating a baseline", func() {
	updated := func(baseline, runs string) string {
		GinkgoHelper()
		update, err := gateWith(baseline).UpdateBaseline(gateReport(runs))
		Expect(err).NotTo(HaveOccurred())
		again, err := gateWith(string(update.Text)).UpdateBaseline(gateReport(runs))
		Expect(err).NotTo(HaveOccurred())
		Expect(again.Added + len(again.Removed)).To(BeZero())
		return string(update.Text)
	}

	It("records each subject that fails the run, so that only those are excused", func() {
		const runs = "t/a fail x true, t/b fail, t/c fail should | t/a fail x, t/b pass"
		baseline := updated("", runs)
		Expect(baseline).To(HaveSuffix(`
formatVersion: 1
known:
  # It happened.
  - id: t/a
    subject: "true"
    revision: 2025-11-25
    transport: stdio
    reason: Not fixed yet.
  # It happened.
  - id: t/a
    subject: x
    revision: [2025-11-25, 2026-07-28]
    transport: stdio
    reason: Not fixed yet.
  # It happened.
  - id: t/b
    subject: ""
    revision: 2025-11-25
    transport: stdio
    reason: Not fixed yet.
`))
		expectVerdict(gateWith(baseline), gateReport(runs), reports.VerdictPass, "")
		Expect(validateBaseline([]byte(baseline))).To(Succeed())
	})

	const commented = `# Ask the team first.
formatVersion: 1
known:
  # Fixed by now.
  - id: t/a
    reason: &why Upstream.
  # Still there.
  - id: t/b # since May
    revision: [2025-11-25, 2026-07-28] # both
    reason: *why
    expires: 2020-01-01
  - id: t/c
    reason: Filtered out.
  - id: t/gone
    reason: Unknown.
# The end.
`
	const pruned = `# Ask the team first.
formatVersion: 1
known:
  # Still there.
  - id: t/b # since May
    revision: 2026-07-28 # both
    reason: &why Upstream.
    expires: 2020-01-01
  - id: t/c
    reason: Filtered out.
  - id: t/gone
    reason: Unknown.
# The end.
`

	It("removes only what is fixed, and keeps reasons, dates, comments and line ends", func() {
		const runs = "t/a pass, t/b pass | t/b fail"
		Expect(updated(commented, runs)).To(Equal(pruned))
		crlf := strings.NewReplacer("\n", "\r\n").Replace
		Expect(updated(crlf(commented), runs)).To(Equal(crlf(pruned)))
	})

	It("keeps the comment above the first entry, and one after the last", func() {
		text := updated("known:\n  # About all of these.\n\n  - {id: t/a, reason: r}\n  # An afterthought.\n", "t/a pass, t/b fail")
		Expect(text).To(And(ContainSubstring("# About all of these."), ContainSubstring("# An afterthought."), Not(ContainSubstring("t/a"))))
	})

	DescribeTable("adds to a file without entries",
		func(baseline string) {
			Expect(updated(baseline, "t/a fail")).To(And(ContainSubstring("# Mine."), ContainSubstring("\n  - id: t/a\n")))
		},
		Entry(nil, "# Mine.\n"), Entry(nil, "known: # Mine.\n"), Entry(nil, "known: [] # Mine.\n"), Entry(nil, "# Mine.\n{\"formatVersion\": 1}"),
	)

	It("leaves a file that is up to date as it is", func() {
		const baseline = "known:\n\n-   id:  t/a\n    reason: r\n\n"
		Expect(updated(baseline, "t/a fail")).To(Equal(baseline))
	})

	It("refuses a file of millions of values before it parses them", func() {
		path := filepath.Join(GinkgoT().TempDir(), "known.yaml")
		Expect(os.WriteFile(path, []byte("known: ["+strings.Repeat("1,", 7<<20)+"1]"), 0o600)).To(Succeed())
		Expect(reports.ReadBaseline(path)).Error().To(MatchError(ContainSubstring("more than the limit")))
	})

	It("refuses an incomplete run, even one that failed", func() {
		report := gateReport("t/a fail, t/b untested unresponsive")
		Expect(gateWith("").UpdateBaseline(report)).Error().To(MatchError(ContainSubstring("could not be judged in full")))
		Expect(report.Verdict).To(Equal(reports.VerdictFail))
	})
})

func validateBaseline(file []byte) error {
	GinkgoHelper()
	schema, err := jsonschema.NewCompiler().Compile("../schemas/baseline.schema.json")
	Expect(err).NotTo(HaveOccurred())
	// An editor reads a date as text.
	file = regexp.MustCompile(`\d{4}-\d\d-\d\d`).ReplaceAll(file, []byte(`"$0"`))
	var value any
	Expect(yaml.Unmarshal(file, &value)).To(Succeed())
	return schema.Validate(value)
}

var _ = Describe("a baseline file", func() {
	It("is shown by an example that the schema takes", func() {
		const path = "../examples/config/baseline.yaml"
		Expect(reports.ReadBaseline(path)).NotTo(BeNil())
		example, err := os.ReadFile(path)
		Expect(err).NotTo(HaveOccurred())
		Expect(validateBaseline(example)).To(Succeed())
	})

	DescribeTable("with a mistake is refused at its line, and by the schema",
		func(baseline, message string) {
			Expect(reports.ParseBaseline("known.yaml", []byte(baseline))).Error().To(MatchError(HavePrefix("known.yaml:" + message)))
			Expect(validateBaseline([]byte(baseline))).NotTo(Succeed())
		},
		Entry(nil, "formatVersion: 2\nfailures: []", `1: this mcp-conform reads baselines of formatVersion 1`),
		Entry(nil, "failures: []", `1: unknown key "failures"`),
		Entry(nil, "- id: t/a", `1: a baseline, with its entries under "known", must be a mapping`),
		Entry(nil, "known:\n- t/a", `2: an entry, with an id and a reason, must be a mapping`),
		Entry(nil, "known:\n- id: t/a", `2: the entry for "t/a" needs a reason`),
		Entry(nil, "known:\n- reason: r", `2: the entry needs the id`),
		Entry(nil, "known:\n- id: t/a\n  reason: r\n  subjects: [x]", `4: unknown key "subjects": did you mean "subject"?`),
		Entry(nil, "known:\n- id: t/a\n  reason: r\n  subject:", `4: subject has no value`),
		Entry(nil, "known:\n- id: t/a\n  reason: r\n  revision: []", `4: revision has no value`),
		Entry(nil, "known:\n- id: t/a\n  reason: r\n  revision: latest", `4: unknown revision "latest"`),
		Entry(nil, "known:\n- id: t/a\n  reason: r\n  transport: ws", `4: unknown transport "ws"`),
		Entry(nil, "known:\n- id: t/a\n  reason: r\n  expires: 01/02/2027", `4: expires: "01/02/2027" is not a date of the form YYYY-MM-DD`),
	)
})

// FuzzBaseline holds that a baseline which can be read can be updated, and is then up to date.
func FuzzBaseline(f *testing.F) {
	f.Add("")
	f.Add("# c\nknown:\n- &e {id: t/a, reason: &r r, revision: &v [2025-11-25, 2026-07-28]}\n- {id: t/b, subject: x, reason: *r, revision: *v}\n- *e\n")
	f.Fuzz(func(t *testing.T, text string) {
		baseline, err := reports.ParseBaseline("known.yaml", []byte(text))
		if err != nil {
			return
		}
		const runs = "t/a fail, t/b fail x y | t/a pass, t/b fail x"
		g := NewWithT(t)
		update, err := reports.Gate{Baseline: baseline}.UpdateBaseline(gateReport(runs))
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("edit it by hand")))
			return
		}
		again, err := reports.Gate{Baseline: update.Baseline}.UpdateBaseline(gateReport(runs))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.Added + len(again.Removed)).To(BeZero())
	})
}
