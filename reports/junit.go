package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/spec"
)

type junitTotals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     float64 `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    float64       `xml:"time,attr"` // always 0: one scenario serves many requirements
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Body    string `xml:",chardata"`
}

func (t *junitTotals) count(c junitCase) {
	t.Tests++
	switch {
	case c.Failure != nil:
		t.Failures++
	case c.Error != nil:
		t.Errors++
	case c.Skipped != nil:
		t.Skipped++
	}
}

func writeJUnit(w io.Writer, d *digest) error {
	root := junitSuites{junitTotals: junitTotals{Name: "mcp-conform", Time: float64(d.DurationMS) / 1000}}
	add := func(name string, cases ...junitCase) {
		suite := junitSuite{junitTotals{Name: name}, d.StartedAt.UTC().Format("2006-01-02T15:04:05"), cases}
		for _, c := range cases {
			suite.count(c)
			root.count(c)
		}
		root.Suites = append(root.Suites, suite)
	}
	for _, s := range d.Servers {
		for _, run := range s.Runs {
			// CI systems follow a test by these names, so they leave out the server's version.
			name := strings.TrimPrefix(s.Alias+"."+string(run.Revision), ".")
			cases := make([]junitCase, len(run.Results))
			for i := range run.Results {
				cases[i] = junitCaseOf(entryOf(run, &run.Results[i]), name)
			}
			if slices.ContainsFunc(run.Tools, func(tool Tool) bool { return tool.Calls > 0 }) {
				for _, tool := range run.Tools {
					cases = append(cases, junitCaseOfTool(tool, name))
				}
			}
			add("MCP "+name, cases...)
		}
		if cases := junitGaps(s); cases != nil {
			add(strings.TrimSpace("MCP "+s.Alias)+" not tested", cases...)
		}
	}
	if why := d.unexplained(); why != "" {
		headline, _, _ := strings.Cut(why, "\n")
		c := junitCase{Name: "verdict", Class: "mcp-conform", Error: &junitMessage{Message: headline, Type: d.Headline(), Body: why}}
		if d.Verdict == VerdictFail && len(d.Problems) == 0 {
			c.Failure, c.Error = c.Error, nil
		}
		add("mcp-conform", c)
	}
	document, err := xml.MarshalIndent(root, "", "  ")
	if err != nil {
		return err
	}
	return display.Emit(w, xml.Header+string(document)+"\n")
}

// junitCaseOf shows a failure that does not gate as skipped: JUnit has no warnings, and it did not pass.
func junitCaseOf(e *entry, suite string) junitCase {
	c := junitCase{Name: e.ID, Class: suite + "." + spec.Area(e.ID)}
	switch {
	case e.failsRun():
		c.Failure = &junitMessage{Message: e.Message, Type: strings.ToUpper(string(e.Level)), Body: e.plain()}
	case e.Outcome == broke:
		c.Error = &junitMessage{Message: e.Message, Type: e.Outcome.Label(), Body: e.plain()}
	case e.Outcome != passed:
		c.Skipped = &junitMessage{Message: e.Outcome.Label() + ": " + cmp.Or(e.Excuse(), e.Message)}
		if e.Status == Fail {
			c.Output = e.plain()
		}
	default:
		for _, subject := range e.Subjects {
			if subject.Status == Untested {
				c.Output += display.Defuse("Not tested: " + subject.line() + "\n")
			}
		}
	}
	return c
}

// junitGaps skips a case for what no result of its own shows to be untested: a revision, or a subject of a requirement that passed.
func junitGaps(s *serverDigest) (cases []junitCase) {
	add := func(name, why string) {
		cases = append(cases, junitCase{Name: name, Class: strings.TrimPrefix(s.Alias+".not-tested", "."), Skipped: &junitMessage{Message: "UNTESTED: " + why}})
	}
	for _, revision := range s.unjudged() {
		add(string(revision), "The server speaks this revision, and the run did not judge it.")
	}
	for _, subject := range s.Unexercised() {
		add(subject.Name, subject.Message)
	}
	return cases
}

// junitCaseOfTool skips a tool that never succeeded, or crashed. Whether that fails the run is up to the requirements.
func junitCaseOfTool(tool Tool, suite string) junitCase {
	summary := strings.TrimSpace(fmt.Sprintf("%d of %s succeeded. %s", tool.Succeeded, display.Count(tool.Calls, "call"), tool.Note()))
	c := junitCase{Name: tool.Name, Class: suite + ".called-tools", Output: display.Defuse(summary)}
	if tool.Succeeded == 0 || tool.Crashed > 0 {
		c.Skipped = &junitMessage{Message: summary}
	}
	return c
}
