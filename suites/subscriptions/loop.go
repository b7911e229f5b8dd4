package subscriptions

import (
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const (
	// loopRounds is how many listings in a row have to draw a notice. One or two may finish loading the list.
	loopRounds = 4
	// firstNoticeTime is short, since every correct server waits it out.
	firstNoticeTime = 25 * time.Millisecond
)

var listingSettles = &harness.Check{
	ID:      "compat/listing-announces-no-change",
	Level:   spec.Advice,
	SkipIf:  onlyIfAnnounces,
	Section: "https://github.com/microsoft/aspire/issues/14375",
	Also:    []spec.Section{"server/tools#list-changed-notification"},
	Rule:    "Reading a list does not make the server announce that it has changed. Clients list again at each notice, and VS Code was reported to do so without end.",
	Sends:   "Each list that has listChanged, while it listens for notices. It lists again after each notice.",
	Passes:  "The notices stop within four rounds, or come without a listing too.",
	Fix:     "Announce a change only where the list differs from what it was, and never from the handler of the list.",
	Start:   harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		lists := announced(c.Server())
		stop, listening := listenForChanges(c, lists)
		defer stop()
		if !listening {
			c.Untested(reports.NotSeen, "The server opened no stream for its notices.")
			return
		}
		sent := make([]*harness.Pending, len(lists))
		for i, list := range lists {
			sent[i] = c.Send(list.Name, nil)
		}
		for _, listing := range sent {
			c.Given(listing.Await()).To(harness.BeAnswered())
		}
		c.Await(nil, harness.UpTo(firstNoticeTime), harness.Optional())
		for i, list := range lists {
			if sent[i].Await().IsResult() {
				judgeLoop(c, list, sent[i].Request)
			}
		}
	},
}

func announced(server *transcript.Server) []features.List {
	return slices.DeleteFunc([]features.List{features.Tools, features.Resources, features.Prompts},
		func(list features.List) bool { return !server.Declares(list.Capability + ".listChanged") })
}

func onlyIfAnnounces(server *transcript.Server) string {
	if len(announced(server)) == 0 {
		return "The server declares listChanged for no list."
	}
	return ""
}

func noticeOf(list features.List) string { return "notifications/" + list.Capability + "/list_changed" }

// listenForChanges opens what carries notices in the revision and transport.
func listenForChanges(c *harness.Conn, lists []features.List) (stop func(), listening bool) {
	aside := harness.Breaking("no rule, but other checks judge how the server listens")
	switch {
	case c.Revision().IsStateless():
		filter := harness.Object{}
		for _, list := range lists {
			filter[traffic.FilterMembers[noticeOf(list)]] = true
		}
		listen := c.Send(traffic.ListenMethod, harness.Object{"notifications": filter}, aside)
		acknowledgment := c.Await(func(e *transcript.Event) bool { return e.Kind == transcript.Received && e.Method() == acknowledged },
			harness.During(listen), harness.UpTo(c.Options().Timeout/10))
		return listen.Cancel, acknowledgment != nil
	case c.Transport() == spec.HTTP:
		// Notices may also come on the stream of the listing.
		get := c.HTTP(http.MethodGet, aside)
		probe.Head(c, get, probe.Grace)
		return get.HangUp, true
	}
	return func() {}, true
}

// judgeLoop lists again at each notice, as a client does.
func judgeLoop(c *harness.Conn, list features.List, listing *transcript.Event) {
	noticeAfter := func(request *transcript.Event, wait time.Duration) *transcript.Event {
		return c.Await(func(e *transcript.Event) bool {
			_, isNotice := e.Notification(noticeOf(list))
			return isNotice && !e.Time.Before(request.Time)
		}, harness.UpTo(wait), harness.Optional())
	}
	notice := noticeAfter(listing, 0)
	for round := 1; notice != nil && round < loopRounds; round++ {
		notice = noticeAfter(c.Call(list.Name, nil).Request, probe.Grace)
	}
	if notice != nil {
		// Notices that go on without a listing are not its doing. Those of the last one get time to arrive first.
		c.Await(nil, harness.UpTo(probe.Grace/2), harness.Optional())
		if noticeAfter(c.Call(probe.NoSuchMethod, nil).Request, 2*probe.Grace) != nil {
			notice = nil
		}
	}
	if notice == nil {
		c.About(list.Name).Pass()
		return
	}
	c.About(list.Name).Fail(notice, "Each of %d %s requests in a row drew %s, and none came without one. A client that lists again at each notice never stops.",
		loopRounds, list.Name, noticeOf(list))
}
