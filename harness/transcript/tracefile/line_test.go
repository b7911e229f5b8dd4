package tracefile

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/secret"
)

func TestTracefile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "tracefile")
}

var _ = DescribeTable("a trace of the first release fits today's format, and loses nothing", func(file string) {
	stored, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	Expect(stored).NotTo(BeEmpty())
	reader := NewReader(bytes.NewReader(stored), len(stored))
	for raw := range bytes.Lines(stored) {
		line, err := reader.Next()
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Marshal(line)).To(MatchJSON(raw))
	}
},
	Entry("on stdio", "testdata/version-1-stdio.jsonl"),
	Entry("over HTTP", "testdata/version-1-http.jsonl"),
)

var _ = DescribeTable("masking a frame", func(frame, want string) {
	var secrets secret.Set
	secrets.AddArguments(map[string]any{"token": "s3cret-1", "pin_key": json.Number("481516"), "pass": "abc", "password": "content"})
	Expect(MaskFrame(frame, &secrets)).To(Equal(want))
},
	Entry("keeps the layout", `{ "a" : [1, "x s3cret-1"] } `, `{ "a" : [1, "x REDACTED"] } `),
	Entry("keeps a number JSON", `{"a":94815160}`, `{"a":"REDACTED"}`),
	Entry("keeps the name of a short secret", `{"pass": "abc","a":"abc","b":"content"}`, `{"pass": "REDACTED","a":"abc","b":"REDACTED"}`),
	Entry("finds a short secret that stands alone", `{"pass": "abc"}`, `{"pass": "REDACTED"}`),
	Entry("keeps a word that is structure", `{"content":{"type":"content","s3cret-1":1}}`, `{"content":{"type":"content","REDACTED":1}}`),
	Entry("takes what is no JSON as text", `{"content": s3cret-1`, `{"REDACTED": REDACTED`),
	Entry("goes on after the JSON", `{} s3cret-1`, `{} REDACTED`),
)
