package compare

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
)

// node is a place in a schema. Each place has one node, however it is reached.
type node struct {
	raw      any
	id       int
	root     *node
	children map[string]*node
	anchors  map[string][]string // of a root: the path of each

	shapes              []*shape
	expanding, expanded bool
}

func (c *comparer) newNode(raw any, root *node) *node {
	c.nodes++
	n := &node{raw: raw, id: c.nodes, root: root}
	if root == nil {
		n.root = n
	}
	return n
}

// document returns the root of a schema.
func (c *comparer) document(schema any) *node {
	root := c.newNode(schema, nil)
	root.anchors = map[string][]string{}
	var refers, rebases bool
	for path, sub := range untrusted.Subschemas(schema) {
		c.spend(1)
		if sub["$dynamicRef"] != nil || sub["$recursiveRef"] != nil {
			panic(giveUp("it has a dynamic reference"))
		}
		id, _ := sub["$id"].(string)
		anchor, isAnchor := strings.CutPrefix(id, "#")
		if named, _ := sub["$anchor"].(string); named != "" || isAnchor {
			root.anchors[named], root.anchors[anchor] = slices.Clone(path), slices.Clone(path)
		}
		refers, rebases = refers || sub["$ref"] != nil, rebases || (id != "" && !isAnchor && len(path) > 0)
	}
	if refers && rebases {
		panic(giveUp("it has references, and an $id below its root"))
	}
	return root
}

func (n *node) get(keyword string) any {
	object, _ := n.raw.(map[string]any)
	return object[keyword]
}

func (n *node) has(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return n.get(keyword) != nil })
}

// keys lists the names under a keyword such as properties.
func (n *node) keys(keyword string) []string {
	named, _ := n.get(keyword).(map[string]any)
	return slices.Sorted(maps.Keys(named))
}

// at follows keys and indexes. It returns nil where they lead to nothing.
func (c *comparer) at(n *node, path ...string) *node {
	for _, key := range path {
		if n.children[key] == nil {
			raw := n.get(key)
			if items, isList := n.raw.([]any); isList {
				if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
					raw = items[i]
				}
			}
			if raw == nil {
				return nil
			}
			if n.children == nil {
				n.children = map[string]*node{}
			}
			n.children[key] = c.newNode(raw, n.root)
		}
		n = n.children[key]
	}
	return n
}

// list returns the schemas under a keyword such as anyOf.
func (c *comparer) list(n *node, keyword string) (schemas []*node) {
	items, _ := n.get(keyword).([]any)
	for i := range items {
		if item := c.at(n, keyword, strconv.Itoa(i)); item != nil {
			schemas = append(schemas, item)
		}
	}
	return schemas
}

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")

// target returns what the node's $ref leads to within its own document, or nil.
func (c *comparer) target(n *node) *node {
	ref, _ := n.get("$ref").(string)
	base, fragment, _ := strings.Cut(ref, "#")
	if ref == "" || (base != "" && base != n.root.get("$id")) {
		return nil
	}
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if fragment == "" {
		return n.root
	}
	if path, isAnchor := n.root.anchors[fragment]; isAnchor {
		return c.at(n.root, path...)
	}
	path := strings.Split(fragment, "/")
	if path[0] != "" {
		return nil
	}
	for i := range path {
		path[i] = pointerUnescapes.Replace(path[i])
	}
	return c.at(n.root, path[1:]...)
}

// conjunction is the schemas that all apply to one value. The empty one takes any value.
type conjunction []*node

func (all conjunction) with(n *node) conjunction {
	if n == nil || slices.Contains(all, n) {
		return all
	}
	return append(slices.Clip(all), n)
}

func (all conjunction) and(others conjunction) conjunction {
	for _, n := range others {
		all = all.with(n)
	}
	return all
}

func (all conjunction) key() string {
	ids := make([]string, len(all))
	for i, n := range all {
		ids[i] = strconv.Itoa(n.id)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

// annotations gathers the values of a keyword such as description, wherever a generator has put it: beside a reference, behind it or in a union.
func (c *comparer) annotations(all conjunction, keyword string) (values []string) {
	seen := map[*node]bool{nil: true}
	for pending := slices.Clone(all); len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		if c.spend(1); seen[n] {
			continue
		}
		if seen[n] = true; n.has(keyword) && n.get(keyword) != any(false) {
			values = append(values, canonical(n.get(keyword)))
			continue
		}
		pending = append(pending, slices.Concat(c.list(n, "allOf"), c.list(n, "anyOf"), c.list(n, "oneOf"), []*node{c.target(n)})...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}
