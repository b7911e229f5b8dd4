package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// DefaultFile is the configuration file that is looked for in the working folder.
const DefaultFile = "mcp-conform.yaml"

// targetOptions are the ways of naming what to judge.
var targetOptions = []string{"command", "url", "servers"}

// Existing returns the working folder's configuration file, or "".
func Existing() string {
	for _, name := range []string{DefaultFile, "mcp-conform.yml"} {
		if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return name
		}
	}
	return ""
}

// takeFile adds the file's values where flags have not overruled them. Only those need their variables set.
func (s *Settings) takeFile(path string, named bool) error {
	if s.File = path; !named {
		if s.File = Existing(); s.File == "" {
			return nil
		}
	}
	keys, err := readKeys(s.File)
	if err != nil {
		return err
	}
	if s.hasFlag("call-tools") {
		// To ask for no calls is to ask for none of the file's either.
		if scope, _ := parseToolScope(s.given["call-tools"][0].text); scope == harness.NoTools {
			for _, key := range callOptions {
				delete(keys, key)
			}
		}
	}
	s.noteSaved(keys["setup"])
	overruled := s.overruledByTarget(keys)
	isOther := s.namesOtherTarget(keys)
	s.ScenariosMayCall = !isOther || s.hasFlag("scenario")
	for o := range options {
		node := keys[o.name]
		if node.IsNull() || overruled(o) || (s.hasFlag(o.name) && o.shape != pairs && !o.adds) {
			continue
		}
		if isOther && o.entrusts {
			s.Withheld = append(s.Withheld, o.name)
			continue
		}
		values, err := s.read(o, node)
		if err != nil {
			return err
		}
		s.given[o.name] = append(values, s.given[o.name]...)
	}
	return nil
}

func readKeys(path string) (map[string]userfile.Node, error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	document, err := userfile.ParseYAML(path, data)
	if err != nil || len(document.Content) == 0 {
		return nil, err
	}
	var known []string
	for o := range options {
		known = append(known, o.name)
	}
	return userfile.Node{Node: document.Content[0], Path: path}.Map("the configuration", known...)
}

// overruledByTarget tells the keys that go with the file's own target, if the command line names another.
func (s *Settings) overruledByTarget(keys map[string]userfile.Node) func(*option) bool {
	if !slices.ContainsFunc(targetOptions, s.hasFlag) {
		return func(*option) bool { return false }
	}
	starts := s.hasFlag("start") || (s.hasFlag("url") && !keys["start"].IsNull() && s.isFileURL(keys["url"]))
	return func(o *option) bool {
		switch {
		case o.name == "start":
			return !starts
		case o.name == "server", slices.Contains(targetOptions, o.name):
			return true
		}
		return (o.fits == urls && s.hasFlag("command")) || (o.fits == processes && s.hasFlag("url") && !starts)
	}
}

// namesOtherTarget reports whether the file and the command line each name a target, and those differ.
func (s *Settings) namesOtherTarget(keys map[string]userfile.Node) bool {
	flagged, written := false, false
	for o := range options {
		if !slices.Contains(targetOptions, o.name) {
			continue
		}
		flagged, written = flagged || s.hasFlag(o.name), written || !keys[o.name].IsNull()
		if !s.hasFlag(o.name) || keys[o.name].IsNull() {
			continue
		}
		values, err := s.read(o, keys[o.name])
		if err == nil && slices.EqualFunc(values, s.given[o.name], func(a, b value) bool {
			return strings.TrimSpace(a.text) == strings.TrimSpace(b.text) || (o.isPath && outfile.Same(a.text, b.text))
		}) {
			return false
		}
	}
	return flagged && written
}

// isFileURL reports whether the URL on the command line is the one that the file's start command serves.
func (s *Settings) isFileURL(node userfile.Node) bool {
	if node.IsNull() {
		return true
	}
	address, err := s.expand(node, node.Value)
	return err == nil && address == s.given["url"][0].text
}

// read returns a key's values as its flag would give them.
func (s *Settings) read(o *option, node userfile.Node) ([]value, error) {
	items := []userfile.Node{node}
	if o.repeats() {
		items = node.Items()
	}
	var values []value
	for _, item := range items {
		read := s.readText
		switch isMapping := item.Kind == yaml.MappingNode; {
		case o.name == "command" && node.Kind == yaml.ScalarNode:
			read = s.readCommandLine
		case o.name == "call" && isMapping:
			read = s.readCalls
		case o.name == "setup" && isMapping:
			read = s.readSetup
		case o.shape == pairs && isMapping:
			read = s.readPairs
		}
		more, err := read(o, item)
		if err != nil {
			return nil, err
		}
		values = append(values, more...)
	}
	return values, nil
}

func (s *Settings) readText(o *option, node userfile.Node) ([]value, error) {
	written, err := node.Text(o.name)
	if err != nil {
		return nil, err
	}
	if o.shape == pairs {
		if key, rest, found := strings.Cut(written, o.separator); found {
			return s.readPair(o, node, key, rest)
		}
	}
	expanded, err := s.expand(node, written)
	return o.split(value{s.locate(o, expanded), node.Place()}), err
}

func (s *Settings) readPairs(o *option, node userfile.Node) ([]value, error) {
	fields, err := node.Fields(o.name)
	if err != nil {
		return nil, err
	}
	var values []value
	for _, field := range fields {
		written, err := field.Value.Text(field.Key.Value)
		if err != nil {
			return nil, err
		}
		pair, err := s.readPair(o, field.Value, field.Key.Value, written)
		if err != nil {
			return nil, err
		}
		values = append(values, pair...)
	}
	return values, nil
}

// readPair returns nothing if a flag gives the same key.
func (s *Settings) readPair(o *option, at userfile.Node, key, written string) ([]value, error) {
	for _, v := range s.given[o.name] {
		flagged, _, _ := strings.Cut(v.text, o.separator)
		if flagged = strings.TrimSpace(flagged); flagged == key || (o.name != "env" && strings.EqualFold(flagged, key)) {
			return nil, nil
		}
	}
	expanded, err := s.expand(at, written)
	return []value{{key + o.separator + s.locate(o, expanded), at.Place()}}, err
}

// readCommandLine splits before it expands, so that a variable's value stays one word.
func (s *Settings) readCommandLine(_ *option, node userfile.Node) ([]value, error) {
	words, err := splitWords(node.Value)
	if err != nil {
		return nil, node.Errorf("command: %w", err)
	}
	values := make([]value, len(words))
	for i, word := range words {
		if word, err = s.expand(node, word); err != nil {
			return nil, err
		}
		values[i] = value{word, node.Place()}
	}
	return values, nil
}

func (s *Settings) expand(at userfile.Node, written string) (string, error) {
	expanded, err := userfile.Expand(written, s.lookUp)
	if err != nil {
		return "", at.Errorf("%w", err)
	}
	return expanded, nil
}

// lookUp resolves a variable, and notes its value if that is likely a secret.
func (s *Settings) lookUp(reference string) (string, error) {
	if s.saved[reference] {
		return "${" + reference + "}", nil // the run fills it in
	}
	resolved, err := userfile.Environment(reference)
	if name, _, _ := strings.Cut(reference, ":-"); secret.LooksSecret(name) {
		s.Secrets.Add(resolved)
	}
	return resolved, err
}

func (s *Settings) locate(o *option, path string) string {
	if !o.isPath || path == "-" {
		return path
	}
	return userfile.Resolve(filepath.Dir(s.File), path)
}
