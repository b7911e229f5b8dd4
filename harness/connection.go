package harness

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// connection is a client's connection with its watchers. It outlives a try where scenarios share it.
type connection struct {
	*client.Conn
	client  *Client
	isReady bool // it was opened with a handshake, and that succeeded

	// The connection's lock guards the rest.
	try       *try
	recorder  recorder
	watchers  *judge.Watchers
	unwatched bool // since the run was cut short
}

func (t *try) open(as *Client, start Start) *Conn {
	conn, incident := t.dial(as, start)
	t.abortOn(incident)
	return t.conn(conn)
}

func (t *try) dial(as *Client, start Start) (_ *connection, incident *client.Incident) {
	r := t.run
	if incident = client.CutShort(r.ctx); incident != nil {
		return nil, incident
	}
	conn := &connection{client: as, try: t, recorder: recorder{engine: r.engine}, watchers: r.plan.Watch(t.tally)}
	config := client.Config{Server: r.found.Server, Grace: r.grace, Observe: conn.observe}
	if as != nil {
		config.Capabilities, config.Answer, config.Listens = as.Capabilities, as.Answer, true
	}
	conn.Conn, incident = r.dialer.Open(r.ctx, config, &t.owner)
	t.connections, t.opened = append(t.connections, conn), t.opened+1
	if incident == nil && start != Unopened {
		incident = conn.Handshake()
		conn.isReady = incident == nil
	}
	return conn, incident
}

// handTo gives a shared connection to the next try, and reports whether it can still be used.
func (c *connection) handTo(t *try) bool {
	handed := c.HandTo(&t.owner, t.scenario.start == SharedDirty)
	if handed {
		c.Locked(func() { c.try, c.watchers.Tally = t, t.tally })
	}
	return handed
}

// observe takes each event from the client to the trace and the watchers.
func (c *connection) observe(conn *client.Conn, event *transcript.Event) {
	t := c.try
	if event.Kind == transcript.Sent && t.scenario.byUser {
		c.recorder.learnSentSecrets(event)
	}
	c.recorder.record(t.place(conn.Number), event)
	switch {
	case event.Retried:
	case event.Kind == transcript.Unanswered:
		if t.unanswered = append(t.unanswered, heldEvent{c, event, t.tally.Calls()}); event.Err != nil && len(t.scenario.Requirements) > 0 {
			addOnce(&t.run.mu, &t.run.suspects, t.scenario.Requirements[0].ID)
		}
	default:
		if mayBeAnothersAnswer(event) {
			t.run.pool.Serialize()
		}
		c.watch(event)
		t.logCall(event)
		t.run.lists.note(event)
		if calls := t.run.calls.count(event); calls > 0 && t.run.options.Calling != nil {
			t.run.mu.Lock()
			defer t.run.mu.Unlock()
			t.run.options.Calling(event.Revision, event.Message.Params().Get("name").Text(), calls)
		}
	}
}

func (c *connection) watch(event *transcript.Event) {
	// Judging what is still in the pipe could hold up the end.
	if c.unwatched = c.unwatched || (event.Kind == transcript.Received && c.try.run.ctx.Err() != nil); !c.unwatched {
		c.watchers.Observe(event)
	}
}

// mayBeAnothersAnswer reports whether a result may be meant for another of our connections, as where a server has one transport for all clients.
func mayBeAnothersAnswer(e *transcript.Event) bool {
	return e.Kind == transcript.Received && e.Message.IsResult() && e.Pairing != transcript.Matched &&
		e.HTTP != nil && e.HTTP.Method == http.MethodGet && e.HTTP.RequestHeader.Get("Last-Event-ID") == ""
}

func closeAll(connections []*connection) {
	for _, c := range connections {
		c.Close()
	}
}
