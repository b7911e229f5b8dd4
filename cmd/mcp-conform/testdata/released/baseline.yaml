# Failures that mcp-conform shows as known, and that do not fail the run.
# Give each its reason, and perhaps a last day: "expires: YYYY-MM-DD".
# The subject "" is a failure that concerns no tool, resource or method in particular.

formatVersion: 1
known:
  # Expected a JSON-RPC error for conform/no-such-method, but got the result {}.
  - id: jsonrpc/unknown-method
    subject: ""
    revision: 2025-11-25
    reason: Not fixed yet.
  # The server does not speak 2026-07-28.
  - id: lifecycle/revision-spoken
    subject: ""
    revision: 2026-07-28
    reason: Not fixed yet.
  # At scenarios/strict-order.yaml:10, request tools/list: expected a refusal, but got the result {"tools":[{"annotations":{"readOnlyHint":true},"description":"Repeats a text.","inputSchema":{"properties"…
  - id: scenario/strict-order
    subject: ""
    revision: 2025-11-25
    reason: Not fixed yet.
  # The answer to tools/call for "count" has "json" as result.content[1].type, where 2025-11-25 wants "text", "image", "audio", "resource" or "resource_link".
  - id: schema/message-valid
    subject: tools/call count
    revision: 2025-11-25
    reason: Not fixed yet.
  # The answer to tools/call for "echo" has "json" as result.content[1].type, where 2025-11-25 wants "text", "image", "audio", "resource" or "resource_link".
  - id: schema/message-valid
    subject: tools/call echo
    revision: 2025-11-25
    reason: Not fixed yet.
  # The answer to tools/call for "gallery" has "json" as result.content[6].type, where 2025-11-25 wants "text", "image", "audio", "resource" or "resource_link".
  - id: schema/message-valid
    subject: tools/call gallery
    revision: 2025-11-25
    reason: Not fixed yet.
  # The answer to tools/call for "measure" has "json" as result.content[1].type, where 2025-11-25 wants "text", "image", "audio", "resource" or "resource_link".
  - id: schema/message-valid
    subject: tools/call measure
    revision: 2025-11-25
    reason: Not fixed yet.
  # The answer to tools/call for "route" has "json" as result.content[1].type, where 2025-11-25 wants "text", "image", "audio", "resource" or "resource_link".
  - id: schema/message-valid
    subject: tools/call route
    revision: 2025-11-25
    reason: Not fixed yet.
  # The answer to tools/list lacks result.tools[12].inputSchema.type, which 2025-11-25 requires.
  - id: schema/message-valid
    subject: untyped
    revision: 2025-11-25
    reason: Not fixed yet.
  # The server wrote something to stdout that is not an MCP message.
  - id: stdio/stdout-only-messages
    subject: ""
    revision: 2025-11-25
    reason: Not fixed yet.
