package core

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func printing(first, last string) specimen.StdioWrapper {
	return func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
		_, _ = io.WriteString(out, first)
		serve(in, out)
		_, _ = io.WriteString(out, last)
	}
}

func withContentLength(line []byte) []byte {
	return fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(line)-1, line[:len(line)-1])
}

// readContentLength takes only messages behind a Content-Length header.
func readContentLength(in io.Reader, server, _ io.Writer) {
	for reader, length := bufio.NewReader(in), 0; ; {
		line, err := reader.ReadString('\n')
		if err != nil {
			return
		}
		if value, isHeader := strings.CutPrefix(line, "Content-Length:"); isHeader {
			length, _ = strconv.Atoi(strings.TrimSpace(value))
		} else if line == "\r\n" {
			_, _ = io.CopyN(server, reader, int64(length))
			_, _ = io.WriteString(server, "\n")
		}
	}
}

// readChunks hands each read of stdin to a function, as a server without a line buffer does.
func readChunks(use func(chunk []byte, server io.Writer)) specimen.StdioWrapper {
	return hook.FilteringInput(func(in io.Reader, server, _ io.Writer) {
		_, _ = io.Copy(hook.WriterFunc(func(chunk []byte) { use(chunk, server) }), in)
	})
}

// holdingLock lets one child of this process's parent hold a lock at a time, and has the others do something else.
func holdingLock(name, summary string, lockedOut func(out io.Writer)) specimen.Quirk {
	var refusing atomic.Bool
	return specimen.Quirk{
		Name: name, Summary: summary,
		Stdio: func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
			lock := filepath.Join(os.TempDir(), fmt.Sprintf("mcp-conform-specimen-%d-%s.lock", os.Getppid(), name))
			if refusing.Store(os.Mkdir(lock, 0o700) != nil); refusing.Load() {
				lockedOut(out)
				serve(in, out)
				return
			}
			signal.Ignore(syscall.SIGTERM)
			serve(in, out)
			_ = os.Remove(lock)
		},
		Handle: hook.When(func(c *specimen.Call) bool {
			return refusing.Load() && c.ID != nil && c.Method != "initialize" && c.Method != "ping"
		},
			func(c *specimen.Call) object { return c.Fail(specimen.CodeInternalError, "The database is locked") }),
	}
}

func sayAndExit(out io.Writer) {
	_, _ = io.WriteString(out, "Another instance is running.\n")
	hook.Crash(nil)
}

func stdioQuirks() []specimen.Quirk {
	const purity, framing = "stdio/stdout-only-messages", "stdio/one-message-per-line"
	onMalformed := func(react func()) specimen.StdioWrapper {
		return rewritingLines(func(line []byte, _ io.Writer) [][]byte {
			if json.Valid(line) {
				return [][]byte{line}
			}
			react()
			return nil
		})
	}
	quirks := []specimen.Quirk{
		{Name: "banner", Summary: "prints a banner on stdout", Breaks: purity, Stdio: printing("Specimen is ready.\n", "")},
		{Name: "banner-of-npm", Summary: "prints a banner between blank lines", Breaks: purity, Stdio: printing("\n> specimen start\n\n", "")},
		{Name: "blank-first-line", Summary: "starts with a blank line", Breaks: "stdio/no-blank-lines", Stdio: printing("\n", "")},
		{Name: "banner-without-newline", Summary: "prints a prompt in front of its first message", Breaks: purity, Stdio: printing("ready> ", "")},
		{Name: "json-log", Summary: "logs JSON to stdout", Breaks: purity, Stdio: printing(`{"level":"info","method":"GET","msg":"up"}`+"\n", "")},
		{Name: "goodbye", Summary: "prints a last word as it exits", Breaks: purity, Stdio: printing("", "Goodbye.")},
		{Name: "content-length-output", Summary: "puts a Content-Length header in front of each message", Breaks: purity, Stdio: hook.RewritingOutput(withContentLength)},
		{
			Name: "content-length-framing", Summary: "reads and writes only with Content-Length headers", Breaks: purity, Hangs: true,
			Stdio: func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
				hook.FilteringInput(readContentLength)(in, out, func(in io.Reader, out io.Writer) { hook.RewritingOutput(withContentLength)(in, out, serve) })
			},
		},
		{
			Name: "pretty-printed", Summary: "indents its messages", Breaks: framing,
			Stdio: hook.RewritingOutput(func(line []byte) []byte {
				var indented bytes.Buffer
				_ = json.Indent(&indented, line, "", "  ")
				return indented.Bytes()
			}),
		},
		{
			Name: "long-line-cut", Summary: "writes only the start of the result of a tool", Breaks: purity, CallsTools: true, Hangs: true,
			Stdio: hook.RewritingOutput(func(line []byte) []byte {
				start, _, _ := bytes.Cut(line, []byte(specimen.CallGreyPixel+`","mimeType":"image/png","type":"image"},{"data":"`+specimen.CallSilence))
				return start
			}),
		},
		{Name: "tool-prints", Summary: "has a tool that prints to stdout", Breaks: purity, CallsTools: true, Setup: hook.RunTool("echo", func(c *specimen.Call, _ object) object {
			c.Send([]byte("Echoing."))
			return c.ToolText("Done.")
		})},
		{Name: "bare-nan", Summary: "writes NaN into the result of a tool", Breaks: purity, CallsTools: true, Hangs: true, Frame: replacing(`"words":1`, `"words":NaN`)},
		{Name: "no-newline", Summary: "ends no message with a newline", Breaks: framing, Stdio: hook.RewritingOutput(bytes.TrimSpace)},
		{
			Name: "blank-lines", Summary: "ends each message with two newlines", Breaks: "stdio/no-blank-lines",
			Stdio: hook.RewritingOutput(func(line []byte) []byte { return append(line, '\n') }),
		},
		{
			Name: "crlf", Summary: "ends its lines with CRLF, has U+2028 in a string, and logs to stderr",
			Handle: hook.EditResult("initialize", func(_ *specimen.Call, result object) { result["instructions"] = "One\nTwo\u2028Three" }),
			Frame:  replacing(`\u2028`, "\u2028"),
			Stdio: hook.RewritingOutput(func(line []byte) []byte {
				fmt.Fprintln(os.Stderr, "ERROR: this is only a log line")
				return slices.Concat(line[:len(line)-1], []byte("\r\n"))
			}),
		},
		{
			Name: "newline-apart", Summary: "writes each message in three pieces, the newline last",
			Stdio: func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
				serve(in, hook.WriterFunc(func(line []byte) {
					for _, piece := range [][]byte{line[:len(line)/2], line[len(line)/2 : len(line)-1], line[len(line)-1:]} {
						_, _ = out.Write(piece)
					}
				}))
			},
		},
		{
			Name: "no-line-buffer", Summary: "takes the end of each read for the end of a message", Breaks: "stdio/split-writes", Hangs: true,
			Also:  []string{"jsonrpc/one-answer", "jsonrpc/id-echoed"},
			Stdio: readChunks(func(chunk []byte, server io.Writer) { _, _ = fmt.Fprintf(server, "%s\n", bytes.TrimSpace(chunk)) }),
		},
		{
			Name: "three-lines-a-read", Summary: "drops all but three lines of each read", Breaks: "jsonrpc/pipelined-requests", Hangs: true,
			Also: []string{"jsonrpc/request-answered"},
			Stdio: readChunks(func(chunk []byte, server io.Writer) {
				lines := bytes.SplitAfter(chunk, []byte("\n"))
				_, _ = server.Write(bytes.Join(lines[:min(len(lines), 3)], nil))
			}),
		},
		{Name: "crash-on-garbage", Summary: "exits on a line that is not JSON", Breaks: "jsonrpc/malformed-frame-survived", Stdio: onMalformed(func() { hook.Crash(nil) })},
		{Name: "ignore-garbage", Summary: "says nothing to a line that is not JSON", Breaks: "jsonrpc/malformed-frame-error", Stdio: onMalformed(func() {})},
		{
			Name: "complain-of-garbage", Summary: "prints a complaint on stdout, but only after a line that is not JSON",
			Stdio: rewritingLines(func(line []byte, out io.Writer) [][]byte {
				if !json.Valid(line) {
					_, _ = io.WriteString(out, "cannot parse that\n")
				}
				return [][]byte{line}
			}),
		},
		holdingLock("single-instance", "holds a lock, so that a second instance says so and exits", sayAndExit),
		holdingLock("single-database", "holds a lock, so that a second instance answers with errors", func(io.Writer) {}),
		{Name: "outlive-stdin", Summary: "keeps running after stdin closes", Breaks: "compat/exits-on-end-of-input", Hangs: true, Stdio: hook.OutlivingInput},
		{
			Name: "outlive-stdin-stateless", Summary: "keeps running after stdin closes, in 2026-07-28", Breaks: "stdio/exits-on-end-of-input",
			Revision: specimen.Rev20260728, Hangs: true, Stdio: hook.OutlivingInput,
		},
	}
	for i := range quirks {
		quirks[i].Transport = "stdio"
	}
	return quirks
}
