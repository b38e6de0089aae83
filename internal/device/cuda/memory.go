package cuda

// This file allocates the card's memory, and pins the host's.

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const (
	// The driver's Free waits for every stream, so small blocks are cut from slabs, which are kept.
	minBlock     = 512
	smallClasses = 11 // powers of two, from minBlock
	maxSmall     = minBlock << (smallClasses - 1)
	slabSize     = 2 << 20 // the card's page
)

type heap struct {
	session  *session
	overlaid bool // the host has pages at the same addresses

	mu    sync.Mutex
	free  [smallClasses][]uint64
	slabs []uint64
	live  int // blocks
}

type block struct {
	heap    *heap
	address uint64
	size    int
}

func (s *session) Alloc(size int) (device.Allocation, error) { return s.plain.alloc(size) }

func (s *session) AllocShared(size int) (device.Allocation, error) { return s.shared.alloc(size) }

func (s *session) sharesMemory() bool {
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	return s.shared.live > 0
}

func classOf(size int) int { return bits.Len(uint(max(size, 1)-1) / minBlock) }

func (h *heap) alloc(size int) (device.Allocation, error) {
	// Counted first, so that the session is not destroyed under the block.
	h.count(1)
	b, err := &block{heap: h, size: size}, h.session.fault()
	switch {
	case err != nil:
	case size <= maxSmall:
		b.address, err = h.allocSmall(classOf(size))
	default:
		if b.size = abi.AlignUp(size, minBlock); h.overlaid {
			b.size = abi.AlignUp(size, slabSize)
		}
		b.address, err = h.fromDriver(b.size)
	}
	if err != nil {
		h.count(-1)
		return nil, err
	}
	return b, nil
}

func (h *heap) count(blocks int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.live += blocks
}

func (h *heap) allocSmall(class int) (uint64, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	free := &h.free[class]
	if len(*free) == 0 {
		slab, err := h.fromDriver(slabSize)
		if err != nil {
			return 0, err
		}
		h.slabs = append(h.slabs, slab)
		for offset := slabSize - minBlock<<class; offset >= 0; offset -= minBlock << class {
			*free = append(*free, slab+uint64(offset))
		}
	}
	address := (*free)[len(*free)-1]
	*free = (*free)[:len(*free)-1]
	return address, nil
}

func (h *heap) fromDriver(size int) (address uint64, err error) {
	api := h.session.api
	err = h.session.do(func() error {
		if address, err = api.Alloc(size); err != nil || !h.overlaid {
			return err
		}
		if err := api.Overlay(address, size); err != nil {
			return errors.Join(err, api.Free(address))
		}
		return nil
	})
	return address, err
}

func (b *block) Address() uint64 { return b.address }

func (b *block) Free() {
	h, api := b.heap, b.heap.session.api
	defer h.count(-1)
	if b.size <= maxSmall {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.free[classOf(b.size)] = append(h.free[classOf(b.size)], b.address)
		return
	}
	if h.overlaid {
		if err := api.RemoveOverlay(b.address, b.size); err != nil {
			device.Warn("%v", err)
		}
	}
	h.session.release("memory", func() error { return api.Free(b.address) })
}

// removeOverlays gives the slabs' addresses back to the driver.
func (h *heap) removeOverlays() (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, slab := range h.slabs {
		err = errors.Join(err, h.session.api.RemoveOverlay(slab, slabSize))
	}
	return err
}

// pinnedRanges is the memory that Pin has pinned, by address.
type pinnedRanges struct {
	mu     sync.RWMutex
	ranges [][]byte
}

func (p *pinnedRanges) search(memory []byte) (int, bool) {
	return slices.BinarySearchFunc(p.ranges, hostmem.Address(memory), func(r []byte, address uint64) int {
		return cmp.Compare(hostmem.Address(r), address)
	})
}

// hold reports whether one range has all of the size bytes at the start of memory.
func (p *pinnedRanges) hold(memory []byte, size uint64) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	i, exact := p.search(memory)
	if !exact {
		i--
	}
	return i >= 0 && hostmem.Address(memory)+size <= hostmem.Address(p.ranges[i])+uint64(len(p.ranges[i]))
}

func (s *session) Pin(pages []byte) (unpin func(), err error) {
	if err := s.do(func() error { return s.api.Pin(pages) }); err != nil {
		return nil, err
	}
	p := &s.pinned
	p.mu.Lock()
	defer p.mu.Unlock()
	i, _ := p.search(pages)
	p.ranges = slices.Insert(p.ranges, i, pages)
	return func() {
		p.mu.Lock()
		i, _ := p.search(pages)
		p.ranges = slices.Delete(p.ranges, i, i+1)
		p.mu.Unlock()
		s.release("pinned memory", func() error { return s.api.Unpin(pages) })
	}, nil
}
