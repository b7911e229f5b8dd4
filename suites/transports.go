package suites

import (
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var transportChecks = slices.Concat(
	httpOriginChecks, httpPostChecks, httpStreamChecks, httpGetChecks, httpSessionChecks, httpHeaderChecks, httpStatelessChecks,
	sseChecks, subscriptionChecks, authChecks, authUnchecked, httpCompatChecks,
)

const (
	httpSessionHeader = "Mcp-Session-Id"
	httpVersionHeader = "Mcp-Protocol-Version"
	httpResumeHeader  = "Last-Event-ID"

	// httpGrace is how long to wait for what a correct server need not send: the head of a quiet stream, or the end of one.
	httpGrace = 300 * time.Millisecond
	// httpMemory is how many ids or tokens a watcher remembers.
	httpMemory = 10_000
)

// The sections that several of the checks on transports cite.
const (
	httpSending       spec.Section = "basic/transports#sending-messages-to-the-server"
	httpListening     spec.Section = "basic/transports#listening-for-messages-from-the-server"
	httpResumability  spec.Section = "basic/transports#resumability-and-redelivery"
	httpSessions      spec.Section = "basic/transports#session-management"
	httpSecurity      spec.Section = "basic/transports#security-warning"
	httpPage          spec.Section = "basic/transports/streamable-http"
	httpSendingNow                 = httpPage + "#sending-messages"
	httpReceivingNow               = httpPage + "#receiving-messages"
	httpSecurityNow                = httpPage + "#security--endpoint"
	httpValidationNow              = httpPage + "#server-validation"
	httpVersionNow                 = httpPage + "#protocol-version-header"
	httpEarlierNow                 = httpPage + "#earlier-streamable-http-revisions"
)

var (
	onEitherHTTP = []spec.Transport{spec.HTTP, spec.SSE}
	// httpRevisions have Streamable HTTP, and httpSessionRevisions have it with sessions and a GET stream.
	httpRevisions        = spec.Since(spec.V20250326)
	httpSessionRevisions = spec.Between(spec.V20250326, spec.V20251125)
)

// httpHead waits for the head of a response. It returns nil if none came in time.
func httpHead(c *harness.Conn, p *harness.Pending, patience time.Duration) *event {
	e := c.AwaitWithin(patience, func(e *event) bool {
		return e.HTTP == p.Request.HTTP && (e.Kind == transcript.Status || e.Kind == transcript.BodyEnd)
	})
	if e == nil || e.Kind != transcript.Status {
		return nil
	}
	return e
}

// isTurnedAway waits for the status of a POST, and reports whether it is an error.
func isTurnedAway(c *harness.Conn, post *harness.Pending, patience time.Duration) bool {
	head := httpHead(c, post, patience)
	return head != nil && head.HTTP.Status >= 400
}

// httpSendFence sends a harmless request without waiting, so that independent probes share a round trip.
func httpSendFence(c *harness.Conn, options ...harness.Option) *harness.Pending {
	return c.Send(c.Server().Harmless, nil, options...)
}

// httpAnyRefusal is for a probe that may be refused with any status. A control has to show that the credentials are still good.
var httpAnyRefusal = harness.Judging(transcript.Unauthenticated)

// httpStartGet sends a GET. It returns nil if the server holds back the head, as some do until the first event.
// A round trip comes before the grace, so that a distant server is not taken for one of those.
func httpStartGet(c *harness.Conn, options ...harness.Option) *harness.Pending {
	get := c.HTTP(http.MethodGet, options...)
	c.Fence()
	if c.AwaitWithin(httpGrace, func(e *event) bool { return e.HTTP == get.Request.HTTP && e.Kind != transcript.Sent }) == nil {
		return nil
	}
	return get
}

// httpGet is httpStartGet with the reply.
func httpGet(c *harness.Conn, options ...harness.Option) *harness.Reply {
	if get := httpStartGet(c, options...); get != nil {
		return get.Await()
	}
	return nil
}

// httpCallStreamed sends harmless requests until one is answered on a stream, and returns the last reply.
func httpCallStreamed(c *harness.Conn) (reply *harness.Reply, streamed bool) {
	methods := []string{c.Server().Harmless}
	if c.Declares("tools") && methods[0] != "tools/list" {
		methods = append(methods, "tools/list")
	}
	for _, method := range methods {
		reply = c.Call(method, nil)
		c.Given(reply).To(harness.BeAnswered())
		if reply.Answer != nil && reply.Answer.SSE != nil {
			return reply, true
		}
	}
	return reply, false
}

// httpCarriesRequest reports whether an exchange is a POST with a request in it.
func httpCarriesRequest(x *transcript.Exchange) bool {
	sent := x.Sent.Message
	return sent.IsRequest() || slices.ContainsFunc(sent.Batch.Items(), func(item value) bool { return transcript.Message{Value: item}.IsRequest() })
}

// httpCarriesNoRequest reports whether an exchange is a POST of notifications or responses alone.
func httpCarriesNoRequest(x *transcript.Exchange) bool {
	sent := x.Sent.Message
	return (sent.IsNotification() || sent.IsResult() || sent.IsError()) && !httpCarriesRequest(x)
}

func httpIsResumption(x *transcript.Exchange) bool {
	return x.Method == http.MethodGet && x.RequestHeader.Get(httpResumeHeader) != ""
}

// httpIsStandalone reports whether an exchange is a GET stream that belongs to no request.
func httpIsStandalone(x *transcript.Exchange) bool {
	return x.Method == http.MethodGet && x.Status/100 == 2 && x.IsStream() && !httpIsResumption(x)
}

// httpOpenStreams follows which responses are streams that are still open.
type httpOpenStreams map[*transcript.Exchange]bool

func (open httpOpenStreams) follow(e *event) {
	if e.Kind == transcript.Status && e.HTTP.Status/100 == 2 && e.HTTP.IsStream() {
		open[e.HTTP] = true
	} else if e.Kind == transcript.BodyEnd {
		delete(open, e.HTTP)
	}
}

func (open httpOpenStreams) has(match func(*transcript.Exchange) bool) bool {
	for x := range open {
		if match(x) {
			return true
		}
	}
	return false
}

// httpTokens holds the requests that asked for progress, by their token.
type httpTokens map[string]*event

// follow notes requests, and returns the one that an event reports progress on, or nil.
// A task is left out: its progress may travel on any stream.
func (tokens httpTokens) follow(e *event) *event {
	params := e.Message.Params()
	if token := params.Get("_meta", "progressToken"); e.Kind == transcript.Sent && token.Exists() && !params.Get("task").Exists() && len(tokens) < httpMemory {
		tokens[token.Key()] = e
	}
	if progress, ok := e.Notification("notifications/progress"); ok {
		return tokens[progress.Get("progressToken").Key()]
	}
	return nil
}
