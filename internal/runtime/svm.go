package runtime

// This file is shared virtual memory. Devices use the host's addresses, so coarse and fine grain are
// the same, and all that is kept is where each allocation starts and ends.

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const maxSVMAlignment = 1 << 21

// svmAllocation is counted so that a kernel that has it as an argument can outlive clSVMFree.
type svmAllocation struct {
	counted
	data    []byte
	storage *hostmem.Block
}

func (a *svmAllocation) invalid() cl.Code { return cl.InvalidKernelArgs }

func (a *svmAllocation) destroy() { a.storage.Free() }

type svmTable struct {
	mu          sync.RWMutex
	allocations []*svmAllocation // by address
	used        atomic.Bool      // there has been an allocation
}

func (t *svmTable) search(address uintptr) (int, bool) {
	return slices.BinarySearchFunc(t.allocations, address, func(a *svmAllocation, address uintptr) int {
		return cmp.Compare(Address(a.data), address)
	})
}

// find returns the allocation that an address is in or just past, and its bytes from there on.
func (t *svmTable) find(address uintptr) (*svmAllocation, []byte) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	i, exact := t.search(address)
	if !exact {
		i--
	}
	if i < 0 {
		return nil, nil
	}
	a := t.allocations[i]
	if offset := address - Address(a.data); offset <= uintptr(len(a.data)) {
		return a, a.data[offset:]
	}
	return nil, nil
}

func (t *svmTable) freeAll() {
	for _, a := range t.allocations {
		_ = a.Release() // the table has the one reference
	}
	t.allocations = nil
}

// SVMAlloc returns memory that kernels reach at the same address. An alignment of 0 suits any type.
func (c *Context) SVMAlloc(flags, size uint64, alignment uint32) ([]byte, error) {
	switch most := c.maxAlloc(); {
	case flags&^(deviceAccessFlags|cl.MemSVMFineGrainBuffer|cl.MemSVMAtomics) != 0,
		bits.OnesCount64(flags&deviceAccessFlags) > 1,
		flags&cl.MemSVMAtomics != 0 && flags&cl.MemSVMFineGrainBuffer == 0:
		return nil, Errorf(cl.InvalidValue, "%#x is not a valid set of SVM flags", flags)
	case size == 0 || size > most:
		return nil, Errorf(cl.InvalidBufferSize, "the size is %d; it must be from 1 to %d", size, most)
	case bits.OnesCount32(alignment) > 1 || alignment > maxSVMAlignment:
		return nil, Errorf(cl.InvalidValue, "the alignment is %d; it must be a power of two up to %d", alignment, maxSVMAlignment)
	}
	align := uint64(max(alignment, abi.MaxAlign))
	// The spare byte gives an address to the empty slice at the end, for a pointer just past it.
	storage, err := c.allocate(size + align - abi.MaxAlign + 1)
	if err != nil {
		return nil, err
	}
	start := -uint64(Address(storage.Bytes())) & (align - 1)
	a := &svmAllocation{data: storage.Bytes()[start : start+size : start+size+1], storage: storage}
	a.init(a, c)

	c.svm.mu.Lock()
	defer c.svm.mu.Unlock()
	i, _ := c.svm.search(Address(a.data))
	c.svm.allocations = slices.Insert(c.svm.allocations, i, a)
	c.svm.used.Store(true)
	return a.data[:size:size], nil
}

// SVMFree frees the allocation that starts at an address. Freeing 0 does nothing.
func (c *Context) SVMFree(address uintptr) error {
	if address == 0 {
		return nil
	}
	c.svm.mu.Lock()
	defer c.svm.mu.Unlock()
	i, ok := c.svm.search(address)
	if !ok {
		return Errorf(cl.InvalidValue, "no SVM allocation of this context starts at %#x", address)
	}
	a := c.svm.allocations[i]
	c.svm.allocations = slices.Delete(c.svm.allocations, i, i+1)
	return a.Release()
}

// SVMFree enqueues the freeing of allocations. If free is not nil, it is called to do that instead.
func (q *Queue) SVMFree(addresses []uintptr, free func(), when When) (*Event, error) {
	addresses = slices.Clone(addresses)
	return q.enqueue(cl.CommandSVMFree, when, nil, func() error {
		if free != nil {
			free()
			return nil
		}
		var first error
		for _, address := range addresses {
			first = cmp.Or(first, q.context.SVMFree(address))
		}
		return first
	})
}

// SVMCopy copies src to dst, which are equally long. Either may be any memory of the host.
func (q *Queue) SVMCopy(dst, src []byte, when When) (*Event, error) {
	if dst == nil || src == nil {
		return nil, Errorf(cl.InvalidValue, "the source or the destination is null")
	}
	if len(dst) != len(src) {
		return nil, Errorf(cl.InvalidValue, "the source has %d bytes and the destination %d", len(src), len(dst))
	}
	uses, err := q.svmUses(dst, src)
	if err != nil {
		return nil, err
	}
	if err := q.checkWaitList(when.After); err != nil {
		return nil, err
	}
	if overlap(dst, src) {
		return nil, Errorf(cl.MemCopyOverlap, "the source and the destination overlap")
	}
	return q.enqueueCopy(cl.CommandSVMMemcpy, when, uses, linear(dst), linear(src))
}

// SVMFill repeats a pattern over dst.
func (q *Queue) SVMFill(dst, pattern []byte, when When) (*Event, error) {
	if dst == nil {
		return nil, Errorf(cl.InvalidValue, "the destination is null")
	}
	if err := checkPattern(pattern, uint64(Address(dst)), uint64(len(dst))); err != nil {
		return nil, err
	}
	uses, err := q.svmUses(dst)
	if err != nil {
		return nil, err
	}
	return q.enqueueFill(cl.CommandSVMMemfill, when, uses, linear(dst), slices.Clone(pattern))
}

// svmUses returns the allocations in which some ranges start. It fails if one runs past the end.
func (q *Queue) svmUses(ranges ...[]byte) ([]*counted, error) {
	var uses []*counted
	for _, r := range ranges {
		a, rest := q.context.svm.find(Address(r))
		if a == nil {
			continue
		}
		if len(r) > len(rest) {
			return nil, Errorf(cl.InvalidValue, "the size is %d, but the SVM allocation has %d bytes left", len(r), len(rest))
		}
		uses = append(uses, &a.counted)
	}
	return uses, nil
}

// SVMMap enqueues the point after which the host may use a range.
func (q *Queue) SVMMap(flags uint64, memory []byte, when When) (*Event, error) {
	if len(memory) == 0 {
		return nil, Errorf(cl.InvalidValue, "the range to map is null or empty")
	}
	if err := checkMapFlags(flags); err != nil {
		return nil, err
	}
	return q.enqueue(cl.CommandSVMMap, when, nil, nil)
}

// SVMUnmap enqueues the point after which devices may use a range again.
func (q *Queue) SVMUnmap(address uintptr, when When) (*Event, error) {
	if address == 0 {
		return nil, Errorf(cl.InvalidValue, "the pointer is null")
	}
	return q.enqueue(cl.CommandSVMUnmap, when, nil, nil)
}

// SVMMigrate is Migrate for ranges of SVM. sizes may be nil; a size of 0 means the whole allocation.
func (q *Queue) SVMMigrate(addresses []uintptr, sizes []uint64, flags uint64, when When) (*Event, error) {
	if len(addresses) == 0 {
		return nil, Errorf(cl.InvalidValue, "the list of pointers is empty")
	}
	if err := checkMigrationFlags(flags); err != nil {
		return nil, err
	}
	for i, address := range addresses {
		a, rest := q.context.svm.find(address)
		if a == nil || i < len(sizes) && sizes[i] > uint64(len(rest)) {
			return nil, Errorf(cl.InvalidValue, "range %d is not within an SVM allocation of this context", i)
		}
	}
	return q.enqueue(cl.CommandSVMMigrateMem, when, nil, nil)
}
