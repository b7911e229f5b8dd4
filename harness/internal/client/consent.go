package client

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// MaxKnownTools bounds the memory of a [ToolIndex].
const MaxKnownTools = 1 << 18

// Permissions are the tool calls that the user allows. The zero value allows none.
type Permissions struct {
	All, ReadOnly bool
	// Named holds the tools that are allowed by name, and whether each may get any arguments.
	Named map[string]bool
	// Never holds globs that override everything else.
	Never []string
}

// Allows reports whether a tool may be called, given whether the server marks it as read-only.
func (p Permissions) Allows(name string, readOnly bool) bool {
	_, named := p.Named[name]
	return (p.All || (p.ReadOnly && readOnly) || named) && !p.Bans(name)
}

// Bans reports whether a glob of Never matches the name.
func (p Permissions) Bans(name string) bool {
	return slices.ContainsFunc(p.Never, func(glob string) bool { return GlobMatches(glob, name) })
}

// GlobMatches differs from path.Match in that a slash is a character like any other, and no glob is malformed.
func GlobMatches(glob, name string) bool {
	plain := strings.NewReplacer("/", "\x00", `\`, "\x01", "[", "\x02").Replace
	matched, _ := path.Match(plain(glob), plain(name)) // nothing is left that could be malformed
	return matched
}

// Consent decides whether a tools/call may be sent. The zero value allows none.
type Consent struct {
	Permissions
	Tools *ToolIndex
	// MistypedBan is a name in Never that no tool has. It stops every call.
	MistypedBan string
}

// IsSettled reports whether listing the tools would tell nothing more.
func (c Consent) IsSettled() bool { return c.Tools == nil || c.Tools.isComplete() }

// CheckCall says why the name must not be called, or returns nil. If the tools are not yet known, it calls listTools, which may be nil.
func (c Consent) CheckCall(name string, listTools func()) error {
	switch {
	case c.Bans(name):
		return text.Sentence(fmt.Sprintf("It calls the tool %q, which --never-call forbids.", name))
	case c.MistypedBan != "":
		return text.Sentence(fmt.Sprintf("No tool is called while --never-call names %q, which the server does not list.", c.MistypedBan))
	case c.All && len(c.Never) == 0:
		return nil
	case c.Tools == nil:
		return errUnlisted
	case listTools != nil && !c.Tools.isComplete():
		listTools()
	}
	return c.Tools.check(name, c.Permissions)
}

// CheckFrame is [Consent.CheckCall] for each call in a frame. It also reports whether sending the frame twice could do harm.
func (c Consent) CheckFrame(frame []byte, listTools func()) (hasEffects bool, err error) {
	spellsCall := bytes.Contains(frame, []byte("call"))
	if !spellsCall && !bytes.Contains(frame, []byte(`\u`)) {
		return false, nil
	}
	var names []string
	parsed, err := transcript.Parse(frame)
	switch {
	case err == nil, !spellsCall:
	case len(c.Never) > 0:
		return false, text.Sentence("The raw bytes may call a tool, and cannot be held against --never-call.")
	default:
		names = []string{""}
	}
	for _, message := range append(parsed.Items(), parsed) {
		if message.Get("method").Text() == "tools/call" {
			names = append(names, message.Get("params", "name").Text())
		}
	}
	for _, name := range names {
		if err := c.CheckCall(name, listTools); err != nil {
			return false, err
		}
		hasEffects = hasEffects || c.Tools.mayHaveEffects(name)
	}
	return hasEffects, nil
}

var errUnlisted = text.Sentence("No tool is called while the list of tools cannot be read.")

// ToolIndex is what consent has to know of the tools that a run has seen listed.
type ToolIndex struct {
	// Permissions are those of the run. A scenario's own may be wider.
	Permissions Permissions

	mu         sync.Mutex
	readOnly   map[toolKey]bool // only if every listing said so
	complete   bool             // a list was read to its end
	hasEffects bool             // some tool is not read-only
	// A handler may ignore the name in a call, and run any tool. These are the first that it must not run.
	banned, unsafe string
}

type toolKey [sha256.Size / 2]byte

func keyOf(name string) toolKey {
	sum := sha256.Sum256([]byte(name))
	return toolKey(sum[:])
}

// Add takes the tools of a list, and whether those are all.
func (t *ToolIndex) Add(tools []transcript.Value, complete bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.readOnly == nil {
		t.readOnly = map[toolKey]bool{}
	}
	t.complete = t.complete || complete
	for _, tool := range tools {
		name := tool.Get("name").Text()
		key := keyOf(name)
		earlier, known := t.readOnly[key]
		readOnly := tool.Get("annotations", "readOnlyHint").IsTrue() && (earlier || !known)
		if known && readOnly == earlier {
			continue
		}
		if known || len(t.readOnly) < MaxKnownTools {
			t.readOnly[key] = readOnly
		}
		quoted := strconv.Quote(text.Clip(name, 100))
		switch t.hasEffects = t.hasEffects || !readOnly; {
		case t.Permissions.Bans(name):
			t.banned = cmp.Or(t.banned, quoted)
		case !readOnly && !t.Permissions.All && !t.Permissions.Named[name]:
			t.unsafe = cmp.Or(t.unsafe, quoted)
		}
	}
}

func (t *ToolIndex) isComplete() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.complete
}

func (t *ToolIndex) check(name string, permissions Permissions) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	const ignored = "No unknown tool is called, since a handler that ignores the name could run "
	readOnly, listed := t.readOnly[keyOf(name)]
	switch {
	case listed && !permissions.Allows(name, readOnly):
		return text.Sentence(fmt.Sprintf("The tool %q may not be called: allow it with --call or --call-tools.", name))
	case listed:
		return nil
	case !t.complete:
		return errUnlisted
	case t.banned != "":
		return text.Sentence(ignored + t.banned + ", which --never-call forbids.")
	case t.unsafe != "" && !permissions.Allows(name, false):
		return text.Sentence(ignored + t.unsafe + ", which is not read-only. In a sandbox, allow that with --call-tools all.")
	}
	return nil
}

// mayHaveEffects is false where a call of the name can only reach read-only tools, or the run is in a sandbox.
func (t *ToolIndex) mayHaveEffects(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	readOnly, listed := t.readOnly[keyOf(name)]
	return !t.Permissions.All && !readOnly && (listed || !t.complete || t.hasEffects)
}
