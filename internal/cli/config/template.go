package config

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const templateHeading = `# Settings for "mcp-conform run". Each key is the flag of the same name, and flags win.
# Paths are relative to this file. ${NAME} takes a value from the environment: keep secrets there, under names such as API_TOKEN.
# To use a setting, remove the "# " before it.
`

// samples show the keys that have no default worth showing.
var samples = map[string]string{
	"command": "[node, server.js]", "url": "http://localhost:3000/mcp", "env": "\n  LOG_LEVEL: error", "cwd": ".",
	"start": "npm start", "servers": ".mcp.json", "server": "[notes]",
	"header": "\n  Authorization: Bearer ${MCP_TOKEN}", "ca-cert": "ca.pem", "client-cert": "client.pem", "client-key": "client.key",
	"oauth-token-url": "https://auth.example.com/token", "oauth-client-id": "ci", "oauth-client-secret": "${CLIENT_SECRET}",
	"auth-server": "[https://auth.example.com]", "reject-token": `["${EXPIRED_TOKEN:-expired}"]`,
	"oauth-client-metadata-url": "https://example.com/client.json", "oauth-redirect-url": "http://127.0.0.1:8765/callback",
	"oauth-scope": "[read]", "oauth-param": "\n  audience: notes",
	"revision": "all", "only": "[lifecycle, jsonrpc]", "skip": "[compat]", "call": "\n  search: {query: test}", "never-call": `["delete*"]`,
	"scenario": "[scenarios]", "schema": "schema.json", "require": "[lifecycle/unknown-version]", "contract": DefaultContract, "baseline": DefaultBaseline,
	"require-tools": "[search]", "setup": "\n  - {call: create_note, save: {id: result.structuredContent.id}}",
	"report": "\n  junit: mcp-conform.xml\n  html: mcp-conform.html", "trace": "trace.jsonl", "jobs": "4",
}

// Template returns a configuration file that has the flags and the target of the arguments, if any, and all else as comments.
func (f *Flags) Template(args []string, dash int) ([]byte, error) {
	s := f.settings()
	if err := s.takeArguments(args, dash); err != nil {
		return nil, err
	}
	if err := s.parse(); err != nil {
		return nil, err
	}
	if s.command != nil {
		if err := checkCommand(s.command, ""); err != nil {
			return nil, err
		}
	}
	var out strings.Builder
	out.WriteString(templateHeading)
	for _, group := range groups {
		fmt.Fprintf(&out, "\n## %s\n", strings.ToUpper(group.title))
		for _, o := range group.options {
			setting, err := o.templateSetting(s.given[o.name])
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&out, "\n## %s\n%s", o.sentence(), setting)
		}
	}
	return []byte(out.String()), nil
}

func (o *option) templateSetting(given []value) (string, error) {
	if given == nil {
		sample := cmp.Or(samples[o.name], o.byDefault, "false")
		return "# " + strings.NewReplacer(" \n", "\n# ", "\n", "\n# ").Replace(o.name+": "+sample) + "\n", nil
	}
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, v := range given {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v.text})
	}
	if !o.repeats() {
		node = node.Content[0]
	}
	line, err := yaml.Marshal(map[string]*yaml.Node{o.name: node})
	return string(line), err
}

// sentence is the option's help, for the file and its schema.
func (o *option) sentence() string {
	help := o.help()
	return strings.ToUpper(help[:1]) + help[1:] + "."
}
