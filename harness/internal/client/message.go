package client

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Message is something to send: a JSON-RPC message, raw bytes, or an HTTP request without a body.
type Message struct {
	transport.Request
	// JSON becomes the Frame, unless that is set.
	JSON Object
	// Breach is the client's rule that the message breaks on purpose, or "".
	Breach string
	// Timeout replaces the usual wait for the answer.
	Timeout time.Duration
	// IsCustom is set where the message is not the plain form of its method.
	IsCustom bool
}

// Notification returns a notification. params may be nil.
func Notification(method string, params Object) *Message {
	message := Object{"jsonrpc": "2.0", "method": method}
	if params != nil {
		message["params"] = params
	}
	return post(message)
}

// Request returns a request with a fresh id and, in a stateless revision, the _meta that each request carries.
func (c *Conn) Request(method string, params Object) *Message {
	m := Notification(method, params)
	m.JSON["id"] = c.lastID.Add(1)
	if revision := c.Conversation().Revision; revision.IsStateless() {
		meta := Member(Member(m.JSON, "params"), "_meta")
		for key, value := range (Object{spec.MetaVersion: revision, spec.MetaCapabilities: c.capabilities(revision), spec.MetaClientInfo: clientInfo()}) {
			if _, given := meta[key]; !given {
				meta[key] = value
			}
		}
	}
	return m
}

// Response answers a request from the server with a "result" or "error" member.
func Response(request *transcript.Event, members Object) *Message {
	message := Object{"jsonrpc": "2.0", "id": request.Message.ID()}
	maps.Copy(message, members)
	return post(message)
}

// Raw returns bytes that go out as one line or one POST.
func Raw(frame []byte) *Message {
	return &Message{Request: transport.Request{Frame: frame, Method: http.MethodPost}, IsCustom: true}
}

func post(message Object) *Message {
	return &Message{Request: transport.Request{Method: http.MethodPost}, JSON: message}
}

// Member returns a copy of an object's member, put in its place, so that an edit never reaches the caller's value.
func Member(object Object, key string) Object {
	existing, _ := object[key].(Object)
	copied := Object{}
	maps.Copy(copied, existing)
	object[key] = copied
	return copied
}

func clientInfo() Object { return Object{"name": "mcp-conform", "version": buildinfo.Version()} }

func (c *Conn) capabilities(revision spec.Revision) Object {
	if c.Capabilities == nil {
		return Object{}
	}
	return c.Capabilities(revision)
}

// Encode returns the bytes to send. It panics on a value that is not JSON, which is a bug in the check.
func (m *Message) Encode() []byte {
	if m.Frame == nil && m.JSON != nil {
		var err error
		if m.Frame, err = text.JSON(m.JSON); err != nil {
			panic(fmt.Errorf("a check tried to send something that is not JSON: %w", err))
		}
	}
	return m.Frame
}

// Send sends messages without waiting, on stdio in one write. It returns a Pending for each, or for each member of a batch.
// Nothing is sent if one of them calls a tool without consent.
func (c *Conn) Send(messages ...*Message) ([]*Pending, *Incident) {
	if incident := CutShort(c.ctx); incident != nil {
		return nil, incident
	}
	for _, m := range messages {
		var err error
		if m.HasEffects, err = c.owner.Consent.CheckFrame(m.Encode(), nil); err != nil {
			return nil, &Incident{Cause: reports.NotAllowed, Reason: err.Error()}
		}
	}
	sent, err := c.deliver(messages...)
	if err != nil {
		incident := &Incident{Cause: reports.Blocked, Reason: "Not sent: " + err.Error() + ".", Err: err}
		if errors.As(err, &transport.CredentialsError{}) {
			incident.Cause = reports.Unauthorized
		}
		return nil, incident
	}
	return sent, nil
}

// deliver may be called from any goroutine.
func (c *Conn) deliver(messages ...*Message) (sent []*Pending, err error) {
	deliveries := make([]*transport.Delivery, len(messages))
	for i, m := range messages {
		m.Encode()
		if deliveries[i], err = c.transport.Prepare(m.Request); err != nil {
			return nil, err
		}
	}
	c.monitor.Update(func() {
		for i, d := range deliveries {
			if breach := messages[i].Breach; breach != "" {
				c.record(&transcript.Event{Kind: transcript.Breach, Note: breach})
			}
			for _, request := range d.Sent {
				p := &Pending{Request: request, conn: c, message: messages[i], delivery: d, wantsAnswer: request.WantsAnswer()}
				if sent = append(sent, p); p.wantsAnswer {
					c.open[request] = p
				}
			}
		}
		c.transport.Start(deliveries...)
	})
	return sent, nil
}

// Call sends one message and waits for its reply.
func (c *Conn) Call(m *Message) (*transcript.Reply, *Incident) {
	sent, incident := c.Send(m)
	if incident != nil {
		return nil, incident
	}
	return sent[0].Await(nil)
}

// Probe sends the request that discovery found to be free of side effects, and waits for its reply.
func (c *Conn) Probe() (*transcript.Reply, *Incident) {
	return c.Call(c.Request(c.Server.ProbeMethod, nil))
}
