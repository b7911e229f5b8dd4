package harness

import (
	"encoding/base64"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Checks see what crossed the wire. Secrets are taken out on the way to the report and the trace.

// noteSecrets takes those that the target holds.
func (e *engine) noteSecrets() {
	e.secrets.AddEnv(e.target.Env)
	e.secrets.AddHeader(e.target.Header)
	e.secrets.AddWords(append(slices.Clip(e.target.Command), e.target.URL)...)
	e.secrets.AddInherited(os.Environ()) // a server at a URL may have been started from the same shell
	for _, call := range e.options.Calls.Named {
		arguments, _ := transcript.Parse(call.Arguments) // what does not parse is not sent
		e.secrets.AddArguments(arguments.Data())
	}
}

// learnSentSecrets takes those that the user has written into a scenario. The lock is held.
func (s *session) learnSentSecrets(sent *transcript.Event) {
	if scenario := s.attempt.scenario; scenario == nil || !scenario.ByUser {
		return
	}
	s.engine.secrets.AddArguments(sent.Message.Params().Get("arguments").Data())
	if sent.HTTP != nil {
		for name, values := range sent.HTTP.RequestHeader {
			if secret.IsTellingHeader(name) {
				s.engine.secrets.AddHeader(http.Header{name: values})
			}
		}
	}
}

// noteProxy takes the credentials of the proxy that requests go through, as they are sent.
func (e *engine) noteProxy() {
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: e.url}); proxy != nil && proxy.User != nil { // a bad one fails each request
		password, _ := proxy.User.Password()
		e.secrets.Add("Basic " + base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
}

// learnSecrets takes the session id and the tokens that an event brings. The lock is held.
func (s *session) learnSecrets(event *transcript.Event) {
	if s.learnt >= maxStraySessions {
		return
	}
	if event.SSE != nil && event.SSE.Type == "endpoint" {
		s.learnt++
		s.engine.secrets.AddEndpoint(strings.TrimSpace(string(event.Raw)), s.engine.url)
	}
	if event.Kind != transcript.Status {
		return
	}
	if id := event.HTTP.Header.Get(sessionHeader); id != "" && id != event.HTTP.RequestHeader.Get(sessionHeader) {
		s.learnt++
		s.engine.secrets.AddID(id)
	}
	for name, values := range event.HTTP.Header {
		if secret.IsTellingHeader(name) && s.learntTokens < maxStraySessions {
			s.learntTokens++
			token, _, _ := strings.Cut(values[0], ";") // a cookie has attributes behind it
			if name == "Set-Cookie" {
				_, token, _ = strings.Cut(token, "=")
			}
			s.engine.secrets.AddID(strings.TrimPrefix(token, "Bearer "))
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
		shown.Text, shown.HTTP, shown.Headers = secrets.Mask(shown.Text, span...), redactURL(shown.HTTP, secrets), slices.Clone(shown.Headers)
		for j, line := range shown.Headers {
			name, value, _ := strings.Cut(line, ": ")
			shown.Headers[j] = secrets.Mask(name) + ": " + redactField(name, value, secrets)
		}
	}
	return evidence
}

func redactURL(url string, secrets *secret.Set) string {
	if strings.ContainsAny(url, "?@") {
		url = secret.MaskWord(url)
	}
	return secrets.Mask(url)
}

func redactField(name, value string, secrets *secret.Set) string {
	if secrets.HidesHeader(name) {
		return secret.Placeholder
	}
	if name == "Location" {
		return redactURL(value, secrets)
	}
	return secrets.Mask(value)
}

func redactHeader(header http.Header, secrets *secret.Set) http.Header {
	redacted := http.Header{}
	for name, values := range header {
		shown := secrets.Mask(name)
		for _, value := range values {
			redacted[shown] = append(redacted[shown], redactField(name, value, secrets))
		}
	}
	return redacted
}
