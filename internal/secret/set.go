package secret

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A value is hidden wherever it occurs, so one that may be an ordinary word or number is left alone.
const (
	shortestSecret = 6
	// A value that is only perhaps a secret has to be this long with a digit in it, or else that long.
	shortestWithDigit = 8
	shortestWord      = 12
	// longestID bounds what a server can make us remember.
	longestID = 4 << 10
)

// plainHeaders describe a request or response, and prove nothing about who sent it.
var plainHeaders = []string{
	"Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Content-Type", "Host", "Mcp-Protocol-Version", "Origin", "User-Agent",
}

// Set holds secrets. Its zero value is empty, and it is safe for concurrent use.
type Set struct {
	mu      sync.Mutex
	known   map[string]bool
	headers map[string]bool // the names of those that carry credentials
	pieces  []string
	wholes  trie // of the pieces
	tails   trie // of the ends of the first inTails pieces
	inTails int
}

type contextKey struct{}

// NewContext lets a run start from the secrets in the set, and add those that it learns.
func NewContext(ctx context.Context, set *Set) context.Context {
	return context.WithValue(ctx, contextKey{}, set)
}

// FromContext returns the set of [NewContext], or else an empty one.
func FromContext(ctx context.Context) *Set {
	if set, found := ctx.Value(contextKey{}).(*Set); found {
		return set
	}
	return &Set{}
}

// Add takes a value that is known to be a secret. Where it has parts, as "Bearer token", "user:password",
// cookies and the lines of a key do, each of them may be echoed alone.
func (s *Set) Add(value string) {
	if len(value) < shortestSecret || value == Placeholder || !s.remember(value) {
		return
	}
	if scheme, credentials, found := strings.Cut(value, " "); found && !strings.ContainsAny(scheme, "=:;") && !strings.Contains(credentials, " ") {
		s.Add(credentials)
		if pair, err := base64.StdEncoding.DecodeString(credentials); err == nil && strings.EqualFold(scheme, "Basic") {
			s.Add(string(pair))
		}
	}
	if _, password, found := strings.Cut(value, ":"); found && !strings.Contains(password, ":") {
		s.Add(password)
	}
	s.addParts(value)
}

func (s *Set) addParts(value string) {
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" \t\r\n;,:=\"", r) }) {
		s.AddID(part)
	}
}

// AddID takes a value that is a secret unless it looks ordinary, such as the id of a session.
func (s *Set) AddID(value string) {
	if len(value) >= shortestWord || (len(value) >= shortestWithDigit && strings.ContainsAny(value, "0123456789")) {
		s.remember(value[:min(len(value), longestID)])
	}
}

// AddHeader takes the headers that the user has a request carry.
func (s *Set) AddHeader(header http.Header) {
	for name, values := range header {
		if name = http.CanonicalHeaderKey(name); IsPlainHeader(name) {
			continue
		}
		s.mu.Lock()
		if s.headers == nil {
			s.headers = map[string]bool{}
		}
		s.headers[name] = true
		s.mu.Unlock()
		for _, value := range values {
			if HeaderLooksSecret(name) || LooksSecret(name) {
				s.Add(value)
			} else {
				s.AddID(value)
				s.addParts(value)
			}
		}
	}
}

// HidesHeader reports whether a header's value is to be left out, however short it is.
func (s *Set) HidesHeader(name string) bool {
	name = http.CanonicalHeaderKey(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.headers[name] || name == "Mcp-Session-Id" || HeaderLooksSecret(name)
}

// HeaderLooksSecret is [LooksSecret] for a header. A challenge and the headers of CORS only speak of credentials.
func HeaderLooksSecret(name string) bool {
	if known, found := secretHeaders.Load(name); found {
		return known.(bool)
	}
	lower := strings.ToLower(name)
	looksSecret := LooksSecret(lower) && !strings.HasSuffix(lower, "-authenticate") && !strings.HasPrefix(lower, "access-control-")
	if len(name) < 100 && headersKnown.Add(1) < 1000 {
		secretHeaders.Store(strings.Clone(name), looksSecret)
	}
	return looksSecret
}

// Each request has the same few headers, and the pattern is slow.
var (
	secretHeaders sync.Map
	headersKnown  atomic.Int64
)

// IsPlainHeader reports whether a header only describes a request, and so is no credential.
func IsPlainHeader(name string) bool {
	return slices.Contains(plainHeaders, http.CanonicalHeaderKey(name))
}

// AddArguments takes the secrets in the arguments of a call, as decoded JSON: each value at or below a name that looks secret, and URLs.
func (s *Set) AddArguments(arguments any) { s.addValue("", arguments, false) }

func (s *Set) addValue(name string, value any, looksSecret bool) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			s.addValue(name, member, looksSecret || LooksSecret(name))
		}
	case []any:
		for _, item := range value {
			s.addValue(name, item, looksSecret)
		}
	case string:
		if s.AddWords(value); looksSecret && len(value) < shortestSecret && value != "" {
			s.remember(fmt.Sprintf("%q:%q", name, value))
		} else if looksSecret {
			s.Add(value)
		}
	case json.Number:
		if looksSecret {
			s.Add(value.String())
		}
	}
}

// AddWords takes what has the form of a secret in a command, a URL or a line for the shell.
func (s *Set) AddWords(words ...string) { hideInWords(words, s.Add) }

// AddEnv takes the variables, each KEY=VALUE, that the user gave a server.
func (s *Set) AddEnv(env []string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if LooksSecret(name) {
			s.Add(value)
		}
		s.AddWords(value)
	}
}

// AddInherited is [Set.AddEnv] for the variables that a server gets without the user's saying so.
// One that names a file, such as PWD, only sounds like a secret.
func (s *Set) AddInherited(env []string) {
	s.AddEnv(slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		if !filepath.IsAbs(value) {
			return false
		}
		_, missing := os.Lstat(value)
		return missing == nil
	}))
}

// AddEndpoint takes the URL that an HTTP+SSE server gave a session. Its id is in whatever the stream's own URL lacks.
func (s *Set) AddEndpoint(endpoint string, stream *url.URL) {
	parsed, err := url.Parse(endpoint[:min(len(endpoint), longestID)])
	if err != nil {
		return
	}
	for segment := range strings.SplitSeq(parsed.Path, "/") {
		if !strings.Contains(stream.Path, segment) {
			s.AddID(segment)
		}
	}
	for pair := range strings.SplitSeq(parsed.RawQuery, "&") {
		if !strings.Contains(stream.RawQuery, pair) {
			s.AddID(pair[strings.IndexByte(pair, '=')+1:])
		}
	}
}

// Size is the number of bytes that the set holds, roughly.
func (s *Set) Size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pieces) * pieceBytes
}
