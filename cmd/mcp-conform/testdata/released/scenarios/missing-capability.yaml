name: initialize without capabilities is refused
level: advice
section: basic/lifecycle#capability-negotiation
handshake: false
steps:
  - request: initialize
    omit: params.capabilities
    expect: {refused: true}
---
name: a request without the client's capabilities is refused
revisions: 2026-07-28
steps:
  - request: server/discover
    expect: {result: {}}
  - request: server/discover
    omit: params._meta["io.modelcontextprotocol/clientCapabilities"]
    expect: {error: -32602}
---
name: a client that declares nothing still gets the tools
needs: tools
client:
  capabilities: {}
steps:
  - request: tools/list
    expect: {result: {}}
