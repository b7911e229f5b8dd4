// Package specimen is a correct MCP server that quirks can change. It shares no protocol code with the harness.
package specimen

import (
	"cmp"
)

const (
	Rev20241105 = "2024-11-05"
	Rev20250326 = "2025-03-26"
	Rev20250618 = "2025-06-18"
	Rev20251125 = "2025-11-25"
	Rev20260728 = "2026-07-28"
)

// Server is one specimen. It is set up before it serves, and only read afterwards.
type Server struct {
	quirks  []Quirk
	variant Variant

	HandshakeRevisions []string // oldest first
	StatelessRevisions []string
	info               object
	Capabilities       object
	Methods            map[string]Method
	Notifications      map[string]func(*Call)

	catalog
	Web webServer
}

// Method serves one kind of request.
type Method struct {
	Capability string // what has to be declared for it, such as "resources.subscribe"
	Only       era
	Serve      func(*Call) object
}

type era int

const (
	bothEras era = iota
	handshakeEra
	statelessEra
)

// New returns a specimen with the quirks.
func New(quirks ...Quirk) *Server {
	s := &Server{
		quirks:             quirks,
		HandshakeRevisions: []string{Rev20241105, Rev20250326, Rev20250618, Rev20251125},
		StatelessRevisions: []string{Rev20260728},
		info:               object{"name": "specimen", "version": "1.0.0"},
		Capabilities:       object{},
		Methods:            map[string]Method{},
		Notifications:      map[string]func(*Call){},
	}
	for _, install := range []func(*Server){installLifecycle, installFeatures, installStreams, installCalls, installClientFeatures} {
		install(s)
	}
	for _, quirk := range quirks {
		if s.variant = cmp.Or(quirk.Variant, s.variant); quirk.Setup != nil {
			quirk.Setup(s)
		}
	}
	return s
}

func (s *Server) HasClient() bool {
	for _, ws := range s.Web.Sessions.Range {
		if revision, _ := ws.(*webSession).State(); revision != "" {
			return true
		}
	}
	return false
}
