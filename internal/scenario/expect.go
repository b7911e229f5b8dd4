package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/variables"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// expectation holds where all of its parts do. A nil one is a step without expect.
type expectation struct {
	result, failure, params harness.Object // subsets
	statuses                []int
	schema                  *untrusted.Schema // of the result, or else the params
	refused, noAnswer       bool
	exits                   bool
	oneOf                   []*expectation
}

var (
	replyKeys   = []string{"result", "error", "refused", "status", "schema", "noAnswer", "oneOf"}
	messageKeys = []string{"params", "schema", "oneOf"}
	expectKeys  = map[kind][]string{
		requestStep: replyKeys, notifyStep: replyKeys, rawStep: replyKeys,
		awaitStep: messageKeys, answerStep: messageKeys,
		closeStep: {"status", "exits", "oneOf"},
	}
	// contradictions are keys that no reply satisfies at once.
	contradictions = [][2]string{
		{"result", "error"}, {"result", "refused"}, {"result", "noAnswer"}, {"error", "noAnswer"},
		{"schema", "error"}, {"schema", "refused"}, {"schema", "noAnswer"}, {"refused", "noAnswer"}, {"status", "exits"},
	}
)

func (r *reader) expectation(n *node, k kind) *expectation {
	if !r.mapping(n, "the expect of a step with "+string(k), expectKeys[k]) {
		return nil
	}
	if len(n.children) == 0 {
		r.fail(n.place, "this expects nothing: it needs %s", text.List(expectKeys[k], "or"))
	}
	for _, pair := range contradictions {
		if n.get(pair[0]) != nil && n.get(pair[1]) != nil {
			r.fail(n.get(pair[1]).keyAt, "%s and %s cannot both hold: list them under oneOf", pair[0], pair[1])
		}
	}
	e := &expectation{
		result: r.object(n.get("result")), params: r.object(n.get("params")), failure: r.failure(n.get("error")),
		refused: r.flag(n.get("refused")), noAnswer: r.flag(n.get("noAnswer")), exits: r.flag(n.get("exits")),
	}
	for _, item := range r.oneOrMore(n.get("status")) {
		const wanted = "an HTTP status, such as 400"
		status := r.integer(item, wanted)
		if e.statuses = append(e.statuses, status); status < 100 || status > 599 {
			r.wrong(item, wanted)
		}
	}
	if schema, given := typed[map[string]any](r, n.get("schema"), "a JSON Schema"); given && r.err == nil {
		r.checkKeywords(n.get("schema"))
		var err error
		if e.schema, err = untrusted.Compile(schema); err != nil {
			r.fail(n.get("schema").keyAt, "the schema cannot be used: %s", strings.Join(strings.Fields(err.Error()), " "))
		}
	}
	for _, item := range r.list(n.get("oneOf")) {
		e.oneOf = append(e.oneOf, r.expectation(item, k))
	}
	return e
}

// failure reads an error's code, or a subset of the error.
func (r *reader) failure(n *node) harness.Object {
	if n == nil {
		return nil
	}
	if _, isMapping := n.data.(map[string]any); isMapping {
		r.mapping(n, "an error", []string{"code", "message", "data"})
		if code := n.get("code"); code != nil {
			r.integer(code, "an error code, such as -32602")
		}
		return r.object(n)
	}
	return harness.Object{"code": json.Number(strconv.Itoa(r.integer(n, "an error code such as -32602, or a mapping; {} is any error")))}
}

// always reports whether every way of meeting the expectation has the property.
func (e *expectation) always(has func(*expectation) bool) bool {
	return e != nil && (has(e) || (e.oneOf != nil && !slices.ContainsFunc(e.oneOf, func(o *expectation) bool { return !o.always(has) })))
}

// sometimes reports whether some way of meeting the expectation has the property.
func (e *expectation) sometimes(has func(*expectation) bool) bool {
	return e != nil && (has(e) || slices.ContainsFunc(e.oneOf, func(o *expectation) bool { return o.sometimes(has) }))
}

func (e *expectation) allowsSilence() bool {
	return e.sometimes(func(e *expectation) bool { return e.noAnswer })
}

func (e *expectation) hasStatus() bool { return e.statuses != nil }

// outcome is what came of a step.
type outcome struct {
	message transcript.Message // absent where none came
	status  int
	exited  bool
	lost    bool
	// said is what came, as the object of a sentence.
	said string
	at   harness.Evidence
}

func outcomeOf(reply *transcript.Reply) outcome {
	return outcome{message: reply.Message, status: reply.Status, lost: reply.IsLost(), said: reply.String(), at: reply}
}

// mismatch reads "expected …, but got …".
type mismatch struct {
	expected, got string
	at            harness.Evidence
	// unjudged is set where a limit of ours kept a schema from being applied.
	unjudged error
}

func (o outcome) isNot(expected string) *mismatch {
	return &mismatch{expected: expected, got: o.said, at: o.at}
}

// mismatch returns the first way in which an outcome differs, or nil.
func (e *expectation) mismatch(o outcome, values variables.Values) *mismatch {
	m := o.message
	switch {
	case e == nil:
		return nil
	case e.statuses != nil && !slices.Contains(e.statuses, o.status),
		e.exits && !o.exited,
		e.noAnswer && (m.Exists() || o.lost || o.status >= 400),
		e.refused && !m.IsError() && o.status/100 != 4,
		e.failure != nil && !m.IsError(),
		e.result != nil && !m.IsResult(),
		e.schema != nil && !m.IsResult() && m.Method() == "":
		return o.isNot(e.describe(values))
	}
	for _, part := range []struct {
		key  string
		want harness.Object
	}{{"result", e.result}, {"error", e.failure}, {"params", e.params}} {
		if len(part.want) > 0 {
			if found := subset(asValue(values.Fill(part.want)), m.Get(part.key)); found != nil {
				return found
			}
		}
	}
	if found := e.schemaMismatch(m); found != nil || e.oneOf == nil {
		return found
	}
	return e.noneOf(o, values)
}

func (e *expectation) noneOf(o outcome, values variables.Values) *mismatch {
	all := &mismatch{got: o.said, at: o.at}
	var ways []string
	for _, way := range e.oneOf {
		found := way.mismatch(o, values)
		if found == nil {
			return nil
		}
		if found.got != o.said {
			found.expected += " (it has " + found.got + ")"
		}
		if ways = append(ways, found.expected); found.unjudged != nil {
			all.unjudged = found.unjudged
		}
	}
	all.expected = text.List(ways, "or")
	return all
}

func (e *expectation) schemaMismatch(m transcript.Message) *mismatch {
	if e.schema == nil {
		return nil
	}
	subject := m.Result()
	if !m.IsResult() {
		subject = m.Params()
	}
	violations, err := e.schema.Validate(subject.Data())
	if err != nil {
		return &mismatch{expected: subject.Path() + " to fit the schema", got: subject.String(), at: subject, unjudged: err}
	}
	if len(violations) == 0 {
		return nil
	}
	first := violations[0]
	value := subject.At(first.Path...)
	return &mismatch{expected: fmt.Sprintf("%s to fit the schema (%s)", value.Path(), first.Problem), got: value.String(), at: value}
}

// describe words the expectation's own parts, without its alternatives.
func (e *expectation) describe(values variables.Values) string {
	var parts []string
	add := func(applies bool, words string) {
		if applies {
			parts = append(parts, words)
		}
	}
	like := func(what string, want harness.Object) string {
		if len(want) == 0 {
			return what
		}
		return what + " like " + show(values.Fill(want))
	}
	var statuses []string
	for _, status := range e.statuses {
		statuses = append(statuses, strconv.Itoa(status))
	}
	onlyCode := len(e.failure) == 1 && e.failure["code"] != nil
	add(statuses != nil, "HTTP "+text.List(statuses, "or"))
	add(e.exits, "the process to exit")
	add(e.noAnswer, "no answer")
	add(e.refused, "a refusal")
	add(onlyCode, "error "+show(e.failure["code"]))
	add(e.failure != nil && !onlyCode, like("an error", e.failure))
	add(e.result != nil || e.schema != nil, like("a result", e.result))
	return strings.Join(parts, " with ")
}

func (e *expectation) wantsRefusal() bool { return e.refused || e.failure != nil }
