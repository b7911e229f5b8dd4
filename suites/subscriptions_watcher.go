package suites

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

const listenUpdates = "resourceSubscriptions"

// listenKinds gives the member of a filter that asks for each notification.
var listenKinds = map[string]string{
	"notifications/tools/list_changed":     "toolsListChanged",
	"notifications/prompts/list_changed":   "promptsListChanged",
	"notifications/resources/list_changed": "resourcesListChanged",
	"notifications/resources/updated":      listenUpdates,
}

// subscription is what a watcher knows of one listen request.
type subscription struct {
	request      *event
	opened       bool // something has come on it
	delivered    bool // a change has
	endAnnounced bool
	// cancelled is set when the client cancels on stdio, and fence is its next request. Once that is answered, the subscription is over.
	cancelled, over bool
	fence           *event
}

func (s *subscription) id() value     { return s.request.Message.ID() }
func (s *subscription) filter() value { return s.request.Message.Params().Get("notifications") }

func (s *subscription) asksFor(method string) bool {
	kind, known := listenKinds[method]
	return known && listenIsOn(s.filter().Get(kind))
}

func listenIsOn(member value) bool { return member.IsTrue() || member.Len() > 0 }

// listenWatcher follows the subscriptions of one connection. Only the client's requests add to its state.
type listenWatcher struct {
	w             *harness.Watch
	subscriptions []*subscription
}

func (lw *listenWatcher) find(match func(*subscription) bool) *subscription {
	for _, s := range slices.Backward(lw.subscriptions) {
		if match(s) {
			return s
		}
	}
	return nil
}

func (lw *listenWatcher) withID(id value) *subscription {
	return lw.find(func(s *subscription) bool { return s.id().Equal(id) })
}

// carrying returns the subscription whose HTTP response an event is part of.
func (lw *listenWatcher) carrying(e *event) *subscription {
	return lw.find(func(s *subscription) bool { return e.HTTP != nil && s.request.HTTP == e.HTTP })
}

func (lw *listenWatcher) see(e *event) {
	switch {
	case e.Kind == transcript.Sent:
		lw.seeSent(e)
	case e.IsAnswer():
		lw.seeAnswer(e)
	case e.Kind == transcript.Received && e.Message.IsNotification():
		lw.seeNotification(e)
	case e.Kind == transcript.BodyEnd && e.Note == "":
		if s := lw.carrying(e); s != nil && s.opened && !s.endAnnounced {
			lw.w.For(listenGraceful).Fail(e, "The server closed the stream of subscription %s with neither a result nor a cancellation.", s.id())
		}
	}
}

func (lw *listenWatcher) seeSent(e *event) {
	for _, s := range lw.subscriptions {
		if s.cancelled && s.fence == nil && e.Message.IsRequest() {
			s.fence = e
		}
	}
	switch e.Message.Method() {
	case listenMethod:
		lw.subscriptions = append(lw.subscriptions, &subscription{request: e})
	case "notifications/cancelled":
		if s := lw.withID(e.Message.Params().Get("requestId")); s != nil && e.HTTP == nil {
			s.cancelled = true
		}
	}
}

func (lw *listenWatcher) seeAnswer(e *event) {
	for _, s := range lw.subscriptions {
		switch {
		case s.over && s.delivered && s.fence != e.Request:
			lw.w.For(listenStops).Pass()
		case s.fence == e.Request:
			s.over = true
		case s.request == e.Request:
			s.endAnnounced = true
			if !s.cancelled && e.Message.IsResult() {
				lw.w.For(listenGraceful).Pass()
			}
			// That the tag is there at all is the schema's to judge.
			if tag := e.Message.Result().Get("_meta", listenTag); tag.Exists() {
				lw.w.For(listenResultTagged).That(tag.Equal(s.id()), tag, "The result that ends subscription %s has the subscriptionId %s.", s.id(), tag)
			}
		}
	}
}

func (lw *listenWatcher) seeNotification(e *event) {
	w, method, tag := lw.w, e.Message.Method(), e.Message.Params().Get("_meta", listenTag)
	if method == "notifications/cancelled" {
		id := e.Message.Params().Get("requestId")
		s := lw.withID(id)
		if w.For(listenCancelsOnlyListen).That(s != nil, id, "The server sent notifications/cancelled for the id %s, which is not that of a subscription.", id) {
			s.endAnnounced = true
			w.For(listenGraceful).Pass()
		}
		return
	}

	_, isChange := listenKinds[method]
	s := lw.ownerOf(e, tag)
	switch {
	case s != nil && tag.Exists():
		w.That(tag.Equal(s.id()), tag, "On subscription %s, %s has the subscriptionId %s.", s.id(), method, tag)
		lw.seeDelivery(s, e)
	case s != nil:
		w.Fail(e, "On subscription %s, %s has no subscriptionId.", s.id(), method)
		lw.seeDelivery(s, e)
	case httpIsUnrelatedChange(e): // which is a must of its own
	case isChange:
		w.For(listenOnlySubscribed).About(method).Fail(e, "The server sent %s outside any subscription.", method)
	default:
		w.For(listenTagOnlyThere).That(!tag.Exists(), tag, "The server sent %s outside any subscription, but with the subscriptionId %s.", method, tag)
	}
}

// ownerOf returns the subscription that a notification came on, or nil. On stdio, one with a wrong tag or none
// goes to the subscription that was waiting for it.
func (lw *listenWatcher) ownerOf(e *event, tag value) *subscription {
	if e.HTTP != nil {
		return lw.carrying(e)
	}
	if s := lw.withID(tag); s != nil {
		return s
	}
	return lw.find(func(s *subscription) bool {
		if e.Message.Method() == listenAcknowledged {
			return !s.opened
		}
		return s.opened && !s.cancelled && !s.endAnnounced && s.asksFor(e.Message.Method())
	})
}

func (lw *listenWatcher) seeDelivery(s *subscription, e *event) {
	w, method := lw.w, e.Message.Method()
	if !s.opened {
		s.opened = true
		w.For(listenOpens).That(method == listenAcknowledged, e, "The first message on subscription %s is %s, not its acknowledgment.", s.id(), method)
	}
	if method == listenAcknowledged {
		lw.seeAcknowledged(s, e.Message.Params().Get("notifications"))
		return
	}
	if s.delivered = true; s.over {
		w.For(listenStops).Fail(e, "The server sent %s on subscription %s after the client had cancelled it.", method, s.id())
	}
	if !w.For(listenFilter).That(s.asksFor(method), e, "Subscription %s did not ask for %s, but was sent it.", s.id(), method) {
		return
	}
	uri := e.Message.Params().Get("uri")
	related := listenKinds[method] != listenUpdates || slices.ContainsFunc(s.filter().Get(listenUpdates).Items(), func(subscribed value) bool {
		return strings.HasPrefix(uri.Text(), subscribed.Text())
	})
	w.For(listenOnlySubscribed).About(method).That(related, uri, "The server announced an update of %s, which is not a subscribed resource or below one.", uri)
}

func (lw *listenWatcher) seeAcknowledged(s *subscription, agreed value) {
	j := lw.w.For(listenSubset)
	for _, kind := range []struct{ member, feature string }{
		{"toolsListChanged", "tools"}, {"promptsListChanged", "prompts"}, {"resourcesListChanged", "resources"}, {listenUpdates, "resources"},
	} {
		granted, asked := agreed.Get(kind.member), s.filter().Get(kind.member)
		switch {
		case !listenIsOn(granted):
		case !listenIsOn(asked), slices.ContainsFunc(granted.Items(), func(uri value) bool { return !contains(asked, uri.Text()) }):
			j.Fail(granted, "The server acknowledged %s as %s, which was not requested.", kind.member, granted)
			return
		case !lw.w.Declares(kind.feature):
			j.Fail(granted, "The server acknowledged %s, but does not declare %s.", kind.member, kind.feature)
			return
		}
	}
	j.Pass()
}
