package runner

// Outcome is what the scheduler has to know of one try at a scenario.
type Outcome struct {
	// Aborted is set where the server made the scenario stop early, and Inconclusive where that leaves the run without a verdict.
	Aborted, Inconclusive bool
	// Failed is set where any requirement failed, and FailedGating where one of those fails the run.
	Failed, FailedGating bool

	Unstable    bool // it met a timeout or a lost connection
	Dirty       bool // an earlier scenario had broken a client's rule on its connection
	OutOfMemory bool // it hit the memory limit that all scenarios share
	Contended   bool // the server acted as if it cannot take two connections at once

	// Reached is set where the server answered. OpenFailed is set where a connection did not open:
	// BesideOwn if the scenario had another one open, and NewcomerRefused if the server refused initialize.
	Reached, OpenFailed, BesideOwn, NewcomerRefused bool
	Connections                                     int
}

// RetryReason is why an outcome may be the suite's own doing, so that the scenario is tried again alone.
type RetryReason string

// The reasons.
const (
	NoRetry         RetryReason = ""
	SharedMemory    RetryReason = "other scenarios may have taken the memory"
	UnderLoad       RetryReason = "other scenarios may have caused the timeout or the lost connection"
	DirtyConnection RetryReason = "an earlier scenario may have upset the server"
)

// Retry decides on a second try. A plain failure on a dirty connection is worth a launch only where it fails the run.
func Retry(o Outcome) RetryReason {
	switch {
	case o.OutOfMemory:
		return SharedMemory
	case o.Unstable && (o.Failed || o.Aborted):
		return UnderLoad
	case o.Dirty && (o.FailedGating || o.Aborted):
		return DirtyConnection
	}
	return NoRetry
}

// replaces reports whether a later try counts in place of an earlier one. A sound try stands if the server is gone by the
// time of the next, unless the server refuses newcomers and may so have spoiled the scenario's own handshake.
func replaces(later, earlier Outcome, job Job) bool {
	return earlier.Unstable || !later.Inconclusive || (job.OwnHandshake && later.NewcomerRefused)
}
