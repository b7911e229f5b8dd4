package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mcp-conform": main, "webserver": webserver, "panicking": panicking, "browser": browser})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			// Under the race detector each launch would otherwise linger for a second.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			dir, err := os.Getwd()
			env.Setenv("EXAMPLES", dir+"/../../examples")
			env.Setenv("TESTDATA", dir+"/testdata")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"serve": serve, "serve-page": servePage, "serve-locked": serveLocked, "serve-tls": serveTLS,
			"serve-oauth": serveOAuth, "serve-proxy": serveProxy,
			"reserve": reserve, "listening": listening, "expand": expand, "resave": resave,
		},
	})
}

// exits CODE COMMAND... runs a command that has to end with that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// expand FILE replaces $HOST and $URL in a file, and no other variable.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.NewReplacer("$HOST", ts.Getenv("HOST"), "$URL", ts.Getenv("URL")).Replace(ts.ReadFile(args[0]))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}

// resave FILE writes a file again as PowerShell would: UTF-16 with a byte-order mark, and CRLF.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n"))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}

// panicking is the program with a command that has a bug.
func panicking() {
	os.Exit(int(execute(&cobra.Command{Run: func(*cobra.Command, []string) { panic("a bug") }})))
}

// browser URL is a program that follows the redirects of a sign-in.
func browser() {
	if err := specimen.Browse(os.Args[len(os.Args)-1]); err != nil {
		panic(err)
	}
}
