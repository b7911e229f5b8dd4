// Package replay judges traces. It rebuilds the events, sorts them into connections, and shows those to the watchers
// that a run has. It holds only the connections that are open, so a trace may be of any length.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	// maxOpen bounds the recorders, and the sessions of each, that are followed at one time.
	maxOpen = 1000
	// maxTold bounds the gaps that a report names.
	maxTold = 5
)

// Config says how traces are judged.
type Config struct {
	Side spec.Side
	// Server and Client hold the requirements of each side. The client's also tell when the server is excused.
	Server, Client *judge.Ledger
	// Breaches are the client's requirements, beside its MUSTs, that excuse the server.
	Breaches []string
	Settings judge.Settings
	// JudgeList runs the scenarios that only read a list.
	JudgeList func(plan *judge.Plan, pages []*transcript.Reply, give func(*judge.Requirement, judge.Verdict))
}

// Judge takes traces, and gives the results of them all.
type Judge struct {
	Config
	meter  *limits.Meter
	groups []*group
	// unsettled holds connections that ended before they showed which revision the server speaks.
	unsettled      []*connection
	unsettledBytes int

	where    func() string // the line being read
	targets  []string
	gaps     []string
	moreGaps int
	unended  int
	probed   []string // the requirements that a run failed, and that only a probe shows
	// breaches counts the connections on which the client broke each rule, and excused the server's messages after that.
	breaches map[string]int
	excused  int
	served   bool // some request has had a result
}

// New returns a judge that has read nothing.
func New(config Config) *Judge {
	config.Settings.FromTrace = true
	return &Judge{Config: config, meter: &limits.Meter{Limits: config.Settings.Limits}, breaches: map[string]int{}}
}

// Read judges one file. It fails only if that cannot be read, or is no trace.
func (j *Judge) Read(ctx context.Context, name string, in io.Reader) error {
	// A frame that is full of quotes doubles in a line.
	reader := tracefile.NewReader(in, 2*j.meter.Message+1<<20)
	j.where = func() string { return fmt.Sprintf("%s:%d", name, reader.Number) }
	f := &file{judge: j}
	for ctx.Err() == nil {
		line, err := reader.Next()
		if damage, isDamage := errors.AsType[tracefile.DamageError](err); isDamage {
			j.gap("the line %s", damage)
			f.run.lose()
			continue
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", name, userfile.Cause(err))
		}
		f.add(line)
	}
	j.where = func() string { return name }
	f.end()
	return nil
}

// file sorts the lines of a trace by who wrote them.
type file struct {
	judge     *Judge
	run       *run
	recorders recent[*recording]
}

func (f *file) add(line *tracefile.Line) {
	j := f.judge
	if line.Kind == tracefile.Start && len(j.targets) <= maxTold && !slices.Contains(j.targets, line.Target) {
		j.targets = append(j.targets, line.Target)
	}
	if line.Recorder == "" {
		if f.run == nil || f.run.isFollowedBy(line) {
			f.run.end()
			f.run = newRun(j)
		}
		f.run.add(line)
		return
	}
	r, known := f.recorders.get(line.Recorder)
	if !known {
		r = newRecording(j)
		if oldest, full := f.recorders.put(line.Recorder, r); full {
			oldest.end()
		}
	}
	if r.add(line); line.Kind == tracefile.End {
		f.recorders.remove(line.Recorder)
		r.end()
	}
}

func (f *file) end() {
	f.run.end()
	for _, r := range f.recorders.all() {
		r.end()
	}
}

// gap notes traffic that cannot be judged.
func (j *Judge) gap(format string, args ...any) {
	if len(j.gaps) == maxTold {
		j.moreGaps++
		return
	}
	what := strings.TrimSuffix(text.Clip(fmt.Sprintf(format, args...), 500), ".")
	j.gaps = append(j.gaps, text.Printable(fmt.Sprintf("The trace has a gap at %s: %s.", j.where(), what)))
}

// Report fills in what the traces have shown.
func (j *Judge) Report(report *reports.Report) {
	for _, c := range j.unsettled {
		j.judgeUnsettled(c)
	}
	report.Target = text.Printable(cmp.Or(display.Some(j.targets, maxTold), report.Target))
	report.Runs, report.Problems = j.runs(), j.gaps
	if j.moreGaps > 0 {
		report.Problems = append(report.Problems, fmt.Sprintf("It has %s.", display.Count(j.moreGaps, "more gap")))
	}
	switch {
	case len(j.groups) == 0 && len(j.gaps) > 0:
	case len(j.groups) == 0:
		report.Problems = append(report.Problems, "The trace holds no conversation to judge. Does the client go through the recorder, and is the server up?")
	case j.served:
	case len(j.breaches) > 0:
		report.Problems = append(report.Problems, "The client broke a rule before any request had a result, so the server was not judged.")
	default:
		report.Problems = append(report.Problems, "No request in the trace had a result, so there is too little to judge.")
	}
	if len(j.breaches) > 0 {
		report.Notices = append(report.Notices, fmt.Sprintf("The client broke %s. The server is excused for the rest of each such connection, which left %s unjudged. --side client shows the faults.",
			j.brokenRules(), display.Count(j.excused, "message")))
	}
	if len(j.probed) > 0 {
		report.Notices = append(report.Notices, text.Printable(fmt.Sprintf("The run that wrote the trace also failed %s. That takes a probe, and is untested here.", display.Some(j.probed, maxTold))))
	}
	if j.unended > 0 {
		report.Notices = append(report.Notices, fmt.Sprintf("The trace lacks the last line of %s, as when one is killed or still runs. No request was open there.", display.Count(j.unended, "recorder")))
	}
}

func (j *Judge) brokenRules() string {
	var rules []string
	for _, id := range j.Client.IDs() {
		if n := j.breaches[id]; n > 0 {
			rules = append(rules, fmt.Sprintf("%s on %s", id, display.Count(n, "connection")))
		}
	}
	return text.List(rules, "and")
}
