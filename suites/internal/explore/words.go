package explore

import (
	"regexp"
	"slices"
	"strings"
)

var (
	nameWord     = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+s?\b|[A-Z]+`)
	prepositions = []string{"to", "for", "from", "in", "on", "by", "with", "of", "at"}
	// idWords end the name of a value that stands for a thing.
	idWords = []string{"id", "identifier", "uuid", "guid", "uid", "key", "number", "num", "no", "code", "sku", "slug", "ref", "reference", "handle", "uri",
		"pid", "path", "filename", "filepath", "dir", "directory", "folder"}
	// nameWords may stand for a thing too, where it has no id.
	nameWords = []string{"name", "title", "label", "email", "username", "login"}
)

// wordsOf splits a name or a sentence into words, in lower case.
func wordsOf(name string) []string {
	words := nameWord.FindAllString(name, 300)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// singularsOf is [wordsOf] with each word in the singular.
func singularsOf(name string) []string {
	words := wordsOf(name)
	for i, word := range words {
		words[i] = singular(word)
	}
	return words
}

func singular(word string) string {
	switch {
	case strings.HasSuffix(word, "ies"):
		return strings.TrimSuffix(word, "ies") + "y"
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "ches"), strings.HasSuffix(word, "xes"):
		return strings.TrimSuffix(word, "es")
	case strings.HasSuffix(word, "ss"), strings.HasSuffix(word, "tus"):
		return word
	}
	return strings.TrimSuffix(word, "s")
}

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// label is what the name of a member says of its value.
type label struct {
	// key is the whole name in one spelling, such as "issue id".
	key string
	// kind is the thing that the value belongs to, such as "issue". word is the name's last word.
	kind, word string
}

// labelOf reads a member's name. A name of one word, such as id, belongs to what holds it.
func labelOf(name, holder string) label {
	words := singularsOf(name)
	l := label{key: strings.Join(words, " "), kind: holder, word: last(words)}
	if len(words) > 1 && (l.isID() || l.isName()) {
		l.kind = words[len(words)-2]
	}
	return l
}

func (l label) isID() bool   { return slices.Contains(idWords, l.word) }
func (l label) isName() bool { return slices.Contains(nameWords, l.word) }

// isCursor reports whether the value leads to a further page.
func (l label) isCursor() bool {
	return l.word == "cursor" || strings.HasSuffix(l.key, "page token") || l.key == "next token" || l.key == "continuation token"
}
