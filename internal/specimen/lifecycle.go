package specimen

import (
	"net/http"
	"slices"
	"strings"
)

func installLifecycle(s *Server) {
	s.Methods["initialize"] = Method{Only: handshakeEra, Serve: Initialize}
	s.Methods["ping"] = Method{Only: handshakeEra, Serve: func(c *Call) object { return c.Result(object{}) }}
	s.Methods["server/discover"] = Method{Only: statelessEra, Serve: func(c *Call) object {
		return c.Cacheable(object{"supportedVersions": s.revisions(), "capabilities": s.capabilitiesAt(c.Revision)})
	}}
	s.Notifications["notifications/initialized"] = func(c *Call) {
		c.Session.mu.Lock()
		defer c.Session.mu.Unlock()
		c.Session.initialized = c.Session.revision != ""
	}
	s.Notifications["notifications/cancelled"] = func(c *Call) {
		c.Session.mu.Lock()
		defer c.Session.mu.Unlock()
		if cancel := c.Session.running[idKey(c.Params["requestId"])]; cancel != nil {
			cancel()
		}
	}
}

func (s *Server) revisions() []string {
	return slices.Concat(s.HandshakeRevisions, s.StatelessRevisions)
}

func (s *Server) capabilitiesAt(revision string) object {
	capabilities := Clone(s.Capabilities)
	if revision != Rev20251125 {
		delete(capabilities, "tasks")
	}
	return capabilities
}

// admit returns the refusal of a request that may not be served as it stands, or nil.
func (s *Server) admit(c *Call) object {
	switch {
	case c.IsStateless():
		return s.admitStateless(c)
	case c.Revision == "" && c.Method != "initialize" && c.Method != "ping":
		c.Status = http.StatusBadRequest
		return c.Fail(CodeInvalidRequest, "Send initialize first")
	}
	return nil
}

func (s *Server) admitStateless(c *Call) object {
	version, hasVersion := c.Meta(MetaVersion).(string)
	if !hasVersion || c.Client == nil {
		c.Status = http.StatusBadRequest
		return c.Fail(CodeInvalidParams, "Required _meta is missing; this server speaks "+strings.Join(s.revisions(), ", "))
	}
	if refused := s.CheckHeaders(c); refused != nil {
		return refused
	}
	if !slices.Contains(s.StatelessRevisions, version) {
		return c.FailWith(CodeUnsupportedVersion, "Unsupported protocol version", object{"supported": s.revisions(), "requested": version})
	}
	return nil
}

func Initialize(c *Call) object {
	asked, hasVersion := c.Params["protocolVersion"].(string)
	client := As[object](c.Params["capabilities"])
	switch {
	case c.Revision != "":
		return c.Fail(CodeInvalidRequest, "Already initialized")
	case !hasVersion || client == nil || As[object](c.Params["clientInfo"]) == nil:
		return c.Fail(CodeInvalidParams, "initialize needs protocolVersion, capabilities and clientInfo")
	}
	s, agreed := c.Server, asked
	if !slices.Contains(s.HandshakeRevisions, asked) {
		agreed = slices.Max(s.HandshakeRevisions)
	}
	c.Session.mu.Lock()
	defer c.Session.mu.Unlock()
	c.Session.revision, c.Session.client = agreed, client
	return c.Result(object{"protocolVersion": agreed, "capabilities": s.capabilitiesAt(agreed), "serverInfo": s.info})
}
