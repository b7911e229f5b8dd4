package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/config"
	"github.com/mcp-conform/mcp-conform/internal/credentials"
	"github.com/mcp-conform/mcp-conform/internal/launch"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

// judgeAll judges the servers one after the other, and gates their results as one report.
func (r *runner) judgeAll(ctx context.Context) (*reports.Report, error) {
	started := time.Now()
	report := &reports.Report{
		FormatVersion: reports.FormatVersion, ToolVersion: buildinfo.Version(), Target: r.Target(),
		StartedAt: started.UTC().Truncate(time.Second), Runs: []reports.Run{},
	}
	ctx = secret.NewContext(ctx, &r.Secrets)
	progress := newProgress(r.Settings)
	defer progress.end()

	options := r.Options
	options.Progress = progress.step
	deadline := started.Add(cmp.Or(options.Deadline, harness.DefaultDeadline))
	options.Calls.MatchedElsewhere = r.matchedBans(ctx)
	if len(r.Withheld) > 0 {
		report.Notices = append(report.Notices, fmt.Sprintf("%s names another server, so these keys of it were not used: %s.", r.File, text.List(r.Withheld, "and")))
	}
	for i, server := range r.Servers {
		if i > 0 {
			options.Deadline = time.Until(deadline).Round(time.Second)
		}
		part := notJudged("The run was cut short before this server's turn.")
		if i == 0 || (ctx.Err() == nil && options.Deadline > 0) {
			progress.begin(server.Alias)
			var err error
			if part, err = r.judge(ctx, server.Target, options); err != nil {
				return nil, err
			}
		}
		r.add(report, server, part)
	}
	report.DurationMS = time.Since(started).Milliseconds()
	r.Options.Gate.Apply(report)
	return report, nil
}

// matchedBans returns those of --never-call that match a tool of any of several servers, and so are no slip.
func (r *runner) matchedBans(ctx context.Context) (matched []string) {
	options := r.Options
	for _, server := range r.Servers {
		if len(r.Servers) > 1 && len(matched) < len(options.Calls.Never) {
			unmatched := harness.UnmatchedBans(ctx, server.Target, options)
			matched = slices.DeleteFunc(slices.Clone(options.Calls.Never), func(ban string) bool { return slices.Contains(unmatched, ban) && !slices.Contains(matched, ban) })
		}
	}
	return matched
}

func notJudged(problem string) *reports.Report { return &reports.Report{Problems: []string{problem}} }

// judge launches a server if that was asked for, gets its token, and runs the suite.
func (r *runner) judge(ctx context.Context, target harness.Target, options harness.Options) (report *reports.Report, err error) {
	if r.Start != "" {
		r.Secrets.AddInherited(os.Environ())
		patience := min(cmp.Or(options.StartupTimeout, harness.DefaultStartupTimeout), cmp.Or(options.Deadline, harness.DefaultDeadline))
		launched, err := launch.Start(ctx, r.Start, target, patience)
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
	if r.OAuth.TokenURL != "" && target.URL != "" {
		client := credentials.Client(target.TLS, cmp.Or(options.Timeout, harness.DefaultTimeout))
		target.Authorization = r.OAuth.Authorization(ctx, client, target.URL)
		if _, err := target.Authorization(ctx); err != nil {
			return notJudged("No OAuth token could be had: " + err.Error() + "."), nil
		}
	}
	return harness.Run(ctx, r.ledger, target, options)
}

// add joins one server's outcome to the report, under its alias and with its rerun lines.
func (r *runner) add(report *reports.Report, server config.Server, part *reports.Report) {
	if len(part.Runs)+len(part.Problems) == 0 {
		part = notJudged("Nothing was judged.")
	}
	about := func(sentences []string) []string {
		for i, sentence := range sentences {
			sentences[i] = r.Secrets.Mask(strings.TrimPrefix(server.Alias+": "+sentence, ": "))
		}
		return sentences
	}
	report.Problems, report.Notices = append(report.Problems, about(part.Problems)...), append(report.Notices, about(part.Notices)...)
	for i := range part.Runs {
		part.Runs[i].Server.Alias = server.Alias
	}
	for run, result := range part.Results() {
		revision := run.Revision
		if len(part.Runs) == 1 && len(r.Options.Revisions) == 0 {
			revision = ""
		}
		if result.Status == reports.Fail || result.Status == reports.Error {
			result.Rerun = r.rerun(server, result.ID, revision)
		}
	}
	report.Runs = append(report.Runs, part.Runs...)
}

// tellUnplayed names the user's scenarios that no revision judged, which a report folds away with all else that does not apply.
func (r *runner) tellUnplayed(report *reports.Report) {
	why, judged := map[string]string{}, map[string]bool{}
	for _, result := range report.Results() {
		judged[result.ID] = judged[result.ID] || (result.Status != reports.Skip && result.Status != reports.Untested)
		why[result.ID] = result.Message
	}
	for _, check := range r.scripted {
		if why[check.ID] != "" && !judged[check.ID] && len(report.Problems) == 0 {
			tell("%s was not judged. %s", check.ID, why[check.ID])
		}
	}
}
