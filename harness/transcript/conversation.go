package transcript

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/spec"
)

// Conversation is the state of one connection that follows from its events alone.
type Conversation struct {
	// Revision is the one that the connection has agreed to, or else asks for.
	Revision spec.Revision
	// Handshake is nil until initialize has succeeded, and Initialized is set once the client has confirmed that.
	Handshake   *Handshake
	Initialized bool
	// Breach is the latest rule that the client broke on purpose. Excused is set from then on, or by a lost message.
	Breach  string
	Excused bool
	// HasAnswered is set by the server's first response.
	HasAnswered bool

	pairer pairer
}

// Handshake holds the capabilities that each side declared in initialize.
type Handshake struct{ Server, Client Value }

// HandshakeIn returns the handshake that an event completes, or nil.
func HandshakeIn(e *Event) *Handshake {
	result, found := e.ResultOf("initialize")
	if !found {
		return nil
	}
	return &Handshake{result.Get("capabilities"), e.Request.Message.Params().Get("capabilities")}
}

// NewConversation returns the state of a new connection to a server.
func NewConversation(server *Server) Conversation {
	return Conversation{Revision: server.Revision, pairer: pairer{wrongIDs: server.WrongIDs}}
}

// Add takes the next event, and fills in what depends on earlier ones: Request, Pairing, Revision, Excused and MayBeContent.
func (c *Conversation) Add(e *Event) {
	switch {
	case e.Kind == Breach:
		c.Breach, c.Excused = e.Note, true
	case e.Kind == Sent:
		c.pairer.sent(e)
		c.Initialized = c.Initialized || e.Method() == "notifications/initialized"
	case e.Kind == Noise:
		e.MayBeContent = (e.HTTP == nil || e.HTTP.Status/100 == 2) &&
			slices.ContainsFunc(c.pairer.open, func(request *Event) bool { return spec.MethodNamed(request.Method()).ReturnsContent })
	case e.Kind == Received && e.Message.IsResponse():
		c.HasAnswered = true
		c.pairer.pair(e, c.Excused)
		if c.Handshake == nil && !c.Revision.IsStateless() {
			c.Handshake = HandshakeIn(e)
			if agreed := spec.Revision(e.Message.Result().Get("protocolVersion").Text()); c.Handshake != nil && slices.Contains(spec.Handshake(), agreed) {
				c.Revision = agreed
			}
		}
	}
	e.Revision, e.Excused = c.Revision, c.Excused || (e.HTTP != nil && e.HTTP.Denial != "")
}

// HasWrongIDs reports whether the server has answered with ids that no request had.
func (c *Conversation) HasWrongIDs() bool { return c.pairer.wrongIDs }

// SlowRequestBefore returns the latest open request ahead of this one that may keep a server busy, or nil.
func (c *Conversation) SlowRequestBefore(request *Event) *Event {
	open := c.pairer.open
	for _, earlier := range slices.Backward(open[:max(slices.Index(open, request), 0)]) {
		if spec.MethodNamed(earlier.Method()).MayTakeLong {
			return earlier
		}
	}
	return nil
}

// Open returns the requests that have no answer yet, oldest first. The next event may change the slice.
func (c *Conversation) Open() []*Event { return c.pairer.open }

// Forget gives up on an open request, whose answer can no longer come.
func (c *Conversation) Forget(request *Event) {
	c.pairer.open = slices.DeleteFunc(c.pairer.open, func(other *Event) bool { return other == request })
	c.pairer.sinceIdless = slices.DeleteFunc(c.pairer.sinceIdless, func(other *Event) bool { return other == request })
}
