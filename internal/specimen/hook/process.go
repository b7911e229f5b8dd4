package hook

import (
	"io"
	"net/http"
	"os"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// ThroughOutput has a function make each write to stdout, or to the body of a response.
func ThroughOutput(quirk specimen.Quirk, write func(out io.Writer, data []byte)) specimen.Quirk {
	quirk.Stdio = func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
		serve(in, WriterFunc(func(data []byte) { write(out, data) }))
	}
	quirk.HTTP = specimen.Around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(&hookedWriter{w, write}, r)
	})
	return quirk
}

// Crash ends the process, so it serves only quirks on stdio.
func Crash(*specimen.Call) object {
	os.Exit(70)
	return nil
}

// WriterFunc lets a function stand between the server and its stdout.
type WriterFunc func([]byte)

func (f WriterFunc) Write(data []byte) (int, error) {
	f(data)
	return len(data), nil
}

// RewritingOutput changes each line, with its newline, on its way to stdout.
func RewritingOutput(rewrite func(line []byte) []byte) specimen.StdioWrapper {
	return func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
		serve(in, WriterFunc(func(line []byte) { _, _ = out.Write(rewrite(line)) }))
	}
}

// FilteringInput lets a function decide what the server gets to read of stdin.
func FilteringInput(filter func(in io.Reader, server, out io.Writer)) specimen.StdioWrapper {
	return func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
		filtered, server := io.Pipe()
		go func() {
			filter(in, server, out)
			_ = server.Close()
		}()
		serve(filtered, out)
	}
}

func OutlivingInput(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
	serve(in, out)
	time.Sleep(time.Minute)
}

type hookedWriter struct {
	http.ResponseWriter
	write func(io.Writer, []byte)
}

func (w *hookedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *hookedWriter) Write(data []byte) (int, error) {
	w.write(FlushingWriter{w.ResponseWriter}, data)
	return len(data), nil
}

type FlushingWriter struct{ http.ResponseWriter }

func (w FlushingWriter) Write(data []byte) (int, error) {
	if n, err := w.ResponseWriter.Write(data); err != nil {
		return n, err
	}
	return len(data), http.NewResponseController(w.ResponseWriter).Flush()
}
