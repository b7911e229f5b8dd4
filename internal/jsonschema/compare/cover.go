package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// cover says where b does not take the values of a. The paths start at that place.
func (c *comparer) cover(a, b conjunction) []difference {
	pair := [2]string{a.key(), b.key()}
	if found, isKnown := c.known[pair]; isKnown {
		c.spend(len(found))
		return found
	}
	if c.open[pair] {
		c.assumptions++
		return nil
	}
	defer c.descend()()
	c.open[pair] = true
	found := c.coverUnion(c.expand(a), c.expand(b))
	for _, keyword := range []string{"default", "description", "deprecated", "x-mcp-header"} {
		if inA, inB := c.annotations(a, keyword), c.annotations(b, keyword); !slices.Equal(inA, inB) {
			found = append(found, difference{kind: annotated, what: keyword, a: strings.Join(inA, ", "), b: strings.Join(inB, ", ")})
		}
	}
	c.spend(len(found))
	slices.SortStableFunc(found, func(d, e difference) int { return cmp.Compare(d.effect(c.role), e.effect(c.role)) })
	found = slices.Clip(found[:min(len(found), maxDifferences)])
	delete(c.open, pair)
	c.known[pair], c.learnt = found, append(c.learnt, pair)
	return found
}

func (c *comparer) coverUnion(a, b []*shape) (found []difference) {
	if isAnything(b) {
		return nil
	}
	lost := map[bool][]*shape{} // by whether that is in doubt
	count := map[jsonType]int{}
	for _, x := range a {
		count[x.of]++
	}
	for _, x := range a {
		c.spend(len(b))
		peers := slices.DeleteFunc(slices.Clone(b), func(y *shape) bool { return y.of != x.of })
		var missing *shape
		var differences []difference
		if values := valuesOf(x, peers); values != nil {
			missing, differences = c.coverValues(x, values, peers)
		} else {
			missing, differences = c.coverByAny(x, peers, count[x.of] > 1)
		}
		// A condition that only a has may rule out the very values that b refuses.
		isDoubted := len(x.conditions) > 0 && !slices.ContainsFunc(b, func(y *shape) bool { return len(c.unmatched(x, y)) == 0 })
		if found = append(found, doubtedIf(isDoubted, differences)...); missing != nil {
			lost[isDoubted] = append(lost[isDoubted], missing)
		}
	}
	for _, isDoubted := range []bool{false, true} {
		if shapes := lost[isDoubted]; shapes != nil {
			found = append(found, difference{kind: lostValues, what: c.describe(shapes), a: c.describe(a), b: c.describe(b), isDoubted: isDoubted})
		}
	}
	return found
}

// valuesOf lists the candidates of a shape that is best compared value by value, and is nil for any other.
func valuesOf(x *shape, peers []*shape) map[string]any {
	switch {
	case x.of != numberType || x.values != nil:
		return x.values
	case len(peers) > 1 || (len(peers) == 1 && peers[0].values != nil):
		return x.enumerate(1000)
	}
	return x.enumerate(1)
}

// coverValues returns the values that no peer takes, or nil.
func (c *comparer) coverValues(x *shape, values map[string]any, peers []*shape) (missing *shape, found []difference) {
	lost := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !c.admits(x, key, values[key]) {
			continue
		}
		one := new(*x)
		one.values = map[string]any{key: values[key]}
		var doubts []difference
		isTaken := slices.ContainsFunc(peers, func(y *shape) bool {
			if !c.admits(y, key, values[key]) {
				return false
			}
			doubts = c.coverConditions(one, y)
			return doubts == nil
		})
		switch {
		case isTaken:
		case doubts == nil:
			lost[key] = values[key]
		case found == nil:
			found = doubts
		}
	}
	if len(lost) > 0 {
		missing = &shape{of: x.of, most: unlimited, values: lost}
	}
	return missing, found
}

// coverByAny compares a shape with the peer that fits it best. It returns the shape if none is its counterpart.
func (c *comparer) coverByAny(x *shape, peers []*shape, isVariant bool) (missing *shape, _ []difference) {
	if len(peers) > 1 || isVariant {
		peers = slices.DeleteFunc(peers, func(y *shape) bool { return c.isOtherVariant(x, y) })
	}
	if len(peers) == 0 || !slices.ContainsFunc(peers, func(y *shape) bool { return y.values == nil }) {
		if len(peers) > 0 && len(x.patterns) > 0 { // which may allow just those values
			return nil, []difference{{kind: otherCondition, what: "the type", a: c.describe([]*shape{x}), b: c.describe(peers)}}
		}
		return x, nil
	}
	var best []difference
	tried, rivals, allRequireMore := false, 0, true
	refusals := map[difference]int{} // by how many peers
	for _, y := range peers {
		if y.values != nil {
			rivals, allRequireMore = rivals+1, false
			continue
		}
		found := c.attempt(x, y, len(peers) > 1 || isVariant)
		if len(found) == 0 {
			return nil, nil
		}
		if len(peers) > 1 {
			countOnce(refusals, found)
		}
		if !tried || slices.Compare(c.weigh(found), c.weigh(best)) < 0 {
			best, tried = found, true
		}
		// A peer that requires a member which x does not know of takes none of the values that callers have.
		if !slices.ContainsFunc(found, func(d difference) bool { return d.isOwn() && d.kind == onlyInB && d.isRequired }) {
			rivals++
		}
		allRequireMore = allRequireMore && slices.ContainsFunc(found, func(d difference) bool { return d.isOwn() && d.isRequired })
	}
	if isVariant && rivals == 0 && slices.ContainsFunc(best, func(d difference) bool { return d.isOwn() && d.kind == onlyInA }) {
		return x, nil
	}
	// Several peers may take between them what none takes alone, but not what they all refuse alike.
	for i, d := range best {
		best[i].isDoubted = d.isDoubted || (rivals > 1 && !allRequireMore && refusals[d] < len(peers))
	}
	return nil, best
}

func countOnce(counts map[difference]int, found []difference) {
	seen := map[difference]bool{}
	for _, d := range found {
		if !seen[d] {
			seen[d] = true
			counts[d]++
		}
	}
}

// attempt compares two shapes. If the outcome may be dropped, so is what was learnt on an assumption that did not hold.
func (c *comparer) attempt(x, y *shape, mayBeDropped bool) []difference {
	learnt, assumptions := len(c.learnt), c.assumptions
	found := c.coverConditions(x, y)
	switch x.of {
	case numberType:
		found = append(found, coverNumbers(x, y)...)
	case stringType:
		found = append(found, c.coverStrings(x, y)...)
	case arrayType:
		found = append(found, c.coverArrays(x, y)...)
	default:
		found = append(found, c.coverObjects(x, y)...)
	}
	if mayBeDropped && len(found) > 0 && c.assumptions > assumptions {
		for _, pair := range c.learnt[learnt:] {
			delete(c.known, pair)
		}
		c.learnt = c.learnt[:learnt]
	}
	return found
}

// weigh ranks the outcome of an attempt: first by its gravest effect, and then by how many differences it has of each.
func (c *comparer) weigh(found []difference) []int {
	counts := make([]int, Wording+1)
	for _, d := range found {
		counts[d.effect(c.role)]++
	}
	return counts
}

// isOtherVariant reports whether two shapes are different cases of a union: no value has both, or a tag tells them apart.
func (c *comparer) isOtherVariant(x, y *shape) bool {
	if x.of != objectType {
		return c.disjoint(x, y, 0)
	}
	inY := c.names(y)
	return slices.ContainsFunc(c.names(x), func(name string) bool {
		if !contains(inY, name) {
			return false
		}
		a, b := c.expand(c.member(x, name)), c.expand(c.member(y, name))
		return isTag(a) && isTag(b) && c.disjointUnions(a, b, 0)
	})
}

func isTag(shapes []*shape) bool {
	return len(shapes) > 0 && !slices.ContainsFunc(shapes, func(s *shape) bool { return s.values == nil })
}

// disjoint reports whether two shapes are proven to share no value. It looks at members down to a depth.
func (c *comparer) disjoint(x, y *shape, depth int) bool {
	if c.spend(1); x.of != y.of {
		return true
	}
	both := x.and(y)
	if both.isEmpty() {
		return true
	}
	for key, value := range both.values {
		if c.admits(both, key, value) {
			return false
		}
	}
	return both.values != nil || (depth > 0 && slices.ContainsFunc(both.required, func(name string) bool {
		return c.disjointUnions(c.expand(c.member(x, name)), c.expand(c.member(y, name)), depth-1)
	}))
}

func (c *comparer) disjointUnions(a, b []*shape, depth int) bool {
	return !slices.ContainsFunc(a, func(x *shape) bool {
		return slices.ContainsFunc(b, func(y *shape) bool { return !c.disjoint(x, y, depth) })
	})
}
