package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// runSignedIn gets the credentials that the user asked for, and runs the suite with them.
func (j *Job) runSignedIn(ctx context.Context, target harness.Target, options harness.Options) (_ *reports.Report, err error) {
	switch {
	case target.URL == "":
	case j.OAuth.Login:
		return j.runAfterLogin(ctx, target, options)
	case j.OAuth.TokenURL != "":
		if target, err = j.OAuth.WithClientCredentials(ctx, target, options.Timeout); err != nil {
			return notJudged("No OAuth token could be had: " + err.Error() + "."), nil
		}
	}
	return harness.Run(ctx, j.Suite.Ledger, target, options)
}

// runAfterLogin also runs where the sign-in fails, since the checks of authorization say whose fault that is.
func (j *Job) runAfterLogin(ctx context.Context, target harness.Target, options harness.Options) (*reports.Report, error) {
	deadline := time.Now().Add(cmp.Or(options.Deadline, harness.DefaultDeadline))
	target, end := j.OAuth.SignIn(ctx, target, options)
	defer end()
	options.Deadline = max(time.Until(deadline).Round(time.Second), time.Second)
	report, err := harness.Run(ctx, j.Suite.Ledger, target, options)
	if record := target.SignIn; err == nil && record != nil && record.Problem != "" && !slices.Contains(report.Problems, record.Problem) {
		report.Problems = slices.Insert(report.Problems, 0, record.Problem)
	}
	return report, err
}
