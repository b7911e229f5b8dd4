package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/reports"
)

// callOptions say which tools are called, and how.
var callOptions = []string{"call-tools", "setup", "call", "max-calls", "require-tools"}

// readCalls reads a mapping of tools to their arguments.
func (s *Settings) readCalls(o *option, node userfile.Node) ([]value, error) {
	fields, err := node.Fields(o.name)
	if err != nil {
		return nil, err
	}
	var values []value
	for _, field := range fields {
		call := value{field.Key.Value, field.Key.Place()}
		if !field.Value.IsNull() {
			arguments, err := s.readArguments(field.Value)
			if err != nil {
				return nil, err
			}
			call.text += "=" + string(arguments)
		}
		values = append(values, call)
	}
	return values, nil
}

func (s *Settings) readArguments(node userfile.Node) ([]byte, error) {
	if err := s.expandAll(node); err != nil {
		return nil, err
	}
	var arguments map[string]any
	if node.Decode(&arguments) == nil {
		if encoded, err := text.JSON(arguments); err == nil {
			return encoded, nil
		}
	}
	return nil, node.Errorf("a tool's arguments must be a mapping that JSON can hold")
}

// expandAll expands the variables in a tree, and keeps dates as the text that they are in JSON.
func (s *Settings) expandAll(node userfile.Node) (err error) {
	if tag := node.ShortTag(); node.Kind == yaml.ScalarNode && (tag == "!!str" || tag == "!!timestamp") {
		node.Tag = "!!str"
		node.Value, err = s.expand(node, node.Value)
	}
	for i := 0; i < len(node.Content) && err == nil; i++ {
		err = s.expandAll(userfile.Node{Node: node.Content[i], Path: node.Path})
	}
	return err
}

func parseCall(value string) (harness.NamedCall, error) {
	name, arguments, hasArguments := strings.Cut(value, "=")
	call := harness.NamedCall{Name: strings.TrimSpace(name)}
	if call.Name == "" {
		return call, errors.New(`write it as NAME or 'NAME={"argument": 1}'`)
	}
	if !hasArguments {
		return call, nil
	}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &members) != nil || members == nil {
		return call, fmt.Errorf(`the arguments of %q are not a JSON object; mind the shell's quotes, as in '%s={"argument": 1}'`, call.Name, call.Name)
	}
	call.Arguments = json.RawMessage(arguments)
	return call, nil
}

// parseSetup reads a call as JSON: in the short form of [reports.Call], or as the step of a scenario.
func parseSetup(value string) (reports.Call, error) {
	var step struct {
		reports.Call
		Request string `json:"request"`
		Params  struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"params"`
	}
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&step)
	if step.Request == "tools/call" && step.Name == "" {
		step.Name, step.Arguments = step.Params.Name, step.Params.Arguments
	}
	if err != nil || step.Name == "" || (len(step.Arguments) > 0 && step.Arguments[0] != '{') {
		return step.Call, errors.New(`write each call as {"call": "NAME", "arguments": {…}, "save": {"id": "result.structuredContent.id"}}, with no other keys`)
	}
	for _, name := range slices.Sorted(maps.Keys(step.Save)) {
		if path := step.Save[name]; !strings.HasPrefix(path, "result.") && !strings.HasPrefix(path, "result[") {
			return step.Call, fmt.Errorf("the path of %q must start at result, as result.structuredContent.id does", name)
		}
	}
	return step.Call, nil
}

func (s *Settings) readSetup(_ *option, node userfile.Node) ([]value, error) {
	encoded, err := s.readArguments(node)
	return []value{{string(encoded), node.Place()}}, err
}

// noteSaved keeps the names that setup calls save from being read as environment variables.
func (s *Settings) noteSaved(setup userfile.Node) {
	s.saved = map[string]bool{}
	note := func(save map[string]string) {
		for name := range save {
			s.saved[name] = true
		}
	}
	for _, flag := range s.given["setup"] {
		call, _ := parseSetup(flag.text) // setting the option reports what is wrong
		note(call.Save)
	}
	if setup.IsNull() {
		return
	}
	for _, item := range setup.Items() {
		var step struct{ Save map[string]string }
		if item.Kind == yaml.MappingNode && item.Decode(&step) == nil {
			note(step.Save)
		}
	}
}

// maxRerunCalls bounds the bytes that the calls of a rerun line take. A longer one explores again, which makes the same calls.
const maxRerunCalls = 1500

// callWords returns the flags that make just these calls, or nil.
func (s *Settings) callWords(calls []reports.Call) (words []string) {
	if len(calls) == 0 {
		return nil
	}
	if s.File != "" {
		words = []string{"--call-tools", "none"} // or the file's calls would be made too
	}
	for _, call := range calls[:len(calls)-1] {
		encoded, _ := text.JSON(call) // its arguments were sent as JSON
		words = append(words, "--setup", s.Secrets.Mask(string(encoded)))
	}
	last := calls[len(calls)-1]
	if words = append(words, "--call", s.Secrets.Mask(last.Name+"="+string(last.Arguments))); len(strings.Join(words, " ")) > maxRerunCalls || strings.Contains(last.Name, "=") {
		return nil
	}
	if slices.ContainsFunc(words, func(word string) bool { return text.Printable(word) != word }) {
		return nil
	}
	return words
}
