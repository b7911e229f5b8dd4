package traces

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var crashOf = map[string]*harness.Check{"resources/read": harness.Ref("resources/no-crash"), "prompts/get": harness.Ref("prompts/no-crash")}

var contentCrashes = &harness.Watcher{
	Name:   "crashes of resources and prompts",
	Judges: []*harness.Check{crashOf["resources/read"], crashOf["prompts/get"]},
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if check := crashOf[e.Method()]; check != nil && e.IsAnswer() && w.Server().Recorded {
			about, reply := w.For(check).About(e.Item()), &transcript.Reply{Message: e.Message, Request: e.Request, Answer: e}
			if traffic.Succeeded(reply) {
				about.Pass()
			} else if crash.In(reply, false) {
				about.Fail(reply, "The handler of %s crashed: it got %s.", e.Subject(), reply)
			}
		}
	}),
}
