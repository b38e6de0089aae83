package hostmem

// This file has large ranges of zeros that cost memory only where they are written.

import (
	"fmt"
	"math"
)

// Sparse is zeros that take memory only where they are written, on systems that can arrange it. It
// may be far larger than the machine's memory.
type Sparse []byte

// NewSparse returns size bytes at the start of a page. dense says that whole stretches will be written.
func NewSparse(size uint64, dense bool) (Sparse, error) {
	if size > math.MaxInt/2 {
		return nil, fmt.Errorf("cannot reserve %d bytes", size)
	}
	mapping, err := mapSparse(max(int(size), 1))
	if err != nil {
		return nil, fmt.Errorf("cannot reserve %d bytes: %w", size, err)
	}
	if dense && size >= 2*hugePage {
		preferHugePages(mapping)
	}
	return mapping, nil
}

// Free releases the memory, if there is any.
func (s Sparse) Free() {
	if s != nil {
		unmapMemory(s)
	}
}
