package contracts

import (
	"cmp"
	"maps"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/compare"
)

// compareTools looks at task support only where both sides can state it.
func (p *pair) compareTools(budget *compare.Budget, hasTasks bool) {
	p.compareTexts(Reworded, "", p.before, p.after, "title", "description")
	p.compareTexts(Reworded, "annotations.", p.before["annotations"], p.after["annotations"], "title")
	p.compareHints()
	if hasTasks {
		p.compareTaskSupport()
	}
	// Arguments are an object, whether or not the schema says so.
	inputOf := func(tool Item) any {
		schema := map[string]any{"type": "object"}
		maps.Copy(schema, objectOf(tool["inputSchema"]))
		return schema
	}
	p.addAll(AcceptsLess, "input", budget.Input(inputOf(p.before), inputOf(p.after)))
	switch before, after := p.before["outputSchema"], p.after["outputSchema"]; {
	case before == nil && after == nil:
	case before == nil:
		p.add(Added, "output", "had no schema, and now has one")
	case after == nil:
		p.add(PromisesLess, "output", "had a schema, and now has none")
	default:
		p.addAll(PromisesLess, "output", budget.Output(before, after))
	}
}

func (p *pair) addAll(breaking Kind, root string, changes []compare.Change) {
	kinds := map[compare.Effect]Kind{compare.Breaking: breaking, compare.Risky: Risky, compare.Unknown: Incomparable, compare.Addition: Added, compare.Wording: Reworded}
	for _, change := range changes {
		p.add(kinds[change.Effect], root+change.Path, "%s", change.Text)
	}
}

// hints are the annotations of a tool. Each is absent for the value that promises nothing.
var hints = []struct {
	name string
	// promising is the value that a caller may rely on, and lost says what has become of the tool without it.
	promising bool
	lost      string
	// ofWrites is set where the hint means nothing for a read-only tool.
	ofWrites bool
}{
	{"readOnlyHint", true, "is no longer read-only", false},
	{"destructiveHint", false, "may now destroy data", true},
	{"idempotentHint", true, "is no longer safe to repeat", true},
	{"openWorldHint", false, "may now reach outside its own domain", false},
}

func (p *pair) compareHints() {
	before, after := objectOf(p.before["annotations"]), objectOf(p.after["annotations"])
	shown := func(value any) string {
		if value == nil {
			return "not set"
		}
		return encoded(value)
	}
	for i, hint := range hints {
		old, now := before[hint.name], after[hint.name]
		switch promised, promises := old == any(hint.promising), now == any(hint.promising); {
		case promised == promises, hint.ofWrites && (before["readOnlyHint"] == true || after["readOnlyHint"] == true):
		case promises:
			p.add(Added, hint.name, "was %s, and is now %s", shown(old), shown(now))
		case i == 0:
			p.add(NoLongerReadOnly, hint.name, "was %s, and is now %s: the tool %s", shown(old), shown(now), hint.lost)
		default:
			p.add(Risky, hint.name, "was %s, and is now %s: the tool %s", shown(old), shown(now), hint.lost)
		}
	}
}

func taskSupport(tool Item) string {
	return cmp.Or(textOf(tool["execution"], "taskSupport"), "forbidden")
}

// compareTaskSupport knows that only "optional" takes both plain calls and tasks.
func (p *pair) compareTaskSupport() {
	old, now := taskSupport(p.before), taskSupport(p.after)
	switch now {
	case old:
	case "optional":
		p.add(Added, "taskSupport", "was %q, and is now %q", old, now)
	case "required":
		p.add(AcceptsLess, "taskSupport", "was %q, and is now %q: a plain call is refused", old, now)
	default:
		p.add(AcceptsLess, "taskSupport", "was %q, and is now %q: the tool no longer runs as a task", old, now)
	}
}
