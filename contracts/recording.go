package contracts

import (
	"fmt"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/spec"
)

// Recording collects a contract while a server is judged. Its zero value is ready, and it is safe for concurrent use.
type Recording struct {
	// Replaces is the contract that was stored before, or nil.
	Replaces *Contract

	mu       sync.Mutex
	spoken   []spec.Revision
	surfaces map[spec.Revision]*Surface
}

func (r *Recording) change(revision spec.Revision, change func(*Surface)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.surfaces == nil {
		r.surfaces = map[spec.Revision]*Surface{}
	}
	if r.surfaces[revision] == nil {
		r.surfaces[revision] = &Surface{Lists: map[List]Items{}}
	}
	change(r.surfaces[revision])
}

// SetOffer takes the capabilities of a revision, and the revisions that the server was found to speak while that was judged.
func (r *Recording) SetOffer(revision spec.Revision, capabilities []string, spoken []spec.Revision) {
	r.change(revision, func(s *Surface) { s.Capabilities, r.spoken = capabilities, append(r.spoken, spoken...) })
}

// SetList takes a list that was read to its end.
func (r *Recording) SetList(revision spec.Revision, list List, items Items) {
	r.change(revision, func(s *Surface) { s.Lists[list] = items })
}

// SetHasResources notes that the server lists a resource.
func (r *Recording) SetHasResources(revision spec.Revision) {
	r.change(revision, func(s *Surface) { s.HasResources = true })
}

// Contract returns what was recorded, with mask applied to all its text. It fails unless each of the judged revisions was read in full.
func (r *Recording) Contract(judged []spec.Revision, mask func(string) string) (*Contract, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &Contract{Revisions: slices.Compact(slices.Sorted(slices.Values(r.spoken))), Surfaces: map[spec.Revision]*Surface{}}
	for _, revision := range judged {
		seen := r.surfaces[revision]
		if seen == nil || seen.Capabilities == nil {
			return nil, fmt.Errorf("the server's revisions and capabilities could not be read in %s", revision)
		}
		masked := &Surface{Capabilities: []string{}, Lists: map[List]Items{}, HasResources: seen.HasResources}
		for _, name := range seen.Capabilities {
			masked.Capabilities = append(masked.Capabilities, mask(name))
		}
		for _, list := range Lists() {
			if seen.Lists[list] == nil {
				return nil, fmt.Errorf("%s could not be read in %s", list.Method().Name, revision)
			}
			masked.Lists[list] = Items{}
			for _, item := range seen.Lists[list] {
				item = maskedItem(item, mask)
				masked.Lists[list][list.keyOf(item)] = item
			}
			if len(masked.Lists[list]) < len(seen.Lists[list]) {
				return nil, fmt.Errorf("two %ss differ only in a secret, which the file must not hold", list.Noun())
			}
		}
		c.Surfaces[revision] = masked
	}
	return c, nil
}

// maskedItem leaves the names of the item's own members alone, which a password such as "description" must not hide.
func maskedItem(item Item, mask func(string) string) Item {
	masked := Item{}
	for name, value := range item {
		masked[name] = rewritten(value, mask)
	}
	return sorted(masked)
}
