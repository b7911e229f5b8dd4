//go:build field

package field_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// officialClient uses servers, each a URL or a command, and returns all that it got from each.
type officialClient func(targets ...[]string) []string

func scripted(command ...string) officialClient {
	return func(targets ...[]string) []string {
		GinkgoHelper()
		encoded, _ := json.Marshal(targets)
		cmd := exec.CommandContext(GinkgoT().Context(), command[0], append(command[1:], string(encoded))...)
		cmd.Stderr = GinkgoWriter
		got, err := cmd.Output()
		Expect(err).NotTo(HaveOccurred())
		return strings.Split(strings.TrimSpace(string(got)), "\n")
	}
}

func goSession(ctx context.Context, target []string) *mcp.ClientSession {
	GinkgoHelper()
	client := mcp.NewClient(&mcp.Implementation{Name: "go", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
	})
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: target[0]}
	if !strings.HasPrefix(target[0], "http://") {
		transport = &mcp.CommandTransport{Command: exec.Command(target[0], target[1:]...)}
	}
	session, err := client.Connect(ctx, transport, nil)
	Expect(err).NotTo(HaveOccurred())
	return session
}

func goClient(targets ...[]string) (got []string) {
	for _, target := range targets {
		got = append(got, useWithGo(target))
	}
	return got
}

func useWithGo(target []string) string {
	GinkgoHelper()
	ctx := GinkgoT().Context()
	session := goSession(ctx, target)
	var got []any
	keep := func(result any, err error) {
		Expect(err).NotTo(HaveOccurred())
		got = append(got, result)
	}
	keep(session.ListTools(ctx, nil))
	keep(session.ListResources(ctx, nil))
	keep(session.CallTool(ctx, &mcp.CallToolParams{Name: "measure", Arguments: map[string]any{"text": "two words"}}))
	keep(session.CallTool(ctx, &mcp.CallToolParams{Name: "route", Arguments: map[string]any{"region": "São Paulo", "shard": 3}}))
	keep(session.CallTool(ctx, &mcp.CallToolParams{Name: "ask_name"}))
	// At 2026-07-28 the SDK cannot decode a request for roots that has no params, with or without the recorder.
	roots, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "list_roots"})
	got = append(got, roots, fmt.Sprint(err))
	Expect(session.Close()).To(Succeed())
	encoded, _ := json.Marshal(got)
	return string(encoded)
}

// record puts the binary's recorder in front of a target while use runs, and returns the trace.
func record(target harness.Target, use func(recorded []string)) (trace string) {
	GinkgoHelper()
	trace = filepath.Join(GinkgoT().TempDir(), "trace.jsonl")
	command := []string{testkit.Build("cmd/mcp-conform"), "record", "--trace", trace}
	if target.URL == "" {
		use(slices.Concat(command, []string{"--"}, target.Command))
		return trace
	}
	proxy := exec.Command(command[0], append(command[1:], "--listen", "0", target.URL)...)
	proctree.Interruptible(proxy)
	told, err := proxy.StderrPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(proxy.Start()).To(Succeed())
	defer func() {
		Expect(proctree.Interrupt(proxy.Process)).To(Succeed())
		Expect(proxy.Wait()).To(Succeed())
	}()
	line, _ := bufio.NewReader(told).ReadString('\n')
	_, url, _ := strings.Cut(strings.TrimSpace(line), "Point the client at ")
	Expect(url).To(HavePrefix("http://127.0.0.1:"), line)
	use([]string{url})
	return trace
}

func judgeTrace(side spec.Side, trace string) *reports.Report {
	GinkgoHelper()
	traces, err := suites.Traces()
	Expect(err).NotTo(HaveOccurred())
	traces.Paths, traces.Side = []string{trace}, side
	report, err := traces.Judge(GinkgoT().Context(), harness.Options{})
	Expect(err).NotTo(HaveOccurred())
	return report
}

var _ = Describe("a recording", Label("record"), func() {
	const stateless, handshake = "", "handshake-only"
	typescript := func(mode string) officialClient { return scripted("node", "testdata/node/use.mjs", mode) }
	python := scripted(cmp.Or(os.Getenv("MCP_FIELD_PYTHON"), "../../.ci/cache/python/bin/python"), "testdata/python/use.py")

	DescribeTable("leaves an official client's results unchanged, and both sides pass",
		func(use officialClient, transport spec.Transport, quirk string) {
			start := func() harness.Target { return testkit.Specimen(transport, strings.Fields(quirk)...) }
			direct := start()
			trace := record(start(), func(recorded []string) {
				got := use(recorded, append(direct.Command, strings.Fields(direct.URL)...))
				Expect(got).To(HaveExactElements(ContainSubstring("characters"), got[0]))
			})

			server, client := judgeTrace(spec.ServerSide, trace), judgeTrace(spec.ClientSide, trace)
			GinkgoWriter.Print(testkit.Text(server), testkit.Text(client))
			for _, report := range []*reports.Report{server, client} {
				Expect(report.Verdict).To(Equal(reports.VerdictPass))
				Expect(report.Notices).NotTo(ContainElement(ContainSubstring("The client broke")))
			}
			Expect(server.Runs).To(ConsistOf(HaveField("Revision", map[string]spec.Revision{stateless: spec.V20260728, handshake: spec.V20251125}[quirk])))
			Expect(testkit.IDs(server, reports.Fail, spec.Should)).To(BeEmpty())
			Expect(testkit.IDs(server, reports.Pass, spec.Must)).To(ContainElement("tools/output-matches-schema"))
			Expect(testkit.IDs(client, reports.Pass, spec.Must)).To(ContainElement("client/message-valid"))
			// The TypeScript client's close() sends no DELETE. Whether that shows depends on its GET stream having opened.
			Expect(testkit.IDs(client, reports.Fail, spec.Advice)).To(Or(BeEmpty(), ConsistOf("client/session-ended")))
		},
		Entry("TypeScript 1 on stdio", typescript("v1"), spec.Stdio, handshake),
		Entry("TypeScript 1 over HTTP", typescript("v1"), spec.HTTP, handshake),
		Entry("TypeScript 1 over HTTP+SSE", typescript("v1"), spec.SSE, handshake),
		Entry("TypeScript 2 on stdio", typescript("auto"), spec.Stdio, stateless),
		Entry("TypeScript 2 over HTTP", typescript("auto"), spec.HTTP, stateless),
		Entry("TypeScript 2 on stdio, falling back", typescript("auto"), spec.Stdio, handshake),
		Entry("TypeScript 2 over HTTP, falling back", typescript("auto"), spec.HTTP, handshake),
		Entry("Python on stdio", python, spec.Stdio, handshake),
		Entry("Python over HTTP", python, spec.HTTP, handshake),
		Entry("Go on stdio", officialClient(goClient), spec.Stdio, stateless),
		Entry("Go over HTTP", officialClient(goClient), spec.HTTP, stateless),
		Entry("Go on stdio, falling back", officialClient(goClient), spec.Stdio, handshake),
		Entry("Go over HTTP, falling back", officialClient(goClient), spec.HTTP, handshake),
	)

	It("shows a bug that only a test's own arguments reach", func(ctx context.Context) {
		const id = "tools/output-matches-schema"
		accounts := harness.Target{Command: []string{"node", "testdata/node/accounts.mjs"}}
		ran := testkit.Judge(suites.All(), accounts, harness.Options{Calls: everyTool, Only: spec.Selectors{id}, Revisions: spec.Only(spec.V20251125)})
		Expect(testkit.Result(ran, id).Status).To(Equal(reports.Pass))

		trace := record(accounts, func(target []string) {
			session := goSession(ctx, target)
			Expect(session.ListTools(ctx, nil)).Error().NotTo(HaveOccurred())
			Expect(session.CallTool(ctx, &mcp.CallToolParams{Name: "balance", Arguments: map[string]any{"account": "DE-7741-0093"}})).Error().NotTo(HaveOccurred())
			Expect(session.Close()).To(Succeed())
		})
		judged := judgeTrace(spec.ServerSide, trace)
		Expect(judged.Verdict).To(Equal(reports.VerdictFail))
		Expect(testkit.IDs(judged, reports.Fail, spec.Must)).To(ConsistOf(id), testkit.Text(judged))
	})
})
