package features

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/yosida95/uritemplate/v3"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
)

// These requests need no permission, so they are few.
const (
	callsForOneItem = 40
	timeForAllItems = 5 * time.Second
	timeForOneItem  = time.Second
	// maxURIText keeps a URI within what servers take in a header.
	maxURIText = 700
)

// Explorer describes the sampled resources, templates and prompts to a tour, and judges their crashes.
type Explorer struct {
	Conn *harness.Conn
	// Send makes a request. It returns nil for one that is still at work. The default stops the scenario where an answer is lost.
	Send func(method string, params harness.Object) *transcript.Reply
	// Crashes judges them.
	Crashes harness.Judge
	// Rereads lets a listed resource be read more than once, as is useful after writes.
	Rereads bool
	// Seen, if set, is shown each reply with its listed item.
	Seen func(item transcript.Value, attempt explore.Attempt, reply *transcript.Reply)

	lacksCompletion bool
}

// Tour explores the operations.
func Tour(c *harness.Conn, operations []*explore.Operation) {
	(&explore.Tour{Operations: operations, Time: timeForAllItems, TimeEach: timeForOneItem, NoVariations: c.Options().NoVariations}).Run()
}

// Resources returns an operation for each that can be read through the server.
func (e *Explorer) Resources() (operations []*explore.Operation) {
	for _, listed := range Resources.Sample(e.Conn, func(resource transcript.Value) bool { return MayRead(e.Conn, resource) }) {
		uri := Resources.KeyOf(listed)
		o := e.operation(listed, uri, "resources/read", func(harness.Object) harness.Object { return harness.Object{"uri": uri} })
		o.Name, o.Schema, o.Explored = "list "+lastWord(uri), argumentSchema(nil), e.Rereads
		operations = append(operations, o)
	}
	return operations
}

// Templates returns an operation for each whose URIs are the server's own.
func (e *Explorer) Templates() (operations []*explore.Operation) {
	for _, listed := range Templates.Sample(e.Conn, canBeFilledIn) {
		template, written := TemplateOf(listed), Templates.KeyOf(listed)
		o := e.operation(listed, written, "resources/read", func(arguments harness.Object) harness.Object {
			// Asking by what is no URI would be our fault, and the server would repeat it in its answer.
			if uri := expand(template, arguments); IsURI(uri) {
				return harness.Object{"uri": uri}
			}
			return nil
		})
		var arguments []argument
		query := strings.Join(queryVariables.FindAllString(written, -1), "")
		for _, name := range template.Varnames() {
			arguments = append(arguments, argument{name: name, required: !strings.Contains(query, name)})
		}
		stem, _, _ := strings.Cut(written, "{")
		o.Name, o.Schema, o.MaxText = "list "+lastWord(stem), argumentSchema(arguments), maxURIText
		o.Suggest = func(name string, others harness.Object) []string {
			return append(e.listedValues(template, stem, name), e.completions(TemplateRef(listed), name, others)...)
		}
		operations = append(operations, o)
	}
	return operations
}

// expand fills in a template, or returns "". The library does not encode a character beyond ASCII as UTF-8,
// so each of its bytes passes through as ~~XX.
func expand(template *uritemplate.Template, arguments harness.Object) string {
	values := uritemplate.Values{}
	for name, argument := range arguments {
		values.Set(name, uritemplate.String(beyondASCII.ReplaceAllStringFunc(argument.(string), func(wide string) string {
			return strings.ReplaceAll(url.PathEscape(wide), "%", "~~")
		})))
	}
	uri, _ := template.Expand(values) // "" on an error
	return strings.ReplaceAll(uri, "~~", "%")
}

var (
	beyondASCII    = regexp.MustCompile(`[^[:ascii:]]+`)
	queryVariables = regexp.MustCompile(`\{[?&][^}]*\}`)
	finalWord      = regexp.MustCompile(`([A-Za-z]+)(?:\.\w+)?[^A-Za-z]*$`)
)

func lastWord(uri string) string {
	if match := finalWord.FindStringSubmatch(uri[max(len(uri)-200, 0):]); match != nil {
		return match[1]
	}
	return ""
}

// listedValues returns what a variable holds in the first listed resources that fit the template.
func (e *Explorer) listedValues(template *uritemplate.Template, stem, name string) (values []string) {
	listed := Resources.Items(e.Conn)
	for _, resource := range listed[:min(len(listed), 200)] {
		if uri := Resources.KeyOf(resource); strings.HasPrefix(uri, stem) && len(uri) < maxURIText && len(values) < 2 {
			if value := template.Match(uri).Get(name).String(); value != "" {
				values = append(values, value)
			}
		}
	}
	return values
}

// Prompts returns an operation for each.
func (e *Explorer) Prompts() (operations []*explore.Operation) {
	for _, listed := range Prompts.Sample(e.Conn, func(transcript.Value) bool { return true }) {
		name := Prompts.KeyOf(listed)
		o := e.operation(listed, name, "prompts/get", func(arguments harness.Object) harness.Object {
			return harness.Object{"name": name, "arguments": arguments}
		})
		var arguments []argument
		for _, each := range listed.Get("arguments").Items() {
			if each.Get("name").IsString() {
				arguments = append(arguments, argument{each.Get("name").Text(), each.Get("description").Text(), each.Get("required").IsTrue()})
			}
		}
		o.Name, o.Schema = name, argumentSchema(arguments)
		o.Suggest = func(argument string, others harness.Object) []string {
			return e.completions(PromptRef(name), argument, others)
		}
		operations = append(operations, o)
	}
	return operations
}

type argument struct {
	name, description string
	required          bool
}

const maxArguments = 100

// argumentSchema describes arguments that are all strings.
func argumentSchema(arguments []argument) harness.Object {
	properties, required := harness.Object{}, []any{}
	for _, each := range arguments[:min(len(arguments), maxArguments)] {
		if properties[each.name] = (harness.Object{"type": "string", "description": each.description}); each.required && !slices.Contains(required, any(each.name)) {
			required = append(required, each.name)
		}
	}
	return harness.Object{"type": "object", "properties": properties, "required": required}
}

// operation makes one for a listed item. params returns nil for arguments that cannot be sent.
func (e *Explorer) operation(listed transcript.Value, subject, method string, params func(arguments harness.Object) harness.Object) *explore.Operation {
	left, about := min(e.Conn.Options().Calls.Max, callsForOneItem), e.Crashes.About(subject)
	if e.Rereads {
		left = e.Conn.Options().Calls.Max * 4 / 5
	}
	return &explore.Operation{ReadOnly: true, Explored: true, CallsLeft: func() int { return left }, Send: func(attempt explore.Attempt) (outcome explore.Outcome) {
		request := params(attempt.Arguments)
		if left--; request == nil {
			return outcome
		}
		reply := e.send(method, request)
		if reply == nil {
			return explore.Outcome{Status: explore.Stopped}
		}
		if e.Seen != nil {
			e.Seen(listed, attempt, reply)
		}
		if outcome.Said = crash.Said(reply); reply.IsLost() || crash.In(reply, attempt.IsSure) {
			outcome.Fault = &explore.Fault{Report: func() {
				about.Fail(reply, "%s crashed for %q%s. It got %s.", method, subject, withArguments(attempt.Arguments), reply)
			}}
		} else if reply.Answer != nil {
			about.Pass()
		}
		if Served(reply) {
			outcome.Status, outcome.Result = explore.Succeeded, reply.Result().Data()
		} else if !reply.IsError() && !reply.IsRefusal() || reply.Code() == spec.CodeMethodNotFound {
			outcome.Status = explore.Stopped
		}
		return outcome
	}}
}

func withArguments(arguments harness.Object) string {
	if len(arguments) == 0 {
		return ""
	}
	return ", with the arguments " + crash.Shown(arguments)
}

func (e *Explorer) send(method string, params harness.Object) *transcript.Reply {
	if e.Send != nil {
		return e.Send(method, params)
	}
	return Call(e.Conn, method, params)
}

// completions returns the server's suggestions for an argument.
func (e *Explorer) completions(ref harness.Object, name string, others harness.Object) (values []string) {
	if e.lacksCompletion || OnlyIfCompletes(e.Conn.Server()) != "" {
		return nil
	}
	params := harness.Object{"ref": ref, "argument": harness.Object{"name": name, "value": ""}}
	if len(others) > 0 && e.Conn.Revision() >= spec.V20250618 {
		params["context"] = harness.Object{"arguments": others}
	}
	reply := e.send("completion/complete", params)
	if e.lacksCompletion = reply == nil || reply.Answer == nil || reply.Code() == spec.CodeMethodNotFound; e.lacksCompletion {
		return nil
	}
	suggested := reply.Result().Get("completion", "values").Items()
	for _, value := range suggested[:min(len(suggested), 10)] {
		if value.IsString() && len(value.Text()) < maxURIText {
			values = append(values, value.Text())
		}
	}
	return values
}

// MayRead reports whether a resource, as it is listed or linked to, is read through the server and fits in a message.
func MayRead(c *harness.Conn, resource transcript.Value) bool {
	return !IsOnTheWeb(resource.Get("uri").Text()) && FitsMessage(c, resource)
}

// IsURI asks the protocol's schema, which has the grammar.
func IsURI(uri string) bool {
	violations, err := protocol.Validate(spec.V20251125, protocol.Client, harness.Object{"method": "resources/read", "params": harness.Object{"uri": uri}}, nil)
	return err == nil && len(violations) == 0
}

// canBeFilledIn reports whether any values make a template into a URI that is the server's own. Its scheme has to be spelt out.
func canBeFilledIn(listed transcript.Value) bool {
	template := Templates.KeyOf(listed)
	scheme, _, hasScheme := strings.Cut(template, ":")
	return TemplateOf(listed) != nil && hasScheme && !strings.Contains(scheme, "{") && !IsOnTheWeb(template)
}
