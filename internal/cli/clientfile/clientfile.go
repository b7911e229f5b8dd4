// Package clientfile reads the lists of servers that MCP clients keep: mcpServers, and those of VS Code, Codex and Zed.
package clientfile

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// Server is an entry of the file.
type Server struct {
	Name  string
	Place string // the file and the line
	harness.Target
}

// Given is what comes from outside the file.
type Given struct {
	// Secret is told the value of each input that the file marks as a password.
	Secret func(value string)
	// Input is told each further file that is read.
	Input func(path string)
	// Notice is told why a server that is not disabled is left out.
	Notice func(sentence string)
	// Variable resolves NAME or NAME:-DEFAULT from the environment.
	Variable func(reference string) (string, error)
	// Env and Header overrule the file's, whose variables then need not be set.
	Env    []string
	Header http.Header
}

type file struct {
	Given
	client    client
	workspace string
	isGemini  bool
	inputs    map[string]map[string]userfile.Node // the keys of each, by id
}

// Read returns the named servers, or all that are not disabled. Keys that only a client needs are ignored.
func Read(path string, names []string, given Given) ([]Server, error) {
	if isBundle(path) {
		return nil, explainBundle(path)
	}
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	root, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	f := &file{Given: given, inputs: map[string]map[string]userfile.Node{}}
	entries, err := f.entries(root)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, explainNoServers(path, data)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	f.isGemini = filepath.Base(folder) == ".gemini"
	if f.workspace, err = f.client.workspace(folder); err != nil {
		return nil, err
	}
	var leftOut error
	known := map[string]bool{}
	var servers []Server
	for _, entry := range entries {
		name := entry.Key.Value
		if known[name] {
			return nil, entry.Key.Errorf("two servers are named %q", name)
		}
		if known[name] = true; len(names) > 0 && !slices.Contains(names, name) {
			continue
		}
		keys, err := f.client.keys(entry)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 && (is(keys["disabled"], "true") || is(keys["enabled"], "false")) {
			continue
		}
		if f.client.isExtension(keys) {
			leftOut = entry.Key.Errorf("the server %q comes from an extension of Zed, so the file has no command for it; judge it with mcp-conform run -- COMMAND", name)
			if len(names) > 0 {
				return nil, leftOut
			}
			f.Notice(fmt.Sprintf("The server %q was not judged: it comes from an extension of Zed, so the file has no command for it.", name))
			continue
		}
		target, err := f.target(entry.Key, keys)
		if err != nil {
			return nil, err
		}
		servers = append(servers, Server{name, entry.Key.Place(), target})
	}
	for _, name := range names {
		if !known[name] {
			return nil, fmt.Errorf("%s: no server is named %q: %s", path, name, userfile.Suggest(name, slices.Sorted(maps.Keys(known))))
		}
	}
	if len(servers) == 0 {
		return nil, cmp.Or(leftOut, fmt.Errorf("%s: every server is disabled; to judge one all the same, name it with --server", path))
	}
	return servers, nil
}

func is(node userfile.Node, value string) bool {
	return !node.IsNull() && strings.EqualFold(node.Value, value)
}

func (f *file) entries(root userfile.Node) ([]userfile.Field, error) {
	keys, err := root.Map("the file")
	hasList := slices.ContainsFunc(lists, func(l list) bool { return !keys[l.key].IsNull() })
	if err == nil && !hasList && !keys["mcp"].IsNull() {
		keys, err = keys["mcp"].Map("mcp") // VS Code's settings.json
	}
	if err != nil {
		return nil, err
	}
	for _, item := range keys["inputs"].Items() {
		if input, err := item.Map("an input"); err == nil && !input["id"].IsNull() {
			f.inputs[input["id"].Value] = input
		}
	}
	var entries []userfile.Field
	for _, list := range lists {
		// Only mcpServers and servers go together.
		if keys[list.key].IsNull() || (len(entries) > 0 && list.client != vsCode) {
			continue
		}
		fields, err := keys[list.key].Fields(list.key)
		if err != nil {
			return nil, err
		}
		f.client, entries = list.client, append(entries, fields...)
	}
	return entries, nil
}

func (f *file) target(name userfile.Node, keys map[string]userfile.Node) (target harness.Target, err error) {
	address := cmp.Or(keys["httpUrl"], keys["url"], keys["serverUrl"])
	switch hasCommand := !keys["command"].IsNull(); {
	case hasCommand == !address.IsNull():
		return target, name.Errorf(`the server %q needs either "command" or "url"`, name.Value)
	case hasCommand:
		return f.process(keys)
	}
	if target.URL, err = f.text("url", address); err != nil {
		return target, err
	}
	if target.URL == "" {
		return target, address.Errorf("the url is empty")
	}
	target.Header, err = f.headers(keys["headers"])
	if err == nil && f.client == codex {
		err = f.codexHeaders(target.Header, keys)
	}
	return target, err
}

func (f *file) process(keys map[string]userfile.Node) (target harness.Target, err error) {
	for _, node := range append(keys["command"].Items(), keys["args"].Items()...) {
		word, err := f.text("a word of the command", node)
		if err != nil {
			return target, err
		}
		target.Command = append(target.Command, f.fromHome(word))
	}
	if len(target.Command) == 0 || target.Command[0] == "" {
		return target, keys["command"].Errorf("the command is empty")
	}
	if target.Dir, err = f.path("cwd", keys["cwd"]); err != nil {
		return target, err
	}
	target.Dir = cmp.Or(target.Dir, f.workspace)
	if f.client == codex {
		target.Env, err = f.codexEnv(keys["env_vars"])
	} else {
		target.Env, err = f.envFile(keys["envFile"])
	}
	if err != nil {
		return target, err
	}
	variables, err := f.pairs("env", keys["env"], func(name string) bool {
		return slices.ContainsFunc(f.Env, func(given string) bool { return strings.HasPrefix(given, name+"=") })
	})
	for _, variable := range variables {
		// VS Code adds to the PATH, where the others replace it.
		if inherited := os.Getenv("PATH"); f.client == vsCode && strings.EqualFold(variable.name, "PATH") && inherited != "" {
			variable.value = inherited + string(filepath.ListSeparator) + variable.value
		}
		target.Env = append(target.Env, variable.name+"="+variable.value)
	}
	fields, _ := keys["env"].Fields("env") // pairs has returned the error
	for _, field := range fields {
		if f.client == vsCode && field.Value.IsNull() {
			target.Env = append(target.Env, field.Key.Value)
		}
	}
	return target, err
}

func (f *file) headers(node userfile.Node) (http.Header, error) {
	pairs, err := f.pairs("headers", node, f.hasHeader)
	header := http.Header{}
	for _, pair := range pairs {
		err = cmp.Or(err, addHeader(header, pair, node))
	}
	return header, err
}

func (f *file) hasHeader(name string) bool { return len(f.Header.Values(name)) > 0 }

func addHeader(header http.Header, p pair, place userfile.Node) error {
	value := strings.TrimSpace(p.value)
	if !httpguts.ValidHeaderFieldName(p.name) || !httpguts.ValidHeaderFieldValue(value) {
		return place.Errorf("the header %q holds a character that HTTP does not allow", p.name)
	}
	header.Add(p.name, value)
	return nil
}

type pair struct{ name, value string }

func (f *file) pairs(what string, node userfile.Node, overruled func(name string) bool) ([]pair, error) {
	fields, err := node.Fields(what)
	var pairs []pair
	for _, field := range fields {
		if field.Value.IsNull() || overruled(field.Key.Value) {
			continue
		}
		value, err := f.text(field.Key.Value, field.Value)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, pair{field.Key.Value, value})
	}
	return pairs, err
}

func (f *file) path(what string, node userfile.Node) (string, error) {
	if node.IsNull() {
		return "", nil
	}
	path, err := f.text(what, node)
	return userfile.Resolve(f.workspace, f.fromHome(path)), err
}
