package cudatest

// This file is the cards' memory. An allocation's addresses are a range of the process, as with the real
// driver, but its contents are elsewhere.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

// region is memory that a card reaches: an allocation, or pinned pages of the host.
type region struct {
	context  *context
	address  uint64
	contents []byte
	pinned   bool
	overlaid bool
	backing  []*hostmem.Guarded
}

// memoryMap is in order of address. It is replaced, never changed, so that kernels need no lock.
type memoryMap []*region

func (m memoryMap) search(address uint64) (int, bool) {
	return slices.BinarySearchFunc(m, address, func(r *region, address uint64) int { return cmp.Compare(r.address, address) })
}

// find returns the region that has all of a range, or nil.
func (m memoryMap) find(address, size uint64) *region {
	i, exact := m.search(address)
	if !exact {
		i--
	}
	if i < 0 || address+size > m[i].address+uint64(len(m[i].contents)) {
		return nil
	}
	return m[i]
}

// reach returns a range as a context's card sees it, or nil.
func (m memoryMap) reach(c *context, address, size uint64) []byte {
	if r := m.find(address, size); r != nil && (r.pinned || r.context == c) {
		return r.contents[address-r.address:][:size]
	}
	return nil
}

func (m *memoryMap) add(r *region) {
	i, _ := m.search(r.address)
	*m = slices.Insert(slices.Clone(*m), i, r)
}

func (m *memoryMap) remove(gone func(*region) bool) {
	*m = slices.DeleteFunc(slices.Clone(*m), func(r *region) bool {
		if gone(r) {
			for _, pages := range r.backing {
				pages.Free()
			}
		}
		return gone(r)
	})
}

func (m *memoryMap) removeAll(c *context) { m.remove(func(r *region) bool { return r.context == c }) }

// InUse returns the bytes that are allocated on all cards, and those of the host that Pin has pinned.
func (d *Driver) InUse() (allocated, pinned int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.memory {
		if !r.pinned {
			allocated += len(r.contents)
		} else if r.backing == nil {
			pinned += len(r.contents)
		}
	}
	return allocated, pinned
}

func (r *region) reserve(size int) ([]byte, error) {
	pages := new(hostmem.Guarded)
	r.backing = append(r.backing, pages)
	memory, err := pages.Reserve(size)
	return memory[:min(size, len(memory))], err
}

// Alloc returns memory that starts with rubbish.
func (d *Driver) Alloc(size int) (address uint64, err error) {
	err = d.inContext("Alloc", func(c *context) error {
		free := Memory
		for _, r := range d.memory {
			if !r.pinned && r.context.card == c.card {
				free -= len(r.contents)
			}
		}
		if size > free {
			return failure("Alloc", driver.OutOfMemory, "out of memory")
		}
		r := &region{context: c}
		addresses, err := r.reserve(size)
		if err != nil {
			return err
		}
		if r.contents, err = r.reserve(size); err != nil {
			return err
		}
		for i := range r.contents[:min(size, 64<<10)] {
			r.contents[i] = 0xcd
		}
		r.address = hostmem.Address(addresses)
		address = r.address
		d.memory.add(r)
		return nil
	})
	return address, err
}

// Free waits for the context's streams, as the real one does.
func (d *Driver) Free(address uint64) error { return d.giveBack("Free", address, false) }

// Unpin is Free for Pin.
func (d *Driver) Unpin(pages []byte) error { return d.giveBack("Unpin", hostmem.Address(pages), true) }

func (d *Driver) giveBack(method string, address uint64, pinned bool) error {
	return d.inContext(method, func(c *context) error {
		d.waitForAll(c)
		r := d.memory.find(address, 1)
		if r == nil || r.address != address || r.context != c || r.pinned != pinned || r.overlaid {
			return invalid(method, "%#x cannot be given back", address)
		}
		d.memory.remove(func(other *region) bool { return other == r })
		return nil
	})
}

// AllocPinned returns pinned pages.
func (d *Driver) AllocPinned(size int) (memory []byte, err error) {
	err = d.inContext("AllocPinned", func(c *context) error {
		r := &region{context: c, pinned: true}
		if memory, err = r.reserve(size); err == nil {
			r.address, r.contents = hostmem.Address(memory), memory
			d.memory.add(r)
		}
		return err
	})
	return memory, err
}

// Pin pins pages.
func (d *Driver) Pin(pages []byte) error {
	return d.inContext("Pin", func(c *context) error {
		address := hostmem.Address(pages)
		if address%4096 != 0 || d.memory.find(address, 1) != nil {
			return invalid("Pin", "%#x is not the start of a page, or is known already", address)
		}
		d.memory.add(&region{context: c, address: address, contents: pages, pinned: true})
		return nil
	})
}

// Overlay only keeps a record: the pages are there already.
func (d *Driver) Overlay(address uint64, size int) error {
	return d.setOverlay("Overlay", address, size, true)
}

// RemoveOverlay undoes Overlay.
func (d *Driver) RemoveOverlay(address uint64, size int) error {
	return d.setOverlay("RemoveOverlay", address, size, false)
}

func (d *Driver) setOverlay(method string, address uint64, size int, overlaid bool) error {
	return d.call(method, func() error {
		r := d.memory.find(address, uint64(size))
		if r == nil || r.pinned || len(r.contents) != size || r.overlaid == overlaid {
			return invalid(method, "the range at %#x is not a suitable allocation", address)
		}
		r.overlaid = overlaid
		return nil
	})
}
