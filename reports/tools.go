package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// Tool says how far the calls of one listed tool got.
type Tool struct {
	Name      string `json:"name"`
	ReadOnly  bool   `json:"readOnly,omitempty"`
	Calls     int    `json:"calls"`
	Succeeded int    `json:"succeeded"`
	// Crashed counts the calls that got an internal error, the text of an uncaught exception, or no answer.
	Crashed int `json:"crashed"`
	// Untried counts the inputs that --max-calls or the time left out.
	Untried int `json:"untried"`
	// Reason says why the tool was not called, or never succeeded.
	Reason string `json:"reason,omitempty"`
}

// Call is a tool call. Its arguments may refer to what an earlier call saved, as "${name}".
type Call struct {
	Name      string          `json:"call"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Save names values in the response by their paths, such as result.structuredContent.id.
	Save map[string]string `json:"save,omitempty"`
}

// CalledTools sums each tool over the revisions, with those first that need attention. It is empty where no tool was called.
func (s *serverDigest) CalledTools() (tools []Tool) {
	index, calls := map[string]int{}, 0
	for _, run := range s.Runs {
		for _, tool := range run.Tools {
			if _, known := index[tool.Name]; !known {
				index[tool.Name], tools = len(tools), append(tools, Tool{Name: tool.Name})
			}
			sum := &tools[index[tool.Name]]
			sum.Calls, sum.Succeeded, sum.Crashed, sum.Untried = sum.Calls+tool.Calls, sum.Succeeded+tool.Succeeded, sum.Crashed+tool.Crashed, sum.Untried+tool.Untried
			sum.Reason, calls = cmp.Or(sum.Reason, tool.Reason), calls+tool.Calls
		}
	}
	if calls == 0 {
		return nil
	}
	slices.SortStableFunc(tools, func(a, b Tool) int { return a.rank() - b.rank() })
	return tools
}

func (t Tool) rank() int {
	switch {
	case t.Crashed > 0:
		return 0
	case t.Calls > 0 && t.Succeeded == 0:
		return 1
	case t.Calls > 0:
		return 2
	}
	return 3
}

// Note says what the counts of calls and successes do not.
func (t Tool) Note() string {
	var notes []string
	if t.Crashed > 0 {
		notes = append(notes, fmt.Sprintf("%d crashed.", t.Crashed))
	}
	if t.Untried > 0 {
		notes = append(notes, display.Count(t.Untried, "input")+" not tried.")
	}
	return strings.TrimSpace(strings.Join(append(notes, t.Reason), " "))
}

// toolTable has a heading and a row for each tool, up to a limit, in cells that show has escaped. The tools that were
// not called for one reason share a row. It is nil where no tool was called.
func (s *serverDigest) toolTable(limit int, show func(string) string) (rows [][]string) {
	tools := s.CalledTools()
	if tools == nil {
		return nil
	}
	rows = [][]string{{"Tool", "Calls", "Succeeded", ""}}
	for i := 0; i < len(tools); i++ {
		tool, names := tools[i], []string{tools[i].Name}
		if len(rows) > limit {
			return append(rows, []string{fmt.Sprintf("and %d more", len(tools)-i), "", "", "-v and the JSON report list them."})
		}
		for ; limit == toolsShown && tool.Calls == 0 && i+1 < len(tools) && tools[i+1].Reason == tool.Reason; i++ {
			names = append(names, tools[i+1].Name)
		}
		rows = append(rows, []string{show(text.Clip(display.Some(names, 2), 60)), strconv.Itoa(tool.Calls), strconv.Itoa(tool.Succeeded), show(tool.Note())})
	}
	return rows
}

// toolsShown is how many rows the table has by default.
const toolsShown = 25
