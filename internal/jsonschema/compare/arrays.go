package compare

import (
	"cmp"
	"strconv"
)

// tuple returns the schemas of an array's first items, in the spelling of either dialect.
func (c *comparer) tuple(n *node) []*node {
	if n.has("prefixItems") {
		return c.list(n, "prefixItems")
	}
	return c.list(n, "items")
}

// laterItems returns the schema of the items after the tuple, or nil.
func (c *comparer) laterItems(n *node) *node {
	later := c.at(n, "items")
	if _, isTuple := n.get("items").([]any); isTuple {
		later = c.at(n, "additionalItems")
	}
	if combines(n) || n.has("contains") {
		return later
	}
	return cmp.Or(later, c.at(n, "unevaluatedItems"))
}

// item returns the schemas of the item at an index.
func (c *comparer) item(s *shape, index int) (all conjunction) {
	for _, part := range s.parts {
		tuple := c.tuple(part)
		if c.spend(len(tuple)); index < len(tuple) {
			all = all.with(tuple[index])
		} else {
			all = all.with(c.laterItems(part))
		}
	}
	return all
}

func (c *comparer) coverArrays(x, y *shape) (found []difference) {
	var fixed int
	for _, part := range x.parts.and(y.parts) {
		fixed = max(fixed, len(c.tuple(part)))
	}
	// An item that no value satisfies ends the array, as maxItems does.
	longest := func(s *shape) int {
		for i := range min(fixed+1, s.most) {
			if len(c.expand(c.item(s, i))) == 0 {
				return i
			}
		}
		return s.most
	}
	most, limits := longest(x), &shape{least: y.least, most: longest(y)}
	found = coverSizes("Items", x.least, most, limits)
	if y.unique && !x.unique && most > 1 {
		found = append(found, difference{kind: tighterLimit, what: "uniqueItems", a: "false", b: "true"})
	}
	for i := range min(fixed+1, most, limits.most) {
		step := "[]"
		if i < fixed {
			step = "[" + strconv.Itoa(i) + "]"
		}
		found = append(found, below(step, c.cover(c.item(x, i), c.item(y, i)))...)
	}
	return found
}
