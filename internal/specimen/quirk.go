package specimen

import (
	"io"
	"net/http"
)

// Quirk is a fault or a legal oddity. Its exported fields tell the tests where it shows.
type Quirk struct {
	Name    string
	Summary string
	// Breaks is the id of the requirement that a fault fails. An oddity has none, and must fail nothing.
	Breaks string
	// Also lists the other requirements that it may fail: musts for a fault, shoulds and advice for an oddity.
	Also []string

	// Revision and Transport are where it shows. The defaults are 2025-11-25 and "http".
	Revision, Transport string
	// Hangs says that it shows as a timeout, CallsTools that it takes a tool call, and NeedsToken that it takes [Token].
	Hangs, CallsTools, NeedsToken bool
	// SignsIn says that it takes a sign-in with [Browse], and [ExpiredToken] as a token to refuse.
	SignsIn bool
	// NeedsVariations says that a fault shows only with other input than the first that works. An oddity always gets that.
	NeedsVariations bool
	// RequiredTools is a glob for --require-tools, where it takes that.
	RequiredTools string
	// NeedsContract says that it shows against the contract of the correct specimen.
	NeedsContract bool
	// NoVerdict says that it keeps part of the suite from running.
	NoVerdict bool

	Variant Variant
	// Setup changes the server before it serves.
	Setup func(*Server)
	// Handle wraps the serving of each request and notification. It returns the response, or nil for none.
	Handle Handler
	// Frame rewrites each outgoing message after it is encoded, and before the transport frames it.
	Frame func([]byte) []byte
	// HTTP wraps the HTTP handler.
	HTTP Middleware
	// Stdio wraps the life of the process.
	Stdio StdioWrapper
}

type (
	Handler      = func(c *Call, next func() object) object
	Middleware   = func(s *Server, next http.Handler) http.Handler
	StdioWrapper = func(in io.Reader, out io.Writer, serve func(io.Reader, io.Writer))
)

// Variant switches steps inside the server that no hook can reach. The zero value is the usual server.
type Variant struct {
	EmbedsWithoutResources bool // a tool embeds a resource, whether or not resources are declared
	TrustsAnswers          bool // the client's answers are passed on unchecked
	PlainFirstState        bool // the requestState of a first round is a plain marker
	UnboundState           bool // a requestState is good for any request
	SharesTasks            bool // all sessions see the same tasks
	CountsTaskIDs          bool
	ReusesTaskID           bool
	Broadcasts             bool // an answer goes to every HTTP+SSE client
}
