# Stricter than the specification, which lets a server serve these requests. Most servers fail it.
name: every request is refused until notifications/initialized
id: scenario/strict-order
fix: Answer all but initialize and ping with an error until notifications/initialized has come.
needs: tools
handshake: false
steps:
  - &refusals
    together:
      - {request: tools/list, expect: {refused: true}}
      - {request: prompts/list, expect: {refused: true}}
      - {request: resources/list, expect: {refused: true}}
      - {request: resources/templates/list, expect: {refused: true}}
      - {request: logging/setLevel, params: {level: error}, expect: {refused: true}}
  - request: initialize
    expect: {result: {}}
  - *refusals
  - notify: notifications/initialized
  - request: tools/list
    expect: {result: {}}
