package reports_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

var _ = Describe("Reading a report", Label("formats"), func() {
	It("loses nothing of a stored version-1 report", func() {
		stored, err := os.ReadFile(storedFile)
		Expect(err).NotTo(HaveOccurred())
		Expect(rendered(storedReport(), reports.JSON)).To(MatchJSON(stored))
	})

	It("takes a byte-order mark, UTF-16 and CRLF", func() {
		clean := strings.ReplaceAll(rendered(storedReport(), reports.JSON), "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		Expect(err).NotTo(HaveOccurred())
		Expect(reports.Read(strings.NewReader(wide))).To(Equal(storedReport()))
		Expect(reports.Read(strings.NewReader("\ufeff" + clean))).To(Equal(storedReport()))
	})

	DescribeTable("refuses", func(input, message string) {
		Expect(reports.Read(strings.NewReader(input))).Error().To(MatchError(ContainSubstring(message)))
	},
		Entry("nothing", " \n", "empty"),
		Entry("a text report", "\nFAIL  a/b", "not JSON (line 2"),
		Entry("a cut file", `{"formatVersion":1,"runs":[`, "not JSON"),
		Entry("two reports in one file", `{"formatVersion":1} {}`, "not JSON"),
		Entry("another object", `{"version":"2.1.0","runs":[]}`, "no formatVersion"),
		Entry("an array", `[1]`, "no formatVersion"),
		Entry("a newer format", `{"runs":7,"formatVersion":2}`, "format version 2"),
		Entry("a wrong type", `{"formatVersion":1,"runs":7}`, "runs cannot be a JSON number"),
		Entry("a version as text", `{"formatVersion":"1"}`, "formatVersion cannot be a JSON string"),
		Entry("a respelt revision", `{"formatVersion":1,"verdict":"pass","runs":[{"revision":"25/11/2025"}]}`, `"25/11/2025" is not a date`),
		Entry("no runs", `{"formatVersion":1,"verdict":"pass"}`, "no runs"),
		Entry("an unknown verdict", `{"formatVersion":1,"verdict":"ok","runs":[]}`, `unknown verdict "ok"`),
		Entry("an unknown status", `{"formatVersion":1,"verdict":"pass","runs":[{"revision":"2025-11-25","results":[{"id":"a/b","status":"FAIL"}]}]}`, `unknown status "FAIL"`),
	)

	It("knows the formats by name", func() {
		Expect(reports.ParseFormat(" SARIF")).To(Equal(reports.SARIF))
		Expect(reports.ParseFormat("xml")).Error().To(MatchError(ContainSubstring("use text, json, junit")))
	})
})

var _ = Describe("The report's schema", Label("formats"), func() {
	var schema *jsonschema.Schema
	BeforeEach(func() {
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		schema = compiler.MustCompile("../schemas/report.schema.json")
	})
	validate := func(report *reports.Report) error {
		var document any
		Expect(json.Unmarshal([]byte(rendered(report, reports.JSON)), &document)).To(Succeed())
		return schema.Validate(document)
	}

	It("holds for real reports", func() {
		faulty := testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP, "accept-any-method"), harness.Options{})
		Expect(faulty.Verdict).To(Equal(reports.VerdictFail))
		Expect(validate(faulty)).To(Succeed())

		absent := testkit.Judge(suites.All(), harness.Target{URL: testkit.Serve(http.NotFoundHandler())}, harness.Options{})
		Expect(absent.Verdict).To(Equal(reports.VerdictError))
		Expect(validate(absent)).To(Succeed())
		Expect(validate(storedReport())).To(Succeed())
	})

	It("rejects a report with an unknown status", func() {
		report := storedReport()
		report.Runs[0].Results[0].Status = "fine"
		Expect(validate(report)).NotTo(Succeed())
	})

	It("has the properties, types and values of the Go types", func() {
		expectSameShape(schema, reflect.TypeFor[reports.Report](), "Report", declaredValues("report.go", "../spec/requirement.go", "../spec/revision.go"))
	})
})

func expectSameShape(schema *jsonschema.Schema, t reflect.Type, path string, values map[string][]string) {
	if schema.Ref != nil {
		schema = schema.Ref
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case schema.Const != nil:
		Expect(*schema.Const).To(Equal(json.Number("1")), path)
		Expect(reports.FormatVersion).To(Equal(1))
	case path == "Report.runs.results.subjects.status":
		Expect(values["Status"]).To(ContainElements(schema.Enum.Values...))
	case schema.Enum != nil:
		Expect(schema.Enum.Values).To(ConsistOf(values[t.Name()]), path)
	case t.Kind() == reflect.Slice:
		expectSameShape(schema.Items2020, t.Elem(), path, values)
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]():
		fields, required := map[string]reflect.Type{}, []string{}
		for field := range t.Fields() {
			if !field.IsExported() || field.Tag.Get("json") == "-" {
				continue
			}
			name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
			if fields[name] = field.Type; option == "" {
				required = append(required, name)
			}
		}
		Expect(slices.Sorted(maps.Keys(schema.Properties))).To(Equal(slices.Sorted(maps.Keys(fields))), path)
		Expect(schema.Required).To(ConsistOf(required), path)
		for name, field := range fields {
			expectSameShape(schema.Properties[name], field, path+"."+name, values)
		}
	default:
		names := map[reflect.Kind]string{reflect.String: "string", reflect.Struct: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer"}
		Expect(schema.Types.ToStrings()).To(ConsistOf(names[t.Kind()]), path)
	}
}

// declaredValues lists the string constants of each named type.
func declaredValues(files ...string) map[string][]string {
	values := map[string][]string{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		Expect(err).NotTo(HaveOccurred())
		for node := range ast.Preorder(file) {
			if declared, ok := node.(*ast.ValueSpec); ok && len(declared.Values) == 1 {
				kind, named := declared.Type.(*ast.Ident)
				if literal, ok := declared.Values[0].(*ast.BasicLit); ok && named {
					values[kind.Name] = append(values[kind.Name], strings.Trim(literal.Value, `"`))
				}
			}
		}
	}
	return values
}
