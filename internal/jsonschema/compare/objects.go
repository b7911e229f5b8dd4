package compare

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// otherMembers returns the schema of the members that a node neither names nor matches, or nil.
func (c *comparer) otherMembers(n *node) *node {
	if combines(n) {
		return c.at(n, "additionalProperties")
	}
	return cmp.Or(c.at(n, "additionalProperties"), c.at(n, "unevaluatedProperties"))
}

// member returns the schemas of the member with a name.
func (c *comparer) member(s *shape, name string) (all conjunction) {
	for _, part := range s.parts {
		c.spend(1)
		own := conjunction{}.with(c.at(part, "properties", name))
		for _, pattern := range part.keys("patternProperties") {
			if c.matches(pattern, name) {
				own = own.with(c.at(part, "patternProperties", pattern))
			}
		}
		if len(own) == 0 {
			own = own.with(c.otherMembers(part))
		}
		all = all.and(own)
	}
	return all
}

func (c *comparer) others(s *shape) (all conjunction) {
	for _, part := range s.parts {
		all = all.with(c.otherMembers(part))
	}
	return all
}

// names lists the members that a shape describes or requires.
func (c *comparer) names(s *shape) []string {
	names := s.required
	for _, part := range s.parts {
		names = union(names, part.keys("properties"))
	}
	c.spend(len(names))
	return names
}

func memberPatterns(s *shape) (patterns []string) {
	for _, part := range s.parts {
		patterns = union(patterns, part.keys("patternProperties"))
	}
	return patterns
}

var plainName = regexp.MustCompile(`^[\pL\pN_$-]+$`)

func memberStep(name string) string {
	if plainName.MatchString(name) {
		return "." + name
	}
	return "[" + canonical(name) + "]"
}

func (c *comparer) coverObjects(x, y *shape) (found []difference) {
	inX, inY := c.names(x), c.names(y)
	// Where any members are taken, none is gone. But a tool that names no arguments takes none.
	takesAny := c.role == input && !c.isAtRoot() && c.isFreeForm(y) && isAnything(c.expand(c.others(y)))
	var gone, come []string
	for _, name := range union(inX, inY) {
		a, b, step := c.member(x, name), c.member(y, name), memberStep(name)
		isRequired := contains(y.required, name) && !contains(x.required, name)
		// A schema for all other members describes this one too.
		isUndescribed := func(all conjunction) bool { return len(c.expand(all)) == 0 || isAnything(c.expand(all)) }
		switch {
		case !contains(inY, name) && isUndescribed(b):
			if len(c.expand(a)) > 0 && (!takesAny || len(c.expand(b)) == 0) {
				gone, found = append(gone, name), append(found, difference{path: step, kind: onlyInA, a: c.describe(c.expand(a))})
			}
		case !contains(inX, name) && isUndescribed(a) && len(c.expand(b)) > 0:
			come, found = append(come, name), append(found, difference{path: step, kind: onlyInB, b: c.describe(c.expand(b)), isRequired: isRequired})
		default:
			if found = append(found, below(step, c.cover(a, b))...); isRequired {
				found = append(found, difference{path: step, kind: nowRequired, isRequired: true})
			}
		}
	}
	c.noteRenames(found, x, y, gone, come)

	isClosed, most := len(c.expand(c.others(x))) == 0 && memberPatterns(x) == nil, x.most
	if isClosed {
		most = min(most, len(inX))
	}
	found = append(found, coverSizes("Properties", max(x.least, len(x.required)), most, y)...)
	if len(y.names) > 0 {
		names := c.cover(x.names.with(c.newNode(map[string]any{"type": "string"}, nil)), y.names)
		found = append(found, below(" (the names)", doubtedIf(isClosed, names))...)
	}
	if isClosed {
		return found
	}
	return append(found, c.coverOthers(x, y)...)
}

// isFreeForm reports whether an object is a map, whose members are the caller's to name.
func (c *comparer) isFreeForm(s *shape) bool { return !s.isRecord && len(c.names(s)) == 0 }

// coverOthers compares the members that neither shape names.
func (c *comparer) coverOthers(x, y *shape) (found []difference) {
	patterns := memberPatterns(x)
	if other := memberPatterns(y); patterns != nil || other != nil {
		if len(y.parts) == 0 {
			return nil
		}
		if !slices.Equal(patterns, other) || len(x.parts) > 1 || len(y.parts) > 1 {
			if c.fingerprints(x.parts) == c.fingerprints(y.parts) {
				return nil
			}
			return []difference{{kind: otherCondition, what: "patternProperties", a: quoted(patterns), b: quoted(other)}}
		}
	}
	for _, pattern := range patterns {
		under := func(s *shape) conjunction { return conjunction{}.with(c.at(s.parts[0], "patternProperties", pattern)) }
		found = append(found, below("[/"+pattern+"/]", doubtedIf(len(patterns) > 1, c.cover(under(x), under(y))))...)
	}
	a, b := c.others(x), c.others(y)
	switch isOpen := isAnything(c.expand(a)); {
	case len(c.expand(a)) > 0 && len(c.expand(b)) == 0:
		return append(found, difference{kind: closed, what: "additionalProperties", a: c.describe(c.expand(a)), b: "false", isUsed: !isOpen || c.isFreeForm(x)})
	case isOpen && c.isFreeForm(x) && len(c.names(y)) > 0 && isAnything(c.expand(b)):
		return append(found, difference{kind: described, b: quoted(c.names(y))})
	}
	return append(found, below(".*", c.cover(a, b))...)
}

// noteRenames pairs a member that went with one that came: by a like name, or else as the only pair with the same schema.
func (c *comparer) noteRenames(found []difference, x, y *shape, gone, come []string) {
	const mostPairs = 400
	if len(gone)*len(come) > mostPairs {
		return
	}
	for _, old := range gone {
		renamed := userfile.Resembled(old, come)
		same := slices.DeleteFunc(slices.Clone(come), func(name string) bool {
			return c.fingerprints(c.member(x, old)) != c.fingerprints(c.member(y, name))
		})
		if renamed == "" && len(same) == 1 && len(gone) == 1 {
			renamed = same[0]
		}
		for i := range found {
			switch d := &found[i]; {
			case renamed == "":
			case d.kind == onlyInA && d.path == memberStep(old):
				d.what = strings.TrimPrefix(memberStep(renamed), ".")
			case d.kind == onlyInB && d.path == memberStep(renamed):
				d.what = strings.TrimPrefix(memberStep(old), ".")
			}
		}
	}
}
