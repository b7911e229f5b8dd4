package jsontree

import (
	"hash/maphash"
	"sync/atomic"
	"unsafe"
	"weak"
)

// longFrom is the length from which the text of a list is worth looking up.
const longFrom = 16 << 10

// A run gets the same list of tools dozens of times, so long lists with the same text share one tree.
var (
	recentLists [16]atomic.Pointer[recentList]
	seed        = maphash.MakeSeed()
)

// recentList keeps nothing alive, so it takes no memory that the limits do not count.
type recentList struct {
	hash  uint64
	first weak.Pointer[any]
	count int
}

// parseList reads the valid text of an array, unless its tree is still in use.
func parseList(raw []byte) (any, error) {
	if len(raw) < longFrom {
		return parse(raw, false)
	}
	hash := maphash.Bytes(seed, raw)
	slot := &recentLists[hash%uint64(len(recentLists))]
	if recent := slot.Load(); recent != nil && recent.hash == hash {
		if first := recent.first.Value(); first != nil {
			return unsafe.Slice(first, recent.count), nil
		}
	}
	value, err := parse(raw, false)
	if list, _ := value.([]any); len(list) > 0 {
		slot.Store(&recentList{hash, weak.Make(&list[0]), len(list)})
	}
	return value, err
}
