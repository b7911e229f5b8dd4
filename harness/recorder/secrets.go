package recorder

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	// maxSecretBytes bounds what is learnt from traffic. Past it the set starts anew, and each request teaches it its credentials again.
	maxSecretBytes = 256 << 10
	// longestAddress is the length up to which a text is searched for a URL with credentials.
	longestAddress = 2 << 10
)

// secrets holds those that the recorder was started with, and those that the traffic has shown.
type secrets struct {
	*secret.Set
	words, env []string
	atStart    int
}

func (s *secrets) renew() {
	s.Set = &secret.Set{}
	s.AddWords(s.words...)
	s.AddInherited(s.env)
	s.atStart = s.Size()
}

func (s *secrets) learn(events []*transcript.Event) {
	for i, e := range events {
		if i == 0 && e.Kind == transcript.Sent && s.Size()-s.atStart > maxSecretBytes {
			s.renew()
		}
		switch {
		case e.Kind == transcript.Sent:
			s.learnFromClient(e)
		case e.Kind == transcript.Status:
			s.learnHeader(e.HTTP.Header)
		case e.SSE != nil && e.SSE.Type == "endpoint":
			if stream, err := url.Parse(e.HTTP.URL); err == nil {
				s.AddEndpoint(strings.TrimSpace(string(e.Raw)), stream)
			}
		}
	}
}

func (s *secrets) learnFromClient(e *transcript.Event) {
	if x := e.HTTP; x != nil && e.StartsFrame() {
		s.learnHeader(x.RequestHeader)
		if strings.Contains(x.URL, "?") {
			s.AddWords(x.URL)
		}
	}
	params := e.Message.Params()
	for _, given := range []transcript.Value{params.Get("arguments"), params.Get("inputResponses"), params.Get("_meta"), e.Message.Result().Get("content")} {
		s.learnValue(given.Data())
	}
}

func (s *secrets) learnHeader(header http.Header) {
	s.AddID(header.Get(spec.HeaderSession))
	for name, values := range header {
		switch {
		case secret.IsPlainHeader(name), name == spec.HeaderSession, !secret.HeaderLooksSecret(name):
		case name == "Set-Cookie":
			for _, value := range values {
				if cookie, err := http.ParseSetCookie(value); err == nil {
					s.AddID(cookie.Value)
				}
			}
		default:
			s.AddHeader(http.Header{name: values})
		}
	}
}

// learnValue is [secret.Set.AddArguments] without a search of long texts, which would hold up the request.
func (s *secrets) learnValue(value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if secret.LooksSecret(name) && !isOrdinary(name, member) {
				s.AddArguments(map[string]any{name: member})
			} else {
				s.learnValue(member)
			}
		}
	case []any:
		for _, item := range value {
			s.learnValue(item)
		}
	case string:
		if len(value) <= longestAddress && strings.ContainsAny(value, ":=") {
			s.AddWords(value)
		}
	}
}

var (
	// weakName only sounds like a credential's, or may as well name something else.
	weakName = regexp.MustCompile(`(?i)^(?:keywords?|authors?|author_?(?:name|date)|key|(?:sort|group|order|partition|primary)_?key)$`)
	wording  = regexp.MustCompile(`^(?:[\pL]{1,20}(?:[ /,.]+|$))+$|^\d{4}-\d\d-\d\d$`)
)

// isOrdinary reports whether a value is no secret, whatever its name suggests. Hiding a word everywhere would spoil the messages that use it.
func isOrdinary(name string, value any) bool {
	switch value := value.(type) {
	case json.Number:
		return name == "progressToken" || strings.HasSuffix(strings.ToLower(name), "tokens")
	case string:
		return name == "progressToken" || (weakName.MatchString(name) && wording.MatchString(value))
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isOrdinary(name, item) })
	}
	return false
}
