//go:build unix

package proctree

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
)

var endingSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

// StartInPlace starts a command that this process stands in for. It stays in this process's group.
func StartInPlace(cmd *exec.Cmd) error {
	cmd.SysProcAttr = endWithParent()
	return cmd.Start()
}

// CatchSignals returns the signals to pass on to such a command. One that is ignored stays so, also for the command.
// A closed pipe then fails a write, where it would have ended the process.
func CatchSignals() chan os.Signal {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 8)
	for _, passed := range append([]os.Signal{syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGABRT}, endingSignals...) {
		if !signal.Ignored(passed) {
			signal.Notify(signals, passed)
		}
	}
	return signals
}

// AsksToEnd reports whether a signal is one with which a process is stopped.
func AsksToEnd(received os.Signal) bool { return slices.Contains(endingSignals, received) }

// ExitLike ends this process as another one ended: with its status, or by its signal.
func ExitLike(state *os.ProcessState) {
	status, _ := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		os.Exit(state.ExitCode())
	}
	// Go's runtime survives some signals and prints its stacks on others, so a shell takes this process's place.
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", status.Signal(), 128+status.Signal())}, nil)
	os.Exit(128 + int(status.Signal()))
}
