package credentials

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/secret"
)

const (
	// answerBytes is as much as oauth2 reads of a response.
	answerBytes = 1 << 20
	traceBytes  = 16 * answerBytes
	secretNames = `code_verifier|client_secret|client_assertion|(?:access|refresh|id|registration_access)_token`
)

// In each of these, a secret lies between the first group and the third.
var secretForms = []*regexp.Regexp{
	regexp.MustCompile(`("(?:` + secretNames + `)"\s*:\s*")((?:[^"\\]|\\.)+)(")`),
	regexp.MustCompile(`((?:^|&)(?:code|` + secretNames + `)=)([^&\s]+)()`),
}

// recorder keeps the latest exchange with the authorization server as evidence, and writes each to the trace.
type recorder struct {
	next    http.RoundTripper
	secrets *secret.Set

	mu     sync.Mutex
	latest *transcript.Reply
	trace  *tracefile.RunWriter
	events []*transcript.Event
}

func newRecorder(next http.RoundTripper, secrets *secret.Set, trace io.Writer) *recorder {
	return &recorder{next: next, secrets: secrets, trace: tracefile.NewRunWriter(trace, traceBytes, secrets)}
}

// redact goes by the names, since the set of secrets leaves short values alone.
func (r *recorder) redact(body []byte) []byte {
	for _, form := range secretForms {
		for _, match := range form.FindAllSubmatch(body, 16) {
			r.secrets.AddID(string(match[2]))
		}
		body = form.ReplaceAll(body, []byte("${1}"+secret.Placeholder+"${3}"))
	}
	return body
}

func (r *recorder) conceal(token *oauth2.Token) {
	r.secrets.Add(token.AccessToken)
	r.secrets.Add(token.RefreshToken)
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "mcp-conform/"+buildinfo.Version())
	request.Header.Set("Accept", "application/json")
	r.secrets.Add(request.Header.Get("Authorization"))
	var asked []byte
	if request.GetBody != nil {
		body, _ := request.GetBody() // it is in memory
		asked, _ = io.ReadAll(body)
	}
	x := &transcript.Exchange{Method: request.Method, URL: request.URL.String(), RequestHeader: request.Header}
	x.Sent = &transcript.Event{Kind: transcript.Sent, HTTP: x, Raw: r.redact(asked)}
	r.keep(nil, x.Sent)

	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, answerBytes))
	if _ = response.Body.Close(); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	x.Status, x.Header = response.StatusCode, response.Header
	reply := transcript.ReplyAt(&transcript.Event{Kind: transcript.Status, HTTP: x})
	if r.keep(reply, reply.Head); len(answer) > 0 {
		reply.Body = transcript.Frame(transcript.Event{HTTP: x, Raw: r.redact(answer)})[0]
		r.keep(reply, reply.Body)
	}
	return response, nil
}

// redirect records the authorization response. Of one that is not trusted, the error must not be shown.
func (r *recorder) redirect(query url.Values, isTrusted bool) *transcript.Event {
	shown := url.Values{}
	for name, values := range query {
		if name == "code" || name == "state" || name == "iss" || (isTrusted && (name == "error" || name == "error_description")) {
			shown[name] = values
		}
	}
	event := &transcript.Event{Kind: transcript.Noise, Flaw: transcript.NotAMessage, Raw: append([]byte("redirect with ?"), r.redact([]byte(shown.Encode()))...)}
	r.keep(nil, event)
	return event
}

func (r *recorder) keep(latest *transcript.Reply, event *transcript.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest, event.Time = latest, time.Now(); r.trace != nil {
		r.events = append(r.events, event)
	}
}

// take returns the reply to the latest request, or nil if it got none.
func (r *recorder) take() (reply *transcript.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	reply, r.latest = r.latest, nil
	return reply
}

// endTrace writes the events, now that all their secrets are known, and leaves the file to the run.
func (r *recorder) endTrace() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, event := range r.events {
		r.trace.Write(tracefile.Place{Scenario: tracefile.SignIn}, event)
	}
	_ = r.trace.Flush() // the run reports a trace that cannot be written
	r.trace, r.events = nil, nil
}
