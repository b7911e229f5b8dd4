package auth

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	needsTokens = "It takes a token that the authorization server issued for this very test, and mcp-conform has only the one that you give it."
	needsFlow   = "It takes further sign-ins that break the rules on purpose, each with a person at the browser."
	isInternal  = "It concerns what the server does on its own side, which no client sees."
)

var unchecked = []*harness.Check{
	{
		ID: "auth/insufficient-scope-403", Level: spec.Must, Revisions: spec.Since(spec.V20250326), Transports: spec.On(spec.HTTP, spec.SSE),
		Section: page + "#error-handling", Also: []spec.Section{pageNow + "#error-handling", pageNow + "#step-up-authorization-flow"},
		Rule:      "A valid token with too little scope gets status 403. From 2026-07-28, a broader scope stands for the narrower ones that it implies.",
		Unchecked: needsTokens,
	},
	{
		ID: "auth/scope-strategy", Level: spec.Should, Revisions: spec.Since(spec.V20251125), Transports: spec.On(spec.HTTP, spec.SSE),
		Section:   page + "#runtime-insufficient-scope-errors",
		Also:      []spec.Section{page + "#protected-resource-metadata-discovery-requirements", pageNow + "#runtime-insufficient-scope-errors"},
		Rule:      "A challenge names all the scopes that the operation needs, chosen in a consistent way that spares the user repeated prompts.",
		Unchecked: "Only the server knows which scopes an operation needs.",
	},
	{
		ID: "auth/resource-any-case", Level: spec.Should, Revisions: withResourceMetadata, Transports: spec.On(spec.HTTP, spec.SSE),
		Section: page + "#canonical-server-uri", Also: []spec.Section{pageNow + "#canonical-server-uri"},
		Rule:      "A resource identifier whose scheme or host is in capitals is accepted.",
		Unchecked: needsTokens,
	},
	{
		ID: "auth/no-token-passthrough", Level: spec.Must, Revisions: withResourceMetadata, Transports: spec.On(spec.HTTP, spec.SSE),
		Section: page + "#access-token-privilege-restriction",
		Also: []spec.Section{
			page + "#token-handling", page + "#token-theft",
			securityNow + "#access-token-privilege-restriction", pageNow + "#token-handling", securityNow + "#token-theft",
		},
		Rule:      "The server stores tokens safely, and never passes a client's token on to another service.",
		Unchecked: isInternal,
	},
	{
		ID: "auth/consent-for-each-client", Level: spec.Must, Revisions: withResourceMetadata, Transports: spec.On(spec.HTTP, spec.SSE),
		Section: page + "#confused-deputy-problem", Also: []spec.Section{securityNow + "#confused-deputy-problem"},
		Rule:      "A proxy with one client id of its own upstream asks for the user's consent for each client that registers with it.",
		Unchecked: needsFlow,
	},
	{
		ID: "auth/security-practice", Level: spec.Must, Revisions: spec.Since(spec.V20250326),
		Section: page + "#security-considerations",
		Also: []spec.Section{
			page + "#implementation-requirements", page + "#protocol-requirements", securityNow, pageNow + "#protocol-requirements",
		},
		Rule:      "Authorization follows the security practice of OAuth 2.1 or, on another transport, that of the transport.",
		Unchecked: "It refers to a body of practice, and names no behaviour to observe.",
	},
	{
		ID: "auth/consent-and-privacy", Level: spec.Should, Revisions: spec.Stateless(),
		Section:   "index#implementation-guidelines",
		Rule:      "An implementation attends to consent, access control and privacy, and documents its security.",
		Unchecked: "It concerns the product around the server, and names no behaviour to observe.",
	},
	{
		ID: "auth/stdio-uses-environment", Level: spec.Should, Revisions: spec.Since(spec.V20250326), Transports: spec.On(spec.Stdio),
		Section: page + "#protocol-requirements", Also: []spec.Section{pageNow + "#protocol-requirements"},
		Rule:      "A stdio server takes its credentials from the environment, and not through OAuth.",
		Unchecked: isInternal,
	},
	{
		ID: "auth/code-flow", Level: spec.Must, Revisions: spec.Since(spec.V20250326), Transports: spec.On(spec.HTTP, spec.SSE),
		Section: page + "#overview", Also: []spec.Section{page + "#security-considerations", page + "#implementation-requirements", pageNow + "#overview", securityNow + "#open-redirection"},
		Rule:      "The authorization code flow is that of OAuth 2.1: it demands PKCE, and takes only checked redirect URIs on localhost or HTTPS.",
		Unchecked: needsFlow,
	},
	{
		ID: "auth/token-lifetime", Level: spec.Should, Revisions: spec.Since(spec.V20250326), Transports: spec.On(spec.HTTP, spec.SSE),
		Section: page + "#token-theft", Also: []spec.Section{securityNow + "#token-theft", page + "#security-considerations", page + "#implementation-requirements"},
		Rule:      "Tokens are short-lived.",
		Unchecked: "The text names no lifetime.",
	},
	{
		ID: "auth/third-party-binding", Level: spec.Must, Revisions: spec.Only(spec.V20250326), Transports: spec.On(spec.HTTP, spec.SSE),
		Section: page + "#session-binding-requirements", Also: []spec.Section{page + "#third-party-authorization-flow"},
		Rule:      "A server that delegates authorization ties its own tokens to the third party's, and honours them only while those are good.",
		Unchecked: isInternal,
	},
}
