package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/app"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/cli/clientfile"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/secret"
)

// findServers settles what is judged, and gives each server the options that fit it.
func (s *Settings) findServers() error {
	ways := slices.DeleteFunc(slices.Clone(targetOptions), func(name string) bool { return !s.has(name) })
	switch {
	case len(ways) == 0 && s.has("start"):
		return fmt.Errorf("%s needs the URL that the server will answer at", s.Origin("start"))
	case len(ways) == 0 && s.File != "":
		return fmt.Errorf("%s names no server: give it a command or a url, or name one here, as in mcp-conform run -- COMMAND [ARG...]", s.File)
	case len(ways) == 0:
		return errors.New("name a server to judge: mcp-conform run URL, or mcp-conform run -- COMMAND [ARG...]")
	case len(ways) > 1 && s.hasFlag("servers"):
		return errors.New("--servers takes the place of a URL or a command; to pick one of its servers, use --server NAME")
	case len(ways) > 1:
		return fmt.Errorf("%s cannot stand beside %s: the file names one target; to launch the server of a url, use start", s.Origin(ways[1]), ways[0])
	case s.has("start") && !s.has("url"):
		return fmt.Errorf("%s launches the server of a URL, and the target is not a URL", s.Origin("start"))
	}
	list := s.ownServer
	if s.clientFile != "" {
		list = s.clientServers
	}
	if err := list(); err != nil {
		return err
	}
	if err := cmp.Or(s.checkFit(), s.checkOneOrigin()); err != nil {
		return err
	}
	defer s.gatherSecrets()
	return s.equipServers()
}

func (s *Settings) ownServer() error {
	target := harness.Target{Command: s.command, URL: s.url}
	if (s.has("command") && !s.hasFlag("command")) || (s.has("start") && !s.hasFlag("start")) {
		target.Dir = filepath.Dir(s.File)
	}
	s.Servers = []app.Server{{Target: target}}
	if s.url != "" {
		return nil
	}
	err := checkCommand(s.command, cmp.Or(s.cwd, target.Dir))
	if err != nil && !s.hasFlag("command") {
		return fmt.Errorf("%s: %w", s.Origin("command"), err)
	}
	return err
}

func (s *Settings) clientServers() error {
	servers, err := clientfile.Read(s.clientFile, s.serverNames, clientfile.Given{
		Variable: s.lookUp, Secret: s.Secrets.Add, Env: s.env, Header: s.header,
		Notice: func(sentence string) { s.Notices = append(s.Notices, sentence) },
		Input:  func(path string) { s.envFiles = append(s.envFiles, path) },
	})
	if err != nil {
		return err
	}
	for _, server := range servers {
		if server.URL != "" {
			server.URL, err = parseURL(server.URL)
		} else if s.cwd == "" {
			_, err = parseFolder(server.Dir)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", server.Place, err)
		}
		s.Servers = append(s.Servers, app.Server{Alias: server.Name, Target: server.Target})
	}
	return nil
}

// checkFit refuses an option that no server would get, since the user counts on it.
func (s *Settings) checkFit() error {
	hasURL := slices.ContainsFunc(s.Servers, func(server app.Server) bool { return server.URL != "" })
	hasProcess := s.Start != "" || slices.ContainsFunc(s.Servers, func(server app.Server) bool { return server.URL == "" })
	for o := range options {
		switch {
		case !s.has(o.name), s.clientFile != "" && !s.hasFlag(o.name):
		case o.fits == urls && !hasURL:
			return fmt.Errorf("%s is for a URL, and the target is a command; a stdio server takes its settings by -e KEY=VALUE", s.Origin(o.name))
		case o.fits == processes && !hasProcess:
			return fmt.Errorf("%s is for a command or --start, and the target is a URL; an HTTP server takes headers by -H 'Name: value'", s.Origin(o.name))
		}
	}
	return nil
}

// checkOneOrigin refuses a credential that would go to several origins, since it was issued for one.
func (s *Settings) checkOneOrigin() error {
	var credential string
	switch {
	case slices.ContainsFunc(slices.Collect(maps.Keys(s.header)), func(name string) bool { return !secret.IsPlainHeader(name) }):
		credential = "header"
	case s.has("oauth-token-url"):
		credential = "oauth-token-url"
	case s.has("oauth-client-id"):
		credential = "oauth-client-id"
	case s.has("reject-token"):
		credential = "reject-token"
	case s.has("client-cert"):
		credential = "client-cert"
	default:
		return nil
	}
	var first *url.URL
	for _, server := range s.Servers {
		if server.URL == "" {
			continue
		}
		address, _ := url.Parse(server.URL) // it was checked
		if first = cmp.Or(first, address); !origin.Same(first, address) {
			return fmt.Errorf("%s would go to servers on several origins; pick the one that it is for with --server NAME", s.Origin(credential))
		}
	}
	return nil
}

func (s *Settings) equipServers() error {
	tls, err := s.tls.Config()
	if err != nil {
		return err
	}
	for i := range s.Servers {
		server := &s.Servers[i]
		server.Env, server.Dir = append(server.Env, s.env...), cmp.Or(s.cwd, server.Dir)
		if server.URL == "" {
			continue
		}
		header := http.Header{}
		maps.Copy(header, server.Header)
		maps.Copy(header, s.header)
		server.Header, server.TLS, server.AuthServers, server.RejectTokens = header, tls, s.authServers, s.rejectTokens
		if err := s.checkAuthorization(header.Get("Authorization")); err != nil {
			return err
		}
	}
	if s.OAuth.TokenURL != "" && s.OAuth.ClientSecret == "" && s.tls.Certificate == "" {
		return fmt.Errorf("%s needs the client's secret: set %s, or give --oauth-client-secret", s.Origin("oauth-token-url"), secretVariable)
	}
	return nil
}
