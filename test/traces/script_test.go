package traces_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// A script is a recording in short. Each line is one of these, and @ in a message stands for its jsonrpc member.
//
//	> MESSAGE, < MESSAGE        from the client on stdio; from the server, on the current exchange if there is one
//	POST HEADERS MESSAGE        opens an exchange, as GET and DELETE do. HEADERS is name=value,… with the short names below
//	200 HEADERS                 the head of the response
//	end, hangup                 the server, or the client, ends the exchange
//	endpoint                    the current stream is one of HTTP+SSE. A POST to its endpoint has the header e=1
//	on N                        makes the Nth exchange the current one
//	junk TEXT, wait, crash      the client writes no message; a minute passes; the server exits by itself
type script string

var headerNames = map[string]string{
	"s": spec.HeaderSession, "v": spec.HeaderVersion, "m": spec.HeaderMethod, "n": spec.HeaderName, "a": "Accept", "t": "Content-Type", "region": "Mcp-Param-Region",
}

// with replaces the first occurrence of each old text, which has to be there.
func (s script) with(oldAndNew ...string) script {
	for i := 0; i < len(oldAndNew); i += 2 {
		if !strings.Contains(string(s), oldAndNew[i]) {
			panic("the script lacks " + oldAndNew[i])
		}
		s = script(strings.Replace(string(s), oldAndNew[i], oldAndNew[i+1], 1))
	}
	return s
}

func (s script) at(revision spec.Revision) script {
	return script(strings.ReplaceAll(string(s), string(spec.V20251125), string(revision)))
}

// lines returns the trace of a recorder that came to its end.
func (s script) lines(recorder string) (lines []string) {
	now := time.Date(2026, 8, 1, 0, 0, 0, 0, time.UTC)
	var opened, current int64
	streams := map[int64]bool{}
	add := func(line tracefile.Line) {
		now = now.Add(time.Millisecond)
		line.FormatVersion, line.Time, line.Recorder, line.Sequence, line.Connection = 1, now, recorder, int64(len(lines)+1), 1
		line.Text = strings.ReplaceAll(line.Text, "@", `"jsonrpc":"2.0",`)
		encoded, _ := json.Marshal(line)
		lines = append(lines, string(encoded)+"\n")
	}
	add(tracefile.Line{Kind: tracefile.Start, Target: "server"})
	for step := range strings.Lines(string(s)) {
		word, rest, _ := strings.Cut(strings.TrimSpace(step), " ")
		line := tracefile.Line{Exchange: current}
		switch status, _ := strconv.Atoi(word); word {
		case "":
			continue
		case "wait":
			now = now.Add(time.Minute)
			continue
		case "on":
			current, _ = strconv.ParseInt(rest, 10, 64)
			continue
		case ">":
			line.Kind, line.Text = transcript.Sent, rest
		case "junk":
			line.Kind, line.Text, line.Flaw = transcript.Sent, rest, transcript.NotAMessage
		case "<":
			if line.Kind, line.Text = transcript.Received, rest; streams[current] {
				line.SSE = &transcript.SSE{HasData: true}
			}
		case "endpoint":
			line.Kind, line.Text, line.Flaw, line.Endpoint = transcript.Noise, "/messages", transcript.OtherEvent, "1"
			line.SSE = &transcript.SSE{Type: "endpoint", HasData: true}
		case "end":
			line.Kind = transcript.BodyEnd
		case "hangup":
			line.Kind, line.ByClient, line.Note = transcript.BodyEnd, true, "the client closed the connection"
		case "crash":
			line.Kind, line.Note = transcript.Exit, "the server exited with status 1"
		case http.MethodPost, http.MethodGet, http.MethodDelete:
			opened++
			current = opened
			headers, body, _ := strings.Cut(rest, " ")
			line = tracefile.Line{Kind: transcript.Sent, Exchange: current, Method: word, URL: "http://127.0.0.1:1/mcp", Text: body}
			setHeaders(&line, "a=application/json+text/event-stream,t=application/json,"+headers)
		default:
			line.Kind, line.Status = transcript.Status, status
			setHeaders(&line, "t=application/json,"+rest)
			streams[current] = line.Header.Get("Content-Type") == "text/event-stream"
		}
		add(line)
	}
	add(tracefile.Line{Kind: tracefile.End})
	return lines
}

func setHeaders(line *tracefile.Line, pairs string) {
	line.Header = http.Header{}
	for pair := range strings.SplitSeq(pairs, ",") {
		if name, value, found := strings.Cut(pair, "="); name == "e" {
			line.Endpoint = value
		} else if found {
			line.Header.Set(headerNames[name], strings.ReplaceAll(value, "+", ", "))
		}
	}
	line.Session = line.Header.Get(spec.HeaderSession)
}

func (s script) judge(t *testing.T, side spec.Side) *reports.Report {
	t.Helper()
	return judgeLines(t, side, s.lines("a"))
}

func judgeLines(t *testing.T, side spec.Side, lines []string) *reports.Report {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace.jsonl")
	NewWithT(t).Expect(os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600)).To(Succeed())
	return judgeFiles(t, side, path)
}

var suite = sync.OnceValues(suites.Traces)

func judgeFiles(t testing.TB, side spec.Side, paths ...string) *reports.Report {
	t.Helper()
	g := NewWithT(t)
	traces, err := suite()
	g.Expect(err).NotTo(HaveOccurred())
	traces.Paths, traces.Side = paths, side
	report, err := traces.Judge(t.Context(), harness.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	return report
}

const (
	initialize  = `{@"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"roots":{"listChanged":true}},"clientInfo":{"name":"c","version":"1"}}}`
	agreed      = `{@"id":0,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"s","version":"1"}}}`
	initialized = `{@"method":"notifications/initialized"}`
	tool        = `{"name":"count","inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}},` +
		`"outputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}}`
	counted = `"content":[{"type":"text","text":"{\"n\":1}"}],"structuredContent":{"n":1}`
	list    = `{@"id":1,"method":"tools/list"}`
	listed  = `{@"id":1,"result":{"tools":[` + tool + `]}}`
	call    = `{@"id":2,"method":"tools/call","params":{"name":"count","_meta":{"progressToken":"p"}}}`
	called  = `{@"id":2,"result":{` + counted + `}}`

	meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":{"name":"c","version":"1"}}`
	discover = `{@"id":0,"method":"server/discover","params":{` + meta + `}}`
	complete = `"resultType":"complete","ttlMs":0,"cacheScope":"private","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"s","version":"1"}},`
)

// These are correct on both sides.
const (
	onStdio script = `
		> ` + initialize + `
		< ` + agreed + `
		> ` + initialized + `
		> ` + list + `
		< ` + listed + `
		> ` + call + `
		< {@"id":"a","method":"ping"}
		> {@"id":"a","result":{}}
		< {@"id":"b","method":"roots/list"}
		> {@"id":"b","result":{"roots":[{"uri":"file:///work"}]}}
		< ` + called + `
		> {@"method":"notifications/roots/list_changed"}
		> {@"id":3,"method":"tools/call","params":{"name":"count","_meta":{"progressToken":"p"}}}
		> {@"method":"notifications/cancelled","params":{"requestId":3}}
`
	inSession script = `
		POST - ` + initialize + `
		200 s=1
		< ` + agreed + `
		end
		POST s=1,v=2025-11-25 ` + initialized + `
		202
		end
		GET s=1,v=2025-11-25,a=text/event-stream
		200 t=text/event-stream
		POST s=1,v=2025-11-25 ` + list + `
		200
		< ` + listed + `
		end
		on 3
		hangup
		DELETE s=1,v=2025-11-25
		404
		end
`
	expired = inSession + `
		POST s=1,v=2025-11-25 {@"id":5,"method":"ping"}
		404
		end
`
	statelessOnStdio script = `
		> ` + discover + `
		< {@"id":0,"result":{` + complete + `"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}}
		> {@"id":0,"method":"tools/list","params":{` + meta + `}}
		< {@"id":0,"result":{` + complete + `"tools":[` + tool + `]}}
`
	statelessOverHTTP script = `
		POST v=2026-07-28,m=tools/list {@"id":1,"method":"tools/list","params":{` + meta + `}}
		200
		< {@"id":1,"result":{` + complete + `"tools":[` + tool + `]}}
		end
		POST v=2026-07-28,m=tools/call,n=count,region==?base64?w6k=?= {@"id":2,"method":"tools/call","params":{"name":"count","arguments":{"region":"é"},` + meta + `}}
		200
		< {@"id":2,"result":{"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"s","version":"1"}},"resultType":"input_required","requestState":"first"}}
		end
		POST v=2026-07-28,m=tools/call,n=count {@"id":3,"method":"tools/call","params":{"name":"count","requestState":"first",` + meta + `}}
		200
		< {@"id":3,"result":{` + complete + counted + `}}
		end
`
)
