package contracts

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// maxCandidates bounds the new items among which a rename is looked for.
const maxCandidates = 200

// renames gives each item that went the one new item that is most like it, if any is.
func (l List) renames(before, after Items, gone, come []string) map[string]string {
	renames := map[string]string{}
	if len(gone) > maxCandidates || len(come) > maxCandidates {
		return renames
	}
	candidates := make([]traits, len(come))
	for i, key := range come {
		candidates[i] = traitsOf(key, after[key])
	}
	for _, key := range gone {
		old, best := traitsOf(key, before[key]), 1
		for _, candidate := range candidates {
			switch likeness := old.likeness(candidate); {
			case likeness > best:
				best, renames[key] = likeness, candidate.key
			case likeness == best:
				delete(renames, key)
			}
		}
	}
	return renames
}

// traits are what survives a rename.
type traits struct{ key, name, description, parameters string }

func traitsOf(key string, item Item) traits {
	parameters := append(sortedKeys(objectOf(objectOf(item["inputSchema"])["properties"])), sortedKeys(argumentsOf(item))...)
	return traits{key, textOf(item, "name"), textOf(item, "description"), strings.Join(parameters, " ")}
}

// likeness is 2 or more for a likely rename. Like parameters or a like name are too common to count alone.
func (t traits) likeness(other traits) (score int) {
	const longestName = 128
	switch {
	case t.name == other.name, len(t.key)+len(other.key) <= 2*longestName && userfile.Resembled(t.key, []string{other.key}) != "":
		score += 2
	case len(t.key)+len(other.key) > 2*longestName:
	case strings.Contains(other.key, t.key), strings.Contains(t.key, other.key), levenshtein.ComputeDistance(t.key, other.key) <= len(t.key)/4:
		score++
	}
	if t.description != "" && t.description == other.description {
		score += 2
	}
	if t.parameters != "" && t.parameters == other.parameters {
		score++
	}
	return score
}
