package specimen

import (
	"slices"
)

// LogLevels is in order of severity.
var LogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

const MetaLogLevel = "io.modelcontextprotocol/logLevel"

// LogLevelKey is where a session keeps the level that its client set.
type LogLevelKey struct{}

// installLogging also has the methods installed so far refuse a request that asks for an unknown level.
func installLogging(s *Server) {
	for name, m := range s.Methods {
		s.Methods[name] = Method{Capability: m.Capability, Only: m.Only, Serve: func(c *Call) object {
			if c.IsStateless() && c.Meta(MetaLogLevel) != nil && !slices.Contains(LogLevels, c.LogLevel()) {
				return c.Fail(CodeInvalidParams, "Unknown log level")
			}
			return m.Serve(c)
		}}
	}
	s.Capabilities["logging"] = object{}
	s.Methods["logging/setLevel"] = Method{Capability: "logging", Only: handshakeEra, Serve: setLogLevel}
}

func setLogLevel(c *Call) object {
	level := As[string](c.Params["level"])
	if !slices.Contains(LogLevels, level) {
		return c.Fail(CodeInvalidParams, "Unknown log level")
	}
	c.Session.Values.Store(LogLevelKey{}, level)
	return c.Result(object{})
}

// LogLevel is the least severe level that the client asked for, or "" if it did not ask.
func (c *Call) LogLevel() string {
	if c.IsStateless() {
		return As[string](c.Meta(MetaLogLevel))
	}
	level, _ := c.Session.Values.Load(LogLevelKey{})
	return As[string](level)
}

// Log sends a log message, if the client asked for those of its level.
func (c *Call) Log(level string, data any) {
	least := slices.Index(LogLevels, c.LogLevel())
	if c.Server.declares("logging") && least >= 0 && slices.Index(LogLevels, level) >= least {
		c.Notify("notifications/message", object{"level": level, "logger": "specimen", "data": data})
	}
}
