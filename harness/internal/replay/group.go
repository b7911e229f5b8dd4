package replay

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// maxGroups bounds the runs of a report. Past it, parties with different names share one.
const maxGroups = 64

// group is the connections of one party in one revision, over one transport. It becomes a run of the report.
type group struct {
	server *transcript.Server
	party  reports.Server
	plan   *judge.Plan
	tally  *judge.Tally
	// clientPlan tells when the server is excused.
	clientPlan  *judge.Plan
	connections int
	lists       map[uint64]bool // that have been judged, by their hash
	carried     []failure       // that a run has reported
}

type failure struct {
	requirement *judge.Requirement
	judge.Verdict
}

// groupFor returns the group that a connection belongs to. A party without a name is taken for the latest one.
func (j *Judge) groupFor(server *transcript.Server, party reports.Server) *group {
	for _, g := range slices.Backward(j.groups) {
		isSameParty := party.Name == g.party.Name || party.Name == "" || g.party.Name == "" || len(j.groups) >= maxGroups
		if isSameParty && g.server.Revision == server.Revision && g.server.Transport == server.Transport {
			if g.party.Name == "" {
				g.party = party
			}
			return g
		}
	}
	g := &group{server: server, party: party, lists: map[uint64]bool{}}
	if j.Side == spec.ClientSide {
		g.plan = j.Client.Plan(server, j.Settings)
	} else {
		everything := j.Settings
		everything.Only, everything.Skip = nil, nil
		g.plan, g.clientPlan = j.Server.Plan(server, j.Settings), j.Client.Plan(server, everything)
	}
	g.tally = g.plan.NewTally()
	j.groups = append(j.groups, g)
	return g
}

// partyOf returns the name that some events give to the side that is judged.
func (j *Judge) partyOf(events []*transcript.Event) reports.Server {
	for _, e := range events {
		holder, member, key := e.Message.Result(), "serverInfo", spec.MetaServerInfo
		if j.Side == spec.ClientSide {
			holder, member, key = e.Message.Params(), "clientInfo", spec.MetaClientInfo
		}
		for _, info := range []transcript.Value{holder.Get(member), holder.Get("_meta", key)} {
			if info.IsObject() {
				show := func(key string) string { return text.Printable(text.Clip(info.Get(key).Text(), 200)) }
				return reports.Server{Name: show("name"), Version: show("version")}
			}
		}
	}
	return reports.Server{}
}

// declare takes the result of initialize or server/discover. A capability counts if any connection was offered it.
func (g *group) declare(result transcript.Value) {
	s, capabilities := g.server, result.Get("capabilities")
	s.SpeaksHandshake = s.SpeaksHandshake || slices.ContainsFunc(spec.Handshake(), func(r spec.Revision) bool { return result.Get("supportedVersions").Contains(string(r)) })
	if s.CapabilitiesUnknown {
		s.Capabilities, s.CapabilitiesUnknown = capabilities, false
	} else if encoded, _ := text.JSON(union(s.Capabilities.Data(), capabilities.Data())); len(encoded) < 64<<10 { // parsed JSON always encodes
		s.Capabilities, _ = transcript.Parse(encoded)
	}
}

func union(a, b any) any {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	if first == nil || second == nil {
		if a == nil || a == any(false) {
			return b
		}
		return a
	}
	both := maps.Clone(first)
	for key, value := range second {
		both[key] = union(first[key], value)
	}
	return both
}

// judgeUnsettled takes a connection that never had a result. It joins others of its era and transport.
// Without any, a refusal may only say that the server has another era or transport, and so the server is not judged.
func (j *Judge) judgeUnsettled(c *connection) {
	isStateless := c.conversation.Revision.IsStateless()
	alike := slices.DeleteFunc(slices.Clone(j.groups), func(g *group) bool {
		return g.server.Revision.IsStateless() != isStateless || g.server.Transport != c.transport
	})
	if len(alike) > 0 && !slices.ContainsFunc(alike, func(g *group) bool { return g.server.Revision == c.conversation.Revision }) {
		c.conversation.Revision = alike[0].server.Revision
	}
	if len(alike) > 0 || j.Side == spec.ClientSide || (len(j.groups) == 0 && !isStateless) {
		c.start()
	}
}

func (j *Judge) runs() []reports.Run {
	speaksHandshake := slices.ContainsFunc(j.groups, func(g *group) bool { return !g.server.Revision.IsStateless() })
	speaksStateless := slices.ContainsFunc(j.groups, func(g *group) bool { return g.server.Revision.IsStateless() })
	differ := func(of func(*group) string) bool {
		return slices.ContainsFunc(j.groups, func(g *group) bool { return of(g) != of(j.groups[0]) })
	}
	for _, g := range j.groups {
		for _, other := range j.groups {
			if g.party.Name == "" {
				g.party = other.party
			}
		}
	}
	namesDiffer, transportsDiffer := differ(func(g *group) string { return g.party.Name }), differ(func(g *group) string { return string(g.server.Transport) })
	runs := []reports.Run{}
	for _, g := range j.groups {
		g.server.SpeaksHandshake, g.server.SpeaksStateless = g.server.SpeaksHandshake || speaksHandshake, speaksStateless
		g.plan.Rescope()
		g.plan.Add(g.tally)
		for _, f := range g.carried {
			g.plan.FailOnce(f.requirement, f.Verdict)
		}
		run := reports.Run{Revision: g.server.Revision, Transport: g.server.Transport, Server: g.party, Connections: g.connections}
		switch {
		case namesDiffer && transportsDiffer:
			run.Server.Alias = g.party.Name + " " + string(run.Transport)
		case namesDiffer:
			run.Server.Alias = g.party.Name
		case transportsDiffer:
			run.Server.Alias = string(run.Transport)
		}
		run.Results, run.Seen = g.plan.Results(false)
		runs = append(runs, run)
	}
	slices.SortStableFunc(runs, func(a, b reports.Run) int {
		return cmp.Or(cmp.Compare(a.Server.Alias, b.Server.Alias), cmp.Compare(a.Revision, b.Revision))
	})
	return runs
}
