package capture

// Memory has no types, so this file finds the pointers in it as a conservative collector does: an
// aligned word that holds an address within a known object is taken for one.

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// move says that an object has another address now.
type move struct{ from, to, size uint64 }

// moves is sorted by from.
type moves []move

func (ms moves) sort() {
	slices.SortFunc(ms, func(a, b move) int { return cmp.Compare(a.from, b.from) })
}

func (ms moves) inverse() moves {
	var back moves
	for _, m := range ms {
		back = append(back, move{m.to, m.from, m.size})
	}
	back.sort()
	return back
}

// find returns the object that an address is in, or just past.
func (ms moves) find(address uint64) (m move, offset uint64, ok bool) {
	if len(ms) == 0 || address < ms[0].from {
		return m, 0, false
	}
	i, exact := slices.BinarySearchFunc(ms, address, func(m move, address uint64) int { return cmp.Compare(m.from, address) })
	if !exact {
		i--
	}
	return ms[i], address - ms[i].from, address-ms[i].from <= ms[i].size
}

// eachPointer visits the aligned words of data that point to an object.
func (ms moves) eachPointer(data []byte, visit func(at int, m move, offset uint64)) {
	for at := 0; len(ms) > 0 && at+8 <= len(data); at += 8 {
		if m, offset, ok := ms.find(binary.LittleEndian.Uint64(data[at:])); ok {
			visit(at, m, offset)
		}
	}
}

// apply returns data with its pointers moved. It copies data if there are any.
func (ms moves) apply(data []byte) []byte {
	var moved []byte
	ms.eachPointer(data, func(at int, m move, offset uint64) {
		if moved == nil {
			moved = bytes.Clone(data)
		}
		binary.LittleEndian.PutUint64(moved[at:], m.to+offset)
	})
	if moved == nil {
		return data
	}
	return moved
}
