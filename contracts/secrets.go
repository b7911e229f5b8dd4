package contracts

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/secret"
)

var (
	address = regexp.MustCompile(`\b[a-z][a-z0-9+.-]*://[^\s"'<>]+`)
	// login leaves the variables of a URI template alone.
	login = regexp.MustCompile(`://[^/?#\s:{}]*:[^/?#\s{}]+@`)
)

// withoutLikelySecrets copies an item. It hides what a server may have taken from its own settings, which a run cannot know:
// the default of a parameter such as api_key, and the credentials in a URL.
func withoutLikelySecrets(item Item) Item {
	var found secret.Set
	item = objectOf(rewritten(item, strings.Clone))
	inAddresses := func(s string) string { return address.ReplaceAllStringFunc(s, secret.MaskWord) }
	hide := func(holder map[string]any, names ...string) {
		for _, name := range names {
			if holder[name] != nil {
				holder[name] = rewritten(holder[name], func(s string) string { return inAddresses(found.Mask(s)) })
			}
		}
	}
	var schemas []map[string]any
	for _, name := range []string{"inputSchema", "outputSchema"} {
		for path, schema := range untrusted.Subschemas(item[name]) {
			schemas = append(schemas, schema)
			addSecrets(&found, []any{schema["default"], schema["examples"]}, len(path) > 1 && secret.LooksSecret(path[len(path)-1]))
		}
	}
	for _, holder := range append(schemas, item) {
		hide(holder, "default", "examples", "description", "title")
		// These are compared, so no more is hidden than a password.
		for _, name := range []string{"uriTemplate", "name", "enum", "const"} {
			if holder[name] != nil {
				holder[name] = rewritten(holder[name], func(s string) string { return login.ReplaceAllString(s, "://"+secret.Placeholder+"@") })
			}
		}
	}
	for _, argument := range listOf(item["arguments"]) {
		hide(objectOf(argument), "description")
	}
	return item
}

// addSecrets takes the texts at or below a name that looks secret, as in a default of {"headers": {"Authorization": …}}.
func addSecrets(found *secret.Set, value any, looksSecret bool) {
	if s, isText := value.(string); isText && looksSecret {
		found.AddID(s)
	}
	for _, item := range listOf(value) {
		addSecrets(found, item, looksSecret)
	}
	for name, member := range objectOf(value) {
		addSecrets(found, member, looksSecret || secret.LooksSecret(name))
	}
}

// rewritten copies a value with each string and key changed.
func rewritten(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = rewritten(item, change)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for _, name := range sortedKeys(value) {
			members[change(name)] = rewritten(value[name], change)
		}
		return members
	}
	return value
}

// standsFor reports whether a recorded text is the present one with secrets hidden.
func standsFor(recorded, present string) bool {
	parts := strings.Split(recorded, secret.Placeholder)
	rest, fits := strings.CutPrefix(present, parts[0])
	if len(parts) == 1 || !fits {
		return recorded == present
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, fits = strings.Cut(rest, part); !fits {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// restoredNames maps each recorded name with a hidden secret to a present one that it stands for, and that the record lacks.
func restoredNames(recorded, present []string) map[string]string {
	names := map[string]string{}
	var unclaimed []string
	for _, name := range recorded {
		if !strings.Contains(name, secret.Placeholder) || slices.Contains(present, name) {
			continue
		}
		if unclaimed == nil {
			known := slices.Sorted(slices.Values(recorded))
			unclaimed = slices.DeleteFunc(slices.Clone(present), func(other string) bool {
				_, found := slices.BinarySearch(known, other)
				return found
			})
		}
		if i := slices.IndexFunc(unclaimed, func(other string) bool { return standsFor(name, other) }); i >= 0 {
			names[name] = unclaimed[i]
			unclaimed = slices.Delete(unclaimed, i, i+1)
		}
	}
	return names
}

// restored copies a recorded value, with what the server has now wherever a secret was hidden. So another token is no change,
// and neither is a word that only the recording machine took for a secret.
func restored(recorded, present any) any {
	switch recorded := recorded.(type) {
	case string:
		if now, isText := present.(string); isText && standsFor(recorded, now) {
			return now
		}
	case []any:
		return restoredList(recorded, listOf(present))
	case map[string]any:
		members, now := maps.Clone(recorded), objectOf(present)
		for name, other := range restoredNames(sortedKeys(recorded), sortedKeys(now)) {
			members[other] = members[name]
			delete(members, name)
		}
		for name, member := range members {
			members[name] = restored(member, now[name])
		}
		return members
	}
	return recorded
}

func restoredList(recorded, present []any) []any {
	texts := func(values []any) (all []string) {
		for _, value := range values {
			if s, isText := value.(string); isText {
				all = append(all, s)
			}
		}
		return all
	}
	items, names := slices.Clone(recorded), restoredNames(texts(recorded), texts(present))
	for i, item := range items {
		if name, isText := item.(string); isText && names[name] != "" {
			items[i] = names[name]
		} else if !isText && i < len(present) {
			items[i] = restored(item, present[i])
		}
	}
	return items
}

func (items Items) restored(present Items) Items {
	asObject := func(items Items) map[string]any {
		object := map[string]any{}
		for key, item := range items {
			object[key] = item
		}
		return object
	}
	all := Items{}
	for key, item := range objectOf(restored(asObject(items), asObject(present))) {
		all[key] = objectOf(item)
	}
	return all
}
