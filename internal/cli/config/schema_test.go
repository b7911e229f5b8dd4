package config

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

const (
	schemaPath = "../../../schemas/config.schema.json"
	manualPath = "../../../docs/command-line.md"
)

type object = map[string]any

// schemaOf describes a key. Any value may be text, since that is how a variable is written.
func schemaOf(o *option) object {
	text := object{"type": "string"}
	if o.choices != nil {
		text["examples"] = o.choices
	}
	scalar := object{"type": []string{"string", "number", "boolean"}}
	forms := []object{text}
	switch o.shape {
	case single:
	case number:
		forms = append(forms, object{"type": "integer", "minimum": 0})
	case boolean:
		forms = []object{{"type": "boolean"}, {"type": "string", "pattern": `\$\{`}}
	case list:
		forms = append(forms, object{"type": "array", "items": text})
	case several:
		forms = append(forms, object{"type": "array", "items": scalar})
	case pairs:
		forms = append(forms, object{"type": "array", "items": text}, object{"type": "object", "additionalProperties": scalar})
	}
	if o.name == "call" {
		forms = append(forms, object{"type": "object", "additionalProperties": object{"type": []string{"object", "null"}}})
	}
	if o.name == "setup" {
		step := object{"type": "object", "additionalProperties": false, "properties": object{
			"call": text, "arguments": object{"type": "object"}, "request": object{"const": "tools/call"}, "params": object{"type": "object"},
			"save": object{"type": "object", "additionalProperties": text},
		}}
		return object{"description": o.sentence(), "anyOf": []object{{"type": "array", "items": step}, step}}
	}
	if len(forms) == 1 {
		text["description"] = o.sentence()
		return text
	}
	return object{"description": o.sentence(), "anyOf": forms}
}

func generatedSchema() []byte {
	GinkgoHelper()
	var out bytes.Buffer
	out.WriteString(`{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "title": "mcp-conform.yaml",
  "description": "Settings for mcp-conform run. Each key is the flag of the same name.",
  "type": ["object", "null"],
  "additionalProperties": false,
  "properties": {
`)
	var lines []string
	for o := range options {
		line, err := json.Marshal(schemaOf(o))
		Expect(err).NotTo(HaveOccurred())
		lines = append(lines, `    "`+o.name+`": `+string(line))
	}
	out.WriteString(strings.Join(lines, ",\n") + "\n  }\n}\n")
	return out.Bytes()
}

func validate(file []byte) error {
	GinkgoHelper()
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	Expect(err).NotTo(HaveOccurred())
	// An editor reads a date as text.
	file = regexp.MustCompile(`\d{4}-\d\d-\d\d`).ReplaceAll(file, []byte(`"$0"`))
	var value any
	Expect(yaml.Unmarshal(file, &value)).To(Succeed())
	return schema.Validate(value)
}

var _ = Describe("the table of options", Ordered, ContinueOnFailure, func() {
	It("is what the published schema says", func() {
		if os.Getenv("UPDATE") != "" {
			Expect(os.WriteFile(schemaPath, generatedSchema(), 0o666)).To(Succeed())
		}
		Expect(os.ReadFile(schemaPath)).To(MatchJSON(generatedSchema()), "write it again with: UPDATE=1 go test ./internal/cli/config")
	})

	It("is in the manual, flag by flag", func() {
		manual, err := os.ReadFile(manualPath)
		Expect(err).NotTo(HaveOccurred())
		for o := range options {
			if !o.positional {
				Expect(string(manual)).To(MatchRegexp("`--"+o.name+"[ `]"), o.name)
			}
		}
	})

	It("has a schema that takes the examples, and refuses what the program refuses", func() {
		for _, name := range []string{"stdio", "http"} {
			example, err := os.ReadFile("../../../examples/config/" + name + ".yaml")
			Expect(err).NotTo(HaveOccurred())
			Expect(validate(example)).To(Succeed())
		}
		Expect(validate([]byte("timeuot: 5s"))).NotTo(Succeed())
		Expect(validate([]byte("timeout: 5"))).NotTo(Succeed())
	})

	It("has a sample of each key in the template, which the program and the schema take", func() {
		template, err := (&Flags{}).Template(nil, -1)
		Expect(err).NotTo(HaveOccurred())
		Expect(validate(template)).To(Succeed())
		_, settings, _ := bytes.Cut(template, []byte("\n\n"))
		settings = regexp.MustCompile(`(?m)^# `).ReplaceAll(settings, nil)
		Expect(validate(settings)).To(Succeed())

		inProject(map[string]string{DefaultFile: string(settings)})
		GinkgoT().Setenv("MCP_TOKEN", "t")
		GinkgoT().Setenv("CLIENT_SECRET", "s")
		s := (&Flags{given: map[string][]value{}}).settings()
		Expect(s.takeFile(DefaultFile, true)).To(Succeed())
		Expect(s.parse()).To(Succeed())
		Expect(s.given).To(HaveLen(len(slices.Collect(options))))
	})
})
