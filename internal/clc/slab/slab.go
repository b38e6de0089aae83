// Package slab allocates the nodes of trees in batches.
package slab

// A slab's batches double in length between these bounds, so that a small program pays for little.
const (
	firstBatch = 4
	lastBatch  = 4096
)

// Slab hands out zeroed values of type T. The zero Slab is ready for use.
type Slab[T any] struct {
	batch []T
}

// New returns a pointer to a copy of value.
func (s *Slab[T]) New(value T) *T {
	if len(s.batch) == cap(s.batch) {
		s.grow(1)
	}
	s.batch = append(s.batch, value)
	return &s.batch[len(s.batch)-1]
}

// Make returns n zero values, with no spare capacity.
func (s *Slab[T]) Make(n int) []T {
	if cap(s.batch)-len(s.batch) < n {
		s.grow(n)
	}
	start := len(s.batch)
	s.batch = s.batch[:start+n]
	return s.batch[start : start+n : start+n]
}

// Copy returns a copy of items, with no spare capacity.
func (s *Slab[T]) Copy(items ...T) []T {
	result := s.Make(len(items))
	copy(result, items)
	return result
}

// Take removes the items from start onward from a stack, and returns a copy of them.
func (s *Slab[T]) Take(stack *[]T, start int) []T {
	result := s.Copy((*stack)[start:]...)
	*stack = (*stack)[:start]
	return result
}

// Reset lets the slab hand out its memory again. Nothing that it gave out may be used afterwards.
func (s *Slab[T]) Reset() {
	clear(s.batch)
	s.batch = s.batch[:0]
}

func (s *Slab[T]) grow(n int) {
	s.batch = make([]T, 0, max(n, firstBatch, min(2*cap(s.batch), lastBatch)))
}
