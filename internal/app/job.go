package app

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app/credentials"
	"github.com/mcp-conform/mcp-conform/internal/app/launch"
	"github.com/mcp-conform/mcp-conform/internal/baresdk"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Server is a target, with the user's name for it where a run has several.
type Server struct {
	Alias string
	harness.Target
}

// Job is a run, as the user asked for it.
type Job struct {
	Suite   *Suite
	Servers []Server
	// SomeServers is set where the user picked them from a larger set.
	SomeServers bool
	// Target describes the servers in the report. If it is "", the first describes itself.
	Target string
	// Start is a shell command that launches the server at a URL, or "".
	Start   string
	OAuth   credentials.OAuth
	Options harness.Options
	// Contract is the file that the server is held to, or nil.
	Contract *ContractFile
	// Secrets holds those that the user gave, and gets those that the run meets.
	Secrets *secret.Set
	Notices []string

	// Begin, if set, is told of each server's turn.
	Begin func(alias string)
	// Rerun, if set, returns the command that repeats one result.
	Rerun func(server Server, result *reports.Result, revision spec.Revision) string
}

// Run judges the servers one after the other, and gates their results as one report.
func (j *Job) Run(ctx context.Context) (*reports.Report, error) {
	started := time.Now()
	report := &reports.Report{
		FormatVersion: reports.FormatVersion, ToolVersion: buildinfo.Version(), Target: j.Target, Notices: j.Notices, Scope: j.Suite.Scope(j.Options),
		StartedAt: started.UTC().Truncate(time.Second), Runs: []reports.Run{},
	}
	ctx = secret.NewContext(ctx, j.Secrets)
	report.Scope.SomeServers = j.SomeServers
	options := j.Options
	if j.Contract != nil {
		options.Contract, options.Recording = j.Contract.options()
	}
	deadline := started.Add(cmp.Or(options.Deadline, harness.DefaultDeadline))
	options.Calls.MatchedElsewhere = j.matchedBans(ctx)
	for i, server := range j.Servers {
		if i > 0 {
			options.Deadline = time.Until(deadline).Round(time.Second)
		}
		part := notJudged("The run was cut short before this server's turn.")
		if i == 0 || (ctx.Err() == nil && options.Deadline > 0) {
			if j.Begin != nil {
				j.Begin(server.Alias)
			}
			var err error
			if part, err = j.judge(ctx, server.Target, options); err != nil {
				return nil, err
			}
		}
		j.add(report, server, part)
	}
	report.DurationMS = time.Since(started).Milliseconds()
	j.Options.Gate.Apply(report)
	return report, nil
}

// matchedBans returns those of --never-call that match a tool of any of several servers, and so are no typo.
func (j *Job) matchedBans(ctx context.Context) (matched []string) {
	options := j.Options
	for _, server := range j.Servers {
		if len(j.Servers) > 1 && len(matched) < len(options.Calls.Never) {
			unmatched := harness.UnmatchedBans(ctx, server.Target, options)
			matched = slices.DeleteFunc(slices.Clone(options.Calls.Never), func(ban string) bool { return slices.Contains(unmatched, ban) && !slices.Contains(matched, ban) })
		}
	}
	return matched
}

func notJudged(problem string) *reports.Report { return &reports.Report{Problems: []string{problem}} }

// judge launches a server if that was asked for, gets its token, and runs the suite.
func (j *Job) judge(ctx context.Context, target harness.Target, options harness.Options) (report *reports.Report, err error) {
	if j.Start != "" {
		j.Secrets.AddInherited(os.Environ())
		timeout := min(cmp.Or(options.StartupTimeout, harness.DefaultStartupTimeout), cmp.Or(options.Deadline, harness.DefaultDeadline))
		launched, err := launch.Start(ctx, j.Start, target, timeout)
		if launched != nil {
			defer func() {
				launched.Stop()
				if report != nil && ctx.Err() == nil && (len(report.Problems) > 0 || report.Verdict == reports.VerdictError) {
					report.Problems = append(report.Problems, launched.Output())
				}
			}()
		}
		if err != nil {
			return notJudged("The server of --start did not come up: " + err.Error() + "."), nil
		}
	}
	return j.runSignedIn(ctx, target, options)
}

// add joins one server's outcome to the report, under its alias and with its rerun lines.
func (j *Job) add(report *reports.Report, server Server, part *reports.Report) {
	report.Target = cmp.Or(report.Target, part.Target)
	if len(part.Runs)+len(part.Problems) == 0 {
		part = notJudged("Nothing was judged.")
	}
	about := func(sentences []string) []string {
		for i, sentence := range sentences {
			sentences[i] = j.Secrets.Mask(strings.TrimPrefix(server.Alias+": "+sentence, ": "))
		}
		return sentences
	}
	report.Problems, report.Notices = append(report.Problems, about(part.Problems)...), append(report.Notices, about(part.Notices)...)
	baresdk.BuiltIn().Annotate(part)
	for i := range part.Runs {
		part.Runs[i].Server.Alias = server.Alias
	}
	for run, result := range part.Results() {
		revision := run.Revision
		if len(part.Runs) == 1 && len(j.Options.Revisions) == 0 {
			revision = ""
		}
		if j.Rerun != nil && (result.Status == reports.Fail || result.Status == reports.Error) {
			result.Rerun = j.Rerun(server, result, revision)
		}
	}
	report.Runs = append(report.Runs, part.Runs...)
}
