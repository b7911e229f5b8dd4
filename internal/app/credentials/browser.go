package credentials

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/mcp-conform/mcp-conform/internal/proctree"
)

// openBrowser starts $BROWSER, or else the system's opener. No shell reads the address, which a server had a hand in.
func openBrowser(address string) error {
	words, err := browserCommand(os.Getenv("BROWSER"), address)
	if err != nil {
		return err
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = proctree.Environment(nil)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // the browser may outlive the run
	return nil
}

// browserCommand reads $BROWSER as a program, or as a list of commands of which the first that exists counts. %s stands for the address.
func browserCommand(setting, address string) ([]string, error) {
	if setting == "" {
		return append(systemOpener(), address), nil
	}
	if _, err := exec.LookPath(setting); err == nil {
		return []string{setting, address}, nil
	}
	for _, command := range append([]string{setting}, filepath.SplitList(setting)...) {
		words, err := shellwords.Parse(command)
		if err != nil || len(words) == 0 {
			continue
		}
		if _, err := exec.LookPath(words[0]); err != nil {
			continue
		}
		if at := slices.IndexFunc(words[1:], func(word string) bool { return word == "%s" || strings.HasSuffix(word, "=%s") }); at >= 0 {
			words[at+1] = strings.TrimSuffix(words[at+1], "%s") + address
			return words, nil
		}
		return append(words, address), nil
	}
	return nil, fmt.Errorf("BROWSER is %q, which names no program", setting)
}

func systemOpener() []string {
	switch runtime.GOOS {
	case "darwin":
		return []string{"open"}
	case "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	return []string{"xdg-open"}
}
