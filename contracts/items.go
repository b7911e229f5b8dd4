package contracts

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// Item is a tool, prompt or template as decoded JSON with json.Number. It has only the members that a contract keeps.
type Item = map[string]any

// Items holds the items of a list by their name or URI template.
type Items map[string]Item

// field is a member of an item that a contract keeps.
type field struct {
	name string
	of   jsonType
}

type jsonType string

const (
	aString  jsonType = "a string"
	anObject jsonType = "an object"
	aList    jsonType = "a list"
)

func (t jsonType) fits(value any) bool {
	switch value.(type) {
	case string:
		return t == aString
	case map[string]any:
		return t == anObject
	case []any:
		return t == aList
	}
	return false
}

// fields are in the order of the file, the key first.
var fields = map[List][]field{
	Tools: {
		{"name", aString}, {"title", aString}, {"description", aString},
		{"annotations", anObject}, {"execution", anObject}, {"inputSchema", anObject}, {"outputSchema", anObject},
	},
	Prompts:   {{"name", aString}, {"title", aString}, {"description", aString}, {"arguments", aList}},
	Templates: {{"uriTemplate", aString}, {"name", aString}, {"title", aString}, {"description", aString}, {"mimeType", aString}},
}

func (l List) keyOf(item Item) string { return textOf(item, fields[l][0].name) }

// ItemsOf takes what a contract keeps from the items that a server lists, and hides what has the form of a secret.
// An item without a name cannot be used, and is left out.
func (l List) ItemsOf(listed []any) Items {
	items := Items{}
	for _, value := range listed {
		item := Item{}
		for _, f := range fields[l] {
			if member := objectOf(value)[f.name]; f.of.fits(member) {
				item[f.name] = member
			}
		}
		item = sorted(withoutLikelySecrets(item))
		// Of two with one name, the same is kept whatever their order.
		if key := l.keyOf(item); key != "" && (items[key] == nil || encoded(item) < encoded(items[key])) {
			items[key] = item
		}
	}
	return items
}

// sorted puts the lists whose order means nothing into a fixed one. It changes the item.
func sorted(item Item) Item {
	for _, name := range []string{"inputSchema", "outputSchema"} {
		for _, schema := range untrusted.Subschemas(item[name]) {
			for _, keyword := range []string{"required", "enum", "type"} {
				sortBy(listOf(schema[keyword]), encoded)
			}
		}
	}
	sortBy(listOf(item["arguments"]), func(argument any) string { return textOf(argument, "name") })
	return item
}

func sortBy(values []any, key func(any) string) {
	type keyed struct {
		key   string
		value any
	}
	all := make([]keyed, len(values))
	for i, value := range values {
		all[i] = keyed{key(value), value}
	}
	slices.SortStableFunc(all, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	for i := range all {
		values[i] = all[i].value
	}
}

// CapabilitiesOf names what a server declares. The settings of an extension are its own business, and may hold anything.
func CapabilitiesOf(declared any) []string {
	names := []string{}
	var visit func(prefix string, value any, depth int)
	visit = func(prefix string, value any, depth int) {
		for key, member := range objectOf(value) {
			name, isOpenSet := prefix+key, prefix == "" && (key == "extensions" || key == "experimental")
			switch {
			case member == nil, member == false:
			case isOpenSet:
				visit(name+".", member, 1)
			case depth > 1:
				visit(name+".", member, depth-1)
				fallthrough
			default:
				names = append(names, strings.Clone(name))
			}
		}
	}
	visit("", declared, 4) // as deep as tasks.requests.tools.call
	slices.Sort(names)
	return slices.Compact(names)
}

func objectOf(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

func textOf(object any, name string) string {
	member, _ := objectOf(object)[name].(string)
	return member
}

func encoded(value any) string {
	data, _ := text.JSON(value) // decoded JSON always encodes
	return string(data)
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }
