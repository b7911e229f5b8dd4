package scenario

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

const schemaFile = "../../schemas/scenario.schema.json"

var published = sync.OnceValue(func() *jsonschema.Schema { return jsonschema.NewCompiler().MustCompile(schemaFile) })

func samples() (contents [][]byte, err error) {
	files, err := filepath.Glob(examples + "/*.yaml")
	for _, file := range append(files, "testdata/passing.yaml") {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		contents = append(contents, content)
	}
	return contents, err
}

// mutations lists the value with one thing in it replaced, removed or added.
func mutations(value any) []any {
	all := []any{nil, true, false, json.Number("1.5"), json.Number("404"), "", "a b", []any{}, map[string]any{}}
	switch value := value.(type) {
	case map[string]any:
		changed := func(change func(map[string]any)) {
			copied := maps.Clone(value)
			change(copied)
			all = append(all, copied)
		}
		changed(func(m map[string]any) { m["unheardOf"] = true })
		for key, member := range value {
			changed(func(m map[string]any) { delete(m, key) })
			for _, mutated := range mutations(member) {
				changed(func(m map[string]any) { m[key] = mutated })
			}
		}
	case []any:
		for i, item := range value {
			for _, mutated := range mutations(item) {
				all = append(all, slices.Replace(slices.Clone(value), i, i+1, mutated))
			}
		}
	}
	return all
}

// beyondSchemas matches the loader's refusals that a JSON Schema cannot state.
var beyondSchemas = MatchRegexp(`undefined variable|expects nothing, so|the schema cannot be used|fits no revision|has to be Base64|nothing can be saved|leaves nothing out|unknown keyword|step with repeat`)

var _ = Describe("the published schema", func() {
	It("names the keys, revisions and transports that the loader takes", func() {
		content, err := os.ReadFile(schemaFile)
		Expect(err).NotTo(HaveOccurred())
		root, err := transcript.Parse(content)
		Expect(err).NotTo(HaveOccurred())
		definitions := root.Get("definitions")
		keysOf := func(path ...string) []string {
			properties, _ := definitions.Get(path...).Get("properties").Data().(map[string]any)
			return slices.Collect(maps.Keys(properties))
		}
		Expect(keysOf("scenario")).To(ConsistOf(scriptKeys))
		Expect(keysOf("scenario", "properties", "client")).To(ConsistOf(clientKeys))
		for _, k := range kinds {
			Expect(keysOf(string(k) + "Step")).To(ConsistOf(append([]string{string(k)}, stepKeys[k]...)))
			if reference := definitions.Get(string(k)+"Step", "properties", "expect", "$ref").Text(); k != togetherStep && k != base64Step {
				Expect(keysOf(strings.TrimPrefix(reference, "#/definitions/"))).To(ConsistOf(expectKeys[k]))
			}
		}
		Expect(definitions.Get("revision", "enum").String()).To(Equal(show(spec.Revisions())))
		Expect(definitions.Get("transport", "enum").String()).To(Equal(show(spec.Transports())))
	})

	It("agrees with the loader on the samples, and on each single change to them", func() {
		contents, err := samples()
		Expect(err).NotTo(HaveOccurred())
		verdicts := map[bool]int{}
		for _, content := range contents {
			documents, err := readDocuments("s.yaml", content)
			Expect(err).NotTo(HaveOccurred())
			for _, document := range documents {
				Expect(published().Validate(document.data)).To(Succeed())
				for _, mutated := range mutations(document.data) {
					encoded, err := json.Marshal(mutated)
					Expect(err).NotTo(HaveOccurred())
					_, refusal := parse("s.json", encoded)
					isValid := published().Validate(mutated) == nil
					if verdicts[isValid]++; !isValid {
						Expect(refusal).To(HaveOccurred(), "only the loader takes %s", encoded)
					} else if refusal != nil {
						Expect(refusal).To(MatchError(beyondSchemas), "only the schema takes %s", encoded)
					}
				}
			}
		}
		Expect(verdicts).To(HaveLen(2))
	})
})

// FuzzParse holds that any input gives either scenarios that the published schema accepts, or an error with a line.
func FuzzParse(f *testing.F) {
	contents, err := samples()
	if err != nil {
		f.Fatal(err)
	}
	for _, content := range append(contents, []byte(`[{"name":"\ud83d\ude00 n","steps":[{"await":"m"}]}]`), []byte("a: &a {<<: *a}")) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		g := NewWithT(t)
		scripts, err := parse("s.yaml", content)
		if err != nil {
			g.Expect(err.Error()).To(MatchRegexp(`^s\.yaml:[1-9]\d*: [^\n]+$`))
			return
		}
		g.Expect(scripts).NotTo(BeEmpty())
		for _, s := range scripts {
			g.Expect(s.check().ID).To(ContainSubstring("/"))
		}
		documents, _ := readDocuments("s.yaml", content) // parse has read them
		for _, document := range documents {
			g.Expect(published().Validate(document.data)).To(Succeed())
		}
	})
}
