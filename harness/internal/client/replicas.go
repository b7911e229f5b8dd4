package client

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	// A balancer that picks one of two replicas at random hides from 15 requests once in 32,768 runs.
	// They go five at a time, since workers that share a port take turns only under load.
	replicaRequests, replicaBurst = 15, 5
	// replicaSearch bounds the requests that look for the replica with the session, once another has refused it.
	replicaSearch = 64
)

// DisownsSession reports whether a reply may come from a replica that does not know the session.
func DisownsSession(reply *transcript.Reply) bool {
	return reply != nil && (reply.Status == http.StatusNotFound || reply.Status == http.StatusBadRequest)
}

// HasSession reports whether the server keeps a session for this client over HTTP.
func (c *Conn) HasSession() bool { return c.Server.Transport == spec.SSE || c.SessionID() != "" }

// TryReplicas sends probe requests on new network connections, which a load balancer spreads over its replicas.
func (c *Conn) TryReplicas() (found transcript.Replicas) {
	probe := func() *Message { return c.Request(c.Server.ProbeMethod, nil) }
	allServed := true
	for range replicaRequests / replicaBurst {
		replies := c.sendAside(probe, replicaBurst, transport.NewSocket)
		for _, reply := range replies {
			if DisownsSession(reply) {
				return c.FindReplica(reply, probe)
			}
		}
		for _, reply := range replies {
			found.Served, allServed = reply.Head, allServed && reply.Status/100 == 2
		}
		if len(replies) < replicaBurst {
			return transcript.Replicas{}
		}
	}
	if !allServed { // a replica may answer an unknown session with any error
		return transcript.Replicas{}
	}
	return found
}

// FindReplica repeats a message that was refused, until it is served. A session that has ended stays refused.
func (c *Conn) FindReplica(refusal *transcript.Reply, message func() *Message) (found transcript.Replicas) {
	// A 400 may be about the moment, or about requests that overlap, so it has to come again.
	if refusal.Status == http.StatusNotFound {
		found.Refused = refusal.Head
	}
	for i := range replicaSearch {
		socket := transport.NewSocket
		if i%4 == 3 {
			socket = transport.AnySocket // the session may be tied to the connection that opened it
		}
		switch replies := c.sendAside(message, 1, socket); {
		case len(replies) == 0:
			return transcript.Replicas{}
		case DisownsSession(replies[0]):
			found.Refused, found.Served = replies[0].Head, nil
		case replies[0].Status/100 != 2:
			return transcript.Replicas{}
		default:
			if found.Served = replies[0].Head; found.Refused != nil || i >= replicaRequests {
				return found
			}
		}
	}
	return transcript.Replicas{}
}

// sendAside sends a message several times at once, unjudged. It returns the replies up to the first that was lost or denied.
func (c *Conn) sendAside(message func() *Message, times int, socket transport.Socket) (replies []*transcript.Reply) {
	messages := make([]*Message, times)
	for i := range messages {
		m := message()
		m.Socket, m.IsCustom, m.Breach = socket, true, "no rule, but the request only looks for replicas"
		m.Timeout, m.Judges = c.dialer.Timeout/5+3*c.dialer.LaunchTime, transport.AccessDenials
		messages[i] = m
	}
	sent, _ := c.Send(messages...) // what was not sent has no reply
	for _, p := range sent {
		defer p.HangUp()
	}
	for _, p := range sent {
		reply, incident := p.wait()
		if incident != nil || reply.IsLost() || reply.Head == nil || reply.Head.HTTP.Denial != "" {
			break
		}
		replies = append(replies, reply)
	}
	return replies
}
