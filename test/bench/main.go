//go:build linux

// Command bench measures the binary against its targets for speed, and prints a table.
// Run it from the repository's root, as docs/performance.md describes.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/mcp-conform/mcp-conform/test/field"
)

const (
	fieldServers = "test/field/testdata/node"
	official     = "test/bench/testdata/official/node_modules/@modelcontextprotocol/conformance/dist/index.js"
)

var (
	rounds       = flag.Int("rounds", 7, "runs of each command; the median counts")
	officialNode = flag.String("official-node", "node", "the Node.js that runs the official suite, which needs 22 or later")
	firstRelease = flag.String("first-release", "", "the binary of the first release, to measure beside this one")
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == serveArgument {
		serveSpecimen(os.Args[2:])
	}
	if flag.Parse(); *firstRelease == "" {
		log.Fatal("give -first-release")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "mcp-conform-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	b := bench{dir: dir, binary: filepath.Join(dir, "mcp-conform")}
	if output, err := exec.Command("go", "build", "-o", b.binary, "./cmd/mcp-conform").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	fmt.Printf("%d cores, %s, medians of %d\n\n| Work | Measured | Target |\n|---|---|---|\n", runtime.NumCPU(), runtime.Version(), *rounds)
	for _, row := range []func() error{b.besideOfficial, b.launches, b.silence, b.latency, b.specimen, b.manyTools} {
		if err := row(); err != nil {
			return err
		}
	}
	return nil
}

type bench struct{ dir, binary string }

func (b bench) judge(args ...string) []string { return append([]string{b.binary, "run"}, args...) }

// byFirstRelease turns a command of this binary into the same one of the first release.
func byFirstRelease(command []string) []string {
	return append([]string{absolute(*firstRelease)}, command[1:]...)
}

func reference(name string) string {
	return absolute(fieldServers + "/node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js")
}

func (b bench) besideOfficial() error {
	url, stop, err := field.Serve("/mcp", "PORT=PORT", "node", "-r", absolute(fieldServers+"/loopback.cjs"), reference("everything"), "streamableHttp")
	if err != nil {
		return err
	}
	defer stop()
	costs, err := b.measure(b.judge(url), []string{*officialNode, absolute(official), "server", "--url", url})
	if err != nil {
		return err
	}
	ours, theirs := costs[0], costs[1]
	fmt.Printf("| server-everything over HTTP, beside the official suite | %s against %s: %.2f of its time, %.2f of its memory | 0.2 and 0.25 |\n",
		ours, theirs, ours.seconds/theirs.seconds, ours.megabytes/theirs.megabytes)
	return nil
}

func (b bench) launches() error {
	server, trace := []string{"node", reference("memory")}, filepath.Join(b.dir, "trace.jsonl")
	judging := b.judge(append([]string{"--trace", trace, "--"}, server...)...)
	if _, err := b.once(judging); err != nil {
		return err
	}
	events, err := os.ReadFile(trace)
	if err != nil {
		return err
	}
	launches := bytes.Count(events, []byte(`"kind":"exit"`))
	// With no input, the server starts and exits: that is what a launch costs.
	bare := append([]string{"sh", "-c", fmt.Sprintf(`seq %d | xargs -P %d -I {} "$@"`, launches, runtime.NumCPU()), "sh"}, server...)
	judging = b.judge(append([]string{"--"}, server...)...)
	costs, err := b.measure(judging, bare, byFirstRelease(judging))
	if err != nil {
		return err
	}
	fmt.Printf("| server-memory on stdio | %d launches in %.2f s: %.2f× the launches alone, one on each core, and %.2f of the first release's time | 12, 1.1× and 0.75 |\n",
		launches, costs[0].seconds, costs[0].seconds/costs[1].seconds, costs[0].seconds/costs[2].seconds)
	return nil
}

func (b bench) silence() error {
	const timeout = 10 * time.Second
	began := time.Now()
	output, _ := exec.Command(b.binary, "run", "--startup-timeout", timeout.String(), "--", "sleep", "600").Output() // it has no verdict
	if !bytes.Contains(output, []byte("--startup-timeout")) {
		return fmt.Errorf("the run on a silent server did not time out: %s", output)
	}
	fmt.Printf("| A server that never answers, in one run | %.2f× a `--startup-timeout` of %s | 1.25× |\n", time.Since(began).Seconds()/timeout.Seconds(), timeout)
	return nil
}

func (b bench) latency() error {
	costs, err := b.onSpecimens(nil, specimenShape{}, specimenShape{delay: 100 * time.Millisecond})
	if err == nil {
		fmt.Printf("| The specimen over HTTP, both eras, with each answer delayed by 100 ms | %.2f s more | 3 s more |\n", costs[1].seconds-costs[0].seconds)
	}
	return err
}

var oneRevision = []string{"--revision", "2025-11-25"}

func (b bench) specimen() error {
	costs, err := b.onSpecimens(oneRevision, specimenShape{})
	if err == nil {
		fmt.Printf("| The specimen over HTTP, one revision | %s | 0.15 s |\n", costs[0])
	}
	return err
}

func (b bench) manyTools() error {
	var commands [][]string
	for _, tools := range []int{1000, 10_000} {
		url, stop, err := field.Serve("/mcp", specimenShape{tools: tools}.command()...)
		if err != nil {
			return err
		}
		defer stop()
		commands = append(commands, b.judge(url))
	}
	costs, err := b.measure(append(commands, byFirstRelease(commands[1]))...)
	if err != nil {
		return err
	}
	few, many, before := costs[0], costs[1], costs[2]
	fmt.Printf("| 10,000 tools against 1,000, both eras | %.1f× the time, %.1f× the memory | 11× each |\n", many.seconds/few.seconds, many.megabytes/few.megabytes)
	fmt.Printf("| 10,000 tools, beside the first release | %s against %s: %.2f of its time | 0.33 |\n", many, before, many.seconds/before.seconds)
	return nil
}

func (b bench) onSpecimens(flags []string, shapes ...specimenShape) ([]cost, error) {
	var commands [][]string
	for _, shape := range shapes {
		url, stop, err := field.Serve("/mcp", shape.command()...)
		if err != nil {
			return nil, err
		}
		defer stop()
		commands = append(commands, append(b.judge(flags...), url))
	}
	return b.measure(commands...)
}

func absolute(path string) string {
	resolved, err := filepath.Abs(path)
	if err != nil {
		log.Fatal(err)
	}
	return resolved
}
