package link

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

const (
	throttleRetries = 3
	// throttleBudget is how many of the longest pauses a run waits in all.
	throttleBudget = 12
)

// denialOf takes a 503 for throttling unless it can be the server's own answer, since that is how nginx limits a rate.
func denialOf(response *http.Response) transcript.Denial {
	head := transcript.Exchange{Header: response.Header}
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return transcript.Unauthenticated
	case http.StatusForbidden:
		if strings.Contains(strings.Join(response.Header.Values("WWW-Authenticate"), ","), "insufficient_scope") {
			return transcript.LacksScope
		}
		return transcript.Forbidden
	case http.StatusTooManyRequests:
		return transcript.Throttled
	case http.StatusServiceUnavailable:
		if response.Header.Get("Retry-After") != "" || (head.MediaType() != "application/json" && !head.IsStream()) {
			return transcript.Throttled
		}
	}
	return ""
}

// Throttle bounds how long a run waits for a server that limits its rate.
type Throttle struct {
	MaxPause time.Duration
	spent    atomic.Int64
}

// pauseAfter returns how long to wait before the request is sent again, and whether to do so.
func (t *Throttle) pauseAfter(request Request, response *http.Response, retries int) (time.Duration, bool) {
	// A bare 503 can also come from a gateway that lost the answer, after the tool has run.
	mayHaveRun := response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") == ""
	if denialOf(response) != transcript.Throttled || slices.Contains(request.Judges, transcript.Throttled) ||
		retries == throttleRetries || (mayHaveRun && request.HasEffects) {
		return 0, false
	}
	pause := max(retryAfter(response.Header, retries), 0)
	return pause, pause <= t.MaxPause && t.spent.Add(int64(pause)) <= int64(throttleBudget*t.MaxPause)
}

func retryAfter(header http.Header, retries int) time.Duration {
	value := header.Get("Retry-After")
	// A number that is out of range gives the largest, which is days.
	if seconds, err := strconv.ParseUint(value, 10, 20); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 500 * time.Millisecond << retries
	}
	// The date is by the server's clock.
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until)
}
