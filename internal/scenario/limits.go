package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/spec"
)

// limit keeps a scenario from a revision or transport on which a correct server could not pass it.
type limit struct {
	revisions  []spec.Revision // nil means all
	transports []spec.Transport
	reason     string
}

var (
	onStdio = []spec.Transport{spec.Stdio}
	onHTTP  = []spec.Transport{spec.HTTP}
	onWeb   = []spec.Transport{spec.HTTP, spec.SSE}
)

// limits holds what the steps make impossible and, unless the scenario states its own revisions or transports, what they make unlikely.
func (s *script) limits() []limit {
	var limits []limit
	if s.revisions == nil {
		limits = s.likelyRevisions()
	}
	webOnly := onWeb
	if s.transports == nil {
		webOnly = onHTTP
		if s.headers != nil || slices.ContainsFunc(s.steps(), func(st *step) bool { return st.headers != nil }) {
			limits = append(limits, limit{transports: onHTTP, reason: "It changes headers of Streamable HTTP."})
		}
	}
	if s.sendsAfterClose() {
		limits = append(limits, limit{spec.Handshake(), onHTTP, "It goes on after a close, which only a session of Streamable HTTP allows."})
	}
	for _, g := range s.groups {
		for _, st := range g {
			switch {
			case st.kind == closeStep && st.expect.always((*expectation).hasStatus):
				limits = append(limits, limit{spec.Handshake(), onHTTP, "It expects a status from the end of a session of Streamable HTTP."})
			case st.kind == closeStep && st.expect.always(func(e *expectation) bool { return e.exits }):
				limits = append(limits, limit{transports: onStdio, reason: "It expects a process to exit."})
			case st.kind == answerStep && (!g.has(requestStep) || st.response["error"] != nil || st.method == "ping"):
				limits = append(limits, limit{revisions: spec.Handshake(), reason: "Without a handshake, a server asks for input only within a request, and takes only a result."})
			}
			if st.expect.always((*expectation).hasStatus) {
				limits = append(limits, limit{transports: webOnly, reason: "It expects an HTTP status."})
			}
		}
	}
	return limits
}

func (s *script) sendsAfterClose() bool {
	steps := s.steps()
	i := slices.IndexFunc(steps, func(st *step) bool { return st.kind == closeStep })
	return i >= 0 && slices.ContainsFunc(steps[i:], (*step).sends)
}

func (s *script) likelyRevisions() (limits []limit) {
	for _, st := range s.steps() {
		if revisions, method := s.revisionsWith(st.method); revisions != nil && st.sends() {
			limits = append(limits, limit{revisions: revisions, reason: fmt.Sprintf("It sends %s, which the revision lacks.", method)})
		}
	}
	isStateless := slices.ContainsFunc(limits, func(l limit) bool { return l.revisions[0].IsStateless() })
	if s.skipsHandshake && !isStateless {
		limits = slices.Insert(limits, 0, limit{revisions: spec.Handshake(), reason: "It starts before the handshake, and the revision has none."})
	}
	if version := spec.Revision(s.version); version.IsKnown() && !s.skipsHandshake {
		era := spec.Handshake()
		if version.IsStateless() {
			era = spec.Stateless()
		}
		limits = append(limits, limit{revisions: era, reason: fmt.Sprintf("Its client speaks %s.", version)})
	}
	return limits
}

func whyNot(limits []limit, revision spec.Revision, transport spec.Transport) string {
	for _, l := range limits {
		if !l.allows(revision, transport) {
			return l.reason
		}
	}
	return ""
}

func (l limit) allows(revision spec.Revision, transport spec.Transport) bool {
	return (l.revisions == nil || slices.Contains(l.revisions, revision)) && (l.transports == nil || slices.Contains(l.transports, transport))
}

// whyNowhere says why the scenario would be skipped on every server, or returns "".
func (s *script) whyNowhere() string {
	limits, stated := s.limits(), limit{revisions: s.revisions, transports: s.transports}
	var first string
	for _, revision := range spec.Revisions() {
		for _, transport := range spec.Transports() {
			if stated.allows(revision, transport) && (transport != spec.SSE || !revision.IsStateless()) {
				reason := whyNot(limits, revision, transport)
				if first = cmp.Or(first, reason); reason == "" {
					return ""
				}
			}
		}
	}
	return cmp.Or(first, "HTTP+SSE needs a revision with a handshake.")
}
