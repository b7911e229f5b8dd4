// Package section names the sections of the specification that several areas cite.
package section

import "github.com/mcp-conform/mcp-conform/spec"

// The sections. "Stateless" marks the name that one has from 2026-07-28 on.
const (
	Cancellation                         = "basic/utilities/cancellation#behavior-requirements"
	CancellationStateless                = "basic/patterns/cancellation#behavior-requirements"
	Initialization                       = "basic/lifecycle#initialization"
	ErrorCodes                           = "basic/index#error-codes"
	Tasks                                = "basic/utilities/tasks#"
	HTTPSending             spec.Section = "basic/transports#sending-messages-to-the-server"
	HTTPListening           spec.Section = "basic/transports#listening-for-messages-from-the-server"
	HTTPResumability        spec.Section = "basic/transports#resumability-and-redelivery"
	HTTPSessions            spec.Section = "basic/transports#session-management"
	HTTPSecurity            spec.Section = "basic/transports#security-warning"
	HTTPPage                spec.Section = "basic/transports/streamable-http"
	HTTPSendingStateless                 = HTTPPage + "#sending-messages"
	HTTPReceivingStateless               = HTTPPage + "#receiving-messages"
	HTTPSecurityStateless                = HTTPPage + "#security--endpoint"
	HTTPValidationStateless              = HTTPPage + "#server-validation"
	HTTPVersionStateless                 = HTTPPage + "#protocol-version-header"
	HTTPEarlierStateless                 = HTTPPage + "#earlier-streamable-http-revisions"
)
