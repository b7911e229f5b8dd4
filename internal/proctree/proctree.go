// Package proctree starts a process so that it can be ended together with all its descendants.
package proctree

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"
)

// Tree is a started process and its descendants.
type Tree struct {
	cmd    *exec.Cmd
	group  group
	exited chan struct{}
	kill   sync.Once
}

// Start starts cmd. The caller must end the tree with Stop or Kill, even after the process has exited.
func Start(cmd *exec.Cmd) (*Tree, error) {
	group, err := startGroup(cmd)
	if err != nil {
		return nil, err
	}
	tree := &Tree{cmd: cmd, group: group, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Outcome tells how it ended
		close(tree.exited)
	}()
	return tree, nil
}

// Exited is closed when the first process has ended.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// Outcome says how the first process ended, once it has.
func (t *Tree) Outcome() string { return Outcome(t.cmd.ProcessState) }

// Outcome says how a process ended.
func Outcome(state *os.ProcessState) string {
	if !state.Exited() {
		return "was ended by " + state.String()
	}
	return fmt.Sprint("exited with status ", state.ExitCode())
}

// Stop asks the tree to end, and kills it when ended is closed or patience runs out.
func (t *Tree) Stop(ended <-chan struct{}, patience time.Duration) {
	t.group.terminate()
	select {
	case <-ended:
	case <-time.After(patience):
	}
	t.Kill()
}

// Kill ends the tree at once.
func (t *Tree) Kill() {
	t.kill.Do(t.group.kill)
	<-t.exited
}

// Tail is a writer that keeps the last kilobytes of what it is given.
type Tail struct {
	mu   sync.Mutex
	kept []byte
	cut  bool
}

const tailBytes = 2000

func (t *Tail) Write(chunk []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, chunk...)
	if extra := len(t.kept) - tailBytes; extra > 0 {
		t.kept, t.cut = append(t.kept[:0], t.kept[extra:]...), true
	}
	return len(chunk), nil
}

// String returns the text without its colour codes.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cut {
		return "…" + colourCode.ReplaceAllString(string(t.kept), "")
	}
	return colourCode.ReplaceAllString(string(t.kept), "")
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)
