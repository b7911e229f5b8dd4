command: mcp-conform specimen accept-any-method banner schema-untyped-input schema-invented-block
env:
  LOG_LEVEL: ${LOG_LEVEL:-error}
revision: [2025-11-25, 2026-07-28]
only: [jsonrpc/unknown-method, stdio/stdout-only-messages, schema/message-valid, scenario]
fail-on: should
baseline: baseline.yaml
scenario: [scenarios]
call-tools: read-only
call:
  echo: {text: welcome}
never-call: ["remem*"]
timeout: 20s
