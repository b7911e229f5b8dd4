// Package field holds the tests that judge real servers, and small servers built on real SDKs.
// They need the build tag "field", and what .ci/install-field-servers installs.
package field

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app/launch"
)

// Isolated returns a command that runs with only PATH and the KEY=VALUE words that lead it,
// since some servers hand their environment to any client.
func Isolated(command ...string) []string {
	return slices.Concat([]string{"env", "-i", "PATH=" + os.Getenv("PATH")}, command)
}

// Serve starts an isolated HTTP server and waits for its reply. PORT at the end of a word stands for a free port on loopback.
func Serve(path string, command ...string) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	if err := listener.Close(); err != nil {
		return "", nil, err
	}
	command = Isolated(command...)
	for i, word := range command {
		if before, found := strings.CutSuffix(word, "PORT"); found {
			command[i] = fmt.Sprint(before, address.Port)
		}
	}
	url = "http://" + address.String() + path
	server, err := launch.Start(context.Background(), shellescape.QuoteCommand(command), harness.Target{URL: url}, time.Minute)
	if err != nil {
		if server != nil {
			server.Stop()
			err = fmt.Errorf("%w\n%s", err, server.Output())
		}
		return "", nil, err
	}
	return url, server.Stop, nil
}
