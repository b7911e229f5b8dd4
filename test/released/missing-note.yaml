name: a missing note is reported
steps:
  - request: tools/call
    params: {name: read_note, arguments: {id: nope}}
    expect:
      result: {isError: true}
