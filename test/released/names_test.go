package released_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcp-conform/mcp-conform/conformtest"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// The manual also shows these names, outside its programs.
var _ = conformtest.Suite{Target: harness.Target{Command: []string{"./notes-server"}, Env: []string{"A=b"}, URL: "", Header: http.Header{}}}

func TestNamesOfTheManual(t *testing.T) {
	unknownPrompt := &harness.Check{ID: "house/unknown-tool", Level: spec.Must, Start: harness.Own, Run: func(c *harness.Conn) {
		c.Expect(c.Call("tools/list", harness.Object{"cursor": "forged"})).To(harness.BeAnError(-32602))
	}}
	report := conformtest.Run(t, conformtest.Suite{
		Handler: notesHandler(), Path: "/mcp", Checks: []*harness.Check{unknownPrompt},
		Options: harness.Options{
			Revisions: []spec.Revision{spec.V20251125}, Only: spec.Selectors{"house"}, Skip: spec.Selectors{"compat"}, Timeout: time.Minute,
			Calls: harness.Calls{Tools: harness.ReadOnlyTools}, Gate: reports.Gate{Require: spec.Selectors{"house"}},
		},
	})
	var stored strings.Builder
	if err := report.Write(&stored, reports.JSON, reports.Style{}); err != nil {
		t.Fatal(err)
	}
	if read, err := reports.Read(strings.NewReader(stored.String())); err != nil || read.Verdict != reports.VerdictPass {
		t.Errorf("the report reads back as %v, %v", read, err)
	}
}
