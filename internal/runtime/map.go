package runtime

// This file maps memory objects. A map is the object's own host memory, so without a card the commands
// only keep order.

import (
	"slices"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

type mapping struct {
	of      *Mem
	region  box
	writing bool
	// written is what its end must take to the device, if anything.
	written box
}

func newMapping(of *Mem, region box, flags uint64) mapping {
	m := mapping{of: of, region: region, writing: flags&mapWriteFlags != 0}
	if flags != cl.MapRead {
		m.written = region
	}
	return m
}

const mapWriteFlags = cl.MapWrite | cl.MapWriteInvalidateRegion

// MapBuffer returns a range of a buffer, for use once the event has ended and until Unmap.
func (q *Queue) MapBuffer(m *Mem, flags, offset, size uint64, when When) ([]byte, *Event, error) {
	if err := q.checkBuffers(m); err != nil {
		return nil, nil, err
	}
	data, err := m.bytes(offset, size)
	if err != nil {
		return nil, nil, err
	}
	if size == 0 {
		return nil, nil, Errorf(cl.InvalidValue, "the range to map is empty")
	}
	return q.mapBox(cl.CommandMapBuffer, m, flags, linear(data), when)
}

// MapImage is MapBuffer for a region of an image. Its pitches are those that Pitches gives.
func (q *Queue) MapImage(m *Mem, flags uint64, origin, region [3]uint64, when When) ([]byte, *Event, error) {
	pixels, err := q.imageBox(m, origin, region)
	if err != nil {
		return nil, nil, err
	}
	return q.mapBox(cl.CommandMapImage, m, flags, pixels, when)
}

func (q *Queue) mapBox(command uint32, m *Mem, flags uint64, region box, when When) ([]byte, *Event, error) {
	if err := checkMapFlags(flags); err != nil {
		return nil, nil, err
	}
	if err := q.checkWaitList(when.After); err != nil {
		return nil, nil, err
	}
	added, all := newMapping(m, region.owned(m.copies), flags), &m.root().mappings
	if err := m.checkHostAccess(flags&cl.MapRead != 0, added.writing); err != nil {
		return nil, nil, err
	}
	if !all.add(added) {
		return nil, nil, Errorf(cl.InvalidOperation, "part of the region is mapped for writing already")
	}
	e, err := q.submit(command, when, m.alone[:])(q.mapTask(added.region, flags))
	if err != nil {
		all.remove(m, Address(region.data))
		return nil, nil, err
	}
	return region.data, e, nil
}

func checkMapFlags(flags uint64) error {
	if flags&^(cl.MapRead|cl.MapWrite) != 0 && flags != cl.MapWriteInvalidateRegion {
		return Errorf(cl.InvalidValue, "%#x is not a valid set of map flags", flags)
	}
	return nil
}

// Unmap ends the mapping that starts at an address.
func (q *Queue) Unmap(m *Mem, address uintptr, when When) (*Event, error) {
	if err := q.checkContext("memory object", m); err != nil {
		return nil, err
	}
	if err := q.checkWaitList(when.After); err != nil {
		return nil, err
	}
	written, ok := m.root().mappings.remove(m, address)
	if !ok {
		return nil, Errorf(cl.InvalidValue, "the memory object is not mapped at %#x", address)
	}
	return q.submit(cl.CommandUnmapMemObject, when, m.alone[:])(q.unmapTask(written))
}

// mappings is those of one range of memory.
type mappings struct {
	mu   sync.Mutex
	list []mapping
}

func (all *mappings) add(added mapping) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if added.writing && slices.ContainsFunc(all.list, func(other mapping) bool {
		return other.writing && other.region.overlaps(&added.region)
	}) {
		return false
	}
	all.list = append(all.list, added)
	return true
}

// remove ends one mapping at an address. Which one is meant cannot be known, so it takes one for
// writing first, which never makes a later map fail, and lets the others write back in its stead.
func (all *mappings) remove(of *Mem, address uintptr) (written box, ok bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	found := -1
	matches := func(m *mapping) bool { return m.of == of && Address(m.region.data) == address }
	for i := range all.list {
		if m := &all.list[i]; matches(m) && (found < 0 || m.writing) {
			found = i
		}
	}
	if found < 0 {
		return written, false
	}
	written = all.list[found].written
	all.list = slices.Delete(all.list, found, found+1)
	for i := range all.list {
		if m := &all.list[i]; matches(m) && len(m.written.data) < len(written.data) {
			m.written = written
		}
	}
	return written, true
}

// forget ends the mappings of an object that was released while mapped.
func (all *mappings) forget(of *Mem) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.list = slices.DeleteFunc(all.list, func(m mapping) bool { return m.of == of })
}

func (all *mappings) count(of *Mem) (count uint32) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for i := range all.list {
		if all.list[i].of == of {
			count++
		}
	}
	return count
}
