package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// script is a scenario as its file gives it.
type script struct {
	at, idAt   place
	name, id   string
	level      spec.Level
	section    spec.Section
	fix, needs string
	revisions  []spec.Revision
	transports []spec.Transport

	skipsHandshake bool
	version        string
	capabilities   harness.Object
	headers        []header

	groups []group
	// environment holds the value of each ${env:NAME}.
	environment map[string]string
}

var (
	scriptKeys = []string{"name", "steps", "id", "level", "section", "fix", "revisions", "transports", "needs", "handshake", "client", "headers", "$schema"}
	clientKeys = []string{"version", "capabilities"}
	levels     = []spec.Level{spec.Must, spec.Should, spec.Advice, "MUST", "SHOULD"}

	idPattern      = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*/[a-z0-9][a-z0-9._-]*$`)
	sectionPattern = regexp.MustCompile(`^(https?://[!-~]+|[a-z][a-z0-9_/-]*(#[A-Za-z0-9_./-]+)?)$`)
	needsPattern   = regexp.MustCompile(`^[A-Za-z0-9_/-]+(\.[A-Za-z0-9_/-]+)*$`)
	word           = regexp.MustCompile(`[\pL\pN][\pL\pM\pN]*`)
)

// parse reads the scenarios of a file: one in each document, or a list of them.
func parse(file string, content []byte) ([]*script, error) {
	documents, err := readDocuments(file, content)
	if err != nil {
		return nil, err
	}
	var (
		r       reader
		scripts []*script
	)
	for _, document := range documents {
		roots := []*node{document}
		if _, isList := document.data.([]any); isList {
			roots = r.list(document)
		}
		for _, root := range roots {
			scripts = append(scripts, r.script(root))
		}
	}
	if len(documents) == 0 {
		r.fail(place{file, 1}, "the file has no scenario in it")
	}
	if r.err != nil {
		return nil, r.err
	}
	return scripts, nil
}

func (r *reader) script(n *node) *script {
	r.saved, r.environment = map[string]bool{revisionVariable: true}, map[string]string{}
	if !r.mapping(n, "a scenario", scriptKeys) {
		return nil
	}
	for _, required := range []string{"name", "steps"} {
		if n.get(required) == nil {
			r.fail(n.place, "the scenario has no %s", required)
			return nil
		}
	}
	r.text(n.get("$schema"))
	s := &script{
		at:         n.place,
		idAt:       cmp.Or(n.get("id"), n.get("name")).place,
		name:       oneLine(r.text(n.get("name"))),
		id:         r.matching(n.get("id"), idPattern, "an area and a name in lower case, such as notes/missing-is-reported"),
		level:      cmp.Or(spec.Level(strings.ToLower(string(choice(r, n.get("level"), levels)))), spec.Must),
		section:    spec.Section(r.matching(n.get("section"), sectionPattern, "a URL, or a section such as server/tools#error-handling")),
		fix:        oneLine(r.text(n.get("fix"))),
		needs:      r.needs(n.get("needs")),
		revisions:  choices(r, n.get("revisions"), spec.Revisions()),
		transports: choices(r, n.get("transports"), spec.Transports()),
		headers:    r.headers(n.get("headers")),
	}
	if s.id == "" {
		name := strings.ToLower(norm.NFC.String(r.text(n.get("name"))))
		words := word.FindAllString(strings.NewReplacer("'", "", "’", "").Replace(name), -1)
		if s.id = "scenario/" + strings.Join(words, "-"); len(words) == 0 {
			r.fail(s.idAt, "the name has no letter or digit to make an id from: give the scenario an id")
		}
	}
	if handshake, given := typed[bool](r, n.get("handshake"), "true or false"); given {
		s.skipsHandshake = !handshake
	}
	if client := n.get("client"); r.mapping(client, "client", clientKeys) {
		s.version = r.text(client.get("version"))
		s.capabilities, _ = typed[map[string]any](r, client.get("capabilities"), "a mapping, such as {roots: {}}")
	}
	s.groups, s.environment = r.groups(n.get("steps")), r.environment
	if r.err != nil {
		return nil
	}
	if !slices.ContainsFunc(s.steps(), (*step).canFail) {
		r.fail(s.at, "the scenario expects nothing, so it could never fail: give a step an expect")
	}
	if reason := s.whyNowhere(); reason != "" {
		r.fail(s.at, "the scenario fits no revision and transport. %s", reason)
	}
	return s
}

func oneLine(sentence string) string {
	return text.Printable(strings.Join(strings.Fields(sentence), " "))
}

func (s *script) steps() []*step { return slices.Concat(s.groups...) }

func (s *script) check() *harness.Check {
	var sends []string
	for _, step := range s.steps() {
		sends = append(sends, step.String())
	}
	limits := s.limits()
	return &harness.Check{
		ID: s.id, Level: s.level, Section: s.section, Rule: s.name, Fix: s.fix,
		Revisions: s.revisions, Transports: s.transports, Needs: s.needs,
		SkipIf: func(server *transcript.Server) string { return whyNot(limits, server.Revision, server.Transport) },
		Sends:  text.Printable(text.Clip(strings.Join(sends, ", "), 400)) + ".",
		Passes: text.Printable(fmt.Sprintf("Every step of the scenario in %s goes as it expects.", s.at.file)),
		Start:  harness.Unopened, Client: s.client(), Run: s.play, ByUser: true,
		NamesTools: slices.ContainsFunc(s.steps(), func(st *step) bool { return st.method == callTool || st.kind == rawStep }),
	}
}

// client is nil where it can be, since any other opens a stream over HTTP.
func (s *script) client() *harness.Client {
	listens := slices.ContainsFunc(s.steps(), func(st *step) bool { return st.kind == awaitStep || st.kind == answerStep })
	if s.capabilities == nil && !listens {
		return nil
	}
	declared := s.capabilities
	if declared == nil {
		declared = harness.Object{}
	}
	return &harness.Client{Capabilities: func(spec.Revision) harness.Object { return declared }}
}
