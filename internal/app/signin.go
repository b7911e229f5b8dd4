package app

import (
	"cmp"
	"context"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app/credentials"
	"github.com/mcp-conform/mcp-conform/reports"
)

// runSignedIn gets the credentials that the user asked for, and runs the suite with them.
func (j *Job) runSignedIn(ctx context.Context, target harness.Target, options harness.Options) (*reports.Report, error) {
	if j.OAuth.TokenURL != "" && target.URL != "" {
		client := credentials.Client(target.TLS, cmp.Or(options.Timeout, harness.DefaultTimeout))
		target.Authorization = j.OAuth.Authorization(ctx, client, target.URL)
		if _, err := target.Authorization(ctx); err != nil {
			return notJudged("No OAuth token could be had: " + err.Error() + "."), nil
		}
	}
	return harness.Run(ctx, j.Suite.Ledger, target, options)
}
