package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

const (
	throttleRetries = 3
	// throttleBudget is how many of the longest pauses a run waits in all.
	throttleBudget = 12
)

// AccessDenials are those that concern credentials.
var AccessDenials = []transcript.Denial{transcript.Unauthenticated, transcript.LacksScope, transcript.Forbidden}

// EndsScenario reports whether nothing more can be learnt after a response. A plain 403 may concern one request alone.
func EndsScenario(x *transcript.Exchange) bool {
	return x.Denial != "" && x.Denial != transcript.Forbidden && !x.Judged && !x.Optional
}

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

// judges reports whether the sender takes a denial for an answer.
func (r Request) judges(denial transcript.Denial, status int) bool {
	return slices.Contains(r.Judges, denial) || (status == http.StatusServiceUnavailable && slices.Contains(r.Judges, transcript.Unavailable))
}

// pauseAfter returns how long to wait before the request is sent again, and whether to do so.
func (e *exchange) pauseAfter(response *http.Response, retries int) (time.Duration, bool) {
	// A bare 503 can also come from a gateway that lost the answer, after the tool has run.
	mayHaveRun := response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") == ""
	if denialOf(response) != transcript.Throttled || e.request.judges(transcript.Throttled, response.StatusCode) ||
		retries == throttleRetries || (mayHaveRun && e.request.HasEffects) {
		return 0, false
	}
	pause := max(retryAfter(response.Header, retries), 0)
	return pause, pause <= e.Timeout && e.throttled.Add(int64(pause)) <= int64(throttleBudget*e.Timeout)
}

func (e *exchange) sendPastThrottling(ctx context.Context) (head, error) {
	for retries := 0; ; retries++ {
		began := time.Now()
		h, err := e.followRedirects(ctx)
		if err != nil {
			return h, err
		}
		pause, again := e.pauseAfter(h.Response, retries)
		if !again {
			return h, nil
		}
		_ = h.Body.Close()
		e.monitor.noteThrottling(time.Since(began), pause)
		try := *e.x
		h.copyTo(&try, e.request)
		e.sink.Record(&transcript.Event{Kind: transcript.Status, HTTP: &try, Retried: true, Note: fmt.Sprintf("the request is sent again after %s", pause.Round(time.Millisecond))})
		if !sleep(ctx, pause) {
			return h, ctx.Err()
		}
	}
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
