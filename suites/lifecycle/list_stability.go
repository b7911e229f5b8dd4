package lifecycle

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var listStabilityChecks = []*harness.Check{listsSameEverywhere}

var listsSameEverywhere = &harness.Check{
	ID:        "capabilities/same-on-every-connection",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	SkipIf:    features.OnlyIfAnyDeclared,
	Section:   "server/tools#capabilities",
	Also:      []spec.Section{"server/resources#capabilities", "server/prompts#capabilities"},
	Rule:      "With the same credentials, every connection is offered the same tools, resources and prompts.",
	Sends:     "Each list on two connections, and on more where they differ.",
	Passes:    "The same names on each. A difference that a change over time could explain leaves it untested.",
	Fix:       "Build the lists from what all connections share, and from the request's credentials.",
	Start:     harness.Own,
	Judges:    []*harness.Check{toolOrderStable},
	Run: func(c *harness.Conn) {
		var histories []*listHistory
		for _, list := range features.Declared(c.Server()) {
			if list != features.Templates {
				histories = append(histories, &listHistory{list: list})
			}
		}
		connections := 6
		if c.Transport() == spec.Stdio {
			connections = 3
		}
		began, on := time.Now(), c
		for n := 0; n < connections && (n < 2 || slices.ContainsFunc(histories, (*listHistory).differs)); n++ {
			if n > 0 && c.Transport() == spec.Stdio {
				on = on.Another(harness.Own)
			}
			for _, history := range histories {
				history.observe(on)
			}
		}
		for _, history := range histories {
			if c.Transport() == spec.Stdio && history.differs() {
				history.ruleOutTime(on, time.Since(began))
			}
			if c.Transport() != spec.Stdio && history.keepsComingBack() {
				history.ruleOutFlapping(c)
			}
			history.judge(c)
		}
	},
}

var toolOrderStable = &harness.Check{
	ID:      "tools/order-stable",
	Level:   spec.Should,
	Needs:   "tools",
	Section: "server/tools#capabilities",
	Rule:    "While the tools stay the same, they are listed in the same order.",
	Passes:  "Each listing has the same order. It need not be sorted.",
	Fix:     "Sort the tools, or keep them in the order in which they were added: clients cache by it.",
	NotSeen: "There were not two tools that stayed the same.",
}

// listHistory is what one list looked like on one connection after another.
type listHistory struct {
	list  features.List
	looks []listLook
	// unsteady is set once the list was refused, or changed on one connection.
	unsteady bool
}

type listLook struct {
	order, set []string
	page       listEvidence
}

// listEvidence stands for a page, which may be too large to keep for every look.
type listEvidence []reports.Evidence

func (e listEvidence) Evidence() []reports.Evidence { return e }

func (h *listHistory) look(c *harness.Conn, options ...harness.Option) listLook {
	listing := c.ListAfresh(h.list.Name, options...)
	last := listing.Last()
	c.Given(last).To(harness.BeAnswered())
	h.unsteady = h.unsteady || !last.IsResult()
	order := h.list.Keys(listing.Items)
	return listLook{order, slices.Compact(slices.Sorted(slices.Values(order))), listing.Pages[0].Evidence()}
}

// ruleOutTime stands in for going back to an earlier process, which has ended. Before the list is
// blamed, the last process gets as long to change it as all the launches took.
func (h *listHistory) ruleOutTime(c *harness.Conn, took time.Duration) {
	if h.isAlwaysItsOwn() {
		c.Await(nil, harness.UpTo(took))
		later := h.look(c)
		h.unsteady = h.unsteady || !slices.Equal(later.set, h.looks[len(h.looks)-1].set)
	}
}

// ruleOutFlapping is the control over HTTP: a list that also changes while connections are kept open does not go by them.
func (h *listHistory) ruleOutFlapping(c *harness.Conn) {
	const looks = 20
	first := h.look(c)
	for n := 1; n < looks && !h.unsteady; n++ {
		if !slices.Equal(h.look(c).set, first.set) {
			h.unsteady = true
		}
	}
}

// observe looks twice at a process. Over HTTP it looks once, and has the connection closed, so that the next look is on another.
func (h *listHistory) observe(c *harness.Conn) {
	this := h.look(c, harness.Header("Connection", "close"))
	if c.Transport() == spec.Stdio {
		again := h.look(c)
		h.unsteady = h.unsteady || !slices.Equal(this.set, again.set)
		h.judgeOrder(c, this, again)
	}
	if len(h.looks) > 0 {
		h.judgeOrder(c, h.looks[0], this)
	}
	h.looks = append(h.looks, this)
}

func (h *listHistory) judgeOrder(c *harness.Conn, earlier, later listLook) {
	if h.list == features.Tools && !h.unsteady && len(later.set) > 1 && len(earlier.order) == len(later.order) && slices.Equal(earlier.set, later.set) {
		c.For(toolOrderStable).That(slices.Equal(earlier.order, later.order), later.page, "tools/list gave the same %d tools in another order than before.", len(later.set))
	}
}

func (h *listHistory) differs() bool {
	return !h.unsteady && slices.ContainsFunc(h.looks, func(look listLook) bool { return !slices.Equal(look.set, h.looks[0].set) })
}

func (h *listHistory) judge(c *harness.Conn) {
	switch judge := c.About(h.list.Name); {
	case !h.unsteady && !h.differs():
		judge.Pass()
	case !h.unsteady && (h.keepsComingBack() || (c.Transport() == spec.Stdio && h.isAlwaysItsOwn())):
		i := slices.IndexFunc(h.looks, func(look listLook) bool { return !slices.Equal(look.set, h.looks[0].set) })
		odd := slices.Concat(onlyIn(h.looks[i].set, h.looks[0].set), onlyIn(h.looks[0].set, h.looks[i].set))
		judge.Fail(h.looks[i].page, "%s differs from one connection to the next: only some have %q.", h.list.Name, odd[0])
	default:
		judge.Untested(reports.NotSeen, "%s was refused or changed during the run, so connections could not be compared.", h.list.Name)
	}
}

// keepsComingBack reports whether the list twice went back to a set that it had left, as a change over time would hardly do.
func (h *listHistory) keepsComingBack() bool {
	returns := 0
	for i, look := range h.looks {
		same := func(other listLook) bool { return slices.Equal(other.set, look.set) }
		if i > 0 && !same(h.looks[i-1]) && slices.ContainsFunc(h.looks[:i], same) {
			returns++
		}
	}
	return returns >= 2
}

// isAlwaysItsOwn reports whether each process had something that the one before lacked, and the other way round.
// A list that is still loading, or only grows, does not.
func (h *listHistory) isAlwaysItsOwn() bool {
	for i, look := range h.looks[1:] {
		if len(onlyIn(look.set, h.looks[i].set)) == 0 || len(onlyIn(h.looks[i].set, look.set)) == 0 {
			return false
		}
	}
	return true
}

// onlyIn returns the keys that the sorted others lack.
func onlyIn(keys, others []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, found := slices.BinarySearch(others, key)
		return found
	})
}
