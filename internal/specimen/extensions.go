package specimen

// DeclareExtension adds an extension to the server's capabilities.
func (s *Server) DeclareExtension(id string, settings object) {
	if s.Capabilities["extensions"] == nil {
		s.Capabilities["extensions"] = object{}
	}
	As[object](s.Capabilities["extensions"])[id] = settings
}

// ServeStateless adds a method that only the revisions without a handshake have.
func (s *Server) ServeStateless(method string, serve func(*Call) object) {
	s.Methods[method] = Method{Only: statelessEra, Serve: serve}
}

// ClientHas reports whether the client declared an extension.
func (c *Call) ClientHas(extension string) bool { return Dig(c.Client, "extensions", extension) != nil }

// Page answers a list request of an extension with the items that its cursor asks for.
func (c *Call) Page(member string, items []object) object { return c.page(member, items) }

// Wrap puts a handler around a method, inside the checks that every request passes.
func (s *Server) Wrap(method string, handler Handler) {
	wrapped := s.Methods[method]
	inner := wrapped.Serve
	wrapped.Serve = func(c *Call) object { return handler(c, func() object { return inner(c) }) }
	s.Methods[method] = wrapped
}
