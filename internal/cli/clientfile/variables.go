package clientfile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

var (
	notInVariable = regexp.MustCompile(`\W`)
	bareVariable  = regexp.MustCompile(`\$\w+`)
)

func (f *file) text(what string, node userfile.Node) (string, error) {
	written, err := node.Text(what)
	if err != nil || f.client == codex || f.client == zed { // which have no variables
		return written, err
	}
	if f.isGemini {
		// Gemini CLI also takes $NAME, and leaves it as it is where that is not set.
		written = bareVariable.ReplaceAllStringFunc(written, func(reference string) string {
			if _, err := f.Variable(reference[1:]); err != nil {
				return reference
			}
			return "${" + reference[1:] + "}"
		})
	}
	expanded, err := userfile.Expand(written, f.resolve)
	if err != nil {
		return "", node.Errorf("%w", err)
	}
	return expanded, nil
}

// fromHome expands a leading ~ in a command, an argument or a path, as VS Code does.
func (f *file) fromHome(word string) string {
	home, err := os.UserHomeDir()
	if rest, found := strings.CutPrefix(word, "~"); found && f.client == vsCode && err == nil && (rest == "" || rest[0] == '/' || rest[0] == '\\') {
		return home + rest
	}
	return word
}

// resolve knows the variables of all clients, which do not clash.
func (f *file) resolve(reference string) (string, error) {
	switch reference {
	case "workspaceFolder", "workspaceRoot", "cwd":
		return f.workspace, nil
	case "workspaceFolderBasename":
		return filepath.Base(f.workspace), nil
	case "userHome":
		return os.UserHomeDir()
	case "pathSeparator", "/":
		return string(filepath.Separator), nil
	}
	switch kind, name, found := strings.Cut(reference, ":"); {
	case !found || strings.HasPrefix(name, "-"):
		return f.Variable(reference)
	case kind == "env":
		return f.Variable(name)
	case kind == "input":
		return f.input(name)
	}
	return "", fmt.Errorf("only an editor can fill in ${%s}", reference)
}

// input takes from the environment what an editor would ask the user for.
func (f *file) input(id string) (string, error) {
	variable := "MCP_CONFORM_INPUT_" + strings.ToUpper(notInVariable.ReplaceAllString(id, "_"))
	value, err := f.Variable(variable)
	if err != nil {
		fallback := f.inputs[id]["default"]
		if fallback.IsNull() {
			return "", fmt.Errorf("an editor would ask for ${input:%s}; give it in the environment variable %s", id, variable)
		}
		value = fallback.Value
	}
	if is(f.inputs[id]["password"], "true") {
		f.Secret(value)
	}
	return value, nil
}
