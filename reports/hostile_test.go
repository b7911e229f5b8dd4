package reports_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/mcp-conform/mcp-conform/internal/cli/diff"
	"github.com/mcp-conform/mcp-conform/internal/cli/matrix"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Each hostile string has the word evil, which may come out as text and as nothing else.
var hostileStrings = []string{
	`</code></pre></title><script>evil()</script><img src=evil onerror=evil()>`,
	`" onclick="evil()" x='`,
	"]]><evil/>&evil;\x00\uffff",
	"\x1b]8;;evil\x07\x1b[2J\u009b2J\u202e\xff",
	"::error::evil",
	"x\n  ::stop-commands::evil\r::error::evil",
	"\u3000\ufe0f::error::evil",
	"##[error]evil ##vso[task.evil]",
	"[evil](https://evil.example) ![evil](//evil.example)",
	"@evil #1 GH-1 www.evil.example evil@evil.example :evil:",
	"` evil `` **evil**\n```\n# evil\n<b>evil</b>",
	`a | evil \| evil \\| evil \`,
	"- evil",
	"1. evil",
	"javascript:evil()",
	"https://evil.example/",
	"https://modelcontextprotocol.io.evil.example/",
	"https://modelcontextprotocol.io/>[evil](//evil.example)",
}

// poison sets every string below v, making one of each slice and pointer.
func poison(v reflect.Value, s string) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.String:
		v.SetString(s)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		poison(v.Elem(), s)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		poison(v.Index(0), s)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			poison(field, s)
		}
	}
}

// hostileReport has s in every field, and results enough to reach each way of showing one.
func hostileReport(s string) *reports.Report {
	var report reports.Report
	poison(reflect.ValueOf(&report).Elem(), s)
	run := &report.Runs[0]
	base := run.Results[0]
	for i, mark := range []reports.Mark{{Start: 1, End: 2}, {Start: -1, End: 2}, {Start: 3, End: 1}, {End: 1 << 30}} {
		for _, status := range []reports.Status{reports.Fail, reports.Pass, reports.Untested} {
			r := base
			r.Status, r.Gates, r.Level = status, i == 0, append(spec.Levels(), spec.Must)[i]
			if i < 3 {
				r.Known = nil
			}
			r.Evidence = []reports.Evidence{base.Evidence[0], {Direction: reports.Received, Text: s, Mark: &mark}}
			r.Subjects = []reports.Subject{
				{Name: s, Status: reports.Fail, Message: s, Known: base.Known}, {Name: s + "1", Status: reports.Fail, Message: s, Evidence: r.Evidence},
				{Name: s + "2", Status: reports.Fail, Message: s, Evidence: r.Evidence}, {Name: s + "3", Status: reports.Untested, Message: s},
			}
			run.Results = append(run.Results, r)
		}
	}
	report.Runs = append(report.Runs, *run)
	report.Runs[1].Server.Alias = ""
	return &report
}

func renderedMatrix(format reports.Format, source string, all ...*reports.Report) string {
	GinkgoHelper()
	var table matrix.Table
	for _, report := range all {
		table.Add(source, report)
	}
	var out strings.Builder
	Expect(table.Write(&out, format, false)).To(Succeed())
	return out.String()
}

var (
	hostileControl = regexp.MustCompile(`[\x00-\x09\x0b-\x1f\x7f-\x{9f}\x{202e}]`)
	hostileCommand = regexp.MustCompile(`(?m)^[\s\pZ\pM]*::|##\w*\[`)
)

func expectInertInALog(out string) {
	GinkgoHelper()
	Expect(utf8.ValidString(out)).To(BeTrue())
	Expect(hostileControl.FindString(out)).To(BeEmpty())
	Expect(hostileCommand.FindString(out)).To(BeEmpty())
}

// skeleton lists a page's elements with the names of their attributes, each kind once, and the text outside its code.
func skeleton(page string) (elements []string, prose string) {
	GinkgoHelper()
	document, err := html.Parse(strings.NewReader(page))
	Expect(err).NotTo(HaveOccurred())
	for node := range document.Descendants() {
		if node.Type == html.TextNode && node.Parent.Data != "code" {
			prose += node.Data
		}
		if node.Type != html.ElementNode || node.Data == "code" {
			continue
		}
		element := node.Data
		if node.Data == "script" || node.Data == "style" {
			element += fmt.Sprint(node.FirstChild != nil && strings.Contains(node.FirstChild.Data, "evil"))
		}
		for _, attribute := range node.Attr {
			element += " " + attribute.Key
		}
		elements = append(elements, node.Parent.Data+">"+element)
	}
	slices.Sort(elements)
	return slices.Compact(elements), prose
}

func markdownAsHTML(source string) string {
	GinkgoHelper()
	var out strings.Builder
	Expect(goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe())).Convert([]byte(source), &out)).To(Succeed())
	return out.String()
}

var _ = Describe("A hostile string in every field", Label("formats"), func() {
	for _, s := range hostileStrings {
		It(fmt.Sprintf("stays text: %+q", s), func() {
			report, harmless := hostileReport(s), hostileReport("harmless")
			style := reports.Style{Verbose: true, Table: true, SourceFile: s}

			By("text, diff and matrix")
			var changes strings.Builder
			unfinished := hostileReport(s)
			unfinished.Verdict = reports.VerdictError
			Expect(diff.Compare(storedReport(), unfinished).Write(&changes, false)).To(Succeed())
			for _, out := range []string{rendered(report, reports.Text), rendered(report, reports.Text, style), changes.String(), renderedMatrix(reports.Text, s, report, report)} {
				expectInertInALog(out)
				Expect(out).To(ContainSubstring("evil"))
			}
			colored := rendered(report, reports.Text, reports.Style{Color: true})
			expectInertInALog(regexp.MustCompile(`\x1b\[[\d;]*m`).ReplaceAllString(colored, ""))

			By("every other format, should it be printed")
			for _, format := range slices.DeleteFunc(reports.Formats(), func(f reports.Format) bool { return f == reports.GitHub }) {
				expectInertInALog(rendered(report, format, style))
			}
			Expect(rendered(report, reports.Badge)).NotTo(ContainSubstring("evil"))

			By("JSON, which loses nothing")
			var again reports.Report
			Expect(json.Unmarshal([]byte(rendered(report, reports.JSON)), &again)).To(Succeed())
			Expect(again.Target).To(Equal(strings.ToValidUTF8(s, "\ufffd")))

			By("annotations")
			annotations := rendered(report, reports.GitHub, style)
			Expect(strings.Count(annotations, "\n")).To(Equal(strings.Count(rendered(harmless, reports.GitHub), "\n")))
			for line := range strings.Lines(annotations) {
				Expect(line).To(MatchRegexp(`^::(error|warning|notice) file=[^:,]+,line=1,title=[^:,]+::`))
				expectInertInALog(line[2:])
			}

			By("JUnit and SARIF")
			junit := rendered(report, reports.JUnit)
			Expect(xml.Unmarshal([]byte(junit), new(struct{}))).To(Succeed())
			Expect(strings.Count(junit, "<")).To(Equal(strings.Count(rendered(harmless, reports.JUnit), "<")))
			log, err := sarif.FromString(rendered(report, reports.SARIF))
			Expect(err).NotTo(HaveOccurred())
			Expect(log.Runs[0].Results).To(HaveEach(HaveField("Message.Text", HaveValue(Not(ContainSubstring("]("))))))
			for _, rule := range log.Runs[0].Tool.Driver.Rules {
				Expect(rule.HelpURI).To(BeNil())
				Expect(skeletonOf(markdownAsHTML(*rule.Help.Markdown))).To(Equal(skeletonOf("<p>")))
			}

			By("HTML")
			Expect(skeletonOf(rendered(report, reports.HTML))).To(Equal(skeletonOf(rendered(harmless, reports.HTML))))
			Expect(skeletonOf(renderedMatrix(reports.HTML, s, report))).To(Equal(skeletonOf(renderedMatrix(reports.HTML, "harmless", harmless))))

			By("Markdown")
			for _, pair := range [][2]string{
				{rendered(report, reports.Markdown), rendered(harmless, reports.Markdown)},
				{renderedMatrix(reports.Markdown, s, report), renderedMatrix(reports.Markdown, "harmless", harmless)},
			} {
				elements, prose := skeleton(markdownAsHTML(pair[0]))
				Expect(elements).To(Equal(skeletonOf(markdownAsHTML(pair[1]))))
				Expect(prose).NotTo(MatchRegexp("[@#`|]|GH-|www|://|:evil:"))
			}
		})
	}
})

func skeletonOf(page string) []string {
	GinkgoHelper()
	elements, _ := skeleton(page)
	return elements
}
