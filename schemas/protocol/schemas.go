// Package protocol validates MCP messages against our own JSON Schemas for each revision, which it embeds.
package protocol

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/spec"
)

// Sender is one side of a connection.
type Sender string

// The senders.
const (
	Client Sender = "client"
	Server Sender = "server"
)

// Violation is one place at which a message breaks its schema.
type Violation struct {
	// Path holds the keys and indexes that lead from the message to the value, or to where a required member is missing.
	Path []string
	// Want says what the schema allows there, such as "a string". It is empty for a missing member.
	Want string
}

var (
	// ErrNoSchema says that the revision gives the sender no such message, or that the envelope is too broken to tell.
	ErrNoSchema = errors.New("the revision has no schema for the message")
	// ErrTooLarge says that a part of the message has too many values to validate in bounded memory.
	ErrTooLarge = fmt.Errorf("it has more than %d values to examine in %d list items", maxValues, batchItems)
)

// Validate holds the params, result or error data of a message against the schema for its method, and returns the
// violations in the order of their paths. The JSON-RPC envelope is not examined. For a response, request is the request
// that it answers. Both are JSON as encoding/json decodes it into an any, with json.Number.
func Validate(revision spec.Revision, sender Sender, message, request any) (violations []Violation, err error) {
	defer recoverInto(&err)
	chosen, found := choose(revision, sender, asObject(message), asObject(request))
	if !found || !revision.IsKnown() {
		return nil, ErrNoSchema
	}
	body, present := asObject(message)[chosen.member]
	if !present {
		body = object{} // so that absent params are judged by what they have to hold
	}
	if asObject(body) == nil {
		return nil, ErrNoSchema
	}
	schema, err := chosen.compiled(library(), &validators)
	if err != nil {
		return nil, err
	}
	violations, err = schema.validate(asObject(body))
	for i := range violations {
		violations[i].Path = slices.Insert(violations[i].Path, 0, chosen.member)
	}
	return violations, err
}

type object = map[string]any

func asObject(value any) object {
	typed, _ := value.(object)
	return typed
}
