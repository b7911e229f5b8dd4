package suites_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

const replicasID = "http/replicas-share-sessions"

var _ = DescribeTable("replicas that share no sessions give one finding, and the same report in 50 runs", Label("http"), func(transport spec.Transport, quirk string) {
	target := testkit.Specimen(transport, quirk)
	var first []string
	for range 50 {
		report, err := harness.Run(GinkgoT().Context(), ledger(), target, harness.Options{Revisions: spec.Only(spec.V20251125)})
		Expect(err).NotTo(HaveOccurred())
		Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ConsistOf(replicasID))
		Expect(report.Verdict).To(Equal(reports.VerdictFail))
		results := slices.Clone(report.Problems)
		for _, result := range report.Results() {
			results = append(results, fmt.Sprint(result.ID, result.Status, result.Message))
		}
		if first == nil {
			first = results
		}
		Expect(slices.Equal(results, first)).To(BeTrue(), func() string { return fmt.Sprint("only now: ", without(results, first)) })
	}
},
	Entry("by connection", spec.HTTP, "replicas-by-connection"),
	Entry("by request", spec.HTTP, "replicas-by-request"),
	Entry("at random", spec.HTTP, "replicas-at-random"),
	Entry("with status 400", spec.HTTP, "replicas-400"),
	Entry("over HTTP+SSE", spec.SSE, "replicas-sse"),
)

var _ = It("gives replicas that share no sessions no pass where their requirement is skipped", Label("http"), func() {
	report := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, "replicas-by-request"), harness.Options{Revisions: spec.Only(spec.V20251125), Skip: spec.Selectors{replicasID}})
	Expect(report.Verdict).To(Equal(reports.VerdictError))
})

var _ = DescribeTable("one server is not taken for replicas", Label("http"), func(status int, refuses func(ping int64) bool, want reports.Status) {
	var pings atomic.Int64
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		refused := request.Method == "ping" && refuses(pings.Add(1))
		if refused {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(status)
		}
		return refused
	})
	options := harness.Options{Revisions: spec.Only(spec.V20251125)}
	var replicas []harness.Part
	for _, part := range suites.All() {
		if check, isCheck := part.(*harness.Check); isCheck && check.ID == replicasID {
			replicas = append(replicas, part)
		}
	}
	Expect(testkit.Result(testkit.Judge(replicas, target, options), replicasID).Status).To(Equal(want))
},
	Entry("if it ends the session for good", http.StatusNotFound, func(ping int64) bool { return ping > 3 }, reports.Untested),
	Entry("if it refuses one of several requests that overlap", http.StatusBadRequest, func(ping int64) bool { return ping == 3 }, reports.Pass),
	Entry("nor passed, if every other request fails", http.StatusInternalServerError, func(ping int64) bool { return ping%2 == 0 }, reports.Untested),
	Entry("if it throttles them", http.StatusTooManyRequests, func(ping int64) bool { return ping > 3 }, reports.Untested),
)
