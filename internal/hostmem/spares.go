package hostmem

// This file keeps a few freed blocks of middling size. Array libraries make a buffer for each operation,
// and faulting in its pages takes many times as long as the kernel that fills it.

import (
	"slices"
	"sync"
)

const (
	// Above maxSpare, threads fault in huge pages faster than one could clear them.
	maxSpare      = 8 << 20
	maxSpareTotal = 32 << 20
)

var spares struct {
	sync.Mutex
	blocks []Block // oldest first
	total  int
}

// AllocRecycled is Alloc for memory that the host's processors will soon use.
func AllocRecycled(size int) (*Block, error) {
	if size <= maxSmall || size > maxSpare {
		return Alloc(size)
	}
	if b := takeSpare(size); b != nil {
		clear(b.data)
		return b, nil
	}
	b, err := Alloc(size)
	if err == nil {
		b.recycled = true
	}
	return b, err
}

// takeSpare returns the latest block that fits well, since a cache may still hold it; or nil.
func takeSpare(size int) *Block {
	spares.Lock()
	defer spares.Unlock()
	for i, b := range slices.Backward(spares.blocks) {
		if room := cap(b.data); size <= room && size >= room/4*3 {
			spares.blocks, spares.total = slices.Delete(spares.blocks, i, i+1), spares.total-room
			b.data = b.data[:size]
			return &b
		}
	}
	return nil
}

func keepSpare(b Block) {
	spares.Lock()
	defer spares.Unlock()
	spares.blocks, spares.total = append(spares.blocks, b), spares.total+cap(b.data)
	for spares.total > maxSpareTotal {
		unmapMemory(spares.blocks[0].mapping)
		spares.total -= cap(spares.blocks[0].data)
		spares.blocks = slices.Delete(spares.blocks, 0, 1)
	}
}
