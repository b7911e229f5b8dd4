package transcript

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	evidenceBytes = 2000 // of a message, or of the offending value in it
	contextBytes  = 200  // on each side of the offending value, in a long message
	stderrLines   = 12
	markDepth     = 32 // each level costs a pass over the message
)

// Evidence shows the event, after the request that led to it.
func (e *Event) Evidence() []reports.Evidence { return e.evidence(nil) }

// Evidence shows the message that the value is part of, with the value marked.
// For an absent value it marks what should have held it.
func (v Value) Evidence() []reports.Evidence { return v.event.evidence(v.steps()) }

func (e *Event) evidence(path []*step) []reports.Evidence {
	if e == nil {
		return nil
	}
	cause := e.Request
	if cause == nil && e.HTTP != nil && e.Kind != Sent {
		cause = e.HTTP.Sent
	}
	evidence := append(cause.Evidence(), e.show(path))
	if e.Kind == Unanswered {
		lines := strings.FieldsFunc(string(e.Raw), func(r rune) bool { return r == '\n' || r == '\r' })
		for _, line := range lines[max(0, len(lines)-stderrLines):] {
			evidence = append(evidence, reports.Evidence{Direction: reports.Observed, Text: "stderr: " + text.Printable(line)})
		}
	}
	return evidence
}

func (e *Event) show(path []*step) reports.Evidence {
	shown := reports.Evidence{Direction: reports.Received}
	switch e.Kind {
	case Sent:
		shown.Direction = reports.Sent
		if e.HTTP != nil {
			shown.HTTP = e.HTTP.Method
			if target, err := url.Parse(e.HTTP.URL); err == nil {
				shown.HTTP += " " + text.Printable(text.Clip(target.RequestURI(), evidenceBytes))
			}
			shown.Headers = protocolHeaders(e.HTTP.RequestHeader, "Origin", "Last-Event-Id")
		}
	case Status, Received, Noise:
		if e.HTTP != nil {
			shown.HTTP = strings.TrimSpace(fmt.Sprint(e.HTTP.Status, " ", http.StatusText(e.HTTP.Status)))
			if e.SSE != nil && e.HTTP.Method == http.MethodGet && e.Request != nil {
				shown.HTTP += " (the stream of a GET)" // and not the status of the POST above it
			}
			shown.Headers = protocolHeaders(e.HTTP.Header, "Content-Type", "Www-Authenticate", "Location", "Retry-After", "Allow")
		}
	case Stderr:
		return reports.Evidence{Direction: reports.Observed, Text: "stderr: " + text.Printable(text.ClipBytes(e.Raw, evidenceBytes))}
	case BodyEnd, Exit, Breach, Unanswered, Closed:
		note := e.Note
		if note == "" {
			note = "the server ended the response"
		}
		return reports.Evidence{Direction: reports.Observed, Text: text.Printable(text.Clip(note, evidenceBytes))}
	}
	path = path[:min(len(path), markDepth)]
	shown.Text, shown.Mark = excerpt(e.withoutContent(locate(e.Raw, path)), path)
	return shown
}

// protocolHeaders lists MCP's own headers and the named others. The rest may hold credentials.
func protocolHeaders(header http.Header, others ...string) []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if canonical := http.CanonicalHeaderKey(name); strings.HasPrefix(canonical, "Mcp-") || slices.Contains(others, canonical) {
			lines = append(lines, text.Printable(text.Clip(name+": "+strings.Join(header[name], ", "), evidenceBytes/4)))
		}
	}
	return lines[:min(len(lines), 20)]
}

// excerpt renders a frame as printable text, cut down to the surroundings of the value at path.
func excerpt(raw []byte, path []*step) (string, *reports.Mark) {
	start, end := locate(raw, path)
	if start == end {
		return text.Printable(text.ClipBytes(bytes.TrimRight(raw, "\r\n"), evidenceBytes)), nil
	}
	before, after := string(raw[:min(start, evidenceBytes)]), string(raw[end:min(len(raw), end+evidenceBytes)])
	if len(raw) > evidenceBytes {
		if start > 2*contextBytes {
			before = text.Clip(before, contextBytes/4) + string(raw[text.Boundary(raw, start-contextBytes):start])
		}
		after = text.Clip(after, contextBytes)
	}
	before = text.Printable(before)
	marked := text.Printable(text.Clip(string(raw[start:min(end, start+evidenceBytes+1)]), evidenceBytes))
	return before + marked + text.Printable(strings.TrimRight(after, "\r\n")), &reports.Mark{Start: len(before), End: len(before) + len(marked)}
}

// locate finds the bytes of the value at path, or of its nearest ancestor below the root.
func locate(raw []byte, path []*step) (start, end int) {
	end = len(raw)
	for depth, s := range path {
		from, to, found := child(raw[start:end], s)
		if !found && depth == 0 {
			return 0, 0
		}
		if !found {
			break
		}
		start, end = start+from, start+to
	}
	if len(path) == 0 {
		return 0, 0
	}
	return start, end
}

func child(raw []byte, want *step) (start, end int, found bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	opening, err := decoder.ReadToken()
	isObject := err == nil && opening.Kind() == '{'
	wantName := want.key
	if want.index >= 0 {
		wantName = strconv.Itoa(want.index)
	}
	for i := 0; err == nil; i++ {
		name := strconv.Itoa(i)
		if isObject {
			var token jsontext.Token
			if token, err = decoder.ReadToken(); err != nil {
				break
			}
			name = token.String()
		}
		var value jsontext.Value
		if value, err = decoder.ReadValue(); err == nil && name == wantName {
			end = int(decoder.InputOffset())
			return end - len(value), end, true
		}
	}
	return 0, 0, false
}
