package specimen

import "fmt"

const listenToolsChanged = "notifications/tools/list_changed"

func listenQuirks() []Quirk {
	// opening replaces how a subscription begins. It then lasts until the client ends it.
	opening := func(open func(c *call)) quirkHandler {
		return on(listenMethod, func(c *call) object {
			open(c)
			return hang(c)
		})
	}
	// ending acknowledges a subscription, and ends it at once.
	ending := func(end func(c *call) object) quirkHandler {
		return on(listenMethod, func(c *call) object {
			c.acknowledge()
			return end(c)
		})
	}
	wantsTools := func(c *call) bool { return dig(c.params, "notifications", "toolsListChanged") == true }
	update := func(rename func(uri string) string) quirkHandler {
		return opening(func(c *call) {
			c.acknowledge()
			for _, uri := range as[[]any](dig(c.params, "notifications", "resourceSubscriptions")) {
				c.publish("notifications/resources/updated", object{"uri": rename(as[string](uri))})
			}
		})
	}
	// announcing reports a change to the subscriber for tools whenever server/discover is asked.
	announcing := func(afterCancel bool) quirkHandler {
		type subscriber struct{}
		return func(c *call, next func() object) object {
			if c.method == listenMethod && wantsTools(c) {
				c.session.values.Store(subscriber{}, c)
			}
			stored, _ := c.session.values.Load(subscriber{})
			if listen := as[*call](stored); listen != nil && c.method == "server/discover" && (afterCancel || listen.ctx.Err() == nil) {
				listen.publish(listenToolsChanged, object{})
			}
			return next()
		}
	}
	result := func(c *call, tag any) object { return c.result(object{"_meta": object{metaSubscription: tag}}) }
	cancel := func(c *call) { c.notify("notifications/cancelled", object{"requestId": c.id}) }
	noListen := func(s *Server) { delete(s.methods, listenMethod) }
	untagged := opening(func(c *call) {
		if c.acknowledge(); wantsTools(c) {
			c.notify(listenToolsChanged, nil)
		}
	})

	return atStateless([]Quirk{
		{Name: "listen-silent", Summary: "never acknowledges a subscription", Breaks: "subscriptions/acknowledged", Transport: "stdio", Hangs: true, handle: on(listenMethod, hang)},
		{
			Name: "listen-blocks", Summary: "serves nothing else while a subscription is open", Breaks: "jsonrpc/request-answered", Transport: "stdio", Hangs: true,
			handle: func(c *call, next func() object) object {
				if _, blocked := c.session.values.Load(callBlocked{}); blocked {
					return nil
				}
				if c.method == listenMethod {
					c.session.values.Store(callBlocked{}, true)
				}
				return next()
			},
		},
		{Name: "listen-answers-at-once", Summary: "answers subscriptions/listen with JSON", Breaks: "subscriptions/acknowledged", handle: on(listenMethod, func(c *call) object { return result(c, c.id) })},
		{
			Name: "listen-acknowledges-late", Summary: "announces a change before it acknowledges", Breaks: "subscriptions/acknowledged",
			handle: opening(func(c *call) {
				if wantsTools(c) {
					c.publish(listenToolsChanged, object{})
				}
				c.acknowledge()
			}),
		},
		{
			Name: "listen-result-first", Summary: "ends each subscription at once, and its result overtakes the acknowledgment", Transport: "stdio",
			handle: on(listenMethod, func(c *call) object {
				c.send(result(c, c.id))
				c.acknowledge()
				return nil
			}),
		},
		{Name: "listen-missing", Summary: "declares listChanged, and lacks subscriptions/listen", Breaks: "compat/listen-served", setup: noListen},
		{
			Name: "listen-not-offered", Summary: "announces no changes, and lacks subscriptions/listen",
			setup: func(s *Server) {
				noListen(s)
				s.capabilities["tools"], s.capabilities["prompts"], s.capabilities["resources"] = object{}, object{}, object{}
			},
		},
		{Name: "listen-grants-nothing", Summary: "acknowledges an empty filter", handle: opening(func(c *call) { c.publish(listenAcknowledged, object{"notifications": object{}}) })},
		{
			Name: "listen-grants-unasked", Summary: "acknowledges a kind that was not requested", Breaks: "subscriptions/acknowledges-subset",
			handle: opening(func(c *call) {
				c.publish(listenAcknowledged, object{"notifications": object{"toolsListChanged": true}})
			}),
		},
		{Name: "listen-untagged", Summary: "announces a change without the subscription's id", Breaks: "subscriptions/tagged", handle: untagged},
		{Name: "listen-untagged-stdio", Summary: "announces a change on stdio without the subscription's id", Breaks: "subscriptions/tagged", Transport: "stdio", handle: untagged},
		{
			Name: "listen-tag-as-string", Summary: "turns the subscription's id into a string", Breaks: "subscriptions/tagged", Transport: "stdio",
			handle: opening(func(c *call) {
				c.notify(listenAcknowledged, object{"notifications": object{}, "_meta": object{metaSubscription: fmt.Sprint(c.id)}})
			}),
		},
		{
			Name: "listen-ignores-filter", Summary: "announces changed tools on every subscription", Breaks: "subscriptions/filter-respected", Transport: "stdio",
			handle: opening(func(c *call) {
				c.acknowledge()
				c.publish(listenToolsChanged, object{})
			}),
		},
		{Name: "listen-updates-part", Summary: "announces an update of a part of a subscribed resource", handle: update(func(uri string) string { return uri + "/part" })},
		{Name: "listen-updates-other", Summary: "announces an update of another resource", Breaks: "subscriptions/changes-only-on-request", Transport: "stdio", handle: update(func(string) string { return "other://resource" })},
		{
			Name: "listen-broadcasts", Summary: "announces changed tools to a client without a subscription", Breaks: "subscriptions/changes-only-on-request", Transport: "stdio",
			handle: before("conform/no-such-method", func(c *call) { c.notify(listenToolsChanged, nil) }),
		},
		{Name: "listen-busy", Summary: "keeps announcing changes to a subscriber", Transport: "stdio", handle: announcing(false)},
		{Name: "listen-outlives-cancel", Summary: "keeps announcing changes after the client has cancelled", Breaks: "subscriptions/stops-on-cancel", Transport: "stdio", handle: announcing(true)},
		{
			Name: "listen-progress-untagged", Summary: "reports progress on server/discover without a subscriptionId",
			handle: listenProgress(object{}),
		},
		{
			Name: "listen-progress-tagged", Summary: "puts a subscriptionId on the progress of an ordinary request", Breaks: "subscriptions/tag-only-on-subscriptions",
			handle: listenProgress(object{metaSubscription: 1}),
		},
		{Name: "listen-ends-with-result", Summary: "ends each subscription with a result", handle: ending(func(c *call) object { return result(c, c.id) })},
		{
			Name: "listen-ends-with-cancellation", Summary: "ends each subscription with a cancellation", Transport: "stdio",
			handle: ending(func(c *call) object {
				cancel(c)
				return nil
			}),
		},
		{
			Name: "listen-ends-with-both", Summary: "ends each subscription with a cancellation and a result",
			handle: ending(func(c *call) object {
				cancel(c)
				return result(c, c.id)
			}),
		},
		{Name: "listen-ends-unannounced", Summary: "closes each subscription's stream without a word", Breaks: "subscriptions/graceful-end", handle: ending(func(*call) object { return nil })},
		{Name: "listen-result-mistagged", Summary: "ends a subscription with a result that names another", Breaks: "subscriptions/result-tagged", handle: ending(func(c *call) object { return result(c, "another") })},
		{
			Name: "listen-cancels-other", Summary: "sends a cancellation for an ordinary request", Breaks: "subscriptions/cancels-only-listen",
			handle: func(c *call, next func() object) object {
				if c.method == "resources/list" {
					cancel(c)
				}
				return next()
			},
		},
	})
}

func listenProgress(meta object) quirkHandler {
	return editResult("server/discover", func(c *call, _ object) {
		if token := c.meta("progressToken"); token != nil {
			c.notify("notifications/progress", object{"progressToken": token, "progress": 1, "_meta": meta})
		}
	})
}
