package runtime

// This file is shared virtual memory. The CPU uses the host's addresses, so there coarse and fine grain
// are the same. A card has a copy at the same addresses, which follows commands as a buffer's does.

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
	data     []byte
	readOnly bool
	storage  interface{ Free() } // of the host
	copies   *copies
	mappings mappings // kept only if there are copies
}

func (a *svmAllocation) invalid() cl.Code { return cl.InvalidKernelArgs }

func (a *svmAllocation) destroy() {
	a.copies.free()
	if a.storage != nil {
		a.storage.Free()
	}
}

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
	case flags&cl.MemSVMFineGrainBuffer != 0 && !slices.ContainsFunc(c.devices, func(d *Device) bool { return d.card == nil }):
		return nil, Errorf(cl.InvalidValue, "a GPU has no fine-grained SVM")
	case size == 0 || size > most:
		return nil, Errorf(cl.InvalidBufferSize, "the size is %d; it must be from 1 to %d", size, most)
	case bits.OnesCount32(alignment) > 1 || alignment > maxSVMAlignment:
		return nil, Errorf(cl.InvalidValue, "the alignment is %d; it must be a power of two up to %d", alignment, maxSVMAlignment)
	}
	a := &svmAllocation{readOnly: flags&cl.MemReadOnly != 0}
	if err := a.provide(c, flags, size, uint64(max(alignment, abi.MaxAlign))); err != nil {
		return nil, err
	}
	a.init(a, c)

	c.svm.mu.Lock()
	defer c.svm.mu.Unlock()
	i, _ := c.svm.search(Address(a.data))
	c.svm.allocations = slices.Insert(c.svm.allocations, i, a)
	c.svm.used.Store(true)
	return a.data[:size:size], nil
}

func (a *svmAllocation) provide(c *Context, flags, size, align uint64) error {
	// The spare byte gives an address to the empty slice at the end, for a pointer just past it.
	room := size + align - abi.MaxAlign + 1
	place := func(memory []byte) { a.data = hostmem.Aligned(memory, int(align))[: size : size+1] }
	switch {
	case len(c.cards) == 0:
		block, err := c.allocate(room)
		if err != nil {
			return err
		}
		place(block.Bytes())
		a.storage = block
	case len(c.cards) == 1 && flags&cl.MemSVMFineGrainBuffer == 0:
		g := c.cards[0]
		storage, err := g.session.AllocShared(int(room))
		if err != nil {
			return allocationError(size, err)
		}
		place(hostmem.Bytes(storage.Address(), int(room)))
		a.copies = c.newCopies(a.data, nil, 0)
		a.copies.onCard[0].storage = storage
		a.copies.onCard[0].address.Store(hostmem.Address(a.data))
		if c.onlyCard() != nil {
			a.copies.unwatched, a.copies.spans = true, newSpans(size, g.place())
		}
	default: // an address cannot name memory on two cards
		region := new(hostmem.Guarded)
		pages, err := region.Reserve(int(room))
		if err != nil {
			return Errorf(cl.MemObjectAllocationFailure, "%v", err)
		}
		unpin, err := c.cards[0].session.Pin(pages)
		if err != nil {
			region.Free()
			return allocationError(size, err)
		}
		place(pages)
		a.storage, a.copies = region, c.newCopies(a.data, nil, 0)
		a.copies.inPlace, a.copies.unpin = true, unpin
	}
	return nil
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
	to, from := linear(dst), linear(src)
	uses, err := q.svmUses(&to, &from)
	if err != nil {
		return nil, err
	}
	if err := q.checkWaitList(when.After); err != nil {
		return nil, err
	}
	if overlap(dst, src) {
		return nil, Errorf(cl.MemCopyOverlap, "the source and the destination overlap")
	}
	return q.enqueueCopy(cl.CommandSVMMemcpy, when, uses, to, from)
}

// SVMFill repeats a pattern over dst.
func (q *Queue) SVMFill(dst, pattern []byte, when When) (*Event, error) {
	if dst == nil {
		return nil, Errorf(cl.InvalidValue, "the destination is null")
	}
	if err := checkPattern(pattern, uint64(Address(dst)), uint64(len(dst))); err != nil {
		return nil, err
	}
	to := linear(dst)
	uses, err := q.svmUses(&to)
	if err != nil {
		return nil, err
	}
	return q.enqueueFill(cl.CommandSVMMemfill, when, uses, to, slices.Clone(pattern))
}

// svmUses returns the allocations in which some ranges start, and tells each range of its own. It fails
// if one runs past the end.
func (q *Queue) svmUses(ranges ...*box) ([]*counted, error) {
	var uses []*counted
	for _, r := range ranges {
		a, rest := q.context.svm.find(Address(r.data))
		if a == nil {
			continue
		}
		if len(r.data) > len(rest) {
			return nil, Errorf(cl.InvalidValue, "the size is %d, but the SVM allocation has %d bytes left", len(r.data), len(rest))
		}
		uses, r.in = append(uses, &a.counted), a.copies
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
	a, rest := q.context.svm.find(Address(memory))
	if a == nil || a.copies == nil {
		return q.enqueue(cl.CommandSVMMap, when, nil, nil)
	}
	region := linear(memory[:min(len(memory), len(rest))]).owned(a.copies)
	e, err := q.submit(cl.CommandSVMMap, when, []*counted{&a.counted})(q.mapTask(region, flags))
	if err == nil {
		added := newMapping(nil, region, flags)
		added.writing = false // maps of SVM may overlap
		a.mappings.add(added)
	}
	return e, err
}

// SVMUnmap enqueues the point after which devices may use a range again.
func (q *Queue) SVMUnmap(address uintptr, when When) (*Event, error) {
	if address == 0 {
		return nil, Errorf(cl.InvalidValue, "the pointer is null")
	}
	if err := q.checkWaitList(when.After); err != nil {
		return nil, err
	}
	a, _ := q.context.svm.find(address)
	if a == nil {
		return q.enqueue(cl.CommandSVMUnmap, when, nil, nil)
	}
	written, _ := a.mappings.remove(nil, address)
	return q.submit(cl.CommandSVMUnmap, when, []*counted{&a.counted})(q.unmapTask(written))
}

// SVMMigrate is Migrate for ranges of SVM. sizes may be nil; a size of 0 means the whole allocation.
func (q *Queue) SVMMigrate(addresses []uintptr, sizes []uint64, flags uint64, when When) (*Event, error) {
	if len(addresses) == 0 {
		return nil, Errorf(cl.InvalidValue, "the list of pointers is empty")
	}
	if err := checkMigrationFlags(flags); err != nil {
		return nil, err
	}
	var t task
	for i, address := range addresses {
		a, rest := q.context.svm.find(address)
		if a == nil || i < len(sizes) && sizes[i] > uint64(len(rest)) {
			return nil, Errorf(cl.InvalidValue, "range %d is not within an SVM allocation of this context", i)
		}
		part := a.data
		if i < len(sizes) && sizes[i] != 0 {
			part = rest[:sizes[i]]
		}
		if err := q.migrate(&t, a.copies, part, flags); err != nil {
			return nil, err
		}
	}
	return q.enqueueTask(cl.CommandSVMMigrateMem, when, nil, t)
}
