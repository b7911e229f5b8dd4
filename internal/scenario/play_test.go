package scenario

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

var newestHandshake = harness.Options{Revisions: spec.Only(spec.V20251125)}

func loaded(paths ...string) []*harness.Check {
	GinkgoHelper()
	checks, err := Load(builtIn, paths...)
	Expect(err).NotTo(HaveOccurred())
	return checks
}

// resultOf plays a scenario named "a rule".
func resultOf(content string, target harness.Target, options harness.Options) reports.Result {
	GinkgoHelper()
	return testkit.Result(testkit.Judge(harness.Parts(loaded(saved("s.yaml", content))...), target, options), "scenario/a-rule")
}

var _ = Describe("playing", func() {
	It("passes every kind of step on the correct specimen, under the built-in watchers", func() {
		scripted := loaded("testdata/passing.yaml", examples)
		unproven, checks := idsOf(scripted), append(suites.All(), harness.Parts(scripted...)...)
		for _, transport := range spec.Transports() {
			report := testkit.Judge(checks, testkit.Specimen(transport, "strictest-order"), harness.Options{Skip: spec.Selectors{"compat/request-overtakes-initialized"}})
			Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(BeEmpty(), testkit.Text(report))
			Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
			for _, result := range report.Results() {
				if i := slices.Index(unproven, result.ID); i >= 0 && result.Status == reports.Pass {
					unproven = slices.Delete(unproven, i, i+1)
				}
			}
		}
		Expect(unproven).To(BeEmpty())
	})

	It("fails the strict order on a server that serves ahead of notifications/initialized", func() {
		report := testkit.Judge(harness.Parts(loaded(examples+"/strict-order.yaml")...), testkit.Specimen(spec.Stdio), newestHandshake)
		Expect(testkit.Result(report, "scenario/strict-order").Message).To(ContainSubstring("request tools/list: expected a refusal, but got the result"))
		Expect(report.Verdict).To(Equal(reports.VerdictFail))
	})

	It("skips a scenario for a version that the server does not offer", func() {
		result := resultOf("client: {version: DRAFT-2027-v1}\n"+withSteps("{request: ping, expect: {result: {}}}"), testkit.Specimen(spec.HTTP), newestHandshake)
		Expect(result).To(And(HaveField("Status", reports.Skip), HaveField("Message", ContainSubstring("the server offers"))))
	})

	It("has the results of its calls held to the tool's outputSchema", func() {
		const id = "tools/output-matches-schema"
		checks := append(suites.All(), harness.Parts(loaded(saved("s.yaml", withSteps("{request: tools/call, params: {name: measure, arguments: {text: hi}}, expect: {result: {}}}")))...)...)
		options := harness.Options{Revisions: newestHandshake.Revisions, Only: spec.Selectors{id, "scenario"}}
		Expect(testkit.Result(testkit.Judge(checks, testkit.Specimen(spec.HTTP), options), id).Status).To(Equal(reports.Pass))
		Expect(testkit.Result(testkit.Judge(checks, testkit.Specimen(spec.HTTP, "call-output-mismatch"), options), id).Status).To(Equal(reports.Fail))
	})

	const echo = "request: tools/call, params: {name: echo, arguments: {text: hi}}"
	for _, transport := range spec.Transports() {
		DescribeTable(fmt.Sprint("says on ", transport, " where a mismatch is, what was expected and what came"),
			func(message string, steps ...string) {
				result := resultOf(withSteps(steps...), testkit.Specimen(transport), newestHandshake)
				Expect(result.Status).To(Equal(reports.Fail), result.Message)
				Expect(result.Message).To(And(ContainSubstring(fmt.Sprintf("s.yaml:%d, ", 2+len(steps))), MatchRegexp(message)))
				Expect(result.Evidence).NotTo(BeEmpty())
			},
			func(message string, _ ...string) string { return message },
			Entry(nil, `expected result.content\[0\].text to be "ho", but got "hi"\.`, "{"+echo+", expect: {result: {content: [{text: ho}]}}}"),
			Entry(nil, `expected result.isError to be true, but got nothing\.`, "{"+echo+", expect: {result: {isError: true}}}"),
			Entry(nil, `expected result.isError to be false, but got nothing\.`, "{request: ping, expect: {result: {isError: false}}}"),
			Entry(nil, `expected result.tools to have an item like {"name":"gone"}`, "{request: tools/list, expect: {result: {tools: [{name: gone}]}}}"),
			Entry(nil, `expected error -32601, but got .*the result {}`, "{request: ping, expect: {error: -32601}}"),
			Entry(nil, `expected error.code to be -32602, but got -32601`, "{request: gone, expect: {error: -32602}}"),
			Entry(nil, `expected a result, but got error -32601`, "{request: gone, expect: {result: {}}}"),
			Entry(nil, `expected a result, but got error -32601`, "{request: gone, expect: {schema: {}}}"),
			Entry(nil, `expected result.content to fit the schema \(.*\), but got \[`, "{"+echo+", expect: {schema: {properties: {content: {maxItems: 0}}}}}"),
			Entry(nil, `expected a refusal or result.a to be 1 \(it has nothing\), but got`, "{request: ping, expect: {oneOf: [{refused: true}, {result: {a: 1}}]}}"),
			Entry(nil, `expected no answer, but got .*the result`, "{request: ping, expect: {noAnswer: true}}"),
			Entry(nil, `expected no answer, but got .*(error -32700|HTTP 400)`, "{raw: '{', expect: {noAnswer: true}}"),
			Entry(nil, `expected a value at result.gone to save as x`, "{request: ping, expect: {result: {}}}", "{request: ping, save: {x: result.gone}}"),
			Entry(nil, `expected an error, but got (no answer|HTTP 202)`, "{notify: x, within: 500ms, expect: {error: {}}}"),
			Entry(nil, `expected the server's request, but got`, "{request: ping}", "{answer: roots/list, result: {}, within: 50ms}"),
			Entry(nil, `expected params.progress to be 9, but got 3`,
				"{request: tools/call, params: {name: count, _meta: {progressToken: p}}}", "{await: notifications/progress, within: 50ms, expect: {params: {progress: 9}}}"),
			Entry(nil, `expected the notification, but got none within 50ms`,
				"{request: tools/call, params: {name: count, _meta: {progressToken: p}}}", "{request: ping}", "{await: notifications/progress, within: 50ms}"),
		)
	}

	It("fails an answer step that a stateless server never asks for", func() {
		content := withSteps("{"+echo+"}", "{answer: roots/list, result: {roots: []}}")
		result := resultOf(content, testkit.Specimen(spec.HTTP), harness.Options{Revisions: spec.Stateless()})
		Expect(result.Message).To(ContainSubstring("answer roots/list: expected the server's request, but got the result"))
	})

	It("does not take a dead server's silence for no answer", func() {
		content := withSteps("{notify: notifications/initialized, expect: {noAnswer: true}}") + "handshake: false"
		result := resultOf(content, testkit.Specimen(spec.Stdio, "crash-on-early-initialized"), newestHandshake)
		Expect(result.Message).To(ContainSubstring("expected the server to answer the next request"))
	})

	It("shows silence without a timeout", func() {
		// A wait for the timeout would run into the deadline.
		options := harness.Options{Timeout: time.Hour, Deadline: time.Minute, Revisions: spec.Only(spec.V20251125)}
		content := withSteps(`together: [{request: tools/call, id: slow, params: {name: count}, expect: {oneOf: [{noAnswer: true}, {result: {}}]}},
      {notify: notifications/cancelled, params: {requestId: slow}, expect: {noAnswer: true}}]`)
		Expect(resultOf(content, testkit.Specimen(spec.Stdio), options).Status).To(Equal(reports.Pass))
	})

	It("judges a 401 that it expects", func() {
		server, err := faults.New()
		Expect(err).NotTo(HaveOccurred())
		handler := server.Handler()
		target := harness.Target{Header: http.Header{"Authorization": {"Bearer right"}}}
		target.URL = testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer right" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(w, r)
		})) + "/mcp"
		content := withSteps("{request: ping, headers: {Authorization: null}, expect: {status: 401}}",
			"{request: ping, headers: {Authorization: Bearer wrong}, expect: {refused: true}}", "{request: ping, expect: {result: {}}}")
		Expect(resultOf(content, target, newestHandshake).Status).To(Equal(reports.Pass))
		result := resultOf(withSteps("{request: ping, expect: {status: 401}}"), target, newestHandshake)
		Expect(result.Status).To(Equal(reports.Fail), "a step that changes no header keeps the credentials")
	})

	It("does not send a batch with a tool call again after a bare 503", func() {
		server, err := faults.New()
		Expect(err).NotTo(HaveOccurred())
		handler := server.Handler()
		var batches atomic.Int64
		url := testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Batch") == "" {
				handler.ServeHTTP(w, r)
				return
			}
			batches.Add(1)
			http.Error(w, "No upstream", http.StatusServiceUnavailable)
		}))
		step := `{raw: '[{"id":"a","method":"ping"},{"id":"b","method":"tools/call","params":{"name":"remember"}}]', headers: {X-Batch: "1"}, expect: {result: {}}}`
		result := resultOf(withSteps(step), harness.Target{URL: url + "/mcp"}, harness.Options{Revisions: spec.Only(spec.V20250326)})
		Expect(result.Cause).To(Equal(reports.Throttled))
		Expect(batches.Load()).To(BeEquivalentTo(1))
	})

	DescribeTable("calls no tool that --never-call forbids",
		func(steps ...string) {
			var trace bytes.Buffer
			options := harness.Options{Trace: &trace, Calls: harness.Calls{Never: []string{"ec*"}}}
			Expect(resultOf(withSteps(steps...), testkit.Specimen(spec.HTTP), options).Cause).To(Equal(reports.NotAllowed))
			Expect(trace.String()).To(And(ContainSubstring("initialize"), Not(ContainSubstring("tools/call"))))
		},
		Entry("nor any other of that scenario", "{request: tools/call, params: {name: count}}", "{"+echo+", expect: {result: {}}}"),
		Entry("by a variable", `{request: tools/list, save: {n: "result.tools[0].name"}}`, `{request: tools/call, params: {name: "${n}"}, expect: {result: {}}}`),
		Entry("in a notification", "{notify: tools/call, params: {name: echo}, expect: {noAnswer: true}}"),
		Entry("in a raw batch", `{raw: '[{"id":1,"method":"tools/call","params":{"name":"echo"}}]', expect: {result: {}}}`),
		Entry("in raw bytes that are not one JSON value", `{raw: '{"id":1,"method":"tools/call","params":{"name":"echo"}} x', expect: {result: {}}}`),
	)

	DescribeTable("is skipped only where a correct server could not pass it",
		func(extra, step string, transport spec.Transport, revision spec.Revision, status reports.Status) {
			result := resultOf(withSteps(step)+extra, testkit.Specimen(transport), harness.Options{Revisions: spec.Only(revision)})
			Expect(result.Status).To(Equal(status), result.Message)
		},
		Entry("before a handshake that the revision lacks", "handshake: false", "{request: tools/list, expect: {refused: true}}", spec.HTTP, spec.V20260728, reports.Skip),
		Entry("unless it names the revision", "handshake: false\nrevisions: 2026-07-28", "{request: tools/list, expect: {result: {}}}", spec.Stdio, spec.V20260728, reports.Pass),
		Entry("with a method that the revision lacks", "", "{request: ping, expect: {result: {}}}", spec.HTTP, spec.V20260728, reports.Skip),
		Entry("unless it names the revision", "revisions: 2026-07-28", "{request: ping, expect: {error: -32601}}", spec.HTTP, spec.V20260728, reports.Pass),
		Entry("with a status on stdio", "", "{request: ping, expect: {status: 200}}", spec.Stdio, spec.V20251125, reports.Skip),
		Entry("but not as one of several", "", "{request: ping, expect: {oneOf: [{status: 400}, {result: {}}]}}", spec.Stdio, spec.V20251125, reports.Pass),
		Entry("with headers on stdio", "", "{request: ping, headers: {Origin: null}, expect: {result: {}}}", spec.Stdio, spec.V20251125, reports.Skip),
		Entry("without the capability", "needs: experimental.notes", "{request: ping, expect: {result: {}}}", spec.HTTP, spec.V20251125, reports.Skip),
	)

	DescribeTable("tells the watchers when a step breaks a client's rule",
		func(revision spec.Revision, extra, step string, breaks bool) {
			breaches := &harness.Check{ID: "test/lawful", Level: spec.Must, JudgesExcused: true, Watch: func(w *harness.Watch) func(*transcript.Event) {
				// Discovery marks its own search for replicas in the same way.
				return func(e *transcript.Event) {
					w.That(e.Kind != transcript.Breach || strings.Contains(e.Note, "replicas"), e, "%s", e.Note)
				}
			}}
			if strings.Contains(step, "headers") {
				extra += "\ntransports: http"
			}
			content := withSteps(step, "{request: tools/list, expect: {result: {}}}") + "revisions: " + string(revision) + "\n" + extra
			report := testkit.Judge(append(harness.Parts(loaded(saved("s.yaml", content))...), breaches), testkit.Specimen(spec.HTTP), harness.Options{Revisions: spec.Only(revision)})
			result := testkit.Result(report, "test/lawful")
			Expect(result.Status).To(Equal(map[bool]reports.Status{true: reports.Fail, false: reports.Pass}[breaks]), result.Message)
		},
		func(_ spec.Revision, extra, step string, _ bool) string { return extra + " " + step },
		Entry(nil, spec.V20251125, "", "{request: tools/call, id: mine, params: {name: gone}, headers: {X-Tenant: a}}", false),
		Entry(nil, spec.V20251125, "handshake: false", "{request: initialize}\n  - {request: ping}\n  - {notify: notifications/initialized}", false),
		Entry(nil, spec.V20251125, "client: {version: 1999-01-01}", "{request: vendor/method}", false),
		Entry(nil, spec.V20260728, "", "{request: tools/list, params: {_meta: {progressToken: 1}}}", false),
		Entry(nil, spec.V20251125, "handshake: false", "{request: tools/list}", true),
		Entry(nil, spec.V20251125, "handshake: false", "{request: initialize}", true),
		Entry(nil, spec.V20251125, "", "{request: initialize}", true),
		Entry(nil, spec.V20251125, "", "{raw: x}", true),
		Entry(nil, spec.V20251125, "", "{request: ping, headers: {accept: text/html}}", true),
		Entry(nil, spec.V20251125, "", "{request: ping, id: 1}", true),
		Entry(nil, spec.V20251125, "", "{request: ping, breaks: a rule}", true),
		Entry(nil, spec.V20251125, "", "{request: resources/read}", true),
		Entry(nil, spec.V20251125, "", "{notify: ping}", true),
		Entry(nil, spec.V20251125, "", "{notify: notifications/roots/list_changed}", true),
		Entry(nil, spec.V20260728, "", "{request: ping}", true),
		Entry(nil, spec.V20260728, "", "{request: tools/list, omit: params._meta}", true),
		Entry(nil, spec.V20260728, "", `{request: tools/list, params: {_meta: {io.modelcontextprotocol/protocolVersion: "1"}}}`, true),
		Entry(nil, spec.V20260728, "client: {version: 2099-01-01}", "{request: tools/list}", true),
	)
})

var _ = DescribeTable("a subset",
	func(want, got string, holds bool) {
		parsed := func(raw string) transcript.Value {
			value, err := transcript.Parse([]byte(raw))
			Expect(err).NotTo(HaveOccurred())
			return value
		}
		Expect(fits(parsed(want), parsed(got))).To(Equal(holds))
	},
	func(want, got string, holds bool) string { return fmt.Sprint(want, " in ", got, ": ", holds) },
	Entry(nil, `{"a":1}`, `{"a":1.0,"b":2}`, true),
	Entry(nil, `{"a":1}`, `{"a":"1"}`, false),
	Entry(nil, `9007199254740993`, `9007199254740992`, false),
	Entry(nil, `{"a":null}`, `{}`, false),
	Entry(nil, `{"a":false}`, `{}`, false),
	Entry(nil, `{"a":{}}`, `{"a":[]}`, false),
	Entry(nil, `[]`, `[1]`, false),
	Entry(nil, `[1]`, `[]`, false),
	Entry(nil, `[2,1]`, `[1,3,2]`, true),
	Entry(nil, `[1,1]`, `[1,2]`, false),
	Entry(nil, `[{},{"a":1}]`, `[{"a":1},{"a":2}]`, true),
	Entry(nil, `[{},{"a":1},{"a":1}]`, `[{"a":1},{"a":2},{"a":3}]`, false),
)

var builtIn = func() []string {
	ledger, _ := suites.Ledger() // its own tests show it to be sound
	return ledger.IDs()
}()
