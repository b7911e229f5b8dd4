package judge

import (
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// subjectNames numbers the subjects of a run, so that what passed takes a bit for each subject and requirement.
// A subject that finds no room never counts as examined.
type subjectNames struct {
	mu      sync.Mutex
	numbers map[string]int
	names   []string
	room    int
}

// subjectSet holds the numbers of subjects.
type subjectSet struct{ bits big.Int }

func (n *subjectNames) add(set *subjectSet, name string) {
	name = text.Clip(name, subjectBytes)
	n.mu.Lock()
	defer n.mu.Unlock()
	number, known := n.numbers[name]
	if !known {
		if n.room -= len(name) + mentionWeight; n.room < 0 && name != "" {
			return
		}
		if n.numbers == nil {
			n.numbers = map[string]int{}
		}
		name, number = strings.Clone(name), len(n.names) // or it would hold on to its message
		n.numbers[name], n.names = number, append(n.names, name)
	}
	if set.bits.Bit(number) == 0 {
		set.bits.SetBit(&set.bits, number, 1)
	}
}

func (s *subjectSet) merge(other *subjectSet) { s.bits.Or(&s.bits, &other.bits) }

func (n *subjectNames) list(set *subjectSet) []string {
	names := []string{}
	for number, name := range n.names[:set.bits.BitLen()] {
		if set.bits.Bit(number) == 1 {
			names = append(names, text.Printable(name))
		}
	}
	slices.Sort(names)
	return names
}

// noteSubjects keeps the subjects that an event shows to the watchers, whose passes name none.
func (t *Tally) noteSubjects(event *transcript.Event) {
	if event.Excused || (event.Kind != transcript.Sent && event.Kind != transcript.Received) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	note := func(name string) { t.store.names.add(&t.seen, name) }
	switch message := event.Message; {
	case message.IsNotification(), message.IsRequest() && event.Kind == transcript.Received:
		note(event.Method())
	case event.IsAnswer() && message.IsResult():
		note(event.Method())
		note(event.Subject())
		if method := spec.MethodNamed(event.Method()); method.IsList() && method.Name != "tasks/list" {
			for _, item := range message.Result().Get(method.ListMember).Items() {
				note(item.Get(method.ListKey).Text())
				note(item.Get("name").Text())
			}
		}
	}
}
