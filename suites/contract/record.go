package contract

import (
	"context"
	"errors"
	"strings"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Record returns the contract of a target, and judges nothing else.
func Record(ctx context.Context, target harness.Target) (*contracts.Contract, error) {
	ledger, err := harness.NewLedger(Parts()...)
	if err != nil {
		return nil, err
	}
	recording, secrets := &contracts.Recording{}, &secret.Set{}
	report, err := harness.Run(secret.NewContext(ctx, secrets), ledger, target, harness.Options{Recording: recording})
	if err != nil {
		return nil, err
	}
	return Recorded(recording, report, secrets)
}

// Recorded returns the contract that the run of a report has recorded. It refuses one that may lack anything.
func Recorded(recording *contracts.Recording, report *reports.Report, secrets *secret.Set) (*contracts.Contract, error) {
	var judged []spec.Revision
	for _, run := range report.Runs {
		judged = append(judged, run.Revision)
	}
	recorded, err := recording.Contract(judged, func(s string) string { return secrets.Mask(s) })
	if err == nil && (len(judged) == 0 || len(report.Problems) > 0) {
		why, _, _ := strings.Cut(strings.Join(report.Problems, "\n"), "\n")
		return nil, errors.New(strings.TrimSpace("the server could not be judged in full. " + why))
	}
	return recorded, err
}
