formatVersion: 1
known:
  - id: jsonrpc/unknown-method
    reason: go-sdk v1.8.0 answers an unknown method with HTTP 400 and plain text.
  - id: http/origin-checked
    subject: GET
    reason: go-sdk leaves Origin to net/http's CrossOriginProtection, which lets every GET through.
