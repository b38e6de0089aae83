package runtime

// This file records where each byte of a memory object is up to date. It goes by ranges, because
// devices may work on different sub-buffers at once.

import (
	"cmp"
	"slices"
)

// places is a set of memories: the host's, and one for each card of a context.
type places uint64

const onHost places = 1

// maxCards have a bit each.
const maxCards = 63

// span is a range of bytes, up to the start of the next. No place has what was never written.
type span struct {
	start   uint64
	current places
}

// spans covers an object from 0, and ends with an empty span at its size. Neighbours differ.
type spans []span

func newSpans(size uint64, current places) spans { return spans{{0, current}, {size, 0}} }

// find returns the index of the span that an offset is in.
func (s spans) find(offset uint64) int {
	if offset < s[1].start { // nearly every object is one span
		return 0
	}
	i, exact := slices.BinarySearchFunc(s, offset, func(s span, offset uint64) int { return cmp.Compare(s.start, offset) })
	if exact {
		return i
	}
	return i - 1
}

// missing returns the first part of a range that is current somewhere, but not at a place.
func (s spans) missing(from, to uint64, at places) (start, end uint64, current places) {
	for i := s.find(from); from < to && s[i].start < to; i++ {
		if s[i].current != 0 && s[i].current&at == 0 {
			return max(s[i].start, from), min(s[i+1].start, to), s[i].current
		}
	}
	return to, to, 0
}

// change leaves a range current at the places that it had among kept, and at those added.
func (s *spans) change(from, to uint64, kept, added places) {
	if i := s.find(from); from == to || (*s)[i+1].start >= to && (*s)[i].current == (*s)[i].current&kept|added {
		return
	}
	first, end := s.split(from), s.split(to)
	for i := first; i < end; i++ {
		(*s)[i].current = (*s)[i].current&kept | added
	}
	first, end = max(first-1, 0), min(end+1, len(*s)-1)
	merged := slices.CompactFunc((*s)[first:end], func(a, b span) bool { return a.current == b.current })
	*s = slices.Delete(*s, first+len(merged), end)
}

// split makes a span start at an offset, and returns its index.
func (s *spans) split(offset uint64) int {
	i := s.find(offset)
	if (*s)[i].start == offset {
		return i
	}
	*s = slices.Insert(*s, i+1, span{offset, (*s)[i].current})
	return i + 1
}
