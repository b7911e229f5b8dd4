package config

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/reports"

	"github.com/mcp-conform/mcp-conform/internal/app"

	"al.essio.dev/pkg/shellescape"

	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Rerun returns the command line that judges one requirement again. It repeats the flags that bear on
// results, with placeholders for secrets, and leaves the configuration file to give the rest again.
// An empty revision is not named.
func (s *Settings) Rerun(server app.Server, result *reports.Result, revision spec.Revision) string {
	words, calls := []string{"mcp-conform", "run", "--only", result.ID}, s.callWords(result.Calls)
	if revision != "" {
		words = append(words, "--revision", string(revision))
	}
	if s.has(fileOption.name) {
		words = append(words, "--config", s.File)
	}
	for o := range options {
		for _, v := range s.given[o.name] {
			if o.reproduces && v.isFlag() && (calls == nil || !slices.Contains(callOptions, o.name)) {
				words = append(words, s.flagWords(o, v.text)...)
			}
		}
	}
	line := shellescape.QuoteCommand(append(words, calls...))
	switch {
	case server.Alias != "":
		return line + " --server " + shellescape.Quote(server.Alias)
	case s.hasFlag("url"):
		return line + " " + shellescape.Quote(s.Describe(server))
	case s.hasFlag("command"):
		return line + " -- " + s.Describe(server)
	}
	return line
}

func (s *Settings) flagWords(o *option, text string) []string {
	flag := "--" + o.name
	if o.short != "" {
		flag = "-" + o.short
	}
	switch key, _, _ := strings.Cut(text, o.separator); {
	case o.shape == boolean:
		return []string{strings.TrimSuffix(flag+"="+text, "=true")}
	case o.name == "oauth-client-secret", o.name == "reject-token":
		text = secret.Placeholder
	case o.name == "header":
		text = key + ": " + secret.Placeholder
	case o.shape == pairs && secret.LooksSecret(key):
		text = key + o.separator + secret.Placeholder
	case !o.isPath:
		text = s.Secrets.Mask(secret.MaskWord(text))
	}
	return []string{flag, text}
}
