package forms

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// unusual keeps the watchers from reporting a refusal a second time, and without its cause.
var unusual = harness.Breaking("no rule, but the request has an unusual form on purpose")

func sends(what string, table []form) string {
	names := make([]string, len(table))
	for i, f := range table {
		names[i] = f.name
	}
	return what + ", in turn with: " + strings.Join(names, "; ") + "."
}

// atOnce is how many requests are under way together over Streamable HTTP, where each has a response of its own.
const atOnce = 6

// trial is one request in one form.
type trial struct {
	form
	request request
}

// tryEach makes the scenario of a table.
func tryEach(table []form) func(*harness.Conn) {
	return func(c *harness.Conn) {
		var trials []trial
		for _, f := range table {
			for _, r := range f.requests(c) {
				trials = append(trials, trial{f, r})
			}
		}
		if c.Transport() == spec.HTTP {
			tryTogether(c, trials)
		} else {
			tryInTurn(c, trials)
		}
	}
}

func (f form) requests(c *harness.Conn) []request {
	switch {
	case f.only != nil && !f.only(c.Server()):
		return nil
	case f.of == nil:
		return theProbe(c)
	}
	return f.of(c)
}

// batches groups the trials that go together. No list comes twice in one, since several copies of a large one would fill the memory.
func batches(trials []trial) (all [][]trial) {
	var batch []trial
	for _, t := range trials {
		repeatsList := spec.MethodNamed(t.request.name).IsList() && slices.ContainsFunc(batch, func(other trial) bool { return other.request.name == t.request.name })
		if len(batch) == atOnce || repeatsList {
			all, batch = append(all, batch), nil
		}
		batch = append(batch, t)
	}
	return append(all, batch)
}

// tryTogether sends a control only where a form is not served.
func tryTogether(c *harness.Conn, trials []trial) {
	failed := map[string]bool{}
	for _, batch := range batches(trials) {
		waits := make([]func() outcome, len(batch))
		for i, t := range batch {
			waits[i] = t.start()
		}
		for i, t := range batch {
			if !failed[t.name] {
				failed[t.name] = t.judge(c, t.confirm(waits[i]()))
			}
		}
	}
}

// tryInTurn sends each control first, since a form may end the process or the stream that all requests share.
func tryInTurn(c *harness.Conn, trials []trial) {
	failed := map[string]bool{}
	for i, t := range trials {
		if failed[t.name] {
			continue
		}
		control := t.request.start(t.control()...)()
		if !control.served {
			c.Given(control.reply).To(harness.BeAnswered(), "There is no control.")
			continue
		}
		got := t.start()()
		isLost := !got.served && got.reply.IsLost()
		if !isLost {
			got = t.confirm(got)
		}
		if failed[t.name] = t.judge(c, got); isLost && !c.Probe(harness.Within(c.Options().Timeout/5)).IsResult() {
			// The rest is not worth a launch for each.
			for _, rest := range trials[i+1:] {
				if rest.name != t.name {
					c.About(rest.name).Untested(reports.Blocked, "The server stopped answering after the request with %s.", t.name)
				}
			}
			return
		}
	}
}

func (t trial) start() func() outcome {
	return t.request.start(slices.Concat(t.both, t.change, options(unusual))...)
}

// confirm keeps a refusal only if the form is its cause.
func (t trial) confirm(got outcome) outcome {
	switch {
	case got.served, got.reply == nil:
		return got
	case !t.request.start(t.control()...)().served:
		return outcome{}
	case got.reply.Loss == transcript.TimedOut: // the scenario is tried again alone
		return got
	}
	return t.start()() // a passing fault does not come twice around a control
}

// control is left plain where it can be, so that a request which is known to hang is not waited out again.
func (f form) control() []harness.Option {
	if f.both == nil {
		return nil
	}
	return append(slices.Clone(f.both), unusual)
}

// judge reports whether the form has failed.
func (t trial) judge(c *harness.Conn, got outcome) bool {
	if got.served {
		c.About(t.name).Pass()
	}
	if got.served || got.reply == nil {
		return false
	}
	message := strings.TrimSpace(fmt.Sprintf("With %s, %s got %s. The usual form is served. %s", t.name, t.request.name, got.reply, t.sender))
	if t.silence == nil || !got.reply.IsLost() {
		c.About(t.name).Fail(got.reply, "%s", message)
		return true
	}
	c.For(t.silence).About(t.name).WithFix("Read each message whole, parse it with a JSON library, and answer every request.").Fail(got.reply, "%s", message)
	c.About(t.name).Untested(reports.Blocked, "The request got no answer, which fails %s.", t.silence.ID)
	return true
}
