package runtime

// This file maps memory objects. A map is the object's own memory, so the commands only keep order
// and the rules only keep count.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

type mapping struct {
	of      *Mem
	region  box
	writing bool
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
	writing := flags&mapWriteFlags != 0
	if err := m.checkHostAccess(flags&cl.MapRead != 0, writing); err != nil {
		return nil, nil, err
	}
	if !m.addMapping(mapping{m, region, writing}) {
		return nil, nil, Errorf(cl.InvalidOperation, "part of the region is mapped for writing already")
	}
	e, err := q.enqueue(command, when, m.alone[:], nil)
	if err != nil {
		m.removeMapping(Address(region.data))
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
	if !m.removeMapping(address) {
		return nil, Errorf(cl.InvalidValue, "the memory object is not mapped at %#x", address)
	}
	return q.enqueue(cl.CommandUnmapMemObject, when, m.alone[:], nil)
}

func (m *Mem) addMapping(added mapping) bool {
	root := m.root()
	root.mappingsMu.Lock()
	defer root.mappingsMu.Unlock()
	if added.writing && slices.ContainsFunc(root.mappings, func(other mapping) bool {
		return other.writing && other.region.overlaps(&added.region)
	}) {
		return false
	}
	root.mappings = append(root.mappings, added)
	return true
}

// removeMapping ends one mapping at an address. Which one is meant cannot be known, so it takes one
// for writing first: that never makes a later map fail.
func (m *Mem) removeMapping(address uintptr) bool {
	root := m.root()
	root.mappingsMu.Lock()
	defer root.mappingsMu.Unlock()
	found := -1
	for i, candidate := range root.mappings {
		if candidate.of == m && Address(candidate.region.data) == address && (found < 0 || candidate.writing) {
			found = i
		}
	}
	if found >= 0 {
		root.mappings = slices.Delete(root.mappings, found, found+1)
	}
	return found >= 0
}

// forgetMappings ends the mappings of an object that was released while mapped.
func (m *Mem) forgetMappings() {
	root := m.root()
	root.mappingsMu.Lock()
	defer root.mappingsMu.Unlock()
	root.mappings = slices.DeleteFunc(root.mappings, func(candidate mapping) bool { return candidate.of == m })
}

func (m *Mem) mapCount() (count uint32) {
	root := m.root()
	root.mappingsMu.Lock()
	defer root.mappingsMu.Unlock()
	for _, candidate := range root.mappings {
		if candidate.of == m {
			count++
		}
	}
	return count
}
