package main

import (
	"errors"
	"fmt"

	"github.com/mcp-conform/mcp-conform/internal/app"
	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/reports"
)

func (r *runner) loadContract() (err error) {
	if r.Contract == "" {
		return nil
	}
	if len(r.Servers) > 1 {
		return fmt.Errorf("%s: a contract describes one server, and there are %d; pick one with --server", r.Origin("contract"), len(r.Servers))
	}
	use := app.CompareContract
	if r.UpdatesContractUnasked() {
		use = app.ExtendContract // a file that always updates must not accept each breaking change as it comes
	} else if r.UpdateContract {
		use = app.RecordContract
	}
	if r.contract, err = app.OpenContract(r.Contract, use, r.Options); errors.Is(err, app.ErrNoContract) {
		return fmt.Errorf("%w; --update-contract records it", err)
	}
	return err
}

func (r *runner) updateContract(report *reports.Report) error {
	if r.contract == nil {
		return nil
	}
	update, err := r.contract.Update(report, &r.Secrets, outfile.Write)
	switch {
	case update == nil:
		return err
	case !update.IsWritten:
		tell("%s is up to date.", r.Contract)
		return nil
	}
	tell("Wrote %s: %s.", r.Contract, update.Contract)
	for _, revision := range update.Forgotten {
		tell("It no longer has the lists of %s, which this run did not judge. --revision all records them.", revision)
	}
	const shown = 20
	var breaking int
	for _, change := range update.Changes {
		if change.Kind.Breaks() {
			if breaking++; breaking <= shown {
				tell("Accepted a breaking change: %s", r.Secrets.Mask(change.Message))
			}
		}
	}
	if breaking > shown {
		tell("Accepted %s more.", display.Count(breaking-shown, "breaking change"))
	}
	if update.IsNew && r.UpdatesContractUnasked() {
		report.Verdict = reports.VerdictFail
		report.Reasons = append(report.Reasons, fmt.Sprintf("%s created %s, so nothing was compared. Commit the file.", r.Origin("update-contract"), r.Contract))
	}
	return nil
}
