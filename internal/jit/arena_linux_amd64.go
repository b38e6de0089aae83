package jit

// This file keeps all generated code in one range of addresses, so that a signal handler can tell it
// by two comparisons. Each piece has its own pages, which are never writable and executable at once.

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const (
	arenaSize = 1 << 30
	// limitShare keeps the arena to a small part of a limited address space.
	limitShare = 32
	pageSize   = 4096
)

// span is a run of pages, by offsets in the arena.
type span struct{ start, end int }

var arena struct {
	sync.Mutex
	memory []byte
	free   []span // in order, and never touching
}

// These are for the signal handlers. They are set once, before any is installed.
var arenaStart, arenaBytes uint64

// Code is generated code, ready to run.
type Code struct {
	entry uint64
	pages span
}

// Load maps a copy of text.
func Load(text []byte) (*Code, error) {
	arena.Lock()
	defer arena.Unlock()
	if arena.memory == nil {
		size := int(min(arenaSize, hostmem.AddressLimit()/limitShare) &^ (pageSize - 1))
		memory, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
		if err != nil {
			return nil, fmt.Errorf("cannot reserve addresses for generated code: %w", err)
		}
		arena.memory, arena.free = memory, []span{{0, size}}
		arenaStart, arenaBytes = hostmem.Address(memory), uint64(size)
	}
	if err := catchFaults(); err != nil {
		return nil, fmt.Errorf("cannot install signal handlers: %w", err)
	}
	taken, ok := takePages(abi.AlignUp(max(len(text), 1), pageSize))
	if !ok {
		return nil, fmt.Errorf("generated code has reached the limit of %d MiB: release programs that are no longer used", arenaBytes>>20)
	}
	pages := arena.memory[taken.start:taken.end]
	err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE)
	if err == nil {
		copy(pages, text)
		err = unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC)
	}
	if err != nil {
		returnPages(taken)
		return nil, fmt.Errorf("cannot map generated code (TREFOIL_ISA=interp needs none): %w", err)
	}
	return &Code{hostmem.Address(pages), taken}, nil
}

// Address returns where the code's first byte is mapped.
func (c *Code) Address() uint64 { return c.entry }

// Free unmaps the code, which must not be running. A second call does nothing.
func (c *Code) Free() {
	arena.Lock()
	defer arena.Unlock()
	if c.entry != 0 {
		returnPages(c.pages)
		*c = Code{}
	}
}

func takePages(size int) (span, bool) {
	i := slices.IndexFunc(arena.free, func(s span) bool { return s.end-s.start >= size })
	if i < 0 {
		return span{}, false
	}
	free := &arena.free[i]
	taken := span{free.start, free.start + size}
	if free.start = taken.end; free.start == free.end {
		arena.free = slices.Delete(arena.free, i, i+1)
	}
	return taken, true
}

func returnPages(s span) {
	// A new mapping drops contents and rights in one call. Should it fail, the pages are only lost.
	if _, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&arena.memory[s.start]), uintptr(s.end-s.start),
		unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE|unix.MAP_FIXED); err != nil {
		return
	}
	if Profiled() {
		return // a profiler knows one name for an address
	}
	first, _ := slices.BinarySearchFunc(arena.free, s, func(a, b span) int { return a.start - b.start })
	end := first
	if end < len(arena.free) && arena.free[end].start == s.end {
		s.end = arena.free[end].end
		end++
	}
	if first > 0 && arena.free[first-1].end == s.start {
		first--
		s.start = arena.free[first].start
	}
	arena.free = slices.Replace(arena.free, first, end, s)
}
