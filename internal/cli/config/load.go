package config

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/app"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// DefaultContract is the file that --update-contract suggests.
const DefaultContract = "mcp-contract.json"

// DefaultBaseline is the file that --update-baseline suggests.
const DefaultBaseline = "mcp-conform-baseline.yaml"

var selectorOptions = []string{"only", "skip", "fail-on", "require"}

// Load combines the flags, the arguments and the configuration file. dash is how many arguments came before --, or -1.
func (f *Flags) Load(args []string, dash int) (*Settings, error) {
	s := f.settings()
	if err := s.takeArguments(args, dash); err != nil {
		return nil, err
	}
	if err := s.takeFile(f.file()); err != nil {
		return nil, err
	}
	for _, step := range []func() error{s.parse, s.checkCompanions, s.findServers} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// For returns the settings of the flags alone, for a target that the user did not name.
func (f *Flags) For(target harness.Target) (*Settings, error) {
	s := f.settings()
	s.Servers = []app.Server{{Target: target}}
	return s, s.parse()
}

func (f *Flags) settings() *Settings {
	s := &Settings{Format: reports.Text, ScenariosMayCall: true, header: http.Header{}, given: maps.Clone(f.given)}
	s.OAuth.Params = url.Values{}
	return s
}

func (s *Settings) parse() error {
	for o := range options {
		for _, v := range s.given[o.name] {
			err := o.set(s, v.text)
			switch {
			case err == nil:
			case v.isFlag() && o.positional:
				return err
			case v.isFlag() && o.short != "":
				return fmt.Errorf("-%s: %w", o.short, err)
			default:
				return fmt.Errorf("%s: %w", v.origin(o.name), err)
			}
		}
	}
	return nil
}

// checkCompanions finds options that mean nothing without another.
func (s *Settings) checkCompanions() error {
	for _, pair := range [][2]string{
		{"server", "servers"}, {"client-key", "client-cert"}, {"oauth-token-url", "oauth-client-id"},
	} {
		if s.has(pair[0]) && !s.has(pair[1]) {
			return fmt.Errorf("%s needs --%s as well", s.Origin(pair[0]), pair[1])
		}
	}
	if s.UpdateBaseline && s.Baseline == "" {
		return fmt.Errorf("%s needs the file to write, as in --baseline %s", s.Origin("update-baseline"), DefaultBaseline)
	}
	if s.UpdateContract && s.Contract == "" {
		return fmt.Errorf("%s needs the file to write, as in --contract %s", s.Origin("update-contract"), DefaultContract)
	}
	return s.checkOAuth()
}

// CheckSelectors refuses a selector that matches none of the ids, and a demand for what the filters leave out.
func (s *Settings) CheckSelectors(ids []string) error {
	for _, name := range selectorOptions {
		for _, v := range s.given[name] {
			if len(spec.Selectors{v.text}.Unmatched(ids)) == 0 {
				continue
			}
			what := "matches no requirement"
			if name == "fail-on" {
				if _, err := spec.ParseLevel(v.text); err == nil {
					continue
				}
				what = "is not must, should or advice, and " + what
			}
			return fmt.Errorf("%s: %q %s; mcp-conform list shows the ids and areas", v.origin(name), v.text, what)
		}
	}
	options := &s.Options
	selected := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return (len(options.Only) > 0 && !options.Only.Match(id)) || options.Skip.Match(id)
	})
	if len(selected) == 0 {
		return errors.New("--only and --skip together leave nothing to judge")
	}
	leftOut := options.Gate.Require.Unmatched(selected)
	if len(leftOut) > 0 && (s.hasFlag("require") || (!s.hasFlag("only") && !s.hasFlag("skip"))) {
		return fmt.Errorf("%s: %q is left out by --only or --skip, so it could never be met", s.Origin("require"), leftOut[0])
	}
	// A filter on the command line wins over what the file requires.
	options.Gate.Require = slices.DeleteFunc(options.Gate.Require, func(selector string) bool { return slices.Contains(leftOut, selector) })
	return nil
}
