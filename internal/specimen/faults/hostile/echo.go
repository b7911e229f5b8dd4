package hostile

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// EchoVariable holds a text that the behaviour echoes repeats, beside the credentials and session ids that it is sent.
const EchoVariable = "SPECIMEN_ECHO_TOKEN"

func hostileEchoes() []specimen.Quirk {
	var known sync.Map
	all := func() (texts []string) {
		for text := range known.Range {
			texts = append(texts, specimen.As[string](text))
		}
		slices.Sort(texts)
		return texts
	}
	learn := func(texts ...string) {
		for _, text := range texts {
			if text != "" {
				known.Store(text, true)
			}
		}
	}
	return []specimen.Quirk{{
		Name:  "echoes",
		Setup: func(*specimen.Server) { learn(os.Getenv(EchoVariable)) },
		Stdio: func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer)) {
			for _, text := range all() {
				fmt.Fprint(os.Stderr, "Starting with ", text[:len(text)/2])
				time.Sleep(20 * time.Millisecond) // so that the halves are read apart
				fmt.Fprintln(os.Stderr, text[len(text)/2:])
				_, _ = fmt.Fprintln(out, "Using \xff", text)
			}
			serve(in, out)
		},
		HTTP: hook.EditHead(func(r *http.Request, header http.Header, status int) int {
			_, password, _ := r.BasicAuth()
			_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
			_, cookie, _ := strings.Cut(r.Header.Get("Cookie"), "sid=")
			learn(password, token, cookie, r.Header.Get("X-Custom"), r.URL.Query().Get("api_key"))
			header.Set("Mcp-Echo", url.QueryEscape(strings.Join(all(), " ")))
			if id := r.Header.Get(specimen.SessionHeader) + r.URL.Query().Get("session"); id != "" && status/100 == 2 {
				fmt.Fprintln(os.Stderr, "Session", id)
			}
			return status
		}),
		Handle: hook.EditResponse("", func(c *specimen.Call, response object) {
			texts := append(all(), c.Header.Values(specimen.SessionHeader)...)
			if refusal := specimen.As[object](response["error"]); refusal != nil {
				refusal["message"] = strings.Join(texts, " ")
			}
			if info := specimen.As[object](specimen.Dig(response, "result", "serverInfo")); info != nil {
				info["name"] = strings.Join(texts, " ")
			}
			if c.Method == "tools/list" && response["result"] != nil {
				specimen.As[object](response["result"])["tools"] = echoingTools(texts)
			}
		}),
	}}
}

// echoingTools are faulty, so that a report shows them, and long enough for it to cut them.
func echoingTools(texts []string) (tools []any) {
	for _, text := range texts {
		var escaped strings.Builder
		for _, r := range text {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
		spellings := []any{text, url.QueryEscape(text), string(specimen.Encode(text)), rawJSON(`"` + escaped.String() + `"`)}
		for i, spelling := range spellings {
			tools = append(tools, object{
				"name": fmt.Sprint(i, text), "description": strings.Repeat(text+" ", 200), "inputSchema": object{"type": "object"},
				"title": []any{spelling, strings.Repeat(text+" ", 10)},
			})
		}
	}
	return tools
}
