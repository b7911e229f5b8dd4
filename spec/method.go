package spec

import (
	"cmp"
	"slices"
)

// Method is what the specification says of a request or notification that a client sends.
type Method struct {
	Name string
	// Revisions are those that have the method. Nil means all.
	Revisions []Revision
	// Capability is what the server has to declare for it, such as "resources.subscribe".
	Capability string
	// StringParams and ObjectParams are the params that it requires.
	StringParams, ObjectParams []string
	// ItemParam is the param that names a tool, prompt or resource.
	ItemParam string
	// RoutingParam is the param that Mcp-Name mirrors, where that names no such item.
	RoutingParam string
	// ListMember is the member of a list's result that holds the items, and ListKey the member that identifies an item.
	ListMember, ListKey string
	// MayTakeLong is set where a late answer shows only that the work goes on.
	MayTakeLong bool
	// ReturnsContent is set where the result may hold private data.
	ReturnsContent bool
}

var methods = []Method{
	{Name: "initialize", Revisions: Handshake(), StringParams: []string{"protocolVersion"}, ObjectParams: []string{"capabilities", "clientInfo"}},
	{Name: "ping", Revisions: Handshake()},
	{Name: "server/discover", Revisions: Stateless()},
	{Name: "subscriptions/listen", Revisions: Stateless(), ObjectParams: []string{"notifications"}, MayTakeLong: true},

	{Name: "tools/list", Capability: "tools", ListMember: "tools", ListKey: "name"},
	{Name: "tools/call", Capability: "tools", StringParams: []string{"name"}, ItemParam: "name", MayTakeLong: true, ReturnsContent: true},
	{Name: "resources/list", Capability: "resources", ListMember: "resources", ListKey: "uri"},
	{Name: "resources/templates/list", Capability: "resources", ListMember: "resourceTemplates", ListKey: "uriTemplate"},
	{Name: "resources/read", Capability: "resources", StringParams: []string{"uri"}, ItemParam: "uri", ReturnsContent: true},
	{Name: "resources/subscribe", Revisions: Handshake(), Capability: "resources.subscribe", StringParams: []string{"uri"}},
	{Name: "resources/unsubscribe", Revisions: Handshake(), Capability: "resources.subscribe", StringParams: []string{"uri"}},
	{Name: "prompts/list", Capability: "prompts", ListMember: "prompts", ListKey: "name"},
	{Name: "prompts/get", Capability: "prompts", StringParams: []string{"name"}, ItemParam: "name", ReturnsContent: true},
	{Name: "logging/setLevel", Revisions: Handshake(), Capability: "logging", StringParams: []string{"level"}},
	{Name: "completion/complete", Capability: "completions", ObjectParams: []string{"ref", "argument"}},

	{Name: "tasks/get", Revisions: Only(V20251125), Capability: "tasks", StringParams: []string{"taskId"}},
	{Name: "tasks/result", Revisions: Only(V20251125), Capability: "tasks", StringParams: []string{"taskId"}, MayTakeLong: true, ReturnsContent: true},
	{Name: "tasks/list", Revisions: Only(V20251125), Capability: "tasks.list", ListMember: "tasks", ListKey: "taskId"},
	{Name: "tasks/cancel", Revisions: Only(V20251125), Capability: "tasks.cancel", StringParams: []string{"taskId"}},

	{Name: "notifications/initialized", Revisions: Handshake()},
	{Name: "notifications/cancelled"},
	{Name: "notifications/progress", Revisions: Handshake()},
	{Name: "notifications/roots/list_changed", Revisions: Handshake()},
}

// Methods lists every method of the core protocol that a client may send, in any revision. It must not be changed.
func Methods() []Method { return methods }

// MethodNamed returns the core protocol's method with that name, or else an extension's, or else the zero Method.
func MethodNamed(name string) Method {
	for i := range methods {
		if methods[i].Name == name {
			return methods[i]
		}
	}
	for i := range extensions {
		if method := extensions[i].Method(name); method.IsKnown() {
			return method
		}
	}
	return Method{}
}

// MethodIn is [MethodNamed] for one revision, in which an extension may have taken over a name that the core protocol dropped.
func MethodIn(revision Revision, name string) Method {
	for i := range extensions {
		if method := extensions[i].Method(name); method.ExistsIn(revision) {
			return method
		}
	}
	return MethodNamed(name)
}

// NameParam returns the param that the header Mcp-Name mirrors, or "".
func (m Method) NameParam() string { return cmp.Or(m.RoutingParam, m.ItemParam) }

// IsKnown reports whether any revision has the method.
func (m Method) IsKnown() bool { return m.Name != "" }

// ExistsIn reports whether a revision has the method.
func (m Method) ExistsIn(revision Revision) bool {
	return m.IsKnown() && (m.Revisions == nil || slices.Contains(m.Revisions, revision))
}

// IsList reports whether the result is a list that may come in pages.
func (m Method) IsList() bool { return m.ListMember != "" }

// IsFeatureList reports whether the method lists the tools, the resources or the prompts.
func (m Method) IsFeatureList() bool { return m.IsList() && m.ListMember == m.Capability }
