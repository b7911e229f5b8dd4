package clientfeatures

import (
	"encoding/json"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var elicitationChecks = []*harness.Check{
	elicitationModeDeclared, elicitationFormLinks, elicitationHTTPS, elicitationRequiredError, elicitationCompletion,
}

var elicitationModeDeclared = &harness.Check{
	ID:         "elicitation/mode-declared",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "client/elicitation#capabilities",
	Also:       []spec.Section{"client/elicitation#elicitation-requests", "client/elicitation#form-mode-elicitation-requests"},
	Rule:       "An elicitation uses only a mode that the client declared. A capability that names no mode means form alone.",
	Sends:      "Each call that elicited, again as a client that has only the other mode.",
	Passes:     "The mode, which is form if none is given, was declared.",
	Fix:        "Look for elicitation.form or elicitation.url before asking, and take an empty elicitation object for form.",
	Watch: fakeclient.EachRequest(fakeclient.Elicitation, func(j harness.Judge, request fakeclient.Request, client transcript.Value) {
		if request.HasFeatureIn(client) && (request.Mode() == "form" || request.Mode() == "url") {
			j.That(request.IsWithin(client), request.Params(), "The server elicited in %s mode from a client whose elicitation capability is %s.", request.Mode(), client.Get("elicitation"))
		}
	}),
}

// invitingLink matches a URL that is marked up as a link, or that the reader is told to open. One that is merely mentioned is lawful.
var invitingLink = regexp.MustCompile(`(?i)(\]\(|href=["']?|\b(click|visit|go to|navigate to|follow|sign in at|log in at)\b( here| on| this link| the link)?:? +<?)https?://[^\s"'<>)]+`)

var elicitationFormLinks = &harness.Check{
	ID:         "elicitation/form-has-no-links",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "client/elicitation#safe-url-handling",
	Rule:       "A form holds no URL that the user is meant to click.",
	Passes:     "No Markdown or HTML link, and no URL after words such as \"click\" or \"visit\", in the message, titles or descriptions. A question about a URL is fine.",
	Fix:        "Send the user to a page with URL mode, where the client shows the address and asks for consent.",
	Watch: fakeclient.EachRequest(fakeclient.Elicitation, func(j harness.Judge, request fakeclient.Request, _ transcript.Value) {
		if request.Mode() != "form" {
			return
		}
		texts := []transcript.Value{request.Params().Get("message")}
		for _, field := range request.Params().Get("requestedSchema", "properties").Members() {
			texts = append(texts, field.Get("title"), field.Get("description"))
		}
		for _, shown := range texts {
			if link := invitingLink.FindString(shown.Text()); link != "" && !strings.HasSuffix(strings.TrimSpace(shown.Text()), "?") {
				j.Fail(shown, "The form invites the user to open a link: %s.", shown)
				return
			}
		}
		j.Pass()
	}),
}

// urlElicitations returns the params of each URL elicitation in an event, with those that error -32042 lists.
func urlElicitations(e *transcript.Event) (all []transcript.Value) {
	for _, request := range fakeclient.RequestsIn(e) {
		if request.Mode() == "url" {
			all = append(all, request.Params())
		}
	}
	if isElicitationRequired(e) {
		all = append(all, e.Message.Err().Get("data", "elicitations").Items()...)
	}
	return all
}

func isElicitationRequired(e *transcript.Event) bool {
	return e.Kind == transcript.Received && e.Revision == spec.V20251125 && e.Message.Err().Get("code").Float() == spec.CodeURLElicitation
}

var elicitationHTTPS = &harness.Check{
	ID:         "elicitation/url-is-https",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20251125),
	CallsTools: true,
	Section:    "client/elicitation#safe-url-handling",
	Rule:       "Outside development, the URL of an elicitation uses HTTPS.",
	Passes:     "An https URL. One whose host is local, private or a name for testing counts as development. The URL is never opened.",
	Fix:        "Serve the page over HTTPS.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var origins fakeclient.Origins
		return func(e *transcript.Event) {
			origins.Follow(e)
			for _, params := range urlElicitations(e) {
				at := params.Get("url")
				if address, err := url.Parse(at.Text()); err == nil && address.Host != "" && (address.Scheme == "https" || !isDevelopmentHost(address.Hostname())) {
					w.About(origins.Of(e)).That(address.Scheme == "https", at, "The server sends the user to %s, which is not HTTPS.", at)
				}
			}
		}
	},
}

func isDevelopmentHost(host string) bool {
	if ip := net.ParseIP(host); ip != nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate()
	}
	labels := strings.Split(strings.ToLower(strings.TrimSuffix(host, ".")), ".")
	return len(labels) == 1 || slices.Contains([]string{"localhost", "local", "test", "internal"}, labels[len(labels)-1])
}

var elicitationRequiredError = &harness.Check{
	ID:         "elicitation/required-error-lists-some",
	Level:      spec.Must,
	Revisions:  spec.Only(spec.V20251125),
	CallsTools: true,
	Section:    "client/elicitation#url-elicitation-required-error",
	Also:       []spec.Section{"client/elicitation#error-handling"},
	Rule:       "Error -32042 is kept for a request that waits on a URL elicitation, so it lists at least one.",
	Passes:     "data.elicitations is not empty.",
	Fix:        "List the elicitations that the user has to complete, or use another code.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if listed := e.Message.Err().Get("data", "elicitations"); isElicitationRequired(e) && listed.IsArray() {
			w.About(e.Item()).That(listed.Len() > 0, listed, "The server answered %s with -32042, yet lists no elicitation to complete.", e.Method())
		}
	}),
}

var elicitationCompletion = &harness.Check{
	ID:         "elicitation/completion-names-own",
	Level:      spec.Must,
	Revisions:  spec.Only(spec.V20251125),
	CallsTools: true,
	Section:    "client/elicitation#completion-notifications-for-url-mode-elicitation",
	Rule:       "The notice that an elicitation is complete names one that this same client was given.",
	Passes:     "Its elicitationId came on the same connection, in a request or in error -32042.",
	Fix:        "Remember the client and the id of each URL elicitation, and notify that client alone.",
	Judges:     []*harness.Check{elicitationIDsUnique},
	// Its verdicts may wait for the close, and no fault of the client's excuses a notice about another's elicitation.
	JudgesExcused: true,
	Watch:         watchElicitationIDs,
}

var elicitationIDsUnique = &harness.Check{
	ID:         "elicitation/ids-unique",
	Level:      spec.Advice,
	CallsTools: true,
	Section:    "schema#elicitrequesturlparams",
	Rule:       "Different URL elicitations have different ids.",
	Passes:     "On one connection, an elicitationId never comes with two different pages.",
	Fix:        "Make a random id for each elicitation.",
}

func watchElicitationIDs(w *harness.Watch) func(*transcript.Event) {
	const maxEarly = 16
	pages := map[traffic.Digest]traffic.Digest{}
	// A notice may overtake its request on another stream, so one for an unknown id waits for the close.
	var early []transcript.Value
	return func(e *transcript.Event) {
		for _, params := range urlElicitations(e) {
			if id := params.Get("elicitationId"); id.IsString() && len(pages) < traffic.MaxRemembered {
				address, _, _ := strings.Cut(params.Get("url").Text(), "?") // the query may hold a fresh nonce for the same flow
				earlier, seen := pages[traffic.DigestOf(id.Text())]
				w.For(elicitationIDsUnique).That(!seen || earlier == traffic.DigestOf(address), id, "The server used the elicitationId %s for two different pages.", id)
				pages[traffic.DigestOf(id.Text())] = traffic.DigestOf(address)
			}
		}
		isKnown := func(id transcript.Value) bool { _, known := pages[traffic.DigestOf(id.Text())]; return known }
		if params, is := e.Notification("notifications/elicitation/complete"); is && params.Get("elicitationId").IsString() {
			if id := params.Get("elicitationId"); isKnown(id) {
				w.Pass()
			} else if len(early) < maxEarly {
				early = append(early, id)
			}
		}
		if e.Kind == transcript.Closed && len(pages) < traffic.MaxRemembered {
			for _, id := range early {
				w.That(isKnown(id), id, "The server announced the completion of the elicitation %s, which it never gave this client.", id)
			}
			early = nil
		}
	}
}

var elicitationRefusalHandled = &harness.Check{
	ID:         "elicitation/refusal-handled",
	Level:      spec.Advice,
	LevelAt:    spec.LevelIn(spec.Must, spec.Stateless()),
	Revisions:  spec.Since(spec.V20250618),
	CallsTools: true,
	Section:    "client/elicitation#error-handling",
	Also:       []spec.Section{"client/elicitation#response-actions"},
	Rule:       "The server copes with an elicitation that the user declines or cancels, or that the client fails to process.",
	Sends:      "Each call that elicited, again with decline, with cancel and, in the handshake revisions, with an error.",
	Passes:     "Any JSON-RPC response: a result, an error, or the question once more.",
	Fix:        "Look at action before content, which only accept brings, and catch the failure of the request.",
}

func (s *driver) refuseElicitation(control operationRun) {
	if !control.asked(fakeclient.Elicitation) || traffic.Broke(control.last()) {
		return
	}
	refusals := map[string]harness.Object{
		"the user declined":  {"result": harness.Object{"action": "decline"}},
		"the user cancelled": {"result": harness.Object{"action": "cancel"}},
	}
	if !s.Revision().IsStateless() {
		refusals["the client failed to process"] = fakeclient.Error(spec.CodeInternalError, "The form could not be shown")
	}
	for _, how := range slices.Sorted(maps.Keys(refusals)) {
		run := s.run(control.operation, func(request fakeclient.Request) harness.Object {
			if request.Method() != fakeclient.Elicitation {
				return nil
			}
			return refusals[how]
		})
		if run.Mutated == 0 || !s.For(elicitationRefusalHandled).About(run.subject).That(!traffic.Broke(run.last()), run.last(), "After %s an elicitation, the request got %s.", how, run.last()) {
			return
		}
	}
}

var elicitationAnswerValidated = &harness.Check{
	ID:         "elicitation/answer-validated",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20250618),
	CallsTools: true,
	Section:    "client/elicitation#form-mode-security",
	Also:       []spec.Section{"client/elicitation#security-considerations"},
	Rule:       "The server validates a submitted form against the schema that it requested.",
	Sends:      "A call that showed a form and succeeded, again, with a value of the wrong type in one field.",
	Passes:     "An error, or the form once more. It fails only if the server breaks down, or passes the value on as a success.",
	Fix:        "Validate content against requestedSchema before using it.",
}

// invalidForm changes one field: a required one, if the form has any.
func invalidForm(request fakeclient.Request) harness.Object {
	if request.Mode() != "form" {
		return nil
	}
	form := request.Params().Get("requestedSchema")
	content, made := fakeclient.SampleObject(form)
	required := form.Get("required").Index(0)
	for name, field := range form.Get("properties").Members() {
		if !made || !field.Get("type").IsString() || (required.IsString() && name != required.Text()) {
			continue
		}
		content = maps.Clone(content)
		if content[name] = json.Number(marker); field.Get("type").Text() == "number" || field.Get("type").Text() == "integer" {
			content[name] = "not " + marker // a server may rightly convert plain digits
		}
		return harness.Object{"result": harness.Object{"action": "accept", "content": content}}
	}
	return nil
}
