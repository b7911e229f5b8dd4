package apps

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

var (
	resourceFormat = spec.Apps.Section("ui-resource-format")
	contentRules   = spec.Apps.Section("content-requirements")
	toolLinks      = spec.Apps.Section("resource-discovery")
	serverBehavior = spec.Apps.Section("server-behavior")
)

var (
	viewReadable = &harness.Check{
		ID: "apps/view-can-be-read", Level: spec.Must, Section: spec.Apps.Section("behavior"),
		Rule:   "The view that a tool points to exists on the server.",
		Passes: "resources/read gives contents. The view need not be in resources/list.",
		Fix:    "Declare resources, and register the view under the very URI that the tool's _meta.ui.resourceUri has. See that its HTML is part of what you ship.",
	}
	viewScheme = &harness.Check{
		ID: "apps/view-uri-scheme", Level: spec.Must, Section: contentRules, Also: []spec.Section{resourceFormat},
		Rule:   "The URI of a view starts with ui://.",
		Passes: "So does each URI that a tool points to, and each that is listed with the media type of a view.",
		Fix:    "Serve the HTML as a resource under ui://, and point the tool to that.",
	}
	viewMediaType = &harness.Check{
		ID: "apps/view-media-type", Level: spec.Must, Section: contentRules,
		Rule:   "A view is read with the media type text/html;profile=mcp-app.",
		Passes: "That type, in any spelling that MIME allows. Other resources under ui:// are not judged.",
		Fix:    `Set "mimeType": "text/html;profile=mcp-app" on the contents that resources/read returns, and not only in the list.`,
	}
	mediaTypeSpelling = &harness.Check{
		ID: "apps/media-type-spelling", Level: spec.Advice, Section: contentRules,
		Rule:   "The media type of a view is spelt exactly as the extension has it, since a host may compare it as a string.",
		Passes: "It has no space, no capital and no further parameter.",
		Fix:    "Write text/html;profile=mcp-app.",
	}
	viewIsHTML = &harness.Check{
		ID: "apps/view-is-html", Level: spec.Must, Section: contentRules,
		Rule:   "A view is an HTML document, given as text or as a blob.",
		Passes: "After any comments it starts with a doctype or a tag. The rest is not validated.",
		Fix:    "Return the built page itself: not its path, its URL or its script. Base64 belongs in blob, not in text.",
	}
	viewDoctype = &harness.Check{
		ID: "apps/view-has-doctype", Level: spec.Advice, Section: contentRules,
		Rule:   "A view starts with the doctype of HTML5. Browsers show a page without one too, but may lay it out by older rules.",
		Passes: "<!doctype html> comes before the first tag.",
		Fix:    "Start the page with <!doctype html>.",
	}
	viewURIMatches = &harness.Check{
		ID: "apps/view-uri-matches", Level: spec.Advice, Section: resourceFormat,
		Rule:   "The contents of a view have the URI that was asked for.",
		Passes: "One of the contents has it.",
		Fix:    "Repeat the request's URI in the contents.",
	}
	viewMeta = &harness.Check{
		ID: "apps/view-meta-valid", Level: spec.Must, Section: resourceFormat,
		Rule:    "In the _meta.ui of a view, csp holds lists of strings, permissions holds objects, domain is a string and prefersBorder a boolean.",
		Passes:  "Each known member has its type, in the list and when read. All are optional, and unknown members are fine.",
		Fix:     "Correct the value at the path shown. A permission is {} and not true, and a single domain is a list of one.",
		NotSeen: "No view has _meta.ui.",
	}
	cspOrigins = &harness.Check{
		ID: "apps/csp-lists-origins", Level: spec.Advice, Section: resourceFormat,
		Rule:    "The lists in a view's csp hold origins.",
		Passes:  "A scheme and a host, with or without a port. wss:// and wildcard subdomains are fine.",
		Fix:     "Write each entry as https://host, with no path and no CSP keyword.",
		NotSeen: "No view lists an origin.",
	}
	listedMediaType = &harness.Check{
		ID: "apps/listed-media-type", Level: spec.Should, Section: resourceFormat,
		Rule:    "A view that is in resources/list has the media type text/html;profile=mcp-app there too.",
		Passes:  "That type, in any spelling that MIME allows.",
		Fix:     "Give the mimeType where you register the resource.",
		NotSeen: "No view that a tool points to is in resources/list.",
	}

	toolMeta = &harness.Check{
		ID: "apps/tool-meta-valid", Level: spec.Must, Section: toolLinks,
		Rule:   `A tool's _meta.ui is an object, whose resourceUri is a string and whose visibility is a list of "model" and "app".`,
		Passes: "Each known member has its type. Both are optional, and unknown members are fine.",
		Fix:    "Correct the value at the path shown.",
	}
	nestedKey = &harness.Check{
		ID: "apps/nested-resource-uri", Level: spec.Advice, Section: toolLinks,
		Rule:   `A tool names its view in _meta.ui.resourceUri. The flat key "ui/resourceUri" is deprecated.`,
		Passes: "The nested key is there. The flat one may repeat it for older hosts.",
		Fix:    "Put the URI in _meta.ui.resourceUri.",
	}
	offeredByCapability = &harness.Check{
		ID: "apps/offered-by-capability", Level: spec.Should, Revisions: spec.Handshake(), Section: serverBehavior,
		Rule:   "The server looks at the client's capabilities before it offers tools with views.",
		Sends:  "tools/list as a client that declares the extension, and as one that does not.",
		Passes: "Only the first is offered a tool with a view, or a tool for apps alone. Without a handshake, lists are the same on every connection, so the rule is not judged there.",
		Fix:    "Register the tools after initialize. Leave out _meta.ui, and the tools for apps alone, unless the client declares io.modelcontextprotocol/ui.",
	}

	resultHasContent = &harness.Check{
		ID: "apps/result-has-content", Level: spec.Must, CallsTools: true, Section: serverBehavior,
		Rule:    "A tool with a view returns content for the model too.",
		Sends:   "Each allowed tool that has a view and that the model can see, as a client that declares the extension.",
		Passes:  "A block that is not blank text. It need not repeat structuredContent.",
		Fix:     "Add a text block that says what the view shows: the model does not see the view.",
		NotSeen: "No allowed tool with a view succeeded.",
	}
	textFallback = &harness.Check{
		ID: "apps/text-fallback", Level: spec.Should, CallsTools: true, Section: serverBehavior,
		Rule:    "A tool with a view also works for a client that cannot show it.",
		Sends:   "A call that succeeded, again as a client without the extension. If that fails, the first once more as a control.",
		Passes:  "A result with content. A tool that such a client is not offered is not judged.",
		Fix:     "Return the answer as text where the client does not declare io.modelcontextprotocol/ui.",
		NotSeen: "No allowed tool with a view was called by a client without the extension.",
	}
)

const needsBrowser = "It takes a browser that runs the view."

var unchecked = []*harness.Check{
	{
		ID: "apps/domain-fits-host", Level: spec.Must, Section: resourceFormat,
		Rule:      "The domain of a view has the form that each host documents.",
		Unchecked: "Each host has rules of its own.",
	},
	{
		ID: "apps/names-reserved", Level: spec.Advice, Section: spec.Apps.Section("reservations-in-mcp"),
		Rule:      "The prefix ui:// is kept for this extension.",
		Unchecked: "Older conventions use ui:// too, and a server that follows one of them does not claim the extension.",
	},
	{
		ID: "apps/view-states-capabilities", Level: spec.Must, Section: spec.Apps.Section("app-capabilities-in-uiinitialize"),
		Rule:      "A view states its capabilities in ui/initialize.",
		Unchecked: needsBrowser,
	},
	{
		ID: "apps/display-modes", Level: spec.Must, Section: spec.Apps.Section("display-modes"),
		Rule:      "A view declares its display modes, asks only for those that the host offers, and copes with getting another.",
		Unchecked: needsBrowser,
	},
}
