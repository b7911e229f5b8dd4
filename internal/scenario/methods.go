package scenario

const (
	initialize  = "initialize"
	initialized = "notifications/initialized"
	cancelled   = "notifications/cancelled"
	listen      = "subscriptions/listen"
	callTool    = "tools/call"
)
