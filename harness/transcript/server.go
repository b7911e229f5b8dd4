package transcript

import (
	"net/url"

	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Server is what discovery found out, for the revision being judged. Checks must not change it.
type Server struct {
	Revision spec.Revision
	// AskedRevision is the one in the initialize request that made the server agree to Revision.
	AskedRevision spec.Revision
	Transport     spec.Transport
	// URL is nil for a command.
	URL *url.URL
	// Capabilities is absent where the server did not give any.
	Capabilities Value
	// SpeaksHandshake and SpeaksStateless tell its eras.
	SpeaksHandshake, SpeaksStateless bool
	// FirstReply is its reply to initialize or server/discover, and OtherEra that to the other of the two, if it was sent.
	FirstReply, OtherEra *Reply
	// ProbeMethod is a method without params or side effects that the server was seen to answer.
	ProbeMethod string
	// NeedsAuth is set where the server wants credentials, and the user gave none that it takes.
	NeedsAuth bool
	// NoSession is set where an HTTP+SSE stream opened, but no handshake succeeded.
	NoSession bool
	// WrongIDs is set where it answered discovery with ids that no request had.
	WrongIDs bool
	// Recorded is set where the traffic is another client's, and CapabilitiesUnknown where that has not asked for them. Each then counts as declared.
	Recorded, CapabilitiesUnknown bool
	// Replicas is how one session fared on new network connections.
	Replicas Replicas
}

// Declares reports whether the server has a capability, such as "tools" or "resources.subscribe".
func (s *Server) Declares(capability string) bool { return s.DeclaresIn(nil, capability) }

// DeclaresIn is [Server.Declares] for one connection, whose handshake may be nil.
// A capability of the wrong type counts too, since the schema reports that.
func (s *Server) DeclaresIn(handshake *Handshake, capability string) bool {
	capabilities := s.Capabilities
	if handshake != nil {
		capabilities = handshake.Server
	} else if s.CapabilitiesUnknown {
		return true
	}
	return declares(capabilities, capability)
}

// declares follows a path of keys that are joined by dots. A key may have dots of its own, as the id of an extension has.
func declares(holder Value, path string) bool {
	for i := range len(path) {
		if path[i] == '.' && holder.Get(path[:i]).IsObject() && declares(holder.Get(path[:i]), path[i+1:]) {
			return true
		}
	}
	value := holder.Get(path)
	return value.Exists() && !value.IsNull() && value.Data() != any(false)
}

// IsLoopback reports whether the server's URL names this machine.
func (s *Server) IsLoopback() bool { return s.URL != nil && origin.IsLoopback(s.URL) }
