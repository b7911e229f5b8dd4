package specimen

const (
	ListenMethod       = "subscriptions/listen"
	ListenAcknowledged = "notifications/subscriptions/acknowledged"
	MetaSubscription   = "io.modelcontextprotocol/subscriptionId"
)

func installStreams(s *Server) {
	s.Methods[ListenMethod] = Method{Only: statelessEra, Serve: func(c *Call) object {
		if As[object](c.Params["notifications"]) == nil {
			return c.Fail(CodeInvalidParams, "subscriptions/listen needs a filter")
		}
		c.Acknowledge()
		return Hang(c) // nothing of the specimen's ever changes
	}}
}

// Acknowledge opens the subscription of a listen request, for what it asks and the server declares.
func (c *Call) Acknowledge() {
	agreed := object{}
	for kind, capability := range map[string]string{
		"toolsListChanged": "tools.listChanged", "promptsListChanged": "prompts.listChanged",
		"resourcesListChanged": "resources.listChanged", "resourceSubscriptions": "resources.subscribe",
	} {
		if asked := Dig(c.Params, "notifications", kind); asked != nil && c.Server.declares(capability) {
			agreed[kind] = asked
		}
	}
	c.Publish(ListenAcknowledged, object{"notifications": agreed})
}

// Publish sends a notification on the subscription of a listen request.
func (c *Call) Publish(method string, params object) {
	params["_meta"] = object{MetaSubscription: c.ID}
	c.Notify(method, params)
}
