package clientfile

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// The files here describe a server for those who would install it. They are not run, since that would
// download or unpack code. Each gets an error that says what to run.

const maxManifest = 1 << 20

// IsLikely reports whether a file's name is one that [Read] can read or explain.
func IsLikely(path string) bool {
	return isBundle(path) || hasExtension(path, ".json", ".jsonc", ".toml")
}

// isBundle also knows .dxt, the earlier name of .mcpb.
func isBundle(path string) bool { return hasExtension(path, ".mcpb", ".dxt") }

func explainBundle(path string) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("%s: %w", path, userfile.Cause(err))
	}
	folder := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) + "-unpacked"
	return fmt.Errorf("%s: this is an MCP bundle, a zip archive that holds one server; unpack it and judge that server, as in:\n  %s\n  %s",
		path, secret.QuoteCommand([]string{"unzip", path, "-d", folder}), packedManifest(path).run(folder))
}

// manifest is the manifest.json of a bundle.
type manifest struct {
	Server struct {
		EntryPoint string `json:"entry_point"`
		Config     struct {
			Command string
			Args    []string
			Env     map[string]string
		} `json:"mcp_config"`
	}
}

// packedManifest is empty where the archive does not give it.
func packedManifest(path string) (m manifest) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return m
	}
	defer func() { _ = archive.Close() }()
	entry, err := archive.Open("manifest.json")
	if err != nil {
		return m
	}
	_ = json.NewDecoder(io.LimitReader(entry, maxManifest)).Decode(&m) // what fits is enough for an example
	return m
}

func (m manifest) run(folder string) string {
	config := m.Server.Config
	words := []string{"--cwd", folder}
	for _, name := range slices.Sorted(maps.Keys(config.Env)) {
		words = append(words, "-e", name+"="+config.Env[name])
	}
	words = append(append(words, "--", cmp.Or(config.Command, "COMMAND")), config.Args...)
	for i, word := range words {
		words[i] = strings.NewReplacer("${__dirname}", ".", "${/}", "/", "${pathSeparator}", "/").Replace(word)
	}
	return runLine(words...)
}

// registryEntry is a server.json. Early ones spell their keys with underscores.
type registryEntry struct {
	Schema   string `json:"$schema"`
	Name     string
	Remotes  []struct{ URL string }
	Packages []struct {
		Registry            string `json:"registryType"`
		EarlyRegistry       string `json:"registry_type"`
		Identifier, Version string
		Transport           struct{ URL string }
	}
}

func (e registryEntry) run() string {
	for _, p := range e.Packages {
		versioned := strings.TrimSuffix(p.Identifier+"@"+p.Version, "@")
		command := map[string][]string{
			"npm": {"npx", "-y", versioned}, "pypi": {"uvx", versioned}, "oci": {"docker", "run", "-i", "--rm", p.Identifier},
		}[cmp.Or(p.Registry, p.EarlyRegistry)]
		if command != nil && p.Transport.URL == "" {
			return runLine(append([]string{"--"}, command...)...)
		}
	}
	if len(e.Remotes) > 0 {
		return runLine(cmp.Or(e.Remotes[0].URL, "URL"))
	}
	for _, p := range e.Packages {
		if p.Transport.URL != "" {
			return runLine("--start", "COMMAND", p.Transport.URL)
		}
	}
	return runLine("--", "COMMAND")
}

func runLine(words ...string) string { return "mcp-conform run " + secret.QuoteCommand(words) }

// explainNoServers returns the error for a file that lists no server.
func explainNoServers(path string, data []byte) error {
	var entry registryEntry
	var bundle manifest
	if plain, err := hujson.Standardize(data); err == nil {
		_, _ = json.Unmarshal(plain, &entry), json.Unmarshal(plain, &bundle) // a file of another kind leaves them empty
	}
	switch {
	case strings.HasSuffix(entry.Schema, "/server.schema.json"), entry.Name != "" && len(entry.Packages)+len(entry.Remotes) > 0:
		return fmt.Errorf("%s: this is a server.json of the MCP registry, which says where one server is published; "+
			"judge that server, with the arguments, variables (-e) and headers (-H) that it needs, as in:\n  %s", path, entry.run())
	case bundle.Server.EntryPoint != "":
		return fmt.Errorf("%s: this is the manifest of an MCP bundle, which holds one server; judge that server, as in:\n  %s",
			path, bundle.run(filepath.Dir(path)))
	}
	return fmt.Errorf("%s: the file lists no server under %s", path, text.List(listKeys(), "or"))
}
