package probe

import (
	"net/http"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// NoticeTime is how long a server gets to notice that a stream was closed. The TypeScript SDK's client gives up after half of it.
func NoticeTime(c *harness.Conn) time.Duration { return min(5*time.Second, c.Options().Timeout) }

// Reopen sends GETs until one is not refused, or the server has had time to notice that the last stream was closed.
// The head is nil where it was held back.
func Reopen(c *harness.Conn, options ...harness.Option) (get *harness.Pending, head *transcript.Event) {
	options = append(options, harness.Breaking("no rule, but it opens a stream again at once"))
	giveUp := time.Now().Add(NoticeTime(c))
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		get = c.HTTP(http.MethodGet, options...)
		head = Head(c, get, c.Options().Timeout/5)
		if head == nil || head.HTTP.Status < http.StatusBadRequest || head.HTTP.Status == http.StatusMethodNotAllowed || time.Now().After(giveUp) {
			return get, head
		}
		c.Await(nil, harness.UpTo(min(pause, time.Until(giveUp)))) // not optional, so that a failure is tried again alone
	}
}

// HasEndedSession does not wait for the reply, since that would stop the scenario if so.
func HasEndedSession(c *harness.Conn) bool {
	head := Head(c, c.SendProbe(), c.Options().Timeout)
	return head == nil || head.HTTP.Status >= http.StatusBadRequest
}
