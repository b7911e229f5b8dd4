package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/spec"
)

// startSpecimen returns the specimen as a target. Over HTTP it runs until stop is called, or this process ends.
func startSpecimen(quirk specimen.Quirk) (target harness.Target, stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return target, nil, err
	}
	args := append([]string{"specimen"}, strings.Fields(quirk.Name)...)
	transport := cmp.Or(spec.Transport(quirk.Transport), spec.HTTP)
	if transport == spec.Stdio {
		return harness.Target{Command: append([]string{self}, args...)}, func() {}, nil
	}
	cmd := exec.Command(self, append(args, "--http")...)
	_, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return target, nil, err
	}
	tree, err := proctree.Start(cmd)
	if err != nil {
		return target, nil, err
	}
	origin, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		tree.Kill()
		return target, nil, fmt.Errorf("it %s", tree.Outcome())
	}
	path := map[spec.Transport]string{spec.HTTP: "/mcp", spec.SSE: "/sse"}[transport]
	return harness.Target{URL: strings.TrimSpace(origin) + path}, tree.Kill, nil
}

// specimenCommand is the server that demo judges. It serves until its input ends.
func specimenCommand() *cobra.Command {
	var overHTTP bool
	command := &cobra.Command{
		Use:   "specimen [FAULT...]",
		Short: "Be the built-in server on stdio, to try things on",
		RunE: func(_ *cobra.Command, quirks []string) error {
			server, err := faults.New(quirks...)
			if err != nil {
				return err
			}
			if !overHTTP {
				server.ServeStdio(os.Stdin, os.Stdout)
				return nil
			}
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			go func() { _ = http.Serve(listener, server.Handler()) }() // ends with the process
			fmt.Printf("http://%s\n", listener.Addr())
			_, err = io.Copy(io.Discard, os.Stdin)
			return err
		},
	}
	command.Flags().BoolVar(&overHTTP, "http", false, "serve HTTP on loopback, and print the origin")
	return command
}
