package proctree

import (
	"errors"
	"regexp"
	"strings"
)

// batchLine is the command line that runs a batch file, such as npx.cmd. cmd.exe reads it, and not by the rules that os/exec quotes for.
func batchLine(script string, args []string) (string, error) {
	words := make([]string, len(args)+1)
	for i, word := range append([]string{script}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", errors.New("a batch file cannot take an argument with a line break")
		}
		// Quotes disarm all but % and the quote itself. An empty substring of %cd% keeps a % from starting a variable.
		word = backslashesBeforeQuote.ReplaceAllString(word, "$1$1$2")
		words[i] = `"` + strings.NewReplacer(`"`, `""`, "%", "%%cd:~,%").Replace(word) + `"`
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

var backslashesBeforeQuote = regexp.MustCompile(`(\\+)("|$)`)
