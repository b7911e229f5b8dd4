package scenario

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

// ownIDs is the highest number that the harness is taken to use as an id on a scenario's connection.
const ownIDs = 1000

// breach names the client's rule that a request or notification breaks, or returns "". It errs on
// the side of naming one: that costs the watchers some traffic, where a miss could raise a false alarm.
func (p *player) breach(st *step, params harness.Object) string {
	m := spec.MethodIn(p.Revision(), st.method)
	sent := asValue(params)
	switch {
	case p.phase == closed:
		return "the session is over"
	case st.omit != nil:
		return "it leaves out " + st.omit[0].written
	case p.phase == unopened && st.method != initialize,
		p.phase == greeted && st.method != initialized && st.method != "ping",
		p.phase == ready && (st.method == initialize || st.method == initialized):
		return "it sends " + st.method + " out of order"
	case m.IsKnown() && !m.ExistsIn(p.Revision()): // one that no revision has may be an extension's, or a draft's
		return "the revision lacks " + st.method
	case m.IsKnown() && (st.kind == notifyStep) != strings.HasPrefix(st.method, "notifications/"):
		return "it sends " + st.method + " as the wrong kind of message"
	case m.Capability != "" && !p.Declares(m.Capability):
		return "the server did not declare " + m.Capability
	case st.method == "notifications/roots/list_changed" && !asValue(p.script.capabilities).Get("roots", "listChanged").IsTrue():
		return "the client did not declare roots.listChanged"
	case slices.ContainsFunc(m.StringParams, func(key string) bool { return !sent.Get(key).IsString() }),
		slices.ContainsFunc(m.ObjectParams, func(key string) bool { return !sent.Get(key).IsObject() }),
		m.IsKnown() && sent.Get("arguments").Exists() && !sent.Get("arguments").IsObject(),
		m.IsKnown() && sent.Get("cursor").Exists() && !sent.Get("cursor").IsString(),
		sent.Get("_meta").Exists() && !sent.Get("_meta").IsObject():
		return "the params do not fit " + st.method
	case slices.ContainsFunc([]string{spec.MetaVersion, spec.MetaCapabilities, spec.MetaClientInfo}, func(key string) bool { return sent.Get("_meta", key).Exists() }):
		return "it changes the protocol's own _meta"
	case p.Revision().IsStateless() && p.script.version != "" && p.script.version != string(p.Revision()):
		return "it asks for another version"
	}
	return ""
}

// idBreach is breach for an id of the step's own choosing.
func (p *player) idBreach(st *step) string {
	if st.id == nil {
		return ""
	}
	id := asValue(p.values.Fill(st.id))
	used := p.usedIDs[id.Key()]
	p.usedIDs[id.Key()] = true
	switch {
	case used, id.Float() > 0 && id.Float() <= ownIDs:
		return "it may use an id twice"
	case !id.IsString() && !id.IsInteger():
		return "its id is neither a string nor an integer"
	}
	return ""
}

// isProtocol reports whether the specification has a say in the header.
func (h header) isProtocol() bool {
	name := strings.ToLower(h.name)
	return strings.HasPrefix(name, "mcp-") || strings.HasPrefix(name, "content-") ||
		slices.Contains([]string{"accept", "origin", "host", "last-event-id", "transfer-encoding"}, name)
}
