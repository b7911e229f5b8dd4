package subscriptions

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// deliveries judges what comes on each subscription, and what comes outside any.
var deliveries = &harness.Watcher{
	Name:      "subscriptions",
	Revisions: spec.Stateless(),
	Judges:    []*harness.Check{tagged, opens, filterRespected, subset, onlySubscribed, tagOnlyThere, stops, graceful, resultTagged, cancelsOnlyListen},
	Watch:     func(w *harness.Watch) func(*transcript.Event) { return (&watcher{w: w}).see },
}

// subscription is what a watcher knows of one listen request.
type subscription struct {
	request      *transcript.Event
	opened       bool // something has come on it
	delivered    bool // a change has
	endAnnounced bool
	// cancelled is set when the client cancels on stdio, and fence is its next request. Once that is answered, the subscription is over.
	cancelled, over bool
	next            *transcript.Event
}

func (s *subscription) id() transcript.Value { return s.request.Message.ID() }

func (s *subscription) filter() transcript.Value {
	return s.request.Message.Params().Get("notifications")
}

func (s *subscription) asksFor(method string) bool {
	kind, known := traffic.FilterMembers[method]
	return known && isOn(s.filter().Get(kind))
}

// mayAskFor also takes in the notifications of an extension, where the filter has a member that the core protocol lacks.
func (s *subscription) mayAskFor(e *transcript.Event) bool {
	if _, err := traffic.Validate(e, e.Revision); !errors.Is(err, protocol.ErrNoSchema) || traffic.FilterMembers[e.Method()] != "" {
		return s.asksFor(e.Method())
	}
	for member, asked := range s.filter().Members() {
		if isOn(asked) && !slices.Contains(slices.Collect(maps.Values(traffic.FilterMembers)), member) {
			return true
		}
	}
	return false
}

func isOn(member transcript.Value) bool { return member.IsTrue() || member.Len() > 0 }

// watcher follows the subscriptions of one connection. Only the client's requests add to its state.
type watcher struct {
	w             *harness.Watch
	subscriptions []*subscription
}

func (lw *watcher) find(match func(*subscription) bool) *subscription {
	for _, s := range slices.Backward(lw.subscriptions) {
		if match(s) {
			return s
		}
	}
	return nil
}

func (lw *watcher) withID(id transcript.Value) *subscription {
	return lw.find(func(s *subscription) bool { return s.id().Equal(id) })
}

// carrying returns the subscription whose HTTP response an event is part of.
func (lw *watcher) carrying(e *transcript.Event) *subscription {
	return lw.find(func(s *subscription) bool { return e.HTTP != nil && s.request.HTTP == e.HTTP })
}

func (lw *watcher) see(e *transcript.Event) {
	switch {
	case e.Kind == transcript.Sent:
		lw.seeSent(e)
	case e.IsAnswer():
		lw.seeAnswer(e)
	case e.Kind == transcript.Received && e.Message.IsNotification():
		lw.seeNotification(e)
	case e.Kind == transcript.BodyEnd && e.Note == "":
		if s := lw.carrying(e); s != nil && s.opened && !s.endAnnounced {
			lw.w.For(graceful).Fail(e, "The server closed the stream of subscription %s with neither a result nor a cancellation.", s.id())
		}
	}
}

func (lw *watcher) seeSent(e *transcript.Event) {
	for _, s := range lw.subscriptions {
		if s.cancelled && s.next == nil && e.Message.IsRequest() {
			s.next = e
		}
	}
	switch e.Message.Method() {
	case traffic.ListenMethod:
		lw.subscriptions = append(lw.subscriptions, &subscription{request: e})
	case "notifications/cancelled":
		if s := lw.withID(e.Message.Params().Get("requestId")); s != nil && e.HTTP == nil {
			s.cancelled = true
		}
	}
}

func (lw *watcher) seeAnswer(e *transcript.Event) {
	for _, s := range lw.subscriptions {
		switch {
		case s.over && s.delivered && s.next != e.Request:
			lw.w.For(stops).Pass()
		case s.next == e.Request:
			s.over = true
		case s.request == e.Request:
			s.endAnnounced = true
			if !s.cancelled && e.Message.IsResult() {
				lw.w.For(graceful).Pass()
			}
			// That the tag is there at all is the schema's to judge.
			if tag := e.Message.Result().Get("_meta", spec.MetaSubscription); tag.Exists() {
				lw.w.For(resultTagged).That(tag.Equal(s.id()), tag, "The result that ends subscription %s has the subscriptionId %s.", s.id(), tag)
			}
		}
	}
}

func (lw *watcher) seeNotification(e *transcript.Event) {
	w, method, tag := lw.w, e.Message.Method(), e.Message.Params().Get("_meta", spec.MetaSubscription)
	if method == "notifications/cancelled" {
		id := e.Message.Params().Get("requestId")
		s := lw.withID(id)
		if w.For(cancelsOnlyListen).That(s != nil, id, "The server sent notifications/cancelled for the id %s, which is not that of a subscription.", id) {
			s.endAnnounced = true
			w.For(graceful).Pass()
		}
		return
	}

	_, isChange := traffic.FilterMembers[method]
	s := lw.ownerOf(e, tag)
	switch {
	case s != nil && tag.Exists():
		w.That(tag.Equal(s.id()), tag, "On subscription %s, %s has the subscriptionId %s.", s.id(), method, tag)
		lw.seeDelivery(s, e)
	case s != nil:
		w.Fail(e, "On subscription %s, %s has no subscriptionId.", s.id(), method)
		lw.seeDelivery(s, e)
	case traffic.IsUnrelatedChange(e): // which is a must of its own
	case isChange:
		w.For(onlySubscribed).About(method).Fail(e, "The server sent %s outside any subscription.", method)
	default:
		w.For(tagOnlyThere).That(!tag.Exists(), tag, "The server sent %s outside any subscription, but with the subscriptionId %s.", method, tag)
	}
}

// ownerOf returns the subscription that a notification came on, or nil. On stdio, one with a wrong tag or none
// goes to the subscription that was waiting for it.
func (lw *watcher) ownerOf(e *transcript.Event, tag transcript.Value) *subscription {
	if e.HTTP != nil {
		return lw.carrying(e)
	}
	if s := lw.withID(tag); s != nil {
		return s
	}
	return lw.find(func(s *subscription) bool {
		if e.Message.Method() == acknowledged {
			return !s.opened
		}
		return s.opened && !s.cancelled && !s.endAnnounced && s.asksFor(e.Message.Method())
	})
}

func (lw *watcher) seeDelivery(s *subscription, e *transcript.Event) {
	w, method := lw.w, e.Message.Method()
	if !s.opened {
		s.opened = true
		w.For(opens).That(method == acknowledged, e, "The first message on subscription %s is %s, not its acknowledgment.", s.id(), method)
	}
	if method == acknowledged {
		lw.seeAcknowledged(s, e.Message.Params().Get("notifications"))
		return
	}
	if s.delivered = true; s.over {
		w.For(stops).Fail(e, "The server sent %s on subscription %s after the client had cancelled it.", method, s.id())
	}
	if !w.For(filterRespected).That(s.mayAskFor(e), e, "Subscription %s did not ask for %s, but was sent it.", s.id(), method) || !s.asksFor(method) {
		return
	}
	uri := e.Message.Params().Get("uri")
	related := traffic.FilterMembers[method] != traffic.ResourceUpdates || slices.ContainsFunc(s.filter().Get(traffic.ResourceUpdates).Items(), func(subscribed transcript.Value) bool {
		return strings.HasPrefix(uri.Text(), subscribed.Text())
	})
	w.For(onlySubscribed).About(method).That(related, uri, "The server announced an update of %s, which is not a subscribed resource or below one.", uri)
}

func (lw *watcher) seeAcknowledged(s *subscription, agreed transcript.Value) {
	j := lw.w.For(subset)
	for _, kind := range []struct{ member, feature string }{
		{"toolsListChanged", "tools"}, {"promptsListChanged", "prompts"}, {"resourcesListChanged", "resources"}, {traffic.ResourceUpdates, "resources"},
	} {
		granted, asked := agreed.Get(kind.member), s.filter().Get(kind.member)
		switch {
		case !isOn(granted):
		case !isOn(asked), slices.ContainsFunc(granted.Items(), func(uri transcript.Value) bool { return !asked.Contains(uri.Text()) }):
			j.Fail(granted, "The server acknowledged %s as %s, which was not requested.", kind.member, granted)
			return
		case !lw.w.Declares(kind.feature):
			j.Fail(granted, "The server acknowledged %s, but does not declare %s.", kind.member, kind.feature)
			return
		}
	}
	j.Pass()
}
