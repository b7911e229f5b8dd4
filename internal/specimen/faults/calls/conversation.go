package calls

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// onlyTool leaves one read-only tool, which takes a choice and so needs few calls.
func onlyTool(run func(c *specimen.Call, choice string) object) func(*specimen.Server) {
	return func(s *specimen.Server) {
		choices := object{"choice": object{"type": "string", "enum": []string{"ant", "butterfly", "praying mantis of the north"}}}
		s.Tools = []specimen.Tool{{Definition: specimen.CallDefinition("look_up", "Looks an insect up.", true, choices, "choice"), Run: func(c *specimen.Call, arguments object) object {
			if choice := specimen.As[string](arguments["choice"]); choice != "" {
				return run(c, choice)
			}
			return c.ToolError("choice is required")
		}}}
	}
}

// sharesState keeps a call's argument where another call with the same key overwrites it.
func sharesState(key func(*specimen.Call) any) func(*specimen.Server) {
	return func(s *specimen.Server) {
		var current sync.Map
		onlyTool(func(c *specimen.Call, choice string) object {
			current.Store(key(c), choice)
			time.Sleep(40 * time.Millisecond)
			found, _ := current.Load(key(c))
			return c.ToolText(specimen.As[string](found))
		})(s)
	}
}

// slowAtFirst makes the first call slow. It holds a lock for that time, and meanwhile serves the pings.
func slowAtFirst(quirk specimen.Quirk, meanwhile func(busy *sync.RWMutex, next func() object) object) specimen.Quirk {
	var busy sync.RWMutex
	quirk.Transport = "stdio"
	pause := 1600 * time.Millisecond
	if quirk.Hangs {
		pause = 600 * time.Millisecond // its tests have a short timeout
	}
	quirk.Setup = func(s *specimen.Server) {
		var once sync.Once
		onlyTool(func(c *specimen.Call, choice string) object {
			once.Do(func() {
				busy.Lock()
				defer busy.Unlock()
				time.Sleep(pause)
			})
			return c.ToolText(choice)
		})(s)
	}
	quirk.Handle = func(c *specimen.Call, next func() object) object {
		if c.Method != "ping" {
			return next()
		}
		return meanwhile(&busy, next)
	}
	return quirk
}

func conversationQuirks() []specimen.Quirk {
	return []specimen.Quirk{{
		Name: "call-shares-variable", Breaks: "tools/calls-kept-apart", Summary: "keeps a call's argument in one variable for all calls",
		Setup: sharesState(func(*specimen.Call) any { return nil }),
	}, {
		Name: "call-shares-by-id", Breaks: "tools/calls-kept-apart", Summary: "keeps a call's argument under its id, whichever client it is from",
		Setup: sharesState(func(c *specimen.Call) any { return c.ID }),
	}, {
		Name: "call-answers-in-turn", Summary: "has a tool whose result changes with every call",
		Setup: func(s *specimen.Server) {
			var calls atomic.Int64
			onlyTool(func(c *specimen.Call, _ string) object {
				return c.ToolText([]string{"red", "a deep shade of green", "the blue of the sky on a clear day in winter"}[calls.Add(1)%3])
			})(s)
		},
	}, {
		Name: "call-needs-progress-token", Breaks: "tools/no-crash", Summary: "lets an exception out of a tool unless the call has a progress token",
		Setup: onlyTool(func(c *specimen.Call, choice string) object {
			if c.Meta("progressToken") == nil {
				return c.ToolError("Cannot read properties of undefined (reading 'progressToken')")
			}
			return c.ToolText(choice)
		}),
	}, {
		Name: "call-broken-by-cancellation", Breaks: "tools/no-crash", Summary: "loses what a tool needs when a call of it is cancelled", Transport: "stdio",
		Setup: func(s *specimen.Server) {
			var broken atomic.Bool
			onlyTool(func(c *specimen.Call, choice string) object {
				if !specimen.CallPause(c, 150*time.Millisecond) {
					broken.Store(true)
					return nil
				} else if broken.Load() {
					return c.ToolError("'NoneType' object has no attribute 'execute'")
				}
				return c.ToolText(choice)
			})(s)
		},
	},
		slowAtFirst(specimen.Quirk{Name: "call-takes-a-while", Summary: "answers pings while a slow tool is at work"},
			func(_ *sync.RWMutex, next func() object) object { return next() }),
		slowAtFirst(specimen.Quirk{Name: "call-holds-pings", Breaks: "ping/answered-during-call", Summary: "answers no ping until a slow tool has finished"},
			func(busy *sync.RWMutex, next func() object) object {
				busy.RLock()
				defer busy.RUnlock()
				return next()
			}),
		slowAtFirst(specimen.Quirk{Name: "call-mutes-pings", Breaks: "jsonrpc/request-answered", Summary: "loses the answers to pings while a slow tool is at work", Hangs: true},
			func(busy *sync.RWMutex, next func() object) object {
				if !busy.TryRLock() {
					return nil
				}
				defer busy.RUnlock()
				return next()
			}),
	}
}
