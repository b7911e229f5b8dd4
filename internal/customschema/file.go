// Package customschema validates messages against a schema.json of the specification, or of an extension.
package customschema

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
)

type object = map[string]any

// ErrUndefined says that the file has no definition for a message.
var ErrUndefined = errors.New("the file does not define the message")

// File is a compiled schema.json. It is safe for concurrent use.
type File struct {
	definitions transcript.Value
	// methods names the definition of each request and notification, and errors that of each error code.
	methods, errors map[string]string
	// kinds names the definition of each resultType that one has as a constant.
	kinds map[string]string
	// needsResultType is set where some definition requires a resultType, as only the stateless revisions do.
	needsResultType bool
	// schema takes an object, and holds each of its members against the definition of that name.
	schema *untrusted.Schema
}

// Read compiles a file just as it is written.
func Read(schemaJSON []byte) (*File, error) { return read(schemaJSON, func(object) {}) }

func read(schemaJSON []byte, edit func(definitions object)) (*File, error) {
	root, err := transcript.Parse(schemaJSON)
	if err != nil {
		return nil, fmt.Errorf("it is not JSON (give the generated schema.json, not schema.ts): %w", err)
	}
	container := "$defs"
	if !root.Get(container).IsObject() {
		container = "definitions"
	}
	f := &File{definitions: root.Get(container), methods: map[string]string{}, errors: map[string]string{}, kinds: map[string]string{}}
	if !f.definitions.IsObject() {
		return nil, errors.New(`it is not laid out as the specification's schema.json: it has neither "$defs" nor "definitions"`)
	}
	entries := object{}
	for name, definition := range f.definitions.Members() {
		entries[name] = object{"$ref": "#" + (&url.URL{Fragment: untrusted.Pointer([]string{container, name})}).EscapedFragment()}
		f.index(name, definition)
	}
	if len(f.methods) == 0 {
		return nil, errors.New(`it is not laid out as the specification's schema.json: no definition has a "method" property with a "const"`)
	}
	edit(f.definitions.Data().(object))
	wrapper := object{"properties": entries}
	for _, keyword := range []string{"$schema", "$id", "$defs", "definitions"} {
		if kept := root.Get(keyword); kept.Exists() {
			wrapper[keyword] = kept.Data()
		}
	}
	if f.schema, err = untrusted.Compile(wrapper); err != nil {
		return nil, fmt.Errorf("it is not a usable JSON Schema: %w", err)
	}
	return f, nil
}

func (f *File) index(name string, definition transcript.Value) {
	// The generator writes a union of one, such as ClientNotification, as a copy of that one.
	isUnion := slices.Contains([]string{"ClientRequest", "ClientNotification", "ServerRequest", "ServerNotification"}, name)
	if method := constantOf(definition, "method"); method.IsString() && !isUnion {
		f.methods[method.Text()] = name
	}
	if kind := constantOf(definition, "resultType"); kind.IsString() {
		f.kinds[kind.Text()] = name
	}
	for _, part := range append(definition.Get("allOf").Items(), definition) {
		f.needsResultType = f.needsResultType || part.Get("required").Contains("resultType")
	}
	failure := definition.Get("properties", "error")
	for _, part := range append(failure.Get("allOf").Items(), failure, definition) {
		if code := part.Get("properties", "code", "const"); code.IsNumber() {
			f.errors[code.Key()] = name
		}
	}
}

// constantOf returns the one value that a definition allows for a member. An extension's file says so in a part of allOf.
func constantOf(definition transcript.Value, member string) (constant transcript.Value) {
	for _, part := range append(definition.Get("allOf").Items(), definition) {
		if constant = part.Get("properties", member, "const"); constant.Exists() {
			break
		}
	}
	return constant
}

// first returns the first of the names that the file defines, or "".
func (f *File) first(names ...string) string {
	for _, name := range names {
		if f.definitions.Get(name).Exists() {
			return name
		}
	}
	return ""
}

// Validate holds a message against the definitions for its method. For a response, request is the request that it answers.
// The error is ErrUndefined, or wraps untrusted.ErrCannotJudge.
func (f *File) Validate(message, request transcript.Message) ([]untrusted.Violation, error) {
	type part struct{ definition, member string }
	var parts []part
	whole, _ := message.Data().(object)
	switch {
	case message.IsError():
		specific := part{f.errors[message.Err().Get("code").Key()], "error"}
		if f.definitions.Get(specific.definition, "properties", "error").Exists() {
			specific.member = ""
		}
		parts = []part{specific, {f.first("JSONRPCErrorResponse", "JSONRPCError"), ""}}
		// JSON-RPC wants null as the id where the request's was unreadable, which the files do not allow.
		if id := message.ID(); !id.Exists() || id.IsNull() {
			whole = maps.Clone(whole)
			whole["id"] = ""
		}
	case message.IsResult() && f.methods[request.Method()] != "":
		if violations, err := f.holdEnvelope(whole, request); len(violations) > 0 || err != nil {
			return violations, err
		}
		parts = []part{{f.resultOf(request, message.Result()), "result"}}
	case message.IsResult() && f.addedKind(message.Result()) != "":
		parts = []part{{f.addedKind(message.Result()), "result"}}
	case message.IsRequest() && f.methods[message.Method()] != "":
		parts = []part{{f.methods[message.Method()], ""}, {f.first("JSONRPCRequest"), ""}}
	case message.IsNotification() && f.methods[message.Method()] != "":
		parts = []part{{f.methods[message.Method()], ""}, {f.first("JSONRPCNotification"), ""}}
	}
	if parts = slices.DeleteFunc(parts, func(p part) bool { return p.definition == "" }); len(parts) == 0 {
		return nil, ErrUndefined
	}
	for _, p := range parts {
		var value any = whole
		if p.member != "" {
			value = whole[p.member]
		}
		violations, err := f.hold(p.definition, value)
		for i := range violations {
			if p.member != "" {
				violations[i].Path = slices.Insert(violations[i].Path, 0, p.member)
			}
		}
		if len(violations) > 0 || err != nil {
			return violations, err
		}
	}
	return nil, nil
}

// holdEnvelope validates what stands around a result. The result itself is left to the one definition that fits it.
func (f *File) holdEnvelope(response object, request transcript.Message) (violations []untrusted.Violation, err error) {
	response = maps.Clone(response)
	response["result"] = object{}
	specific := strings.TrimSuffix(f.methods[request.Method()], "Request") + "ResultResponse"
	for _, definition := range []string{f.first(specific), f.first("JSONRPCResultResponse", "JSONRPCResponse")} {
		if definition != "" && len(violations) == 0 && err == nil {
			violations, err = f.hold(definition, response)
			violations = slices.DeleteFunc(violations, func(v untrusted.Violation) bool { return len(v.Path) > 0 && v.Path[0] == "result" })
		}
	}
	return violations, err
}

// addedKind names the definition of a result that an extension lets answer the core protocol's methods, or returns "".
func (f *File) addedKind(result transcript.Value) string {
	if kind := result.Get("resultType").Text(); kind != "complete" {
		return f.kinds[kind]
	}
	return ""
}

// resultOf names the one definition that a result has to fit. The files' own unions of results let nearly anything pass.
func (f *File) resultOf(request transcript.Message, result transcript.Value) string {
	own := f.first(strings.TrimSuffix(f.methods[request.Method()], "Request") + "Result")
	if constantOf(f.definitions.Get(own), "resultType").Exists() {
		return own
	}
	if added := f.addedKind(result); added != "" {
		return added
	}
	if kind := result.Get("resultType").Text(); kind != "" && kind != "complete" && f.definitions.Get("Result", "properties", "resultType").Exists() {
		for name := range f.definitions.Members() {
			if strings.EqualFold(name, strings.ReplaceAll(kind, "_", "")+"Result") {
				return name
			}
		}
		return "Result"
	}
	if created := f.first("CreateTaskResult"); created != "" && request.Params().Get("task").Exists() && result.Get("task").Exists() {
		return created
	}
	return f.first(own, "EmptyResult", "Result")
}

// longList is the length from which a list is validated in parts, if it is too much work as a whole.
const longList = 500

// hold validates a value against one definition.
func (f *File) hold(definition string, value any) ([]untrusted.Violation, error) {
	violations, err := f.schema.Validate(object{definition: value})
	for i := range violations {
		violations[i].Path = violations[i].Path[1:]
	}
	members, _ := value.(object)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if list, _ := members[key].([]any); err != nil && len(list) > longList {
			return f.holdInParts(definition, members, key, list)
		}
	}
	return violations, err
}

func (f *File) holdInParts(definition string, members object, key string, list []any) ([]untrusted.Violation, error) {
	members = maps.Clone(members)
	for start := 0; start < len(list); start += longList {
		members[key] = list[start:min(start+longList, len(list))]
		violations, err := f.hold(definition, members)
		for _, violation := range violations {
			if path := violation.Path; len(path) > 1 && path[0] == key {
				index, _ := strconv.Atoi(path[1]) // the step into an array
				path[1] = strconv.Itoa(start + index)
			}
		}
		if len(violations) > 0 || err != nil {
			return violations, err
		}
	}
	return nil, nil
}
