package toolcall

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// maxSeenBytes bounds the lists that one [Seen] holds on to.
const maxSeenBytes = 64 << 20

// Seen holds the tools that a trace has listed. The zero value has none.
type Seen struct {
	catalog catalog
	bytes   int
	// differs holds the tools that have had more than one definition.
	differs map[string]bool
}

// Note takes an event, and reports whether it is a page of the list.
func (s *Seen) Note(e *transcript.Event) bool {
	page, isList := e.ResultOf("tools/list")
	if !isList || e.Excused {
		return false
	}
	if s.catalog.byName == nil || s.bytes > maxSeenBytes {
		*s = Seen{catalog: catalog{byName: map[string]Call{}}, differs: s.differs}
	}
	isNew, onPage := false, map[string]bool{}
	for _, definition := range page.Get("tools").Items() {
		tool := Call{Name: definition.Get("name").Text(), Definition: definition, catalog: &s.catalog}
		earlier, listed := s.catalog.byName[tool.Name]
		tool.Repeated, onPage[tool.Name] = onPage[tool.Name], true
		isSame := listed && earlier.agreesWith(tool, "inputSchema") && earlier.agreesWith(tool, "outputSchema")
		if isSame && !tool.Repeated {
			continue
		}
		if s.differs == nil {
			s.differs = map[string]bool{}
		}
		if listed && len(s.differs) < traffic.MaxRemembered {
			s.differs[tool.Name] = true
		}
		s.catalog.byName[tool.Name], isNew = tool, true
	}
	if isNew {
		s.bytes += len(e.Raw)
	}
	return true
}

// Latest returns a tool as it was listed last.
func (s *Seen) Latest(name string) (_ Call, listed bool) {
	tool, listed := s.catalog.byName[name]
	return tool, listed
}

// Steady returns a tool that every list has defined alike.
func (s *Seen) Steady(name string) (_ Call, listed bool) {
	tool, listed := s.Latest(name)
	return tool, listed && !s.differs[name]
}

// JudgeResult holds a complete result that is no error against the tool's outputSchema.
func (t Call) JudgeResult(about harness.Judge, result transcript.Value) {
	judgeStructured(about, t, result, result.Event().Revision)
}

// Takes reports whether arguments are valid against the tool's inputSchema.
func (t Call) Takes(arguments transcript.Value) bool {
	data := arguments.Data()
	if !arguments.Exists() {
		data = harness.Object{}
	}
	broken, err := t.catalog.violations(t.Definition.Get("inputSchema"), false, data)
	return err == nil && len(broken) == 0
}
