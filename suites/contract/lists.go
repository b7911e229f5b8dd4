package contract

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// judgeList records a list, or compares it with the contract's. own are the requirements of this list alone, the one on removals first.
func judgeList(c *harness.Conn, list contracts.List, own []*harness.Check) {
	contract, recording := c.Options().Contract, c.Options().Recording
	var before contracts.Items
	var recordedIn spec.Revision
	if contract != nil {
		var surface *contracts.Surface
		if surface, recordedIn = contract.For(c.Revision()); surface != nil {
			before = surface.Lists[list]
		}
	}
	after := read(c, list, before, own)
	if after != nil && recording != nil {
		if list == contracts.Templates && hasResources(c) {
			recording.SetHasResources(c.Revision())
		}
		recording.SetList(c.Revision(), list, after)
	}
	switch {
	case after == nil:
	case contract == nil:
		skip(c, beingRecorded, append(own, noRiskyChange, descriptionsRecorded)...)
		c.For(additionsRecorded).PassWith("The server's %s were recorded.", display.Count(len(after), list.Noun()))
	case recordedIn == "":
		skip(c, onlyLater(c), append(own, noRiskyChange, additionsRecorded, descriptionsRecorded)...)
	default:
		compare(c, list, before, after, recordedIn, own)
	}
}

// hasResources errs towards yes, which keeps the capability protected.
func hasResources(c *harness.Conn) bool {
	if !c.Declares("resources") {
		return false
	}
	reply := c.Call("resources/list", nil)
	listed := reply.Result().Get("resources")
	isEmpty := listed.IsArray() && listed.Len() == 0 && reply.Result().Get("nextCursor").Text() == ""
	return !isEmpty && reply.Code() != spec.CodeMethodNotFound
}

func compare(c *harness.Conn, list contracts.List, before, after contracts.Items, recordedIn spec.Revision, own []*harness.Check) {
	v := fail(c, list, list.Changes(before, after, recordedIn, c.Revision()))
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if v.pass(key, own[0]); v.failed[finding{own[0], key}] {
			continue
		}
		v.pass(key, noRiskyChange, additionsRecorded, descriptionsRecorded)
		for _, check := range own[1:] {
			annotations, _ := before[key]["annotations"].(harness.Object)
			if (check != outputCompatible || before[key]["outputSchema"] != nil) && (check != readOnlyKept || annotations["readOnlyHint"] == true) {
				v.pass(key, check)
			}
		}
	}
	// What the baseline excused has left the contract, so its entry is no longer needed.
	for _, item := range c.Options().SampleAlso {
		if before[item] == nil && len(before) > 0 {
			v.pass(item, own[0])
		}
	}
	// A skip counts only where nothing was examined.
	skip(c, fmt.Sprintf("The contract has no %s that this applies to.", list.Noun()), append(own, descriptionsRecorded)...)
}

// read returns nil for a list that could not be read to its end. Where the contract has items of it, that leaves no verdict.
func read(c *harness.Conn, list contracts.List, before contracts.Items, own []*harness.Check) (items contracts.Items) {
	method := list.Method()
	if !c.Declares(method.Capability) {
		return contracts.Items{}
	}
	why := "could not be read"
	// The harness stops the scenario at some replies, and the verdict has to go then too.
	defer func() {
		if items == nil && len(before) > 0 && slices.ContainsFunc(own, c.Wants) {
			c.NoVerdict("The contract has %s, but %s %s, so none of them was compared.", display.Count(len(before), list.Noun()), method.Name, why)
		}
	}()
	listing := c.TryList(method.Name)
	items, why = itemsIn(listing, list)
	// Some servers add to their lists just after the handshake.
	if items != nil && slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(key string) bool { return items[key] == nil }) {
		items, why = nil, "could not be read"
		items, why = itemsIn(c.ListAfresh(method.Name), list)
	}
	// Many servers have resources, and no method for templates.
	if list == contracts.Templates && len(before) == 0 && len(listing.Pages) == 1 && listing.Last().Code() == spec.CodeMethodNotFound {
		return contracts.Items{}
	}
	if items == nil {
		for _, check := range append(own, noRiskyChange, additionsRecorded, descriptionsRecorded) {
			c.For(check).About(method.Name).Untested(reports.Blocked, "%s %s.", method.Name, why)
		}
	}
	return items
}

func itemsIn(listing *harness.Listing, list contracts.List) (_ contracts.Items, whyNot string) {
	if listing.Endless {
		return nil, "never ends"
	}
	for _, page := range listing.Pages {
		if !page.Result().Get(string(list)).IsArray() {
			return nil, "got " + page.String()
		}
	}
	listed := make([]any, len(listing.Items))
	for i, item := range listing.Items {
		listed[i] = item.Data()
	}
	return list.ItemsOf(listed), ""
}

func onlyLater(c *harness.Conn) string {
	return fmt.Sprintf("The contract was recorded in %s, and a server may offer less in %s.", c.Options().Contract.Recorded()[0], c.Revision())
}
