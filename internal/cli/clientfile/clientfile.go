// Package clientfile reads the lists of servers that MCP clients keep: mcpServers, and VS Code's servers.
package clientfile

import (
	"cmp"
	"fmt"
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
	// Variable resolves NAME or NAME:-DEFAULT from the environment.
	Variable func(reference string) (string, error)
	// Env and Header overrule the file's, whose variables then need not be set.
	Env    []string
	Header http.Header
}

type file struct {
	Given
	workspace string
	// The clients differ in what they expand.
	isVSCode, isGemini bool
	inputs             map[string]map[string]userfile.Node // the keys of each, by id
}

// Read returns the named servers, or all that are not disabled. Keys that only a client needs are ignored.
func Read(path string, names []string, given Given) ([]Server, error) {
	root, err := parse(path)
	if err != nil {
		return nil, err
	}
	f := &file{Given: given, inputs: map[string]map[string]userfile.Node{}}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	f.workspace, f.isGemini = workspaceOf(folder), filepath.Base(folder) == ".gemini"
	entries, err := f.entries(root)
	if err != nil {
		return nil, err
	}
	var known []string
	var servers []Server
	for _, entry := range entries {
		name := entry.Key.Value
		if slices.Contains(known, name) {
			return nil, entry.Key.Errorf("two servers are named %q", name)
		}
		if known = append(known, name); len(names) > 0 && !slices.Contains(names, name) {
			continue
		}
		keys, err := entry.Value.Map(fmt.Sprintf("the server %q", name))
		if err != nil {
			return nil, err
		}
		if len(names) == 0 && (is(keys["disabled"], "true") || is(keys["enabled"], "false")) {
			continue
		}
		target, err := f.target(entry.Key, keys)
		if err != nil {
			return nil, err
		}
		servers = append(servers, Server{name, entry.Key.Place(), target})
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s: no server is named %q: %s", path, name, userfile.Suggest(name, known))
		}
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("%s: every server is disabled; to judge one all the same, name it with --server", path)
	}
	return servers, nil
}

func is(node userfile.Node, value string) bool {
	return !node.IsNull() && strings.EqualFold(node.Value, value)
}

// workspaceOf returns the project that a file in the folder belongs to. Clients keep theirs in it, or in a folder of their own there.
func workspaceOf(folder string) string {
	if slices.Contains([]string{".vscode", ".cursor", ".gemini", ".roo"}, filepath.Base(folder)) {
		return filepath.Dir(folder)
	}
	return folder
}

func (f *file) entries(root userfile.Node) ([]userfile.Field, error) {
	keys, err := root.Map("the file")
	if err == nil && !keys["mcp"].IsNull() && keys["mcpServers"].IsNull() && keys["servers"].IsNull() {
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
	f.isVSCode = !keys["servers"].IsNull()
	var entries []userfile.Field
	for _, key := range []string{"mcpServers", "servers"} {
		fields, err := keys[key].Fields(key)
		if err != nil {
			return nil, err
		}
		entries = append(entries, fields...)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf(`%s: the file lists no server under "mcpServers" or "servers"`, root.Path)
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
	if target.Env, err = f.envFile(keys["envFile"]); err != nil {
		return target, err
	}
	variables, err := f.pairs("env", keys["env"], func(name string) bool {
		return slices.ContainsFunc(f.Env, func(given string) bool { return strings.HasPrefix(given, name+"=") })
	})
	for _, variable := range variables {
		// VS Code adds to the PATH, where the others replace it.
		if inherited := os.Getenv("PATH"); f.isVSCode && strings.EqualFold(variable.name, "PATH") && inherited != "" {
			variable.value = inherited + string(filepath.ListSeparator) + variable.value
		}
		target.Env = append(target.Env, variable.name+"="+variable.value)
	}
	fields, _ := keys["env"].Fields("env") // pairs has returned the error
	for _, field := range fields {
		if f.isVSCode && field.Value.IsNull() {
			target.Env = append(target.Env, field.Key.Value)
		}
	}
	return target, err
}

func (f *file) headers(node userfile.Node) (http.Header, error) {
	pairs, err := f.pairs("headers", node, func(name string) bool { return len(f.Header.Values(name)) > 0 })
	header := http.Header{}
	for _, pair := range pairs {
		value := strings.TrimSpace(pair.value)
		if !httpguts.ValidHeaderFieldName(pair.name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, node.Errorf("the header %q holds a character that HTTP does not allow", pair.name)
		}
		header.Add(pair.name, value)
	}
	return header, err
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
