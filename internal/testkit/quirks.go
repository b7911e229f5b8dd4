package testkit

import (
	"cmp"
	"context"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app/credentials"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/contract"
)

// StartQuirk starts a specimen where a quirk shows, and returns the options that make it show.
func StartQuirk(quirk specimen.Quirk) (target harness.Target, options harness.Options, stop func(), err error) {
	options.Revisions = spec.Only(cmp.Or(spec.Revision(quirk.Revision), spec.V20251125))
	if quirk.CallsTools {
		options.Calls = harness.Calls{Tools: harness.AllTools, Required: strings.Fields(quirk.RequiredTools)}
	}
	if quirk.NeedsContract {
		if options.Contract, err = correctContract(); err != nil {
			return target, options, nil, err
		}
	}
	if quirk.Hangs {
		options.Timeout, options.StartupTimeout = time.Second, 3*time.Second
	}
	target, stop, err = startSpecimen(cmp.Or(spec.Transport(quirk.Transport), spec.HTTP), strings.Fields(quirk.Name)...)
	if quirk.NeedsToken {
		target.Header = http.Header{"Authorization": {"Bearer " + specimen.Token}}
	}
	options.NoVariations = quirk.Breaks != "" && !quirk.NeedsVariations // which saves half of the time
	return target, options, stop, err
}

var correctContract = sync.OnceValues(func() (*contracts.Contract, error) {
	target, stop, err := startSpecimen(spec.HTTP)
	if err != nil {
		return nil, err
	}
	defer stop()
	return contract.Record(context.Background(), target)
})

// JudgeQuirk runs a ledger, or the part of it that only selects, where a quirk shows.
func JudgeQuirk(ctx context.Context, ledger *harness.Ledger, quirk specimen.Quirk, only ...string) (*reports.Report, error) {
	target, options, stop, err := StartQuirk(quirk)
	if err != nil {
		return nil, err
	}
	defer stop()
	if quirk.SignsIn {
		var end func()
		target.RejectTokens = []string{specimen.ExpiredToken}
		target, end = credentials.OAuth{Open: specimen.Browse}.SignIn(ctx, target, options)
		defer end()
	}
	options.Only = only
	return harness.Run(ctx, ledger, target, options)
}

// EachQuirk runs a subtest for each quirk, named "area/quirk" for a fault and "oddity/quirk" otherwise.
// More run at once than there are processors, since much of a run is waiting.
func EachQuirk(t *testing.T, quirks []specimen.Quirk, test func(*testing.T, specimen.Quirk)) {
	var group errgroup.Group
	group.SetLimit(3 * runtime.GOMAXPROCS(0))
	for _, quirk := range quirks {
		group.Go(func() error {
			t.Run(cmp.Or(spec.Area(quirk.Breaks), "oddity")+"/"+quirk.Name, func(t *testing.T) { test(t, quirk) })
			return nil
		})
	}
	_ = group.Wait() // none returns an error
}
