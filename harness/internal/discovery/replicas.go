package discovery

import (
	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Replicas that share no sessions fail requests by chance, so they are looked for before anything is judged.

// findReplicaOfStream follows up where the endpoint of HTTP+SSE has refused initialize.
func (r *Result) findReplicaOfStream(c *client.Conn) {
	if r.Server.Replicas = c.FindReplica(r.reply, c.Initialize); r.Server.Replicas.Served == nil {
		return
	}
	for _, event := range c.Events() {
		if event.IsAnswer() && event.Request == r.Server.Replicas.Served.HTTP.Sent {
			r.reply = transcript.ReplyAt(r.Server.Replicas.Served)
			r.reply.Answer, r.reply.Message = event, event.Message
		}
	}
}

func (r *Result) tryReplicas(c *client.Conn, initialized *transcript.Reply) {
	found := &r.Server.Replicas
	if found.Refused == nil && c.HasSession() && client.DisownsSession(initialized) {
		*found = c.FindReplica(initialized, client.Initialized)
	}
	if found.Refused == nil && c.HasSession() && c.Server.ProbeMethod != "" {
		*found = c.TryReplicas()
	}
}

// blockOnReplicas leaves only the replicas to be judged, so that every run gives the same report.
func (r *Result) blockOnReplicas() {
	for _, event := range r.Events {
		event.Excused = true
	}
	r.incident, r.Obstacle = nil, &client.Incident{
		Cause:  reports.Unresponsive,
		Reason: "The server knows a session for some requests and not for others, so any result would be chance. Give the URL of one replica to judge the rest.",
	}
}
