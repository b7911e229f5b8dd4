package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness/recorder"
	"github.com/mcp-conform/mcp-conform/internal/cli/config"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// What a shell exits with for a command that it cannot run, or cannot find.
const (
	exitCannotRun exitCode = 126
	exitNotFound  exitCode = 127
)

func recordCommand() *cobra.Command {
	var path, listen string
	command := &cobra.Command{
		Use:   "record --trace FILE (-- COMMAND [ARG...] | --listen ADDRESS URL)",
		Short: "Record the traffic between any client and a server",
		Long:  "Stand in for a stdio server, or be a reverse proxy to a URL, and add all that passes to a trace. mcp-conform judge gives a verdict on it.",
		Example: `  mcp-conform record --trace mcp.jsonl -- node server.js
  mcp-conform record --trace mcp.jsonl --listen 4000 http://localhost:3000/mcp`,
		DisableFlagsInUseLine: true,
	}
	command.Flags().StringVar(&path, "trace", "", "add the traffic to this `FILE`")
	command.Flags().StringVar(&listen, "listen", "", "serve on this `ADDRESS`: a port on loopback, 0 for a free one, or HOST:PORT")
	flags := config.AddFlags(command, suiteIDs, "ca-cert", "client-cert", "client-key", "insecure", "max-message-size")
	command.RunE = func(command *cobra.Command, args []string) error {
		settings, err := flags.ForRecorder()
		isCommand := command.ArgsLenAtDash() == 0 && len(args) > 0
		switch {
		case err != nil:
			return err
		case path == "":
			return errors.New("record needs the file to write, as in --trace mcp.jsonl")
		case isCommand && listen != "":
			return errors.New("--listen is for a URL, and a command is recorded on its standard input and output")
		case !isCommand && (len(args) != 1 || origin.Parse(args[0]) == nil):
			return errors.New("record needs a server: -- COMMAND, or --listen ADDRESS and a URL that starts with http:// or https://")
		case !isCommand && listen == "":
			return errors.New("a URL needs the address that its clients are to use, as in --listen 4000")
		}
		options := recorder.Options{Trace: path, MaxMessageSize: settings.MaxMessageSize, Failed: func(err error) {
			tell("cannot write %s: %v. The traffic goes on, and the trace is incomplete.", path, userfile.Cause(err))
		}}
		if isCommand {
			return standIn(options, args)
		}
		return proxy(command.Context(), options, settings, listen, args[0])
	}
	return command
}

// standIn returns only if the command does not start.
func standIn(options recorder.Options, command []string) error {
	state, err := recorder.Stdio(options, command)
	if err == nil {
		proctree.ExitLike(state)
	}
	if tell("%v", err); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotRun
}

func proxy(ctx context.Context, options recorder.Options, settings config.Recorder, listen, address string) error {
	target := origin.Parse(address)
	if target.User != nil {
		return errors.New("the recorder sends no credentials of its own: take them out of the URL, and have the client send them")
	}
	if !strings.Contains(listen, ":") {
		listen = ":" + listen
	}
	host, port, err := net.SplitHostPort(listen)
	if err != nil {
		return fmt.Errorf("--listen takes a port or HOST:PORT: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer func() { _ = listener.Close() }()
	if _, port, _ = net.SplitHostPort(listener.Addr().String()); origin.IsLoopback(target) && target.Port() == port {
		return errors.New("--listen names the server's own port; the recorder needs another")
	}
	ctx, stop := withSignals(ctx, func() { os.Exit(int(exitNoVerdict)) })
	defer stop()
	p := recorder.NewProxy(options, target, settings.TLS)
	defer p.Close()
	p.Unreachable = func(err error) { tell("The server did not take a request: %s", secret.MaskWord(err.Error())) }
	tell("Recording to %s. Point the client at http://%s", options.Trace, listener.Addr().String()+shownPath(address))
	return p.Serve(ctx, listener)
}

// shownPath leaves out a path that holds a secret, since the proxy's root stands for it.
func shownPath(address string) string {
	path := origin.Parse(address).EscapedPath()
	if secret.MaskWord("http://host"+path) != "http://host"+path {
		return "/"
	}
	return path
}
