package skills

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

func TestFrontmatterDifference(t *testing.T) {
	for _, test := range []struct{ yaml, json, differsAt string }{
		{"a: 1.0", `{"a":1}`, ""},
		{"a: 1.0", `{"a":"1.0"}`, ""},
		{"a: yes\nb: yes\nc: True", `{"a":true,"b":"yes","c":true}`, ""},
		{"a: 010\nb: 1_000\nc: 1:30", `{"a":8,"b":1000,"c":90}`, ""},
		{"a: 2026-01-02", `{"a":"2026-01-02T00:00:00.000Z"}`, ""},
		{"a:\nb: ~", `{"a":null,"b":null}`, ""},
		{"a: >\n  one\n  two", `{"a":"one two"}`, ""},
		{"a: |\r\n  one\r\n  two\r", `{"a":"one\ntwo\n"}`, ""},
		{"a: &x {b: [1]}\nc: *x\nd: {<<: *x, e: 2}", `{"a":{"b":[1]},"c":{"b":[1]},"d":{"b":[1],"e":2}}`, ""},
		{`a: "\ud83d\ude00"`, `{"a":"😀"}`, ""},
		{"on: push", `{"true":"push"}`, ""},
		{"a: &x [*x]", `{"a":[[[]]]}`, "a[0][0]"},
		{`a: "1.0"`, `{"a":1}`, "a"},
		{"a: 1.5", `{"a":1}`, "a"},
		{"a: yes", `{"a":false}`, "a"},
		{"a: yes", `{"a":{}}`, "a"},
		{"a: 2026-01-02", `{"a":"2026-03-02"}`, "a"},
		{"a: one two", `{"a":["one","two"]}`, "a"},
		{"a: {b: one}", `{"a":{"b":"two"}}`, "a.b"},
		{"a: one\nb: two", `{"a":"one"}`, "b"},
		{"a: one", `{"a":"one","b":"two"}`, "b"},
	} {
		t.Run(test.yaml+" as "+test.json, func(t *testing.T) {
			g := NewWithT(t)
			fields, err := parseFrontmatter([]byte("---\n" + test.yaml + "\n---\n# Body\n---\n"))
			g.Expect(err).NotTo(HaveOccurred())
			value, err := transcript.Parse([]byte(test.json))
			g.Expect(err).NotTo(HaveOccurred())
			at, differs := difference(fields, value)
			g.Expect(differs).To(Equal(test.differsAt != ""))
			g.Expect(at.Path()).To(Equal(test.differsAt))
		})
	}
}

func TestFrontmatterRefused(t *testing.T) {
	for file, problem := range map[string]string{
		"# Title\n---\na: b\n---\n":   "does not begin with frontmatter",
		"---\na: b\n":                 "does not begin with frontmatter",
		"---\n---\n":                  "not a mapping",
		"---\na: b\nc: use: d\n---\n": "not valid YAML (line 3",
	} {
		_, err := parseFrontmatter([]byte(file))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(problem)), file)
	}
}
