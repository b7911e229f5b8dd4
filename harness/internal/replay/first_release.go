package replay

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/harness/transcript/tracefile"
	"github.com/mcp-conform/mcp-conform/spec"
)

// guesser completes the lines of the first release, which do not say which HTTP exchange they belong to.
// That is plain while one request is open. Where several fit, no rule of HTTP or of streams is judged on any of them.
type guesser struct {
	last     int64
	doubtful map[*transcript.Exchange]bool
	answered map[*transcript.Exchange]bool
}

// byStream holds the areas whose rules depend on the stream that a message came on.
var byStream = []string{"subscriptions", "logging", "progress"}

func (g *guesser) trusts(r *judge.Requirement, e *transcript.Event) bool {
	if g.last > 0 && r.ID == "http/session-id-visible-ascii" { // nothing is left of the id
		return false
	}
	return !g.doubtful[e.HTTP] || (!r.IsOnlyForURLs() && !slices.Contains(byStream, spec.Area(r.ID)))
}

func (g *guesser) complete(line *tracefile.Line, exchanges map[int64]*transcript.Exchange) {
	line.ByClient = strings.HasPrefix(line.Note, "nothing came within") || line.Note == "the client closed the connection"
	if line.Method != "" {
		g.last++
		line.Exchange = g.last
		return
	}
	var open []*transcript.Exchange
	for _, number := range slices.Sorted(maps.Keys(exchanges)) {
		open = append(open, exchanges[number])
	}
	if len(open) == 0 || !slices.Contains([]transcript.Kind{transcript.Status, transcript.Received, transcript.Noise, transcript.BodyEnd}, line.Kind) {
		return
	}
	if g.doubtful == nil {
		g.doubtful, g.answered = map[*transcript.Exchange]bool{}, map[*transcript.Exchange]bool{}
	}
	frame, _ := transcript.Parse(line.Frame()) // what is no JSON says nothing of its exchange
	message := transcript.Message{Value: frame}
	if frame.IsArray() {
		message.Value = frame.Index(0)
	}
	open = g.fitting(open, line, message)
	x := open[0]
	for _, other := range open {
		g.doubtful[other] = g.doubtful[other] || len(open) > 1
	}
	line.Exchange, g.answered[x] = x.Number, g.answered[x] || message.IsResponse()
}

// fitting narrows the open exchanges down by each sign that leaves any.
func (g *guesser) fitting(open []*transcript.Exchange, line *tracefile.Line, message transcript.Message) []*transcript.Exchange {
	prefer := func(fits func(*transcript.Exchange) bool) {
		if slices.ContainsFunc(open, fits) {
			open = slices.DeleteFunc(open, func(x *transcript.Exchange) bool { return !fits(x) })
		}
	}
	if line.Kind == transcript.Status {
		prefer(func(x *transcript.Exchange) bool { return x.Status == 0 })
		return open
	}
	if line.Kind == transcript.BodyEnd && line.Note != "" {
		prefer(func(x *transcript.Exchange) bool { return x.Status == 0 || x.IsStream() })
		return open
	}
	prefer(func(x *transcript.Exchange) bool { return x.Status != 0 })
	if line.Kind == transcript.BodyEnd {
		prefer(func(x *transcript.Exchange) bool { return g.answered[x] || !x.IsStream() })
		prefer(func(x *transcript.Exchange) bool { return g.answered[x] || !x.Sent.WantsAnswer() })
		prefer(func(x *transcript.Exchange) bool { return x.Method != http.MethodGet || !x.IsStream() })
		return open
	}
	prefer(func(x *transcript.Exchange) bool { return x.IsStream() == (line.SSE != nil) })
	params := message.Params()
	prefer(func(x *transcript.Exchange) bool {
		sent := x.Sent.Message
		switch token, subscription := params.Get("progressToken"), params.Get("_meta", spec.MetaSubscription); {
		case message.IsResponse():
			return sent.IsRequest() && sent.ID().Equal(message.ID())
		case subscription.Exists():
			return sent.ID().Equal(subscription)
		default:
			return token.Exists() && sent.Params().Get("_meta", "progressToken").Equal(token)
		}
	})
	return open
}
