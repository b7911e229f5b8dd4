package transcript

import (
	"bytes"
	"encoding/json"
	"os"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

var _ = ginkgo.DescribeTable("a trace of the first release fits today's format, and loses nothing", func(file string) {
	stored, err := os.ReadFile(file)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	gomega.Expect(stored).NotTo(gomega.BeEmpty())
	for raw := range bytes.Lines(stored) {
		var line traceLine
		gomega.Expect(json.Unmarshal(raw, &line)).To(gomega.Succeed())
		gomega.Expect(line.FormatVersion).To(gomega.Equal(traceFormatVersion))
		gomega.Expect(json.Marshal(line)).To(gomega.MatchJSON(raw))
	}
},
	ginkgo.Entry("on stdio", "testdata/version-1-stdio.jsonl"),
	ginkgo.Entry("over HTTP", "testdata/version-1-http.jsonl"),
)
