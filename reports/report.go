// Package reports holds the outcome of a run as one plain value, decides its
// verdict, and renders it in each format.
package reports

import (
	"iter"
	"time"

	"github.com/mcp-conform/mcp-conform/spec"
)

// FormatVersion is the version of the JSON report that this build writes.
const FormatVersion = 1

// Report is the outcome of judging a target.
type Report struct {
	FormatVersion int     `json:"formatVersion"`
	Verdict       Verdict `json:"verdict"`
	ToolVersion   string  `json:"toolVersion,omitempty"`
	Target        string  `json:"target"` // the command line or URL
	// Side is the party that was judged from a trace. It is empty for a run.
	Side       spec.Side `json:"side,omitempty"`
	StartedAt  time.Time `json:"startedAt"`
	DurationMS int64     `json:"durationMs"`
	// Problems say why the run could not be completed, such as a server that did not start.
	Problems []string `json:"problems,omitempty"`
	// Reasons say what else led the gate to its verdict, beside failed results and Problems.
	Reasons []string `json:"reasons,omitempty"`
	// Notices are about the user's settings, and have no bearing on the verdict.
	Notices []string `json:"notices,omitempty"`
	Runs    []Run    `json:"runs"`
	// Scope is for the gate, and is not stored.
	Scope Scope `json:"-"`
}

// Verdict is the answer that a release is gated on.
type Verdict string

// The verdicts.
const (
	VerdictPass  Verdict = "pass"
	VerdictFail  Verdict = "fail"
	VerdictError Verdict = "error" // no verdict
)

// Run is the outcome of judging one server by one revision.
type Run struct {
	Revision  spec.Revision  `json:"revision"`
	Transport spec.Transport `json:"transport"`
	Server    Server         `json:"server"`
	// Connections counts the processes launched or sessions opened for this revision.
	Connections int      `json:"connections"`
	Results     []Result `json:"results"`
	// Seen lists the subjects that came by: what was listed, each method, and each item that got a result.
	// It is nil in a report of the first release.
	Seen []string `json:"seen,omitzero"`
	// Tools has an entry for each listed tool.
	Tools []Tool `json:"tools,omitempty"`

	masked map[string]string // how the names that hold a secret are shown
}

// Server is what a server says of itself.
type Server struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Alias is the user's name for the server, where one report covers several.
	Alias string `json:"alias,omitempty"`
	// Revisions are those that it was seen to speak.
	Revisions []spec.Revision `json:"revisions,omitempty"`
}

// Result is the outcome for one requirement.
type Result struct {
	ID      string     `json:"id"`
	Level   spec.Level `json:"level"`
	Status  Status     `json:"status"`
	Message string     `json:"message"`
	Spec    string     `json:"spec"`
	Rule    string     `json:"rule,omitempty"`
	Fix     string     `json:"fix,omitempty"`
	Rerun   string     `json:"rerun,omitempty"`
	// Calls repeat a failure: the last shows it, and the others come before. Rerun is made from them.
	Calls []Call `json:"-"`
	// Gates is whether the result counts towards the verdict.
	Gates bool `json:"gates"`
	// Known is set on a failure that a baseline excuses whole.
	Known *Known `json:"known,omitempty"`
	// AlsoIn names the SDKs whose bare server fails in the same way, among those that the server is most like.
	AlsoIn []SDK `json:"alsoIn,omitempty"`
	// Examined counts the things judged, and Failures those of them that failed.
	Examined int `json:"examined"`
	Failures int `json:"failures,omitempty"`
	// Cause and BlockedBy say why a result is untested.
	Cause     Cause  `json:"cause,omitempty"`
	BlockedBy string `json:"blockedBy,omitempty"`
	// NeedsFeature is set where tool calls are not allowed, and would exercise the requirement only if a tool uses its feature.
	NeedsFeature bool       `json:"needsFeature,omitempty"`
	Evidence     []Evidence `json:"evidence"`
	// Subjects are the tools, resources or methods that failed or stayed untested, each named once.
	Subjects []Subject `json:"subjects,omitempty"`
	// Passed lists the subjects that were examined and held. The empty name stands for the run's Seen.
	Passed []string `json:"passed,omitempty"`
}

// SDK is a library that servers are built on.
type SDK struct {
	Name string `json:"name"` // with its version
	// Cure is the code that ends the failure in a server on this SDK, after a few words on where it goes.
	Cure string `json:"cure,omitempty"`
}

// Status is how a requirement fared.
type Status string

// The statuses.
const (
	Pass     Status = "pass"
	Fail     Status = "fail"
	Skip     Status = "skip"     // it does not apply
	Untested Status = "untested" // it applies, but was not exercised
	Error    Status = "error"    // the suite is at fault
)

// Cause is why a requirement was not exercised.
type Cause string

// The causes that leave the verdict alone.
const (
	NotSeen    Cause = "not-seen"    // nothing that it binds came by
	NotAllowed Cause = "not-allowed" // it takes a tool call that the user did not allow
	NeedsProbe Cause = "needs-probe" // it takes a request of the suite's own, and a trace is being judged
	Blocked    Cause = "blocked"     // the server refused or failed something that it rests on
)

// The causes that leave a run without a verdict, if the requirement gates.
const (
	Throttled    Cause = "throttled"
	Unresponsive Cause = "unresponsive"
	Unauthorized Cause = "unauthorized"
	OverLimit    Cause = "limit" // a limit of the suite's own
	CutShort     Cause = "cut-short"
)

// Inconclusive reports whether the cause may hide a failure that an undisturbed run would show.
func (c Cause) Inconclusive() bool {
	return c != "" && c != NotSeen && c != NotAllowed && c != NeedsProbe && c != Blocked
}

// Subject is the outcome for one of the things that a requirement binds.
// Failures that concern nothing in particular have the empty name.
type Subject struct {
	Name     string     `json:"name"`
	Status   Status     `json:"status"` // Fail or Untested
	Message  string     `json:"message"`
	Evidence []Evidence `json:"evidence,omitempty"` // kept for the first few subjects
	Known    *Known     `json:"known,omitempty"`

	unmasked string // the name, where that holds a secret
}

// Known is a baseline's excuse for a failure.
type Known struct {
	Reason  string `json:"reason"`
	Expires string `json:"expires,omitempty"` // a date
}

// Evidence is one step of the exchange behind a finding.
type Evidence struct {
	Direction Direction `json:"direction"`
	// HTTP is the request line or the status, and Headers those that bear on the protocol.
	HTTP    string   `json:"http,omitempty"`
	Headers []string `json:"headers,omitempty"`
	// Text is the message as it crossed the wire, with … where it was cut.
	Text string `json:"text"`
	Mark *Mark  `json:"mark,omitempty"`
}

// Mark locates the offending value, as byte offsets into [Evidence.Text].
type Mark struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Direction says which side a piece of evidence came from.
type Direction string

// The directions.
const (
	Sent     Direction = "sent"
	Received Direction = "received"
	Observed Direction = "observed" // no message: a silence, an exit, the end of stderr
)

// Results yields every result with its run, in order.
func (r *Report) Results() iter.Seq2[*Run, *Result] {
	return func(yield func(*Run, *Result) bool) {
		for i := range r.Runs {
			run := &r.Runs[i]
			for j := range run.Results {
				if !yield(run, &run.Results[j]) {
					return
				}
			}
		}
	}
}
