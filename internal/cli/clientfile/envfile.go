package clientfile

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// assignment is a line of an env file as clients read it: nothing is expanded, a key may hold any punctuation,
// and # starts a comment outside quotes. Other lines are passed over.
var assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([^\s#=:]+)[ \t]*[=:][ \t]*` +
	`(?:(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|` + "`([^`]*)`" + `)[ \t]*(?:#.*)?$|([^#\n]*))`)

func (f *file) envFile(node userfile.Node) ([]string, error) {
	path, err := f.path("envFile", node)
	if path == "" || err != nil {
		return nil, err
	}
	f.Input(path)
	data, err := userfile.Read(path)
	if err != nil {
		return nil, node.Errorf("%w", err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, node.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	var env []string
	for _, parts := range assignment.FindAllStringSubmatch(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), -1) {
		escaped := strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(parts[2])
		env = append(env, parts[1]+"="+escaped+parts[3]+parts[4]+strings.TrimSpace(parts[5]))
	}
	return env, nil
}
