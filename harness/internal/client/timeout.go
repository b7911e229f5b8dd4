package client

import (
	"crypto/sha256"
	"time"

	"github.com/mcp-conform/mcp-conform/spec"
)

// hang is how a plain request timed out. It is remembered, so that later scenarios do not each wait it out.
type hang struct {
	confirmed bool // with nothing else running
	flooded   bool // behind other messages
}

// AfterLaunch is how long a first answer may take, once discovery has timed a launch.
func (d *Dialer) AfterLaunch() time.Duration { return d.Timeout + 3*d.LaunchTime }

func (p *Pending) usualTimeout() time.Duration {
	d, state := p.conn.dialer, p.conn.Conversation()
	switch isStarting := !state.HasAnswered && p.conn.Server.Transport == spec.Stdio; {
	case isStarting && state.Excused:
		// A server may well ignore a message that breaks a rule, and discovery has shown what a launch takes.
		return min(d.StartupTimeout, d.AfterLaunch())
	case isStarting:
		return d.StartupTimeout
	}
	if earlier, hangs := p.earlierHang(); hangs && (earlier.confirmed || !p.conn.owner.LastTry) {
		return d.Timeout / 10
	}
	return d.Timeout
}

func (p *Pending) earlierHang() (hang, bool) {
	if p.message.IsCustom {
		return hang{}, false
	}
	stored, _ := p.conn.dialer.hangs.Load(p.hangKey())
	earlier, hangs := stored.(hang)
	return earlier, hangs
}

// noteHang is called under the lock.
func (p *Pending) noteHang(flooded bool) {
	if c := p.conn; !p.message.IsCustom && !c.conversation.Excused && c.conversation.HasAnswered {
		c.dialer.hangs.Store(p.hangKey(), hang{c.owner.LastTry, flooded})
	}
}

func (p *Pending) hangKey() [sha256.Size]byte {
	params, _ := p.Request.Message.Params().MarshalJSON() // parsed JSON always encodes
	return sha256.Sum256(append(params, p.Request.Method()...))
}
