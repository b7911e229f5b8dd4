package harness

import (
	"fmt"
	"net/url"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// Conceal keeps values out of the report and, from now on, out of the trace.
func (c *Conn) Conceal(secrets ...string) {
	for _, secret := range secrets {
		c.try.run.secrets.Add(secret)
	}
}

// MayContact reports whether a URL is on the target's origin, or on one of [Target.AuthServers].
func (c *Conn) MayContact(address *url.URL) bool { return c.try.run.dialer.MayContact(address) }

// RejectTokens returns [Target.RejectTokens].
func (c *Conn) RejectTokens() []string { return c.try.run.dialer.RejectTokens }

// ForeignToken returns what [Target.ForeignToken] gives, or "" if the target has no such function.
func (c *Conn) ForeignToken() (string, error) {
	if fetch := c.try.run.dialer.ForeignToken; fetch != nil {
		return fetch()
	}
	return "", nil
}

// SignIn returns [Target.SignIn].
func (c *Conn) SignIn() *transcript.SignIn { return c.try.run.dialer.SignIn }

// Notice tells the user, above the verdict, of a setting that would let more be judged.
func (c *Conn) Notice(format string, args ...any) {
	e := c.try.run.engine
	addOnce(&e.mu, &e.notices, text.Printable(text.Clip(fmt.Sprintf(format, args...), problemBytes)))
}
