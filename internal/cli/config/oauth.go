package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/mcp-conform/mcp-conform/internal/origin"
)

// checkOAuth finds the options of OAuth that do not go together, and takes the client's secret from the environment.
func (s *Settings) checkOAuth() error {
	o := &s.OAuth
	if o.Login && o.TokenURL != "" {
		return fmt.Errorf("%s and %s both get a token; keep one", s.Origin("login"), s.Origin("oauth-token-url"))
	}
	// With --login=false, the client that a file describes is left unused.
	for _, name := range []string{"oauth-client-id", "oauth-client-secret", "oauth-scope", "oauth-param"} {
		if s.has(name) && !s.has("login") && o.TokenURL == "" {
			return fmt.Errorf("%s needs --oauth-token-url as well, or --login", s.Origin(name))
		}
	}
	for _, name := range []string{"oauth-client-metadata-url", "oauth-redirect-url"} {
		if s.hasFlag(name) && !o.Login {
			return fmt.Errorf("%s needs --login as well", s.Origin(name))
		}
	}
	if o.ClientID == "" && o.ClientSecret != "" {
		return fmt.Errorf("%s needs --oauth-client-id as well", s.Origin("oauth-client-secret"))
	}
	if o.ClientID != "" {
		o.ClientSecret = cmp.Or(o.ClientSecret, os.Getenv(secretVariable))
	}
	return nil
}

// checkAuthorization holds the options against a server's Authorization header.
func (s *Settings) checkAuthorization(header string) error {
	_, token, _ := strings.Cut(header, " ")
	switch {
	case header == "":
	case s.OAuth.TokenURL != "":
		return fmt.Errorf("%s and an Authorization header both give credentials; keep one", s.Origin("oauth-token-url"))
	case s.OAuth.Login:
		return fmt.Errorf("%s and an Authorization header both give credentials; keep one", s.Origin("login"))
	case slices.Contains(s.rejectTokens, token):
		return fmt.Errorf("%s has the token of the Authorization header, which the server has to take", s.Origin("reject-token"))
	}
	return nil
}

func parseToken(value string) (string, error) {
	token := strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(value, " "), "Bearer "))
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", errors.New("a token has only visible ASCII characters, and no space")
	}
	return filled(token)
}

func parseClientDocument(value string) (string, error) {
	if address := origin.Parse(value); address == nil || address.Scheme != "https" || len(address.Path) < 2 {
		return "", errors.New("it has to be an https:// URL with a path, such as https://example.com/client.json")
	}
	return value, nil
}
