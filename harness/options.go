package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Options adjust a run. The zero value of each field stands for its default.
type Options struct {
	// Revisions are those to judge. The default is the newest of each era that the server speaks.
	Revisions []spec.Revision
	// AllRevisions judges every revision that the server speaks.
	AllRevisions bool
	Only, Skip   spec.Selectors
	Gate         reports.Gate
	// Contract is what the server is held to, and Recording collects what it offers now. Each may be nil.
	Contract  *contracts.Contract
	Recording *contracts.Recording

	Timeout        time.Duration // for one answer
	StartupTimeout time.Duration // for the first answer of each launch
	Deadline       time.Duration // for the whole run
	Jobs           int           // connections at once

	// Sample is how many of the listed resources, templates and prompts to try. Below zero means none.
	Sample int
	// SampleAlso names items to try on top of those. Run adds the items that the baseline names, or its entries would count as fixed whenever the sample moves.
	SampleAlso []string
	Calls      Calls
	// NoVariations ends the exploring of each tool, template and prompt at its first success.
	NoVariations bool

	MaxMessageSize int // in bytes
	MaxPages       int // of one list

	// Trace receives every event as a line of JSON.
	Trace io.Writer
	// Progress is told of each finished scenario, one call at a time.
	Progress func(revision spec.Revision, done, total int)
	// Calling is told of each tool call that a revision has had, with their number so far. Like Progress, it gets one call at a time.
	Calling func(revision spec.Revision, tool string, calls int)
}

// The defaults of [Options].
const (
	DefaultTimeout        = 10 * time.Second
	DefaultStartupTimeout = 30 * time.Second
	DefaultDeadline       = 10 * time.Minute
	DefaultSample         = 100
	DefaultMaxCalls       = 200
	DefaultMaxMessageSize = limits.DefaultMessageSize
	DefaultMaxPages       = 10_000
)

func (o Options) withDefaults() Options {
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	o.StartupTimeout = cmp.Or(o.StartupTimeout, DefaultStartupTimeout)
	o.Deadline = cmp.Or(o.Deadline, DefaultDeadline)
	o.Sample = max(cmp.Or(o.Sample, DefaultSample), 0)
	o.Calls.Max = cmp.Or(o.Calls.Max, DefaultMaxCalls)
	o.SampleAlso = slices.Concat(o.SampleAlso, o.Gate.Baseline.Items())
	o.MaxMessageSize = cmp.Or(o.MaxMessageSize, DefaultMaxMessageSize)
	o.MaxPages = cmp.Or(o.MaxPages, DefaultMaxPages)
	return o
}

func (o Options) validate(ledger *Ledger) error {
	if o.Timeout < 0 || o.StartupTimeout < 0 || o.Deadline < 0 || o.Jobs < 0 || o.MaxMessageSize < 0 || o.MaxPages < 0 || o.Calls.Max < 0 {
		return errors.New("timeouts, limits and the number of jobs must not be negative")
	}
	for _, revision := range o.Revisions {
		if _, err := spec.ParseRevision(string(revision)); err != nil {
			return err
		}
	}
	if o.Gate.Level != "" && !slices.Contains(spec.Levels(), o.Gate.Level) {
		return fmt.Errorf("the gate's level %q is none of %s", o.Gate.Level, text.List(spec.Levels(), "and"))
	}
	for _, selectors := range []spec.Selectors{o.Only, o.Skip, o.Gate.Also, o.Gate.Require} {
		if unmatched := selectors.Unmatched(ledger.IDs()); len(unmatched) > 0 {
			return fmt.Errorf("%q matches no requirement; mcp-conform list shows the ids and areas", unmatched[0])
		}
	}
	return o.Calls.validate()
}
