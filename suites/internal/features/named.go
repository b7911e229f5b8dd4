package features

import (
	"iter"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

// UnknownItems returns a request for an unknown prompt, resource and tool, as far as they are declared. It says why the tool is left out, if it is.
func UnknownItems(c *harness.Conn) (items []*NamedRequest, uncalled error) {
	if c.Server().Declares("prompts") {
		items = append(items, &NamedRequest{Method: "prompts/get", member: "name", Name: probe.MadeUpName})
	}
	if c.Server().Declares("resources") {
		items = append(items, &NamedRequest{Method: "resources/read", member: "uri", Name: probe.MadeUpURI})
	}
	if !c.Server().Declares("tools") {
		return items, nil
	}
	if uncalled = c.MayCall(probe.MadeUpName); uncalled == nil {
		items = append(items, &NamedRequest{Method: "tools/call", member: "name", Name: probe.MadeUpName, arguments: map[string]string{}})
	}
	return items, uncalled
}

// MismatchUnder sends the request with that Mcp-Name. It returns the reply if the header alone made it error -32020.
func (n *NamedRequest) MismatchUnder(c *harness.Conn, breach harness.Option, header string) *transcript.Reply {
	control, probe := n.Send(c), n.Send(c, breach, harness.Header(spec.HeaderName, header))
	if usual, reply := control.Await(), probe.Await(); usual.Code() != spec.CodeHeaderMismatch && reply.Code() == spec.CodeHeaderMismatch {
		return reply
	}
	return nil
}

// NamedRequest is a request that carries Mcp-Name, and has no side effects.
type NamedRequest struct {
	Method, member, Name string
	arguments            map[string]string
}

// Send sends the request without waiting.
func (n *NamedRequest) Send(c *harness.Conn, options ...harness.Option) *harness.Pending {
	params := harness.Object{n.member: n.Name}
	if n.arguments != nil {
		params["arguments"] = n.arguments
	}
	return c.Send(n.Method, params, options...)
}

// ServedItems finds one of each method that the server serves.
func ServedItems(c *harness.Conn) iter.Seq[*NamedRequest] {
	return func(yield func(*NamedRequest) bool) {
		for _, source := range []struct{ feature, method, member string }{{"prompts", "prompts/get", "name"}, {"resources", "resources/read", "uri"}} {
			if !c.Declares(source.feature) || c.Options().Sample == 0 {
				continue
			}
			items := c.Call(source.feature+"/list", nil).Result().Get(source.feature).Items()
			items = slices.DeleteFunc(items, func(item transcript.Value) bool { return item.Get(source.member).Text() == "" })
			if len(items) == 0 {
				continue
			}
			// Made-up arguments may be refused, so the fewer the better.
			item := slices.MinFunc(items, func(a, b transcript.Value) int { return len(PromptArguments(a, true)) - len(PromptArguments(b, true)) })
			named := &NamedRequest{Method: source.method, member: source.member, Name: item.Get(source.member).Text()}
			if required := PromptArguments(item, true); len(required) > 0 {
				named.arguments = MadeUpArguments(required[:min(len(required), 100)])
			}
			if named.Send(c).Await().IsResult() && !yield(named) {
				return
			}
		}
	}
}
