//go:build linux || darwin

// Command peak runs a command under a watchdog, and writes its peak memory in bytes to a file: peak FILE COMMAND...
//
// A test cannot measure that itself, since a child's peak starts from its parent's.
package main

import (
	"context"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const watchdog = 3 * time.Minute

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), watchdog)
	command := exec.CommandContext(ctx, os.Args[2], os.Args[3:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	err := command.Run()
	cancel()
	if command.ProcessState == nil || !command.ProcessState.Exited() {
		log.Fatal("the command did not end by itself: ", err)
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	if err := os.WriteFile(os.Args[1], strconv.AppendInt(nil, peak, 10), 0o600); err != nil {
		log.Fatal(err)
	}
	os.Exit(command.ProcessState.ExitCode())
}
