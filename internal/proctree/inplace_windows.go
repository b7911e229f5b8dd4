package proctree

import (
	"os"
	"os/exec"
	"os/signal"

	"golang.org/x/sys/windows"
)

// StartInPlace starts a command that this process stands in for. Both share a job, which ends with this process.
func StartInPlace(cmd *exec.Cmd) error {
	if err := runBatchInShell(cmd); err != nil {
		return err
	}
	job, err := newJob()
	if err == nil {
		err = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
	if err != nil {
		return err
	}
	return cmd.Start()
}

// CatchSignals keeps Ctrl-C from ending this process. The console gives it to the command as well.
func CatchSignals() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	return signals
}

// AsksToEnd reports whether a signal is one with which a process is stopped.
func AsksToEnd(os.Signal) bool { return true }

// ExitLike ends this process with the status of another.
func ExitLike(state *os.ProcessState) { os.Exit(state.ExitCode()) }
