package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/reports"
)

func (r *runner) loadBaseline() (err error) {
	if r.Baseline == "" {
		return nil
	}
	gate := &r.Options.Gate
	switch gate.Baseline, err = reports.ReadBaseline(r.Baseline); {
	case !errors.Is(err, fs.ErrNotExist):
	case r.UpdateBaseline:
		gate.Baseline, err = reports.ParseBaseline(r.Baseline, nil)
	default:
		err = fmt.Errorf("%w; --update-baseline creates it", err)
	}
	return err
}

func (r *runner) updateBaseline(report *reports.Report) error {
	if !r.UpdateBaseline {
		return nil
	}
	update, err := r.writeBaseline(report)
	if err != nil {
		return fmt.Errorf("%s was not updated: %w", r.Baseline, err)
	}
	// A file that always updates must not excuse each new failure as it comes.
	if r.UpdatesUnasked() && update.Added > 0 {
		report.Reasons = append(report.Reasons, fmt.Sprintf("%s added %s to %s. Review them, and commit the file.",
			r.Origin("update-baseline"), display.Count(update.Added, "failure"), r.Baseline))
		return nil
	}
	gate := r.Options.Gate
	gate.Baseline = update.Baseline
	gate.Apply(report)
	return nil
}

func (r *runner) writeBaseline(report *reports.Report) (*reports.BaselineUpdate, error) {
	unlock, err := outfile.Lock(r.Baseline)
	if err != nil {
		return nil, err
	}
	defer unlock()
	gate := r.Options.Gate
	if gate.Baseline, err = gate.Baseline.Reread(); err != nil {
		return nil, err
	}
	update, err := gate.UpdateBaseline(report)
	if err != nil {
		return nil, err
	}
	if _, missing := os.Stat(r.Baseline); update.Added+len(update.Removed) == 0 && missing == nil {
		tell("%s is up to date.", r.Baseline)
		return update, nil
	}
	if err := outfile.Write(r.Baseline, update.Text); err != nil {
		return nil, err
	}
	tell("Wrote %s: %s added, %d removed.", r.Baseline, display.Count(update.Added, "known failure"), len(update.Removed))
	for _, entry := range update.Removed {
		tell("Removed %s, which now passes.", r.Secrets.Mask(entry))
	}
	return update, nil
}
