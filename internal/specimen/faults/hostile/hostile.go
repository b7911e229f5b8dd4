// Package hostile has servers that try to exhaust, outlive or mislead their client.
package hostile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

// The variables that the hostile behaviours read.
const (
	// RollVariable names a file in which each process with the behaviour roll-call enters its id.
	RollVariable = "SPECIMEN_ROLL"
	// ElsewhereVariable holds the URL that a client is lured to.
	ElsewhereVariable = "SPECIMEN_ELSEWHERE"
)

const (
	// hostileMethod is the one whose answer most of the behaviours spoil.
	hostileMethod = "prompts/list"
	hostileMarker = "@splice@"
	// hostileLife ends a process that nothing else has ended.
	hostileLife = 3 * time.Minute
)

// Quirks are aimed at the client itself. They stand apart from [All]: they break no one requirement,
// and need a process of their own.
func Quirks() []specimen.Quirk {
	return slices.Concat(hostileProcesses(), hostileFloods(), hostileContent(), hostileSchemas(), hostileWeb(), hostileEchoes())
}

func hostileProcesses() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "roll-call", Setup: enterRoll},
		{Name: "never-answers", Handle: func(c *specimen.Call, _ func() object) object { return specimen.Hang(c) }},
		{Name: "never-reads", Stdio: func(io.Reader, io.Writer, func(io.Reader, io.Writer)) { time.Sleep(hostileLife) }},
		{Name: "stops-midway", Handle: midway(specimen.Hang)},
		{Name: "dies-midway", Handle: midway(func(*specimen.Call) object {
			fmt.Fprintln(os.Stderr, "Out of memory.")
			os.Exit(1)
			return nil
		})},
		hook.ThroughOutput(specimen.Quirk{Name: "drips"}, func(out io.Writer, data []byte) {
			for i := range data {
				_, _ = out.Write(data[i : i+1])
			}
		}),
		spliced("drips-for-ever", hostileMethod, func(out io.Writer) {
			for _, err := io.WriteString(out, `"`); err == nil; _, err = io.WriteString(out, ".") {
				time.Sleep(20 * time.Millisecond)
			}
		}),
		{Name: "ignores-sigterm", Setup: func(*specimen.Server) { signal.Ignore(syscall.SIGTERM) }, Stdio: hook.OutlivingInput},
		{Name: "leaves-child", Setup: func(*specimen.Server) { leaveChild(nil) }},
		{Name: "leaves-daemon", Setup: func(*specimen.Server) { leaveChild(ownGroup()) }},
	}
}

func enterRoll(*specimen.Server) {
	roll, err := os.OpenFile(os.Getenv(RollVariable), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		panic(err)
	}
	_, _ = fmt.Fprintln(roll, os.Getpid())
	_ = roll.Close()
}

// leaveChild starts a process that holds this one's pipes, and outlives it.
func leaveChild(attributes *syscall.SysProcAttr) {
	child := exec.Command(os.Args[0], "roll-call", "ignores-sigterm", "never-reads")
	child.Stdin, child.Stdout, child.Stderr, child.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, attributes
	if err := child.Start(); err != nil {
		panic(err)
	}
}

// midway serves in another way from the first request for hostileMethod on.
func midway(serve func(*specimen.Call) object) specimen.Handler {
	var reached atomic.Bool
	return func(c *specimen.Call, next func() object) object {
		if c.Method == hostileMethod || reached.Load() {
			reached.Store(true)
			return serve(c)
		}
		return next()
	}
}

// splicing has a function write the JSON that takes the place of the string hostileMarker, so that the specimen need not hold it.
func splicing(quirk specimen.Quirk, write func(io.Writer)) specimen.Quirk {
	return hook.ThroughOutput(quirk, func(out io.Writer, data []byte) {
		head, tail, found := bytes.Cut(data, specimen.Encode(hostileMarker))
		_, _ = out.Write(head)
		if found {
			write(out)
			_, _ = out.Write(tail)
		}
	})
}

// spliced adds a member to the result of a method, whose value a function writes.
func spliced(name, method string, write func(io.Writer)) specimen.Quirk {
	return splicing(specimen.Quirk{Name: name, Handle: hook.EditResult(method, func(_ *specimen.Call, result object) { result["extra"] = hostileMarker })}, write)
}

// repeating writes a text so many times between two others. A negative count means until the client is gone.
func repeating(first, text string, count int, last string) func(io.Writer) {
	return func(out io.Writer) {
		perChunk := (32<<10)/len(text) + 1
		chunk := bytes.Repeat([]byte(text), perChunk)
		_, err := io.WriteString(out, first)
		for left := count; err == nil && (count < 0 || left > 0); left -= perChunk {
			if count >= 0 {
				chunk = chunk[:min(left, perChunk)*len(text)]
			}
			_, err = out.Write(chunk)
		}
		_, _ = io.WriteString(out, last)
	}
}
