package spec

import (
	"cmp"
	"maps"
	"slices"
)

// Extension is what the documents of an official extension say of it, apart from its requirements.
type Extension struct {
	ID, Name string
	// Area holds its requirements. It is empty where they are among those of a core area.
	Area string
	// Document is the URL of its specification.
	Document string
	// Revisions are those that it is specified for. Nil means all.
	Revisions []Revision
	// ClientSettings is what a client declares under the id, or nil where only some clients may declare it. It must not be changed.
	ClientSettings map[string]any
	// Methods are those that it lets a client send.
	Methods []Method
	// ResultTypes are the values that it adds to resultType.
	ResultTypes []string
}

const repositories = "https://github.com/modelcontextprotocol/"

// The extensions that are judged.
var (
	Apps = Extension{
		ID: "io.modelcontextprotocol/ui", Name: "Apps", Area: "apps",
		Document:       repositories + "ext-apps/blob/main/specification/2026-01-26/apps.mdx",
		ClientSettings: map[string]any{"mimeTypes": []string{AppsMediaType}},
	}
	Skills = Extension{
		ID: "io.modelcontextprotocol/skills", Name: "Skills", Area: "skills", Revisions: Stateless(),
		Document:       repositories + "ext-skills/blob/main/specification/stable/skills.mdx",
		ClientSettings: map[string]any{},
		Methods: []Method{
			{Name: "skills/list", ListMember: "skills", ListKey: "uri"},
			{Name: "skills/get", StringParams: []string{"uri"}},
			{
				Name: "resources/directory/read", Capability: "extensions.io.modelcontextprotocol/skills.directoryRead",
				StringParams: []string{"uri"}, ListMember: "resources", ListKey: "uri",
			},
		},
	}
	Tasks = Extension{
		ID: "io.modelcontextprotocol/tasks", Name: "Tasks", Area: "tasks-ext", Revisions: Stateless(),
		Document:       repositories + "ext-tasks/blob/main/specification/2026-07-28/tasks.md",
		ClientSettings: map[string]any{},
		ResultTypes:    []string{"task"},
		Methods: []Method{
			{Name: "tasks/get", StringParams: []string{"taskId"}, RoutingParam: "taskId", ReturnsContent: true},
			{Name: "tasks/update", StringParams: []string{"taskId"}, ObjectParams: []string{"inputResponses"}, RoutingParam: "taskId"},
			{Name: "tasks/cancel", StringParams: []string{"taskId"}, RoutingParam: "taskId"},
		},
	}
	ClientCredentials = Extension{
		ID: "io.modelcontextprotocol/oauth-client-credentials", Name: "OAuth client credentials",
		Document: "https://modelcontextprotocol.io/extensions/auth/oauth-client-credentials",
	}
)

var extensions = []Extension{Apps, Skills, Tasks, ClientCredentials}

// AppsMediaType is the media type of a view.
const AppsMediaType = "text/html;profile=mcp-app"

// Extensions lists the extensions that are judged. It must not be changed.
func Extensions() []Extension { return extensions }

// FindExtension returns the first of [Extensions] that matches.
func FindExtension(match func(Extension) bool) (_ Extension, found bool) {
	if i := slices.IndexFunc(extensions, match); i >= 0 {
		return extensions[i], true
	}
	return Extension{}, false
}

// ExistsIn reports whether the extension is specified for a revision.
func (x Extension) ExistsIn(revision Revision) bool {
	return x.Revisions == nil || slices.Contains(x.Revisions, revision)
}

// Capability is what a server declares for the extension, as a check's Needs takes it.
func (x Extension) Capability() string { return "extensions." + x.ID }

// Section returns a place in the extension's document.
func (x Extension) Section(anchor string) Section { return Section(x.Document + "#" + anchor) }

// DeclaredBy returns a copy of a client's capabilities, which may be nil, with the extension added.
func (x Extension) DeclaredBy(capabilities map[string]any) map[string]any {
	all, declared := map[string]any{}, map[string]any{x.ID: x.ClientSettings}
	earlier, _ := capabilities["extensions"].(map[string]any)
	maps.Copy(all, capabilities)
	maps.Copy(declared, earlier)
	all["extensions"] = declared
	return all
}

// Method returns one of the extension's methods, or the zero Method.
func (x Extension) Method(name string) Method {
	for _, method := range x.Methods {
		if method.Name == name {
			method.Revisions, method.Capability = x.Revisions, cmp.Or(method.Capability, x.Capability())
			return method
		}
	}
	return Method{}
}

// WithExtensions adds to a client's capabilities every extension that any client of the revision may declare.
func WithExtensions(revision Revision, capabilities map[string]any) map[string]any {
	for _, extension := range Extensions() {
		if extension.ExistsIn(revision) && extension.ClientSettings != nil {
			capabilities = extension.DeclaredBy(capabilities)
		}
	}
	return capabilities
}
