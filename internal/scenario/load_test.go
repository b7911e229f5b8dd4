package scenario

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/variables"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

const plain = `name: A missing note is reported!
revisions: [2025-06-18]
steps:
  - request: tools/call
    params: {name: read_note, arguments: {id: nope}}
    expect:
      result: {isError: true}
`

// withSteps is a scenario whose first step is on line 3.
func withSteps(steps ...string) string {
	return "name: a rule\nsteps:\n  - " + strings.Join(steps, "\n  - ") + "\n"
}

func idsOf(checks []*harness.Check) (ids []string) {
	for _, check := range checks {
		ids = append(ids, check.ID)
	}
	return ids
}

func aliasBomb() string {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return bomb
}

var _ = Describe("loading", func() {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	DescribeTable("gives the same scenario however the file was saved",
		func(content string) {
			checks, err := Load(builtIn, filepath.Join(saved("s.yaml", content), "s.yaml"))
			Expect(err).NotTo(HaveOccurred())
			Expect(checks).To(HaveExactElements(And(
				HaveField("ID", "scenario/a-missing-note-is-reported"), HaveField("Level", spec.Must),
				HaveField("Rule", "A missing note is reported!"), HaveField("Revisions", spec.Only(spec.V20250618)),
				HaveField("Sends", "request tools/call."))))
		},
		Entry("plainly", plain),
		Entry("with CRLF and a byte-order mark", "\ufeff"+strings.ReplaceAll(plain, "\n", "\r\n")),
		Entry("as UTF-16", utf16),
		Entry("with trailing blanks", strings.ReplaceAll(plain, "\n", " \t\n")),
		Entry("between empty documents", "---\n# nothing\n---\n"+plain+"---\n"),
		Entry("with one revision in place of a list", strings.Replace(plain, "[2025-06-18]", "2025-06-18", 1)),
		Entry("as a list in JSON, indented with tabs", "[\n\t{\"name\":\t\"A missing note is reported!\",\n\t\"revisions\": [\"2025-06-18\"],"+
			`"steps":[{"request":"tools\/call","expect":{"result":{}}}]}]`),
	)

	DescribeTable("sends a value as it was written",
		func(content, sent string) {
			scripts, err := parse("s.yaml", []byte(content))
			Expect(err).NotTo(HaveOccurred())
			Expect(text.JSON(variables.Values{}.Fill(scripts[0].groups[0][0].params))).To(BeEquivalentTo(sent))
		},
		func(content, _ string) string { return content },
		Entry(nil, withSteps("{request: m, expect: {result: {}}, params: {day: 2025-06-18, at: 2025-06-18T10:00:00Z}}"), `{"at":"2025-06-18T10:00:00Z","day":"2025-06-18"}`),
		Entry(nil, withSteps("{request: m, expect: {result: {}}, params: {a: 9007199254740993, b: 123456789012345678901234567890, c: 1.10, d: 1e999}}"),
			`{"a":9007199254740993,"b":123456789012345678901234567890,"c":1.10,"d":1e999}`),
		Entry(nil, withSteps("{request: m, expect: {result: {}}, params: {a: no, b: on, c: True, d: ~, e: '7', 1: 12:30}}"), `{"1":"12:30","a":"no","b":"on","c":true,"d":null,"e":"7"}`),
		Entry(nil, withSteps("{request: m, expect: {result: {}}, params: {a: &x {k: 1, l: 2}, b: *x, c: {l: 3, <<: *x}}}"), `{"a":{"k":1,"l":2},"b":{"k":1,"l":2},"c":{"k":1,"l":3}}`),
		Entry(nil, withSteps(`{request: m, expect: {result: {}}, params: {a: "$${HOME} $5"}}`), `{"a":"${HOME} $5"}`),
		Entry(nil, `{"name":"n","steps":[{"request":"m","expect":{"result":{}},"params":{"a":"\ud83d\ude00","b":"\\ud83d\\/\/"}}]}`, `{"a":"😀","b":"\\ud83d\\//"}`),
	)

	DescribeTable("names the line and the cause",
		func(content, message string) {
			_, err := Load(builtIn, saved("s.yaml", content))
			Expect(err).To(MatchError(ContainSubstring("s.yaml:" + message)))
		},
		func(_, message string) string { return message },
		Entry(nil, "", "1: the file has no scenario"),
		Entry(nil, "just words", "1: this has to be a mapping"),
		Entry(nil, "name: n\n", "1: the scenario has no steps"),
		Entry(nil, "name: n\nsteps: []", "2: steps has to be a list with something in it"),
		Entry(nil, plain+"revision: 2025-06-18", `8: unknown key "revision" in a scenario: did you mean "revisions"?`),
		Entry(nil, plain+"level: high", "8: level has to be must, should"),
		Entry(nil, plain+"handshake: no", `8: handshake has to be true or false, but is "no"`),
		Entry(nil, plain+"transports: [stdio, ws]", `8: each of transports has to be stdio, http or sse, but is "ws"`),
		Entry(nil, plain+"id: Mine", "8: id has to be an area and a name"),
		Entry(nil, plain+"id: jsonrpc/unknown-method-code", "8: duplicate id: jsonrpc/unknown-method-code already belongs to a built-in"),
		Entry(nil, plain+"---\n"+plain, "9: duplicate id: scenario/a-missing-note-is-reported already belongs to the scenario at"),
		Entry(nil, plain+plain, `8: the key "name" is given twice`),
		Entry(nil, strings.Replace(plain, "A missing note is reported!", "'?'", 1), "1: the name has no letter"),
		Entry(nil, strings.Replace(plain, "    expect", "\texpect", 1), "6: the line is indented with a tab"),
		Entry(nil, strings.Replace(plain, "nope", "caf\xe9", 1), "5: the text is not UTF-8"),
		Entry(nil, strings.Replace(plain, "nope", "007", 1), "5: 007 is ambiguous"),
		Entry(nil, strings.Replace(plain, "nope", ".inf", 1), "5: .inf is ambiguous"),
		Entry(nil, strings.Replace(plain, "nope", "!env X", 1), "5: the tag !env is not supported"),
		Entry(nil, strings.Replace(plain, "nope", "*missing", 1), "5: not valid YAML: unknown anchor"),
		Entry(nil, strings.Replace(plain, "nope", "&a [*a]", 1), "5: the alias *a refers to itself"),
		Entry(nil, strings.Replace(plain, "nope", "${id}", 1), "5: inside { } or [ ], YAML needs quotes"),
		Entry(nil, strings.Replace(plain, "nope", `"${id}"`, 1), "5: undefined variable ${id}"),
		Entry(nil, strings.Replace(plain, "nope", strings.Repeat("[", 300)+strings.Repeat("]", 300), 1), "5: values are nested more than"),
		Entry(nil, strings.Replace(plain, "revisions: ", "revisions:\u00a0", 1), "2: the line has a no-break space"),
		Entry(nil, "```yaml\n"+plain+"```", "1: the line is a code fence"),
		Entry(nil, "{\n// mine\n\"name\": \"n\"}", "2: a comment starts with #"),
		Entry(nil, aliasBomb(), "6: the alias *a4 refers to itself, or the file's aliases expand"),
		Entry(nil, withSteps("request: ping"), "1: the scenario expects nothing"),
		Entry(nil, withSteps("{request: ping, expect: {}}"), "3: this expects nothing"),
		Entry(nil, withSteps("{request: ping, expect: {oneOf: [{result: {}}, {}]}}"), "3: this expects nothing"),
		Entry(nil, withSteps("{request: ping, expect: }"), "3: expect has to be a mapping of keys and values, but is empty"),
		Entry(nil, withSteps("{reqest: ping}"), `3: unknown key "reqest"`),
		Entry(nil, withSteps("request: ping", "expect: {result: {}}"), "4: the step does nothing"),
		Entry(nil, withSteps("{request: ping, notify: x}"), `3: unknown key "notify" in a step with request`),
		Entry(nil, withSteps("{request: ping, expect: {isError: true}}"), `3: unknown key "isError" in the expect`),
		Entry(nil, withSteps("{request: ping, expect: {error: '-32602'}}"), "3: error has to be an error code"),
		Entry(nil, withSteps("{request: ping, expect: {status: 4000}}"), "3: status has to be an HTTP status"),
		Entry(nil, withSteps("{request: ping, expect: {noAnswer: false}}"), "3: noAnswer has to be true, or left out"),
		Entry(nil, withSteps("{request: ping, expect: {result: {}, error: {}}}"), "3: result and error cannot both hold"),
		Entry(nil, withSteps("{request: ping, expect: {schema: {type: text}}}"), "3: the schema cannot be used"),
		Entry(nil, withSteps("{request: ping, expect: {schema: {$ref: other.json}}}"), "3: the schema cannot be used"),
		Entry(nil, withSteps("{request: ping, expect: {schema: {items: {requierd: [a]}}}}"), `3: the schema has the unknown keyword "requierd"`),
		Entry(nil, withSteps("{request: initialize, omit: params.capabilites}"), "3: omit leaves nothing out"),
		Entry(nil, withSteps("{request: m, params: {a: {b: 1}}, omit: params.a.c}"), "3: omit leaves nothing out"),
		Entry(nil, withSteps("{request: ping, repeat: 3}"), "3: a step with repeat needs an expect"),
		Entry(nil, withSteps("{request: ping, repeat: true, expect: {result: {}}}"), "3: repeat has to be the most tries to make, from 1 to 1000"),
		Entry(nil, withSteps("{request: ping, repeat: 1001, expect: {result: {}}}"), "3: repeat has to be the most tries"),
		Entry(nil, withSteps("{request: ping, every: 1s, expect: {result: {}}}"), "3: every is the pause between the tries of a step: add repeat"),
		Entry(nil, withSteps("{request: ping, repeat: 3, id: a, expect: {result: {}}}"), "3: a step with repeat cannot have an id"),
		Entry(nil, withSteps("{request: ping, repeat: 3, expect: {result: {}}}", "{answer: ping, result: {}}"), "3: a step with repeat stands alone"),
		Entry(nil, plain+"needs: tool", `8: unknown capability "tool": did you mean "tools"?`),
		Entry(nil, withSteps("{request: ping, within: 5}"), "3: within has to be a time"),
		Entry(nil, withSteps("{request: ping, save: {a: tools.0}}"), "3: a has to be a path from result or error"),
		Entry(nil, withSteps("{request: ping, save: {a: result}, expect: {noAnswer: true}}"), "3: nothing can be saved"),
		Entry(nil, withSteps(`{request: ping, save: {a: result.a}, expect: {result: {b: "${a}"}}}`), "3: undefined variable ${a}"),
		Entry(nil, withSteps(`together: [{request: ping, save: {a: result}}, {request: ping, id: "${a}"}]`), "3: undefined variable ${a}"),
		Entry(nil, withSteps("together: [{close: true}]"), "3: together takes only"),
		Entry(nil, withSteps("{raw: {id: 1}}"), "3: raw has to be text"),
		Entry(nil, withSteps("{rawBase64: '!'}"), "3: rawBase64 has to be Base64"),
		Entry(nil, withSteps("answer: roots/list"), "3: an answer needs either a result or an error"),
		Entry(nil, withSteps(`{request: ping, headers: {"A B": c}}`), `3: "A B" cannot name an HTTP header`),
		Entry(nil, withSteps("{request: ping, expect: {status: 200}}")+"transports: stdio", "1: the scenario fits no revision and transport. It expects an HTTP status."),
	)

	It("reads a directory and those below it, each file once, and leaves out what is hidden", func() {
		named := func(name string) string { return strings.Replace(plain, "A missing note is reported!", name, 1) }
		dir := saved("b.YML", named("Zwo\u0308lf Äpfel 👨‍🔧"), "a/c.json", named("c"), "README.md", "?", "._b.yaml", "\x00", ".git/x.yaml", "?")
		checks, err := Load(builtIn, dir, filepath.Join(dir, "b.YML"))
		Expect(err).NotTo(HaveOccurred())
		Expect(idsOf(checks)).To(Equal([]string{"scenario/c", "scenario/zwölf-äpfel"}))
	})

	It("refuses a directory without scenarios, and a path to nothing", func() {
		dir := saved("README.md", "?")
		Expect(Load(builtIn, dir)).Error().To(MatchError(ContainSubstring(dir + ": the directory has no scenario")))
		Expect(Load(builtIn, filepath.Join(dir, "gone.yaml"))).Error().To(MatchError(ContainSubstring("gone.yaml: ")))
	})
})
