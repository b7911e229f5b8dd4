package harness

import (
	"encoding/base64"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Checks see what crossed the wire. Secrets are taken out on the way to the report and the trace.

// maxLearnt bounds the session ids, and the tokens, that one connection adds to the secrets.
const maxLearnt = 16

// noteSecrets takes those that the target and the options hold.
func (e *engine) noteSecrets(target Target) {
	e.secrets.AddEnv(target.Env)
	e.secrets.AddHeader(target.Header)
	e.secrets.AddWords(append(slices.Clip(target.Command), target.URL)...)
	e.secrets.AddInherited(os.Environ()) // a server at a URL may have been started from the same shell
	for _, call := range e.options.Calls.Named {
		arguments, _ := transcript.Parse(call.Arguments) // what does not parse is not sent
		e.secrets.AddArguments(arguments.Data())
	}
	for _, call := range e.options.Calls.Setup {
		arguments, _ := transcript.Parse(call.Arguments)
		e.secrets.AddArguments(arguments.Data())
	}
	if e.dialer.URL == nil {
		return
	}
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: e.dialer.URL}); proxy != nil && proxy.User != nil { // a bad one fails each request
		password, _ := proxy.User.Password()
		e.secrets.Add("Basic " + base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
}

// recorder learns secrets and revisions from the events of one connection, and writes the events to the trace.
type recorder struct {
	*engine
	sessionIDs, tokens int
}

func (r *recorder) record(place tracefile.Place, event *transcript.Event) {
	if event.HTTP != nil && r.sessionIDs < maxLearnt {
		r.learnSecrets(event)
	}
	if result, ok := event.ResultOf("initialize"); ok && !event.Revision.IsStateless() && result.Get("protocolVersion").Text() == string(event.Revision) {
		addOnce(&r.mu, &r.spoken, event.Revision)
	}
	r.trace.Write(place, event)
}

// learnSecrets takes the session id and the tokens that an event brings.
func (r *recorder) learnSecrets(event *transcript.Event) {
	if event.SSE != nil && event.SSE.Type == "endpoint" {
		r.sessionIDs++
		r.secrets.AddEndpoint(strings.TrimSpace(string(event.Raw)), r.dialer.URL)
	}
	if event.Kind != transcript.Status {
		return
	}
	if id := event.HTTP.Header.Get(spec.HeaderSession); id != "" && id != event.HTTP.RequestHeader.Get(spec.HeaderSession) {
		r.sessionIDs++
		r.secrets.AddID(id)
	}
	for name, values := range event.HTTP.Header {
		if secret.HeaderLooksSecret(name) && r.tokens < maxLearnt {
			r.tokens++
			token, _, _ := strings.Cut(values[0], ";") // a cookie has attributes behind it
			if name == "Set-Cookie" {
				_, token, _ = strings.Cut(token, "=")
			}
			r.secrets.AddID(strings.TrimPrefix(token, "Bearer "))
		}
	}
}

// learnSentSecrets takes those that the user has written into a scenario.
func (r *recorder) learnSentSecrets(sent *transcript.Event) {
	r.secrets.AddArguments(sent.Message.Params().Get("arguments").Data())
	if sent.HTTP != nil {
		for name, values := range sent.HTTP.RequestHeader {
			if secret.HeaderLooksSecret(name) {
				r.secrets.AddHeader(http.Header{name: values})
			}
		}
	}
}

// redact takes the secrets out of all the text that the server or the user had a hand in.
func redact(report *reports.Report, secrets *secret.Set) {
	for i, problem := range report.Problems {
		report.Problems[i] = secrets.Mask(problem)
	}
	for i, notice := range report.Notices {
		report.Notices[i] = secrets.Mask(notice)
	}
	for i := range report.Runs {
		report.Runs[i].MaskSubjects(func(name string) string { return secrets.Mask(name) })
		for j := range report.Runs[i].Tools {
			tool := &report.Runs[i].Tools[j]
			tool.Name, tool.Reason = secrets.Mask(tool.Name), secrets.Mask(tool.Reason)
		}
		server := &report.Runs[i].Server
		server.Name, server.Version = secrets.Mask(server.Name), secrets.Mask(server.Version)
	}
	for _, result := range report.Results() {
		result.Message, result.Evidence = secrets.Mask(result.Message), redactEvidence(result.Evidence, secrets)
		for i := range result.Subjects {
			s := &result.Subjects[i]
			s.Message, s.Evidence = secrets.Mask(s.Message), redactEvidence(s.Evidence, secrets)
		}
	}
}

// redactEvidence works on a copy, since a result and its subjects share evidence.
func redactEvidence(evidence []reports.Evidence, secrets *secret.Set) []reports.Evidence {
	evidence = slices.Clone(evidence)
	for i := range evidence {
		shown := &evidence[i]
		var span []*int
		if shown.Mark != nil {
			shown.Mark = new(*shown.Mark)
			span = []*int{&shown.Mark.Start, &shown.Mark.End}
		}
		shown.Text, shown.HTTP, shown.Headers = secrets.Mask(shown.Text, span...), secrets.MaskURL(shown.HTTP), slices.Clone(shown.Headers)
		for j, line := range shown.Headers {
			name, value, _ := strings.Cut(line, ": ")
			shown.Headers[j] = secrets.Mask(name) + ": " + secrets.MaskHeaderValue(name, value)
		}
	}
	return evidence
}
