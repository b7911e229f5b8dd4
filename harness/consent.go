package harness

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxKnownTools bounds the memory of a [toolIndex].
const maxKnownTools = 1 << 18

// toolIndex is what consent has to know of the tools that a run has seen listed.
type toolIndex struct {
	mu       sync.Mutex
	readOnly map[[sha256.Size / 2]byte]bool // only if every listing said so
	complete bool                           // a list was read to its end
	// A handler may ignore the name in a call, and run any tool. These are the first that it must not run.
	banned, unsafe string
	hasEffects     bool
}

func toolKey(name string) [sha256.Size / 2]byte {
	sum := sha256.Sum256([]byte(name))
	return [sha256.Size / 2]byte(sum[:])
}

func (t *toolIndex) add(tools []transcript.Value, calls Calls, complete bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.readOnly == nil {
		t.readOnly = map[[sha256.Size / 2]byte]bool{}
	}
	t.complete = t.complete || complete
	for _, tool := range tools {
		name := tool.Get("name").Text()
		key := toolKey(name)
		earlier, known := t.readOnly[key]
		readOnly := tool.Get("annotations", "readOnlyHint").IsTrue() && (earlier || !known)
		if known && readOnly == earlier {
			continue
		}
		if known || len(t.readOnly) < maxKnownTools {
			t.readOnly[key] = readOnly
		}
		quoted := strconv.Quote(text.Clip(name, 100))
		// The arguments that a user gives a tool are the only ones that it may run with.
		takesAnyArguments := calls.Tools == AllTools || slices.ContainsFunc(calls.Named, func(n NamedCall) bool { return n.Name == name && len(n.Arguments) == 0 })
		switch t.hasEffects = t.hasEffects || !readOnly; {
		case calls.bans(name):
			t.banned = cmp.Or(t.banned, quoted)
		case !readOnly && !takesAnyArguments:
			t.unsafe = cmp.Or(t.unsafe, quoted)
		}
	}
}

func (t *toolIndex) isComplete() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.complete
}

// refusal says why a name must not be called, or returns nil.
func (t *toolIndex) refusal(name string, calls Calls) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	const ignored = "No unknown tool is called, since a handler that ignores the name could run "
	readOnly, listed := t.readOnly[toolKey(name)]
	switch {
	case listed && !calls.Allows(name, readOnly):
		return sentence(fmt.Sprintf("The tool %q may not be called: allow it with --call or --call-tools.", name))
	case listed:
		return nil
	case !t.complete:
		return sentence("No tool is called while the list of tools cannot be read.")
	case t.banned != "":
		return sentence(ignored + t.banned + ", which --never-call forbids.")
	case t.unsafe != "" && !calls.Allows(name, false):
		return sentence(ignored + t.unsafe + ", which is not read-only. In a sandbox, allow that with --call-tools all.")
	}
	return nil
}

// isHarmless reports whether a call of the name can only reach read-only tools.
func (t *toolIndex) isHarmless(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	readOnly, listed := t.readOnly[toolKey(name)]
	return readOnly || (!listed && t.complete && !t.hasEffects)
}

// MayCall says why the user's consent does not cover a call of the name, listed or not, or returns nil.
// Sending such a call stops the scenario, so a check asks first where it has more to do. MayCall may list the tools.
func (c *Conn) MayCall(name string) error {
	r, calls := c.attempt.run, c.Options().Calls
	if c.attempt.scenario.NamesTools {
		calls.Tools = AllTools
	}
	switch {
	case calls.bans(name):
		return sentence(fmt.Sprintf("It calls the tool %q, which --never-call forbids.", name))
	case r.engine.mistypedBan != "":
		return sentence(fmt.Sprintf("No tool is called while --never-call names %q, which the server does not list.", r.engine.mistypedBan))
	case calls.Tools == AllTools && len(calls.Never) == 0:
		return nil
	}
	if !r.tools.isComplete() && (c.Revision().IsStateless() || c.session.agreed.Load() != nil) {
		if c.Declares("tools") {
			c.TryList("tools/list")
		} else {
			c.ListAfresh("tools/list", Breaking("it uses a capability that was not declared"))
		}
	}
	return r.tools.refusal(name, calls)
}

// MayWrite is [Conn.MayCall] for each call in a frame.
func (c *Conn) MayWrite(frame []byte) error {
	_, err := c.permittedCalls(frame)
	return err
}

func (c *Conn) permittedCalls(frame []byte) ([]transcript.Value, error) {
	parsed, err := transcript.Parse(frame)
	switch {
	case err == nil, !bytes.Contains(frame, []byte("call")):
	case len(c.Options().Calls.Never) > 0:
		return nil, sentence("The raw bytes may call a tool, and cannot be held against --never-call.")
	default:
		return []transcript.Value{{}}, c.MayCall("")
	}
	calls := slices.DeleteFunc(append(parsed.Items(), parsed), func(message transcript.Value) bool { return message.Get("method").Text() != "tools/call" })
	for _, call := range calls {
		if err := c.MayCall(call.Get("params", "name").Text()); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// admit comes before all that a scenario sends, and stops it at a call without consent.
func (c *Conn) admit(o *outgoing) {
	a := c.attempt
	a.stopIfCutShort()
	calls, err := c.permittedCalls(o.frame())
	if err != nil {
		a.stop(halt{cause: reports.NotAllowed, reason: err.Error()})
	}
	o.hasEffects = c.Options().Calls.Tools != AllTools &&
		slices.ContainsFunc(calls, func(call transcript.Value) bool { return !a.run.tools.isHarmless(call.Get("params", "name").Text()) })
}
