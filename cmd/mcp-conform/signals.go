package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// signalEcho is how soon a signal may come again from a wrapper that passes it on, and not from the user.
const signalEcho = 100 * time.Millisecond

// withSignals turns a request to stop into the end of the context, so that servers are stopped and reports written.
// A second one calls abort. A closed pipe fails a write, where it would have ended the process.
func withSignals(ctx context.Context, abort func()) (context.Context, func()) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		var first time.Time
		for received := range signals {
			if first.IsZero() {
				first = time.Now()
				cancel()
			} else if received == os.Interrupt && time.Since(first) > signalEcho {
				abort()
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}
