package scenario

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/variables"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// kind is the key that says what a step does.
type kind string

const (
	requestStep  kind = "request"
	notifyStep   kind = "notify"
	rawStep      kind = "raw"
	base64Step   kind = "rawBase64" // read as a rawStep
	togetherStep kind = "together"  // read as a group
	awaitStep    kind = "await"
	answerStep   kind = "answer"
	closeStep    kind = "close"
)

var (
	kinds = []kind{requestStep, notifyStep, rawStep, base64Step, togetherStep, awaitStep, answerStep, closeStep}
	// stepKeys gives the keys that may stand beside each kind.
	stepKeys = map[kind][]string{
		requestStep:  {"params", "expect", "save", "id", "omit", "headers", "breaks", "within", "repeat", "every"},
		notifyStep:   {"params", "expect", "omit", "headers", "breaks", "within"},
		rawStep:      {"expect", "save", "headers", "within"},
		base64Step:   {"expect", "save", "headers", "within"},
		togetherStep: {},
		awaitStep:    {"expect", "save", "within"},
		answerStep:   {"result", "error", "expect", "save", "breaks", "within"},
		closeStep:    {"expect", "within"},
	}

	durationPattern = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?(ms|s|m)$`)
	headerName      = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	headerValue     = regexp.MustCompile(`^[^\x00-\x08\x0a-\x1f\x7f]*$`)
)

type step struct {
	at     place
	kind   kind
	method string
	params harness.Object
	id     any
	// raw is text in which variables may stand, unless it is binary.
	raw    string
	binary bool
	// response is the "result" or "error" member of an answer.
	response harness.Object

	omit    []path
	headers []header
	breaks  string
	within  time.Duration
	repeats repetition
	expect  *expectation
	saves   []save
}

// group is steps that are all begun before the answer to any of them is waited for.
type group []*step

// header sets an HTTP header, or leaves it out.
type header struct {
	name, value string
	removed     bool
}

type save struct {
	variable string
	from     path
}

func (st *step) String() string {
	return strings.TrimSpace(string(st.kind) + " " + text.Clip(st.method, 80))
}

func (st *step) sends() bool {
	return st.kind == requestStep || st.kind == notifyStep || st.kind == rawStep
}

func (st *step) canFail() bool {
	return st.expect != nil || st.kind == awaitStep || st.kind == answerStep
}

func (g group) has(k kind) bool {
	return slices.ContainsFunc(g, func(st *step) bool { return st.kind == k })
}

func (r *reader) groups(n *node) []group {
	var groups []group
	for _, item := range r.list(n) {
		k, last := r.kind(item), len(groups)-1
		// A server that asks something waits to be answered, so the request before stays open.
		if last < 0 || k != answerStep || !groups[last].has(requestStep) {
			if last >= 0 {
				r.define(groups[last]...)
			}
			groups, last = append(groups, nil), last+1
		}
		members := []*node{item}
		if k == togetherStep {
			members = r.list(item.get(string(k)))
		}
		for _, member := range members {
			inner := r.kind(member)
			if k == togetherStep && !slices.Contains([]kind{requestStep, notifyStep, awaitStep, answerStep}, inner) {
				r.fail(member.place, "together takes only request, notify, await and answer steps")
			}
			if r.err != nil {
				return nil
			}
			st := r.step(member, inner)
			if groups[last] = append(groups[last], st); st.kind == awaitStep {
				r.define(st)
			}
		}
		r.checkAlone(groups[last])
	}
	return groups
}

func (r *reader) define(steps ...*step) {
	for _, st := range steps {
		for _, s := range st.saves {
			r.saved[s.variable] = true
		}
	}
}

// kind finds what a step does, and checks its keys.
func (r *reader) kind(n *node) kind {
	if _, ok := typed[map[string]any](r, n, "a step, such as {request: tools/list}"); !ok {
		return ""
	}
	for _, member := range n.children {
		if k := kind(member.key); slices.Contains(kinds, k) {
			r.mapping(n, "a step with "+member.key, append([]string{member.key}, stepKeys[k]...))
			return k
		}
	}
	for _, member := range n.children {
		if !slices.Contains(stepKeys[requestStep], member.key) && !slices.Contains(stepKeys[answerStep], member.key) {
			r.fail(member.keyAt, "unknown key %q: a step starts with %s", text.Clip(member.key, 80), text.List(kinds, "or"))
		}
	}
	r.fail(n.place, "the step does nothing: it needs one of %s", text.List(kinds, "or"))
	return ""
}

func (r *reader) step(n *node, k kind) *step {
	st := &step{
		at: n.place, kind: k,
		params:  r.object(n.get("params")),
		headers: r.headers(n.get("headers")),
		breaks:  oneLine(r.text(n.get("breaks"))),
		within:  r.duration(n.get("within")),
	}
	switch subject := n.get(string(k)); k {
	case rawStep:
		st.raw, _ = typed[string](r, subject, "text; put JSON in single quotes")
		st.raw = strings.TrimSuffix(st.raw, "\n") // a block of YAML ends in one, and stdio adds its own
		r.checkVariables(subject)
	case base64Step:
		encoded, _ := typed[string](r, subject, "Base64")
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			r.wrong(subject, "Base64")
		}
		st.kind, st.raw, st.binary = rawStep, string(decoded), true
	case closeStep:
		r.flag(subject)
	default:
		st.method = r.text(subject)
	}
	if k == answerStep {
		st.response = r.response(n)
	}
	if id := n.get("id"); id != nil {
		if _, isNumber := id.data.(json.Number); !isNumber {
			typed[string](r, id, "text or a number")
		}
		r.checkVariables(id)
		st.id = id.data
	}
	for _, item := range r.oneOrMore(n.get("omit")) {
		omitted := r.path(item, "params", "jsonrpc")
		if slices.ContainsFunc(omitted.parts, func(part variables.Step) bool { return part.IsIndex }) {
			r.wrong(item, "a path of keys alone")
		}
		r.checkOmitted(item, st, omitted)
		st.omit = append(st.omit, omitted)
	}
	st.expect = r.expectation(n.get("expect"), st.kind)
	st.saves, st.repeats = r.saves(n.get("save"), st), r.repetition(n, st)
	return st
}

func (r *reader) response(n *node) harness.Object {
	result, failure := n.get("result"), n.get("error")
	switch {
	case (result == nil) == (failure == nil):
		r.fail(n.place, "an answer needs either a result or an error to send")
		return nil
	case result != nil:
		return harness.Object{"result": r.object(result)}
	}
	return harness.Object{"error": r.object(failure)}
}

func (r *reader) saves(n *node, st *step) (saves []save) {
	roots := []string{"result", "error"}
	if !st.sends() {
		roots = []string{"params"}
	}
	for _, member := range r.members(n) {
		if !variables.IsName(member.key) || member.key == revisionVariable {
			r.fail(member.keyAt, "%q cannot name a variable: use letters, digits and _, and not the built-in %s", member.key, revisionVariable)
		}
		if st.expect.allowsSilence() {
			r.fail(member.keyAt, "nothing can be saved from a step that may get no answer")
		}
		saves = append(saves, save{member.key, r.path(member, roots...)})
	}
	return saves
}

func (r *reader) headers(n *node) (headers []header) {
	for _, member := range r.members(n) {
		if !headerName.MatchString(member.key) {
			r.fail(member.keyAt, "%q cannot name an HTTP header", member.key)
		}
		h := header{name: member.key}
		switch value := member.data.(type) {
		case nil:
			h.removed = true
		case json.Number:
			h.value = value.String()
		default:
			h.value = r.matching(member, headerValue, "one line of text, or null to leave the header out")
			r.checkVariables(member)
		}
		headers = append(headers, h)
	}
	return headers
}

func (r *reader) duration(n *node) time.Duration {
	const wanted = "a time such as 500ms or 30s"
	written := r.matching(n, durationPattern, wanted)
	parsed, _ := time.ParseDuration(written) // too long a time gives zero
	if written != "" && parsed <= 0 {
		r.wrong(n, wanted)
	}
	return parsed
}
