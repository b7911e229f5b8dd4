package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Incident is why a scenario cannot go on. It says nothing of whether the server conforms.
type Incident struct {
	Cause reports.Cause
	// Reason is a sentence for the report.
	Reason string
	// Reply is what showed it, or nil.
	Reply *transcript.Reply
	// Err is set where a connection could not be made, or a request not be sent.
	Err error
	// SessionEnded is set where the server ended the session, as it may at any time.
	SessionEnded bool
}

// IsRefusedNewcomer reports whether the server turned down a new client's initialize.
func (i *Incident) IsRefusedNewcomer() bool {
	return i != nil && i.Cause == reports.Unresponsive && i.Reply != nil && i.Reply.What() == "initialize" && i.Reply.IsRefusal()
}

// Sign is something that a connection met, and that bears on whether a scenario is tried again.
type Sign uint32

// The signs.
const (
	Unstable    Sign = 1 << iota // a timeout, or a lost connection
	Dirty                        // an earlier owner had broken a client's rule on the connection
	OutOfMemory                  // a message hit the memory limit that all connections share
	Contended                    // the server acted as if it cannot take two connections at once
	OpenFailed                   // a connection could not be opened
	Opened                       // a handshake succeeded
	Responded                    // an HTTP response came
	Renewed                      // the server ended a session, and the owner went on in a new one
)

// Signs is a set that any goroutine may add to.
type Signs struct{ bits atomic.Uint32 }

// Add notes signs.
func (s *Signs) Add(signs Sign) { s.bits.Or(uint32(signs)) }

// Has reports whether any of the signs was noted.
func (s *Signs) Has(signs Sign) bool { return s.bits.Load()&uint32(signs) != 0 }

// CutShort returns the incident of a run that was interrupted or has reached its deadline, or else nil.
func CutShort(ctx context.Context) *Incident {
	if ctx.Err() == nil {
		return nil
	}
	return &Incident{Cause: reports.CutShort, Reason: context.Cause(ctx).Error()}
}

// OverLimit returns the incident of a server that passed one of our limits.
func OverLimit(err error) *Incident {
	return &Incident{Cause: reports.OverLimit, Reason: "Not judged: " + err.Error() + "."}
}

func isSharedLimit(err error) bool {
	limit, _ := errors.AsType[limits.Error](err)
	return limit.Shared
}

func (c *Conn) openFailed(incident *Incident) *Incident {
	incident.Cause = reports.Unresponsive
	c.owner.Signs.Add(OpenFailed | Unstable)
	return incident
}

// interruption returns what ends every wait: the end of the run, or a denial.
func (c *Conn) interruption() *Incident {
	if incident := CutShort(c.ctx); incident != nil {
		return incident
	}
	return c.Denied()
}

// Denied returns an incident if something that the owner sent stayed throttled, or lacked credentials.
func (c *Conn) Denied() *Incident {
	head := c.owner.denied.Load()
	if head == nil {
		return nil
	}
	x := head.HTTP
	if opens := x.Sent.Method() == "initialize" || (c.Server.Transport == spec.SSE && x.Method == http.MethodGet); opens && x.Denial == transcript.Throttled {
		c.owner.Signs.Add(Contended)
	}
	return c.dialer.Denial(head)
}

// PassCredentials tells the user how to give credentials.
const PassCredentials = "Pass them with -H 'Authorization: Bearer TOKEN', or sign in with --login."

// Denial explains the head of a response that was throttled or refused access.
func (d *Dialer) Denial(head *transcript.Event) *Incident {
	x, reply := head.HTTP, transcript.ReplyAt(head)
	i, what := &Incident{Cause: reports.Unauthorized, Reply: reply}, reply.What()
	switch method := x.Sent.Method(); {
	case x.Status == http.StatusServiceUnavailable:
		i.Cause, i.Reason = reports.Throttled, fmt.Sprintf("The server turned %s away with HTTP 503: it is down, or limits the rate of requests.", what)
	case x.Denial == transcript.Throttled:
		i.Cause, i.Reason = reports.Throttled, fmt.Sprintf("The server kept throttling %s with HTTP %d.", what, x.Status)
	case x.Denial == transcript.LacksScope:
		i.Reason = fmt.Sprintf("The server wants a token with more scope for %s.", what)
	case x.Denial == transcript.Unauthenticated && d.HasCredentials():
		i.Reason = fmt.Sprintf("The server wants other credentials for %s.", what)
	case x.Denial == transcript.Unauthenticated:
		i.Reason = fmt.Sprintf("The server wants credentials for %s. %s", what, PassCredentials)
	default:
		i.Reason = fmt.Sprintf("The credentials do not allow %s.", cmp.Or(x.Sent.Subject(), what))
		// A gateway may forbid single items, or what it does not know. Without the basics, too little is left to judge.
		if !spec.MethodNamed(method).IsFeatureList() && !slices.Contains([]string{"initialize", "notifications/initialized", "ping", "server/discover"}, method) {
			i.Cause = reports.Blocked
		}
	}
	return i
}
