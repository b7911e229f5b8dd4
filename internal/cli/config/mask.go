package config

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/app"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/secret"
)

// gatherSecrets notes every secret that the user gave, for any of the servers.
func (s *Settings) gatherSecrets() {
	s.Secrets.Add(s.OAuth.ClientSecret)
	for _, token := range s.rejectTokens {
		s.Secrets.Add(token)
	}
	s.Secrets.AddWords(s.Start, s.OAuth.TokenURL)
	for name, values := range s.OAuth.Params {
		if secret.LooksSecret(name) {
			s.Secrets.Add(values[0])
		}
	}
	for _, call := range s.Options.Calls.Named {
		arguments, _ := transcript.Parse(call.Arguments) // they were checked
		s.Secrets.AddArguments(arguments.Data())
	}
	for _, server := range s.Servers {
		s.Secrets.AddEnv(server.Env)
		s.Secrets.AddHeader(server.Header)
		s.Secrets.AddWords(append(slices.Clip(server.Command), server.URL)...)
	}
}

// Describe returns a server's URL or command line, without its secrets.
func (s *Settings) Describe(server app.Server) string {
	return s.Secrets.Describe(server.URL, server.Command)
}
