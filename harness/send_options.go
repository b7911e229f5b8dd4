package harness

import (
	"net/http"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// Option changes one thing about what is sent.
type Option func(*client.Message)

func with(m *client.Message, options []Option) *client.Message {
	for _, option := range options {
		option(m)
		m.IsCustom = true
	}
	return m
}

// ID gives a request this id in place of a fresh number.
func ID(id any) Option { return Edit(func(message Object) { message["id"] = id }) }

// Meta sets a key of the request's _meta.
func Meta(key string, value any) Option {
	return Edit(func(message Object) { client.Member(client.Member(message, "params"), "_meta")[key] = value })
}

// WithoutMeta leaves a key out of the request's _meta.
func WithoutMeta(key string) Option {
	return Edit(func(message Object) { delete(client.Member(client.Member(message, "params"), "_meta"), key) })
}

// Param sets a member of the request's params.
func Param(key string, value any) Option {
	return Edit(func(message Object) { client.Member(message, "params")[key] = value })
}

// WithoutParam leaves a member out of the request's params.
func WithoutParam(key string) Option {
	return Edit(func(message Object) { delete(client.Member(message, "params"), key) })
}

// Edit changes the whole message. Mirrored headers follow the change.
func Edit(edit func(message Object)) Option {
	return func(m *client.Message) {
		if m.JSON != nil {
			edit(m.JSON)
		}
	}
}

// Header sets an HTTP header. Like the other options on headers, it does nothing on stdio.
func Header(name, value string) Option { return EditHeader(func(h http.Header) { h.Set(name, value) }) }

// WithoutHeader leaves an HTTP header out.
func WithoutHeader(name string) Option { return EditHeader(func(h http.Header) { h.Del(name) }) }

// EditHeader changes the HTTP headers, after all that are usual have been set.
func EditHeader(edit func(http.Header)) Option {
	return func(m *client.Message) { m.EditHeader = append(m.EditHeader, edit) }
}

// Anonymously leaves out the user's headers and credentials. A 401 or 403 is then a reply like any other.
func Anonymously() Option {
	return func(m *client.Message) { m.Anonymous, m.Judges = true, append(m.Judges, transport.AccessDenials...) }
}

// Judging makes these denials replies like any other. Otherwise a throttled request is sent again, a want of
// credentials stops the scenario, and a verdict that depends on a 403 counts as untested.
func Judging(denials ...transcript.Denial) Option {
	return func(m *client.Message) { m.Judges = append(m.Judges, denials...) }
}

// At sends an HTTP request to another URL of the target's origin. One on any other origin stops the scenario,
// unless it is a GET that goes [Anonymously] to one of [Target.AuthServers].
func At(reference string) Option { return func(m *client.Message) { m.URL = reference } }

// InPieces sends an HTTP request's body apart from its headers.
func InPieces() Option { return func(m *client.Message) { m.InPieces = true } }

// Chunked sends an HTTP request's body in chunks, without a Content-Length.
func Chunked() Option { return func(m *client.Message) { m.Chunked = true } }

// SpellHeaders changes how the names of the HTTP headers are written.
func SpellHeaders(spell func(name string) string) Option {
	return func(m *client.Message) { m.SpellName = spell }
}

// OnNewSocket sends an HTTP request on a network connection that no other request uses, before or after.
func OnNewSocket() Option { return func(m *client.Message) { m.Socket = transport.NewSocket } }

// OnOwnSocket sends an HTTP request on the network connection of the previous one with this option, if the server has kept that open.
func OnOwnSocket() Option { return func(m *client.Message) { m.Socket = transport.OwnSocket } }

// Rewrite changes the bytes of the message. It comes after every option that edits the message.
func Rewrite(rewrite func(frame []byte) []byte) Option {
	return func(m *client.Message) { m.Frame = rewrite(m.Encode()) }
}

// Breaking marks the message as breaking a client's rule. Watchers excuse all that follows on the connection,
// and a plain 403 is taken for a refusal of the breach.
func Breaking(rule string) Option {
	return func(m *client.Message) { m.Breach, m.Judges = rule, append(m.Judges, transcript.Forbidden) }
}

// Within waits this long for the answer, in place of the run's timeout.
func Within(timeout time.Duration) Option { return func(m *client.Message) { m.Timeout = timeout } }
