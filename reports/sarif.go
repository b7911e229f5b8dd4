package reports

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// What GitHub's code scanning takes. It also wants one run for each upload, and a file for each result.
const (
	sarifResults     = 5000
	sarifTextBytes   = 1000
	sarifDefaultFile = "mcp-conform.yaml"
)

var (
	sarifLevels = map[severity]string{severe: "error", moderate: "warning", slight: "note"}
	// In a message, braces make placeholders and ]( a link.
	sarifEscapes = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")
)

// alert is the failure of one requirement on one subject, in whichever revisions.
type alert struct {
	alertKey
	entry     *entry
	message   string
	known     *Known
	severity  severity
	revisions []spec.Revision
}

// alertKey is all that a fingerprint is made of, so that an alert outlives changes of wording, version and port.
type alertKey struct{ alias, id, subject string }

func alertsOf(d *digest) []*alert {
	var alerts []*alert
	if why := d.unexplained(); why != "" {
		e := &entry{Result: Result{ID: "mcp-conform/verdict", Level: spec.Must, Rule: "The run is complete and meets its gate."}}
		alerts = append(alerts, &alert{alertKey: alertKey{id: e.ID}, entry: e, message: why})
	}
	seen := map[alertKey]*alert{}
	for run, result := range d.Results() {
		if result.Status != Fail {
			continue
		}
		e := entryOf(run, result)
		for _, subject := range result.failures() {
			a := &alert{alertKey{run.Server.Alias, e.ID, subject.Name}, e, subject.line(), cmp.Or(subject.Known, e.Known), e.severity(), nil}
			if a.known != nil {
				a.severity = slight // code scanning does not read suppressions
			}
			kept := seen[a.alertKey]
			if kept == nil {
				kept, seen[a.alertKey], alerts = a, a, append(alerts, a)
			} else if a.severity < kept.severity || (a.known == nil && kept.known != nil) {
				a.revisions = kept.revisions
				*kept = *a
			}
			kept.revisions = append(kept.revisions, run.Revision)
		}
	}
	slices.SortStableFunc(alerts, func(a, b *alert) int { return cmp.Compare(a.severity, b.severity) })
	return alerts
}

func writeSARIF(w io.Writer, d *digest, style Style) error {
	run := sarif.NewRunWithInformationURI("mcp-conform", "https://github.com/mcp-conform/mcp-conform")
	run.Tool.Driver.WithVersion(cmp.Or(d.ToolVersion, "devel"))
	invocation := sarif.NewInvocation().WithExecutionSuccessful(d.Verdict != VerdictError && len(d.Problems) == 0)
	run.AddInvocation(invocation)
	for _, obstacle := range d.Obstacles() {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("error").WithMessage(sarifMessage(obstacle)))
	}
	alerts := alertsOf(d)
	if left := len(alerts) - sarifResults; left > 0 {
		alerts = alerts[:sarifResults]
		notice := sarifMessage("Left out for size: " + display.Count(left, "result") + ". The JSON report has everything.")
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("warning").WithMessage(notice))
	}

	file := url.URL{Path: filepath.ToSlash(filepath.Clean(cmp.Or(style.SourceFile, sarifDefaultFile)))}
	location := sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewSimpleArtifactLocation(file.String())).
		WithRegion(sarif.NewSimpleRegion(1, 1).WithStartColumn(1).WithEndColumn(2)))
	rules := map[string]int{}
	for _, a := range alerts {
		if _, listed := rules[a.id]; !listed {
			rules[a.id] = len(rules)
			run.Tool.Driver.AddRule(sarifRule(a.entry))
		}
		run.AddResult(a.result().WithRuleIndex(rules[a.id]).AddLocation(location))
	}
	return writeJSON(w, sarif.NewReport().AddRun(run))
}

func (a *alert) result() *sarif.Result {
	message := text.Clip(cmp.Or(a.message, a.id), 2*sarifTextBytes)
	if len(a.revisions) > 0 {
		message += " (" + strings.TrimPrefix(a.alias+", "+text.List(a.revisions, "and"), ", ") + ")"
	}
	result := sarif.NewRuleResult(a.id).WithLevel(sarifLevels[a.severity]).WithMessage(sarifMessage(message))
	sum := sha256.Sum256([]byte(a.alias + "\n" + a.id + "\n" + a.subject))
	// GitHub's upload computes primaryLocationLineHash itself, and warns where a log has another.
	result.PartialFingerprints = map[string]string{"mcpConformFinding/v1": fmt.Sprintf("%x", sum[:16])}
	if a.known != nil {
		result.AddSuppression(sarif.NewSuppression().WithKind("external").WithJustification(a.known.excuse()))
	}
	return result
}

func sarifRule(e *entry) *sarif.ReportingDescriptor {
	rule := text.Clip(cmp.Or(e.Rule, e.ID), sarifTextBytes)
	help := cmp.Or(text.Clip(e.Fix, sarifTextBytes), rule)
	markdown := display.Prose(help)
	level := cmp.Or(map[spec.Level]string{spec.Should: "warning", spec.Advice: "note"}[e.Level], "error")
	descriptor := sarif.NewRule(e.ID).
		WithShortDescription(sarif.NewMultiformatMessageString().WithText(rule)).
		WithFullDescription(sarif.NewMultiformatMessageString().WithText(rule)).
		WithDefaultConfiguration(sarif.NewReportingConfiguration().WithLevel(level)).
		WithProperties(sarif.NewPropertyBag().AddTag("mcp").AddTag("mcp/" + spec.Area(e.ID)))
	if link := display.Link(e.Spec); link != "" {
		descriptor.WithHelpURI(link)
		markdown += "\n\n[Read the specification](" + link + ")"
	}
	return descriptor.WithHelp(sarif.NewMultiformatMessageString().WithText(help).WithMarkdown(markdown))
}

func sarifMessage(message string) *sarif.Message {
	return sarif.NewTextMessage(sarifEscapes.Replace(message))
}
