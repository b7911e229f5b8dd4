package discovery

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os/exec"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// diagnose says in one message why a probe failed, and what to do about it.
// Its lines after the first quote the server.
func (d *discoverer) diagnose(r *Result) string {
	var lines []string
	switch {
	case r.incident != nil && r.incident.Cause == reports.OverLimit:
		return r.incident.Reason
	case r.incident != nil && r.incident.Err != nil:
		lines = append(lines, d.diagnoseLaunch(r))
	case r.reply == nil:
		lines = append(lines, r.incident.Reason)
	case r.reply.IsResult():
		lines = append(lines, fmt.Sprintf("The server only offers the protocol version %q, which this mcp-conform does not know.", text.Clip(string(r.offered()), 120)))
	case d.dialer.URL != nil:
		lines = append(lines, d.diagnoseURL(r))
	case r.reply.Loss == transcript.TimedOut:
		lines = append(lines, d.silence()+" Check that this command serves MCP on stdio, or raise --startup-timeout.")
	case r.reply.IsLost():
		lines = append(lines, "Before it answered anything, "+r.reply.Unanswered.Note+".")
	default:
		lines = append(lines, refusedBoth(r))
	}
	if d.dialer.URL == nil {
		lines = append(lines, quote("The start of its stdout:", r.stdout())...)
		lines = append(lines, quote("The end of its stderr:", r.stderr)...)
	}
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	return strings.Join(lines, "\n")
}

func (d *discoverer) silence() string {
	return fmt.Sprintf("The server did not answer initialize within %s, nor server/discover within a further %s.", d.dialer.StartupTimeout, d.afterSilence())
}

func (d *discoverer) diagnoseLaunch(r *Result) string {
	switch err := r.incident.Err; {
	case r.Server.Transport == spec.SSE:
		return "The URL does not serve Streamable HTTP, and no HTTP+SSE session could be opened: " + err.Error() + "."
	case d.dialer.URL != nil:
		return "The server could not be reached: " + err.Error() + "."
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("The command %q was not found.", d.dialer.Command.Args[0])
	default:
		return "The server could not be started: " + err.Error() + "."
	}
}

func (d *discoverer) diagnoseURL(r *Result) string {
	switch reply := r.reply; {
	case reply.Head != nil && reply.Head.HTTP.TurnedIntoGET != 0:
		x := reply.Head.HTTP
		return fmt.Sprintf("The URL redirects with HTTP %d, which makes clients turn their POST into a GET. Give them %s, or redirect with 307 or 308.",
			x.TurnedIntoGET, text.Clip(x.Redirects[len(x.Redirects)-1], 300))
	case reply.Loss == transcript.TimedOut && reply.Head != nil && reply.Head.HTTP.MediaType() == "application/json":
		return fmt.Sprintf("The response to initialize began with HTTP %d, but its body did not end within the --startup-timeout of %s. "+
			"Check that Content-Length counts the bytes that are sent, after any compression.", reply.Head.HTTP.Status, d.dialer.StartupTimeout)
	case reply.Loss == transcript.TimedOut:
		return d.silence() + " Check the URL, or raise --startup-timeout."
	case reply.IsLost() && errors.As(reply.Unanswered.Err, &transport.RedirectError{}):
		return "The URL was not judged: " + reply.Unanswered.Note + "."
	case reply.IsLost():
		return "The server could not be reached: " + reply.Unanswered.Note + "." + connectionHint(reply.Unanswered.Note)
	case wantsCredentials(reply.Status) && d.dialer.SignIn != nil && d.dialer.SignIn.Problem != "":
		return d.dialer.SignIn.Problem
	case reply.Head.HTTP.Denial == transcript.LacksScope:
		return "The server wants a token with more scope (HTTP 403)."
	case wantsCredentials(reply.Status):
		if d.dialer.Authorization != nil {
			return fmt.Sprintf("The server refused the token that was fetched for it (HTTP %d). Most often its audience is another than the server expects: "+
				"set it with --oauth-param resource=URL or --oauth-param audience=NAME.", reply.Status)
		}
		if d.dialer.HasCredentials() {
			return fmt.Sprintf("The server did not take the credentials (HTTP %d). Check the token, and the header that it goes in.", reply.Status)
		}
		return fmt.Sprintf("The server wants credentials (HTTP %d). %s", reply.Status, client.PassCredentials)
	case reply.Status == http.StatusProxyAuthRequired:
		return "The proxy wants credentials (HTTP 407). Check the user and password in HTTP_PROXY."
	case r.incident != nil:
		return r.incident.Reason
	case r.Server.Transport == spec.SSE && !reply.IsError():
		return fmt.Sprintf("The event stream names the endpoint %s, but initialize got %s there.", reply.Request.HTTP.URL, reply)
	case reply.Head.HTTP.MediaType() == "text/html" && reply.Status/100 == 2:
		return "The URL serves a web page, not MCP. The endpoint often ends in /mcp."
	case reply.Status == http.StatusNotFound && !reply.IsError(), reply.Status == http.StatusMethodNotAllowed:
		return fmt.Sprintf("The URL is not an MCP endpoint: a POST got HTTP %d. The endpoint often ends in /mcp.", reply.Status)
	case reply.Head.HTTP.MediaType() == "text/html":
		return fmt.Sprintf("The URL serves a web page with HTTP %d, not MCP. The endpoint often ends in /mcp.", reply.Status)
	}
	return refusedBoth(r)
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

func refusedBoth(r *Result) string {
	return fmt.Sprintf("The server took neither initialize nor server/discover. To initialize it gave %s.", r.reply)
}

func (r *Result) stdout() string {
	var out strings.Builder
	for _, event := range r.Events {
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

// DiagnoseLoss says why no further connection opens, after discovery could open one.
// suspects are the requirements whose scenarios were under way when the server went away.
func DiagnoseLoss(incident *client.Incident, suspects []string) string {
	lines := []string{"The server stopped taking connections. " + incident.Reason}
	if reply := incident.Reply; incident.IsRefusedNewcomer() && reply.Status != 0 {
		lines = append(lines, "It may serve one session for as long as it runs, or never free one. Make a transport for each session, and drop it on DELETE.")
	} else if reply != nil && reply.IsLost() {
		for _, line := range quote("The end of its stderr:", string(reply.Unanswered.Raw)) {
			lines = append(lines, text.Printable(line))
		}
	}
	if len(suspects) > 0 {
		lines = append(lines, "Its connections broke during "+display.Some(suspects, 8)+". If a probe ends the server, --jobs 1 shows which, and --skip leaves it out.")
	}
	return strings.Join(lines, "\n")
}
