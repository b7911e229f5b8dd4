package clientfile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// client is a way to read a file. The clients differ in their keys, and in what they expand.
type client int

const (
	common client = iota
	vsCode
	codex
	zed
)

// list is the key under which a client keeps its servers.
type list struct {
	key    string
	client client
}

var lists = []list{{"mcpServers", common}, {"servers", vsCode}, {"mcp_servers", codex}, {"context_servers", zed}}

func listKeys() (keys []string) {
	for _, list := range lists {
		keys = append(keys, strconv.Quote(list.key))
	}
	return keys
}

// keys returns those of a server that its client reads.
func (c client) keys(server userfile.Field) (map[string]userfile.Node, error) {
	keys, err := server.Value.Map("the server " + strconv.Quote(server.Key.Value))
	switch c {
	case codex:
		keys = codexKeys(keys)
	case zed:
		// Zed's earlier form is {"command": {"path": …, "args": …, "env": …}}.
		if nested, err := keys["command"].Map("command"); err == nil && !nested["path"].IsNull() {
			keys["command"], keys["args"], keys["env"] = nested["path"], nested["args"], nested["env"]
		}
		keys = only(keys, "enabled", "command", "args", "env", "url", "headers", "settings")
	}
	return keys, err
}

func only(keys map[string]userfile.Node, names ...string) map[string]userfile.Node {
	kept := map[string]userfile.Node{}
	for _, name := range names {
		kept[name] = keys[name]
	}
	return kept
}

// isExtension reports whether a server comes from an extension of Zed. The file then has only its settings.
func (c client) isExtension(keys map[string]userfile.Node) bool {
	return c == zed && keys["command"].IsNull() && keys["url"].IsNull() && keys["settings"].Node != nil
}

// workspace returns the project that a file in the folder belongs to. Clients keep theirs in it, or in a folder of their own there.
// Codex and Zed also keep one for all projects, whose servers run in the project at hand.
func (c client) workspace(folder string) (string, error) {
	home, _ := os.UserHomeDir() // without one, there is no such file
	switch name := filepath.Base(folder); {
	case c == codex && folder == filepath.Clean(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))), c == zed && strings.EqualFold(name, "zed"):
		return os.Getwd()
	case slices.Contains([]string{".vscode", ".cursor", ".gemini", ".roo", ".codex", ".zed"}, name):
		return filepath.Dir(folder), nil
	}
	return folder, nil
}
