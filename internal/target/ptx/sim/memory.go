package sim

// This file holds the instructions that touch memory.

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Generic addresses from windows on lead to the other spaces, each with 2^32 bytes either side of its start.
const windows = 1 << 60

func windowStart(s space) uint64 { return windows + uint64(s)<<33 + 1<<32 }

func spaceOf(address uint64) space {
	if s := (address - windows) >> 33; s > uint64(global) && s <= uint64(constant) {
		return space(s)
	}
	return global
}

func spaceNamed(words []string) space {
	for _, word := range words {
		if s, ok := spaces[word]; ok {
			return s
		}
	}
	return generic
}

type use uint8

const (
	reading use = iota
	readingConstant
	writing
)

func (t *thread) memory(s space, x operand, size int, how use) []byte {
	address := t.get(x)
	if x.space != generic {
		s = x.space
	}
	if s == generic {
		if s = spaceOf(address); s != global {
			address -= windowStart(s)
		}
	}
	if address%uint64(size) != 0 {
		panic(fault{ErrMisaligned})
	}
	if s == global {
		return t.globalMemory(address, size, how)
	}
	window := [...][]byte{shared: t.shared, local: t.private, param: t.block, constant: t.constants}[s]
	if at := int(uint32(address)); at+size <= len(window) && (how != writing || s < param) {
		return window[at:][:size]
	}
	panic(fault{ErrAddress})
}

func (t *thread) globalMemory(address uint64, size int, how use) []byte {
	if address < hostmem.NullPage || address >= 1<<47 {
		panic(fault{ErrAddress})
	}
	if how != reading {
		if written, touched := t.touched[address]; touched && written != (how == writing) {
			panic(fault{errors.New("memory is written, and loaded as if it never were")})
		}
		t.touched[address] = how == writing
	}
	if t.Global == nil {
		return hostmem.Bytes(address, size)
	}
	bytes := t.Global(address, size)
	if bytes == nil {
		panic(fault{ErrAddress})
	}
	return bytes
}

func littleEndian(bytes []byte) uint64 {
	var word [8]byte
	copy(word[:], bytes)
	return binary.LittleEndian.Uint64(word[:])
}

func putLittleEndian(bytes []byte, bits uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(bytes, word[:])
}

// polls reports whether a load may be waiting for another thread.
func polls(s *step) bool {
	return slices.ContainsFunc(s.words, func(word string) bool { return word == "volatile" || word == "relaxed" || word == "acquire" })
}

func decodeLoad(s *step, size int) action {
	where, count, how, yields := spaceNamed(s.words), len(s.operands)-1, reading, polls(s)
	if slices.Contains(s.words, "nc") {
		how = readingConstant
	}
	return func(t *thread, s *step) {
		bytes := t.memory(where, s.operands[count], count*size, how)
		for i, to := range s.operands[:count] {
			t.set(to, littleEndian(bytes[i*size:][:size]))
		}
		if yields {
			t.state = yielding
		}
	}
}

func decodeStore(s *step, size int) action {
	where := spaceNamed(s.words)
	return func(t *thread, s *step) {
		bytes := t.memory(where, s.operands[0], len(s.operands[1:])*size, writing)
		for i, x := range s.operands[1:] {
			putLittleEndian(bytes[i*size:][:size], t.get(x))
		}
	}
}

// atomics makes them atomic between launches too.
var atomics sync.Mutex

func decodeAtomic(s *step, of dataType) action {
	where, name := spaceNamed(s.words), s.words[len(s.words)-2]
	return func(t *thread, s *step) {
		atomics.Lock()
		defer atomics.Unlock()
		bytes := t.memory(where, s.operands[1], of.Size(), writing)
		old, x := littleEndian(bytes), t.get(s.operands[2])&of.Ones()
		switch {
		case name == "exch":
			putLittleEndian(bytes, x)
		case name != "cas":
			putLittleEndian(bytes, ir.Eval(of.op(name), of.Type, of.Type, old, x, 0))
		case old == x:
			putLittleEndian(bytes, t.get(s.operands[3]))
		}
		t.set(s.operands[0], old)
		t.state = yielding
	}
}
