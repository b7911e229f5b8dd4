package replay

import "container/list"

// recent is a map that holds the maxOpen values which were used last. Its zero value is empty.
type recent[T any] struct {
	order list.List // of entry[T], the least recently used first
	byKey map[string]*list.Element
}

type entry[T any] struct {
	key   string
	value T
}

func (r *recent[T]) get(key string) (value T, found bool) {
	element, found := r.byKey[key]
	if !found {
		return value, false
	}
	r.order.MoveToBack(element)
	return element.Value.(entry[T]).value, true
}

// put returns the value that had to make room, if any.
func (r *recent[T]) put(key string, value T) (dropped T, full bool) {
	if r.byKey == nil {
		r.byKey = map[string]*list.Element{}
	}
	if _, taken := r.byKey[key]; taken {
		dropped, full = r.remove(key), true
	} else if len(r.byKey) == maxOpen {
		dropped, full = r.remove(r.order.Front().Value.(entry[T]).key), true
	}
	r.byKey[key] = r.order.PushBack(entry[T]{key, value})
	return dropped, full
}

func (r *recent[T]) remove(key string) (value T) {
	if element, found := r.byKey[key]; found {
		delete(r.byKey, key)
		value = r.order.Remove(element).(entry[T]).value
	}
	return value
}

func (r *recent[T]) all() (values []T) {
	for element := r.order.Front(); element != nil; element = element.Next() {
		values = append(values, element.Value.(entry[T]).value)
	}
	return values
}
