package clientfeatures

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

const needsThePage = "It happens on the server's web page, and mcp-conform never opens an elicitation's URL."

var clientUnchecked = []*harness.Check{
	{
		ID: "sampling/sensitive-data", Level: spec.Must, Section: "client/sampling#security-considerations",
		Rule:      "The server takes due care of sensitive data in sampling.",
		Unchecked: "What is sensitive, and what becomes of it, cannot be seen in the messages.",
	},
	{
		ID: "sampling/tool-loop-bounded", Level: spec.Should, Revisions: spec.Since(spec.V20251125), Section: "client/sampling#security-considerations",
		Rule:      "A loop of tool uses in sampling has a limit.",
		Unchecked: "The text names no limit, so no number of rounds shows its absence, and each round would run one of the server's tools.",
	},
	{
		ID: "sampling/messages-not-kept", Level: spec.Should, Revisions: spec.Stateless(), Section: "client/sampling#messages",
		Rule:      "The messages of one sampling request are not kept for another.",
		Unchecked: "What the server stores cannot be seen, and a tool loop rightly sends its history again.",
	},
	{
		ID: "sampling/not-newly-adopted", Level: spec.Should, Revisions: spec.Stateless(), Section: "client/sampling",
		Rule:      "Sampling is deprecated: new servers do without it, and others move away from it.",
		Unchecked: "A server's age and plans cannot be seen.",
	},
	{
		ID: "roots/not-newly-adopted", Level: spec.Should, Revisions: spec.Stateless(), Section: "client/roots",
		Rule:      "Roots are deprecated: new servers do without them, and others move away from them.",
		Unchecked: "A server's age and plans cannot be seen.",
	},
	{
		ID: "roots/boundaries-respected", Level: spec.Should, Section: "client/roots#security-considerations",
		Also:      []spec.Section{"client/roots#implementation-guidelines"},
		Rule:      "The server checks paths against the client's roots and works within them. It caches them sensibly.",
		Unchecked: "Which files a server touches cannot be seen, and no path outside the roots is sent to find out.",
	},
	{
		ID: "elicitation/no-secrets-in-forms", Level: spec.Must, Revisions: spec.Since(spec.V20250618), Section: "client/elicitation#user-interaction-model",
		Also:      []spec.Section{"client/elicitation#form-mode-security", "client/elicitation#security-considerations"},
		Rule:      "A form never asks for passwords, keys, tokens or payment details. From 2025-11-25, URL mode is the way to collect them.",
		Unchecked: "The name of a field does not prove what it is for.",
	},
	{
		ID: "elicitation/required-error-when-blocked", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Section: "client/elicitation#error-handling",
		Rule:      "A request that cannot go on until an elicitation is complete gets error -32042.",
		Unchecked: "Another section makes that error optional, and why a request was refused cannot be seen.",
	},
	{
		ID: "elicitation/bound-to-user", Level: spec.Must, Revisions: spec.Since(spec.V20251125), Section: "client/elicitation#security-considerations",
		Also:      []spec.Section{"client/elicitation#statefulness", "client/elicitation#identifying-the-user"},
		Rule:      "Elicitations and what is stored about them are tied to a client and a verified user, not to a session alone, and are closed to others.",
		Unchecked: features.NeedsTwoUsers,
	},
	{
		ID: "elicitation/url-reveals-nothing", Level: spec.Must, Revisions: spec.Since(spec.V20251125), Section: "client/elicitation#safe-url-handling",
		Rule:      "An elicitation's URL holds no credentials or personal data, and does not by itself give access to anything protected.",
		Unchecked: "An opaque value in a URL does not show what it is, and mcp-conform never opens the URL.",
	},
	{
		ID: "elicitation/same-user-finishes", Level: spec.Must, Revisions: spec.Since(spec.V20251125), Section: "client/elicitation#phishing",
		Rule:      "The server verifies that whoever opens an elicitation's URL is the user who began it, even if the URL was changed.",
		Unchecked: needsThePage,
	},
	{
		ID: "elicitation/third-party-access-apart", Level: spec.Must, Revisions: spec.Since(spec.V20251125), Section: "client/elicitation#understanding-the-distinction",
		Also:      []spec.Section{"client/elicitation#url-mode-elicitation-for-oauth-flows"},
		Rule:      "Access to a third party is granted straight to the server. Its credentials never reach the client, the client's never reach it, and the flow does not authorize the server itself.",
		Unchecked: needsThePage,
	},
	{
		ID: "mrtr/state-protected", Level: spec.Must, Revisions: spec.Stateless(), Section: roundRules,
		Rule:      "requestState that bears on access or business logic is sealed and verified, and state meant for one use is refused the second time.",
		Unchecked: "Only the server's author knows what the state is for. mrtr/altered-state-refused reports whether it is verified.",
	},
	{
		ID: "mrtr/state-expires-and-names-user", Level: spec.Should, Revisions: spec.Stateless(), Section: roundRules,
		Rule:      "Protected requestState is refused after a short time, and from any other user.",
		Unchecked: "The text gives no length of time, and a run has the credentials of one user.",
	},
}
