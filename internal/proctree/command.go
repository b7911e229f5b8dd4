package proctree

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Environment returns that of a server: this process's, and then the given KEY=VALUE variables. A bare KEY takes one out.
// The variables that are meant for mcp-conform stay with it, since they hold its secrets.
func Environment(given []string) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(strings.ToUpper(variable), "MCP_CONFORM_") })
	// Python would keep a stray print in its buffer until the server exits, long after the call that made it.
	if _, isSet := os.LookupEnv("PYTHONUNBUFFERED"); !isSet {
		env = append(env, "PYTHONUNBUFFERED=1")
	}
	for _, variable := range given {
		name, _, hasValue := strings.Cut(variable, "=")
		if env = slices.DeleteFunc(env, func(earlier string) bool { return hasName(earlier, name) }); hasValue {
			env = append(env, variable)
		}
	}
	return env
}

func hasName(variable, name string) bool {
	own, _, _ := strings.Cut(variable, "=")
	return own == name || (runtime.GOOS == "windows" && strings.EqualFold(own, name))
}

// Command prepares a server's command, with its [Environment]. The program is looked for on the server's own PATH.
func Command(args, given []string, dir string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...) // Stop ends the whole tree, which a context would not
	cmd.Env, cmd.Dir = Environment(given), dir
	if absolute, err := filepath.Abs(dir); err == nil && dir != "" && runtime.GOOS != "windows" {
		cmd.Env = Environment(append([]string{"PWD=" + absolute}, given...))
	}
	for _, variable := range given {
		if _, path, hasValue := strings.Cut(variable, "="); hasValue && hasName(variable, "PATH") && filepath.Base(args[0]) == args[0] {
			cmd.Path, cmd.Err = lookPath(args[0], path, dir)
		}
	}
	return cmd
}

func lookPath(program, path, dir string) (string, error) {
	for _, folder := range filepath.SplitList(path) {
		if !filepath.IsAbs(folder) {
			folder, _ = filepath.Abs(filepath.Join(dir, folder)) // without a working folder, nothing is found there
		}
		if found, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return found, nil
		}
	}
	return program, &exec.Error{Name: program, Err: exec.ErrNotFound}
}
