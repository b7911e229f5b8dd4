package protocol

import (
	"embed"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/spec"
)

//go:embed *.json
var embedded embed.FS

// reference is a file's name, a # and a JSON Pointer into that file.
type reference string

// files holds the schema files by name. They are draft-07, with these additions:
//   - "methods" and "errors" are the entry points, by method and by error code.
//   - "since" and "until" limit an entry point or a subschema to some revisions, both ends included.
//   - The description beside "not": {} says what is wanted in place of the rejected value.
type files map[string]object

var library = sync.OnceValue(func() files {
	all := files{}
	names, _ := fs.Glob(embedded, "*.json") // the pattern is well-formed
	for _, name := range names {
		raw, _ := embedded.ReadFile(name) // it was just listed
		all[path.Base(name)] = parseFile(name, raw)
	}
	return all
})

func parseFile(name string, raw []byte) (file object) {
	if err := json.Unmarshal(raw, &file); err != nil {
		panic(name + ": " + err.Error())
	}
	return file
}

// find returns an entry point of a revision.
func (f files) find(table, key string, revision spec.Revision) (reference, bool) {
	for name, file := range f {
		if node := asObject(asObject(file[table])[key]); node != nil && holdsIn(node, revision) {
			return reference(name + "#/" + table + "/" + strings.ReplaceAll(key, "/", "~1")), true
		}
	}
	return "", false
}

// method returns the entry point of a request or notification, if the sender may send it.
func (f files) method(name any, sender Sender, revision spec.Revision) (reference, bool) {
	key, _ := name.(string)
	method, found := f.find("methods", key, revision)
	senders, _ := f.node(method)["from"].([]any)
	return method, found && slices.Contains(senders, any(string(sender)))
}

func (f files) node(r reference) object {
	file, pointer, _ := strings.Cut(string(r), "#/")
	node := f[file]
	for key := range strings.SplitSeq(pointer, "/") {
		node = asObject(node[strings.ReplaceAll(key, "~1", "/")])
	}
	return node
}

// child returns the reference to a member in the protocol's own files, or "" if there is none.
func (r reference) child(key string) reference {
	if library().node(r)[key] == nil {
		return ""
	}
	return r + reference("/"+key)
}

func holdsIn(node object, revision spec.Revision) bool {
	since, _ := node["since"].(string)
	until, ends := node["until"].(string)
	return since <= string(revision) && (!ends || string(revision) <= until)
}

// expand returns the schema as it stands in a revision: plain draft-07 without references, or nil where it does not hold.
func (f files) expand(r reference, revision spec.Revision) object {
	if f.node(r) == nil {
		panic("no schema at " + r)
	}
	file, _, _ := strings.Cut(string(r), "#")
	return f.expandNode(f.node(r), file, revision)
}

func (f files) expandNode(node object, file string, revision spec.Revision) object {
	if !holdsIn(node, revision) {
		return nil
	}
	if target, refers := node["$ref"].(string); refers {
		if strings.HasPrefix(target, "#") {
			target = file + target
		}
		return f.expand(reference(target), revision)
	}
	plain := object{}
	for keyword, value := range node {
		switch keyword {
		case "since", "until", "description", "$comment":
		case "format":
			plain[keyword] = formatPrefix + value.(string)
		case "not":
			// The validator's error for const repeats the constant, which is the only way to pass words through it.
			plain["const"] = wantPrefix + node["description"].(string)
		case "items", "additionalProperties", "if", "then", "else":
			plain[keyword] = f.expandNode(asObject(value), file, revision)
		case "properties":
			members := object{}
			for name, member := range asObject(value) {
				if expanded := f.expandNode(asObject(member), file, revision); expanded != nil {
					members[name] = expanded
				}
			}
			plain[keyword] = members
		case "allOf":
			var parts []any
			for _, part := range value.([]any) {
				if expanded := f.expandNode(asObject(part), file, revision); expanded != nil {
					parts = append(parts, expanded)
				}
			}
			if parts != nil {
				plain[keyword] = parts
			}
		default:
			plain[keyword] = value
		}
	}
	return plain
}
