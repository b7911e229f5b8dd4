package traces_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const output, answered = "tools/output-matches-schema", "jsonrpc/request-answered"

var wrongResult = strings.Replace(called, `"structuredContent":{"n":1}`, `"structuredContent":{"n":"1"}`, 1)

var cutOff = session + then("POST s=1,v=2025-11-25 "+list, "200 t=text/event-stream", "end")

const toolsChanged = `< {@"method":"notifications/tools/list_changed"}`

// relist lists the tool again, with a type for its output.
func relist(kind string) script {
	return then(`> {@"id":7,"method":"tools/list"}`, "< "+listed).with(`"id":1`, `"id":7`, "integer", kind)
}

func TestServerFaults(t *testing.T) {
	for name, fault := range map[string]struct {
		id string
		script
	}{
		"a result":                  {output, onStdio.with(called, wrongResult)},
		"a result before its list":  {output, ready + then("> "+call, "< "+wrongResult, "> "+list, "< "+listed)},
		"a result on its own POST":  {output, statelessOverHTTP.with(`"structuredContent":{"n":1}`, `"structuredContent":{"n":"1"}`)},
		"a result without sessions": {output, opening + opening + listing + then("POST v=2025-11-25 "+call, "200", "< "+wrongResult, "end")},
		"a result across a change":  {output, ready + then("> "+list, "< "+listed, "> "+call, toolsChanged, "< "+wrongResult) + relist("integer")},
		"a result of a task": {output, ready + then("> "+list, "< "+listed, `> {@"id":2,"method":"tools/call","params":{"name":"count","task":{}}}`, `< {@"id":2,"result":{"task":{"taskId":"t"}}}`,
			`> {@"id":3,"method":"tasks/result","params":{"taskId":"t"}}`, `< {@"id":3,"result":{"content":[]}}`)},
		"a crash of a tool":                {"tools/no-crash", onStdio.with(called, `{@"id":2,"result":{"isError":true,"content":[{"type":"text","text":"Cannot read properties of null"}]}}`)},
		"a listed schema":                  {"tools/input-schema-valid", onStdio.with(`"type":"string"`, `"type":"text"`)},
		"an exit":                          {answered, ready + then("> "+call, "crash")},
		"a hang":                           {answered, ready + then("> "+list, "wait")},
		"a ping behind a tool":             {answered, ready + then("> "+call, `> {@"id":9,"method":"ping"}`, "wait")},
		"an empty response":                {answered, opening + then("POST v=2025-11-25 "+list, "200", "end")},
		"an empty stream":                  {answered, cutOff},
		"an empty stream, cancelled later": {answered, cutOff + then("POST s=1,v=2025-11-25 "+cancel("1"), "202", "end")},
		"a second response":                {"jsonrpc/one-answer", onStdio + script("< "+listed)},
		"a late first fault":               {"schema/message-valid", onStdio.with(`"content":[`, `"content":[7,`) + "junk afterwards"},
	} {
		t.Run(name, func(t *testing.T) {
			s := script(strings.Replace(string(fault.script), `"tools":{"listChanged":true}`, `"tools":{"listChanged":true},"tasks":{}`, 1))
			report := s.judge(t, spec.ServerSide)
			NewWithT(t).Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ContainElement(fault.id), testkit.Text(report))
		})
	}
}

func TestWhatIsNotHeldAgainstTheServer(t *testing.T) {
	for name, s := range map[string]script{
		"a result after a change of tools":    onStdio.with(called, `{@"method":"notifications/tools/list_changed"}`+"\n< "+wrongResult),
		"a masked value":                      onStdio.with(`"structuredContent":{"n":1}`, `"structuredContent":{"n":"REDACTED"}`),
		"a slow tool":                         onStdio.with("< "+called, "", `"p"}}}`, `"q"}}}`) + "wait",
		"a request that was cancelled":        onStdio + "wait\ncrash",
		"a client that hangs up":              opening + then("POST v=2025-11-25 "+list, "hangup"),
		"a stream of an expired session":      cutOff + script(fmt.Sprintf(ping, 6)),
		"a gateway's error":                   opening + then("POST v=2025-11-25 "+list, "502", "end"),
		"a call across a change of tools":     ready + then("> "+list, "< "+listed, "> "+call, toolsChanged) + relist("string") + then("< "+called),
		"a call before a change of tools":     ready + then("> "+call, "< "+called, toolsChanged) + relist("string"),
		"a change on another stream":          opening + opening + listing + then("GET v=2025-11-25", "200 t=text/event-stream", toolsChanged, "POST v=2025-11-25 "+call, "200", "< "+wrongResult, "end"),
		"a request behind a slow tool":        ready + then("> "+call, "> "+list, "wait"),
		"a request that waits for the client": ready + then("> "+list, `< {@"id":"b","method":"roots/list"}`, "wait"),
		"a cancellation without sessions":     opening + opening + then("POST v=2025-11-25 "+call, "200 t=text/event-stream", "POST v=2025-11-25 "+cancel("2"), "202", "end", "on 5", "end"),
	} {
		t.Run(name, func(t *testing.T) {
			report := s.judge(t, spec.ServerSide)
			NewWithT(t).Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		})
	}
}

func TestBreachExcusesTheServer(t *testing.T) {
	g := NewWithT(t)
	report := onStdio.with(called, wrongResult, "> "+call, "junk hello\n> "+call).judge(t, spec.ServerSide)
	g.Expect(report.Verdict).To(Equal(reports.VerdictPass))
	g.Expect(testkit.Result(report, output).Status).To(Equal(reports.Untested))
	g.Expect(report.Notices).To(ConsistOf(ContainSubstring("The client broke client/only-messages on 1 connection")))
}

func TestProbesAreUntested(t *testing.T) {
	result := testkit.Result(onStdio.judge(t, spec.ServerSide), "jsonrpc/unknown-method")
	NewWithT(t).Expect(result).To(And(HaveField("Status", reports.Untested), HaveField("Cause", reports.NeedsProbe)))
}

func TestGapsLeaveNoVerdict(t *testing.T) {
	whole := onStdio.lines("a")
	for name, gap := range map[string]struct {
		lines []string
		says  string
	}{
		"an empty file":        {nil, "no conversation"},
		"no traffic":           {script("").lines("a"), "no conversation"},
		"a missing line":       {slices.Delete(slices.Clone(whole), 4, 5), "lines of a recorder are missing"},
		"a missing start":      {slices.Concat(whole, onStdio.lines("b")[3:]), "lines of a recorder are missing"},
		"a torn line":          {slices.Concat([]string{onStdio.lines("b")[0][:60]}, whole), "damaged"},
		"an unknown kind":      {slices.Concat(whole[:4], []string{strings.Replace(whole[4], `"sent"`, `"Sent"`, 1)}, whole[5:]), "damaged"},
		"an open request":      {whole[:5], "while a request is open"},
		"a failed write":       {append([]string{strings.Replace(whole[0], `"kind"`, `"lost":1,"kind"`, 1)}, whole[1:]...), "could not write"},
		"an earlier session":   {(inSession + then("POST s=9,v=2025-11-25 "+list, "200", "< "+listed, "end")).lines("a"), "whose start is not in it"},
		"stateless HTTP+SSE":   {(oldStream + toEndpoint(bigCall) + `< {@"id":9,"result":{` + complete + counted + `}}`).lines("a"), "speaks the stateless era"},
		"an earlier handshake": {(listing + opening).lines("a"), "whose start is not in it"},
		"an unknown revision":  {inSession.at("2024-10-07").lines("a"), "does not know"},
		"no result":            {then("POST - "+initialize, "401", "end").lines("a"), "too little to judge"},
		"a future revision":    {onStdio.at("2099-01-01").lines("a"), "newer mcp-conform"},
	} {
		for _, side := range []spec.Side{spec.ClientSide, spec.ServerSide} {
			t.Run(name+"/"+string(side), func(t *testing.T) {
				g, report := NewWithT(t), judgeLines(t, side, gap.lines)
				g.Expect(report.Verdict).To(Equal(reports.VerdictError), testkit.Text(report))
				g.Expect(report.Problems).To(ContainElement(ContainSubstring(gap.says)))
			})
		}
	}
}

func TestRecordersMayInterleave(t *testing.T) {
	var lines []string
	faulty := onStdio.with(called, wrongResult).lines("b")
	for i, line := range onStdio.lines("a") {
		lines = append(lines, line, strings.ReplaceAll(faulty[i], "\n", "\r\n\r\n"))
	}
	g, report := NewWithT(t), judgeLines(t, spec.ServerSide, append([]string{"\uFEFF"}, lines...))
	g.Expect(report.Problems).To(BeEmpty())
	g.Expect(testkit.IDs(report, reports.Fail, spec.Must)).To(ConsistOf(output))
	g.Expect(testkit.Result(report, output)).To(And(HaveField("Examined", 2), HaveField("Failures", 1)))
}

func TestNoEmptyPass(t *testing.T) {
	g := NewWithT(t)
	g.Expect(testkit.Result(expired.judge(t, spec.ClientSide), "client/session-renewed").Status).To(Equal(reports.Untested))
	asks := statelessOnStdio.with(`"tools":{}`, `"tools":{},"prompts":{}`) +
		then(`> {@"id":1,"method":"prompts/get","params":{"name":"a",`+meta+`}}`, `< {@"id":1,"result":{"resultType":"input_required","requestState":"first"}}`)
	g.Expect(testkit.Result(asks.judge(t, spec.ServerSide), "prompts/no-crash").Status).To(Equal(reports.Untested))
}
