// Package scenario turns users' scenario files into checks. schemas/scenario.schema.json publishes
// the format, and the tests hold the two against each other.
package scenario

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

var extensions = []string{".yaml", ".yml", ".json"}

// Load reads scenario files, and those in and below directories, and returns a check for each
// scenario. None may have one of the built-in ids. An error in a file starts with its path and line.
func Load(builtIn []string, paths ...string) ([]*harness.Check, error) {
	files, err := findFiles(paths)
	if err != nil {
		return nil, err
	}
	owners := map[string]string{}
	for _, id := range builtIn {
		owners[id] = "a built-in requirement"
	}
	var checks []*harness.Check
	for _, file := range files {
		content, err := userfile.Read(file)
		if err != nil {
			return nil, err
		}
		scripts, err := parse(file, content)
		if err != nil {
			return nil, err
		}
		for _, s := range scripts {
			if owner, taken := owners[s.id]; taken {
				return nil, s.idAt.errorf("duplicate id: %s already belongs to %s", s.id, owner)
			}
			owners[s.id] = "the scenario at " + s.idAt.String()
			checks = append(checks, s.check())
		}
	}
	return checks, nil
}

// findFiles lists each file once, however many of the paths lead to it.
func findFiles(paths []string) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := filesAt(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, userfile.Cause(err))
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: the directory has no scenario in it: no file ends in .yaml, .yml or .json", path)
		}
		for _, file := range found {
			absolute, err := filepath.Abs(file)
			if err != nil {
				return nil, err
			}
			if !seen[absolute] {
				files, seen[absolute] = append(files, file), true
			}
		}
	}
	return files, nil
}

func filesAt(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		switch hidden := strings.HasPrefix(entry.Name(), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}
