name: a request before initialize is refused
level: advice # the specification binds only the client here
section: basic/lifecycle#initialization
needs: tools
handshake: false
steps:
  - request: tools/list
    expect: {refused: true}
  # The same request works once the handshake is done, so the order was the reason.
  - request: initialize
    expect: {result: {}}
  - notify: notifications/initialized
  - request: tools/list
    expect: {result: {}}
