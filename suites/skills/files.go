package skills

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

const metaKeyPrefix = "io.modelcontextprotocol.skills/"

// readFiles reads the SKILL.md of each skill, and a sample of all their other files.
func (s *surveyor) readFiles(skills []entry) {
	listed := map[string]transcript.Value{}
	for _, resource := range features.Resources.Items(s.Conn) {
		listed[features.Resources.KeyOf(resource)] = resource
	}
	owners, control := map[string][]entry{}, ""
	for _, e := range skills {
		uri := e.uri()
		if content, read := s.readFile(e, uri); read {
			s.judgeFrontmatter(e, content)
			s.judgeMetadata(e, content, listed[uri])
			if !e.isDynamic() {
				control = e.root()
			}
		}
		for _, file := range e.files() {
			if other := file.Get("uri").Text(); other != uri && below(e.root(), other) != nil {
				owners[other] = append(owners[other], e)
			}
		}
	}
	for _, file := range features.SampleOf(s.Conn, slices.Collect(maps.Keys(owners))) {
		// A file of a nested skill is in several entries, and is read once where they agree.
		agree := func(a, b entry) bool { return a.file(file).Equal(b.file(file)) }
		for _, e := range slices.CompactFunc(owners[file], agree) {
			s.readFile(e, file)
		}
	}
	if control != "" {
		if reply := s.ask("resources/read", control+"/"+probe.MadeUpName+".md"); features.CanJudge(s.For(unknownFile), reply) {
			s.For(unknownFile).Expect(reply).To(harness.BeAnError(spec.CodeInvalidParams), "The skill has no such file.")
		}
	}
}

// readFile holds a file against its entry. It returns the contents, and whether they go with that entry.
func (s *surveyor) readFile(e entry, uri string) (_ transcript.Value, read bool) {
	stated, j := e.file(uri), s.For(fileReadable).About(uri)
	if features.IsOnTheWeb(uri) || !features.FitsMessage(s.Conn, stated) {
		j.Untested(reports.NotSeen, "The file was not read: it is a web address, or too large for --max-message-size.")
		return transcript.Value{}, false
	}
	reply := s.ask("resources/read", uri)
	if !features.CanJudge(j, reply) {
		return transcript.Value{}, false
	}
	contents := reply.Result().Get("contents").Items()
	if len(contents) == 0 {
		if s.isCurrent(e, j) {
			j.Fail(reply, "The skill %s has the file %q, but reading it got %s.", e.name(), uri, reply)
		}
		return transcript.Value{}, false
	}
	j.Pass()
	content := contents[max(slices.IndexFunc(contents, func(content transcript.Value) bool { return plain(content.Get("uri").Text()) == plain(uri) }), 0)]
	data, _, readable := features.BytesOf(content)
	if !readable || !stated.Exists() {
		return content, readable
	}
	j, digest := s.For(digestMatches).About(uri), fmt.Sprintf("sha256:%x", sha256.Sum256(data))
	switch size := stated.Get("size"); {
	case size.Float() == float64(len(data)) && stated.Get("digest").Text() == digest:
		j.Pass()
	case !s.isCurrent(e, j):
		return content, false
	case size.Float() != float64(len(data)):
		j.Fail(size, "The entry gives %q a size of %s, but %d bytes were read.", uri, size, len(data))
	default:
		j.Fail(stated.Get("digest"), "The entry gives %q another digest than that of the bytes which were read, %s.", uri, digest)
	}
	return content, true
}

func (s *surveyor) judgeFrontmatter(e entry, content transcript.Value) {
	data, holder, _ := features.BytesOf(content)
	fields, err := parseFrontmatter(data)
	if !s.For(hasFrontmatter).About(e.uri()).That(err == nil, holder, "The SKILL.md of %s %v.", e.name(), err) {
		return
	}
	j := s.For(frontmatterMatches).About(e.uri())
	switch at, differs := difference(fields, e.Get("frontmatter")); {
	case !differs:
		j.Pass()
	case !s.isCurrent(e, j):
	case at.Exists():
		j.Fail(at, "The entry of %s has %s as %s, which is not what its SKILL.md has.", e.name(), at, at.Path())
	default:
		j.Fail(e.Get("frontmatter"), "The entry of %s lacks %s, which its SKILL.md has.", e.name(), at.Path())
	}
}

// judgeMetadata takes the contents of a SKILL.md, and its entry in resources/list, which may be absent.
func (s *surveyor) judgeMetadata(e entry, content, listed transcript.Value) {
	if !strings.HasPrefix(e.uri(), scheme) {
		return
	}
	j := s.For(resourceMetadata).About(e.uri())
	for _, resource := range []transcript.Value{content, listed} {
		// The type need be given in only one of the two.
		if mimeType := resource.Get("mimeType"); mimeType.Exists() || (resource.Exists() && !content.Get("mimeType").Exists() && !listed.Get("mimeType").Exists()) {
			j.That(features.MediaTypeOf(mimeType) == "text/markdown", mimeType, "The SKILL.md of %s has %s as its mimeType.", e.name(), mimeType)
		}
		for key, value := range resource.Get("_meta").Members() {
			if field := key[strings.LastIndex(key, "/")+1:]; !hasOwnPrefix(key) && e.Get("frontmatter", field).Equal(value) {
				s.For(metaPrefix).About(e.uri()).That(key == metaKeyPrefix+field, value, "The SKILL.md of %s repeats its field %q under the _meta key %q.", e.name(), field, key)
			}
		}
	}
	for _, field := range []string{"name", "description"} {
		if given := listed.Get(field); listed.Exists() {
			isSame := strings.TrimSpace(given.Text()) == strings.TrimSpace(e.Get("frontmatter", field).Text())
			j.That(isSame, given, "resources/list has %s as the %s of %q, and not that of its frontmatter.", given, field, e.uri())
		}
	}
}

// hasOwnPrefix reports whether a _meta key has a prefix of its own, as the text asks of an intermediary's annotations.
func hasOwnPrefix(key string) bool {
	return strings.Contains(key, "/") && !strings.HasPrefix(key, "io.modelcontextprotocol")
}

// judgeCompleteness looks for files below a skill that its entry lacks.
func (s *surveyor) judgeCompleteness(skills []entry) {
	shown := s.shown
	for _, resource := range features.Resources.Items(s.Conn) {
		if !isDirectory(resource) {
			shown = append(shown, resource.Get("uri"))
		}
	}
	for _, e := range skills {
		uri, j := e.uri(), s.For(manifestComplete).About(e.uri())
		if e.isDynamic() {
			continue
		}
		named, elsewhere := e.paths(), slices.Concat(shown, s.nestedFiles(e))
		elsewhere = slices.DeleteFunc(elsewhere, func(file transcript.Value) bool {
			return strings.ContainsAny(file.Text(), "?#") || plain(file.Text()) == plain(uri) || below(e.root(), file.Text()) == nil
		})
		switch i := slices.IndexFunc(elsewhere, func(file transcript.Value) bool { return !named[plain(file.Text())] }); {
		case len(elsewhere) == 0:
		case i < 0:
			j.Pass()
		case s.isServed(elsewhere[i].Text()) && s.isCurrent(e, j):
			j.Fail(elsewhere[i], "The server serves %s, which the entry of the skill %s does not list.", elsewhere[i], e.name())
		}
	}
}

// isServed tells a file from one that is gone.
func (s *surveyor) isServed(uri string) bool {
	return !features.IsOnTheWeb(uri) && s.ask("resources/read", uri).Result().Get("contents").Len() > 0
}

// nestedFiles returns the URIs of the files of the skills inside one.
func (s *surveyor) nestedFiles(outer entry) (uris []transcript.Value) {
	var nested []string
	for uri := range s.entries {
		if uri != outer.uri() && strings.HasPrefix(uri, outer.root()+"/") {
			nested = append(nested, uri)
		}
	}
	for _, uri := range slices.Sorted(slices.Values(nested)) {
		for _, file := range s.entries[uri].files() {
			uris = append(uris, file.Get("uri"))
		}
	}
	return uris
}

// paths holds the files of the entry and the directories above them, without percent-encoding.
func (e entry) paths() map[string]bool {
	paths := map[string]bool{}
	for _, file := range e.files() {
		paths[plain(file.Get("uri").Text())] = true
		for _, directory := range e.directoriesAbove(file.Get("uri").Text()) {
			paths[plain(directory)] = true
		}
	}
	return paths
}
