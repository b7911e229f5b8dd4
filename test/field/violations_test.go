//go:build field

package field_test

import "github.com/mcp-conform/mcp-conform/spec"

// The violations that several implementations share.
var (
	foreignOrigin = violation{
		id: "http/origin-checked", section: "basic/transports#security-warning",
		what: "On loopback, it serves a request with a foreign Origin.",
	}
	noBatches = violation{
		id: "jsonrpc/batch-received", revisions: spec.Only(spec.V20250326), section: "basic/index#batching",
		what: "It agrees to 2025-03-26, and then drops or refuses a batch.",
	}
	endedSession = violation{
		id: "http/ended-session-404", revisions: spec.Between(spec.V20250326, spec.V20251125), section: "basic/transports#session-management",
		what: "After a DELETE, the session's id gets 400 or is still served.",
	}
	earlyMultiSelect = violation{
		id: "lifecycle/keeps-to-revision", revisions: spec.Only(spec.V20250618), section: "basic/lifecycle#operation",
		what: "It elicits a multi-select field, which came with 2025-11-25.",
	}
	undeclaredForm = violation{
		id: "elicitation/mode-declared", section: "client/elicitation#capabilities",
		what: "It sends a form to a client that declared only the URL mode.",
	}
)
