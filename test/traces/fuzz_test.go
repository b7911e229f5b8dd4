package traces_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit/property"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestTraces(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "traces")
}

var _ = It("judges or refuses a trace, however it was edited", func() {
	old, err := os.ReadFile("testdata/http-notification-200.jsonl")
	Expect(err).NotTo(HaveOccurred())
	traces, _ := suite()
	traces.Paths = []string{GinkgoT().TempDir() + "/trace.jsonl"}
	originals := [][]string{onStdio.lines("a"), expired.lines("a"), statelessOverHTTP.lines("a"), (opening + opening + listing).lines("a"), slices.Collect(strings.Lines(string(old)))}
	property.Check(func(t *rapid.T) {
		lines := slices.Clone(rapid.SampledFrom(originals).Draw(t, "trace"))
		for range 3 {
			// A key of one line gets the value that another line has, or none.
			var to, from map[string]any
			i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
			_, _ = json.Unmarshal([]byte(lines[i]), &to), json.Unmarshal([]byte(rapid.SampledFrom(lines).Draw(t, "other")), &from)
			keys := slices.Concat(slices.Sorted(maps.Keys(to)), slices.Sorted(maps.Keys(from)))
			if key := rapid.SampledFrom(keys).Draw(t, "key"); key != "sequence" {
				to[key] = from[key]
			}
			edited, _ := json.Marshal(to)
			lines[i] = string(edited) + "\n"
		}
		if err := os.WriteFile(traces.Paths[0], []byte(strings.Join(lines, "")), 0o600); err != nil {
			t.Fatal(err)
		}
		traces.Side = rapid.SampledFrom([]spec.Side{spec.ServerSide, spec.ClientSide}).Draw(t, "side")
		if report, err := traces.Judge(t.Context(), harness.Options{}); err == nil && report.Verdict == "" {
			t.Fatal("there is neither an error nor a verdict")
		}
	})
})
