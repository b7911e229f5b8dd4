package clientfile

import (
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// codexKeys gives the keys that Codex reads, under the names that the other clients have for them.
func codexKeys(keys map[string]userfile.Node) map[string]userfile.Node {
	known := only(keys, "enabled", "command", "args", "env", "cwd", "url", "env_vars", "env_http_headers", "bearer_token_env_var")
	known["headers"] = keys["http_headers"]
	return known
}

// codexEnv returns those of env_vars that are set. The server would inherit them anyway, but so their secrets are known.
func (f *file) codexEnv(names userfile.Node) (env []string, _ error) {
	for _, node := range names.Items() {
		if keys, err := node.Map("env_vars"); err == nil && !keys["name"].IsNull() {
			node = keys["name"]
		}
		name, err := node.Text("an item of env_vars")
		if err != nil {
			return nil, err
		}
		if value, err := f.Variable(name); err == nil {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// codexHeaders sets those that come from the environment. As in Codex, only the token's variable has to be set.
func (f *file) codexHeaders(header http.Header, keys map[string]userfile.Node) error {
	named := keys["env_http_headers"]
	variables, err := f.pairs("env_http_headers", named, f.hasHeader)
	if err != nil {
		return err
	}
	for _, variable := range variables {
		if value, _ := f.Variable(variable.value); strings.TrimSpace(value) != "" {
			header.Del(variable.name)
			if err := addHeader(header, pair{variable.name, value}, named); err != nil {
				return err
			}
		}
	}

	node := keys["bearer_token_env_var"]
	if node.IsNull() || f.hasHeader("Authorization") {
		return nil
	}
	name, err := node.Text("bearer_token_env_var")
	if err != nil {
		return err
	}
	token, _ := f.Variable(name)
	if token = strings.TrimSpace(token); token == "" {
		// Not named, since the token itself is often put there.
		return node.Errorf("the environment variable that bearer_token_env_var names is not set, or empty")
	}
	header.Del("Authorization")
	return addHeader(header, pair{"Authorization", "Bearer " + token}, node)
}
