package compare

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
)

// coverConditions reports each condition and choice of y that the values of x are not known to meet.
func (c *comparer) coverConditions(x, y *shape) (found []difference) {
	for _, wanted := range c.unmatched(y, x) {
		d := difference{kind: otherCondition, what: wanted.keyword, a: unset, b: wanted.String()}
		if i := slices.IndexFunc(x.conditions, func(had condition) bool { return had.keyword == wanted.keyword }); i >= 0 {
			d.a = x.conditions[i].String()
		}
		found = append(found, d)
	}
	for _, chosen := range y.choices {
		overlaps := slices.ContainsFunc(c.list(chosen.in, "oneOf"), func(other *node) bool {
			return other != chosen.branch && !c.disjointUnions([]*shape{x}, c.expandNode(other), 2)
		})
		wanted := condition{"oneOf", chosen.in}
		if overlaps && !slices.ContainsFunc(x.choices, func(had choice) bool { return c.meaning(condition{"oneOf", had.in}) == c.meaning(wanted) }) {
			found = append(found, difference{kind: overlapping})
		}
	}
	return found
}

// unmatched returns the conditions of a shape that the other lacks.
func (c *comparer) unmatched(s, other *shape) []condition {
	return slices.DeleteFunc(slices.Clone(s.conditions), func(wanted condition) bool {
		return slices.ContainsFunc(other.conditions, func(had condition) bool { return c.meaning(had) == c.meaning(wanted) })
	})
}

// keywords lists those that make up a condition.
func (cond condition) keywords() []string {
	switch cond.keyword {
	case "if":
		return []string{"if", "then", "else"}
	case "contains":
		return []string{"contains", "minContains", "maxContains"}
	case "unevaluatedItems", "unevaluatedProperties":
		return slices.Sorted(maps.Keys(cond.in.raw.(map[string]any)))
	}
	return []string{cond.keyword}
}

func (cond condition) String() string {
	if cond.keyword != "if" && cond.keyword != "contains" {
		return shown(canonical(cond.in.get(cond.keyword)))
	}
	whole := map[string]any{}
	for _, keyword := range cond.keywords() {
		if cond.in.has(keyword) {
			whole[keyword] = cond.in.get(keyword)
		}
	}
	return shown(canonical(whole))
}

// meaning is the same for two conditions that differ only in their order, annotations and references.
func (c *comparer) meaning(cond condition) string {
	if c.meanings == nil {
		c.meanings = map[condition]string{}
	}
	if c.meanings[cond] == "" {
		c.meanings[cond] = c.fingerprintOf(cond.in, cond.keywords(), nil)
	}
	return c.meanings[cond]
}

func (c *comparer) fingerprints(all conjunction) string {
	prints := make([]string, len(all))
	for i, n := range all {
		prints[i] = c.fingerprint(n, nil)
	}
	return strings.Join(union(prints, nil), ",")
}

// fingerprint follows references. One that leads back to a schema around it is written as the distance to that.
func (c *comparer) fingerprint(n *node, around []*node) string {
	object, isObject := n.rawOrTrue().(map[string]any)
	switch i := slices.Index(around, n); {
	case n.rawOrTrue() == true:
		return ""
	case !isObject:
		return canonical(n.raw)
	case i >= 0:
		return fmt.Sprint("^", len(around)-i)
	}
	keywords := slices.DeleteFunc(slices.Sorted(maps.Keys(object)), isAnnotation)
	if target := c.target(n); target != nil && len(keywords) == 1 {
		defer c.descend()()
		return c.fingerprint(target, around)
	}
	return c.fingerprintOf(n, keywords, append(slices.Clip(around), n))
}

var annotationKeywords = strings.Fields(`$schema $id id $anchor $dynamicAnchor $comment $defs definitions $vocabulary
	title description default examples deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema`)

func isAnnotation(keyword string) bool {
	return slices.Contains(annotationKeywords, keyword) || (!untrusted.IsKeyword(keyword) && keyword != "nullable")
}

func (c *comparer) fingerprintOf(n *node, keywords []string, around []*node) string {
	defer c.descend()()
	var parts []string
	for _, keyword := range keywords {
		if !hasKey(n.raw.(map[string]any), keyword) || isAnnotation(keyword) {
			continue
		}
		name, values := c.valuesUnder(n, keyword, around)
		c.spend(len(values))
		parts = append(parts, name+"("+strings.Join(values, ",")+")")
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(union(parts, nil), ";"))))
}

// valuesUnder gives a keyword and its values in one spelling.
func (c *comparer) valuesUnder(n *node, keyword string, around []*node) (name string, values []string) {
	items, isList := n.get(keyword).([]any)
	switch keyword {
	case "$ref":
		if target := c.target(n); target != nil {
			return keyword, []string{c.fingerprint(target, around)}
		}
	case "const":
		return "enum", []string{canonical(n.get(keyword))}
	case "enum", "required", "type":
		for _, item := range items {
			values = append(values, canonical(item))
		}
		if isList {
			return keyword, union(values, nil)
		}
	case "properties", "patternProperties", "dependencies", "dependentRequired", "dependentSchemas":
		for _, key := range n.keys(keyword) {
			values = append(values, canonical(key)+":"+c.fingerprint(c.at(n, keyword, key), around))
		}
		if strings.HasPrefix(keyword, "dependen") {
			keyword = "dependencies"
		}
		return keyword, values
	case "allOf", "anyOf", "oneOf", "prefixItems", "items", "additionalItems", "additionalProperties", "contains", "if", "then", "else",
		"not", "propertyNames", "unevaluatedItems", "unevaluatedProperties":
		if !isList {
			return keyword, []string{c.fingerprint(c.at(n, keyword), around)}
		}
		for _, item := range c.list(n, keyword) {
			values = append(values, "["+c.fingerprint(item, around)+"]")
		}
		if strings.HasSuffix(keyword, "Of") {
			slices.Sort(values)
		}
		return keyword, values
	}
	return keyword, []string{canonical(n.get(keyword))}
}
