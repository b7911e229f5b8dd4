package traces_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/recorder"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var benchCall = strings.ReplaceAll(`{@"id":2,"method":"tools/call","params":{"name":"count","arguments":{"text":"`+strings.Repeat("word ", 200)+`"}}}`, "@", `"jsonrpc":"2.0",`)

// BenchmarkStdio times a round trip of 1 kB to cat, with the recorder and without.
func BenchmarkStdio(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "mcp-conform")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/mcp-conform").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	for _, command := range [][]string{{"cat"}, {binary, "record", "--trace", filepath.Join(b.TempDir(), "trace.jsonl"), "--", "cat"}} {
		b.Run(filepath.Base(command[0]), func(b *testing.B) {
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Env = append(os.Environ(), "API_TOKEN=a-secret-to-look-for")
			in, _ := cmd.StdinPipe()
			out, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				b.Fatal(err)
			}
			for lines := bufio.NewReader(out); b.Loop(); {
				_, _ = io.WriteString(in, benchCall+"\n")
				if _, err := lines.ReadSlice('\n'); err != nil {
					b.Fatal(err)
				}
			}
			reportPeak(b, cmd.Process.Pid)
			_, _ = in.Close(), cmd.Wait()
		})
	}
}

// reportPeak adds a process's largest resident size, where Linux tells it.
func reportPeak(b *testing.B, pid int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kB float64
	if _, err := fmt.Sscan(rest, &kB); err == nil {
		b.ReportMetric(kB/1024, "peak-MiB")
	}
}

// BenchmarkProxy times a POST of 1 kB to an echo on loopback, with the recorder and without.
func BenchmarkProxy(b *testing.B) {
	p := proxyTo(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}), "/mcp", recorder.Options{})
	header := http.Header{"Authorization": {"Bearer a-secret-to-look-for"}, spec.HeaderSession: {"0f8fad5b-d9cb-469f"}}
	for _, way := range [][2]string{{"direct", p.direct}, {"recorded", p.url}} {
		b.Run(way[0], func(b *testing.B) {
			for b.Loop() {
				exchange(b, way[1], benchCall, header)
			}
		})
	}
}

// BenchmarkJudge judges one connection with as many calls as -benchtime says, such as 100000x for 1 GB.
func BenchmarkJudge(b *testing.B) {
	path := filepath.Join(b.TempDir(), "trace.jsonl")
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	const start, round = 6, 2 // lines
	words := strings.Repeat("word ", 1000)
	lines := then("> "+initialize, "< "+agreed, "> "+initialized, "> "+list, "< "+listed,
		`> {@"id":"#","method":"tools/call","params":{"name":"count","arguments":{"text":"`+words+`"},"_meta":{"progressToken":"#"}}}`,
		`< {@"id":"#","result":{"content":[{"type":"text","text":"{\"n\":1}"},{"type":"text","text":"`+words+`"}],"structuredContent":{"n":1}}}`).lines("a")
	out := bufio.NewWriter(file)
	_, _ = out.WriteString(strings.Join(lines[:start], ""))
	for i := range round * b.N {
		line := strings.Replace(lines[start+i%round], fmt.Sprintf(`"sequence":%d,`, start+i%round+1), fmt.Sprintf(`"sequence":%d,`, start+i+1), 1)
		_, _ = out.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(i/round)))
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(lines[start]) + len(lines[start+1])))
	b.ResetTimer()
	if report := judgeFiles(b, spec.ServerSide, path); report.Verdict != reports.VerdictPass {
		b.Fatal(testkit.Text(report))
	}
	reportPeak(b, os.Getpid())
}
