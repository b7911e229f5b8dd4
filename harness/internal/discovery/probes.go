package discovery

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// probe runs a script on a fresh connection, and closes it.
func (d *discoverer) probe(kind spec.Transport, revision spec.Revision, script func(*client.Conn, *Result) *client.Incident) *Result {
	r := &Result{Server: &transcript.Server{Revision: revision, AskedRevision: revision, Transport: kind, URL: d.dialer.URL}}
	if r.incident = client.CutShort(d.ctx); r.incident != nil {
		return r
	}
	c, incident := d.dialer.Open(d.ctx, client.Config{Server: r.Server, Grace: d.grace, Observe: d.Observer(), Discovering: true}, &client.Owner{LastTry: true})
	if incident == nil {
		incident = script(c, r)
	}
	c.Close()
	if r.incident = incident; incident != nil && r.reply == nil {
		r.reply = incident.Reply
	}
	state := c.Conversation()
	r.Events, r.stderr, r.Server.WrongIDs, r.Server.FirstReply = c.Events(), c.Stderr(), state.HasWrongIDs(), r.reply
	for _, event := range r.Events {
		event.Revision = r.Server.Revision // also before the server agreed to it, as on every later connection
	}
	return r
}

// grace gives time to a server that may have a lock to release. A silent target gets little.
func (d *discoverer) grace() transport.Grace {
	if d.dialer.LaunchTime == 0 {
		return transport.Grace{AfterInput: 10 * time.Millisecond, AfterSignal: 50 * time.Millisecond}
	}
	return transport.Grace{AfterInput: 250 * time.Millisecond, AfterSignal: 500 * time.Millisecond}
}

// callFirst sends a connection's first request, and times the launch by it.
func (d *discoverer) callFirst(c *client.Conn, request *client.Message, timeout time.Duration) (*transcript.Reply, *client.Incident) {
	began := time.Now()
	request.Timeout, request.IsCustom = timeout, true
	reply, incident := c.Call(request)
	if took := time.Since(began); incident == nil && !reply.IsLost() {
		d.dialer.LaunchTime, d.roundTrip = max(d.dialer.LaunchTime, took), min(cmp.Or(d.roundTrip, took), took)
	}
	return reply, incident
}

// initialize asks for a handshake revision. If the server agrees to one, it also finds the probe method.
func (d *discoverer) initialize(kind spec.Transport, revision spec.Revision, timeout time.Duration) *Result {
	for fatal := ""; ; {
		var failed *transcript.Reply
		r := d.probe(kind, revision, func(c *client.Conn, r *Result) (incident *client.Incident) {
			r.reply, incident = d.callFirst(c, c.Initialize(), timeout)
			if incident == nil && kind == spec.SSE && client.DisownsSession(r.reply) {
				r.findReplicaOfStream(c)
			}
			if incident != nil || !r.reply.IsResult() {
				return incident
			}
			r.speaks, r.Server.Revision, r.Server.Capabilities = true, c.Conversation().Revision, r.reply.Result().Get("capabilities")
			initialized, incident := c.Call(client.Initialized())
			if incident == nil {
				failed, incident = findProbeMethod(c, fatal)
			}
			if (incident == nil || incident.SessionEnded) && (failed == nil || !failed.IsLost()) {
				r.tryReplicas(c, initialized)
			}
			return incident
		})
		switch {
		case r.Server.Replicas.Refused != nil:
			r.blockOnReplicas()
		case failed == nil && r.speaks:
			r.dropUnanswered() // the scenarios try it again
		case failed == nil:
		case failed.IsLost() && fatal == "":
			fatal = failed.What()
			continue
		case failed.IsLost():
			r.Obstacle = &client.Incident{Cause: reports.Unresponsive, Reason: "The server answers no request after the handshake.", Reply: failed}
		default:
			reason := fmt.Sprintf("The server agreed to %s, and then turned every request away: %s got %s.", r.Server.Revision, failed.What(), failed)
			r.Obstacle = &client.Incident{Cause: reports.Unresponsive, Reason: reason, Reply: failed}
		}
		return r
	}
}

// findProbeMethod picks the first request that gets a result, or else one that gets an answer. fatal is a method that has
// cost a connection, or "". It returns the reply that was lost, or the last of several that all had a bare HTTP 400, or nil.
func findProbeMethod(c *client.Conn, fatal string) (failed *transcript.Reply, _ *client.Incident) {
	methods := []string{"ping"}
	for _, feature := range []string{"tools", "prompts", "resources"} {
		if c.Server.Declares(feature) {
			methods = append(methods, feature+"/list")
		}
	}
	if len(methods) == 1 && fatal != "" {
		methods = append(methods, "tools/list")
	}
	var bare []*transcript.Reply
	for _, method := range methods {
		if method == fatal {
			continue
		}
		c.Server.ProbeMethod = cmp.Or(c.Server.ProbeMethod, method)
		switch reply, incident := c.Call(c.Request(method, nil)); {
		case incident != nil:
			return nil, incident
		case reply.IsResult():
			c.Server.ProbeMethod = method
			return nil, nil
		case reply.IsLost() && c.Server.ProbeMethod == method:
			return reply, nil
		case reply.Status == http.StatusBadRequest && reply.Answer == nil:
			bare = append(bare, reply)
		}
	}
	if len(bare) > 1 && len(bare) == len(methods) {
		return bare[len(bare)-1], nil
	}
	return nil, nil
}

// serverDiscover sends server/discover. Where no handshake worked either, it also looks for a stateless server that lacks the method.
func (d *discoverer) serverDiscover(kind spec.Transport, timeout time.Duration, lastResort bool) *Result {
	const revision = spec.V20260728
	return d.probe(kind, revision, func(c *client.Conn, r *Result) (incident *client.Incident) {
		r.Server.ProbeMethod = "server/discover"
		if r.reply, incident = d.callFirst(c, c.Request("server/discover", nil), timeout); incident != nil {
			return incident
		}
		result := r.reply.Result()
		r.Server.Capabilities = result.Get("capabilities")
		switch versions := result.Get("supportedVersions"); {
		case versions.IsArray():
			r.speaks = versions.Contains(string(revision))
		case r.reply.IsResult():
			// Some handshake servers give an empty result for any method at all.
			r.speaks = r.Server.Capabilities.IsObject() && (lastResort || result.Get("resultType").Exists())
		case lastResort && !r.reply.IsLost():
			r.Server.ProbeMethod = "tools/list"
			list, incident := c.Probe()
			r.speaks = incident == nil && list.Result().Get("resultType").Exists()
			return incident
		}
		return nil
	})
}

// initializeWithHeaders tries the framing of the Language Server Protocol, on a process that takes no lines.
func (d *discoverer) initializeWithHeaders(timeout time.Duration) *Result {
	return d.probe(spec.Stdio, spec.V20251125, func(c *client.Conn, r *Result) *client.Incident {
		request := c.Initialize()
		request.Timeout, request.IsCustom = timeout, true
		// The newline after each frame completes the blank line.
		sent, incident := c.Send(client.Raw(fmt.Appendf(nil, "Content-Length: %d\r\n\r", len(request.Encode()))), request)
		if incident == nil {
			r.reply, incident = sent[1].Await(nil)
		}
		r.speaks = incident == nil && r.reply.IsResult() && slices.ContainsFunc(c.Events(), func(event *transcript.Event) bool {
			return event.Kind == transcript.Noise && http.CanonicalHeaderKey(string(event.Raw[:min(len(event.Raw), 14)])) == "Content-Length"
		})
		r.Obstacle = &client.Incident{Cause: reports.Unresponsive, Reason: "The server only takes messages behind a Content-Length header, and MCP puts one on each line."}
		return incident
	})
}
