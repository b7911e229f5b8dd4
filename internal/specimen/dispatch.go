package specimen

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// inbound is where a frame came from, and where messages about it go.
type inbound struct {
	ctx     context.Context
	session *session
	header  http.Header
	send    func(message any)
}

// outcome is the response to a frame: a message, a batch of them, or nil.
type outcome struct {
	response any
	status   int // 0 leaves it to the transport
}

// accept reads a frame, and returns the work of serving it. Anything that the next frame may
// depend on is done before it returns, so the work can run beside other frames.
func (s *Server) accept(in inbound, raw []byte) func() outcome {
	value, err := Decode(raw)
	if err != nil {
		return refusal(nil, codeParseError, "Parse error")
	}
	batch, isBatch := value.([]any)
	if !isBatch {
		return s.acceptMessage(in, As[object](value))
	}
	if revision, _ := in.session.State(); revision != Rev20250326 || len(batch) == 0 {
		return refusal(nil, CodeInvalidRequest, "Invalid request")
	}
	var work []func() outcome
	for _, message := range batch {
		work = append(work, s.acceptMessage(in, As[object](message)))
	}
	return func() outcome {
		var responses []any
		for _, serve := range work {
			if response := serve().response; response != nil {
				responses = append(responses, response)
			}
		}
		if responses == nil {
			return outcome{}
		}
		return outcome{response: responses}
	}
}

func refusal(id any, code int, message string) func() outcome {
	return func() outcome { return outcome{Failure(id, code, message), http.StatusBadRequest} }
}

func (s *Server) acceptMessage(in inbound, message object) func() outcome {
	id, hasID := message["id"]
	method, hasMethod := message["method"].(string)
	_, isNumber := id.(json.Number)
	if _, isString := id.(string); !isString && !isNumber {
		id = nil
	}
	switch {
	case !hasMethod && (message["result"] != nil || message["error"] != nil):
		in.session.deliver(message)
		return func() outcome { return outcome{} }
	case message["jsonrpc"] != "2.0" || !hasMethod || (hasID && id == nil):
		return refusal(id, CodeInvalidRequest, "Invalid request")
	}

	c := &Call{Server: s, Session: in.session, Header: in.header, Send: in.send, ID: id, Method: method, Params: As[object](message["params"])}
	ctx, cancel := context.WithCancel(in.ctx)
	c.Ctx = ctx
	in.session.begin(c, cancel)
	serve := func() outcome {
		defer in.session.end(c, cancel)
		if response := s.handle(c); response != nil && (ctx.Err() == nil || in.ctx.Err() != nil) {
			return outcome{response, c.Status}
		}
		return outcome{status: c.Status}
	}
	if id == nil || method == "initialize" {
		done := serve()
		return func() outcome { return done }
	}
	return serve
}

// begin settles which revision and client a call is served for.
func (s *session) begin(c *Call, cancel context.CancelFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.ID != nil {
		s.running[idKey(c.ID)] = cancel
	}
	c.Revision, c.Client = s.revision, s.client
	isModern := c.Meta(MetaVersion) != nil || c.Meta(MetaCapabilities) != nil || c.Method == "server/discover" ||
		c.Header.Get("Mcp-Protocol-Version") >= Rev20260728
	if s.revision == "" && len(c.Server.StatelessRevisions) > 0 && (isModern || len(c.Server.HandshakeRevisions) == 0) {
		c.Revision, c.Client = Rev20260728, As[object](c.Meta(MetaCapabilities))
	}
}

func (s *session) end(c *Call, cancel context.CancelFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, idKey(c.ID))
	cancel()
}

func (s *session) deliver(response object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := idKey(response["id"])
	if answered := s.asked[key]; answered != nil {
		answered <- response
		delete(s.asked, key)
	}
}

// handle serves a call through every quirk.
func (s *Server) handle(c *Call) object {
	next := func() object { return s.Route(c) }
	for _, quirk := range slices.Backward(s.quirks) {
		if inner := next; quirk.Handle != nil {
			next = func() object { return quirk.Handle(c, inner) }
		}
	}
	return next()
}

func (s *Server) Route(c *Call) object {
	if c.ID == nil {
		if notified := s.Notifications[c.Method]; notified != nil {
			notified(c)
		}
		return nil
	}
	if refused := s.admit(c); refused != nil {
		return refused
	}
	m, known := s.Methods[c.Method]
	wrongEra := (m.Only == handshakeEra && c.IsStateless()) || (m.Only == statelessEra && !c.IsStateless())
	if !known || wrongEra || !s.declares(m.Capability) {
		return c.Fail(CodeMethodNotFound, "Method not found")
	}
	return m.Serve(c)
}

func (s *Server) declares(capability string) bool {
	declared := Dig(s.Capabilities, strings.Split(capability, ".")...)
	return capability == "" || (declared != nil && declared != any(false))
}

// wire encodes an outgoing message. Raw bytes go out as they are.
func (s *Server) wire(message any) []byte {
	raw, isRaw := message.([]byte)
	if !isRaw {
		raw = Encode(message)
	}
	for _, quirk := range s.quirks {
		if quirk.Frame != nil {
			raw = quirk.Frame(raw)
		}
	}
	return raw
}
