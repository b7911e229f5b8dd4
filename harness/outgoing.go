package harness

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// The _meta keys that every request of a stateless revision carries.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
)

// Option changes one thing about what is sent.
type Option func(*outgoing)

// outgoing is something to send: a message, raw bytes, or a bare HTTP request.
type outgoing struct {
	message     Object
	raw         []byte
	httpMethod  string
	reference   string // a URL other than the endpoint
	headerEdits []func(http.Header)
	breach      string
	patience    time.Duration
	changed     bool // by an option
	anonymous   bool
	inPieces    bool
	lasting     bool // the session's own GET stream
	optional    bool // the scenario does not need it to be served
	hasEffects  bool // it calls a tool that must not run twice
	judges      []transcript.Denial
}

// ID gives a request this id in place of a fresh number.
func ID(id any) Option { return Edit(func(message Object) { message["id"] = id }) }

// Meta sets a key of the request's _meta.
func Meta(key string, value any) Option {
	return Edit(func(message Object) { member(member(message, "params"), "_meta")[key] = value })
}

// WithoutMeta leaves a key out of the request's _meta.
func WithoutMeta(key string) Option {
	return Edit(func(message Object) { delete(member(member(message, "params"), "_meta"), key) })
}

// Param sets a member of the request's params.
func Param(key string, value any) Option {
	return Edit(func(message Object) { member(message, "params")[key] = value })
}

// WithoutParam leaves a member out of the request's params.
func WithoutParam(key string) Option {
	return Edit(func(message Object) { delete(member(message, "params"), key) })
}

// Edit changes the whole message. Mirrored headers follow the change.
func Edit(edit func(message Object)) Option {
	return func(o *outgoing) {
		if o.message != nil {
			edit(o.message)
		}
	}
}

// Header sets an HTTP header. Like the other options on headers, it does nothing on stdio.
func Header(name, value string) Option { return EditHeader(func(h http.Header) { h.Set(name, value) }) }

// WithoutHeader leaves an HTTP header out.
func WithoutHeader(name string) Option { return EditHeader(func(h http.Header) { h.Del(name) }) }

// EditHeader changes the HTTP headers, after all that are usual have been set.
func EditHeader(edit func(http.Header)) Option {
	return func(o *outgoing) { o.headerEdits = append(o.headerEdits, edit) }
}

// Anonymously leaves out the user's headers and credentials. A 401 or 403 is then a reply like any other.
func Anonymously() Option {
	return func(o *outgoing) { o.anonymous, o.judges = true, append(o.judges, accessDenials...) }
}

var accessDenials = []transcript.Denial{transcript.Unauthenticated, transcript.LacksScope, transcript.Forbidden}

// Judging makes these denials replies like any other. Otherwise a throttled request is sent again, a want of
// credentials stops the scenario, and a verdict that rests on a 403 counts as untested.
func Judging(denials ...transcript.Denial) Option {
	return func(o *outgoing) { o.judges = append(o.judges, denials...) }
}

func optional(o *outgoing) { o.optional = true }

// At sends an HTTP request to another URL of the target's origin. One on any other origin stops the scenario.
func At(reference string) Option { return func(o *outgoing) { o.reference = reference } }

// InPieces sends an HTTP request's body apart from its headers.
func InPieces() Option { return func(o *outgoing) { o.inPieces = true } }

// Breaking marks the message as breaking a client's rule. Watchers excuse all that follows on the connection,
// and a plain 403 is taken for a refusal of the breach.
func Breaking(rule string) Option {
	return func(o *outgoing) { o.breach, o.judges = rule, append(o.judges, transcript.Forbidden) }
}

// Within waits this long for the answer, in place of the run's timeout.
func Within(patience time.Duration) Option { return func(o *outgoing) { o.patience = patience } }

// member returns a copy of an object's member, put in its place, so that an edit never reaches the caller's value.
func member(object Object, key string) Object {
	existing, _ := object[key].(Object)
	copied := Object{}
	maps.Copy(copied, existing)
	object[key] = copied
	return copied
}

func clientInfo() Object { return Object{"name": "mcp-conform", "version": buildinfo.Version()} }

func (o *outgoing) with(options []Option) *outgoing {
	for _, option := range options {
		option(o)
	}
	o.changed = len(options) > 0
	return o
}

func (s *session) notification(method string, params Object, options ...Option) *outgoing {
	message := Object{"jsonrpc": "2.0", "method": method}
	if params != nil {
		message["params"] = params
	}
	return (&outgoing{message: message, httpMethod: http.MethodPost}).with(options)
}

func (s *session) request(method string, params Object, options ...Option) *outgoing {
	o := s.notification(method, params)
	o.message["id"] = s.lastID.Add(1)
	if revision := s.currentRevision(); revision.IsStateless() {
		meta := member(member(o.message, "params"), "_meta")
		for key, value := range (Object{MetaVersion: revision, MetaCapabilities: s.client.capabilities(revision), MetaClientInfo: clientInfo()}) {
			if _, given := meta[key]; !given {
				meta[key] = value
			}
		}
	}
	return o.with(options)
}

func (s *session) response(request *transcript.Event, members Object, options ...Option) *outgoing {
	message := Object{"jsonrpc": "2.0", "id": request.Message.ID()}
	maps.Copy(message, members)
	return (&outgoing{message: message, httpMethod: http.MethodPost}).with(options)
}

func (s *session) bare(httpMethod string, options ...Option) *outgoing {
	return (&outgoing{httpMethod: httpMethod}).with(options)
}

// HeaderValue encodes a value for an Mcp-Name or Mcp-Param header: as it is where that is safe, else in Base64.
func HeaderValue(value string) string {
	unsafe := strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || value != strings.TrimSpace(value) || (strings.HasPrefix(value, "=?base64?") && strings.HasSuffix(value, "?=")) {
		return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(value)) + "?="
	}
	return value
}

// frame returns the bytes to send. It panics on a value that is not JSON, which is a fault in the check.
func (o *outgoing) frame() []byte {
	if o.raw == nil && o.message != nil {
		var err error
		if o.raw, err = text.JSON(o.message); err != nil {
			panic(fmt.Errorf("a check tried to send something that is not JSON: %w", err))
		}
	}
	return o.raw
}
