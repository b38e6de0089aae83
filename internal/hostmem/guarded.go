package hostmem

// This file has memory between guard pages, so that an overrun faults.

import (
	"fmt"
	"math"
	"os"
)

// guardSize is a multiple of every page size.
const guardSize = 64 << 10

// Guarded is whole pages between two regions whose every access faults, on systems that can arrange
// it. It serves as a stack, and as local memory. The zero Guarded is empty.
type Guarded struct {
	data, mapping []byte
}

// Reserve returns all of the memory, having grown it to at least size bytes. Growing loses the contents.
func (g *Guarded) Reserve(size int) ([]byte, error) {
	if g.data != nil && uint(size) <= uint(len(g.data)) {
		return g.data, nil
	}
	if size < 0 || size > math.MaxInt/2 {
		return nil, fmt.Errorf("cannot allocate %d bytes", size)
	}
	g.Free()
	page := os.Getpagesize()
	size = (max(size, 1) + page - 1) &^ (page - 1)
	mapping, err := mapMemory(guardSize + size + guardSize)
	if err != nil {
		return nil, fmt.Errorf("cannot allocate %d bytes: %w", size, err)
	}
	for _, guard := range [][]byte{mapping[:guardSize], mapping[guardSize+size:]} {
		if err := forbidAccess(guard); err != nil {
			unmapMemory(mapping)
			return nil, fmt.Errorf("cannot guard %d bytes: %w", size, err)
		}
	}
	g.data, g.mapping = mapping[guardSize:][:size:size], mapping
	return g.data, nil
}

// Size is the number of bytes reserved.
func (g *Guarded) Size() int { return len(g.data) }

// Free releases the memory, and leaves g empty.
func (g *Guarded) Free() {
	if g.mapping != nil {
		unmapMemory(g.mapping)
	}
	*g = Guarded{}
}
