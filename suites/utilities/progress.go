package utilities

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var progressChecks = []*harness.Check{progressKnownToken, progressServerTokens, {
	ID:        "progress/message-readable",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20250326),
	Section:   "basic/utilities/progress#progress-flow",
	Also:      []spec.Section{"basic/patterns/progress#progress-flow"},
	Rule:      "The message of a progress notification tells a person something.",
	Unchecked: "Only a person can say.",
}, {
	ID:        "progress/tracked-and-throttled",
	Level:     spec.Should,
	Section:   "basic/utilities/progress#implementation-notes",
	Also:      []spec.Section{"basic/patterns/progress#implementation-notes"},
	Rule:      "The server keeps track of live progress tokens, and limits the rate of its notifications.",
	Unchecked: "Its records are its own, and no rate is given.",
}}

var progressKnownToken = &harness.Check{
	ID:         "progress/known-token",
	Level:      spec.Must,
	CallsTools: true,
	Section:    "basic/utilities/progress#behavior-requirements",
	Also: []spec.Section{
		"basic/patterns/progress#behavior-requirements", "basic/utilities/progress#progress-flow", "basic/patterns/progress#progress-flow",
	},
	Rule:    "Progress is reported only under a token that the client gave, with its JSON type. A task keeps the token of the request that made it.",
	Sends:   "Each allowed call with a token, a string and an integer by turns. It watches the traffic of every scenario.",
	Passes:  "Each token is one that a request on the connection carried.",
	Fix:     "Copy _meta.progressToken from the request unchanged, and send no progress where there is none.",
	NotSeen: "The server sent no progress notification.",
	Judges:  []*harness.Check{progressIncreases, progressStops},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		return (&progressWatch{Watch: w, tokens: map[string]*progressToken{}, tasks: map[string]*progressToken{}}).see
	},
}

var progressIncreases = &harness.Check{
	ID:         "progress/increases",
	Level:      spec.Must,
	CallsTools: true,
	Section:    "basic/utilities/progress#progress-flow",
	Also:       []spec.Section{"basic/patterns/progress#progress-flow"},
	Rule:       "Under one token, each progress value is greater than the one before.",
	Passes:     "The values on one stream rise. They may be fractions, start anywhere, and pass the total.",
	Fix:        "Count up, and send nothing when the value has not changed.",
	NotSeen:    "The server sent no two progress notifications for one request.",
}

var progressStops = &harness.Check{
	ID:         "progress/stops-at-completion",
	Level:      spec.Must,
	CallsTools: true,
	Section:    "basic/utilities/progress#implementation-notes",
	Also: []spec.Section{
		"basic/patterns/progress#implementation-notes", "basic/utilities/progress#behavior-requirements", "basic/patterns/progress#behavior-requirements",
	},
	Rule:    "No progress is reported for a request that was answered, or for a task that has ended.",
	Passes:  "On one stream, no notification follows the response, or the word that the task has ended.",
	Fix:     "Wait for each notification to be written before returning the result, and stop any timer that sends them.",
	NotSeen: "The server sent no progress notification.",
}

// progressWatch follows the tokens that the client gave. Streams have no order among them, so only what shares one is compared.
type progressWatch struct {
	*harness.Watch
	tokens map[string]*progressToken
	tasks  map[string]*progressToken // by task id
	ended  []*progressToken
}

type progressToken struct {
	request *transcript.Event
	latest  transcript.Value
	stream  *transcript.Exchange // that carried latest
	ended   bool
	endedOn *transcript.Exchange
}

func (p *progressWatch) see(e *transcript.Event) {
	if params, found := e.Notification("notifications/progress"); found {
		p.judge(e, params)
	} else if params, found := e.Notification("notifications/tasks/status"); found {
		p.seeTask(e, params)
	} else if e.Kind == transcript.Sent && e.Message.IsRequest() && traffic.ProgressTokenOf(e).Exists() {
		p.tokens[traffic.ProgressTokenOf(e).Key()] = &progressToken{request: e}
	} else if e.IsAnswer() {
		p.seeAnswer(e)
	}
}

func (p *progressWatch) seeAnswer(e *transcript.Event) {
	asked, result := e.Request.Message.Params(), e.Message.Result()
	switch e.Method() {
	case "tasks/get", "tasks/cancel":
		p.seeTask(e, result)
	case "tasks/result":
		if e.Message.IsResult() {
			p.tasks[asked.Get("taskId").Text()].end(e)
		}
	}
	token := p.tokens[traffic.ProgressTokenOf(e.Request).Key()]
	switch task := result.Get("task", "taskId"); {
	case token == nil || token.request != e.Request:
	case task.IsString() && asked.Get("task").Exists():
		p.tasks[task.Text()] = token
	default:
		token.end(e)
		p.remember(token)
	}
}

// remember drops the token that ended longest ago, once there are too many. Progress under it still fails, as under any unknown one.
func (p *progressWatch) remember(ended *progressToken) {
	if p.ended = append(p.ended, ended); len(p.ended) > traffic.MaxRemembered {
		if key := traffic.ProgressTokenOf(p.ended[0].request).Key(); p.tokens[key] == p.ended[0] {
			delete(p.tokens, key)
		}
		p.ended = p.ended[1:]
	}
}

func (p *progressWatch) seeTask(e *transcript.Event, task transcript.Value) {
	if slices.Contains([]string{"completed", "failed", "cancelled"}, task.Get("status").Text()) {
		p.tasks[task.Get("taskId").Text()].end(e)
	}
}

func (t *progressToken) end(e *transcript.Event) {
	if t != nil && !t.ended {
		t.ended, t.endedOn = true, e.HTTP
	}
}

func (p *progressWatch) judge(e *transcript.Event, params transcript.Value) {
	given, progress := params.Get("progressToken"), params.Get("progress")
	token := p.tokens[given.Key()]
	if token == nil {
		// Without sessions, a server cannot tell whose GET stream this is.
		anyones := p.Transport() == spec.HTTP && e.HTTP.Method == http.MethodGet && e.HTTP.RequestHeader.Get(spec.HeaderSession) == ""
		if traffic.IsIDOrToken(given) && !anyones {
			p.Fail(given, "The server reported progress under the token %s, which no request gave it.", given)
		}
		return
	}
	about := p.About(cmp.Or(token.request.Message.Params().Get("name").Text(), token.request.Method()))
	about.Pass()
	if !token.ended || token.endedOn == e.HTTP {
		about.For(progressStops).That(!token.ended, e, "The server reported progress under the token %s after that work had ended.", given)
	}
	if token.latest.IsNumber() && progress.IsNumber() && token.stream == e.HTTP {
		rises := progress.Float() >= token.latest.Float() && !progress.Equal(token.latest)
		about.For(progressIncreases).That(rises, progress, "Progress under the token %s went from %s to %s.", given, token.latest, progress)
	}
	token.latest, token.stream = progress, e.HTTP
}

var progressServerTokens = &harness.Check{
	ID:        "progress/server-tokens-unique",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   "basic/utilities/progress#progress-flow",
	Rule:      "No two of the server's own open requests share a progress token.",
	Passes:    "Each token differs from those of the requests that are still unanswered.",
	Fix:       "Make a fresh token for each request, such as its id.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		tokenByID, idByToken := map[string]string{}, map[string]string{}
		release := func(id transcript.Value) {
			delete(idByToken, tokenByID[id.Key()])
			delete(tokenByID, id.Key())
		}
		return func(e *transcript.Event) {
			if params, cancels := e.Notification("notifications/cancelled"); cancels {
				release(params.Get("requestId"))
			} else if e.Kind == transcript.Sent && e.Message.IsResponse() {
				release(e.Message.ID())
			}
			if token, id := traffic.ProgressTokenOf(e), e.Message.ID().Key(); e.Kind == transcript.Received && e.Message.IsRequest() && traffic.IsIDOrToken(token) {
				// A stream that is resumed may repeat a request.
				holder, taken := idByToken[token.Key()]
				w.That(!taken || holder == id, token, "The server gave the progress token %s to two requests that were open at once.", token)
				if len(tokenByID) < traffic.MaxRemembered && len(id)+len(token.Key()) < 1000 {
					tokenByID[id], idByToken[token.Key()] = token.Key(), id
				}
			}
		}
	},
}
