package hostmem

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func TestBlocksAreAlignedZeroAndApart(t *testing.T) {
	for range 2 { // the second time, from freed blocks
		var blocks []*Block
		for _, size := range []int{0, 1, Align, Align, Align + 1, 5000, 5000, maxSmall, maxSmall + 1, hugePage + 3} {
			b, err := Alloc(size)
			if err != nil {
				t.Fatal(err)
			}
			data := b.Bytes()
			if data == nil || Address(data)%Align != 0 || !bytes.Equal(data, make([]byte, size)) {
				t.Fatalf("a block of %d bytes is at %#x, with %d bytes", size, Address(data), len(data))
			}
			blocks = append(blocks, b)
			copy(data, bytes.Repeat([]byte{byte(len(blocks))}, size))
		}
		for i, b := range blocks {
			if bytes.Count(b.Bytes(), []byte{byte(i + 1)}) != len(b.Bytes()) {
				t.Errorf("block %d was overwritten", i)
			}
			b.Free()
			b.Free()
		}
	}
}

func TestImpossibleSizesAreErrors(t *testing.T) {
	sizes := []int{-1, math.MaxInt}
	if HasGuards && math.MaxInt > math.MaxInt32 {
		sizes = append(sizes, math.MaxInt/4)
	}
	for _, size := range sizes {
		if _, err := Alloc(size); err == nil {
			t.Errorf("Alloc gave %d bytes", size)
		}
		if _, err := new(Guarded).Reserve(size); err == nil {
			t.Errorf("Reserve gave %d bytes", size)
		}
	}
}

func TestGuardsFault(t *testing.T) {
	if !HasGuards {
		t.Skip("the system has no guard pages")
	}
	var g Guarded
	defer g.Free()
	for _, size := range []int{1, 100000} {
		data, err := g.Reserve(size)
		if err != nil || len(data) < size {
			t.Fatal(len(data), err)
		}
		start, end := Address(data), Address(data)+uint64(len(data))
		for address, want := range map[uint64]bool{start - 1: true, start: false, end - 1: false, end: true} {
			if at, faulted := Try(func() { Bytes(address, 1)[0] = 1 }); faulted != want || faulted && at != address {
				t.Errorf("a write at offset %d: fault %v at %#x", int64(address-start), faulted, at)
			}
		}
	}
}

func TestVariablesPointToEachOther(t *testing.T) {
	m := ir.MustParse(`global @a global size 24 align 4096 hex 0102 reloc 8 @b 4
		global @b constant size 8 align 8 reloc 0 @a 0
		global @broken constant size 8 align 8 reloc 0 @missing 0
		global @missing constant size 8 imported`)
	var v Variables
	defer v.Free()
	a, errA := v.Address(m.Globals[0])
	b, errB := v.Address(m.Globals[1])
	if errA != nil || errB != nil {
		t.Fatal(errA, errB)
	}
	word := func(address uint64) uint64 { return binary.LittleEndian.Uint64(Bytes(address, 8)) }
	if a%4096 != 0 || word(a) != 0x0201 || word(a+8) != b+4 || word(a+16) != 0 || word(b) != a {
		t.Errorf("a at %#x is %x; b at %#x is %x", a, Bytes(a, 24), b, Bytes(b, 8))
	}
	for range 2 {
		if _, err := v.Address(m.Globals[2]); err == nil {
			t.Error("a variable points to one that is not defined")
		}
	}
}
