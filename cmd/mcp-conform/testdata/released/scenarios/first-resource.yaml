name: the first listed resource can be read
needs: resources
steps:
  - request: resources/list
    save: {uri: "result.resources[0].uri"}
  - request: resources/read
    params: {uri: "${uri}"}
    expect:
      result:
        contents: [{uri: "${uri}"}]
