// Package config turns the flags of a run and its configuration file into settings.
// One table defines each option as a flag, as a key of the file, and in the file's schema.
package config

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/app"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app/credentials"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Settings is what the user asked of a run.
type Settings struct {
	// File is the configuration file that was read, or "".
	File    string
	Servers []app.Server
	// Traces are the files that are judged in place of servers.
	Traces  []string
	Start   string
	OAuth   credentials.OAuth
	Options harness.Options

	// Withheld lists the keys of the file that are for its own target, where the command line names another.
	Withheld []string
	// Notices name the servers of a client's file that cannot be judged.
	Notices []string
	// ScenariosMayCall is false where the scenarios come from such a file.
	ScenariosMayCall bool

	Scenarios      []string
	Schema         string
	Baseline       string
	UpdateBaseline bool
	Contract       string
	UpdateContract bool

	Format  reports.Format
	Reports []ReportFile
	Trace   string
	Verbose bool

	// Secrets starts with those that the user gave.
	Secrets secret.Set

	command                   []string
	url, cwd                  string
	env                       []string
	header                    http.Header
	tls                       credentials.TLS
	authServers, rejectTokens []string
	clientFile                string
	serverNames               []string
	envFiles                  []string

	given map[string][]value
	saved map[string]bool // the names that setup calls save
}

// ReportFile is a report to write to a file.
type ReportFile struct {
	Format reports.Format
	Path   string
}

// value is one value of an option, as text.
type value struct {
	text string
	// place is the file and line, or "" for the command line.
	place string
}

func (v value) isFlag() bool { return v.place == "" }

// origin names the option where the user wrote it.
func (v value) origin(name string) string {
	if v.isFlag() {
		return "--" + name
	}
	return v.place + ": " + name
}

func (s *Settings) has(name string) bool { return len(s.given[name]) > 0 }

func (s *Settings) hasFlag(name string) bool {
	values := s.given[name]
	return len(values) > 0 && values[len(values)-1].isFlag()
}

// Origin names an option where the user wrote it, to start a message with.
func (s *Settings) Origin(name string) string {
	if values := s.given[name]; len(values) > 0 {
		return values[len(values)-1].origin(name)
	}
	return "--" + name
}

// Target says what is judged, without secrets.
func (s *Settings) Target() string {
	if len(s.Servers) > 1 {
		return s.clientFile
	}
	return s.Describe(s.Servers[0])
}

// Inputs lists the files that the run reads, and each word of a server's command or variables that may be one.
func (s *Settings) Inputs() []string {
	paths := slices.Concat([]string{s.File, s.clientFile, s.Baseline, s.Contract, s.Schema, s.tls.Authorities, s.tls.Certificate, s.tls.Key}, s.envFiles, s.Traces)
	for _, path := range s.Scenarios {
		_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error { // loading them reports what is wrong
			paths = append(paths, path)
			return nil
		})
	}
	for _, server := range s.Servers {
		for _, line := range slices.Concat(server.Command, server.Env, []string{s.Start}) {
			words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n='\";&|<>", r) })
			_, value, _ := strings.Cut(line, "=")
			for _, word := range append(words, line, value) {
				if info, err := os.Stat(userfile.Resolve(server.Dir, word)); err == nil && info.Mode().IsRegular() {
					paths = append(paths, userfile.Resolve(server.Dir, word))
				}
			}
		}
	}
	return named(paths)
}

// UpdatesUnasked reports whether the baseline is updated on the configuration file's say alone.
func (s *Settings) UpdatesUnasked() bool { return s.UpdateBaseline && !s.hasFlag("update-baseline") }

// UpdatesContractUnasked is [Settings.UpdatesUnasked] for the contract.
func (s *Settings) UpdatesContractUnasked() bool {
	return s.UpdateContract && !s.hasFlag("update-contract")
}

// PicksServers reports whether only some servers of a client's file are judged.
func (s *Settings) PicksServers() bool { return len(s.serverNames) > 0 }

// Sources lists the paths that may stand for the server in a repository, the best first:
// the first argument of its command, which is often its script, and then the files that describe it.
func (s *Settings) Sources() []string {
	var paths []string
	if len(s.Servers) == 1 && len(s.Servers[0].Command) > 1 {
		paths = append(paths, userfile.Resolve(s.Servers[0].Dir, s.Servers[0].Command[1]))
	}
	return named(append(paths, s.File, s.clientFile, s.Baseline))
}

func named(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
