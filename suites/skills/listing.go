package skills

import (
	"maps"
	"regexp"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

const (
	listSkills    = "skills/list"
	getSkill      = "skills/get"
	readDirectory = "resources/directory/read"
)

// surveyor holds what the scenario has found so far.
type surveyor struct {
	*harness.Conn
	// entries holds the listed skills that are sound, by URI.
	entries map[string]entry
	// refusedListed and gotListed tell whether skills/get works, as the control for an unknown skill.
	refusedListed, gotListed bool
	// shown holds the URIs of the files that directories have shown.
	shown []transcript.Value
}

var declaring = harness.Meta(spec.MetaCapabilities, spec.Skills.DeclaredBy(nil))

// ask sends a request that names a URI, and stops the scenario unless something comes back.
func (s *surveyor) ask(method, uri string) *transcript.Reply {
	reply := probe.CallRetrying(s.Conn, method, harness.Object{"uri": uri}, declaring)
	s.Given(reply).To(harness.BeAnswered())
	return reply
}

// pages follows a list, and again if a cursor went out of date or something behind the server failed.
func (s *surveyor) pages(method string, options ...harness.Option) *harness.Listing {
	all := s.ListAfresh(method, append(options, declaring)...)
	if last := all.Last(); last.Code() == spec.CodeInternalError || (last.IsError() && len(all.Pages) > 1) {
		all = s.ListAfresh(method, append(options, declaring)...)
	}
	s.Given(all.Last()).To(harness.BeAnswered())
	for _, page := range all.Pages {
		s.judgeResult(page)
	}
	return all
}

func (s *surveyor) judgeResult(reply *transcript.Reply) {
	if features.Served(reply) {
		schemas.Judge(s.For(resultValid).About(reply.What()), reply.What(), reply.Result(), "The answer to "+reply.What())
	}
}

func (s *surveyor) list() {
	all := s.pages(listSkills)
	switch last, j := all.Last(), s.For(listServed); {
	case all.Endless:
		j.Fail(last, "skills/list gave the same page and cursor twice, so a client never comes to its end.")
	case features.CanJudge(j, last):
		j.That(last.IsResult(), last, "The server declares %s, but skills/list got %s.", spec.Skills.ID, last)
	}
	names := map[string]string{}
	for _, item := range all.Items {
		e := entry{item}
		if _, repeated := s.entries[e.uri()]; repeated || !e.judge(s.Conn) {
			continue
		}
		other, taken := names[e.name().Text()]
		s.For(namesUnique).About(e.uri()).That(!taken, e.name(), "The skills %q and %q are both named %s.", other, e.uri(), e.name())
		s.entries[e.uri()], names[e.name().Text()] = e, e.uri()
	}
}

var mentionedSkill = regexp.MustCompile("skill://[^\\s\"'`<>()]+/SKILL\\.md")

// unlisted returns the URIs that look like skills and are not in the list, which may be partial.
func (s *surveyor) unlisted() []string {
	uris := mentionedSkill.FindAllString(s.Server().FirstReply.Result().Get("instructions").Text(), -1)
	for _, uri := range features.Resources.Keys(features.Resources.Items(s.Conn)) {
		if mentionedSkill.FindString(uri) == uri && uri != "" {
			uris = append(uris, uri)
		}
	}
	return slices.DeleteFunc(uris, func(uri string) bool { return s.entries[uri].Exists() })
}

// getSample returns the entries to look into. A skill has two where skills/get differs from the list, since a host may go by either.
func (s *surveyor) getSample() (sampled []entry) {
	if s.Options().Sample == 0 {
		for _, check := range slices.Concat([]*harness.Check{canBeGot}, fileChecks, directoryChecks) {
			s.For(check).Untested(reports.NotSeen, "No skill was tried: raise --sample above 0.")
		}
		return nil
	}
	var refusals []*transcript.Reply
	for _, uri := range features.SampleOf(s.Conn, slices.AppendSeq(s.unlisted(), maps.Keys(s.entries))) {
		listed, reply := s.entries[uri], s.ask(getSkill, uri)
		s.judgeResult(reply)
		got := entry{reply.Result().Get("skill")}
		isSame := plain(got.uri()) == plain(uri)
		if got.Exists() && !got.Equal(listed.Value) && got.judge(s.Conn) && isSame {
			sampled = append(sampled, got)
		}
		if !listed.Exists() {
			continue // that it has the look of a skill does not make it one
		}
		switch j := s.For(canBeGot).About(uri); {
		case !features.CanJudge(j, reply):
		case reply.IsError():
			refusals = append(refusals, reply)
		case got.Get("uri").IsString():
			s.gotListed = j.That(isSame, got.Get("uri"), "skills/get for %q gave the entry of %q.", uri, got.uri()) || s.gotListed
		}
		sampled = append(sampled, listed)
	}
	s.judgeRefusals(refusals)
	return sampled
}

// judgeRefusals lists again, since a skill may have been withdrawn.
func (s *surveyor) judgeRefusals(refusals []*transcript.Reply) {
	if len(refusals) == 0 {
		return
	}
	still := s.listAgain()
	for _, reply := range refusals {
		if uri := reply.Request.Message.Params().Get("uri").Text(); still[uri].Exists() {
			s.For(canBeGot).About(uri).Fail(reply, "The server lists the skill %q, but skills/get for it got %s.", uri, reply)
			s.refusedListed = true
		}
	}
}

func (s *surveyor) listAgain() map[string]transcript.Value {
	byURI := map[string]transcript.Value{}
	for _, item := range s.pages(listSkills).Items {
		byURI[entry{item}.uri()] = item
	}
	return byURI
}

// isCurrent fetches an entry again after a mismatch, and reports whether it still stands. If not, the judge's check is untested.
func (s *surveyor) isCurrent(e entry, j harness.Judge) bool {
	stands := s.ask(getSkill, e.uri()).Result().Get("skill").Equal(e.Value) ||
		(e.Event().Method() == listSkills && s.listAgain()[e.uri()].Equal(e.Value))
	if !stands {
		j.Untested(reports.NotSeen, "The skill changed while it was being read.")
	}
	return stands
}

func (s *surveyor) getUnknown() {
	uri, j := scheme+probe.MadeUpName+mainFile, s.For(unknownSkill)
	switch reply := s.ask(getSkill, uri); {
	case !features.CanJudge(j, reply):
	case s.refusedListed && !s.gotListed:
		j.Untested(reports.Blocked, "The server refuses skills/get for its listed skills too, so a refusal shows nothing.")
	case reply.Result().Get("skill", "uri").Text() == uri && s.Declares("resources") && features.Served(s.ask("resources/read", uri)):
		j.Untested(reports.NotSeen, "The server makes up a skill on demand, so no URI is sure to be unknown.")
	default:
		j.Expect(reply).To(harness.BeAnError(spec.CodeInvalidParams), "The skill does not exist.")
	}
}
