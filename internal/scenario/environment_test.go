package scenario

import (
	"bytes"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var _ = Describe("${env:NAME}", func() {
	const echoes = `
name: a rule
steps:
  - request: tools/call
    params: {name: echo, arguments: {text: "${env:CONFORM_WORD}, ${env:CONFORM_UNSET:-world}"}}
    expect: {result: {content: [{text: "${env:CONFORM_EXPECTED}"}]}}
`
	It("is sent and compared", func() {
		GinkgoT().Setenv("CONFORM_WORD", "hello")
		GinkgoT().Setenv("CONFORM_EXPECTED", "hello, world")
		Expect(resultOf(echoes, testkit.Specimen(spec.HTTP), newestHandshake).Status).To(Equal(reports.Pass))
	})

	It("stays out of the report and the trace, whatever its name", func() {
		GinkgoT().Setenv("CONFORM_WORD", "swordfish")
		GinkgoT().Setenv("CONFORM_EXPECTED", "open-sesame")
		var trace bytes.Buffer
		report := testkit.Judge(harness.Parts(loaded(saved("s.yaml", echoes))...), testkit.Specimen(spec.HTTP), harness.Options{Trace: &trace})
		Expect(report.Verdict).To(Equal(reports.VerdictFail))
		for _, written := range []string{testkit.Text(report), trace.String()} {
			Expect(written).To(ContainSubstring("REDACTED, world"))
			Expect(written).NotTo(Or(ContainSubstring("swordfish"), ContainSubstring("open-sesame")))
		}
	})

	It("is an error with its line where it is not set", func() {
		_, err := Load(nil, saved("s.yaml", echoes))
		Expect(err).To(MatchError(HaveSuffix("s.yaml:5: ${env:CONFORM_WORD}: the environment variable CONFORM_WORD is not set")))
	})
})
