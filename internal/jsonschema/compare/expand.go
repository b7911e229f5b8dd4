package compare

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// expand brings schemas into the normal form. It leaves their members and items as they are.
func (c *comparer) expand(all conjunction) []*shape {
	if len(all) == 1 {
		return c.expandNode(all[0])
	}
	key := all.key()
	if !hasKey(c.expanded, key) {
		shapes := anything()
		for _, n := range all {
			shapes = c.intersect(shapes, c.expandNode(n))
		}
		c.expanded[key] = shapes
	}
	return c.expanded[key]
}

func (c *comparer) expandNode(n *node) []*shape {
	if n.expanded {
		return n.shapes
	}
	if n.expanding {
		panic(giveUp("a reference in it leads back to itself"))
	}
	defer c.descend()()
	n.expanding = true
	shapes := c.ownShapes(n)
	if values, isList := n.get("enum").([]any); isList {
		shapes = c.intersect(shapes, c.shapesOf(values))
	}
	if object, _ := n.raw.(map[string]any); hasKey(object, "const") {
		shapes = c.intersect(shapes, c.shapesOf([]any{object["const"]}))
	}
	for _, part := range conjunction(c.list(n, "allOf")).with(c.target(n)) {
		shapes = c.intersect(shapes, c.expandNode(part))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if n.has(keyword) {
			shapes = c.intersect(shapes, c.branches(n, keyword))
		}
	}
	// Generators also write it beside a reference or an enum that has no null.
	if n.get("nullable") == true && !slices.ContainsFunc(shapes, func(s *shape) bool { return s.of == nullType }) {
		shapes = append(shapes, anyOfType(nullType))
	}
	n.shapes, n.expanded = shapes, true
	return shapes
}

func (c *comparer) branches(n *node, keyword string) (shapes []*shape) {
	for _, branch := range c.list(n, keyword) {
		for _, s := range c.expandNode(branch) {
			if c.spend(1); keyword == "oneOf" {
				s = new(*s)
				s.choices = append(slices.Clip(s.choices), choice{n, branch})
			}
			shapes = append(shapes, s)
		}
	}
	return shapes
}

// ownShapes reads the keywords that do not combine schemas.
func (c *comparer) ownShapes(n *node) (shapes []*shape) {
	if not := c.at(n, "not"); n.raw == false || (not != nil && isTrue(not.raw)) {
		return nil
	}
	named := texts(n.get("type"))
	if hasUnknownType(n) {
		named = nil
	}
	for _, t := range jsonTypes {
		isNamed := named == nil || slices.Contains(named, string(t))
		if !isNamed && (t != numberType || !slices.Contains(named, "integer")) {
			continue
		}
		s := anyOfType(t)
		switch t {
		case numberType:
			s.numbers = numbersOf(n, !isNamed)
		case stringType:
			s.least, s.most = sizes(n, "Length")
			s.patterns, s.formats = texts(n.get("pattern")), union(texts(n.get("format")), texts(n.get("contentEncoding")))
		case arrayType:
			s.least, s.most = sizes(n, "Items")
			if s.unique = n.get("uniqueItems") == true; len(c.tuple(n)) > 0 || !isTrue(c.laterItems(n).rawOrTrue()) {
				s.parts = conjunction{n}
			}
		case objectType:
			s.least, s.most = sizes(n, "Properties")
			s.required, s.names = union(texts(n.get("required")), nil), s.names.with(c.at(n, "propertyNames"))
			s.isRecord = n.has("properties") && c.otherMembers(n) == nil
			if len(n.keys("properties"))+len(n.keys("patternProperties")) > 0 || !isTrue(c.otherMembers(n).rawOrTrue()) {
				s.parts = conjunction{n}
			}
		default:
		}
		if s.conditions = c.conditionsOf(n, t); !s.isEmpty() {
			shapes = append(shapes, s)
		}
	}
	return shapes
}

func (c *comparer) conditionsOf(n *node, t jsonType) (conditions []condition) {
	add := func(applies bool, keywords ...string) {
		for _, keyword := range keywords {
			if applies && n.has(keyword) {
				conditions = append(conditions, condition{keyword, n})
			}
		}
	}
	add(true, "not")
	add(hasUnknownType(n), "type")
	add(n.has("then", "else"), "if")
	add(c.target(n) == nil, "$ref")
	add(t == arrayType, "contains")
	add(t == arrayType && (combines(n) || n.has("contains")) && !isTrue(n.get("unevaluatedItems")), "unevaluatedItems")
	add(t == objectType, "dependencies", "dependentRequired", "dependentSchemas")
	add(t == objectType && combines(n) && !isTrue(n.get("unevaluatedProperties")), "unevaluatedProperties")
	return conditions
}

// hasUnknownType finds a name such as "str". Read strictly it would allow no value, and so hide every change.
func hasUnknownType(n *node) bool {
	return slices.ContainsFunc(texts(n.get("type")), func(name string) bool { return name != "integer" && !slices.Contains(jsonTypes, jsonType(name)) })
}

// combines reports whether other schemas apply to the node's value, and so may evaluate its members.
func combines(n *node) bool {
	return n.has("$ref", "allOf", "anyOf", "oneOf", "if", "dependencies", "dependentSchemas")
}

// shapesOf gives the shapes of an enum. An array or object in it becomes a schema that only it satisfies.
func (c *comparer) shapesOf(values []any) (shapes []*shape) {
	scalars := map[jsonType]map[string]any{}
	for _, value := range values {
		c.spend(1)
		t := nullType
		switch value := value.(type) {
		case []any, map[string]any:
			shapes = append(shapes, c.expandNode(c.newNode(only(value), nil))...)
			continue
		case string:
			t = stringType
		case bool:
			t = booleanType
		case json.Number:
			t = numberType
		}
		if scalars[t] == nil {
			scalars[t] = map[string]any{}
			shapes = append(shapes, &shape{of: t, most: unlimited, values: scalars[t]})
		}
		scalars[t][canonical(value)] = value
	}
	return shapes
}

func only(value any) map[string]any {
	if items, isArray := value.([]any); isArray {
		tuple := make([]any, len(items))
		for i, item := range items {
			tuple[i] = map[string]any{"const": item}
		}
		size := json.Number(strconv.Itoa(len(items)))
		return map[string]any{"type": "array", "prefixItems": tuple, "minItems": size, "maxItems": size}
	}
	members := value.(map[string]any)
	properties, required := map[string]any{}, []any{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		properties[name], required = map[string]any{"const": members[name]}, append(required, name)
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func isTrue(schema any) bool {
	object, isObject := schema.(map[string]any)
	return schema == true || (isObject && len(object) == 0)
}

func (n *node) rawOrTrue() any {
	if n == nil {
		return true
	}
	return n.raw
}

// texts reads a string, or a list of them.
func texts(value any) (all []string) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if text, isText := item.(string); isText {
			all = append(all, text)
		}
	}
	return all
}

// sizes reads a pair such as minLength and maxLength.
func sizes(n *node, suffix string) (least, most int) {
	read := func(keyword string, otherwise int) int {
		number, _ := n.get(keyword).(json.Number)
		if size, err := number.Float64(); err == nil && size >= 0 && size < maxSafeInteger {
			return int(size)
		}
		return otherwise
	}
	return read("min"+suffix, 0), read("max"+suffix, unlimited)
}
