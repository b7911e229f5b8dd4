package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// The errors in this file never quote a value that may hold a secret.

const (
	allRevisions   = "all"
	secretVariable = "MCP_CONFORM_OAUTH_CLIENT_SECRET"
)

var toolScopes = []harness.ToolScope{harness.NoTools, harness.ReadOnlyTools, harness.AllTools}

func verbatim(value string) (string, error) { return value, nil }

func filled(value string) (string, error) {
	if strings.TrimSpace(value) == "" {
		return "", errors.New("the value is empty")
	}
	return value, nil
}

func parseBool(value string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", value)
}

func atLeast(least int) func(string) (int, error) {
	return func(value string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || n < least {
			return 0, fmt.Errorf("%q is not a whole number of %d or more", value, least)
		}
		return n, nil
	}
}

func parseSample(value string) (int, error) {
	n, err := atLeast(0)(value)
	return cmp.Or(n, -1), err // to the harness, zero stands for the default
}

func parseDuration(value string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(value, " ", ""))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not a time above zero with its unit, such as 500ms, 10s or 2m", value)
	}
	return d, nil
}

func parseSize(value string) (int, error) {
	size, err := humanize.ParseBytes(strings.TrimSpace(value))
	if err != nil || size == 0 || size >= math.MaxInt32 {
		return 0, fmt.Errorf("%q is not a size between 1 byte and 2GiB, such as 64MiB", value)
	}
	return int(size), nil
}

func parseURL(value string) (string, error) {
	value = strings.TrimSpace(value)
	parsed, err := url.Parse(value)
	switch {
	case value != "" && !strings.Contains(value, "://"):
		return "", fmt.Errorf("the URL has no scheme: did you mean %s?", secret.MaskWord(withScheme(value)))
	case err != nil && strings.Contains(value, "@"):
		// Not shown, since there is no telling where its password ends.
		return "", errors.New("the URL is not valid: in a user or password, write # as %23, / as %2F, ? as %3F and % as %25")
	case err != nil || parsed.Hostname() == "":
		return "", fmt.Errorf("%q is not a valid URL", secret.MaskWord(value))
	case parsed.Scheme != "http" && parsed.Scheme != "https":
		return "", fmt.Errorf("the URL must start with http:// or https://, not %s://", parsed.Scheme)
	}
	return value, nil
}

// withScheme guesses the scheme: servers on a port of their own seldom have a certificate.
func withScheme(address string) string {
	if host, _, _ := strings.Cut(address, "/"); host == "localhost" || strings.Contains(host, ":") {
		return "http://" + address
	}
	return "https://" + address
}

func parseFolder(dir string) (string, error) {
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return "", fmt.Errorf("the server cannot run in %q: %w", dir, userfile.Cause(err))
	case !info.IsDir():
		return "", fmt.Errorf("the server cannot run in %q: it is not a folder", dir)
	}
	return dir, nil
}

func parseVariable(value string) (string, error) {
	if name, _, found := strings.Cut(value, "="); !found || name == "" || strings.ContainsAny(name, " \t") {
		return "", errors.New("write it as KEY=VALUE; the server inherits all other variables")
	}
	return value, nil
}

func addHeader(s *Settings, line string) error {
	name, value, found := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	switch {
	case !found || !httpguts.ValidHeaderFieldName(name):
		return errors.New("write it as 'Name: value', such as -H 'Authorization: Bearer TOKEN'")
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the value of %s holds a line break or another control character", name)
	}
	s.header.Add(name, value)
	return nil
}

func addOAuthParam(s *Settings, pair string) error {
	key, value, found := strings.Cut(pair, "=")
	if !found || key == "" {
		return errors.New("write it as KEY=VALUE")
	}
	s.OAuth.Params.Add(key, value)
	return nil
}

func addRevision(s *Settings, value string) error {
	if strings.EqualFold(value, allRevisions) {
		s.Options.AllRevisions = true
		return nil
	}
	revision, err := spec.ParseRevision(value)
	if err != nil {
		return fmt.Errorf("%w, or %s", err, allRevisions)
	}
	s.Options.Revisions = append(s.Options.Revisions, revision)
	return nil
}

func addFailOn(s *Settings, value string) error {
	gate := &s.Options.Gate
	if level, err := spec.ParseLevel(value); err != nil {
		gate.Also = append(gate.Also, value)
	} else if cmp.Or(gate.Level, spec.Must).AtLeast(level) {
		gate.Level = level
	}
	return nil
}

func parseToolScope(value string) (harness.ToolScope, error) {
	scope := harness.ToolScope(strings.ToLower(strings.TrimSpace(value)))
	if !slices.Contains(toolScopes, scope) {
		return "", fmt.Errorf("unknown value %q: use %s", value, text.List(toolScopes, "or"))
	}
	return scope, nil
}

func parseReport(value string) (ReportFile, error) {
	name, file, _ := strings.Cut(value, "=")
	switch file {
	case "":
		return ReportFile{}, fmt.Errorf("%q is not FORMAT=PATH, such as junit=report.xml", value)
	case "-":
		return ReportFile{}, errors.New("to write to standard output, use --format")
	}
	format, err := reports.ParseFormat(name)
	return ReportFile{format, file}, err
}
