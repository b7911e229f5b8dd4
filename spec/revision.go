// Package spec names the parts of the Model Context Protocol specification:
// its revisions, transports, levels and sections, and the requirements in them.
package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Revision is a dated revision of the specification. Later ones compare greater.
type Revision string

// The revisions that the suite can judge.
const (
	V20241105 Revision = "2024-11-05"
	V20250326 Revision = "2025-03-26"
	V20250618 Revision = "2025-06-18"
	V20251125 Revision = "2025-11-25"
	V20260728 Revision = "2026-07-28"
)

// Revisions lists every revision, oldest first.
func Revisions() []Revision {
	return []Revision{V20241105, V20250326, V20250618, V20251125, V20260728}
}

// Between lists the revisions from first to last, both included.
func Between(first, last Revision) []Revision {
	return slices.DeleteFunc(Revisions(), func(r Revision) bool { return r < first || r > last })
}

// Since lists first and every later revision.
func Since(first Revision) []Revision {
	return slices.DeleteFunc(Revisions(), func(r Revision) bool { return r < first })
}

// Only lists the one revision r.
func Only(r Revision) []Revision { return []Revision{r} }

// Handshake lists the revisions that open with an initialize request.
func Handshake() []Revision { return Between(V20241105, V20251125) }

// Stateless lists the revisions that have no handshake.
func Stateless() []Revision { return Since(V20260728) }

// IsStateless reports whether each request of r carries its own version and capabilities.
func (r Revision) IsStateless() bool { return r >= V20260728 }

// IsKnown reports whether r is one of [Revisions].
func (r Revision) IsKnown() bool { return slices.Contains(Revisions(), r) }

// ParseRevision reads the date of a known revision.
func ParseRevision(text string) (Revision, error) { return parse("revision", text, Revisions()) }

// Transport is a way of carrying messages.
type Transport string

// The transports of the specification.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http" // Streamable HTTP
	SSE   Transport = "sse"  // HTTP+SSE, which Streamable HTTP replaced
)

// Transports lists every transport.
func Transports() []Transport { return []Transport{Stdio, HTTP, SSE} }

// ParseTransport reads the name of a transport.
func ParseTransport(text string) (Transport, error) { return parse("transport", text, Transports()) }

// Side is one of the two parties to a connection.
type Side string

// The sides.
const (
	ServerSide Side = "server"
	ClientSide Side = "client"
)

// ParseSide reads the name of a side.
func ParseSide(text string) (Side, error) { return parse("side", text, []Side{ServerSide, ClientSide}) }

func parse[T ~string](kind, text string, known []T) (T, error) {
	names := make([]string, len(known))
	for i, value := range known {
		if strings.EqualFold(strings.TrimSpace(text), string(value)) {
			return value, nil
		}
		names[i] = string(value)
	}
	return "", fmt.Errorf("unknown %s %q: use one of %s", kind, text, strings.Join(names, ", "))
}

// On lists transports.
func On(transports ...Transport) []Transport { return transports }
