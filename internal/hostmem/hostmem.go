// Package hostmem provides the memory that kernels use on the host. Where the system allows, it lies
// outside the Go heap, so that a kernel that overruns a buffer cannot damage the Go runtime.
package hostmem

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Address returns the address of b's first byte, as a kernel sees it.
func Address(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// Pointer turns a kernel's address into a pointer. It keeps nothing alive.
//
//go:nocheckptr
func Pointer(address uint64) unsafe.Pointer { return unsafe.Add(nil, uintptr(address)) }

// Bytes returns the size bytes at an address.
func Bytes(address uint64, size int) []byte { return unsafe.Slice((*byte)(Pointer(address)), size) }

// Align is the least alignment of a Block.
const Align = 128

const (
	// minRoom is what GPU drivers round a buffer up to, and so what kernels have got away with using.
	minRoom      = 512
	smallClasses = 10 // powers of two, from minRoom
	maxSmall     = minRoom << (smallClasses - 1)
	slabSize     = 4 * maxSmall
	hugePage     = 2 << 20
	// overrun follows each mapping. Programs tried only on GPUs often read a little past a buffer.
	overrun = 4096
)

// Block is an allocation.
type Block struct {
	data     []byte
	mapping  []byte // nil for a part of a slab
	recycled bool   // its mapping goes to the spares
}

// classes hold the free small blocks. Slabs are never returned to the system.
var classes [smallClasses]struct {
	sync.Mutex
	free  [][]byte
	fresh []byte // the untouched rest of the newest slab
}

var largeBlocks atomic.Uint32

// Alloc returns size zero bytes.
func Alloc(size int) (*Block, error) {
	switch {
	case size < 0 || size > math.MaxInt/2:
		return nil, fmt.Errorf("cannot allocate %d bytes", size)
	case size <= maxSmall:
		return allocSmall(size)
	}
	// Blocks start at different offsets, or a kernel that walks several would use one cache set for all.
	stagger := int(largeBlocks.Add(1)%16) * (4096 + 2*Align)
	align := Align
	if size >= hugePage {
		align = hugePage
	}
	mapping, err := mapForBlocks(align + stagger + size + overrun)
	if err != nil {
		return nil, fmt.Errorf("cannot allocate %d bytes: %w", size, err)
	}
	if size >= hugePage {
		preferHugePages(mapping)
	}
	return &Block{data: Aligned(mapping, align)[stagger:][:size:size], mapping: mapping}, nil
}

func mapForBlocks(size int) ([]byte, error) {
	if !HasRoom(size) {
		return nil, errors.New("the process is near the limit on its address space (ulimit -v)")
	}
	return mapMemory(size)
}

// Aligned returns b from its first address that is a multiple of align, a power of two.
func Aligned(b []byte, align int) []byte { return b[-Address(b)&uint64(align-1):] }

func classOf(size int) int { return bits.Len(uint(max(size, 1)-1) / minRoom) }

func allocSmall(size int) (*Block, error) {
	class, room := &classes[classOf(size)], minRoom<<classOf(size)
	class.Lock()
	defer class.Unlock()
	if n := len(class.free); n > 0 {
		data := class.free[n-1][:size]
		class.free = class.free[:n-1]
		clear(data)
		return &Block{data: data}, nil
	}
	if len(class.fresh) < room {
		slab, err := mapForBlocks(slabSize + overrun)
		if err != nil {
			return nil, fmt.Errorf("cannot allocate %d bytes: %w", size, err)
		}
		class.fresh = Aligned(slab, Align)[:slabSize]
	}
	data := class.fresh[:size:room]
	class.fresh = class.fresh[room:]
	return &Block{data: data}, nil
}

// Bytes returns the block's memory.
func (b *Block) Bytes() []byte { return b.data[:len(b.data):len(b.data)] }

// Pages returns the whole pages that hold the block, or nil if it shares them with others.
func (b *Block) Pages() []byte {
	if b.mapping == nil {
		return nil
	}
	page := uint64(os.Getpagesize())
	start := (Address(b.data) - Address(b.mapping)) &^ (page - 1)
	end := (Address(b.data) - Address(b.mapping) + uint64(len(b.data)) + page - 1) &^ (page - 1)
	return b.mapping[start:min(end, uint64(len(b.mapping)))]
}

// Free releases the block. A second call does nothing.
func (b *Block) Free() {
	switch {
	case b.recycled:
		keepSpare(*b)
	case b.mapping != nil:
		unmapMemory(b.mapping)
	case b.data != nil:
		class := &classes[classOf(cap(b.data))]
		class.Lock()
		class.free = append(class.free, b.data)
		class.Unlock()
	}
	*b = Block{}
}
