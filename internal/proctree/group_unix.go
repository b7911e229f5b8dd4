//go:build unix

package proctree

import (
	"os"
	"os/exec"
	"syscall"
)

// group is a process group, named by its leader.
type group struct{ leader int }

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	g := group{leader: cmd.Process.Pid}
	// The guard's input ends when this process does, even by SIGKILL.
	guard := exec.Command("/bin/sh", "-c", `trap '' TERM; read -r _; kill -s KILL 0`)
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader}
	// An image without a shell gets no guard.
	if _, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		go func() { _ = guard.Wait() }() // it is killed with the group
	}
	return g, nil
}

// Signalling fails only where the group is gone already.
func (g group) terminate() { _ = syscall.Kill(-g.leader, syscall.SIGTERM) }
func (g group) kill()      { _ = syscall.Kill(-g.leader, syscall.SIGKILL) }

// Interrupt asks a process that was started with [Interruptible] to stop.
func Interrupt(process *os.Process) error { return process.Signal(os.Interrupt) }

// Interruptible prepares a command for [Interrupt].
func Interruptible(*exec.Cmd) {}
