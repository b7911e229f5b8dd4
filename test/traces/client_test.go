package traces_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const ping = `POST s=1,v=2025-11-25 {@"id":%d,"method":"ping"}` + "\n404\nend\n"

func then(steps ...string) script { return script(strings.Join(steps, "\n") + "\n") }

var (
	cancelledTask = ready.with(`"tools":{"listChanged":true}`, `"tools":{},"tasks":{"cancel":{},"requests":{"tools":{"call":{}}}}`) + then(
		`> {@"id":2,"method":"tools/call","params":{"name":"count","task":{}}}`, `< {@"id":2,"result":{"task":{"taskId":"t"}}}`, cancelTask)
	retried = statelessOnStdio + then(`> {@"id":1,"method":"tools/call","params":{"name":"count",`+meta+`}}`, `< {@"id":1,"result":{"resultType":"input_required","requestState":"first"}}`,
		`> {@"id":2,"method":"tools/call","params":{"name":"count","requestState":"first",`+meta+`}}`)
)

const cancelTask = `> {@"id":3,"method":"tasks/cancel","params":{"taskId":"t"}}`

// clientFaults holds, for each requirement, scripts that fail it and no other.
var clientFaults = map[string][]script{
	"only-messages": {onStdio + "junk Connecting...", inSession + then("POST s=1,v=2025-11-25 id=1", "400", "end")},
	"envelope-valid": {
		onStdio.with(`{@"id":1,"method"`, `{"jsonrpc":"1.0","id":1,"method"`), onStdio + `> {@"id":null,"method":"ping"}`, onStdio + `> {@"id":9,"method":"ping","params":null}`,
		onStdio + `> {@"method":"ping"}`, onStdio.with(`"a","result":{}`, `"a","result":{},"error":null`),
	},
	"no-batches":    {onStdio + `> [{@"id":8,"method":"ping"},{@"id":9,"method":"ping"}]`},
	"message-valid": {onStdio.with(`"name":"c",`, ``), onStdio.with(`"name":"count","_meta"`, `"name":7,"_meta"`), onStdio.with(`{"uri":"file:///work"}`, `{}`)},
	"keeps-to-revision": {
		onStdio.at(spec.V20250618) + `> {@"id":9,"method":"tasks/list"}`,
		onStdio.at(spec.V20241105).with(`"roots":{`, `"sampling":{},"roots":{`) + then(`< {@"id":"c","method":"sampling/createMessage","params":{"messages":[],"maxTokens":1}}`,
			`> {@"id":"c","result":{"role":"assistant","model":"m","content":{"type":"audio","data":"","mimeType":"audio/wav"}}}`),
	},
	"initialize-first":            {then("> "+list, "< "+listed), then("POST - "+list, "400", "end"), onStdio.at(spec.V20250326).with(`> {@"id":0`, `> [{@"id":0`, `"version":"1"}}}`, `"version":"1"}}}]`)},
	"waits-for-initialize":        {then("> "+initialize, "> "+initialized, "> "+list, "< "+agreed, "< "+listed)},
	"initialized-sent":            {then("> "+initialize, "> "+list, "< "+agreed, "< "+listed)},
	"initialized-before-requests": {then("> "+initialize, "< "+agreed, "> "+list, "> "+initialized)},
	"capabilities-negotiated":     {onStdio + `> {@"id":9,"method":"prompts/list"}`, onStdio.with(`"roots":{"listChanged":true}`, `"roots":{}`)},
	"request-ids-unique":          {onStdio + `> {@"id":1,"method":"ping"}`, statelessOnStdio + then("> "+discover, "> "+discover)},
	"progress-tokens-unique":      {onStdio.with("< "+called, "")},
	"cancels-own-requests":        {onStdio.with(`"requestId":3`, `"requestId":"3"`), onStdio.with(`"requestId":3`, `"requestId":0`), then("POST - "+initialize, "POST - "+cancel("0"))},
	"cancels-tasks-as-tasks":      {cancelledTask.with(cancelTask, "> "+cancel("2"))},
	"retry-has-new-id":            {retried.with(`"id":2`, `"id":1`)},
	"answers-match-requests":      {onStdio + `> {@"id":"a","result":{}}`, onStdio + `> {@"result":{}}`},
	"ping-answered": {
		onStdio.with(`"a","result":{}`, `"a","error":{"code":-32601,"message":"No"}`),
		onStdio.with(`> {@"id":"a","result":{}}`, "wait") + then(`> {@"id":9,"method":"ping"}`, `< {@"id":9,"result":{}}`),
	},
	"features-declared":     {onStdio.with(`"roots":{"listChanged":true}`, ``, `> {@"method":"notifications/roots/list_changed"}`, ``)},
	"accept-header":         {inSession.with("POST -", "POST a=application/json"), inSession.with("a=text/event-stream", "a=*/*"), statelessOverHTTP.with("POST ", "POST a=text/event-stream,")},
	"content-type":          {inSession.with("POST -", "POST t=text/plain")},
	"version-header":        {inSession.with("GET s=1,v=2025-11-25", "GET s=1"), statelessOverHTTP.with("POST v=2026-07-28,", "POST "), statelessOverHTTP.with("POST v=2026-07-28", "POST v=2025-11-25")},
	"version-header-agreed": {inSession.with("POST s=1,v=2025-11-25", "POST s=1,v=2025-06-18")},
	"session-header":        {inSession.with("POST s=1,", "POST "), inSession.with("GET s=1,", "GET ")},
	"session-ended":         {inSession.with("DELETE s=1,v=2025-11-25\n\t\t404\n\t\tend", "")},
	"session-renewed":       {expired + script(fmt.Sprintf(ping+ping, 6, 7)), expired + script("POST s=1 "+strings.Replace(initialize, `"id":0`, `"id":9`, 1))},
	"request-meta":          {statelessOnStdio + `> {@"id":5,"method":"tools/list"}`, statelessOnStdio.with(`"io.modelcontextprotocol/clientCapabilities":{},`, ``)},
	"names-itself":          {statelessOnStdio.with(`,"io.modelcontextprotocol/clientInfo":{"name":"c","version":"1"}`, ``)},
	"no-responses":          {statelessOnStdio + `> {@"id":7,"result":{}}`},
	"request-state-echoed": {
		statelessOverHTTP.with(`"count","requestState":"first"`, `"count","requestState":"other"`),
		statelessOverHTTP.with(`"count","requestState":"first"`, `"count","inputResponses":{"a":{"action":"decline"}}`),
	},
	"mirror-headers": {statelessOverHTTP.with(",m=tools/list", ""), statelessOverHTTP.with("n=count", "n=other")},
	"param-headers":  {statelessOverHTTP.with(",region==?base64?w6k=?=", ""), statelessOverHTTP.with("=?base64?w6k=?=", "é"), statelessOverHTTP.with("n=count {", "n=count,region=x {")},
}

// cannotHelp holds what a fault fails beside its own requirement.
var cannotHelp = map[string]string{"initialized-sent": "waits-for-initialize"}

func TestClientFaults(t *testing.T) {
	traces, err := suite()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var passed []string
	for _, correct := range []script{onStdio, expired + session.with("s=1", "s=2", "s=1", "s=2"), statelessOnStdio, statelessOverHTTP, cancelledTask, retried} {
		passed = append(passed, testkit.IDs(correct.judge(t, spec.ClientSide), reports.Pass, spec.Advice)...)
	}
	NewWithT(t).Expect(clientFaults).To(HaveLen(len(traces.Client.IDs())))
	for _, id := range traces.Client.IDs() {
		t.Run(id, func(t *testing.T) {
			g, name := NewWithT(t), strings.TrimPrefix(id, "client/")
			g.Expect(passed).To(ContainElement(id))
			g.Expect(clientFaults[name]).NotTo(BeEmpty())
			for i, fault := range clientFaults[name] {
				report := fault.judge(t, spec.ClientSide)
				failed := slices.DeleteFunc(testkit.IDs(report, reports.Fail, spec.Advice), func(other string) bool { return other == "client/"+cannotHelp[name] })
				g.Expect(failed).To(ConsistOf(id), "fault %d:\n%s", i, testkit.Text(report))
				g.Expect(testkit.Result(report, id).Evidence).NotTo(BeEmpty())
			}
		})
	}
}

var (
	opening      = then("POST - "+initialize, "200", "< "+agreed, "end", "POST v=2025-11-25 "+initialized, "202", "end")
	listing      = then("POST v=2025-11-25 "+list, "200", "< "+listed, "end")
	ready        = then("> "+initialize, "< "+agreed, "> "+initialized)
	session      = then("POST - "+initialize, "200 s=1", "< "+agreed, "end", "POST s=1,v=2025-11-25 "+initialized, "202", "end")
	listening    = then("GET s=1,v=2025-11-25", "200 t=text/event-stream")
	oldStream    = then("GET -", "200 t=text/event-stream", "endpoint")
	oldHandshake = toEndpoint(initialize) + then("< "+agreed) + toEndpoint(initialized)
	probe        = strings.Replace(discover, `"id":0`, `"id":"d"`, 1)
	refusal      = `< {@"id":"d","error":{"code":-32601,"message":"No"}}`
	bigCall      = `{@"id":9,"method":"tools/call","params":{"name":"count","arguments":{"text":"` + strings.Repeat("a", 2000) + `"},` + meta + `}}`
)

// toEndpoint posts a message for oldStream, and goes back to that stream.
func toEndpoint(message string) script {
	return then("POST e=1,a=*/* "+message, "202", "end", "on 1")
}

func cancel(id string) string {
	return `{@"method":"notifications/cancelled","params":{"requestId":` + id + `}}`
}

// oddities are unusual, and correct on both sides.
var oddities = map[string]script{
	"stdio":                         onStdio,
	"a session":                     expired,
	"stateless stdio":               statelessOnStdio,
	"stateless HTTP":                statelessOverHTTP,
	"a refused probe":               then("> "+discover, `< {@"id":0,"error":{"code":-32601,"message":"No"}}`) + onStdio,
	"an ignored probe":              then("> "+discover, "wait", `> {@"method":"notifications/cancelled","params":{"requestId":0}}`) + onStdio,
	"a probe answered late":         then("> "+probe) + onStdio + then(refusal),
	"a probe over HTTP":             then("POST v=2026-07-28,m=server/discover "+discover, "400", "end") + inSession,
	"a handshake after all":         statelessOnStdio + onStdio,
	"a ping first":                  then(`> {@"id":"first","method":"ping"}`, `< {@"id":"first","result":{}}`) + onStdio,
	"a rejected version":            then("POST - "+initialize, "200 s=1", "< "+agreed, "end", "DELETE s=1", "200", "end"),
	"a second initialize":           then("> "+initialize, `< {@"id":0,"error":{"code":-32602,"message":"Unsupported"}}`) + onStdio,
	"an older agreement":            onStdio.at(spec.V20250326).with(`"protocolVersion":"2025-03-26"`, `"protocolVersion":"2025-11-25"`),
	"a batch at 2025-03-26":         onStdio.at(spec.V20250326) + then(`> [{@"id":8,"method":"ping"},{@"id":9,"method":"ping"}]`, `< [{@"id":8,"result":{}},{@"id":9,"result":{}}]`),
	"completion at first":           onStdio.at(spec.V20241105) + `> {@"id":9,"method":"completion/complete","params":{"ref":{"type":"ref/prompt","name":"a"},"argument":{"name":"a","value":""}}}`,
	"a method of its own":           onStdio + `> {@"id":9,"method":"acme/reload"}`,
	"a request after a 401":         inSession.with("POST s=1,v=2025-11-25 "+list, string(then("POST s=1,v=2025-11-25 "+list, "401", "end"))+"POST s=1,v=2025-11-25 "+list),
	"a redirect":                    then("POST - "+initialize, "307", "end") + inSession,
	"a health check":                then("GET a=*/*", "406", "end") + inSession + then("GET a=*/*", "406", "end"),
	"a stale session":               then("POST s=9,v=2025-11-25 "+list, "404", "end") + inSession,
	"a request across a 404":        expired + script(fmt.Sprintf(ping, 6)),
	"two sessions":                  inSession + script(strings.ReplaceAll(string(inSession), "s=1", "s=2")),
	"clients without session":       opening + opening + listing + listing,
	"a bare notification":           statelessOverHTTP + then(`POST - {@"method":"notifications/cancelled","params":{"requestId":3}}`, "202", "end"),
	"a new client's ping":           inSession + then(`POST - {@"id":1,"method":"ping"}`, "400", "end"),
	"a 401, and an older agreement": then("POST - "+initialize, "401", "end") + inSession.at(spec.V20250618),
	"a GET without a session": script(strings.ReplaceAll(string(opening), "v=2025-11-25", "-")).at(spec.V20250326) +
		then("GET -", "200 t=text/event-stream", `< {@"method":"notifications/tools/list_changed"}`, "hangup"),
	"a ping at the very end":       onStdio + then(`< {@"id":"z","method":"ping"}`, "wait"),
	"a big call that is dropped":   statelessOverHTTP + then("POST v=2026-07-28,m=tools/call,n=count "+bigCall, "hangup"),
	"a big call that is cancelled": then("> "+bigCall, "> "+cancel("9")) + statelessOnStdio,
	"a list after a header mismatch": then(`POST v=2026-07-28,m=tools/call,n=count {@"id":9,"method":"tools/call","params":{"name":"count","arguments":{"region":"x"},`+meta+`}}`,
		"400", `< {@"id":9,"error":{"code":-32020,"message":"No"}}`, "end") + statelessOverHTTP,
	"a refused probe on HTTP+SSE":          oldStream + toEndpoint(probe) + then(refusal) + oldHandshake,
	"an ignored probe on HTTP+SSE":         oldStream + toEndpoint(probe) + "wait\n" + oldHandshake,
	"a cancelled probe on HTTP+SSE":        oldStream + toEndpoint(probe) + toEndpoint(cancel(`"d"`)) + oldHandshake,
	"a cancelled probe over HTTP":          session + then("POST v=2026-07-28,m=server/discover "+probe, "hangup", "POST - "+cancel(`"d"`), "400", "end"),
	"a probe cancelled late":               then("> "+probe, "> "+initialize, refusal, "> "+cancel(`"d"`), "< "+agreed, "> "+initialized),
	"a probe after the handshake":          then("> "+initialize, "< "+agreed, `< {@"id":"a","method":"ping"}`, "> "+probe, `> {@"id":"a","result":{}}`, refusal, "> "+initialized, "> "+list, "< "+listed),
	"a new client's ping without sessions": opening + then(`POST - {@"id":0,"method":"ping"}`, "200", `< {@"id":0,"result":{}}`, "end") + opening,
	"a ping inside initialize":             opening.with("200\n", string(then("200 t=text/event-stream", `< {@"id":"a","method":"ping"}`, `POST - {@"id":"a","result":{}}`, "202", "end", "on 1"))) + "wait\n" + listing,
	"an initialize after its stream":       oldStream + oldHandshake + then("end", "POST e=1,a=*/* "+initialize, "404", "end"),
	"an unknown version, rejected":         then("> "+initialize, "< "+agreed).with(`"result":{"protocolVersion":"2025-11-25"`, `"result":{"protocolVersion":"2024-10-07"`),
	"a refused answer to a ping":           session + listening + then(`< {@"id":"a","method":"ping"}`, `POST s=1,v=2025-11-25 {@"id":"a","result":{}}`, "503", "end", "wait") + listing.with("POST ", "POST s=1,"),
	"initialize in a batch at first":       ready.at(spec.V20241105).with(`> {@"id":0`, `> [{@"id":0`, `"version":"1"}}}`, `"version":"1"}}}]`),
	"one of two streams closed":            session + listening + listening + then("on 3", "hangup"),
	"a 405 left unread":                    session + then("GET s=1,v=2025-11-25", "405", "hangup"),
}

func TestOddities(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(oddities)) {
		for _, side := range []spec.Side{spec.ClientSide, spec.ServerSide} {
			t.Run(name+"/"+string(side), func(t *testing.T) {
				g, report := NewWithT(t), oddities[name].judge(t, side)
				g.Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
				if g.Expect(report.Notices).To(BeEmpty()); side == spec.ClientSide {
					g.Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(BeEmpty(), testkit.Text(report))
				}
			})
		}
	}
}

func TestAnErrorMayAnswerAnInvalidRequest(t *testing.T) {
	report := (ready + then(`< {@"id":"x"}`, `> {@"id":"x","error":{"code":-32600,"message":"No"}}`)).judge(t, spec.ClientSide)
	NewWithT(t).Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
}
