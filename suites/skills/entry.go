package skills

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

const (
	mainFile = "/SKILL.md"
	scheme   = "skill://"

	maxFiles = 512
	maxBytes = 16 << 20
)

// entry describes one skill, as skills/list and skills/get give it.
type entry struct{ transcript.Value }

func (e entry) uri() string               { return e.Get("uri").Text() }
func (e entry) name() transcript.Value    { return e.Get("frontmatter", "name") }
func (e entry) root() string              { return strings.TrimSuffix(e.uri(), mainFile) }
func (e entry) isDynamic() bool           { return !e.Get("resources").IsArray() }
func (e entry) files() []transcript.Value { return e.Get("resources").Items() }

// file returns what the entry says of a file, which may be absent.
func (e entry) file(uri string) transcript.Value {
	for _, file := range e.files() {
		if plain(file.Get("uri").Text()) == plain(uri) {
			return file
		}
	}
	return transcript.Value{}
}

// plain spells a URI without percent-encoding, to compare it with another.
func plain(uri string) string {
	if decoded, err := url.PathUnescape(uri); err == nil {
		return decoded
	}
	return uri
}

// below returns the segments that lead from a directory to a URI, or nil if that is not inside it.
func below(directory, uri string) []string {
	rest, found := strings.CutPrefix(plain(uri), plain(directory)+"/")
	segments := strings.Split(strings.TrimSuffix(rest, "/"), "/")
	if !found || rest == "" || slices.Contains(segments, "..") {
		return nil
	}
	return segments
}

// judge reports whether the entry is sound enough to go on with.
func (e entry) judge(c *harness.Conn) bool {
	about := func(check *harness.Check) harness.Judge { return c.For(check).About(e.uri()) }
	if !schemas.Judge(about(entryValid), "entry", e.Value, "The answer to "+e.Event().Method()) {
		return false
	}
	e.judgeFrontmatter(about(frontmatterValid))
	endsInName := strings.HasSuffix(norm.NFKC.String(plain(e.uri())), "/"+norm.NFKC.String(e.name().Text())+mainFile)
	about(uriEndsInName).That(endsInName, e.Get("uri"), "The skill named %s has the URI %q, which does not end in its name and %s.", e.name(), e.uri(), mainFile)
	if !strings.HasSuffix(e.uri(), mainFile) {
		return false
	}
	if path, isSkill := strings.CutPrefix(e.root(), scheme); isSkill && strings.Contains(path, "/") {
		prefix := path[:strings.LastIndex(path, "/")]
		about(uriSegments).That(validPrefix.MatchString(prefix), e.Get("uri"), "The prefix %q of a skill's URI has a character that RFC 3986 does not allow there.", prefix)
	}
	if !e.isDynamic() {
		e.judgeManifest(about(manifestValid))
		e.judgeLimits(about(withinLimits))
	}
	return true
}

var (
	// validPrefix is a reg-name and the segments of a path.
	validPrefix = regexp.MustCompile(`^([\w.~!$&'()*+,;=-]|%[[:xdigit:]]{2})*(/([\w.~!$&'()*+,;=:@-]|%[[:xdigit:]]{2})*)*$`)
	// validName takes the letters of any script, since Agent Skills says both "unicode" and "a-z".
	validName = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{Lm}\pM\pN]+(-[\p{Ll}\p{Lo}\p{Lm}\pM\pN]+)*$`)
)

func (e entry) judgeFrontmatter(j harness.Judge) {
	if !validName.MatchString(e.name().Text()) {
		j.Fail(e.name(), "The name %s has other than lower-case letters, digits and single hyphens between them.", e.name())
		return
	}
	for _, field := range []struct {
		key  string
		most int
	}{{"name", 64}, {"description", 1024}, {"compatibility", 500}} {
		// A block of YAML ends in a line break that its author did not count.
		value := e.Get("frontmatter", field.key)
		if length := utf8.RuneCountInString(strings.TrimSpace(value.Text())); value.IsString() && (length == 0 || length > field.most) {
			j.Fail(value, "The %s of the skill %s has %d characters, where Agent Skills wants 1 to %d.", field.key, e.name(), length, field.most)
			return
		}
	}
	j.Pass()
}

func (e entry) judgeManifest(j harness.Judge) {
	seen := map[string]bool{}
	for _, file := range e.files() {
		switch uri := file.Get("uri"); {
		case seen[plain(uri.Text())]:
			j.Fail(uri, "The skill %s lists the file %s twice.", e.name(), uri)
			return
		case below(e.root(), uri.Text()) == nil:
			j.Fail(uri, "The skill %s lists the file %s, which is outside its directory.", e.name(), uri)
			return
		default:
			seen[plain(uri.Text())] = true
		}
	}
	j.That(seen[plain(e.uri())], e.Get("resources"), "The skill %s does not list its own SKILL.md among its resources.", e.name())
}

func (e entry) judgeLimits(j harness.Judge) {
	var size float64
	for _, file := range e.files() {
		size += file.Get("size").Float()
	}
	count := e.Get("resources").Len()
	j.That(count <= maxFiles && size <= maxBytes, e.Get("uri"), "The skill %s has %d files of %.0f bytes in all, where hosts have to take only %d files and %d bytes.", e.name(), count, size, maxFiles, maxBytes)
}
