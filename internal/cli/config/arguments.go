package config

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/mcp-conform/mcp-conform/internal/cli/clientfile"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

var (
	address    = regexp.MustCompile(`^([^\s/@]+:\S*@)?(localhost|[\d.]+|\[[\da-fA-F:]+\]|[\w.-]+:\d+|[\w-]+(\.[\w-]+)+)(:\d+)?(/\S*)?$`)
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
)

// takeArguments reads the target from the command line, and knows the usual slips.
func (s *Settings) takeArguments(args []string, dash int) error {
	switch {
	case len(args) == 0 && dash < 0:
		return nil
	case len(args) == 0:
		return errors.New("the server's command is missing after --")
	case dash > 0 && isURL(args[0]):
		return errors.New("give either a URL or a command; to launch the server of a URL, use --start 'COMMAND' URL")
	case dash > 0:
		return fmt.Errorf("unexpected %q before --: the whole command goes after it", secret.MaskWord(args[0]))
	case dash == 0 && len(args) == 1 && isURL(args[0]):
		// The usual meaning of -- is only that the flags have ended.
	case dash == 0:
		for _, word := range args {
			s.given["command"] = append(s.given["command"], value{text: word})
		}
		return nil
	case len(args) > 1 && isURL(args[len(args)-1]) && IsCommand(args[0]) && !exists(args[0], ""):
		// Not shown, since they may be the rest of a header.
		return errors.New("unexpected words before the URL: a flag's value with spaces needs quotes, as in -H 'Name: some value'")
	case len(args) == 1 && IsCommand(args[0]) && clientfile.IsLikely(args[0]):
		return fmt.Errorf("a file goes after --servers, as in: mcp-conform run --servers %s", secret.QuoteCommand(args))
	case IsCommand(args[0]):
		return MissingDash(args)
	case len(args) > 1:
		return fmt.Errorf("unexpected %q after the URL: a run takes one target, and a flag's value with spaces needs quotes", secret.MaskWord(args[1]))
	}
	s.given["url"] = []value{{text: args[0]}}
	return nil
}

func isURL(arg string) bool {
	scheme, _, found := strings.Cut(strings.TrimSpace(arg), "://")
	return found && !strings.Contains(scheme, " ")
}

// IsCommand reports whether an argument that stands where a URL would is more likely a command.
func IsCommand(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil || (!isURL(arg) && !address.MatchString(arg))
}

// MissingDash is the error for a command that does not follow --.
func MissingDash(args []string) error {
	if len(args) == 1 {
		if words, err := splitWords(args[0]); err == nil && !exists(args[0], "") {
			args = words
		}
	}
	return fmt.Errorf("the server's command goes after --, as in: mcp-conform run -- %s", secret.QuoteCommand(args))
}

// checkCommand finds a command that could only be meant for a shell.
func checkCommand(command []string, dir string) error {
	switch program := command[0]; {
	case program == "":
		return errors.New("the server's command is empty")
	case exists(program, dir):
	case assignment.MatchString(program):
		name, _, _ := strings.Cut(program, "=")
		return fmt.Errorf("the command starts with a variable, and no shell reads it: set it with -e %s=VALUE", name)
	case len(command) == 1 && strings.ContainsAny(program, " \t"):
		words, err := splitWords(program)
		if err != nil || len(words) == 0 {
			words = []string{"sh", "-c", program}
		}
		return fmt.Errorf("the command is one quoted string; give its words apart, as in: mcp-conform run -- %s", secret.QuoteCommand(words))
	}
	return nil
}

func exists(program, dir string) bool {
	_, notOnPath := exec.LookPath(program)
	_, notAFile := os.Stat(userfile.Resolve(dir, program))
	return notOnPath == nil || notAFile == nil
}

// splitWords reads quotes as a shell does. Backslashes stay, for the paths of Windows.
func splitWords(line string) ([]string, error) {
	const backslash = "\uE000" // of private use, and plain text to the parser
	parser := &shellwords.Parser{}
	words, err := parser.Parse(strings.ReplaceAll(line, `\`, backslash))
	if err != nil || parser.Position >= 0 {
		return nil, errors.New("the line has an open quote, or needs a shell; give a list of words, such as [sh, -c, '…']")
	}
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], backslash, `\`)
	}
	return words, nil
}
