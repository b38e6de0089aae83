package opt

// This file has many short lists in shared storage, which passes use in place of a slice of slices.

import "iter"

// lists holds a list for each of many small integers, in two allocations.
type lists[T any] struct {
	heads []int32 // 1 + the index of the latest link, or 0
	links []link[T]
}

type link[T any] struct {
	item T
	next int32
}

func newLists[T any](keys int) lists[T] {
	return lists[T]{heads: make([]int32, keys), links: make([]link[T], 0, keys)}
}

func (l *lists[T]) add(key int, item T) {
	l.links = append(l.links, link[T]{item, l.heads[key]})
	l.heads[key] = int32(len(l.links))
}

// latest returns the last item added under key, or the zero T.
func (l *lists[T]) latest(key int) (item T) {
	if head := l.heads[key]; head != 0 {
		item = l.links[head-1].item
	}
	return item
}

// all yields the items under key, latest first.
func (l *lists[T]) all(key int) iter.Seq[T] {
	return func(yield func(T) bool) {
		for at := l.heads[key]; at != 0 && yield(l.links[at-1].item); {
			at = l.links[at-1].next
		}
	}
}
