// Package discovery finds out which transport and revisions a target speaks, and says what is wrong where it speaks none.
package discovery

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Options say which revisions the user wants judged. By default that is the newest of each era.
type Options struct {
	Revisions    []spec.Revision
	AllRevisions bool
	// Observer returns what is given the events of a new connection.
	Observer func() func(*client.Conn, *transcript.Event)
}

// Outcome is what discovery found out.
type Outcome struct {
	// Results holds one for each revision to judge, oldest first.
	Results []*Result
	// Spoken holds the newest revision of each era that the server speaks.
	Spoken []spec.Revision
	// RoundTrip is how long the quickest first request to a URL took. It is 0 for a process.
	RoundTrip time.Duration
}

type discoverer struct {
	Options
	ctx       context.Context
	dialer    *client.Dialer
	roundTrip time.Duration
}

// eras holds the result of each era's probe. Each has a connection of its own, one after the other, since
// a probe of one era may end a process of the other, or commit it.
type eras struct{ handshake, stateless *Result }

// Discover probes the dialer's target, and sets its LaunchTime. What rules out a verdict goes to its NoVerdict.
func Discover(ctx context.Context, dialer *client.Dialer, options Options) (outcome Outcome) {
	d := &discoverer{Options: options, ctx: ctx, dialer: dialer}
	if found := d.probeEras(); found.handshake.speaks || found.stateless.speaks {
		outcome.Results, outcome.Spoken = d.results(found), d.spoken(found)
	} else {
		outcome.Results = d.withoutEra(found)
	}
	if dialer.URL != nil {
		outcome.RoundTrip = max(d.roundTrip, time.Nanosecond)
	}
	return outcome
}

func (d *discoverer) results(found eras) (results []*Result) {
	for _, revision := range spec.Revisions() {
		if r := d.resultFor(revision, found); r != nil {
			r.Server.SpeaksHandshake, r.Server.SpeaksStateless = found.handshake.speaks, found.stateless.speaks
			r.Server.OtherEra = found.stateless.reply
			if revision.IsStateless() {
				r.Server.OtherEra = found.handshake.reply
			}
			results = append(results, r)
		}
	}
	return results
}

func (d *discoverer) spoken(found eras) (spoken []spec.Revision) {
	for _, r := range []*Result{found.handshake, found.stateless} {
		if r.speaks {
			spoken = append(spoken, r.Server.Revision)
		} else if r.incident != nil && r.incident.Cause == reports.Throttled && len(d.Revisions) == 0 {
			d.dialer.NoVerdict(r.incident.Reason + " Whether it speaks " + string(r.Server.Revision) + " is not known.")
		}
	}
	return spoken
}

func (d *discoverer) probeEras() (found eras) {
	kind, startup := spec.Stdio, d.dialer.StartupTimeout
	if d.dialer.URL != nil {
		kind = spec.HTTP
	}
	found.handshake = d.initialize(kind, spec.V20251125, startup)
	timeout := startup
	if found.handshake.answered() {
		timeout = min(startup, d.dialer.AfterLaunch())
	} else if found.handshake.timedOut() {
		timeout = d.afterSilence()
	}
	found.stateless = d.serverDiscover(kind, timeout, !found.handshake.speaks)
	if found.handshake.timedOut() && found.stateless.answered() {
		// A slow first launch looks like silence.
		found.handshake = d.initialize(kind, spec.V20251125, min(startup, d.dialer.AfterLaunch()))
	}
	if !found.handshake.speaks && !found.stateless.speaks && kind == spec.HTTP && found.handshake.suggestsSSE() {
		if sse := d.initialize(spec.SSE, spec.V20251125, startup); sse.showsSSE(found.handshake.reply) {
			found.handshake, found.stateless.reply = sse, nil
		}
	}
	found.handshake = d.tryOlderRevisions(found)
	return found
}

// afterSilence is the time for server/discover once initialize has timed out. All probes of a silent target then fit in 1.25 start-up timeouts.
func (d *discoverer) afterSilence() time.Duration { return d.dialer.StartupTimeout / 8 }

// tryOlderRevisions follows up where the newest got a refusal, or a version that is not known.
func (d *discoverer) tryOlderRevisions(found eras) *Result {
	r := found.handshake
	isRefused := r.answered() && (r.reply.IsError() || r.status() == http.StatusBadRequest)
	if !r.answered() || r.incident != nil || r.agreed() || (!r.speaks && !isRefused) {
		return r
	}
	for _, revision := range slices.Backward(spec.Between(spec.V20241105, spec.V20250618)) {
		if !r.speaks && found.stateless.speaks && !r.reply.Err().Get("data", "supported").Contains(string(revision)) {
			continue
		}
		if older := d.initialize(r.Server.Transport, revision, d.dialer.AfterLaunch()); older.agreed() {
			return older
		}
	}
	// A date after the last known revision may be a real one. Any other version is a fault, to be judged as the one that was asked for.
	if _, err := time.Parse(time.DateOnly, string(r.offered())); r.speaks && err == nil && r.offered() > slices.Max(spec.Revisions()) {
		r.speaks = false
	}
	return r
}

// resultFor returns nil if the revision is not to be judged.
func (d *discoverer) resultFor(revision spec.Revision, found eras) *Result {
	r := found.handshake
	if revision.IsStateless() {
		r = found.stateless
	}
	isNamed, isNewest := slices.Contains(d.Revisions, revision), r.speaks && r.Server.Revision == revision
	switch {
	case !isNamed && !d.AllRevisions && (len(d.Revisions) > 0 || !isNewest):
		return nil
	case isNewest:
		return r
	case r.speaks && !revision.IsStateless():
		if r = d.initialize(r.Server.Transport, revision, d.dialer.StartupTimeout); r.speaks && r.offered() == revision {
			return r
		}
	}
	if r.incident != nil {
		d.dialer.NoVerdict(d.diagnose(r))
	}
	if r.incident != nil || !isNamed {
		return nil
	}
	return &Result{
		Server: &transcript.Server{Revision: revision, Transport: found.handshake.Server.Transport, FirstReply: r.reply},
		Events: slices.Concat(found.handshake.Events, found.stateless.Events), NotSpoken: true,
	}
}

// withoutEra says what is wrong with a target that took neither probe, and returns what can still be judged.
func (d *discoverer) withoutEra(found eras) []*Result {
	r := found.handshake
	if d.ctx.Err() != nil {
		return nil
	}
	if d.dialer.URL == nil && r.reply != nil && !r.answered() && !found.stateless.answered() {
		if framed := d.initializeWithHeaders(d.dialer.StartupTimeout / 10); framed.speaks {
			d.dialer.NoVerdict(framed.Obstacle.Reason)
			return []*Result{framed}
		}
	}
	if wantsCredentials(found.stateless.status()) && !wantsCredentials(r.status()) {
		r = found.stateless
	}
	d.dialer.NoVerdict(d.diagnose(r))
	switch {
	case wantsCredentials(r.status()):
		return d.withoutCredentials(r)
	case r.Server.Transport == spec.SSE:
		// What is wrong with the stream itself can be judged.
		r.Server.Revision, r.Server.SpeaksHandshake, r.Server.NoSession = spec.V20241105, true, true
		if r.status() == http.StatusNotFound || r.status() == http.StatusMethodNotAllowed {
			r.dropUnanswered() // it follows from the endpoint being wrong
		}
		r.Obstacle = &client.Incident{Cause: reports.Unresponsive, Reason: "No session could be opened."}
		return []*Result{r}
	}
	return nil
}

// withoutCredentials plans the checks that need none. Which revision the server speaks cannot be known without them.
func (d *discoverer) withoutCredentials(refused *Result) (results []*Result) {
	revisions := slices.Sorted(slices.Values(d.Revisions))
	if len(revisions) == 0 {
		revisions = spec.Only(refused.Server.Revision)
	}
	refused.reply.Head.HTTP.Judged = true
	for _, revision := range slices.Compact(revisions) {
		results = append(results, &Result{Server: &transcript.Server{
			Revision: revision, AskedRevision: revision, Transport: refused.Server.Transport, URL: d.dialer.URL, FirstReply: refused.reply, NeedsAuth: true,
		}})
	}
	return results
}
