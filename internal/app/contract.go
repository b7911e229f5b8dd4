package app

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/contract"
)

// ContractUse is what a run does with a contract's file.
type ContractUse int

// The uses.
const (
	CompareContract ContractUse = iota
	// RecordContract replaces the file, and so accepts every change.
	RecordContract
	// ExtendContract compares, and replaces the file unless a change fails the run.
	ExtendContract
)

// ErrNoContract is the error for a file that is missing or empty.
var ErrNoContract = errors.New("there is no contract")

// ContractFile is the user's contract for the length of one run.
type ContractFile struct {
	path      string
	use       ContractUse
	stored    *contracts.Contract // nil if there is none yet
	recording contracts.Recording
}

// OpenContract reads a contract's file, which has to exist if it is only compared.
func OpenContract(path string, use ContractUse, options harness.Options) (*ContractFile, error) {
	if use != CompareContract && !spec.Selects(options.Only, options.Skip, contract.Recorder) {
		if use == RecordContract {
			return nil, fmt.Errorf("%s cannot be recorded while --only or --skip leaves out %s", path, contract.Recorder)
		}
		use = CompareContract
	}
	stored, err := contracts.Read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, contracts.ErrEmpty) {
		if err = nil; use == CompareContract {
			err = fmt.Errorf("%w in %s", ErrNoContract, path)
		}
	}
	if err != nil {
		return nil, err
	}
	return &ContractFile{path: path, use: use, stored: stored, recording: contracts.Recording{Replaces: stored}}, nil
}

func (f *ContractFile) options() (*contracts.Contract, *contracts.Recording) {
	switch f.use {
	case CompareContract:
		return f.stored, nil
	case RecordContract:
		return nil, &f.recording
	default:
		return f.stored, &f.recording
	}
}

// ContractUpdate is what became of a contract's file.
type ContractUpdate struct {
	Contract         *contracts.Contract
	IsNew, IsWritten bool
	// Changes lead from the old contract to the new one.
	Changes []contracts.Change
	// Forgotten are the revisions that the server still speaks, and whose lists only the old contract had.
	Forgotten []spec.Revision
}

// Update writes what the run of the report has recorded, unless the file says that already. It returns nil where the file is not to be updated.
func (f *ContractFile) Update(report *reports.Report, secrets *secret.Set, write func(path string, data []byte) error) (*ContractUpdate, error) {
	if f.use == CompareContract || (f.use == ExtendContract && f.stored != nil && !mayExtend(report)) {
		return nil, nil
	}
	update, data, err := f.prepare(report, secrets)
	if err == nil && f.use == ExtendContract && f.stored != nil && report.Scope.SomeRevisions && !slices.Equal(update.Contract.Recorded(), f.stored.Recorded()) {
		return nil, nil // a look at one more revision is no wish to record it
	}
	if err == nil && update.IsWritten {
		err = write(f.path, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s was not updated: %w", f.path, err)
	}
	return update, nil
}

// mayExtend reports whether the whole contract was compared, and no change fails the run.
func mayExtend(report *reports.Report) bool {
	scope := report.Scope
	for _, result := range report.Results() {
		if spec.Area(result.ID) == contract.Area && result.Status == reports.Fail && result.Gates && result.Known == nil {
			return false
		}
	}
	return !slices.ContainsFunc(scope.IDs, func(id string) bool {
		return spec.Area(id) == contract.Area && !spec.Selects(scope.Only, scope.Skip, id)
	})
}

func (f *ContractFile) prepare(report *reports.Report, secrets *secret.Set) (*ContractUpdate, []byte, error) {
	recorded, err := contract.Recorded(&f.recording, report, secrets)
	if err != nil {
		return nil, nil, err
	}
	update := &ContractUpdate{Contract: recorded, IsNew: f.stored == nil, IsWritten: true}
	for _, revision := range recorded.Revisions {
		switch {
		case f.stored == nil, f.stored.Surfaces[revision] == nil, recorded.Surfaces[revision] != nil:
		case report.Scope.SomeRevisions: // a run on some revisions says nothing of the others
			recorded.Surfaces[revision] = f.stored.Surfaces[revision]
		default:
			update.Forgotten = append(update.Forgotten, revision)
		}
	}
	data, err := recorded.Encode()
	if err != nil {
		return nil, nil, err
	}
	if f.stored != nil {
		// A file that a formatter has laid out in its own way stays as it is.
		old, _ := f.stored.Encode() // one that is too large is replaced
		update.IsWritten, update.Changes = !bytes.Equal(old, data), f.stored.ChangesTo(recorded)
	}
	return update, data, nil
}
