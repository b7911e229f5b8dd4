package protocol

import (
	"encoding/json"
	"strconv"

	"github.com/mcp-conform/mcp-conform/spec"
)

// entry names the schema for one member of a message: what all such members share, and what is its own. Either may be empty.
type entry struct {
	revision    spec.Revision
	member      string
	shared, own reference
}

// choose finds the entry for a message.
func choose(revision spec.Revision, sender Sender, message, request object) (entry, bool) {
	_, hasResult := message["result"]
	switch failure := asObject(message["error"]); {
	case hasResult && message["error"] != nil:
		return entry{}, false
	case hasResult:
		return chooseResult(revision, sender, asObject(message["result"]), request)
	case failure != nil:
		number, _ := failure["code"].(json.Number)
		code, _ := number.Float64() // what is no number matches no code
		own, found := library().find("errors", strconv.FormatFloat(code, 'f', -1, 64), revision)
		return entry{revision, "error", "", own}, found
	}
	method, found := library().method(message["method"], sender, revision)
	chosen := entry{revision, "params", "common.json#/definitions/notification", method.child("params")}
	if method.child("result") != "" {
		chosen.shared = "common.json#/definitions/request"
	}
	return chosen, found
}

func chooseResult(revision spec.Revision, sender Sender, result, request object) (entry, bool) {
	asker := Client
	if sender == Client {
		asker = Server
	}
	method, found := library().method(request["method"], asker, revision)
	if !found || method.child("result") == "" {
		return entry{}, false
	}
	chosen := entry{revision, "result", "common.json#/definitions/result", method.child("result")}
	kind, hasKind := result["resultType"].(string)
	asksForInput := kind == "input_required" || (!hasKind && (result["inputRequests"] != nil || result["requestState"] != nil))
	switch {
	case revision.IsStateless() && asksForInput:
		chosen.own = "input.json#/definitions/inputRequired"
	case revision.IsStateless() && hasKind && kind != "complete":
		chosen.own = "" // an extension's
	case revision == spec.V20251125 && asObject(request["params"])["task"] != nil && result["task"] != nil:
		chosen.own = "tasks.json#/definitions/created"
	case request["method"] == "tasks/result" && sender == Server:
		chosen.own = "tools.json#/definitions/outcome" // a server runs nothing but tool calls as tasks
	case request["method"] == "tasks/result":
		chosen.own = "input.json#/definitions/answer"
	}
	return chosen, true
}
