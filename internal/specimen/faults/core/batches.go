package core

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// rewritingLines lets a function decide what the server reads in place of each line of stdin.
func rewritingLines(rewrite func(line []byte, out io.Writer) [][]byte) specimen.StdioWrapper {
	return hook.FilteringInput(func(in io.Reader, server, out io.Writer) {
		lines := bufio.NewScanner(in)
		for lines.Buffer(nil, 16<<20); lines.Scan(); {
			for _, line := range rewrite(lines.Bytes(), out) {
				_, _ = fmt.Fprintf(server, "%s\n", line)
			}
		}
	})
}

// rewritingBatches changes each batch on stdin that is not empty into the lines that a function makes of its members.
func rewritingBatches(rewrite func(members [][]byte) [][]byte) specimen.StdioWrapper {
	return rewritingLines(func(line []byte, _ io.Writer) [][]byte {
		batch, _ := specimen.Decode(line)
		var members [][]byte
		for _, member := range specimen.As[[]any](batch) {
			members = append(members, specimen.Encode(member))
		}
		if members == nil {
			return [][]byte{line}
		}
		return rewrite(members)
	})
}

// answeringBodies answers in place of the server the POSTs whose body starts with a prefix.
func answeringBodies(prefix string, status int, answer string) specimen.Middleware {
	return func(_ *specimen.Server, next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if !bytes.HasPrefix(body, []byte(prefix)) {
				r.Body = io.NopCloser(bytes.NewReader(body))
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, answer)
		})
	}
}

func batchQuirks() []specimen.Quirk {
	quirks := []specimen.Quirk{
		{
			Name: "drop-batches", Summary: "agrees to 2025-03-26, and ignores a batch", Breaks: "jsonrpc/batch-received", Transport: "stdio", Hangs: true,
			Stdio: rewritingBatches(func([][]byte) [][]byte { return nil }),
		},
		{
			Name: "batch-parse-error", Summary: "agrees to 2025-03-26, and cannot parse a batch", Breaks: "jsonrpc/batch-received", Transport: "stdio",
			Stdio: rewritingBatches(func([][]byte) [][]byte { return [][]byte{[]byte("unreadable")} }),
		},
		{
			Name: "refuse-batches", Summary: "agrees to 2025-03-26, and refuses a batch with HTTP 400", Breaks: "jsonrpc/batch-received",
			HTTP: answeringBodies("[", http.StatusBadRequest, `{"error":"no arrays"}`),
		},
		{
			Name: "refuse-each-of-batch", Summary: "agrees to 2025-03-26, and answers each request of a batch with an error", Breaks: "jsonrpc/batch-received", Transport: "stdio",
			Stdio: rewritingBatches(func(members [][]byte) [][]byte {
				return bytes.Split(bytes.ReplaceAll(bytes.Join(members, []byte("\n")), []byte(`"ping"`), []byte(`"batched"`)), []byte("\n"))
			}),
		},
		{
			Name: "first-of-batch", Summary: "serves only the first member of a batch", Breaks: "jsonrpc/batch-each-answered", Transport: "stdio", Hangs: true,
			Stdio: rewritingBatches(func(members [][]byte) [][]byte { return members[:1] }),
		},
		{
			Name: "unpack-batches", Summary: "answers the members of a batch one by one", Breaks: "jsonrpc/batch-one-array", Transport: "stdio",
			Stdio: rewritingBatches(func(members [][]byte) [][]byte { return members }),
		},
		{
			Name: "array-for-notifications", Summary: "answers a batch of notifications with []", Breaks: "jsonrpc/batch-of-notifications",
			HTTP: answeringBodies(`[{"jsonrpc":"2.0","method":"notifications/`, http.StatusOK, "[]"),
		},
		{
			Name: "array-for-empty-batch", Summary: "answers [] with []", Breaks: "jsonrpc/empty-batch",
			HTTP: answeringBodies("[]", http.StatusOK, "[]"),
		},
		{
			Name: "unprompted-batch", Summary: "sends its notifications in arrays", Transport: "stdio",
			Handle: hook.Saying("tools/list", []any{specimen.Notification("notifications/example", nil), specimen.Notification("notifications/example", nil)}),
		},
	}
	for i := range quirks {
		quirks[i].Revision = specimen.Rev20250326
	}
	return append(quirks, specimen.Quirk{
		Name: "batch-out-of-revision", Summary: "sends an array of notifications in 2025-11-25", Breaks: "jsonrpc/batch-form", Transport: "stdio",
		Handle: hook.Saying("tools/list", []any{specimen.Notification("notifications/example", nil)}),
	})
}
