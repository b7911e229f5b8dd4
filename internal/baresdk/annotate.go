package baresdk

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Annotate marks the results of one server's report: the failures that a bare server has too, and what a tool call alone would not test.
//
// No server says what it is built on, and its name says nothing. So the SDKs that count are those with a bare server that its results are most like.
func (t *Table) Annotate(report *reports.Report) {
	sdks := t.mostAlike(report)
	for run, result := range report.Results() {
		result.NeedsFeature = result.Cause == reports.NotAllowed && slices.Contains(t.NeedFeature, result.ID)
		if result.Status != reports.Fail {
			continue
		}
		for _, sdk := range sdks {
			if findings, cure := t.findingsOf(sdk, run, result.ID); explain(findings, result) {
				result.AlsoIn = append(result.AlsoIn, reports.SDK{Name: sdk, Cure: cure})
			}
		}
	}
}

// findingsOf joins the bare servers of an SDK, since each has only some of its features. A cure is proven on its own transport alone.
func (t *Table) findingsOf(sdk string, run *reports.Run, id string) (all []Finding, cure string) {
	for _, name := range slices.Sorted(maps.Keys(t.Servers)) {
		if bare := t.Servers[name]; bare.SDK == sdk && bare.standsFor(run.Transport) {
			findings := bare.findings(id, run.Revision)
			if all = append(all, findings...); len(findings) > 0 && bare.Transport == run.Transport {
				cure = cmp.Or(cure, findings[0].Cure)
			}
		}
	}
	return all, cure
}

// standsFor also holds for HTTP+SSE where the bare server is on Streamable HTTP, since the two are mostly judged alike.
func (s Server) standsFor(transport spec.Transport) bool {
	return s.Transport == transport || (s.Transport == spec.HTTP && transport == spec.SSE)
}

func (s Server) findings(id string, revision spec.Revision) []Finding {
	// An SDK reports every exception in the same way, so the author's would look like its own.
	if strings.HasSuffix(id, "/no-crash") {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool { return f.ID != id || !slices.Contains(f.Revisions, revision) })
}

// explain reports whether the result has failed, and only in ways that the findings have.
func explain(findings []Finding, result *reports.Result) bool {
	return result.Status == reports.Fail && len(findings) > 0 && !slices.ContainsFunc(behaviours(result), func(behaviour string) bool {
		return !slices.ContainsFunc(findings, func(f Finding) bool { return f.Behaviour == behaviour })
	})
}

// mostAlike names the SDKs of the bare servers with the best likeness, if the server shares at least half of their findings.
func (t *Table) mostAlike(report *reports.Report) (alike []string) {
	var best likeness
	for _, name := range slices.Sorted(maps.Keys(t.Servers)) {
		bare := t.Servers[name]
		switch l := bare.likenessTo(report); {
		case bare.IsExtension, l.shared == 0, l.shared < l.lacked:
		case alike == nil, l.compare(best) > 0:
			best, alike = l, []string{bare.SDK}
		case l.compare(best) == 0 && !slices.Contains(alike, bare.SDK):
			alike = append(alike, bare.SDK)
		}
	}
	return alike
}

// likeness counts the findings of a bare server that a server shares, and those that it was judged on and lacks.
type likeness struct {
	shared, lacked int
	// otherEras counts those that only one of the two speaks.
	otherEras int
}

func (l likeness) compare(other likeness) int {
	return cmp.Or(cmp.Compare(l.shared-l.lacked, other.shared-other.lacked), cmp.Compare(other.otherEras, l.otherEras))
}

func (s Server) likenessTo(report *reports.Report) (l likeness) {
	for run, result := range report.Results() {
		if !s.standsFor(run.Transport) {
			return likeness{}
		}
		switch findings := s.findings(result.ID, run.Revision); {
		case explain(findings, result):
			l.shared++
		case len(findings) > 0 && (result.Status == reports.Pass || result.Status == reports.Fail):
			l.lacked++
		}
	}
	for _, era := range [][]spec.Revision{spec.Handshake(), spec.Stateless()} {
		inEra := func(r spec.Revision) bool { return slices.Contains(era, r) }
		if l.shared > 0 && slices.ContainsFunc(s.Revisions, inEra) != slices.ContainsFunc(report.Runs[0].Server.Revisions, inEra) {
			l.otherEras++
		}
	}
	return l
}
