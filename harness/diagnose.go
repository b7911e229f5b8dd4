package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os/exec"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// diagnose says in one message why a greeting failed, and what to do about it.
// Its lines after the first quote the server.
func (e *engine) diagnose(g *greeting) string {
	var lines []string
	switch {
	case g.halted != nil && g.halted.cause == reports.OverLimit:
		return g.halted.reason
	case g.halted != nil && g.halted.err != nil:
		lines = append(lines, e.diagnoseLaunch(g))
	case g.reply == nil:
		lines = append(lines, g.halted.reason)
	case g.reply.IsResult():
		lines = append(lines, fmt.Sprintf("The server only offers the protocol version %q, which this mcp-conform does not know.", text.Clip(string(g.offered()), 120)))
	case e.url != nil:
		lines = append(lines, e.diagnoseURL(g))
	case g.reply.timedOut:
		lines = append(lines, fmt.Sprintf("The server answered neither initialize nor server/discover within %s. "+
			"Check that this command serves MCP on stdio, or raise --startup-timeout.", e.options.StartupTimeout))
	case g.reply.lost:
		lines = append(lines, "Before it answered anything, "+g.reply.silence.Note+".")
	default:
		lines = append(lines, refusedBoth(g))
	}
	if e.url == nil {
		lines = append(lines, quote("The start of its stdout:", g.stdout())...)
		lines = append(lines, quote("The end of its stderr:", g.stderr)...)
	}
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// diagnose says why no further connection opens, after discovery could open one.
func (h *halt) diagnose() string {
	lines := []string{"The server stopped taking connections. " + h.reason}
	if h.isRefusal() && h.at.Status != 0 {
		lines = append(lines, "It may serve one session for as long as it runs, or never free one. Make a transport for each session, and drop it on DELETE.")
	} else if h.at != nil && h.at.lost {
		for _, line := range quote("The end of its stderr:", string(h.at.silence.Raw)) {
			lines = append(lines, text.Printable(line))
		}
	}
	return strings.Join(lines, "\n")
}

// suspects is a line on the scenarios that were under way when a server went away, or "".
func (e *engine) suspects() string {
	var ids []string
	for id := range e.cutOff.Range {
		ids = append(ids, id.(string))
	}
	if ids == nil {
		return ""
	}
	slices.Sort(ids)
	return "\nIts connections broke during " + display.Some(ids, 8) + ". If a probe ends the server, --jobs 1 shows which, and --skip leaves it out."
}

// isRefusal reports whether the halt came of a server that turned down a new client.
func (h *halt) isRefusal() bool {
	return h.cause == reports.Unresponsive && h.at != nil && h.at.subject() == "initialize" && h.at.IsRefusal()
}

func (e *engine) diagnoseLaunch(g *greeting) string {
	switch err := g.halted.err; {
	case g.server.Transport == spec.SSE:
		return "The URL does not serve Streamable HTTP, and no HTTP+SSE session could be opened: " + err.Error() + "."
	case e.url != nil:
		return "The server could not be reached: " + err.Error() + "."
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("The command %q was not found.", e.target.Command[0])
	default:
		return "The server could not be started: " + err.Error() + "."
	}
}

func (e *engine) diagnoseURL(g *greeting) string {
	switch reply := g.reply; {
	case reply.head != nil && reply.head.HTTP.TurnedIntoGET != 0:
		x := reply.head.HTTP
		return fmt.Sprintf("The URL redirects with HTTP %d, which makes clients turn their POST into a GET. Give them %s, or redirect with 307 or 308.",
			x.TurnedIntoGET, text.Clip(x.Redirects[len(x.Redirects)-1], 300))
	case reply.timedOut:
		return fmt.Sprintf("The server answered neither initialize nor server/discover within %s. Check the URL, or raise --startup-timeout.", e.options.StartupTimeout)
	case reply.lost && strings.HasPrefix(reply.silence.Note, link.Redirected):
		return "The URL was not judged: " + reply.silence.Note + "."
	case reply.lost:
		return "The server could not be reached: " + reply.silence.Note + "." + connectionHint(reply.silence.Note)
	case reply.head.HTTP.Denial == transcript.LacksScope:
		return "The server wants a token with more scope (HTTP 403)."
	case wantsCredentials(reply.Status):
		if e.target.Authorization != nil {
			return fmt.Sprintf("The server refused the token that was fetched for it (HTTP %d). Most often its audience is another than the server expects: "+
				"set it with --oauth-param resource=URL or --oauth-param audience=NAME.", reply.Status)
		}
		if e.hasCredentials() {
			return fmt.Sprintf("The server did not take the credentials (HTTP %d). Check the token, and the header that it goes in.", reply.Status)
		}
		return fmt.Sprintf("The server wants credentials (HTTP %d). %s", reply.Status, passCredentials)
	case reply.Status == http.StatusProxyAuthRequired:
		return "The proxy wants credentials (HTTP 407). Check the user and password in HTTP_PROXY."
	case g.halted != nil:
		return g.halted.reason
	case g.server.Transport == spec.SSE && !reply.IsError():
		return fmt.Sprintf("The event stream names the endpoint %s, but initialize got %s there.", reply.Request.HTTP.URL, reply)
	case reply.head.HTTP.MediaType() == "text/html" && reply.Status/100 == 2:
		return "The URL serves a web page, not MCP. The endpoint often ends in /mcp."
	case reply.Status == http.StatusNotFound && !reply.IsError(), reply.Status == http.StatusMethodNotAllowed:
		return fmt.Sprintf("The URL is not an MCP endpoint: a POST got HTTP %d. The endpoint often ends in /mcp.", reply.Status)
	case reply.head.HTTP.MediaType() == "text/html":
		return fmt.Sprintf("The URL serves a web page with HTTP %d, not MCP. The endpoint often ends in /mcp.", reply.Status)
	}
	return refusedBoth(g)
}

const passCredentials = "Pass them with -H 'Authorization: Bearer TOKEN'."

func (e *engine) hasCredentials() bool {
	return len(e.target.Header) > 0 || e.target.Authorization != nil || e.url.User != nil
}

func connectionHint(failure string) string {
	switch {
	case strings.Contains(failure, "x509:"):
		return " If a private authority signed its TLS certificate, name it with --ca-cert."
	case strings.Contains(failure, "does not look like a TLS handshake"):
		return " It may speak plain http://."
	case strings.Contains(failure, "tls: certificate required"), strings.Contains(failure, "tls: bad certificate"):
		return " It wants a client certificate that it trusts: give one with --client-cert."
	case strings.HasSuffix(failure, "EOF"), strings.Contains(failure, "malformed HTTP response"):
		return " It may speak https://, or no HTTP at all."
	case strings.Contains(failure, "refused"):
		return " Is it running, and on this port?"
	}
	return ""
}

func refusedBoth(g *greeting) string {
	return fmt.Sprintf("The server took neither initialize nor server/discover. To initialize it gave %s.", g.reply)
}

func (g *greeting) stdout() string {
	var out strings.Builder
	for _, event := range g.events {
		if event.Kind == transcript.Noise && out.Len() < 500 {
			out.WriteString(event.Excerpt(500) + "\n")
		}
	}
	return strings.TrimSpace(out.String())
}

// quote indents the last lines of some output under a heading.
func quote(heading, output string) []string {
	if output == "" {
		return nil
	}
	lines := strings.Split(output, "\n")
	quoted := []string{heading}
	for _, line := range lines[max(0, len(lines)-20):] {
		quoted = append(quoted, "  "+strings.TrimRight(line, "\r"))
	}
	return quoted
}
