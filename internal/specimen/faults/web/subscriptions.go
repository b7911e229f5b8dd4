package web

import (
	"fmt"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

const listenToolsChanged = "notifications/tools/list_changed"

func listenQuirks() []specimen.Quirk {
	// opening replaces how a subscription begins. It then lasts until the client ends it.
	opening := func(open func(c *specimen.Call)) specimen.Handler {
		return hook.On(specimen.ListenMethod, func(c *specimen.Call) object {
			open(c)
			return specimen.Hang(c)
		})
	}
	// ending acknowledges a subscription, and ends it at once.
	ending := func(end func(c *specimen.Call) object) specimen.Handler {
		return hook.On(specimen.ListenMethod, func(c *specimen.Call) object {
			c.Acknowledge()
			return end(c)
		})
	}
	wantsTools := func(c *specimen.Call) bool {
		return specimen.Dig(c.Params, "notifications", "toolsListChanged") == true
	}
	update := func(rename func(uri string) string) specimen.Handler {
		return opening(func(c *specimen.Call) {
			c.Acknowledge()
			for _, uri := range specimen.As[[]any](specimen.Dig(c.Params, "notifications", "resourceSubscriptions")) {
				c.Publish("notifications/resources/updated", object{"uri": rename(specimen.As[string](uri))})
			}
		})
	}
	// announcing reports a change to the subscriber for tools whenever server/discover is asked.
	announcing := func(afterCancel bool) specimen.Handler {
		type subscriber struct{}
		return func(c *specimen.Call, next func() object) object {
			if c.Method == specimen.ListenMethod && wantsTools(c) {
				c.Session.Values.Store(subscriber{}, c)
			}
			stored, _ := c.Session.Values.Load(subscriber{})
			if listen := specimen.As[*specimen.Call](stored); listen != nil && c.Method == "server/discover" && (afterCancel || listen.Ctx.Err() == nil) {
				listen.Publish(listenToolsChanged, object{})
			}
			return next()
		}
	}
	result := func(c *specimen.Call, tag any) object {
		return c.Result(object{"_meta": object{specimen.MetaSubscription: tag}})
	}
	cancel := func(c *specimen.Call) { c.Notify("notifications/cancelled", object{"requestId": c.ID}) }
	noListen := func(s *specimen.Server) { delete(s.Methods, specimen.ListenMethod) }
	untagged := opening(func(c *specimen.Call) {
		if c.Acknowledge(); wantsTools(c) {
			c.Notify(listenToolsChanged, nil)
		}
	})

	return atStateless([]specimen.Quirk{
		{Name: "listen-silent", Summary: "never acknowledges a subscription", Breaks: "subscriptions/acknowledged", Transport: "stdio", Hangs: true, Handle: hook.On(specimen.ListenMethod, specimen.Hang)},
		{
			Name: "listen-blocks", Summary: "serves nothing else while a subscription is open", Breaks: "jsonrpc/request-answered", Transport: "stdio", Hangs: true,
			Handle: func(c *specimen.Call, next func() object) object {
				if _, blocked := c.Session.Values.Load(hook.Blocked{}); blocked {
					return nil
				}
				if c.Method == specimen.ListenMethod {
					c.Session.Values.Store(hook.Blocked{}, true)
				}
				return next()
			},
		},
		{Name: "listen-answers-at-once", Summary: "answers subscriptions/listen with JSON", Breaks: "subscriptions/acknowledged", Handle: hook.On(specimen.ListenMethod, func(c *specimen.Call) object { return result(c, c.ID) })},
		{
			Name: "listen-acknowledges-late", Summary: "announces a change before it acknowledges", Breaks: "subscriptions/acknowledged",
			Handle: opening(func(c *specimen.Call) {
				if wantsTools(c) {
					c.Publish(listenToolsChanged, object{})
				}
				c.Acknowledge()
			}),
		},
		{
			Name: "listen-result-first", Summary: "ends each subscription at once, and its result overtakes the acknowledgment", Transport: "stdio",
			Handle: hook.On(specimen.ListenMethod, func(c *specimen.Call) object {
				c.Send(result(c, c.ID))
				c.Acknowledge()
				return nil
			}),
		},
		{Name: "listen-missing", Summary: "declares listChanged, and lacks subscriptions/listen", Breaks: "compat/listen-served", Setup: noListen},
		{
			Name: "listen-not-offered", Summary: "announces no changes, and lacks subscriptions/listen",
			Setup: func(s *specimen.Server) {
				noListen(s)
				s.Capabilities["tools"], s.Capabilities["prompts"], s.Capabilities["resources"] = object{}, object{}, object{}
			},
		},
		{Name: "listen-grants-nothing", Summary: "acknowledges an empty filter", Handle: opening(func(c *specimen.Call) { c.Publish(specimen.ListenAcknowledged, object{"notifications": object{}}) })},
		{
			Name: "listen-grants-unasked", Summary: "acknowledges a kind that was not requested", Breaks: "subscriptions/acknowledges-subset",
			Handle: opening(func(c *specimen.Call) {
				c.Publish(specimen.ListenAcknowledged, object{"notifications": object{"toolsListChanged": true}})
			}),
		},
		{Name: "listen-untagged", Summary: "announces a change without the subscription's id", Breaks: "subscriptions/tagged", Handle: untagged},
		{Name: "listen-untagged-stdio", Summary: "announces a change on stdio without the subscription's id", Breaks: "subscriptions/tagged", Transport: "stdio", Handle: untagged},
		{
			Name: "listen-tag-as-string", Summary: "turns the subscription's id into a string", Breaks: "subscriptions/tagged", Transport: "stdio",
			Handle: opening(func(c *specimen.Call) {
				c.Notify(specimen.ListenAcknowledged, object{"notifications": object{}, "_meta": object{specimen.MetaSubscription: fmt.Sprint(c.ID)}})
			}),
		},
		{
			Name: "listen-ignores-filter", Summary: "announces changed tools on every subscription", Breaks: "subscriptions/filter-respected", Transport: "stdio",
			Handle: opening(func(c *specimen.Call) {
				c.Acknowledge()
				c.Publish(listenToolsChanged, object{})
			}),
		},
		{Name: "listen-updates-part", Summary: "announces an update of a part of a subscribed resource", Handle: update(func(uri string) string { return uri + "/part" })},
		{Name: "listen-updates-other", Summary: "announces an update of another resource", Breaks: "subscriptions/changes-only-on-request", Transport: "stdio", Handle: update(func(string) string { return "other://resource" })},
		{
			Name: "listen-broadcasts", Summary: "announces changed tools to a client without a subscription", Breaks: "subscriptions/changes-only-on-request", Transport: "stdio",
			Handle: hook.Before("conform/no-such-method", func(c *specimen.Call) { c.Notify(listenToolsChanged, nil) }),
		},
		{Name: "listen-busy", Summary: "keeps announcing changes to a subscriber", Transport: "stdio", Handle: announcing(false)},
		{Name: "listen-outlives-cancel", Summary: "keeps announcing changes after the client has cancelled", Breaks: "subscriptions/stops-on-cancel", Transport: "stdio", Handle: announcing(true)},
		{
			Name: "listen-progress-untagged", Summary: "reports progress on server/discover without a subscriptionId",
			Handle: listenProgress(object{}),
		},
		{
			Name: "listen-progress-tagged", Summary: "puts a subscriptionId on the progress of an ordinary request", Breaks: "subscriptions/tag-only-on-subscriptions",
			Handle: listenProgress(object{specimen.MetaSubscription: 1}),
		},
		{Name: "listen-ends-with-result", Summary: "ends each subscription with a result", Handle: ending(func(c *specimen.Call) object { return result(c, c.ID) })},
		{
			Name: "listen-ends-with-cancellation", Summary: "ends each subscription with a cancellation", Transport: "stdio",
			Handle: ending(func(c *specimen.Call) object {
				cancel(c)
				return nil
			}),
		},
		{
			Name: "listen-ends-with-both", Summary: "ends each subscription with a cancellation and a result",
			Handle: ending(func(c *specimen.Call) object {
				cancel(c)
				return result(c, c.ID)
			}),
		},
		{Name: "listen-ends-unannounced", Summary: "closes each subscription's stream without a word", Breaks: "subscriptions/graceful-end", Handle: ending(func(*specimen.Call) object { return nil })},
		{Name: "listen-result-mistagged", Summary: "ends a subscription with a result that names another", Breaks: "subscriptions/result-tagged", Handle: ending(func(c *specimen.Call) object { return result(c, "another") })},
		{
			Name: "listen-cancels-other", Summary: "sends a cancellation for an ordinary request", Breaks: "subscriptions/cancels-only-listen",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method == "resources/list" {
					cancel(c)
				}
				return next()
			},
		},
	})
}

func listenProgress(meta object) specimen.Handler {
	return hook.EditResult("server/discover", func(c *specimen.Call, _ object) {
		if token := c.Meta("progressToken"); token != nil {
			c.Notify("notifications/progress", object{"progressToken": token, "progress": 1, "_meta": meta})
		}
	})
}
