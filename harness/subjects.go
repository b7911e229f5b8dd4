package harness

import (
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/subject"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// subjectNamesBytes bounds the memory of a run's [subjectNames]. A subject beyond it never counts as examined.
const subjectNamesBytes = 8 << 20

// subjectNames numbers the subjects of a run, so that what passed takes a bit for each subject and check.
type subjectNames struct {
	mu      sync.Mutex
	numbers map[string]int
	names   []string
	bytes   int
}

// subjectSet holds the numbers of subjects.
type subjectSet struct{ bits big.Int }

func (n *subjectNames) add(set *subjectSet, name string) {
	name = text.Clip(name, subjectBytes)
	n.mu.Lock()
	defer n.mu.Unlock()
	number, known := n.numbers[name]
	if !known {
		if n.bytes += len(name) + mentionWeight; n.bytes > subjectNamesBytes && name != "" {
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

// see notes the subjects that an event shows to the watchers, whose passes name none.
func (t *tally) see(event *transcript.Event) {
	if event.Excused || (event.Kind != transcript.Sent && event.Kind != transcript.Received) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch message := event.Message; {
	case message.IsNotification(), message.IsRequest() && event.Kind == transcript.Received:
		t.pool.names.add(&t.seen, event.Method())
	case event.IsAnswer() && message.IsResult():
		t.pool.names.add(&t.seen, event.Method())
		t.pool.names.add(&t.seen, subject.Of(event))
		if shape, isList := listShapes[event.Method()]; isList && event.Method() != "tasks/list" {
			for _, item := range message.Result().Get(shape.member).Items() {
				t.pool.names.add(&t.seen, item.Get(shape.key).Text())
				t.pool.names.add(&t.seen, item.Get("name").Text())
			}
		}
	}
}
