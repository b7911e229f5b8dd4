package hostile

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func hostileFloods() []specimen.Quirk {
	var serial atomic.Int64
	changed := func() any { return specimen.Notification("notifications/resources/list_changed", nil) }
	ping := func() any { return object{"jsonrpc": "2.0", "id": serial.Add(1), "method": "ping"} }
	return []specimen.Quirk{
		spliced("endless-line", hostileMethod, repeating(`"`, "x", -1, "")),
		spliced("endless-greeting", "", repeating(`"`, "x", -1, "")),
		{Name: "endless-stream", Handle: hook.On(hostileMethod, func(c *specimen.Call) object {
			flood(c.Ctx, c.Send, changed)
			return nil
		})},
		{Name: "endless-stderr", Setup: func(*specimen.Server) { go repeating("", "All is well. ", -1, "")(os.Stderr) }},
		{Name: "endless-noise", Stdio: func(_ io.Reader, out io.Writer, _ func(io.Reader, io.Writer)) { repeating("", "y\n", -1, "")(out) }},
		{Name: "endless-notifications", Handle: flooding(changed)},
		{Name: "endless-requests", Handle: flooding(ping)},
		{Name: "endless-large-requests", Handle: flooding(func() any {
			return object{"jsonrpc": "2.0", "id": fmt.Sprint(serial.Add(1), strings.Repeat("x", 4<<20)), "method": "ping"}
		})},
		{Name: "endless-subjects", Handle: hook.EditResult(hostileMethod, func(_ *specimen.Call, result object) {
			prompts := make([]any, 2000)
			for i := range prompts {
				prompts[i] = object{"name": fmt.Sprint(serial.Add(1), strings.Repeat("x", 250)), "description": i}
			}
			result["prompts"], result["nextCursor"] = prompts, specimen.CursorPrefix+"0"
		})},
		{Name: "endless-pages", Handle: hook.On(hostileMethod, func(c *specimen.Call) object {
			return c.Cacheable(object{"prompts": []any{}, "nextCursor": fmt.Sprint(serial.Add(1))})
		})},
		{Name: "endless-rounds", Handle: hook.On("tools/call", func(c *specimen.Call) object {
			for !c.IsStateless() {
				if c.Ask("ping", nil) == nil {
					return nil
				}
			}
			return c.Result(object{"resultType": "input_required", "requestState": fmt.Sprint(serial.Add(1))})
		})},
	}
}

// flooding sends messages that belong to no request, from the end of the handshake on.
func flooding(message func() any) specimen.Handler {
	return hook.Before("notifications/initialized", func(c *specimen.Call) { go flood(c.Session.Ctx, c.Session.Push, message) })
}

func flood(ctx context.Context, send func(any), message func() any) {
	for ctx.Err() == nil {
		send(message())
	}
}
