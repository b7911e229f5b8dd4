package toolcall

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/variables"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// savedEarlier holds what each setup call has saved on an earlier connection, by its place in the list.
type savedEarlier struct{ values map[int]variables.Values }

// setUp makes the user's setup calls. Each connection needs its own, since a server may keep its data in a process or a session.
// One that keeps it elsewhere may refuse to make the same thing twice, and then the earlier values still hold.
func (s *catalog) setUp(c *harness.Conn) {
	earlier := harness.Remembered[savedEarlier](c)
	if s.saved = (variables.Values{}); earlier.values == nil {
		earlier.values = map[int]variables.Values{}
	}
	for i, step := range c.Options().Calls.Setup {
		values, err := s.callForSetup(c, step)
		if err == nil {
			earlier.values[i] = values
		} else if earlier.values[i] == nil {
			c.CannotCarryOut("The setup call of %q failed: %v.", step.Name, err)
			c.Stop(reports.Blocked, "A setup call failed.")
		}
		maps.Copy(s.saved, earlier.values[i])
	}
}

func (s *catalog) callForSetup(c *harness.Conn, step reports.Call) (variables.Values, error) {
	call, listed := s.find(c, step.Name)
	if !listed {
		c.Stop(reports.Blocked, "The tool of a setup call is not listed.") // which leaves the run without a verdict
	}
	if err := c.MayCall(step.Name); err != nil {
		return nil, fmt.Errorf("it may not be called (%w)", err)
	}
	arguments, err := harness.NamedCall{Arguments: step.Arguments}.Decode(call.Definition.Get("inputSchema"), s.saved)
	if err != nil {
		return nil, err
	}
	call.Arguments, call.Given = harness.Object{}, true
	maps.Copy(call.Arguments, arguments)
	reply := call.AsTaskIfDemanded(c, call.Send(c).Await())
	JudgeOutput(c, call, reply)
	if reply.Result().Get("isError").IsTrue() {
		return nil, fmt.Errorf("the tool reported the error %q", text.Clip(crash.Said(reply), 300))
	} else if !traffic.Succeeded(reply) || taskrun.IsHandle(reply.Result()) {
		return nil, fmt.Errorf("it got %s", reply)
	}
	values := variables.Values{}
	for _, name := range slices.Sorted(maps.Keys(step.Save)) {
		path, _ := variables.ParsePath(step.Save[name]) // the options were validated
		var found bool
		if values[name], found = path.In(reply.Data()); !found {
			return nil, fmt.Errorf("its response has no %s", step.Save[name])
		}
	}
	return values, nil
}
