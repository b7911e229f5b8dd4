package explore

import (
	"encoding/json"
	"slices"
	"strings"
)

// This file keeps a write away from what was there before the run, and every call away from real addresses.
// made.go tells what the run has made.

// mayUse reports whether a field may get a remembered value. A write gets only what the run has made.
func (o *Operation) mayUse(f *field, k *known) bool {
	text := textOfValue(k.data)
	// A number that the run got for a comment may be that of an older issue.
	isAmbiguous := strings.Trim(text, "0123456789") == "" && !o.takesKind(f, k.group.kind)
	if _, fits := f.fit(k.data); !fits || (o.writes() && (!k.made || isAmbiguous)) {
		return false
	}
	isOwnResource := k.group.word == "uri" && !isNetworkAddress(text)
	return isOwnResource || !f.LeadsSomewhere(text)
}

// relations name another thing of the kind that an operation works on.
var relations = []string{"parent", "child", "source", "target", "from", "to", "other", "related", "duplicate", "blocker", "by", "of"}

func (o *Operation) takesKind(f *field, kind string) bool {
	return f.kind == kind || f.word == kind || (kind == o.noun && hasAny([]string{f.kind, f.word}, relations...))
}

func isNetworkAddress(text string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(text), "://")
	return found && slices.Contains([]string{"http", "https", "ws", "wss", "ftp", "ftps", "sftp", "ssh", "git", "s3", "smb"}, scheme)
}

// qualities are the names of texts that describe a thing, and stand for none.
var qualities = []string{"status", "state", "priority", "severity", "level", "type", "kind", "mode", "format", "unit", "reason", "resolution", "visibility"}

// mayTakeOffered reports whether a field may get a default, an example or a value that an error offers. Any of those may name something real.
func (o *Operation) mayTakeOffered(f *field) bool {
	switch {
	case !o.writes() || f.Fixed() != nil || f.Type == "boolean":
		return true
	case f.refers || f.isName():
		return false
	}
	return o.effect == creates || f.isNumber() || f.clock != nil || f.textsByName() != nil || slices.Contains(qualities, f.word)
}

// mayWiden reports whether an empty or very short value could make a write reach things that it was not given.
func (o *Operation) mayWiden(f *field) bool {
	selects := f.refers || slices.Contains([]string{"pattern", "glob", "filter", "prefix", "query", "where", "selector", "match"}, f.word)
	return o.writes() && (selects || o.effect >= ends)
}

// unlikelyID is above what a table's counter tends to reach, and fits 32 bits.
const unlikelyID = 987_000_000

// isUnlikely reports whether a made-up id is one of so many that nothing older is likely to have it.
func isUnlikely(id any) bool {
	if number, isNumber := id.(json.Number); isNumber {
		size, _ := number.Float64() // it was made as a number
		return size >= 100_000
	}
	return len(as[string](id)) >= 6
}

// refusesTaken reports whether a field names what the operation creates, so that a key that is taken gets a refusal and overwrites nothing.
func (o *Operation) refusesTaken(f *field) bool {
	return o.namesOwn(f) && (o.OnlyAdds || !hasAny(wordsOf(o.Name), "save", "write", "put", "store", "import", "upsert", "update", "replace"))
}

// mayWait reports whether a value seems to say how long the server should take.
func (o *Operation) mayWait(f *field) bool {
	return hasAny(singularsOf(f.name), "second", "sec", "delay", "timeout", "wait", "sleep") ||
		hasAny(wordsOf(o.Name), "wait", "sleep", "delay", "long", "slow", "poll", "watch")
}
