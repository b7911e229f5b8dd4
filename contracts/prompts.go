package contracts

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

func argumentsOf(prompt Item) Items {
	arguments := Items{}
	for _, argument := range listOf(prompt["arguments"]) {
		if name := textOf(argument, "name"); name != "" {
			arguments[name] = objectOf(argument)
		}
	}
	return arguments
}

func (p *pair) comparePrompts() {
	p.compareTexts(Reworded, "", p.before, p.after, "title", "description")
	before, after := argumentsOf(p.before), argumentsOf(p.after)
	come := slices.DeleteFunc(sortedKeys(after), func(name string) bool { return before[name] != nil })
	for _, name := range sortedKeys(before) {
		path, old, now := "arguments."+name, before[name], after[name]
		if now == nil {
			p.add(AcceptsLess, path, "was removed%s", renamedTo(name, old, come, after))
			continue
		}
		p.compareTexts(Reworded, path+".", old, now, "title", "description")
		switch was, is := old["required"] == true, now["required"] == true; {
		case is && !was:
			p.add(AcceptsLess, path, "was optional, and is now required")
		case was && !is:
			p.add(Added, path, "was required, and is now optional")
		}
	}
	for _, name := range come {
		if after[name]["required"] == true {
			p.add(AcceptsLess, "arguments."+name, "is new, and required")
		} else {
			p.add(Added, "arguments."+name, "is new")
		}
	}
}

func renamedTo(name string, old Item, come []string, after Items) string {
	if len(come) > maxCandidates {
		return ""
	}
	renamed := userfile.Resembled(name, come)
	for _, other := range come {
		if description := textOf(old, "description"); renamed == "" && description != "" && description == textOf(after[other], "description") {
			renamed = other
		}
	}
	if renamed == "" {
		return ""
	}
	return ". It looks renamed to " + renamed
}
