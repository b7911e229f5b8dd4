package forms

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

// request is something without side effects, which a form can change.
type request struct {
	name string
	// start sends it, and returns the wait for the reply.
	start func(options ...harness.Option) func() outcome
}

// outcome is what came of a request.
type outcome struct {
	served bool
	reply  *transcript.Reply // nil where there is none to judge
}

func call(c *harness.Conn, method string, params harness.Object) request {
	return request{method, func(options ...harness.Option) func() outcome {
		sent := c.Send(method, params, options...)
		return func() outcome { return await(c, sent) }
	}}
}

// await also takes an error without the id, which is how a server says that it could not parse a line.
func await(c *harness.Conn, sent *harness.Pending) outcome {
	early := c.Await(func(e *transcript.Event) bool {
		if e.Kind == transcript.Status {
			return e.HTTP == sent.Request.HTTP && e.HTTP.Status == http.StatusSwitchingProtocols
		}
		return e.Pairing == transcript.Unasked && e.Message.IsError() && (e.HTTP == nil || e.HTTP.Method == http.MethodGet)
	}, harness.During(sent), harness.UpTo(c.Options().Timeout/10))
	switch {
	case early == nil:
	case early.Kind == transcript.Status:
		sent.HangUp()
		return outcome{served: true}
	case c.Await(func(e *transcript.Event) bool { return e.IsAnswer() && e.Request == sent.Request }, harness.UpTo(probe.Grace), harness.Optional()) == nil:
		return outcome{reply: &transcript.Reply{Message: early.Message, Request: sent.Request, Answer: early}}
	}
	reply := sent.Await()
	return outcome{reply.IsResult(), reply}
}

func calls(c *harness.Conn, methods ...string) (all []request) {
	for i, method := range methods {
		if !slices.Contains(methods[:i], method) {
			all = append(all, call(c, method, nil))
		}
	}
	return all
}

func theProbe(c *harness.Conn) []request  { return calls(c, c.Server().ProbeMethod) }
func firstList(c *harness.Conn) []request { return calls(c, probe.OrdinaryRequest(c)) }

func methodWithSlash(c *harness.Conn) []request {
	switch {
	case strings.Contains(c.Server().ProbeMethod, "/"):
		return theProbe(c)
	case probe.FirstList(c.Server()) != "":
		return firstList(c)
	}
	return nil
}

func probeAndLists(c *harness.Conn) []request {
	methods := []string{c.Server().ProbeMethod}
	for _, list := range features.Declared(c.Server()) {
		methods = append(methods, list.Name)
	}
	return calls(c, methods...)
}

func promptWithoutNeeds(c *harness.Conn) []request {
	prompts := features.Prompts.Sample(c, func(prompt transcript.Value) bool { return len(features.PromptArguments(prompt, true)) == 0 })
	if len(prompts) == 0 {
		return nil
	}
	return []request{call(c, "prompts/get", harness.Object{"name": features.Prompts.KeyOf(prompts[0])})}
}

func everyRead(c *harness.Conn) []request { return append(probeAndLists(c), promptWithoutNeeds(c)...) }

// inNewSession makes a request of a step that a session takes once. The step returns nil where it cannot be judged.
func inNewSession(name string, step func(c *harness.Conn, options []harness.Option) *transcript.Reply) func(*harness.Conn) []request {
	return func(c *harness.Conn) []request {
		return []request{{name, func(options ...harness.Option) func() outcome {
			return func() outcome {
				other := c.Another(harness.Unopened)
				defer other.Close()
				reply := step(other, options)
				return outcome{probe.IsServed(reply), reply}
			}
		}}}
	}
}

var initialize = inNewSession("initialize", func(c *harness.Conn, options []harness.Option) *transcript.Reply { return c.Initialize(options...) })

var initialized = inNewSession("notifications/initialized", func(c *harness.Conn, options []harness.Option) *transcript.Reply {
	if !c.Initialize(unusual).IsResult() {
		return nil
	}
	return c.Initialized(options...)
})

var get = inNewSession("the GET", func(c *harness.Conn, options []harness.Option) *transcript.Reply {
	c.Ready()
	return probe.Get(c, options...)
})

var deletion = inNewSession("the DELETE", func(c *harness.Conn, options []harness.Option) *transcript.Reply {
	if c.Ready(); c.SessionID() == "" {
		return nil
	}
	return c.HTTP(http.MethodDelete, options...).Await()
})
