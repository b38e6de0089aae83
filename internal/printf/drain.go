package printf

// This file reads records back. A faulty kernel may have overwritten them, so nothing in one is trusted.

import (
	"encoding/binary"
	"math"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Drain returns the text of a buffer's records, and readies the buffer for another launch. The
// program's variables must still exist, since records point to its strings. complete is false if the
// buffer was too small for some calls.
func Drain(buffer []byte) (text []byte, complete bool) { return DrainWith(buffer, stringAt) }

// Strings reads up to limit bytes of the C string at a kernel's address.
type Strings func(address uint64, limit int) string

// Written returns how much of a buffer Drain reads. It needs only the buffer's first word.
func Written(buffer []byte) int {
	return headerSize + int(min(binary.LittleEndian.Uint64(buffer), discarded))
}

// DrainWith is Drain for a kernel whose addresses are not the host's.
func DrainWith(buffer []byte, stringAt Strings) (text []byte, complete bool) {
	used, written := binary.LittleEndian.Uint64(buffer), buffer[:Written(buffer)]
	defer clear(written)
	var args []argument
	records, read := written[headerSize:], 0
	for read < abi.PrintfCapacity && read+wordSize <= len(records) {
		size := binary.LittleEndian.Uint64(records[read:])
		if size < wordSize || size > uint64(len(records)-read) {
			break
		}
		if args = readArguments(args[:0], records[read+wordSize:read+int(size)]); len(args) > 0 {
			text = appendFormat(text, stringAt(args[0].lane(0), math.MaxInt), args[1:], stringAt)
		}
		read += int(size)
	}
	return text, read < abi.PrintfCapacity || uint64(read) == used
}

type argument struct {
	typ  ir.Type
	data []byte
}

// lane returns the bits of a lane.
func (a argument) lane(i int) uint64 {
	var word [wordSize]byte
	copy(word[:a.typ.ElemSize()], a.data[i*a.typ.ElemSize():])
	return binary.LittleEndian.Uint64(word[:])
}

func readArguments(args []argument, record []byte) []argument {
	for len(record) > wordSize {
		kind, lanes := ir.Kind(record[0]), int(record[1])
		if kind < ir.KindI8 || kind > ir.KindPtr || lanes == 0 {
			break
		}
		t := ir.Type{Kind: kind}.Vec(lanes)
		end := wordSize + abi.AlignUp(t.Size(), wordSize)
		if end > len(record) {
			break
		}
		args, record = append(args, argument{t, record[wordSize:end]}), record[end:]
	}
	return args
}

// stringAt is the host's Strings.
func stringAt(address uint64, limit int) string {
	if address == 0 {
		return "(null)"
	}
	var text []byte
	read := func() {
		for ; len(text) < limit; address++ {
			c := *(*byte)(hostmem.Pointer(address))
			if c == 0 {
				return
			}
			text = append(text, c)
		}
	}
	if address >= hostmem.NullPage {
		if _, faulted := hostmem.Try(read); !faulted {
			return string(text)
		}
	}
	return "(invalid string)"
}
