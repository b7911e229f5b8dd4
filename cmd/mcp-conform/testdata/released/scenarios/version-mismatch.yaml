name: an unknown version gets a counter-offer or an error
section: basic/lifecycle#version-negotiation
handshake: false
client: {version: 1999-01-01}
steps:
  - request: initialize
    expect:
      oneOf:
        - schema:
            required: [protocolVersion]
            properties:
              protocolVersion: {not: {const: 1999-01-01}}
        - error: {}
---
name: an unknown version in a request is refused
revisions: 2026-07-28
section: basic/versioning#protocol-version-negotiation
client: {version: 2099-01-01}
steps:
  - request: server/discover
    expect:
      error: {code: -32022, data: {requested: 2099-01-01, supported: ["${revision}"]}}
---
name: an unknown version in the header gets HTTP 400
revisions: [2025-06-18, 2025-11-25]
section: basic/transports#protocol-version-header
steps:
  - request: ping
    expect: {result: {}}
  - request: ping
    headers: {MCP-Protocol-Version: 1999-01-01}
    expect: {status: 400}
