// Package tracefile writes and reads traces: events as JSON Lines, without secrets.
package tracefile

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	formatVersion = 1
	// linePrefix starts every line, and cannot occur inside one.
	linePrefix = `{"formatVersion":`
	// Discovery is the scenario of the connections that find out what a server speaks.
	Discovery = "discovery"
	// SignIn is that of the exchanges with an authorization server.
	SignIn = "sign-in"
)

// The kinds of line that are no event.
const (
	Start transcript.Kind = "start" // the first line of a run or a recorder
	End   transcript.Kind = "end"   // its last; Note says why the run had no verdict
	// Cut says that traffic is missing from here on, and Note says why. In a run's trace it is the last line.
	Cut transcript.Kind = "cut"
	// Undelivered says that the server never got the request of an exchange.
	Undelivered transcript.Kind = "undelivered"
	// Overdue says that the run held an unanswered request against the server, and Counted that it used the verdicts of a try.
	Overdue transcript.Kind = "overdue"
	Counted transcript.Kind = "counted"
	// Failed is a failure that the run has reported, with its message in Note.
	Failed transcript.Kind = "failed"
)

// Line is one line of a trace. docs/reports.md describes the keys.
type Line struct {
	FormatVersion int       `json:"formatVersion"`
	Time          time.Time `json:"time"`
	// Recorder tells apart the processes that write to one file, and Sequence numbers the lines of each from 1.
	Recorder string `json:"recorder,omitempty"`
	Sequence int64  `json:"sequence,omitempty"`
	// Lost is 0 on the Start of a recorder. Any recorder that fails to write changes the file's first to 1, which takes no room.
	Lost *int `json:"lost,omitempty"`
	Place
	Revision spec.Revision   `json:"revision"`
	Kind     transcript.Kind `json:"kind"`

	Target          string `json:"target,omitempty"`
	TimeoutMS       int64  `json:"timeoutMs,omitempty"`
	RevisionsChosen bool   `json:"revisionsChosen,omitempty"`
	Requirement     string `json:"requirement,omitempty"`
	Subject         string `json:"subject,omitempty"`

	Excused  bool               `json:"excused,omitempty"`
	ByClient bool               `json:"byClient,omitempty"`
	Note     string             `json:"note,omitempty"`
	Flaw     transcript.Flaw    `json:"flaw,omitempty"`
	Pairing  transcript.Pairing `json:"pairing,omitempty"`
	// Request is the [RequestKey] of what went unanswered.
	Request string `json:"request,omitempty"`

	Exchange int64       `json:"exchange,omitempty"`
	Method   string      `json:"httpMethod,omitempty"`
	URL      string      `json:"url,omitempty"`
	Status   int         `json:"status,omitempty"`
	Header   http.Header `json:"headers,omitempty"`
	// Session is the [Pseudonym] of the session id, and Endpoint that of the URL which HTTP+SSE posts to.
	Session     string          `json:"session,omitempty"`
	Endpoint    string          `json:"endpoint,omitempty"`
	Redirects   []string        `json:"redirects,omitempty"`
	Compression string          `json:"compression,omitempty"`
	SSE         *transcript.SSE `json:"sse,omitempty"`

	Text   string `json:"text,omitempty"`
	Base64 []byte `json:"base64,omitempty"` // in place of Text, for bytes that are not UTF-8
}

// Place says where in a run an event happened. A recorder has one connection, and no scenario.
type Place struct {
	Connection int64  `json:"connection"`
	Scenario   string `json:"scenario"`
	Try        int64  `json:"try,omitempty"`
}

// LineOf describes an event, but for its frame.
func LineOf(event *transcript.Event, secrets *secret.Set) Line {
	line := Line{
		Time: event.Time, Revision: event.Revision, Kind: event.Kind, Excused: event.Excused, ByClient: event.ByClient,
		Note: secrets.Mask(event.Note), Flaw: event.Flaw, Pairing: event.Pairing,
	}
	if event.Kind == transcript.Unanswered {
		line.Request = secrets.Mask(RequestKey(event.Request))
	}
	if sse := event.SSE; sse != nil {
		line.SSE = &transcript.SSE{Type: secrets.Mask(sse.Type), ID: maskEventID(sse.ID, secrets), Retry: secrets.Mask(sse.Retry), HasData: sse.HasData}
	}
	x := event.HTTP
	if x == nil {
		return line
	}
	switch line.Exchange = x.Number; event.Kind {
	case transcript.Sent:
		line.Method, line.URL, line.Header = x.Method, secrets.MaskURL(x.URL), secrets.MaskHeader(x.RequestHeader)
		line.Session = Pseudonym(x.RequestHeader.Get(spec.HeaderSession))
	case transcript.Status:
		line.Status, line.Header, line.Compression = x.Status, secrets.MaskHeader(x.Header), secrets.Mask(x.Compression)
		line.Session = Pseudonym(x.Header.Get(spec.HeaderSession))
		for _, url := range x.Redirects {
			line.Redirects = append(line.Redirects, secrets.MaskURL(url))
		}
	default:
	}
	return line
}

// RequestKey names a request by its id.
func RequestKey(request *transcript.Event) string { return text.Clip(request.Message.ID().Key(), 200) }

// maskEventID keeps ids apart that differ only in a secret, as those of two sessions may.
func maskEventID(id string, secrets *secret.Set) string {
	if masked := secrets.Mask(id); masked != id {
		return masked + "-" + Pseudonym(id)
	}
	return id
}

var pseudonymKey = []byte(rand.Text())

// Pseudonym stands for a secret within one process, and tells no more of it than the first byte that a session id may not have.
func Pseudonym(value string) string {
	if value == "" {
		return ""
	}
	digest := hmac.New(sha256.New, pseudonymKey)
	digest.Write([]byte(value))
	name := fmt.Sprintf("%.6x", digest.Sum(nil))
	if i := strings.IndexFunc(value, func(r rune) bool { return r < '!' || r > '~' }); i >= 0 {
		r, _ := utf8.DecodeRuneInString(value[i:])
		name += string(r)
	}
	return name
}

// SetFrame stores a frame that has been masked.
func (l *Line) SetFrame(frame string) {
	if l.Text = frame; !utf8.ValidString(frame) {
		l.Text, l.Base64 = "", []byte(frame)
	}
}

// Frame returns what [Line.SetFrame] has stored.
func (l *Line) Frame() []byte {
	if l.Text != "" {
		return []byte(l.Text)
	}
	return l.Base64
}

func (l Line) encode() []byte {
	l.FormatVersion, l.Time = formatVersion, l.Time.UTC()
	encoded, _ := text.JSON(l) // it holds nothing that JSON cannot
	return append(encoded, '\n')
}
